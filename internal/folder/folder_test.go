package folder

import (
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"peersearch/internal/await"
	"peersearch/internal/key"
)

// readAll is the obvious version of a mirror.
func readAll(t *testing.T, root string) contents {
	all := contents{}
	must(t, fs.WalkDir(os.DirFS(root), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && !strings.Contains("/"+path, "/.") {
			var data []byte
			data, err = os.ReadFile(filepath.Join(root, path))
			all[path] = string(data)
		}
		return err
	}))
	return all
}

func TestRandomEditsEndEqualToTheFiles(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 0))
			root, outside := t.TempDir(), t.TempDir()
			pick := func() string {
				path := []string{root, root, root, outside}[random.IntN(4)]
				for range 1 + random.IntN(3) {
					path = filepath.Join(path, []string{"a", "b", "c", "a", "b", "c", ".h"}[random.IntN(7)])
				}
				return path
			}
			// Operations on random paths often fail, which changes nothing.
			edit := func() {
				for range 1 + random.IntN(20) {
					switch path := pick(); random.IntN(10) {
					case 0:
						_ = os.RemoveAll(path)
					case 1, 2, 3:
						_ = os.Rename(path, pick())
					case 4:
						_ = os.Remove(path)
					default:
						_ = os.MkdirAll(filepath.Dir(path), 0o755)
						_ = os.WriteFile(path, fmt.Appendf(nil, "%04d", random.IntN(1e4)), 0o644)
					}
				}
			}
			m := startMirror(t, root, Options{})
			for range 60 {
				switch random.IntN(6) {
				case 0:
					m.restart(edit)
				case 1:
					must(t, m.Scan(t.Context()))
					edit()
					m.drain() // reads files that have moved on
				default:
					edit()
					m.expect(readAll(t, root))
				}
			}
			m.expect(readAll(t, root))
		})
	}
}

func TestRenamedFolderStaysWatched(t *testing.T) {
	root := tree(t, contents{"old/deep/a": "1"})
	m := startMirror(t, root, Options{})
	m.settle()
	must(t, os.Rename(filepath.Join(root, "old"), filepath.Join(root, "new")))
	m.expect(contents{"new/deep/a": "1"})
	write(t, root, contents{"new/deep/b": "2"})
	m.expect(contents{"new/deep/a": "1", "new/deep/b": "2"})
}

func TestRestartReportsOnlyWhatChanged(t *testing.T) {
	root := tree(t, contents{"same": "1", "d/edited": "2", "d/replaced": "3", "deleted": "4"})
	m := startMirror(t, root, Options{})
	m.settle()
	m.restart(func() {})
	if m.reports != 0 {
		t.Fatalf("%d unchanged files were reported", m.reports)
	}
	m.restart(func() {
		keepDate := func(path string, change func(path string)) {
			before, err := os.Stat(path)
			must(t, err)
			change(path)
			must(t, os.Chtimes(path, before.ModTime(), before.ModTime()))
		}
		keepDate(filepath.Join(root, "d/edited"), func(path string) { must(t, os.WriteFile(path, []byte("5"), 0o644)) })
		keepDate(filepath.Join(root, "d/replaced"), func(path string) { must(t, os.Rename(filepath.Join(tree(t, contents{"x": "6"}), "x"), path)) })
		must(t, os.Remove(filepath.Join(root, "deleted")))
	})
	m.expect(contents{"same": "1", "d/edited": "5", "d/replaced": "6"})
}

func TestFreshFileIsReportedAgain(t *testing.T) {
	s := newScanner(&Folder{inbox: newInbox()})
	// Whole seconds, as on FAT: a second write would leave these times as they are.
	now := time.Now().Add(time.Second).Truncate(time.Second)
	for _, c := range []struct {
		times   time.Time
		reports int
	}{{now.Add(time.Second), 2}, {now.Add(-time.Hour), 1}, {now.Add(time.Hour), 1}} {
		s.found = nil
		for range 2 {
			s.compare(s.top, "a", "a", info{kind: fileKind, modified: c.times, changed: c.times})
		}
		if len(s.found) != c.reports {
			t.Errorf("a file dated %v from now was reported %d times, want %d", c.times.Sub(now), len(s.found), c.reports)
		}
	}
	if due, _ := s.inbox.take(now.Add(time.Minute)); len(due) != 1 {
		t.Errorf("looks scheduled: %v", due)
	}
}

