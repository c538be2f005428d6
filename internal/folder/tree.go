package folder

import (
	"cmp"
	"slices"
	"strings"
)

// node is a directory as it was last reported.
type node struct {
	parent *node
	path   string
	files  map[string]Stamp
	dirs   map[string]*node

	volume  volume
	site    site
	remote  bool
	private bool  // it is, or lies in, a data directory
	outage  error // why it could not be listed
	removed bool  // from the tree
}

func (n *node) child(name string) *node {
	child := n.dirs[name]
	if child == nil {
		if n.dirs == nil {
			n.dirs = map[string]*node{}
		}
		child = &node{parent: n, path: join(n.path, name)}
		_, name = split(child.path)
		n.dirs[name] = child
	}
	return child
}

func (n *node) setStamp(name string, stamp Stamp) {
	if n.files == nil {
		n.files = map[string]Stamp{}
	}
	n.files[name] = stamp
}

// descend returns the node at path, making it if need be.
func (n *node) descend(path string) *node {
	if path != "" {
		for name := range strings.SplitSeq(path, "/") {
			n = n.child(name)
		}
	}
	return n
}

// nearest returns the deepest node above path, and the name in it that leads there.
func (n *node) nearest(path string) (*node, string) {
	for {
		name, rest, more := strings.Cut(path, "/")
		if !more || n.dirs[name] == nil {
			return n, name
		}
		n, path = n.dirs[name], rest
	}
}

func (n *node) holdsFiles() bool {
	if len(n.files) > 0 {
		return true
	}
	for _, child := range n.dirs {
		if child.holdsFiles() {
			return true
		}
	}
	return false
}

// below reports whether any directory above n satisfies is.
func (n *node) below(is func(*node) bool) bool {
	return n.parent != nil && (is(n.parent) || n.parent.below(is))
}

func (n *node) isOffline() bool { return n.outage != nil }

// reachable reports whether n is in the tree, and no outage lies above it.
func (n *node) reachable() bool { return !n.removed && !n.below((*node).isOffline) }

// track keeps the set of nodes that are offline or have a volume of their own.
func (s *scanner) track(n *node) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !n.removed && (n.isOffline() || n.volume != "") {
		s.notable[n] = true
	} else {
		delete(s.notable, n)
	}
}

func (s *scanner) condition() ([]Outage, Volumes) {
	var offline []Outage
	volumes := Volumes{}
	for n := range s.notable {
		if n.volume != "" {
			volumes[n.path] = string(n.volume)
		}
		if n.isOffline() && n.reachable() {
			offline = append(offline, Outage{n.path, n.outage.Error()})
		}
	}
	slices.SortFunc(offline, func(a, b Outage) int { return cmp.Compare(a.Path, b.Path) })
	return offline, volumes
}

func (s *scanner) report(c change) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.found = append(s.found, c)
}

func (s *scanner) dropFile(n *node, name string) {
	if _, known := n.files[name]; known {
		delete(n.files, name)
		s.report(change{File{Path: join(n.path, name)}, true})
	}
}

// loss is why a directory leaves the tree.
type loss bool

const (
	vanished loss = false
	excluded loss = true
)

// dropDir deletes a directory's files. Mount points in a vanished one stay, as
// offline: desktops remove a mount point when they unmount it.
func (s *scanner) dropDir(parent *node, name string, why loss) {
	n := parent.dirs[name]
	if n == nil {
		return
	}
	s.watcher.remove(n.path)
	n.site, n.outage = site{}, nil
	if why == vanished && n.volume.isMount() && n.holdsFiles() {
		n.outage = errUnmounted
	} else if s.empty(n, why); len(n.dirs) == 0 {
		n.removed = true
		delete(parent.dirs, name)
	}
	s.track(n)
}

func (s *scanner) empty(n *node, why loss) {
	for name := range n.files {
		s.dropFile(n, name)
	}
	for name := range n.dirs {
		s.dropDir(n, name, why)
	}
}

// prune drops what the rules now exclude. It needs no listing, so it works while offline.
func (s *scanner) prune(n *node) {
	for name := range n.files {
		if !s.admits(join(n.path, name), fileKind) {
			s.dropFile(n, name)
		}
	}
	for name, child := range n.dirs {
		if s.admits(child.path, dirKind) {
			s.prune(child)
		} else {
			s.dropDir(n, name, excluded)
		}
	}
}
