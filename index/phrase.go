package index

import (
	"math"
	"slices"

	"peersearch/index/internal/kernel"
	"peersearch/index/query"
)

// A phrase finds its words in a row without intersecting lists. It decodes the
// positions of only its rarest word or pair, the anchor, and looks the others
// up in the forward array.
type phrase struct {
	segment *segment
	words   []term
	tail    *expansion // stands after words, for a phrase that ends in a prefix
	slop    uint32

	anchor       term
	anchorOffset uint32
	anchorWords  int
	others       []uint32 // offsets of the words outside the anchor, rarest first

	block  positionBlock
	likely [3 * blockSize]uint32
	starts []uint32
}

// plan prepares for a node, and reports false if it cannot occur.
func (p *phrase) plan(m *matcher, n *query.Node) bool {
	if n.Kind == query.Prefix {
		return p.planWords(m.part.segment, m.terms[n.First:n.Last], &m.expansions[n.Last], 0)
	}
	return p.planWords(m.part.segment, m.terms[n.First:n.Last+1], nil, uint32(n.Distance))
}

func (p *phrase) planWords(s *segment, words []term, tail *expansion, slop uint32) bool {
	p.segment, p.words, p.tail, p.slop = s, words, tail, slop
	if slices.ContainsFunc(p.words, func(t term) bool { return t.docs == 0 }) {
		return false
	}
	rarest := rarestOf(p.words)
	p.anchor, p.anchorOffset, p.anchorWords = p.words[rarest], uint32(rarest), 1
	for i := 0; i+1 < len(p.words) && p.slop == 0; i++ {
		if pair, ok := s.pair(p.words[i].code, p.words[i+1].code); ok && (len(p.words) == 2 || s.occurrences(pair) <= s.occurrences(p.anchor)) {
			p.anchor, p.anchorOffset, p.anchorWords = pair, uint32(i), 2
		}
	}
	p.orderOthers()
	return p.anchor.docs > 0
}

func (p *phrase) orderOthers() {
	p.others = p.others[:0]
	for offset := range uint32(len(p.words)) {
		if offset-p.anchorOffset >= uint32(p.anchorWords) {
			p.others = append(p.others, offset)
		}
	}
	slices.SortFunc(p.others, func(a, b uint32) int { return int(p.words[b].code) - int(p.words[a].code) })
}

// rarestOf goes by codes, which are ranks.
func rarestOf(words []term) int {
	rarest := 0
	for i, t := range words {
		if t.code > words[rarest].code {
			rarest = i
		}
	}
	return rarest
}

func (m *matcher) matchPhrase(n *query.Node, out *postings) {
	p := &m.phrase
	switch {
	case !p.plan(m, n):
		*out = postings{}
	case len(p.others) == 0 && p.tail == nil:
		p.segment.read(p.anchor, out)
	default:
		room := int(p.anchor.docs) + 1
		tally := kernel.Tally{Docs: m.space.take(room), Ends: m.space.take(room)}
		if p.tail != nil && p.tail.cost() < p.segment.occurrences(p.anchor) {
			tally.Add(p.startsFromTail(), p.segment.docAt)
		} else {
			p.find(0, math.MaxUint32, func(starts []uint32) bool {
				tally.Add(starts, p.segment.docAt)
				return true
			})
		}
		*out = postings{}
		out.docs, out.wide = tally.Finish()
		out.count = len(out.docs)
	}
}

// find yields, in ascending batches, the positions at which the phrase starts:
// all those from from up to end, and perhaps some beside them.
func (p *phrase) find(from, end uint32, yield func(starts []uint32) bool) {
	list, tried := p.segment.positionsOf(p.anchor), uint32(0)
	reach := uint32(min(uint64(end)+uint64(p.anchorOffset+p.slop), math.MaxUint32))
	for block := list.seek(from); list.startsBefore(block, reach); {
		var anchors, starts []uint32
		if anchors, block = p.likelyAnchors(&list, block, reach); p.slop == 0 {
			starts = p.exactStarts(anchors)
		} else {
			starts, tried = p.looseStarts(anchors, tried)
		}
		if len(starts) > 0 && !yield(starts) {
			return
		}
	}
}

// likelyAnchors decodes a block, or more that start before reach, and returns the next.
// It leaves out anchors whose neighbours cannot be the phrase's, which spares
// each a cache miss in the forward array.
func (p *phrase) likelyAnchors(list *positionList, block int, reach uint32) ([]uint32, int) {
	var mask, want uint8
	if p.anchorOffset > 0 {
		mask, want = neighbourByte(math.MaxUint16, 0), neighbourByte(p.words[p.anchorOffset-1].code, 0)
	}
	if after := int(p.anchorOffset) + p.anchorWords; after < len(p.words) {
		mask, want = mask|neighbourByte(0, math.MaxUint16), want|neighbourByte(0, p.words[after].code)
	}
	if list.neighbours == nil || mask == 0 || p.slop > 0 {
		return list.decode(block, &p.block), block + 1
	}
	n := 0
	for ; list.startsBefore(block, reach) && n <= 2*blockSize; block++ {
		neighbours := list.neighbours[block*blockSize : min((block+1)*blockSize, list.count)]
		if low, high := kernel.Matching(neighbours, mask, want); low|high != 0 {
			n += kernel.Gather(p.likely[n:], list.decode(block, &p.block), low, high, p.segment.forward)
		}
	}
	return p.likely[:n], block
}