func TestBusyFileNeitherStarvesNorHogs(t *testing.T) {
	for size, want := range map[int64]int{100: 39, 100 << 20: 1} {
		start, looks := time.Now(), 0
		var h hint
		for now := start; now.Sub(start) < 10*time.Second; now = now.Add(time.Millisecond) {
			if h = h.merge(hint{first: now, last: now, size: size}); !h.due().After(now) {
				h, looks = hint{}, looks+1
			}
		}
		if looks != want {
			t.Errorf("%d bytes, written for 10 s: %d looks, want %d", size, looks, want)
		}
	}
	root := t.TempDir()
	m := startMirror(t, root, Options{})
	log, err := os.Create(filepath.Join(root, "log"))
	must(t, err)
	defer log.Close()
	for deadline := time.Now().Add(30 * time.Second); m.reports < 2; m.drain() {
		_, err := log.WriteAt([]byte("x"), 0)
		must(t, err)
		if time.Now().After(deadline) {
			t.Fatal("a file that is never quiet is never reported")
		}
	}
}

func TestPendingUntilTaken(t *testing.T) {
	root := t.TempDir()
	m := startMirror(t, root, Options{})
	m.settle()
	write(t, root, contents{"a": "1"})
	var first time.Time
	await.Until(t, "a pending change", func() (pending bool) { first, pending = m.Pending(); return pending })
	must(t, m.Scan(t.Context()))
	if since, pending := m.Pending(); !pending || !since.Equal(first) {
		t.Errorf("pending = %v since %v, want since %v", pending, since, first)
	}
	m.settle()
	must(t, m.Close())
	if _, err := m.Next(t.Context()); !errors.Is(err, ErrClosed) {
		t.Errorf("Next after Close: %v", err)
	}
}

func TestVanishedFolderIsOffline(t *testing.T) {
	files := contents{"a": "1", "d/b": "2", "c.log": "3"}
	root := filepath.Join(t.TempDir(), "above", "root")
	write(t, root, files)
	m := startMirror(t, root, Options{})
	above := filepath.Dir(root)
	must(t, os.Rename(above, above+"-away"))
	m.expect(files, "")
	m.restart(func() { m.options.Exclude = []string{"*.log"} })
	m.expectAfterScan(contents{"a": "1", "d/b": "2"}, "")
	if m.last.Online("d/b") {
		t.Error("a file of an offline folder is online")
	}
	must(t, os.Remove(filepath.Join(above+"-away", "root", "a")))
	must(t, os.Rename(above+"-away", above))
	m.expect(contents{"d/b": "2"})
	must(t, os.RemoveAll(filepath.Join(root, "d")))
	m.expect(contents{})
}

func TestHungFileSystemIsOffline(t *testing.T) {
	var hang sync.RWMutex
	root := tree(t, contents{"a": "1"})
	m := startMirror(t, root, Options{stallTime: 50 * time.Millisecond, Include: func(string) bool {
		hang.RLock()
		defer hang.RUnlock()
		return true
	}})
	hang.Lock()
	scanned := make(chan error, 1)
	go func() { scanned <- m.Scan(t.Context()) }()
	m.expect(contents{"a": "1"}, "")
	hang.Unlock()
	must(t, <-scanned)
	write(t, root, contents{"b": "2"})
	m.expect(contents{"a": "1", "b": "2"})
}

