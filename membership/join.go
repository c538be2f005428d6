package membership

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"peersearch/internal/wire"
)

// origin is how this peer came, or is to come, into its cluster.
type origin struct {
	Seeds   []string `cbor:"1,keyasint,omitempty"` // the last addresses that it was told to join
	Pending bool     `cbor:"2,keyasint,omitempty"` // none of them has answered yet
	Lost    bool     `cbor:"3,keyasint,omitempty"` // the roster was damaged, and no member has replaced it
}

// adoptSeeds decides whether seeds lead to the cluster that the roster already describes.
func (m *Membership) adoptSeeds(seeds []string) {
	if len(m.roster.entries) > 1 {
		m.origin.Pending = false // A join that never succeeded does not outlive the run that was told to.
	}
	if m.oldOrigin = m.origin; len(seeds) == 0 {
		return
	}
	var familiar []string
	if m.origin.Pending = true; len(m.roster.entries) > 1 {
		familiar = slices.Clone(m.origin.Seeds)
		for id, e := range m.roster.entries {
			if id != m.id {
				familiar = append(familiar, e.Addr)
			}
		}
	}
	m.origin.Seeds = nil
	for _, seed := range seeds {
		seed = wire.WithPort(seed)
		m.origin.Seeds = append(m.origin.Seeds, seed)
		m.origin.Pending = m.origin.Pending && !slices.Contains(familiar, seed)
	}
}

// joining needs m.mu.
func (m *Membership) joining() string {
	switch {
	case m.failure != nil:
		return m.failure.Error()
	case m.origin.Pending && m.joinError != nil:
		return fmt.Sprintf("not joined yet: %v", m.joinError)
	case m.origin.Pending:
		return "not joined yet: waiting for " + strings.Join(m.origin.Seeds, " or ")
	case m.origin.Lost && len(m.links) == 0:
		return "the list of members was damaged; restart with --join and a member's address, or this peer's own if it is alone"
	case m.resyncing > 0 || m.gossip == nil && len(m.links) > 0:
		return "catching up with the other members"
	}
	return ""
}

// unsure reports whether a peer that joined this one now could miss part of the cluster. It needs m.mu.
func (m *Membership) unsure() bool {
	return m.resyncing > 0 || len(m.links) == 0 && (m.origin.Pending || m.origin.Lost)
}

// awaitSeed refuses a seed that does not know the whole cluster itself, unless it waits in turn for
// this peer: a ring of new peers that name one another is a cluster. Even then it refuses once, so
// that any other seed is heard first.
func (m *Membership) awaitSeed(seed pulled) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !seed.Unsure || !m.origin.Pending || slices.Contains(seed.Awaits, m.id) && slices.Contains(m.awaits, seed.Self.ID) {
		return nil
	}
	m.awaits = slices.Compact(slices.Sorted(slices.Values(slices.Concat(m.awaits, seed.Awaits, []string{seed.Self.ID}))))
	return fmt.Errorf("%s at %s has not joined the cluster itself; `peer status` there says why", seed.Self.Name, seed.Self.Addr)
}

// keepJoining tries the seeds until one answers, and again whenever this peer
// is cut off, since a seed's name may lead to an address that the roster lacks.
func (m *Membership) keepJoining(tried chan<- struct{}) {
	told := len(m.config.Join) > 0
	for first := true; ; first = false {
		m.mu.Lock()
		seeds, pending, cutOff := m.origin.Seeds, m.origin.Pending, len(m.links) > 0
		for _, l := range m.links {
			cutOff = cutOff && l.status != Alive
		}
		m.mu.Unlock()
		if len(seeds) > 0 && (told || pending || cutOff && !first) {
			err := m.join(seeds)
			told = told && err != nil
			m.joinEnded(err, pending || first)
		}
		if first {
			close(tried)
		}
		gap := redialLate
		if pending {
			gap = tick
		}
		if len(seeds) == 0 || !m.pause(gap) {
			return
		}
	}
}

func (m *Membership) joinEnded(err error, keyMatters bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case err == nil || m.ctx.Err() != nil:
		return
	case keyMatters && (errors.Is(err, wire.WrongKey) || errors.Is(err, wire.Version)):
		m.fail(err)
	case m.origin.Pending && m.joinError == nil && m.failure == nil:
		m.log.Warn("cannot join yet; still trying", "error", err)
	}
	m.joinError = err
	m.publish(false)
}

