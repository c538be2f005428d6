package folder

import (
	"errors"
	"strings"
)

// Volumes names, by relative path, the file system last seen at the folder's
// top and at each mount point below it. The values are opaque ASCII.
type Volumes map[string]string

// site is where a directory lies, in terms that last only until it is unmounted.
type site struct {
	id      identity
	mountID uint64
	isMount bool
}

type fileSystem struct {
	format string
	id     string // may change with a reboot or a remount
	remote bool
}

// volume is "mount/FORMAT/ID" for a mount point, "dir/FORMAT/ID" for a top
// that is none, and "" for a directory on its parent's file system.
type volume string

func newVolume(fs fileSystem, isMount bool) volume {
	role := "dir/"
	if isMount {
		role = "mount/"
	}
	return volume(role + fs.format + "/" + fs.id)
}

func (v volume) isMount() bool { return strings.HasPrefix(string(v), "mount/") }

// sort is the volume without its id.
func (v volume) sort() volume { return v[:strings.LastIndexByte(string(v), '/')+1] }

var (
	errUnmounted   = errors.New("the file system that was here is not mounted")
	errOtherVolume = errors.New("a different file system is here now; to index it instead, start once without this folder")
)

// recognise decides whether the volume found at n may speak for the files known
// there. Ids are not stable, so another id passes if enough of those files are
// present: half on a like volume, nine tenths if they seem to have been moved.
func (s *scanner) recognise(n *node, found volume) error {
	if found == n.volume || n.parent == nil && n.volume == "" {
		return nil
	}
	known, present := s.census(n, true)
	switch {
	case found.sort() == n.volume.sort() && 2*present >= known, 10*present >= 9*known:
		return nil
	case n.volume.isMount() && !found.isMount():
		return errUnmounted
	}
	return errOtherVolume
}

// census counts the known files on n's volume, and how many of their names are there now.
func (s *scanner) census(n *node, reachable bool) (known, present int) {
	var names []string
	if reachable {
		if d, err := openDir(s.root, n.path); err == nil {
			names, _ = d.names() // what cannot be listed is no evidence
			d.close()
		}
	}
	for _, name := range names {
		if _, ok := n.files[name]; ok {
			present++
		}
	}
	known = len(n.files)
	for _, child := range n.dirs {
		if child.volume == "" {
			k, p := s.census(child, len(names) > 0)
			known, present = known+k, present+p
		}
	}
	return known, present
}
