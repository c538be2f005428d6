package wire

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"peersearch/internal/await"
	"peersearch/internal/key"
)

type hit struct {
	ID    [16]byte
	Path  string
	Score float32
}

type message struct {
	Hits     []hit
	Counts   map[string]int
	Modified time.Time
	Raw      []byte
	Paths    []string
}

const (
	echo    Method[message, message] = "echo"
	failing Method[Code, int]        = "fail"
	slow    Method[int, int]         = "slow"
)

type rig struct {
	key    key.Key
	server *Server
	client *Client
	to     Target
}

func newRig(t testing.TB) *rig {
	r := &rig{key: key.Generate()}
	r.client = NewClient(r.key)
	t.Cleanup(r.client.Close)
	r.serve(t, "one", "127.0.0.1:0")
	return r
}

func (r *rig) serve(t testing.TB, id, addr string) {
	r.server = NewServer(r.key, id, slog.New(slog.DiscardHandler))
	t.Cleanup(r.server.Close)
	Handle(r.server, echo, func(_ context.Context, m message) (message, error) { return m, nil })
	bound, err := r.server.Listen(netip.MustParseAddrPort(addr))
	if err != nil {
		t.Fatal(err)
	}
	r.to = Target{bound.String(), id}
}

func (r *rig) mustEcho(t testing.TB, m message) {
	t.Helper()
	if got, err := Call(t.Context(), r.client, r.to, echo, m); err != nil || !reflect.DeepEqual(got, m) {
		t.Errorf("the message did not come back whole: %v", err)
	}
}

func (r *rig) connections() (strangers, sessions int) {
	r.server.mu.RLock()
	defer r.server.mu.RUnlock()
	return len(r.server.strangers), r.server.sessions
}

func (r *rig) idle() int {
	r.client.mu.Lock()
	defer r.client.mu.Unlock()
	return len(r.client.idle[r.to.Addr])
}

func TestValuesRoundTrip(t *testing.T) {
	r := newRig(t)
	r.mustEcho(t, message{})
	r.mustEcho(t, message{
		Hits: []hit{{[16]byte{1}, "caf\xe9.txt", 0.1}}, Counts: map[string]int{"\xff": 1},
		Modified: time.Date(2024, 1, 2, 3, 4, 5, 123456789, time.UTC), Raw: []byte{},
	})
	r.mustEcho(t, message{Paths: make([]string, 300_000)})
	if r.client.Traffic().Sent < 300_000 || r.server.Traffic().Received != r.client.Traffic().Sent {
		t.Errorf("client counted %v, server %v", r.client.Traffic(), r.server.Traffic())
	}
}

func TestErrorsKeepTheirCode(t *testing.T) {
	r := newRig(t)
	Handle(r.server, failing, func(_ context.Context, code Code) (int, error) {
		if code == 0 {
			panic("a bug")
		}
		return 0, fmt.Errorf("outer: %w", Errorf(code, "inner"))
	})
	for sent, want := range map[Code]Code{Busy: Busy, Gone: Gone, BadRequest: BadRequest, WrongKey: Internal, 0: Internal} {
		_, err := Call(t.Context(), r.client, r.to, failing, sent)
		if !errors.Is(err, want) || sent != 0 && err.Error() != "outer: inner" {
			t.Errorf("code %d came back as %v", sent, err)
		}
	}
	if _, err := Call(t.Context(), r.client, r.to, slow, 0); !errors.Is(err, Unavailable) {
		t.Errorf("unknown method: %v", err)
	}
	if _, err := Call(t.Context(), r.client, r.to, Method[string, int](echo), "text"); !errors.Is(err, BadRequest) {
		t.Errorf("wrong type: %v", err)
	}
	if _, err := Call(t.Context(), r.client, r.to, echo, message{Raw: make([]byte, MaxRequest)}); !errors.Is(err, TooLarge) {
		t.Errorf("oversized request: %v", err)
	}
	r.mustEcho(t, message{})
}

