// Package terminal shows text to a person: in colour where that works, aligned,
// and with nothing left in it that a terminal would obey.
package terminal

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"
)

// obeyed reports whether a terminal acts on r instead of showing it. The
// directional overrides count: they can make a file name read as another.
func obeyed(r rune) bool {
	return unicode.IsControl(r) || '\u202a' <= r && r <= '\u202e' || '\u2066' <= r && r <= '\u2069'
}

// HasControls reports whether s holds a character that a terminal would obey.
func HasControls(s string) bool { return strings.ContainsFunc(s, obeyed) }

// Escape spells out control characters and bytes that are not UTF-8, as in \x1b. The result is one line.
func Escape(s string) string { return escape(s, false) }

// EscapeText is Escape for text of several lines: it keeps tabs, line ends and page breaks.
func EscapeText(s string) string { return escape(s, true) }

func escape(s string, keepLayout bool) string {
	var out strings.Builder
	copied := 0
	for i := 0; i < len(s); {
		if ' ' <= s[i] && s[i] <= '~' {
			i++
			continue
		}
		r, size := utf8.DecodeRuneInString(s[i:])
		layout := r == '\n' || r == '\t' || r == '\f' || strings.HasPrefix(s[i:], "\r\n")
		if r == utf8.RuneError && size == 1 || obeyed(r) && (!keepLayout || !layout) {
			out.WriteString(s[copied:i])
			if size == 1 {
				fmt.Fprintf(&out, `\x%02x`, s[i])
			} else {
				fmt.Fprintf(&out, `\u%04x`, r)
			}
			copied = i + size
		}
		i += size
	}
	if copied == 0 {
		return s
	}
	return out.String() + s[copied:]
}

// TextWriter applies EscapeText to a stream. Flush it at the end.
type TextWriter struct {
	To io.Writer
	// held is the end of the last write, which only the next can give a meaning: part of a character, or CR.
	held string
}

func (w *TextWriter) Write(p []byte) (int, error) {
	text := w.held + string(p)
	cut := len(text)
	for i := max(0, len(text)-utf8.UTFMax); i < len(text); i++ {
		if text[i:] == "\r" || !utf8.FullRuneInString(text[i:]) {
			cut = i
			break
		}
	}
	w.held = text[cut:]
	if _, err := io.WriteString(w.To, EscapeText(text[:cut])); err != nil {
		return 0, err
	}
	return len(p), nil
}

// Flush writes what was held back.
func (w *TextWriter) Flush() error {
	_, err := io.WriteString(w.To, EscapeText(w.held))
	w.held = ""
	return err
}

// JSON writes a value as one line, or indented on a terminal. It also escapes
// the control characters that encoding/json leaves raw.
func (s *Stream) JSON(value any) error {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if s.interactive {
		encoder.SetIndent("", "  ")
	}
	if err := encoder.Encode(value); err != nil {
		return err
	}
	for rest := text.Bytes(); ; {
		i := bytes.IndexFunc(rest, func(r rune) bool { return r > '~' && obeyed(r) })
		if i < 0 {
			_, err := s.Write(rest)
			return err
		}
		r, size := utf8.DecodeRune(rest[i:])
		if _, err := fmt.Fprintf(s, `%s\u%04x`, rest[:i], r); err != nil {
			return err
		}
		rest = rest[i+size:]
	}
}
