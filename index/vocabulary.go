package index

import (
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
	recent kernel.Recent
	missed [spanBatch]spelling // Number is the word's place in the batch
}

type spelling = kernel.Spelling

const spanBatch = 1024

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

// numberAll sets numbers[i] to the number of the word at spans[i]. It works in
// passes, so that no lookup waits for the cache miss of the one before.
func (v *vocabulary) numberAll(source []byte, spans []text.Span, numbers []uint32) {
	for len(spans) > 0 && int(spans[len(spans)-1].Start)+kernel.SpellingSize > len(source) {
		last := len(spans) - 1 // A key cannot be loaded from so near the end.
		var padded [kernel.SpellingSize]byte
		length := copy(padded[:], source[spans[last].Start:spans[last].End])
		numbers[last], spans = v.numberShort(kernel.SpellingOf(&padded, uint32(length)), padded[:length]), spans[:last]
	}
	missed := v.missed[:0]
	for first := 0; first < len(spans); first += kernel.MaskWidth {
		some := spans[first:min(first+kernel.MaskWidth, len(spans))]
		for set := v.recent.Glance(source, some, numbers[first:]); set != 0; set &= set - 1 {
			i := first + bits.TrailingZeros64(set)
			key := kernel.SpellingOf((*[kernel.SpellingSize]byte)(source[spans[i].Start:]), spans[i].End-spans[i].Start)
			key.Number = uint32(i)
			missed = append(missed, key)
			kernel.Prefetch(v.short[key.Slot(v.shift):], 1)
		}
	}
	for _, key := range missed {
		i := key.Number
		if word := source[spans[i].Start:spans[i].End]; len(word) <= kernel.SpellingSize {
			numbers[i] = v.numberShort(key, word)
		} else {
			numbers[i] = v.numberLong(word)
		}
	}
}

func (v *vocabulary) numberShort(key spelling, word []byte) uint32 {
	slot := v.find(key)
	if key.Number = slot.Number; key.Number == 0 {
		key.Number = v.add(word)
		*slot = key
		if v.filled++; v.filled*2 > len(v.short) {
			v.resizeTable(2 * len(v.short))
		}
	}
	v.recent.Add(key)
	return key.Number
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
	for at := key.Slot(v.shift); ; at = (at + 1) & (len(v.short) - 1) {
		if slot := &v.short[at]; slot.Number == 0 || slot.Head == key.Head && slot.Tail == key.Tail {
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
		if s.Number != 0 {
			*v.find(s) = s
		}
	}
}
