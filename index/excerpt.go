package index

import (
	"errors"
	"fmt"
	"io"

	"peersearch/index/text"
)

// An excerpt is the piece of a document's text between two marks, split into words.
type excerpt struct {
	bytes []byte
	spans []text.Span // within bytes
	first uint32      // the number of its first word
	mark  mark        // where bytes start
}

var errOtherText = errors.New("the text is not the one that was indexed")

// read loads the least text that holds a stretch, which must not be empty,
// and what follows its last word.
func (e *excerpt) read(l *locator, source io.ReaderAt, s stretch) error {
	marks := l.part.marksOf(l.doc)
	before, after := int(s.first/markSpacing), int((s.end-1)/markSpacing)
	e.first, e.mark, e.spans = uint32(before*markSpacing), mark{0, 1}, e.spans[:0]
	if before > 0 {
		e.mark = marks[before-1]
	}
	end := l.part.rows[l.doc].textBytes
	if after < len(marks) {
		end = marks[after].offset
	}
	e.bytes = resize(e.bytes, int(end-e.mark.offset))
	if n, err := source.ReadAt(e.bytes, int64(e.mark.offset)); n < len(e.bytes) {
		return fmt.Errorf("reading the document's text: %w", err)
	}
	e.spans = text.Split(e.bytes, 0, resize(e.spans, int(s.end-e.first)+text.SplitSlack))
	if len(e.spans) < int(s.end-e.first) {
		return errOtherText
	}
	return nil
}

func (e *excerpt) startOf(word uint32) uint32 { return e.spans[word-e.first].Start }
func (e *excerpt) endOf(word uint32) uint32   { return e.spans[word-e.first].End }

// spanOf places a stretch in the whole text.
func (e *excerpt) spanOf(s stretch) Span {
	start := e.startOf(s.first)
	return Span{int64(e.mark.offset + start), int64(e.mark.offset + e.endOf(s.end-1)), int(e.mark.line + countLines(e.bytes[:start]))}
}

// A Span is the byte range of one match in a document's text, and the line,
// from 1, on which it starts.
type Span struct {
	Start, End int64
	Line       int
}

// Matches are all the places where a query matches in one document, in order.
// They are valid until the search is next used.
type Matches struct {
	locator locator
	source  io.ReaderAt
	matched []stretch
	excerpt excerpt
}

// Matches finds a document's matches. source must read the text that was indexed.
func (f *Search) Matches(id ID, source io.ReaderAt) (*Matches, error) {
	l, err := f.locatorFor(id)
	if err != nil {
		return nil, err
	}
	return &Matches{locator: l, source: source, matched: l.matched(stretch{0, l.words})}, nil
}

// Len returns the number of matches.
func (m *Matches) Len() int { return len(m.matched) }

// Span places match i in the text, of which it reads a small piece.
func (m *Matches) Span(i int) (Span, error) {
	s, e := m.matched[i], &m.excerpt
	if s.first < e.first || s.end > e.first+uint32(len(e.spans)) {
		if err := e.read(&m.locator, m.source, s); err != nil {
			return Span{}, err
		}
	}
	return e.spanOf(s), nil
}
