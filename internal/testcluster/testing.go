package testcluster

import (
	"fmt"
	"os"
	"slices"
	"time"
)

// TB is the part of testing.TB that a [Test] needs. Naming it here keeps
// package testing out of the programs that use this package.
type TB interface {
	Helper()
	Cleanup(func())
	Failed() bool
	Logf(format string, args ...any)
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

// Test is a cluster whose methods fail a test instead of returning errors.
type Test struct {
	*Cluster
	t TB
}

// ForTest makes a cluster that ends with the test. If the test fails, the peers' logs are shown.
func ForTest(t TB) *Test {
	t.Helper()
	cluster, err := New(Options{})
	c := &Test{Cluster: cluster, t: t}
	c.Must(err)
	t.Cleanup(func() {
		if t.Failed() {
			for _, p := range c.Peers() {
				t.Logf("log of %s:\n%s", p.Name, p.Log())
			}
		}
		if err := c.Close(); err != nil {
			t.Errorf("%v", err)
		}
	})
	return c
}

// WithoutRaceDetector makes the peers that are added from now on run the plain
// binary. It is for tests whose large files would take minutes otherwise.
func (c *Test) WithoutRaceDetector() { c.server = c.client }

// Must fails the test on an error.
func (c *Test) Must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatalf("%v", err)
	}
}

// Folder makes a folder of files, given by relative path, and returns its path.
func (c *Test) Folder(files map[string]string) string {
	c.t.Helper()
	dir, err := os.MkdirTemp(c.Root, "folder")
	c.Must(err)
	c.Must(WriteFiles(dir, files))
	return dir
}

// Stopped adds a peer without starting it.
func (c *Test) Stopped(name string) *Peer {
	c.t.Helper()
	p, err := c.Add(name)
	c.Must(err)
	return p
}

// Serve starts a peer with the given flags and returns once it listens.
func (c *Test) Serve(name string, flags ...string) *Peer {
	c.t.Helper()
	p, err := c.Start(name, flags...)
	c.Must(err)
	return p
}

// Ready waits until each of the peers is idle and sees that many members ready.
func (c *Test) Ready(peers ...*Peer) {
	c.t.Helper()
	c.Must(WaitReady(peers...))
}

// Search asks a peer once.
func (c *Test) Search(p *Peer, query string, flags ...string) Answer {
	c.t.Helper()
	answer, err := p.Search(query, flags...)
	c.Must(err)
	return answer
}

// SearchUntil asks a peer for all hits until the answer is accepted, and returns that answer.
func (c *Test) SearchUntil(p *Peer, query, what string, accept func(Answer) bool) Answer {
	c.t.Helper()
	deadline := time.Now().Add(Patience)
	for pause := 10 * time.Millisecond; ; pause = min(2*pause, 250*time.Millisecond) {
		answer := c.Search(p, query, "--limit", "0")
		if accept(answer) {
			return answer
		}
		if time.Now().After(deadline) {
			c.t.Fatalf("%s, asked for %s, never gave %s; its last answer: %+v", p.Name, query, what, answer)
		}
		time.Sleep(pause)
	}
}

// Finds waits until a peer gives a complete answer with exactly these paths.
func (c *Test) Finds(p *Peer, query string, paths ...string) Answer {
	c.t.Helper()
	want := slices.Sorted(slices.Values(paths))
	return c.SearchUntil(p, query, fmt.Sprintf("a complete answer with %q", want), func(a Answer) bool {
		return a.Complete && slices.Equal(a.Paths(), want)
	})
}
