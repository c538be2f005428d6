package bench

import (
	"bytes"
	cryptorand "crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/big"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"strings"
	"time"

	"peersearch/internal/key"
	"peersearch/internal/wire"
	"peersearch/search"
)

// hangUpPatience is well beyond the time for which a peer keeps a silent connection.
const hangUpPatience = time.Minute

// A badMessage is a kind of input. send makes the i-th of its kind, and returns the reply.
type badMessage struct {
	port, name string
	// weight divides the number sent, for kinds that are large or slow. Zero counts as one.
	weight int
	send   func(i int) ([]byte, error)
}

// messagesFor returns bad messages for each port of the peer, and a sound search for each that has one.
func messagesFor(p *peer) (bad, good []badMessage, err error) {
	clusterKey, _, err := key.Load(p.KeyFile)
	if err != nil {
		return nil, nil, err
	}
	member, memberErr := showing(clusterKey)
	stranger, strangerErr := showing(key.Generate())
	request, requestErr := wire.Marshal(search.Request{Query: lureWord, Limit: 1})
	if err := errors.Join(memberErr, strangerErr, requestErr); err != nil {
		return nil, nil, err
	}
	keyless := stranger.Clone()
	keyless.Certificates = nil
	frame := func(body []byte) []byte {
		const version, method = "\x01", "\x06search\x00"
		return slices.Concat(binary.BigEndian.AppendUint32(nil, uint32(len(method)+len(body))), []byte(version+method), body)
	}
	call, huge := frame(request), make([]byte, wire.MaxRequest+1)
	hugeCall := frame(huge)

	web := strings.TrimPrefix(p.URL, "http://")
	paths := []string{searchPath(lureWord), "/api/members", "/api/status", "/api/cluster", "/metrics", "/api/documents/" + strings.Repeat("0", 32)}
	get := func(bearer string) func(int) []byte {
		return func(i int) []byte {
			// The wish to close makes the peer end the connection once it has answered.
			return fmt.Appendf(nil, "GET %s HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nAuthorization: %s\r\n\r\n", paths[i%len(paths)], bearer)
		}
	}
	hugeHeader := append([]byte("GET / HTTP/1.1\r\nHost: localhost\r\nCookie: "), bytes.Repeat([]byte("a"), 1<<20)...)
	hugeBody := fmt.Appendf(nil, "POST /api/session HTTP/1.1\r\nHost: localhost\r\nTransfer-Encoding: chunked\r\n\r\n%x\r\n{\"code\":\"%s", 1<<30, hugeHeader[100:])

	const tcp, udp, api = "TCP", "UDP", "HTTP"
	const tlsRecord, sealed = "\x16\x03\x01\x40\x00\x01", "\x01"
	bad = []badMessage{
		{tcp, "wrong key", 0, stream(p.Addr, stranger, always(call), awaitHangUp)},
		{tcp, "no key", 0, stream(p.Addr, keyless, always(call), awaitHangUp)},
		{tcp, "no TLS", 0, stream(p.Addr, nil, always(call), hangUp)},
		{tcp, "garbage", 0, stream(p.Addr, nil, garbage("", 16), hangUp)},
		{tcp, "cut-off handshake", 0, stream(p.Addr, nil, garbage(tlsRecord, 13), hangUp)},
		{tcp, "oversized", 20, stream(p.Addr, nil, always(append([]byte(tlsRecord+"\xff\xff\xff"), huge...)), hangUp)},
		{tcp, "silence", 4, stream(p.Addr, nil, always(nil), awaitHangUp)},
		{tcp, "with the key: garbage", 0, stream(p.Addr, member, func(i int) []byte { return frame(garbage("", 16)(i)) }, hangUp)},
		{tcp, "with the key: cut off", 0, stream(p.Addr, member, cutOff(call), hangUp)},
		{tcp, "with the key: oversized", 20, stream(p.Addr, member, always(hugeCall), hangUp)},
		{udp, "garbage", 0, packet(p.Addr, garbage("", 10))},
		{udp, "wrong key, cut off", 0, packet(p.Addr, garbage(sealed, 10))},
		{udp, "no key", 0, packet(p.Addr, always([]byte("\x00\x81\xa5SeqNo\x01")))}, // memberlist's ping
		{udp, "oversized", 0, packet(p.Addr, always(append([]byte(sealed), huge[:65_000]...)))},
		{api, "wrong token", 0, stream(web, nil, get("Bearer "+cryptorand.Text()), awaitHangUp)},
		{api, "no token", 0, stream(web, nil, get(""), awaitHangUp)},
		{api, "garbage", 0, stream(web, nil, garbage("", 16), hangUp)},
		{api, "cut off", 0, stream(web, nil, cutOff(get(p.bearer)(0)), hangUp)},
		{api, "oversized header", 4, stream(web, nil, always(hugeHeader), hangUp)},
		{api, "oversized body", 4, stream(web, nil, always(hugeBody), hangUp)},
		{api, "silence", 4, stream(web, nil, always(nil), awaitHangUp)},
	}
	good = []badMessage{
		{tcp, "the key", 0, stream(p.Addr, member, always(call), readOnce)},
		{api, "a token", 0, stream(web, nil, get(p.bearer), awaitHangUp)},
	}
	return bad, good, nil
}

