package index

import (
	"math"
	"math/bits"

	"peersearch/index/internal/kernel"
)

// A term's record starts at a multiple of 4, and each array is aligned to its
// element's size:
//
//	champions    if the list is long: its best documents, best first
//	bounds       if it is not short: two uint8 arrays, see the type
//	docs         unless it is dense, uint32 for each document, ascending
//	bits, ranks  if it is dense: a bitmap of the documents, and for each of its
//	             words a uint32 count of the documents before it
//	firsts       if it is dense, uint32 for each block: its first document
//	exact        two uint8 arrays like the bounds, for each document
//	wide         if any frequency is over 255, uint32 for each: the frequency
//	positions    see positions.go
//
// A draft has nothing to prune by: no champions, bounds or ratios.
//
// Nothing but the positions is compressed, and the term alone says where each
// array is: we spend memory to skip decoding, and to fetch it all at once.
const (
	// shortList is the most documents that are quicker to score than to prune.
	shortList = 12
	// postingBlock is how many documents share a bound.
	postingBlock = kernel.MaskWidth
	// longList is the most documents that need no champions.
	longList      = 2 * postingBlock
	championCount = 16
)

// bounds cap scores under any average length, and so whatever the cluster's
// statistics are. Each stands for one document or for several.
type bounds struct {
	frequencies []uint8 // the highest, or 255 if it is more
	ratios      []uint8 // the lowest length ÷ frequency, rounded down
}

// A champion is one of the documents that score best under the segment's own
// statistics. Under any others it still says how high the best must score.
type champion struct{ doc, frequency, length uint32 }

// postings are the documents of one segment that hold a word or a phrase, and
// how often. Those worked out for a query have only wide frequencies.
type postings struct {
	docSet
	count         int
	ranks, firsts []uint32
	champions     []champion
	bounds        bounds // of each block, then of the whole list
	exact         bounds
	wide          []uint32
}

func isDense(docs, segmentDocs int) bool { return docs > 32 && docs*64 >= segmentDocs }

// A cursor goes through a record's arrays in turn.
type cursor struct {
	data []byte
	at   int
}

func next[T any](c *cursor, count, alignment int) []T {
	start := (c.at + alignment - 1) &^ (alignment - 1)
	c.at = start + count*sizeOf[T]()
	return view[T](c.data[start:], count)
}

// read points p at a term's documents without touching them, and returns
// where its positions start.
func (s *segment) read(t term, p *postings) cursor {
	c := cursor{s.records, t.offset()}
	s.layOut(&c, t, p)
	return c
}

func (s *segment) layOut(c *cursor, t term, p *postings) {
	*p = postings{count: int(t.docs)}
	pruned := p.count > shortList && !s.isDraft()
	if pruned {
		if p.count > longList {
			p.champions = next[champion](c, championCount, 4)
		}
		p.bounds = bounds{next[uint8](c, p.blocks()+1, 1), next[uint8](c, p.blocks()+1, 1)}
	}
	if isDense(p.count, len(s.rows)) {
		words := bitmapWords(len(s.rows))
		p.bits, p.ranks, p.firsts = next[uint64](c, words, 8), next[uint32](c, words, 4), next[uint32](c, p.blocks(), 4)
	} else {
		p.docs = next[uint32](c, p.count, 4)
	}
	p.exact.frequencies = next[uint8](c, p.count, 1)
	if pruned {
		p.exact.ratios = next[uint8](c, p.count, 1)
	}
	if t.isWide() {
		p.wide = next[uint32](c, p.count, 4)
	}
}

func (p *postings) blocks() int { return (p.count + postingBlock - 1) / postingBlock }

// block returns the range of a block's places in the list.
func (p *postings) block(number int) (first, end int) {
	return number * postingBlock, min((number+1)*postingBlock, p.count)
}

// prefetch starts fetching the beginning of what matching reads, and what ranking does.
func (p *postings) prefetch(matching, ranking bool) {
	const lines = 4 // by when the processor has noticed the pattern
	switch {
	case ranking && p.champions != nil:
		kernel.Prefetch(p.champions, lines)
		kernel.Prefetch(p.bounds.frequencies, lines)
		kernel.Prefetch(p.bounds.ratios, lines)
	case ranking && p.count > 0:
		p.prefetchBlock(0)
	}
	if matching {
		kernel.Prefetch(p.bits, lines)
		kernel.Prefetch(p.docs, lines)
	}
}

func (p *postings) prefetchBlock(number int) {
	first, end := p.block(number)
	if p.exact.ratios != nil {
		kernel.Prefetch(p.exact.frequencies[first:end], 2)
		kernel.Prefetch(p.exact.ratios[first:end], 2)
	}
	if p.firsts != nil {
		kernel.Prefetch(p.bits[p.firsts[number]>>6:], 2)
	} else {
		kernel.Prefetch(p.docs[first:end], 4)
	}
}

// whole has a bit for each of a block's documents.
func (p *postings) whole(block int) uint64 {
	first, end := p.block(block)
	return 1<<(end-first) - 1
}

// chooseDocs copies out those of a block's documents that have a bit in chosen,
// and says how many. It may leave out any that are not among some, unless that is nil.
func (p *postings) chooseDocs(out []uint32, block int, chosen uint64, among bitmap) int {
	switch {
	case p.firsts == nil:
		return choose(out, p.docs[block*postingBlock:], chosen)
	case among == nil:
		among = p.bits
	}
	return kernel.Select(out, p.bits, among, p.firsts[block], chosen)
}

func (p *postings) chooseFrequencies(out []uint32, block int, chosen uint64) {
	if p.wide != nil {
		choose(out, p.wide[block*postingBlock:], chosen)
	} else {
		choose(out, p.exact.frequencies[block*postingBlock:], chosen)
	}
}

func choose[T uint8 | uint32](out []uint32, values []T, chosen uint64) (n int) {
	if chosen == math.MaxUint64 {
		to := (*[postingBlock]uint32)(out)
		for i, value := range (*[postingBlock]T)(values) {
			to[i] = uint32(value)
		}
		return postingBlock
	}
	for ; chosen != 0; chosen &= chosen - 1 {
		out[n] = uint32(values[bits.TrailingZeros64(chosen)])
		n++
	}
	return n
}

// A blockSpace has room for a block's documents and frequencies.
type blockSpace struct {
	docs, frequencies [postingBlock + kernel.SelectSlack]uint32
}

// each calls use with all the documents and their frequencies, a block at a time.
func (p *postings) each(space *blockSpace, use func(docs, frequencies []uint32)) {
	for block := range p.blocks() {
		n := p.chooseDocs(space.docs[:], block, p.whole(block), nil)
		p.chooseFrequencies(space.frequencies[:], block, p.whole(block))
		use(space.docs[:n], space.frequencies[:n])
	}
}

// frequencies sets out[i] to the frequency in docs[i], which is 0 if absent.
func (p *postings) frequencies(docs, out []uint32) {
	if p.count == 0 {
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
		pick(p.exact.frequencies, out)
	}
}

// pick replaces each place, counted from 1, by its value, and leaves 0 alone.
func pick[T uint8 | uint32](values []T, places []uint32) {
	for i, place := range places {
		present := uint32(int32(-place) >> 31)
		places[i] = uint32(values[(place-1)&present]) & present
	}
}
