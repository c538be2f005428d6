package bench

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/prometheus/procfs"

	"peersearch/internal/testcluster"
)

// withPeers runs work with an empty cluster, and ends the peers that it started.
func (r *run) withPeers(work func(*testcluster.Cluster) error) error {
	cluster, err := testcluster.New(testcluster.Options{Parent: r.scratch})
	if err != nil {
		return err
	}
	return errors.Join(work(cluster), cluster.Close())
}

// peer is a running "peer serve" and the way to its API.
type peer struct {
	*testcluster.Peer
	bearer string
	// startUp is the time from the start of the process until it was ready.
	startUp time.Duration
	// parameters are added to each search, as in "&stem=true".
	parameters string
}

// startPeer returns once the peer is ready and has no work queued.
func startPeer(ctx context.Context, cluster *testcluster.Cluster, name string, flags ...string) (*peer, error) {
	process, err := cluster.Add(name)
	if err != nil {
		return nil, err
	}
	p := &peer{Peer: process}
	start := time.Now()
	if err := p.Start(flags...); err != nil {
		return nil, err
	}
	if err := p.until(ctx, 10*time.Millisecond, func() error { return p.get(ctx, "/readyz", new(bytes.Buffer)) }); err != nil {
		return nil, err
	}
	p.startUp = time.Since(start)
	token, err := p.Token()
	if err != nil {
		return nil, err
	}
	p.bearer = "Bearer " + token
	return p, p.settle()
}

func (p *peer) settle() error { return p.Run("status", "--wait", "--timeout", patience.String()).Err() }

func (p *peer) until(ctx context.Context, interval time.Duration, try func() error) error {
	return until(ctx, patience, interval, func() error {
		if !p.Running() {
			return fmt.Errorf("%w: %s", errExited, p.Log())
		}
		return try()
	})
}

func (p *peer) request(ctx context.Context, path string) (*http.Request, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, p.URL+path, nil)
	if err == nil {
		request.Header.Set("Authorization", p.bearer)
	}
	return request, err
}

func (p *peer) get(ctx context.Context, path string, body *bytes.Buffer) error {
	request, err := p.request(ctx, path)
	if err != nil {
		return err
	}
	return fetch(request, body)
}

func searchPath(query string) string { return "/api/search?q=" + url.QueryEscape(query) }

func (p *peer) searchRequest(ctx context.Context, query string) (*http.Request, error) {
	return p.request(ctx, searchPath(query)+p.parameters)
}

// A document's own quotes are escaped, so its text cannot pass for the field.
func (*peer) whole(body []byte) bool { return bytes.Contains(body, []byte(`"complete":true`)) }

func (*peer) total(body []byte) (int, error) {
	var answer struct{ Total int }
	err := json.Unmarshal(body, &answer)
	return answer.Total, err
}

func (p *peer) search(ctx context.Context, query string) (testcluster.Answer, error) {
	request, err := p.searchRequest(ctx, query)
	if err != nil {
		return testcluster.Answer{}, err
	}
	return fetchJSON[testcluster.Answer](request)
}

// awaitTotal waits until the peer's own index gives a whole answer with that many hits.
func (p *peer) awaitTotal(ctx context.Context, interval time.Duration, query string, total int) error {
	return p.until(ctx, interval, func() error {
		answer, err := p.search(ctx, query)
		if err != nil {
			return err
		}
		if !answer.Complete || answer.Total != total || len(answer.Answered) != 1 || answer.Answered[0].Node != p.Name {
			return fmt.Errorf("%s: want %d hits from %s, have %d from %v, missing %v", query, total, p.Name, answer.Total, answer.Answered, answer.Missing)
		}
		return nil
	})
}

// timeCommand times a client command from its start to its exit, with its output discarded.
func (p *peer) timeCommand(args ...string) (took time.Duration, code int, err error) {
	cmd := p.Command(args...)
	start := time.Now()
	err = cmd.Run()
	took = time.Since(start)
	if cmd.ProcessState == nil {
		return 0, 0, err
	}
	return took, cmd.ProcessState.ExitCode(), nil
}

// usage is what a process takes. Memory is in bytes and includes mapped pages.
type usage struct {
	resident, peak float64
	cpuSeconds     float64
}

func usageOf(pid int) (usage, error) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return usage{}, err
	}
	status, statusErr := process.NewStatus()
	stat, statErr := process.Stat()
	return usage{float64(status.VmRSS), float64(status.VmHWM), stat.CPUTime()}, errors.Join(statusErr, statErr)
}
