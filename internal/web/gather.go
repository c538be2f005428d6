package web

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"sync"
)

// A gatheringConn can send several writes as one. net/http cuts an answer after
// 4 KB, and a second packet costs both ends about as much as a search does.
type gatheringConn struct {
	*net.TCPConn
	mu       sync.Mutex // TLS may write an alert from another goroutine
	gathered *[]byte    // nil while writes go straight out
}

type gatheringListener struct{ *net.TCPListener }

func (l gatheringListener) Accept() (net.Conn, error) {
	conn, err := l.AcceptTCP()
	if err != nil {
		return nil, err
	}
	return &gatheringConn{TCPConn: conn}, nil
}

func (c *gatheringConn) Write(p []byte) (int, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.gathered == nil {
		return c.TCPConn.Write(p)
	}
	*c.gathered = append(*c.gathered, p...)
	return len(p), nil
}

type connKey struct{}

// withConn is an http.Server's ConnContext.
func withConn(ctx context.Context, conn net.Conn) context.Context {
	if secured, ok := conn.(*tls.Conn); ok {
		conn = secured.NetConn()
	}
	return context.WithValue(ctx, connKey{}, conn)
}

var packets = sync.Pool{New: func() any { return new([]byte) }}

// writeAtOnce sends a body, and the header before it, in one system call.
// It fails only when the client has gone, which needs no handling.
func writeAtOnce(w http.ResponseWriter, r *http.Request, body []byte) {
	c, ok := r.Context().Value(connKey{}).(*gatheringConn)
	if !ok || len(body) > maxPooledBuffer {
		_, _ = w.Write(body)
		return
	}
	packet := packets.Get().(*[]byte)
	defer packets.Put(packet)
	*packet = (*packet)[:0]
	c.mu.Lock()
	c.gathered = packet
	c.mu.Unlock()

	_, _ = w.Write(body)
	_ = http.NewResponseController(w).Flush()

	c.mu.Lock()
	defer c.mu.Unlock()
	c.gathered = nil
	if _, err := c.TCPConn.Write(*packet); err != nil {
		_ = c.Close() // net/http takes the answer for sent, and would await the next request.
	}
}
