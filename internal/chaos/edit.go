package chaos

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"time"
)

const (
	// Each owner has these many files. The first few never change, so their absence is always wrong.
	filesPerOwner = 16
	fixedFiles    = 4
	editGap       = 70 * time.Millisecond
)

// The editor changes the files, telling the model before and after.
type editor struct {
	root   string
	model  *model
	rng    *rand.Rand
	serial int
	// changing lists, for each folder, the files that may change.
	changing [][]*file
}

func newEditor(root string, m *model, rng *rand.Rand) (*editor, error) {
	e := &editor{root: root, model: m, rng: rng}
	for _, owner := range []host{office, annex, laptop, east} {
		count, fixed := filesPerOwner, fixedFiles
		if owner == east {
			count, fixed = 2*count, 2*fixed
		}
		var files []*file
		for i := range count {
			path := fmt.Sprintf("%s%d/f%d.txt", roles[owner].folder, i%3, i)
			if owner == east {
				files = append(files, m.addFile(path, shareOwner(path)))
			} else {
				files = append(files, m.addFile(path, owner))
			}
		}
		e.changing = append(e.changing, files[fixed:])
	}
	for _, f := range m.files {
		if err := os.MkdirAll(filepath.Dir(e.place(f)), 0o755); err != nil {
			return nil, err
		}
		if err := e.replace(f); err != nil {
			return nil, err
		}
	}
	return e, nil
}

func (e *editor) folder(owner host) string { return filepath.Join(e.root, roles[owner].folder) }
func (e *editor) place(f *file) string     { return filepath.Join(e.folder(f.owner), f.path) }

func (e *editor) run(ctx context.Context) error {
	for pause(ctx, editGap) {
		if err := e.edit(); err != nil {
			return err
		}
	}
	return nil
}

func (e *editor) edit() error {
	files := e.changing[e.rng.IntN(len(e.changing))]
	f, other := files[e.rng.IntN(len(files))], files[e.rng.IntN(len(files))]
	switch text, choice := e.model.text(f), e.rng.IntN(10); {
	case text != "" && choice == 0:
		defer e.record(f, "")()
		return os.Remove(e.place(f))
	case text != "" && choice == 1 && other != f && other.versionWith(text) < 0:
		defer e.record(f, "")()
		defer e.record(other, text)()
		return os.Rename(e.place(f), e.place(other))
	case choice < 5:
		text = e.newText()
		defer e.record(f, "", text)() // A file that is written in place is empty for a moment.
		return os.WriteFile(e.place(f), []byte(text+"\n"), 0o644)
	}
	return e.replace(f)
}

// replace saves a new text as editors do, by renaming a finished file.
func (e *editor) replace(f *file) error {
	text, draft := e.newText(), filepath.Join(e.root, "draft")
	if err := os.WriteFile(draft, []byte(text+"\n"), 0o644); err != nil {
		return err
	}
	defer e.record(f, text)()
	return os.Rename(draft, e.place(f))
}

func (e *editor) newText() string {
	e.serial++
	return randomText(e.rng, e.serial)
}

func (e *editor) record(f *file, texts ...string) (done func()) {
	finish := e.model.change(f, time.Now(), texts...)
	return func() { finish(time.Now()) }
}

// pause reports whether ctx is still live after d.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
