package group

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"time"

	"peersearch/internal/replica"
	"peersearch/internal/store"
)

// An owner turns Busy within busyAfter plus one tick of a change, which leaves
// time to tell the others before the change is 2 s old.
const (
	busyAfter = 1250 * time.Millisecond
	tick      = 250 * time.Millisecond
)

// State is how the slice stands on this peer.
type State struct {
	Ready  bool   // its answers are whole, as of the versions in its View
	Gap    string // why it is not Ready
	Busy   bool   // it has known of changes in its own folders for too long without publishing them
	Behind bool   // the roster knows of later versions than it holds
	Idle   bool   // Ready, with nothing to do
	Owner  bool   // it has folders
	// Unsaved says why the files lag behind memory, as on a full disk; "" if they do not.
	Unsaved string

	Version     uint64    // of its own manifest
	Since       time.Time // when the oldest change in Version was noticed; zero if it brought none from the folders
	Documents   int
	Done, Total int // files of the work under way
	Unreadable  int // its own files that Skipped lists
	Folders     []Folder
}

// Folder is one of this peer's own folders.
type Folder struct {
	Path   string
	Online bool
	Reason string // why it is not
}

// Skipped is a file or subfolder that could not be read, or not all of it.
type Skipped struct{ File, Reason string }

// State returns the current state.
func (g *Group) State() State { return *g.status.state.Load() }

// Skipped lists what could not be read in this peer's own folders.
func (g *Group) Skipped() []Skipped {
	own := g.manifests()[g.config.Self]
	if own == nil {
		return nil
	}
	var skipped []Skipped
	for row := range own.All() {
		if len(skipped) == own.Noted {
			break
		}
		if row.Note != "" {
			f, _ := own.Folder(row.Folder)
			skipped = append(skipped, Skipped{File: joinPath(string(f.Path), row.Path), Reason: row.Note})
		}
	}
	for _, f := range own.Folders {
		for _, outage := range f.Outages {
			if outage.Path != "" {
				skipped = append(skipped, Skipped{File: joinPath(string(f.Path), string(outage.Path)), Reason: validText(string(outage.Value))})
			}
		}
	}
	slices.SortFunc(skipped, func(a, b Skipped) int { return cmp.Compare(a.File, b.File) })
	return skipped
}

// runClock keeps Busy, the progress and the View's segments current.
func (g *Group) runClock() {
	pause := tick
	if len(g.sources) == 0 {
		pause = 4 * tick
	}
	for sleep(g.ctx, pause) {
		g.followMerges()
	}
}

// followMerges moves the View to the segments that the index has merged in the
// background, which lets go of the old ones.
func (g *Group) followMerges() {
	if !g.writer.gate.TryRLock() {
		g.refresh() // the commit under way will publish
		return
	}
	defer g.writer.gate.RUnlock()
	g.publish(g.manifests())
}

// refresh derives the State and the View from all that bears on them.
func (g *Group) refresh() { g.update(func(*status) {}) }

// derive is called with status.mu held.
func (g *Group) derive() (changed bool) {
	s := &g.status
	standing := g.puller.Standing(s.held, s.roster)
	state := State{
		Behind: standing.Behind, Owner: len(g.sources) > 0, Documents: s.snapshot.Len(),
		Done: standing.Done + int(s.rebuildDone.Load()), Total: standing.Total + int(s.rebuildTotal.Load()),
	}
	if s.unsaved != nil {
		state.Unsaved = validText(cause(s.unsaved))
	}
	var loading, working bool
	var oldest time.Time
	for _, source := range g.sources {
		b := source.backlog()
		loading, working = loading || b.loading, working || !b.since.IsZero()
		state.Busy = state.Busy || !b.since.IsZero() && time.Since(b.since) >= busyAfter
		oldest = earlier(oldest, b.since)
		state.Done, state.Total = state.Done+b.done, state.Total+b.total
	}
	own := s.held[g.config.Self]
	if own != nil {
		state.Version, state.Unreadable = own.Version, own.Noted
		for _, f := range own.Folders {
			reason, out := f.Outage("")
			state.Folders = append(state.Folders, Folder{Path: string(f.Path), Online: !out, Reason: validText(reason)})
		}
	}
	// A batch stays in the backlog until after it is published.
	state.Since = oldest
	if old := s.state.Load(); old != nil && old.Version == state.Version {
		state.Since = old.Since
	}
	state.Gap = validText(cmp.Or(s.gap(own, loading), standing.Gap))
	state.Ready = state.Gap == ""
	state.Idle = state.Ready && !state.Behind && !working
	g.showView(state.Gap, standing.Replaced)
	old := s.state.Swap(&state)
	return old == nil || !reflect.DeepEqual(*old, state)
}

// gap is why this peer, whatever it holds of others, cannot give a whole answer.
func (s *status) gap(own *store.Manifest, loading bool) string {
	if s.stalled > 0 {
		return fmt.Sprintf("cannot store text: %v", s.stall)
	}
	if own != nil {
		if f, building := own.Unscanned(); building {
			if reason, out := f.Outage(""); out {
				return fmt.Sprintf("cannot read the folder %s (%s), and lacks documents from it", f.Path, reason)
			}
			return "still building its index"
		}
	}
	switch {
	case s.unindexed:
		return "still loading its index"
	case loading:
		return "still checking its folders for changes"
	case !s.reviewed || !s.roster.Joined:
		return "has not joined the cluster yet"
	case !s.founded:
		return "no member with a folder is known"
	}
	return ""
}

// showView replaces the current View, unless it would say the same.
func (g *Group) showView(gap string, replaced []string) {
	s := &g.status
	v := &View{Index: s.snapshot, Versions: map[string]uint64{}, Gap: gap, Warnings: warnings(s.held), held: s.held, group: g}
	for _, owner := range slices.Concat(replaced, s.retired) {
		v.Versions[owner] = math.MaxUint64
	}
	for owner, m := range s.held {
		v.Versions[owner] = m.Version
	}
	if s.unsaved != nil {
		v.Warnings = append(v.Warnings, fmt.Sprintf("%s cannot write to its data directory; is the disk full?", g.config.Node))
	}
	if old := g.views.current.Load(); old != nil && old.Index == v.Index && old.Gap == gap &&
		maps.Equal(old.held, v.held) && maps.Equal(old.Versions, v.Versions) && slices.Equal(old.Warnings, v.Warnings) {
		return
	}
	v.Index.Retain()
	g.views.replace(v)
}

func warnings(held replica.Manifests) []string {
	var all []string
	for _, m := range held {
		if m.Noted > 0 {
			files, where := "1 file", ""
			if m.Noted > 1 {
				files = fmt.Sprintf("%d files", m.Noted)
			}
			if len(held) > 1 {
				where = " on " + string(m.Name)
			}
			all = append(all, validText(fmt.Sprintf("%s%s could not be read; see peer status", files, where)))
		}
		for _, f := range m.Folders {
			if _, out := f.Outage(""); out {
				all = append(all, validText(fmt.Sprintf("the folder %s on %s is offline; its documents are as last read", f.Path, m.Name)))
			} else if len(f.Outages) > 0 {
				all = append(all, validText(fmt.Sprintf("parts of the folder %s on %s could not be read; see peer status", f.Path, m.Name)))
			}
		}
	}
	slices.Sort(all)
	return all
}
