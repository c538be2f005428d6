package index

import (
	"math"
	"math/bits"

	"peersearch/index/internal/kernel"
)

// A term's record, each array aligned to its element's size:
//
//	bound        if the list is not short: see the type
//	docs         uint16 for each document, ascending
//	narrow       uint8 for each: the frequency, or 255 if it is more
//	ratios       if not short, uint8 for each: length ÷ frequency, rounded down
//	wide         if any frequency is over 255, uint32 for each: the frequency
//	bits, ranks  if the list is dense: a bitmap of the documents, and for each
//	             of its words a uint16 count of the documents before it
//	positions    see positions.go
//
// Nothing but the positions is compressed, and the term alone says where each
// array is: we spend memory to skip decoding, and to fetch it all at once.

// shortList is the most documents that are quicker to score than to prune.
const shortList = 8

// A bound caps the scores of all a list's documents. Like the ratios, it holds
// under any average length, and so whatever the cluster's statistics are.
type bound struct {
	frequency uint8 // the highest narrow one
	ratio     uint8 // the lowest
}

// postings are the documents of one segment that hold a word or a phrase, and
// how often. Those worked out for a query have docs and wide alone.
type postings struct {
	bound  *bound
	docs   []uint16
	narrow []uint8
	ratios []uint8
	wide   []uint32
	bits   bitmap
	ranks  []uint16
}

func isDense(docs, segmentDocs int) bool { return docs > 32 && docs*32 >= segmentDocs }

// A cursor reads a record's arrays in turn.
type cursor struct {
	data []byte
	at   int
}

func next[T any](c *cursor, count, alignment int) []T {
	if count == 0 {
		return nil
	}
	start := (c.at + alignment - 1) &^ (alignment - 1)
	c.at = start + count*sizeOf[T]()
	return view[T](c.data[start:], count)
}

// read points p at a term's documents without touching them, and returns
// where its positions start.
func (s *segment) read(t term, p *postings) cursor {
	*p = postings{}
	c, docs := cursor{s.records, int(t.record &^ 1)}, int(t.docs)
	if docs > shortList {
		p.bound = &next[bound](&c, 1, 2)[0]
	}
	p.docs = next[uint16](&c, docs, 2)
	p.narrow = next[uint8](&c, docs, 1)
	if docs > shortList {
		p.ratios = next[uint8](&c, docs, 1)
	}
	if t.record&1 != 0 {
		p.wide = next[uint32](&c, docs, 4)
	}
	if isDense(docs, len(s.rows)) {
		words := bitmapWords(len(s.rows))
		p.bits = next[uint64](&c, words, 8)
		p.ranks = next[uint16](&c, words, 2)
	}
	return c
}

// prefetch starts fetching the beginning of what matching reads, and what ranking does.
func (p *postings) prefetch(matching, ranking bool) {
	const lines = 3 // by when the processor has noticed the pattern
	if matching && p.bits != nil {
		kernel.Prefetch(p.bits, lines)
	}
	if ranking || p.bits == nil {
		kernel.Prefetch(p.docs, lines)
	}
	if ranking && p.ratios != nil {
		kernel.Prefetch(p.narrow, lines-1)
		kernel.Prefetch(p.ratios, lines-1)
	}
}

func (p *postings) frequency(i int) uint32 {
	if p.wide != nil {
		return p.wide[i]
	}
	return uint32(p.narrow[i])
}

// frequencies sets out[i] to the frequency in docs[i], which is 0 if absent.
func (p *postings) frequencies(docs []uint16, out []uint32) {
	if len(p.docs) == 0 {
		clear(out)
		return
	}
	if p.bits != nil {
		kernel.Rank(p.bits, p.ranks, docs, out)
	} else {
		kernel.Locate(p.docs, docs, out)
	}
	if p.wide != nil {
		pick(p.wide, out)
	} else {
		pick(p.narrow, out)
	}
}

// pick replaces each place, counted from 1, by its value, and leaves 0 alone.
func pick[T uint8 | uint32](values []T, places []uint32) {
	for i, place := range places {
		present := uint32(int32(-place) >> 31)
		places[i] = uint32(values[(place-1)&present]) & present
	}
}

// A recordEncoder appends records to data, whose start must be aligned to 8.
type recordEncoder struct {
	data        []byte
	table       *docTable
	docAt       []uint16
	docs        []uint16
	frequencies []uint32
}

func reserve[T any](e *recordEncoder, count, alignment int) []T {
	if count == 0 {
		return nil
	}
	start := (len(e.data) + alignment - 1) &^ (alignment - 1)
	e.data = append(e.data, make([]byte, start+count*sizeOf[T]()-len(e.data))...)
	return view[T](e.data[start:], count)
}

// encode appends the record for some positions, and returns its term within data.
func (e *recordEncoder) encode(positions []uint32) term {
	tally := kernel.Tally{Docs: e.docs, Ends: e.frequencies}
	tally.Add(positions, e.docAt)
	docs, frequencies := tally.Finish()
	if len(e.data)%2 != 0 {
		e.data = append(e.data, 0)
	}
	t, extra := term{record: uint32(len(e.data)), docs: uint16(len(docs))}, oneIf(len(docs) > shortList)
	head := reserve[uint8](e, 2*extra+(3+extra)*len(docs), 1)
	narrow := head[2*extra+copy(head[2*extra:], asBytes(docs)):]
	var highest uint32
	for i, frequency := range frequencies {
		narrow[i], highest = uint8(min(frequency, math.MaxUint8)), max(highest, frequency)
	}
	if extra > 0 {
		ratios, lengths, lowest := narrow[len(docs):], e.table.lengths, uint32(math.MaxUint8)
		for i, doc := range docs {
			ratios[i] = kernel.EncodeRatio(lengths[doc], frequencies[i])
			lowest = min(lowest, uint32(ratios[i]))
		}
		view[bound](head, 1)[0] = bound{uint8(min(highest, math.MaxUint8)), uint8(lowest)}
	}
	if highest > math.MaxUint8 {
		t.record++
		copy(reserve[uint32](e, len(docs), 4), frequencies)
	}
	if isDense(len(docs), len(e.table.rows)) {
		e.encodeBitmap(docs)
	}
	e.encodePositions(positions)
	return t
}

func (e *recordEncoder) encodeBitmap(docs []uint16) {
	words := bitmapWords(len(e.table.rows))
	set := bitmap(reserve[uint64](e, words, 8))
	set.addAll(docs)
	ranks, before := reserve[uint16](e, words, 2), 0
	for i, word := range set {
		ranks[i] = uint16(before)
		before += bits.OnesCount64(word)
	}
}
