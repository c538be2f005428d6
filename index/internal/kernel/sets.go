package kernel

import (
	"math"
	"math/bits"
)

// Locate sets places[i] to the place of needles[i] in haystack, counted from
// 1, or to 0 if it is not there. Both lists ascend, and stay below 2³²-1.
func Locate(haystack, needles, places []uint32) {
	const window = 64
	switch {
	case !vectors || len(needles) == 0 || len(haystack)+len(needles) < 12:
		locatePlain(haystack, needles, places)
	case len(haystack) < window:
		var padded [window]uint32
		for i := copy(padded[:], haystack); i < window; i++ {
			padded[i] = math.MaxUint32
		}
		locateVector(padded[:], needles, places[:len(needles)])
	default:
		locateVector(haystack, needles, places[:len(needles)])
	}
}

func locatePlain(haystack, needles, places []uint32) {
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
func Rank(set []uint64, before, needles, places []uint32) {
	if !vectors || len(needles) < 4 {
		rankPlain(set, before, needles, places)
		return
	}
	last := needles[len(needles)-1] >> 6
	_, _, _ = set[last], before[last], places[len(needles)-1]
	rankVector(&set[0], &before[0], needles, &places[0])
}

func rankPlain(set []uint64, before, needles, places []uint32) {
	for i, needle := range needles {
		upTo := set[needle>>6] << (63 - needle&63)
		places[i] = (before[needle>>6] + uint32(bits.OnesCount64(upTo))) & uint32(int64(upTo)>>63)
	}
}

// SelectSlack is how many values Select may write past those that it counts.
const SelectSlack = 4

// Select numbers a bitmap's members from first on. It copies out those whose
// numbers have a bit in chosen and that are among some, and says how many.
func Select(out []uint32, set, among []uint64, first uint32, chosen uint64) int {
	if !vectors {
		return selectPlain(out, set, among, first, chosen)
	}
	_, _, _ = out[bits.OnesCount64(chosen)+SelectSlack-1], set[first>>6], among[len(set)-1]
	return selectVector(&out[0], set, &among[0], first, chosen)
}

func selectPlain(out []uint32, set, among []uint64, first uint32, chosen uint64) (n int) {
	for at, mask := first>>6, uint64(math.MaxUint64)<<(first&63); chosen != 0; at, mask = at+1, math.MaxUint64 {
		word := set[at] & mask
		members := bits.OnesCount64(word)
		for here := chosen & (1<<members - 1); here != 0; here, word = here>>1, word&(word-1) {
			bit := bits.TrailingZeros64(word)
			out[n] = at<<6 | uint32(bit)
			n += int(here & (among[at] >> bit) & 1)
		}
		chosen >>= members
	}
	return n
}

// whole is how many leading words of a bitmap the vector kernels take.
func whole(words []uint64) int { return len(words) &^ 3 * OneIf(vectors) }

// And sets dst to the bits that are in both a and b.
func And(dst, a, b []uint64) {
	n := whole(dst)
	if n > 0 {
		andVector(dst[:n], a[:n], b[:n])
	}
	andPlain(dst[n:], a[n:], b[n:])
}

// Or sets dst to the bits that are in a or b.
func Or(dst, a, b []uint64) {
	n := whole(dst)
	if n > 0 {
		orVector(dst[:n], a[:n], b[:n])
	}
	orPlain(dst[n:], a[n:], b[n:])
}

// CountBoth returns the number of bits that are set in both a and b.
func CountBoth(a, b []uint64) int {
	n := whole(a)
	count := countBothPlain(a[n:], b[n:])
	if n > 0 {
		count += countBothVector(a[:n], b[:n])
	}
	return count
}

func andPlain(dst, a, b []uint64) {
	for i := range dst {
		dst[i] = a[i] & b[i]
	}
}

func orPlain(dst, a, b []uint64) {
	for i := range dst {
		dst[i] = a[i] | b[i]
	}
}

func countBothPlain(a, b []uint64) int {
	n := 0
	for i, word := range a {
		n += bits.OnesCount64(word & b[i])
	}
	return n
}
