//go:build unix

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestFolderChangesReachOwnerAndReplica(t *testing.T) {
	c := newCluster(t)
	office, spare, dir := c.withReplica(files{"keep.txt": "steady"})
	in := func(name string) string { return filepath.Join(dir, name) }
	finds := func(query string, paths ...string) {
		t.Helper()
		c.Finds(office, query, paths...)
		c.Finds(spare, query, paths...)
	}

	c.write(dir, files{"new/deep/a.txt": "apple"})
	finds("apple", "new/deep/a.txt")
	c.write(dir, files{"new/deep/a.txt": "banana"})
	finds("banana -apple", "new/deep/a.txt")
	c.Must(os.Rename(in("new/deep/a.txt"), in("new/deep/b.txt")))
	finds("banana", "new/deep/b.txt")
	c.Must(os.Rename(in("new"), in("moved")))
	finds("banana", "moved/deep/b.txt")
	c.write(dir, files{"moved/deep/c.txt": "banana"})
	finds("banana", "moved/deep/b.txt", "moved/deep/c.txt")

	// The second file has the size and the date of the first.
	outside, longAgo := c.Folder(files{"1": "cherry", "2": "damson"}), time.Date(2001, 2, 3, 4, 5, 6, 0, time.UTC)
	for i, word := range []string{"cherry", "damson"} {
		path := filepath.Join(outside, fmt.Sprint(i+1))
		c.Must(os.Chtimes(path, longAgo, longAgo))
		c.Must(os.Rename(path, in("old.txt")))
		finds(word+" before:2002-01-01", "old.txt")
	}
	finds("cherry")
	c.Must(os.RemoveAll(in("moved")))
	finds("banana OR steady", "keep.txt")
}

func TestQueriesNeverSeeADocumentTwiceOrHalfReplaced(t *testing.T) {
	c := newCluster(t)
	version := func(n int) string {
		return fmt.Sprintf("always first%d %s last%[1]d", n, strings.Repeat("filler ", 2000))
	}
	office, spare, dir := c.withReplica(files{"a.txt": version(0)})
	outside := c.Folder(nil)
	for n := 1; n <= 5; n++ {
		c.write(outside, files{"next": version(n)})
		c.Must(os.Rename(filepath.Join(outside, "next"), filepath.Join(dir, "a.txt")))
		query := fmt.Sprintf("(first%d last%[1]d) OR (first%d last%[2]d)", n-1, n)
		for _, p := range []*peer{office, spare} {
			c.SearchUntil(p, query, "the new text", func(a answer) bool {
				if a.Total != 1 || len(a.Hits) != 1 {
					t.Fatalf("during edit %d, %s answered %+v", n, p.Name, a)
				}
				return a.Complete && strings.Contains(fmt.Sprint(a.Hits[0].Snippets), fmt.Sprint("first", n))
			})
		}
	}
}

func TestVanishedFolderKeepsItsDocumentsOffline(t *testing.T) {
	c := newCluster(t)
	office, spare, dir := c.withReplica(files{"a.txt": "lease", "sub/b.txt": "lease"})
	offline := func(a answer) bool {
		return a.Complete && a.Total == 2 && !a.Hits[0].Locations[0].Online && len(a.Warnings) > 0
	}
	c.Must(os.Rename(dir, dir+"-away"))
	c.SearchUntil(office, "lease", "offline hits", offline)
	c.SearchUntil(spare, "lease", "offline hits", offline)
	c.prints(office.Run("search", "lease"), "(offline)")

	c.Must(office.Restart())
	c.SearchUntil(office, "lease", "offline hits after a restart", offline)
	if folders := c.status(office).Folders; len(folders) != 1 || folders[0].Online {
		t.Errorf("folders: %+v", folders)
	}

	c.Must(os.Remove(dir + "-away/sub/b.txt"))
	c.Must(os.Rename(dir+"-away", dir))
	c.SearchUntil(spare, "lease", "one hit, online", func(a answer) bool {
		return a.Complete && a.Total == 1 && a.Hits[0].Locations[0].Online
	})
}

func TestWhatIsNeverIndexed(t *testing.T) {
	c := newCluster(t)
	dir := c.Folder(files{"a.txt": "lease", ".hidden/b.txt": "lease", "~$a.txt": "lease", "a.txt.swp": "lease"})
	c.Must(os.Symlink(dir, filepath.Join(dir, "loop")))
	c.Must(os.Symlink(c.Folder(files{"private.txt": "lease"}), filepath.Join(dir, "outside")))
	c.Must(syscall.Mkfifo(filepath.Join(dir, "pipe.txt"), 0o600))
	p := c.Stopped("office")
	p.DataDir, p.KeyFile = filepath.Join(dir, "state"), filepath.Join(dir, "cluster-key.txt")
	c.Must(p.Start("--dir", dir))
	c.Must(p.WaitIdle())
	c.Finds(p, "lease", "a.txt")

	c.Must(p.Restart("--hidden"))
	c.SearchUntil(p, "lease", "the hidden file", func(a answer) bool { return slices.Contains(a.Paths(), ".hidden/b.txt") })
	c.Must(p.WaitIdle())
	c.Finds(p, `"`+strings.TrimSpace(c.prints(p.Run("key")))+`"`)
	c.Finds(p, "cluster OR private OR path:state/ OR path:loop/")
}

func TestFlagsAreRememberedAndReplaced(t *testing.T) {
	c := newCluster(t)
	first := c.Folder(files{"a.txt": "lease", "a,b.log": "lease", "drafts/c.txt": "lease"})
	second := c.Folder(files{"d.txt": "lease"})
	office := c.Serve("office", "--dir", first, "--dir", second, "--group", "legal", "--exclude", "a,b.*")
	spare := c.Serve("spare", "--group", "legal", "--join", office.Addr)
	c.Finds(spare, "lease", "a.txt", "d.txt", "drafts/c.txt")

	c.Must(office.Stop())
	office.Env = []string{"PEER_DIR="}
	c.Must(office.Restart())
	c.Ready(office, spare)
	c.Finds(office, "lease", "a.txt", "d.txt", "drafts/c.txt")
	if status := c.status(office); status.Name != "office" || status.Group != "legal" || len(status.Folders) != 2 {
		t.Errorf("after a restart with no flags: %+v", status)
	}

	earlier := len(office.Log())
	c.Must(office.Restart("--dir", first, "--exclude", "drafts"))
	c.Finds(office, "lease", "a,b.log", "a.txt")
	c.Finds(spare, "lease", "a,b.log", "a.txt")
	c.logs(office, earlier, second)

	// The replica holds office's documents, which it must neither move nor discard.
	c.refuses(spare, spare.Restart("--group", "sales"), "legal", "--replicate")
	office.Kill()
	c.Must(spare.Restart())
	c.Finds(spare, "lease", "a,b.log", "a.txt")
}
