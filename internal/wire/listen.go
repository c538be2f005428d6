package wire

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"syscall"
)

// sockets are the TCP and UDP halves of a port.
type sockets struct {
	addr  netip.AddrPort
	tcp   net.Listener
	udp   *net.UDPConn
	local net.Listener // on 127.0.0.1, when addr is a LAN address
}

func (k *sockets) close() {
	if k == nil {
		return
	}
	_, _ = k.tcp.Close(), k.udp.Close()
	if k.local != nil {
		_ = k.local.Close()
	}
}

// Listen binds addr, in place of any earlier address, and returns it with the
// port filled in if that was 0. On a LAN address, the server also takes calls
// on 127.0.0.1, which is where client commands look by default.
func (s *Server) Listen(addr netip.AddrPort) (netip.AddrPort, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.ctx.Err() != nil {
		return addr, net.ErrClosed
	}
	s.sockets.close()
	k, err := bind(addr)
	// The system picks a port that is free for TCP, which may be taken for UDP.
	for try := 0; addr.Port() == 0 && inUse(err) && try < 10; try++ {
		k, err = bind(addr)
	}
	if s.sockets = k; err != nil {
		return addr, explainListen(addr, err)
	}
	s.running.Go(func() { s.accept(k.tcp) })
	s.running.Go(func() { s.receivePackets(k.udp) })
	if k.local != nil {
		s.running.Go(func() { s.accept(k.local) })
	}
	return k.addr, nil
}

func bind(addr netip.AddrPort) (*sockets, error) {
	tcp, err := net.ListenTCP("tcp", net.TCPAddrFromAddrPort(addr))
	if err != nil {
		return nil, err
	}
	ip, port := addr.Addr(), tcp.Addr().(*net.TCPAddr).AddrPort().Port()
	k := &sockets{addr: netip.AddrPortFrom(ip, port), tcp: tcp}
	if k.udp, err = net.ListenUDP("udp", net.UDPAddrFromAddrPort(k.addr)); err != nil {
		_ = tcp.Close()
		return nil, err
	}
	if !ip.IsLoopback() && !ip.IsUnspecified() {
		if k.local, err = net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port)); err != nil {
			k.close()
			return nil, err
		}
	}
	return k, nil
}

func inUse(err error) bool {
	const windowsAddrInUse = syscall.Errno(10048)
	return errors.Is(err, syscall.EADDRINUSE) || errors.Is(err, windowsAddrInUse)
}

func explainListen(addr netip.AddrPort, err error) error {
	if inUse(err) {
		return Errorf(PortInUse, "port %d is already in use (%v); stop the peer or program that has it, or choose another with --bind %s",
			addr.Port(), err, netip.AddrPortFrom(addr.Addr(), addr.Port()+1))
	}
	return fmt.Errorf("cannot listen on %s (%w); give --bind an address of this machine, or 0.0.0.0, and a port above 1023", addr, err)
}
