//go:build unix

package e2e

import (
	"bytes"
	"errors"
	"fmt"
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

func TestChangesWhileDownAreFound(t *testing.T) {
	c := newCluster(t)
	p, dir := c.alone(files{"same.txt": "apple", "edited.txt": "apple", "gone.txt": "apple"})
	id := c.Finds(p, "same", "same.txt").Hits[0].ID
	c.Must(p.Stop())

	edited := filepath.Join(dir, "edited.txt")
	before, err := os.Stat(edited)
	c.Must(err)
	c.write(dir, files{"edited.txt": "melon", "added.txt": "melon"})
	c.Must(os.Chtimes(edited, before.ModTime(), before.ModTime()))
	c.Must(os.Remove(filepath.Join(dir, "gone.txt")))

	c.Must(p.Restart())
	c.Must(p.WaitIdle())
	if a := c.Search(p, "apple"); !a.Complete || a.Total != 1 || a.Hits[0].ID != id {
		t.Errorf("the unchanged file: %+v", a)
	}
	c.Finds(p, "melon", "added.txt", "edited.txt")
}

func TestKillAtAnyMoment(t *testing.T) {
	c := newCluster(t)
	contents := prose(10, 100, 100)
	dir := c.Folder(contents)
	office := c.Serve("office", "--dir", dir, "--group", "legal")
	spare := c.Serve("spare", "--group", "legal", "--join", office.Addr)
	random := rand.New(rand.NewPCG(10, 0))
	for round := range uint64(8) {
		time.Sleep(time.Duration(random.IntN(400)) * time.Millisecond) // picks the moment
		c.Must([]*peer{office, spare}[round%2].Restart())
		edits := prose(11+round, 20+random.IntN(120), 100)
		maps.Copy(contents, edits)
		c.write(dir, edits)
	}
	want := c.freshRankings(contents)
	c.Ready(office, spare)
	c.agrees(office, want)
	c.agrees(spare, want)
	office.Kill()
	c.ranksAs(spare, want)
}

// Each file of a data directory is damaged in turn. The peer must mend it, or exit 2 and name the place.
func TestDamagedDataDirectory(t *testing.T) {
	t.Parallel()
	for name, damage := range map[string]func([]byte) []byte{
		"cut short": func(data []byte) []byte { return data[:len(data)/2] },
		"overwritten": func(data []byte) []byte {
			copy(data[len(data)/3:], bytes.Repeat([]byte{0xa5}, len(data)/3))
			return data
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t)
			contents := prose(20, 40, 200)
			p, dir := c.alone(contents)
			want := c.rankings(p)
			c.Must(p.Stop())
			healthy := filepath.Join(c.Root, "healthy")
			c.Must(os.CopyFS(healthy, os.DirFS(p.DataDir)))
			paths, _ := regularFiles(p.DataDir)
			for _, path := range paths {
				c.Must(p.Wipe())
				c.Must(os.CopyFS(p.DataDir, os.DirFS(healthy)))
				data, err := os.ReadFile(path)
				c.Must(err)
				if len(data) == 0 {
					continue
				}
				t.Log("damaging", path)
				c.Must(os.WriteFile(path, damage(data), 0o600))
				if err := p.Start("--dir", dir); errors.As(err, new(*testcluster.ExitError)) {
					c.refuses(p, err, p.DataDir)
					continue
				}
				c.Must(p.WaitIdle())
				c.agrees(p, want)
				for _, hit := range c.Search(p, "all", "--limit", "3", "--offset", "20").Hits {
					c.SearchUntil(p, "all path:"+hit.Path, "a snippet", func(a answer) bool { return a.Total == 1 && len(a.Hits[0].Snippets) > 0 })
					c.prints(p.Run("show", hit.ID), contents[hit.Path])
				}
			}
		})
	}
}

func TestWipedPeersComeBack(t *testing.T) {
	c := newCluster(t)
	office, spare, dir := c.withReplica(files{"a.txt": "lease", "b.txt": "lease"})
	c.Must(spare.Wipe())
	c.Must(spare.Start("--group", "legal", "--join", office.Addr))
	c.Ready(office, spare)
	c.Finds(spare, "lease", "a.txt", "b.txt")

	c.Must(office.Wipe())
	c.Must(os.Remove(filepath.Join(dir, "b.txt")))
	c.Must(office.Start("--dir", dir, "--group", "legal", "--join", spare.Addr))
	for _, p := range []*peer{office, spare} {
		c.SearchUntil(p, "lease", "a.txt in one place", func(a answer) bool {
			return a.Complete && slices.Equal(a.Paths(), []string{"a.txt"}) && len(a.Hits[0].Locations) == 1
		})
	}
}

