package index

import (
	"encoding/binary"
	"math/bits"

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
}

// A spelling of up to shortSpelling bytes is its own key, padded with zeros,
// which no word contains: a lookup touches one cache line.
type spelling struct {
	head   uint64
	tail   uint32
	number uint32
}

const shortSpelling = 12

func (v *vocabulary) reset() {
	v.folded = wordList{v.folded.bytes[:0], append(v.folded.ends[:0], 0)}
	if v.short == nil {
		v.resizeTable(1 << 10)
		v.long = map[string]uint32{}
	}
	clear(v.short)
	clear(v.long)
	v.filled = 0
}

// keyMasks keeps the first n bytes of a short spelling's key.
var keyMasks = [16]spelling{
	{}, {head: 1<<8 - 1}, {head: 1<<16 - 1}, {head: 1<<24 - 1}, {head: 1<<32 - 1}, {head: 1<<40 - 1}, {head: 1<<48 - 1}, {head: 1<<56 - 1}, {head: 1<<64 - 1},
	{head: 1<<64 - 1, tail: 1<<8 - 1}, {head: 1<<64 - 1, tail: 1<<16 - 1}, {head: 1<<64 - 1, tail: 1<<24 - 1}, {head: 1<<64 - 1, tail: 1<<32 - 1},
}

func (v *vocabulary) slotOf(head uint64, tail uint32) int {
	return int((head ^ uint64(tail)*0xff51afd7ed558ccd) * 0x9e3779b97f4a7c15 >> (v.shift & 63))
}

// numberAll sets numbers[i] to the number of the word at spans[i].
func (v *vocabulary) numberAll(source []byte, spans []text.Span, numbers []uint32) {
	for i, span := range spans {
		start, length := int(span.Start), span.End-span.Start
		if length <= shortSpelling && start+shortSpelling <= len(source) {
			raw, mask := (*[shortSpelling]byte)(source[start:]), &keyMasks[length&15]
			head, tail := binary.LittleEndian.Uint64(raw[:])&mask.head, binary.LittleEndian.Uint32(raw[8:])&mask.tail
			if found := &v.short[v.slotOf(head, tail)]; found.head^head|uint64(found.tail^tail) == 0 {
				numbers[i] = found.number
				continue
			}
		}
		numbers[i] = v.number(source[start:span.End])
	}
}

func (v *vocabulary) number(word []byte) uint32 {
	if len(word) > shortSpelling {
		number, ok := v.long[string(word)]
		if !ok {
			number = v.add(word)
			v.long[string(word)] = number
		}
		return number
	}
	var raw [shortSpelling]byte
	copy(raw[:], word)
	head, tail := binary.LittleEndian.Uint64(raw[:]), binary.LittleEndian.Uint32(raw[8:])
	slot := v.find(head, tail)
	if slot.number != 0 {
		return slot.number
	}
	number := v.add(word)
	*slot = spelling{head, tail, number}
	if v.filled++; v.filled*2 > len(v.short) {
		v.resizeTable(2 * len(v.short))
	}
	return number
}

// find returns the slot that holds a key, or else the free one where it belongs.
func (v *vocabulary) find(head uint64, tail uint32) *spelling {
	for at := v.slotOf(head, tail); ; at = (at + 1) & (len(v.short) - 1) {
		if slot := &v.short[at]; slot.number == 0 || slot.head == head && slot.tail == tail {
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
	// Spellings met first are mostly the commonest, so they go back first and
	// keep the slots that need no probing.
	byNumber := make([]spelling, len(v.folded.ends))
	for _, s := range v.short {
		byNumber[s.number] = s
	}
	v.short, v.shift = make([]spelling, size), uint8(64-bits.TrailingZeros(uint(size)))
	for _, s := range byNumber {
		if s.number != 0 {
			*v.find(s.head, s.tail) = s
		}
	}
}
