package membership

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math/rand/v2"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"peersearch/internal/await"
)

func TestLeaveCrashAndRestart(t *testing.T) {
	c := newCluster(t)
	peers := c.joined("a", "b", "c")
	a, b := peers[0], peers[1]
	_ = b.Close()
	c.sees(b, Left, a, peers[2])
	moved := again(b)
	moved.Bind = c.host + ":0"
	b = c.start(moved)
	c.whole(a, b, peers[2])

	for _, m := range []*Membership{a, b, peers[2]} {
		m.Abort()
	}
	alone := b.config
	alone.Join = peers[1].config.Join
	b = c.start(alone)
	c.whole(b)
	c.sees(a, Failed, b)
	c.whole(b, c.start(again(a)), c.start(again(peers[2])))
}

func TestGossipCarriesTheTags(t *testing.T) {
	c := newCluster(t)
	peers := c.joined("a", "b")
	peers[1].SetHoldings([]Holding{{Group: "b"}})
	await.Until(t, "gossip shows b unready", func() bool {
		e := sketch(peers[0].gossip.alive()[peers[1].self.node()])
		return e.ID == peers[1].ID() && e.Addr == peers[1].Addr() && e.Group == "b" && !e.Holdings[0].Ready
	})
}

func TestPartitionHealsWithoutUDP(t *testing.T) {
	c := newCluster(t)
	a, gateA := c.startGated(c.config("a"))
	b, gateB := c.startGated(c.config("b", a))
	c.whole(a, b)
	gateA.set(true)
	gateB.set(true)
	c.sees(a, Failed, b)
	c.sees(b, Failed, a)
	b.SetHoldings([]Holding{{Group: "b", Owner: true, Version: 9}})
	gateA.set(false)
	gateB.set(false)
	c.whole(a, b)
	await.Until(t, "news crosses, and gossip resumes", func() bool { return version(a, b) == 9 && len(a.gossip.alive()) == 2 })
}

func TestNewsReachesAPeerThatNobodyCanCall(t *testing.T) {
	c := newCluster(t)
	peers := c.joined("a", "b")
	hidden, g := c.startGated(c.config("hidden", peers[0]))
	c.whole(peers[0], peers[1], hidden)
	g.set(true)
	before := peers[0].View()
	for v := range uint64(1000) {
		peers[1].SetHoldings([]Holding{{Group: "b", Owner: true, Version: v + 1}})
	}
	<-before.Changed()
	await.Until(t, "all have the last version", func() bool { return version(peers[0], peers[1])+version(hidden, peers[1]) == 2000 })
	if sent := peers[1].Client().Traffic().Sent; sent > 100_000 {
		t.Errorf("a burst of changes cost %d bytes", sent)
	}
}

func TestPeerFollowsItsAddress(t *testing.T) {
	c := newCluster(t)
	if c.host == "127.0.0.1" {
		t.Skip("needs a second loopback address")
	}
	peers := c.joined("a", "b")
	b := peers[1]
	b.place.mu.Lock()
	b.place.asked = netip.MustParseAddr("127.0.0.99")
	b.place.mu.Unlock()
	await.Until(t, "b moves", func() bool { return strings.HasPrefix(b.Addr(), "127.0.0.99:") })
	c.whole(peers...)
	await.Until(t, "gossip knows the new run alone", func() bool {
		b.mu.Lock()
		defer b.mu.Unlock()
		nodes := peers[0].gossip.alive()
		return len(nodes) == 2 && sketch(nodes[b.self.node()]).Addr == b.Addr()
	})
}

func TestForget(t *testing.T) {
	c := newCluster(t)
	peers := c.joined("a", "old", "away")
	a, old, away := peers[0], peers[1], peers[2]
	if err := a.Forget(t.Context(), old.ID()); !errors.Is(err, ErrAlive) {
		t.Errorf("forgetting a live peer: %v", err)
	}
	if err := a.Forget(t.Context(), "nobody"); !errors.Is(err, ErrUnknown) {
		t.Errorf("forgetting a stranger: %v", err)
	}
	_, _ = away.Close(), old.Close()
	c.sees(old, Left, a)
	if err := a.Forget(t.Context(), old.ID()); err != nil {
		t.Fatal(err)
	}
	away = c.start(again(away)) // Its roster still lists old.
	c.whole(a, away)
	c.sees(old, "", a, away)
	if err := c.refused(again(old)); !errors.Is(err, ErrForgotten) {
		t.Errorf("on returning: %v", err)
	}
	if _, err := Open(again(old)); !errors.Is(err, ErrForgotten) {
		t.Errorf("on returning again: %v", err)
	}
}

