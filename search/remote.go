package search

import (
	"context"
	"sync/atomic"
	"time"
)

const (
	// The delay before another member is asked too is a few typical calls, within these bounds.
	// The lower one is above ordinary scheduling noise; the upper is what a frozen member may cost.
	minHedgeDelay = 4 * time.Millisecond
	maxHedgeDelay = 20 * time.Millisecond
	// suspicion is how long a member that let a query down is asked last.
	suspicion = time.Second
	// latencyLifetime is how long a latency counts, so that a once slow member gets another try.
	latencyLifetime = 30 * time.Second
)

// Remote is another peer, with the record of how it has been answering.
type Remote struct {
	call func(context.Context, *Ask) (*Reply, error)
	born time.Time

	// Updates may race and lose a sample, which an estimate can afford. Moments count from born.
	latency      atomic.Int64
	measuredAt   atomic.Int64
	suspectUntil atomic.Int64
	inFlight     atomic.Int64
	replies      atomic.Uint64
}

// NewRemote returns a peer that is asked through call, which must return once its context ends.
func NewRemote(call func(context.Context, *Ask) (*Reply, error)) *Remote {
	return &Remote{call: call, born: time.Now()}
}

func (r *Remote) now() int64 { return int64(time.Since(r.born)) }

func (r *Remote) ask(ctx context.Context, ask *Ask) (*Reply, error) {
	start := r.now()
	r.inFlight.Add(1)
	reply, err := r.call(ctx, ask)
	r.inFlight.Add(-1)
	if err == nil {
		r.replies.Add(1)
	}
	end := r.now()
	took, usual := end-start, r.latency.Load()
	switch {
	case err == nil && usual > 0:
		r.latency.Store(usual + (took-usual)/8)
	case err == nil, ctx.Err() != nil && took > usual: // A call cut short took at least this long.
		r.latency.Store(took)
	}
	r.measuredAt.Store(end)
	return reply, err
}

func (r *Remote) suspect() { r.suspectUntil.Store(r.now() + int64(suspicion)) }

// cost is the wait to expect, for putting members in order.
func (r *Remote) cost() time.Duration {
	now := r.now()
	if now < r.suspectUntil.Load() {
		return time.Hour
	}
	latency := r.latency.Load()
	if now-r.measuredAt.Load() > int64(latencyLifetime) {
		latency = 0
	}
	queued := r.inFlight.Load()
	return time.Duration(latency + queued*max(latency, int64(100*time.Microsecond)))
}

func (r *Remote) hedgeDelay() time.Duration {
	return min(max(4*time.Duration(r.latency.Load()), minHedgeDelay), maxHedgeDelay)
}

// A hedgeBudget lets one call in callsPerHedge be doubled, so that overload does not double the load.
type hedgeBudget struct{ calls atomic.Int64 }

const (
	callsPerHedge = 20
	savedHedges   = 10
)

func (b *hedgeBudget) earn() {
	if b.calls.Load() < callsPerHedge*savedHedges {
		b.calls.Add(1)
	}
}

func (b *hedgeBudget) spend() bool {
	if b.calls.Add(-callsPerHedge) >= 0 {
		return true
	}
	b.calls.Add(callsPerHedge)
	return false
}
