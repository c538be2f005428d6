package kernel

import "math/bits"

// DocAlignment is the multiple of positions at which documents start.
const DocAlignment = 16

// A DocMap turns positions into documents, and is small enough to stay in the cache.
type DocMap []DocStarts

// DocStarts cover 32 multiples of DocAlignment.
type DocStarts struct {
	before uint32 // the last document that starts earlier, or -1
	starts uint32 // a bit for each multiple at which one starts
}

// NewDocMap takes each document's first position, and then the end of the last.
func NewDocMap(starts []uint32) DocMap {
	m := make(DocMap, starts[len(starts)-1]/DocAlignment/32+1)
	for _, start := range starts {
		m[start/DocAlignment/32].starts |= 1 << (start / DocAlignment % 32)
	}
	last := -1
	for i := range m {
		m[i].before = uint32(last)
		last += bits.OnesCount32(m[i].starts)
	}
	return m
}

// At returns the document that holds a position.
func (m DocMap) At(position uint32) uint32 {
	s := m[position/DocAlignment/32]
	return s.before + uint32(bits.OnesCount32(s.starts<<(^(position/DocAlignment)%32)))
}

// A Tally counts ascending positions by document. Docs and Ends need room for
// one more than the documents that it will meet.
type Tally struct {
	Docs, Ends []uint32
	n          int
	seen       uint32
}

// Add counts positions.
func (t *Tally) Add(positions []uint32, docAt DocMap) {
	if t.n == 0 {
		t.Docs[0] = ^uint32(0)
	}
	if vectors && len(positions) > 2 {
		_, _ = docAt[positions[len(positions)-1]/DocAlignment/32], t.Ends[len(t.Docs)-1]
		t.n += tallyVector(t.Docs[t.n:], &t.Ends[t.n], positions, &docAt[0], t.seen)
	} else {
		t.n += tallyPlain(t.Docs[t.n:], t.Ends[t.n:], positions, docAt, t.seen)
	}
	t.seen += uint32(len(positions))
}

// tallyPlain carries on from the document in docs[0], and says how many more it met.
func tallyPlain(docs, ends, positions []uint32, docAt DocMap, seen uint32) (n int) {
	last := docs[0]
	for _, position := range positions {
		doc := docAt.At(position)
		n += OneIf(doc != last)
		last = doc
		seen++
		docs[n], ends[n] = doc, seen
	}
	return n
}

// Finish returns the documents, and how many positions each had.
func (t *Tally) Finish() (docs, frequencies []uint32) {
	frequencies = t.Ends[1 : t.n+1]
	var before uint32
	for i, end := range frequencies {
		frequencies[i], before = end-before, end
	}
	return t.Docs[1 : t.n+1], frequencies
}
