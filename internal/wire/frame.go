package wire

import (
	"bufio"
	"bytes"
	"crypto/tls"
	"encoding/binary"
	"io"
	"time"
)

// Inside TLS, each message is a frame:
//
//	frame    length (4 bytes, big-endian, of the body), tag (1 byte), body
//	request  tag = protocol version; body = method, expected peer id, CBOR
//	         (the method and the id each follow a 1-byte length)
//	cancel   tag = 0, no body; the call in progress is no longer wanted
//	reply    tag = 0, body = CBOR; or tag = Code, body = message
const (
	protocolVersion = 1
	headerSize      = 5
	tagCancel       = 0
	tagOK           = 0

	// keptBuffer is the most memory that a connection holds on to between calls.
	keptBuffer = 64 << 10
)

// conn reads and writes frames.
type conn struct {
	*tls.Conn
	in  *bufio.Reader
	buf bytes.Buffer // the frame being read or written
}

func newConn(c *tls.Conn) *conn { return &conn{Conn: c, in: bufio.NewReader(c)} }

// abort closes without TLS's farewell, which could block on a frozen peer.
func (c *conn) abort() { _ = c.NetConn().Close() }

func (c *conn) interrupt() { _ = c.SetDeadline(time.Unix(1, 0)) }
func (c *conn) resume()    { _ = c.SetDeadline(time.Time{}) }

// begin starts a frame, whose body the caller then writes to c.buf.
func (c *conn) begin(tag byte) {
	c.buf.Reset()
	c.buf.Write([]byte{0, 0, 0, 0, tag})
}

func (c *conn) bodySize() int { return c.buf.Len() - headerSize }

// finish returns the frame that begin started.
func (c *conn) finish() []byte {
	binary.BigEndian.PutUint32(c.buf.Bytes(), uint32(c.bodySize()))
	return c.buf.Bytes()
}

func (c *conn) shrink() {
	if c.buf.Cap() > keptBuffer {
		c.buf = bytes.Buffer{}
	}
}

// readHeader consumes nothing if it fails, so it can be interrupted and retried.
func (c *conn) readHeader() (tag byte, size int64, err error) {
	header, err := c.in.Peek(headerSize)
	if err != nil {
		return 0, 0, err
	}
	tag, size = header[4], int64(binary.BigEndian.Uint32(header))
	_, err = c.in.Discard(headerSize)
	return tag, size, err
}

// readBody returns bytes that are valid until the next frame. Memory follows
// the bytes that arrive, not the size that was claimed.
func (c *conn) readBody(size int64) ([]byte, error) {
	c.buf.Reset()
	if _, err := io.CopyN(&c.buf, c.in, size); err != nil {
		return nil, err
	}
	return c.buf.Bytes(), nil
}

func (c *conn) writeField(s string) {
	c.buf.WriteByte(byte(len(s)))
	c.buf.WriteString(s)
}

func cutField(body []byte) (field, rest []byte, ok bool) {
	if len(body) == 0 || len(body) <= int(body[0]) {
		return nil, nil, false
	}
	end := 1 + int(body[0])
	return body[1:end], body[end:], true
}
