package wire

import (
	"bytes"
	"context"
	"errors"
	"os"
	"runtime/debug"
	"slices"
	"sync"
	"time"
)

const (
	// watchAfter is how long a call may run before anyone listens for its
	// cancellation. Listening takes a second goroutine, which quick calls skip.
	watchAfter = 10 * time.Millisecond
	// stallTimeout ends a connection that stops in the middle of a frame.
	stallTimeout = 30 * time.Second
	// smallFrame bytes always fit into an idle socket's buffer.
	smallFrame = 8 << 10
)

// session serves the calls on one connection.
type session struct {
	*conn
	server *Server

	mu       sync.Mutex
	cancel   context.CancelFunc // of the call in progress, if any
	armed    bool               // watch is due to run
	watching chan struct{}      // closed when watch has stopped reading
}

func (s *session) serve() {
	defer s.abort()
	for {
		tag, size, err := s.readHeader()
		if err != nil {
			return
		}
		if tag == tagCancel && size == 0 {
			continue
		}
		if size > MaxRequest {
			s.fail(TooLarge, tooLarge("request", size, MaxRequest))
			_ = s.send()
			return
		}
		body, err := s.receive(size)
		if err != nil {
			return
		}
		s.answer(tag, body)
		if s.send() != nil {
			return
		}
		s.shrink()
	}
}

// receive and send set a deadline only if they might block: each one is a
// timer, and setting a timer can wake another thread.
func (s *session) receive(size int64) ([]byte, error) {
	if size > int64(s.in.Buffered()) {
		_ = s.SetDeadline(time.Now().Add(stallTimeout))
		defer s.resume()
	}
	return s.readBody(size)
}

func (s *session) send() error {
	frame := s.finish()
	if len(frame) <= smallFrame {
		_, err := s.Write(frame)
		return err
	}
	defer s.resume()
	for chunk := range slices.Chunk(frame, 256<<10) {
		_ = s.SetDeadline(time.Now().Add(stallTimeout))
		if _, err := s.Write(chunk); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) fail(code Code, err error) {
	s.begin(byte(code))
	s.buf.WriteString(err.Error())
}

// answer leaves the reply to a request in s.buf.
func (s *session) answer(version byte, body []byte) {
	method, body, _ := cutField(body)
	id, body, ok := cutField(body)
	s.server.mu.RLock()
	handle := s.server.handlers[string(method)]
	s.server.mu.RUnlock()

	var refusal *Error
	switch at := s.LocalAddr(); {
	case version != protocolVersion:
		refusal = newError(Version, "the peer at %s speaks protocol %d and this program speaks %d; install the same release of peer on both machines", at, protocolVersion, version)
	case !ok:
		refusal = newError(BadRequest, "malformed request")
	case len(id) > 0 && string(id) != s.server.id:
		refusal = newError(WrongPeer, "another peer now has the address %s", at)
	case handle == nil:
		refusal = newError(Unavailable, "the peer at %s does not answer %q: it is still starting, or runs another release", at, method)
	}
	if refusal != nil {
		s.fail(refusal.Code, refusal)
	} else if err := s.run(handle, body); err != nil {
		s.fail(handlerCode(err), err)
	} else if s.bodySize() > MaxReply {
		s.fail(TooLarge, tooLarge("reply", int64(s.bodySize()), MaxReply))
	}
}

func (s *session) run(handle handler, body []byte) (err error) {
	ctx := s.startCall()
	defer s.endCall()
	defer func() {
		if p := recover(); p != nil {
			s.server.log.Error("a call panicked", "panic", p, "stack", string(debug.Stack()))
			err = errors.New("internal error in the peer; its log has the details")
		}
	}()
	err = handle(ctx, body, func() *bytes.Buffer { s.begin(tagOK); return &s.buf })
	if err != nil && s.server.ctx.Err() != nil {
		return Errorf(Unavailable, "the peer at %s is stopping", s.LocalAddr())
	}
	return err
}

func (s *session) startCall() (ctx context.Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	ctx, s.cancel = context.WithCancel(s.server.ctx)
	if !s.armed { // The timer is left running between calls, so a run of quick calls sets it once.
		s.armed = true
		time.AfterFunc(watchAfter, s.watch)
	}
	return ctx
}

// watch cancels the call in progress if its caller sends anything or hangs up.
func (s *session) watch() {
	s.mu.Lock()
	s.armed = false
	cancel := s.cancel
	if cancel == nil {
		s.mu.Unlock()
		return
	}
	s.watching = make(chan struct{})
	defer close(s.watching)
	s.mu.Unlock()
	if _, err := s.in.Peek(1); !errors.Is(err, os.ErrDeadlineExceeded) {
		cancel()
	}
}

func (s *session) endCall() {
	s.mu.Lock()
	s.cancel()
	watching := s.watching
	s.cancel, s.watching = nil, nil
	s.mu.Unlock()
	if watching != nil {
		s.interrupt()
		<-watching
		s.resume()
	}
}
