package folder

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

// File is a file that is new or may have changed.
type File struct {
	Path     string // relative, with slashes; not always UTF-8
	Stamp    Stamp
	Size     int64
	Modified time.Time
	Skipped  string // why it is not to be read, if so
}

// Outage is a part of the folder that cannot be listed. Its files are neither changed nor deleted.
type Outage struct {
	Path   string // "" for the whole folder
	Reason string
}

// Batch is what changed since the batch before. Lists are ordered by path, and no path is in two.
type Batch struct {
	Changed []File
	Deleted []string // may name a file that came and went unreported
	Offline []Outage // all present ones
	Volumes Volumes  // to be stored together with the stamps
}

// Online reports whether path lies in no outage.
func (b Batch) Online(path string) bool {
	return !slices.ContainsFunc(b.Offline, func(o Outage) bool { return within(path, o.Path) })
}

func within(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return ok && (dir == "" || rest == "" || rest[0] == '/')
}

// change is a File, or the deletion of its path.
type change struct {
	File
	deleted bool
}

// outbox gathers findings until the caller takes them.
type outbox struct {
	ready chan struct{}

	mu      sync.Mutex
	changes map[string]change
	offline []Outage
	volumes Volumes
	stalled bool
	started bool      // the first scan is in
	since   time.Time // of the oldest news; zero for none
}

func newOutbox() *outbox { return &outbox{ready: make(chan struct{}, 1)} }

func (o *outbox) put(since time.Time, changes []change, offline []Outage, volumes Volumes) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.started && len(changes) == 0 && slices.Equal(offline, o.offline) && maps.Equal(volumes, o.volumes) {
		return
	}
	if o.changes == nil {
		o.changes = make(map[string]change, len(changes))
	}
	for _, c := range changes {
		o.changes[c.Path] = c
	}
	o.offline, o.volumes, o.started, o.since = offline, volumes, true, earlier(o.since, since)
	signal(o.ready)
}

// setStalled makes no batch ahead of the first scan, as that would pass for its result.
func (o *outbox) setStalled(stalled bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.started && stalled != o.stalled {
		o.stalled, o.since = stalled, earlier(o.since, time.Now())
		signal(o.ready)
	}
}

func (o *outbox) oldest() time.Time {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.since
}

func (o *outbox) take() (Batch, bool) {
	o.mu.Lock()
	changes, news := o.changes, !o.since.IsZero()
	batch := Batch{Offline: slices.Clone(o.offline), Volumes: maps.Clone(o.volumes)}
	if o.stalled {
		batch.Offline = []Outage{{Reason: "its file system does not respond"}}
	}
	o.changes, o.since = nil, time.Time{}
	o.mu.Unlock()
	batch.Changed = slices.Grow(batch.Changed, len(changes))
	for path, c := range changes {
		if c.deleted {
			batch.Deleted = append(batch.Deleted, path)
		} else {
			batch.Changed = append(batch.Changed, c.File)
		}
	}
	slices.Sort(batch.Deleted)
	slices.SortFunc(batch.Changed, func(a, b File) int { return cmp.Compare(a.Path, b.Path) })
	return batch, news
}
