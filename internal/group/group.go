// Package group holds one slice of a group's documents on this peer.
//
// Documents come from sources (this peer's folders) and from the other members.
// Both go through one writer, which keeps the manifests, the text and the index
// in step and publishes them together as an immutable View.
package group

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"peersearch/index"
	"peersearch/internal/replica"
	"peersearch/internal/store"
	"peersearch/internal/texts"
)

var errClosed = errors.New("the peer is shutting down")

// Group is one slice on this peer. It is safe for concurrent use.
type Group struct {
	config  Config
	log     *slog.Logger
	store   *store.Store // guarded by writer.gate
	texts   *texts.Store
	index   *index.Index
	puller  *replica.Puller
	sources map[uint32]source // by the id of their store.Folder

	writer writer
	pins   pins
	views  views
	status status
	// Bytes in memory: of files, and of stored text. The holder of a file may
	// need stored text, so they cannot share a budget.
	reading, loading *semaphore.Weighted
	// Files being extracted and tokenised. Light ones do not wait for heavy ones.
	lightCores, heavyCores *semaphore.Weighted

	committed atomic.Pointer[replica.Manifests]
	roster    atomic.Pointer[replica.Roster] // the latest given; nil before the first
	worked    atomic.Int64                   // bytes handled since memory was last given back

	needReview, needRepair, needTidy, needTrim signal

	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup
	closed  sync.Once
}

// source is where some of this peer's own documents come from. It has one
// store.Folder of the manifest, and changes its rows through Group.edit.
type source interface {
	// run keeps the rows current until ctx ends.
	run(ctx context.Context)
	// restart makes the source drop its work and start again from the
	// manifest, which has lost rows. It does not wait.
	restart()
	// backlog says how far the rows are behind the source.
	backlog() backlog
}

type backlog struct {
	loading     bool      // changes made while the peer was down may be missing
	since       time.Time // of the oldest change not yet published; zero if none
	done, total int
}

// Open opens or creates the slice, and goes on to bring it up to date in the
// background. It is not ready before the first SetRoster.
func Open(config Config) (_ *Group, err error) {
	header, err := config.header()
	if err != nil {
		return nil, err
	}
	g := newGroup(config)
	defer func() {
		if err != nil {
			g.stop()
		}
	}()
	if err := g.openFiles(); err != nil {
		return nil, err
	}
	g.puller = replica.NewPuller(replica.Config{Self: config.Self, Local: local{g}, Texts: g.texts, Network: config.Network, Logger: g.log})
	for _, f := range header.Folders {
		g.sources[f.ID] = newFolderSource(g, f)
	}
	g.publish(g.manifests())
	g.adopt(header)
	g.running.Go(g.runCommits)
	g.running.Go(g.start)
	return g, nil
}

func newGroup(config Config) *Group {
	cores := int64(runtime.GOMAXPROCS(0))
	g := &Group{
		config: config, log: config.Logger, sources: map[uint32]source{},
		reading: semaphore.NewWeighted(memoryBudget), loading: semaphore.NewWeighted(memoryBudget),
		lightCores: semaphore.NewWeighted(cores), heavyCores: semaphore.NewWeighted(cores),
		needReview: newSignal(), needRepair: newSignal(), needTidy: newSignal(), needTrim: newSignal(),
	}
	if g.log == nil {
		g.log = slog.New(slog.DiscardHandler)
	}
	g.ctx, g.stop = context.WithCancel(context.Background())
	g.writer.due = time.NewTimer(time.Hour)
	// A random start keeps serials unique even if the store was rolled back.
	g.writer.serial = rand.Uint64() >> 2
	g.pins.counts = map[texts.Key]int{}
	g.views.live = map[*View]struct{}{}
	g.status.unindexed = true
	return g
}

func (g *Group) openFiles() (err error) {
	var held replica.Manifests
	if g.store, held, err = store.Open(g.config.Dir, g.log); err != nil {
		return err
	}
	g.committed.Store(&held)
	g.status.founded = g.store.Founded()
	g.texts, err = texts.Open(filepath.Join(g.config.Dir, "texts"), texts.Options{
		Logger: g.log, OnDamage: func(texts.Key) { g.needRepair.raise() },
	})
	if err != nil {
		return err
	}
	g.index, err = index.Open(filepath.Join(g.config.Dir, "index"), index.Options{
		Logger: g.log, Keep: func(e index.Entry) bool { return stands(held, e) },
	})
	if err != nil {
		return errors.Join(err, g.texts.Close())
	}
	return nil
}

func (g *Group) start() {
	g.dropRowsWithoutText()
	for _, s := range g.sources {
		g.running.Go(func() { s.run(g.ctx) })
	}
	g.running.Go(g.runClock)
	g.running.Go(g.runReviews)
	g.reconcileIndex()
	g.worked.Add(trimAfter)
	g.needTidy.raise()
	g.needTrim.raise()
	g.running.Go(g.runTidying)
	g.running.Go(g.runTrimming)
	g.running.Go(g.runVerifying)
	g.runRepairs()
}

// Close stops all work and saves what is done. Views that are held stay usable
// but for opening text.
func (g *Group) Close() (err error) {
	g.closed.Do(func() {
		g.stop()
		g.running.Wait()
		g.puller.Wait()
		g.writer.gate.Lock()
		defer g.writer.gate.Unlock()
		g.commitLocked()
		g.writer.closed = true
		g.withdraw()
		err = errors.Join(g.index.Close(), g.texts.Close())
	})
	return err
}

// SetRoster tells the slice what the cluster knows. It does not block.
func (g *Group) SetRoster(roster replica.Roster) {
	roster.Members = slices.DeleteFunc(slices.Clone(roster.Members), func(m replica.Member) bool { return m.ID == g.config.Self })
	if old := g.roster.Swap(&roster); old == nil || !old.Equal(roster) {
		g.needReview.raise()
	}
}

// Serve answers another member's Puller.
func (g *Group) Serve(_ context.Context, req replica.Request) (replica.Response, error) {
	if g.ctx.Err() != nil {
		return replica.Response{}, errClosed
	}
	if page, own := req.Page, g.manifests()[g.config.Self]; page != nil && own != nil && page.Owner == own.Owner && page.Version > own.Version {
		g.outrank(page.Version, nil) // the store was rolled back
	}
	return replica.Serve(g.manifests(), g.texts, req)
}

func (g *Group) manifests() replica.Manifests { return *g.committed.Load() }

// HoldsOthers returns the names of the other owners whose documents the closed
// slice in dir holds. It changes nothing.
func HoldsOthers(dir, self string) ([]string, error) {
	manifests, err := store.Read(dir)
	var names []string
	for _, m := range manifests {
		if m.Owner != self && m.Len() > 0 {
			names = append(names, string(m.Name))
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

// signal wakes one goroutine. Raising it twice is as raising it once.
type signal chan struct{}

func newSignal() signal { return make(signal, 1) }

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// wait reports false when ctx has ended.
func (s signal) wait(ctx context.Context) bool {
	select {
	case <-s:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// sleep reports false when ctx has ended.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
