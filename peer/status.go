package peer

import (
	"context"
	"fmt"
	"maps"
	"os"
	"runtime/metrics"
	"slices"

	"peersearch/internal/wire"
	"peersearch/membership"
	"peersearch/search"
)

// Status describes this peer.
func (n *Node) Status() Status { return n.status(-1) }

// Ready reports whether the peer has joined and can answer for everything that it holds.
func (n *Node) Ready() bool {
	s := n.current()
	return s.topology.Doubt == "" && s.roster.Self.Ready()
}

// MemberStatus describes the named live peer, or this one if name is empty. It lists at most
// maxSkipped skipped files, or all if that is negative.
func (n *Node) MemberStatus(ctx context.Context, name string, maxSkipped int) (Status, error) {
	if name == "" || name == n.Name() {
		return n.status(maxSkipped), nil
	}
	named := n.members.View().Named(name)
	if len(named) == 0 {
		return Status{}, unknownPeer(name)
	}
	live := slices.IndexFunc(named, func(m membership.Member) bool { return m.Status == membership.Alive })
	if live < 0 {
		return Status{}, fmt.Errorf("%s is not running", name)
	}
	ctx, cancel := context.WithTimeout(ctx, n.settings.Timeout)
	defer cancel()
	return wire.Call(ctx, n.members.Client(), named[live].Target(), callStatus, statusRequest{MaxSkipped: maxSkipped})
}

func unknownPeer(name string) error {
	return &search.InvalidError{Message: fmt.Sprintf("no peer is called %q; `peer members` lists the names", name)}
}

func (n *Node) status(maxSkipped int) Status {
	s := n.current()
	self := s.describeMember(s.roster.Self)
	status := Status{
		Name: n.Name(), Group: self.Group, Shard: self.Shard, Addr: n.Addr(), URL: n.URL(), DataDir: n.dir.path,
		Joined: s.topology.Doubt == "", Ready: self.Ready, Idle: self.Ready && !self.Behind, Holdings: self.Holdings,
		Folders: []Folder{}, Skipped: []Skipped{}, Problems: []string{},
		MemoryBytes: memoryBytes(), Started: n.started,
	}
	if !status.Joined {
		status.Problems = append(status.Problems, s.topology.Doubt)
	}
	for _, key := range slices.SortedFunc(maps.Keys(s.holdings), sliceKey.compare) {
		s.holdings[key].report(&status)
	}
	if status.SkippedTotal = len(status.Skipped); maxSkipped >= 0 {
		status.Skipped = status.Skipped[:min(maxSkipped, len(status.Skipped))]
	}
	return status
}

// report adds the holding to the status.
func (h *holding) report(status *Status) {
	state := h.group.State()
	status.Idle = status.Idle && state.Idle
	status.Documents += state.Documents
	status.Progress.Done += state.Done
	status.Progress.Total += state.Total
	if state.Gap != "" && status.Joined {
		status.Problems = append(status.Problems, h.key.String()+": "+state.Gap)
	}
	if state.Unsaved != "" {
		status.Problems = append(status.Problems, h.key.String()+": cannot write to the data directory: "+state.Unsaved)
	}
	for _, folder := range state.Folders {
		status.Folders = append(status.Folders, Folder{Path: folder.Path, Online: folder.Online})
		if !folder.Online && folder.Reason != "" {
			status.Problems = append(status.Problems, folder.Path+" is offline: "+folder.Reason)
		}
	}
	for _, skipped := range h.group.Skipped() {
		status.Skipped = append(status.Skipped, Skipped{File: skipped.File, Reason: skipped.Reason})
	}
}

// memoryBytes is the resident size, which counts the mapped index, on systems with /proc.
func memoryBytes() uint64 {
	var size, resident uint64
	if statm, err := os.ReadFile("/proc/self/statm"); err == nil {
		if _, err := fmt.Sscan(string(statm), &size, &resident); err == nil {
			return resident * uint64(os.Getpagesize())
		}
	}
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64() - samples[1].Value.Uint64()
}
