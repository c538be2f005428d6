package text

import (
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// A class is the part that a character plays in a word.
type class uint8

const (
	separator class = iota
	letter          // starts or continues a word
	solo            // a word by itself, so that any run of such characters is a phrase
	mark            // continues a word but never starts one
)

// classPages caches classify for each run of 256 characters, on first use:
// filling the whole table would cost every short-lived command milliseconds.
var classPages [(unicode.MaxRune + 1) >> 8]atomic.Pointer[[256]class]

func classOf(r rune) class {
	page := classPages[r>>8].Load()
	if page == nil {
		page = fillClassPage(r >> 8)
	}
	return page[r&0xff]
}

func fillClassPage(number rune) *[256]class {
	page := new([256]class)
	for i := range page {
		page[i] = classify(number<<8 | rune(i))
	}
	classPages[number].Store(page)
	return page
}

func classify(r rune) class {
	switch {
	case isApostropheLetter(r):
		return separator
	case isInvisible(r), unicode.IsMark(r), continuesSyllable(r):
		return mark
	case unicode.IsLetter(r), unicode.IsDigit(r):
		if isUnspaced(r) {
			return solo
		}
		return letter
	case unicode.IsNumber(r), unicode.Is(unicode.So, r):
		return classifyCompatible(r)
	}
	return separator
}

// classifyCompatible treats ², Ⓐ or a Kangxi radical as the one character that
// it stands for. ™ stands for two, and must not become part of "Acme™".
func classifyCompatible(r rune) class {
	plain := norm.NFKC.String(string(r))
	first, size := utf8.DecodeRuneInString(plain)
	switch {
	case first != r && size == len(plain):
		return classify(first)
	case unicode.IsNumber(r):
		return solo
	}
	return separator
}

// isApostropheLetter reports the apostrophes that Unicode files under letters.
func isApostropheLetter(r rune) bool {
	return r >= 0x02B9 && r <= 0x02BF || r == 0x02C8 || r == 0x02CA || r == 0x02CB || r == 0x02EE || r == 0xA78B || r == 0xA78C
}

func isInvisible(r rune) bool {
	const arabicTatweel = 0x0640 // stretches a word without changing it
	return r == arabicTatweel || unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// continuesSyllable reports letters that compose with the one before: Hangul
// vowels and finals, as macOS writes file names, and half-width kana voicing.
func continuesSyllable(r rune) bool {
	return r >= 0x1160 && r <= 0x11FF || r == 0xFF9E || r == 0xFF9F
}

// isUnspaced reports letters of scripts in which spaces do not delimit what
// people search for. Korean has spaces, but its particles cling to the noun.
func isUnspaced(r rune) bool {
	const prolongedSound, halfWidthProlongedSound = 0x30FC, 0xFF70
	return r == prolongedSound || r == halfWidthProlongedSound || r >= 0x0E00 && !unicode.IsDigit(r) &&
		unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Bopomofo,
			unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Yi)
}
