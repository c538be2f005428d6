package bench

import (
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"time"
)

// Each query counts with its best time over the rounds. A class that has used up its budget
// sits out the later rounds. The rivals' drivers follow the same rule.
const (
	minRounds   = 3
	maxRounds   = 15
	classBudget = time.Second
)

// The modes in which every class of query is timed.
const (
	modeTop   = "top10"
	modeCount = "count"
	modeBoth  = "top10+count"
)

var modes = []string{modeTop, modeCount, modeBoth}

// class is a named kind of query.
type class struct {
	name    string
	queries []string
}

// readClasses reads lines of a class, a tab and a query.
func readClasses(path string) ([]class, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	var classes []class
	for line := range strings.Lines(string(data)) {
		name, text, ok := strings.Cut(strings.TrimRight(line, "\r\n"), "\t")
		if !ok {
			return nil, fmt.Errorf("%s: want a class, a tab and a query, not %q", path, line)
		}
		if len(classes) == 0 || classes[len(classes)-1].name != name {
			classes = append(classes, class{name: name})
		}
		last := &classes[len(classes)-1]
		last.queries = append(last.queries, text)
	}
	return classes, nil
}

func allQueries(classes []class) []string {
	var all []string
	for _, c := range classes {
		all = append(all, c.queries...)
	}
	return all
}

// timing is one line of the table that every engine prints.
type timing struct {
	mode, class string
	micros      float64
	// hits sums the totals, or in modeTop the hits returned.
	hits int
}

func (t timing) String() string {
	return fmt.Sprintf("%-12s %-14s %8.1f us  hits %d", t.mode, t.class, t.micros, t.hits)
}

func parseTimings(table string) ([]timing, error) {
	var timings []timing
	for line := range strings.Lines(table) {
		var t timing
		if _, err := fmt.Sscanf(line, "%s %s %f us hits %d", &t.mode, &t.class, &t.micros, &t.hits); err != nil {
			return nil, fmt.Errorf("reading the timing %q: %w", line, err)
		}
		timings = append(timings, t)
	}
	return timings, nil
}

func printTimings(w io.Writer, timings []timing) {
	for _, t := range timings {
		fmt.Fprintln(w, t)
	}
}

// timeClasses times every query in one mode. run returns the number of hits.
func timeClasses(mode string, classes []class, rounds int, run func(class, text string) (int, error)) ([]timing, error) {
	timings := make([]timing, len(classes))
	best := make([][]time.Duration, len(classes))
	spent := make([]time.Duration, len(classes))
	for i, c := range classes {
		best[i] = slices.Repeat([]time.Duration{math.MaxInt64}, len(c.queries))
	}
	for round := range rounds {
		for i, c := range classes {
			if round >= minRounds && spent[i] > classBudget*time.Duration(rounds)/maxRounds {
				continue
			}
			hits := 0
			for j, text := range c.queries {
				start := time.Now()
				n, err := run(c.name, text)
				took := time.Since(start)
				if err != nil {
					return nil, fmt.Errorf("query %s: %w", text, err)
				}
				hits += n
				best[i][j] = min(best[i][j], took)
				spent[i] += took
			}
			timings[i] = timing{mode, c.name, latencies(best[i]).mean().Seconds() * 1e6, hits}
		}
	}
	return timings, nil
}

// latencies is a sample of at least one duration.
type latencies []time.Duration

func (l latencies) mean() time.Duration {
	var sum time.Duration
	for _, d := range l {
		sum += d
	}
	return sum / time.Duration(len(l))
}

// percentile is by nearest rank, so it is always a time that was measured.
func (l latencies) percentile(p int) time.Duration {
	return slices.Sorted(slices.Values(l))[(len(l)*p+99)/100-1]
}
