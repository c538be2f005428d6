package peer

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"peersearch/internal/await"
	"peersearch/internal/key"
	"peersearch/search"
)

func TestAReplicaAnswersForItsOwnerUntilTheOwnerIsForgotten(t *testing.T) {
	c := newCluster(t)
	contracts := c.folder("lease.txt", "a late fee is due")
	office := c.start(Config{Name: "office", Group: new("legal"), Dirs: contracts, DisplayPaths: []string{contracts[0] + `=\\nas\legal`}})
	laptop := c.start(Config{Name: "laptop", Dirs: c.folder("note.txt", "late again"), Join: office.join()})
	spare := c.start(Config{Name: "spare", Group: new("legal"), Join: office.join()})
	spare.says("will copy the documents of office")
	office.says("spare will copy this peer's documents")

	must(t, os.WriteFile(filepath.Join(contracts[0], "new.txt"), []byte("too late"), 0o600))
	for _, n := range []*testNode{office, spare, laptop} {
		n.finds("late", "lease.txt", "new.txt", "note.txt")
	}
	await.Until(t, "the replica has the new file", func() bool { return spare.Status().Documents == 2 })
	if _, err := laptop.client().Forget(t.Context(), "office", true); err == nil {
		t.Error("a live peer was forgotten")
	}

	restart := office.stop()
	spare.sees("office", "left")
	laptop.sees("office", "left")
	hit := laptop.finds("fee", "lease.txt").Hits[0]
	equal(t, hit.Locations, []search.Location{{Node: "office", File: `\\nas\legal\lease.txt`}})
	doc, err := laptop.client().Show(t.Context(), search.DocumentRequest{ID: hit.ID})
	must(t, err)
	equal(t, doc.Text, "a late fee is due")

	preview, err := laptop.client().Forget(t.Context(), "office", false)
	must(t, err)
	equal(t, preview, Forgetting{Name: "office", Status: "left", Losses: []Loss{{Group: "legal", Documents: 2, Exact: true}}})
	laptop.finds("fee", "lease.txt")
	_, err = laptop.client().Forget(t.Context(), "office", true)
	must(t, err)
	laptop.finds("late", "note.txt")
	restart.Join = laptop.join()
	c.refuses(restart, "forgot")
}

func TestADeadGroupIsMissingAlsoForNewcomers(t *testing.T) {
	c := newCluster(t)
	office := c.start(Config{Name: "office", Dirs: c.folder("a.txt", "rent")})
	laptop := c.start(Config{Name: "laptop", Dirs: c.folder("b.txt", "rent"), Join: office.join()})
	office.finds("rent", "a.txt", "b.txt")
	laptop.stop()
	gone := search.Missing{Group: "laptop", Reason: search.ReasonNoLiveMember, Forget: []string{"laptop"}}
	office.misses(gone)
	newcomer := c.start(Config{Name: "newcomer", Join: office.join()})
	equal(t, newcomer.find("rent").Missing, []search.Missing{gone})
	newcomer.finds("rent group:office", "a.txt")

	empty, err := c.try(Config{Name: "empty", Group: new("laptop"), Join: office.join()})
	must(t, err)
	office.sees("empty", "alive")
	if empty.find("rent").Complete || office.find("rent").Complete || empty.Ready() {
		t.Error("an empty replica passes for its dead group")
	}
}

func TestAPeerThatHasNotJoinedSaysSo(t *testing.T) {
	c := newCluster(t)
	gone := c.start(Config{Name: "gone"})
	gone.stop()
	lonely, err := c.try(Config{Name: "lonely", Join: gone.join()})
	must(t, err)
	if result := lonely.find("rent"); result.Complete || lonely.Status().Ready || lonely.Cluster().Joined {
		t.Errorf("got %+v", result)
	}
}

