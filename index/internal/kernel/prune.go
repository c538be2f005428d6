package kernel

import "math"

// A ratio is a float of one byte: four bits of exponent from 1, four of fraction.
const (
	ratioShift = 19
	ratioBias  = 127 << 4
)

// EncodeRatio rounds length/frequency, which is at least 1, down to a byte.
func EncodeRatio(length, frequency uint32) uint8 {
	return uint8(min(math.Float32bits(float32(length)/float32(frequency))>>ratioShift-ratioBias, math.MaxUint8))
}

// DecodeRatio returns the value of an encoded ratio.
func DecodeRatio(ratio uint8) float32 {
	return math.Float32frombits((uint32(ratio) + ratioBias) << ratioShift)
}

// Within sets bit i of out if base/frequencies[i] + scale×ratios[i] is at most
// limit, and clears the others. It may read ReadSlack bytes past both lists.
func Within(out []uint64, frequencies, ratios []uint8, base, scale, limit float32) {
	out = out[:(len(ratios)+63)/64]
	if !vectors || len(ratios) == 0 {
		withinPlain(out, frequencies, ratios, base, scale, limit)
		return
	}
	withinVector(&out[0], &frequencies[:len(ratios)][0], &ratios[0], len(ratios), base, scale, limit)
	out[len(out)-1] &= math.MaxUint64 >> (-len(ratios) & 63)
}

func withinPlain(out []uint64, frequencies, ratios []uint8, base, scale, limit float32) {
	clear(out)
	for i, ratio := range ratios {
		room := limit - float32(scale*DecodeRatio(ratio))
		out[i/64] |= uint64(oneIf(float32(room*float32(frequencies[i])) >= base)) << (i & 63)
	}
}
