package web

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"
	"time"

	"peersearch/internal/api"
	"peersearch/search"
)

func TestParametersAndScopeReachTheBackend(t *testing.T) {
	backend := &fakeBackend{}
	f := serve(t, backend)
	f.get("/api/search?q=fee&limit=&offset=&stem=", f.all)
	f.get("/api/search?q=%22late+fee%22&limit=5&offset=20&stem=1&facets=true&snippets=1", f.legal)
	f.get("/api/documents/0a?q=fee&stem=true&offset=7&length=99&match=2", f.legal)

	searches, shows := backend.asked()
	legal := search.Scope{"legal"}
	if want := []search.Request{
		{Query: "fee", Limit: 10},
		{Query: `"late fee"`, Limit: 5, Offset: 20, Stem: true, Facets: true, Snippets: 1, Scope: legal},
	}; !reflect.DeepEqual(searches, want) {
		t.Errorf("searches %+v, want %+v", searches, want)
	}
	if want := []search.DocumentRequest{{ID: "0a", Query: "fee", Stem: true, Offset: 7, Length: 99, Match: 2, Scope: legal}}; !reflect.DeepEqual(shows, want) {
		t.Errorf("shows %+v, want %+v", shows, want)
	}
	if status := decode[api.Status](t, f.get("/api/status?member=office&skipped=0", f.all)); status.Name != "office" || len(status.Skipped) != 0 {
		t.Errorf("status %+v", status)
	}
}

func TestRefusalsAreJSONWithTheCause(t *testing.T) {
	f := serve(t, &fakeBackend{total: maxLimit + 1})
	for _, c := range []struct {
		method, path string
		status       int
		says         string
	}{
		{"GET", "/api/search?q=fee&limit=0", 400, "all 1001 hits"},
		{"GET", "/api/search?q=fee&limit=1e3", 400, "limit must be"},
		{"GET", "/api/search?q=fee&stem=%zz", 400, "URL-encoded"},
		{"GET", "/api/search?q=" + strings.Repeat("%D1%8F", 5000), 400, "8192"},
		{"GET", "/api/search?q=" + strings.Repeat("(", 40) + "a" + strings.Repeat(")", 40), 400, "32"},
		{"DELETE", "/api/documents/01", 405, "only GET"},
		{"GET", "/api/session", 405, "only POST"},
		{"GET", "/api/nothing", 404, "no such endpoint"},
		{"GET", "/page/..%2fpage.go", 404, "no such file"},
	} {
		got := f.do(f.request(c.method, c.path, f.all, ""))
		if message := decode[refusal](t, got).Message; got.status != c.status || !strings.Contains(message, c.says) {
			t.Errorf("%s %.60s: %d %q, want %d and %q", c.method, c.path, got.status, message, c.status, c.says)
		}
	}
	if got := f.get("/api/search?q=fee&limit=0&offset=1", f.all); got.status != http.StatusOK {
		t.Errorf("limit=0 with hits that fit: %+v", got)
	}
	if got := decode[refusal](t, f.get("/api/search?q=late+%22fee", f.all)); got.Offset == nil || *got.Offset != 5 {
		t.Errorf("an open quote is not pointed at: %+v", got)
	}
}

func TestLimitedTokenLearnsNothingOfOtherGroups(t *testing.T) {
	f := serve(t, &fakeBackend{})
	for _, path := range []string{"/api/members", "/api/cluster", "/api/status", "/api/status?member=both", "/metrics"} {
		if all := f.get(path, f.all).body; !strings.Contains(all, "secret") || !strings.Contains(all, "777") {
			t.Errorf("%s has nothing to hide: %s", path, all)
		}
		if seen := f.get(path, f.legal).body; strings.Contains(seen, "secret") || strings.Contains(seen, "777") {
			t.Errorf("%s leaks: %s", path, seen)
		}
	}
	unknown := f.get("/api/status?member=nobody", f.legal)
	for _, name := range []string{"secret-pc", "secret-old"} {
		if hidden := f.get("/api/status?member="+name, f.legal); hidden.status != unknown.status || hidden.body != unknown.body {
			t.Errorf("the hidden member %s gets %+v, and an unknown one %+v", name, hidden, unknown)
		}
	}

	members := decode[[]api.Member](t, f.get("/api/members", f.legal))
	if len(members) != 2 || !members[0].Ready || members[0].Behind || members[1].Documents != 12 {
		t.Errorf("members must be judged by the visible group alone: %+v", members)
	}
	if own := decode[api.Status](t, f.get("/api/status?member=office", f.legal)); len(own.Skipped) != 1 || len(own.Folders) != 1 {
		t.Errorf("the token's own group is hidden: %+v", own)
	}

	failing := serve(t, &fakeBackend{err: errors.New("cannot read /secret/store")})
	if got := failing.get("/api/search?q=fee", failing.legal); strings.Contains(got.body, "secret") {
		t.Errorf("an unforeseen error leaks: %s", got.body)
	}
}

func TestSessionsWorkAndRevokedTokensDoNot(t *testing.T) {
	f := serve(t, &fakeBackend{})
	_, code, _ := strings.Cut(f.SignInURL(), "/#code=")
	session := decode[sessionResponse](t, f.do(f.request(http.MethodPost, "/api/session", "", `{"code":"`+code+`"}`)))
	if got := f.get("/api/members", session.Token); got.status != http.StatusOK {
		t.Errorf("a session is refused: %+v", got)
	}
	must(t, f.config.Tokens.Revoke("legal only"))
	if got := f.get("/api/members", f.legal); got.status != http.StatusUnauthorized || got.header.Get("WWW-Authenticate") != "Bearer" {
		t.Errorf("a revoked token gets %+v", got)
	}
}

func TestMetrics(t *testing.T) {
	f := serve(t, &fakeBackend{})
	f.ObserveSearch(time.Millisecond)
	(*Server)(nil).ObserveSearch(time.Millisecond)
	body := f.get("/metrics", f.all).body
	for _, line := range []string{
		"peer_search_duration_seconds_sum 0.001",
		"peer_searches_total 9", "peer_wire_sent_bytes_total 70", "peer_wire_received_bytes_total 80",
		"peer_searches_incomplete_total 2",
		"peer_search_fallbacks_total 3",
		`peer_documents{group="secret",shard="1/777"} 777`,
		`peer_replica_lag{group="secret",shard="1/777"} 777`,
		`peer_members{status="alive"} 3`,
		`peer_members{status="left"} 0`,
		`peer_group_ready_members{group="legal",shard=""} 2`,
	} {
		if !strings.Contains(body, "\n"+line+"\n") {
			t.Errorf("no line %s", line)
		}
	}
}

// BenchmarkSearchHandler times all that this package adds to a search, without the socket.
func BenchmarkSearchHandler(b *testing.B) {
	backend := &fakeBackend{}
	f := serve(b, backend)
	request := f.request(http.MethodGet, "/api/search?q=%22late+fee%22", f.all, "")
	b.ReportAllocs()
	for b.Loop() {
		f.http.Handler.ServeHTTP(httptest.NewRecorder(), request)
		backend.searches = backend.searches[:0]
	}
}
