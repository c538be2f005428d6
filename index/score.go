package index

import (
	"slices"

	"peersearch/index/internal/kernel"
)

func (r *ranker) scoreAlone(f *field, e *earner, docs []uint32, counts []uint32) {
	r.startScores(f, docs)
	r.earn(e, counts)
	r.offer(f, docs)
}

// scoreAll works out the whole score of ascending documents.
func (r *ranker) scoreAll(f *field, all []uint32) {
	for docs := range slices.Chunk(all, maxStride) {
		r.startScores(f, docs)
		for i := f.first; i < f.end; i++ {
			counts := r.counts[:len(docs)]
			r.earners[i].frequencies(docs, counts)
			r.earn(&r.earners[i], counts)
		}
		r.offer(f, docs)
	}
}

func (r *ranker) startScores(f *field, docs []uint32) {
	lengths, norms, scorer := f.part.lengths, r.norms[:len(docs)], r.scorer
	for i, doc := range docs {
		norms[i] = scorer.norm(lengths[doc])
	}
	clear(r.scores[:len(docs)])
}

func (r *ranker) earn(e *earner, counts []uint32) {
	scores, norms, weight := r.scores[:len(counts)], r.norms[:len(counts)], e.weight
	if e.flat {
		for i, count := range counts {
			scores[i] += float32(weight * float32(min(count, 1)))
		}
		return
	}
	kernel.AddScores(scores, counts, norms, weight)
}

func (r *ranker) offer(f *field, docs []uint32) {
	for i, score := range r.scores[:len(docs)] {
		if score >= r.best.floor && f.part.isLive(docs[i]) {
			r.best.offer(score, f.part.first+docs[i])
		}
	}
}

func (r *ranker) postingsIn(f *field) (count int) {
	for i := f.first; i < f.end; i++ {
		count += r.earners[i].count
	}
	return count
}

// scoreByList is scoreAll for documents that are each in few of many lists: it
// goes through every list once, in place of looking each document up in it.
func (r *ranker) scoreByList(f *field, all []uint32) {
	r.sums = zeroed(r.sums, len(f.part.rows))
	for i := f.first; i < f.end; i++ {
		e := &r.earners[i]
		e.each(&f.blockSpace, func(docs, counts []uint32) {
			r.startScores(f, docs)
			r.earn(e, counts)
			for i, doc := range docs {
				r.sums[doc] += r.scores[i]
			}
		})
	}
	for docs := range slices.Chunk(all, maxStride) {
		for i, doc := range docs {
			r.scores[i] = r.sums[doc]
		}
		r.offer(f, docs)
	}
}
