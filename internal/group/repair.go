package group

import (
	"time"

	"peersearch/internal/store"
)

const (
	repairPause = time.Second
	firstVerify = 10 * time.Minute
	verifyEvery = 24 * time.Hour
)

// runRepairs acts on damaged text and on documents that could not be indexed.
func (g *Group) runRepairs() {
	for g.needRepair.wait(g.ctx) {
		start := time.Now()
		g.dropRowsWithoutText()
		g.reconcileIndex()
		sleep(g.ctx, min(repairPause+10*time.Since(start), 10*time.Second))
	}
}

// runVerifying finds damage that no query has met, while there may still be
// another copy.
func (g *Group) runVerifying() {
	for pause := firstVerify; sleep(g.ctx, pause); pause = verifyEvery {
		if err := g.texts.Verify(g.ctx); err != nil && g.ctx.Err() == nil {
			g.log.Warn("cannot check the stored text", "error", err)
		}
	}
}

// dropRowsWithoutText turns lost text into lost rows, which a source reads
// again and a Puller fetches again. Until then the slice is not whole.
func (g *Group) dropRowsWithoutText() {
	g.commit()
	for owner := range g.manifests() {
		g.edit(edit{owner: owner, patience: quickPatience, change: func(m *store.Manifest) (store.Change, bool) {
			c := store.Change{Header: m.Header}
			for row := range m.All() {
				if row.HasText && !g.texts.Has(row.TextKey()) {
					c.Remove = append(c.Remove, row)
					c.Header = g.markLoss(c.Header, row)
				}
			}
			if len(c.Remove) > 0 {
				g.log.Warn("stored text is damaged or missing; it will be read or fetched again", "owner", m.Name, "documents", len(c.Remove))
			}
			return c, len(c.Remove) > 0
		}})
	}
	g.commit()
}

func (g *Group) markLoss(h store.Header, lost store.Row) store.Header {
	if h.Owner != g.config.Self {
		h.Partial = true
		return h
	}
	g.sources[lost.Folder].restart()
	if f, _ := h.Folder(lost.Folder); f.Scanned {
		f.Scanned = false
		return h.WithFolder(f)
	}
	return h
}

// reconcileIndex makes the index hold exactly the manifests' documents.
func (g *Group) reconcileIndex() {
	g.writer.gate.Lock()
	defer g.writer.gate.Unlock()
	g.commitLocked()
	held, snapshot := g.manifests(), g.index.Snapshot()
	defer snapshot.Release()
	var missing []document
	indexed := 0
	for d := range allDocuments(held) {
		if e, ok := snapshot.Entry(d.id); ok && d.is(e) {
			indexed++
		} else {
			missing = append(missing, d)
		}
	}
	var err error
	if len(missing) > 0 || indexed != snapshot.Len() {
		batch := g.index.Begin()
		for e := range snapshot.Entries() {
			if !stands(held, e) {
				batch.Delete(e.ID)
			}
		}
		g.status.rebuildTotal.Store(int64(len(missing)))
		err = g.addStored(batch, missing, func() {
			if g.status.rebuildDone.Add(1)%1024 == 1 {
				g.refresh()
			}
		})
		if commitErr := batch.Commit(); err == nil {
			err = commitErr
		}
		g.status.rebuildTotal.Store(0)
		g.status.rebuildDone.Store(0)
		g.needTrim.raise()
	}
	if err != nil && g.ctx.Err() == nil {
		g.log.Warn("cannot index a document", "error", err)
		g.needRepair.raise()
	}
	g.publish(held)
	g.setUnindexed(err != nil)
}
