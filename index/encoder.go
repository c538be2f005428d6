package index

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"

	"peersearch/index/internal/kernel"
)

// A recordEncoder appends records to data, whose start must be aligned to 8.
type recordEncoder struct {
	data    []byte
	segment *segment // needs its documents, shape and forward array
	scorer  scorer

	docs, frequencies, lengths []uint32
	list                       postings
}

func (e *recordEncoder) start(s *segment) {
	room := len(s.rows) + 1
	e.data, e.segment = e.data[:0], s
	e.scorer = (&Stats{Documents: int64(len(s.rows)), Words: s.wordCount()}).scorer()
	e.docs, e.frequencies, e.lengths = resize(e.docs, room), resize(e.frequencies, room), resize(e.lengths, room)
}

func reserve[T any](e *recordEncoder, count, alignment int) []T {
	start := (len(e.data) + alignment - 1) &^ (alignment - 1)
	e.data = append(e.data, make([]byte, start+count*sizeOf[T]()-len(e.data))...)
	return view[T](e.data[start:], count)
}

// encode appends the record for some positions, and returns its term, given
// how many bytes of records came before data.
func (e *recordEncoder) encode(positions []uint32, code uint16, before uint64) term {
	tally := kernel.Tally{Docs: e.docs, Ends: e.frequencies}
	tally.Add(positions, e.segment.docAt)
	docs, frequencies := tally.Finish()
	wide := len(positions)-len(docs) >= math.MaxUint8 && slices.Max(frequencies) > math.MaxUint8

	// Dense lists take the most: 12 bytes of bits and ranks for each document, and 7 besides.
	start, most := (len(e.data)+3)&^3, 20*len(docs)+championCount*sizeOf[champion]()+64
	t, p := newTerm(before+uint64(start), wide, len(docs), code), &e.list
	c := cursor{slices.Grow(e.data, most)[:len(e.data)+most], start}
	e.segment.layOut(&c, t, p)
	clear(c.data[len(e.data):c.at])
	e.data = c.data[:c.at]

	copy(p.docs, docs)
	copy(p.wide, frequencies)
	for i, frequency := range frequencies {
		p.exact.frequencies[i] = uint8(min(frequency, math.MaxUint8))
	}
	if p.bits != nil {
		p.bits.addAll(docs)
		p.bits.rank(p.ranks)
		for block := range p.firsts {
			p.firsts[block] = docs[block*postingBlock]
		}
	}
	if p.exact.ratios != nil {
		e.encodeBounds(p, docs, frequencies)
	}
	e.encodePositions(positions, code)
	return t
}

func (e *recordEncoder) encodeBounds(p *postings, docs, frequencies []uint32) {
	all, lengths := e.segment.lengths, e.lengths[:len(docs)]
	for i, doc := range docs {
		lengths[i] = all[doc]
		p.exact.ratios[i] = kernel.EncodeRatio(lengths[i], frequencies[i])
	}
	enclose := func(at int, in bounds, first, end int) {
		p.bounds.frequencies[at], p.bounds.ratios[at] = slices.Max(in.frequencies[first:end]), slices.Min(in.ratios[first:end])
	}
	for block := range p.blocks() {
		first, end := p.block(block)
		enclose(block, p.exact, first, end)
	}
	enclose(p.blocks(), p.bounds, 0, p.blocks())
	if p.champions == nil {
		return
	}
	var scores [championCount]float32
	for i, doc := range docs {
		at, earned := championCount-1, kernel.Score(1, frequencies[i], e.scorer.norm(lengths[i]))
		if earned <= scores[at] {
			continue
		}
		for ; at > 0 && scores[at-1] < earned; at-- {
			scores[at], p.champions[at] = scores[at-1], p.champions[at-1]
		}
		scores[at], p.champions[at] = earned, champion{doc, frequencies[i], lengths[i]}
	}
}

func (e *recordEncoder) encodePositions(positions []uint32, code uint16) {
	e.data = binary.AppendUvarint(e.data, uint64(len(positions)))
	if e.segment.hasNeighbours(code, len(positions)) {
		neighbours, forward, words := reserve[uint8](e, len(positions), 1), e.segment.forward, wordsOf(code)
		for i, position := range positions {
			neighbours[i] = neighbourByte(forward[position-1], forward[position+words])
		}
	}
	blocks := blocksFor(len(positions))
	entries := len(reserve[uint32](e, 2*blocks-1, 4))
	table, start := len(e.data)-4*entries, len(e.data)
	for block := range blocks {
		binary.NativeEndian.PutUint32(e.data[table+4*block:], positions[block*blockSize])
		if block > 0 {
			binary.NativeEndian.PutUint32(e.data[table+4*(blocks+block-1):], uint32(len(e.data)-start))
		}
		e.data = appendBlock(e.data, positions[block*blockSize:min((block+1)*blockSize, len(positions))])
	}
}

func appendBlock(data []byte, positions []uint32) []byte {
	if len(positions) == 1 {
		return data
	}
	var differences [blockSize]uint32
	var all uint32
	for i, position := range positions[1:] {
		differences[i%blockSize] = position - positions[i]
		all |= position - positions[i]
	}
	width := bits.Len32(all)
	return kernel.Pack(append(data, uint8(width)), differences[:len(positions)-1], width)
}
