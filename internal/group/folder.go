package group

import (
	"context"
	"maps"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"peersearch/internal/extract"
	"peersearch/internal/folder"
	"peersearch/internal/store"
)

const (
	// spareReaders keep the cores fed while others wait for a cold disk or a share.
	spareReaders = 6

	reopenPause  = time.Second
	recoverPause = 500 * time.Millisecond
)

// folderSource is the source that follows one folder.
type folderSource struct {
	g       *Group
	id      uint32
	path    string
	current atomic.Pointer[watch]
	loaded  atomic.Bool // a first scan has been published
}

// watch is the following of a folder from one state of the manifest on.
type watch struct {
	*folderSource
	ctx    context.Context
	stop   context.CancelFunc
	folder atomic.Pointer[folder.Folder] // nil until it is open
	queue  *queue

	mu       sync.Mutex
	first    *batch
	survey   *batch          // the first in which the folder was online
	surveyed bool            // it has been read
	vanished map[string]bool // files that were gone when read, and have not been heard of since
}

func newFolderSource(g *Group, f store.Folder) source {
	return &folderSource{g: g, id: f.ID, path: string(f.Path)}
}

func (s *folderSource) restart() {
	if w := s.current.Load(); w != nil {
		w.stop()
	}
}

func (s *folderSource) backlog() (b backlog) {
	if w := s.current.Load(); w != nil {
		// In this order, a batch is seen on its way from one to the other.
		var since time.Time
		if f := w.folder.Load(); f != nil {
			if at, pending := f.Pending(); pending {
				since = at
			}
		}
		b = w.queue.backlog()
		b.since = earlier(b.since, since)
	}
	b.loading = !s.loaded.Load()
	return b
}

func (s *folderSource) run(ctx context.Context) {
	for ctx.Err() == nil {
		w := &watch{folderSource: s, vanished: map[string]bool{}}
		w.ctx, w.stop = context.WithCancel(ctx)
		w.queue = newQueue(w.ctx)
		s.current.Store(w)
		s.g.commit() // the manifest must have all that the last watch staged
		err := w.run()
		w.stop()
		if err != nil {
			s.g.log.Error("cannot follow a folder", "folder", s.path, "error", err)
			sleep(ctx, reopenPause)
		}
	}
}

func (w *watch) run() error {
	f, err := folder.Open(w.path, w.options())
	if err != nil {
		return err
	}
	w.folder.Store(f)
	var workers sync.WaitGroup
	defer func() {
		w.stop()
		_ = f.Close()
		workers.Wait()
	}()
	// One worker is kept for light files, so they wait for no PDF.
	workers.Go(func() { w.work(true) })
	for range runtime.GOMAXPROCS(0) + spareReaders {
		workers.Go(func() { w.work(false) })
	}
	var tryRecovery <-chan time.Time
	for pause := recoverPause; ; {
		select {
		case <-w.ctx.Done():
			return nil
		case <-f.Ready():
			if w.take(f) && tryRecovery == nil {
				tryRecovery = time.After(0)
			}
		case <-tryRecovery:
			if tryRecovery = nil; w.lacksOfflineDocuments() {
				if w.recover() {
					return nil
				}
				tryRecovery, pause = time.After(pause), min(2*pause, 8*recoverPause)
			}
		}
	}
}

func (w *watch) options() folder.Options {
	config, own := w.g.config, w.g.manifests()[w.g.config.Self]
	volumes := folder.Volumes{}
	f, _ := own.Folder(w.id)
	for _, v := range f.Volumes {
		volumes[string(v.Path)] = string(v.Value)
	}
	return folder.Options{
		Exclude: config.Exclude, Hidden: config.Hidden, MaxFileSize: config.MaxFileSize, Private: config.Private,
		Roots: config.Folders, Include: config.Shard.Holds, Volumes: volumes, Logger: w.g.log,
		Known: func(yield func(string, folder.Stamp) bool) {
			// Not own: the Folder keeps this function, and would keep that manifest.
			for row := range w.g.manifests()[config.Self].All() {
				if row.Extractor != extract.Version {
					row.Stamp = 0
				}
				if row.Folder == w.id && !yield(row.Path, folder.Stamp(row.Stamp)) {
					return
				}
			}
		},
	}
}

