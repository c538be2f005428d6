//go:build unix

package web_test

import (
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"peersearch/internal/await"
	"peersearch/internal/testcluster"
)

// The test of "learns nothing" is that the other group's arrival, and its death, change no answer.
func TestAnotherGroupChangesNoAnswerToALimitedToken(t *testing.T) {
	c := testcluster.ForTest(t)
	office := c.Serve("office", "--group", "legal", "--dir", c.Folder(map[string]string{"lease.txt": "A late fee.", "other.txt": "Nothing."}))
	c.Ready(office)
	made := office.Run("token", "new", "auditor", "--group", "legal")
	c.Must(made.Err())
	limited := strings.TrimSpace(made.Stdout)

	timing := regexp.MustCompile(`"took_ms":[^,]*,`)
	get := func(peer *testcluster.Peer, path string) string {
		request, err := http.NewRequest(http.MethodGet, peer.URL+path, nil)
		c.Must(err)
		request.Header.Set("Authorization", "Bearer "+limited)
		response, err := http.DefaultClient.Do(request)
		c.Must(err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		c.Must(err)
		return response.Status + " " + timing.ReplaceAllString(string(body), "")
	}
	before := map[string]string{}
	for _, path := range []string{
		"/api/search?q=fee&facets=true", "/api/search?q=salary", "/api/search?q=salarry", "/api/search?q=sal*+OR+fee", "/api/search?q=fee+group:hr",
		"/api/members", "/api/cluster", "/api/status", "/api/status?member=payroll", "/metrics",
	} {
		before[path] = get(office, path)
	}
	if answer := before["/api/search?q=fee&facets=true"]; !strings.Contains(answer, "lease.txt") {
		t.Fatalf("the token's own group is not searched: %s", answer)
	}
	unknownDocument := get(office, "/api/documents/"+strings.Repeat("0", 32))

	payroll := c.Serve("payroll", "--group", "hr", "--join", office.Addr, "--dir", c.Folder(map[string]string{"pay.md": "Salary, less a fee.", "scan.bin": "\x00\x01\x00\x00"}))
	c.Ready(office, payroll)
	hidden := "/api/documents/" + c.Finds(office, "salary", "pay.md").Hits[0].ID
	before[hidden] = unknownDocument
	unchanged := func(when string) {
		for path, want := range before {
			if got := get(office, path); got != want {
				t.Errorf("%s %s:\n got %s\nwant %s", path, when, got, want)
			}
		}
	}
	unchanged("once hr has joined")

	await.Until(t, "the token reaches the other peer", func() bool { return strings.HasPrefix(get(payroll, "/api/members"), "200") })
	ofHR := regexp.MustCompile(`pay|"hr"|scan\.bin|Salary`)
	for path := range before {
		if got := get(payroll, path); ofHR.MatchString(got) {
			t.Errorf("%s, asked of hr's own peer: %s", path, got)
		}
	}

	payroll.Kill()
	c.SearchUntil(office, "fee", "hr is missing", func(a testcluster.Answer) bool { return !a.Complete })
	unchanged("once hr is dead")
}
