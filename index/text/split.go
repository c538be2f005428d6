// Package text says what a word is: where words start and end, which
// spellings are the same word, and which words are forms of one another.
package text

import (
	"encoding/binary"
	"math/bits"
	"unicode/utf8"
)

// A Span is the byte range of one word.
type Span struct{ Start, End uint32 }

// chunk is how many bytes of ASCII are split at once, a bit for each.
const chunk = 64

// Split fills buf with the words of text from byte offset from, which must not
// be inside a word, and returns the part filled. An empty result means that no
// word is left; otherwise carry on from the last word's End.
func Split(text []byte, from int, buf []Span) []Span {
	n := 0
	for from < len(text) && n < len(buf) {
		if from+chunk <= len(text) && n+chunk/2 <= len(buf) && text[from] < utf8.RuneSelf {
			found, used := splitASCII((*[chunk]byte)(text[from:]), uint32(from), (*[chunk / 2]Span)(buf[n:]))
			n += found
			from += used
			if used > 0 {
				continue
			}
		}
		start, end := Next(text, from)
		if start == end {
			break
		}
		buf[n] = Span{uint32(start), uint32(end)}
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

// splitASCII finds the words that end before the chunk's first non-ASCII byte,
// and says how many bytes it has dealt with.
func splitASCII(text *[chunk]byte, base uint32, out *[chunk / 2]Span) (found, used int) {
	inWord, foreign := classifyChunk(text)
	used = bits.TrailingZeros64(foreign)
	known := uint64(1)<<used - 1
	starts := inWord &^ (inWord << 1) & known
	ends := ^inWord & (inWord << 1) & known
	for ; ends != 0; found++ {
		out[found%len(out)] = Span{base + uint32(bits.TrailingZeros64(starts)), base + uint32(bits.TrailingZeros64(ends))}
		starts &= starts - 1
		ends &= ends - 1
	}
	if starts != 0 {
		used = bits.TrailingZeros64(starts)
	}
	return found, used
}

// classifyChunk sets a bit for each ASCII letter or digit, and one for each
// byte beyond ASCII, eight bytes at a time.
func classifyChunk(text *[chunk]byte) (inWord, foreign uint64) {
	const ones, high, gather = 0x0101010101010101, 0x8080808080808080, 0x0002040810204081
	for i := 0; i < chunk; i += 8 {
		raw := binary.LittleEndian.Uint64(text[i:])
		low := raw &^ high
		lower := low | 0x20*ones
		letters := (lower + (0x80-'a')*ones) &^ (lower + (0x7f-'z')*ones)
		digits := (low + (0x80-'0')*ones) &^ (low + (0x7f-'9')*ones)
		inWord = inWord>>8 | ((letters|digits)&high)*gather&(0xff<<56)
		foreign = foreign>>8 | (raw&high)*gather&(0xff<<56)
	}
	return inWord, foreign
}
