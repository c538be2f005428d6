package group

import (
	"reflect"
	"slices"

	"peersearch/internal/replica"
	"peersearch/internal/store"
)

// adopt makes this peer's own manifest fit its configuration.
func (g *Group) adopt(configured store.Header) {
	defer g.commit()
	if len(configured.Folders) == 0 {
		g.drop(g.config.Self)
		return
	}
	g.edit(edit{owner: g.config.Self, change: func(m *store.Manifest) (store.Change, bool) {
		c := store.Change{Header: configured}
		c.Header.Version, c.Header.Follows = m.Version, m.Follows
		for _, f := range m.Folders {
			if _, kept := configured.Folder(f.ID); kept {
				f.Scanned = f.Scanned && !m.Partial
				c.Header = c.Header.WithFolder(f)
			}
		}
		for row := range m.All() {
			if _, kept := configured.Folder(row.Folder); !kept || !g.config.Shard.Holds(row.Path) {
				c.Remove = append(c.Remove, row)
			}
		}
		return c, len(c.Remove) > 0 || !reflect.DeepEqual(c.Header, m.Header)
	}})
}

// drop stages the removal of an owner's manifest and documents.
func (g *Group) drop(owner string) {
	if g.manifests()[owner] == nil {
		return
	}
	g.edit(edit{owner: owner, drop: true, patience: quickPatience, change: func(m *store.Manifest) (store.Change, bool) {
		return store.Change{Header: m.Header, Remove: slices.Collect(m.All())}, true
	}})
}

// outrank gives this peer's manifest a version above the given one, and makes
// it follow the given ids.
func (g *Group) outrank(version uint64, follows []string) {
	g.edit(edit{owner: g.config.Self, change: func(m *store.Manifest) (store.Change, bool) {
		h := m.Header
		h.Version = max(h.Version, version)
		h.Follows = slices.Compact(slices.Sorted(slices.Values(slices.Concat(h.Follows, follows))))
		return store.Change{Header: h}, true
	}})
	g.commit()
}

// runReviews acts on the roster, again whenever it or the manifests change.
func (g *Group) runReviews() {
	for g.needReview.wait(g.ctx) {
		if roster := g.roster.Load(); roster != nil {
			g.review(*roster)
		}
	}
}

func (g *Group) review(roster replica.Roster) {
	g.puller.Follow(g.ctx, roster)
	g.setRoster(roster)
	g.followNamesakes(roster)
	held, dropped := g.manifests(), false
	for owner, m := range held {
		if replaced := held.Replaced(m.Header, roster); owner != g.config.Self && (replaced || roster.Retired[owner]) {
			if replaced {
				g.puller.Clear(owner)
			}
			g.drop(owner)
			dropped = true
		}
	}
	if dropped {
		g.commit()
	}
	founded := len(held) > 0 || slices.ContainsFunc(roster.Members, func(m replica.Member) bool { return m.Owner || m.Ready })
	if g.setReviewed(founded) {
		g.writer.gate.Lock()
		defer g.writer.gate.Unlock()
		if err := g.store.Found(); err != nil {
			g.log.Warn("cannot write to the data directory", "error", err)
		}
	}
}

// followNamesakes claims to come after the absent owners that have this peer's name.
func (g *Group) followNamesakes(roster replica.Roster) {
	held := g.manifests()
	own := held[g.config.Self]
	if own == nil {
		return
	}
	for _, old := range roster.Owners() {
		if m := held[old.ID]; m != nil {
			old.Version = max(old.Version, m.Version)
		}
		if old.Name == g.config.Node && !old.Alive && (old.Version >= own.Version || !slices.Contains(own.Follows, old.ID)) {
			g.outrank(old.Version, []string{old.ID})
		}
	}
}

// local is the slice as its Puller sees it.
type local struct{ g *Group }

func (l local) Manifests() replica.Manifests { return l.g.manifests() }
func (l local) Pin(rows []store.Row) func()  { return l.g.pins.hold(rows...) }
func (l local) Commit()                      { l.g.commit() }
func (l local) Refresh()                     { l.g.refresh() }

func (l local) Stage(owner string, change func(*store.Manifest) store.Change) {
	l.g.edit(edit{owner: owner, patience: bulkPatience, change: func(m *store.Manifest) (store.Change, bool) {
		return change(m), true
	}})
}
