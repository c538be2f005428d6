package text

import (
	"fmt"
	"unicode"
	"unicode/utf8"

	"github.com/zeebo/xxh3"
	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

const (
	// MaxWord is the most bytes that Word yields.
	MaxWord = KeptPrefix + 1 + 32
	// KeptPrefix is how many leading bytes of an overlong word stay as they are.
	KeptPrefix = 128
)

// Word appends the form under which a word is indexed and looked up: folded,
// with the tail of an overlong word replaced by a digest of the whole.
func Word(dst, word []byte) []byte {
	start := len(dst)
	dst = Fold(dst, word)
	if len(dst)-start < MaxWord {
		return dst
	}
	digest := xxh3.Hash128(dst[start:]).Bytes()
	return fmt.Appendf(dst[:start+KeptPrefix], "#%x", digest)
}

// Fold appends s without case, compatibility forms, invisible characters and
// the accents that readers treat as optional.
func Fold(dst, s []byte) []byte {
	start := len(dst)
	for _, b := range s {
		if b >= utf8.RuneSelf {
			return foldUnicode(dst[:start], s)
		}
		if b-'A' < 26 {
			b += 'a' - 'A'
		}
		dst = append(dst, b)
	}
	return dst
}

func foldUnicode(dst, s []byte) []byte {
	// Case folding can yield characters that decompose further, hence twice.
	decomposed := norm.NFKD.Bytes(cases.Fold().Bytes(norm.NFKD.Bytes(s)))
	kept := make([]byte, 0, len(decomposed))
	var base rune
	for len(decomposed) > 0 {
		r, size := utf8.DecodeRune(decomposed)
		raw := decomposed[:size]
		decomposed = decomposed[size:]
		if classOf(r) != mark {
			base = r
		} else if isInvisible(r) || isOptionalAccent(base, r) {
			continue
		}
		if plain := plainLetters(r); plain != "" {
			kept = append(kept, plain...)
		} else {
			kept = append(kept, raw...)
		}
	}
	return append(dst, norm.NFC.Bytes(kept)...)
}

func isOptionalAccent(base, accent rune) bool {
	const grave, acute, diaeresis, kanaVoiced, kanaSemiVoiced = 0x0300, 0x0301, 0x0308, 0x3099, 0x309A
	if unicode.Is(unicode.Cyrillic, base) {
		// Stress marks and the dots of ё go; й, ї, ў, ѓ and ќ are letters of their own.
		return accent == grave || accent == acute && base != 'г' && base != 'к' || accent == diaeresis && base == 'е'
	}
	return accent != kanaVoiced && accent != kanaSemiVoiced && unicode.In(accent, unicode.Inherited, unicode.Hebrew, unicode.Arabic)
}

// plainLetters spells the Latin letters whose accent Unicode does not split off.
func plainLetters(r rune) string {
	switch r {
	case 'ı':
		return "i"
	case 'ø':
		return "o"
	case 'ł':
		return "l"
	case 'đ':
		return "d"
	case 'ħ':
		return "h"
	case 'æ':
		return "ae"
	case 'œ':
		return "oe"
	}
	return ""
}
