// Package index answers which of some documents match a query, how well, and
// where. It knows nothing of folders or networks, and keeps no text.
//
// Documents go in through a Batch and are searched through a Snapshot. Scores
// take their statistics as an argument, so that several indexes can rank as one.
package index

import (
	"context"
	"log/slog"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// Options configure an Index.
type Options struct {
	// Keep says which of the documents cached in the directory still stand.
	// The directory is only a cache: it does not record deletions, and may
	// have lost documents, which the caller adds again. Nil keeps them all.
	Keep func(Entry) bool
	// Logger hears of dropped segments and failed writes. Nil is silent.
	Logger *slog.Logger
	// NoMerging leaves the segments as commits made them.
	NoMerging bool

	limits *limits
}

// limits size the segments. Tests shrink them to reach every path with few words.
type limits struct {
	builderPositions      int   // larger builders need more memory and miss the cache more
	mergedPositions       int   // larger segments answer sooner but cost more to rewrite
	mergedBytes           int64 // keeps offsets within their 32 bits, whatever the words and paths
	ownCodes, sharedCodes int
	frequent              int // fewer positions are quicker to look up than to describe
}

func defaultLimits() *limits {
	return &limits{
		builderPositions: 4 << 20, mergedPositions: 256 << 20, mergedBytes: 3 << 30,
		ownCodes: 61439, sharedCodes: 4096, frequent: 256,
	}
}

// An Index is safe for concurrent use. Readers never wait for writers.
type Index struct {
	dir      string
	logger   *slog.Logger
	limits   *limits
	lastFile atomic.Uint64

	current    atomic.Pointer[Snapshot]
	publishing sync.Mutex
	batching   sync.Mutex
	batchOpen  atomic.Bool

	merging   sync.Mutex
	committed chan struct{}
	stop      context.CancelFunc
	upkeep    sync.WaitGroup
}

// Open returns the index cached in dir, or one held only in memory if dir is "".
func Open(dir string, options Options) (*Index, error) {
	x := &Index{dir: dir, logger: options.Logger, limits: options.limits, committed: make(chan struct{}, 1)}
	if x.logger == nil {
		x.logger = slog.New(slog.DiscardHandler)
	}
	if x.limits == nil {
		x.limits = defaultLimits()
	}
	e := newEdit(nil)
	if dir != "" {
		segments, err := x.openSegments()
		if err != nil {
			return nil, err
		}
		addCached(e, segments, options.Keep)
	}
	x.current.Store(e.snapshot())

	ctx, stop := context.WithCancel(context.Background())
	x.stop = stop
	if !options.NoMerging {
		x.upkeep.Go(func() { x.keepTidy(ctx) })
	}
	return x, nil
}

// addCached takes the newest copy of each document: a crash during a merge
// leaves two.
func addCached(e *edit, segments []*segment, keep func(Entry) bool) {
	seen := map[ID]bool{}
	for _, s := range slices.Backward(segments) {
		if s == nil {
			continue
		}
		e.add(s, func(doc int) bool {
			id := s.rows[doc].id
			if seen[id] || keep != nil && !keep(s.entry(doc)) {
				return false
			}
			seen[id] = true
			return true
		})
	}
}

// Snapshot returns the documents as of the last commit. Release it after use.
func (x *Index) Snapshot() *Snapshot {
	for {
		if s := x.current.Load(); s.tryRetain() {
			return s
		}
	}
}

// publish makes a change to the current parts visible, all at once.
func (x *Index) publish(change func(*edit)) {
	x.publishing.Lock()
	defer x.publishing.Unlock()
	e := newEdit(x.current.Load().parts)
	change(e)
	x.current.Swap(e.snapshot()).Release()
}

// Close stops merging and lets go of the segments. Snapshots stay usable until
// they are released; new ones are empty.
func (x *Index) Close() error {
	x.stop()
	x.upkeep.Wait()
	x.merging.Lock()
	defer x.merging.Unlock()
	x.publish(func(e *edit) { e.parts = nil })
	return nil
}

func inParallel(count int, do func(i int)) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i := range count {
		group.Go(func() error { do(i); return nil })
	}
	_ = group.Wait()
}
