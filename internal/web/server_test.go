package web

import (
	"crypto/tls"
	"crypto/x509"
	"io"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"peersearch/internal/await"
)

func TestOtherSitesGetNothing(t *testing.T) {
	f := serve(t, &fakeBackend{})
	for host, status := range map[string]int{
		"localhost:3552": 200, "LOCALHOST": 200, "127.0.0.2:80": 200, "[::1]:3552": 200,
		"rebound.example:3552": 421, "localhost.example": 421, "127.0.0.1.example": 421, "192.0.2.1": 421,
	} {
		for _, path := range []string{"/", "/healthz", "/api/members"} {
			request := f.request(http.MethodGet, path, f.all, "")
			request.Host = host // only the header: the connection is still to the fixture
			if got := f.do(request); got.status != status {
				t.Errorf("%s as %s: status %d, want %d", path, host, got.status, status)
			}
		}
	}

	_, code, _ := strings.Cut(f.SignInURL(), "#code=")
	for _, request := range []*http.Request{
		f.request(http.MethodPost, "/api/session", "", `{"code":"`+code+`"}`),
		f.request(http.MethodOptions, "/api/search", "", ""),
		f.request(http.MethodGet, "/api/search?q=fee", "", ""),
	} {
		request.Header.Set("Origin", "https://other.example")
		got := f.do(request)
		if got.status < 400 || got.header.Get("Access-Control-Allow-Origin") != "" || got.header.Get("Cross-Origin-Resource-Policy") != "same-origin" {
			t.Errorf("%s %s from another site: %+v", request.Method, request.URL.Path, got)
		}
	}
}

func TestPageFilesAreOpenStrictAndSelfContained(t *testing.T) {
	f := serve(t, &fakeBackend{})
	// The one address allowed is SVG's namespace, which is never fetched.
	forbidden := regexp.MustCompile(`innerHTML|outerHTML|insertAdjacentHTML|document\.write|DOMParser|\beval\(|document\.cookie|https?://[^w]`)
	files, err := fs.Glob(pageFiles, "page/*")
	must(t, err)
	for _, file := range append(files, "") {
		got := f.get("/"+file, "")
		if got.status != http.StatusOK || got.header.Get("Content-Security-Policy") != pagePolicy || got.header.Get("Set-Cookie") != "" {
			t.Errorf("/%s: status %d, header %v", file, got.status, got.header)
		}
		if found := forbidden.FindString(got.body); found != "" {
			t.Errorf("/%s uses %s", file, found)
		}
	}
}

func TestSearchesPastTheLimitAreRefusedAtOnce(t *testing.T) {
	backend := &fakeBackend{hold: make(chan struct{})}
	f := serve(t, backend)
	var held sync.WaitGroup
	for range maxSearches {
		held.Go(func() {
			if got := f.get("/api/search?q=fee", f.all); got.status != http.StatusOK {
				t.Errorf("a search within the limit: %+v", got)
			}
		})
	}
	await.Until(t, "every place is taken", func() bool {
		searches, _ := backend.asked()
		return len(searches) == maxSearches
	})
	if got := f.get("/api/search?q=fee", f.all); got.status != http.StatusTooManyRequests || got.header.Get("Retry-After") == "" {
		t.Errorf("one more: %+v", got)
	}
	if got := f.get("/metrics", f.all); !strings.Contains(got.body, "peer_http_refused_total 1\n") {
		t.Errorf("metrics under overload: status %d, and the refusal is not counted", got.status)
	}
	close(backend.hold)
	held.Wait()
	if got := f.get("/api/search?q=fee", f.all); got.status != http.StatusOK {
		t.Errorf("afterwards: %+v", got)
	}
}

func TestConnectionsPastTheLimitAreClosed(t *testing.T) {
	hook := closeBeyond(1)
	accepted := func() bool {
		conn, _ := net.Pipe()
		hook(conn, http.StateNew)
		return conn.SetDeadline(time.Time{}) == nil
	}
	first, second := accepted(), accepted()
	hook(nil, http.StateClosed)
	hook(nil, http.StateClosed)
	if third := accepted(); !first || second || !third {
		t.Errorf("accepted: first %v, second %v, after both closed %v", first, second, third)
	}
}

