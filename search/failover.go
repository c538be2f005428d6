package search

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"
)

// An outcome is what came of asking a member.
type outcome struct {
	member *Member
	reply  *Reply
	err    error
	// shortfall says why the reply will only do if nobody has a better one.
	shortfall string
}

func (o outcome) good() bool { return o.reply != nil && o.shortfall == "" && o.reply.Unreadable == 0 }

// or returns the more useful outcome, and o on a tie.
func (o outcome) or(other outcome) outcome {
	if other.worth() > o.worth() {
		return other
	}
	return o
}

func (o outcome) worth() int {
	switch {
	case o.good():
		return 6
	case o.reply != nil && o.shortfall == "":
		return 5
	case errors.Is(o.err, ErrOverloaded): // A retry will get a whole answer, which beats a partial one.
		return 4
	case o.shortfall == ReasonBehind:
		return 3
	case o.reply != nil:
		return 2
	case o.err != nil:
		return 1
	}
	return 0
}

func (o outcome) reason() string {
	if errors.Is(o.err, context.DeadlineExceeded) {
		return ReasonTimeout
	}
	return "no member answered: " + o.member.Name + ": " + o.err.Error()
}

// ask gets one member of the slice to answer. The member of the earlier rounds goes first; without
// one, this peer does if it is ready.
func (r *run) ask(ctx context.Context, p *part, ask Ask) outcome {
	ask.Group, ask.Shard = p.slice.Group, p.slice.Shard
	ask.Query, ask.Stem = r.req.Query, r.req.Stem
	if !r.req.NoSnippets {
		ask.Snippets = cmp.Or(r.req.Snippets, DefaultSnippets)
	}
	var best outcome
	localFirst := p.localFirst()
	if localFirst {
		if best = r.askLocal(ctx, p, &ask); best.good() {
			return best
		}
	}
	if remotes := p.remotes(); len(remotes) > 0 {
		if localFirst {
			r.counters.fallbacks.Add(1)
		}
		c := &call{run: r, slice: p.slice, ask: ask, pinned: p.member, view: p.view, timeout: r.timeout}
		if p.ruledOut || ask.Spell != nil {
			c.timeout = min(c.timeout, briefWait)
		}
		// Each restart waits longer, so that hedges to members with other views cannot use them all up.
		c.patience = 1 << (2 * max(r.restarts-1, 0))
		best = best.or(c.race(ctx, remotes))
	}
	if !best.good() && !localFirst && p.local != nil {
		best = best.or(r.askLocal(ctx, p, &ask))
	}
	return best
}

func (p *part) localFirst() bool {
	if p.member != nil {
		return p.member == p.local
	}
	return p.local != nil && p.local.Ready
}

func (r *run) askLocal(ctx context.Context, p *part, ask *Ask) outcome {
	if p.member != p.local {
		p.session.close()
		p.session = session{holder: p.local.Local, query: r.query}
	}
	reply, err := p.session.answer(ctx, ask)
	return judge(p.slice, p.local, reply, err)
}

// remotes returns the other peers in the order in which to ask them.
func (p *part) remotes() []*Member {
	type candidate struct {
		member *Member
		cost   time.Duration
	}
	candidates := make([]candidate, 0, 4)
	for i := range p.slice.Members {
		switch m := &p.slice.Members[i]; {
		case m.Remote == nil:
		case m == p.member:
			candidates = append(candidates, candidate{m, -1})
		case m.Ready:
			candidates = append(candidates, candidate{m, m.Remote.cost()})
		default:
			candidates = append(candidates, candidate{m, m.Remote.cost() + time.Minute})
		}
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.cost, b.cost) })
	members := make([]*Member, len(candidates))
	for i, c := range candidates {
		members[i] = c.member
	}
	return members
}

