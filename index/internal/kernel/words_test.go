package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func randomText(r *rand.Rand, alphabet string) []byte {
	text := make([]byte, chunk+r.IntN(600))
	for i := range text {
		if text[i] = alphabet[r.IntN(len(alphabet))]; r.IntN(100) == 0 {
			text[i] = byte(r.Uint32())
		}
	}
	return text
}

func TestEdgesEqualTheirPlainTwin(t *testing.T) {
	if !vectors {
		t.Skip("only the plain form runs here")
	}
	r := rand.New(rand.NewPCG(10, 0))
	for range 3000 {
		text := randomText(r, "azAZ09 /:@[`{"[:2+r.IntN(12)])
		from, room := r.IntN(len(text)-chunk+1), 2*SplitRoom+r.IntN(200)
		got, want := make([]uint32, room+8), make([]uint32, room)
		found, next := edgesVector(text, from, got[:room])
		wantFound, wantNext := edgesPlain(text, from, want)
		if next != wantNext || !slices.Equal(got[:found], want[:wantFound]) || slices.Max(got[room:]) > 0 {
			t.Fatalf("%q from %d: got %v up to %d, want %v up to %d", text, from, got, next, want[:wantFound], wantNext)
		}
	}
}

func TestGlanceEqualsItsPlainTwin(t *testing.T) {
	r := rand.New(rand.NewPCG(11, 0))
	var recent Recent
	for range 500 {
		text := append(randomText(r, "aaaaaaaaaaab "), make([]byte, SpellingSize)...)
		spans := make([]Span, 200)
		found, _ := SplitASCII(text, 0, spans)
		if spans = spans[:min(found, MaskWidth)]; found == 0 {
			continue
		}
		numbers, wantNumbers := make([]uint32, found), make([]uint32, found)
		missed, wantMissed := recent.Glance(text, spans, numbers), recent.glancePlain(text, spans, wantNumbers)
		if !slices.Equal(numbers, wantNumbers) || missed != wantMissed {
			t.Fatalf("%q: got %v %x, want %v %x", text, numbers, missed, wantNumbers, wantMissed)
		}
		for _, span := range spans {
			if s := SpellingOf((*[SpellingSize]byte)(text[span.Start:]), span.End-span.Start); s.Head != 0 {
				s.Number = r.Uint32()
				recent.Add(s)
			}
		}
	}
}
