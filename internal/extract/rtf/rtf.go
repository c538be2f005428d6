// Package rtf reads Rich Text Format.
//
// A file is text within {groups}, with \control words that hold until their
// group ends. Bytes, plain or as \'hh, are in the code page of the current
// font; \uN is a UTF-16 unit, followed by a stand-in for older programs.
package rtf

import (
	"bytes"
	"encoding/hex"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"

	"peersearch/internal/extract/output"
)

// group is the state that a closing brace restores.
type group struct {
	font      int
	standIn   int // characters that follow a \u
	skipped   bool
	fontTable bool
	hidden    bool
	deleted   bool
	raised    bool
	aside     bool // this very group began one
}

type reader struct {
	group
	out         *output.Builder
	data        []byte // not yet read
	outer       []group
	codePage    encoding.Encoding
	fonts       map[int]encoding.Encoding
	defaultFont int
	pending     []byte // in the current font's code page; a character may take two
	surrogate   rune
	toSkip      int  // of a stand-in
	optional    bool // after \*: skip the group unless its word is known
	pictures    bool
}

// Read reads an RTF file.
func Read(budget *output.Budget, data []byte) (output.Document, error) {
	r := reader{
		group: group{standIn: 1}, out: output.NewBuilder(budget), data: data[max(0, bytes.IndexByte(data, '{')):],
		codePage: charmap.Windows1252, fonts: map[int]encoding.Encoding{},
	}
	for len(r.data) > 0 && r.out.Err() == nil {
		c := r.data[0]
		switch c {
		case '{', '}':
			r.data = r.data[1:]
			r.brace(c)
		case '\\':
			r.data = r.data[1:]
			r.control()
		case '\r', '\n', 0:
			r.data = r.data[1:]
		default:
			n := 1
			for n < len(r.data) && !special[r.data[n]] {
				n++
			}
			r.addBytes(r.data[:n])
			r.data = r.data[n:]
		}
	}
	r.flush()
	if len(r.outer) > 0 {
		r.out.Warn("damaged RTF: the file is cut short")
	}
	doc, err := r.out.Document()
	switch {
	case err != nil || len(doc.Text) > 0:
	case doc.Warning != "":
		err = output.Refuse("%s", doc.Warning)
	case r.pictures:
		err = output.ErrOnlyImages
	}
	return doc, err
}

var special = [256]bool{'{': true, '}': true, '\\': true, '\r': true, '\n': true, 0: true}

func (r *reader) brace(c byte) {
	r.flush()
	r.toSkip, r.optional = 0, false
	if c == '{' {
		if len(r.outer) == output.MaxDepth {
			r.out.Budget().Stop(output.Refuse("nested more than %d groups deep", output.MaxDepth))
		}
		r.outer, r.aside = append(r.outer, r.group), false
	} else if last := len(r.outer) - 1; last >= 0 {
		if r.aside {
			r.out.EndAside()
		}
		r.group, r.outer = r.outer[last], r.outer[:last]
	}
}

func (r *reader) visible() bool { return !r.skipped && !r.fontTable && !r.hidden && !r.deleted }

func (r *reader) addBytes(text []byte) {
	skip := min(r.toSkip, len(text))
	r.toSkip -= skip
	if r.visible() {
		r.pending = append(r.pending, text[skip:]...)
	}
}

func (r *reader) addRune(c rune) {
	if !r.visible() {
		return
	}
	r.flush()
	if utf16.IsSurrogate(c) {
		if c < 0xdc00 {
			r.surrogate = c
			return
		}
		c = utf16.DecodeRune(r.surrogate, c)
	}
	r.out.AddRune(c)
}

func (r *reader) flush() {
	if len(r.pending) == 0 {
		return
	}
	text, enc := r.pending, r.fonts[r.font]
	r.pending = r.pending[:0]
	if r.raised {
		r.out.SetOff(text)
	}
	ascii := 0
	for ascii < len(text) && text[ascii] < utf8.RuneSelf {
		ascii++
	}
	r.out.Add(text[:ascii])
	if text = text[ascii:]; len(text) == 0 {
		return
	}
	if enc == nil {
		enc = r.codePage
	}
	text, _ = enc.NewDecoder().Bytes(text) // decoders replace what they cannot read
	r.out.Add(text)
}

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }

// control reads what follows a backslash.
func (r *reader) control() {
	data := r.data
	if len(data) == 0 {
		return
	}
	if !isLetter(data[0]) {
		r.data = data[1:]
		r.symbol(data[:1])
		return
	}
	i := 1
	for i < len(data) && isLetter(data[i]) {
		i++
	}
	word, sign, n := data[:i], 1, 0
	if i+1 < len(data) && data[i] == '-' && data[i+1]-'0' <= 9 {
		sign, i = -1, i+1
	}
	digits := i
	for ; i < len(data) && data[i]-'0' <= 9; i++ {
		n = int(min(int64(n)*10+int64(data[i]-'0'), 1<<30))
	}
	if i == digits {
		n = 1 // a bare switch is on
	}
	if i < len(data) && data[i] == ' ' {
		i++
	}
	r.data = data[i:]
	r.word(word, sign*n)
}

func (r *reader) symbol(symbol []byte) {
	switch symbol[0] {
	case '\'':
		var b [1]byte
		if n, _ := hex.Decode(b[:], r.data[:min(2, len(r.data))]); n == 1 {
			r.data = r.data[2:]
			r.addBytes(b[:])
		}
	case '\\', '{', '}':
		r.addBytes(symbol)
	case '~':
		r.addBytes([]byte{' '})
	case '_':
		r.addBytes([]byte{'-'})
	case '\r', '\n':
		r.word([]byte("par"), 1)
	case '*':
		r.optional = true
	}
}
