//go:build unix

package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"peersearch/internal/await"
)

func TestReplicaServesWithTheOwnerGone(t *testing.T) {
	c := newCluster(t)
	c.WithoutRaceDetector()
	// Longer than one message, and with characters that a cut could split.
	text := "first line\r\nthen a late fee\n" + strings.Repeat("договор 合同 📌"+strings.Repeat("·", 500)+"\n", 4500)
	office, spare, dir := c.withReplica(files{"2024/lease.txt": text})
	asker := c.Serve("asker", "--join", spare.Addr)
	c.Ready(office, spare, asker)
	c.Must(office.Stop())
	c.Must(spare.Restart())

	for _, p := range []*peer{spare, asker} {
		hit := c.SearchUntil(p, `"late fee"`, "an offline hit", func(a answer) bool {
			return a.Complete && a.Total == 1 && !a.Hits[0].Locations[0].Online
		}).Hits[0]
		if at := hit.Locations[0]; at.Node != "office" || at.File != dir+"/2024/lease.txt" || hit.Snippets[0].Line != 2 {
			t.Errorf("%s: %+v", p.Name, hit)
		}
		if got := c.prints(p.Run("show", hit.ID)); got != text {
			t.Errorf("%s showed %d bytes, want %d", p.Name, len(got), len(text))
		}
		var document struct{ Path, Text string }
		c.Must(json.Unmarshal([]byte(c.prints(p.Run("show", "--json", hit.ID))), &document))
		if document.Path != hit.Path || document.Text != text {
			t.Errorf("%s: JSON has %d bytes of %s", p.Name, len(document.Text), document.Path)
		}
	}
	unknown := strings.Repeat("0", 32)
	c.exits(asker.Run("show", unknown), 2, "no such document")
	spare.Kill()
	c.exits(asker.Run("show", unknown), 3, "cannot answer")
}

func TestOneServerReplicatesSeveralGroups(t *testing.T) {
	c := newCluster(t)
	server, _ := c.alone(files{"s.txt": "notes"}, "--replicate", "ann", "--replicate", "bob")
	ann := c.Serve("ann", "--dir", c.Folder(files{"a.txt": "notes"}), "--join", server.Addr)
	bobs := c.Folder(files{"b.txt": "notes"})
	bob := c.Serve("bob", "--dir", bobs, "--join", server.Addr)
	c.Ready(server, ann, bob)
	c.prints(server.Run("members"), "replicates", "ann [1], bob [1]")

	ann.Kill()
	c.Must(bob.Stop())
	c.Must(server.Restart())
	c.Finds(server, "notes", "a.txt", "b.txt", "s.txt")

	c.write(bobs, files{"later.txt": "notes"})
	c.Must(bob.Restart())
	c.Finds(server, "notes", "a.txt", "b.txt", "later.txt", "s.txt")
	c.Finds(bob, "notes", "a.txt", "b.txt", "later.txt", "s.txt")
}

func TestMembersWithOwnFoldersConverge(t *testing.T) {
	c := newCluster(t)
	office, dir := c.alone(files{"same.txt": "lease", "differs.txt": "lease one", "office.txt": "lease"}, "--group", "legal")
	laptop := c.Serve("laptop", "--group", "legal", "--join", office.Addr,
		"--dir", c.Folder(files{"same.txt": "lease", "differs.txt": "lease two", "laptop.txt": "lease"}))
	places := func(p *peer, want int) {
		t.Helper()
		c.SearchUntil(p, "same", "one hit", func(a answer) bool { return a.Total == 1 && len(a.Hits[0].Locations) == want })
	}
	for _, p := range []*peer{office, laptop} {
		c.Finds(p, "lease", "differs.txt", "differs.txt", "laptop.txt", "office.txt", "same.txt")
		places(p, 2)
	}
	c.Must(os.Remove(filepath.Join(dir, "same.txt")))
	places(laptop, 1)
	c.write(dir, files{"same.txt": "lease"})
	places(office, 2)
	places(laptop, 2)

	// Forgetting takes only what no other folder holds.
	c.Must(laptop.Stop())
	c.sees(office, "laptop", "left")
	c.prints(office.Run("forget", "--yes", "laptop"), "2 documents from group legal")
	c.Finds(office, "lease", "differs.txt", "office.txt", "same.txt")
	places(office, 1)
}

func TestEmptyReplicaOfADeadGroupIsNotReady(t *testing.T) {
	c := newCluster(t)
	office, _ := c.alone(files{"a.txt": "lease"}, "--group", "legal")
	hub := c.Serve("hub", "--join", office.Addr)
	c.Ready(office, hub)
	office.Kill()

	spare := c.Serve("spare", "--group", "legal", "--join", hub.Addr)
	c.sees(spare, "office", "failed")
	for _, p := range []*peer{spare, hub} {
		c.exits(p.Run("search", "lease"), 3, "legal")
	}
	if status := c.status(spare); status.Ready {
		t.Errorf("status: %+v", status)
	}
	c.Must(office.Restart())
	c.Ready(office, hub, spare)
	office.Kill()
	c.Finds(hub, "lease", "a.txt")
}

func TestReplicaThatMissedChangesSaysSo(t *testing.T) {
	c := newCluster(t)
	office, spare, dir := c.withReplica(files{"a.txt": "lease"})
	hub := c.Serve("hub", "--join", office.Addr)
	c.Ready(office, spare, hub)
	spare.Kill()
	c.write(dir, files{"b.txt": "lease"})
	c.Finds(hub, "lease", "a.txt", "b.txt")
	c.Must(office.Stop())
	c.sees(hub, "office", "left")

	c.Must(spare.Restart())
	c.sees(hub, "spare", "alive")
	c.lacks(spare, "lease", "legal")
	c.lacks(hub, "lease", "legal")
	await.Until(t, "the members to show who is behind", func() bool {
		return regexp.MustCompile(`(?m)^spare .* behind`).MatchString(hub.Run("members").Stdout)
	})
	c.Must(office.Restart())
	c.Finds(spare, "lease", "a.txt", "b.txt")
}
