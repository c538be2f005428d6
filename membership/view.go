package membership

import (
	"iter"
	"maps"
	"slices"
	"time"

	"peersearch/internal/wire"
)

// Status says whether a member can be asked.
type Status string

// The statuses. A member that has failed or left stays listed until it is forgotten.
const (
	Alive  Status = "alive"
	Failed Status = "failed"
	Left   Status = "left"
)

// Holding is one shard of one group, as a member holds it.
type Holding struct {
	Group          string   `cbor:"1,keyasint,omitempty"`
	Shard          string   `cbor:"2,keyasint,omitempty"` // "I/N", or empty for the whole group
	Owner          bool     `cbor:"3,keyasint,omitempty"` // the member's own folders feed it
	Version        uint64   `cbor:"4,keyasint,omitempty"` // of the member's own manifest
	Ready          bool     `cbor:"5,keyasint,omitempty"`
	Busy           bool     `cbor:"6,keyasint,omitempty"` // it knows of changes that it has not yet published
	Behind         bool     `cbor:"7,keyasint,omitempty"` // it lacks changes that other members have published
	Documents      int      `cbor:"8,keyasint,omitempty"`
	Unreadable     int      `cbor:"9,keyasint,omitempty"`
	FoldersOffline []string `cbor:"10,keyasint,omitempty"`

	// Since is given to SetHoldings: when the oldest change in Version was noticed. Zero is now.
	Since time.Time `cbor:"-"`
	// Ages carries heard to another peer, and is empty in a View.
	Ages []age `cbor:"11,keyasint,omitempty"`

	heard []hearing // oldest first
}

func findHolding(holdings []Holding, group, shard string) (Holding, bool) {
	for _, h := range holdings {
		if h.Group == group && h.Shard == shard {
			return h, true
		}
	}
	return Holding{}, false
}

// Member is a peer, as this one last heard of it.
type Member struct {
	ID           string // of its data directory; a name can pass to another
	Name         string
	Addr         string
	Group, Shard string // its own; Holdings also lists what it replicates
	Temp         bool
	Status       Status
	Holdings     []Holding
}

// Target returns what wire.Call needs to reach this member and no other.
func (m Member) Target() wire.Target { return wire.Target{Addr: m.Addr, ID: m.ID} }

// Holding returns the member's holding of one shard of a group.
func (m Member) Holding(group, shard string) (Holding, bool) {
	return findHolding(m.Holdings, group, shard)
}

// Ready reports whether the member is alive and all that it holds is ready.
func (m Member) Ready() bool { return m.Status == Alive && allReady(m.Holdings) }

func allReady(holdings []Holding) bool {
	return !slices.ContainsFunc(holdings, func(h Holding) bool { return !h.Ready })
}

// View is the cluster at one moment. Nothing in it may be modified.
type View struct {
	Self    Member
	Members []Member // Self too; by name, then id
	// Joining says why this peer may not know the whole cluster yet. It is
	// empty once the peer has joined, or if it was never told to.
	Joining string

	facts   facts
	changed chan struct{}
}

// Changed returns a channel that is closed once there is a newer View.
func (v *View) Changed() <-chan struct{} { return v.changed }

// Member returns the member with that id.
func (v *View) Member(id string) (Member, bool) {
	for _, m := range v.Members {
		if m.ID == id {
			return m, true
		}
	}
	return Member{}, false
}

// Named returns the members with that name. There are several after a data
// directory has been wiped, until the old id is forgotten.
func (v *View) Named(name string) []Member {
	return slices.DeleteFunc(slices.Clone(v.Members), func(m Member) bool { return m.Name != name })
}

// Forgotten reports whether the id has been retired for good.
func (v *View) Forgotten(id string) bool { return v.facts.Forgotten[id] }

// ForgottenIDs yields every id that has been retired.
func (v *View) ForgottenIDs() iter.Seq[string] { return maps.Keys(v.facts.Forgotten) }

// Note returns a note that has been put and not deleted.
func (v *View) Note(key string) ([]byte, bool) {
	n, ok := v.facts.Notes[key]
	return n.Value, ok && !n.Deleted
}

// Notes yields the notes that have not been deleted, by key.
func (v *View) Notes() iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		for _, key := range slices.Sorted(maps.Keys(v.facts.Notes)) {
			if value, ok := v.Note(key); ok && !yield(key, value) {
				return
			}
		}
	}
}
