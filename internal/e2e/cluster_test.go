//go:build unix

package e2e

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"peersearch/internal/testcluster"
)

func TestScoresDoNotDependOnTheSplit(t *testing.T) {
	c := newCluster(t)
	contents := prose(3, 90, 60)
	parts := []files{{}, {}, {}}
	for i, path := range slices.Sorted(maps.Keys(contents)) {
		parts[min(i%6, 2)][path] = contents[path]
	}
	first, _ := c.alone(parts[0])
	peers := []*peer{first}
	for i, part := range parts[1:] {
		peers = append(peers, c.Serve(fmt.Sprint("part", i), "--dir", c.Folder(part), "--join", peers[i].Addr))
	}
	want := c.freshRankings(contents)
	c.Ready(peers...)
	for _, p := range peers {
		c.ranksAs(p, want)
	}
}

func TestNoQueryFailsWhileOneReplicaOfEachGroupIsDown(t *testing.T) {
	t.Parallel()
	for name, fault := range map[string]func(*peer) error{
		"killed": func(p *peer) error { p.Kill(); return nil },
		"frozen": (*peer).Freeze,
	} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t)
			asker := c.Serve("asker")
			peers := []*peer{asker}
			for _, group := range []string{"a", "b"} {
				peers = append(peers,
					c.Serve(group+"1", "--group", group, "--join", asker.Addr, "--dir", c.Folder(files{group + ".txt": "a late fee"})),
					c.Serve(group+"2", "--group", group, "--join", asker.Addr))
			}
			c.Ready(peers...)
			// The victims are the members that the asker prefers.
			var victims []*peer
			for _, answered := range c.Finds(asker, `"late fee"`, "a.txt", "b.txt").Answered {
				victims = append(victims, peers[slices.IndexFunc(peers, func(p *peer) bool { return p.Name == answered.Node })])
			}
			survivors := slices.DeleteFunc(peers, func(p *peer) bool { return slices.Contains(victims, p) })
			for _, victim := range victims {
				c.Must(fault(victim))
			}
			// Ask from the moment of the fault until after gossip has noticed it.
			for deadline, noticed := time.Now().Add(testcluster.Patience), false; !noticed; {
				members, err := asker.Members()
				c.Must(err)
				noticed = len(slices.DeleteFunc(members, func(m testcluster.Member) bool { return m.Status != "failed" })) >= 2
				for _, p := range survivors {
					if a := c.Search(p, `"late fee"`); !a.Complete || a.Total != 2 || len(a.Hits[1].Snippets) == 0 {
						t.Fatalf("%s answered %+v", p.Name, a)
					}
				}
				if time.Now().After(deadline) {
					t.Fatal("gossip never noticed")
				}
			}
		})
	}
}

func TestDeadGroupIsReportedUntilForgotten(t *testing.T) {
	c := newCluster(t)
	office, _ := c.alone(files{"a.txt": "lease"})
	laptop := c.Serve("laptop", "--dir", c.Folder(files{"b.txt": "lease"}), "--join", office.Addr)
	c.Ready(office, laptop)
	c.exits(office.Run("forget", "laptop", "--yes"), 2, "laptop")
	c.exits(office.Run("forget", "nobody", "--yes"), 2, "nobody")

	laptop.Kill()
	c.says(c.exits(office.Run("search", "lease"), 3, "incomplete", "laptop").Stdout, "a.txt")
	c.exits(office.Run("search", "absent"), 3)
	c.sees(office, "laptop", "failed")
	c.exits(office.Run("search", "lease", "--count"), 3, "peer forget laptop")
	c.exits(office.Run("search", "lease", "group:office"), 0)
	c.prints(office.Run("members"), "failed", "cannot answer")

	late := c.Serve("late", "--join", office.Addr)
	c.lacks(late, "lease", "laptop")
	c.Must(office.Restart())
	c.lacks(office, "lease", "laptop")
	c.lacks(late, "lease", "laptop")

	c.sees(late, "laptop", "failed")
	c.exits(late.RunWithInput("n\n", "forget", "laptop"), 2, "1 document", "--yes")
	c.exits(late.Run("forget", "laptop"), 2, "--yes")
	c.lacks(late, "lease", "laptop")
	c.prints(late.RunWithInput("y\n", "forget", "laptop"), "forgot laptop")
	for _, p := range []*peer{office, late} {
		c.Finds(p, "lease", "a.txt")
		c.sees(p, "laptop", "")
	}
	c.refuses(laptop, laptop.Restart(), "forg")
	c.Finds(office, "lease", "a.txt")
}

