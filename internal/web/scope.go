package web

import (
	"slices"

	"peersearch/internal/api"
	"peersearch/search"
)

// A limited token sees the cluster as if it had no other groups. Peers are rebuilt field by field,
// rather than blanked, so that a field added later stays hidden until it is named here.

func limited(scope search.Scope) bool { return len(scope) > 0 }

func clusterWithin(scope search.Scope, all api.Cluster) api.Cluster {
	if !limited(scope) {
		return all
	}
	seen := api.Cluster{
		Joined:  all.Joined,
		Members: []api.Member{},
		Groups:  keep(all.Groups, func(g api.Group) bool { return scope.Allows(g.Name) }),
		Missing: keep(all.Missing, func(m search.Missing) bool { return m.Group == "" || scope.Allows(m.Group) }),
	}
	for _, member := range all.Members {
		holdings := holdingsWithin(scope, member.Holdings)
		if len(holdings) == 0 {
			continue // even its name, which is by default its group's
		}
		visible := api.Member{
			Name: member.Name, Addr: member.Addr, Status: member.Status, Self: member.Self, Holdings: holdings,
			Ready:  member.Status == api.Alive && allReady(holdings),
			Behind: anyBehind(holdings),
		}
		if scope.Allows(member.Group) {
			visible.Group, visible.Shard, visible.Documents = member.Group, member.Shard, member.Documents
		}
		if member.Self {
			seen.Self = all.Self
		}
		seen.Members = append(seen.Members, visible)
	}
	return seen
}

func statusWithin(scope search.Scope, all api.Status) api.Status {
	if !limited(scope) {
		return all
	}
	holdings := holdingsWithin(scope, all.Holdings)
	seen := api.Status{
		Joined: all.Joined, Ready: all.Joined && allReady(holdings), Holdings: holdings,
		Folders: []api.Folder{}, Skipped: []api.Skipped{}, Problems: []string{},
	}
	seen.Idle = seen.Ready && !anyBehind(holdings)
	if len(holdings) == 0 {
		return seen
	}
	seen.Name, seen.Addr = all.Name, all.Addr
	for _, holding := range holdings {
		seen.Documents += holding.Documents
	}
	if scope.Allows(all.Group) { // folders and their files belong to the peer's own group
		seen.Group, seen.Shard, seen.Folders = all.Group, all.Shard, all.Folders
		seen.Skipped, seen.SkippedTotal = all.Skipped, all.SkippedTotal
	}
	if len(holdings) == len(all.Holdings) { // these are summed over every holding
		seen.Idle, seen.Progress = all.Idle, all.Progress
	}
	return seen
}

func holdingsWithin(scope search.Scope, all []api.Holding) []api.Holding {
	return keep(all, func(h api.Holding) bool { return scope.Allows(h.Group) })
}

func allReady(holdings []api.Holding) bool {
	return !slices.ContainsFunc(holdings, func(h api.Holding) bool { return !h.Ready })
}

func anyBehind(holdings []api.Holding) bool {
	return slices.ContainsFunc(holdings, func(h api.Holding) bool { return h.Behind })
}

// keep returns a new list, never nil, of the wanted items.
func keep[T any](items []T, wanted func(T) bool) []T {
	return slices.DeleteFunc(append([]T{}, items...), func(item T) bool { return !wanted(item) })
}
