package bench

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"peersearch/search"
)

const (
	// mostInFlight bounds a flood. It is four times the searches that a peer admits.
	mostInFlight  = 1000
	floodPatience = 30 * time.Second
)

// A sender makes the i-th request.
type sender func(ctx context.Context, i int) error

// capacityOf returns the requests a second that are served to a few clients who wait their turn.
func capacityOf(ctx context.Context, send sender, span time.Duration) (float64, error) {
	group, ctx := errgroup.WithContext(ctx)
	var asked, answered atomic.Int64
	start := time.Now()
	for range loadClients / 2 {
		group.Go(func() error {
			for time.Since(start) < span {
				if err := send(ctx, int(asked.Add(1))); err == nil {
					answered.Add(1)
				} else if !errors.Is(err, search.ErrOverloaded) {
					return err
				}
			}
			return nil
		})
	}
	err := group.Wait()
	return float64(answered.Load()) / time.Since(start).Seconds(), err
}

// A flood is requests that are sent on a schedule, whether or not earlier ones have been answered.
// Its fields may be read after wait.
type flood struct {
	start    time.Time
	inFlight sync.WaitGroup
	sent     int
	took     time.Duration

	mu                 sync.Mutex
	answered, refused  latencies
	incomplete, broken int
	firstBreak         error
}

// offer returns when the span is over. A request whose turn comes while mostInFlight are under
// way is left out, and so are those that this machine has no time to send.
func offer(ctx context.Context, send sender, perSecond float64, span time.Duration) *flood {
	f := &flood{start: time.Now()}
	slots := make(chan struct{}, mostInFlight)
	for i := 0; time.Since(f.start) < span && f.sent < mostQueries && pause(ctx, time.Millisecond) == nil; {
		for due := int(min(time.Since(f.start), span).Seconds() * perSecond); i < due; i++ {
			select {
			case slots <- struct{}{}:
				f.sent++
				turn := i
				f.inFlight.Go(func() { f.request(ctx, send, turn); <-slots })
			default:
			}
		}
	}
	return f
}

func (f *flood) request(ctx context.Context, send sender, i int) {
	ctx, cancel := context.WithTimeout(ctx, floodPatience)
	defer cancel()
	start := time.Now()
	err := send(ctx, i)
	took := time.Since(start)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.took = time.Since(f.start)
	switch {
	case err == nil:
		f.answered = append(f.answered, took)
	case errors.Is(err, search.ErrOverloaded):
		f.refused = append(f.refused, took)
	case errors.Is(err, errIncomplete):
		f.incomplete++
	default:
		if f.broken++; f.firstBreak == nil {
			f.firstBreak = err
		}
	}
}

func (f *flood) wait() { f.inFlight.Wait() }
