package index

import (
	"encoding/binary"
	"slices"

	"peersearch/index/internal/kernel"
)

// A term's positions come in blocks of blockSize:
//
//	count       uvarint
//	neighbours  if the list hasNeighbours, a neighbourByte for each position
//	firsts      uint32 for each block: its first position
//	offsets     uint32 for each block but the first: its distance from the first
//	blocks      for each that has more positions, a uint8 width and each one's
//	            distance from the last, bit-packed at that width
type positionList struct {
	count           int
	neighbours      []uint8
	firsts, offsets []uint32
	blocks          []byte // runs on to the end of the records, so that wide loads are safe
}

const blockSize = 128

// A positionBlock has room for what kernel.Unpack writes past a block's end.
type positionBlock [blockSize + kernel.UnpackSlack]uint32

func (s *segment) positionsOf(t term) positionList {
	if t.docs == 0 {
		return positionList{}
	}
	var unused postings
	c := s.read(t, &unused)
	count, size := binary.Uvarint(c.data[c.at:])
	c.at += size
	l := positionList{count: int(count)}
	if s.hasNeighbours(t.code, l.count) {
		l.neighbours = next[uint8](&c, l.count, 1)
	}
	blocks := blocksFor(l.count)
	table := next[uint32](&c, 2*blocks-1, 4)
	l.firsts, l.offsets = table[:blocks], table[blocks:]
	l.blocks = c.data[c.at:]
	return l
}

func (s *segment) occurrences(t term) int { return s.positionsOf(t).count }

// prefetchPositions starts fetching the first of a term's positions.
func (s *segment) prefetchPositions(t term) {
	var unused postings
	c := s.read(t, &unused)
	kernel.Prefetch(c.data[c.at:], min(1+int(t.docs)/16, 6))
}

func blocksFor(positions int) int { return (positions + blockSize - 1) / blockSize }

func (l *positionList) decode(block int, out *positionBlock) []uint32 {
	data, count := l.blocks, min(blockSize, l.count-block*blockSize)
	if block > 0 {
		data = data[l.offsets[block-1]:]
	}
	if out[0] = l.firsts[block]; count > 1 {
		kernel.Unpack(out[1:], count-1, data[1:], int(data[0]), out[0])
	}
	return out[:count]
}

func (l *positionList) startsBefore(block int, position uint32) bool {
	return block < len(l.firsts) && l.firsts[block] < position
}

// seek returns the first block that can hold positions from the given one on.
func (l *positionList) seek(position uint32) int {
	if position == 0 {
		return 0
	}
	block, starts := slices.BinarySearch(l.firsts, position)
	return max(block-kernel.OneIf(!starts), 0)
}

func (l *positionList) appendTo(positions []uint32, buf *positionBlock) []uint32 {
	for block := range l.firsts {
		positions = append(positions, l.decode(block, buf)...)
	}
	return positions
}

// neighbourByte holds four bits of each of the codes on either side of a word or pair.
func neighbourByte(before, after uint16) uint8 { return uint8(before<<4 | after&15) }

// hasNeighbours is true of long lists that can anchor a phrase. A common word
// never does: one of its pairs, or another of the phrase's words, is rarer.
func (s shape) hasNeighbours(code uint16, positions int) bool {
	return !s.isDraft() && positions >= int(s.frequent) && (code == gapCode || uint32(code) > s.common)
}

// wordsOf is how many words a term with the given code stands for.
func wordsOf(code uint16) uint32 { return 1 + uint32(kernel.OneIf(code == gapCode)) }
