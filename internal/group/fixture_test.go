package group

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"testing"

	"peersearch/internal/extract"
	"peersearch/internal/store"
)

// Every release must open this store. It is never regenerated: a new format
// gets a folder beside it.
const fixtureVersion1 = "testdata/store-v1"

var fixtureOut = flag.String("write-fixture", "", "write a store of the current format to this folder")

var fixtureDocuments = []string{"2024/lease.pdf: the late fee is due", "notes.txt: Срок аренды", "salary.locked: "}

func TestWriteFixture(t *testing.T) {
	if *fixtureOut == "" {
		t.Skip("needs -write-fixture")
	}
	c := newCluster(t)
	dir := c.folder("f", "2024/lease.pdf", "the late fee is due", "notes.txt", "Срок аренды", "salary.locked", "x")
	office := c.add("office", dir)
	office.config.Self = "office-id"
	office.start().shows(fixtureDocuments...)
	office.stop()
	s, held, err := store.Open(office.config.Dir, nil)
	must(t, err)
	m := held["office-id"]
	m.Folders[0].Path, m.Folders[0].Volumes = "/srv/contracts", nil
	must(t, errors.Join(s.Drop(m.Owner), s.Save(m, nil), os.RemoveAll(filepath.Join(office.config.Dir, "index"))))
	must(t, os.CopyFS(*fixtureOut, os.DirFS(office.config.Dir)))
}

func TestStoreOfVersion1Opens(t *testing.T) {
	n := newCluster(t).add("spare")
	must(t, os.CopyFS(n.config.Dir, os.DirFS(fixtureVersion1)))
	n.start().shows(fixtureDocuments...)
	equal(t, "locations", locations(n.g, "2024/lease.pdf"), "office:/srv/contracts/2024/lease.pdf true")
	v := n.g.View()
	defer v.Release()
	equal(t, "warnings", v.Warnings, "1 file could not be read; see peer status")
	if hits := answer(t, v.Index, `"late fee" OR аренды`); len(hits) != 2 {
		t.Errorf("hits: %v", hits)
	}
	for e := range v.Index.Entries() {
		if d, _ := v.Document(e.ID); d.Path == "2024/lease.pdf" {
			text, err := v.Text(d)
			must(t, err)
			equal(t, "pages", text.Pages, extract.Page{Line: 1}, extract.Page{Offset: 4, Line: 1, Name: "ii"})
			must(t, text.Close())
		}
	}
}

func TestNewerStoreIsRefusedUntouched(t *testing.T) {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(fixtureVersion1)))
	must(t, os.WriteFile(filepath.Join(dir, "FORMAT"), []byte("peer store format 2\n"), 0o600))
	image := func() (all []string) {
		for _, file := range filesUnder(dir) {
			b, err := os.ReadFile(file)
			must(t, err)
			all = append(all, file, string(b))
		}
		return all
	}
	before := image()
	_, err := Open(Config{Dir: dir})
	if newer, ok := errors.AsType[*store.NewerError](err); !ok || newer.Format != 2 {
		t.Fatalf("got %v", err)
	}
	equal(t, "files", image(), before...)
}
