package web

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"peersearch/index/query"
	"peersearch/internal/api"
	"peersearch/internal/token"
	"peersearch/search"
)

// fakeBackend is a cluster of the groups "legal" and "secret". Every name and number that belongs
// to "secret" alone holds that word or 777, so that a leak can be seen.
type fakeBackend struct {
	notReady bool
	total    int
	err      error         // what Search and Show fail with
	hold     chan struct{} // if set, Search waits until it is closed

	mu       sync.Mutex
	searches []search.Request
	shows    []search.DocumentRequest
}

var (
	legalOwned   = api.Holding{Group: "legal", Owner: true, Ready: true, Documents: 12}
	legalCopied  = api.Holding{Group: "legal", Ready: true, Documents: 12}
	secretOwned  = api.Holding{Group: "secret", Shard: "1/777", Owner: true, Behind: true, Lag: 777, Documents: 777}
	someLocation = []search.Location{{Node: "office", File: "/contracts/lease.pdf", Online: true, Local: true}}
)

func (b *fakeBackend) asked() ([]search.Request, []search.DocumentRequest) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.searches, b.shows
}

func (b *fakeBackend) Search(_ context.Context, request search.Request) (*search.Result, error) {
	b.mu.Lock()
	b.searches = append(b.searches, request)
	b.mu.Unlock()
	if b.hold != nil {
		<-b.hold
	}
	if _, err := query.Parse(request.Query, query.Options{}); err != nil {
		return nil, err
	}
	return &search.Result{
		Query: request.Query, Total: cmp.Or(b.total, 1), Complete: true,
		Answered: []search.Answered{{Group: "legal", Node: "office"}}, Missing: []search.Missing{}, Warnings: []string{},
		Hits: []search.Hit{{
			ID: "01", Path: "lease.pdf", Group: "legal", Score: 7.31, Modified: time.Unix(1e9, 0), Unit: "page", Locations: someLocation,
			Snippets: []search.Snippet{{Page: 3, Line: 12, Parts: []search.Part{{Text: "then a "}, {Text: "late fee", Match: true}}}},
		}},
	}, b.err
}

func (b *fakeBackend) Show(_ context.Context, request search.DocumentRequest) (*search.Document, error) {
	b.mu.Lock()
	b.shows = append(b.shows, request)
	b.mu.Unlock()
	return &search.Document{
		ID: request.ID, Path: "lease.pdf", Group: "legal", Locations: someLocation, Size: 8, End: 8, Text: "late fee",
		Pages: []search.Page{}, Matches: []search.Match{{Number: 1, End: 8, Line: 1}}, TotalMatches: 1,
	}, b.err
}

func (b *fakeBackend) Cluster() api.Cluster {
	return api.Cluster{
		Self: "secret-pc", Joined: true,
		Members: []api.Member{
			{Name: "both", Addr: "192.0.2.1:2552", Status: api.Alive, Group: "secret", Shard: "1/777", Documents: 777, Behind: true, Holdings: []api.Holding{secretOwned, legalCopied}},
			{Name: "office", Addr: "192.0.2.2:2552", Status: api.Alive, Group: "legal", Ready: true, Documents: 12, Holdings: []api.Holding{legalOwned}},
			{Name: "secret-old", Addr: "192.0.2.3:777", Status: api.Failed, Group: "secret", Holdings: []api.Holding{secretOwned}},
			{Name: "secret-pc", Addr: "192.0.2.4:777", Status: api.Alive, Group: "secret", Self: true, Holdings: []api.Holding{secretOwned}},
		},
		Groups: []api.Group{
			{Name: "legal", Members: []string{"both", "office"}, Ready: 2, Documents: 12},
			{Name: "secret", Shard: "1/777", Members: []string{"both", "secret-old", "secret-pc"}, Documents: 777, Problem: "behind"},
		},
		Missing: []search.Missing{{Group: "secret", Shard: "1/777", Reason: "behind", Forget: []string{"secret-old"}}},
	}
}

