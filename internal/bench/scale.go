package bench

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sync/errgroup"
)

const (
	idleTrafficTarget = 10_000 // bytes a second
	newcomerTarget    = 2 * time.Second
	crashTarget       = 10 * time.Second
	// quietSpan covers gossip's full exchanges, which are its largest and rarest messages.
	quietSpan     = 20 * time.Second
	newcomerTries = 4
)

// scale grows a cluster to 25 groups of two, each with its own share of prose.
func (r *run) scale(ctx context.Context) error {
	c, classes, err := r.corpusWithQueries(ctx, prose)
	if err != nil {
		return err
	}
	sizes := []int{1, 2, 5, 10, 25}
	if r.Small {
		sizes = sizes[:3]
	}
	folders, err := r.deal(c, 1, slices.Max(sizes))
	if err != nil {
		return err
	}
	growth := newTable("As groups are added: one query at a time over HTTP, with top 10, total and snippets",
		"Groups", "p50, ms", "p99, ms", "Bytes a query", "CPU a query, asked peer, ms", "CPU a query, all peers, ms", "Idle traffic a peer, KB/s")
	list := newChecklist(fmt.Sprintf("%d peers in %d groups", 2*len(folders), len(folders)))
	defer list.print(r.Out)
	defer growth.print(r.Out)
	return r.withFleet(func(f *fleet) error {
		var idle expense
		for _, groups := range sizes {
			r.logf("growing to %d groups", groups)
			if err := f.addGroups(ctx, folders[len(f.peers)/2:groups]...); err != nil {
				return err
			}
			row, err := f.queryCost(ctx, allQueries(classes))
			if err != nil {
				return err
			}
			if idle, err = f.expenseOf(ctx, func() error { return pause(ctx, scaled(r, quietSpan)) }); err != nil {
				return err
			}
			growth.add(append(row, figure(sum(idle.bytes)/float64(len(f.peers))/idle.seconds/1e3))...)
		}
		idle.reportIdle(list)
		return f.comeAndGo(ctx, list)
	})
}

// An expense is what each peer spent over a time. Bytes count both directions, without IP headers.
type expense struct {
	bytes, cpuSeconds, resident []float64
	// loopback counts each packet on that interface once, whichever program sent it.
	loopback, seconds float64
}

func (f *fleet) spent(ctx context.Context) (e expense, err error) {
	for _, p := range f.peers {
		traffic, err := p.metrics(ctx, sentSeries, receivedSeries)
		used, usageErr := usageOf(p.PID())
		if err := errors.Join(err, usageErr); err != nil {
			return e, err
		}
		e.bytes, e.cpuSeconds, e.resident = append(e.bytes, sum(traffic)), append(e.cpuSeconds, used.cpuSeconds), append(e.resident, used.resident)
	}
	return e, nil
}

func (f *fleet) expenseOf(ctx context.Context, work func() error) (expense, error) {
	before, err := f.spent(ctx)
	if err != nil {
		return expense{}, err
	}
	start := time.Now()
	loopbackBefore, beforeErr := loopbackBytes()
	workErr := work()
	loopbackAfter, afterErr := loopbackBytes()
	seconds := time.Since(start).Seconds()
	e, err := f.spent(ctx)
	for i := range e.bytes {
		e.bytes[i] -= before.bytes[i]
		e.cpuSeconds[i] -= before.cpuSeconds[i]
	}
	e.loopback, e.seconds = loopbackAfter-loopbackBefore, seconds
	return e, errors.Join(beforeErr, workErr, afterErr, err)
}

func loopbackBytes() (float64, error) {
	self, err := procfs.Self()
	if err != nil {
		return 0, err
	}
	devices, err := self.NetDev()
	return float64(devices["lo"].TxBytes), err
}

func sum(values []float64) (total float64) {
	for _, v := range values {
		total += v
	}
	return total
}

// queryCost asks the first peer, which holds the first group, and returns the cells of a row.
func (f *fleet) queryCost(ctx context.Context, queries []string) ([]string, error) {
	if _, _, err := askEach(ctx, f.peers[0], queries); err != nil {
		return nil, err
	}
	var took latencies
	e, err := f.expenseOf(ctx, func() (err error) {
		took, _, err = askEach(ctx, f.peers[0], slices.Repeat(queries, 3))
		return err
	})
	if err != nil {
		return nil, err
	}
	n := float64(len(took))
	return []string{
		fmt.Sprint(len(f.peers) / 2), millis(took.percentile(50)), millis(took.percentile(99)),
		fmt.Sprintf("%.0f", e.bytes[0]/n), figure(1e3 * e.cpuSeconds[0] / n), figure(1e3 * sum(e.cpuSeconds) / n),
	}, nil
}

