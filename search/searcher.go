package search

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"time"

	"peersearch/index/query"
)

// A list of more than longList hits takes real memory, so only two are made at once.
const longList = 10_000

// Options configure a Searcher.
type Options struct {
	// Self is this peer's name.
	Self string
	// Topology returns the cluster as it is known now. It is called for every query.
	Topology func() *Topology
	// Timeout is the longest that one member is waited for.
	Timeout time.Duration
}

// Searcher asks the cluster. It is safe for concurrent use.
type Searcher struct {
	options   Options
	budget    hedgeBudget
	counters  counters
	queries   admission
	longLists *gate
	work      *workers
}

// New returns a Searcher.
func New(options Options) *Searcher {
	return &Searcher{
		options:   options,
		longLists: newGate(2, 8, 10*time.Second),
		work:      newWorkers(2 * runtime.GOMAXPROCS(0)),
	}
}

// Search answers a request from one member of every slice. Slices that cannot answer are no error:
// they are named in Result.Missing. The errors are *query.Error, *InvalidError, ErrOverloaded and
// the context's.
func (s *Searcher) Search(ctx context.Context, req Request) (*Result, error) {
	result, err := s.admit(ctx, req)
	s.counters.count(result, err)
	return result, err
}

func (s *Searcher) admit(ctx context.Context, req Request) (*Result, error) {
	start := time.Now()
	if err := req.check(); err != nil {
		return nil, err
	}
	parsed, err := query.Parse(req.Query, query.Options{Stem: req.Stem})
	if err != nil {
		return nil, err
	}
	ticket, err := s.queries.enter()
	if err != nil {
		return nil, err
	}
	defer s.queries.leave(ticket)
	// Most requests for all hits have few, so a list is taken for short until it proves long.
	result, err := s.newRun(req, parsed).search(ctx, min(req.depth(), longList))
	if errors.Is(err, errLongList) {
		if err := s.longLists.enter(ctx); err != nil {
			return nil, err
		}
		defer s.longLists.leave()
		result, err = s.newRun(req, parsed).search(ctx, req.depth())
	}
	if err != nil {
		return nil, err
	}
	result.TookMS = float64(time.Since(start).Microseconds()) / 1000
	return result, nil
}

func (r *Request) check() error {
	switch {
	case r.Limit < 0 || r.Offset < 0 || r.Timeout < 0:
		return invalid("limit, offset and timeout cannot be negative")
	case r.Snippets < 0 || r.Snippets > MaxSnippets:
		return invalid("a hit can have from 1 to %d snippets", MaxSnippets)
	case r.Limit > MaxHits || r.Offset > MaxHits-r.Limit:
		return invalid("offset plus limit can be at most %d; narrow the query", MaxHits)
	}
	return nil
}

// depth is the number of hits that each slice must rank.
func (r *Request) depth() int {
	switch {
	case r.CountOnly:
		return 0
	case r.Limit == 0:
		return MaxHits
	}
	return r.Offset + r.Limit
}

func (s *Searcher) newRun(req Request, parsed *query.Query) *run {
	topology := s.options.Topology()
	r := &run{
		Searcher: s, req: req, query: parsed, doubt: topology.Doubt,
		timeout: cmp.Or(req.Timeout, s.options.Timeout),
		parts:   make([]part, 0, len(topology.Slices)),
	}
	for i := range topology.Slices {
		slice := &topology.Slices[i]
		if !req.Scope.Allows(slice.Group) {
			continue
		}
		p := part{slice: slice}
		if len(slice.Members) == 0 {
			p.lost = slice.Problem()
		}
		for j := range slice.Members {
			if slice.Members[j].Local != nil {
				p.local = &slice.Members[j]
			}
		}
		r.parts = append(r.parts, p)
	}
	return r
}

func (s *Searcher) markLocal(locations []Location) {
	for i := range locations {
		locations[i].Local = locations[i].Node == s.options.Self
	}
}
