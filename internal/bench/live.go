package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"peersearch/internal/testcluster"
)

const (
	idleSpan     = 10 * time.Second
	editSpan     = 8 * time.Second
	editInterval = 50 * time.Millisecond
	rewrites     = 10
	// reclaimSpan is how long peers get to give space back.
	reclaimSpan = 15 * time.Second
)

// liveGroup is an owner of a folder that may be edited, and its replica.
type liveGroup struct {
	*run
	folder         string
	files          []string
	queries        []string
	owner, replica *peer
	card           scorecard
}

func (r *run) live(ctx context.Context) error {
	c, classes, err := r.corpusWithQueries(ctx, prose)
	if err != nil {
		return err
	}
	g := &liveGroup{run: r, folder: filepath.Join(r.scratch, "live"), queries: allQueries(classes)}
	g.card = newScorecard("A live copy of " + c.name + ", with one replica")
	defer g.card.print(r.Out)
	defer os.RemoveAll(g.folder)
	if err := os.CopyFS(g.folder, os.DirFS(c.files)); err != nil {
		return err
	}
	if g.files, _, err = listFiles(g.folder); err != nil {
		return err
	}
	return r.withPeers(func(cluster *testcluster.Cluster) (err error) {
		if g.owner, err = startPeer(ctx, cluster, "owner", "--dir", g.folder, "--group", "live"); err != nil {
			return err
		}
		// The owner's merges would take from the replica's cores, as they would not on another machine.
		if _, err := r.awaitRest(ctx, g.owner); err != nil {
			return err
		}
		if g.replica, err = startPeer(ctx, cluster, "replica", "--group", "live", "--join", g.owner.Addr); err != nil {
			return err
		}
		g.card.atLeast("A replica fills", duration(g.replica.startUp), "the owner indexed in "+duration(g.owner.startUp),
			over(g.owner.startUp, g.replica.startUp), 1)
		return g.measure(ctx)
	})
}

func (g *liveGroup) peers() []*peer { return []*peer{g.owner, g.replica} }

func (g *liveGroup) measure(ctx context.Context) error {
	fresh, err := g.footprints(ctx, settleSpan)
	if err != nil {
		return err
	}
	for _, step := range []func(context.Context) error{g.idle, g.visibility, g.steadyEdits, g.rewrite} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	worn, err := g.footprints(ctx, reclaimSpan)
	if err != nil {
		return err
	}
	for i, p := range g.peers() {
		compare := func(what string, worn, fresh float64) {
			g.card.atMost(fmt.Sprintf("%s after %d rewrites, %s", what, rewrites, p.Name), megabytes(worn), "fresh "+megabytes(fresh), worn/fresh, 1.5)
		}
		compare("Memory", worn[i].resident, fresh[i].resident)
		compare("Disk", worn[i].disk, fresh[i].disk)
	}
	return nil
}

type footprint struct{ resident, disk float64 }

// footprints lets the peers rest, and asks the queries, which bring in the mapped pages.
func (g *liveGroup) footprints(ctx context.Context, rest time.Duration) ([]footprint, error) {
	if err := errors.Join(g.owner.settle(), g.replica.settle(), pause(ctx, scaled(g.run, rest))); err != nil {
		return nil, err
	}
	var footprints []footprint
	for _, p := range g.peers() {
		if _, _, err := askEach(ctx, p, g.queries); err != nil {
			return nil, err
		}
		used, err := usageOf(p.PID())
		if err != nil {
			return nil, err
		}
		_, disk, err := listFiles(p.DataDir)
		if err != nil {
			return nil, err
		}
		footprints = append(footprints, footprint{used.resident, disk})
	}
	return footprints, nil
}

