package bench

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"sync"
	"time"
)

// A directClient makes HTTP/1.1 requests on the caller's goroutine. The standard client hands each
// to two others, which on shared cores costs about as much as a peer's whole answer.
type directClient struct {
	mu   sync.Mutex
	idle map[string][]*directConn // by address
}

type directConn struct {
	net.Conn
	*bufio.ReadWriter
}

// do reads the whole answer into body, and returns its status.
func (d *directClient) do(request *http.Request, body *bytes.Buffer) (status int, err error) {
	for {
		c, reused, err := d.connect(request.Context(), request.URL.Host)
		if err != nil {
			return 0, err
		}
		stop := context.AfterFunc(request.Context(), func() { _ = c.Close() })
		status, reusable, err := c.exchange(request, body)
		if stop() && reusable {
			d.mu.Lock()
			d.idle[request.URL.Host] = append(d.idle[request.URL.Host], c)
			d.mu.Unlock()
		} else {
			_ = c.Close()
		}
		switch {
		case err == nil:
			return status, nil
		case !reused || status != 0 || request.Context().Err() != nil:
			return 0, errors.Join(request.Context().Err(), err)
		case request.GetBody != nil: // The server closed the connection while it was idle.
			if request.Body, err = request.GetBody(); err != nil {
				return 0, err
			}
		}
	}
}

func (d *directClient) connect(ctx context.Context, address string) (c *directConn, reused bool, err error) {
	d.mu.Lock()
	if idle := d.idle[address]; len(idle) > 0 {
		c, d.idle[address] = idle[len(idle)-1], idle[:len(idle)-1]
	}
	d.mu.Unlock()
	if c != nil {
		return c, true, nil
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", address)
	const bufferSize = 32 << 10
	return &directConn{conn, bufio.NewReadWriter(bufio.NewReaderSize(conn, bufferSize), bufio.NewWriter(conn))}, false, err
}

func (c *directConn) exchange(request *http.Request, body *bytes.Buffer) (status int, reusable bool, err error) {
	if err := c.SetDeadline(time.Now().Add(patience)); err != nil {
		return 0, false, err
	}
	if err := errors.Join(request.Write(c.Writer), c.Flush()); err != nil {
		return 0, false, err
	}
	response, err := http.ReadResponse(c.Reader, request)
	if err != nil {
		return 0, false, err
	}
	defer response.Body.Close()
	body.Reset()
	_, err = io.Copy(body, response.Body)
	return response.StatusCode, err == nil && !response.Close, err
}
