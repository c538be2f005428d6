package index

import (
	"bytes"
	"slices"

	"peersearch/index/internal/kernel"
)

// A merger is the source of a segment that holds the live documents of others.
type merger struct {
	parts     []part
	terms     [][]term // by part and word
	table     docTable
	shifts    [][]uint32 // by part and document: what its positions move by
	sightings []sighting // grouped by word, in byte order
	firsts    []uint32   // by word: its first sighting; one more at the end
	totals    []uint32
	positions []uint32
	block     positionBlock
}

// A sighting is a word in one part's dictionary.
type sighting struct{ part, word uint32 }

func newMerger(parts []part) *merger {
	m := &merger{parts: parts, shifts: make([][]uint32, len(parts))}
	m.table.reset()
	for i, p := range parts {
		m.terms = append(m.terms, p.terms(0, p.size()))
		m.shifts[i] = make([]uint32, len(p.rows))
		for doc := range p.liveDocs() {
			m.shifts[i][doc] = m.table.positions() - p.starts[doc]
			m.table.add(p.rows[doc], p.lengths[doc], p.path(doc), p.foldedPath(doc), p.marksOf(doc))
		}
	}
	m.mergeDictionaries()
	return m
}

func (m *merger) wordAt(s sighting) []byte { return m.parts[s.part].word(int(s.word)) }

func (m *merger) mergeDictionaries() {
	// heads holds each part's next word, least first; equal words by part.
	var heads []sighting
	insert := func(s sighting) {
		if int(s.word) == len(m.terms[s.part]) {
			return
		}
		at, _ := slices.BinarySearchFunc(heads, s, func(a, b sighting) int {
			if order := bytes.Compare(m.wordAt(a), m.wordAt(b)); order != 0 {
				return order
			}
			return int(a.part) - int(b.part)
		})
		heads = slices.Insert(heads, at, s)
	}
	total := 0
	for i, p := range m.parts {
		insert(sighting{part: uint32(i)})
		total += p.size()
	}
	m.sightings = make([]sighting, 0, total)
	for len(heads) > 0 {
		s := heads[0]
		heads = slices.Delete(heads, 0, 1)
		if n := len(m.sightings); n == 0 || !bytes.Equal(m.wordAt(s), m.wordAt(m.sightings[n-1])) {
			m.firsts, m.totals = append(m.firsts, uint32(n)), append(m.totals, 0)
		}
		m.sightings = append(m.sightings, s)
		p := &m.parts[s.part]
		m.totals[len(m.totals)-1] += uint32(p.occurrences(m.terms[s.part][s.word]))
		insert(sighting{s.part, s.word + 1})
	}
	m.firsts = append(m.firsts, uint32(len(m.sightings)))
}

func (m *merger) documents() *docTable { return &m.table }
func (m *merger) counts() []uint32     { return m.totals }

// spell translates the parts' codes, and goes by its positions for a word that shared its code.
func (m *merger) spell(forward, codes []uint16) {
	newCodes := make([][]uint16, len(m.parts))
	for i, p := range m.parts {
		newCodes[i] = make([]uint16, p.codes)
	}
	for number, code := range codes {
		for _, s := range m.sightingsOf(number) {
			if old := m.terms[s.part][s.word].code; !m.parts[s.part].isShared(old) {
				newCodes[s.part][old] = code
				continue
			}
			m.positions = m.appendMoved(m.positions[:0], s)
			for _, position := range m.positions {
				forward[position] = code
			}
		}
	}
	for i, p := range m.parts {
		for doc := range p.liveDocs() {
			moved, translated := forward[p.starts[doc]+m.shifts[i][doc]:], newCodes[i]
			for at, old := range p.forward[p.starts[doc]:p.starts[doc+1]] {
				moved[at] |= translated[old]
			}
		}
	}
}

func (m *merger) sightingsOf(word int) []sighting {
	return m.sightings[m.firsts[word]:m.firsts[word+1]]
}

func (m *merger) word(number int) ([]byte, []uint32) {
	sightings := m.sightingsOf(number)
	m.positions = m.positions[:0]
	for _, s := range sightings {
		m.positions = m.appendMoved(m.positions, s)
	}
	return m.wordAt(sightings[0]), m.positions
}

// appendMoved appends the new positions of a word in one part's live documents.
func (m *merger) appendMoved(positions []uint32, s sighting) []uint32 {
	p, shifts, kept := &m.parts[s.part], m.shifts[s.part], len(positions)
	list := p.positionsOf(m.terms[s.part][s.word])
	positions = list.appendTo(positions, &m.block)
	if p.live == nil { // All its documents move together.
		for i := range positions[kept:] {
			positions[kept+i] += shifts[0]
		}
		return positions
	}
	for _, position := range positions[kept:] {
		doc := p.docAt.At(position)
		positions[kept] = position + shifts[doc]
		kept += kernel.OneIf(p.live.has(doc))
	}
	return positions[:kept]
}
