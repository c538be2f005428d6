package index

import (
	"encoding/binary"
	"math"
	"math/bits"

	"peersearch/index/internal/kernel"
)

// A term's record, each array aligned to its element's size:
//
//	uvarint      occurrences × 2, plus 1 if frequencies are wide
//	frequencies  one for each document: uint8, or uint32 if wide
//	docs         uint16 for each document, ascending
//	bounds       if there are more than boundSpan documents: one for the whole
//	             list, then one for each boundSpan of them
//	bits, ranks  if the list is dense: a bitmap of the documents, and for each
//	             of its words a uint16 count of the documents before it
//	positions    see positions.go
//
// Nothing but the positions is compressed: we spend memory to skip decoding.

// boundSpan is how many documents share one bound.
const boundSpan = 32

// A bound caps the scores of some documents under any average length, so it
// holds whatever the cluster's statistics are. See scorer.cost.
type bound struct {
	inverseFrequency   float32 // the least 1/frequency
	lengthPerFrequency float32 // the least length/frequency
}

// postings are the documents of one segment that hold a word or a phrase, and
// how often. Those worked out for a query have docs and wide alone.
type postings struct {
	docs   []uint16
	narrow []uint8
	wide   []uint32
	bounds []bound
	bits   bitmap
	ranks  []uint16
}

func isDense(docs, segmentDocs int) bool { return docs > boundSpan && docs*32 >= segmentDocs }

func boundCount(docs int) int {
	if docs <= boundSpan {
		return 0
	}
	return 1 + (docs+boundSpan-1)/boundSpan
}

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

func (s *segment) occurrences(t term) int {
	if t.docs == 0 {
		return 0
	}
	header, _ := binary.Uvarint(s.records[t.record:])
	return int(header >> 1)
}

// read points p at a term's documents, and returns its positions.
func (s *segment) read(t term, p *postings) positionList {
	*p = postings{}
	docs := int(t.docs)
	if docs == 0 {
		return positionList{}
	}
	header, size := binary.Uvarint(s.records[t.record:])
	c := cursor{s.records, int(t.record) + size}
	if header&1 == 0 {
		p.narrow = next[uint8](&c, docs, 1)
	} else {
		p.wide = next[uint32](&c, docs, 4)
	}
	p.docs = next[uint16](&c, docs, 2)
	p.bounds = next[bound](&c, boundCount(docs), 4)
	if isDense(docs, len(s.rows)) {
		words := bitmapWords(len(s.rows))
		p.bits = next[uint64](&c, words, 8)
		p.ranks = next[uint16](&c, words, 2)
	}
	return readPositions(&c, int(header>>1))
}

func (s *segment) positionsOf(t term) positionList {
	var unused postings
	return s.read(t, &unused)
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

// tally counts ascending positions by document. docs and frequencies need room
// for one more than the documents found, and are returned cut to size.
func tally(positions []uint32, docAt, docs []uint16, frequencies []uint32) ([]uint16, []uint32) {
	t := kernel.Tally{Docs: docs, Ends: frequencies}
	t.Add(positions, docAt)
	return t.Finish()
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

// encode appends the record for some positions, and says how many documents they are in.
func (e *recordEncoder) encode(positions []uint32) uint16 {
	docs, frequencies := tally(positions, e.docAt, e.docs, e.frequencies)
	var highest uint32
	for _, frequency := range frequencies {
		highest |= frequency
	}
	if highest <= math.MaxUint8 {
		e.data = binary.AppendUvarint(e.data, uint64(len(positions))<<1)
		for _, frequency := range frequencies {
			e.data = append(e.data, uint8(frequency))
		}
	} else {
		e.data = binary.AppendUvarint(e.data, uint64(len(positions))<<1|1)
		copy(reserve[uint32](e, len(docs), 4), frequencies)
	}
	copy(reserve[uint16](e, len(docs), 2), docs)
	if len(docs) > boundSpan {
		fillBounds(reserve[bound](e, boundCount(len(docs)), 4), docs, frequencies, e.table.lengths)
	}
	if isDense(len(docs), len(e.table.rows)) {
		e.encodeBitmap(docs)
	}
	e.encodePositions(positions)
	return uint16(len(docs))
}

func fillBounds(bounds []bound, docs []uint16, frequencies, lengths []uint32) {
	// Positive floats order as their bits do, and integer minima need no branch.
	wholeFrequency, wholeRatio := uint32(0), uint32(math.MaxUint32)
	for block := range bounds[1:] {
		frequency, ratio := uint32(0), uint32(math.MaxUint32)
		for i := block * boundSpan; i < min((block+1)*boundSpan, len(docs)); i++ {
			frequency = max(frequency, frequencies[i])
			ratio = min(ratio, math.Float32bits(float32(lengths[docs[i]])/float32(frequencies[i])))
		}
		bounds[block+1] = bound{1 / float32(frequency), math.Float32frombits(ratio)}
		wholeFrequency, wholeRatio = max(wholeFrequency, frequency), min(wholeRatio, ratio)
	}
	bounds[0] = bound{1 / float32(wholeFrequency), math.Float32frombits(wholeRatio)}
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
