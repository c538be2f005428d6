package kernel

import "math"

// Score is BM25's. The product is rounded on its own, so that processors that
// could fuse operations give the same result.
func Score(weight float32, frequency uint32, norm float32) float32 {
	f := float32(frequency)
	return float32(weight*f) / (f + norm)
}

// AddScores adds to each sum the Score for its frequency, which is below 2³¹, and its norm.
func AddScores(sums []float32, frequencies []uint32, norms []float32, weight float32) {
	n := len(sums) &^ 7 * OneIf(vectors)
	if n > 0 {
		addScoresVector(sums[:n], &frequencies[:n][0], &norms[:n][0], weight)
	}
	for i := n; i < len(sums); i++ {
		sums[i] += Score(weight, frequencies[i], norms[i])
	}
}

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
