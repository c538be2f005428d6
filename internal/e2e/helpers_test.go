//go:build unix

package e2e

import (
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"peersearch/internal/await"
	"peersearch/internal/testcluster"
)

type (
	files  = map[string]string
	peer   = testcluster.Peer
	answer = testcluster.Answer
)

func TestMain(m *testing.M) {
	// The tests mostly wait for gossip, so more of them than there are cores can run at once.
	if err := flag.Set("test.parallel", "4"); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

// cluster adds this package's checks to a test cluster.
type cluster struct {
	*testcluster.Test
	t *testing.T
}

func newCluster(t *testing.T) cluster {
	t.Helper()
	t.Parallel()
	return cluster{testcluster.ForTest(t), t}
}

// alone starts one peer on a new folder, and waits until it has indexed it.
func (c cluster) alone(contents files, flags ...string) (p *peer, dir string) {
	c.t.Helper()
	dir = c.Folder(contents)
	p = c.Serve("office", append([]string{"--dir", dir}, flags...)...)
	c.Must(p.WaitIdle())
	return p, dir
}

// withReplica starts "office" on a new folder in the group "legal", and its replica "spare".
func (c cluster) withReplica(contents files) (office, spare *peer, dir string) {
	c.t.Helper()
	office, dir = c.alone(contents, "--group", "legal")
	spare = c.Serve("spare", "--group", "legal", "--join", office.Addr)
	c.Ready(office, spare)
	return office, spare, dir
}

func (c cluster) write(dir string, contents files) {
	c.t.Helper()
	c.Must(testcluster.WriteFiles(dir, contents))
}

// exits checks a command's exit code, and that its standard error says each of the phrases.
func (c cluster) exits(result testcluster.Result, code int, phrases ...string) testcluster.Result {
	c.t.Helper()
	if result.Code != code {
		c.t.Fatalf("want exit code %d: %v", code, result)
	}
	c.says(result.Stderr, phrases...)
	return result
}

// prints checks that a command succeeds, and that its standard output says each of the phrases.
func (c cluster) prints(result testcluster.Result, phrases ...string) string {
	c.t.Helper()
	c.says(c.exits(result, 0).Stdout, phrases...)
	return result.Stdout
}

func (c cluster) says(text string, phrases ...string) {
	c.t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(strings.ToLower(text), strings.ToLower(phrase)) {
			c.t.Errorf("want %q in:\n%s", phrase, text)
		}
	}
}

// logs waits for a phrase in a peer's log, from a byte offset on: a peer may answer before it has printed.
func (c cluster) logs(p *peer, from int, phrase string) {
	c.t.Helper()
	await.Until(c.t, fmt.Sprintf("%s to print %q", p.Name, phrase), func() bool { return strings.Contains(p.Log()[from:], phrase) })
}

// refuses checks that a peer, given the outcome of starting it, exits 2 now or soon and says each of the phrases.
func (c cluster) refuses(p *peer, started error, phrases ...string) {
	c.t.Helper()
	if started == nil {
		started = p.Wait()
	}
	exit, ok := errors.AsType[*testcluster.ExitError](started)
	if !ok || exit.Code != 2 {
		c.t.Fatalf("want exit code 2 from %s, got %v", p.Name, started)
	}
	_, message, _ := strings.Cut("\n"+exit.Log, "\npeer: ")
	c.says(message, phrases...)
}

func (c cluster) status(p *peer) testcluster.Status {
	c.t.Helper()
	status, err := p.Status()
	c.Must(err)
	return status
}

// sees waits until a peer lists a member with that status, or does not list it if status is "".
func (c cluster) sees(p *peer, name, status string) {
	c.t.Helper()
	await.Until(c.t, fmt.Sprintf("%s to see %s as %q", p.Name, name, status), func() bool {
		members, err := p.Members()
		c.Must(err)
		at := slices.IndexFunc(members, func(m testcluster.Member) bool { return m.Name == name })
		return at < 0 && status == "" || at >= 0 && members[at].Status == status
	})
}

// lacks waits until a peer's answer is incomplete for want of a group.
func (c cluster) lacks(p *peer, query, group string) answer {
	c.t.Helper()
	return c.SearchUntil(p, query, "an answer that lacks "+group, func(a answer) bool {
		return !a.Complete && len(a.Missing) == 1 && a.Missing[0].Group == group && a.Missing[0].Reason != ""
	})
}

// prose makes documents of words w0, w1, ... with a few common and many rare ones. Each has the word "all".
func prose(seed uint64, documents, words int) files {
	random := rand.New(rand.NewPCG(seed, 0))
	vocabulary := rand.NewZipf(random, 1.2, 2, 3000)
	contents := files{}
	for i := range documents {
		var text strings.Builder
		for range 1 + random.IntN(2*words) {
			fmt.Fprintf(&text, "w%d ", vocabulary.Uint64())
		}
		contents[fmt.Sprintf("d%d/%04d.txt", i%7, i)] = text.String() + "all\n"
	}
	return contents
}

var proseQueries = []string{"all", "w3", "w1 w9", `"w0 w1"`, `"w2 w0"~2`, "w40 OR w7 -w5", "w12*"}

// rankings is all that must not depend on which peers hold the documents.
func (c cluster) rankings(p *peer) []string {
	c.t.Helper()
	var lines []string
	for _, query := range proseQueries {
		a := c.SearchUntil(p, query, "a complete answer", func(a answer) bool { return a.Complete })
		lines = append(lines, fmt.Sprintf("%s: %d hits", query, a.Total))
		for _, hit := range a.Hits {
			lines = append(lines, fmt.Sprintf("%s: %s %v", query, hit.Path, hit.Score))
		}
	}
	return lines
}

// freshRankings indexes the files on a peer of their own, outside the cluster.
func (c cluster) freshRankings(contents files) []string {
	c.t.Helper()
	p := c.Serve("fresh", "--dir", c.Folder(contents))
	defer p.Kill()
	c.Finds(p, "all", slices.Collect(maps.Keys(contents))...)
	return c.rankings(p)
}

func (c cluster) ranksAs(p *peer, want []string) {
	c.t.Helper()
	got := c.rankings(p)
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			c.t.Fatalf("%s gave %q where a fresh index gives %q", p.Name, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		c.t.Fatalf("%s gave %d lines of hits, and a fresh index %d", p.Name, len(got), len(want))
	}
}

// regularFiles lists the files under a folder that a running peer may be changing.
func regularFiles(dir string) (paths []string, bytes int64) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				paths, bytes = append(paths, path), bytes+info.Size()
			}
		}
		return nil
	})
	return paths, bytes
}

// agrees is ranksAs for a peer that may not have heard of the latest changes yet.
func (c cluster) agrees(p *peer, want []string) {
	c.t.Helper()
	for deadline := time.Now().Add(testcluster.Patience); time.Now().Before(deadline); {
		if slices.Equal(c.rankings(p), want) {
			return
		}
	}
	c.ranksAs(p, want)
}
