package index

import (
	"math/bits"

	"peersearch/index/internal/kernel"
)

// A bitmap is a set of a segment's documents. Bits past the last one are clear.
type bitmap []uint64

func bitmapWords(docs int) int { return (docs + 63) / 64 }

func fullBitmap(docs int) bitmap {
	b := make(bitmap, bitmapWords(docs))
	b.invert(docs)
	return b
}

func (b bitmap) has(doc uint32) bool { return b[doc>>6]>>(doc&63)&1 != 0 }
func (b bitmap) add(doc uint32)      { b[doc>>6] |= 1 << (doc & 63) }
func (b bitmap) remove(doc uint32)   { b[doc>>6] &^= 1 << (doc & 63) }

func (b bitmap) addAll(docs []uint32) {
	// Neighbours share a word and would wait for one another, so it takes four from far apart.
	quarter := len(docs) / 4
	first, second, third, fourth := docs[:quarter], docs[quarter:][:quarter], docs[2*quarter:][:quarter], docs[3*quarter:][:quarter]
	for i := range first {
		b.add(first[i])
		b.add(second[i])
		b.add(third[i])
		b.add(fourth[i])
	}
	for _, doc := range docs[4*quarter:] {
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
func (b bitmap) keep(out, docs []uint32) []uint32 {
	n := 0
	for _, doc := range docs {
		out[n] = doc
		n += kernel.OneIf(b.has(doc))
	}
	return out[:n]
}

// countOf counts the documents of a set that are in the bitmap.
func (b bitmap) countOf(s docSet) int {
	if s.bits != nil {
		return kernel.CountBoth(b, s.bits)
	}
	n := 0
	for _, doc := range s.docs {
		n += kernel.OneIf(b.has(doc))
	}
	return n
}

// rank sets, for each word, how many bits are set before it.
func (b bitmap) rank(before []uint32) {
	count := 0
	for i, word := range b {
		before[i] = uint32(count)
		count += bits.OnesCount64(word)
	}
}

func (b bitmap) appendTo(docs []uint32) []uint32 {
	for i, word := range b {
		for ; word != 0; word &= word - 1 {
			docs = append(docs, uint32(i<<6|bits.TrailingZeros64(word)))
		}
	}
	return docs
}
