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

// Within sets bit i if base/frequencies[i] + scale×ratios[i] is at most limit,
// for 1 to MaskWidth values. It may read ReadSlack bytes past both lists.
func Within(frequencies, ratios []uint8, base, scale, limit float32) uint64 {
	if !vectors {
		return withinPlain(frequencies, ratios, base, scale, limit)
	}
	return withinVector(&frequencies[:len(ratios)][0], &ratios[0], len(ratios), base, scale, limit) & (1<<len(ratios) - 1)
}

func withinPlain(frequencies, ratios []uint8, base, scale, limit float32) (set uint64) {
	for i, ratio := range ratios {
		room := limit - float32(scale*DecodeRatio(ratio))
		set |= uint64(OneIf(float32(room*float32(frequencies[i])) >= base)) << i
	}
	return set
}
