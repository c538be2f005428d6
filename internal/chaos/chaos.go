// Package chaos runs real peers under a seeded schedule of faults, with steady edits and queries
// through every peer, and checks each answer against a model of the files. docs/reliability.md
// says what counts as wrong.
package chaos

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"peersearch/internal/testcluster"
)

// Window is how far behind the files a complete answer may be.
const Window = 2 * time.Second

// Options are the settings of a run.
type Options struct {
	// Seed fixes the faults, edits and queries, though not how they interleave.
	Seed uint64
	// The run goes on until it has had this many faults and queries.
	Faults, Queries int
	// Hold is the longest that a fault lasts. A run of 100 faults on a LAN adds one long partition.
	Hold time.Duration
	// Only, if set, names the kinds of fault to use.
	Only []string
	// Window is the constant of that name, unless the machine is too loaded to keep time.
	Window time.Duration
	// Gap, if set, is the pause between one asker's queries once there are enough of them.
	Gap time.Duration
	// LAN gives each peer a host of its own. It needs a process that Isolate started.
	LAN bool
	// Binary is the peer executable. If empty, it is built.
	Binary string
	// Log gets each episode, and examples of the answers that were not right.
	Log io.Writer
	// PeerLogs, if set, is a folder that gets what the peers printed.
	PeerLogs string
}

func (o Options) check() error {
	if o.Faults < 1 || o.Hold < 100*time.Millisecond {
		return errors.New("a run needs at least one fault, and a hold of at least 100ms")
	}
	var usable []string
	for _, k := range kinds {
		if o.LAN || !k.needsLAN {
			usable = append(usable, k.name)
		}
	}
	for _, name := range o.Only {
		if !slices.Contains(usable, name) {
			return fmt.Errorf("this run has no fault %q; choose from %q", name, usable)
		}
	}
	return nil
}

type run struct {
	*cluster
	options Options
	model   *model
	tally   tally
	logging sync.Mutex
}

// Run returns what it counted, also when it ends early. An error says that the run could not go on,
// or that the cluster never recovered; [Report.Err] judges the counts.
func Run(ctx context.Context, options Options) (*Report, error) {
	r := &run{options: options, model: newModel(options.Window)}
	r.tally.report.faults = map[string]int{}
	if err := options.check(); err != nil {
		return &r.tally.report, err
	}
	peers, err := testcluster.New(testcluster.Options{Binary: options.Binary})
	if err != nil {
		return &r.tally.report, err
	}
	r.cluster = &cluster{Cluster: peers}
	began := time.Now()
	err = r.run(ctx)
	r.tally.report.Took = time.Since(began)
	return &r.tally.report, errors.Join(err, r.keepLogs(), r.close())
}

func (r *run) run(ctx context.Context) (err error) {
	if r.editor, err = newEditor(filepath.Join(r.Root, "files"), r.model, r.random(0)); err != nil {
		return err
	}
	if r.options.LAN {
		if r.lan, err = newLAN(filepath.Join(r.Root, "lan")); err != nil {
			return err
		}
	}
	if err := r.start(); err != nil {
		return err
	}
	if err := r.tryCommands(r.model); err != nil {
		return err
	}
	now := time.Now()
	r.model.settle(now.Add(r.model.window), now) // Nothing has changed since the peers started.
	if err := r.underLoad(ctx); err != nil {
		return err
	}
	return r.compareWithFresh(ctx)
}

// random returns one of the seed's independent streams.
func (r *run) random(stream int) *rand.Rand {
	return rand.New(rand.NewPCG(r.options.Seed, uint64(stream)))
}

// underLoad plays the schedule while edits and queries go on.
func (r *run) underLoad(ctx context.Context) error {
	var load sync.WaitGroup
	defer load.Wait()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	load.Go(func() { stop(r.editor.run(ctx)) })
	for i := range len(filters) * int(hostCount) {
		load.Go(func() { r.keepAsking(ctx, host(i/len(filters)), r.random(2+i), filters[i%len(filters)]) })
	}
	s := &schedule{rng: r.random(1), options: r.options}
	longDue := r.options.LAN && r.options.Faults >= 100 && r.options.Only == nil
	for faults, queries := 0, 0; faults < r.options.Faults || queries < r.options.Queries; faults, queries = r.progress() {
		next := s.next
		if longDue && faults >= r.options.Faults/2 {
			next, longDue = s.longPartition, false
		}
		if err := r.play(ctx, next()); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) progress() (faults, queries int) {
	r.tally.mu.Lock()
	defer r.tally.mu.Unlock()
	return r.tally.report.Faults(), r.tally.report.Queries()
}

func (r *run) play(ctx context.Context, e episode) error {
	r.logf("%v", e)
	errs := make([]error, len(e))
	var faults sync.WaitGroup
	for i, f := range e {
		faults.Go(func() {
			if pause(ctx, f.delay) {
				errs[i] = f.kind.inflict(r, ctx, f)
			}
		})
	}
	faults.Wait()
	if err := errors.Join(errs...); err != nil {
		return fmt.Errorf("%v: %w", e, err)
	}
	took, err := r.recover(ctx, time.Now())
	if err != nil {
		return fmt.Errorf("after %v: %w", e, err)
	}

	t := &r.tally
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, f := range e {
		t.report.faults[f.kind.name]++
		t.report.afterAny = max(t.report.afterAny, took)
		if f.kind.partition {
			t.report.afterPartition = max(t.report.afterPartition, took)
		}
		if f.hold == longPartition {
			t.report.afterLongPartition = took
		}
	}
	r.logf("  whole after %.1f s; verdicts %d; %d faults and %d queries so far", took.Seconds(), t.episode, t.report.Faults(), t.report.Queries())
	clear(t.episode[:])
	return nil
}

func (r *run) logf(format string, args ...any) {
	r.logging.Lock()
	defer r.logging.Unlock()
	fmt.Fprintln(r.options.Log, time.Now().Format("15:04:05.000"), fmt.Sprintf(format, args...))
}

func (r *run) keepLogs() error {
	if r.options.PeerLogs == "" {
		return nil
	}
	errs := []error{os.MkdirAll(r.options.PeerLogs, 0o755)}
	for _, p := range r.peers {
		if p != nil {
			errs = append(errs, os.WriteFile(filepath.Join(r.options.PeerLogs, p.Name+".log"), []byte(p.Log()), 0o644))
		}
	}
	return errors.Join(errs...)
}
