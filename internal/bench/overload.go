package bench

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	node "peersearch/peer"
	"peersearch/search"
)

const (
	overloadFactor = 10
	capacitySpan   = 3 * time.Second
	// overloadSpan is longer than gossip takes to give up on a member.
	overloadSpan   = 10 * time.Second
	recoveryTarget = time.Second
	// A peer is normal again when a run of this many queries is whole, and at most twice as slow as before.
	normalRun = 20
)

// A workload is a kind of request to overload a peer with.
type workload struct {
	name    string
	queries []string
	limit   int
}

func workloads(classes []class) []workload {
	var expensive []string
	terms := classes[0].queries
	for _, letter := range "acdeimprst" {
		expensive = append(expensive,
			fmt.Sprintf(`"the %c*"`, letter),
			fmt.Sprintf("%c* OR b* OR f* OR w*", letter),
			fmt.Sprintf(`"of the a"~%d`, letter-'a'+50),
			strings.Join(terms[letter-'a':][:min(100, len(terms)-int(letter-'a'))], " OR "),
		)
	}
	return []workload{
		{"ordinary", allQueries(classes), search.DefaultLimit},
		{"expensive", expensive, search.DefaultLimit},
		{"1,000 hits", []string{"the", "of the", "a OR to"}, 1000},
	}
}

// A door is a way to ask a peer. It returns search.ErrOverloaded for a refusal.
type door struct {
	name string
	ask  func(ctx context.Context, query string, limit int) error
	// close ends the connections, as clients that go away do.
	close func()
}

func httpDoor(p *peer) (door, error) {
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: mostInFlight, DisableCompression: true}}
	ask := func(ctx context.Context, query string, limit int) error {
		request, err := p.request(ctx, fmt.Sprint(searchPath(query), "&limit=", limit))
		if err != nil {
			return err
		}
		response, err := client.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		switch {
		case err != nil:
			return err
		case response.StatusCode == http.StatusTooManyRequests:
			return search.ErrOverloaded
		case response.StatusCode != http.StatusOK:
			return &statusError{response.StatusCode, string(body)}
		case !p.whole(body):
			return errIncomplete
		}
		return nil
	}
	return door{"HTTP", ask, client.CloseIdleConnections}, nil
}

func portDoor(p *peer) (door, error) {
	client, err := node.Dial(node.ClientConfig{Addr: p.Addr, KeyFile: p.KeyFile})
	if err != nil {
		return door{}, err
	}
	ask := func(ctx context.Context, query string, limit int) error {
		result, err := client.Search(ctx, search.Request{Query: query, Limit: limit})
		if err == nil && !result.Complete {
			return errIncomplete
		}
		return err
	}
	return door{"peer port", ask, client.Close}, nil
}

// overload offers one of four peers ten times the requests that it can serve.
func (r *run) overload(ctx context.Context) error {
	c, classes, err := r.corpusWithQueries(ctx, prose)
	if err != nil {
		return err
	}
	folders, err := r.deal(c, 1, 2)
	if err != nil {
		return err
	}
	t := newTable(fmt.Sprintf("One of four peers, offered %d times what it can serve for %v", overloadFactor, scaled(r, overloadSpan)),
		"Queries", "Through", "Can serve, a second", "Sent", "Served, a second", "Answer p99", "Refusal p50; p99",
		"Incomplete; broken off", "Memory before; peak", "Normal after", "Met")
	list := newChecklist("Through all of that")
	defer list.print(r.Out)
	defer t.print(r.Out)
	return r.withFleet(func(f *fleet) error {
		if err := f.addGroups(ctx, folders...); err != nil {
			return err
		}
		ordinary := allQueries(classes)
		for _, w := range workloads(classes) {
			for _, open := range []func(*peer) (door, error){httpDoor, portDoor} {
				d, err := open(f.peers[0])
				if err != nil {
					return err
				}
				r.logf("%s queries through %s", w.name, d.name)
				row, err := r.overloadOnce(ctx, f.peers[0], d, w, ordinary)
				if d.close(); err != nil {
					return fmt.Errorf("%s queries through %s: %w", w.name, d.name, err)
				}
				t.add(row...)
			}
		}
		list.none("Live members taken for failed", f.falseFailures())
		return nil
	})
}

func (r *run) overloadOnce(ctx context.Context, p *peer, d door, w workload, ordinary []string) ([]string, error) {
	send := func(ctx context.Context, i int) error { return d.ask(ctx, mixed(w.queries, i), w.limit) }
	capacity, err := capacityOf(ctx, send, scaled(r, capacitySpan))
	if err != nil {
		return nil, err
	}
	normal, err := medianOfRun(ctx, p, ordinary)
	if err != nil {
		return nil, err
	}
	before, err := usageOf(p.PID())
	if err != nil {
		return nil, err
	}
	peak := watchMemory(p.PID())
	span := scaled(r, overloadSpan)
	flood := offer(ctx, send, overloadFactor*capacity, span)
	end := time.Now()
	err = p.until(ctx, time.Millisecond, func() error {
		took, err := medianOfRun(ctx, p, ordinary)
		if err == nil && took > 2*normal {
			err = fmt.Errorf("queries take %v, and took %v before", took, normal)
		}
		return err
	})
	recovery := time.Since(end)
	flood.wait()
	most := peak()
	if err != nil {
		return nil, err
	}
	if flood.firstBreak != nil {
		r.logf("broken off, for example: %v", flood.firstBreak)
	}
	sent := float64(flood.sent) / span.Seconds() / capacity
	verdict := met(recovery <= recoveryTarget && flood.incomplete == 0)
	if sent < 0.95*overloadFactor {
		verdict += ", **at less load**"
	}
	return []string{
		w.name, d.name, figure(capacity), times(sent),
		figure(float64(len(flood.answered)) / flood.took.Seconds()), percentiles(flood.answered, 99), percentiles(flood.refused, 50, 99),
		fmt.Sprintf("%d; %d of %d", flood.incomplete, flood.broken, flood.sent),
		megabytes(before.resident) + "; " + megabytes(most), duration(recovery), verdict,
	}, nil
}

func medianOfRun(ctx context.Context, p *peer, queries []string) (time.Duration, error) {
	var took latencies
	var body bytes.Buffer
	for i := range normalRun {
		d, err := ask(ctx, p, mixed(queries, i), &body)
		if err != nil {
			return 0, err
		}
		took = append(took, d)
	}
	return took.percentile(50), nil
}

func percentiles(took latencies, ranks ...int) string {
	if len(took) == 0 {
		return "none"
	}
	var cells []string
	for _, p := range ranks {
		cells = append(cells, duration(took.percentile(p)))
	}
	return strings.Join(cells, "; ")
}

// watchMemory samples a process until peak is called. The kernel's own peak would be that of indexing.
func watchMemory(pid int) (peak func() float64) {
	result := make(chan float64)
	go func() {
		most := 0.0
		for {
			if used, err := usageOf(pid); err == nil {
				most = max(most, used.resident)
			}
			select {
			case result <- most:
				return
			case <-time.After(50 * time.Millisecond):
			}
		}
	}()
	return func() float64 { return <-result }
}
