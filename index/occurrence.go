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

// starts appends up to limit of the words in a stretch at which a node's match begins.
func (l *locator) starts(dst []uint32, node int, in stretch, limit int) []uint32 {
	n, from, end := &l.query.Nodes[node], l.start+in.first, l.start+in.end
	limit += len(dst)
	if n.First == n.Last && n.Kind != query.Phrase {
		return l.expansionStarts(dst, &l.expansions[n.First], from, end, limit)
	}
	if l.phrase.plan(l.matcher, n) {
		l.phrase.find(from, end, func(starts []uint32) bool {
			for _, start := range starts {
				if start >= from && start < end && len(dst) < limit {
					dst = append(dst, start-l.start)
				}
			}
			return len(dst) < limit
		})
	}
	return dst
}

func (l *locator) expansionStarts(dst []uint32, e *expansion, from, end uint32, limit int) []uint32 {
	// The postings say how many there are to find, so the scan can stop early.
	var count [1]uint32
	e.postings.frequencies([]uint16{uint16(l.doc)}, count[:])
	limit = min(limit, len(dst)+int(count[0]))
	for position := from; position < end && len(dst) < limit; position++ {
		if e.isAt(l.part.segment, position) {
			dst = append(dst, position-l.start)
		}
	}
	return dst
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
// overlap in, in order, and joined where they overlap one another.
func (l *locator) matched(in stretch) []stretch {
	var found []stretch
	var starts []uint32
	for _, node := range l.wanted {
		n, span := &l.query.Nodes[node], l.span(node)
		starts = l.starts(starts[:0], node, stretch{in.first - min(in.first, span-1), in.end}, int(l.words))
		for _, start := range starts {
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
