package group

import (
	"crypto/sha256"
	"iter"
	"slices"
	"time"

	"peersearch/index"
	"peersearch/internal/replica"
	"peersearch/internal/store"
)

// document is a path with one content, however many manifests list it. Every
// member derives the same documents from the same manifests.
type document struct {
	id       index.ID
	row      store.Row // the one whose text counts
	modified int64     // of the newest location
}

func (d document) entry() index.Entry {
	return index.Entry{ID: d.id, Path: d.row.Path, Modified: time.Unix(0, d.modified)}
}

// is reports whether an index entry is this document as it is now.
func (d document) is(e index.Entry) bool {
	return e.ID == d.id && e.Modified.UnixNano() == d.modified
}

// A listing is a row and its manifest.
type listing struct {
	row store.Row
	in  *store.Manifest
}

// listingsAt appends the rows with one path.
func listingsAt(listings []listing, held replica.Manifests, path string) []listing {
	for _, m := range held {
		for row := range m.At(path) {
			listings = append(listings, listing{row, m})
		}
	}
	return listings
}

// documentsAt returns the documents with one path: nearly always one or none.
func documentsAt(held replica.Manifests, path string) []document {
	return documentsOf(listingsAt(make([]listing, 0, 4), held, path))
}

func documentsOf(listings []listing) []document {
	var docs []document
	for _, l := range listings {
		i := slices.IndexFunc(docs, func(d document) bool { return d.row.Content == l.row.Content })
		if i < 0 {
			docs = append(docs, document{row: l.row, modified: l.row.Modified})
			continue
		}
		docs[i].modified = max(docs[i].modified, l.row.Modified)
		if textRank(l.row) > textRank(docs[i].row) {
			docs[i].row = l.row
		}
	}
	for i := range docs {
		docs[i].id = documentID(docs[i].row)
	}
	return docs
}

// textRank orders readings of the same bytes: any text, then the newest extractor's.
func textRank(row store.Row) int {
	if !row.HasText {
		return 0
	}
	return 1 + int(row.Extractor)
}

func documentID(row store.Row) index.ID {
	rank := textRank(row)
	b := append(make([]byte, 0, 256), row.Content[:]...)
	b = append(b, byte(rank>>16), byte(rank>>8), byte(rank))
	sum := sha256.Sum256(append(b, row.Path...))
	return index.ID(sum[:len(index.ID{})])
}

func findDocument(docs []document, id index.ID) (document, bool) {
	for _, d := range docs {
		if d.id == id {
			return d, true
		}
	}
	return document{}, false
}

// stands reports whether an index entry is one of the manifests' documents.
func stands(held replica.Manifests, e index.Entry) bool {
	d, ok := findDocument(documentsAt(held, e.Path), e.ID)
	return ok && d.is(e)
}

// allDocuments yields each document once.
func allDocuments(held replica.Manifests) iter.Seq[document] {
	return func(yield func(document) bool) {
		var walked []*store.Manifest
		for _, m := range held {
			last := ""
			for row := range m.All() {
				if row.Path == last || slices.ContainsFunc(walked, func(m *store.Manifest) bool { return lists(m, row.Path) }) {
					continue
				}
				last = row.Path
				for _, d := range documentsAt(held, row.Path) {
					if !yield(d) {
						return
					}
				}
			}
			walked = append(walked, m)
		}
	}
}

func lists(m *store.Manifest, path string) bool {
	for range m.At(path) {
		return true
	}
	return false
}
