package index

import (
	"encoding/binary"
	"math/bits"
	"sort"

	"peersearch/index/internal/kernel"
)

// A term's positions come in blocks of blockSize:
//
//	count    uvarint
//	offsets  uint32 for each block but the first: its distance from the first
//	blocks   uint32 first position; then, if there are more, a uint8 width and
//	         the differences between neighbours, bit-packed at that width
type positionList struct {
	count   int
	offsets []uint32
	blocks  []byte // runs on to the end of the records, so that wide loads are safe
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
	offsets := next[uint32](&c, int(count-1)/blockSize, 4)
	return positionList{int(count), offsets, c.data[c.at:]}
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

func (e *recordEncoder) encodePositions(positions []uint32) {
	laterBlocks := (len(positions) - 1) / blockSize
	e.data = binary.AppendUvarint(e.data, uint64(len(positions)))
	reserve[uint32](e, laterBlocks, 4)
	start := len(e.data)
	for block := range laterBlocks + 1 {
		if block > 0 {
			binary.NativeEndian.PutUint32(e.data[start-4*(laterBlocks-block+1):], uint32(len(e.data)-start))
		}
		e.data = appendBlock(e.data, positions[block*blockSize:min((block+1)*blockSize, len(positions))])
	}
}

func appendBlock(data []byte, positions []uint32) []byte {
	data = binary.LittleEndian.AppendUint32(data, positions[0])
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
