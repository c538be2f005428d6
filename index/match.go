package index

import (
	"peersearch/index/internal/kernel"
	"peersearch/index/query"
)

// A docSet is some of a part's documents: a list, unless it is a bitmap. It may
// point into the segment.
type docSet struct {
	docs []uint32
	bits bitmap
}

func (s docSet) isListed() bool { return s.bits == nil }

func (s docSet) count() int {
	if s.isListed() {
		return len(s.docs)
	}
	return kernel.CountBoth(s.bits, s.bits)
}

// A matcher finds the documents of one part that match the query.
type matcher struct {
	*scratch
	query      *query.Query
	group      string
	wanted     []int
	part       *part
	terms      []term
	expansions []expansion
	leaves     []leaf // by node
}

// scratch is the working memory that a search's matchers share.
type scratch struct {
	leafSpace    []leaf
	space        arena[uint32]
	bitSpace     arena[uint64]
	startSpace   []uint32
	stretchSpace []stretch
	operands     []operand // a stack, shared by nested operators
	sums         []uint32  // by document; all 0 between uses
	blockSpace   blockSpace
	phrase       phrase
}

// A leaf is a word node's postings, once they have been needed.
type leaf struct {
	postings
	ready bool
}

type operand struct{ node, estimate int }

// startMatching returns a matcher for each part, and ends the use of the last ones.
func (f *Search) startMatching() []matcher {
	s, parts, words, nodes := &f.scratch, f.snapshot.parts, len(f.query.Words), len(f.query.Nodes)
	s.space.reset()
	s.bitSpace.reset()
	s.leafSpace = resize(s.leafSpace, len(parts)*nodes)
	for i := range s.leafSpace {
		s.leafSpace[i].ready = false
	}
	f.matchers = resize(f.matchers, len(parts))
	for p := range parts {
		f.matchers[p] = matcher{s, f.query, f.group, f.wanted, &parts[p], f.terms[p*words:][:words], nil, s.leafSpace[p*nodes:][:nodes]}
		if f.expansions != nil {
			f.matchers[p].expansions = f.expansions[p*words:][:words]
		}
	}
	return f.matchers
}

// prefetch starts fetching the lists that matching, and perhaps ranking, begin with.
func (m *matcher) prefetch(ranking bool) {
	if m.estimate(m.query.Root()) == 0 {
		return
	}
	for node := range m.query.Nodes {
		switch n := &m.query.Nodes[node]; {
		case n.Kind != query.Phrase:
		case n.First == n.Last:
			m.postingsOf(node).prefetch(len(m.leaves) > 1, ranking)
		default:
			words := m.terms[n.First : n.Last+1]
			m.part.prefetchPositions(words[rarestOf(words)])
		}
	}
}

// postingsOf returns a word node's documents, deleted ones included.
func (m *matcher) postingsOf(node int) *postings {
	l, n := &m.leaves[node], &m.query.Nodes[node]
	switch {
	case l.ready:
	case n.First != n.Last:
		m.matchPhrase(n, &l.postings)
	case n.Kind == query.Phrase:
		m.part.read(m.terms[n.First], &l.postings)
	default:
		l.postings = m.expansions[n.First].postings
	}
	l.ready = true
	return &l.postings
}

// estimate is at least the number of documents that a node matches.
func (m *matcher) estimate(node int) int {
	n, most := &m.query.Nodes[node], len(m.part.rows)
	switch n.Kind {
	case query.Phrase, query.Prefix, query.Fuzzy, query.Forms:
		for _, t := range m.terms[n.First:n.Last] {
			most = min(most, int(t.docs))
		}
		if n.Kind == query.Phrase {
			return min(most, int(m.terms[n.Last].docs))
		}
		return min(most, m.expansions[n.Last].postings.count)
	case query.And:
		for operand := range m.query.Operands(node) {
			most = min(most, m.estimate(operand))
		}
	case query.Or:
		sum := 0
		for operand := range m.query.Operands(node) {
			sum += m.estimate(operand)
		}
		return min(most, sum)
	case query.Group:
		return most * kernel.OneIf(n.NamesGroup(m.group))
	}
	return most
}

