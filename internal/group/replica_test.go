package group

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"peersearch/internal/replica"
	"peersearch/internal/store"
)

func TestReplicaFillsFollowsAndOutlivesTheOwner(t *testing.T) {
	c := newCluster(t)
	odd := "caf\xe9.txt"
	if runtime.GOOS != "linux" {
		odd = "café.txt"
	}
	dir := c.folder("f", "a.txt", "zqxj one", odd, "two")
	office, spare := c.add("office", dir), c.add("spare").start()
	office.config.DisplayPaths = []string{dir + `=\\nas\f`}
	office.start()
	spare.shows("a.txt: zqxj one", odd+": two")
	equal(t, "locations", locations(spare.g, "a.txt"), `office:\\nas\f\a.txt true`)
	must(t, os.Remove(filepath.Join(dir, "a.txt")))
	spare.shows(odd + ": two")
	spare.until("erase the text", func() bool { return !onDisk(spare.config.Dir, "zqxj") })

	office.stop()
	spare.stop()
	names, err := HoldsOthers(spare.config.Dir, spare.config.Self)
	must(t, err)
	equal(t, "owners held", names, "office")
	spare.start().shows(odd + ": two")
	c.add("third").start().shows(odd + ": two")
}

func TestANewStampAloneIsNoNewsForReplicas(t *testing.T) {
	c := newCluster(t)
	dir := c.folder("f", "a.txt", "one")
	office, spare := c.add("office", dir).start(), c.add("spare").start()
	spare.shows("a.txt: one")
	row := func() store.Row {
		row, _ := office.g.manifests()[office.config.Self].Get("a.txt", folderID(dir))
		return row
	}
	before, version := row(), office.g.State().Version
	copied := filepath.Join(c.folder("elsewhere", "a.txt", "one"), "a.txt")
	must(t, os.Chtimes(copied, time.Time{}, time.Unix(0, before.Modified)))
	must(t, os.Rename(copied, filepath.Join(dir, "a.txt")))
	office.until("look again", func() bool { return row().Stamp|1 != before.Stamp|1 && office.g.State().Idle })
	if office.g.State().Version != version || row().Serial != before.Serial {
		t.Error("the manifest has a new version")
	}
}

func TestEmptyReplicaIsNotReadyUntilTheOwnerIsForgotten(t *testing.T) {
	c := newCluster(t)
	spare := c.add("spare").start()
	spare.until("say that it knows no owner", func() bool { return strings.Contains(spare.g.State().Gap, "no member with a folder") })
	spare.stop()
	office := c.add("office", c.folder("f", "a.txt", "one")).start()
	office.shows("a.txt: one")
	office.stop()
	spare.start().until("name the owner", func() bool { return spare.g.State().Gap == "lacks documents of office, which is away" })
	c.forget(office.config.Self)
	spare.shows()
}

func TestCopiesAreOneHitAndForgettingTakesOnlyItsOwn(t *testing.T) {
	c := newCluster(t)
	a, b := c.folder("a", "same.txt", "same", "differs.txt", "mine"), c.folder("b", "same.txt", "same", "differs.txt", "yours")
	office, laptop := c.add("office", a).start(), c.add("laptop", b).start()
	office.shows("same.txt: same", "differs.txt: mine", "differs.txt: yours")
	equal(t, "locations", locations(office.g, "same.txt"), "laptop:"+filepath.Join(b, "same.txt")+" true", "office:"+filepath.Join(a, "same.txt")+" true")
	v := office.g.View()
	if only := v.OnlyAt(laptop.config.Self); only != 1 {
		t.Errorf("%d documents are only on the laptop, not 1", only)
	}
	v.Release()
	laptop.stop()
	c.forget(laptop.config.Self)
	office.shows("same.txt: same", "differs.txt: mine")
	v = office.g.View()
	if v.Versions[laptop.config.Self] != math.MaxUint64 {
		t.Errorf("the office looks behind on the laptop: %v", v.Versions)
	}
	v.Release()
	office.until("erase the laptop's text", func() bool { return !onDisk(office.config.Dir, "yours") })
}

func TestNamesakeReplacesAnOldIDOnlyForTheSameFolders(t *testing.T) {
	c := newCluster(t)
	a, b := c.folder("a", "a.txt", "one", "gone.txt", "old"), c.folder("b", "b.txt", "two")
	office, spare := c.add("office", a, b).start(), c.add("spare").start()
	spare.shows("a.txt: one", "gone.txt: old", "b.txt: two")
	office.stop()
	spare.until("notice", func() bool { return !spare.g.roster.Load().Owners()[0].Alive })
	old := office.config.Self
	must(t, os.Remove(filepath.Join(a, "gone.txt")))
	office.wipe()
	office.config.Folders = []string{a}
	office.start()
	for _, n := range c.nodes {
		n.until("hold both manifests", func() bool { return len(locations(n.g, "a.txt")) == 2 && len(locations(n.g, "b.txt")) == 1 })
	}

	office.stop()
	office.config.Folders = []string{a, b}
	office.start()
	for _, n := range c.nodes {
		n.shows("a.txt: one", "b.txt: two")
		v := n.g.View()
		if v.Versions[old] != math.MaxUint64 {
			t.Errorf("%s looks behind on the old id: %v", n.config.Node, v.Versions)
		}
		v.Release()
	}
}

func TestFillResumesWhereItWasCut(t *testing.T) {
	c := newCluster(t)
	dir := c.folder("f")
	const files = 2500 // more than a page
	for i := range files {
		c.write(dir, fmt.Sprintf("%04d.txt", i), fmt.Sprint("number ", i))
	}
	office := c.add("office", dir).start()
	office.until("be idle", func() bool { return office.g.State().Idle })
	asked := 0
	cut := true
	c.intercept = func(req replica.Request) error {
		if req.Text != nil && cut && asked > 0 {
			return errLost
		} else if req.Text != nil {
			asked += len(req.Text.Keys)
		}
		return nil
	}
	spare := c.add("spare").start()
	spare.until("take a page", func() bool { return spare.g.State().Documents > 0 })
	spare.stop()
	spare.start().until("say that it is not whole", func() bool { return spare.g.State().Gap == "still copying the documents of office" })
	c.locked(func() { cut = false })
	spare.until("finish", func() bool { s := spare.g.State(); return s.Idle && s.Documents == files })
	c.locked(func() {
		if asked != files {
			t.Errorf("asked for %d texts, not %d", asked, files)
		}
	})
}

func TestLargeTextTravelsInChunksOverABadLink(t *testing.T) {
	c := newCluster(t)
	random := rand.New(rand.NewPCG(1, 2))
	text := make([]byte, 5<<20)
	for i := range text {
		text[i] = "!#$%&()*+,-./:;<=>?@[]^{|}~ "[random.IntN(28)] // neither compresses nor makes words
	}
	office := c.add("office", c.folder("f", "big.txt", string(text), "small.txt", "small")).start()
	office.shows("big.txt: "+string(text), "small.txt: small")
	continued := 0
	c.intercept = func(req replica.Request) error {
		if req.Text != nil && req.Text.Offset > 0 {
			if continued++; continued%2 == 1 {
				return errLost
			}
		}
		return nil
	}
	c.add("spare").start().shows("big.txt: "+string(text), "small.txt: small")
	c.locked(func() {
		if continued < 2 {
			t.Errorf("the text was continued %d times", continued)
		}
	})
}
