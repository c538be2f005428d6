package bench

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path/filepath"
	"time"

	"peersearch/internal/testcluster"
)

const (
	// The JIT compilers of four JVMs need minutes, so a warm-up lasts until it has stopped helping.
	warmUpRound      = 20 * time.Second
	flatWarmUpRounds = 3
	mostWarmUpRounds = 30
	loadSpan         = 10 * time.Second
	frozenSpan       = 3 * time.Second
)

// clusterFigures are what four nodes achieved.
type clusterFigures struct {
	latencies latencies
	totals    []int
	perSecond float64
	resident  float64 // of the largest node

	slowestFrozen    time.Duration
	incompleteFrozen int
}

func (r *run) cluster(ctx context.Context) error {
	c, classes, err := r.corpusWithQueries(ctx, prose)
	if err != nil {
		return err
	}
	halves, err := r.halves(ctx, c)
	if err != nil {
		return err
	}
	queries := allQueries(classes)
	var ours, theirs clusterFigures
	err = r.withPeers(func(cluster *testcluster.Cluster) error { return r.measurePeers(ctx, cluster, halves, queries, &ours) })
	if err != nil {
		return err
	}
	card := newScorecard(fmt.Sprintf("Four peers over HTTP on %s passages: top 10, total and snippets", c.name))
	defer card.print(r.Out)
	if r.Alone {
		ours.report(card)
		return ours.wholeWhenFrozen()
	}
	if err := r.measureOpenSearch(ctx, c, queries, &theirs); err != nil {
		ours.report(card)
		return err
	}
	for i, query := range queries {
		if ours.totals[i] != theirs.totals[i] {
			return fmt.Errorf("totals differ for %s: %d from peer, %d from OpenSearch", query, ours.totals[i], theirs.totals[i])
		}
	}
	ours.compare(card, &theirs)
	return ours.wholeWhenFrozen()
}

func (r *run) measurePeers(ctx context.Context, cluster *testcluster.Cluster, halves string, queries []string, f *clusterFigures) error {
	r.logf("starting four peers")
	var peers []*peer
	var servers []server
	var pids []int
	for i, name := range []string{"a1", "a2", "b1", "b2"} {
		flags := []string{"--group", name[:1]}
		if i%2 == 0 {
			flags = append(flags, "--dir", filepath.Join(halves, fmt.Sprint(i/2)))
		}
		if i > 0 {
			flags = append(flags, "--join", peers[0].Addr)
		}
		p, err := startPeer(ctx, cluster, name, flags...)
		if err != nil {
			return err
		}
		p.parameters = "&snippets=1" // as OpenSearch is asked
		peers, servers, pids = append(peers, p), append(servers, p), append(pids, p.PID())
	}
	if err := testcluster.WaitReady(cluster.Peers()...); err != nil {
		return err
	}
	if err := r.measureCluster(ctx, servers, pids, queries, f); err != nil {
		return err
	}
	// The asked peer favours one member of the other group, so each is frozen in turn.
	for _, victim := range peers[2:] {
		if err := victim.Freeze(); err != nil {
			return err
		}
		if err := errors.Join(f.askFrozen(ctx, peers[0], queries), victim.Thaw()); err != nil {
			return err
		}
		if err := testcluster.WaitReady(cluster.Peers()...); err != nil {
			return err
		}
	}
	return nil
}

// halves returns a folder in which 0 and 1 each hold every second passage as a file.
func (r *run) halves(ctx context.Context, c corpus) (string, error) {
	documents, err := r.documents(ctx, c, passages)
	if err != nil {
		return "", err
	}
	return r.generated(ctx, c.name+"/halves", "halves", documents)
}

// openSearchData returns the installation, and the folder of a stopped cluster that holds the passages.
func (r *run) openSearchData(ctx context.Context, c corpus) (prefix, dir string, err error) {
	if prefix, err = r.conda(ctx); err != nil {
		return "", "", err
	}
	documents, err := r.documents(ctx, c, passages)
	if err != nil {
		return "", "", err
	}
	dir, err = r.cached("indexes/opensearch-"+c.name, func(dir string) error {
		return withOpenSearch(ctx, prefix, dir, func(nodes []*openSearchNode) error { return nodes[0].fill(ctx, documents) })
	})
	return prefix, dir, err
}

