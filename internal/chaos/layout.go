package chaos

import (
	"slices"

	"github.com/zeebo/xxh3"
)

// A host is one peer of the cluster under test.
type host int

const (
	office host = iota
	laptop
	spare
	annex
	east
	west
	vault
	desk
	hostCount
)

// A role is how a host is first started, apart from --join.
type role struct {
	name   string
	folder string
	flags  []string
}

var roles = [hostCount]role{
	office: {"office", "contracts", []string{"--group", "legal"}},
	laptop: {"laptop", "notes", nil},
	spare:  {"spare", "", []string{"--group", "legal"}},
	annex:  {"annex", "letters", []string{"--group", "legal"}},
	east:   {"east", "share", []string{"--group", "share", "--shard", "1/2"}},
	west:   {"west", "share", []string{"--group", "share", "--shard", "2/2"}},
	vault:  {"vault", "", []string{"--replicate", "laptop", "--replicate", "share"}},
	desk:   {"desk", "", nil},
}

func (h host) String() string { return roles[h].name }

func hostNamed(name string) (host, bool) {
	i := slices.IndexFunc(roles[:], func(r role) bool { return r.name == name })
	return host(i), i >= 0
}

func allHosts() []host {
	hosts := make([]host, hostCount)
	for h := range hostCount {
		hosts[h] = h
	}
	return hosts
}

func hostsBut(left ...host) []host {
	return slices.DeleteFunc(allHosts(), func(h host) bool { return slices.Contains(left, h) })
}

// A slice is one shard of one group, with the hosts that hold it.
type slice struct {
	group, shard     string
	owners, replicas []host
}

var layout = [...]slice{
	{"legal", "", []host{office, annex}, []host{spare}},
	{"laptop", "", []host{laptop}, []host{vault}},
	{"share", "1/2", []host{east}, []host{vault}},
	{"share", "2/2", []host{west}, []host{vault}},
}

func (s slice) holders() []host { return slices.Concat(s.owners, s.replicas) }

// sliceNamed returns a place in layout, or -1.
func sliceNamed(group, shard string) int {
	return slices.IndexFunc(layout[:], func(s slice) bool { return s.group == group && s.shard == shard })
}

func sliceOwnedBy(owner host) int {
	return slices.IndexFunc(layout[:], func(s slice) bool { return slices.Contains(s.owners, owner) })
}

// shareOwner applies the rule for shards that docs/storage.md states.
func shareOwner(path string) host { return east + host(xxh3.HashString(path)%2) }
