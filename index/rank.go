package index

import (
	"math"
	"math/bits"
	"slices"

	"peersearch/index/internal/kernel"
	"peersearch/index/query"
)

// A ranker finds the best of the matches without scoring them all.
//
// A document's score is the sum, in the order typed, of what each wanted word
// or phrase in it earns. The ranker goes through those lists, in all parts,
// from the most to the least promising (MAXSCORE). From each it scores only the
// documents that could still reach the k-th best score so far, the floor, if
// they were in all of their part's later lists too.
type ranker struct {
	scorer  scorer
	weights []float32 // by wanted leaf
	best    best

	fields    []field
	earners   []earner
	drivers   []uint64 // a ceiling's bits, then an earner's number
	spellings arena[postings]

	blocks [maxStride / postingBlock]int
	docs   [maxStride]uint32
	counts [maxStride]uint32
	norms  [maxStride]float32
	scores [maxStride]float32
	sums   []float32 // by document
}

// A field is one part's matches.
type field struct {
	*matcher
	first, end int    // its earners, in the order typed
	unscored   bitmap // nil if it has one earner, all of whose documents match
}

// An earner is a list of documents that earn a share of the score.
type earner struct {
	*postings
	field  int
	weight float32
	// A flat earner gives its whole weight whatever the frequency. It lifts the
	// word as typed above every document that has only other forms of it.
	flat    bool
	ceiling float32 // the most that it gives; 0 once it has been gone through
}

func (e *earner) prunes() bool { return e.exact.ratios != nil && !e.flat }

const (
	// Lists are gone through in strides of documents that grow as the floor settles.
	maxStride = 16 * postingBlock
	// With manyEarners, the later lists' ceilings add up to more than any floor.
	manyEarners = 16
	// slack keeps rounding from pruning a document that ties.
	slack = 1 - 2e-4
)

func (r *ranker) start(f *Search, stats *Stats, k int) {
	r.scorer, r.weights = stats.scorer(), r.weights[:0]
	for _, node := range f.wanted {
		r.weights = append(r.weights, stats.weight(&f.query.Nodes[node]))
	}
	r.fields, r.earners, r.drivers = r.fields[:0], r.earners[:0], r.drivers[:0]
	r.spellings.reset()
	r.best.start(f.snapshot.parts, k)
}

// add takes a part's live matches, and scores them at once if they are few. A
// query of one word or phrase needs no set of them: its one list will do.
func (r *ranker) add(m *matcher, matches docSet, count int) {
	f := field{matcher: m, first: len(r.earners)}
	r.gatherEarners(m)
	f.end = len(r.earners)
	switch root := m.query.Nodes[m.query.Root()].Kind; {
	case f.end-f.first == 1 && root.HasWords():
	case root == query.And && (matches.isListed() || count < len(matches.bits)/16) || count <= shortList:
		r.scoreAll(&f, m.list(matches))
		return
	case f.end-f.first >= manyEarners && r.postingsIn(&f) < count*(f.end-f.first):
		r.scoreByList(&f, m.list(matches))
		return
	default:
		f.unscored = m.own(matches)
	}
	r.fields = append(r.fields, f)
	for i := f.first; i < f.end; i++ {
		e := &r.earners[i]
		if e.prunes() {
			e.ceiling /= 1 + r.scorer.cost(e.bounds.frequencies[e.blocks()], e.bounds.ratios[e.blocks()])
			r.raiseFloor(&f, e)
		}
		r.drivers = append(r.drivers, uint64(math.Float32bits(e.ceiling))<<32|uint64(i))
	}
}

// raiseFloor starts the floor at what k of an earner's champions reach, so that
// pruning need not wait for good documents to turn up.
func (r *ranker) raiseFloor(f *field, e *earner) {
	least, wanted := float32(math.MaxFloat32), r.best.k
	for _, c := range e.champions {
		if f.unscored != nil && !f.unscored.has(c.doc) || !f.part.isLive(c.doc) {
			continue
		}
		least = min(least, score(e.weight, c.frequency, r.scorer.norm(c.length)))
		if wanted--; wanted == 0 {
			r.best.floor = max(r.best.floor, least)
			return
		}
	}
}

