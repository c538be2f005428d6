package index

import (
	"bytes"
	"sort"

	"peersearch/index/query"
)

// matchFilter answers from the segment's columns of paths and dates.
func (m *matcher) matchFilter(n *query.Node) docSet {
	switch n.Kind {
	case query.Extension:
		return m.matchPaths([]byte("." + n.Value + "\x00"))
	case query.Path:
		return m.matchPaths([]byte(n.Value))
	case query.Group:
		if n.NamesGroup(m.group) {
			return m.complement(docSet{})
		}
		return docSet{}
	}
	matches, moment := m.emptyBitmap(), n.Time()
	for doc := range m.part.rows {
		if m.part.modified(doc).Before(moment) == (n.Kind == query.Before) {
			matches.add(uint32(doc))
		}
	}
	return docSet{bits: matches}
}

// matchPaths searches all the folded paths at once. The NUL after each keeps a
// match from spanning two.
func (m *matcher) matchPaths(needle []byte) docSet {
	matches, rows := m.emptyBitmap(), m.part.rows
	for doc, from := 0, 0; ; doc++ {
		found := bytes.Index(m.part.foldedPaths[from:], needle)
		if found < 0 {
			return docSet{bits: matches}
		}
		if at := uint32(from + found); rows[doc].foldedEnd <= at {
			doc += sort.Search(len(rows)-doc, func(i int) bool { return rows[doc+i].foldedEnd > at })
		}
		matches.add(uint32(doc))
		from = int(rows[doc].foldedEnd)
	}
}