// join tries all seeds at once, and returns as soon as one has let this peer in.
func (m *Membership) join(seeds []string) error {
	m.place.resolveSeeds(m.ctx, seeds)
	m.followAddress()
	outcomes := make(chan error, len(seeds))
	for _, seed := range seeds {
		m.spawn(func() {
			err := m.contact(wire.Target{Addr: seed}, func() time.Time { return longAgo })
			if errors.Is(err, context.DeadlineExceeded) {
				err = fmt.Errorf("%s does not answer; check the address, that peer's --bind and the firewall", seed)
			}
			outcomes <- err
		})
	}
	var worst error
	for range seeds {
		select {
		case <-m.ctx.Done():
			return m.ctx.Err()
		case err := <-outcomes:
			switch {
			case err == nil:
				return m.joined()
			case errors.Is(err, wire.WrongKey):
				worst = err
			case !errors.Is(err, errSelf):
				worst = cmp.Or(worst, err)
			}
		}
	}
	if worst == nil { // Told to join only itself.
		return m.joined()
	}
	return worst
}

func (m *Membership) joined() error {
	m.mu.Lock()
	if m.failure == nil {
		m.origin.Pending, m.origin.Lost = false, false
		m.oldOrigin = m.origin
	}
	failure := m.failure
	m.mu.Unlock()
	_ = m.save() // A restart must not find an empty roster. If this fails, keepSaved says so and retries.
	m.mu.Lock()
	defer m.mu.Unlock()
	m.publish(true)
	m.announcements.raise()
	return failure
}

// seekAdmission reads another peer's whole roster without revealing this one,
// so a peer that turns out not to belong leaves no trace in the cluster.
func (m *Membership) seekAdmission(to wire.Target) error {
	other, err := m.identify(to)
	if err != nil {
		return err
	}
	m.admitting.Lock() // Of the members that answer, one is enough.
	defer m.admitting.Unlock()
	m.mu.Lock()
	self, member, failure := m.self, m.admitted && !m.origin.Pending, m.failure
	m.mu.Unlock()
	if other.node() == self.node() {
		return errSelf
	}
	if member || failure != nil {
		return failure
	}
	ctx, cancel := context.WithTimeout(m.ctx, contactTimeout)
	defer cancel()
	p, err := wire.Call(ctx, m.client, to, callPull, summary{})
	if err != nil {
		return err
	}

	if to.ID == "" {
		if err := m.awaitSeed(p); err != nil {
			return err
		}
	}

	var refusal error
	cluster := &View{Self: self.member(Alive), Members: []Member{self.member(Alive)}, facts: p.News.Facts}
	for _, e := range p.News.Entries {
		status := Failed
		if p.News.Alive[e.ID] {
			status = Alive
		} else if e.Left {
			status = Left
		}
		if e.ID != m.id {
			cluster.Members = append(cluster.Members, e.member(status))
		}
		if status != Alive || !rivals(self, e) {
			continue
		}
		if _, err := m.identify(e.target()); err == nil {
			refusal = m.rivalError(e)
		} else if errors.Is(err, context.DeadlineExceeded) {
			return fmt.Errorf("waiting to see whether the silent peer named %s at %s has stopped", e.Name, e.Addr)
		}
	}
	sortMembers(cluster.Members)
	if refusal == nil && m.config.Admit != nil && !cluster.Forgotten(m.id) {
		refusal = m.config.Admit(cluster)
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case cluster.Forgotten(m.id):
		m.merge(news{Facts: facts{Forgotten: map[string]bool{m.id: true}}}, longAgo)
	case refusal != nil:
		m.fail(refusal)
	case m.failure == nil:
		m.admitted = true
	}
	return m.failure
}

// rivals reports whether other, if it is running, has self's name or id.
func rivals(self, other entry) bool {
	return (other.Name == self.Name || other.ID == self.ID) && other.Addr != self.Addr && other.node() != self.node()
}

func (m *Membership) rivalError(rival entry) error {
	if rival.ID == m.id {
		return fmt.Errorf("%w (%s at %s); start this peer with an empty --data-dir", ErrCopied, rival.Name, rival.Addr)
	}
	return fmt.Errorf("%w: a peer named %q is already running at %s; choose another with --name", ErrNameTaken, rival.Name, rival.Addr)
}

func (m *Membership) forgottenError() error {
	return fmt.Errorf("%w (`peer forget`); to join as a new member, delete %s or give another --data-dir, and start it with --join", ErrForgotten, m.config.Dir)
}

// checkRivals settles what admission cannot see, such as namesakes that joined
// on two sides of a partition: the later to start gives way. It needs m.mu.
func (m *Membership) checkRivals() {
	suspects := []entry{m.twin}
	m.twin = entry{}
	for _, l := range m.links {
		if l.status == Alive && l.entry.Name == m.self.Name {
			suspects = append(suspects, l.entry)
		}
	}
	self := m.self
	for _, e := range suspects {
		if e.Seq == 0 || !rivals(self, e) || cmp.Or(cmp.Compare(e.Started, self.Started), cmp.Compare(e.Run, self.Run)) > 0 {
			continue
		}
		m.spawnLocked(func() {
			if now, err := m.identify(e.target()); err == nil && now.node() == e.node() {
				m.mu.Lock()
				defer m.mu.Unlock()
				m.fail(m.rivalError(e))
			}
		})
	}
}
