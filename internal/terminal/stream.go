package terminal

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"

	"github.com/rivo/uniseg"
	"golang.org/x/term"
)

// Style is a colour or weight, as the parameters of an SGR sequence.
type Style string

// The styles use the basic palette, so they follow the terminal's theme.
const (
	Plain  Style = ""
	Bold   Style = "1"
	Dim    Style = "2"
	Good   Style = "32"
	Warn   Style = "33"
	Bad    Style = "31"
	Place  Style = "36"
	Marked Style = "1;33"
)

// Span is untrusted text in a style.
type Span struct {
	Style Style
	Text  string
}

// Of puts text in the style.
func (s Style) Of(text string) Span { return Span{s, text} }

// Stream is standard output or standard error. It is safe for concurrent use.
// Output is buffered until Flush, unless Unbuffered was called.
type Stream struct {
	file        *os.File // nil if it is not a file
	interactive bool
	cursor      bool // it obeys escape sequences
	colour      bool

	mu         sync.Mutex
	out        *bufio.Writer
	unbuffered bool
	barShown   bool
}

// New wraps a writer, and uses colour if it is a terminal and NO_COLOR is not set.
func New(w io.Writer) *Stream {
	s := &Stream{out: bufio.NewWriterSize(w, 64<<10)}
	s.file, _ = w.(*os.File)
	s.interactive = IsTerminal(s.file)
	s.cursor = s.interactive && os.Getenv("TERM") != "dumb" && enableSequences(s.file)
	s.colour = s.cursor && os.Getenv("NO_COLOR") == ""
	return s
}

// IsTerminal reports whether a file, which may be nil, is a terminal.
func IsTerminal(file *os.File) bool { return file != nil && term.IsTerminal(int(file.Fd())) }

// Unbuffered makes every write appear at once, and returns s.
func (s *Stream) Unbuffered() *Stream {
	s.unbuffered = true
	return s
}

// Interactive reports whether the stream is a terminal.
func (s *Stream) Interactive() bool { return s.interactive }

// IsRegularFile reports whether the stream goes to disk. A pipe may still end at a terminal.
func (s *Stream) IsRegularFile() bool {
	info, err := s.file.Stat()
	return err == nil && info.Mode().IsRegular()
}

// Write passes bytes on as they are, in place of a progress bar if one is shown.
func (s *Stream) Write(p []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.eraseBar()
	n, err := s.out.Write(p)
	if err == nil && s.unbuffered {
		err = s.out.Flush()
	}
	return n, err
}

// Flush writes what is buffered, and reports the first error of any write.
func (s *Stream) Flush() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.eraseBar()
	return s.out.Flush()
}

// Printf writes a line or more. Control characters in the result are escaped, except for its layout.
func (s *Stream) Printf(format string, args ...any) {
	fmt.Fprintln(s, EscapeText(fmt.Sprintf(format, args...)))
}

// Line writes spans as exactly one line.
func (s *Stream) Line(spans ...Span) {
	var line strings.Builder
	for _, span := range spans {
		line.WriteString(s.paint(span.Style, Escape(span.Text)))
	}
	fmt.Fprintln(s, line.String())
}

func (s *Stream) paint(style Style, text string) string {
	if !s.colour || style == Plain || text == "" {
		return text
	}
	return "\x1b[" + string(style) + "m" + text + "\x1b[0m"
}

// Width is the number of columns that text takes once it is escaped.
func Width(text string) int { return uniseg.StringWidth(Escape(text)) }

// Table writes rows in aligned columns, each row after the indent. A column of empty cells takes no room.
func (s *Stream) Table(indent string, rows [][]Span) {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], Width(cell.Text))
		}
	}
	for _, row := range rows {
		line, gap := []Span{Plain.Of(indent)}, 0
		for i, cell := range row {
			if cell.Text != "" {
				line, gap = append(line, Plain.Of(strings.Repeat(" ", gap)), cell), 0
			}
			if widths[i] > 0 {
				gap += widths[i] - Width(cell.Text) + 2
			}
		}
		s.Line(line...)
	}
}

// PointAt writes text, and under it a caret at a byte offset. A long text is cut to the part around it.
func (s *Stream) PointAt(text string, offset int) {
	const around = 36
	offset = min(max(offset, 0), len(text))
	before, after := []rune(Escape(text[:offset])), []rune(Escape(text[offset:]))
	if len(before) > around {
		before = append([]rune("…"), before[len(before)-around:]...)
	}
	if len(after) > around {
		after = append(after[:around], '…')
	}
	s.Line(Plain.Of("  " + string(before) + string(after)))
	s.Line(Plain.Of(strings.Repeat(" ", 2+Width(string(before)))), Bad.Of("^"))
}
