package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func random[T uint8 | uint16 | uint32 | uint64](r *rand.Rand, count int, mask T) []T {
	values := make([]T, count, count+ReadSlack)
	for i := range values[:cap(values)] {
		values[:cap(values)][i] = T(r.Uint64()) & mask
	}
	return values
}

func TestUnpackUndoesPack(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 0))
	for width := 1; width <= 32; width++ {
		for count := 1; count < 128; count += 1 + r.IntN(9) {
			differences := random(r, count, uint32(1<<width-1))
			want, sum := make([]uint32, count), uint32(99)
			for i, difference := range differences {
				sum += difference
				want[i] = sum
			}
			data := append(Pack([]byte{7}, differences, width), random(r, ReadSlack, uint8(255))...)
			for _, unpack := range []func([]uint32, int, []byte, int, uint32){Unpack, unpackPlain} {
				got := make([]uint32, count+UnpackSlack)
				if unpack(got, count, data[1:], width, 99); !slices.Equal(got[:count], want) {
					t.Fatalf("%d values of %d bits: got %v, want %v", count, width, got, want)
				}
			}
		}
	}
}

func TestLocateFindsWhatIndexDoes(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 0))
	for range 1000 {
		spread := 1 << (1 + r.IntN(16))
		list := func() (values []uint32) {
			for range r.IntN(1 << r.IntN(13)) {
				values = append(values, 1<<31+5-uint32(r.IntN(spread)))
			}
			slices.Sort(values)
			return slices.Compact(values)
		}
		haystack, needles := list(), list()
		for _, locate := range []func(_, _, _ []uint32){Locate, locatePlain} {
			places := make([]uint32, len(needles))
			locate(haystack, needles, places)
			for i, needle := range needles {
				if int(places[i]) != slices.Index(haystack, needle)+1 {
					t.Fatalf("%d is at %d of %v", needle, places[i], haystack)
				}
			}
		}
	}
}

func TestBitmapKernelsEqualTheirPlainTwins(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 0))
	for words := range 70 {
		a, b := random(r, words, ^uint64(0)), random(r, words, ^uint64(0))
		for _, twins := range [][2]func(_, _, _ []uint64){{And, andPlain}, {Or, orPlain}} {
			got, want := make([]uint64, words), make([]uint64, words)
			twins[0](got, a, b)
			twins[1](want, a, b)
			if !slices.Equal(got, want) {
				t.Fatalf("%d words: got %x, want %x", words, got, want)
			}
		}
		if got, want := CountBoth(a, b), countBothPlain(a, b); got != want {
			t.Fatalf("%d words: counted %d, want %d", words, got, want)
		}
	}
}

func TestWithinEqualsItsPlainTwin(t *testing.T) {
	r := rand.New(rand.NewPCG(4, 0))
	for round := range 300 {
		count := 1 + round%MaskWidth
		frequencies, ratios := random(r, count, uint8(7)), random(r, count, uint8(255))
		scale, limit := r.Float32()/100, 2*r.Float32()
		if got, want := Within(frequencies, ratios, 0.3, scale, limit), withinPlain(frequencies, ratios, 0.3, scale, limit); got != want {
			t.Fatalf("%d values: got %x, want %x", count, got, want)
		}
	}
}

func TestRatiosRoundDownByLittle(t *testing.T) {
	for length := uint32(7); length < 1<<22; length += 1 + length/50 {
		exact, got := float32(length)/7, DecodeRatio(EncodeRatio(length, 7))
		if got > exact || exact < 1<<16 && got < exact*15/16 {
			t.Fatalf("%v becomes %v", exact, got)
		}
	}
}

func TestKeepNearEqualsItsPlainTwin(t *testing.T) {
	r := rand.New(rand.NewPCG(5, 0))
	codes := random(r, 500, uint16(15))
	for range 500 {
		positions := slices.Sorted(slices.Values(random(r, r.IntN(128), uint32(255))))
		for i := range positions {
			positions[i] += 20
		}
		offset, width := uint32(r.IntN(40)-20), 1+r.IntN(NearWidth)
		want := keepNearPlain(slices.Clone(positions), codes, offset, width, 3)
		if got := KeepNear(positions, codes, offset, width, 3); !slices.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}

func TestCountLeadingStopsAtTheFirstLowerValue(t *testing.T) {
	r := rand.New(rand.NewPCG(6, 0))
	for range 5000 {
		values, least := append(random(r, r.IntN(40), uint8(255)), 0), uint8(1+r.IntN(1<<r.IntN(8)*2-1))
		if got := CountLeading(values, least); got != slices.IndexFunc(values, func(v uint8) bool { return v < least }) {
			t.Fatalf("%d of %v are at least %d", got, values, least)
		}
	}
}
