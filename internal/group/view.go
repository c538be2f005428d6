package group

import (
	"cmp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"peersearch/index"
	"peersearch/internal/replica"
	"peersearch/internal/store"
)

// View is the slice at one moment. It never changes, and keeps its documents'
// text from being erased until it is released.
type View struct {
	Index *index.Snapshot
	// Versions are those of the manifests applied, by owner. An owner whose
	// documents are not wanted has the highest possible.
	Versions map[string]uint64
	// Gap says why an answer from this view is not whole; "" if it is.
	Gap      string
	Warnings []string

	held  replica.Manifests
	group *Group
	refs  atomic.Int64
}

// views are the current View and the older ones that are still held.
type views struct {
	current atomic.Pointer[View]
	mu      sync.Mutex
	live    map[*View]struct{}
}

// View returns the current View, to be released. It is nil after Close.
func (g *Group) View() *View {
	for {
		v := g.views.current.Load()
		if v == nil {
			return nil
		}
		if refs := v.refs.Load(); refs > 0 && v.refs.CompareAndSwap(refs, refs+1) {
			return v
		}
	}
}

// Retain adds a holder to a View that is held.
func (v *View) Retain() { v.refs.Add(1) }

// Release ends one hold. It does nothing to a nil View.
func (v *View) Release() {
	if v == nil || v.refs.Add(-1) > 0 {
		return
	}
	v.Index.Release()
	views := &v.group.views
	views.mu.Lock()
	defer views.mu.Unlock()
	delete(views.live, v)
}

// replace makes v, which may be nil, the current View.
func (vs *views) replace(v *View) {
	if v != nil {
		v.refs.Store(1)
		vs.mu.Lock()
		vs.live[v] = struct{}{}
		vs.mu.Unlock()
	}
	vs.current.Swap(v).Release()
}

// manifests returns those of all live Views, and whether they are only the current View's.
func (vs *views) manifests() (all map[*store.Manifest]struct{}, current bool) {
	vs.mu.Lock()
	defer vs.mu.Unlock()
	all = map[*store.Manifest]struct{}{}
	for v := range vs.live {
		for _, m := range v.held {
			all[m] = struct{}{}
		}
	}
	return all, len(vs.live) == 1
}

// Document is one content at one relative path, wherever it lies.
type Document struct {
	ID        index.ID
	Path      string
	Modified  time.Time
	Locations []Location // by node, then file

	row store.Row
}

// Location is a file that holds a document.
type Location struct {
	Owner  string // the id of the peer
	Node   string // its name
	File   string // absolute, as the owner's display paths show it
	Online bool   // the owner could read it when last heard from
}

// Document finds one of the View's documents.
func (v *View) Document(id index.ID) (Document, bool) {
	entry, ok := v.Index.Entry(id)
	if !ok {
		return Document{}, false
	}
	listings := listingsAt(make([]listing, 0, 4), v.held, entry.Path)
	d, ok := findDocument(documentsOf(listings), id)
	if !ok {
		return Document{}, false
	}
	doc := Document{ID: id, Path: d.row.Path, Modified: time.Unix(0, d.modified), row: d.row}
	for _, l := range listings {
		if l.row.Content == d.row.Content {
			f, _ := l.in.Folder(l.row.Folder)
			_, out := f.Outage(l.row.Path)
			file := displayed(joinPath(string(f.Path), l.row.Path), l.in.Display)
			doc.Locations = append(doc.Locations, Location{Owner: l.in.Owner, Node: string(l.in.Name), File: file, Online: !out && !l.row.Offline})
		}
	}
	slices.SortFunc(doc.Locations, func(a, b Location) int {
		return cmp.Or(cmp.Compare(a.Node, b.Node), cmp.Compare(a.File, b.File), cmp.Compare(a.Owner, b.Owner))
	})
	return doc, true
}

// OnlyAt counts the documents that no other owner lists.
func (v *View) OnlyAt(owner string) (n int) {
	m := v.held[owner]
	if m == nil {
		return 0
	}
	for d := range allDocuments(replica.Manifests{owner: m}) {
		shared := false
		for _, other := range v.held {
			for row := range other.At(d.row.Path) {
				shared = shared || other != m && row.Content == d.row.Content
			}
		}
		if !shared {
			n++
		}
	}
	return n
}

// joinPath goes by the style of dir, since the owner may run another system.
func joinPath(dir, relative string) string {
	if relative == "" {
		return dir
	}
	if strings.HasPrefix(dir, `\`) || len(dir) >= 2 && dir[1] == ':' && dir[0] != '/' {
		return strings.TrimRight(dir, `\/`) + `\` + strings.ReplaceAll(relative, "/", `\`)
	}
	return strings.TrimSuffix(dir, "/") + "/" + relative
}

// displayed applies the rule for the innermost folder that holds file.
func displayed(file string, rules []store.PathValue) string {
	shown, longest := file, -1
	for _, rule := range rules {
		from := strings.TrimSuffix(joinPath(string(rule.Path), "."), ".")
		if rest, ok := strings.CutPrefix(file, from); ok && len(from) > longest {
			shown, longest = joinPath(string(rule.Value), strings.ReplaceAll(rest, from[len(from)-1:], "/")), len(from)
		}
	}
	return shown
}
