package index

import (
	"bytes"
	"cmp"
	"io"
	"slices"
	"unicode"
	"unicode/utf8"
)

// A Snippet is a passage of a document. Offset, in bytes, and Line, from 1,
// are those of its first match.
type Snippet struct {
	Offset int64
	Line   int
	Parts  []Part
}

// A Part is a piece of a snippet, with each run of white space made one space.
type Part struct {
	Text  string
	Match bool
}

const (
	passageWords = 20  // from a passage's first match on
	leadWords    = 6   // before its first match
	maxPartBytes = 600 // longer parts lose their middle
	// A long document's passages are chosen from this many of each leaf's matches,
	maxStarts = 1 << 12
	// and begin at one of this many, those of the rarest leaves first.
	maxOpenings = 24
)

// Snippets returns up to limit of a document's best passages, best first: those
// that hold most of the query. If only its name or a filter matched, the one
// passage is its opening. source must read the text that was indexed.
func (f *Search) Snippets(id ID, source io.ReaderAt, limit int) ([]Snippet, error) {
	l, err := f.locatorFor(id)
	if err != nil || l.words == 0 || limit <= 0 {
		return nil, err
	}
	passages := l.bestPassages(limit)
	snippets := make([]Snippet, 0, len(passages))
	for _, passage := range passages {
		matched := l.matched(passage)
		if len(matched) > 0 { // A passage cuts no match short, unless that goes on and on.
			passage.first = min(passage.first, max(matched[0].first, passage.first-min(passage.first, markSpacing)))
			passage.end = max(passage.end, min(matched[len(matched)-1].end, passage.end+markSpacing))
		}
		if err := f.excerpt.read(&l, source, passage); err != nil {
			return nil, err
		}
		snippets = append(snippets, f.excerpt.snippet(passage, matched))
	}
	return snippets, nil
}

type passage struct {
	stretch
	leaves, matches int
}

// bestPassages goes only by the document itself, so that every replica and
// every split of the cluster chooses alike.
func (l *locator) bestPassages(limit int) []stretch {
	type leafStarts struct {
		starts []uint32
		span   uint32
	}
	leaves, needed := make([]leafStarts, 0, 8), maxStarts
	if len(l.wanted) == 1 {
		needed = maxOpenings + passageWords
	}
	l.startSpace = l.startSpace[:0]
	for _, node := range l.wanted {
		before := len(l.startSpace)
		l.startSpace = l.starts(l.startSpace, node, stretch{0, l.words}, needed)
		leaves = append(leaves, leafStarts{l.startSpace[before:], l.span(node)})
	}
	slices.SortStableFunc(leaves, func(a, b leafStarts) int { return cmp.Compare(len(a.starts), len(b.starts)) })

	candidates := make([]passage, 0, maxOpenings)
	for _, opener := range leaves {
		for _, start := range opener.starts[:min(len(opener.starts), maxOpenings-len(candidates))] {
			p := passage{stretch: stretch{start - min(start, leadWords), min(start+max(passageWords, opener.span), l.words)}}
			for _, leaf := range leaves {
				first, _ := slices.BinarySearch(leaf.starts, p.first)
				inside, _ := slices.BinarySearch(leaf.starts[first:min(len(leaf.starts), first+passageWords)], p.end)
				p.leaves, p.matches = p.leaves+min(inside, 1), p.matches+min(inside, 3)
			}
			candidates = append(candidates, p)
		}
	}
	if len(candidates) == 0 {
		return []stretch{{0, min(l.words, passageWords)}}
	}
	var chosen []stretch
	for len(chosen) < limit && len(candidates) > 0 {
		best := slices.MaxFunc(candidates, func(a, b passage) int {
			return cmp.Or(cmp.Compare(a.leaves, b.leaves), cmp.Compare(a.matches, b.matches), cmp.Compare(b.first, a.first))
		})
		chosen = append(chosen, best.stretch)
		candidates = slices.DeleteFunc(candidates, func(p passage) bool { return p.first < best.end && best.first < p.end })
	}
	return chosen
}

func (e *excerpt) snippet(passage stretch, matched []stretch) Snippet {
	place := e.spanOf(stretch{passage.first, passage.first + 1})
	parts := make([]Part, 0, 2*len(matched)+1)
	add := func(from, to uint32, match bool) {
		if from < to {
			parts = append(parts, Part{tidy(e.bytes[from:to]), match})
		}
	}
	at := e.startOf(passage.first)
	for i, s := range matched {
		s = stretch{max(s.first, passage.first), min(s.end, passage.end)}
		if i == 0 {
			place = e.spanOf(s)
		}
		add(at, e.startOf(s.first), false)
		at = e.endOf(s.end - 1)
		add(e.startOf(s.first), at, true)
	}
	add(at, e.endOfPunctuation(passage.end-1), false)
	return Snippet{place.Start, place.Line, parts}
}

// endOfPunctuation is endOf, but takes in a full stop or the like after the word.
func (e *excerpt) endOfPunctuation(word uint32) uint32 {
	end := e.endOf(word)
	for range 3 {
		r, size := utf8.DecodeRune(e.bytes[end:])
		if !unicode.IsPunct(r) {
			break
		}
		end += uint32(size)
	}
	return end
}

// tidy makes valid UTF-8 of modest length, with single spaces.
func tidy(raw []byte) string {
	out, spaced := make([]byte, 0, 512), false
	for i := 0; i < len(raw); {
		if b := raw[i]; b > ' ' && b < utf8.RuneSelf {
			out, spaced = append(out, b), false
			i++
			continue
		}
		r, size := utf8.DecodeRune(raw[i:])
		switch i += size; {
		case !unicode.IsSpace(r):
			out, spaced = utf8.AppendRune(out, r), false
		case !spaced:
			out, spaced = append(out, ' '), true
		}
	}
	if len(out) > maxPartBytes {
		return string(bytes.ToValidUTF8(slices.Concat(out[:maxPartBytes/2], []byte("…"), out[len(out)-maxPartBytes/2:]), nil))
	}
	return string(out)
}
