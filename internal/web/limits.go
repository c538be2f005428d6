package web

import (
	"net"
	"net/http"
	"sync/atomic"
	"time"
)

// What one client may ask of a peer. docs/api.md states the same figures.
const (
	maxLimit  = 1000
	maxOffset = 100_000
	// maxHeaderBytes leaves room for the longest query with every byte escaped.
	maxHeaderBytes = 64 << 10
	maxBodyBytes   = 1 << 10
	maxConnections = 1024
	maxSearches    = 256
	// maxReads is lower than maxSearches because each can hold megabytes.
	maxReads = 32
)

// timeouts end the connections of slow and idle clients.
type timeouts struct {
	read  time.Duration // for the TLS handshake, and for one whole request
	write time.Duration // for one answer, from when it is ready
	idle  time.Duration // between requests
}

var defaultTimeouts = timeouts{read: 10 * time.Second, write: 30 * time.Second, idle: time.Minute}

// gate admits a fixed number of requests at once. The rest are refused, since a queue would
// only make every answer late.
type gate chan struct{}

func (g gate) enter() bool {
	select {
	case g <- struct{}{}:
		return true
	default:
		return false
	}
}

func (g gate) leave() { <-g }

// closeBeyond returns a ConnState hook that closes new connections while most are open.
func closeBeyond(most int64) func(net.Conn, http.ConnState) {
	var open atomic.Int64
	return func(conn net.Conn, state http.ConnState) {
		switch state {
		case http.StateNew:
			if open.Add(1) > most {
				conn.Close()
			}
		case http.StateClosed:
			open.Add(-1)
		}
	}
}
