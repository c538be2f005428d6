package folder

import (
	"errors"
	"io/fs"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// scanner compares the file system with the tree of what has been reported.
// One goroutine owns it, and lends disjoint subtrees to the workers of a walk.
type scanner struct {
	*Folder
	top     *node
	fence   fence
	watcher *watcher
	resting atomic.Bool
	alive   atomic.Bool // set with each step, cleared by guard

	mu      sync.Mutex // guards the rest among a walk's workers
	found   []change
	notable map[*node]bool
	blind   bool // some directory gets no notifications, or not of all changes
}

func newScanner(f *Folder) *scanner {
	s := &scanner{Folder: f, top: &node{}, notable: map[*node]bool{}}
	if f.options.Known != nil {
		n := s.top
		for path, stamp := range f.options.Known {
			parent, name := split(path)
			if parent != n.path {
				n = s.top.descend(parent)
			}
			n.setStamp(strings.Clone(name), stamp)
		}
	}
	for path, v := range f.options.Volumes {
		n := s.top.descend(path)
		n.volume = volume(v)
		s.track(n)
	}
	return s
}

func (s *scanner) admits(path string, k kind) bool {
	return !s.fence.paths[path] && s.rules.admits(path, k)
}

// walk visits the given directories, none of which lies in another, and all
// below them. After the deadline, if any, it returns those still to be visited.
func (s *scanner) walk(stack []*node, deadline time.Time) (rest []*node, work time.Duration) {
	type result struct {
		children []*node
		took     time.Duration
	}
	results := make(chan result)
	for busy := 0; ; busy-- {
		stop := s.closing.Err() != nil || !deadline.IsZero() && time.Now().After(deadline)
		for !stop && len(stack) > 0 && busy < min(runtime.GOMAXPROCS(0), 8) {
			n := stack[len(stack)-1]
			if stack = stack[:len(stack)-1]; n.reachable() {
				busy++
				go func() {
					start := time.Now()
					results <- result{s.visit(n), time.Since(start)}
				}()
			}
		}
		if busy == 0 {
			return stack, work
		}
		r := <-results
		stack, work = append(stack, r.children...), work+r.took
	}
}

var errMissing = errors.New("the folder is missing")

// visit lists one directory and returns its subdirectories.
func (s *scanner) visit(n *node) []*node {
	children, err := s.list(n)
	if n.outage = cause(err); isGone(err) {
		n.outage = errMissing
		if n.parent != nil {
			if n.volume.isMount() {
				n.outage = errUnmounted
			} else if !n.holdsFiles() {
				n.outage = nil
			}
			s.inbox.remind(n.path, goneRetryDelay, false) // only the parent can say that it was deleted
		}
	}
	if err != nil {
		s.watcher.remove(n.path)
	}
	s.track(n)
	return children
}

func (s *scanner) list(n *node) (children []*node, err error) {
	d, err := openDir(s.root, n.path)
	if err != nil {
		return nil, err
	}
	defer d.close()
	if err := s.locate(n, d); err != nil {
		return nil, err
	}
	// Watch first, so that whatever the listing misses is notified.
	watched := !n.private && s.watcher.add(n.path, n.site, d)
	names, err := d.names()
	if err != nil {
		return nil, err
	}
	wasPrivate := n.private
	if n.private, err = s.isPrivate(d); err != nil {
		return nil, err
	}
	if n.private {
		s.watcher.remove(n.path)
		s.empty(n, excluded)
		return nil, nil
	}
	if wasPrivate {
		return s.list(n) // this time with a watch
	}
	if !watched || n.remote {
		s.mu.Lock()
		s.blind = true
		s.mu.Unlock()
	}
	listed := make(map[string]bool, len(names))
	for _, name := range names {
		listed[name] = true
	}
	for _, name := range names {
		i, err := d.stat(name)
		if child := s.reconcile(n, name, i, err); child != nil {
			children = append(children, child)
		}
	}
	for name := range n.files {
		if !listed[name] {
			s.dropFile(n, name)
		}
	}
	for name := range n.dirs {
		if !listed[name] {
			s.dropDir(n, name, vanished)
		}
	}
	return children, nil
}

// locate records where d lies, unless that is not the file system last seen at n.
func (s *scanner) locate(n *node, d dir) error {
	at, err := d.site()
	if err != nil {
		return err
	}
	var found volume
	remote := n.parent != nil && n.parent.remote
	// The device also differs if the parent was unmounted since its visit.
	if n.parent == nil || at.isMount || at.id.device != n.parent.site.id.device || at.mountID != n.parent.site.mountID {
		fs, err := d.fileSystem(at.id.device)
		if err != nil {
			return err
		}
		found, remote = newVolume(fs, at.isMount), fs.remote
	}
	if err := s.recognise(n, found); err != nil {
		return err
	}
	n.site, n.volume, n.remote = at, found, remote
	return nil
}

func (s *scanner) isPrivate(d dir) (bool, error) {
	if s.fence.everything {
		return true, nil
	}
	_, err := d.stat(DataDirMarker)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// reconcile brings one entry of n up to date with the outcome of a stat.
// If it is a directory, that is returned for the caller to visit.
func (s *scanner) reconcile(n *node, name string, i info, statErr error) *node {
	s.alive.Store(true)
	path := join(n.path, name)
	if statErr != nil && !isGone(statErr) {
		// It is there, so reading or visiting it will tell what is wrong.
		if i.kind = fileKind; n.dirs[name] != nil {
			i.kind = dirKind
		}
	}
	why := vanished
	if i.kind != otherKind && (s.fence.ids[i.id] || !s.admits(path, i.kind)) {
		i.kind, why = otherKind, loss(i.kind == dirKind)
	}
	if i.kind != fileKind {
		s.dropFile(n, name)
	}
	if i.kind == dirKind {
		return n.child(name)
	}
	s.dropDir(n, name, why)
	if i.kind == fileKind {
		s.compare(n, name, path, i)
	}
	return nil
}

func (s *scanner) compare(n *node, name, path string, i info) {
	exceeded := s.exceeded(i.size)
	file := File{Path: path, Stamp: i.stamp(exceeded), Size: i.size, Modified: i.modified}
	if file.Stamp == n.files[name] {
		return
	}
	// A file that has settled by now is read as it will stay, or gets another stamp.
	if wait := i.settlesIn(time.Now()); wait > 0 {
		file.Stamp |= unsettled
		s.inbox.remind(path, wait, false)
	}
	if exceeded > 0 {
		file.Skipped = tooLarge(i.size, exceeded)
	}
	n.setStamp(name, file.Stamp)
	s.report(change{File: file})
}
