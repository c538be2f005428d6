package replica

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"peersearch/internal/store"
	"peersearch/internal/texts"
)

const (
	firstRetry = 50 * time.Millisecond
	lastRetry  = 3 * time.Second
)

// Local is the slice that a Puller fills.
type Local interface {
	// Manifests returns what was last committed.
	Manifests() Manifests
	// Pin keeps the rows' texts, stored now or later, until release is called.
	Pin(rows []store.Row) (release func())
	// Stage changes the copy of owner's manifest, by what change makes of it as
	// it stands. The texts of the rows that it puts are stored.
	Stage(owner string, change func(*store.Manifest) store.Change)
	// Commit makes what is staged durable and visible.
	Commit()
	// Refresh is called when Standing may have changed without a commit.
	Refresh()
}

// Config is what a Puller works with.
type Config struct {
	Self    string
	Local   Local
	Texts   *texts.Store
	Network Network
	Logger  *slog.Logger
}

// Puller keeps copies of the other owners' manifests, and their text, current.
// It sends nothing while they match the roster.
type Puller struct {
	self    string
	local   Local
	texts   *texts.Store
	network Network
	log     *slog.Logger
	running sync.WaitGroup

	mu        sync.Mutex
	roster    Roster
	followers map[string]*follower
}

// follower is the state of the goroutine that copies one owner's manifest.
type follower struct {
	wake chan struct{}
	stop context.CancelFunc

	// Guarded by Puller.mu.
	firstHeard uint64 // the version to reach before the copy has caught up
	cleared    bool   // nobody was found to hold anything of the owner's that its successor lacks
	stuck      bool   // the last attempt could not store what it fetched

	done, total atomic.Int64 // rows of the pass under way

	// The goroutine's own.
	lacking   map[string]bool // members that said so
	textBytes int             // to ask for at once; shrinks on a slow link
}

// NewPuller returns a Puller, which does nothing until Follow.
func NewPuller(c Config) *Puller {
	return &Puller{self: c.Self, local: c.Local, texts: c.Texts, network: c.Network, log: c.Logger, followers: map[string]*follower{}}
}

// Follow makes the Puller work towards the roster until ctx ends. Call it again
// when the roster changes, or a copy does by other means.
func (p *Puller) Follow(ctx context.Context, roster Roster) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.roster = roster
	owners := roster.Owners()
	for id, f := range p.followers {
		if !slices.ContainsFunc(owners, func(m Member) bool { return m.ID == id }) {
			f.stop()
			delete(p.followers, id)
		}
	}
	for _, owner := range owners {
		f := p.followers[owner.ID]
		if f == nil {
			ctx, stop := context.WithCancel(ctx)
			f = &follower{wake: make(chan struct{}, 1), stop: stop, firstHeard: owner.Version, lacking: map[string]bool{}, textBytes: maxTextBytes}
			p.followers[owner.ID] = f
			p.running.Go(func() { p.follow(ctx, f, owner.ID) })
		}
		f.firstHeard = min(f.firstHeard, owner.Version)
		select {
		case f.wake <- struct{}{}:
		default:
		}
	}
}

// Wait returns when the Puller has stopped, after the context of Follow ended.
func (p *Puller) Wait() { p.running.Wait() }

// Clear records that owner's manifest is replaced, so its absence is no gap.
func (p *Puller) Clear(owner string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if f := p.followers[owner]; f != nil {
		f.cleared = true
	}
}

// setStuck records why text could not be stored, or nil once it could.
func (p *Puller) setStuck(f *follower, err error) {
	p.mu.Lock()
	was := f.stuck
	f.stuck = err != nil
	p.mu.Unlock()
	if was == (err != nil) {
		return
	}
	if err != nil {
		p.log.Warn("cannot store copied text; is the data directory's disk full?", "error", err)
	}
	p.local.Refresh()
}

func (p *Puller) currentRoster() Roster {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.roster
}

func (p *Puller) follow(ctx context.Context, f *follower, owner string) {
	var retry <-chan time.Time
	for delay := firstRetry; ; {
		select {
		case <-ctx.Done():
			return
		case <-f.wake:
		case <-retry:
		}
		if p.round(ctx, f, owner) {
			retry, delay = nil, firstRetry
		} else {
			retry, delay = time.After(delay), min(2*delay, lastRetry)
		}
	}
}

// round asks members in turn, and reports whether nothing is left to ask for
// until the roster changes.
func (p *Puller) round(ctx context.Context, f *follower, id string) (settled bool) {
	roster := p.currentRoster()
	owner, sources := roster.member(id), roster.sources(id)
	succeeded := p.local.Manifests().succeeded(id, roster)
	for _, source := range sources {
		if !p.local.Manifests().differs(owner) {
			return true
		}
		if succeeded && f.lacking[source] {
			continue
		}
		err := p.pull(ctx, f, source, id)
		f.lacking[source] = errors.Is(err, errLacking)
		if err == nil {
			p.setStuck(f, nil)
		}
		switch {
		case err == nil && source == id:
			return true // nobody knows better; the roster will catch up
		case errors.Is(err, errStoring):
			p.setStuck(f, err)
		case err != nil:
			p.log.Debug("cannot copy documents", "owner", owner.Name, "from", source, "error", err)
		}
	}
	if succeeded && !slices.ContainsFunc(sources, func(source string) bool { return !f.lacking[source] }) {
		p.Clear(id)
		p.local.Refresh()
		return true
	}
	return len(sources) == 0 || !p.local.Manifests().differs(owner)
}
