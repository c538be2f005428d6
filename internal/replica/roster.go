package replica

import (
	"fmt"
	"maps"
	"slices"

	"peersearch/internal/store"
)

// Member is another peer that holds the slice.
type Member struct {
	ID, Name string
	Alive    bool
	Owner    bool // it has folders in the slice
	Ready    bool
	Version  uint64 // the latest heard of its own manifest
}

// Roster is what the cluster says about a slice.
type Roster struct {
	// Joined is false while this peer has been told to join and never has.
	Joined bool
	// Members are the other holders of the slice, dead ones included.
	Members []Member
	// Retired are the ids whose documents must go: they were forgotten, or no
	// longer have folders in the slice.
	Retired map[string]bool
}

// Equal reports whether two rosters say the same.
func (r Roster) Equal(other Roster) bool {
	return r.Joined == other.Joined && slices.Equal(r.Members, other.Members) && maps.Equal(r.Retired, other.Retired)
}

// Owners returns the members whose manifests a holder of the slice needs.
func (r Roster) Owners() []Member {
	return slices.DeleteFunc(slices.Clone(r.Members), func(m Member) bool { return !m.Owner || r.Retired[m.ID] })
}

func (r Roster) member(id string) Member {
	for _, m := range r.Members {
		if m.ID == id {
			return m
		}
	}
	return Member{ID: id}
}

// sources returns the live members, likeliest first to have owner's latest manifest.
func (r Roster) sources(owner string) []string {
	var first, ready, rest []string
	for _, m := range r.Members {
		switch {
		case !m.Alive:
		case m.ID == owner:
			first = append(first, m.ID)
		case m.Ready:
			ready = append(ready, m.ID)
		default:
			rest = append(rest, m.ID)
		}
	}
	return slices.Concat(first, ready, rest)
}

// Manifests are the manifests that a peer holds of a slice, by owner.
type Manifests map[string]*store.Manifest

// Replaced reports whether the manifest with this header has had its day: its
// owner is away, and a later peer of that name has read all the same folders.
func (held Manifests) Replaced(old store.Header, roster Roster) bool {
	member := roster.member(old.Owner)
	if member.Alive {
		return false
	}
	for _, m := range held {
		_, building := m.Unscanned()
		// Versions decide who is later, so two namesakes never replace each other.
		if building || m.Partial || m.Version <= max(old.Version, member.Version) || !slices.Contains(m.Follows, old.Owner) {
			continue
		}
		if hasFolders(m.Header, old) {
			return true
		}
	}
	return false
}

func hasFolders(h, of store.Header) bool {
	return !slices.ContainsFunc(of.Folders, func(f store.Folder) bool { _, has := h.Folder(f.ID); return !has })
}

// doubled reports whether a namesake lists all the same folders. One of the two is about to be
// Replaced, and until then a file that has changed between them shows twice.
func (held Manifests) doubled(h store.Header) bool {
	for _, m := range held {
		if m.Owner != h.Owner && m.Name == h.Name && hasFolders(m.Header, h) {
			return true
		}
	}
	return false
}

// succeeded reports whether owner is replaced unless it had other folders,
// which only a copy of its manifest can tell.
func (held Manifests) succeeded(owner string, roster Roster) bool {
	return held[owner] == nil && held.Replaced(store.Header{Owner: owner}, roster)
}

// differs reports whether the copy of owner's manifest is not the one that the
// roster announces. A live owner that announces less was rolled back.
func (held Manifests) differs(owner Member) bool {
	m := held[owner.ID]
	return m == nil || m.Partial || m.Version < owner.Version || owner.Alive && m.Version > owner.Version
}

// Standing is how a peer's copies compare with what the roster knows.
type Standing struct {
	Gap         string   // why the copies cannot give a whole answer; "" if they can
	Behind      bool     // a later version is known to exist
	Replaced    []string // owners whose manifests are not needed
	Done, Total int      // rows being copied
}

// Standing judges the copies among held. The manifest of self is not a copy.
func (p *Puller) Standing(held Manifests, roster Roster) Standing {
	p.mu.Lock()
	defer p.mu.Unlock()
	var s Standing
	stuck := false
	for _, owner := range roster.Owners() {
		f, m := p.followers[owner.ID], held[owner.ID]
		if f != nil && f.cleared && held.succeeded(owner.ID, roster) {
			s.Replaced = append(s.Replaced, owner.ID)
			continue
		}
		if f != nil {
			stuck = stuck || f.stuck
			s.Done, s.Total = s.Done+int(f.done.Load()), s.Total+int(f.total.Load())
		}
		s.Behind = s.Behind || m == nil || m.Partial || m.Version < owner.Version
		if m == nil || f == nil || m.Version < f.firstHeard {
			s.Gap = copyGap(owner.Name, owner.Alive)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(held)) {
		m := held[id]
		_, building := m.Unscanned()
		switch {
		case id == p.self:
		case roster.Retired[id]:
			s.Behind = true
		case m.Partial:
			s.Gap = copyGap(string(m.Name), roster.member(id).Alive)
		case building:
			s.Gap = fmt.Sprintf("%s has not finished reading its folders", m.Name)
		case held.doubled(m.Header) || held.Replaced(m.Header, roster):
			s.Gap = fmt.Sprintf("still dropping the documents of an earlier %s", m.Name)
		}
	}
	if stuck && s.Behind {
		s.Gap = "cannot store the text that it copies; is its disk full?"
	}
	return s
}

func copyGap(owner string, alive bool) string {
	if owner == "" {
		return "a damaged list of documents has not been fetched again"
	}
	if alive {
		return fmt.Sprintf("still copying the documents of %s", owner)
	}
	return fmt.Sprintf("lacks documents of %s, which is away", owner)
}
