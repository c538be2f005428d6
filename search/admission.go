package search

import (
	"sync"
	"time"
)

const (
	// A peer takes on minQueries at once in any case, and never more than maxQueries.
	minQueries = 16
	maxQueries = 256
	// In between, it refuses a query that would take longer than maxBacklog at the present pace.
	maxBacklog = 500 * time.Millisecond
	// paceLifetime keeps a past overload from turning queries away.
	paceLifetime = time.Second
)

// admission bounds the queries under way. A fixed bound would suit either cheap queries or costly
// ones, so it also goes by how quickly the peer is getting through them.
type admission struct {
	mu       sync.Mutex
	underWay int
	// pace is the time that each query under way adds to the others, measured while there are many.
	pace     time.Duration
	measured time.Time
}

type ticket struct {
	start   time.Time
	company int
}

func (a *admission) enter() (ticket, error) {
	now := time.Now()
	a.mu.Lock()
	defer a.mu.Unlock()
	if now.Sub(a.measured) > paceLifetime {
		a.pace = 0
	}
	if a.underWay >= maxQueries || a.underWay >= minQueries && time.Duration(a.underWay)*a.pace > maxBacklog {
		return ticket{}, ErrOverloaded
	}
	a.underWay++
	return ticket{start: now, company: a.underWay}, nil
}

func (a *admission) leave(t ticket) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if company := max(t.company, a.underWay); company >= minQueries/2 {
		a.measured = time.Now()
		a.pace += (a.measured.Sub(t.start)/time.Duration(company) - a.pace) / 16
	}
	a.underWay--
}
