package peer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"peersearch/internal/wire"
	"peersearch/membership"
	"peersearch/search"
)

const (
	heartbeat = 200 * time.Millisecond
	// A longer gap between heartbeats means that the process was frozen or the machine asleep.
	stallLimit = time.Second
	// resyncWait is the longest that queries are held after a stall.
	resyncWait = 500 * time.Millisecond
	// namesakeGrace is how long an old id must have been superseded, everywhere, before it is forgotten.
	namesakeGrace = 3 * time.Second
)

// The follower keeps the roster, the held slices and the published state in step with one another.
type follower struct {
	pokes chan struct{}
	// admitted is set once the cluster has not refused this peer. Before that, nothing is copied.
	admitted atomic.Bool
	// lastBeat is wall-clock time, because the monotonic clock stands still in a suspended machine.
	lastBeat   atomic.Int64
	catchingUp sync.Mutex

	mu       sync.Mutex
	holdings map[sliceKey]*holding
	remotes  map[wire.Target]*search.Remote
	awaited  map[string]bool // groups to replicate that the user was told nobody holds

	superseded map[string]time.Time // by id, since when; only follow touches it
}

func (f *follower) initFollower() {
	f.pokes = make(chan struct{}, 1)
	f.holdings, f.remotes, f.awaited = map[sliceKey]*holding{}, map[wire.Target]*search.Remote{}, map[string]bool{}
}

func (f *follower) poke() {
	select {
	case f.pokes <- struct{}{}:
	default:
	}
}

func (n *Node) follow() {
	ticker := time.NewTicker(heartbeat)
	defer ticker.Stop()
	n.lastBeat.Store(time.Now().UnixNano())
	for {
		select {
		case <-n.running.Done():
			return
		case err := <-n.members.Fatal():
			n.expelled(err)
			return
		case <-n.state.Load().roster.Changed():
		case <-n.pokes:
		case <-ticker.C:
			s := n.current()
			n.lastBeat.Store(time.Now().UnixNano())
			n.forgetNamesakes(s)
			if !s.ripening {
				continue
			}
		}
		n.refresh()
	}
}

// current returns the state. After a stall it first catches up with the cluster, since a stale
// replica would otherwise pass its answers for complete.
func (n *Node) current() *state {
	if n.stalled() {
		n.catchingUp.Lock()
		defer n.catchingUp.Unlock()
		if n.stalled() {
			ctx, cancel := context.WithTimeout(n.running, resyncWait)
			defer cancel()
			n.members.Resync(ctx)
			n.refresh()
			n.lastBeat.Store(time.Now().UnixNano())
		}
	}
	return n.state.Load()
}

func (f *follower) stalled() bool {
	last := f.lastBeat.Load()
	return last != 0 && time.Now().UnixNano()-last > int64(stallLimit)
}

// refresh tells the slices of the roster and the roster of the slices, and publishes a new state.
func (n *Node) refresh() {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.running.Err() != nil {
		return
	}
	roster := n.members.View()
	if n.admitted.Load() {
		n.openReplicas(roster)
		for _, h := range n.holdings {
			h.group.SetRoster(h.roster(roster))
			n.introduce(h, roster)
		}
	}
	n.announce()
	latest := n.members.View()
	if latest != roster {
		n.poke() // The slices have not seen this one.
	}
	n.state.Store(n.newState(latest))
}

// announce needs the follower's lock.
func (n *Node) announce() {
	var announcements []membership.Holding
	for _, key := range slices.SortedFunc(maps.Keys(n.holdings), sliceKey.compare) {
		announcements = append(announcements, n.holdings[key].announcement())
	}
	n.members.SetHoldings(announcements)
}

// admit sees the cluster before the cluster hears of this peer. It opens the replicas now, since a
// peer that announced none would pass for ready.
func (n *Node) admit(cluster *membership.View) error {
	if err := checkShardCount(n.settings.ownSlice(), cluster); err != nil {
		return err
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.running.Err() == nil {
		n.openReplicas(cluster)
		n.announce()
	}
	return nil
}

// expelled ends a peer that the cluster refuses after its start. A group that came from a taken
// name is not remembered, or the peer would come back under another name in its namesake's group.
func (n *Node) expelled(err error) {
	if errors.Is(err, membership.ErrNameTaken) && !n.settings.GroupChosen {
		ungrouped := n.settings
		ungrouped.Group = ""
		err = errors.Join(err, n.dir.saveSettings(&ungrouped))
	}
	n.fail(err)
}

// openReplicas opens the slices of the groups to replicate, as they become known.
func (n *Node) openReplicas(roster *membership.View) {
	for _, name := range n.settings.Replicate {
		known := false
		for _, member := range roster.Members {
			for _, held := range member.Holdings {
				if held.Group != name {
					continue
				}
				known = true
				if err := n.openSlice(keyOf(held)); err != nil {
					n.fail(err)
				}
			}
		}
		if !known && roster.Joining == "" && !n.awaited[name] {
			n.awaited[name] = true
			n.notify(fmt.Sprintf("No peer holds the group %s yet; it will be copied once one does.", name))
		}
	}
}

// introduce says whose documents this peer will copy, and who will copy its own, once for each member.
func (n *Node) introduce(h *holding, roster *membership.View) {
	var owners, copiers []string
	for _, member := range roster.Members {
		held, ok := member.Holding(h.key.group, h.key.shard)
		if !ok || member.ID == roster.Self.ID || h.introduced[member.ID] {
			continue
		}
		h.introduced[member.ID] = true
		if held.Owner {
			owners = append(owners, member.Name)
		}
		if h.key == n.settings.ownSlice() && len(n.settings.Dirs) > 0 && member.Name != n.Name() {
			copiers = append(copiers, member.Name)
		}
	}
	if len(owners) > 0 {
		n.notify(fmt.Sprintf("Group %s: this peer will copy the documents of %s.", h.key, strings.Join(owners, ", ")))
	}
	if len(copiers) > 0 {
		n.notify(fmt.Sprintf("Group %s: %s will copy this peer's documents.", h.key, strings.Join(copiers, ", ")))
	}
}

// forgetNamesakes retires the ids that this peer had before its data directory was wiped, once
// nothing would go with them.
func (n *Node) forgetNamesakes(s *state) {
	var superseded map[string]time.Time
	for _, old := range s.roster.Members {
		if old.Name != n.Name() || old.Status == membership.Alive || !s.supersedes(old) {
			continue
		}
		since, known := n.superseded[old.ID]
		if !known {
			since = time.Now()
		}
		if time.Since(since) < namesakeGrace {
			if superseded == nil {
				superseded = map[string]time.Time{}
			}
			superseded[old.ID] = since
			continue
		}
		n.workers.Go(func() {
			ctx, cancel := context.WithTimeout(n.running, namesakeGrace)
			defer cancel()
			if err := n.members.Forget(ctx, old.ID); err != nil {
				n.log.Debug("forget this peer's old id", "error", err)
			}
		})
	}
	n.superseded = superseded
}

// supersedes reports whether this peer holds all that old held, has read all its folders anew, and
// has passed them on to the live members.
func (s *state) supersedes(old membership.Member) bool {
	for _, was := range old.Holdings {
		h := s.holdings[keyOf(was)]
		if h == nil || was.Owner && h.versions()[old.ID] != math.MaxUint64 {
			return false
		}
		for _, member := range s.roster.Members {
			held, ok := member.Holding(was.Group, was.Shard)
			if ok && member.Status == membership.Alive && (!held.Ready || held.Behind) {
				return false
			}
		}
	}
	return true
}