// edit changes the own manifest, unless the watch has been replaced.
func (w *watch) edit(patience time.Duration, text []byte, change func(*store.Manifest) (store.Change, bool)) {
	w.g.edit(edit{owner: w.g.config.Self, patience: patience, text: text, change: func(m *store.Manifest) (store.Change, bool) {
		if w.ctx.Err() != nil {
			return store.Change{}, false
		}
		return change(m)
	}})
}

// take stages the folder's news and queues its changed files. It reports
// whether the folder is offline.
func (w *watch) take(f *folder.Folder) (offline bool) {
	since, pending := f.Pending()
	if !pending {
		since = time.Now()
	}
	// An open batch stands for the changes between the folder and the queue.
	handover := w.queue.begin(since, 0)
	defer func() {
		w.queue.close(handover)
		w.g.refresh()
	}()
	news, ok := f.Take()
	if !ok {
		return false
	}
	b := w.queue.begin(since, len(news.Changed))
	w.note(b, news)
	w.queue.withdraw(news.Deleted)
	w.edit(b.patience, nil, func(m *store.Manifest) (store.Change, bool) {
		old, _ := m.Folder(w.id)
		now := withNews(old, news)
		c := store.Change{Header: m.WithFolder(now)}
		for _, path := range news.Deleted {
			if row, ok := m.Get(path, w.id); ok {
				c.Remove = append(c.Remove, row)
			}
		}
		return c, len(c.Remove) > 0 || !reflect.DeepEqual(old, now)
	})
	if w.queue.add(b, news.Changed) {
		w.finish(b)
	}
	return !news.Online("")
}

func (w *watch) note(b *batch, news folder.Batch) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.first == nil {
		w.first = b
	}
	if w.survey == nil && news.Online("") {
		w.survey = b
	}
	for _, path := range news.Deleted {
		delete(w.vanished, path)
	}
}

func withNews(f store.Folder, news folder.Batch) store.Folder {
	f.Outages, f.Volumes = nil, nil
	for _, outage := range news.Offline {
		f.Outages = append(f.Outages, store.PathValue{Path: store.Bytes(outage.Path), Value: store.Bytes(outage.Reason)})
	}
	for _, path := range slices.Sorted(maps.Keys(news.Volumes)) {
		f.Volumes = append(f.Volumes, store.PathValue{Path: store.Bytes(path), Value: store.Bytes(news.Volumes[path])})
	}
	return f
}

func (w *watch) work(lightOnly bool) {
	for j := w.queue.take(w.ctx, lightOnly); j != nil; j = w.queue.take(w.ctx, lightOnly) {
		gone := w.read(j)
		w.mu.Lock()
		if gone && !j.withdrawn.Load() {
			w.vanished[j.file.Path] = true
		} else {
			delete(w.vanished, j.file.Path)
		}
		w.mu.Unlock()
		for _, b := range w.queue.finish(j) {
			w.finish(b)
		}
	}
}

// finish publishes a batch whose files have all been read.
func (w *watch) finish(b *batch) {
	w.mu.Lock()
	w.surveyed = w.surveyed || b == w.survey
	// Files vanish when a share is unmounted under the scan, which then is not whole.
	scanned, first := w.surveyed && len(w.vanished) == 0, b == w.first
	w.mu.Unlock()
	w.edit(b.patience, nil, func(m *store.Manifest) (store.Change, bool) {
		f, _ := m.Folder(w.id)
		news := scanned && !f.Scanned
		f.Scanned = true
		return store.Change{Header: m.WithFolder(f)}, news
	})
	w.g.commitSoon(func() {
		w.queue.close(b)
		if first && w.ctx.Err() == nil {
			w.loaded.Store(true)
		}
	})
	w.g.refresh()
}

func (w *watch) lacksOfflineDocuments() bool {
	w.g.commit()
	f, _ := w.g.manifests()[w.g.config.Self].Folder(w.id)
	_, offline := f.Outage("")
	return offline && !f.Scanned
}

// recover takes the rows of an offline folder back from a member. The watch
// must then start again from them.
func (w *watch) recover() bool {
	copied, ok := w.g.puller.Recover(w.ctx, w.id)
	if !ok {
		return false
	}
	defer copied.Release()
	w.edit(quickPatience, nil, func(m *store.Manifest) (store.Change, bool) {
		f, _ := m.Folder(w.id)
		f.Scanned, f.Volumes = true, copied.Folder.Volumes
		c := store.Change{Header: m.WithFolder(f), Put: copied.Rows}
		for row := range m.All() {
			if row.Folder == w.id {
				c.Remove = append(c.Remove, row)
			}
		}
		return c, true
	})
	return true
}
