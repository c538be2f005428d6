package membership

import (
	"slices"
	"time"
)

// A hearing says since when the cluster has known of a version. News carries it on as an age, so a
// version that comes late, or by way of other peers, does not pass for new, and no clocks are compared.
type hearing struct {
	version uint64
	at      time.Time
}

type age struct {
	_       struct{} `cbor:",toarray"`
	Version uint64
	Millis  int64
}

// hearingMemory is how far back VersionHeardBy is exact.
const hearingMemory = 2 * time.Second

// VersionHeardBy returns the Version that was known of at a moment in the last two seconds. What
// this peer learned on starting or joining counts as always known.
func (h Holding) VersionHeardBy(t time.Time) uint64 {
	for _, past := range slices.Backward(h.heard) {
		if !past.at.After(t) {
			return past.version
		}
	}
	return 0
}

// stamp returns a copy of holdings that remembers what was heard before, and that these were heard at now.
func stamp(holdings, before []Holding, now time.Time) []Holding {
	holdings = slices.Clone(holdings)
	for i := range holdings {
		h := &holdings[i]
		old, _ := findHolding(before, h.Group, h.Shard)
		// A version can go back, when its owner has lost its store.
		h.heard = slices.DeleteFunc(slices.Clone(old.heard), func(past hearing) bool { return past.version > h.Version })
		h.hear(h.Version, now)
		if !h.Since.IsZero() {
			h.hear(h.Version, h.Since)
		}
		for _, told := range h.Ages {
			if !now.Equal(longAgo) {
				h.hear(told.Version, now.Add(-time.Duration(told.Millis)*time.Millisecond))
			}
		}
		h.Ages = nil
		for len(h.heard) > 1 && now.Sub(h.heard[1].at) > hearingMemory {
			h.heard = h.heard[1:]
		}
	}
	return holdings
}

// hear keeps heard rising in both version and time.
func (h *Holding) hear(version uint64, at time.Time) {
	if version > h.Version || version <= h.VersionHeardBy(at) {
		return
	}
	h.heard = slices.DeleteFunc(h.heard, func(past hearing) bool { return past.version <= version && !past.at.Before(at) })
	h.heard = append(h.heard, hearing{version, at})
	slices.SortFunc(h.heard, func(a, b hearing) int { return a.at.Compare(b.at) })
}

// withAges returns the entry as it is sent at now.
func (e entry) withAges(now time.Time) entry {
	e.Holdings = slices.Clone(e.Holdings)
	for i := range e.Holdings {
		h := &e.Holdings[i]
		for _, past := range h.heard {
			h.Ages = append(h.Ages, age{Version: past.version, Millis: min(now.Sub(past.at), hearingMemory).Milliseconds()})
		}
	}
	return e
}
