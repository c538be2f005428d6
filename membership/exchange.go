package membership

import (
	"context"
	"errors"
	"sync"
	"time"

	"peersearch/internal/wire"
)

const (
	callIdentify wire.Method[struct{}, entry]    = "roster.identify"
	callCompare  wire.Method[uint64, comparison] = "roster.compare"
	callPull     wire.Method[summary, pulled]    = "roster.pull"
	callPush     wire.Method[news, struct{}]     = "roster.push"
)

// comparison answers a roster's digest. It is all that two idle peers exchange.
type comparison struct {
	Same bool `cbor:"1,keyasint"`
}

type pulled struct {
	Self entry   `cbor:"1,keyasint"`
	News news    `cbor:"2,keyasint"`
	Have summary `cbor:"3,keyasint"`
	// Unsure is set while the sender's roster may not be the whole cluster's.
	Unsure bool `cbor:"4,keyasint,omitempty"`
	// Awaits lists the ids of the unsure peers that the sender waits for, directly or not.
	Awaits []string `cbor:"5,keyasint,omitempty"`
}

var errSelf = errors.New("that address is this peer's own")

func (e entry) target() wire.Target { return wire.Target{Addr: e.Addr, ID: e.ID} }

// handle answers a call under m.mu, while this peer takes part in the cluster.
func handle[Req, Resp any](m *Membership, method wire.Method[Req, Resp], answer func(Req) Resp) {
	wire.Handle(m.server, method, func(_ context.Context, req Req) (resp Resp, err error) {
		m.mu.Lock()
		defer m.mu.Unlock()
		if m.gossip == nil || m.failure != nil || m.ctx.Err() != nil {
			return resp, wire.Errorf(wire.Unavailable, "the peer at %s is starting or stopping", m.self.Addr)
		}
		return answer(req), nil
	})
}

func (m *Membership) handleCalls() {
	handle(m, callIdentify, func(struct{}) entry { return m.self })
	handle(m, callCompare, func(digest uint64) comparison { return comparison{digest == m.roster.digest()} })
	handle(m, callPull, func(have summary) pulled {
		return pulled{m.self, m.newsBeyond(have), m.roster.summary(), m.unsure(), m.awaits}
	})
	handle(m, callPush, func(n news) struct{} {
		m.admitted = true
		m.merge(n, time.Now())
		return struct{}{}
	})
}

// newsBeyond returns what a peer with that summary lacks. It needs m.mu.
func (m *Membership) newsBeyond(s summary) news {
	n := m.roster.beyond(s)
	n.Alive = map[string]bool{}
	for i, e := range n.Entries {
		n.Entries[i] = e.withAges(time.Now())
		if l := m.links[e.ID]; e.ID == m.id || l != nil && l.status == Alive {
			n.Alive[e.ID] = true
		}
	}
	return n
}

// merge takes in another peer's news. It needs m.mu.
func (m *Membership) merge(n news, heard time.Time) {
	for _, e := range n.Entries {
		// A new run is alive on the sender's word, until gossip catches up.
		if old := m.roster.entries[e.ID]; n.Alive[e.ID] && e.Seq > old.Seq && e.Run != old.Run {
			l := m.link(e.ID)
			l.gossiped, l.calledAt, l.trustedUntil = false, time.Now(), time.Now().Add(trustAnswer)
			m.checkAddress(e)
		}
	}
	changed := m.roster.merge(n, heard)
	switch claim := m.roster.entries[m.id]; {
	case m.roster.facts.Forgotten[m.id]:
		m.fail(m.forgottenError())
	case claim.Seq > m.self.Seq:
		// An earlier run got further than it saved, or the data directory was copied.
		m.twin, m.self.Seq = claim, claim.Seq
		m.selfChanged()
	}
	m.publish(changed)
}

