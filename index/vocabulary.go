package index

import (
	"encoding/binary"
	"math/bits"

	"peersearch/index/internal/kernel"
	"peersearch/index/text"
)

// A vocabulary numbers the distinct spellings that a builder meets, exactly as
// written, so that each is folded once rather than at every occurrence.
type vocabulary struct {
	folded wordList // by number; number 0 is the gap
	short  []spelling
	shift  uint8
	filled int
	long   map[string]uint32
	// recent stays in the processor's cache, and answers for most words.
	recent [1 << recentBits]spelling
	missed [spanBatch]spelling // number is the word's place in the batch
}

// A spelling of up to shortSpelling bytes is its own key, padded with zeros,
// which no word contains: a lookup touches one cache line.
type spelling struct {
	head   uint64
	tail   uint32
	number uint32
}

const (
	shortSpelling = 12
	recentBits    = 13
	spanBatch     = 1024
)

func (v *vocabulary) reset() {
	v.folded = wordList{v.folded.bytes[:0], append(v.folded.ends[:0], 0)}
	if v.short == nil {
		v.resizeTable(1 << 10)
		v.long = map[string]uint32{}
	}
	clear(v.short)
	clear(v.long)
	clear(v.recent[:])
	v.filled = 0
}

// keyMasks keeps the first n bytes of a short spelling's key. Longer ones get zeros.
var keyMasks = [16]spelling{
	{}, {head: 1<<8 - 1}, {head: 1<<16 - 1}, {head: 1<<24 - 1}, {head: 1<<32 - 1}, {head: 1<<40 - 1}, {head: 1<<48 - 1}, {head: 1<<56 - 1}, {head: 1<<64 - 1},
	{head: 1<<64 - 1, tail: 1<<8 - 1}, {head: 1<<64 - 1, tail: 1<<16 - 1}, {head: 1<<64 - 1, tail: 1<<24 - 1}, {head: 1<<64 - 1, tail: 1<<32 - 1},
}

func keyOf(raw *[shortSpelling]byte, length uint32) spelling {
	mask := &keyMasks[min(length, 15)]
	return spelling{head: binary.LittleEndian.Uint64(raw[:]) & mask.head, tail: binary.LittleEndian.Uint32(raw[8:]) & mask.tail}
}

func (s spelling) slot(shift uint8) int {
	return int((s.head ^ uint64(s.tail)*0xff51afd7ed558ccd) * 0x9e3779b97f4a7c15 >> (shift & 63))
}

// numberAll sets numbers[i] to the number of the word at spans[i]. It works in
// passes, so that no lookup waits for the cache miss of the one before.
func (v *vocabulary) numberAll(source []byte, spans []text.Span, numbers []uint32) {
	for len(spans) > 0 && int(spans[len(spans)-1].Start)+shortSpelling > len(source) {
		last := len(spans) - 1 // A key cannot be loaded from so near the end.
		var padded [shortSpelling]byte
		length := copy(padded[:], source[spans[last].Start:spans[last].End])
		numbers[last], spans = v.numberShort(keyOf(&padded, uint32(length)), padded[:length]), spans[:last]
	}
	missed := v.missed[:v.glance(source, spans, numbers)]
	for _, key := range missed {
		kernel.Prefetch(v.short[key.slot(v.shift):], 1)
	}
	for _, key := range missed {
		i := key.number
		if word := source[spans[i].Start:spans[i].End]; len(word) <= shortSpelling {
			numbers[i] = v.numberShort(key, word)
		} else {
			numbers[i] = v.numberLong(word)
		}
	}
}

// glance numbers the recent spellings, and lists the others in missed.
func (v *vocabulary) glance(source []byte, spans []text.Span, numbers []uint32) (missed int) {
	numbers = numbers[:len(spans)]
	for i, span := range spans {
		key := keyOf((*[shortSpelling]byte)(source[span.Start:]), span.End-span.Start)
		found := &v.recent[key.slot(64-recentBits)]
		key.number, numbers[i] = uint32(i), found.number
		v.missed[missed%spanBatch] = key
		missed += kernel.OneIf(found.head^key.head|uint64(found.tail^key.tail) != 0) | kernel.OneIf(key.head == 0)
	}
	return missed
}

func (v *vocabulary) numberShort(key spelling, word []byte) uint32 {
	slot := v.find(key)
	if key.number = slot.number; key.number == 0 {
		key.number = v.add(word)
		*slot = key
		if v.filled++; v.filled*2 > len(v.short) {
			v.resizeTable(2 * len(v.short))
		}
	}
	v.recent[key.slot(64-recentBits)] = key
	return key.number
}

func (v *vocabulary) numberLong(word []byte) uint32 {
	number, ok := v.long[string(word)]
	if !ok {
		number = v.add(word)
		v.long[string(word)] = number
	}
	return number
}

// find returns the slot that holds a key, or else the free one where it belongs.
func (v *vocabulary) find(key spelling) *spelling {
	for at := key.slot(v.shift); ; at = (at + 1) & (len(v.short) - 1) {
		if slot := &v.short[at]; slot.number == 0 || slot.head == key.head && slot.tail == key.tail {
			return slot
		}
	}
}

func (v *vocabulary) add(word []byte) uint32 {
	v.folded.bytes = text.Word(v.folded.bytes, word)
	v.folded.ends = append(v.folded.ends, uint32(len(v.folded.bytes)))
	return uint32(len(v.folded.ends) - 1)
}

func (v *vocabulary) resizeTable(size int) {
	old := v.short
	v.short, v.shift = make([]spelling, size), uint8(64-bits.TrailingZeros(uint(size)))
	for _, s := range old {
		if s.number != 0 {
			*v.find(s) = s
		}
	}
}