func TestLeavingAndComingBack(t *testing.T) {
	c := newCluster(t)
	office, _ := c.alone(files{"a.txt": "lease"})
	laptop := c.Serve("laptop", "--dir", c.Folder(files{"b.txt": "lease"}), "--join", office.Addr)
	guest := c.Stopped("guest")
	guest.DataDir = ""
	c.Must(guest.Start("--temp", "--dir", c.Folder(files{"c.txt": "lease"}), "--join", office.Addr))
	c.Finds(office, "lease", "a.txt", "b.txt", "c.txt")

	c.Must(guest.Stop())
	c.sees(office, "guest", "")
	c.Finds(office, "lease", "a.txt", "b.txt")

	// office was never told to join, so only its memory leads it back.
	c.Must(office.Stop())
	c.sees(laptop, "office", "left")
	c.lacks(laptop, "lease", "office")
	c.Must(office.Restart())
	c.Finds(office, "lease", "a.txt", "b.txt")
	c.Finds(laptop, "lease", "a.txt", "b.txt")
}

func TestAnswersAreIncompleteUntilJoined(t *testing.T) {
	c := newCluster(t)
	office := c.Stopped("office")
	laptop := c.Serve("laptop", "--dir", c.Folder(files{"b.txt": "lease"}), "--join", office.Addr)
	c.SearchUntil(laptop, "lease", "its own hit", func(a answer) bool { return a.Total == 1 })
	c.exits(laptop.Run("search", "lease"), 3, "join")
	c.Must(office.Start("--dir", c.Folder(files{"a.txt": "lease"})))
	c.Finds(laptop, "lease", "a.txt", "b.txt")
}

func TestSecondPeerWithTheSameNameExits(t *testing.T) {
	c := newCluster(t)
	office, _ := c.alone(files{"a.txt": "lease"})
	twin := c.Stopped("office")
	c.refuses(twin, twin.Start("--dir", c.Folder(files{"b.txt": "lease"}), "--join", office.Addr), "office", "--name")
	c.Finds(office, "lease", "a.txt")
	if members, err := office.Members(); err != nil || len(members) != 1 || members[0].Addr != office.Addr {
		t.Errorf("members: %+v, %v", members, err)
	}
}

func TestShards(t *testing.T) {
	c := newCluster(t)
	contents := prose(4, 60, 40)
	first, dir := c.alone(contents, "--group", "share", "--shard", "1/2")
	if a := c.lacks(first, "all", "share"); a.Missing[0].Shard != "2/2" || a.Total == 0 || a.Total == len(contents) {
		t.Fatalf("with one of two shards: %+v", a)
	}
	second := c.Serve("second", "--dir", dir, "--group", "share", "--shard", "2/2", "--join", first.Addr)
	spare := c.Serve("spare", "--group", "share", "--shard", "2/2", "--join", first.Addr)
	want := c.freshRankings(contents)
	c.Ready(first, second, spare)
	if a, b := c.status(first).Documents, c.status(spare).Documents; a+b != len(contents) {
		t.Errorf("the shards hold %d and %d of %d documents", a, b, len(contents))
	}
	odd := c.Stopped("odd")
	c.refuses(odd, odd.Start("--dir", dir, "--group", "share", "--shard", "1/3", "--join", first.Addr), "share", "shard")
	second.Kill()
	c.ranksAs(first, want)
	c.ranksAs(spare, want)
}