func TestShardsAddUpToTheShare(t *testing.T) {
	c := newCluster(t)
	var files, paths []string
	for i := range 20 {
		paths = append(paths, fmt.Sprintf("%02d.txt", i))
		files = append(files, paths[i], "rent")
	}
	share := c.folder(files...)
	one := c.start(Config{Name: "one", Group: new("nas"), Shard: new("1/2"), Dirs: share})
	one.misses(search.Missing{Group: "nas", Shard: "2/2", Reason: search.ReasonNoHolder})
	c.refuses(Config{Name: "three", Group: new("nas"), Shard: new("2/3"), Dirs: share, Join: one.join()}, "--shard I/2")
	c.refuses(Config{Name: "whole", Group: new("nas"), Join: one.join()}, "--replicate nas")

	server := c.start(Config{Name: "server", Replicate: []string{"nas", "later"}, Join: one.join()})
	server.says("No peer holds the group later yet")
	two := c.start(Config{Name: "two", Group: new("nas"), Shard: new("2/2"), Dirs: share, Join: one.join()})
	one.finds("rent", paths...)
	await.Until(t, "the server holds both shards", func() bool { return server.Status().Idle && server.Status().Documents == len(paths) })
	one.stop()
	two.stop()
	c.start(server.stop()).finds("rent", paths...)
}

func TestATempPeerLeavesNothingBehind(t *testing.T) {
	c := newCluster(t)
	office := c.start(Config{Name: "office"})
	visitor := c.start(Config{Name: "visitor", Temp: true, Dirs: c.folder("a.txt", "rent"), Join: office.join()})
	office.finds("rent", "a.txt")
	if _, err := os.Stat(visitor.stop().DataDir); err == nil {
		t.Error("its data directory is still there")
	}
	office.finds("rent")
}

func TestAWipedPeerReplacesItsOldSelf(t *testing.T) {
	c := newCluster(t)
	contracts := c.folder("old.txt", "rent", "kept.txt", "rent")
	office := c.start(Config{Name: "office", Dirs: contracts})
	spare := c.start(Config{Name: "spare", Group: new("office"), Join: office.join()})
	office.stop()
	spare.sees("office", "left")
	must(t, os.Remove(filepath.Join(contracts[0], "old.txt")))
	c.start(Config{Name: "office", Dirs: contracts, Join: spare.join()})
	spare.finds("rent", "kept.txt")
	await.Until(t, "the old id is forgotten", func() bool { return len(spare.Cluster().Members) == 2 })
	equal(t, len(spare.finds("rent", "kept.txt").Hits[0].Locations), 1)
}

func TestTheClusterRefusesAWrongKeyAndATakenName(t *testing.T) {
	c := newCluster(t)
	office := c.start(Config{Name: "office", Dirs: c.folder("a.txt", "rent")})
	c.refuses(Config{Name: "stranger", Key: key.Generate().Text(), Join: office.join()}, "key")

	twin := Config{Name: "office", DataDir: t.TempDir(), Dirs: c.folder("b.txt", "rent"), Join: office.join()}
	c.refuses(twin, "--name")
	twin.Name = "annex"
	equal(t, c.start(twin).Status().Group, "annex")
	office.finds("rent", "a.txt", "b.txt")
}

func TestAPeerThatWakesCatchesUpBeforeItAnswers(t *testing.T) {
	c := newCluster(t)
	office := c.start(Config{Name: "office", Dirs: c.folder("a.txt", "rent")})
	desk := c.start(Config{Name: "desk", Join: office.join()})

	// Holding the follower's lock keeps the state as stale as a frozen process would.
	desk.Node.mu.Lock()
	c.start(Config{Name: "laptop", Dirs: c.folder("b.txt", "rent"), Join: office.join()})
	office.finds("rent", "a.txt", "b.txt")
	await.Until(t, "the stall is long enough", desk.stalled)
	time.AfterFunc(10*time.Millisecond, desk.Node.mu.Unlock)
	if got := desk.find("rent"); got.Total != 2 {
		t.Errorf("got %+v", got)
	}
}
