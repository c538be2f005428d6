package search

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"sync/atomic"

	"peersearch/index"
	"peersearch/index/query"
)

// Show returns a window of a document's text from any live member that holds it. Besides the
// errors of Search, it returns ErrNotFound, or ErrUnavailable if a missing slice may hold it.
func (s *Searcher) Show(ctx context.Context, req DocumentRequest) (*Document, error) {
	parsed, err := req.check()
	if err != nil {
		return nil, err
	}
	ticket, err := s.queries.enter()
	if err != nil {
		return nil, err
	}
	defer s.queries.leave(ticket)
	r := s.newRun(Request{Query: req.Query, Stem: req.Stem, Scope: req.Scope}, parsed)
	defer r.close()

	// An id does not name its slice, so all are asked, and the first to have it ends the wait.
	asking, stop := context.WithCancel(ctx)
	defer stop()
	var found atomic.Pointer[Document]
	look := func(p *part) {
		if reply := p.accept(r.ask(asking, p, Ask{Show: &req})); reply != nil && reply.Document != nil {
			found.CompareAndSwap(nil, reply.Document)
			stop()
		}
	}
	if err = r.each(ctx, (*part).localFirst, look); found.Load() == nil {
		err = r.each(ctx, func(p *part) bool { return p.about == nil && p.refused == nil }, look)
	}
	if doc := found.Load(); doc != nil {
		s.markLocal(doc.Locations)
		return doc, nil
	}
	if err != nil {
		return nil, err
	}
	return nil, r.notFound()
}

func (r *DocumentRequest) check() (*query.Query, error) {
	if _, err := index.ParseID(r.ID); err != nil {
		return nil, fmt.Errorf("%w (an id is the 32 hex digits that a hit carries)", ErrNotFound)
	}
	if r.Offset < 0 || r.Match < 0 || r.Length < 0 || r.Length > MaxWindow {
		return nil, invalid("offset, match and length cannot be negative, and length can be at most %d", MaxWindow)
	}
	if r.Query == "" {
		return nil, nil
	}
	return query.Parse(r.Query, query.Options{Stem: r.Stem})
}

func (r *run) notFound() error {
	var reasons []string
	if r.doubt != "" {
		reasons = append(reasons, r.doubt)
	}
	for i := range r.parts {
		p := &r.parts[i]
		if reason := cmp.Or(p.lost, p.shortfall); reason != "" {
			reasons = append(reasons, p.slice.Group+": "+reason)
		}
	}
	if len(reasons) == 0 {
		return ErrNotFound
	}
	return fmt.Errorf("%w (%s)", ErrUnavailable, strings.Join(reasons, "; "))
}
