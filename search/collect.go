package search

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"peersearch/index"
)

// The hits fetched in one call, so that a call stays far below the timeout.
const (
	snippetBatch  = 256
	locationBatch = 8192
)

// A winner is a place in a part's ranking.
type winner struct {
	part  *part
	place int
}

func (w winner) hit() *index.Hit { return &w.part.ranking.Ranked[w.place] }

func compareWinners(a, b winner) int {
	x, y := a.hit(), b.hit()
	if x.Score != y.Score {
		return cmp.Compare(y.Score, x.Score)
	}
	return cmp.Or(
		strings.Compare(x.Path, y.Path),
		strings.Compare(a.part.slice.Group, b.part.slice.Group),
		slices.Compare(x.ID[:], y.ID[:]),
	)
}

// winners merges the rankings, and returns the stretch that was asked for.
func (r *run) winners() ([]winner, error) {
	total, ranked := 0, 0
	for i := range r.parts {
		if ranking := r.parts[i].ranking; ranking != nil {
			total, ranked = total+ranking.Total, ranked+len(ranking.Ranked)
		}
	}
	if r.req.Limit == 0 && !r.req.CountOnly && total > MaxHits {
		return nil, invalid("%d documents match, and an answer holds at most %d; narrow the query", total, MaxHits)
	}
	if wanted := min(r.req.depth(), total) - r.req.Offset; wanted > MaxSnippetHits && !r.req.NoSnippets {
		return nil, invalid("an answer holds at most %d hits with snippets, not %d; set a limit, or list only the files", MaxSnippetHits, wanted)
	}
	if r.depth < min(r.req.depth(), total) {
		return nil, errLongList
	}
	all := make([]winner, 0, ranked)
	for i := range r.parts {
		if p := &r.parts[i]; p.ranking != nil {
			for place := range p.ranking.Ranked {
				all = append(all, winner{p, place})
			}
		}
	}
	slices.SortFunc(all, compareWinners)
	return all[min(r.req.Offset, len(all)):min(r.depth, len(all))], nil
}

// collect is the last round: it fetches the winners from the slices that have not sent them yet.
func (r *run) collect(ctx context.Context) ([]Hit, error) {
	if r.req.CountOnly {
		return []Hit{}, nil
	}
	winners, err := r.winners()
	if err != nil {
		return nil, err
	}
	// A part's winners are one stretch of its ranking, of which it may have sent the start.
	type stretch struct{ from, to int }
	wanted := make(map[*part]stretch, len(r.parts))
	for _, w := range winners {
		if w.place < w.part.hitsFrom+len(w.part.hits) {
			continue
		}
		s, ok := wanted[w.part]
		if !ok {
			s.from = w.place
		}
		wanted[w.part] = stretch{s.from, w.place + 1}
	}
	err = r.each(ctx, func(p *part) bool { return wanted[p].to > 0 }, func(p *part) {
		p.hitsFrom = wanted[p].from - len(p.hits)
		r.fetch(ctx, p, idsOf(p.ranking.Ranked[wanted[p].from:wanted[p].to]))
	})
	if err != nil {
		return nil, err
	}
	hits := make([]Hit, len(winners))
	for i, w := range winners {
		hit, ranked := w.part.hits[w.place-w.part.hitsFrom], w.hit()
		hit.ID, hit.Path, hit.Score, hit.Group = ranked.ID.String(), ranked.Path, ranked.Score, w.part.slice.Group
		r.markLocal(hit.Locations)
		hits[i] = hit
	}
	return hits, nil
}

// fetch takes the documents from any member that has them, since an id fixes path and text.
func (r *run) fetch(ctx context.Context, p *part, ids []index.ID) {
	size := snippetBatch
	if r.req.NoSnippets {
		size = locationBatch
	}
	for batch := range slices.Chunk(ids, size) {
		o := r.ask(ctx, p, Ask{Fetch: batch})
		reply := p.usable(o)
		if reply == nil {
			return
		}
		if reply.Absent {
			p.broken = true
			return
		}
		p.member, p.view = o.member, reply.View
		p.hits, p.unreadable = append(p.hits, reply.Hits...), p.unreadable+reply.Unreadable
	}
}

func (r *run) result(hits []Hit) *Result {
	result := &Result{
		Query: r.query.String(), Hits: hits,
		Answered: make([]Answered, 0, len(r.parts)), Missing: []Missing{}, Warnings: []string{},
	}
	if r.doubt != "" {
		result.Missing = append(result.Missing, Missing{Reason: r.doubt})
	}
	asked := 0
	for i := range r.parts {
		p := &r.parts[i]
		if p.ruledOut {
			continue
		}
		asked++
		if p.lost != "" && len(p.slice.Members) > 0 {
			result.Missing = append(result.Missing, Missing{Group: p.slice.Group, Shard: p.slice.Shard, Reason: p.lost})
		} else if reason := cmp.Or(p.shortfall, p.slice.Problem()); reason != "" {
			result.Missing = append(result.Missing, p.slice.Missing(reason))
		}
		if p.about == nil {
			continue
		}
		result.Answered = append(result.Answered, Answered{Group: p.slice.Group, Shard: p.slice.Shard, Node: p.member.Name})
		result.Warnings = append(result.Warnings, p.about.Warnings...)
		if p.unreadable > 0 {
			result.Warnings = append(result.Warnings, fmt.Sprintf(
				"%s: %s could not read its stored text, so %d of the hits have no snippets", p.slice.Group, p.member.Name, p.unreadable))
		}
		if p.ranking != nil {
			result.Total += p.ranking.Total
		}
	}
	if asked == 0 && len(r.parts) > 0 {
		result.Warnings = append(result.Warnings, "the group: filter matches no group; see peer members")
	} else if asked == 0 && r.doubt == "" {
		result.Warnings = append(result.Warnings, "no peer has a folder to search; start one with peer serve --dir")
	}
	result.Complete = len(result.Missing) == 0
	if r.req.Facets {
		result.Facets = r.facets()
	}
	return result
}

func (r *run) facets() *Facets {
	groups, extensions := map[string]int{}, map[string]int{}
	for i := range r.parts {
		if p := &r.parts[i]; p.ranking != nil && p.ranking.Total > 0 {
			groups[p.slice.Group] += p.ranking.Total
			for extension, n := range p.ranking.Extensions {
				extensions[extension] += n
			}
		}
	}
	return &Facets{Groups: largestFirst(groups), Extensions: largestFirst(extensions)}
}

func largestFirst(byValue map[string]int) []Count {
	counts := make([]Count, 0, len(byValue))
	for value, n := range byValue {
		counts = append(counts, Count{Value: value, Count: n})
	}
	slices.SortFunc(counts, func(a, b Count) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), strings.Compare(a.Value, b.Value))
	})
	return counts
}
