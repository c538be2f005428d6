package peer

import (
	"context"
	"maps"
	"slices"
	"time"

	"peersearch/internal/group"
	"peersearch/internal/wire"
	"peersearch/membership"
	"peersearch/search"
)

// copyAllowance is how long members have to copy a change, from when its owner noticed it, before
// their answers count as behind. With a heartbeat it stays under the 2 s that "complete" promises.
const copyAllowance = 1500 * time.Millisecond

const (
	reasonShardConflict = "its members disagree on the number of shards"
	doubtStarting       = "this peer is still starting"
)

// A state is everything that queries and reports read, from one moment. It is never changed.
type state struct {
	roster   *membership.View
	holdings map[sliceKey]*holding
	topology *search.Topology
	slices   map[sliceKey]*search.Slice
	// ripening is true while a change has been heard of that answers do not yet need.
	ripening bool
}

// newState needs the follower's lock.
func (n *Node) newState(roster *membership.View) *state {
	s := &state{
		roster: roster, holdings: n.holdings,
		topology: &search.Topology{Doubt: roster.Joining}, slices: map[sliceKey]*search.Slice{},
	}
	if !n.admitted.Load() {
		s.topology.Doubt = doubtStarting
	}
	s.layOut()
	remotes := map[wire.Target]*search.Remote{}
	due := time.Now().Add(-copyAllowance)
	for _, member := range roster.Members {
		for _, held := range member.Holdings {
			slice := s.slices[keyOf(held)]
			if held.Owner {
				slice.Needs[member.ID] = held.VersionHeardBy(due)
				s.ripening = s.ripening || slice.Needs[member.ID] != held.Version
			}
			if member.Status != membership.Alive {
				addStopped(slice, member.Name, held.Owner)
				continue
			}
			if held.Busy && slice.Flaw == "" {
				slice.Flaw = search.ReasonBehind
			}
			live := search.Member{Name: member.Name, Ready: held.Ready}
			if member.ID != roster.Self.ID {
				live.Remote = n.remote(member.Target())
				remotes[member.Target()] = live.Remote
			} else if h := n.holdings[keyOf(held)]; h != nil {
				live.Local = h.holder
			} else {
				continue
			}
			slice.Members = append(slice.Members, live)
		}
	}
	n.remotes = remotes
	return s
}

// layOut lists every slice that a peer holds, and their sibling shards even if none does.
func (s *state) layOut() {
	keys := map[sliceKey]bool{}
	counts, conflicts := map[string]int{}, map[string]bool{}
	for _, member := range s.roster.Members {
		for _, held := range member.Holdings {
			keys[keyOf(held)] = true
			count := keyOf(held).split().Count
			if known, ok := counts[held.Group]; ok && known != count {
				conflicts[held.Group] = true
			}
			counts[held.Group] = count
			for i := range count {
				keys[sliceKey{held.Group, shardName(group.Shard{Index: i + 1, Count: count})}] = true
			}
		}
	}
	s.topology.Slices = make([]search.Slice, len(keys))
	for i, key := range slices.SortedFunc(maps.Keys(keys), sliceKey.compare) {
		slice := &s.topology.Slices[i]
		*slice = search.Slice{Group: key.group, Shard: key.shard, Needs: map[string]uint64{}}
		if conflicts[key.group] { // Both sides of a partition can admit their own count.
			slice.Flaw = reasonShardConflict
		}
		s.slices[key] = slice
	}
}

func addStopped(slice *search.Slice, name string, owner bool) {
	if !slices.Contains(slice.Stopped, name) {
		slice.Stopped = append(slice.Stopped, name)
	}
	if owner && !slices.Contains(slice.StoppedOwners, name) {
		slice.StoppedOwners = append(slice.StoppedOwners, name)
	}
}

// remote keeps one search.Remote for each live peer, since it holds the peer's latencies.
func (n *Node) remote(target wire.Target) *search.Remote {
	if n.remotes[target] == nil {
		client := n.members.Client()
		n.remotes[target] = search.NewRemote(func(ctx context.Context, ask *search.Ask) (*search.Reply, error) {
			return wire.Call(ctx, client, target, callAsk, ask)
		})
	}
	return n.remotes[target]
}