// showing is the TLS side of a caller with that key. Unlike a real one it carries on whatever the
// peer shows, so that it is the peer's check that is tried.
func showing(k key.Key) (*tls.Config, error) {
	identity := k.Identity()
	template := &x509.Certificate{SerialNumber: big.NewInt(1)}
	cert, err := x509.CreateCertificate(cryptorand.Reader, template, template, &identity.PublicKey, identity)
	return &tls.Config{
		Certificates:       []tls.Certificate{{Certificate: [][]byte{cert}, PrivateKey: identity}},
		NextProtos:         []string{"peer-calls"},
		CurvePreferences:   []tls.CurveID{tls.CurveP256},
		InsecureSkipVerify: true,
	}, err
}

func always(message []byte) func(int) []byte { return func(int) []byte { return message } }

func cutOff(message []byte) func(int) []byte {
	return func(i int) []byte { return message[:i%len(message)] }
}

// garbage makes seeded random bytes after the prefix, from 1 to 1<<maxBits of them.
func garbage(prefix string, maxBits int) func(int) []byte {
	return func(i int) []byte {
		random := make([]byte, 1<<(i%(maxBits+1)))
		_, _ = rand.NewChaCha8([32]byte{byte(i), byte(i >> 8)}).Read(random) // never fails
		return append([]byte(prefix), random...)
	}
}

// The ways in which a sender waits for its reply.

func awaitHangUp(conn net.Conn) ([]byte, error) { return io.ReadAll(conn) }

func hangUp(conn net.Conn) ([]byte, error) {
	_ = conn.(interface{ CloseWrite() error }).CloseWrite() // fails if the peer was quicker
	return awaitHangUp(conn)
}

func readOnce(conn net.Conn) ([]byte, error) {
	reply := make([]byte, 4<<10)
	n, err := conn.Read(reply)
	return reply[:n], err
}

// stream sends over TCP, inside TLS if there is a config. The peer may break the connection at any
// point, but must not leave it open.
func stream(addr string, config *tls.Config, message func(int) []byte, finish func(net.Conn) ([]byte, error)) func(int) ([]byte, error) {
	return func(i int) ([]byte, error) {
		conn, err := net.Dial("tcp", addr)
		if err != nil {
			return nil, err
		}
		defer conn.Close()
		if err := conn.SetDeadline(time.Now().Add(hangUpPatience)); err != nil {
			return nil, err
		}
		if config != nil {
			conn = tls.Client(conn, config)
		}
		_, _ = conn.Write(message(i))
		reply, err := finish(conn)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return reply, errors.New("the peer kept the connection open")
		}
		return reply, nil
	}
}

// packet sends over UDP, where a stranger must get no reply at all.
func packet(addr string, message func(int) []byte) func(int) ([]byte, error) {
	return func(i int) ([]byte, error) {
		conn, err := net.Dial("udp", addr)
		if err != nil {
			return nil, err
		}
		defer conn.Close()
		if _, err := conn.Write(message(i)); err != nil {
			return nil, err
		}
		if err := conn.SetDeadline(time.Now().Add(100 * time.Millisecond)); err != nil {
			return nil, err
		}
		reply, err := readOnce(conn)
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return nil, nil
		}
		if err == nil {
			err = fmt.Errorf("%w: %q", errGaveData, reply)
		}
		return reply, err
	}
}
