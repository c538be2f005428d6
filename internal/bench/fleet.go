package bench

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"peersearch/internal/testcluster"
)

// A fleet is a cluster whose peers log every change of a member's status. Each runs in a session
// of its own, so that Linux shares the cores among them evenly, however many threads one has.
type fleet struct {
	cluster *testcluster.Cluster
	peers   []*peer
	bearer  string
}

func (r *run) withFleet(work func(*fleet) error) error {
	return r.withPeers(func(cluster *testcluster.Cluster) error { return work(&fleet{cluster: cluster}) })
}

// start returns once the new peer listens. It joins through the first.
func (f *fleet) start(name string, flags ...string) (*peer, error) {
	process, err := f.cluster.Add(name)
	if err != nil {
		return nil, err
	}
	process.Prefix, process.Env = []string{"setsid"}, []string{"PEER_LOG_LEVEL=info"}
	if len(f.peers) > 0 {
		flags = append(flags, "--join", f.peers[0].Addr)
	}
	if err := process.Start(flags...); err != nil {
		return nil, err
	}
	if f.bearer == "" {
		if err := process.WaitIdle(); err != nil {
			return nil, err
		}
		token, err := process.Token()
		if err != nil {
			return nil, err
		}
		f.bearer = "Bearer " + token
	}
	p := &peer{Peer: process, bearer: f.bearer}
	f.peers = append(f.peers, p)
	return p, nil
}

// addGroups starts an owner and a replica for each folder, and waits until all are ready.
func (f *fleet) addGroups(ctx context.Context, folders ...string) error {
	for _, folder := range folders {
		group := fmt.Sprint("g", len(f.peers)/2+1)
		if _, err := f.start(group+"-owner", "--group", group, "--dir", folder); err != nil {
			return err
		}
		if _, err := f.start(group+"-replica", "--group", group); err != nil {
			return err
		}
	}
	return f.awaitReady(ctx)
}

// awaitReady waits until every peer is idle and sees all of them alive and ready.
func (f *fleet) awaitReady(ctx context.Context) error {
	for _, p := range f.peers {
		if err := p.settle(); err != nil {
			return err
		}
	}
	for _, p := range f.peers {
		if err := p.WaitMembers(len(f.peers)); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// A sighting is a peer's log line about a member's new status.
type sighting struct {
	at             time.Time
	status, member string
}

func sightingsIn(log string) (seen []sighting) {
	line := regexp.MustCompile(`(?m)^time=(\S+) level=INFO msg="member (\w+)" member=(\S+)`)
	for _, match := range line.FindAllStringSubmatch(log, -1) {
		if at, err := time.Parse(time.RFC3339, match[1]); err == nil {
			seen = append(seen, sighting{at, match[2], match[3]})
		}
	}
	return seen
}

// falseFailures counts the times that a peer took a member for failed, but for those that were killed.
func (f *fleet) falseFailures(killed ...*peer) (count int) {
	for _, p := range f.peers {
		count += countFailures(p.Log(), killed...)
	}
	return count
}

func countFailures(log string, killed ...*peer) (count int) {
	for _, s := range sightingsIn(log) {
		if s.status == "failed" && !slices.ContainsFunc(killed, func(p *peer) bool { return p.Name == s.member }) {
			count++
		}
	}
	return count
}

// deal copies every step-th file of the corpus into that many new folders, in turn.
func (r *run) deal(c corpus, step, hands int) (folders []string, err error) {
	files, _, err := listFiles(c.files)
	if err != nil {
		return nil, err
	}
	for range hands {
		folder, err := os.MkdirTemp(r.scratch, "files-")
		if err != nil {
			return nil, err
		}
		folders = append(folders, folder)
	}
	for i := 0; i*step < len(files); i++ {
		path := files[i*step]
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		name := filepath.ToSlash(strings.TrimPrefix(path, c.files))
		if err := testcluster.WriteFiles(folders[i%hands], map[string]string{name: string(text)}); err != nil {
			return nil, err
		}
	}
	return folders, nil
}

// The series of /metrics that are read here.
const (
	goroutinesSeries  = "go_goroutines"
	descriptorsSeries = "process_open_fds"
	residentSeries    = "process_resident_memory_bytes"
	heapGoalSeries    = "go_memstats_next_gc_bytes"
	sentSeries        = "peer_wire_sent_bytes_total"
	receivedSeries    = "peer_wire_received_bytes_total"
)

// metrics returns the values of the named counters and gauges. One that is absent is an error.
func (p *peer) metrics(ctx context.Context, names ...string) ([]float64, error) {
	var body bytes.Buffer
	if err := p.get(ctx, "/metrics", &body); err != nil {
		return nil, err
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(&body)
	if err != nil {
		return nil, err
	}
	values := make([]float64, len(names))
	for i, name := range names {
		series := families[name].GetMetric()
		if len(series) != 1 {
			return nil, fmt.Errorf("%s has %d series named %s", p.Name, len(series), name)
		}
		values[i] = series[0].GetCounter().GetValue() + series[0].GetGauge().GetValue()
	}
	return values, nil
}

// check adds a row to a checklist.
func (t *table) check(measure, value, target string, ok bool) { t.add(measure, value, target, met(ok)) }

func (t *table) none(measure string, count int) { t.check(measure, fmt.Sprint(count), "0", count == 0) }

func newChecklist(title string) *table { return newTable(title, "Measure", "Result", "Target", "Met") }
