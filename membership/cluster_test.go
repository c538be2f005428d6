package membership

import (
	"cmp"
	"io"
	"net"
	"net/netip"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"peersearch/internal/await"
	"peersearch/internal/key"
)

// cluster starts peers that share a key. It has a loopback address to itself
// where the system allows, so no other test can take a stopped peer's port.
type cluster struct {
	*testing.T
	key  key.Key
	host string
}

var clusters atomic.Uint32

func newCluster(t *testing.T) *cluster {
	t.Parallel()
	c := &cluster{t, key.Generate(), netip.AddrFrom4([4]byte{127, 0, 0, byte(100 + clusters.Add(1)%100)}).String()}
	if l, err := net.Listen("tcp", c.host+":0"); err != nil {
		c.host = "127.0.0.1"
	} else {
		_ = l.Close()
	}
	return c
}

// config describes a peer with an empty data directory and a group of its own name.
func (c *cluster) config(name string, join ...*Membership) Config {
	config := Config{Dir: c.TempDir(), Key: c.key, Name: name, Group: name, Bind: c.host + ":0"}
	for _, m := range join {
		config.Join = append(config.Join, m.Addr())
	}
	return config
}

// again describes a restart with no flags.
func again(m *Membership) Config {
	config := m.config
	config.Bind, config.Join = m.place.bound.String(), nil
	return config
}

func (c *cluster) open(config Config) *Membership {
	c.Helper()
	m, err := Open(config)
	if err != nil {
		c.Fatal(err)
	}
	c.Cleanup(m.Abort)
	m.SetHoldings([]Holding{{Group: config.Group, Owner: true, Version: 1, Ready: true}})
	return m
}

func (c *cluster) start(config Config) *Membership {
	c.Helper()
	m := c.open(config)
	if err := m.Start(c.Context()); err != nil {
		c.Fatal(err)
	}
	return m
}

// refused starts a peer that must end, and returns why it did.
func (c *cluster) refused(config Config) error {
	c.Helper()
	m := c.open(config)
	defer m.Close()
	if err := m.Start(c.Context()); err != nil {
		return err
	}
	return c.fatal(m)
}

func (c *cluster) fatal(m *Membership) error {
	c.Helper()
	await.Until(c, m.config.Name+" ends", func() bool { return len(m.Fatal()) > 0 })
	return <-m.Fatal()
}

// joined starts peers with those names and waits until all see one another.
func (c *cluster) joined(names ...string) (peers []*Membership) {
	c.Helper()
	for _, name := range names {
		peers = append(peers, c.start(c.config(name, peers[:min(len(peers), 1)]...)))
	}
	c.whole(peers...)
	return peers
}

func (c *cluster) whole(peers ...*Membership) {
	c.Helper()
	for _, m := range peers {
		c.sees(m, Alive, peers...)
		await.Until(c, m.config.Name+" has joined", func() bool { return m.View().Joining == "" })
	}
}

// sees waits until each watcher has subject's current entry, with that status.
func (c *cluster) sees(subject *Membership, status Status, watchers ...*Membership) {
	c.Helper()
	for _, w := range watchers {
		await.Until(c, w.config.Name+" sees "+subject.config.Name+" "+string(cmp.Or(status, "no more")), func() bool {
			member, known := w.View().Member(subject.ID())
			return member.Status == status && (!known || member.Addr == subject.Addr() && member.Holdings[0].Owner)
		})
	}
}

func version(w, subject *Membership) uint64 {
	member, _ := w.View().Member(subject.ID())
	h, _ := member.Holding(subject.config.Group, "")
	return h.Version
}

// gate stands in front of a peer. It passes no UDP, and TCP only while it is open.
type gate struct {
	mu    sync.Mutex
	shut  bool
	conns []net.Conn
}

func (c *cluster) startGated(config Config) (*Membership, *gate) {
	l, err := net.Listen("tcp", c.host+":0")
	if err != nil {
		c.Fatal(err)
	}
	if udp, err := net.ListenPacket("udp", l.Addr().String()); err == nil {
		c.Cleanup(func() { _ = udp.Close() })
	}
	config.Advertise = l.Addr().String()
	m, g := c.open(config), &gate{}
	c.Cleanup(func() { _ = l.Close(); g.set(true) })
	behind := m.place.bound.String()
	go func() {
		for {
			in, err := l.Accept()
			if err != nil {
				return
			}
			g.pass(in, behind)
		}
	}()
	if err := m.Start(c.Context()); err != nil {
		c.Fatal(err)
	}
	return m, g
}

func (g *gate) pass(in net.Conn, behind string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	out, err := net.DialTimeout("tcp", behind, time.Minute)
	if err != nil {
		_ = in.Close()
		return
	}
	g.conns = append(g.conns, in, out)
	if !g.shut {
		go func() { _, _ = io.Copy(in, out); _ = in.Close() }()
		go func() { _, _ = io.Copy(out, in); _ = out.Close() }()
	}
}

func (g *gate) set(shut bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, c := range g.conns {
		_ = c.Close()
	}
	g.shut, g.conns = shut, nil
}
