package group

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"peersearch/internal/store"
)

func TestEditsShowAndAPinnedViewStays(t *testing.T) {
	c := newCluster(t)
	dir := c.folder("f", "a.txt", "qwzx first", "sub/b.txt", "second")
	n := c.add("office", dir).start()
	n.shows("a.txt: qwzx first", "sub/b.txt: second")
	pinned := n.g.View()

	c.write(dir, "a.txt", "changed")
	must(t, os.Rename(filepath.Join(dir, "sub"), filepath.Join(dir, "moved")))
	n.shows("a.txt: changed", "moved/b.txt: second")
	if n.g.deleteUnusedTexts() {
		t.Error("tidying claims to be finished while an old view is held")
	}
	got, err := viewContents(pinned)
	must(t, err)
	equal(t, "the pinned view", got, "a.txt: qwzx first", "sub/b.txt: second")

	pinned.Release()
	n.until("erase the old text and path", func() bool { return !onDisk(n.config.Dir, "qwzx") && !onDisk(n.config.Dir, "sub/b.txt") })
}

func TestRestartReadsOnlyWhatChanged(t *testing.T) {
	c := newCluster(t)
	dir := c.folder("f", "a.txt", "one", "b.locked", "secret", "c.txt", "three", "d.txt", "four")
	n := c.add("office", dir).start()
	n.shows("a.txt: one", "b.locked: ", "c.txt: three", "d.txt: four")
	// The lowest bit marks a file too fresh for its times to be trusted.
	n.until("trust its stamps", func() bool {
		return !slices.ContainsFunc(slices.Collect(n.g.manifests()[n.config.Self].All()), func(r store.Row) bool { return r.Stamp&1 != 0 })
	})
	version := n.g.State().Version
	n.stop()
	n.extracted.Store(0)
	n.start().shows("a.txt: one", "b.locked: ", "c.txt: three", "d.txt: four")
	if n.extracted.Load() != 0 || n.g.State().Version != version {
		t.Errorf("an idle restart read %d files and went from version %d to %d", n.extracted.Load(), version, n.g.State().Version)
	}

	n.stop()
	c.write(dir, "c.txt", "THREE")
	must(t, os.Remove(filepath.Join(dir, "d.txt")))
	must(t, os.RemoveAll(filepath.Join(n.config.Dir, "index")))
	n.start().until("be ready", func() bool { return n.g.State().Ready })
	got, err := contents(n.g)
	must(t, err)
	equal(t, "the first whole answer", got, "a.txt: one", "b.locked: ", "c.txt: THREE")
	if n.extracted.Load() != 1 {
		t.Errorf("read %d files, not 1", n.extracted.Load())
	}
}

func TestSkippedFilesAreListedAndFoundByName(t *testing.T) {
	c := newCluster(t)
	dir := c.folder("f", "salary.locked", "x", "huge.txt", "more than ten bytes", "ok.txt", "fine")
	n := c.add("office", dir)
	n.config.MaxFileSize = 10
	n.start().shows("huge.txt: ", "ok.txt: fine", "salary.locked: ")
	skipped := n.g.Skipped()
	if len(skipped) != 2 || !strings.Contains(skipped[0].Reason, "too large") || skipped[1] != (Skipped{filepath.Join(dir, "salary.locked"), "needs a password"}) {
		t.Errorf("skipped: %v", skipped)
	}
	v := n.g.View()
	equal(t, "warnings", v.Warnings, "2 files could not be read; see peer status")
	if hits := answer(t, v.Index, "salary"); len(hits) != 1 {
		t.Errorf("hits by name: %v", hits)
	}
	v.Release()

	n.stop()
	n.config.MaxFileSize = 100
	n.start().shows("huge.txt: more than ten bytes", "ok.txt: fine", "salary.locked: ")
}

func TestFailedReadingKeepsTheOldText(t *testing.T) {
	c := newCluster(t)
	dir := c.folder("f", "a.txt", "old")
	n := c.add("office", dir).start()
	n.shows("a.txt: old")
	n.stop()
	c.write(dir, "a.txt", "new")
	n.extract = func(string) error { return errors.New("out of luck") }
	n.start().shows("a.txt: old")
	file := filepath.Join(dir, "a.txt")
	equal(t, "locations", locations(n.g, "a.txt"), "office:"+file+" false")
	equal(t, "skipped", n.g.Skipped(), Skipped{file, "out of luck"})

	n.stop()
	n.extract = nil
	n.start().shows("a.txt: new")
	equal(t, "locations", locations(n.g, "a.txt"), "office:"+file+" true")
}

