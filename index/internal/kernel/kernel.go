// Package kernel holds the inner loops of a search. Each has a plain Go form,
// and on amd64 an AVX2 twin that is chosen at run time and tested against it.
package kernel

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

const (
	// ReadSlack is how many bytes Unpack may read past its input.
	ReadSlack = 64
	// UnpackSlack is how many values Unpack may write past its count.
	UnpackSlack = 8
)

// Pack appends values of the given width in bits, least significant first.
func Pack(dst []byte, values []uint32, width int) []byte {
	start, size := len(dst), (len(values)*width+7)/8
	dst = slices.Grow(dst, size+8)
	out := dst[start : start+size+8]
	var pending uint64
	at, filled := 0, 0
	for _, value := range values {
		pending |= uint64(value) << (filled & 63)
		filled += width
		binary.LittleEndian.PutUint64(out[at:], pending)
		at += filled >> 3
		pending >>= filled & 56
		filled &= 7
	}
	return dst[:start+size]
}

// Unpack reads count packed differences, and writes their running sums, added to base.
func Unpack(out []uint32, count int, data []byte, width int, base uint32) {
	mask := uint32(1<<width - 1)
	for i := range out[:count] {
		bit := i * width
		base += uint32(binary.LittleEndian.Uint64(data[bit>>3:])>>(bit&7)) & mask
		out[i] = base
	}
}

// KeepWhere keeps the positions p at which codes[p] is code, in place.
func KeepWhere(positions []uint32, codes []uint16, offset uint32, code uint16) []uint32 {
	n := 0
	for _, position := range positions {
		positions[n] = position
		n += oneIf(codes[position+offset] == code)
	}
	return positions[:n]
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// Locate sets places[i] to the place of needles[i] in haystack, counted from
// 1, or to 0 if it is not there. Both lists ascend.
func Locate(haystack, needles []uint16, places []uint32) {
	at := 0
	for i, needle := range needles {
		for at+16 < len(haystack) && haystack[at+16] <= needle {
			at += 16
		}
		for at < len(haystack) && haystack[at] < needle {
			at++
		}
		places[i] = 0
		if at < len(haystack) && haystack[at] == needle {
			places[i] = uint32(at + 1)
		}
	}
}

// Rank is Locate in a bitmap, given the count of set bits before each word.
func Rank(set []uint64, before, needles []uint16, places []uint32) {
	for i, needle := range needles {
		upTo := set[needle>>6] << (63 - needle&63)
		places[i] = (uint32(before[needle>>6]) + uint32(bits.OnesCount64(upTo))) & uint32(int64(upTo)>>63)
	}
}

// Count returns the number of set bits.
func Count(set []uint64) int {
	n := 0
	for _, word := range set {
		n += bits.OnesCount64(word)
	}
	return n
}

// And sets dst to the bits that are in both a and b.
func And(dst, a, b []uint64) {
	for i := range dst {
		dst[i] = a[i] & b[i]
	}
}

// Or sets dst to the bits that are in a or b.
func Or(dst, a, b []uint64) {
	for i := range dst {
		dst[i] = a[i] | b[i]
	}
}

// A Tally counts ascending positions by document. Docs and Ends need room for
// one more than the documents that it will meet.
type Tally struct {
	Docs []uint16
	Ends []uint32
	n    int
	last uint32 // the last document + 1
	seen uint32
}

// Add counts positions, whose documents are docAt[position/16].
func (t *Tally) Add(positions []uint32, docAt []uint16) {
	docs, ends, n, last, seen := t.Docs, t.Ends, t.n, t.last, t.seen
	for _, position := range positions {
		doc := docAt[position/16]
		n += oneIf(uint32(doc)+1 != last)
		last = uint32(doc) + 1
		seen++
		docs[n], ends[n] = doc, seen
	}
	t.n, t.last, t.seen = n, last, seen
}

// Finish returns the documents, and how many positions each had.
func (t *Tally) Finish() (docs []uint16, frequencies []uint32) {
	frequencies = t.Ends[1 : t.n+1]
	var before uint32
	for i, end := range frequencies {
		frequencies[i], before = end-before, end
	}
	return t.Docs[1 : t.n+1], frequencies
}

// CountBoth returns the number of bits that are set in both a and b.
func CountBoth(a, b []uint64) int {
	n := 0
	for i, word := range a {
		n += bits.OnesCount64(word & b[i])
	}
	return n
}
