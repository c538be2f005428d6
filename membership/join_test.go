package membership

import (
	"errors"
	"net"
	"os"
	"strings"
	"testing"
	"time"

	"peersearch/internal/await"
	"peersearch/internal/key"
	"peersearch/internal/wire"
)

func TestJoinIsRetriedAndRemembered(t *testing.T) {
	c := newCluster(t)
	seed := c.open(c.config("seed"))
	seed.Abort()
	early := c.start(c.config("early", seed))
	_ = early.Close()
	early = c.start(again(early))
	if why := early.View().Joining; !strings.Contains(why, seed.Addr()) {
		t.Errorf("Joining is %q", why)
	}
	c.whole(early, c.start(again(seed)))
}

func TestJoiningAPeerThatHasNotJoinedIsNotJoining(t *testing.T) {
	c := newCluster(t)
	seed := c.open(c.config("seed"))
	seed.Abort()
	middle := c.start(c.config("middle", seed))
	last := c.start(c.config("last", middle))
	await.Until(t, "last to try", func() bool { return !strings.Contains(last.View().Joining, "waiting for") })
	if last.View().Joining == "" {
		t.Fatalf("it takes %+v for the whole cluster", last.View().Members)
	}
	c.whole(c.start(again(seed)), middle, last)
}

func TestNewPeersThatNameOneAnotherMakeACluster(t *testing.T) {
	c := newCluster(t)
	var configs []Config
	for _, name := range []string{"a", "b", "c"} {
		m := c.open(c.config(name))
		m.Abort()
		configs = append(configs, again(m))
	}
	var ring []*Membership
	for i, config := range configs {
		config.Join = []string{configs[(i+1)%len(configs)].Bind}
		ring = append(ring, c.start(config))
	}
	c.whole(ring...)
}

func TestJoinByNameAmongOwnAddress(t *testing.T) {
	c := newCluster(t)
	config := c.config("a")
	config.Bind = ":0"
	a := c.start(config)
	_ = a.Close()
	host, port, _ := net.SplitHostPort(a.Addr())
	if host != "127.0.0.1" {
		t.Fatalf("the default host is %s", host)
	}
	config = again(a)
	config.Join = []string{a.Addr()}
	a = c.start(config)
	c.whole(a)
	config = c.config("b")
	config.Join = []string{"localhost:" + port}
	c.whole(a, c.start(config))
}

func TestJoinerKnowsOfDeadGroups(t *testing.T) {
	c := newCluster(t)
	peers := c.joined("a", "dead")
	peers[1].Abort()
	late := c.start(c.config("late", peers[0]))
	await.Until(t, "joined", func() bool { return late.View().Joining == "" })
	if dead := late.View().Named("dead"); len(dead) != 1 || dead[0].Holdings[0].VersionHeardBy(longAgo) != 1 {
		t.Fatalf("on joining it knew %+v", dead)
	}
	c.sees(peers[1], Failed, peers[0], late)
}

func TestRefusedPeersLeaveNoTrace(t *testing.T) {
	c := newCluster(t)
	peers := c.joined("a", "b")
	wrongKey, namesake, misfit, clone := c.config("c", peers[0]), c.config("b", peers[0]), c.config("d", peers[0]), c.config("e", peers[0])
	wrongKey.Key = key.Generate()
	namesake.Group = "other"
	errMisfit := errors.New("misfit")
	misfit.Admit = func(v *View) error {
		if len(v.Named("b")) == 1 {
			return errMisfit
		}
		return nil
	}
	for _, name := range fileNames {
		data, _ := os.ReadFile(peers[1].config.Dir + "/" + name)
		_ = os.WriteFile(clone.Dir+"/"+name, data, 0o600)
	}
	for want, config := range map[error]Config{wire.WrongKey: wrongKey, ErrNameTaken: namesake, errMisfit: misfit, ErrCopied: clone} {
		if err := c.refused(config); !errors.Is(err, want) {
			t.Errorf("want %v, got %v", want, err)
		}
	}
	c.whole(peers...)
	for _, m := range peers {
		if len(m.View().Members) != 2 || len(m.View().Named("b")) != 1 || len(m.Fatal()) > 0 {
			t.Errorf("%s was harmed: %+v", m.config.Name, m.View().Members)
		}
	}
	wrongKey.Join = nil
	if why := c.start(wrongKey).View().Joining; why != "" {
		t.Errorf("a refused join was remembered: %s", why)
	}
}

func TestLaterNamesakeGivesWayWhenClustersMeet(t *testing.T) {
	c := newCluster(t)
	first := c.start(c.config("twin"))
	second := c.start(c.config("twin"))
	c.start(c.config("bridge", first, second))
	if err := c.fatal(second); !errors.Is(err, ErrNameTaken) {
		t.Error(err)
	}
	_ = second.Close()
	c.sees(second, Left, first)
	if len(first.Fatal()) > 0 {
		t.Error(<-first.Fatal())
	}
}

func TestWipedPeerIsLetInUnderItsName(t *testing.T) {
	c := newCluster(t)
	peers := c.joined("a", "b")
	peers[1].Abort()
	wiped := c.start(c.config("b", peers[0]))
	c.whole(peers[0], wiped)
	c.sees(peers[1], Failed, peers[0], wiped)
}

func TestWipedFirstPeerIsFoundAgain(t *testing.T) {
	c := newCluster(t)
	peers := c.joined("first", "b")
	peers[0].Abort()
	config := again(peers[0])
	config.Dir = t.TempDir()
	c.whole(c.start(config), peers[1])
}

func TestAMemberHasFailedOnceAnotherAnswersAtItsAddress(t *testing.T) {
	c := newCluster(t)
	peers := c.joined("a", "b")
	old := peers[1].self
	peers[1].Abort()
	config := again(peers[1])
	config.Dir = t.TempDir()
	c.open(config)
	if err := peers[0].reach(old, time.Now); !errors.Is(err, wire.WrongPeer) {
		t.Fatal(err)
	}
	if member, _ := peers[0].View().Member(old.ID); member.Status != Failed {
		t.Errorf("the old id is %s", member.Status)
	}
}

func TestAVersionMadeWhileStartingIsNew(t *testing.T) {
	c := newCluster(t)
	before := time.Now()
	if held := c.open(c.config("a")).View().Self.Holdings[0]; held.VersionHeardBy(before.Add(-time.Millisecond)) != 0 {
		t.Error("replicas would be behind before they could copy it")
	}
}

func TestBadSettingsAreRefused(t *testing.T) {
	c := newCluster(t)
	for remedy, spoil := range map[string]func(*Config){
		"--name":      func(c *Config) { c.Name = "" },
		"printable":   func(c *Config) { c.Name = "a\x1b[2J" },
		"200 bytes":   func(c *Config) { c.Group = strings.Repeat("g", MaxName+1) },
		"--join":      func(c *Config) { c.Join = []string{"http://127.0.0.1:2552"} },
		"--bind":      func(c *Config) { c.Bind = "127.0.0.1:99999" },
		"--advertise": func(c *Config) { c.Advertise = "0.0.0.0" },
	} {
		config := c.config("a")
		spoil(&config)
		if _, err := Open(config); err == nil || !strings.Contains(err.Error(), remedy) {
			t.Errorf("want %q in %v", remedy, err)
		}
	}
	c.joined(strings.Repeat("n", MaxName), "b")
}
