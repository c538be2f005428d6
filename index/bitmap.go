package index

import (
	"iter"
	"math/bits"
)

// A bitmap is a set of a segment's documents. Bits past the last one are clear.
type bitmap []uint64

func bitmapWords(docs int) int { return (docs + 63) / 64 }

func fullBitmap(docs int) bitmap {
	b := make(bitmap, bitmapWords(docs))
	b.invert(docs)
	return b
}

func (b bitmap) has(doc uint16) bool { return b[doc>>6]>>(doc&63)&1 != 0 }
func (b bitmap) add(doc uint16)      { b[doc>>6] |= 1 << (doc & 63) }
func (b bitmap) remove(doc uint16)   { b[doc>>6] &^= 1 << (doc & 63) }

func (b bitmap) addAll(docs []uint16) {
	for _, doc := range docs {
		b.add(doc)
	}
}

func (b bitmap) invert(docs int) {
	for i := range b {
		b[i] = ^b[i]
	}
	if docs%64 != 0 {
		b[len(b)-1] &= 1<<(docs%64) - 1
	}
}

// keep copies to out those of docs that are in the bitmap.
func (b bitmap) keep(out, docs []uint16) []uint16 {
	n := 0
	for _, doc := range docs {
		out[n] = doc
		n += int(b[doc>>6] >> (doc & 63) & 1)
	}
	return out[:n]
}

func (b bitmap) countOf(docs []uint16) int {
	n := 0
	for _, doc := range docs {
		n += int(b[doc>>6] >> (doc & 63) & 1)
	}
	return n
}

func (b bitmap) all() iter.Seq[uint16] {
	return func(yield func(uint16) bool) {
		for i, word := range b {
			for ; word != 0; word &= word - 1 {
				if !yield(uint16(i<<6 | bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}