func (r *run) measureOpenSearch(ctx context.Context, c corpus, queries []string, f *clusterFigures) error {
	prefix, dir, err := r.openSearchData(ctx, c)
	if err != nil {
		return err
	}
	r.logf("starting OpenSearch")
	return withOpenSearch(ctx, prefix, dir, func(nodes []*openSearchNode) error {
		var servers []server
		var pids []int
		for _, node := range nodes {
			servers, pids = append(servers, node), append(pids, node.cmd.Process.Pid)
		}
		if err := r.measureCluster(ctx, servers, pids, queries, f); err != nil {
			return err
		}
		// Freezing the cluster manager would measure an election as well.
		state, err := nodes[0].call(ctx, http.MethodGet, "/_cluster/state/cluster_manager_node,nodes", "")
		if err != nil {
			return err
		}
		victim := nodes[3]
		if state.Nodes[state.Manager].Name == victim.name {
			victim = nodes[2]
		}
		if err := freeze(victim.cmd.Process); err != nil {
			return err
		}
		// Every other node is asked, because one that favours another copy would never meet the frozen one.
		for _, node := range nodes {
			if node != victim {
				err = errors.Join(err, f.askFrozen(ctx, node, queries))
			}
		}
		return err
	})
}

func (r *run) measureCluster(ctx context.Context, servers []server, pids []int, queries []string, f *clusterFigures) (err error) {
	if err := r.warmUp(ctx, servers, queries); err != nil {
		return err
	}
	r.logf("measuring")
	if f.perSecond, err = load(ctx, servers, queries, mostQueries, scaled(r, loadSpan)); err != nil {
		return err
	}
	if f.latencies, f.totals, err = askEach(ctx, servers[0], queries); err != nil {
		return err
	}
	for _, pid := range pids {
		used, err := usageOf(pid)
		if err != nil {
			return err
		}
		f.resident = max(f.resident, used.resident)
	}
	return nil
}

func (r *run) warmUp(ctx context.Context, servers []server, queries []string) error {
	var best float64
	for round, flat := 0, 0; round < mostWarmUpRounds && flat < flatWarmUpRounds; round++ {
		perSecond, err := load(ctx, servers, queries, mostQueries, scaled(r, warmUpRound))
		if err != nil {
			return err
		}
		r.logf("warming up: %.0f queries a second", perSecond)
		if flat++; perSecond > 1.05*best {
			best, flat = perSecond, 0
		}
	}
	return nil
}

func (f *clusterFigures) askFrozen(ctx context.Context, s server, queries []string) error {
	took, incomplete, err := askFor(ctx, s, queries, frozenSpan)
	if err != nil {
		return err
	}
	f.slowestFrozen = max(f.slowestFrozen, took.percentile(100))
	f.incompleteFrozen += incomplete
	return nil
}

func (f *clusterFigures) wholeWhenFrozen() error {
	if f.incompleteFrozen > 0 {
		return fmt.Errorf("%d answers were incomplete while one replica was frozen", f.incompleteFrozen)
	}
	return nil
}

const (
	clusterTarget = 10
	frozenTarget  = 50 * time.Millisecond

	loadMeasure     = "Queries a second under load"
	frozenMeasure   = "Slowest query while one replica is frozen"
	residentMeasure = "Resident memory of the largest node"
)

func (f *clusterFigures) report(card scorecard) {
	for _, p := range []int{50, 99} {
		card.note(fmt.Sprint("p", p), duration(f.latencies.percentile(p)), "")
	}
	card.note(loadMeasure, figure(f.perSecond), "")
	card.within(frozenMeasure, f.slowestFrozen, "", frozenTarget)
	card.note(residentMeasure, megabytes(f.resident), "")
}

func (f *clusterFigures) compare(card scorecard, theirs *clusterFigures) {
	const rival = "OpenSearch "
	for _, p := range []int{50, 99} {
		a, b := f.latencies.percentile(p), theirs.latencies.percentile(p)
		card.atLeast(fmt.Sprint("p", p), duration(a), rival+duration(b), over(b, a), clusterTarget)
	}
	card.atLeast(loadMeasure, figure(f.perSecond), rival+figure(theirs.perSecond), f.perSecond/theirs.perSecond, clusterTarget)
	card.within(frozenMeasure, f.slowestFrozen, rival+duration(theirs.slowestFrozen), frozenTarget)
	card.note(residentMeasure, megabytes(f.resident), rival+megabytes(theirs.resident))
}
