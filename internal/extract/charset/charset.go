// Package charset turns the bytes of a text file into UTF-8.
package charset

import (
	"bytes"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/wlynxg/chardet"
	"github.com/wlynxg/chardet/lookup"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/transform"

	"peersearch/internal/extract/output"
)

// sampleSize is how much of a file is looked at to tell what it is.
const sampleSize = 8 << 10

var byteOrderMark = []byte("\uFEFF")

// Decode returns data as UTF-8 without a byte-order mark, or refuses it as
// binary. Valid UTF-8 is not copied. The label is the encoding that the
// file declares, if any; it counts only where the bytes leave the question open.
func Decode(budget *output.Budget, data []byte, label string) ([]byte, error) {
	enc, err := encodingOf(data, label)
	if err != nil {
		return nil, err
	}
	if enc != nil {
		data, err = budget.ReadAll(transform.NewReader(bytes.NewReader(data), enc.NewDecoder()), len(data))
		if err != nil {
			return nil, output.Damaged("text", err)
		}
	}
	return withoutNULs(bytes.TrimPrefix(data, byteOrderMark)), nil
}

// encodingOf returns nil for valid UTF-8.
func encodingOf(data []byte, label string) (encoding.Encoding, error) {
	if enc := unicodeForm(data); enc != nil {
		return enc, nil
	}
	valid := utf8.Valid(data)
	// Some logs and exports part their fields with control characters.
	if isBinary(data) && (!valid || bytes.IndexByte(data, 0) >= 0) {
		return nil, refuseBinary(data)
	}
	declared := Named(label)
	if valid {
		if declared != nil && strings.Contains(label, "2022") { // seven bits, so also valid UTF-8
			return declared, nil
		}
		return nil, nil
	}
	sample := nonASCIILines(data)
	if bytes.HasPrefix(data, byteOrderMark) || mostlyUTF8(sample) {
		return Named("utf-8"), nil
	}
	// Files often keep a Unicode or ASCII label when they are saved in something else.
	if label = strings.ToLower(label); declared != nil && !strings.Contains(label, "utf") && !strings.Contains(label, "ascii") {
		return declared, nil
	}
	if enc := Named(chardet.Detect(sample).Charset); enc != nil {
		return enc, nil
	}
	return charmap.Windows1252, nil
}

// Named returns the encoding that a label names, or nil.
func Named(label string) encoding.Encoding {
	label = strings.ToLower(strings.TrimSpace(label))
	switch label {
	case "":
		return nil
	case "cp932":
		label = "shift_jis"
	case "cp949":
		label = "euc-kr"
	}
	if enc, err := htmlindex.Get(label); err == nil && enc != encoding.Replacement {
		return enc
	}
	enc, _ := lookup.LookupEncoding(label)
	return enc
}

// unicodeForm recognises UTF-16 and UTF-32, and returns nil for all else.
func unicodeForm(data []byte) encoding.Encoding {
	head := data[:min(len(data), 1024)]
	marked := bytes.HasPrefix(head, []byte("\xff\xfe")) || bytes.HasPrefix(head, []byte("\xfe\xff"))
	if !marked && bytes.IndexByte(head, 0) < 0 {
		return nil
	}
	// The detector gives no verdict on a few characters.
	name := chardet.Detect(bytes.Repeat(head, 1+256/len(head))).Charset
	if !strings.HasPrefix(name, "UTF-16") && !strings.HasPrefix(name, "UTF-32") {
		return nil
	}
	enc := Named(name)
	if enc == nil {
		return nil
	}
	if text, err := enc.NewDecoder().Bytes(head); err != nil || isBinary(text) {
		return nil // an array of small numbers
	}
	return enc
}

func refuseBinary(data []byte) error {
	mediaType, _, _ := strings.Cut(http.DetectContentType(data), ";")
	switch class, _, _ := strings.Cut(mediaType, "/"); {
	case class == "image":
		return output.ErrOnlyImages
	case class == "text" || mediaType == "application/octet-stream":
		return output.Refuse("unsupported format: a binary file")
	}
	return output.Refuse("unsupported format: %s", mediaType)
}

// isBinary reports whether control characters are too common for text, where
// compressed data has one in ten. A run of NULs counts once: a crash leaves those in logs.
func isBinary(data []byte) bool {
	const textControls = 1<<'\a' | 1<<'\b' | 1<<'\t' | 1<<'\n' | 1<<'\v' | 1<<'\f' | 1<<'\r' | 1<<0x1b | 1<<0x1e | 1<<0x1f
	var controls, seen int
	for i := 0; i < len(data) && seen < 1024; i++ {
		c := data[i]
		if c == 0 && i > 0 && data[i-1] == 0 {
			continue
		}
		seen++
		if c < ' ' && textControls&(uint32(1)<<c) == 0 {
			controls++
		}
	}
	return controls > 0 && (controls == seen || controls > 1+seen/20)
}

// nonASCIILines samples the text that says something about the encoding,
// which may come after megabytes of ASCII.
func nonASCIILines(data []byte) []byte {
	const context = 200
	var sample []byte
	for done, i := 0, 0; i < len(data) && len(sample) < sampleSize; i++ {
		if data[i] < utf8.RuneSelf {
			continue
		}
		start := max(done, i-context)
		start += bytes.LastIndexByte(data[start:i], '\n') + 1
		done = min(len(data), i+sampleSize)
		if n := bytes.IndexByte(data[i:done], '\n'); n >= 0 {
			done = i + n + 1
		}
		sample = append(sample, data[start:done]...)
		i = done - 1
	}
	return sample
}

// mostlyUTF8 tells UTF-8 with stray bytes from another encoding, in which
// valid sequences arise only by chance.
func mostlyUTF8(sample []byte) bool {
	balance := 0
	for len(sample) > 0 {
		r, size := utf8.DecodeRune(sample)
		if size > 1 {
			balance++
		} else if r == utf8.RuneError {
			balance--
		}
		sample = sample[size:]
	}
	return balance >= 0
}

// withoutNULs puts a space for each run of NULs.
func withoutNULs(text []byte) []byte {
	if bytes.IndexByte(text, 0) < 0 {
		return text
	}
	clean := make([]byte, 0, len(text))
	for {
		before, after, found := bytes.Cut(text, []byte{0})
		clean = append(clean, before...)
		if !found {
			return clean
		}
		clean, text = append(clean, ' '), bytes.TrimLeft(after, "\x00")
	}
}
