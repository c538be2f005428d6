package wire

import (
	"context"
	"crypto/tls"
	"io"
	"sync"
	"time"

	"peersearch/internal/key"
)

const (
	// salvageTimeout is how long a cancelled call's connection is given to fall quiet.
	salvageTimeout = 3 * time.Second
	// maxDials keeps a burst of calls to one address from crowding out its own handshakes.
	maxDials = 16
)

// Client makes calls over pooled connections. It is safe for concurrent use.
type Client struct {
	meter
	pool
	config   *tls.Config
	dialling sync.Map // addresses with a handshake that outlives its caller
	turns    sync.Map // for each address, a channel with room for maxDials
}

// NewClient returns a client for the cluster that has the key k.
func NewClient(k key.Key) *Client {
	return &Client{config: tlsConfig(k, purposeCalls)}
}

// Call asks a peer and waits for its reply. When ctx ends, Call returns ctx's
// error at once and the handler's context ends too. Other failures are *Error.
func Call[Req, Resp any](ctx context.Context, c *Client, to Target, method Method[Req, Resp], req Req) (Resp, error) {
	var resp Resp
	if len(method) > 255 || len(to.ID) > 255 {
		return resp, Errorf(BadRequest, "a method's name and a peer's id are at most 255 bytes")
	}
	err := c.call(ctx, to.Addr, func(cn *conn) error {
		cn.writeField(string(method))
		cn.writeField(to.ID)
		return encoder().MarshalToBuffer(&req, &cn.buf)
	}, func(body []byte) error {
		return Unmarshal(body, &resp)
	})
	return resp, err
}

func (c *Client) call(ctx context.Context, addr string, encode func(*conn) error, decode func([]byte) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if cn := c.take(addr); cn != nil {
		if broken, err := c.exchange(ctx, addr, cn, encode, decode); !broken {
			return err
		}
		c.drop(addr) // The peer has probably restarted, so the others are stale too.
	}
	cn, err := c.connect(ctx, addr)
	if err != nil {
		return err
	}
	_, err = c.exchange(ctx, addr, cn, encode, decode)
	return err
}

// connect makes a new connection. One handshake to each address may outlive its
// caller and fill the pool; otherwise callers who give up sooner than a loaded
// peer can shake hands would never get through, and would only add to its load.
func (c *Client) connect(ctx context.Context, addr string) (*conn, error) {
	if _, taken := c.dialling.LoadOrStore(addr, true); taken {
		return c.connectInTurn(ctx, addr)
	}
	type outcome struct {
		fresh *tls.Conn
		err   error
	}
	done := make(chan outcome)
	go func() {
		fresh, err := dial(context.Background(), addr, c.config, &c.meter)
		c.dialling.Delete(addr)
		select {
		case done <- outcome{fresh, err}:
		case <-ctx.Done():
			if err == nil {
				c.put(addr, newConn(fresh))
			}
		}
	}()
	select {
	case o := <-done:
		return newConn(o.fresh), o.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// connectInTurn dials, unless a connection has come free by the time that its turn comes.
func (c *Client) connectInTurn(ctx context.Context, addr string) (*conn, error) {
	stored, _ := c.turns.LoadOrStore(addr, make(chan struct{}, maxDials))
	turns := stored.(chan struct{})
	select {
	case turns <- struct{}{}:
		defer func() { <-turns }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if cn := c.take(addr); cn != nil {
		return cn, nil
	}
	fresh, err := dial(ctx, addr, c.config, &c.meter)
	return newConn(fresh), err
}

// exchange makes one call on cn, and then pools or closes it.
func (c *Client) exchange(ctx context.Context, addr string, cn *conn, encode func(*conn) error, decode func([]byte) error) (broken bool, err error) {
	cn.begin(protocolVersion)
	if err = encode(cn); err != nil {
		err = Errorf(Internal, "cannot encode the request: %v", err)
	} else if cn.bodySize() > MaxRequest {
		err = tooLarge("request", int64(cn.bodySize()), MaxRequest)
	}
	if err != nil {
		c.put(addr, cn)
		return false, err
	}

	interrupted := make(chan struct{})
	stop := context.AfterFunc(ctx, func() { cn.interrupt(); close(interrupted) })
	tag, body, waiting, err := cn.roundTrip()
	if !stop() {
		<-interrupted
		cn.resume()
	}
	switch {
	case err != nil && ctx.Err() != nil && waiting:
		go c.salvage(addr, cn)
		return false, ctx.Err()
	case err != nil:
		cn.abort()
		if ctx.Err() != nil {
			return false, ctx.Err()
		}
		return true, Errorf(Unreachable, "lost the connection to the peer at %s (%v); check that it is still running", addr, err)
	}

	defer c.put(addr, cn)
	if tag != tagOK {
		return false, &Error{Code(tag), string(body)}
	}
	if err := decode(body); err != nil {
		return false, Errorf(Internal, "cannot decode the reply from %s: %v", addr, err)
	}
	return false, nil
}

// roundTrip sends the frame in c.buf and reads the reply. On failure, waiting
// says that the whole request was sent and none of the reply consumed.
func (c *conn) roundTrip() (tag byte, body []byte, waiting bool, err error) {
	if _, err := c.Write(c.finish()); err != nil {
		return 0, nil, false, err
	}
	tag, size, err := c.readHeader()
	if err != nil {
		return 0, nil, true, err
	}
	if size > MaxReply {
		return 0, nil, false, tooLarge("reply", size, MaxReply)
	}
	body, err = c.readBody(size)
	return tag, body, false, err
}

// salvage cancels the call in progress on cn and pools cn again. Closing it
// would cost a handshake for each hedged request, just when peers are slow.
func (c *Client) salvage(addr string, cn *conn) {
	_ = cn.SetDeadline(time.Now().Add(salvageTimeout))
	cn.begin(tagCancel)
	_, err := cn.Write(cn.finish())
	var size int64
	if err == nil {
		_, size, err = cn.readHeader()
	}
	if err == nil {
		_, err = io.CopyN(io.Discard, cn.in, size)
	}
	if err != nil {
		cn.abort()
		c.drop(addr) // Whatever silenced this connection has silenced the others.
		return
	}
	cn.resume()
	c.put(addr, cn)
}

func tooLarge(what string, size, limit int64) error {
	return Errorf(TooLarge, "the %s of %d bytes is over the limit of %d MiB; ask for less at a time", what, size, limit>>20)
}
