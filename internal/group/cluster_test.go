package group

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/fxamacker/cbor/v2"

	"peersearch/internal/await"
	"peersearch/internal/extract"
	"peersearch/internal/replica"
)

// cluster runs members of one slice on real files, with a network and a roster
// that the test controls.
type cluster struct {
	t    *testing.T
	root string

	mu        sync.Mutex
	nodes     []*node
	roster    map[string]*replica.Member
	forgotten map[string]bool
	faults    *rand.Rand // loses and repeats messages, if set
	intercept func(replica.Request) error
}

type node struct {
	c         *cluster
	config    Config
	extracted atomic.Int64
	extract   func(name string) error // may hold up or fail an extraction

	// Guarded by cluster.mu.
	g    *Group
	side int // of a partition
}

func newCluster(t *testing.T) *cluster {
	t.Parallel()
	c := &cluster{t: t, root: t.TempDir(), roster: map[string]*replica.Member{}, forgotten: map[string]bool{}}
	t.Cleanup(func() {
		for _, n := range c.nodes {
			n.stop()
		}
	})
	return c
}

// folder makes a folder of files, given as path and text in turn.
func (c *cluster) folder(name string, files ...string) string {
	dir := filepath.Join(c.root, name)
	must(c.t, os.MkdirAll(dir, 0o700))
	for pair := range slices.Chunk(files, 2) {
		c.write(dir, pair[0], pair[1])
	}
	return dir
}

func (c *cluster) write(dir, path, text string) {
	file := filepath.Join(dir, path)
	must(c.t, os.MkdirAll(filepath.Dir(file), 0o700))
	must(c.t, os.WriteFile(file, []byte(text), 0o600))
}

func (c *cluster) add(name string, folders ...string) *node {
	n := &node{c: c, config: Config{Node: name, Folders: folders}}
	n.config.Network, n.config.Extractor, n.config.OnChange = n, n, c.gossip
	n.wipe()
	c.locked(func() { c.nodes = append(c.nodes, n) })
	return n
}

func (c *cluster) locked(do func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	do()
}

// wipe gives a stopped node an empty data directory, and so a new id.
func (n *node) wipe() {
	dir, err := os.MkdirTemp(n.c.root, "data")
	must(n.c.t, err)
	n.c.locked(func() { n.config.Dir, n.config.Self = dir, n.config.Node+"-"+filepath.Base(dir) })
}

func (n *node) start() *node {
	n.c.t.Helper()
	g, err := Open(n.config)
	must(n.c.t, err)
	n.c.locked(func() { n.g = g })
	n.c.gossip()
	return n
}

func (n *node) stop() {
	var g *Group
	n.c.locked(func() { g, n.g = n.g, nil })
	if g != nil {
		must(n.c.t, g.Close())
		n.c.gossip()
	}
}

// gossip tells every running node of all others. Versions cross a partition,
// as they do when a third peer reaches both sides.
func (c *cluster) gossip() {
	c.mu.Lock()
	defer c.mu.Unlock()
	running := map[string]*node{}
	for _, n := range c.nodes {
		if n.g != nil {
			state := n.g.State()
			running[n.config.Self] = n
			c.roster[n.config.Self] = &replica.Member{ID: n.config.Self, Name: n.config.Node, Owner: state.Owner, Ready: state.Ready, Version: state.Version}
		}
	}
	for _, n := range running {
		roster := replica.Roster{Joined: true, Retired: maps.Clone(c.forgotten)}
		for _, id := range slices.Sorted(maps.Keys(c.roster)) {
			if m := *c.roster[id]; !c.forgotten[id] {
				m.Alive = running[id] != nil && running[id].side == n.side
				roster.Members = append(roster.Members, m)
			}
		}
		n.g.SetRoster(roster)
	}
}

func (c *cluster) forget(id string) {
	c.locked(func() { c.forgotten[id] = true })
	c.gossip()
}

func (n *node) moveTo(side int) {
	n.c.locked(func() { n.side = side })
	n.c.gossip()
}

var errLost = errors.New("the message was lost")

// Call implements replica.Network, through the encoding that the wire uses.
func (n *node) Call(ctx context.Context, member string, req replica.Request) (resp replica.Response, err error) {
	c := n.c
	var target *Group
	fault := -1
	c.locked(func() {
		for _, other := range c.nodes {
			if other.config.Self == member && other.side == n.side {
				target = other.g
			}
		}
		if c.faults != nil {
			fault = c.faults.IntN(10)
		}
		if c.intercept != nil {
			err = c.intercept(req)
		}
	})
	if target == nil || fault == 0 || err != nil {
		return resp, errLost
	}
	req = recode(c.t, req)
	if resp, err = target.Serve(ctx, req); fault == 1 {
		resp, err = target.Serve(ctx, req)
	}
	if fault == 2 {
		return replica.Response{}, errLost
	}
	return recode(c.t, resp), err
}

func recode[T replica.Request | replica.Response](t *testing.T, in T) (out T) {
	b, err := cbor.Marshal(in)
	if err = errors.Join(err, cbor.Unmarshal(b, &out)); err != nil {
		t.Errorf("a message does not survive the wire: %v", err)
	}
	return out
}

// Extract implements Extractor: files are their own text, but for a few marks.
func (n *node) Extract(_ context.Context, name string, data []byte) (extract.Document, error) {
	n.extracted.Add(1)
	if n.extract != nil {
		if err := n.extract(name); err != nil {
			return extract.Document{}, err
		}
	}
	switch filepath.Ext(name) {
	case ".locked":
		return extract.Document{}, &extract.Unreadable{Reason: "needs a password"}
	case ".pdf":
		return extract.Document{Text: data, Unit: "page", Pages: []extract.Page{{Line: 1}, {Offset: 4, Line: 1, Name: "ii"}}}, nil
	}
	return extract.Document{Text: data}, nil
}

// shows waits until the node is idle with exactly these documents, each "path: text".
func (n *node) shows(want ...string) {
	n.c.t.Helper()
	slices.Sort(want)
	n.until(fmt.Sprintf("be idle with %.80q", want), func() bool {
		got, err := contents(n.g)
		return err == nil && slices.Equal(got, want) && n.g.State().Idle
	})
}

func (n *node) until(what string, done func() bool) {
	n.c.t.Helper()
	reached := false
	defer func() {
		if !reached {
			got, err := contents(n.g)
			n.c.t.Logf("%s has %.80q (%v) in state %+v", n.config.Node, got, err, n.g.State())
		}
	}()
	await.Until(n.c.t, n.config.Node+" to "+what, done)
	reached = true
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