func judge(slice *Slice, m *Member, reply *Reply, err error) outcome {
	switch {
	case err != nil:
		return outcome{member: m, err: err}
	case reply.Overloaded:
		return outcome{member: m, err: ErrOverloaded}
	case reply.About != nil && reply.Document == nil: // An id fixes its text, however old the view.
		return outcome{member: m, reply: reply, shortfall: slice.shortfall(reply.About)}
	}
	return outcome{member: m, reply: reply}
}

// A call is one Ask to the other peers of a slice. It does not change, since hedges outlive it.
type call struct {
	run      *run
	slice    *Slice
	ask      Ask
	pinned   *Member
	view     uint64
	timeout  time.Duration
	patience time.Duration
}

// race asks the first member on this goroutine. The rest are asked in the same way: at once if it
// fails, and alongside it if it stays silent.
func (c *call) race(ctx context.Context, members []*Member) outcome {
	first, rest := members[0], members[1:]
	if len(rest) == 0 {
		firstCtx, done := context.WithTimeout(ctx, c.timeout)
		defer done()
		return c.askRemote(firstCtx, first)
	}
	ctx, cancel := context.WithCancel(ctx)
	firstCtx, done := context.WithTimeout(ctx, c.timeout)
	defer done()
	defer cancel() // Before done, which a waiting hedge would take for the first member's failure.

	c.run.budget.earn()
	delay, replies := first.Remote.hedgeDelay()*c.patience, first.Remote.replies.Load()
	hedged := make(chan outcome, 1)
	timer := time.AfterFunc(delay, func() {
		c.awaitHedge(firstCtx, first.Remote, replies, delay)
		if ctx.Err() != nil {
			hedged <- outcome{}
			return
		}
		c.run.counters.hedges.Add(1)
		other := c.race(ctx, rest)
		hedged <- other
		if other.good() {
			done()
		}
	})
	result := c.askRemote(firstCtx, first)
	unhedged := timer.Stop()
	switch {
	case result.good():
		return result
	case !unhedged:
		done()
		other := <-hedged
		if other.good() {
			first.Remote.suspect()
		}
		return result.or(other)
	case ctx.Err() != nil:
		return result
	}
	first.Remote.suspect()
	c.run.counters.fallbacks.Add(1)
	return result.or(c.race(ctx, rest))
}

// awaitHedge returns once the call has ended or may be doubled. A member that keeps answering
// others is only loaded, and doubling its calls takes budget. One that has answered nobody for
// longer than its calls take may be frozen, and no budget stands in the way of leaving it.
func (c *call) awaitHedge(ctx context.Context, remote *Remote, replies uint64, delay time.Duration) {
	usual := time.Duration(remote.latency.Load())
	for silence := delay; ; silence += delay {
		if latest := remote.replies.Load(); latest != replies {
			replies, silence = latest, 0
		}
		if silence > usual || c.run.budget.spend() {
			return
		}
		select {
		case <-ctx.Done():
			return
		case <-time.After(delay):
		}
	}
}

func (c *call) askRemote(ctx context.Context, m *Member) outcome {
	ask := c.ask
	if m == c.pinned {
		ask.View = c.view
	}
	reply, err := m.Remote.ask(ctx, &ask)
	if err != nil && ctx.Err() != nil {
		err = ctx.Err()
	}
	if err == nil && !reply.fits(&ask) {
		err = errors.New("its reply does not fit the question")
	}
	return judge(c.slice, m, reply, err)
}

// fits reports whether the reply has the parts that the asker will use.
func (r *Reply) fits(ask *Ask) bool {
	switch {
	case r.Overloaded || r.Invalid != "":
		return true
	case r.About == nil && ask.View == 0:
		return false
	case r.Absent:
		return true
	case ask.Show != nil:
		return r.Document != nil
	case ask.Rank != nil && ask.Rank.Fetch:
		return len(r.Hits) == max(len(r.Ranked)-ask.Rank.FetchFrom, 0)
	case ask.Rank != nil && ask.Rank.Guess:
		return len(r.Hits) <= len(r.Ranked)
	}
	return len(r.Hits) == len(ask.Fetch) && len(r.Spellings) == len(ask.Spell)
}
