package index

import (
	"bytes"
	"math"
	"slices"
	"strings"

	"peersearch/index/internal/kernel"
)

// A candidate is a score's bits, then a document's number in the snapshot.
// Scores are never negative, so their bits order as they do.
type candidate uint64

func (c candidate) score() float32 { return math.Float32frombits(uint32(c >> 32)) }

// best keeps the k best candidates offered. It breaks ties as late as it can,
// since that means fetching paths.
type best struct {
	parts []part
	k     int
	kept  []candidate
	floor float32 // no lower score can get in
	// cutoff is the k-th best as of the last trim, if there were so many.
	cutoff    candidate
	hasCutoff bool
	// leaders are the highest scores' bits, falling. They keep the floor
	// current between trims, if k is small enough.
	leaders [32]uint32
}

func (b *best) start(parts []part, k int) {
	*b = best{parts: parts, k: min(k, math.MaxInt32/4), kept: b.kept[:0]}
}

func (b *best) offer(score float32, doc uint32) {
	bits := math.Float32bits(score)
	c := candidate(bits)<<32 | candidate(doc)
	if b.hasCutoff && score == b.cutoff.score() && b.breakTie(c, b.cutoff) > 0 {
		return
	}
	if b.k <= len(b.leaders) {
		above := uint32(math.MaxUint32)
		for i, leader := range b.leaders[:b.k] {
			b.leaders[i], above = max(leader, min(above, bits)), leader
		}
		b.floor = max(b.floor, math.Float32frombits(b.leaders[b.k-1]))
	}
	if b.kept = append(b.kept, c); len(b.kept) >= 2*b.k+256 {
		b.trim()
	}
}

// trim sorts the candidates, best first, and keeps k.
func (b *best) trim() {
	floor, n := candidate(math.Float32bits(b.floor))<<32, 0
	for _, c := range b.kept {
		b.kept[n] = c
		n += kernel.OneIf(c >= floor)
	}
	kept := b.kept[:n]
	slices.Sort(kept)
	slices.Reverse(kept)
	if len(kept) <= 2*len(b.leaders) {
		for _, c := range kept {
			p, doc := b.place(c)
			p.prefetchRow(doc)
		}
	}
	for start, end := 0, 1; start < min(len(kept), b.k); start, end = end, end+1 {
		for end < len(kept) && kept[end]>>32 == kept[start]>>32 {
			end++
		}
		if end-start > 1 {
			slices.SortFunc(kept[start:end], b.breakTie)
		}
	}
	if b.kept = kept[:min(len(kept), b.k)]; len(b.kept) == b.k {
		b.cutoff, b.hasCutoff = b.kept[b.k-1], true
		b.floor = b.cutoff.score()
	}
}

func (b *best) place(c candidate) (*part, int) {
	low, high := 0, len(b.parts)
	for high-low > 1 {
		if middle := (low + high) / 2; b.parts[middle].first <= uint32(c) {
			low = middle
		} else {
			high = middle
		}
	}
	return &b.parts[low], int(uint32(c) - b.parts[low].first)
}

func (b *best) breakTie(x, y candidate) int {
	xPart, xDoc := b.place(x)
	yPart, yDoc := b.place(y)
	if order := bytes.Compare(xPart.path(xDoc), yPart.path(yDoc)); order != 0 {
		return order
	}
	return compareIDs(&xPart.rows[xDoc].id, &yPart.rows[yDoc].id)
}

func (b *best) hits() []Hit {
	b.trim()
	hits, size := make([]Hit, len(b.kept)), 0
	for _, c := range b.kept {
		p, doc := b.place(c)
		size += len(p.path(doc))
	}
	var paths strings.Builder // one allocation for them all
	paths.Grow(size)
	for i, c := range b.kept {
		p, doc := b.place(c)
		start := paths.Len()
		paths.Write(p.path(doc))
		hits[i] = Hit{p.rows[doc].id, paths.String()[start:], c.score()}
	}
	return hits
}
