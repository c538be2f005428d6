package web

import (
	"embed"
	"net/http"
	"path"
)

//go:embed page
var pageFiles embed.FS

// pagePolicy allows the page's own files and API and nothing else. With Trusted Types required
// and no policy allowed, the browser itself refuses to make HTML from a string.
const pagePolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

func pageRoutes() []route {
	return []route{
		{http.MethodGet, "/{$}", func(w http.ResponseWriter, _ *http.Request) error { return servePageFile(w, "index.html") }},
		{http.MethodGet, "/page/{name}", func(w http.ResponseWriter, r *http.Request) error { return servePageFile(w, r.PathValue("name")) }},
	}
}

func servePageFile(w http.ResponseWriter, name string) error {
	content, err := pageFiles.ReadFile("page/" + name)
	if err != nil {
		return refuse(http.StatusNotFound, "the page has no such file")
	}
	header := w.Header()
	header.Set("Content-Type", pageFileType(name))
	header.Set("Content-Security-Policy", pagePolicy)
	header.Set("Cross-Origin-Opener-Policy", "same-origin")
	header.Set("Referrer-Policy", "no-referrer")
	_, _ = w.Write(content) // fails only when the client has gone
	return nil
}

// pageFileType does not ask package mime, which follows the host's settings: on Windows those
// can give a type that browsers refuse to load.
func pageFileType(name string) string {
	switch path.Ext(name) {
	case ".js":
		return "text/javascript; charset=utf-8"
	case ".css":
		return "text/css; charset=utf-8"
	case ".svg":
		return "image/svg+xml"
	default:
		return "text/html; charset=utf-8"
	}
}
