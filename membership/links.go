package membership

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"peersearch/internal/wire"
)

// link is what this peer alone knows of another. A member is alive if gossip
// says so or if it has just answered a call, so gossip's word that it has
// failed stands only once a direct call has failed too.
type link struct {
	entry        entry
	status       Status
	gossiped     bool   // gossip takes it to be alive
	displaced    string // the run at whose address another peer has answered, whatever gossip still says
	trustedUntil time.Time
	lostAt       time.Time
	calledAt     time.Time
	calling      bool // a comparison of rosters is under way
	pushing      bool // an announcement is under way
	pushAgain    bool
	complaint    string // the last that was logged
}

func (l *link) update(e entry, gossiped bool, now time.Time) {
	if l.gossiped && !gossiped {
		l.trustedUntil, l.calledAt, l.lostAt = now.Add(trustFor), longAgo, now
	}
	l.entry, l.gossiped = e, gossiped
	switch {
	case e.Left:
		l.status = Left
	case gossiped || now.Before(l.trustedUntil):
		l.status = Alive
	default:
		l.status = Failed
	}
}

// needsRedial reports whether gossip has lost the member, or only gossip knows it.
func (l *link) needsRedial() bool {
	now, gap := time.Now(), redialLate
	if l.status == Alive || now.Sub(l.lostAt) < recentLoss {
		gap = redialSoon
	}
	return (!l.gossiped || l.entry.Seq == 0) && now.Sub(l.calledAt) >= gap
}

// link needs m.mu.
func (m *Membership) link(id string) *link {
	if m.links[id] == nil {
		m.links[id] = &link{lostAt: time.Now(), calledAt: time.Now()}
	}
	return m.links[id]
}

// updateLinks brings the links into line with the roster and gossip. It needs m.mu.
func (m *Membership) updateLinks() {
	now, nodes := time.Now(), m.gossip.alive()
	entries := union(m.roster.entries, nil)
	for name, node := range nodes {
		if id, _, _ := strings.Cut(name, "/"); entries[id].Seq == 0 && !m.roster.facts.Forgotten[id] {
			entries[id] = sketch(node)
		}
	}
	delete(entries, m.id)
	for id, e := range entries {
		l := m.link(id)
		was := l.status
		_, gossiped := nodes[e.node()]
		if l.update(e, gossiped && l.displaced != e.Run, now); l.status != was && (was != "" || l.status == Alive) {
			m.log.Info("member "+string(l.status), "member", e.Name, "addr", e.Addr)
		}
	}
	for id := range m.links {
		if _, listed := entries[id]; !listed {
			delete(m.links, id)
		}
	}
}

// publish makes a new View if anything has changed. It needs m.mu.
func (m *Membership) publish(rosterChanged bool) {
	m.updateLinks()
	self := m.self
	if e, ok := m.roster.entries[m.id]; ok {
		self = e // with the times at which its versions were heard
	}
	v := &View{Self: self.member(Alive), Joining: m.joining(), facts: m.roster.facts, changed: make(chan struct{})}
	v.Members = append(make([]Member, 0, len(m.links)+1), v.Self)
	for _, l := range m.links {
		v.Members = append(v.Members, l.entry.member(l.status))
	}
	sortMembers(v.Members)

	old := m.view.Load()
	if rosterChanged {
		m.saves.raise()
	} else if v.Joining == old.Joining && slices.EqualFunc(v.Members, old.Members, func(a, b Member) bool {
		return a.ID == b.ID && a.Status == b.Status && a.Ready() == b.Ready()
	}) {
		return
	}
	if m.view.Store(v); old != nil {
		close(old.changed)
	}
}

func sortMembers(members []Member) {
	slices.SortFunc(members, func(a, b Member) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.ID, b.ID)) })
}

// watchLinks follows gossip, redials lost members and compares rosters with live ones.
func (m *Membership) watchLinks() {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	budget := 0
	for {
		select {
		case <-m.ctx.Done():
			return
		case <-m.gossipEvents:
			m.mu.Lock()
			m.publish(false)
		case <-ticker.C:
			m.mu.Lock()
			m.publish(false)
			m.compareWithNext()
			m.checkRivals()
			budget = max(minRedials, len(m.links)/ticksPerRound+1)
		}
		budget -= m.redial(budget)
		m.mu.Unlock()
	}
}

