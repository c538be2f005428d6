package numfmt

import (
	"strings"
	"unicode/utf8"
)

type tokenKind uint8

const (
	literal tokenKind = iota
	placeholders
	point
	comma
	percent
	exponent
	general
	dateField // in lower case, such as "mmm" or "am/pm"
	elapsed   // such as "h", for [h]
	textValue // @
	condition
)

type token struct {
	kind tokenKind
	text string
}

// lex splits a format code into its sections' tokens.
func lex(code string) [][]token {
	sections := [][]token{nil}
	for code != "" {
		if code[0] == ';' {
			sections, code = append(sections, nil), code[1:]
			continue
		}
		var t token
		t, code = nextToken(code)
		sections[len(sections)-1] = append(sections[len(sections)-1], t)
	}
	return sections
}

var signs = [256]tokenKind{'.': point, ',': comma, '%': percent, '@': textValue}

func nextToken(code string) (token, string) {
	for _, word := range []token{{general, "general"}, {dateField, "am/pm"}, {dateField, "a/p"}, {exponent, "e+"}, {exponent, "e-"}} {
		if n := len(word.text); len(code) >= n && strings.EqualFold(code[:n], word.text) {
			return word, code[n:]
		}
	}
	run := func(kind tokenKind, of string) (token, string) {
		rest := strings.TrimLeft(code, of)
		return token{kind, strings.ToLower(code[:len(code)-len(rest)])}, rest
	}
	switch c := code[0]; c {
	case '"':
		text, rest, _ := strings.Cut(code[1:], `"`)
		return token{literal, text}, rest
	case '[':
		text, rest, _ := strings.Cut(code[1:], "]")
		return bracketed(text), rest
	case '\\', '_', '*': // the last two pad with the next character
		_, size := utf8.DecodeRuneInString(code[1:])
		if c != '\\' {
			return token{}, code[1+size:]
		}
		return token{literal, code[1 : 1+size]}, code[1+size:]
	case '0', '#', '?':
		return run(placeholders, "0#?")
	case 'y', 'Y', 'e', 'E', 'm', 'M', 'd', 'D', 'h', 'H', 's', 'S', 'g', 'G':
		return run(dateField, string([]byte{c | 0x20, c &^ 0x20}))
	}
	return token{signs[code[0]], code[:1]}, code[1:]
}

func bracketed(text string) token {
	switch lower := strings.ToLower(text); {
	case text == "":
	case text[0] == '$': // a currency and a locale: [$€-407]
		if currency, _, _ := strings.Cut(text[1:], "-"); currency != "" {
			return token{literal, currency + " "}
		}
	case strings.ContainsAny(text[:1], "<=>"):
		return token{kind: condition}
	case strings.Trim(lower, "hms") == "":
		return token{elapsed, lower}
	}
	return token{}
}
