package search

import (
	"context"
	"errors"
	"reflect"
	"sync"
	"time"

	"peersearch/index"
	"peersearch/index/query"
)

const (
	// maxRestarts bounds how often a query starts again because a view that it used is gone.
	maxRestarts = 5
	// mostGuessed is the longest list of hits for which a slice guesses its winners.
	mostGuessed = 50
	// briefWait is for answers that a result is whole without.
	briefWait = 100 * time.Millisecond
)

// A run is one query on its way through the rounds.
type run struct {
	*Searcher
	req      Request
	query    *query.Query
	doubt    string
	timeout  time.Duration
	parts    []part
	restarts int
	// depth is the number of hits that each slice ranks.
	depth int
}

// A part is a slice's share in a run. During a round, one goroutine owns it.
type part struct {
	slice *Slice
	local *Member
	// ruledOut slices cannot match a group: filter, and only add their statistics.
	ruledOut bool
	// lost says why the slice has dropped out of the run.
	lost string
	attempt
}

// An attempt is what a part forgets when the query starts again.
type attempt struct {
	member    *Member
	view      uint64
	session   session
	about     *About
	shortfall string

	ranking *Reply
	// hits are the fetched ones among ranking.Ranked, from place hitsFrom on.
	hits       []Hit
	hitsFrom   int
	unreadable int

	// broken is set when what the earlier rounds learnt no longer holds.
	broken bool
	// refused ends the whole query.
	refused error
}

func (r *run) close() {
	for i := range r.parts {
		r.parts[i].session.close()
	}
}

func (r *run) search(ctx context.Context, depth int) (*Result, error) {
	defer r.close()
	r.depth = depth
	for i := range r.parts {
		r.parts[i].ruledOut = !r.query.AllowsGroup(r.parts[i].slice.Group)
	}
	for ; ; r.restarts++ {
		result, err := r.rounds(ctx)
		if !errors.Is(err, errRestart) {
			return result, err
		}
		r.counters.restarts.Add(1)
		r.close()
		for i := range r.parts {
			p := &r.parts[i]
			if p.broken && p.lost == "" && r.restarts >= maxRestarts {
				p.lost = ReasonUnsteady
			}
			p.attempt = attempt{}
		}
	}
}

var (
	errRestart  = errors.New("the query must start again")
	errLongList = errors.New("the query must rank more hits")
)

func (r *run) rounds(ctx context.Context) (*Result, error) {
	if err := r.survey(ctx); err != nil {
		return nil, err
	}
	stats := r.stats()
	if err := stats.Check(); err != nil {
		return nil, &InvalidError{Message: err.Error()}
	}
	unranked := func(p *part) bool { return p.canMatch() && p.ranking == nil }
	rank := r.newRank(stats, r.count((*part).canMatch) == 1)
	if err := r.each(ctx, unranked, func(p *part) { r.rank(ctx, p, rank) }); err != nil {
		return nil, err
	}
	hits, err := r.collect(ctx)
	if err != nil {
		return nil, err
	}
	result := r.result(hits)
	if result.Total == 0 && !r.req.CountOnly {
		result.Suggestion = r.suggest(ctx, stats)
	}
	return result, nil
}

// survey is the first round: it picks a member of each slice and learns its statistics.
func (r *run) survey(ctx context.Context) error {
	if r.req.CountOnly { // A count needs nobody else's statistics.
		return r.each(ctx, func(p *part) bool { return !p.ruledOut }, func(p *part) {
			r.rank(ctx, p, &Rank{AddOwn: true, Facets: r.req.Facets})
		})
	}
	// With one slice elsewhere, the local ones go first, and it needs no round of its own for statistics.
	var last *part
	if r.count(func(p *part) bool { return !p.localFirst() }) == 1 {
		for i := range r.parts {
			if p := &r.parts[i]; p.lost == "" && !p.localFirst() && !p.ruledOut {
				last = p
			}
		}
	}
	err := r.each(ctx, func(p *part) bool { return p != last }, func(p *part) { p.accept(r.ask(ctx, p, Ask{})) })
	if err != nil || last == nil {
		return err
	}
	rank := r.newRank(r.stats(), r.count((*part).canMatch) == 0)
	rank.AddOwn = true
	// A few snippets that go on to lose cost less than a round does.
	rank.Guess = !rank.Fetch && r.req.Offset == 0 && 0 < r.req.Limit && r.req.Limit <= mostGuessed
	r.rank(ctx, last, rank)
	return r.check(ctx)
}

// newRank saves the last round for a slice that alone can match, since it knows its winners.
func (r *run) newRank(stats index.Stats, alone bool) *Rank {
	rank := &Rank{Stats: stats, K: r.depth, Facets: r.req.Facets}
	if alone && r.depth == r.req.depth() && 0 < r.req.Limit && r.req.Limit <= snippetBatch {
		rank.Fetch, rank.FetchFrom = true, r.req.Offset
	}
	return rank
}

func (r *run) rank(ctx context.Context, p *part, rank *Rank) {
	surveyed := p.about
	reply := p.accept(r.ask(ctx, p, Ask{Rank: rank}))
	if reply == nil {
		return
	}
	// Another view's scores are right if its statistics are those that went into the sum.
	if surveyed != nil && surveyed != p.about && !reflect.DeepEqual(surveyed.Stats, p.about.Stats) {
		p.broken = true
	}
	p.broken = p.broken || reply.Absent
	p.ranking, p.hits, p.hitsFrom, p.unreadable = reply, reply.Hits, rank.FetchFrom, reply.Unreadable
}

// accept makes the outcome's view the part's, and returns its reply if there is one to use.
func (p *part) accept(o outcome) *Reply {
	reply := p.usable(o)
	if reply != nil && reply.About != nil {
		p.member, p.view, p.about, p.shortfall = o.member, reply.View, reply.About, o.shortfall
	}
	return reply
}

func (p *part) usable(o outcome) *Reply {
	switch {
	case errors.Is(o.err, ErrOverloaded) && !p.ruledOut:
		p.refused = ErrOverloaded
	case o.err != nil:
		p.lost, p.broken = o.reason(), p.about != nil
	case o.reply.Invalid != "":
		p.refused = &InvalidError{Message: o.reply.Invalid}
	default:
		return o.reply
	}
	return nil
}

func (p *part) canMatch() bool { return !p.ruledOut && p.about != nil && p.about.CanMatch }

func (r *run) stats() index.Stats {
	var sum index.Stats
	for i := range r.parts {
		if about := r.parts[i].about; about != nil {
			sum.Add(about.Stats)
		}
	}
	return sum
}

func (r *run) count(wanted func(*part) bool) (n int) {
	for i := range r.parts {
		if p := &r.parts[i]; p.lost == "" && wanted(p) {
			n++
		}
	}
	return n
}

// each is one round: it runs do on the wanted parts in parallel, one of them on this goroutine.
func (r *run) each(ctx context.Context, wanted func(*part) bool, do func(*part)) error {
	var others sync.WaitGroup
	var own *part
	for i := range r.parts {
		p := &r.parts[i]
		if p.lost != "" || !wanted(p) {
			continue
		}
		if own == nil || p.localFirst() {
			own, p = p, own
		}
		if p != nil {
			others.Go(func() { do(p) })
		}
	}
	if own != nil {
		do(own)
	}
	others.Wait()
	return r.check(ctx)
}

// check says whether the query can go on after a round.
func (r *run) check(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	var err error
	for i := range r.parts {
		if p := &r.parts[i]; p.refused != nil {
			return p.refused
		} else if p.broken {
			err = errRestart
		}
	}
	return err
}
