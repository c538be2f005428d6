// Package api holds the plain values that a peer gives to the command line and the web page.
// Their lists are never nil, so JSON shows [] rather than null.
package api

import (
	"time"

	"peersearch/search"
)

// The values of Member.Status.
const (
	Alive  = "alive"
	Failed = "failed"
	Left   = "left"
)

// Member is one known peer. Group, Shard and Documents are those of its own group.
type Member struct {
	Name   string `json:"name"`
	Addr   string `json:"addr"`
	Status string `json:"status"`
	Group  string `json:"group"`
	Shard  string `json:"shard"`
	// Ready is true when the peer is alive and can answer for everything that it holds.
	Ready     bool `json:"ready"`
	Documents int  `json:"documents"`
	// Behind is true when any of its holdings is.
	Behind bool `json:"behind"`
	// Self marks the peer that was asked.
	Self bool `json:"self,omitempty"`
	// Holdings lists its own group and those that it replicates.
	Holdings []Holding `json:"holdings"`
}

// Holding is one shard of one group on one peer.
type Holding struct {
	Group string `json:"group"`
	Shard string `json:"shard"`
	// Owner is true when the peer has folders in the group, and false for a pure replica.
	Owner bool `json:"owner"`
	Ready bool `json:"ready"`
	// Behind is true while it is known to lack changes of its group.
	Behind bool `json:"behind"`
	// Lag counts the owners whose latest changes it lacks. Only the peer that was asked knows its own.
	Lag       uint64 `json:"lag"`
	Documents int    `json:"documents"`
}

// Cluster is the picture of the cluster from one peer.
type Cluster struct {
	// Self is the name of the peer that was asked.
	Self string `json:"self"`
	// Joined is false while that peer was told to join and has not yet.
	Joined  bool     `json:"joined"`
	Members []Member `json:"members"`
	Groups  []Group  `json:"groups"`
	// Missing lists the groups that cannot give a whole answer.
	Missing []search.Missing `json:"missing"`
}

// Group is one shard of one group, across the cluster.
type Group struct {
	Name  string `json:"name"`
	Shard string `json:"shard"`
	// Members names every peer that holds it, alive or not.
	Members []string `json:"members"`
	// Ready counts the members that are alive, ready and current. 1 means that there is no spare.
	Ready     int `json:"ready"`
	Documents int `json:"documents"`
	// Problem says why it cannot give a whole answer, and is empty if it can.
	Problem string `json:"problem,omitempty"`
}

// Status describes one peer.
type Status struct {
	Name  string `json:"name"`
	Group string `json:"group"`
	Shard string `json:"shard"`
	Addr  string `json:"addr"`
	// URL is the web page's, or empty if it is off.
	URL     string `json:"url,omitempty"`
	DataDir string `json:"data_dir,omitempty"`
	// Joined is false while the peer was told to join and has not yet.
	Joined bool `json:"joined"`
	// Ready is true once it has joined and can answer for everything that it holds.
	Ready bool `json:"ready"`
	// Idle is true when it is ready and has no work queued.
	Idle bool `json:"idle"`
	// Documents and Progress are summed over Holdings.
	Documents int       `json:"documents"`
	Progress  Progress  `json:"progress"`
	Holdings  []Holding `json:"holdings"`
	Folders   []Folder  `json:"folders"`
	Skipped   []Skipped `json:"skipped"`
	// SkippedTotal counts the skipped files, also where Skipped lists only the first.
	SkippedTotal int `json:"skipped_total"`
	// Problems lists faults that need a person, such as a full disk.
	Problems []string `json:"problems"`
	// MemoryBytes is resident memory where the system tells it, else what Go holds.
	MemoryBytes uint64    `json:"memory_bytes"`
	Started     time.Time `json:"started"`
}

// Progress counts the files of the work under way. Total may still grow, and is 0 when idle.
type Progress struct {
	Done  int `json:"done"`
	Total int `json:"total"`
}

// Folder is one --dir.
type Folder struct {
	Path   string `json:"path"`
	Online bool   `json:"online"`
}

// Skipped is a file whose text is not in the index, or not all of it.
type Skipped struct {
	File   string `json:"file"`
	Reason string `json:"reason"`
}

// Forgetting says what goes, or went, with a retired peer.
type Forgetting struct {
	Name   string `json:"name"`
	Status string `json:"status"`
	// Losses has an entry for each group in which the peer had folders or was the last member.
	Losses []Loss `json:"losses"`
	// Done is false for a preview.
	Done bool `json:"done"`
}

// Loss counts the documents that only a retired peer's folders held.
type Loss struct {
	Group     string `json:"group"`
	Shard     string `json:"shard"`
	Documents int    `json:"documents"`
	// Exact is false when no live member could count them; Documents is then the most there can be.
	Exact bool `json:"exact"`
	// LastMember is true when no other peer holds the group.
	LastMember bool `json:"last_member"`
}

// Token describes a named search-only token.
type Token struct {
	Name string `json:"name"`
	// Groups are the ones that it sees; empty means all.
	Groups  []string  `json:"groups"`
	Created time.Time `json:"created,omitzero"`
	// Secret is the bearer token. A list leaves it out.
	Secret string `json:"token,omitempty"`
}
