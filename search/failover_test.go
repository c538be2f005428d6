package search

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

var (
	leases = files{"lease.txt": "a late fee is due", "rent.txt": "the rent is late"}
	notes  = files{"note.txt": "late again and again", "todo.txt": "buy milk"}
	mail   = files{"mail.txt": "sorry for the late reply"}
)

// threeRounds returns a cluster in which a search for "late" takes all three rounds.
func threeRounds(t *testing.T) (c *fakeCluster, first, second *fakePeer) {
	c = newCluster(t)
	first, second = c.add("legal", "first", leases), c.add("legal", "second", leases)
	c.add("notes", "laptop", notes)
	return c, first, second
}

func whole(t *testing.T, result *Result, total int) {
	t.Helper()
	if !result.Complete || result.Total != total || len(result.Hits) != total {
		t.Errorf("want a whole answer of %d hits, got %+v", total, result)
	}
	for _, hit := range result.Hits {
		if len(hit.Snippets) == 0 {
			t.Errorf("%s has no snippet", hit.Path)
		}
	}
}

func TestRoundsAreSavedWherePossible(t *testing.T) {
	cases := []struct {
		name, query string
		others      []string
		req         Request
		calls       int32
	}{
		{name: "the only slice", query: "late", calls: 1},
		{name: "the only slice elsewhere", query: "late", others: []string{"self"}, calls: 1},
		{name: "the only slice elsewhere, on a later page", query: "late", others: []string{"self"}, req: Request{Offset: 1}, calls: 2},
		{name: "the only slice elsewhere, and it alone can match", query: "fee", others: []string{"self"}, calls: 1},
		{name: "the only slice that can match", query: "fee", others: []string{"laptop"}, calls: 2},
		{name: "a slice that cannot match", query: "milk", others: []string{"laptop"}, calls: 1},
		{name: "a slice without winners", query: "late OR again", others: []string{"laptop"}, req: Request{Limit: 1}, calls: 2},
		{name: "a count", query: "late", others: []string{"laptop"}, req: Request{CountOnly: true}, calls: 1},
		{name: "two slices elsewhere", query: "late", others: []string{"laptop"}, calls: 3},
	}
	for _, tc := range cases {
		t.Run(tc.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c := newCluster(t)
				office := c.add("legal", "office", leases)
				for _, name := range tc.others {
					c.add("notes", name, notes)
				}
				if tc.req.Query = tc.query; tc.req.Limit == 0 {
					tc.req.Limit = DefaultLimit
				}
				result := c.search(tc.req)
				equal(t, office.calls.Load(), tc.calls)
				if result.TookMS > 3 {
					t.Errorf("took %v ms: the slices were not asked in parallel", result.TookMS)
				}
			})
		})
	}
}

func TestASliceThatWinsMoreThanItGuessedIsAskedForTheRest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		terse, wordy := files{}, files{}
		for i := range DefaultLimit {
			terse[fmt.Sprint(i)], wordy[fmt.Sprint(i)] = fmt.Sprint("late ", i), "late among a great many other words"
		}
		c := newCluster(t)
		office := c.add("legal", "office", terse)
		c.add("notes", "self", wordy)
		hits := c.search(Request{Query: "late", Limit: DefaultLimit}).Hits
		equal(t, office.calls.Load(), 2)
		equal(t, len(hits), DefaultLimit)
		for _, hit := range hits {
			equal(t, hit.Snippets[0].Parts[1].Text, " "+hit.Path)
		}
	})
}

func TestAReplicaTakesOverInEveryRound(t *testing.T) {
	for round := 1; round <= 3; round++ {
		for name, fault := range map[string]struct {
			hook hook
			ms   float64
		}{"error": {failsFrom(round), 3}, "silence": {freezesFrom(round), 3 + maxHedgeDelay.Seconds()*1000}} {
			t.Run(fmt.Sprint(name, " in round ", round), func(t *testing.T) {
				synctest.Test(t, func(t *testing.T) {
					c, first, _ := threeRounds(t)
					first.before = fault.hook
					result := c.find("late")
					whole(t, result, 3)
					equal(t, result.Answered[0].Node, "second")
					if result.TookMS > fault.ms {
						t.Errorf("took %v ms", result.TookMS)
					}
					equal(t, c.find("late").TookMS, 3) // The next query does not ask it first.
					equal(t, c.Counters().Restarts, 0)
				})
			})
		}
	}
}

func TestTheQuickestMemberIsAskedFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCluster(t)
		slow := c.add("legal", "slow", leases)
		slow.before = func(ctx context.Context, _ int) error { return wait(ctx, 2*time.Millisecond) }
		c.add("legal", "quick", leases)
		for range 20 {
			c.find("late")
		}
		equal(t, slow.calls.Load(), 1)
	})
}

func TestAnEmptyBudgetDoesNotHoldQueriesOnAFrozenMember(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, first, _ := threeRounds(t)
		first.before = freezesFrom(1)
		c.together(200, func(result *Result, err error) {
			if err != nil || !result.Complete || result.TookMS > 50 {
				t.Errorf("got %+v, %v", result, err)
			}
		})
		if hedges := c.Counters().Hedges; hedges <= 3*200/callsPerHedge {
			t.Errorf("%d hedges are within the budget", hedges)
		}
	})
}

