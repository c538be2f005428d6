package pdf

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"peersearch/internal/extract/output"
)

// lineEndHyphen is what PDFium puts for a hyphen that ends a line, and the line end.
const lineEndHyphen = '\x02'

func assemble(budget *output.Budget, pages []reply) (output.Document, error) {
	out := output.NewBuilder(budget)
	compounds := findCompounds(pages)
	var scanned, damaged int
	for _, page := range pages {
		out.StartPage("page", "")
		addText(out, page.Text, compounds)
		if page.Scanned {
			scanned++
		}
		if page.Damaged {
			damaged++
		}
	}
	if scanned > 0 {
		out.Warn(fmt.Sprintf("only images on %d of %d pages: text in pictures is not read", scanned, len(pages)))
	}
	if damaged > 0 {
		out.Warn(fmt.Sprintf("%d of %d pages are damaged", damaged, len(pages)))
	}
	doc, err := out.Document()
	switch {
	case err != nil || len(doc.Text) > 0:
		return doc, err
	case damaged > 0:
		return output.Document{}, output.Refuse("damaged PDF: its pages cannot be read")
	}
	return output.Document{}, output.ErrOnlyImages
}

// findCompounds lists the pairs of words that the file hyphenates within a line.
// At a line's end their hyphen is real too: "third-party" is not "thirdparty".
func findCompounds(pages []reply) map[[2]string]bool {
	const most = 100_000
	compounds := map[[2]string]bool{}
	for _, page := range pages {
		for text := page.Text; len(compounds) < most; {
			before, after, found := strings.Cut(text, "-")
			if !found {
				break
			}
			if pair := wordsAround(before, after); pair[0] != "" && pair[1] != "" {
				compounds[pair] = true
			}
			text = after
		}
	}
	return compounds
}

func wordsAround(before, after string) [2]string {
	before = before[len(strings.TrimRightFunc(before, unicode.IsLetter)):]
	after = after[:len(after)-len(strings.TrimLeftFunc(after, unicode.IsLetter))]
	return [2]string{strings.ToLower(before), strings.ToLower(after)}
}

func keepsHyphen(before, after string, compounds map[[2]string]bool) bool {
	last, _ := utf8.DecodeLastRuneInString(before)
	next, _ := utf8.DecodeRuneInString(after)
	return !unicode.IsLetter(last) || !unicode.IsLetter(next) || compounds[wordsAround(before, after)]
}

// combining returns the mark for an accent that TeX draws on its own, before the letter.
func combining(accent, letter rune) rune {
	switch {
	case accent == '¨' && unicode.IsLetter(letter):
		return '\u0308'
	case accent == 'ˇ' && unicode.IsLetter(letter):
		return '\u030c'
	case accent == '¸' && letter|0x20 == 'c':
		return '\u0327'
	case accent == '˜' && strings.ContainsRune("anoANO", letter):
		return '\u0303'
	case accent == '´' && strings.ContainsRune("aeiıouyAEIOU", letter): // elsewhere it is an apostrophe
		return '\u0301'
	case accent == 'ˆ' && strings.ContainsRune("aeiıouAEIOU", letter):
		return '\u0302'
	}
	return 0
}

func addText(out *output.Builder, text string, compounds map[[2]string]bool) {
	for len(text) > 0 {
		n := strings.IndexFunc(text, func(c rune) bool {
			return c < ' ' || c >= '¨' && (c == '¨' || c == '´' || c == '¸' || c >= 'ˆ' && c <= '˜')
		})
		if n < 0 {
			out.AddString(text)
			return
		}
		c, size := utf8.DecodeRuneInString(text[n:])
		before, after := text[:n], text[n+size:]
		out.AddString(before)
		next, size := utf8.DecodeRuneInString(after)
		switch mark := combining(c, next); {
		case c == lineEndHyphen:
			if keepsHyphen(before, after, compounds) {
				out.AddString("-")
			}
		case c == '\r' || c == '\n':
			out.EndLine()
		case c < ' ':
			out.Space()
		case mark != 0:
			if next == 'ı' {
				next = 'i'
			}
			out.AddRune(next)
			out.AddRune(mark)
			after = after[size:]
		default:
			out.AddRune(c)
		}
		text = after
	}
}