func TestTempPeerIsForgottenOnLeaving(t *testing.T) {
	c := newCluster(t)
	a := c.start(c.config("a"))
	config := c.config("temp", a)
	config.Temp = true
	temp := c.start(config)
	c.whole(a, temp)
	_ = temp.Close()
	c.sees(temp, "", a)
}

func TestNotes(t *testing.T) {
	c := newCluster(t)
	peers := c.joined("a", "b")
	a, b, ctx := peers[0], peers[1], t.Context()
	if err := errors.Join(a.PutNote(ctx, "kept", []byte("1")), a.PutNote(ctx, "revoked", []byte("2"))); err != nil {
		t.Fatal(err)
	}
	await.Until(t, "b has the note", func() bool { _, ok := b.View().Note("revoked"); return ok })
	b.Abort()
	if err := a.DeleteNote(ctx, "revoked"); err != nil {
		t.Fatal(err)
	}
	if err := a.PutNote(ctx, "revoked", nil); !errors.Is(err, ErrNoteExists) {
		t.Errorf("reusing a key: %v", err)
	}
	a.Abort()
	a, b = c.start(again(a)), c.start(again(b))
	await.Until(t, "only the kept note is left", func() bool {
		var all string
		for _, m := range []*Membership{a, b} {
			for key, value := range m.View().Notes() {
				all += key + string(value)
			}
		}
		return all == "kept1kept1"
	})
}

func TestGossipOutlivesTheDisk(t *testing.T) {
	c := newCluster(t)
	config := c.config("a")
	config.Dir = filepath.Join(config.Dir, "data")
	a := c.start(config)
	if err := os.Rename(config.Dir, config.Dir+".away"); err != nil {
		t.Fatal(err)
	}
	b := c.start(c.config("b", a))
	c.whole(a, b)
	if err := a.PutNote(t.Context(), "note", nil); err == nil {
		t.Error("an unsaved note was not reported")
	}
	if err := os.Rename(config.Dir+".away", config.Dir); err != nil {
		t.Fatal(err)
	}
	await.Until(t, "the roster is saved after all", func() bool {
		s, _ := readSaved(filepath.Join(config.Dir, "roster"))
		return len(s.Roster.Entries) == 2
	})
}

func TestDamagedRoster(t *testing.T) {
	c := newCluster(t)
	peers := c.joined("a", "b")
	peers[1].Abort()
	a := peers[0]
	rewrite := func(name string, change func([]byte)) {
		path := filepath.Join(a.config.Dir, name)
		data, _ := os.ReadFile(path)
		change(data)
		_ = os.WriteFile(path, data, 0o600)
	}
	flip := func(data []byte) { data[len(data)/2] ^= 1 }

	a.Abort()
	rewrite("roster", flip)
	if a = c.start(again(a)); a.ID() != peers[0].ID() || len(a.View().Members) != 2 {
		t.Errorf("the copy was not used: %+v", a.View().Members)
	}
	a.Abort()
	rewrite("roster", flip)
	rewrite("roster.copy", flip)
	for range 2 {
		if a = c.start(again(a)); !strings.Contains(a.View().Joining, "damaged") {
			t.Errorf("without a roster, Joining is %q", a.View().Joining)
		}
		a.Abort()
	}
	rewrite("roster", func(data []byte) {
		data[len(fileMagic)]++
		binary.BigEndian.PutUint32(data[len(data)-4:], crc32.ChecksumIEEE(data[:len(data)-4]))
	})
	if _, err := Open(again(a)); err == nil || !strings.Contains(err.Error(), "format 2") {
		t.Errorf("a newer format: %v", err)
	}
}

func TestGarbagePacketsAreIgnored(t *testing.T) {
	c := newCluster(t)
	a := c.start(c.config("a"))
	udp, err := net.Dial("udp", a.Addr())
	if err != nil {
		t.Fatal(err)
	}
	defer udp.Close()
	random := rand.NewChaCha8([32]byte{})
	for size := range 3000 {
		garbage := make([]byte, size+1)
		_, _ = random.Read(garbage)
		garbage[0] = []byte{0, 1, 244}[size%3]
		_, _ = udp.Write(garbage)
	}
	if traffic := a.Server().Traffic(); traffic.Sent > 0 {
		t.Errorf("garbage was answered: %+v", traffic)
	}
	c.whole(a, c.start(c.config("b", a)))
}
