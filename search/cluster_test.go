package search

import (
	"context"
	"crypto/sha256"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"peersearch/index"
	"peersearch/internal/extract"
	"peersearch/internal/wire"
)

const testTimeout = 5 * time.Second

// files maps paths to their text. A form feed starts a page.
type files map[string]string

func idOf(path, text string) index.ID {
	sum := sha256.Sum256([]byte(path + "\x00" + text))
	return index.ID(sum[:16])
}

// A fakeView is a real index over files in memory.
type fakeView struct {
	node     string
	snapshot *index.Snapshot
	texts    map[index.ID]string
	about    About
	damaged  bool
	holds    atomic.Int32
}

func (v *fakeView) Retain()                { v.holds.Add(1) }
func (v *fakeView) Release()               { v.holds.Add(-1) }
func (v *fakeView) Index() *index.Snapshot { return v.snapshot }
func (v *fakeView) Describe(about *About)  { *about = v.about }

type fakeText struct{ *strings.Reader }

func (fakeText) Close() error { return nil }

func (v *fakeView) Document(id index.ID, _ bool) (Stored, error) {
	entry, ok := v.snapshot.Entry(id)
	if !ok {
		return Stored{}, ErrNotFound
	}
	text := v.texts[id]
	stored := Stored{Path: entry.Path, Modified: time.Unix(1e9, int64(len(text))).UTC(), Locations: []Location{{Node: v.node, File: "/" + entry.Path, Online: true}}, Text: fakeText{strings.NewReader(text)}}
	if v.damaged {
		stored.TextErr = errors.New("bad checksum")
	}
	for at, c := range text {
		if c == '\f' {
			stored.Unit = "page"
			stored.Pages = append(stored.Pages, extract.Page{Offset: int64(at), Line: 1 + strings.Count(text[:at], "\n")})
		}
	}
	return stored, nil
}

// A fakePeer holds one slice. Its calls take a millisecond, and go through the wire's encoding.
type fakePeer struct {
	t      *testing.T
	name   string
	holder *Holder
	view   atomic.Pointer[fakeView]
	calls  atomic.Int32
	// before, if set, runs at the start of each call, numbered from 1. An error fails the call.
	before hook
}

func (p *fakePeer) hold(docs files) {
	x, err := index.Open("", index.Options{NoMerging: true})
	must(p.t, err)
	view := &fakeView{node: p.name, texts: map[index.ID]string{}}
	batch := x.Begin()
	for _, path := range slices.Sorted(maps.Keys(docs)) {
		id := idOf(path, docs[path])
		view.texts[id] = docs[path]
		must(p.t, batch.Add(index.Entry{ID: id, Path: path}, []byte(docs[path])))
	}
	must(p.t, batch.Commit())
	view.snapshot = x.Snapshot()
	must(p.t, x.Close())
	p.view.Store(view)
}

func (p *fakePeer) call(ctx context.Context, ask *Ask) (*Reply, error) {
	number := int(p.calls.Add(1))
	if p.before != nil {
		if err := p.before(ctx, number); err != nil {
			return nil, err
		}
	}
	if err := wait(ctx, time.Millisecond); err != nil {
		return nil, err
	}
	reply, err := p.holder.Answer(ctx, overTheWire(p.t, ask))
	if err != nil {
		return nil, err
	}
	return overTheWire(p.t, reply), nil
}

func overTheWire[T any](t *testing.T, v T) (arrived T) {
	data, err := wire.Marshal(v)
	if err = errors.Join(err, wire.Unmarshal(data, &arrived)); err != nil {
		t.Error(err)
	}
	return arrived
}

func wait(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

type hook func(ctx context.Context, call int) error

var errBroken = errors.New("connection reset")

func failsFrom(first int) hook {
	return func(_ context.Context, call int) error {
		if call >= first {
			return errBroken
		}
		return nil
	}
}

func freezesFrom(first int) hook {
	return func(ctx context.Context, call int) error {
		if call >= first {
			return wait(ctx, time.Hour)
		}
		return nil
	}
}

// A fakeCluster is the topology of a searcher called "self". Use it inside a synctest bubble.
type fakeCluster struct {
	*Searcher
	t        *testing.T
	topology Topology
	peers    []*fakePeer
}

func newCluster(t *testing.T) *fakeCluster {
	c := &fakeCluster{t: t}
	c.Searcher = New(Options{Self: "self", Timeout: testTimeout, Topology: func() *Topology { return &c.topology }})
	t.Cleanup(func() {
		time.Sleep(2 * pinRetention)
		for _, p := range c.peers {
			if holds := p.view.Load().holds.Load(); holds != 0 {
				t.Errorf("%s: its view is still held %d times", p.name, holds)
			}
		}
	})
	return c
}

func (c *fakeCluster) slice(group string) *Slice {
	at := slices.IndexFunc(c.topology.Slices, func(s Slice) bool { return s.Group == group })
	if at < 0 {
		at = len(c.topology.Slices)
		c.topology.Slices = append(c.topology.Slices, Slice{Group: group})
	}
	return &c.topology.Slices[at]
}

// add gives the group another member. With equal records, members are asked in the order added.
func (c *fakeCluster) add(group, name string, docs files) *fakePeer {
	p := &fakePeer{t: c.t, name: name}
	p.hold(docs)
	member, host := Member{Name: name, Ready: true}, c.Searcher
	if name != "self" {
		host = New(Options{Self: name})
	}
	p.holder = host.NewHolder(group, func() (View, error) {
		view := p.view.Load()
		view.Retain()
		return view, nil
	})
	if name == "self" {
		member.Local = p.holder
	} else {
		member.Remote = NewRemote(p.call)
	}
	slice := c.slice(group)
	slice.Members = append(slice.Members, member)
	c.peers = append(c.peers, p)
	return p
}

func (c *fakeCluster) search(req Request) *Result {
	c.t.Helper()
	result, err := c.Search(c.t.Context(), req)
	must(c.t, err)
	return result
}

func (c *fakeCluster) find(text string) *Result {
	c.t.Helper()
	return c.search(Request{Query: text, Limit: DefaultLimit})
}

// together runs n searches for "late" at once.
func (c *fakeCluster) together(n int, check func(*Result, error)) {
	var running sync.WaitGroup
	for range n {
		running.Go(func() { check(c.Search(c.t.Context(), Request{Query: "late", Limit: DefaultLimit})) })
	}
	running.Wait()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