func (r *ranker) gatherEarners(m *matcher) {
	for i, node := range m.wanted {
		list, weight := m.postingsOf(node), r.weights[i]
		if list.count == 0 {
			continue
		}
		r.earners = append(r.earners, earner{list, len(r.fields), weight, false, weight})
		if n := &m.query.Nodes[node]; n.Kind == query.Fuzzy || n.Kind == query.Forms {
			asTyped := &r.spellings.take(1)[0]
			m.part.read(m.terms[n.First], asTyped)
			r.earners = append(r.earners, earner{asTyped, len(r.fields), weight, true, weight})
		}
	}
}

func (r *ranker) finish() []Hit {
	slices.Sort(r.drivers)
	for _, driver := range slices.Backward(r.drivers) {
		e := &r.earners[uint32(driver)]
		f, ceiling := &r.fields[e.field], e.ceiling
		e.ceiling = 0
		var later float32
		for i := f.first; i < f.end; i++ {
			later += r.earners[i].ceiling
		}
		r.drive(f, e, ceiling, later)
	}
	for i := range r.fields {
		// With a floor of 0 nothing was pruned, so what is left matched by filters and negations alone.
		if f := &r.fields[i]; r.best.floor == 0 && f.unscored != nil && !allEarn(f.query) {
			r.scoreAll(f, f.list(docSet{bits: f.unscored}))
		}
	}
	return r.best.hits()
}

// allEarn is true of queries that only words can satisfy.
func allEarn(q *query.Query) bool {
	return !slices.ContainsFunc(q.Nodes, func(n query.Node) bool { return n.Kind >= query.Not })
}

// drive scores those of e's documents that can reach the floor, given the most
// that they earn in e and in later lists.
func (r *ranker) drive(f *field, e *earner, ceiling, later float32) {
	stride := 1
	if r.best.floor > 0 {
		stride = len(r.blocks) / 2
	}
	for block := 0; block < e.blocks(); stride = min(2*stride, len(r.blocks)) {
		needed := r.best.floor*slack - later
		if needed > ceiling {
			return
		}
		var docs, counts []uint32
		docs, counts, block = r.promising(e, block, stride, needed)
		if f.unscored == nil {
			r.scoreAlone(f, e, docs, counts)
			continue
		}
		for i := f.first; i < f.end && len(docs) > 0; i++ {
			// Without a list that is needed, a document has no chance; finding that out needs no lengths.
			if other := &r.earners[i]; other.ceiling > ceiling-needed {
				docs = keepIn(r.docs[:], docs, other.docSet, r.counts[:])
			}
		}
		docs = f.unscored.keep(r.docs[:], docs)
		for _, doc := range docs {
			f.unscored.remove(doc)
		}
		r.scoreAll(f, docs)
	}
}

// promising returns the documents that may earn what is needed in e, and their
// frequencies, without looking up their lengths. It goes on from a block until
// stride blocks have had some chance, and returns the next.
func (r *ranker) promising(e *earner, block, stride int, needed float32) (docs, counts []uint32, next int) {
	n := 0
	if needed <= 0 || !e.prunes() {
		for next = block; next < min(block+stride, e.blocks()); next++ {
			n += e.choose(next, e.whole(next), r.docs[n:], r.counts[n:])
		}
		return r.docs[:n], r.counts[:n], next
	}
	limit := e.weight/needed - 1
	if e.wide != nil { // A frequency of 255 may stand for any higher one.
		limit += r.scorer.base / math.MaxUint8
	}
	within := func(b *bounds, first, end int) uint64 {
		return kernel.Within(b.frequencies[first:end], b.ratios[first:end], r.scorer.base, r.scorer.perWord, limit)
	}
	blocks := r.blocks[:0]
	for next = block; next < e.blocks() && len(blocks) < stride; {
		block, next = next, min(next+kernel.MaskWidth, e.blocks())
		for passed := within(&e.bounds, block, next); passed != 0; passed &= passed - 1 {
			found := block + bits.TrailingZeros64(passed)
			if len(blocks) == stride {
				next = found
				break
			}
			blocks = append(blocks, found)
			e.prefetchBlock(found)
		}
	}
	for _, block := range blocks {
		first, end := e.block(block)
		n += e.choose(block, within(&e.exact, first, end), r.docs[n:], r.counts[n:])
	}
	return r.docs[:n], r.counts[:n], next
}
