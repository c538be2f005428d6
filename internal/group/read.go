package group

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"peersearch/index"
	"peersearch/internal/extract"
	"peersearch/internal/folder"
	"peersearch/internal/store"
)

const (
	storePause = time.Second
	maxNote    = 500 // bytes
)

// read turns a changed file into a staged row. It reports whether the file was
// gone, in which case the folder will say what became of it.
func (w *watch) read(j *job) (gone bool) {
	if j.withdrawn.Load() {
		return false
	}
	file := j.file
	row := store.Row{Path: file.Path, Folder: w.id, Extractor: extract.Version, Modified: file.Modified.UnixNano()}
	if file.Skipped != "" {
		row.Stamp, row.Note = uint64(file.Stamp), note(file.Skipped)
		w.put(j, row, nil)
		return false
	}
	buf, release, err := borrow(w.ctx, w.g.reading, file.Size)
	if err != nil {
		return false
	}
	defer release()
	data, err := w.folder.Load().Read(file.Path, buf)
	switch {
	case errors.Is(err, folder.ErrGone):
		return true
	case errors.Is(err, folder.ErrPrivate):
		w.edit(j.patience(), nil, func(m *store.Manifest) (store.Change, bool) {
			_, listed := m.Get(row.Path, row.Folder)
			return store.Change{Header: m.Header, Remove: store.Rows{row}}, listed
		})
	case err != nil:
		w.keepOld(j, row, err)
	default:
		w.ingest(j, row, data)
	}
	return false
}

// ingest finds or makes the text of a file's bytes, and stages its row.
func (w *watch) ingest(j *job, unread store.Row, data []byte) {
	cores := w.g.lightCores
	if j.heavy() {
		cores = w.g.heavyCores
	}
	if cores.Acquire(w.ctx, 1) != nil {
		return
	}
	defer cores.Release(1)
	row := unread
	row.Stamp, row.Content, row.HasText = uint64(j.file.Stamp), contentHash(row.Path, data), true
	defer w.g.pins.hold(row)()
	if warning, stored := w.g.storedWarning(row); stored {
		row.Note = note(warning)
		w.put(j, row, nil)
		return
	}
	doc, err := w.extract(row, data)
	if unreadable, lasting := errors.AsType[*extract.Unreadable](err); lasting {
		row.HasText, row.Note = false, note(unreadable.Reason)
		w.put(j, row, nil)
		return
	}
	if err != nil {
		w.keepOld(j, unread, err)
		w.folder.Load().Retry(row.Path)
		return
	}
	if w.store(j, row, doc) {
		row.Note = note(doc.Warning)
		w.put(j, row, doc.Text)
	}
}

// extract does not try again what this extractor has given up on, which may
// have taken minutes.
func (w *watch) extract(row store.Row, data []byte) (extract.Document, error) {
	old, _ := w.g.manifests()[w.g.config.Self].Get(row.Path, row.Folder)
	if !old.HasText && old.Content == row.Content && old.Extractor == row.Extractor {
		return extract.Document{}, &extract.Unreadable{Reason: old.Note}
	}
	doc, err := w.g.config.Extractor.Extract(w.ctx, row.Path, data)
	if err == nil && len(doc.Text) > index.MaxText {
		err = &extract.Unreadable{Reason: fmt.Sprintf("has more than %d MB of text; split the file", index.MaxText>>20)}
	}
	return doc, err
}

func contentHash(path string, data []byte) store.Hash {
	h := sha256.New()
	h.Write([]byte(extract.Kind(path) + "\x00"))
	h.Write(data)
	return store.Hash(h.Sum(nil)[:len(store.Hash{})])
}

// storedWarning reports whether the row's text is stored already, from a copy
// of the file or from before it was touched or renamed.
func (g *Group) storedWarning(row store.Row) (warning string, stored bool) {
	if !g.texts.Has(row.TextKey()) {
		return "", false
	}
	t, meta, err := openText(g.texts, row.TextKey())
	if err != nil {
		return "", false
	}
	return meta.Warning, t.Close() == nil
}

// store waits out a full disk. It reports false if the text is no longer wanted.
func (w *watch) store(j *job, row store.Row, doc extract.Document) bool {
	put := func() error {
		meta, err := encodeMeta(doc)
		if err != nil {
			return err
		}
		return w.g.texts.Put(row.TextKey(), doc.Text, meta)
	}
	err := put()
	if err == nil {
		return true
	}
	defer w.g.stall(errors.New(cause(err)))()
	for sleep(w.ctx, storePause) && !j.withdrawn.Load() {
		if put() == nil {
			return true
		}
	}
	return false
}

// put stages a row, unless the manifest says the same.
func (w *watch) put(j *job, row store.Row, text []byte) {
	w.edit(j.patience(), text, func(m *store.Manifest) (store.Change, bool) { return putChange(m, j, row) })
}

// keepOld stages a failure that may pass: the last text stays, marked offline.
func (w *watch) keepOld(j *job, row store.Row, err error) {
	w.edit(j.patience(), nil, func(m *store.Manifest) (store.Change, bool) {
		if old, _ := m.Get(row.Path, row.Folder); old.HasText {
			row = old
		}
		row.Serial, row.Stamp, row.Offline, row.Note = 0, 0, true, note(cause(err))
		return putChange(m, j, row)
	})
}

func putChange(m *store.Manifest, j *job, row store.Row) (store.Change, bool) {
	old, _ := m.Get(row.Path, row.Folder)
	restamped := old
	restamped.Serial, restamped.Stamp = 0, row.Stamp
	if restamped == row {
		row.Serial = old.Serial
	}
	return store.Change{Header: m.Header, Put: store.Rows{row}}, old != row && !j.withdrawn.Load()
}

// cause leaves out the path that an error of the file system repeats.
func cause(err error) string {
	if onPath, ok := errors.AsType[*fs.PathError](err); ok {
		return onPath.Err.Error()
	}
	return err.Error()
}

func note(s string) string {
	if len(s) > maxNote {
		s = s[:maxNote] + "…"
	}
	return validText(s)
}
