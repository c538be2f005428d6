package index

import (
	"iter"
	"slices"
	"sync/atomic"
	"time"

	"peersearch/index/internal/kernel"
)

// A Snapshot is the index as one commit left it. It never changes, and is safe
// for concurrent use until it is released.
type Snapshot struct {
	parts      []part
	docs       int
	words      int64
	references atomic.Int32
}

// A part is a segment less its deleted documents.
type part struct {
	*segment
	live       bitmap   // nil while nothing is deleted
	lost       []uint32 // by code, how many deleted documents hold it; nil with live
	first      uint32   // how many documents, live or not, the parts before it have
	liveCount  int
	liveWords  int64
	dirtySince time.Time // when its first document was deleted
}

func newPart(s *segment) part {
	return part{segment: s, liveCount: len(s.rows), liveWords: s.wordCount()}
}

func (p *part) isLive(doc uint32) bool { return p.live == nil || p.live.has(doc) }

func (p *part) liveDocs() iter.Seq[int] {
	return func(yield func(int) bool) {
		for doc := range p.rows {
			if p.isLive(uint32(doc)) && !yield(doc) {
				return
			}
		}
	}
}

// holding counts the live documents that hold a word.
func (p *part) holding(word term) int {
	switch {
	case p.live == nil || word.docs == 0:
		return int(word.docs)
	case !p.isShared(word.code) || p.lost[word.code] == 0:
		return int(word.docs - p.lost[word.code])
	}
	var list postings
	p.read(word, &list)
	return p.countLive(list.docSet)
}

func (p *part) countLive(s docSet) int {
	if p.live == nil {
		return s.count()
	}
	return p.live.countOf(s)
}

// An edit is the next snapshot's parts, while they may still change.
type edit struct {
	parts []part
	owned map[*segment]bool // whose live and lost no snapshot shares
	codes bitmap            // empty between calls of delete
}

func newEdit(parts []part) *edit {
	return &edit{slices.Clone(parts), map[*segment]bool{}, make(bitmap, bitmapWords(1<<16))}
}

func (e *edit) delete(p *part, doc uint32) {
	if p.live == nil {
		p.live, p.lost, p.dirtySince = fullBitmap(len(p.rows)), make([]uint32, p.codes), time.Now()
	} else if !e.owned[p.segment] {
		p.live, p.lost = slices.Clone(p.live), slices.Clone(p.lost)
	}
	e.owned[p.segment] = true
	p.live.remove(doc)
	p.liveCount--
	p.liveWords -= int64(p.lengths[doc])

	// Counting here spares every query a pass over each of its words' lists.
	codes := p.forward[p.starts[doc]:p.starts[doc+1]]
	for _, code := range codes {
		p.lost[code] += uint32(kernel.OneIf(!e.codes.has(uint32(code))))
		e.codes.add(uint32(code))
	}
	for _, code := range codes {
		e.codes.remove(uint32(code))
	}
}

func (e *edit) deleteID(id ID) {
	if p, doc := findLive(e.parts, id); p != nil {
		e.delete(p, doc)
	}
}

// add appends a segment with those of its documents that keep accepts.
func (e *edit) add(s *segment, keep func(doc int) bool) {
	p := newPart(s)
	for doc := range s.rows {
		if !keep(doc) {
			e.delete(&p, uint32(doc))
		}
	}
	e.parts = append(e.parts, p)
}

func findLive(parts []part, id ID) (*part, uint32) {
	hash := hashID(id)
	for i := range parts {
		p := &parts[i]
		for at, mask := hash, len(p.byID)-1; p.byID[at&mask] != 0; at++ {
			if doc := p.byID[at&mask] - 1; p.rows[doc].id == id && p.isLive(doc) {
				return p, doc
			}
		}
	}
	return nil, 0
}

// snapshot ends the edit, and discards the segments that have nothing live.
func (e *edit) snapshot() *Snapshot {
	s, first := &Snapshot{}, uint32(0)
	for _, p := range e.parts {
		p.retain()
		if p.liveCount == 0 {
			p.discard()
			p.release()
			continue
		}
		p.first, first = first, first+uint32(len(p.rows))
		s.parts = append(s.parts, p)
		s.docs += p.liveCount
		s.words += p.liveWords
	}
	s.references.Store(1)
	return s
}

// Retain adds a holder, who must call Release too.
func (s *Snapshot) Retain() { s.references.Add(1) }

func (s *Snapshot) tryRetain() bool {
	for {
		n := s.references.Load()
		if n == 0 || s.references.CompareAndSwap(n, n+1) {
			return n > 0
		}
	}
}

// Release ends one holder's use. The last frees the segments that no newer
// snapshot needs.
func (s *Snapshot) Release() {
	if s.references.Add(-1) == 0 {
		for _, p := range s.parts {
			p.release()
		}
	}
}

// Len returns the number of documents.
func (s *Snapshot) Len() int { return s.docs }

// Segments returns how many segments a query visits.
func (s *Snapshot) Segments() int { return len(s.parts) }

// Has reports whether the document is in the snapshot.
func (s *Snapshot) Has(id ID) bool {
	p, _ := findLive(s.parts, id)
	return p != nil
}

// Entry returns what the snapshot knows of a document.
func (s *Snapshot) Entry(id ID) (Entry, bool) {
	p, doc := findLive(s.parts, id)
	if p == nil {
		return Entry{}, false
	}
	return p.entry(int(doc)), true
}

// Entries yields every document, in no particular order.
func (s *Snapshot) Entries() iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		for _, p := range s.parts {
			for doc := range p.liveDocs() {
				if !yield(p.entry(doc)) {
					return
				}
			}
		}
	}
}
