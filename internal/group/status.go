package group

import (
	"slices"
	"sync"
	"sync/atomic"

	"peersearch/index"
	"peersearch/internal/replica"
)

// status is the facts from which the State and the View are derived. Its lock
// is never held for long, so they stay current while the writer is busy.
type status struct {
	state                     atomic.Pointer[State]
	rebuildDone, rebuildTotal atomic.Int64

	mu        sync.Mutex
	snapshot  *index.Snapshot // nil once closed
	held      replica.Manifests
	roster    replica.Roster
	retired   []string // ids that were owners in an earlier roster, as they may still be in an asker's
	reviewed  bool     // a roster has been acted on
	founded   bool     // the slice is known to have had an owner
	unindexed bool     // the index may differ from the manifests
	unsaved   error    // why the files lag behind memory
	stalled   int      // readers waiting for the store to take their text
	stall     error    // why
}

func (g *Group) update(change func(*status)) {
	g.status.mu.Lock()
	change(&g.status)
	changed := g.status.snapshot != nil && g.derive()
	g.status.mu.Unlock()
	if changed && g.config.OnChange != nil {
		g.config.OnChange()
	}
}

// publish shows manifests with the index as it is now. The caller holds the
// writer's gate, so they belong together.
func (g *Group) publish(held replica.Manifests) {
	g.update(func(s *status) {
		if s.snapshot != nil {
			s.snapshot.Release()
		}
		s.snapshot, s.held = g.index.Snapshot(), held
	})
}

// withdraw ends the current View, with none to follow.
func (g *Group) withdraw() {
	g.update(func(s *status) {
		s.snapshot.Release()
		s.snapshot = nil
		g.views.replace(nil)
	})
}

func (g *Group) setRoster(roster replica.Roster) {
	g.update(func(s *status) {
		for _, owner := range s.roster.Owners() {
			s.retired = append(s.retired, owner.ID)
		}
		s.retired = slices.DeleteFunc(s.retired, func(id string) bool { return !roster.Retired[id] })
		s.roster = roster
	})
}

// setReviewed reports whether it is news that the slice is founded.
func (g *Group) setReviewed(founded bool) (news bool) {
	g.update(func(s *status) {
		news = founded && !s.founded
		s.reviewed, s.founded = true, s.founded || founded
	})
	return news
}

func (g *Group) setUnindexed(unindexed bool) {
	g.update(func(s *status) { s.unindexed = unindexed })
}

func (g *Group) setUnsaved(err error) {
	g.update(func(s *status) {
		if err != nil && s.unsaved == nil {
			g.log.Warn("cannot write to the data directory; free some space there", "error", err)
		}
		s.unsaved = err
	})
}

// stall records that a reader waits for the store, until resume is called.
func (g *Group) stall(err error) (resume func()) {
	g.update(func(s *status) {
		if s.stalled++; s.stalled == 1 {
			g.log.Warn("cannot store text; free some space in the data directory", "error", err)
		}
		s.stall = err
	})
	g.needTidy.raise()
	return func() { g.update(func(s *status) { s.stalled-- }) }
}

// importing reports whether a large amount of work is getting done.
func (g *Group) importing() bool {
	g.status.mu.Lock()
	defer g.status.mu.Unlock()
	return g.status.stalled == 0 && g.State().Total > quickBatch
}
