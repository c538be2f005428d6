package index

import (
	"bytes"
	"math"
	"slices"
	"strings"
)

// A candidate is a score's bits, a part and a document, from the top down.
// Scores are never negative, so their bits order as they do.
type candidate uint64

func (c candidate) score() float32 { return math.Float32frombits(uint32(c >> 32)) }

// best keeps the k best candidates offered.
type best struct {
	parts []part
	k     int
	heap  []candidate // once there are k, the worst is first
	floor float32     // no lower score can get in
}

func (b *best) start(parts []part, k int) { *b = best{parts: parts, k: k, heap: b.heap[:0]} }

func (b *best) place(c candidate) (*part, int) { return &b.parts[uint16(c>>16)], int(uint16(c)) }

// before reports whether x ranks above y.
func (b *best) before(x, y candidate) bool {
	if x>>32 != y>>32 {
		return x > y
	}
	return b.breakTie(x, y) < 0
}

func (b *best) breakTie(x, y candidate) int {
	xPart, xDoc := b.place(x)
	yPart, yDoc := b.place(y)
	if order := bytes.Compare(xPart.path(xDoc), yPart.path(yDoc)); order != 0 {
		return order
	}
	return compareIDs(&xPart.rows[xDoc].id, &yPart.rows[yDoc].id)
}

func (b *best) offer(score float32, part int, doc uint16) {
	c := candidate(math.Float32bits(score))<<32 | candidate(part)<<16 | candidate(doc)
	switch {
	case len(b.heap) < b.k:
		if b.heap = append(b.heap, c); len(b.heap) < b.k {
			return
		}
		for i := b.k/2 - 1; i >= 0; i-- {
			b.sink(i, b.heap[i])
		}
	case b.before(c, b.heap[0]):
		b.sink(0, c)
	}
	b.floor = b.heap[0].score()
}

func (b *best) sink(at int, c candidate) {
	heap := b.heap
	for child := 2*at + 1; child < len(heap); at, child = child, 2*child+1 {
		if child+1 < len(heap) && b.before(heap[child], heap[child+1]) {
			child++
		}
		if !b.before(c, heap[child]) {
			break
		}
		heap[at] = heap[child]
	}
	heap[at] = c
}

func (b *best) hits() []Hit {
	slices.SortFunc(b.heap, func(x, y candidate) int { return 1 - 2*oneIf(b.before(x, y)) })
	size := 0
	for _, c := range b.heap {
		p, doc := b.place(c)
		size += len(p.path(doc))
	}
	var paths strings.Builder // one allocation for them all
	paths.Grow(size)
	hits := make([]Hit, len(b.heap))
	for i, c := range b.heap {
		p, doc := b.place(c)
		start := paths.Len()
		paths.Write(p.path(doc))
		hits[i] = Hit{p.rows[doc].id, paths.String()[start:], c.score()}
	}
	return hits
}