func TestExclusions(t *testing.T) {
	all := []string{"a.txt", "a.log", "build/x", "src/build/y", "src/a.log", "src/gen/deep/z", "doc/build", "R [1].txt"}
	files := contents{}
	for _, path := range all {
		files[path] = ""
	}
	root := filepath.Join(t.TempDir(), "top")
	write(t, root, files)
	for glob, out := range map[string][]string{
		"*.log":                           {"a.log", "src/a.log"},
		"/*.log":                          {"a.log"},
		"**/*.log":                        {"a.log", "src/a.log"},
		"src/*.log":                       {"src/a.log"},
		"*.{log,txt}":                     {"a.txt", "a.log", "src/a.log", "R [1].txt"},
		"build":                           {"build/x", "src/build/y", "doc/build"},
		"build/":                          {"build/x", "src/build/y"},
		"./build":                         {"build/x"},
		"build/**":                        {"build/x"},
		"src/gen/*":                       {"src/gen/deep/z"},
		"src/**/z":                        {"src/gen/deep/z"},
		"top/src/gen/":                    {"src/gen/deep/z"},
		filepath.Join(root, "src", "gen"): {"src/gen/deep/z"},
		"R [1].txt":                       {"R [1].txt"},
	} {
		m := startMirror(t, root, Options{Exclude: []string{glob}})
		for _, path := range all {
			if _, listed := m.stamps[path]; listed == slices.Contains(out, path) {
				t.Errorf("with %q, %s is listed: %v", glob, path, listed)
			}
		}
		must(t, m.Close())
	}
	for _, bad := range []string{"", "/", "[a", "{a,b"} {
		if _, err := Open(root, Options{Exclude: []string{bad}}); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}

func TestChangedOptionsApplyAtRestart(t *testing.T) {
	files := contents{"a": "1", "big": "12345", "x.tmp/kept": "2", ".git/c": "3", ".env": "4", "a~": "5", "~$b.docx": "6", "#a#": "7", "B.TMP": "8"}
	m := startMirror(t, tree(t, files), Options{MaxFileSize: 4})
	m.expect(contents{"a": "1", "big": "skipped", "x.tmp/kept": "2"})
	m.settle()
	m.restart(func() { m.options.MaxFileSize, m.options.Hidden = 5, true })
	m.expect(files)
	m.restart(func() { m.options.Include = func(path string) bool { return path == "x.tmp/kept" } })
	m.expect(contents{"x.tmp/kept": "2"})
}

func TestPrivateFilesAreNeverListed(t *testing.T) {
	root := tree(t, contents{"a": "1", "key": "mine", "data/store": "2", "other/store": "3", "later/deep/store": "4", "copy.txt": key.Generate().Text() + "\n"})
	must(t, MarkDataDir(filepath.Join(root, "other")))
	options := Options{Hidden: true, Private: []string{filepath.Join(root, "key"), filepath.Join(root, "data")}}
	m := startMirror(t, root, options)
	m.expect(contents{"a": "1", "later/deep/store": "4"})
	must(t, MarkDataDir(filepath.Join(root, "later")))
	m.expect(contents{"a": "1"})
	must(t, os.Remove(filepath.Join(root, "other", DataDirMarker)))
	m.expectAfterScan(contents{"a": "1", "other/store": "3"})
	for _, inside := range []string{"data", "later", "later/deep"} {
		startMirror(t, filepath.Join(root, inside), options).expectAfterScan(contents{})
	}
}

func TestNestedAndRepeatedFolders(t *testing.T) {
	root := tree(t, contents{"a": "1", "inner/b": "2"})
	inner := filepath.Join(root, "inner")
	roots, err := Distinct([]string{root, inner, root + "/", inner + "/.."})
	if err != nil || !slices.Equal(roots, []string{root, inner}) {
		t.Fatalf("Distinct = %q, %v", roots, err)
	}
	startMirror(t, root, Options{Roots: roots}).expectAfterScan(contents{"a": "1"})
	startMirror(t, inner, Options{Roots: roots}).expectAfterScan(contents{"b": "2"})
}

func TestWatchesStayWithinTheirLimits(t *testing.T) {
	for _, limits := range []watchLimits{{descriptors: 6}, {levels: 1}} {
		files := contents{"a/1": "", "b/c/1": "", "b/c/2": ""}
		root := tree(t, files)
		m := startMirror(t, root, Options{watching: &limits})
		for i := range 10 {
			files[fmt.Sprint("a/new", i)], files[fmt.Sprint("b/c/new", i)] = "", ""
		}
		write(t, root, files)
		m.expect(files)
		must(t, m.Scan(t.Context()))
		await.Until(t, "watches within the limit", func() bool {
			inUse := descriptorsInUse.Load()
			return inUse <= limits.descriptors && (inUse > 0) == (limits.descriptors > 0)
		})
		must(t, m.Close())
	}
}
