package web

import (
	"net/http"
	"net/url"
	"strconv"
)

// params reads a request's query parameters. An empty one counts as absent.
// A bad one sets err, so that a handler checks once, after reading them all.
type params struct {
	values url.Values
	err    error
}

func paramsOf(r *http.Request) params {
	// URL.Query would drop a malformed parameter, and so answer another question than was asked.
	values, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		err = refuse(http.StatusBadRequest, "the parameters are not URL-encoded: %v", err)
	}
	return params{values: values, err: err}
}

func (p *params) number(name string, fallback, most int64) int64 {
	text := p.values.Get(name)
	if text == "" {
		return fallback
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < 0 || n > most {
		p.err = refuse(http.StatusBadRequest, "%s must be a whole number from 0 to %d", name, most)
	}
	return n
}

func (p *params) boolean(name string) bool {
	text := p.values.Get(name)
	if text == "" {
		return false
	}
	b, err := strconv.ParseBool(text)
	if err != nil {
		p.err = refuse(http.StatusBadRequest, "%s must be true or false", name)
	}
	return b
}
