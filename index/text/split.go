// Package text says what a word is: where words start and end, which
// spellings are the same word, and which words are forms of one another.
package text

import (
	"unicode/utf8"

	"peersearch/index/internal/kernel"
)

// A Span is the byte range of one word.
type Span = kernel.Span

// SplitSlack is how much of its buffer Split may leave unused.
const SplitSlack = kernel.SplitRoom

// Split fills buf with the words of text from byte offset from, which must not
// be inside a word, and returns the part filled. An empty result means that no
// word is left; otherwise carry on from the last word's End.
func Split(text []byte, from int, buf []Span) []Span {
	n := 0
	for from < len(text) && n < max(len(buf)-SplitSlack, 1) {
		if text[from] < utf8.RuneSelf {
			found, next := kernel.SplitASCII(text, from, buf[n:])
			if n += found; next > from {
				from = next
				continue
			}
		}
		start, end := Next(text, from)
		if start == end {
			break
		}
		buf[n] = Span{Start: uint32(start), End: uint32(end)}
		n++
		from = end
	}
	return buf[:n]
}

// Next returns the byte range of the first word at or after from, or an empty
// range if there is none. It is the definition that Split speeds up.
func Next(text []byte, from int) (start, end int) {
	var first class
	for start = from; ; start = end {
		if start >= len(text) {
			return len(text), len(text)
		}
		var size int
		first, size = classAt(text, start)
		end = start + size
		if first == letter || first == solo {
			break
		}
	}
	for end < len(text) {
		if first == letter && asciiClasses[text[end]] == 'w' {
			end++
			continue
		}
		next, size := classAt(text, end)
		if next != mark && (next != letter || first != letter) {
			break
		}
		end += size
	}
	return start, end
}

// asciiClasses has a 'w' for each byte that is an ASCII letter or digit.
const asciiClasses = "" +
	"................................................wwwwwwwwww......" +
	".wwwwwwwwwwwwwwwwwwwwwwwwww......wwwwwwwwwwwwwwwwwwwwwwwwww....." +
	"................................................................" +
	"................................................................"

func classAt(text []byte, at int) (class, int) {
	switch b := text[at]; {
	case asciiClasses[b] == 'w':
		return letter, 1
	case b < utf8.RuneSelf:
		return separator, 1
	}
	r, size := utf8.DecodeRune(text[at:])
	return classOf(r), size
}
