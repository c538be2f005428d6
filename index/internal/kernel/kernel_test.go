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

func TestSelectEqualsCountingMembers(t *testing.T) {
	r := rand.New(rand.NewPCG(7, 0))
	for range 3000 {
		set, among := random(r, 40, ^uint64(0)), random(r, 40, ^uint64(0))
		var members, want []uint32
		for i := range set {
			set[i] = []uint64{0, set[i] & r.Uint64() & r.Uint64(), set[i], ^uint64(0)}[r.IntN(1+r.IntN(4))]
			for bit := range 64 {
				if set[i]>>bit&1 != 0 {
					members = append(members, uint32(i*64+bit))
				}
			}
		}
		members = members[r.IntN(len(members)):]
		chosen := (r.Uint64() | -r.Uint64N(2)) & (1<<len(members) - 1)
		for i, member := range members {
			if chosen>>i&1 != 0 && among[member/64]>>(member%64)&1 != 0 {
				want = append(want, member)
			}
		}
		for _, selectFrom := range []func(_ []uint32, _, _ []uint64, _ uint32, _ uint64) int{Select, selectPlain} {
			got := make([]uint32, MaskWidth+SelectSlack)
			if got = got[:selectFrom(got, set, among, members[0], chosen)]; !slices.Equal(got, want) {
				t.Fatalf("got %v, want %v", got, want)
			}
		}
	}
}

func TestMatchingAndGatherKeepThePositionsOfMatchingBytes(t *testing.T) {
	r := rand.New(rand.NewPCG(8, 0))
	codes := make([]uint16, 256)
	for count := 1; count <= 2*MaskWidth; count++ {
		values, positions := random(r, count, uint8(0x13)), random(r, count, uint32(255))
		var want []uint32
		for i, value := range values {
			if value&0x0f == 2 {
				want = append(want, positions[i])
			}
		}
		got, plain := make([]uint32, 2*MaskWidth), make([]uint32, 2*MaskWidth)
		low, high := Matching(values, 0x0f, 2)
		got = got[:Gather(got, positions, low, high, codes)]
		low, high = matchingPlain(values, 0x0f, 2)
		if plain = plain[:gatherPlain(plain, positions, low, high)]; !slices.Equal(got, want) || !slices.Equal(plain, want) {
			t.Fatalf("got %v and %v, want %v", got, plain, want)
		}
	}
}

func TestTallyCountsEachDocumentsPositions(t *testing.T) {
	r := rand.New(rand.NewPCG(9, 0))
	for range 300 {
		starts := []uint32{DocAlignment}
		var positions, wantDocs, wantCounts []uint32
		for doc := range uint32(1 + r.IntN(100)) {
			starts = append(starts, starts[doc]+DocAlignment*(1+r.Uint32N(1<<r.IntN(8))))
			before := len(positions)
			for at := starts[doc] + r.Uint32N(60); at < starts[doc+1]; at += 1 + r.Uint32N(200) {
				positions = append(positions, at)
			}
			if len(positions) > before {
				wantDocs, wantCounts = append(wantDocs, doc), append(wantCounts, uint32(len(positions)-before))
			}
		}
		tally := Tally{Docs: make([]uint32, len(wantDocs)+1), Ends: make([]uint32, len(wantDocs)+1)}
		for some := range slices.Chunk(positions, 1+r.IntN(6)) { // Few at a time take the plain path.
			tally.Add(some, NewDocMap(starts))
		}
		if docs, counts := tally.Finish(); !slices.Equal(docs, wantDocs) || !slices.Equal(counts, wantCounts) {
			t.Fatalf("got %v %v, want %v %v", docs, counts, wantDocs, wantCounts)
		}
	}
}

func TestRankEqualsLocateInTheList(t *testing.T) {
	r := rand.New(rand.NewPCG(12, 0))
	set := random(r, 4, ^uint64(0))
	var before, members []uint32
	for doc := range uint32(256) {
		if doc%64 == 0 {
			before = append(before, uint32(len(members)))
		}
		if set[doc/64]>>(doc%64)&1 != 0 {
			members = append(members, doc)
		}
	}
	for count := range 200 {
		needles := slices.Sorted(slices.Values(random(r, count, uint32(255))))
		got, plain, want := make([]uint32, count), make([]uint32, count), make([]uint32, count)
		Rank(set, before, needles, got)
		rankPlain(set, before, needles, plain)
		if Locate(members, needles, want); !slices.Equal(got, want) || !slices.Equal(plain, want) {
			t.Fatalf("got %v and %v, want %v", got, plain, want)
		}
	}
}

func TestAddScoresEqualsScoreToTheBit(t *testing.T) {
	r := rand.New(rand.NewPCG(13, 0))
	for count := range 100 {
		frequencies, weight := random(r, count, uint32(1<<r.IntN(31)-1)), 30*r.Float32()
		var sums, norms, want []float32
		for i, frequency := range frequencies {
			sums, norms = append(sums, r.Float32()), append(norms, 0.3+5*r.Float32())
			want = append(want, sums[i]+Score(weight, frequency, norms[i]))
		}
		if AddScores(sums, frequencies, norms, weight); !slices.Equal(sums, want) {
			t.Fatalf("got %v, want %v", sums, want)
		}
	}
}
