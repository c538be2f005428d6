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

	passed [maxStride / 64]uint64
	docs   [maxStride]uint16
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

const (
	// Lists are gone through in strides that grow as the floor settles.
	minStride, maxStride = 32, 1024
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
	case matches.isListed() && root == query.And || count <= shortList:
		r.scoreAll(&f, m.list(matches))
		return
	case f.end-f.first >= manyEarners && r.postingsIn(&f) < count*(f.end-f.first):
		r.scoreByList(&f, m.list(matches))
		return
	case matches.isListed():
		f.unscored = m.emptyBitmap()
		m.include(f.unscored, matches)
	default:
		f.unscored = matches.bits
	}
	r.fields = append(r.fields, f)
	for i := f.first; i < f.end; i++ {
		e := &r.earners[i]
		if e.bound != nil && !e.flat {
			e.ceiling /= 1 + r.scorer.cost(*e.bound)
		}
		r.drivers = append(r.drivers, uint64(math.Float32bits(e.ceiling))<<32|uint64(i))
	}
}

func (r *ranker) gatherEarners(m *matcher) {
	for i, node := range m.wanted {
		list, weight := m.postingsOf(node), r.weights[i]
		if len(list.docs) == 0 {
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
	stride := minStride
	if r.best.floor > 0 {
		stride *= 4
	}
	for start := 0; start < len(e.docs); start, stride = start+stride, min(2*stride, maxStride) {
		needed := r.best.floor*slack - later
		if needed > ceiling {
			return
		}
		docs, counts := r.promising(e, start, min(start+stride, len(e.docs)), needed)
		if f.unscored == nil {
			r.scoreAlone(f, e, docs, counts)
			continue
		}
		for i := f.first; i < f.end && len(docs) > 0; i++ {
			// Without a list that is needed, a document has no chance; finding that out needs no lengths.
			if other := &r.earners[i]; other.ceiling > ceiling-needed {
				docs = keepIn(r.docs[:], docs, docSet{other.docs, other.bits}, r.counts[:])
			}
		}
		docs = f.unscored.keep(r.docs[:], docs)
		for _, doc := range docs {
			f.unscored.remove(doc)
		}
		r.scoreAll(f, docs)
	}
}

// promising returns the documents in a range of e that may earn what is needed
// there, and their frequencies, without looking up their lengths.
func (r *ranker) promising(e *earner, start, end int, needed float32) ([]uint16, []uint32) {
	if needed <= 0 || e.flat || e.ratios == nil {
		for i := range end - start {
			r.counts[i] = e.frequency(start + i)
		}
		return e.docs[start:end], r.counts[:end-start]
	}
	limit := e.weight/needed - 1
	if e.wide != nil { // A narrow frequency of 255 may stand for any higher one.
		limit += r.scorer.base / math.MaxUint8
	}
	kernel.Within(r.passed[:], e.narrow[start:end], e.ratios[start:end], r.scorer.base, r.scorer.perWord, limit)
	n := 0
	for w, word := range r.passed[:(end-start+63)/64] {
		for ; word != 0; word &= word - 1 {
			i := start + w*64 + bits.TrailingZeros64(word)
			r.docs[n], r.counts[n] = e.docs[i], e.frequency(i)
			n++
		}
	}
	return r.docs[:n], r.counts[:n]
}