func (b *fakeBackend) MemberStatus(_ context.Context, name string, maxSkipped int) (api.Status, error) {
	name = cmp.Or(name, "secret-pc")
	status := api.Status{
		Name: name, Group: "secret", Shard: "1/777", DataDir: "/data/secret", Joined: true, Documents: 777, MemoryBytes: 777,
		Progress: api.Progress{Done: 777, Total: 7777}, Holdings: []api.Holding{secretOwned}, Problems: []string{"secret: the disk is full"},
		Folders: []api.Folder{{Path: "/secret"}}, Skipped: []api.Skipped{{File: "/secret/a.pdf", Reason: "needs a password"}}, SkippedTotal: 777,
	}
	switch name {
	case "secret-old":
		return api.Status{}, io.ErrUnexpectedEOF
	case "both":
		status.Holdings = append(status.Holdings, legalCopied)
	case "office":
		status = api.Status{
			Name: name, Group: "legal", Joined: true, Ready: true, Documents: 12, Holdings: []api.Holding{legalOwned}, Problems: []string{},
			Folders: []api.Folder{{Path: "/contracts", Online: true}}, Skipped: []api.Skipped{{File: "/contracts/locked.pdf", Reason: "needs a password"}}, SkippedTotal: 1,
		}
	}
	if maxSkipped >= 0 {
		status.Skipped = status.Skipped[:min(maxSkipped, len(status.Skipped))]
	}
	return status, nil
}

func (b *fakeBackend) Ready() bool { return !b.notReady }

func (b *fakeBackend) Traffic() (sent, received uint64) { return 70, 80 }

func (b *fakeBackend) Counters() search.Counters {
	return search.Counters{Queries: 9, Incomplete: 2, Fallbacks: 3}
}

type fakeNotes struct{ sync.Map }

func (n *fakeNotes) Put(key string, value []byte) error { n.Store(key, value); return nil }
func (n *fakeNotes) Delete(key string) error            { n.Map.Delete(key); return nil }

func (n *fakeNotes) Get(key string) ([]byte, bool) {
	value, _ := n.Load(key)
	note, ok := value.([]byte)
	return note, ok
}

func (n *fakeNotes) List(string) map[string][]byte {
	list := map[string][]byte{}
	for key, value := range n.Range {
		list[key.(string)] = value.([]byte)
	}
	return list
}

var testSecret = []byte("a secret for tests")

// fixture is a server on loopback, with a token for every group and one for "legal".
type fixture struct {
	*Server
	t          testing.TB
	client     *http.Client
	all, legal string
}

func testConfig(t testing.TB, backend Backend) Config {
	return Config{Addr: "127.0.0.1:0", DataDir: t.TempDir(), Backend: backend, Tokens: token.New(testSecret, &fakeNotes{})}
}

func serve(t testing.TB, backend Backend) *fixture {
	return serveWith(t, testConfig(t, backend), defaultTimeouts)
}

func serveWith(t testing.TB, config Config, timeouts timeouts) *fixture {
	t.Helper()
	server, err := start(config, timeouts)
	must(t, err)
	legal, err := config.Tokens.Create("legal only", []string{"legal"})
	must(t, err)
	client := &http.Client{Transport: &http.Transport{}}
	t.Cleanup(func() {
		client.CloseIdleConnections()
		must(t, server.Close())
	})
	return &fixture{Server: server, t: t, client: client, all: token.Default(testSecret), legal: legal.Secret}
}

type reply struct {
	status int
	header http.Header
	body   string
}

func (f *fixture) request(method, path, bearer, body string) *http.Request {
	request, err := http.NewRequest(method, f.URL()+path, strings.NewReader(body))
	must(f.t, err)
	if bearer != "" {
		request.Header.Set("Authorization", "Bearer "+bearer)
	}
	return request
}

func (f *fixture) do(request *http.Request) reply {
	response, err := f.client.Do(request)
	if err != nil {
		f.t.Errorf("%v", err)
		return reply{}
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		f.t.Errorf("%v", err)
	}
	return reply{response.StatusCode, response.Header, string(body)}
}

func (f *fixture) get(path, bearer string) reply {
	return f.do(f.request(http.MethodGet, path, bearer, ""))
}

func decode[T any](t testing.TB, r reply) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(r.body), &value); err != nil {
		t.Fatalf("status %d, body %q: %v", r.status, r.body, err)
	}
	return value
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
