package membership

import (
	"testing"
	"time"
)

func TestNewRunStaysAliveUntilItsTurnToBeCalled(t *testing.T) {
	c := newCluster(t)
	m := c.start(c.config("office"))
	m.mu.Lock()
	defer m.mu.Unlock()
	lastTurn := time.Now().Add(redialSoon + ticksPerRound*tick)
	e := entry{ID: "laptop-id", Run: "new", Seq: 1, Name: "laptop", Addr: m.self.Addr}
	m.merge(news{Entries: []entry{e}, Alive: map[string]bool{e.ID: true}}, time.Now())
	l := m.links[e.ID]
	if l.update(e, false, lastTurn); l.status != Alive {
		t.Errorf("a member that nobody has called is %s", l.status)
	}
}
