package texts

import "hash/maphash"

// place names a record by its pack and its position in that pack's contents.
// Packs are numbered from 1, so the zero place is an empty slot.
type place struct{ pack, position uint32 }

// table finds a key's place by linear probing. Unlike a map it holds no keys,
// which the packs' contents have already, and so needs a third of the memory.
type table struct {
	slots []place
	count int
	seed  maphash.Seed
	keyAt func(place) Key
}

func newTable(expected int, keyAt func(place) Key) table {
	size := 16
	for size*3 < expected*4 {
		size *= 2
	}
	return table{slots: make([]place, size), seed: maphash.MakeSeed(), keyAt: keyAt}
}

func (t *table) home(key Key) int {
	return int(maphash.Comparable(t.seed, key) & uint64(len(t.slots)-1))
}

// slot returns the slot that holds key, or the empty one where it belongs.
func (t *table) slot(key Key) int {
	i := t.home(key)
	for t.slots[i] != (place{}) && t.keyAt(t.slots[i]) != key {
		i = (i + 1) & (len(t.slots) - 1)
	}
	return i
}

func (t *table) get(key Key) place { return t.slots[t.slot(key)] }

// set returns the place that key had before.
func (t *table) set(key Key, at place) place {
	if t.count*4 >= len(t.slots)*3 {
		old := t.slots
		t.slots = make([]place, 2*len(old))
		for _, p := range old {
			if p != (place{}) {
				t.slots[t.slot(t.keyAt(p))] = p
			}
		}
	}
	i := t.slot(key)
	before := t.slots[i]
	if before == (place{}) {
		t.count++
	}
	t.slots[i] = at
	return before
}

// remove returns the place that key had.
func (t *table) remove(key Key) place {
	hole, mask := t.slot(key), len(t.slots)-1
	before := t.slots[hole]
	if before == (place{}) {
		return before
	}
	t.count--
	// Later entries move back, or the hole would cut them off from their homes.
	for i := (hole + 1) & mask; t.slots[i] != (place{}); i = (i + 1) & mask {
		if (i-t.home(t.keyAt(t.slots[i])))&mask >= (i-hole)&mask {
			t.slots[hole], hole = t.slots[i], i
		}
	}
	t.slots[hole] = place{}
	return before
}