func TestOfflineFolderKeepsItsDocuments(t *testing.T) {
	c := newCluster(t)
	dir := c.folder("f", "a.txt", "one", "b.txt", "two")
	n := c.add("office", dir).start()
	n.shows("a.txt: one", "b.txt: two")
	n.stop()
	must(t, os.Rename(dir, dir+".away"))
	n.start().shows("a.txt: one", "b.txt: two")
	equal(t, "locations", locations(n.g, "a.txt"), "office:"+filepath.Join(dir, "a.txt")+" false")
	if f := n.g.State().Folders[0]; f.Online || f.Reason == "" {
		t.Errorf("folder: %+v", f)
	}
	must(t, os.Remove(filepath.Join(dir+".away", "b.txt")))
	must(t, os.Rename(dir+".away", dir))
	n.shows("a.txt: one")
	equal(t, "locations", locations(n.g, "a.txt"), "office:"+filepath.Join(dir, "a.txt")+" true")
}

func TestDroppedFolderAndNewExclusionTakeTheirDocuments(t *testing.T) {
	c := newCluster(t)
	first, second := c.folder("first", "a.txt", "one", "b.log", "two"), c.folder("second", "c.txt", "three")
	n, spare := c.add("office", first, second).start(), c.add("spare").start()
	spare.shows("a.txt: one", "b.log: two", "c.txt: three")
	n.stop()
	n.config.Folders, n.config.Exclude = []string{first}, []string{"*.log"}
	n.start().shows("a.txt: one")
	spare.shows("a.txt: one")
}

func TestAnEditOvertakesSlowFiles(t *testing.T) {
	c := newCluster(t)
	dir := c.folder("f")
	n := c.add("office", dir)
	stuck := make(chan struct{})
	unstick := sync.OnceFunc(func() { close(stuck) })
	defer unstick()
	n.extract = func(name string) error {
		if strings.HasSuffix(name, ".pdf") {
			<-stuck
		}
		return nil
	}
	n.start().shows()
	for i := range 2 * quickBatch {
		c.write(dir, fmt.Sprintf("%d.pdf", i), fmt.Sprint("slow ", i))
	}
	n.until("be busy", func() bool { s := n.g.State(); return s.Busy && s.Total > 0 })
	c.write(dir, "note.txt", "quick")
	n.until("show the edit", func() bool { return len(locations(n.g, "note.txt")) == 1 })
	// Nor does a light file wait that arrives among heavy ones.
	for i := range 2 * handful {
		c.write(c.folder("mixed"), fmt.Sprintf("%d.pdf", i), fmt.Sprint("mixed ", i))
	}
	must(t, os.Rename(c.folder("mixed", "z.txt", "light"), filepath.Join(dir, "mixed")))
	n.until("show the light file", func() bool { return len(locations(n.g, "mixed/z.txt")) == 1 })
	must(t, os.Remove(filepath.Join(dir, "0.pdf")))
	unstick()
	n.until("finish", func() bool { s := n.g.State(); return s.Idle && !s.Busy && s.Documents == 2*quickBatch+2*handful+1 })
	equal(t, "the file deleted while it was read", locations(n.g, "0.pdf"))
}

func TestShardsSplitAFolder(t *testing.T) {
	c := newCluster(t)
	dir := c.folder("f", "a.txt", "", "b.txt", "", "c.txt", "", "d/e.txt", "", "d/f.txt", "")
	n := c.add("office", dir)
	n.config.Shard = Shard{1, 2}
	n.start().shows("a.txt: ", "d/f.txt: ")
	n.stop()
	n.config.Shard = Shard{2, 2}
	n.start().shows("b.txt: ", "c.txt: ", "d/e.txt: ")
}

func TestDisplayPaths(t *testing.T) {
	rules := []store.PathValue{{Path: "/mnt/nas", Value: `\\nas\clients`}, {Path: "/mnt/nas/pub", Value: "smb://nas/pub/"}, {Path: `C:\docs`, Value: "/Volumes/docs"}}
	for file, want := range map[string]string{
		"/mnt/nas/a/b.txt":   `\\nas\clients\a\b.txt`,
		"/mnt/nas/pub/c.txt": "smb://nas/pub/c.txt",
		"/mnt/nasty/d.txt":   "/mnt/nasty/d.txt",
		`C:\docs\e\f.txt`:    "/Volumes/docs/e/f.txt",
	} {
		if got := displayed(file, rules); got != want {
			t.Errorf("%s is shown as %s, not %s", file, got, want)
		}
	}
	if _, err := Open(Config{Dir: t.TempDir(), DisplayPaths: []string{"/mnt/nas"}}); err == nil || !strings.Contains(err.Error(), "FROM=TO") {
		t.Errorf("a rule with no TO gave %v", err)
	}
}
