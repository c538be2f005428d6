package search

import (
	"cmp"
	"fmt"
	"io"
	"sort"
	"unicode/utf8"

	"peersearch/index"
)

// show cuts a window from a document's text and marks the query's matches in it.
func (s *session) show(req *DocumentRequest) (*Document, error) {
	id, err := index.ParseID(req.ID)
	if err != nil {
		return nil, ErrNotFound
	}
	stored, err := s.view.Document(id, true)
	if err = cmp.Or(err, stored.TextErr); err != nil {
		return nil, err
	}
	defer stored.Text.Close()
	doc := &Document{
		ID: id.String(), Path: stored.Path, Group: s.holder.group, Modified: stored.Modified,
		Locations: stored.Locations, Size: stored.Text.Size(), Unit: stored.Unit, Pages: []Page{}, Matches: []Match{},
	}
	length := int64(min(max(cmp.Or(req.Length, DefaultWindow), utf8.UTFMax), MaxWindow))
	offset := req.Offset
	if s.finder != nil {
		spans, total, err := s.finder.Matches(id, stored.Text, max(req.Match-1, 0), 1)
		if err != nil {
			return nil, err
		}
		doc.TotalMatches = total
		if req.Match > 0 && len(spans) > 0 {
			// So little goes before the match that MaxWindowMatches cannot end the window short of it.
			offset = spans[0].Start - min(length/4, MaxWindowMatches)
		}
	}
	if err := doc.read(stored.Text, min(max(offset, 0), doc.Size), length); err != nil {
		return nil, fmt.Errorf("read the stored text: %w", err)
	}
	if doc.TotalMatches > 0 {
		if err := s.mark(doc, id, &stored); err != nil {
			return nil, err
		}
	}
	first, _ := stored.place(doc.Offset, 0)
	for i := max(first-1, 0); i < len(stored.Pages) && stored.Pages[i].Offset < doc.End; i++ {
		doc.Pages = append(doc.Pages, Page{Number: i + 1, Name: stored.Pages[i].Name, Offset: stored.Pages[i].Offset})
	}
	return doc, nil
}

// read fills the window with whole characters.
func (d *Document) read(text io.ReaderAt, offset, length int64) error {
	from := max(offset-utf8.UTFMax, 0)
	buf := make([]byte, min(offset+length+1, d.Size)-from)
	if _, err := io.ReadFull(io.NewSectionReader(text, from, int64(len(buf))), buf); err != nil {
		return err
	}
	boundary := func(at int64) int64 {
		for at > from && at < d.Size && !utf8.RuneStart(buf[at-from]) {
			at--
		}
		return at
	}
	d.Offset = boundary(offset)
	d.End = boundary(min(d.Offset+length, d.Size))
	d.Text = string(buf[d.Offset-from : d.End-from])
	return nil
}

// mark lists the matches that start in the window. It finds the first by bisection, since placing
// a match costs a block of text.
func (s *session) mark(doc *Document, id index.ID, stored *Stored) (err error) {
	matchesFrom := func(skip, count int) []index.Span {
		spans, _, failure := s.finder.Matches(id, stored.Text, skip, count)
		err = cmp.Or(err, failure)
		return spans
	}
	firstAt := func(offset int64) int {
		return sort.Search(doc.TotalMatches, func(i int) bool {
			spans := matchesFrom(i, 1)
			return len(spans) == 0 || spans[0].Start >= offset
		})
	}
	first, end := 0, doc.TotalMatches
	if doc.Offset > 0 {
		first = firstAt(doc.Offset)
	}
	if doc.End < doc.Size {
		end = firstAt(doc.End)
	}
	if first >= end {
		return err
	}
	for i, span := range matchesFrom(first, min(end-first, MaxWindowMatches+1)) {
		if i == MaxWindowMatches {
			doc.End, doc.Text = span.Start, doc.Text[:span.Start-doc.Offset]
			break
		}
		match := Match{Number: first + i + 1, Start: span.Start, End: span.End}
		match.Page, match.Line = stored.place(span.Start, span.Line)
		doc.Matches = append(doc.Matches, match)
	}
	return err
}
