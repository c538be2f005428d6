package chaos

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"
)

// healLimit is how soon after a partition answers must be whole again.
const healLimit = 10 * time.Second

// Report is what a run counted.
type Report struct {
	Took time.Duration
	// faults counts by kind.
	faults   map[string]int
	verdicts [verdictCount]int
	// The longest from the end of an episode to whole answers from every peer.
	afterPartition, afterLongPartition, afterAny time.Duration
}

// Queries counts the queries that were put to a running peer.
func (r *Report) Queries() (n int) {
	for _, count := range r.verdicts {
		n += count
	}
	return n
}

// Faults counts the faults.
func (r *Report) Faults() (n int) {
	for _, count := range r.faults {
		n += count
	}
	return n
}

// Err names the promises that were broken.
func (r *Report) Err() error {
	var errs []error
	if n := r.verdicts[wrong]; n > 0 {
		errs = append(errs, fmt.Errorf("%d answers were wrong", n))
	}
	if n := r.verdicts[needless]; n > 0 {
		errs = append(errs, fmt.Errorf("%d queries failed or were incomplete without cause", n))
	}
	if r.afterPartition > healLimit {
		errs = append(errs, fmt.Errorf("answers were whole only %v after a partition", r.afterPartition))
	}
	return errors.Join(errs...)
}

func (v verdict) String() string {
	return [verdictCount]string{
		right:         "Complete and right",
		noMember:      "Incomplete: no ready, reachable member",
		askerStarting: "Incomplete or cut off: the peer asked was stopping, starting or waking",
		ownerAhead:    "Incomplete: an owner had changes that no ready member could copy",
		lateOverLoss:  "Complete, but late with a change from across a lossy link",
		needless:      "Failed or incomplete without such a cause",
		wrong:         "Wrong",
	}[v]
}

// Print writes the report as Markdown tables.
func (r *Report) Print(w io.Writer) {
	fmt.Fprintf(w, "%d queries and %d faults in %v.\n\n| Answers | Count |\n|---|---|\n", r.Queries(), r.Faults(), r.Took.Round(time.Second))
	for v, count := range r.verdicts {
		fmt.Fprintf(w, "| %s | %d |\n", verdict(v), count)
	}
	fmt.Fprintf(w, "\n| Whole answers from every peer again | Slowest |\n|---|---|\n")
	fmt.Fprintf(w, "| After any fault | %.1f s |\n", r.afterAny.Seconds())
	if r.afterPartition > 0 {
		fmt.Fprintf(w, "| After a partition | %.1f s |\n", r.afterPartition.Seconds())
	}
	if r.afterLongPartition > 0 {
		fmt.Fprintf(w, "| After a partition of %.0f s | %.1f s |\n", longPartition.Seconds(), r.afterLongPartition.Seconds())
	}
	fmt.Fprintf(w, "\n| Fault | Count |\n|---|---|\n")
	for _, name := range slices.Sorted(maps.Keys(r.faults)) {
		fmt.Fprintf(w, "| %s | %d |\n", name, r.faults[name])
	}
}
