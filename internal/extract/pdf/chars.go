package pdf

import (
	"math"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"
)

// textPage is PDFium's list of a page's characters.
type textPage struct {
	lib   pdfium.Pdfium
	ref   references.FPDF_TEXTPAGE
	units []uint16 // UTF-16, by PDFium's index
}

// pageText returns a page's text. With respace, word gaps are measured afresh.
func pageText(lib pdfium.Pdfium, page requests.Page, respace bool) (string, error) {
	loaded, err := lib.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: page})
	if err != nil {
		return "", err
	}
	p := textPage{lib: lib, ref: loaded.TextPage}
	if err := p.load(); err != nil {
		return "", err
	}
	text := p.spaced(respace)
	_, err = lib.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: p.ref})
	return strings.ReplaceAll(string(utf16.Decode(text)), "\uFFFE", string(lineEndHyphen)), err
}

func (p *textPage) load() error {
	count, err := p.lib.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: p.ref})
	if err != nil || count.Count <= 0 {
		return err
	}
	all, err := p.lib.FPDFText_GetText(&requests.FPDFText_GetText{TextPage: p.ref, Count: count.Count})
	if err != nil {
		return err
	}
	if p.units = utf16.Encode([]rune(all.Text)); len(p.units) == count.Count {
		return nil
	}
	// That one call leaves out some characters, which shifts the indexes.
	p.units = make([]uint16, count.Count)
	for i := range p.units {
		char, err := p.lib.FPDFText_GetUnicode(&requests.FPDFText_GetUnicode{TextPage: p.ref, Index: i})
		if err != nil {
			return err
		}
		p.units[i] = uint16(char.Unicode)
		if char.Unicode > math.MaxUint16 {
			p.units[i] = unicode.ReplacementChar
		}
	}
	return nil
}

// spaced adds the word breaks that PDFium misses.
func (p *textPage) spaced(respace bool) []uint16 {
	text := make([]uint16, 0, len(p.units))
	var before structs.FPDF_FS_RECTF // of the last character, if on this line
	letters := 0                     // in a row
	for i, unit := range p.units {
		if unit == 0 {
			continue
		}
		// A footnote's number is not part of the word before it. The 2 of x² is.
		if letters >= 3 && unit >= '0' && unit <= '9' && p.isRaised(i) {
			text = append(text, ' ')
		}
		if letters++; !unicode.IsLetter(rune(unit)) {
			letters = 0
		}
		if respace && unit > ' ' {
			box := p.box(i)
			text, before = fixGap(text, before, box), box
		} else if unit != ' ' {
			before = structs.FPDF_FS_RECTF{}
		}
		text = append(text, unit)
	}
	return text
}

func (p *textPage) box(i int) structs.FPDF_FS_RECTF {
	got, err := p.lib.FPDFText_GetLooseCharBox(&requests.FPDFText_GetLooseCharBox{TextPage: p.ref, Index: i})
	if err != nil {
		return structs.FPDF_FS_RECTF{}
	}
	return got.Rect
}

func (p *textPage) isRaised(i int) bool {
	word, mark := p.box(i-1), p.box(i)
	height := word.Top - word.Bottom
	return mark.Bottom > word.Bottom+height/5 && mark.Top-mark.Bottom < height*0.9 && mark.Left > word.Left
}

// fixGap makes text end in a space exactly if the next character stands
// apart from the last, where both are on one level line.
func fixGap(text []uint16, last, next structs.FPDF_FS_RECTF) []uint16 {
	height := last.Top - last.Bottom
	if height <= 0 || next.Left <= last.Left || math.Abs(float64(next.Bottom-last.Bottom)) > float64(height)/4 {
		return text
	}
	gap, spaced := (next.Left-last.Right)/height, text[len(text)-1] == ' '
	switch {
	case !spaced && gap > 0.12:
		return append(text, ' ')
	case spaced && gap < 0.02 && next.Left-last.Left < 0.7*height:
		return text[:len(text)-1]
	}
	return text
}
