package wire

import (
	"bytes"
	"context"
	"errors"
	"net"
	"net/netip"
	"time"

	"github.com/hashicorp/memberlist"
)

// sealedPacket is the first byte of a packet that memberlist has encrypted.
// That byte is not authenticated, and its other values select older decoders.
const sealedPacket = 1

// Gossip returns a memberlist transport on the server's port. Its streams run
// inside TLS, so memberlist never reads or answers a stranger's connection;
// its packets must be encrypted by memberlist itself. Shutting it down leaves
// the port open, for a successor.
func (s *Server) Gossip(advertise netip.AddrPort) memberlist.Transport {
	return transport{s, advertise}
}

type transport struct {
	server    *Server
	advertise netip.AddrPort
}

func (t transport) PacketCh() <-chan *memberlist.Packet { return t.server.packets }
func (t transport) StreamCh() <-chan net.Conn           { return t.server.streams }
func (t transport) Shutdown() error                     { return nil }

func (t transport) FinalAdvertiseAddr(string, int) (net.IP, int, error) {
	return t.advertise.Addr().AsSlice(), int(t.advertise.Port()), nil
}

func (t transport) WriteTo(packet []byte, addr string) (time.Time, error) {
	to, err := netip.ParseAddrPort(addr)
	if err != nil {
		return time.Time{}, err
	}
	t.server.mu.RLock()
	k := t.server.sockets
	t.server.mu.RUnlock()
	if k == nil {
		return time.Time{}, net.ErrClosed
	}
	n, err := k.udp.WriteToUDPAddrPort(packet, to)
	t.server.sent.Add(uint64(max(n, 0)))
	return time.Now(), err
}

func (t transport) DialTimeout(addr string, timeout time.Duration) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(t.server.ctx, timeout)
	defer cancel()
	c, err := dial(ctx, addr, t.server.gossipConfig, &t.server.meter)
	if err != nil {
		return nil, err
	}
	return c, nil
}

func (s *Server) receivePackets(udp *net.UDPConn) {
	buf := make([]byte, 2048) // memberlist keeps its packets within 1,400 bytes
	for {
		n, from, err := udp.ReadFromUDP(buf)
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil || n == 0 || buf[0] != sealedPacket {
			continue
		}
		s.received.Add(uint64(n))
		select {
		case s.packets <- &memberlist.Packet{Buf: bytes.Clone(buf[:n]), From: from, Timestamp: time.Now()}:
		default: // Gossip survives loss; it would not survive an unbounded queue.
		}
	}
}