// idleLinks returns the links that want, the longest uncalled first. It needs m.mu.
func (m *Membership) idleLinks(want func(*link) bool) (links []*link) {
	for _, l := range m.links {
		if !l.calling && want(l) {
			links = append(links, l)
		}
	}
	slices.SortFunc(links, func(a, b *link) int { return a.calledAt.Compare(b.calledAt) })
	return links
}

// compareWithNext gives the live members their turns. It needs m.mu.
func (m *Membership) compareWithNext() {
	if links := m.idleLinks(func(l *link) bool { return l.status == Alive }); len(links) > 0 {
		m.call(links[0])
	}
}

// redial calls up to budget lost members, and returns how many. It needs m.mu.
func (m *Membership) redial(budget int) int {
	links := m.idleLinks((*link).needsRedial)
	links = links[:min(budget, len(links))]
	for _, l := range links {
		m.call(l)
	}
	return len(links)
}

// call compares rosters with a member in the background. It needs m.mu.
func (m *Membership) call(l *link) {
	l.calling, l.calledAt = true, time.Now()
	e := l.entry
	m.spawnLocked(func() {
		_ = m.reach(e, time.Now)
		m.mu.Lock()
		defer m.mu.Unlock()
		l.calling = false
	})
}

// reach contacts a member, and records the outcome in its link.
func (m *Membership) reach(e entry, heard func() time.Time) error {
	err := m.contact(e.target(), heard)
	if errors.Is(err, wire.WrongPeer) {
		m.adoptSuccessor(e)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	l := m.links[e.ID]
	if err == nil || l == nil || l.entry.Run != e.Run || m.ctx.Err() != nil {
		return err
	}
	l.trustedUntil = longAgo
	if errors.Is(err, wire.WrongPeer) {
		l.displaced, l.gossiped = e.Run, false
	}
	if (errors.Is(err, wire.WrongKey) || errors.Is(err, wire.Version)) && l.complaint != err.Error() {
		l.complaint = err.Error()
		m.log.Warn("cannot talk to a member", "member", e.Name, "error", err)
	}
	m.publish(false)
	return err
}

// checkAddress calls any live member whose address a new run has taken, such as its own former
// self after a wipe. Gossip would need seconds to notice that it is gone. It needs m.mu.
func (m *Membership) checkAddress(newcomer entry) {
	for _, l := range m.idleLinks(func(l *link) bool { return l.status == Alive }) {
		if l.entry.Addr == newcomer.Addr && l.entry.ID != newcomer.ID {
			m.call(l)
		}
	}
}

// adoptSuccessor links up with a member that has come back, under its old name
// and address, with an empty data directory. If it was the cluster's first peer
// it has no --join, and would otherwise take itself for the whole cluster.
func (m *Membership) adoptSuccessor(old entry) {
	now, err := m.identify(wire.Target{Addr: old.Addr})
	if _, known := m.View().Member(now.ID); err == nil && !known && now.Name == old.Name && !now.Temp {
		_ = m.contact(wire.Target{Addr: old.Addr, ID: now.ID}, time.Now)
	}
}

// Resync compares rosters with the members now, for a peer that has been
// asleep. What it learns counts as always known. Until it is done, which is
// soon after the first answer, View.Joining says so.
func (m *Membership) Resync(ctx context.Context) { waitFor(ctx, m.resync()) }

func (m *Membership) resync() <-chan struct{} {
	m.mu.Lock()
	defer m.mu.Unlock()
	done := make(chan struct{})
	count := len(m.links)
	if count == 0 || m.gossip == nil || m.ctx.Err() != nil {
		close(done)
		return done
	}
	m.resyncing++
	outcomes := make(chan error, count)
	for _, l := range m.links {
		l.calledAt = time.Now()
		e := l.entry
		m.spawnLocked(func() { outcomes <- m.reach(e, func() time.Time { return longAgo }) })
	}
	m.publish(false)
	m.spawnLocked(func() {
		defer close(done)
		var grace <-chan time.Time
		for count > 0 {
			select {
			case err := <-outcomes:
				if count--; err == nil && grace == nil {
					grace = time.After(resyncGrace)
				}
			case <-grace:
				count = 0
			}
		}
		m.mu.Lock()
		defer m.mu.Unlock()
		m.resyncing--
		m.publish(false)
	})
	return done
}
