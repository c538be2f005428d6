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
	matches := new(index.Matches)
	if s.finder != nil {
		if matches, err = s.finder.Matches(id, stored.Text); err != nil {
			return nil, err
		}
	}
	if doc.TotalMatches = matches.Len(); req.Match > 0 && req.Match <= doc.TotalMatches {
		span, err := matches.Span(req.Match - 1)
		if err != nil {
			return nil, err
		}
		// So little goes before the match that MaxWindowMatches cannot end the window short of it.
		offset = span.Start - min(length/4, MaxWindowMatches)
	}
	if err := doc.read(stored.Text, min(max(offset, 0), doc.Size), length); err != nil {
		return nil, fmt.Errorf("read the stored text: %w", err)
	}
	if err := doc.mark(matches, &stored); err != nil {
		return nil, err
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
func (d *Document) mark(matches *index.Matches, stored *Stored) error {
	first := sort.Search(matches.Len(), func(i int) bool {
		span, err := matches.Span(i)
		return err != nil || span.Start >= d.Offset // If an error decides where to start, it recurs below.
	})
	for i := first; i < matches.Len(); i++ {
		span, err := matches.Span(i)
		if err != nil || span.Start >= d.End {
			return err
		}
		if len(d.Matches) == MaxWindowMatches {
			d.End, d.Text = span.Start, d.Text[:span.Start-d.Offset]
			break
		}
		match := Match{Number: i + 1, Start: span.Start, End: span.End}
		match.Page, match.Line = stored.place(span.Start, span.Line)
		d.Matches = append(d.Matches, match)
	}
	return nil
}
