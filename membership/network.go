package membership

import (
	"cmp"
	"net"
	"net/netip"
	"slices"
)

// network is what the choice of an address needs to know of this machine.
type network interface {
	// source returns the local address that routes to target, if any does.
	source(target netip.Addr) netip.Addr
	// addresses returns the addresses of the interfaces that are up, but for loopback.
	addresses() []netip.Prefix
}

type machine struct{}

func (machine) source(target netip.Addr) netip.Addr {
	// Connecting a UDP socket only consults the routing table; nothing is sent.
	c, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(netip.AddrPortFrom(target, 9)))
	if err != nil {
		return netip.Addr{}
	}
	defer c.Close()
	return c.LocalAddr().(*net.UDPAddr).AddrPort().Addr().Unmap()
}

func (machine) addresses() (prefixes []netip.Prefix) {
	interfaces, _ := net.Interfaces()
	for _, i := range interfaces {
		if i.Flags&net.FlagRunning == 0 || i.Flags&net.FlagLoopback != 0 {
			continue
		}
		addrs, _ := i.Addrs()
		for _, addr := range addrs {
			if p, err := netip.ParsePrefix(addr.String()); err == nil && p.Addr().IsGlobalUnicast() {
				prefixes = append(prefixes, p)
			}
		}
	}
	return prefixes
}

// toward returns a local address that routes to one of targets: current, if
// that does. Targets on other machines count before those on this one.
func toward(n network, targets []netip.Addr, current netip.Addr) netip.Addr {
	var remote, local netip.Addr
	for _, target := range targets {
		switch ip := n.source(target); {
		case !ip.IsValid():
		case ip == target:
			local = cmp.Or(local, ip)
		case ip == current:
			return ip
		default:
			remote = cmp.Or(remote, ip)
		}
	}
	return cmp.Or(remote, local)
}

// anyLocal returns current if the machine still has it, or else its first address, IPv4 if it can.
func anyLocal(n network, current netip.Addr) (best netip.Addr) {
	for _, p := range n.addresses() {
		if p.Addr() == current {
			return current
		}
		if !best.IsValid() || p.Addr().Is4() && !best.Is4() {
			best = p.Addr()
		}
	}
	return best
}

// successor returns asked while the machine has it, or else an address on the
// same subnet as one of targets. An address that was asked for by name is never
// traded for one on a strange network.
func successor(n network, asked netip.Addr, targets []netip.Addr) (next netip.Addr) {
	for _, p := range n.addresses() {
		if p.Addr() == asked {
			return asked
		}
		if slices.ContainsFunc(targets, p.Contains) {
			next = cmp.Or(next, p.Addr())
		}
	}
	return next
}
