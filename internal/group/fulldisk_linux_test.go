package group

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

const fullDiskVariable = "GROUP_TEST_FULL_DISK"

// A file size limit of zero fails every write as a full disk does. It holds for
// a whole process, so the test runs in one of its own.
func TestFullDisk(t *testing.T) {
	if os.Getenv(fullDiskVariable) == "" {
		t.Parallel()
		child := exec.Command(os.Args[0], "-test.run=^TestFullDisk$")
		child.Env = append(os.Environ(), fullDiskVariable+"=1")
		if output, err := child.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	c := newCluster(t)
	dir, elsewhere := c.folder("f", "a.txt", "one", "b.txt", "two"), c.folder("elsewhere", "c.txt", "three")
	office, spare, late := c.add("office", dir).start(), c.add("spare").start(), c.add("late")
	spare.shows("a.txt: one", "b.txt: two")
	late.start().shows("a.txt: one", "b.txt: two")
	late.stop()
	c.write(dir, "d.txt", "four")
	spare.shows("a.txt: one", "b.txt: two", "d.txt: four")

	var room syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &room))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Max: room.Max}))
	late.start().until("say that it cannot copy", func() bool { return strings.Contains(late.g.State().Gap, "disk full") })
	must(t, os.Remove(filepath.Join(dir, "b.txt")))
	spare.shows("a.txt: one", "d.txt: four")
	if state := office.g.State(); state.Unsaved == "" {
		t.Errorf("no word of the failed write in %+v", state)
	}
	must(t, os.Rename(filepath.Join(elsewhere, "c.txt"), filepath.Join(dir, "c.txt")))
	stalled := func() bool { s := office.g.State(); return s.Busy && strings.HasPrefix(s.Gap, "cannot store text") }
	office.until("say that it cannot store", stalled)
	office.stop()
	office.start().until("say so after a restart", stalled)

	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &room))
	for _, n := range c.nodes {
		n.shows("a.txt: one", "c.txt: three", "d.txt: four")
		n.until("save what it could not", func() bool { return n.g.State().Unsaved == "" })
	}
	office.stop()
	spare.stop()
	late.stop()
	spare.start().shows("a.txt: one", "c.txt: three", "d.txt: four")
}