func TestDeletedTextLeavesEveryDataDirectory(t *testing.T) {
	c := newCluster(t)
	const secret = "zq7xk2vw9pj4"
	contents := prose(30, 100, 2000)
	contents["d0/secret.txt"] = secret
	office, spare, dir := c.withReplica(contents)
	holders := func(p *peer) []string {
		paths, _ := regularFiles(p.DataDir)
		return slices.DeleteFunc(paths, func(path string) bool {
			data, _ := os.ReadFile(path) // it may be gone by now
			return !strings.Contains(string(data), secret)
		})
	}
	full := map[*peer]int64{}
	for _, p := range []*peer{office, spare} {
		await.Until(t, p.Name+" to store the text", func() bool { return len(holders(p)) > 0 })
		_, full[p] = regularFiles(p.DataDir)
	}
	c.write(dir, files{"keep.txt": "all"})
	folders, err := filepath.Glob(filepath.Join(dir, "d*"))
	c.Must(err)
	for _, folder := range folders {
		c.Must(os.RemoveAll(folder))
	}
	for _, p := range []*peer{office, spare} {
		c.Finds(p, "all", "keep.txt")
		// On a busy machine a peer rests up to two minutes between rounds of erasing.
		for deadline := time.Now().Add(3 * time.Minute); ; time.Sleep(100 * time.Millisecond) {
			_, size := regularFiles(p.DataDir)
			left := holders(p)
			if size < full[p]/2 && len(left) == 0 {
				break
			}
			if time.Now().After(deadline) {
				t.Fatalf("%s still has %d of %d bytes, and the deleted text in %q", p.Name, size, full[p], left)
			}
		}
	}
}

func TestRestartRereadsNoUnchangedFile(t *testing.T) {
	c := newCluster(t)
	c.WithoutRaceDetector()
	const size = 16 << 20
	p, _ := c.alone(files{"a.html": "<p>lease</p><!--" + strings.Repeat("x", size) + "-->"})
	bytesRead := func() (n int) {
		counters, err := os.ReadFile(fmt.Sprintf("/proc/%d/io", p.PID()))
		if err != nil {
			t.Skip("this system does not count a process's reads")
		}
		_, err = fmt.Sscanf(string(counters), "rchar: %d", &n)
		c.Must(err)
		return n
	}
	if n := bytesRead(); n < size {
		t.Fatalf("the first start read only %d bytes", n)
	}
	// A file that changed just before it was read is rightly read once more.
	await.Until(t, "a restart that does not read the file", func() bool {
		c.Must(p.Stop())
		c.Must(p.Restart())
		c.Must(p.WaitIdle())
		c.Finds(p, "lease", "a.html")
		return bytesRead() < size
	})
}

// A limit on the size of files stands in for a full disk, which only root can make.
func TestFailingWritesAreReportedAndMadeGood(t *testing.T) {
	c := newCluster(t)
	contents := prose(40, 5, 50)
	p, dir := c.alone(contents)
	c.Must(p.Stop())
	p.Prefix = []string{"sh", "-c", `ulimit -f 64 && exec "$@"`, "sh"}
	c.Must(p.Restart())
	c.Must(p.WaitIdle())

	more := prose(41, 80, 2000)
	maps.Copy(contents, more)
	c.write(dir, more)
	await.Until(t, "the status to name the fault", func() bool { return strings.Contains(p.Run("status").Stdout, "too large") })
	c.SearchUntil(p, "all", "an answer that is whole or says that it is not", func(a answer) bool {
		return a.Total >= 5 && a.Complete == (a.Total == len(contents))
	})

	p.Prefix = nil
	c.Must(p.Restart())
	c.agrees(p, c.freshRankings(contents))
}

func TestNewerStoreIsRefusedUntouched(t *testing.T) {
	c := newCluster(t)
	p, _ := c.alone(files{"a.txt": "lease"})
	c.Must(p.Stop())
	formats, err := filepath.Glob(filepath.Join(p.DataDir, "groups", "*", "FORMAT"))
	if err != nil || len(formats) != 1 {
		t.Fatalf("format files: %q, %v", formats, err)
	}
	format, err := os.ReadFile(formats[0])
	c.Must(err)
	c.Must(os.WriteFile(formats[0], bytes.Replace(format, []byte("1"), []byte("987"), 1), 0o600))
	store := func() files {
		contents := files{}
		paths, _ := regularFiles(filepath.Dir(formats[0]))
		for _, path := range paths {
			data, err := os.ReadFile(path)
			c.Must(err)
			contents[path] = string(data)
		}
		return contents
	}
	before := store()
	c.refuses(p, p.Restart(), "987", p.DataDir)
	if !maps.Equal(store(), before) {
		t.Error("the store was changed")
	}
}
