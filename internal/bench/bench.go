// Package bench measures the engine and real peers beside Tantivy, Lucene and OpenSearch, and
// prints Markdown tables of the results against the targets. docs/performance.md gives the method.
package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/klauspost/cpuid/v2"
)

// Options are the settings of a run.
type Options struct {
	// Dir holds corpora, the rivals' builds and their indexes, which later runs reuse.
	Dir string
	// Seed draws the queries.
	Seed int
	// Small shrinks every input and wait, to check that the benchmark works.
	Small bool
	// Alone leaves out the rivals, and with them the ratios and the check of totals.
	Alone bool
	// Tables go to Out and progress to Log.
	Out, Log io.Writer
}

// Part is a piece of the benchmark that can run by itself.
type Part struct {
	Name, About string
	run         func(*run, context.Context) error
}

// Parts lists the whole benchmark.
func Parts() []Part {
	return []Part{
		{"prepare", "make the corpora, the rivals and their indexes, and time nothing", (*run).prepare},
		{"queries", "each class of query on prose, against Tantivy and Lucene", (*run).proseQueries},
		{"indexing", "indexing prose against Tantivy; memory; peer search from start to exit", (*run).indexing},
		{"cluster", "four peers over HTTP against four OpenSearch nodes", (*run).cluster},
		{"operators", "prefix, fuzzy, proximity, stem and filter queries", (*run).operators},
		{"live", "replica fill, idle cost, edits and rewrites", (*run).live},
		{"formats", "reading each document format", (*run).formats},
		{"wide", "every feature through the CLI and the API, on unusual inputs", (*run).wide},
		{"source", "indexing, memory and restart on ten times the data", (*run).source},
		{"source-queries", "each class of query on ten times the data", (*run).sourceQueries},
		{"scale", "from 1 to 25 groups of two peers: queries, idle traffic, newcomers and crashes", (*run).scale},
		{"overload", "ten times the load that a peer can serve, through both of its ports", (*run).overload},
		{"bad-input", "wrong keys, garbage, cut-off and oversized messages on every port", (*run).badInput},
	}
}

// Soak is too long to be one of Parts.
func Soak() Part {
	return Part{"soak", "20 minutes of edits, queries and restarts; not part of all", (*run).soak}
}

type run struct {
	Options
	// scratch is removed at the end of the run.
	scratch string
}

// Run runs the parts in turn. A missed target is reported in its table. A wrong answer is an
// error, and the later parts still run.
func Run(ctx context.Context, options Options, parts ...Part) error {
	r := &run{Options: options}
	var err error
	if r.Dir, err = filepath.Abs(r.Dir); err != nil {
		return err
	}
	if err := os.MkdirAll(r.Dir, 0o755); err != nil {
		return err
	}
	if r.scratch, err = os.MkdirTemp(r.Dir, "run-"); err != nil {
		return err
	}
	defer os.RemoveAll(r.scratch)

	fmt.Fprintf(r.Out, "%s, %d cores, %s, query seed %d.\n\n", cpuid.CPU.BrandName, runtime.GOMAXPROCS(0), runtime.Version(), r.Seed)
	if r.Small {
		fmt.Fprint(r.Out, "Small inputs: these figures only show that the benchmark runs.\n\n")
	}
	var errs []error
	for _, part := range parts {
		start := time.Now()
		if err := part.run(r, ctx); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", part.Name, err))
		}
		r.logf("%s took %v", part.Name, time.Since(start).Round(time.Second))
		if ctx.Err() != nil {
			break
		}
	}
	return errors.Join(errs...)
}

func (r *run) logf(format string, args ...any) {
	fmt.Fprintf(r.Log, "%s %s\n", time.Now().Format(time.TimeOnly), fmt.Sprintf(format, args...))
}

// scaled shrinks an amount of work or waiting in a small run.
func scaled[T int | time.Duration](r *run, amount T) T {
	if r.Small {
		return max(amount/10, 1)
	}
	return amount
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// patience bounds every wait.
const patience = 10 * time.Minute

// until calls try at the given interval until it succeeds. If it never does, its last error is returned.
func until(ctx context.Context, limit, interval time.Duration, try func() error) error {
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	for {
		err := try()
		if err == nil || errors.Is(err, errExited) {
			return err
		}
		if stop := pause(ctx, interval); stop != nil {
			return fmt.Errorf("%w: %w", stop, err)
		}
	}
}

// errExited ends a wait for a server at once.
var errExited = errors.New("the server exited")
