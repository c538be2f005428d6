package index

import (
	"context"
	"errors"
	"io"
	"math"

	"peersearch/index/internal/kernel"
)

// A source is what a segment is made from: new documents, or older segments.
type source interface {
	documents() *docTable
	// counts has an entry for each word, in byte order: about how often it occurs.
	counts() []uint32
	// spell sets the code at each position of a cleared array, given each word's.
	spell(forward, codes []uint16)
	// word returns a word and its positions, ascending, valid until the next call.
	word(number int) ([]byte, []uint32)
}

// A writer turns sources into segments, and keeps its buffers between them.
type writer struct {
	limits  *limits
	draft   bool
	segment segment // everything but the records, which go out as they are made
	encoder recordEncoder
	ranking []keyed
	spare   []keyed
	codes   []uint16
	terms   []term
	pairs   inverter

	out     io.Writer
	written uint64
	crc     uint32
	err     error
}

const spillSize = 1 << 20

var errTooLarge = errors.New("the segment's lists exceed 8 GB")

func (w *writer) write(ctx context.Context, out io.Writer, from source) error {
	w.out, w.written, w.crc, w.err = out, 0, 0, nil
	s := &w.segment
	s.docTable = *from.documents()
	s.docAt, s.byID = kernel.NewDocMap(s.starts), s.docsByID()
	s.forward = zeroed(s.forward, int(s.positions()))
	s.dictionary.reset()
	w.encoder.start(s)

	w.assignCodes(from.counts())
	from.spell(s.forward, w.codes)
	w.terms = resize(w.terms, len(w.codes))[:0]
	for number, code := range w.codes {
		if word, positions := from.word(number); len(positions) > 0 {
			s.dictionary.add(word)
			w.terms = append(w.terms, w.record(ctx, positions, code))
		}
		if w.err != nil {
			return w.err
		}
	}
	s.fillSlots(w.terms)
	if !w.draft {
		w.writePairs(ctx)
	}
	w.writeColumns()
	return w.err
}

func (w *writer) assignCodes(counts []uint32) {
	w.ranking = resize(w.ranking, len(counts))
	for number, count := range counts {
		w.ranking[number] = keyed{uint64(^count), uint32(number)}
	}
	w.ranking, w.spare = sortByKey(w.ranking, w.spare)

	own, shared := w.limits.ownCodes, w.limits.sharedCodes
	s := &w.segment
	s.shape = shape{codes: uint32(min(len(counts), own) + 1), firstShared: uint32(own + 1)}
	if len(counts) > own {
		s.codes += uint32(shared)
	}
	if !w.draft {
		// The table of pairs must stay small beside a small segment.
		s.common, s.frequent = uint32(min(256, own, int(math.Sqrt(float64(s.positions())/16)))), uint32(w.limits.frequent)
	}
	w.codes = resize(w.codes, len(counts))
	for rank, word := range w.ranking {
		if rank >= own {
			rank = own + rank%shared
		}
		w.codes[word.value] = uint16(rank + 1)
	}
}

func (w *writer) record(ctx context.Context, positions []uint32, code uint16) term {
	e := &w.encoder
	if len(e.data) >= spillSize {
		whole := len(e.data) &^ 7
		w.emit(e.data[:whole])
		e.data = append(e.data[:0], e.data[whole:]...)
		w.err = errors.Join(w.err, ctx.Err())
	}
	if w.written+uint64(len(e.data)) >= maxRecords-8 {
		w.err = errTooLarge
	}
	return e.encode(positions, code, w.written)
}

// writePairs lists where each common word is followed by each other.
func (w *writer) writePairs(ctx context.Context) {
	s := &w.segment
	s.pairs = zeroed(s.pairs, int(s.common*s.common))
	var positions, numbers [4096]uint32
	eachBatch := func(use func(positions, numbers []uint32)) {
		for start := 0; start < len(s.forward)-1; start += len(positions) {
			n := findPairs(s.forward[start:min(start+len(positions)+1, len(s.forward))], uint32(start), s.shape, &positions, &numbers)
			use(positions[:n], numbers[:n])
		}
	}
	w.pairs.reset(len(s.pairs))
	eachBatch(func(_, numbers []uint32) { w.pairs.count(numbers) })
	w.pairs.allocate()
	eachBatch(w.pairs.place)
	for number := range s.pairs {
		if positions := w.pairs.positionsOf(number); len(positions) > 0 && w.err == nil {
			s.pairs[number] = w.record(ctx, positions, gapCode)
		}
	}
}

func findPairs(codes []uint16, start uint32, s shape, positions, numbers *[4096]uint32) int {
	n := 0
	for i, second := range codes[1:] {
		number, common := s.pairNumber(codes[i], second)
		positions[n&4095], numbers[n&4095] = start+uint32(i), number
		n += kernel.OneIf(common)
	}
	return n
}

func (w *writer) writeColumns() {
	t := trailer{shape: w.segment.shape, seed: w.segment.seed, magic: segmentMagic, version: segmentVersion}
	reserve[byte](&w.encoder, kernel.ReadSlack, 1)
	w.segment.records = w.encoder.data
	var padding [8]byte
	for i, c := range w.segment.columns() {
		if i > 0 { // The records have been going out since the first byte.
			t.columns[i].start = w.written
		}
		w.emit(c.bytes())
		t.columns[i].end = w.written
		w.emit(padding[:-w.written&7])
	}
	raw := asBytes([]trailer{t})
	w.emit(raw[:len(raw)-4])
	w.emit(asBytes([]uint32{w.crc}))
}

func (w *writer) emit(data []byte) {
	if w.err == nil {
		_, w.err = w.out.Write(data)
	}
	w.crc = checksum(w.crc, data)
	w.written += uint64(len(data))
}
