package search

import (
	"errors"
	"sync/atomic"
)

// Counters are totals since the Searcher was made.
type Counters struct {
	// Queries counts the searches asked, whatever came of them.
	Queries    uint64
	Incomplete uint64
	// Fallbacks counts members asked after another failed, and Hedges those asked beside a silent one.
	Fallbacks, Hedges uint64
	// Restarts counts queries begun again because a view that they used was gone.
	Restarts uint64
	// Refused counts ErrOverloaded.
	Refused uint64
}

type counters struct {
	queries, incomplete, fallbacks, hedges, restarts, refused atomic.Uint64
}

// Counters returns the totals so far.
func (s *Searcher) Counters() Counters {
	c := &s.counters
	return Counters{
		Queries: c.queries.Load(), Incomplete: c.incomplete.Load(), Fallbacks: c.fallbacks.Load(),
		Hedges: c.hedges.Load(), Restarts: c.restarts.Load(), Refused: c.refused.Load(),
	}
}

func (c *counters) count(result *Result, err error) {
	c.queries.Add(1)
	if err == nil && !result.Complete {
		c.incomplete.Add(1)
	}
	if errors.Is(err, ErrOverloaded) {
		c.refused.Add(1)
	}
}
