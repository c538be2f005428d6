package index

import (
	"cmp"
	"errors"
	"slices"

	"peersearch/index/query"
)

// ErrNoDocument means that the snapshot has no document with the given ID.
var ErrNoDocument = errors.New("no such document")

// A stretch is a range of words in a document's text, numbered from 0.
type stretch struct{ first, end uint32 }

// A locator finds where the query matches in one document's text.
type locator struct {
	*matcher
	doc   int
	start uint32 // the position of its first word
	words uint32
}

func (f *Search) locatorFor(id ID) (locator, error) {
	for p := range f.snapshot.parts {
		if part, doc := findLive(f.snapshot.parts[p:p+1], id); part != nil {
			return locator{&f.startMatching()[p], int(doc), part.starts[doc], part.rows[doc].textWords}, nil
		}
	}
	return locator{}, ErrNoDocument
}

// starts appends the first words of a stretch, up to limit of them, at which a node's match begins.
func (l *locator) starts(dst []uint32, node int, in stretch, limit int) []uint32 {
	switch n := &l.query.Nodes[node]; {
	case n.First == n.Last && n.Kind != query.Phrase:
		return l.expansionStarts(dst, &l.expansions[n.First], in, limit)
	case l.phrase.plan(l.matcher, n):
		return l.phraseStarts(dst, in, limit)
	}
	return dst
}

// phraseStarts is starts for the phrase last planned.
func (l *locator) phraseStarts(dst []uint32, in stretch, limit int) []uint32 {
	from, end, full := l.start+in.first, l.start+in.end, len(dst)+limit
	l.phrase.find(from, end, func(starts []uint32) bool {
		skip, _ := slices.BinarySearch(starts, from)
		for _, start := range starts[skip:] {
			if start >= end || len(dst) == full {
				return false
			}
			dst = append(dst, start-l.start)
		}
		return true
	})
	return dst
}

// expansionStarts goes through the expansion's words or through the stretch's,
// whichever is less work.
func (l *locator) expansionStarts(dst []uint32, e *expansion, in stretch, limit int) []uint32 {
	var count [1]uint32
	e.postings.frequencies([]uint32{uint32(l.doc)}, count[:])
	before, words := len(dst), int(in.end-in.first)
	if limit = min(limit, int(count[0])); limit == 0 {
		return dst
	}
	const wordsPerTerm = 100
	if len(e.terms)*wordsPerTerm > words*limit/int(count[0]) {
		for word := in.first; word < in.end && len(dst) < before+limit; word++ {
			if e.isAt(l.part.segment, l.start+word) {
				dst = append(dst, word)
			}
		}
		return dst
	}
	for i := range e.terms {
		l.phrase.planWords(l.part.segment, e.terms[i:i+1], nil, 0)
		dst = l.phraseStarts(dst, in, limit)
	}
	slices.Sort(dst[before:])
	return dst[:min(len(dst), before+limit)]
}

// span is the most words that one of a node's matches covers.
func (l *locator) span(node int) uint32 {
	n := &l.query.Nodes[node]
	if n.Kind == query.Phrase {
		return uint32(n.Last-n.First+1) + uint32(n.Distance)
	}
	return uint32(n.Last - n.First + 1)
}

// matched returns the stretches that the query's wanted leaves match and that
// overlap in, in order, and joined where they overlap one another. They are
// valid until the next call.
func (l *locator) matched(in stretch) []stretch {
	found := l.stretchSpace[:0]
	for _, node := range l.wanted {
		n, span := &l.query.Nodes[node], l.span(node)
		l.startSpace = l.starts(l.startSpace[:0], node, stretch{in.first - min(in.first, span-1), in.end}, int(l.words))
		for _, start := range l.startSpace {
			if n.Kind != query.Phrase || n.Distance == 0 {
				found = append(found, stretch{start, start + span})
				continue
			}
			// The words between those of a loose phrase did not match.
			l.phrase.follow(l.start+start, func(position uint32) {
				if word, last := position-l.start, len(found)-1; word > start && found[last].end == word {
					found[last].end++
				} else {
					found = append(found, stretch{word, word + 1})
				}
			})
		}
	}
	slices.SortFunc(found, func(a, b stretch) int { return cmp.Compare(a.first, b.first) })
	l.stretchSpace = found
	joined := found[:0]
	for _, s := range found {
		switch last := len(joined) - 1; {
		case s.end <= in.first || s.first >= in.end:
		case last >= 0 && s.first < joined[last].end:
			joined[last].end = max(joined[last].end, s.end)
		default:
			joined = append(joined, s)
		}
	}
	return joined
}
