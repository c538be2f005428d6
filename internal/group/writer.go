package group

import (
	"maps"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"peersearch/index"
	"peersearch/internal/replica"
	"peersearch/internal/store"
)

// How long an edit may wait for others to share its commit. A commit costs two
// syncs and a segment, so bulk work waits long.
const (
	quickPatience = 300 * time.Millisecond
	bulkPatience  = 4 * time.Second
)

// writer lets many goroutines edit one open transaction, each indexing on its
// own core, so that a small edit never queues behind an import.
type writer struct {
	gate   sync.RWMutex // shared by edits; a commit holds it alone
	closed bool         // guarded by gate

	mu     sync.Mutex // orders edits
	tx     *transaction
	due    *time.Timer
	serial uint64
	rested time.Time // when the next commit may follow; written under gate
}

type transaction struct {
	batch   *index.Batch
	held    replica.Manifests // as the edits so far leave them
	drafts  map[string]*store.Draft
	dropped []string // owners
	touched map[index.ID]struct{}
	// again has the paths of documents edited twice. Indexing is not ordered,
	// so the commit settles them.
	again      map[index.ID]string
	newVersion bool // the own manifest changes in a way that others can see
	due        time.Time
	onPublish  []func()
	failed     atomic.Bool // the batch lacks a document
}

// edit is a change to one owner's manifest.
type edit struct {
	owner string
	// change is given the manifest as it stands, alone, and must be quick.
	change   func(*store.Manifest) (c store.Change, changed bool)
	patience time.Duration
	text     []byte // that of the one row put, if it is at hand
	drop     bool   // the change empties the manifest, which is to go
}

// edit stages a change, and returns when its documents are tokenised. Their
// texts must be stored and pinned.
func (g *Group) edit(e edit) {
	g.writer.gate.RLock()
	defer g.writer.gate.RUnlock()
	if g.writer.closed {
		return
	}
	tx, change, added := g.stage(e)
	switch {
	case len(added) == 0:
	case len(added) == 1 && e.text != nil && added[0].row.TextKey() == change.Put[0].TextKey():
		g.noteIndexing(tx, g.addText(tx.batch, added[0], e.text))
	default:
		g.noteIndexing(tx, g.addStored(tx.batch, added, func() {}))
	}
}

func (g *Group) noteIndexing(tx *transaction, err error) {
	if err != nil && !tx.failed.Swap(true) && g.ctx.Err() == nil {
		g.log.Warn("cannot index a document", "error", err)
	}
}

// stage applies the edit to the manifest and returns the documents to index.
func (g *Group) stage(e edit) (tx *transaction, change store.Change, added []document) {
	w := &g.writer
	w.mu.Lock()
	defer w.mu.Unlock()
	held := g.manifests()
	if w.tx != nil {
		held = w.tx.held
	}
	m := held[e.owner]
	if m == nil {
		m = store.NewManifest(store.Header{Owner: e.owner})
	}
	change, changed := e.change(m)
	if !changed {
		return nil, change, nil
	}
	tx = g.begin()
	w.commitWithin(e.patience)
	tx.newVersion = tx.newVersion || e.owner == g.config.Self && !onlyRestamps(m, change)
	before := map[string][]document{}
	for _, row := range slices.Concat(change.Remove, change.Put) {
		before[row.Path] = documentsAt(tx.held, row.Path)
	}
	for i := range change.Put {
		if change.Put[i].Serial == 0 {
			w.serial++
			change.Put[i].Serial = w.serial
		}
	}
	if tx.drafts[e.owner] == nil {
		tx.drafts[e.owner] = m.Draft()
		tx.held[e.owner] = tx.drafts[e.owner].Manifest
	}
	tx.drafts[e.owner].Apply(change)
	if e.owner != g.config.Self {
		tx.drafts[e.owner].Tally() // the Puller's next change goes by them
	}
	if e.drop {
		delete(tx.held, e.owner)
		delete(tx.drafts, e.owner)
		tx.dropped = append(tx.dropped, e.owner)
	}
	g.worked.Add(int64(len(before)) * workPerRow)
	for _, path := range slices.Sorted(maps.Keys(before)) {
		added = tx.compare(before[path], documentsAt(tx.held, path), added)
	}
	return tx, change, added
}

// onlyRestamps reports whether a change puts one row again under its serial,
// which is how an owner notes a new stamp without troubling its replicas.
func onlyRestamps(m *store.Manifest, c store.Change) bool {
	if len(c.Put) != 1 || len(c.Remove) != 0 {
		return false
	}
	old, ok := m.Get(c.Put[0].Path, c.Put[0].Folder)
	return ok && old.Serial == c.Put[0].Serial
}

func (g *Group) begin() *transaction {
	if g.writer.tx == nil {
		g.writer.tx = &transaction{
			batch: g.index.Begin(), held: maps.Clone(g.manifests()), drafts: map[string]*store.Draft{},
			touched: map[index.ID]struct{}{}, again: map[index.ID]string{},
		}
	}
	return g.writer.tx
}

// compare deletes the documents that went, and appends those that came.
func (tx *transaction) compare(before, after, added []document) []document {
	for _, d := range before {
		if _, stays := findDocument(after, d.id); !stays && tx.touchFirst(d) {
			tx.batch.Delete(d.id)
		}
	}
	for _, d := range after {
		if old, was := findDocument(before, d.id); (!was || old.modified != d.modified) && tx.touchFirst(d) {
			added = append(added, d)
		}
	}
	return added
}

func (tx *transaction) touchFirst(d document) bool {
	if _, touched := tx.touched[d.id]; touched {
		tx.again[d.id] = d.row.Path
		return false
	}
	tx.touched[d.id] = struct{}{}
	return true
}

func (w *writer) commitWithin(patience time.Duration) {
	if due := time.Now().Add(patience); w.tx.due.IsZero() || due.Before(w.tx.due) {
		w.tx.due = due
		w.due.Reset(patience)
	}
}

func (g *Group) addText(batch *index.Batch, d document, text []byte) error {
	g.worked.Add(int64(len(text)))
	return batch.Add(d.entry(), text)
}

// addStored indexes documents from the store, on all cores. It goes on past a
// failure, and returns the first.
func (g *Group) addStored(batch *index.Batch, docs []document, progress func()) error {
	var workers errgroup.Group
	var next atomic.Int64
	for range min(len(docs), runtime.GOMAXPROCS(0)) {
		workers.Go(func() (first error) {
			for i := next.Add(1) - 1; i < int64(len(docs)) && g.ctx.Err() == nil; i = next.Add(1) - 1 {
				if err := g.addOneStored(batch, docs[i]); first == nil {
					first = err
				}
				progress()
			}
			return first
		})
	}
	if err := workers.Wait(); err != nil {
		return err
	}
	return g.ctx.Err()
}

func (g *Group) addOneStored(batch *index.Batch, d document) error {
	if !d.row.HasText {
		return g.addText(batch, d, nil)
	}
	t, err := g.texts.Text(d.row.TextKey())
	if err != nil {
		return err
	}
	defer t.Close()
	buf, release, err := borrow(g.ctx, g.loading, t.Size())
	if err != nil {
		return err
	}
	defer release()
	text := slices.Grow(buf, int(t.Size()))[:t.Size()]
	if n, err := t.ReadAt(text, 0); n < len(text) {
		return err
	}
	return g.addText(batch, d, text)
}