func TestConnectionErrorsNameTheRemedy(t *testing.T) {
	r := newRig(t)
	plain, secure := httptest.NewServer(http.NotFoundHandler()), httptest.NewUnstartedServer(http.NotFoundHandler())
	secure.Config.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelDebug)
	secure.StartTLS()
	defer plain.Close()
	defer secure.Close()
	stopped := newRig(t)
	stopped.server.Close()
	for _, c := range []struct {
		client *Client
		to     Target
		want   Code
		remedy string
	}{
		{stopped.client, r.to, WrongKey, "peer key set"},
		{stopped.client, stopped.to, Unreachable, "peer serve"},
		{r.client, Target{r.to.Addr, "other"}, WrongPeer, "another peer"},
		{r.client, Target{Addr: plain.Listener.Addr().String()}, NotAPeer, "--bind"},
		{r.client, Target{Addr: secure.Listener.Addr().String()}, NotAPeer, "--bind"},
	} {
		if _, err := Call(t.Context(), c.client, c.to, echo, message{}); !errors.Is(err, c.want) || !strings.Contains(err.Error(), c.remedy) {
			t.Errorf("want code %d, got %v", c.want, err)
		}
	}
	second := NewServer(r.key, "two", r.server.log)
	defer second.Close()
	if _, err := second.Listen(netip.MustParseAddrPort(r.to.Addr)); !errors.Is(err, PortInUse) || !strings.Contains(err.Error(), "--bind") {
		t.Errorf("port in use: %v", err)
	}
}

func TestStaleConnectionDoesNotFailACall(t *testing.T) {
	r := newRig(t)
	r.mustEcho(t, message{})
	r.server.Close()
	r.serve(t, "one", r.to.Addr)
	r.mustEcho(t, message{})
}

func TestCancellingReachesTheHandler(t *testing.T) {
	r := newRig(t)
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan struct{})
	Handle(r.server, slow, func(ctx context.Context, _ int) (int, error) {
		cancel()
		<-ctx.Done()
		close(ended)
		return 0, ctx.Err()
	})
	if _, err := Call(ctx, r.client, r.to, slow, 0); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	select {
	case <-ended:
	case <-time.After(await.Patience):
		t.Fatal("the handler's context did not end")
	}
	await.Until(t, "the connection is pooled again", func() bool { return r.idle() == 1 })
	r.mustEcho(t, message{Raw: []byte("not the cancelled call's reply")})
}

// Calls that are cancelled at every stage must never get, or cause, another call's reply.
func TestRepliesStayWithTheirCalls(t *testing.T) {
	r := newRig(t)
	Handle(r.server, slow, func(ctx context.Context, n int) (int, error) {
		select {
		case <-time.After(time.Duration(n%7) * watchAfter / 4):
		case <-ctx.Done():
		}
		return n, nil
	})
	var callers sync.WaitGroup
	for caller := range 8 {
		callers.Go(func() {
			for n := caller * 100; n < caller*100+100; n++ {
				patience := await.Patience
				if n%2 == 0 {
					patience = time.Duration(n%11) * time.Millisecond
				}
				ctx, cancel := context.WithTimeout(t.Context(), patience)
				got, err := Call(ctx, r.client, r.to, slow, n)
				if err == nil && got != n || err != nil && (n%2 == 1 || !errors.Is(err, context.DeadlineExceeded)) {
					t.Errorf("call %d: got %d, %v", n, got, err)
				}
				cancel()
			}
		})
	}
	callers.Wait()
}

func TestIdleConnectionsAreGivenUp(t *testing.T) {
	r := newRig(t)
	var arrived, callers sync.WaitGroup
	arrived.Add(5)
	Handle(r.server, slow, func(context.Context, int) (int, error) { arrived.Done(); arrived.Wait(); return 0, nil })
	for range 5 {
		callers.Go(func() { _, _ = Call(t.Context(), r.client, r.to, slow, 0) })
	}
	callers.Wait()
	for _, step := range []struct {
		after time.Duration
		want  int
	}{{-time.Minute, 5}, {spareTimeout, warm}, {warmTimeout, 0}} {
		if r.client.reap(time.Now().Add(step.after)); r.idle() != step.want {
			t.Errorf("%d connections after %v, want %d", r.idle(), step.after, step.want)
		}
	}
}

func BenchmarkCall(b *testing.B) {
	r := newRig(b)
	m := message{Hits: make([]hit, 10)}
	call := func(b *testing.B, c *Client) {
		if _, err := Call(b.Context(), c, r.to, echo, m); err != nil {
			b.Fatal(err)
		}
	}
	b.Run("warm", func(b *testing.B) {
		for b.Loop() {
			call(b, r.client)
		}
	})
	b.Run("fresh", func(b *testing.B) {
		for b.Loop() {
			c := NewClient(r.key)
			call(b, c)
			c.Close()
		}
	})
}
