package folder

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"peersearch/internal/mounttest"
)

func TestLinksAndSpecialFiles(t *testing.T) {
	outside := tree(t, contents{"secret": "no", "key": "k"})
	root := tree(t, contents{"d/a": "1", "caf\xe9/\xff\n.txt": "2"})
	for link, target := range map[string]string{"out": outside, "outfile": outside + "/secret", "d/loop": "..", "self": "self", "alias": "d/a"} {
		must(t, os.Symlink(target, filepath.Join(root, link)))
	}
	must(t, unix.Mkfifo(filepath.Join(root, "fifo"), 0o644))
	must(t, os.Link(filepath.Join(outside, "key"), filepath.Join(root, "hardlink")))
	linkedRoot := filepath.Join(outside, "root")
	must(t, os.Symlink(root, linkedRoot))
	m := startMirror(t, linkedRoot, Options{Private: []string{filepath.Join(outside, "key")}})
	m.expectAfterScan(contents{"d/a": "1", "caf\xe9/\xff\n.txt": "2"})
	write(t, root, contents{"caf\xe9/\xff\n.txt": "3"})
	m.expect(contents{"d/a": "1", "caf\xe9/\xff\n.txt": "3"})
	if roots, _ := Distinct([]string{root, linkedRoot}); len(roots) != 1 {
		t.Errorf("Distinct = %q", roots)
	}

	// As if each had been a file when it was listed.
	opens, err := unix.InotifyInit1(unix.IN_NONBLOCK)
	must(t, err)
	defer unix.Close(opens)
	_, err = unix.InotifyAddWatch(opens, filepath.Join(root, "fifo"), unix.IN_OPEN)
	must(t, err)
	for _, path := range []string{"out/secret", "outfile", "d/loop/d/a", "self", "fifo", "fifo/x", "d"} {
		if data, err := m.Read(path, nil); !errors.Is(err, ErrGone) {
			t.Errorf("Read(%q) = %q, %v", path, data, err)
		}
	}
	if n, _ := unix.Read(opens, make([]byte, 256)); n > 0 {
		t.Error("the FIFO was opened")
	}
	if data, err := m.Read("../"+filepath.Base(outside)+"/secret", nil); err == nil {
		t.Errorf("read %q from outside", data)
	}
}

func TestUnreadableSubfolderIsOffline(t *testing.T) {
	mounttest.AsUser(t, func() {
		files := contents{"a": "1", "d/e/b": "2"}
		root := tree(t, files)
		m := startMirror(t, root, Options{})
		for _, mode := range []os.FileMode{0, 0o444, 0o111} {
			must(t, os.Chmod(filepath.Join(root, "d"), mode))
			m.expect(files, "d")
			m.restart(func() {})
			m.expectAfterScan(files, "d")
			must(t, os.Chmod(filepath.Join(root, "d"), 0o755))
			m.expect(files)
		}
		must(t, os.Chmod(filepath.Join(root, "a"), 0))
		if _, err := m.Read("a", nil); !errors.Is(err, os.ErrPermission) {
			t.Errorf("Read of a locked file: %v", err)
		}
	})
}

func TestUnmountedShareIsOffline(t *testing.T) {
	mounttest.AsRoot(t, func() {
		for _, c := range []struct{ root, prefix, outage string }{{"mnt/share", "docs/", ""}, {"mnt/share/docs", "", ""}, {"", "mnt/share/docs/", "mnt/share"}} {
			base := t.TempDir()
			share := filepath.Join(base, "mnt/share")
			docs := filepath.Join(share, "docs")
			write(t, docs, contents{"a": "written under the mount point"})
			mounttest.Tmpfs(t, share, "")
			write(t, docs, contents{"a": "1", "b": "2", "c": "3"})
			want := contents{c.prefix + "a": "1", c.prefix + "b": "2", c.prefix + "c": "3"}
			m := startMirror(t, filepath.Join(base, c.root), Options{})
			m.settle()

			mounttest.Unmount(t, share)
			m.expect(want, c.outage)
			m.restart(func() {})
			m.expectAfterScan(want, c.outage)

			mounttest.Tmpfs(t, share, "")
			write(t, docs, contents{"another disk": ""})
			m.expectAfterScan(want, c.outage)
			mounttest.Unmount(t, share)

			must(t, os.RemoveAll(filepath.Join(base, "mnt")))
			m.expectAfterScan(want, c.outage)

			// The share comes back under another device number, without one file.
			returning := t.TempDir()
			mounttest.Tmpfs(t, returning, "")
			write(t, returning, contents{"docs/a": "1", "docs/b": "2"})
			must(t, os.MkdirAll(share, 0o755))
			mounttest.Bind(t, returning, share)
			delete(want, c.prefix+"c")
			m.expect(want)
			must(t, os.Remove(filepath.Join(docs, "a")))
			must(t, os.Remove(filepath.Join(docs, "b")))
			m.expect(contents{})
		}
	})
}

func TestMountsWithinOneDeviceAndOverFiles(t *testing.T) {
	mounttest.AsRoot(t, func() {
		root := tree(t, contents{"covered/a": "1"})
		bound, covered := filepath.Join(root, "bound"), filepath.Join(root, "covered")
		must(t, os.Mkdir(bound, 0o755))
		mounttest.Bind(t, tree(t, contents{"b": "2"}), bound)
		m := startMirror(t, root, Options{})
		mounttest.Unmount(t, bound)
		mounttest.Tmpfs(t, covered, "")
		m.expectAfterScan(contents{"covered/a": "1", "bound/b": "2"}, "bound", "covered")
		mounttest.Unmount(t, covered)
		m.restart(func() { m.options.Exclude = []string{"bound"} })
		m.expect(contents{"covered/a": "1"})
	})
}

func TestNoWatchesLeft(t *testing.T) {
	mounttest.AsRoot(t, func() {
		// These limits belong to the test's own user namespace.
		for _, limit := range []string{"max_inotify_watches", "max_inotify_instances"} {
			if err := os.WriteFile("/proc/sys/user/"+limit, []byte("0"), 0); err != nil {
				t.Skip(err)
			}
			root := tree(t, contents{"d/a": "1"})
			m := startMirror(t, root, Options{})
			m.settle()
			write(t, root, contents{"d/b": "2"})
			m.expect(contents{"d/a": "1", "d/b": "2"})
		}
	})
}

func TestOverflowCausesARescan(t *testing.T) {
	setting, _ := os.ReadFile("/proc/sys/fs/inotify/max_queued_events")
	queue, err := strconv.Atoi(strings.TrimSpace(string(setting)))
	if err != nil || queue > 100_000 {
		t.Skipf("cannot fill a queue of %q events", setting)
	}
	root := tree(t, contents{"0": "", "1": ""})
	m := startMirror(t, root, Options{})
	m.settle()
	m.inbox.mu.Lock() // stalls the reader of notifications
	for i := range queue + 5000 {
		_ = os.Chmod(filepath.Join(root, fmt.Sprint(i%2)), 0o644)
	}
	err = os.WriteFile(filepath.Join(root, "unnotified"), nil, 0o644)
	m.inbox.mu.Unlock()
	must(t, err)
	m.expect(contents{"0": "", "1": "", "unnotified": ""})
}
