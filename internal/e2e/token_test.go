//go:build unix

package e2e

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"peersearch/internal/await"
)

func (c cluster) get(url, token string) (code int, body string) {
	c.t.Helper()
	request, err := http.NewRequestWithContext(c.t.Context(), http.MethodGet, url, nil)
	c.Must(err)
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	request.Close = true
	response, err := http.DefaultClient.Do(request)
	c.Must(err)
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	c.Must(err)
	return response.StatusCode, string(data)
}

// getUntil waits for a status, since tokens travel by gossip.
func (c cluster) getUntil(url, token string, want int) (body string) {
	c.t.Helper()
	await.Until(c.t, fmt.Sprintf("status %d from %s", want, url), func() bool {
		var code int
		code, body = c.get(url, token)
		return code == want
	})
	return body
}

func TestTokens(t *testing.T) {
	c := newCluster(t)
	office, _ := c.alone(files{"salaries.txt": "budget figures"})
	lobby := c.Serve("lobby", "--dir", c.Folder(files{"menu.txt": "budget lunch"}), "--join", office.Addr)
	c.Ready(office, lobby)
	secret := c.Finds(lobby, "figures", "salaries.txt").Hits[0].ID
	full, err := office.Token()
	c.Must(err)
	limited := strings.TrimSpace(c.prints(office.Run("token", "new", "guests", "--group", "lobby")))
	c.exits(office.Run("token", "new", "guests"), 2, "guests")
	if list := c.prints(office.Run("token", "list"), "guests", "lobby"); strings.Contains(list, limited) {
		t.Errorf("the list shows the secret: %s", list)
	}

	for _, p := range []*peer{office, lobby} {
		search := p.URL + "/api/search?q=budget"
		c.says(c.getUntil(search, full, http.StatusOK), "salaries.txt", "menu.txt")
		c.says(c.getUntil(search, limited, http.StatusOK), "menu.txt", `"total":1`)
		c.getUntil(search, "", http.StatusUnauthorized)
		c.getUntil(search, limited+"x", http.StatusUnauthorized)
		c.getUntil(p.URL+"/api/documents/"+secret, limited, http.StatusNotFound)
		for _, path := range []string{"/api/search?q=budget", "/api/search?q=figurs", "/api/status", "/api/members"} {
			if _, body := c.get(p.URL+path, limited); strings.Contains(body, "salaries") || strings.Contains(body, "figures") {
				t.Errorf("%s gave a limited token %s", path, body)
			}
		}
	}
	outsider := c.Stopped("outsider")
	outsider.Env = []string{"PEER_KEY=" + full}
	c.refuses(outsider, outsider.Start("--join", office.Addr), "key")

	// A revocation also reaches a peer that was down at the time.
	office.Kill()
	c.prints(lobby.Run("token", "revoke", "guests"), "guests")
	c.exits(lobby.Run("token", "revoke", "guests"), 2, "guests")
	c.Must(office.Restart())
	for _, p := range []*peer{lobby, office} {
		c.getUntil(p.URL+"/api/status", limited, http.StatusUnauthorized)
		c.getUntil(p.URL+"/api/status", full, http.StatusOK)
	}
}
