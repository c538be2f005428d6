// Package wire carries all traffic between peers, and between a client and a
// peer, on one port: typed calls in CBOR and gossip streams over mutual TLS 1.3,
// and gossip packets over UDP.
//
// A connection serves one call at a time. The caller's goroutine writes and
// reads it, and the handler runs on the goroutine that read the request, so a
// call is never handed from one goroutine to another.
package wire

import (
	"net"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/fxamacker/cbor/v2"
)

const (
	// DefaultPort is where a peer listens unless told otherwise.
	DefaultPort = 2552
	// MaxRequest and MaxReply are the largest encoded messages, in bytes.
	MaxRequest = 16 << 20
	MaxReply   = 1 << 30
)

// Method names a call and fixes its types. A call may arrive twice, when a
// pooled connection breaks, so a second arrival must do no harm.
type Method[Req, Resp any] string

// Target says whom to call.
type Target struct {
	Addr string // HOST[:PORT]
	ID   string // the peer expected there; empty takes whoever answers
}

// WithPort adds the default port to an address that has none.
func WithPort(addr string) string {
	if _, _, err := net.SplitHostPort(addr); err == nil {
		return addr
	}
	return net.JoinHostPort(strings.Trim(addr, "[]"), strconv.Itoa(DefaultPort))
}

// Traffic counts bytes on sockets, TLS included, TCP/IP headers not.
type Traffic struct{ Sent, Received uint64 }

type meter struct{ sent, received atomic.Uint64 }

// Traffic returns the bytes moved so far.
func (m *meter) Traffic() Traffic { return Traffic{m.sent.Load(), m.received.Load()} }

type meteredConn struct {
	net.Conn
	meter *meter
}

func (c meteredConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.meter.received.Add(uint64(n))
	return n, err
}

func (c meteredConn) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	c.meter.sent.Add(uint64(n))
	return n, err
}

// Strings travel as byte strings, since a file's name need not be UTF-8.
var encoder = sync.OnceValue(func() cbor.UserBufferEncMode {
	return must(cbor.EncOptions{String: cbor.StringToByteString, Time: cbor.TimeRFC3339Nano}.UserBufferEncMode())
})

// Lists are bounded by the size of the message, not by a count.
var decoder = sync.OnceValue(func() cbor.DecMode {
	return must(cbor.DecOptions{
		ByteStringToString: cbor.ByteStringToStringAllowed,
		ByteStringToTime:   cbor.ByteStringToTimeAllowed,
		MaxArrayElements:   MaxReply,
		MaxMapPairs:        MaxReply,
	}.DecMode())
})

// Marshal encodes v as calls do. Fields without a cbor tag follow their json tag.
func Marshal[T any](v T) ([]byte, error) { return encoder().Marshal(v) }

// Unmarshal decodes what Marshal encoded. The result does not alias data.
func Unmarshal[T any](data []byte, v *T) error { return decoder().Unmarshal(data, v) }

// must is for calls that fail only on arguments that this package never passes.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
