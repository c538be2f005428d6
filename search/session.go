package search

import (
	"context"
	"errors"
	"math"
	"sort"

	"peersearch/index"
	"peersearch/index/query"
)

// A session is one query bound to one view. A query keeps its local sessions through all rounds;
// another peer's lasts for one Ask.
type session struct {
	holder *Holder
	query  *query.Query // nil when a document is shown without one
	view   View
	finder *index.Search
}

func (s *session) close() {
	if s.finder != nil {
		s.finder.Close()
	}
	if s.view != nil {
		s.view.Release()
	}
	s.finder, s.view = nil, nil
}

func (s *session) answer(ctx context.Context, ask *Ask) (*Reply, error) {
	begun, err := s.holder.work.begin(ctx, s.view == nil)
	if err != nil {
		return refusal(err)
	}
	defer s.holder.work.end(begun)
	reply := new(Reply)
	err = s.open(reply)
	switch {
	case err != nil:
	case ask.Show != nil:
		reply.Document, err = s.show(ask.Show)
	case s.finder == nil:
		err = invalid("the query is empty")
	case ask.Rank != nil:
		err = s.rank(ctx, ask, reply)
	case ask.Fetch != nil:
		err = s.fetch(ctx, ask.Fetch, ask.Snippets, reply)
	default:
		for _, word := range ask.Spell {
			reply.Spellings = append(reply.Spellings, s.view.Index().Spellings(word))
		}
	}
	if errors.Is(err, ErrNotFound) {
		reply.Absent, err = true, nil
	}
	if err != nil {
		return refusal(err)
	}
	return reply, nil
}

// open binds the query to the view. If there is none yet, it takes the current one and describes it.
func (s *session) open(reply *Reply) (err error) {
	if s.view == nil {
		if s.view, err = s.holder.current(); err != nil {
			return err
		}
		reply.About = new(About)
		s.view.Describe(reply.About)
	}
	if s.finder == nil && s.query != nil {
		if s.finder, err = s.view.Index().Find(s.query, s.holder.group); err != nil {
			return &InvalidError{Message: err.Error()}
		}
		if reply.About != nil {
			reply.About.Stats, reply.About.CanMatch = s.finder.Stats(), s.finder.CanMatch()
		}
	}
	return nil
}

func (s *session) rank(ctx context.Context, ask *Ask, reply *Reply) error {
	rank := ask.Rank
	if !s.finder.CanMatch() {
		return nil
	}
	stats := rank.Stats
	if rank.AddOwn {
		stats = index.Stats{}
		stats.Add(rank.Stats)
		stats.Add(s.finder.Stats())
		if err := stats.Check(); err != nil {
			return &InvalidError{Message: err.Error()}
		}
	}
	top, err := s.finder.Top(stats, min(max(rank.K, 0), MaxHits))
	if err != nil {
		return err
	}
	reply.Total, reply.Ranked = top.Total, top.Hits
	if rank.Facets {
		reply.Extensions = s.finder.Extensions()
	}
	if rank.Guess {
		likely := min(likelyWinners(rank.K, s.finder.Stats(), stats), len(top.Hits))
		if err := s.fetch(ctx, idsOf(top.Hits[:likely]), ask.Snippets, reply); err != nil || reply.Unreadable == 0 {
			return err
		}
		reply.Hits, reply.Unreadable = nil, 0 // Only the winners' damage is worth a warning.
	}
	if !rank.Fetch || rank.FetchFrom < 0 || rank.FetchFrom >= len(top.Hits) {
		return nil
	}
	return s.fetch(ctx, idsOf(top.Hits[rank.FetchFrom:]), ask.Snippets, reply)
}

// likelyWinners is how many of the k best hits a slice has at most, nine times in ten, if each
// goes the way of a random document with the query's rarest word.
func likelyWinners(k int, own, all index.Stats) int {
	share, rarest := float64(own.Documents)/float64(all.Documents), int64(math.MaxInt64)
	for word, holding := range own.Holding {
		if total := all.Holding[word]; 0 < total && total < rarest {
			share, rarest = float64(holding)/float64(total), total
		}
	}
	mean := float64(k) * share
	return max(int(math.Round(mean+1.2*math.Sqrt(mean*(1-share)))), 0)
}

func idsOf(hits []index.Hit) []index.ID {
	ids := make([]index.ID, len(hits))
	for i, hit := range hits {
		ids[i] = hit.ID
	}
	return ids
}

func (s *session) fetch(ctx context.Context, ids []index.ID, perHit int, reply *Reply) error {
	reply.Hits = make([]Hit, len(ids))
	for i, id := range ids {
		if err := ctx.Err(); err != nil {
			return err
		}
		doc, err := s.view.Document(id, perHit > 0)
		if err != nil {
			return err
		}
		hit := Hit{Modified: doc.Modified, Unit: doc.Unit, Locations: doc.Locations, Snippets: []Snippet{}}
		if perHit > 0 {
			if snippets, err := s.snippets(id, &doc, min(perHit, MaxSnippets)); err == nil {
				hit.Snippets = snippets
			} else {
				reply.Unreadable++ // The hit is right without them, should no member have a sound copy.
			}
		}
		reply.Hits[i] = hit
	}
	return nil
}

func (s *session) snippets(id index.ID, d *Stored, limit int) ([]Snippet, error) {
	if d.TextErr != nil {
		return nil, d.TextErr
	}
	defer d.Text.Close()
	found, err := s.finder.Snippets(id, d.Text, limit)
	if err != nil {
		return nil, err
	}
	snippets := make([]Snippet, len(found))
	for i, from := range found {
		to := Snippet{Offset: from.Offset, Parts: make([]Part, len(from.Parts))}
		if to.Page, to.Line = d.place(from.Offset, from.Line); to.Page > 0 {
			to.PageName = d.Pages[to.Page-1].Name
		}
		for j, part := range from.Parts {
			to.Parts[j] = Part{Text: part.Text, Match: part.Match}
		}
		snippets[i] = to
	}
	return snippets, nil
}

// place turns an offset and its line in the whole text into a page, 0 for none, and a line in it.
func (d *Stored) place(offset int64, line int) (page, lineInPage int) {
	page = sort.Search(len(d.Pages), func(i int) bool { return d.Pages[i].Offset > offset })
	if page == 0 {
		return 0, line
	}
	return page, line - d.Pages[page-1].Line + 1
}
