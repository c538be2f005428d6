// Package output collects the text that a format's reader finds, and holds
// the reader to the limits on size and time that all formats share.
package output

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"
)

// Page says where a page, slide or sheet starts. Its number is its place in
// Document.Pages, from 1. Empty pages are listed too.
type Page struct {
	Offset int64  // in Document.Text; always the start of a line
	Line   int    // from 1
	Name   string // of a sheet
}

// Document is what a reader of a file sees.
type Document struct {
	Text    []byte // valid UTF-8; may alias the file's bytes
	Unit    string // "page", "slide" or "sheet"; "" if Pages is empty
	Pages   []Page
	Warning string // names a part, such as an attachment, that could not be read
}

// Builder assembles a Document. Past a limit it drops what is written, and
// Err and Document report that.
type Builder struct {
	budget   *Budget
	doc      Document
	lines    int // line ends before the last page's start
	warnings []string
	aside    []byte // swapped with doc.Text while asides > 0
	asides   int
}

// NewBuilder returns an empty Builder whose memory counts against budget.
func NewBuilder(budget *Budget) *Builder { return &Builder{budget: budget} }

// Budget returns the limits that b works under.
func (b *Builder) Budget() *Budget { return b.budget }

// Err returns why reading must stop, or nil.
func (b *Builder) Err() error { return b.budget.err }

// Bytes returns the text so far. It is valid until the next write.
func (b *Builder) Bytes() []byte { return b.doc.Text }

// Cut removes a range of the current page's text.
func (b *Builder) Cut(from, to int) { b.doc.Text = append(b.doc.Text[:from], b.doc.Text[to:]...) }

// BeginAside sends text to the end of the page until the matching EndAside,
// so that a footnote or text box does not split the sentence that anchors it.
func (b *Builder) BeginAside() {
	if b.asides++; b.asides == 1 {
		b.doc.Text, b.aside = b.aside, b.doc.Text
	}
	b.EndLine()
}

// EndAside undoes one BeginAside.
func (b *Builder) EndAside() {
	if b.asides == 0 {
		return
	}
	b.EndLine()
	if b.asides--; b.asides == 0 {
		b.doc.Text, b.aside = b.aside, b.doc.Text
	}
}

func (b *Builder) room(n int) bool {
	return n <= cap(b.doc.Text)-len(b.doc.Text) || b.grow(n)
}

func (b *Builder) grow(n int) bool {
	text := b.doc.Text
	need := len(text) + n - cap(text)
	more := max(need, min(max(cap(text), 256), b.budget.Room()))
	if b.budget.Hold(more) != nil {
		return false
	}
	b.doc.Text = append(make([]byte, 0, cap(text)+more), text...)
	return true
}

// Add adds text as it is.
func (b *Builder) Add(text []byte) {
	if b.room(len(text)) {
		b.doc.Text = append(b.doc.Text, text...)
	}
}

// AddString adds text as it is.
func (b *Builder) AddString(text string) {
	if b.room(len(text)) {
		b.doc.Text = append(b.doc.Text, text...)
	}
}

// AddRune adds one character.
func (b *Builder) AddRune(r rune) {
	if b.room(utf8.UTFMax) {
		b.doc.Text = utf8.AppendRune(b.doc.Text, r)
	}
}

// AddFlowed adds text with each run of white space as one space, as a browser shows it.
func (b *Builder) AddFlowed(text []byte) {
	if !b.room(len(text)) {
		return
	}
	// Written so that the compiler needs no branch: word ends are unpredictable.
	n := len(b.doc.Text)
	dst, inWord := b.doc.Text[:n+len(text)], 1
	if b.atGap() {
		inWord = 0
	}
	for _, c := range text {
		visible := (int(c) + 0xff - ' ') >> 8
		dst[n] = byte(max(int(c), ' '))
		n += visible | inWord
		inWord = visible
	}
	b.doc.Text = dst[:n]
}

func (b *Builder) atGap() bool {
	n := len(b.doc.Text)
	return n == 0 || b.doc.Text[n-1] <= ' '
}

// Space ends the current word, if there is one.
func (b *Builder) Space() {
	if !b.atGap() {
		b.AddString(" ")
	}
}

// SetOff is called before raised text. It keeps a footnote's number out of
// the word before it, but leaves "1st" whole.
func (b *Builder) SetOff(raised []byte) {
	if len(raised) > 0 && raised[0] >= '0' && raised[0] <= '9' {
		b.Space()
	}
}

// EndCell ends a table cell, if it has text.
func (b *Builder) EndCell() {
	if n := len(b.doc.Text); !b.atGap() {
		b.AddString("\t")
	} else if n > 0 && b.doc.Text[n-1] == ' ' {
		b.doc.Text[n-1] = '\t'
	}
}

// EndLine ends the current line, if it has text.
func (b *Builder) EndLine() {
	text := b.doc.Text
	for len(text) > 0 && (text[len(text)-1] == ' ' || text[len(text)-1] == '\t') {
		text = text[:len(text)-1]
	}
	b.doc.Text = text
	if len(text) > 0 && text[len(text)-1] != '\n' {
		b.AddString("\n")
	}
}

// AddLines adds text on lines of its own.
func (b *Builder) AddLines(text []byte) {
	b.EndLine()
	b.Add(text)
	b.EndLine()
}

// Include adds a nested document, without its pages.
func (b *Builder) Include(doc Document) {
	b.AddLines(doc.Text)
	if doc.Warning != "" {
		b.Warn(doc.Warning)
	}
}

// StartPage starts the next page, slide or sheet.
func (b *Builder) StartPage(unit, name string) {
	b.endPage()
	if len(b.doc.Pages) >= MaxPages {
		b.budget.Stop(Refuse("too large: more than %d %ss", MaxPages, unit))
	}
	if b.budget.Hold(len(name)) != nil {
		return
	}
	b.lines += bytes.Count(b.doc.Text[b.pageStart():], []byte{'\n'})
	b.doc.Unit = unit
	b.doc.Pages = append(b.doc.Pages, Page{int64(len(b.doc.Text)), b.lines + 1, strings.ToValidUTF8(name, "\uFFFD")})
}

func (b *Builder) pageStart() int {
	if len(b.doc.Pages) == 0 {
		return 0
	}
	return int(b.doc.Pages[len(b.doc.Pages)-1].Offset)
}

// endPage also makes the page valid UTF-8, before any later offset depends on its length.
func (b *Builder) endPage() {
	for b.asides > 0 {
		b.EndAside()
	}
	b.AddLines(b.aside)
	b.aside = b.aside[:0]
	start := b.pageStart()
	if page := b.doc.Text[start:]; !utf8.Valid(page) {
		b.doc.Text = b.doc.Text[:start]
		b.Add(bytes.ToValidUTF8(page, []byte("\uFFFD")))
	}
}

// Warn notes that a part of the file is missing from the text.
func (b *Builder) Warn(warning string) {
	const most, longest = 3, 300
	if len(warning) > longest {
		warning = warning[:longest] + "…"
	}
	warning = strings.ToValidUTF8(warning, "")
	switch {
	case slices.Contains(b.warnings, warning):
	case len(b.warnings) < most:
		b.warnings = append(b.warnings, warning)
	case len(b.warnings) == most:
		b.warnings = append(b.warnings, "and more")
	}
}

// Document returns the result, or the limit that was passed.
func (b *Builder) Document() (Document, error) {
	b.endPage()
	if err := b.Err(); err != nil {
		return Document{}, err
	}
	b.doc.Warning = strings.Join(b.warnings, "; ")
	return b.doc, nil
}
