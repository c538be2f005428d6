package chaos

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"peersearch/internal/testcluster"
	"peersearch/peer"
	"peersearch/search"
)

const (
	// An asker pauses for less while the run is short of queries.
	hurriedGap, easyGap = 3 * time.Millisecond, 25 * time.Millisecond
	// queryLimit is several member timeouts: a query that takes longer has hung.
	queryLimit = 30 * time.Second
	// examples is how many answers of each bad verdict an episode logs.
	examples = 4
)

// Each peer has an asker for each of these group: filters, so that queries keep flowing while some
// wait out a silent group.
var filters = []string{"", "", "legal", "laptop", "share"}

// The tally is what the askers have found.
type tally struct {
	mu     sync.Mutex
	report Report
	// episode counts the verdicts since the last episode ended.
	episode [verdictCount]int
	// For each peer: when its latest complete answer to an unfiltered query began, and when the
	// first one after a lapse ended.
	wholeAt, wholeSince [hostCount]time.Time
}

func (r *run) keepAsking(ctx context.Context, h host, rng *rand.Rand, group string) {
	for gap := hurriedGap; pause(ctx, gap); {
		if !r.model.isRunning(h) {
			gap = hurriedGap
			continue
		}
		q := r.model.begin(h, randomInquiry(rng, group), time.Now())
		answer, failure := r.search(ctx, h, q.request())
		if ctx.Err() != nil {
			return
		}
		v, why := r.model.judge(q, answer, failure, time.Now())
		gap = r.count(q, answer, v, why)
	}
}

func (r *run) search(ctx context.Context, h host, req search.Request) (*search.Result, error) {
	ctx, cancel := context.WithTimeout(ctx, queryLimit)
	defer cancel()
	return r.clients[h].Load().Search(ctx, req)
}

// count records a verdict, and returns how long its asker should pause.
func (r *run) count(q query, answer *search.Result, v verdict, why error) time.Duration {
	t := &r.tally
	t.mu.Lock()
	defer t.mu.Unlock()
	t.report.verdicts[v]++
	if t.episode[v]++; v >= ownerAhead && t.episode[v] <= examples {
		var from []search.Answered
		if answer != nil {
			from = answer.Answered
		}
		r.logf("  %s: %s, asked %q %.2f s ago, answered by %v: %v", v, q.asker, q.request().Query, time.Since(q.began).Seconds(), from, why)
	}
	switch {
	case answer == nil || !answer.Complete:
		// A query that began before a complete one says nothing of the present.
		if q.began.After(t.wholeAt[q.asker]) {
			t.wholeSince[q.asker] = time.Time{}
		}
	case q.group == "" && q.began.After(t.wholeAt[q.asker]):
		t.wholeAt[q.asker] = q.began
		if t.wholeSince[q.asker].IsZero() {
			t.wholeSince[q.asker] = time.Now()
		}
	}
	if t.report.Queries()*r.options.Faults < r.options.Queries*(t.report.Faults()+r.options.Faults/10) {
		return hurriedGap
	}
	return cmp.Or(r.options.Gap, easyGap)
}

// recover waits, after faults that ended at healed, until every peer has been in touch with all the
// others for a window, gives complete answers and sees every member ready. It returns how long the
// answers took to become whole and stay so.
func (r *run) recover(ctx context.Context, healed time.Time) (time.Duration, error) {
	t := &r.tally
	t.mu.Lock()
	for h := range hostCount {
		t.wholeAt[h], t.wholeSince[h] = healed, time.Time{}
	}
	t.mu.Unlock()
	inTouch := healed.Add(r.model.window)
	for pause(ctx, 50*time.Millisecond) {
		t.mu.Lock()
		oldest, latest := slices.MinFunc(t.wholeAt[:], time.Time.Compare), slices.MaxFunc(t.wholeSince[:], time.Time.Compare)
		lapsed := slices.ContainsFunc(t.wholeSince[:], time.Time.IsZero)
		t.mu.Unlock()
		overdue := time.Since(healed) > testcluster.Patience
		if (lapsed || oldest.Before(inTouch)) && !overdue {
			continue
		}
		err := r.allReady(ctx)
		if overdue {
			return 0, fmt.Errorf("the cluster did not recover in %v: %w", testcluster.Patience, err)
		}
		if err == nil {
			r.model.settle(oldest, time.Now())
			return latest.Sub(healed), nil
		}
	}
	return 0, context.Cause(ctx)
}

func (r *run) allReady(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, queryLimit)
	defer cancel()
	for h := range hostCount {
		picture, err := r.clients[h].Load().Cluster(ctx)
		if err != nil {
			return fmt.Errorf("%s: %w", h, err)
		}
		ready := slices.DeleteFunc(slices.Clone(picture.Members), func(m peer.Member) bool { return !m.Ready })
		if len(ready) != int(hostCount) || len(picture.Missing) > 0 {
			return fmt.Errorf("%s sees %+v, and misses %+v", h, picture.Members, picture.Missing)
		}
	}
	return nil
}
