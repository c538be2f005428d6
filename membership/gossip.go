package membership

import (
	"fmt"
	"log/slog"
	"maps"
	"net/netip"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/serf/serf"
)

// gossip is one run's part in serf. Its node name is "id/run", so a restart or
// a new address is simply a new node, and never in conflict with the old one.
type gossip struct {
	serf *serf.Serf

	mu      sync.Mutex // serf's SetTags, Leave and Shutdown must not overlap
	tags    map[string]string
	stopped bool
}

func (e entry) node() string { return e.ID + "/" + e.Run }

func (e entry) tags() map[string]string {
	return map[string]string{"name": e.Name, "group": e.Group, "shard": e.Shard, "ready": strconv.FormatBool(allReady(e.Holdings))}
}

// sketch stands in for a peer's entry from the moment that gossip sees it, so
// that its group is not overlooked while the real one is fetched.
func sketch(node serf.Member) entry {
	e := entry{Name: node.Tags["name"], Group: node.Tags["group"], Shard: node.Tags["shard"]}
	e.ID, e.Run, _ = strings.Cut(node.Name, "/")
	ip, _ := netip.AddrFromSlice(node.Addr)
	e.Addr = netip.AddrPortFrom(ip.Unmap(), node.Port).String()
	if e.Group != "" {
		e.Holdings = []Holding{{Group: e.Group, Shard: e.Shard, Ready: node.Tags["ready"] == "true"}}
	}
	return e
}

// startGossip needs m.mu.
func (m *Membership) startGossip() (*gossip, error) {
	logger := slog.NewLogLogger(m.log.Handler(), slog.LevelDebug)
	events := make(chan serf.Event, 64)
	c := serf.DefaultConfig()
	c.NodeName, c.Tags, c.EventCh = m.self.node(), m.self.tags(), events
	c.Logger, c.LogOutput = logger, nil
	c.DisableCoordinates = true
	c.EnableNameConflictResolution = false
	c.ReconnectInterval = 24 * time.Hour // The roster redials, and remembers for longer.
	c.ReconnectTimeout, c.TombstoneTimeout = time.Minute, time.Minute
	c.BroadcastTimeout, c.LeavePropagateDelay = 250*time.Millisecond, 0 // Leaving is announced directly too.
	c.MemberlistConfig = gossipSettings()
	c.MemberlistConfig.Logger = logger
	c.MemberlistConfig.SecretKey = m.config.Key.Gossip()
	c.MemberlistConfig.Transport = m.server.Gossip(netip.MustParseAddrPort(m.self.Addr))
	s, err := serf.Create(c)
	if err != nil {
		return nil, fmt.Errorf("cannot start gossip: %w", err)
	}
	go func() { // This takes no lock, since serf holds its own while it sends.
		for {
			select {
			case <-events:
				m.gossipEvents.raise()
			case <-s.ShutdownCh():
				return
			}
		}
	}()
	return &gossip{serf: s, tags: m.self.tags()}, nil
}

// alive returns the nodes that gossip takes to be alive, by node name.
func (g *gossip) alive() map[string]serf.Member {
	if g == nil {
		return nil
	}
	nodes := map[string]serf.Member{}
	for _, node := range g.serf.Members() {
		if node.Status == serf.StatusAlive {
			nodes[node.Name] = node
		}
	}
	return nodes
}

func (g *gossip) setTags(tags map[string]string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.stopped && !maps.Equal(tags, g.tags) {
		g.tags = tags
		_ = g.serf.SetTags(maps.Clone(tags)) // It only times out waiting; the tags still spread.
	}
}

func (g *gossip) stop(graceful bool) {
	if g == nil {
		return
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	if graceful && !g.stopped {
		_ = g.serf.Leave()
	}
	g.stopped = true
	_ = g.serf.Shutdown()
}

// joinGossip links gossip up with a peer that has just answered a call.
func (m *Membership) joinGossip(peer entry) {
	// One exchange tells of everybody, so a second at the same time adds nothing.
	if !m.joiningGossip.TryLock() {
		return
	}
	defer m.joiningGossip.Unlock()
	m.mu.Lock()
	g := m.gossip
	m.mu.Unlock()
	if _, known := g.alive()[peer.node()]; known {
		return
	}
	if _, err := g.serf.Join([]string{peer.Addr}, true); err != nil {
		m.log.Debug("cannot gossip with a member", "member", peer.Name, "error", err)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.publish(false)
}

// tendGossip keeps the tags and the address current. Both can block.
func (m *Membership) tendGossip() {
	check := time.NewTicker(addressCheck)
	defer check.Stop()
	for {
		select {
		case <-m.ctx.Done():
			return
		case <-check.C:
			m.followAddress()
		case <-m.tagChanges:
			m.mu.Lock()
			g, tags := m.gossip, m.self.tags()
			m.mu.Unlock()
			g.setTags(tags)
		}
	}
}
