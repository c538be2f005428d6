package membership

import (
	"bytes"
	"fmt"
	"maps"
	"time"

	"github.com/zeebo/xxh3"
)

// entry is what a peer says of itself. Only that peer writes it, so the higher Seq wins.
type entry struct {
	ID       string    `cbor:"1,keyasint"`
	Seq      uint64    `cbor:"2,keyasint"`
	Run      string    `cbor:"3,keyasint"` // new at each start and each change of address
	Started  int64     `cbor:"4,keyasint"` // Unix microseconds; only decides between namesakes
	Name     string    `cbor:"5,keyasint"`
	Addr     string    `cbor:"6,keyasint"`
	Group    string    `cbor:"7,keyasint,omitempty"`
	Shard    string    `cbor:"8,keyasint,omitempty"`
	Temp     bool      `cbor:"9,keyasint,omitempty"`
	Left     bool      `cbor:"10,keyasint,omitempty"`
	Holdings []Holding `cbor:"11,keyasint,omitempty"`
}

func (e entry) member(status Status) Member {
	return Member{ID: e.ID, Name: e.Name, Addr: e.Addr, Group: e.Group, Shard: e.Shard, Temp: e.Temp, Status: status, Holdings: e.Holdings}
}

type note struct {
	Value   []byte `cbor:"1,keyasint,omitempty"`
	Deleted bool   `cbor:"2,keyasint,omitempty"`
}

// beats orders two notes with one key alike on every peer: deletion is final.
func (n note) beats(other note) bool {
	return !other.Deleted && (n.Deleted || bytes.Compare(n.Value, other.Value) > 0)
}

// facts are what any peer may write and none can take back. Views share the
// maps, so a change replaces them.
type facts struct {
	Forgotten map[string]bool `cbor:"1,keyasint,omitempty"`
	Notes     map[string]note `cbor:"2,keyasint,omitempty"`
}

// news is a part of a roster, or all of it.
type news struct {
	Entries []entry         `cbor:"1,keyasint,omitempty"`
	Facts   facts           `cbor:"2,keyasint,omitempty"`
	Alive   map[string]bool `cbor:"3,keyasint,omitempty"` // the entries that the sender takes to be alive; not stored
}

func (n news) empty() bool {
	return len(n.Entries)+len(n.Facts.Forgotten)+len(n.Facts.Notes) == 0
}

// summary tells another peer what it need not send.
type summary struct {
	Seqs  map[string]uint64 `cbor:"1,keyasint,omitempty"`
	Facts uint64            `cbor:"2,keyasint,omitempty"`
}

// roster is every peer that has not been forgotten. Rosters that have merged
// the same news are equal, whatever the order and however often.
type roster struct {
	entries     map[string]entry
	facts       facts
	factsDigest uint64
}

// merge takes in news heard at now, and reports whether any of it was new.
func (r *roster) merge(n news, now time.Time) (changed bool) {
	changed = r.mergeFacts(n.Facts)
	for _, e := range n.Entries {
		if old := r.entries[e.ID]; e.Seq > old.Seq && !r.facts.Forgotten[e.ID] {
			if r.entries == nil {
				r.entries = map[string]entry{}
			}
			e.Holdings = stamp(e.Holdings, old.Holdings, now)
			r.entries[e.ID] = e
			changed = true
		}
	}
	return changed
}

func (r *roster) mergeFacts(f facts) bool {
	fresh := facts{map[string]bool{}, map[string]note{}}
	for id := range f.Forgotten {
		if !r.facts.Forgotten[id] {
			fresh.Forgotten[id] = true
			delete(r.entries, id)
		}
	}
	for key, n := range f.Notes {
		if old, ok := r.facts.Notes[key]; !ok || n.beats(old) {
			fresh.Notes[key] = n
		}
	}
	if len(fresh.Forgotten)+len(fresh.Notes) == 0 {
		return false
	}
	r.facts = facts{union(r.facts.Forgotten, fresh.Forgotten), union(r.facts.Notes, fresh.Notes)}
	r.factsDigest = 0
	for id := range r.facts.Forgotten {
		r.factsDigest += xxh3.HashString(id)
	}
	for key, n := range r.facts.Notes {
		r.factsDigest += xxh3.Hash(fmt.Appendf(nil, "%q %t %x", key, n.Deleted, n.Value))
	}
	return true
}

func union[V any](old, fresh map[string]V) map[string]V {
	all := make(map[string]V, len(old)+len(fresh))
	maps.Copy(all, old)
	maps.Copy(all, fresh)
	return all
}

// digest is equal for equal rosters.
func (r *roster) digest() uint64 {
	sum := r.factsDigest
	for id, e := range r.entries {
		sum += xxh3.HashStringSeed(id, e.Seq)
	}
	return sum
}

func (r *roster) summary() summary {
	s := summary{make(map[string]uint64, len(r.entries)), r.factsDigest}
	for id, e := range r.entries {
		s.Seqs[id] = e.Seq
	}
	return s
}

// beyond returns what a peer with that summary lacks.
func (r *roster) beyond(s summary) (n news) {
	for id, e := range r.entries {
		if e.Seq > s.Seqs[id] {
			n.Entries = append(n.Entries, e)
		}
	}
	if s.Facts != r.factsDigest {
		n.Facts = r.facts
	}
	return n
}
