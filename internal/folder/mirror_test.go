package folder

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"peersearch/internal/await"
)

type contents = map[string]string

// mirror is a caller that copies a folder into memory.
type mirror struct {
	*Folder
	t       *testing.T
	texts   contents
	stamps  map[string]Stamp
	last    Batch
	reports int
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func write(t testing.TB, root string, files contents) {
	t.Helper()
	for name, text := range files {
		path := filepath.Join(root, name)
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(t, os.WriteFile(path, []byte(text), 0o644))
	}
}

func tree(t testing.TB, files contents) string {
	root := t.TempDir()
	write(t, root, files)
	return root
}

func startMirror(t *testing.T, root string, options Options) *mirror {
	m := &mirror{t: t, texts: contents{}, stamps: map[string]Stamp{}}
	m.start(root, options)
	return m
}

func (m *mirror) start(root string, options Options) {
	options.Known, options.Volumes = maps.All(m.stamps), m.last.Volumes
	f, err := Open(root, options)
	must(m.t, err)
	m.t.Cleanup(func() { _ = f.Close() })
	m.Folder, m.reports = f, 0
	batch, err := f.Next(m.t.Context())
	must(m.t, err)
	m.apply(batch)
}

// restart makes a change while the folder is not followed.
func (m *mirror) restart(meanwhile func()) {
	must(m.t, m.Close())
	meanwhile()
	m.start(m.root, m.options)
}

func (m *mirror) apply(batch Batch) {
	m.last = batch
	for _, path := range batch.Deleted {
		delete(m.texts, path)
		delete(m.stamps, path)
	}
	for _, file := range batch.Changed {
		m.reports++
		m.stamps[file.Path] = file.Stamp
		if file.Skipped != "" {
			m.texts[file.Path] = "skipped"
			continue
		}
		switch data, err := m.Read(file.Path, nil); {
		case err == nil:
			m.texts[file.Path] = string(data)
		case errors.Is(err, ErrPrivate):
			delete(m.texts, file.Path)
		default:
			m.stamps[file.Path] = 0
		}
	}
}

func (m *mirror) drain() {
	if batch, ok := m.Take(); ok {
		m.apply(batch)
	}
}

func (m *mirror) offline() (paths []string) {
	for _, outage := range m.last.Offline {
		paths = append(paths, outage.Path)
	}
	return paths
}

// expect waits for a state, but not as long as a watched folder waits for its rescan.
func (m *mirror) expect(want contents, offline ...string) {
	m.t.Helper()
	deadline := time.Now().Add(rescanPause(0, false) / 2)
	await.Until(m.t, "the expected state", func() bool {
		m.t.Helper()
		m.drain()
		done := maps.Equal(m.texts, want) && slices.Equal(m.offline(), offline)
		if !done && time.Now().After(deadline) {
			m.t.Fatalf("have %q, offline %q\nwant %q, offline %q", m.texts, m.last.Offline, want, offline)
		}
		return done
	})
}

// expectAfterScan checks that a state survives a full scan.
func (m *mirror) expectAfterScan(want contents, offline ...string) {
	m.t.Helper()
	must(m.t, m.Scan(m.t.Context()))
	m.expect(want, offline...)
}

func (m *mirror) settle() {
	await.Until(m.t, "settled stamps", func() bool {
		m.drain()
		_, pending := m.Pending()
		return !pending && !slices.ContainsFunc(slices.Collect(maps.Values(m.stamps)), func(s Stamp) bool { return s&unsettled != 0 })
	})
}
