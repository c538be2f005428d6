package peer

import (
	"encoding/json"
	"errors"
	"net/http"
	"runtime"
	"strings"
	"testing"

	"peersearch/index/query"
	"peersearch/internal/await"
	"peersearch/search"
)

func TestAClientGetsWhatTheNodeGives(t *testing.T) {
	c := newCluster(t)
	name, long := "long.txt", strings.Repeat("аренда and rent\n", search.MaxWindow/8)
	if runtime.GOOS == "linux" {
		name = "caf\xe9.txt"
	}
	office := c.start(Config{Name: "office", Dirs: c.folder(name, long, "blob.bin", "\x00\x01\x02\x00")})
	desk := c.start(Config{Name: "desk", Join: office.join()})
	want, client := desk.finds("rent", name), desk.client()

	got, err := client.Search(t.Context(), search.Request{Query: "rent"})
	must(t, err)
	got.TookMS = want.TookMS
	equal(t, got, want)
	var text strings.Builder
	must(t, client.WriteText(t.Context(), got.Hits[0].ID, &text))
	equal(t, text.String() == long, true)
	full, windows := errors.New("the disk is full"), 0
	equal(t, errors.Is(client.EachWindow(t.Context(), got.Hits[0].ID, func(*search.Document) error { windows++; return full }), full), true)
	equal(t, windows, 1)

	status, err := desk.MemberStatus(t.Context(), "office", 0)
	must(t, err)
	equal(t, [2]int{status.SkippedTotal, len(status.Skipped)}, [2]int{1, 0})

	nothing, err := client.Search(t.Context(), search.Request{Query: "zebra"})
	must(t, err)
	status, err = client.Status(t.Context())
	must(t, err)
	picture, err := client.Cluster(t.Context())
	must(t, err)
	printed, err := json.Marshal([]any{nothing, status, picture})
	must(t, err)
	if strings.Contains(string(printed), "null") {
		t.Errorf("a list is null in %s", printed)
	}
}

func TestErrorsKeepTheirKindAcrossTheWire(t *testing.T) {
	c := newCluster(t)
	office := c.start(Config{Name: "office", Dirs: c.folder()})
	client := office.client()
	_, err := client.Search(t.Context(), search.Request{Query: "(rent"})
	if _, ok := errors.AsType[*query.Error](err); !ok {
		t.Errorf("a malformed query: %v", err)
	}
	_, err = client.Search(t.Context(), search.Request{Query: "rent", Limit: -1})
	if _, ok := errors.AsType[*search.InvalidError](err); !ok {
		t.Errorf("a negative limit: %v", err)
	}
	if _, err = client.Show(t.Context(), search.DocumentRequest{ID: strings.Repeat("0", 32)}); !errors.Is(err, search.ErrNotFound) {
		t.Errorf("an unknown id: %v", err)
	}
	office.stop()
	if _, err = client.Status(t.Context()); !errors.Is(err, ErrNoPeer) {
		t.Errorf("a stopped peer: %v", err)
	}
}

func TestATokenWorksAndEndsOnEveryPeer(t *testing.T) {
	c := newCluster(t)
	office := c.start(Config{Name: "office", Dirs: c.folder("a.txt", "rent")})
	laptop := c.start(Config{Name: "laptop", Dirs: c.folder("b.txt", "rent"), Join: office.join()})
	laptop.finds("rent", "a.txt", "b.txt")
	get := func(token string) (status, total int) {
		req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, laptop.URL()+"/api/search?q=rent", nil)
		must(t, err)
		req.Header.Set("Authorization", "Bearer "+token)
		resp, err := http.DefaultClient.Do(req)
		must(t, err)
		defer resp.Body.Close()
		var result search.Result
		must(t, json.NewDecoder(resp.Body).Decode(&result))
		return resp.StatusCode, result.Total
	}
	answers := func(token string, wantStatus, wantTotal int) {
		t.Helper()
		await.Until(t, "the expected answer", func() bool {
			status, total := get(token)
			return status == wantStatus && total == wantTotal
		})
	}
	client := office.client()
	everything, err := client.Token(t.Context())
	must(t, err)
	answers(everything, http.StatusOK, 2)
	limited, err := client.NewToken(t.Context(), "intern", []string{"office"})
	must(t, err)
	answers(limited.Secret, http.StatusOK, 1)
	must(t, client.RevokeToken(t.Context(), "intern"))
	answers(limited.Secret, http.StatusUnauthorized, 0)
}
