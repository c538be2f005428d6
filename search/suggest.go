package search

import (
	"context"
	"sync"

	"peersearch/index"
)

// maxRespelled bounds the work of a suggestion. A query with more unknown words is no slip of the hand.
const maxRespelled = 4

// suggest respells the words that no document holds, from the words of the slices that answered.
func (r *run) suggest(ctx context.Context, stats index.Stats) string {
	words := stats.Absent(r.query)
	if len(words) == 0 || len(words) > maxRespelled {
		return ""
	}
	var mu sync.Mutex
	near := make([][]index.Spelling, len(words))
	err := r.each(ctx, func(p *part) bool { return p.about != nil && !p.ruledOut }, func(p *part) {
		if o := r.ask(ctx, p, Ask{Spell: words}); o.reply != nil {
			mu.Lock()
			defer mu.Unlock()
			for i, spellings := range o.reply.Spellings {
				near[i] = append(near[i], spellings...)
			}
		}
	})
	respelled := map[string]string{}
	for i, word := range words {
		if best, ok := index.BestSpelling(near[i]); ok {
			respelled[word] = best
		}
	}
	if err != nil || len(respelled) == 0 {
		return ""
	}
	return r.query.Respell(respelled)
}