func TestLoadedMembersAreNotAskedTwiceAsOften(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCluster(t)
		for _, name := range []string{"first", "second"} {
			c.add("legal", name, leases).before = func(ctx context.Context, _ int) error { return wait(ctx, 60*time.Millisecond) }
		}
		const warmUp, queries = 200, 1000
		var before uint64
		for i := range warmUp + queries {
			if i == warmUp {
				before = c.Counters().Hedges
			}
			go c.together(1, func(result *Result, err error) {
				if err != nil || !result.Complete {
					t.Errorf("got %+v, %v", result, err)
				}
			})
			time.Sleep(time.Millisecond)
		}
		if hedges := c.Counters().Hedges - before; hedges == 0 || hedges > queries/10 {
			t.Errorf("%d hedges for %d queries", hedges, queries)
		}
		time.Sleep(time.Second)
	})
}

func TestEditsBetweenRoundsDoNotDisturbAQuery(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, first, _ := threeRounds(t)
		pinned := first.view.Load()
		first.before = func(context.Context, int) error {
			if first.calls.Load() == 2 {
				first.hold(files{})
			}
			return nil
		}
		whole(t, c.find("late"), 3)
		equal(t, c.Counters().Restarts, 0)
		time.Sleep(2 * pinRetention)
		equal(t, pinned.holds.Load(), 0)
	})
}

func TestALostViewRestartsTheQuery(t *testing.T) {
	for round := 2; round <= 3; round++ {
		synctest.Test(t, func(t *testing.T) {
			c, first, second := threeRounds(t)
			first.before = freezesFrom(round)
			second.hold(mail)
			got := c.find("late")
			whole(t, got, 2)
			equal(t, got.Hits, c.find("late").Hits)
			equal(t, c.Counters().Restarts, 1)
		})
	}
}

func TestRestartsAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCluster(t)
		restless := c.add("legal", "restless", leases)
		restless.before = func(_ context.Context, call int) error {
			restless.holder.Close()
			restless.hold(files{fmt.Sprint(call): fmt.Sprint("late ", call)})
			return nil
		}
		c.add("notes", "laptop", notes)
		result := c.find("late")
		equal(t, result.Missing, []Missing{{Group: "legal", Reason: ReasonUnsteady}})
		equal(t, result.Total, 1)
	})
}

func TestASliceLostInAnyRoundIsNamed(t *testing.T) {
	for round := 1; round <= 3; round++ {
		for reason, fault := range map[string]hook{
			ReasonTimeout: freezesFrom(round), "no member answered: office: connection reset": failsFrom(round),
		} {
			synctest.Test(t, func(t *testing.T) {
				c, rest := newCluster(t), newCluster(t)
				c.add("legal", "office", leases).before = fault
				c.add("notes", "laptop", notes)
				rest.add("notes", "laptop", notes)
				result := c.search(Request{Query: "late", Limit: 10, Timeout: time.Second})
				equal(t, result.Missing, []Missing{{Group: "legal", Reason: reason}})
				equal(t, result.Answered, []Answered{{Group: "notes", Node: "laptop"}})
				equal(t, result.Hits, rest.find("late").Hits)
				if result.Complete || result.Total != 1 || result.TookMS > 1010 {
					t.Errorf("got %+v", result)
				}
			})
		}
	}
}

func TestDamagedTextComesFromAnotherMember(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCluster(t)
		c.add("legal", "self", leases).view.Load().damaged = true
		alone := c.find("late")
		if len(alone.Hits) != 2 || len(alone.Warnings) != 1 {
			t.Errorf("want the hits and a warning, got %+v", alone)
		}
		c.add("legal", "spare", leases)
		whole(t, c.find("late"), 2)
	})
}

func TestOverloadIsRefusedAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCluster(t)
		c.add("legal", "office", leases).before = func(ctx context.Context, _ int) error { return wait(ctx, time.Second) }
		start := time.Now()
		var refused atomic.Int32
		c.together(10*maxQueries, func(_ *Result, err error) {
			if errors.Is(err, ErrOverloaded) && time.Since(start) == 0 {
				refused.Add(1)
			} else if err != nil {
				t.Error(err)
			}
		})
		equal(t, refused.Load(), 9*maxQueries)
		whole(t, c.find("late"), 2)
	})
}

func TestLastingOverloadKeepsAnswersQuick(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCluster(t)
		const cost = 10 * time.Millisecond
		processor := make(chan struct{}, 1)
		c.add("legal", "office", leases).before = func(ctx context.Context, _ int) error {
			processor <- struct{}{}
			defer func() { <-processor }()
			return wait(ctx, cost)
		}
		var answered atomic.Int32
		for i := range 10_000 {
			go c.together(1, func(result *Result, err error) {
				if err == nil && i >= 6000 && result.TookMS < 2*float64(maxBacklog.Milliseconds()) {
					answered.Add(1)
				}
			})
			time.Sleep(cost / 10)
		}
		time.Sleep(2 * time.Second)
		if answered.Load() < 380 {
			t.Errorf("%d quick answers in a time that allows 400", answered.Load())
		}
		c.together(100, func(_ *Result, err error) { equal(t, err, nil) })
	})
}

func TestAnOverloadedMemberIsARefusalAndNoGap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCluster(t)
		c.add("legal", "office", leases).holder.work = &workers{gate: newGate(0, 0, 0)}
		if _, err := c.Search(t.Context(), Request{Query: "late"}); !errors.Is(err, ErrOverloaded) {
			t.Errorf("got %v", err)
		}
		c.add("legal", "spare", leases)
		whole(t, c.find("late"), 2)
	})
}

func TestACancelledSearchEndsAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, first, second := threeRounds(t)
		first.before, second.before = freezesFrom(1), freezesFrom(1)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		start := time.Now()
		_, err := c.Search(ctx, Request{Query: "late"})
		equal(t, err, context.DeadlineExceeded)
		equal(t, time.Since(start), time.Second)
	})
}
