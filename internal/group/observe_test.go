package group

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"peersearch/index"
	"peersearch/index/query"
)

// contents lists a slice's documents as "path: text".
func contents(g *Group) ([]string, error) {
	v := g.View()
	defer v.Release()
	return viewContents(v)
}

func viewContents(v *View) (all []string, err error) {
	for e := range v.Index.Entries() {
		d, ok := v.Document(e.ID)
		if !ok {
			return nil, fmt.Errorf("%s is in the index but in no manifest", e.Path)
		}
		t, err := v.Text(d)
		if err != nil {
			return nil, err
		}
		text, err := io.ReadAll(io.NewSectionReader(t, 0, t.Size()))
		_ = t.Close()
		if err != nil {
			return nil, err
		}
		all = append(all, d.Path+": "+string(text))
	}
	slices.Sort(all)
	return all, nil
}

// answer lists a query's hits as "path score".
func answer(t *testing.T, s *index.Snapshot, text string) (hits []string) {
	t.Helper()
	q, err := query.Parse(text, query.Options{})
	must(t, err)
	search, err := s.Find(q, "")
	must(t, err)
	defer search.Close()
	top, err := search.Top(search.Stats(), s.Len()+1)
	must(t, err)
	for _, hit := range top.Hits {
		hits = append(hits, fmt.Sprint(hit.Path, " ", hit.Score))
	}
	return hits
}

// locations lists where the documents with a path lie.
func locations(g *Group, path string) (all []string) {
	v := g.View()
	defer v.Release()
	for e := range v.Index.Entries() {
		if d, _ := v.Document(e.ID); d.Path == path {
			for _, l := range d.Locations {
				all = append(all, fmt.Sprintf("%s:%s %t", l.Node, l.File, l.Online))
			}
		}
	}
	slices.Sort(all)
	return all
}

// filesUnder lists the files in dir and below. Some may vanish meanwhile.
func filesUnder(dir string) (files []string) {
	_ = filepath.WalkDir(dir, func(path string, d fs.DirEntry, _ error) error {
		if d != nil && d.Type().IsRegular() {
			files = append(files, path)
		}
		return nil
	})
	return files
}

func onDisk(dir, text string) bool {
	return slices.ContainsFunc(filesUnder(dir), func(file string) bool {
		b, _ := os.ReadFile(file)
		return bytes.Contains(b, []byte(text))
	})
}

// spoil changes one byte of each place where text stands in the files under dir.
func spoil(t *testing.T, dir, text string) {
	t.Helper()
	spoiled := false
	for _, file := range filesUnder(dir) {
		b, err := os.ReadFile(file)
		must(t, err)
		if bytes.Contains(b, []byte(text)) {
			f, err := os.OpenFile(file, os.O_WRONLY, 0)
			must(t, err)
			_, err = f.WriteAt(bytes.ReplaceAll(b, []byte(text), []byte("#"+text[1:])), 0)
			must(t, err)
			must(t, f.Close())
			spoiled = true
		}
	}
	if !spoiled {
		t.Fatalf("%q is nowhere under %s", text, dir)
	}
}

func equal[T comparable](t *testing.T, what string, got []T, want ...T) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("%s:\n got %#v\nwant %#v", what, got, want)
	}
}
