// Package kernel holds the inner loops of indexing and searching. Where it pays, the plain Go
// form has an AVX2 twin that is chosen at run time and tested against it.
package kernel

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// MaskWidth is how many values one mask of bits stands for.
const MaskWidth = 64

// OneIf compiles to no branch, for conditions that cannot be predicted.
func OneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// Prefetch starts loading the first few cache lines of values, and does not wait.
func Prefetch[T any](values []T, lines int) {
	if len(values) > 0 {
		prefetch(unsafe.Pointer(&values[0]), min(lines, len(values)*int(unsafe.Sizeof(values[0]))/64+2))
	}
}

// CountLeading returns how many values at the start are at least least.
func CountLeading(values []uint8, least uint8) int {
	const ones, high = 0x0101010101010101, 0x8080808080808080
	n := 0
	for ; least <= 128 && n+8 <= len(values); n += 8 {
		eight := binary.LittleEndian.Uint64(values[n:])
		if below := (eight - uint64(least)*ones) &^ eight & high; below != 0 {
			return n + bits.TrailingZeros64(below)/8
		}
	}
	for n < len(values) && values[n] >= least {
		n++
	}
	return n
}
