package index

import (
	"cmp"
	"slices"
)

// An inverter groups positions by a small number, in a counting sort: count
// them all, allocate, then place them all.
type inverter struct {
	ends      []uint32 // counts, then where each number's next position goes
	positions []uint32
}

func (v *inverter) reset(numbers int) { v.ends = zeroed(v.ends, numbers) }

func (v *inverter) count(numbers []uint32) {
	for _, number := range numbers {
		v.ends[number]++
	}
}

func (v *inverter) allocate() {
	var total uint32
	for number, count := range v.ends {
		v.ends[number] = total
		total += count
	}
	v.positions = resize(v.positions, int(total))
}

// place takes two passes, since the processor overlaps their cache misses better than those of one.
func (v *inverter) place(positions, numbers []uint32) {
	ends, out := v.ends, v.positions
	for i, number := range numbers {
		numbers[i] = ends[number]
		ends[number]++
	}
	for i, at := range numbers {
		out[at] = positions[i]
	}
}

// placeInOrder is place for the positions 0, 1, 2 and so on, and leaves numbers alone.
func (v *inverter) placeInOrder(numbers []uint32) {
	var positions, some [1024]uint32
	for start := 0; start < len(numbers); start += len(some) {
		for i := range positions {
			positions[i] = uint32(start + i)
		}
		v.place(positions[:], some[:copy(some[:], numbers[start:])])
	}
}

func (v *inverter) positionsOf(number int) []uint32 {
	if number == 0 {
		return v.positions[:v.ends[0]]
	}
	return v.positions[v.ends[number-1]:v.ends[number]]
}

type keyed struct {
	key   uint64
	value uint32
}

// sortByKey is a stable radix sort, several times quicker than comparing for
// a segment's worth of words. It returns the sorted and the spare buffer.
func sortByKey(items, spare []keyed) (sorted, unused []keyed) {
	if len(items) < 256 {
		slices.SortStableFunc(items, func(a, b keyed) int { return cmp.Compare(a.key, b.key) })
		return items, spare
	}
	spare = resize(spare, len(items))
	var differing uint64
	for _, item := range items {
		differing |= item.key ^ items[0].key
	}
	for shift := 0; shift < 64; shift += 8 {
		if uint8(differing>>shift) == 0 {
			continue
		}
		var next [256]uint32
		for _, item := range items {
			next[uint8(item.key>>shift)]++
		}
		var total uint32
		for digit, count := range next {
			next[digit] = total
			total += count
		}
		for _, item := range items {
			digit := uint8(item.key >> shift)
			spare[next[digit]] = item
			next[digit]++
		}
		items, spare = spare, items
	}
	return items, spare
}

// A wordList holds words back to back.
type wordList struct {
	bytes []byte
	ends  []uint32
}

func (l *wordList) at(number uint32) []byte {
	if number == 0 {
		return l.bytes[:l.ends[0]]
	}
	return l.bytes[l.ends[number-1]:l.ends[number]]
}

// sortWords orders items by the words that their values number, all of which
// agree in their first depth bytes. It sorts by eight bytes at a time.
func (l *wordList) sortWords(items, spare []keyed, depth int) {
	var longest int
	for i := range items {
		word := l.at(items[i].value)
		longest = max(longest, len(word))
		items[i].key = leadingBytes(word[min(depth, len(word)):])
	}
	if longest <= depth {
		return
	}
	if sorted, _ := sortByKey(items, spare); &sorted[0] != &items[0] {
		copy(items, sorted)
	}
	for start, end := 0, 1; start < len(items); start, end = end, end+1 {
		for end < len(items) && items[end].key == items[start].key {
			end++
		}
		if end-start > 1 {
			l.sortWords(items[start:end], spare, depth+8)
		}
	}
}

func leadingBytes(word []byte) uint64 {
	var key uint64
	for i, b := range word[:min(len(word), 8)] {
		key |= uint64(b) << (56 - 8*i)
	}
	return key
}