// identify asks who is at an address.
func (m *Membership) identify(to wire.Target) (entry, error) {
	ctx, cancel := context.WithTimeout(m.ctx, contactTimeout)
	defer cancel()
	return wire.Call(ctx, m.client, to, callIdentify, struct{}{})
}

// contact leaves this peer and another with the same roster, gossiping. A
// target without an id is an address to join.
func (m *Membership) contact(to wire.Target, heard func() time.Time) error {
	m.mu.Lock()
	admitted, failure, digest, peer := m.admitted, m.failure, m.roster.digest(), m.roster.entries[to.ID]
	m.mu.Unlock()
	if failure != nil {
		return failure
	}
	if !admitted || to.ID == "" {
		if err := m.seekAdmission(to); err != nil {
			return err
		}
	}

	ctx, cancel := context.WithTimeout(m.ctx, contactTimeout)
	defer cancel()
	answer, err := wire.Call(ctx, m.client, to, callCompare, digest)
	if err == nil && (!answer.Same || peer.ID == "") {
		peer, err = m.reconcile(ctx, to, heard)
	}
	if err != nil {
		return err
	}

	m.mu.Lock()
	l := m.links[peer.ID]
	lost := l != nil && !l.gossiped
	if l != nil {
		l.trustedUntil, l.displaced = time.Now().Add(trustAnswer), ""
	}
	if lost {
		m.publish(false)
	}
	m.mu.Unlock()
	if lost {
		m.joinGossip(peer)
	}
	return nil
}

// reconcile trades what each roster lacks, and returns the other peer's entry.
func (m *Membership) reconcile(ctx context.Context, to wire.Target, heard func() time.Time) (entry, error) {
	m.mu.Lock()
	have := m.roster.summary()
	m.mu.Unlock()
	p, err := wire.Call(ctx, m.client, to, callPull, have)
	if err != nil {
		return entry{}, err
	}
	m.mu.Lock()
	m.merge(p.News, heard())
	lacking, failure := m.newsBeyond(p.Have), m.failure
	m.mu.Unlock()
	if failure != nil || lacking.empty() {
		return p.Self, failure
	}
	return p.Self, m.push(ctx, to, lacking)
}

func (m *Membership) push(ctx context.Context, to wire.Target, n news) error {
	_, err := wire.Call(ctx, m.client, to, callPush, n)
	return err
}

// announce sends each change of this peer's entry straight to every live
// member. Changes that come quickly are sent as one.
func (m *Membership) announce() {
	for {
		select {
		case <-m.ctx.Done():
			return
		case <-m.announcements:
		}
		var gap time.Duration
		m.mu.Lock()
		for _, l := range m.links {
			if l.status != Alive || !m.admitted || m.failure != nil {
				continue
			}
			gap += announceGap
			if l.pushAgain = true; !l.pushing {
				l.pushing = true
				m.spawnLocked(func() { m.announceTo(l) })
			}
		}
		m.mu.Unlock()
		m.pause(gap)
	}
}

func (m *Membership) announceTo(l *link) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for l.pushAgain {
		l.pushAgain = false
		to, self := l.entry.target(), m.roster.entries[m.id].withAges(time.Now())
		m.mu.Unlock()
		ctx, cancel := context.WithTimeout(m.ctx, contactTimeout)
		_ = m.push(ctx, to, news{Entries: []entry{self}, Alive: map[string]bool{m.id: true}}) // The next comparison of rosters makes up for a loss.
		cancel()
		m.mu.Lock()
	}
	l.pushing = false
}

// spread sends news to every live member and waits until they have it. Those
// that it misses get it from the others.
func (m *Membership) spread(ctx context.Context, n news) {
	ctx, cancel := context.WithTimeout(ctx, spreadTimeout)
	defer cancel()
	var sending sync.WaitGroup
	for _, member := range m.View().Members {
		if member.Status == Alive && member.ID != m.id {
			sending.Go(func() { _ = m.push(ctx, member.Target(), n) })
		}
	}
	sending.Wait()
}
