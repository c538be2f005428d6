package search

import (
	"context"
	"sync/atomic"
	"time"
)

const (
	// maxQueue is the most work that may wait for a peer's index. A query queues once a round.
	maxQueue = 250 * time.Millisecond
	// workPatience is for the later rounds of a query, whose refusal would waste the earlier ones.
	workPatience = time.Second
	// costMemory is the number of queries over which their cost is averaged.
	costMemory = 8
)

// workers bound the index work on a peer, for its own queries and those of others. The few
// goroutines that they leave runnable cannot starve gossip or hold up refusals.
type workers struct {
	*gate
	// cost is the time in a slot that a query takes over all its rounds, and spent is the time in
	// slots since the last query began. Updates may race, which an estimate can afford.
	cost, spent atomic.Int64
}

func newWorkers(slots int) *workers {
	return &workers{gate: newGate(slots, 2*maxQueries, workPatience)}
}

// begin takes a slot for a round. A first round is refused at once if the queue is long, so that
// no work goes into a query that would be refused later.
func (w *workers) begin(ctx context.Context, firstRound bool) (time.Time, error) {
	if firstRound {
		usual, waiting := w.cost.Load(), int64(w.waiting.Load())
		cost := usual + (w.spent.Load()-usual)/costMemory
		if waiting > 0 { // Queries that wait have spent nothing yet, which does not make them cheap.
			cost = max(cost, usual)
		}
		if waiting*cost > int64(cap(w.slots))*int64(maxQueue) {
			return time.Time{}, ErrOverloaded
		}
		w.cost.Store(cost)
		w.spent.Store(0)
	}
	err := w.enter(ctx)
	return time.Now(), err
}

func (w *workers) end(begun time.Time) {
	w.spent.Add(int64(time.Since(begun)))
	w.leave()
}
