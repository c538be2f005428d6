package search

import (
	"context"
	"sync/atomic"
	"time"
)

// A gate admits a fixed number of callers, lets a few more wait briefly, and refuses the rest.
type gate struct {
	slots      chan struct{}
	waiting    atomic.Int32
	maxWaiting int32
	patience   time.Duration
}

func newGate(slots int, maxWaiting int32, patience time.Duration) *gate {
	return &gate{slots: make(chan struct{}, slots), maxWaiting: maxWaiting, patience: patience}
}

func (g *gate) enter(ctx context.Context) error {
	select {
	case g.slots <- struct{}{}:
		return nil
	default:
	}
	defer g.waiting.Add(-1)
	if g.waiting.Add(1) > g.maxWaiting {
		return ErrOverloaded
	}
	timer := time.NewTimer(g.patience)
	defer timer.Stop()
	select {
	case g.slots <- struct{}{}:
		return nil
	case <-timer.C:
		return ErrOverloaded
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (g *gate) leave() { <-g.slots }
