package web

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"peersearch/internal/token"
)

// closeGrace is how long Close lets answers under way finish.
const closeGrace = time.Second

// Config says where and what to serve.
type Config struct {
	// Addr is HOST:PORT. Anywhere but on loopback, only TLS is served.
	Addr string
	// Host gives the host for links when Addr is a wildcard. Without it, links lead to loopback.
	Host func() string
	// CertFile and KeyFile are PEM files. Given, they turn TLS on for loopback too.
	CertFile, KeyFile string
	// DataDir keeps the self-signed certificate that serves when none is given.
	DataDir string

	Backend Backend
	Tokens  *token.Keeper
	Logger  *slog.Logger
}

// Server is a listening web server.
type Server struct {
	config   Config
	timeouts timeouts
	addr     *net.TCPAddr
	cert     *tls.Certificate // nil for plain HTTP
	metrics  *metrics
	http     *http.Server
	stopped  chan struct{}
}

// Start listens, and serves in the background until Close.
func Start(config Config) (*Server, error) { return start(config, defaultTimeouts) }

func start(config Config, timeouts timeouts) (*Server, error) {
	if config.Logger == nil {
		config.Logger = slog.New(slog.DiscardHandler)
	}
	listener, err := net.Listen("tcp", config.Addr)
	if err != nil {
		return nil, fmt.Errorf("the web page cannot listen: %w; choose another address with --http, or turn it off with --http off", err)
	}
	s := &Server{config: config, timeouts: timeouts, addr: listener.Addr().(*net.TCPAddr), stopped: make(chan struct{})}
	if s.cert, err = certificateFor(config, s.addr.IP); err != nil {
		listener.Close()
		return nil, err
	}
	listener = gatheringListener{listener.(*net.TCPListener)}
	if s.cert != nil {
		listener = tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{*s.cert}, MinVersion: tls.VersionTLS12})
	}
	s.metrics = newMetrics(config.Backend)
	s.http = &http.Server{
		Handler:        s.handler(),
		ReadTimeout:    timeouts.read,
		WriteTimeout:   timeouts.write,
		IdleTimeout:    timeouts.idle,
		MaxHeaderBytes: maxHeaderBytes,
		ConnContext:    withConn,
		ConnState:      closeBeyond(maxConnections),
		// Browsers break off many handshakes with a self-signed certificate.
		ErrorLog: slog.NewLogLogger(config.Logger.Handler(), slog.LevelDebug),
	}
	go func() {
		defer close(s.stopped)
		if err := s.http.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			config.Logger.Error("the web server stopped", "error", err)
		}
	}()
	return s, nil
}

// URL is the address of the page, without a path.
func (s *Server) URL() string {
	scheme, host := "http", s.addr.IP.String()
	if s.cert != nil {
		scheme = "https"
	}
	if s.addr.IP.IsUnspecified() {
		host = "127.0.0.1"
		if s.config.Host != nil {
			host = s.config.Host()
		}
	}
	return (&url.URL{Scheme: scheme, Host: net.JoinHostPort(host, strconv.Itoa(s.addr.Port))}).String()
}

// SignInURL returns a new link that signs one browser in. The code is in the fragment, which
// browsers send to no server.
func (s *Server) SignInURL() string { return s.URL() + "/#code=" + s.config.Tokens.NewCode() }

// ObserveSearch records how long a search took, however it was asked. A nil Server ignores it.
func (s *Server) ObserveSearch(took time.Duration) {
	if s != nil {
		s.metrics.latency.Observe(took.Seconds())
	}
}

// Close stops listening, and ends every connection after a short grace.
func (s *Server) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), closeGrace)
	defer cancel()
	err := s.http.Shutdown(ctx)
	if errors.Is(err, context.DeadlineExceeded) {
		err = s.http.Close()
	}
	<-s.stopped
	return err
}
