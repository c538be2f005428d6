// Package xmlscan streams the tags and text of an XML document without
// allocating for each, which encoding/xml does: a spreadsheet has millions.
// It drops namespace prefixes, expands no custom entities and does not validate.
package xmlscan

import (
	"bufio"
	"bytes"
	"errors"
	"html"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"peersearch/internal/extract/output"
)

// Kind is what a Scanner stands on.
type Kind uint8

// An empty-element tag gives a Start and then an End.
const (
	Start Kind = iota + 1
	End
	Text
)

// maxToken bounds one tag or one run of text.
const maxToken = 64 << 20

var errTooLong error = &output.Unreadable{Reason: "too large: a single XML element of more than 64 MB"}

var errUnbalanced = errors.New("its XML is cut short or unbalanced")

// Scanner reads one document after each Reset. The slices that it returns are valid until it moves.
type Scanner struct {
	Kind Kind
	Name []byte // without the prefix; for Start and End

	source   io.Reader
	buf      []byte
	unread   []byte
	body     []byte // a tag's attributes, or text
	verbatim bool   // the text is CDATA
	empty    bool   // an End is due
	depth    int
	eof      bool
	err      error
}

// Reset starts on a document in UTF-8, or in UTF-16 with a byte-order mark.
func (s *Scanner) Reset(r io.Reader) {
	if s.buf == nil {
		s.buf = make([]byte, 16<<10)
	}
	peeker := bufio.NewReaderSize(r, 16)
	*s = Scanner{source: peeker, buf: s.buf}
	mark, err := peeker.Peek(2)
	if string(mark) == "\xff\xfe" || string(mark) == "\xfe\xff" {
		s.source = transform.NewReader(peeker, unicode.BOMOverride(transform.Nop))
	}
	if err != io.EOF {
		s.err = err
	}
}

// Err returns what ended the scan, or nil at a proper end.
func (s *Scanner) Err() error { return s.err }

// Depth counts the open elements, with one just started and without one just ended.
func (s *Scanner) Depth() int { return s.depth }

// Is reports whether s stands on a tag of this kind and name.
func (s *Scanner) Is(kind Kind, name string) bool { return s.Kind == kind && string(s.Name) == name }

// Next moves to the next tag or text.
func (s *Scanner) Next() bool {
	if s.empty && s.err == nil {
		s.Kind, s.empty = End, false
		s.depth--
		return true
	}
	for s.err == nil {
		s.Kind = 0
		switch n := s.token(s.unread); {
		case n > 0:
			s.unread = s.unread[n:]
			if s.Kind != 0 {
				return s.err == nil
			}
		case !s.eof:
			s.fill()
		case s.depth > 0 || bytes.HasPrefix(s.unread, []byte("<")):
			s.err = errUnbalanced
		default:
			return false
		}
	}
	return false
}

func (s *Scanner) fill() {
	if len(s.unread) > len(s.buf)/2 && len(s.buf) < maxToken {
		s.buf = make([]byte, 2*len(s.buf))
	}
	n := copy(s.buf, s.unread)
	if n == maxToken {
		s.err = errTooLong
	}
	for n < len(s.buf) && s.err == nil && !s.eof {
		more, err := s.source.Read(s.buf[n:])
		n += more
		if s.eof = err == io.EOF; !s.eof {
			s.err = err
		}
	}
	s.unread = s.buf[:n]
}

// token takes in the token at the start of data and returns its length, or 0 or less if it is incomplete.
func (s *Scanner) token(data []byte) int {
	if len(data) < 2 {
		return 0
	}
	if data[0] != '<' {
		n := bytes.IndexByte(data, '<')
		if n > 0 {
			s.Kind, s.body, s.verbatim = Text, data[:n], false
		}
		return n
	}
	switch {
	case data[1] == '?':
		return through(data, 2, "?>")
	case data[1] != '!':
		return s.tag(data)
	case bytes.HasPrefix(data, []byte("<!--")):
		return through(data, 4, "-->")
	case bytes.HasPrefix(data, []byte("<![CDATA[")):
		n := through(data, 9, "]]>")
		if n > 0 {
			s.Kind, s.body, s.verbatim = Text, data[9:n-3], true
		}
		return n
	}
	// The declarations inside a DOCTYPE are skipped one by one.
	n := bytes.IndexAny(data[2:], "<>")
	switch {
	case n < 0:
		return 0
	case data[n+2] == '>':
		return n + 3
	}
	return n + 2
}

func through(data []byte, from int, end string) int {
	if n := bytes.Index(data[from:], []byte(end)); n >= 0 {
		return from + n + len(end)
	}
	return 0
}

func (s *Scanner) tag(data []byte) int {
	closing := data[1] == '/'
	start := 1
	if closing {
		start++
	}
	i := start
	for ; i < len(data) && data[i] > ' ' && data[i] != '>' && data[i] != '/'; i++ {
		if data[i] == ':' {
			start = i + 1
		}
	}
	nameEnd := i
	for ; i < len(data) && data[i] != '>'; i++ {
		if quote := data[i]; quote == '"' || quote == '\'' {
			for i++; i < len(data) && data[i] != quote; {
				i++
			}
		}
	}
	if i >= len(data) {
		return 0
	}
	s.Name, s.body = data[start:nameEnd], data[nameEnd:i]
	if closing {
		s.Kind = End
		if s.depth--; s.depth < 0 {
			s.err = errUnbalanced
		}
	} else {
		s.Kind, s.empty = Start, data[i-1] == '/'
		if s.depth++; s.depth > output.MaxDepth {
			s.err = output.Refuse("nested more than %d elements deep", output.MaxDepth)
		}
	}
	return i + 1
}

// Text returns the current text.
func (s *Scanner) Text() []byte {
	if s.verbatim {
		return s.body
	}
	return unescape(s.body)
}

func unescape(text []byte) []byte {
	if bytes.IndexByte(text, '&') < 0 {
		return text
	}
	return []byte(html.UnescapeString(string(text)))
}

// Attr returns the value of the current start tag's attribute, or nil.
// A name such as ":id" stands for that name behind any prefix.
func (s *Scanner) Attr(name string) []byte {
	rest := s.body
	for i := 0; i < len(rest); i++ {
		if rest[i] != '=' {
			continue
		}
		end := i
		for end > 0 && rest[end-1] <= ' ' {
			end--
		}
		for i++; i < len(rest) && rest[i] <= ' '; {
			i++
		}
		open := i
		for i++; i < len(rest) && rest[i] != rest[open]; {
			i++
		}
		start := end - len(name)
		if i < len(rest) && start > 0 && string(rest[start:end]) == name && (name[0] == ':' || rest[start-1] <= ' ') {
			return unescape(rest[open+1 : i])
		}
	}
	return nil
}

// Within moves on like Next, until the element that was started at depth ends.
func (s *Scanner) Within(depth int) bool { return s.Next() && s.depth >= depth }

// Skip moves to the end of the element just started.
func (s *Scanner) Skip() {
	for depth := s.depth; s.Within(depth); {
	}
}

// AppendText moves to the end of the element just started, and appends its text to dst.
func (s *Scanner) AppendText(dst []byte) []byte {
	for depth := s.depth; s.Within(depth); {
		if s.Kind == Text {
			dst = s.AppendCurrent(dst)
		}
	}
	return dst
}

// AppendCurrent appends the current text to dst, and ends the scan if that grows too long.
func (s *Scanner) AppendCurrent(dst []byte) []byte {
	if dst = append(dst, s.Text()...); len(dst) > maxToken {
		s.err = errTooLong
	}
	return dst
}
