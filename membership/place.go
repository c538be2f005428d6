package membership

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"sync"

	"peersearch/internal/wire"
)

// place is where this peer listens, and where others dial it.
type place struct {
	mu        sync.Mutex
	asked     netip.Addr     // the host of Config.Bind; invalid if automatic
	advertise netip.AddrPort // invalid unless given; port 0 means the bound one
	bound     netip.AddrPort // invalid after a failed move
	port      uint16
	ip        netip.Addr   // this machine's address, as others see it
	seeds     []netip.Addr // those on other machines
	stranded  sync.Once
	outward   bool // some seed is not known to be a loopback address
}

func splitAddr(addr string, defaultPort uint16) (host string, port uint16, err error) {
	host, digits, err := net.SplitHostPort(addr)
	if err != nil {
		if _, ipErr := netip.ParseAddr(strings.Trim(addr, "[]")); ipErr != nil && strings.ContainsAny(addr, ":/ ") {
			return "", 0, err
		}
		return strings.Trim(addr, "[]"), defaultPort, nil
	}
	n, err := strconv.ParseUint(digits, 10, 16)
	return host, uint16(n), err
}

// resolve reads HOST[:PORT], preferring IPv4. An empty host gives an invalid address.
func resolve(ctx context.Context, addr string, defaultPort uint16) (netip.AddrPort, error) {
	host, port, err := splitAddr(addr, defaultPort)
	if err != nil || host == "" {
		return netip.AddrPortFrom(netip.Addr{}, port), err
	}
	ctx, cancel := context.WithTimeout(ctx, contactTimeout)
	defer cancel()
	ips, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	if err != nil {
		return netip.AddrPort{}, err
	}
	first4 := slices.IndexFunc(ips, func(ip netip.Addr) bool { return ip.Unmap().Is4() })
	return netip.AddrPortFrom(ips[max(first4, 0)].Unmap(), port), nil
}

func (p *place) resolveSeeds(ctx context.Context, seeds []string) {
	var ips []netip.Addr
	outward := false
	for _, seed := range seeds {
		addr, err := resolve(ctx, seed, wire.DefaultPort)
		if ip := addr.Addr(); err != nil {
			outward = true
		} else if !ip.IsLoopback() && !ip.IsUnspecified() {
			ips, outward = append(ips, ip), true
		}
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.seeds, p.outward = ips, outward
}

// choose returns the address that this machine should be known by, given some of the members'.
func (p *place) choose(n network, members []netip.Addr) netip.Addr {
	loopback := netip.AddrFrom4([4]byte{127, 0, 0, 1})
	targets := slices.Concat(members, p.seeds)
	switch {
	case !p.asked.IsValid() && !p.outward:
		return loopback
	case !p.asked.IsValid():
		return cmp.Or(toward(n, targets, p.ip), p.ip, loopback)
	case p.asked.IsUnspecified():
		if ip := toward(n, targets, p.ip); ip.IsValid() {
			return ip
		}
		return cmp.Or(anyLocal(n, p.ip), loopback)
	case p.asked.IsLoopback() || !p.ip.IsValid():
		return p.asked
	default:
		return cmp.Or(successor(n, p.asked, targets), p.ip)
	}
}

// settle listens where choose says, and returns the address to advertise. It needs p.mu.
func (p *place) settle(server *wire.Server, members []netip.Addr) (netip.AddrPort, error) {
	ip := p.choose(machine{}, members)
	host := ip
	if p.asked.IsUnspecified() {
		host = p.asked
	}
	if host != p.bound.Addr() {
		bound, err := server.Listen(netip.AddrPortFrom(host, p.port))
		if p.bound = bound; err != nil {
			p.bound = netip.AddrPort{}
			return bound, err
		}
		p.port = bound.Port()
	}
	p.ip = ip
	return netip.AddrPortFrom(cmp.Or(p.advertise.Addr(), ip), cmp.Or(p.advertise.Port(), p.port)), nil
}

// listen takes the port for the first time.
func (m *Membership) listen() (netip.AddrPort, error) {
	bind, err := resolve(m.ctx, m.config.Bind, wire.DefaultPort)
	if err != nil {
		return bind, fmt.Errorf("--bind %q is not an address (%w); write HOST or HOST:PORT, such as 0.0.0.0:%d", m.config.Bind, err, wire.DefaultPort)
	}
	advertise, err := resolve(m.ctx, m.config.Advertise, 0)
	if err != nil || advertise.Addr().IsUnspecified() {
		return bind, fmt.Errorf("--advertise %q is not an address that others can dial; write this machine's HOST or HOST:PORT", m.config.Advertise)
	}
	m.place = &place{asked: bind.Addr(), port: bind.Port(), advertise: advertise}
	if !bind.Addr().IsValid() || bind.Addr().IsUnspecified() {
		m.place.resolveSeeds(m.ctx, m.origin.Seeds)
	}
	var others []Member
	for id, e := range m.roster.entries {
		if id != m.id {
			others = append(others, e.member(Failed))
		}
	}
	return m.place.settle(m.server, hosts(others))
}

// hosts returns the members' addresses off loopback: the live ones', if there are any.
func hosts(members []Member) []netip.Addr {
	var all, alive []netip.Addr
	for _, member := range members {
		if addr, err := netip.ParseAddrPort(member.Addr); err == nil && !addr.Addr().IsLoopback() {
			if all = append(all, addr.Addr()); member.Status == Alive {
				alive = append(alive, addr.Addr())
			}
		}
	}
	if len(alive) > 0 {
		return alive
	}
	return all
}

// followAddress moves this peer if the machine's address has changed.
func (m *Membership) followAddress() {
	m.place.mu.Lock()
	defer m.place.mu.Unlock()
	v, was := m.View(), m.place.ip
	listening := m.place.bound.IsValid()
	others := slices.DeleteFunc(slices.Clone(v.Members), func(o Member) bool { return o.ID == m.id })
	addr, err := m.place.settle(m.server, hosts(others))
	if err != nil {
		if listening && m.ctx.Err() == nil {
			m.log.Warn("cannot move to this machine's new address; still trying", "error", err)
		}
		return
	}
	if addr.Addr().IsLoopback() && slices.ContainsFunc(hosts(others), func(ip netip.Addr) bool { return machine{}.source(ip) != ip }) {
		m.place.stranded.Do(func() {
			m.log.Warn("members on other machines cannot reach this peer on loopback; restart it with --bind 0.0.0.0", "addr", addr)
		})
	}
	if m.place.ip != was {
		m.client.CloseIdle()
	}
	if addr.String() != v.Self.Addr {
		m.log.Info("this peer has a new address", "addr", addr)
		m.moveTo(addr)
	}
}

// moveTo starts a new run, since memberlist cannot change a node's address.
func (m *Membership) moveTo(addr netip.AddrPort) {
	m.mu.Lock()
	old := m.gossip
	m.mu.Unlock()
	old.stop(false)
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.ctx.Err() != nil {
		return
	}
	m.self.Addr, m.self.Run = addr.String(), newRun()
	g, err := m.startGossip()
	if err != nil {
		m.fail(err)
		return
	}
	m.gossip = g
	m.selfChanged()
}
