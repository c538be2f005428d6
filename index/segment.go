package index

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"sync/atomic"
	"unsafe"

	"peersearch/index/internal/kernel"
)

// A segment is an immutable index of some documents. The same bytes serve on
// disk and, mapped, in memory:
//
//	columns   flat arrays in the machine's byte order, each at a multiple of 8
//	trailer   see the type; its last field is a CRC-32C of all before it
//
// Segments are only a cache, so any change to these bytes or to the word rules
// just raises segmentVersion, and older segments are built again.
type segment struct {
	docTable
	dictionary
	shape
	records []byte   // each word's and pair's documents and positions; see postings.go
	pairs   []term   // common × common, by the two words' codes
	forward []uint16 // the code of the word at each position
	docAt   kernel.DocMap
	byID    []uint32 // see docsByID

	references atomic.Int32
	file       *segmentFile // nil if it lives on the heap
}

// A word's code is its rank by frequency, from 1. Rare words share codes, so a
// match on a shared code has to be confirmed in the word's own positions.
const gapCode = 0

type shape struct {
	codes       uint32 // every code is lower
	common      uint32 // words with codes up to this one have pair lists
	firstShared uint32 // codes from this one on stand for several words
	frequent    uint32 // lists of this many positions describe their neighbours
}

// A draft is a segment that answers rightly, but lacks what makes the hardest
// queries quick. New documents go into drafts, since merges soon rewrite them.
func (s shape) isDraft() bool { return s.frequent == 0 }

func (s shape) isShared(code uint16) bool { return uint32(code) >= s.firstShared }

const (
	segmentVersion = 4
	segmentMagic   = 0x7367_6573_7265_6570 // "peersegs" on little-endian machines
	columnCount    = 16
)

type trailer struct {
	columns [columnCount]struct{ start, end uint64 }
	shape   shape
	seed    uint64
	magic   uint64
	version uint32
	_       uint32 // the checksum
}

// A column is one of a segment's arrays, seen as bytes.
type column interface {
	bytes() []byte
	point(at []byte)
}

type columnOf[T any] struct{ slice *[]T }

func (c columnOf[T]) bytes() []byte   { return asBytes(*c.slice) }
func (c columnOf[T]) point(at []byte) { *c.slice = view[T](at, len(at)/sizeOf[T]()) }

func col[T any](slice *[]T) column { return columnOf[T]{slice} }

// columns lists the arrays in the order in which they are stored.
func (s *segment) columns() [columnCount]column {
	return [...]column{
		col(&s.records), col(&s.pairs), col(&s.forward), col((*[]kernel.DocStarts)(&s.docAt)), col(&s.byID),
		col(&s.slotOf), col(&s.wordEnds), col(&s.words), col(&s.overlaps), col(&s.slots),
		col(&s.rows), col(&s.starts), col(&s.lengths), col(&s.paths), col(&s.foldedPaths), col(&s.marks),
	}
}

var (
	errOutdated = errors.New("written by another version")
	errDamaged  = errors.New("damaged")
)

func checksum(crc uint32, data []byte) uint32 {
	return crc32.Update(crc, crc32.MakeTable(crc32.Castagnoli), data)
}

// readSegment checks all of data, and points a segment into it.
func readSegment(data []byte) (*segment, error) {
	if body := len(data) - 4; body < 0 || binary.NativeEndian.Uint32(data[body:]) != checksum(0, data[:body]) {
		return nil, errDamaged
	}
	return viewSegment(data)
}

// viewSegment is readSegment for bytes just written: it leaves their pages untouched.
func viewSegment(data []byte) (*segment, error) {
	body := len(data) - sizeOf[trailer]()
	if body < 0 || body%8 != 0 {
		return nil, errDamaged
	}
	t := view[trailer](data[body:], 1)[0]
	switch {
	case t.magic != segmentMagic:
		return nil, errDamaged
	case t.version != segmentVersion:
		return nil, errOutdated
	}
	s := &segment{shape: t.shape, dictionary: dictionary{seed: t.seed}}
	for i, c := range s.columns() {
		at := t.columns[i]
		if at.start > at.end || at.end > uint64(body) || at.start%8 != 0 {
			return nil, errDamaged
		}
		c.point(data[at.start:at.end])
	}
	if docs := len(s.rows); len(s.starts) != docs+1 || len(s.lengths) != docs || len(s.byID) <= docs || len(s.forward) != int(s.positions()) {
		return nil, errDamaged
	}
	return s, nil
}

func (s *segment) byteCount() (count int64) {
	for _, c := range s.columns() {
		count += int64(len(c.bytes()))
	}
	return count
}

func (s *segment) retain() { s.references.Add(1) }

func (s *segment) release() {
	if s.references.Add(-1) == 0 && s.file != nil {
		s.file.close()
	}
}

// pair returns the term for two words in a row, if both are common.
func (s *segment) pair(first, second uint16) (term, bool) {
	number, ok := s.pairNumber(first, second)
	if !ok {
		return term{}, false
	}
	return s.pairs[number], true
}

func (s shape) pairNumber(first, second uint16) (uint32, bool) {
	a, b := uint32(first)-1, uint32(second)-1
	return a*s.common + b, max(a, b) < s.common
}

func sizeOf[T any]() int {
	var value T
	return int(unsafe.Sizeof(value))
}

// view sees the start of data as count values, which must hold no pointers.
func view[T any](data []byte, count int) []T {
	if count == 0 {
		return nil
	}
	_ = data[count*sizeOf[T]()-1]
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(data))), count)
}

func asBytes[T any](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*sizeOf[T]())
}

// resize returns count values of no particular content, in buf if it is large enough.
func resize[T any](buf []T, count int) []T {
	if cap(buf) < count {
		return make([]T, count, count+count/8)
	}
	return buf[:count]
}

func zeroed[T any](buf []T, count int) []T {
	buf = resize(buf, count)
	clear(buf)
	return buf
}
