package index

import (
	"math"
	"math/bits"

	"peersearch/index/internal/kernel"
)

// A blockPick has a bit for each of a block's documents that may rank.
type blockPick struct {
	block  int
	chosen uint64
}

// drive scores those of e's documents that can reach the floor, given the most
// that they earn in e and in later lists.
func (r *ranker) drive(f *field, e *earner) {
	var later float32
	for _, other := range r.later {
		later += other.ceiling
	}
	stride := 1
	if r.best.floor > 0 {
		stride = len(r.picks) / 2
	}
	for block := 0; block < e.blocks(); stride = min(2*stride, len(r.picks)) {
		needed := r.best.floor*slack - later
		if needed > e.ceiling {
			return
		}
		var picks []blockPick
		picks, block = r.promising(e, block, stride, needed)
		n, among := 0, r.narrow(f, e, picks, e.ceiling-needed)
		for _, p := range picks {
			if f.unscored == nil {
				e.chooseFrequencies(r.counts[n:], p.block, p.chosen)
			}
			n += e.chooseDocs(r.docs[n:], p.block, p.chosen, among)
		}
		if f.unscored == nil {
			r.scoreAlone(f, e, r.docs[:n], r.counts[:n])
			continue
		}
		docs := f.unscored.keep(r.docs[:], r.keepAccompanied(r.docs[:n], e.ceiling-needed, later))
		for _, doc := range docs {
			f.unscored.remove(doc)
		}
		r.scoreAll(f, docs)
	}
}

// promising picks the documents that may earn what is needed in e, without
// looking up their lengths. It goes on from a block until stride blocks have
// had some chance, and returns the next.
func (r *ranker) promising(e *earner, block, stride int, needed float32) (picks []blockPick, next int) {
	picks = r.picks[:0]
	if needed <= 0 || !e.prunes() {
		for next = block; next < min(block+stride, e.blocks()); next++ {
			picks = append(picks, blockPick{next, e.whole(next)})
		}
		return picks, next
	}
	limit := e.weight/needed - 1
	if e.wide != nil { // A frequency of 255 may stand for any higher one.
		limit += r.scorer.base / math.MaxUint8
	}
	within := func(b *bounds, first, end int) uint64 {
		return kernel.Within(b.frequencies[first:end], b.ratios[first:end], r.scorer.base, r.scorer.perWord, limit)
	}
	for next = block; next < e.blocks() && len(picks) < stride; {
		block, next = next, min(next+kernel.MaskWidth, e.blocks())
		for passed := within(&e.bounds, block, next); passed != 0; passed &= passed - 1 {
			found := block + bits.TrailingZeros64(passed)
			if len(picks) == stride {
				next = found
				break
			}
			picks = append(picks, blockPick{block: found})
			e.prefetchBlock(found)
		}
	}
	n := 0
	for _, p := range picks {
		first, end := e.block(p.block)
		picks[n] = blockPick{p.block, within(&e.exact, first, end)}
		n += kernel.OneIf(picks[n].chosen != 0)
	}
	return picks[:n], next
}

// narrow returns a set that has all those of a dense list's picks that are
// unscored and could pass keepAccompanied. Where later lists are dense too, it
// rules most out 64 at a time.
func (r *ranker) narrow(f *field, e *earner, picks []blockPick, spare float32) bitmap {
	if e.bits == nil || len(r.later) == 0 || len(picks) == 0 {
		return f.unscored
	}
	first, end := int(e.firsts[picks[0].block]>>6), len(e.bits)
	if after := picks[len(picks)-1].block + 1; after < e.blocks() {
		end = int(e.firsts[after]>>6) + 1
	}
	if end-first > 4*postingBlock*len(picks) {
		return f.unscored
	}
	r.company = resize(r.company, len(e.bits))
	var inSome bitmap
	for _, other := range r.later {
		switch {
		case other.bits == nil:
			continue
		case inSome == nil:
			inSome = other.bits[first:end]
		default:
			kernel.Or(r.company[first:end], inSome, other.bits[first:end])
			inSome = r.company[first:end]
		}
		if spare -= other.ceiling; spare < 0 {
			kernel.And(r.company[first:end], inSome, f.unscored[first:end])
			return r.company
		}
	}
	return f.unscored
}

// keepAccompanied drops, in place, the documents that are missing from later
// lists whose ceilings add up to more than spare. That needs no lengths or frequencies.
func (r *ranker) keepAccompanied(docs []uint32, spare, later float32) []uint32 {
	if spare >= later {
		return docs
	}
	unit := later / (1 << 24) // Whole numbers subtract without branches.
	room := r.room[:len(docs)]
	for i := range room {
		room[i] = int32(spare/unit) + 1
	}
	for _, other := range r.later {
		docs = docs[:charge(docs, room, other.docSet, int32(other.ceiling/unit), r.counts[:])]
	}
	return docs
}

// charge takes a cost from the room of each document that a set lacks, keeps in
// place those that can pay, and says how many. places is scratch.
func charge(docs []uint32, room []int32, set docSet, cost int32, places []uint32) (n int) {
	room, places = room[:len(docs)], places[:len(docs)]
	keep := func(i int, lacks bool) {
		left := room[i] - cost&-int32(kernel.OneIf(lacks))
		docs[n], room[n] = docs[i], left
		n += kernel.OneIf(left >= 0)
	}
	if set.isListed() {
		kernel.Locate(set.docs, docs, places)
		for i, place := range places {
			keep(i, place == 0)
		}
		return n
	}
	for i, doc := range docs {
		keep(i, !set.bits.has(doc))
	}
	return n
}
