package wire

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"peersearch/internal/await"
	"peersearch/internal/key"
)

func (r *rig) dialBare(t *testing.T) *net.TCPConn {
	c, err := net.Dial("tcp", r.to.Addr)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = c.Close() })
	_ = c.SetDeadline(time.Now().Add(await.Patience))
	return c.(*net.TCPConn)
}

func (r *rig) awaitNoConnections(t *testing.T) {
	await.Until(t, "the server holds no connection", func() bool {
		strangers, sessions := r.connections()
		return strangers+sessions == 0
	})
}

func TestGarbageGetsNothingBack(t *testing.T) {
	r := newRig(t)
	random := rand.NewChaCha8([32]byte{})
	for i := range 120 {
		garbage := make([]byte, 1<<(i%17))
		_, _ = random.Read(garbage)
		copy(garbage, []string{"", "\x16\x03\x01\x00\x40\x01", "\xf4\x04peer", "GET / HTTP/1.1\r\n\r\n"}[i%4])
		c := r.dialBare(t)
		_, _ = c.Write(garbage)
		_ = c.CloseWrite()
		const alertSize = 7
		if reply, err := io.ReadAll(c); len(reply) > alertSize || errors.Is(err, os.ErrDeadlineExceeded) {
			t.Fatalf("input %d got %q, %v", i, reply, err)
		}
	}
	r.awaitNoConnections(t)
	r.mustEcho(t, message{})
}

func TestServerChecksTheKeyItself(t *testing.T) {
	r := newRig(t)
	var ran atomic.Bool
	Handle(r.server, slow, func(context.Context, int) (int, error) { ran.Store(true); return 0, nil })
	for _, purpose := range []string{purposeCalls, purposeGossip} {
		for _, certificates := range [][]tls.Certificate{nil, tlsConfig(key.Generate()).Certificates} {
			c := NewClient(r.key)
			c.config.Certificates, c.config.NextProtos = certificates, []string{purpose}
			if _, err := Call(t.Context(), c, r.to, slow, 0); err == nil || ran.Load() || len(r.server.streams) > 0 {
				t.Errorf("a client without the key got in for %s", purpose)
			}
		}
	}
}

func TestStalledHandshakesDoNotLockMembersOut(t *testing.T) {
	r := newRig(t)
	var last net.Conn
	for range maxStrangers + 50 {
		last = r.dialBare(t)
	}
	r.mustEcho(t, message{})
	if strangers, _ := r.connections(); strangers > maxStrangers {
		t.Errorf("%d handshakes at once", strangers)
	}
	if _, err := io.ReadAll(last); errors.Is(err, os.ErrDeadlineExceeded) {
		t.Error("a silent connection was kept")
	}
}

func TestBadFramesFromAMember(t *testing.T) {
	r := newRig(t)
	for frame, want := range map[string]Code{
		"\xff\xff\xff\xff\x01":                                 TooLarge,
		"\x00\x00\x00\x02\x09\x00\x00":                         Version,
		"\x00\x00\x00\x01\x01\xff":                             BadRequest,
		"\x00\x00\x00\x00\x01":                                 BadRequest,
		"\x00\x00\x00\x0b\x01\x04echo\x00\x9a\x3f\xff\xff\xff": BadRequest, // claims a billion elements
		"\x00\x10\x00\x00\x01cut off":                          0,
	} {
		raw, err := dial(t.Context(), r.to.Addr, r.client.config, &r.client.meter)
		if err != nil {
			t.Fatal(err)
		}
		c := newConn(raw)
		_, _ = c.Write([]byte(frame))
		_ = c.CloseWrite()
		if tag, _, _ := c.readHeader(); Code(tag) != want {
			t.Errorf("%q got code %d, want %d", frame, tag, want)
		}
		c.abort()
	}
	r.awaitNoConnections(t)
}

// A stallingListener runs stall between a connection's arrival and its handshake.
type stallingListener struct {
	net.Listener
	stall func()
}

func (l stallingListener) Accept() (net.Conn, error) {
	c, err := l.Listener.Accept()
	l.stall()
	return c, err
}

func TestHandshakeOutlivesAnImpatientCaller(t *testing.T) {
	frozen, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer frozen.Close()
	r := newRig(t)
	r.to.Addr = frozen.Addr().String()
	ctx, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	gaveUp := make(chan struct{})
	go r.server.accept(stallingListener{frozen, func() { giveUp(); <-gaveUp }})
	if _, err := Call(ctx, r.client, r.to, echo, message{}); !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
	close(gaveUp)
	await.Until(t, "the late connection is pooled", func() bool { return r.idle() == 1 })
}

func TestBurstOfCallsLosesNone(t *testing.T) {
	r := newRig(t)
	var calls sync.WaitGroup
	for range 4 * maxStrangers {
		calls.Go(func() {
			r.mustEcho(t, message{})
			if strangers, _ := r.connections(); strangers >= maxStrangers {
				t.Errorf("%d handshakes at once", strangers)
			}
		})
	}
	calls.Wait()
}
