package web

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"time"

	"peersearch/index/query"
	"peersearch/search"
)

// refusal is an error as the client sees it.
type refusal struct {
	status  int
	Message string `json:"error"`
	// Offset is the place of a query's fault, in bytes.
	Offset *int `json:"offset,omitempty"`
}

func (r *refusal) Error() string { return r.Message }

func refuse(status int, format string, args ...any) *refusal {
	return &refusal{status: status, Message: fmt.Sprintf(format, args...)}
}

// refusalFor returns nil for an error that is no fault of the request and was not foreseen.
func refusalFor(err error) *refusal {
	if refused, ok := errors.AsType[*refusal](err); ok {
		return refused
	}
	if malformed, ok := errors.AsType[*query.Error](err); ok {
		return &refusal{status: http.StatusBadRequest, Message: malformed.Message, Offset: &malformed.Offset}
	}
	switch {
	case errors.As(err, new(*search.InvalidError)):
		return refuse(http.StatusBadRequest, "%v", err)
	case errors.As(err, new(*http.MaxBytesError)):
		return refuse(http.StatusRequestEntityTooLarge, "the body is longer than %d bytes", maxBodyBytes)
	case errors.Is(err, search.ErrNotFound):
		return refuse(http.StatusNotFound, "%v", err)
	case errors.Is(err, search.ErrOverloaded):
		return refuse(http.StatusTooManyRequests, "%v", err)
	case errors.Is(err, search.ErrUnavailable):
		return refuse(http.StatusServiceUnavailable, "%v", err)
	case errors.Is(err, context.Canceled), errors.Is(err, context.DeadlineExceeded):
		return refuse(http.StatusServiceUnavailable, "the request was cut short; try again")
	}
	return nil
}

func (s *Server) writeError(w http.ResponseWriter, r *http.Request, err error) {
	refused := refusalFor(err)
	if refused == nil {
		// The cause may name a path or a group that this caller must not learn of.
		s.config.Logger.Error("a web request failed", "endpoint", r.Pattern, "error", err)
		refused = refuse(http.StatusInternalServerError, "this peer could not answer; its log has the cause")
	}
	switch refused.status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusTooManyRequests:
		w.Header().Set("Retry-After", "1")
	}
	_ = s.writeJSON(w, r, refused.status, refused) // a refusal always encodes
}

// maxPooledBuffer keeps a rare large answer from holding memory for good.
const maxPooledBuffer = 128 << 10

var (
	buffers  = sync.Pool{New: func() any { return new(bytes.Buffer) }}
	jsonType = []string{"application/json; charset=utf-8"}
)

// writeJSON returns an error only if it has written nothing.
func (s *Server) writeJSON(w http.ResponseWriter, r *http.Request, status int, value any) error {
	buffer := buffers.Get().(*bytes.Buffer)
	buffer.Reset()
	if err := json.NewEncoder(buffer).Encode(value); err != nil {
		return err
	}
	// The time spent waiting for members is not the client's.
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(s.timeouts.write))
	w.Header()["Content-Type"] = jsonType
	w.Header().Set("Content-Length", strconv.Itoa(buffer.Len()))
	w.WriteHeader(status)
	writeAtOnce(w, r, buffer.Bytes())
	if buffer.Cap() <= maxPooledBuffer {
		buffers.Put(buffer)
	}
	return nil
}
