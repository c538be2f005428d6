package bench

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
)

// loadClients is how many requests are in flight under load.
const loadClients = 16

// client serves peers and OpenSearch alike: warm connections, no compression, no proxy.
var client = &directClient{idle: map[string][]*directConn{}}

// statusError is an answer other than 200.
type statusError struct {
	code int
	body string
}

func (e *statusError) Error() string { return fmt.Sprintf("status %d: %.300s", e.code, e.body) }

// fetch reads a whole answer into body.
func fetch(request *http.Request, body *bytes.Buffer) error {
	status, err := client.do(request, body)
	if err == nil && status != http.StatusOK {
		return &statusError{status, body.String()}
	}
	return err
}

func fetchJSON[T any](request *http.Request) (T, error) {
	var body bytes.Buffer
	var value T
	if err := fetch(request, &body); err != nil {
		return value, err
	}
	return value, json.Unmarshal(body.Bytes(), &value)
}

// A server answers queries over HTTP with the top 10, their snippets and the total.
type server interface {
	searchRequest(ctx context.Context, query string) (*http.Request, error)
	// whole tells a complete answer without decoding it, since the client shares the cores with the server.
	whole(body []byte) bool
	total(body []byte) (int, error)
}

var errIncomplete = errors.New("the answer is incomplete")

// ask times one query, up to the last byte of its answer.
func ask(ctx context.Context, s server, query string, body *bytes.Buffer) (time.Duration, error) {
	request, err := s.searchRequest(ctx, query)
	if err != nil {
		return 0, err
	}
	start := time.Now()
	err = fetch(request, body)
	took := time.Since(start)
	if err == nil && !s.whole(body.Bytes()) {
		err = fmt.Errorf("%w: %.300s", errIncomplete, body)
	}
	if err != nil {
		err = fmt.Errorf("query %s: %w", query, err)
	}
	return took, err
}

// askEach asks each query once, one at a time.
func askEach(ctx context.Context, s server, queries []string) (took latencies, totals []int, err error) {
	var body bytes.Buffer
	for _, query := range queries {
		d, err := ask(ctx, s, query, &body)
		if err != nil {
			return nil, nil, err
		}
		total, err := s.total(body.Bytes())
		if err != nil {
			return nil, nil, err
		}
		took, totals = append(took, d), append(totals, total)
	}
	return took, totals, nil
}

// mixed walks the queries with a prime stride, so that any stretch holds every class.
func mixed(queries []string, i int) string { return queries[i*7919%len(queries)] }

// mostQueries bounds a timed loop, however quick the server.
const mostQueries = 500_000

// askFor asks one query at a time for a while, and counts the answers that were incomplete.
func askFor(ctx context.Context, s server, queries []string, span time.Duration) (took latencies, incomplete int, err error) {
	var body bytes.Buffer
	end := time.Now().Add(span)
	for i := 0; i < mostQueries && (i == 0 || time.Now().Before(end)); i++ {
		d, err := ask(ctx, s, mixed(queries, i), &body)
		if errors.Is(err, errIncomplete) {
			incomplete++
		} else if err != nil {
			return nil, 0, err
		}
		took = append(took, d)
	}
	return took, incomplete, nil
}

// load keeps loadClients requests in flight over the servers, until most are answered or
// the time is up, and returns the queries a second.
func load(ctx context.Context, servers []server, queries []string, most int, span time.Duration) (float64, error) {
	group, ctx := errgroup.WithContext(ctx)
	var asked, answered atomic.Int64
	start := time.Now()
	for i := range loadClients {
		group.Go(func() error {
			var body bytes.Buffer
			for n := int(asked.Add(1)); n <= most && time.Since(start) < span; n = int(asked.Add(1)) {
				if _, err := ask(ctx, servers[i%len(servers)], mixed(queries, n), &body); err != nil {
					return err
				}
				answered.Add(1)
			}
			return nil
		})
	}
	err := group.Wait()
	return float64(answered.Load()) / time.Since(start).Seconds(), err
}