func (m *matcher) matchLive() docSet {
	matches := m.match(m.query.Root())
	if m.part.live == nil {
		return matches
	}
	return m.intersect(matches, docSet{bits: m.part.live})
}

func (m *matcher) match(node int) docSet {
	switch n := &m.query.Nodes[node]; {
	case n.Kind.HasWords():
		return m.postingsOf(node).docSet
	case n.Kind == query.And:
		return m.matchAll(node)
	case n.Kind == query.Or:
		return m.matchAny(node)
	case n.Kind == query.Not:
		return m.complement(m.match(node - 1))
	default:
		return m.matchFilter(n)
	}
}

// matchAll starts from the rarest operand, and stops when nothing is left.
func (m *matcher) matchAll(node int) docSet {
	base := len(m.operands)
	for next := range m.query.Operands(node) {
		o := operand{next, m.estimate(next)}
		if o.estimate == 0 {
			m.operands = m.operands[:base]
			return docSet{}
		}
		m.operands = append(m.operands, o)
		for i := len(m.operands) - 1; i > base && m.operands[i-1].estimate > o.estimate; i-- {
			m.operands[i-1], m.operands[i] = o, m.operands[i-1]
		}
	}
	matches := m.match(m.operands[base].node)
	for i := base + 1; i < len(m.operands) && (matches.bits != nil || len(matches.docs) > 0); i++ {
		matches = m.intersect(matches, m.match(m.operands[i].node))
	}
	m.operands = m.operands[:base]
	return matches
}

func (m *matcher) intersect(a, b docSet) docSet {
	if a.bits != nil && b.bits != nil {
		both := m.newBitmap()
		kernel.And(both, a.bits, b.bits)
		return docSet{bits: both}
	}
	if a.bits != nil || b.bits == nil && len(a.docs) > len(b.docs) {
		a, b = b, a
	}
	out := m.space.take(len(a.docs))
	if b.bits != nil {
		return docSet{docs: b.bits.keep(out, a.docs)}
	}
	kernel.Locate(b.docs, a.docs, out)
	n := 0
	for i, doc := range a.docs {
		found := kernel.OneIf(out[i] != 0)
		out[n] = doc
		n += found
	}
	return docSet{docs: out[:n]}
}

func (m *matcher) matchAny(node int) docSet {
	if m.estimate(node) == 0 {
		return docSet{}
	}
	union := m.emptyBitmap()
	for operand := range m.query.Operands(node) {
		m.include(union, m.match(operand))
	}
	return docSet{bits: union}
}

func (m *matcher) include(union bitmap, s docSet) {
	if s.bits != nil {
		kernel.Or(union, union, s.bits)
	} else {
		union.addAll(s.docs)
	}
}

func (m *matcher) complement(s docSet) docSet {
	rest := m.emptyBitmap()
	m.include(rest, s)
	rest.invert(len(m.part.rows))
	return docSet{bits: rest}
}

// own returns a set as a bitmap that the caller may change.
func (m *matcher) own(s docSet) bitmap {
	if s.bits != nil && m.bitSpace.isLast(s.bits) {
		return s.bits
	}
	b := m.emptyBitmap()
	m.include(b, s)
	return b
}

func (m *matcher) newBitmap() bitmap { return m.bitSpace.take(bitmapWords(len(m.part.rows))) }

func (m *matcher) emptyBitmap() bitmap {
	b := m.newBitmap()
	clear(b)
	return b
}

func (m *matcher) list(s docSet) []uint32 {
	if s.isListed() {
		return s.docs
	}
	return s.bits.appendTo(m.space.take(s.count())[:0])
}
