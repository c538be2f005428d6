package index

import (
	"encoding/binary"
	"sort"

	"peersearch/index/internal/kernel"
)

// A term's positions come in blocks of blockSize:
//
//	count       uvarint
//	neighbours  if the list hasNeighbours, a neighbourByte for each position
//	offsets     uint32 for each block but the first: its distance from the first
//	blocks      uint32 first position; then, if there are more, a uint8 width and
//	            each one's distance from the last, bit-packed at that width
type positionList struct {
	count      int
	neighbours []uint8
	offsets    []uint32
	blocks     []byte // runs on to the end of the records, so that wide loads are safe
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
	if l.count > blockSize {
		l.offsets = next[uint32](&c, (l.count-1)/blockSize, 4)
	}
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

func (l *positionList) blockCount() int { return (l.count + blockSize - 1) / blockSize }

func (l *positionList) bytesOf(block int) []byte {
	if block == 0 {
		return l.blocks
	}
	return l.blocks[l.offsets[block-1]:]
}

func (l *positionList) first(block int) uint32 { return binary.LittleEndian.Uint32(l.bytesOf(block)) }

func (l *positionList) decode(block int, out *positionBlock) []uint32 {
	data, count := l.bytesOf(block), min(blockSize, l.count-block*blockSize)
	out[0] = binary.LittleEndian.Uint32(data)
	if count > 1 {
		kernel.Unpack(out[1:], count-1, data[5:], int(data[4]), out[0])
	}
	return out[:count]
}

// seek returns the first block that can hold positions from the given one on.
func (l *positionList) seek(position uint32) int {
	if position == 0 {
		return 0
	}
	return sort.Search(len(l.offsets), func(i int) bool { return l.first(i+1) > position })
}

func (l *positionList) appendTo(positions []uint32, buf *positionBlock) []uint32 {
	for block := range l.blockCount() {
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
