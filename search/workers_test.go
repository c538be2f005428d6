package search

import (
	"errors"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// twoRounds is a query whose first round is free and whose second is not.
func twoRounds(t *testing.T, w *workers, cost time.Duration) error {
	for round, took := range []time.Duration{0, cost} {
		begun, err := w.begin(t.Context(), round == 0)
		if err != nil {
			return err
		}
		time.Sleep(took)
		w.end(begun)
	}
	return nil
}

func TestCostlyQueriesAreRefusedBeforeTheyQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const slots, cost, offered = 4, 200 * time.Millisecond, 2000
		w := newWorkers(slots)
		var queries sync.WaitGroup
		outcomes := make([]error, offered)
		for i := range offered {
			queries.Go(func() {
				start := time.Now()
				outcomes[i] = twoRounds(t, w, cost)
				if errors.Is(outcomes[i], ErrOverloaded) && i > offered/5 && time.Since(start) > 0 {
					t.Errorf("query %d was refused only after %v", i, time.Since(start))
				}
			})
			time.Sleep(cost / slots / 10)
		}
		end := time.Now()
		queries.Wait()
		if backlog := time.Since(end); backlog > time.Second {
			t.Errorf("%v of work was left", backlog)
		}
		answered := 0
		for _, err := range outcomes {
			if err == nil {
				answered++
			}
		}
		if answered < offered/10 {
			t.Errorf("%d answers in a time that allows %d", answered, offered/10)
		}
	})
}

func TestBurstOfCheapQueriesIsServed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		w := newWorkers(4)
		var queries sync.WaitGroup
		for range maxQueries {
			queries.Go(func() { equal(t, twoRounds(t, w, time.Millisecond), nil) })
		}
		queries.Wait()
	})
}
