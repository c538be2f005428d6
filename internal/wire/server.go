package wire

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/memberlist"

	"peersearch/internal/key"
)

const (
	// maxStrangers bounds the connections that have not yet shown the key. The
	// oldest makes way, so that stalled handshakes cannot lock members out.
	maxStrangers = 256
	// maxSessions bounds the connections that have.
	maxSessions = 4096
)

// handler decodes a request, runs it and appends the encoded reply to out.
type handler func(ctx context.Context, request []byte, out func() *bytes.Buffer) error

// Server answers calls and receives gossip on one port.
type Server struct {
	meter
	id           string
	log          *slog.Logger
	config       *tls.Config
	gossipConfig *tls.Config
	packets      chan *memberlist.Packet
	streams      chan net.Conn
	ctx          context.Context
	cancel       context.CancelFunc
	running      sync.WaitGroup

	mu        sync.RWMutex
	handlers  map[string]handler
	sockets   *sockets
	strangers []net.Conn // oldest first
	sessions  int
}

// NewServer returns the server of the peer with that id. It does not listen yet.
func NewServer(k key.Key, id string, log *slog.Logger) *Server {
	s := &Server{
		id:           id,
		log:          log,
		config:       tlsConfig(k, purposeCalls, purposeGossip),
		gossipConfig: tlsConfig(k, purposeGossip),
		packets:      make(chan *memberlist.Packet, 256),
		streams:      make(chan net.Conn, 16),
		handlers:     map[string]handler{},
	}
	s.ctx, s.cancel = context.WithCancel(context.Background())
	return s
}

// Handle makes s answer method with serve; until then, callers get Unavailable.
// The context ends when the caller gives up or goes away, or s closes.
func Handle[Req, Resp any](s *Server, method Method[Req, Resp], serve func(context.Context, Req) (Resp, error)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.handlers[string(method)] = func(ctx context.Context, request []byte, out func() *bytes.Buffer) error {
		var req Req
		if err := Unmarshal(request, &req); err != nil {
			return Errorf(BadRequest, "cannot decode the request: %v", err)
		}
		resp, err := serve(ctx, req)
		if err != nil {
			return err
		}
		return encoder().MarshalToBuffer(&resp, out())
	}
}

// Close frees the port, ends all connections and waits for their handlers.
func (s *Server) Close() {
	s.mu.Lock()
	s.cancel()
	s.sockets.close()
	s.mu.Unlock()
	s.running.Wait()
	for {
		select {
		case c := <-s.streams:
			_ = c.Close()
		default:
			return
		}
	}
}

func (s *Server) accept(l net.Listener) {
	for {
		raw, err := l.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil { // Out of descriptors, most likely; that passes.
			s.log.Debug("cannot accept a connection", "error", err)
			time.Sleep(50 * time.Millisecond)
			continue
		}
		s.mu.Lock()
		if len(s.strangers) == maxStrangers {
			_ = s.strangers[0].Close()
			s.strangers = slices.Delete(s.strangers, 0, 1)
		}
		s.strangers = append(s.strangers, raw)
		s.mu.Unlock()
		s.running.Go(func() { s.greet(raw) })
	}
}

// greet checks that the other end holds the key, and hands the connection on.
func (s *Server) greet(raw net.Conn) {
	defer context.AfterFunc(s.ctx, func() { _ = raw.Close() })()
	c := tls.Server(meteredConn{raw, &s.meter}, s.config)
	_ = c.SetDeadline(time.Now().Add(handshakeTimeout))
	err := c.Handshake()
	_ = c.SetDeadline(time.Time{})

	s.mu.Lock()
	s.strangers = slices.DeleteFunc(s.strangers, func(other net.Conn) bool { return other == raw })
	if s.sessions++; err == nil && s.sessions > maxSessions {
		err = Busy
	}
	s.mu.Unlock()

	switch {
	case err != nil:
		s.log.Debug("refused a connection", "from", raw.RemoteAddr(), "error", err)
		_ = raw.Close()
	case c.ConnectionState().NegotiatedProtocol == purposeGossip:
		select {
		case s.streams <- c:
		default:
			_ = raw.Close()
		}
	default:
		(&session{conn: newConn(c), server: s}).serve()
	}

	s.mu.Lock()
	s.sessions--
	s.mu.Unlock()
}
