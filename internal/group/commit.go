package group

import (
	"errors"
	"time"

	"peersearch/internal/store"
)

func (g *Group) runCommits() {
	for {
		select {
		case <-g.ctx.Done():
			return
		case <-g.writer.due.C:
			g.commit()
		}
	}
}

// commitSoon has what is staged committed next, without waiting for that.
// It calls published when everything staged so far is visible.
func (g *Group) commitSoon(published func()) {
	w := &g.writer
	w.gate.RLock()
	defer w.gate.RUnlock()
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.tx == nil {
		published()
		return
	}
	w.tx.onPublish = append(w.tx.onPublish, published)
	w.commitWithin(time.Until(w.rested))
}

// commit makes what is staged durable and visible.
func (g *Group) commit() {
	// Most of the wait for the disk is spent here, while edits go on.
	_ = g.texts.Sync()
	g.writer.gate.Lock()
	defer g.writer.gate.Unlock()
	g.commitLocked()
}

// commitLocked goes on when the disk is full: memory is right, and whatever the
// files lack at the next start is noticed there.
func (g *Group) commitLocked() {
	tx := g.writer.tx
	if tx == nil {
		return
	}
	g.writer.tx = nil
	g.writer.due.Stop()
	defer func(start time.Time) {
		// A stream of small batches then leaves most of the time to reading and queries.
		g.writer.rested = time.Now().Add(min(3*time.Since(start), quickPatience))
	}(time.Now())
	var again []document
	for id, path := range tx.again {
		if d, ok := findDocument(documentsAt(tx.held, path), id); ok {
			again = append(again, d)
		} else {
			tx.batch.Delete(id)
		}
	}
	g.noteIndexing(tx, g.addStored(tx.batch, again, func() {}))

	saved := make(chan error)
	go func() { saved <- g.save(tx) }()
	g.noteIndexing(tx, tx.batch.Commit())
	g.setUnsaved(<-saved)

	if tx.failed.Load() {
		g.setUnindexed(true)
		g.needRepair.raise()
	}
	g.committed.Store(&tx.held)
	g.publish(tx.held)
	for _, published := range tx.onPublish {
		published()
	}
	g.refresh()
	g.needReview.raise()
	g.needTidy.raise()
	g.needTrim.raise()
}

// save writes text before the manifests that name it.
func (g *Group) save(tx *transaction) error {
	err := g.texts.Sync()
	for _, owner := range tx.dropped {
		err = errors.Join(err, g.store.Drop(owner))
	}
	for owner, draft := range tx.drafts {
		if owner == g.config.Self && tx.newVersion {
			draft.Version = nextVersion(draft.Header)
		}
		err = errors.Join(err, g.store.Save(draft.Finish()))
	}
	return err
}

// nextVersion jumps to the clock, so that a store that was lost or rolled back
// does not repeat a version. A clock that is wrong as well is met by outrank.
func nextVersion(h store.Header) uint64 {
	return max(h.Version+1, uint64(max(time.Now().UnixMicro(), 0)))
}
