package kernel

import (
	"math/bits"
	"slices"
)

// KeepWhere keeps the positions p at which codes[p+offset] is code, in place.
func KeepWhere(positions []uint32, codes []uint16, offset uint32, code uint16) []uint32 {
	n := 0
	for _, position := range positions {
		positions[n] = position
		n += OneIf(codes[position+offset] == code)
	}
	return positions[:n]
}

// NearWidth is the widest window of KeepNear.
const NearWidth = 16

// KeepNear keeps the ascending positions p that have code in codes[p+offset:][:width],
// in place. Every window must have NearWidth codes behind it.
func KeepNear(positions []uint32, codes []uint16, offset uint32, width int, code uint16) []uint32 {
	if !vectors || len(positions) == 0 {
		return keepNearPlain(positions, codes, offset, width, code)
	}
	_, _ = codes[positions[0]+offset], codes[positions[len(positions)-1]+offset+NearWidth-1]
	return positions[:keepNearVector(positions, &codes[0], offset, uint32(1<<(2*width)-1), code)]
}

func keepNearPlain(positions []uint32, codes []uint16, offset uint32, width int, code uint16) []uint32 {
	return slices.DeleteFunc(positions, func(p uint32) bool { return !slices.Contains(codes[p+offset:][:width], code) })
}

// Matching sets bit i, of 128, if values[i]&mask is want. It may read
// ReadSlack bytes past the values.
func Matching(values []uint8, mask, want uint8) (low, high uint64) {
	if !vectors {
		return matchingPlain(values, mask, want)
	}
	low, high = matchingVector(&values[0], mask, want)
	return low & (1<<len(values) - 1), high & (1<<max(len(values)-64, 0) - 1)
}

func matchingPlain(values []uint8, mask, want uint8) (low, high uint64) {
	var set [2]uint64
	for i, value := range values {
		set[i/64] |= uint64(OneIf(value&mask == want)) << (i % 64)
	}
	return set[0], set[1]
}

// Gather copies out the positions that have a bit, and says how many. It starts
// fetching the codes at them.
func Gather(out, positions []uint32, low, high uint64, codes []uint16) int {
	if !vectors {
		return gatherPlain(out, positions, low, high)
	}
	_, _ = out[2*MaskWidth-1], positions[:2*MaskWidth]
	return gatherVector(&out[0], &positions[0], low, high, &codes[0])
}

func gatherPlain(out, positions []uint32, low, high uint64) (n int) {
	for half, set := range [...]uint64{low, high} {
		for ; set != 0; set &= set - 1 {
			out[n] = positions[half*MaskWidth+bits.TrailingZeros64(set)]
			n++
		}
	}
	return n
}
