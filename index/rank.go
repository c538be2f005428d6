package index

import (
	"math"

	"peersearch/index/query"
)

// A ranker finds the best of the matches without scoring them all.
//
// A document's score is the sum, in the order typed, of what each wanted word
// or phrase in it earns. The ranker goes through those leaves from the most to
// the least promising (MAXSCORE). From each it scores only the documents that
// could still reach the k-th best score if they held all the later leaves too.
type ranker struct {
	scorer  scorer
	weights []float32 // by wanted leaf
	best    best

	matcher  *matcher
	part     int
	earners  []earner // in the order typed
	drivers  []int    // earners, by falling ceiling
	waiting  []uint16
	counts   [batchSize]uint32
	norms    [batchSize]float32
	scores   [batchSize]float32
	spelling []postings
}

// An earner is a list of documents that earn a share of the score.
type earner struct {
	*postings
	weight float32
	// A flat earner gives its whole weight whatever the frequency. It lifts the
	// word as typed above every document that has only other forms of it.
	flat    bool
	ceiling float32
}

const (
	batchSize = 128
	// slack keeps rounding from pruning a document that ties.
	slack = 1 - 2e-4
)

func (r *ranker) start(f *Search, stats *Stats, k int) {
	r.scorer, r.weights = stats.scorer(), r.weights[:0]
	for _, node := range f.wanted {
		r.weights = append(r.weights, stats.weight(&f.query.Nodes[node]))
	}
	r.spelling = resize(r.spelling, len(f.wanted))
	r.best.start(f.snapshot.parts, k)
}

func (r *ranker) forget() { r.best.parts = nil }

func (r *ranker) rank(m *matcher, part int, matches docSet, count int) {
	r.matcher, r.part = m, part
	r.gatherEarners()
	switch root := m.query.Root(); {
	case len(r.earners) == 1 && m.query.Nodes[root].Kind.HasWords():
		r.drive(&r.earners[0], 0, m.part.live, true)
	case matches.isListed() && m.query.Nodes[root].Kind == query.And || count <= 16:
		r.scoreAll(m.list(matches))
	default:
		unscored := m.emptyBitmap()
		m.include(unscored, matches)
		r.driveAll(unscored)
	}
}

func (r *ranker) gatherEarners() {
	m := r.matcher
	r.earners = r.earners[:0]
	for i, node := range m.wanted {
		list, weight := m.postingsOf(node), r.weights[i]
		if len(list.docs) == 0 {
			continue
		}
		ceiling := weight
		if list.bounds != nil {
			ceiling /= 1 + r.scorer.cost(list.bounds[0])
		}
		r.earners = append(r.earners, earner{list, weight, false, ceiling})
		if n := &m.query.Nodes[node]; n.Kind == query.Fuzzy || n.Kind == query.Forms {
			m.part.read(m.terms[n.First], &r.spelling[i])
			r.earners = append(r.earners, earner{&r.spelling[i], weight, true, weight})
		}
	}
}

func (r *ranker) driveAll(unscored bitmap) {
	r.drivers = r.drivers[:0]
	for i := range r.earners {
		r.drivers = append(r.drivers, i)
		for at := i; at > 0 && r.earners[r.drivers[at-1]].ceiling < r.earners[i].ceiling; at-- {
			r.drivers[at-1], r.drivers[at] = i, r.drivers[at-1]
		}
	}
	for at, i := range r.drivers {
		var later float32
		for _, j := range r.drivers[at+1:] {
			later += r.earners[j].ceiling
		}
		if r.earners[i].ceiling+later < r.best.floor*slack {
			return
		}
		r.drive(&r.earners[i], later, unscored, false)
	}
	if r.best.floor == 0 { // Nothing was pruned, so what is left matched by filters and negations alone.
		r.scoreAll(r.matcher.list(docSet{bits: unscored}))
	}
}

// costLimit is the highest cost at which a document of e can reach the floor,
// given what it may earn elsewhere.
func (r *ranker) costLimit(e *earner, elsewhere float32) float32 {
	needed := r.best.floor*slack - elsewhere
	if needed <= 0 || e.flat {
		return math.MaxFloat32
	}
	return e.weight/needed - 1
}

// drive scores e's promising documents among those allowed, which are all if it
// is nil. Unless e is alone in the query, it takes them out of allowed.
func (r *ranker) drive(e *earner, elsewhere float32, allowed bitmap, alone bool) {
	lengths, limit := r.matcher.part.lengths, r.costLimit(e, elsewhere)
	if e.bounds != nil && r.scorer.cost(e.bounds[0]) > limit {
		return
	}
	for start := 0; start < len(e.docs); start += boundSpan {
		if e.bounds != nil && r.scorer.cost(e.bounds[1+start/boundSpan]) > limit {
			continue
		}
		for i := start; i < min(start+boundSpan, len(e.docs)); i++ {
			doc, frequency := e.docs[i], e.frequency(i)
			norm := r.scorer.norm(lengths[doc])
			if norm > limit*float32(frequency) || allowed != nil && !allowed.has(doc) {
				continue
			}
			if alone {
				r.best.offer(score(e.weight, frequency, norm), r.part, doc)
			} else {
				allowed.remove(doc)
				r.waiting = append(r.waiting, doc)
			}
		}
		if len(r.waiting) >= 16 {
			r.scoreWaiting()
		}
		limit = r.costLimit(e, elsewhere)
	}
	r.scoreWaiting()
}

func (r *ranker) scoreWaiting() {
	r.scoreAll(r.waiting)
	r.waiting = r.waiting[:0]
}

// scoreAll works out the whole score of ascending documents.
func (r *ranker) scoreAll(all []uint16) {
	lengths := r.matcher.part.lengths
	for len(all) > 0 {
		docs := all[:min(len(all), batchSize)]
		all = all[len(docs):]
		counts, norms, scores := r.counts[:len(docs)], r.norms[:len(docs)], r.scores[:len(docs)]
		for i, doc := range docs {
			norms[i], scores[i] = r.scorer.norm(lengths[doc]), 0
		}
		for e := range r.earners {
			e := &r.earners[e]
			e.frequencies(docs, counts)
			for i, count := range counts {
				if e.flat {
					scores[i] += float32(e.weight * float32(min(count, 1)))
				} else {
					scores[i] += score(e.weight, count, norms[i])
				}
			}
		}
		for i, doc := range docs {
			if scores[i] >= r.best.floor {
				r.best.offer(scores[i], r.part, doc)
			}
		}
	}
}