func TestSlowAndOversizedRequestsEnd(t *testing.T) {
	const soon = 200 * time.Millisecond
	const post = "POST /api/session HTTP/1.1\r\nHost: localhost\r\n"
	for name, c := range map[string]struct {
		read         time.Duration
		sent, answer string
	}{
		"silent":       {soon, "", ""},
		"half headers": {soon, "GET / HTTP/1.1\r\nHost: loc", ""},
		"half a body":  {soon, post + "Content-Length: 100\r\n\r\n{", ""},
		"idle":         {time.Hour, "GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n", "200"},
		"huge body":    {time.Hour, post + "Content-Length: 1000000000\r\n\r\n", "413"},
		"huge chunks":  {time.Hour, post + "Transfer-Encoding: chunked\r\n\r\n800\r\n" + strings.Repeat(" ", 0x800) + "\r\n0\r\n\r\n", "413"},
		"huge headers": {time.Hour, "GET /?" + strings.Repeat("a", maxHeaderBytes+8192), "431"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := serveWith(t, testConfig(t, &fakeBackend{}), timeouts{read: c.read, write: time.Hour, idle: soon})
			conn, err := net.Dial("tcp", f.addr.String())
			must(t, err)
			defer conn.Close()
			must(t, conn.SetDeadline(time.Now().Add(await.Patience)))
			_, _ = io.WriteString(conn, c.sent) // the server may hang up first
			answer, err := io.ReadAll(conn)
			if os.IsTimeout(err) || !strings.Contains(string(answer), c.answer) {
				t.Errorf("got %.80q, error %v", answer, err)
			}
		})
	}
}

func TestWaitingForMembersIsNotCountedAgainstTheClient(t *testing.T) {
	const write = time.Second
	backend := &fakeBackend{hold: make(chan struct{})}
	f := serveWith(t, testConfig(t, backend), timeouts{read: time.Hour, write: write, idle: time.Hour})
	time.AfterFunc(write*3/2, func() { close(backend.hold) })
	if got := f.get("/api/search?q=fee", f.all); got.status != http.StatusOK {
		t.Errorf("got %+v", got)
	}
}

func TestSelfSignedCertificateIsUsedOffLoopbackAndKept(t *testing.T) {
	config := Config{DataDir: t.TempDir(), Logger: slog.New(slog.DiscardHandler)}
	if cert, err := certificateFor(config, net.IPv6loopback); cert != nil || err != nil {
		t.Fatalf("loopback needs no certificate: %v, %v", cert, err)
	}
	leaf := func(ip string) *x509.Certificate {
		cert, err := certificateFor(config, net.ParseIP(ip))
		must(t, err)
		return cert.Leaf
	}
	first := leaf("192.0.2.4")
	must(t, first.VerifyHostname("192.0.2.4"))
	if !leaf("0.0.0.0").Equal(first) {
		t.Error("a restart on another address changed the certificate")
	}
	must(t, os.WriteFile(filepath.Join(config.DataDir, selfSignedKeyFile), []byte("damaged"), 0o600))
	replaced := leaf("0.0.0.0")
	must(t, replaced.VerifyHostname("127.0.0.1"))
	if replaced.Equal(first) {
		t.Error("a certificate without its key was kept")
	}
}

func TestGivenCertificateIsServed(t *testing.T) {
	config := testConfig(t, &fakeBackend{})
	config.CertFile, config.KeyFile = filepath.Join(config.DataDir, "c.pem"), filepath.Join(config.DataDir, "k.pem")
	must(t, writeSelfSigned(config.CertFile, config.KeyFile, net.IPv4(127, 0, 0, 1)))
	f := serveWith(t, config, defaultTimeouts)
	roots := x509.NewCertPool()
	roots.AddCert(f.cert.Leaf)
	f.client.Transport = &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}}
	request := f.request(http.MethodGet, "/api/members", f.all, "")
	request.Host = "search.example"
	if got := f.do(request); !strings.HasPrefix(f.URL(), "https://") || got.status != http.StatusOK {
		t.Errorf("%s: %+v", f.URL(), got)
	}
}

func TestStartNamesTheFlagAtFault(t *testing.T) {
	taken := serve(t, &fakeBackend{}).addr.String()
	for says, change := range map[string]func(*Config){
		"--http off":           func(c *Config) { c.Addr = taken },
		"go together":          func(c *Config) { c.CertFile = "c.pem" },
		"must name a PEM cert": func(c *Config) { c.CertFile, c.KeyFile = "absent.pem", "absent.pem" },
	} {
		config := testConfig(t, &fakeBackend{})
		change(&config)
		if _, err := Start(config); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("error %v, want one with %q", err, says)
		}
	}
}
