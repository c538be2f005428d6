package folder

import (
	"log/slog"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/fsnotify/fsnotify"
)

// watchLimits say where the system's notifications cost too much. Zero means no limit.
type watchLimits struct {
	descriptors int64 // each entry of a watched directory takes one
	levels      int   // of directories, the top being the first
}

// descriptorsInUse counts for all folders, as they share the process's limit.
var descriptorsInUse atomic.Int64

type watch struct {
	site        site
	descriptors int64
}

// watcher turns notifications into hints. Where it cannot watch, rescans take over.
type watcher struct {
	root   string
	limits watchLimits
	notify *fsnotify.Watcher // nil if the system has none left
	logger *slog.Logger
	warn   sync.Once

	mu      sync.Mutex
	watches map[string]watch
	paths   map[identity]string
}

func newWatcher(f *Folder) *watcher {
	w := &watcher{root: f.root, limits: systemWatchLimits(), logger: f.options.Logger, watches: map[string]watch{}, paths: map[identity]string{}}
	if f.options.watching != nil {
		w.limits = *f.options.watching
	}
	var err error
	if w.notify, err = fsnotify.NewWatcher(); err != nil {
		w.complain(err)
	} else {
		go w.forward(f.rules, f.inbox)
	}
	return w
}

func (w *watcher) complain(err error) {
	w.warn.Do(func() {
		w.logger.Warn("cannot watch all of a folder, so changes show after a rescan; on Linux, raise fs.inotify.max_user_watches and max_user_instances",
			"folder", w.root, "error", err)
	})
}

// forward must not take w.mu: fsnotify holds its own lock while it waits to send.
func (w *watcher) forward(rules rules, in *inbox) {
	for {
		select {
		case _, open := <-w.notify.Errors:
			if !open {
				return
			}
			in.noteLoss()
		case event, open := <-w.notify.Events:
			if !open {
				return
			}
			path, err := filepath.Rel(w.root, event.Name)
			if err != nil {
				continue
			}
			path = filepath.ToSlash(path)
			h := hint{written: event.Has(fsnotify.Write), replaced: event.Op&(fsnotify.Create|fsnotify.Remove|fsnotify.Rename) != 0}
			h.force = !hasChangeTime && (h.written || h.replaced)
			if parent, name := split(path); name == DataDirMarker {
				in.notify(parent, hint{replaced: true})
			} else if path == "." {
				in.notify("", h)
			} else if rules.admits(path, fileKind) || !h.written && rules.admits(path, dirKind) {
				in.notify(path, h)
			}
		}
	}
}

// add watches the directory d, which is open at path, and reports whether it could.
func (w *watcher) add(path string, at site, d dir) bool {
	if w.notify == nil || w.limits.levels > 0 && path != "" && strings.Count(path, "/")+2 > w.limits.levels {
		return false
	}
	descriptors, safe := w.price(d)
	w.mu.Lock()
	defer w.mu.Unlock()
	if old, ok := w.watches[path]; ok && old.site != at {
		w.removeLocked(path)
	}
	// A directory has one watch, which would go on reporting the name it had before a rename.
	if other, ok := w.paths[at.id]; ok && other != path {
		if w.watches[other].site.mountID != at.mountID {
			return false // it is mounted in two places
		}
		w.removeLocked(other)
	}
	inUse := descriptorsInUse.Add(descriptors - w.watches[path].descriptors)
	w.watches[path], w.paths[at.id] = watch{at, descriptors}, path
	if !safe || descriptors > 0 && inUse > w.limits.descriptors {
		w.removeLocked(path)
		return false
	}
	// Even if it is on record: the system drops watches silently, and inodes are reused.
	if err := w.notify.Add(filepath.Join(w.root, path)); err != nil {
		if !isGone(err) {
			w.complain(err)
		}
		w.removeLocked(path)
		return false
	}
	return true
}

// price returns the descriptors that watching d takes. Such a watch opens every
// entry, which is safe only if none is a device or a link to who knows what.
func (w *watcher) price(d dir) (descriptors int64, safe bool) {
	if w.limits.descriptors == 0 {
		return 0, true
	}
	names, err := d.names()
	if err != nil || int64(len(names)) >= w.limits.descriptors {
		return 0, false
	}
	for _, name := range names {
		if i, err := d.stat(name); err == nil && i.kind == otherKind {
			return 0, false
		}
	}
	return int64(len(names)) + 1, true
}

// reprice keeps a directory within the limit as files are added to it.
func (w *watcher) reprice(path string, at site, d dir) bool {
	return w.limits.descriptors == 0 || w.add(path, at, d)
}

func (w *watcher) remove(path string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.removeLocked(path)
}

func (w *watcher) removeLocked(path string) {
	if old, ok := w.watches[path]; ok {
		_ = w.notify.Remove(filepath.Join(w.root, path)) // it may have gone with its directory
		descriptorsInUse.Add(-old.descriptors)
		delete(w.watches, path)
		delete(w.paths, old.site.id)
	}
}

func (w *watcher) close() {
	for _, old := range w.watches {
		descriptorsInUse.Add(-old.descriptors)
	}
	if w.notify != nil {
		_ = w.notify.Close()
	}
}
