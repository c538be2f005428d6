package peer

import (
	"cmp"

	"peersearch/membership"
	"peersearch/search"
)

const reasonNoneReady = "no member is ready yet"

// Cluster returns the members and groups as this peer knows them. It asks no other peer.
func (n *Node) Cluster() Cluster {
	s := n.current()
	cluster := Cluster{
		Self: n.Name(), Joined: s.topology.Doubt == "",
		Members: []Member{}, Groups: []Group{}, Missing: []search.Missing{},
	}
	if !cluster.Joined {
		cluster.Missing = append(cluster.Missing, search.Missing{Reason: s.topology.Doubt})
	}
	for _, member := range s.roster.Members {
		cluster.Members = append(cluster.Members, s.describeMember(member))
	}
	for i := range s.topology.Slices {
		slice := &s.topology.Slices[i]
		described := s.describeSlice(slice)
		cluster.Groups = append(cluster.Groups, described)
		if described.Problem != "" {
			cluster.Missing = append(cluster.Missing, slice.Missing(described.Problem))
		}
	}
	return cluster
}

func (s *state) describeMember(member membership.Member) Member {
	described := Member{
		Name: member.Name, Addr: member.Addr, Status: string(member.Status), Group: member.Group, Shard: member.Shard,
		Ready: member.Ready(), Self: member.ID == s.roster.Self.ID, Holdings: []Holding{},
	}
	if described.Self && s.topology.Doubt != "" {
		described.Ready = false
	}
	alive := member.Status == membership.Alive
	for _, held := range member.Holdings {
		h := Holding{
			Group: held.Group, Shard: held.Shard, Owner: held.Owner, Documents: held.Documents,
			Ready: alive && held.Ready, Behind: alive && (held.Behind || held.Busy),
		}
		if described.Self {
			h.Lag = s.lag(keyOf(held))
		}
		if keyOf(held) == (sliceKey{member.Group, member.Shard}) {
			described.Documents = held.Documents
		}
		described.Behind = described.Behind || h.Behind
		described.Holdings = append(described.Holdings, h)
	}
	return described
}

// lag counts the owners whose latest changes this peer's copy of the slice lacks.
func (s *state) lag(key sliceKey) (owners uint64) {
	h := s.holdings[key]
	if h == nil {
		return 0
	}
	applied := h.versions()
	for _, member := range s.roster.Members {
		if held, _ := member.Holding(key.group, key.shard); held.Owner && applied[member.ID] < held.Version {
			owners++
		}
	}
	return owners
}

func (s *state) describeSlice(slice *search.Slice) Group {
	described := Group{Name: slice.Group, Shard: slice.Shard, Members: []string{}}
	var lastKnown int
	shortfall := reasonNoneReady
	for _, member := range s.roster.Members {
		held, ok := member.Holding(slice.Group, slice.Shard)
		if !ok {
			continue
		}
		described.Members = append(described.Members, member.Name)
		lastKnown = max(lastKnown, held.Documents)
		switch {
		case member.Status != membership.Alive || !held.Ready:
		case held.Behind:
			shortfall = search.ReasonBehind
		default:
			described.Ready++
			described.Documents = held.Documents
		}
	}
	if described.Problem = slice.Problem(); described.Ready == 0 {
		described.Documents, described.Problem = lastKnown, cmp.Or(described.Problem, shortfall)
	}
	return described
}
