package web

import (
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"peersearch/search"
)

// route is one endpoint. docs/openapi.yaml describes exactly these.
type route struct {
	method, path string
	handler      handlerFunc
}

// A handlerFunc writes an answer, or returns the error to answer with.
type handlerFunc func(http.ResponseWriter, *http.Request) error

// A scopedFunc answers the bearer of a valid token.
type scopedFunc func(http.ResponseWriter, *http.Request, search.Scope) error

func (s *Server) routes() []route {
	searches, reads := make(gate, maxSearches), make(gate, maxReads)
	return []route{
		{http.MethodGet, "/api/search", s.withToken(searches, s.search)},
		{http.MethodGet, "/api/documents/{id}", s.withToken(reads, s.document)},
		{http.MethodGet, "/api/members", s.withToken(reads, s.members)},
		{http.MethodGet, "/api/cluster", s.withToken(reads, s.cluster)},
		{http.MethodGet, "/api/status", s.withToken(reads, s.status)},
		{http.MethodGet, "/metrics", s.withToken(reads, s.metrics.serve)},
		{http.MethodPost, "/api/session", s.session},
		{http.MethodGet, "/healthz", s.healthz},
		{http.MethodGet, "/readyz", s.readyz},
	}
}

func (s *Server) handler() http.Handler {
	mux := http.NewServeMux()
	handle := func(pattern string, handler handlerFunc) {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			if err := handler(w, r); err != nil {
				s.writeError(w, r, err)
			}
		})
	}
	for _, route := range append(s.routes(), pageRoutes()...) {
		handle(route.method+" "+route.path, route.handler)
		handle(route.path, func(w http.ResponseWriter, _ *http.Request) error {
			w.Header().Set("Allow", route.method)
			return refuse(http.StatusMethodNotAllowed, "this endpoint takes only %s", route.method)
		})
	}
	handle("/", func(http.ResponseWriter, *http.Request) error {
		return refuse(http.StatusNotFound, "no such endpoint; the page is at / and the API at /api/search")
	})

	crossOrigin := http.NewCrossOriginProtection()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		isolate(w.Header())
		switch {
		case s.cert == nil && !namesLoopback(r.Host):
			// Another site can point its own name at 127.0.0.1. With TLS, the certificate stops it.
			s.writeError(w, r, refuse(http.StatusMisdirectedRequest, "over plain HTTP this peer answers only to localhost and loopback addresses; open %s", s.URL()))
		case crossOrigin.Check(r) != nil:
			s.writeError(w, r, refuse(http.StatusForbidden, "requests from other sites are refused"))
		case r.ContentLength > maxBodyBytes:
			w.Header().Set("Connection", "close") // rather than read the body
			s.writeError(w, r, &http.MaxBytesError{Limit: maxBodyBytes})
		default:
			mux.ServeHTTP(w, r)
		}
	})
}

// withToken checks the token before the gate, so that strangers cannot take up its places.
func (s *Server) withToken(gate gate, handler scopedFunc) handlerFunc {
	return func(w http.ResponseWriter, r *http.Request) error {
		scheme, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if !strings.EqualFold(scheme, "Bearer") {
			return refuse(http.StatusUnauthorized, "send the header Authorization: Bearer TOKEN; peer token prints one")
		}
		scope, ok := s.config.Tokens.Check(strings.TrimSpace(bearer))
		if !ok {
			return refuse(http.StatusUnauthorized, "this token is unknown, revoked or expired; peer token prints one that works")
		}
		if !gate.enter() {
			s.metrics.turnedAway.Inc()
			return search.ErrOverloaded
		}
		defer gate.leave()
		return handler(w, r, scope)
	}
}

// Header values are shared between responses, to spare each search their allocation.
var (
	noSniff    = []string{"nosniff"}
	noStore    = []string{"no-store"}
	sameOrigin = []string{"same-origin"}
	inert      = []string{"default-src 'none'; frame-ancestors 'none'"}
)

// isolate keeps an answer from other sites and from caches, and from being run as anything.
func isolate(header http.Header) {
	header["X-Content-Type-Options"] = noSniff
	header["Cache-Control"] = noStore
	header["Cross-Origin-Resource-Policy"] = sameOrigin
	header["Content-Security-Policy"] = inert
}

func namesLoopback(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	if addr, err := netip.ParseAddr(host); err == nil {
		return addr.IsLoopback()
	}
	return strings.EqualFold(host, "localhost")
}
