package wire

import (
	"sync"
	"time"
)

const (
	maxIdle      = 1024             // connections kept to one address; fewer would add handshakes to an overload
	warm         = 2                // of which this many outlast a burst
	spareTimeout = 30 * time.Second // for the rest
	warmTimeout  = 30 * time.Minute
)

type idleConn struct {
	*conn
	since time.Time
}

// pool holds idle connections by address, the latest used last.
type pool struct {
	mu     sync.Mutex
	idle   map[string][]idleConn
	reaper *time.Timer // nil while nothing is idle
	closed bool
}

func (p *pool) take(addr string) *conn {
	p.mu.Lock()
	defer p.mu.Unlock()
	conns := p.idle[addr]
	if len(conns) == 0 {
		return nil
	}
	last := len(conns) - 1
	c := conns[last].conn
	conns[last] = idleConn{}
	p.idle[addr] = conns[:last]
	return c
}

func (p *pool) put(addr string, c *conn) {
	c.shrink()
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.closed || len(p.idle[addr]) >= maxIdle {
		c.abort()
		return
	}
	if p.idle == nil {
		p.idle = map[string][]idleConn{}
	}
	p.idle[addr] = append(p.idle[addr], idleConn{c, time.Now()})
	if p.reaper == nil {
		p.reaper = time.AfterFunc(spareTimeout, func() { p.reap(time.Now()) })
	}
}

func (p *pool) reap(now time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for addr, conns := range p.idle {
		stale := 0
		for ; stale < len(conns); stale++ {
			age := now.Sub(conns[stale].since)
			if age < spareTimeout || age < warmTimeout && len(conns)-stale <= warm {
				break
			}
		}
		p.closeOldest(addr, stale)
	}
	if len(p.idle) == 0 {
		p.reaper = nil
	} else if p.reaper != nil {
		p.reaper.Reset(spareTimeout)
	}
}

func (p *pool) closeOldest(addr string, n int) {
	conns := p.idle[addr]
	for _, c := range conns[:n] {
		c.abort()
	}
	if clear(conns[:n]); n == len(conns) {
		delete(p.idle, addr)
	} else {
		p.idle[addr] = conns[n:]
	}
}

func (p *pool) drop(addr string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.closeOldest(addr, len(p.idle[addr]))
}

// CloseIdle closes the pooled connections. After this machine's address has
// changed they would swallow calls without a sign.
func (p *pool) CloseIdle() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for addr, conns := range p.idle {
		p.closeOldest(addr, len(conns))
	}
}

// Close closes idle connections now, and the others as their calls end.
func (p *pool) Close() {
	p.mu.Lock()
	p.closed = true
	if p.reaper != nil {
		p.reaper.Stop()
	}
	p.mu.Unlock()
	p.CloseIdle()
}
