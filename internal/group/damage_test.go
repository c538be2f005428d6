package group

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"peersearch/internal/replica"
	"peersearch/internal/store"
)

func TestDamagedTextIsReadOrFetchedAgain(t *testing.T) {
	c := newCluster(t)
	c.add("office", c.folder("f", "a.txt", "precious", "b.txt", "other")).start()
	c.add("spare").start()
	for _, n := range c.nodes {
		n.shows("a.txt: precious", "b.txt: other")
		spoil(t, filepath.Join(n.config.Dir, "texts"), "precious")
		n.shows("a.txt: precious", "b.txt: other")
	}
}

func TestDamagedLastCopySaysSoAndGivesTheRest(t *testing.T) {
	c := newCluster(t)
	office, spare := c.add("office", c.folder("f", "a.txt", "precious", "b.txt", "other")).start(), c.add("spare").start()
	spare.shows("a.txt: precious", "b.txt: other")
	office.stop()
	spoil(t, filepath.Join(spare.config.Dir, "texts"), "precious")
	c.add("third").start()
	for _, n := range c.nodes[1:] {
		n.until("own up to the loss", func() bool {
			got, _ := contents(n.g)
			return len(got) == 1 && got[0] == "b.txt: other" && n.g.State().Gap == "lacks documents of office, which is away"
		})
	}
	office.start()
	for _, n := range c.nodes {
		n.shows("a.txt: precious", "b.txt: other")
	}
}

func TestOwnerOfAnOfflineFolderFetchesItsDocumentsBack(t *testing.T) {
	c := newCluster(t)
	dir := c.folder("f", "a.txt", "one", "b.txt", "two")
	office, spare := c.add("office", dir).start(), c.add("spare").start()
	spare.shows("a.txt: one", "b.txt: two")
	office.stop()
	spare.stop()
	must(t, os.Rename(dir, dir+".away"))
	must(t, os.RemoveAll(office.config.Dir))
	office.start().until("say what it lacks", func() bool { return strings.HasPrefix(office.g.State().Gap, "cannot read the folder") })
	spare.start()
	office.shows("a.txt: one", "b.txt: two")
	spare.shows("a.txt: one", "b.txt: two")

	must(t, os.Remove(filepath.Join(dir+".away", "b.txt")))
	must(t, os.Rename(dir+".away", dir))
	spare.shows("a.txt: one")
}

// The clock is of no help here: the lost version lies in its future.
func TestRolledBackOwnerPassesItsLostVersions(t *testing.T) {
	c := newCluster(t)
	dir := c.folder("f", "a.txt", "one")
	office, spare := c.add("office", dir).start(), c.add("spare").start()
	spare.shows("a.txt: one")
	office.stop()
	backup := t.TempDir()
	must(t, os.CopyFS(backup, os.DirFS(office.config.Dir)))
	const future = 1 << 62
	office.start().g.outrank(future, nil)
	c.write(dir, "b.txt", "two")
	spare.shows("a.txt: one", "b.txt: two")
	office.stop()
	must(t, os.Remove(filepath.Join(dir, "b.txt")))
	office.config.Dir = backup
	office.start()
	spare.shows("a.txt: one")
	if version := office.g.State().Version; version <= future {
		t.Errorf("the owner is at version %d", version)
	}
}

func TestNewerExtractorReadsAgainAndItsTextWins(t *testing.T) {
	c := newCluster(t)
	office := c.add("office", c.folder("f", "a.txt", "whole text")).start()
	office.shows("a.txt: whole text")
	current, _ := office.g.manifests()[office.config.Self].Get("a.txt", folderID(office.config.Folders[0]))
	old := current
	old.Extractor, old.Serial = current.Extractor-1, 0
	for _, s := range office.g.sources {
		office.until("settle", func() bool { return s.backlog().since.IsZero() })
	}
	release := office.g.pins.hold(old)
	must(t, office.g.texts.Put(old.TextKey(), []byte("whole"), nil))
	// As an earlier release left it, both here and on another owner.
	for _, owner := range []string{"other", office.config.Self} {
		office.g.edit(edit{owner: owner, change: func(m *store.Manifest) (store.Change, bool) {
			return store.Change{Header: m.Header, Put: store.Rows{old}}, true
		}})
	}
	release()
	office.stop()
	office.start().shows("a.txt: whole text")
	if n := len(locations(office.g, "a.txt")); n != 2 {
		t.Errorf("%d locations, not 2", n)
	}
}

const victimVariable = "GROUP_TEST_VICTIM"

// TestVictim is the process that TestKilledAtAnyMoment kills.
func TestVictim(t *testing.T) {
	root := os.Getenv(victimVariable)
	if root == "" {
		t.Skip("run by another test")
	}
	g, err := Open(Config{
		Dir: filepath.Join(root, "victim"), Self: "victim", Node: "office", Folders: []string{filepath.Join(root, "f")},
		Extractor: &node{extract: func(string) error { _, err := fmt.Println("reading"); return err }},
	})
	must(t, err)
	g.SetRoster(replica.Roster{Joined: true})
	_, _ = os.Stdin.Read(make([]byte, 1)) // ends with the parent
}

func TestKilledAtAnyMoment(t *testing.T) {
	c := newCluster(t)
	dir := c.folder("f")
	n := c.add("office", dir)
	n.config.Dir, n.config.Self = filepath.Join(c.root, "victim"), "victim"
	const files = 60
	for round := range 8 {
		var want []string
		for i := range files {
			path, text := fmt.Sprintf("%d.txt", i), fmt.Sprint("round ", round, " file ", i)
			c.write(dir, path, text)
			want = append(want, path+": "+text)
		}
		victim := exec.Command(os.Args[0], "-test.run=^TestVictim$")
		victim.Env = append(os.Environ(), victimVariable+"="+c.root)
		_, err := victim.StdinPipe()
		must(t, err)
		output, err := victim.StdoutPipe()
		must(t, err)
		must(t, victim.Start())
		// Odd rounds end as the last file is read, and so in or near the commit.
		lines := bufio.NewScanner(output)
		for range max(round*7, round%2*files) {
			if !lines.Scan() || lines.Text() != "reading" {
				t.Fatalf("the victim said %q", lines.Text())
			}
		}
		must(t, victim.Process.Kill())
		_ = victim.Wait()
		n.start().shows(want...)
		n.stop()
	}
}
