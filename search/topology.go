package search

// Reasons for which a slice is missing.
const (
	ReasonNoLiveMember = "no live member"
	ReasonNoHolder     = "no peer holds this shard"
	ReasonTimeout      = "no member answered in time"
	ReasonBehind       = "behind: the latest changes are not searchable yet"
	ReasonUnsteady     = "its members kept changing during the query"
)

// Topology is what a peer knows of the cluster at one moment. It is not changed once handed out.
type Topology struct {
	// Slices is ordered by group and shard.
	Slices []Slice
	// Doubt, if set, says why this knowledge cannot be trusted to be whole.
	Doubt string
}

// Slice is one shard of one group.
type Slice struct {
	Group, Shard string
	// Members are the live ones.
	Members []Member
	// Stopped names the peers that hold it and are not alive, and StoppedOwners those with folders.
	Stopped, StoppedOwners []string
	// Needs gives, by owner, the manifest version without which an answer is behind.
	Needs map[string]uint64
	// Flaw, if set, says why no member's answer is whole, such as changes that an owner has not published.
	Flaw string
}

// Member is a live peer's copy of a slice. Exactly one of Local and Remote is set.
type Member struct {
	Name string
	// Ready is only a hint for whom to ask first. What counts is the member's reply.
	Ready  bool
	Local  *Holder
	Remote *Remote
}

// Lacks reports whether a copy that has applied these manifest versions is behind.
func (s *Slice) Lacks(versions map[string]uint64) bool {
	for owner, version := range s.Needs {
		if versions[owner] < version {
			return true
		}
	}
	return false
}

// Problem says why the slice is known not to give a whole answer, without asking any member.
func (s *Slice) Problem() string {
	switch {
	case len(s.Members) == 0 && len(s.Stopped) == 0:
		return ReasonNoHolder
	case len(s.Members) == 0:
		return ReasonNoLiveMember
	}
	return s.Flaw
}

// Missing describes the slice as missing, for its Problem or because its members are lacking. It
// offers the peers that it may be waiting for in vain.
func (s *Slice) Missing(reason string) Missing {
	missing := Missing{Group: s.Group, Shard: s.Shard, Reason: reason, Forget: s.StoppedOwners}
	if len(s.Members) == 0 {
		missing.Forget = s.Stopped
	}
	return missing
}

// shortfall says why a view cannot give a whole answer where another member's might.
func (s *Slice) shortfall(about *About) string {
	switch {
	case about.Gap != "":
		return about.Gap
	case about.Behind && s.Flaw == "", s.Lacks(about.Versions):
		return ReasonBehind
	}
	return ""
}