// startsFromTail anchors a phrase on each word that its prefix stands for.
func (p *phrase) startsFromTail() []uint32 {
	tail, starts := p.tail, p.starts[:0]
	p.tail, p.anchorOffset, p.anchorWords = nil, uint32(len(p.words)), 1
	p.orderOthers()
	for _, p.anchor = range tail.terms {
		p.find(0, math.MaxUint32, func(found []uint32) bool {
			starts = append(starts, found...)
			return true
		})
	}
	slices.Sort(starts)
	p.starts = starts
	return starts
}

// exactStarts filters a block of anchors in place.
func (p *phrase) exactStarts(anchors []uint32) []uint32 {
	forward := p.segment.forward
	for len(anchors) > 0 && anchors[0] < p.anchorOffset {
		anchors = anchors[1:]
	}
	for len(anchors) > 0 && int(anchors[len(anchors)-1]-p.anchorOffset)+len(p.words) >= len(forward) {
		anchors = anchors[:len(anchors)-1]
	}
	for i := 0; i < len(p.others) && len(anchors) > 0; i++ {
		offset := p.others[i]
		anchors = kernel.KeepWhere(anchors, forward, offset-p.anchorOffset, p.words[offset].code)
	}
	for i := range anchors {
		anchors[i] -= p.anchorOffset
	}
	for _, offset := range p.others {
		if !p.segment.isShared(p.words[offset].code) || len(anchors) == 0 {
			break
		}
		anchors = p.segment.keepAt(p.words[offset], anchors, offset)
	}
	if p.tail != nil {
		anchors = slices.DeleteFunc(anchors, func(start uint32) bool { return !p.tail.isAt(p.segment, start+uint32(len(p.words))) })
	}
	return anchors
}

// looseStarts tries each position from which the phrase could reach an anchor,
// unless it is before tried. A start counts once, whichever word is the anchor,
// so frequencies do not depend on the segment.
func (p *phrase) looseStarts(anchors []uint32, tried uint32) ([]uint32, uint32) {
	p.starts, anchors = p.starts[:0], p.keepNearOthers(anchors)
	forward, firstCode := p.segment.forward, p.words[0].code
	reach := p.anchorOffset + p.slop*uint32(kernel.OneIf(p.anchorOffset > 0))
	for _, anchor := range anchors {
		if anchor < p.anchorOffset {
			continue
		}
		first := max(tried, anchor-min(anchor, reach))
		tried = anchor - p.anchorOffset + 1
		for start := first; start < tried; start++ {
			if forward[start] == firstCode && p.follow(start, nil) {
				p.starts = append(p.starts, start)
			}
		}
	}
	return p.starts, tried
}

// keepNearOthers drops, cheaply, most anchors that a loose phrase cannot have.
func (p *phrase) keepNearOthers(anchors []uint32) []uint32 {
	forward, margin := p.segment.forward, len(p.words)+kernel.NearWidth+int(p.slop)
	if p.slop >= kernel.NearWidth || int(anchors[0]) < margin || int(anchors[len(anchors)-1])+margin > len(forward) {
		return anchors
	}
	for _, offset := range p.others {
		window := offset - p.anchorOffset - p.slop*uint32(kernel.OneIf(offset < p.anchorOffset))
		anchors = kernel.KeepNear(anchors, forward, window, int(p.slop)+1, p.words[offset].code)
	}
	return anchors
}

// follow reports whether the words stand in order from start, with at most
// slop others among them. It tells visit, if not nil, where each one is.
func (p *phrase) follow(start uint32, visit func(position uint32)) bool {
	s, position, spare := p.segment, start, p.slop
	for i, word := range p.words {
		for !s.isAt(word, position) {
			if i == 0 || spare == 0 || s.forward[position] == gapCode {
				return false
			}
			position, spare = position+1, spare-1
		}
		if visit != nil {
			visit(position)
		}
		position++
	}
	return true
}

// isAt reports whether a word is at a position.
func (s *segment) isAt(word term, position uint32) bool {
	return s.forward[position] == word.code && (!s.isShared(word.code) || len(s.keepAt(word, []uint32{position}, 0)) > 0)
}

// keepAt keeps, in place, the starts that have word at the given offset, going
// by the word's own positions.
func (s *segment) keepAt(word term, starts []uint32, offset uint32) []uint32 {
	var buf positionBlock
	var positions []uint32
	list, n := s.positionsOf(word), 0
	for _, start := range starts {
		wanted := start + offset
		if positions == nil || wanted > positions[len(positions)-1] {
			positions = list.decode(list.seek(wanted), &buf)
		}
		if _, found := slices.BinarySearch(positions, wanted); found {
			starts[n] = start
			n++
		}
	}
	return starts[:n]
}