func (e expense) reportIdle(list *table) {
	peers := float64(len(e.bytes))
	rate := func(measure string, bytes float64) {
		perSecond := bytes / e.seconds
		list.check(measure, figure(perSecond/1e3)+" KB/s", fmt.Sprint("≤ ", idleTrafficTarget/1000, " KB/s"), perSecond <= idleTrafficTarget)
	}
	rate("Idle traffic, in and out, of the busiest peer", slices.Max(e.bytes))
	rate("Idle traffic, in and out, with IP headers, mean", 2*e.loopback/peers)
	list.add("Idle share of a core, mean", fmt.Sprintf("%.1f%%", 100*sum(e.cpuSeconds)/peers/e.seconds), "", "")
	list.add("Resident memory, mean", megabytes(sum(e.resident)/peers), "", "")
}

// comeAndGo times how long news of a member takes to reach every peer.
func (f *fleet) comeAndGo(ctx context.Context, list *table) error {
	residents := slices.Clone(f.peers)
	var joined, killed, silenced latencies
	for i := range newcomerTries {
		start := time.Now()
		newcomer, err := f.start(fmt.Sprint("newcomer", i), "--group", "g1")
		if err != nil {
			return err
		}
		took, err := allSee(ctx, residents, sighting{start, "alive", newcomer.Name})
		if err := errors.Join(err, newcomer.settle()); err != nil {
			return err
		}
		joined = append(joined, took)

		// A killed peer's port refuses connections. A frozen one is silent, like a machine without power.
		start, crashes := time.Now(), &killed
		if i%2 == 0 {
			newcomer.Kill()
		} else if err, crashes = newcomer.Freeze(), &silenced; err != nil {
			return err
		}
		if took, err = allSee(ctx, residents, sighting{start, "failed", newcomer.Name}); err != nil {
			return err
		}
		*crashes = append(*crashes, took)
		newcomer.Kill()
	}
	slowest := func(measure string, took latencies, target time.Duration) {
		worst := took.percentile(100)
		list.check(fmt.Sprintf("%s, slowest of %d", measure, len(took)), duration(worst), "≤ "+target.String(), worst <= target)
	}
	slowest("All see a newcomer, from the start of its process", joined, newcomerTarget)
	slowest("All see a killed peer as failed", killed, crashTarget)
	slowest("All see a frozen peer as failed", silenced, crashTarget)
	newcomers := f.peers[len(residents):]
	f.peers = residents
	list.none("Live members taken for failed", f.falseFailures(newcomers...))
	return f.restartAll(ctx, list)
}

// allSee returns the time from want.at until the last of the peers logged that status for that member.
func allSee(ctx context.Context, peers []*peer, want sighting) (slowest time.Duration, err error) {
	for _, p := range peers {
		err := p.until(ctx, 250*time.Millisecond, func() error {
			for _, s := range sightingsIn(p.Log()) {
				if s.member == want.member && s.status == want.status && s.at.After(want.at) {
					slowest = max(slowest, s.at.Sub(want.at))
					return nil
				}
			}
			return fmt.Errorf("%s has not seen %s %s", p.Name, want.member, want.status)
		})
		if err != nil {
			return 0, err
		}
	}
	return slowest, nil
}

// restartAll is the end of a power cut: every peer starts in the same moment, on the same few cores.
func (f *fleet) restartAll(ctx context.Context, list *table) error {
	var earlier []string
	for _, p := range f.peers {
		p.Kill()
		earlier = append(earlier, p.Log())
	}
	start := time.Now()
	var starts errgroup.Group
	for _, p := range f.peers {
		starts.Go(func() error { return p.Restart() })
	}
	if err := starts.Wait(); err != nil {
		return err
	}
	for _, p := range f.peers {
		err := p.until(ctx, 100*time.Millisecond, func() error {
			_, _, err := askEach(ctx, p, []string{"restarted"})
			return err
		})
		if err != nil {
			return err
		}
	}
	list.add("All killed and started at once, until each has given a whole answer", duration(time.Since(start)), "", "")
	if err := errors.Join(f.awaitReady(ctx), pause(ctx, crashTarget)); err != nil {
		return err
	}
	// A member is logged as failed only after it was seen alive in the same run.
	failures := 0
	for i, p := range f.peers {
		failures += countFailures(strings.TrimPrefix(p.Log(), earlier[i]))
	}
	list.none("Live members taken for failed meanwhile", failures)
	return nil
}