func (g *liveGroup) idle(ctx context.Context) error {
	var before []usage
	for _, p := range g.peers() {
		used, err := usageOf(p.PID())
		if err != nil {
			return err
		}
		before = append(before, used)
	}
	span := scaled(g.run, idleSpan)
	if err := pause(ctx, span); err != nil {
		return err
	}
	for i, p := range g.peers() {
		used, err := usageOf(p.PID())
		if err != nil {
			return err
		}
		percent := 100 * (used.cpuSeconds - before[i].cpuSeconds) / span.Seconds()
		g.card.add("Idle, share of a core, "+p.Name, fmt.Sprintf("%.1f%%", percent), "", "", "< 1%", met(percent < 1))
	}
	return nil
}

// visibility times small changes until each peer's own index shows them.
func (g *liveGroup) visibility(ctx context.Context) error {
	var onOwner, onReplica latencies
	for i := range scaled(g.run, 4) {
		word := func(kind string) string { return fmt.Sprint(kind, "marker", i) }
		first, second := filepath.Join(g.folder, "note.txt"), filepath.Join(g.folder, word("renamed")+".txt")
		changes := []struct {
			make  func() error
			query string
			total int
		}{
			{func() error { return os.WriteFile(first, []byte(word("created")), 0o644) }, word("created"), 1},
			{func() error { return os.WriteFile(first, []byte(word("edited")), 0o644) }, word("edited"), 1},
			{func() error { return os.Rename(first, second) }, word("renamed"), 1},
			{func() error { return os.Remove(second) }, word("edited"), 0},
		}
		for _, change := range changes {
			start := time.Now()
			if err := change.make(); err != nil {
				return err
			}
			if err := g.owner.awaitTotal(ctx, 5*time.Millisecond, change.query, change.total); err != nil {
				return err
			}
			onOwner = append(onOwner, time.Since(start))
			if err := g.replica.awaitTotal(ctx, 5*time.Millisecond, change.query, change.total); err != nil {
				return err
			}
			onReplica = append(onReplica, time.Since(start))
		}
	}
	const measure = "Slowest create, edit, rename or delete to show, "
	g.card.within(measure+"owner", onOwner.percentile(100), "", time.Second)
	g.card.within(measure+"replica", onReplica.percentile(100), "", 2*time.Second)
	return nil
}

func (g *liveGroup) steadyEdits(ctx context.Context) error {
	span := scaled(g.run, editSpan)
	idle, _, err := askFor(ctx, g.owner, g.queries, span/2)
	if err != nil {
		return err
	}
	var editor errgroup.Group
	editor.Go(func() error {
		for i := range int(span / editInterval) {
			if err := errors.Join(appendLine(mixed(g.files, i), "steadymarker"), pause(ctx, editInterval)); err != nil {
				return err
			}
		}
		return nil
	})
	busy, incomplete, err := askFor(ctx, g.owner, g.queries, span)
	if err := errors.Join(err, editor.Wait()); err != nil {
		return err
	}
	a, b := busy.percentile(99), idle.percentile(99)
	during := fmt.Sprintf(" during %d edits a second", time.Second/editInterval)
	g.card.atMost("Query p99"+during, duration(a), "idle "+duration(b), over(a, b), 3)
	g.card.note("Incomplete answers"+during, fmt.Sprintf("%d of %d", incomplete, len(busy)), "")
	return nil
}

// rewrite changes every file, and waits for both peers, so that no round is folded into the next.
func (g *liveGroup) rewrite(ctx context.Context) error {
	g.logf("rewriting every file %d times", rewrites)
	var rounds latencies
	for round := range rewrites {
		marker := fmt.Sprint("rewritemarker", round)
		start := time.Now()
		for _, path := range g.files {
			if err := appendLine(path, marker); err != nil {
				return err
			}
		}
		status, err := g.owner.Status()
		if err != nil {
			return err
		}
		for _, p := range g.peers() {
			if err := p.awaitTotal(ctx, 50*time.Millisecond, marker, len(g.files)-len(status.Skipped)); err != nil {
				return err
			}
		}
		rounds = append(rounds, time.Since(start))
	}
	g.card.note("Rewriting every file until both show it, median", duration(rounds.percentile(50)), "")
	return nil
}

func appendLine(path, line string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(file, "\n%s\n", line)
	return errors.Join(err, file.Close())
}
