package index

import (
	"math"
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

	later   []*earner // those of the driver's field that are still to come, most promising first
	picks   [maxStride / postingBlock]blockPick
	room    [maxStride]int32
	docs    [maxStride + kernel.SelectSlack]uint32
	counts  [maxStride]uint32
	norms   [maxStride]float32
	scores  [maxStride]float32
	company bitmap
	sums    []float32 // by document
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
	ceiling float32 // the most that it gives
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
		r.weights = append(r.weights, float32(f.typed[node])*stats.weight(&f.query.Nodes[node]))
	}
	r.fields, r.earners, r.drivers = r.fields[:0], r.earners[:0], r.drivers[:0]
	r.spellings.reset()
	r.best.start(f.snapshot.parts, k)
}

// add takes a part's matches, of which count are live, and scores them at once
// if they are few. A query of one word or phrase needs no set of them: its one
// list will do.
func (r *ranker) add(m *matcher, matches docSet, count int) {
	f := field{matcher: m, first: len(r.earners)}
	r.gatherEarners(m)
	f.end = len(r.earners)
	switch root := m.query.Nodes[m.query.Root()].Kind; {
	case f.end-f.first == 1 && root.HasWords():
	case root == query.And && (matches.isListed() || count < len(matches.bits)/8) || count <= shortList:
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
		least = min(least, kernel.Score(e.weight, c.frequency, r.scorer.norm(c.length)))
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
	for at, driver := range slices.Backward(r.drivers) {
		e := &r.earners[uint32(driver)]
		f := &r.fields[e.field]
		r.later = r.later[:0]
		for i := at - 1; i >= 0 && f.unscored != nil; i-- {
			if other := &r.earners[uint32(r.drivers[i])]; other.field == e.field {
				r.later = append(r.later, other)
			}
		}
		r.drive(f, e)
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
