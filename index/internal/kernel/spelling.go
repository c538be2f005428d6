package kernel

import "encoding/binary"

// SpellingSize is the most bytes of a Spelling.
const SpellingSize = 12

// A Spelling is a short word and its number. The word is padded with zeros,
// which no word contains, so a lookup touches one cache line.
type Spelling struct {
	Head   uint64
	Tail   uint32
	Number uint32
}

// spellingMasks keep a word's first n bytes. Longer words become all zeros.
var spellingMasks = [16]Spelling{
	{}, {Head: 1<<8 - 1}, {Head: 1<<16 - 1}, {Head: 1<<24 - 1}, {Head: 1<<32 - 1}, {Head: 1<<40 - 1}, {Head: 1<<48 - 1}, {Head: 1<<56 - 1}, {Head: 1<<64 - 1},
	{Head: 1<<64 - 1, Tail: 1<<8 - 1}, {Head: 1<<64 - 1, Tail: 1<<16 - 1}, {Head: 1<<64 - 1, Tail: 1<<24 - 1}, {Head: 1<<64 - 1, Tail: 1<<32 - 1},
}

// SpellingOf returns the word that raw starts with.
func SpellingOf(raw *[SpellingSize]byte, length uint32) Spelling {
	mask := &spellingMasks[min(length, 15)]
	return Spelling{Head: binary.LittleEndian.Uint64(raw[:]) & mask.Head, Tail: binary.LittleEndian.Uint32(raw[8:]) & mask.Tail}
}

const (
	tailFactor = 0xff51afd7ed558ccd
	wordFactor = 0x9e3779b97f4a7c15
	recentBits = 13
)

// Slot returns the word's place in a table of 2^(64-shift).
func (s Spelling) Slot(shift uint8) int {
	return int((s.Head ^ uint64(s.Tail)*tailFactor) * wordFactor >> (shift & 63))
}

// Recent holds the last spelling that was added at each of its places.
type Recent [1 << recentBits]Spelling

// Add takes in a spelling, perhaps in place of another.
func (r *Recent) Add(s Spelling) { r[s.Slot(64-recentBits)] = s }

// Glance sets numbers[i] for each of 1 to MaskWidth words that is recent, and
// bit i for the others. The spans ascend, and text has SpellingSize bytes from
// the start of each.
func (r *Recent) Glance(text []byte, spans []Span, numbers []uint32) (missed uint64) {
	if !vectors {
		return r.glancePlain(text, spans, numbers)
	}
	_, _ = text[spans[len(spans)-1].Start+SpellingSize-1], numbers[len(spans)-1]
	return glanceVector(r, &text[0], spans, &numbers[0])
}

func (r *Recent) glancePlain(text []byte, spans []Span, numbers []uint32) (missed uint64) {
	for i, span := range spans {
		word := SpellingOf((*[SpellingSize]byte)(text[span.Start:]), span.End-span.Start)
		found := &r[word.Slot(64-recentBits)]
		numbers[i] = found.Number
		missed |= uint64(OneIf(found.Head^word.Head|uint64(found.Tail^word.Tail) != 0)|OneIf(word.Head == 0)) << i
	}
	return missed
}
