package group

import (
	"context"
	"runtime"
	"runtime/debug"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// memoryBudget bounds the bytes being worked on at once. A larger file is
	// worked on alone.
	memoryBudget = 128 << 20
	smallFile    = 1 << 20

	trimAfter  = 16 << 20 // bytes of work
	workPerRow = 2 << 10
	trimQuiet  = 500 * time.Millisecond
)

var smallBuffers = sync.Pool{New: func() any { return new([smallFile + 4096]byte) }}

// borrow waits until size bytes fit the budget, and returns an empty buffer
// that is likely to hold them. A small file never waits.
func borrow(ctx context.Context, budget *semaphore.Weighted, size int64) (buf []byte, release func(), err error) {
	if size <= smallFile {
		array := smallBuffers.Get().(*[smallFile + 4096]byte)
		return array[:0], func() { smallBuffers.Put(array) }, nil
	}
	size = min(size, memoryBudget)
	return nil, func() { budget.Release(size) }, budget.Acquire(ctx, size)
}

// runTrimming gives memory back to the system once big work has ended. Left to
// itself, the runtime would keep it for minutes.
func (g *Group) runTrimming() {
	for g.needTrim.wait(g.ctx) {
		worked := g.worked.Load()
		if worked < trimAfter || !sleep(g.ctx, trimQuiet) {
			continue
		}
		if g.State().Total > 0 || g.worked.Load()-worked > trimAfter/16 {
			g.needTrim.raise()
			continue
		}
		_ = g.index.Settle(g.ctx) // the index reports its own failures
		g.worked.Add(-worked)
		g.followMerges()
		runtime.GC() // pooled buffers outlast one collection
		debug.FreeOSMemory()
	}
}
