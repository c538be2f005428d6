package index

import (
	"slices"

	"peersearch/index/internal/kernel"
	"peersearch/index/query"
	"peersearch/index/text"
)

// An expansion is the words of one part that a prefix, fuzzy or stemmed word
// stands for. They score as one word, so no list of them crosses the network.
type expansion struct {
	used     bool
	terms    []term
	postings postings // live documents only

	codes  bitmap            // the terms' codes; filled when first needed
	shared map[uint16][]term // the terms behind each shared code
}

func (f *Search) expand(n *query.Node) {
	words := len(f.query.Words)
	if f.expansions == nil {
		f.expansions = make([]expansion, len(f.terms))
	}
	choose := chooser(n, f.query.Words[n.Last])
	for p := 0; p < len(f.snapshot.parts) && f.expanded <= MaxExpanded; p++ {
		m, e := &f.startMatching()[p], &f.expansions[p*words+int(n.Last)]
		e.used, e.terms = true, choose(&m.part.dictionary)
		f.expanded += m.unite(e)
	}
}

// chooser returns a function that picks a node's terms from a dictionary.
func chooser(n *query.Node, word string) func(*dictionary) []term {
	switch n.Kind {
	case query.Prefix:
		return func(d *dictionary) []term {
			return d.terms(d.withPrefix(word))
		}
	case query.Fuzzy:
		near := newNearness(word, int(n.Distance))
		return func(d *dictionary) (terms []term) {
			near.walk(d, func(number, _ int) { terms = append(terms, d.term(number)) })
			return terms
		}
	}
	stem := text.Stem(word)
	return func(d *dictionary) (terms []term) {
		for number, end := d.withPrefix(text.Root(stem)); number < end; number++ {
			if text.Stem(string(d.word(number))) == stem {
				terms = append(terms, d.term(number))
			}
		}
		return terms
	}
}

// unite adds up the terms' postings, and returns how many of those were live.
func (m *matcher) unite(e *expansion) (pairs int64) {
	if len(e.terms) == 0 {
		return 0
	}
	if len(m.sums) < len(m.part.rows) {
		m.sums = make([]uint32, len(m.part.rows))
	}
	var list postings
	seen, sums := m.emptyBitmap(), m.sums
	for i, t := range e.terms {
		if ahead := i + 8; ahead < len(e.terms) {
			kernel.Prefetch(m.part.records[e.terms[ahead].offset():], 1)
		}
		m.part.read(t, &list)
		m.include(seen, list.docSet)
		pairs += int64(m.part.holding(t))
		list.each(&m.blockSpace, func(docs, frequencies []uint32) {
			for i, doc := range docs {
				sums[doc] += frequencies[i]
			}
		})
	}
	docs := seen.appendTo(make([]uint32, 0, docSet{bits: seen}.count()))
	wide, n := make([]uint32, len(docs)), 0
	for _, doc := range docs {
		docs[n], wide[n], sums[doc] = doc, sums[doc], 0
		n += kernel.OneIf(m.part.isLive(doc))
	}
	e.postings = postings{docSet: docSet{docs: docs[:n]}, count: n, wide: wide[:n]}
	return pairs
}

// cost is about the work of going through the words' positions, in positions.
func (e *expansion) cost() int {
	cost := 16 * len(e.terms)
	for _, frequency := range e.postings.wide {
		cost += int(frequency)
	}
	return cost
}

// isAt reports whether one of the expansion's words is at a position.
func (e *expansion) isAt(s *segment, position uint32) bool {
	if e.codes == nil {
		e.codes, e.shared = make(bitmap, bitmapWords(1<<16)), map[uint16][]term{}
		for _, t := range e.terms {
			e.codes.add(uint32(t.code))
			if s.isShared(t.code) {
				e.shared[t.code] = append(e.shared[t.code], t)
			}
		}
	}
	code := s.forward[position]
	return e.codes.has(uint32(code)) && (!s.isShared(code) || slices.ContainsFunc(e.shared[code], func(t term) bool { return s.isAt(t, position) }))
}
