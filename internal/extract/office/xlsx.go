package office

import (
	"bytes"
	"regexp"
	"strconv"
	"sync"

	"peersearch/internal/extract/numfmt"
	"peersearch/internal/extract/output"
	"peersearch/internal/extract/xmlscan"
)

// workbook holds what the cells of all sheets refer to.
type workbook struct {
	*archive
	shared   []byte // the shared strings, end to end
	ends     []int
	styles   []*numfmt.Format
	from1904 bool
}

func (a *archive) readWorkbook(main string) error {
	w := &workbook{archive: a, ends: []int{0}}
	links, err := a.links(main)
	if err != nil {
		return err
	}
	if part := targetOf(links, "sharedStrings"); a.has(part) {
		err = w.readSharedStrings(part)
	}
	if part := targetOf(links, "styles"); err == nil && a.has(part) {
		err = w.readStyles(part)
	}
	if err != nil {
		return err
	}
	err = a.scan(main, func(s *xmlscan.Scanner) {
		if s.Is(xmlscan.Start, "workbookPr") && isOn(s.Attr("date1904"), false) {
			w.from1904 = true
		}
	})
	if err != nil {
		return err
	}
	return a.readPages(main, "sheet", "sheet", w.readSheet)
}

func (w *workbook) readSharedStrings(part string) error {
	var text []byte
	return w.scan(part, func(s *xmlscan.Scanner) {
		if !s.Is(xmlscan.Start, "si") {
			return
		}
		text = appendRichText(text[:0], s)
		if w.budget.Hold(len(text)+16) == nil {
			w.shared = append(w.shared, text...)
			w.ends = append(w.ends, len(w.shared))
		}
	})
}

// appendRichText joins the runs of the element just started, without their pronunciation guides.
func appendRichText(dst []byte, s *xmlscan.Scanner) []byte {
	for depth := s.Depth(); s.Within(depth); {
		switch {
		case s.Is(xmlscan.Start, "t"):
			dst = s.AppendText(dst)
		case s.Is(xmlscan.Start, "rPh"):
			s.Skip()
		case s.Kind == xmlscan.Text && s.Depth() == depth && len(bytes.TrimSpace(s.Text())) > 0:
			dst = s.AppendCurrent(dst)
		}
	}
	return unescapeCell(dst)
}

var (
	cellEscape  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`_x[[:xdigit:]]{4}_`) })
	headerCodes = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`&("[^"]*"|K[[:xdigit:]+-]{6}|\d+|[A-Z])`) })
)

// unescapeCell expands the likes of _x000D_, which stand for characters that XML cannot hold.
func unescapeCell(text []byte) []byte {
	if !bytes.Contains(text, []byte("_x")) {
		return text
	}
	return cellEscape().ReplaceAllFunc(text, func(escape []byte) []byte {
		code, _ := strconv.ParseUint(string(escape[2:6]), 16, 16)
		return []byte(string(rune(code)))
	})
}

func (w *workbook) readStyles(part string) error {
	formats := map[int]*numfmt.Format{}
	return w.scan(part, func(s *xmlscan.Scanner) {
		if !s.Is(xmlscan.Start, "numFmts") && !s.Is(xmlscan.Start, "cellXfs") {
			return
		}
		for depth := s.Depth(); s.Within(depth); {
			if s.Is(xmlscan.Start, "numFmt") && w.budget.Hold(numfmt.Cost) == nil {
				formats[number(s.Attr("numFmtId"))] = numfmt.Parse(string(s.Attr("formatCode")))
			} else if s.Is(xmlscan.Start, "xf") && w.budget.Hold(recordCost) == nil {
				id := number(s.Attr("numFmtId"))
				if formats[id] == nil {
					formats[id] = numfmt.BuiltIn(id)
				}
				w.styles = append(w.styles, formats[id])
			}
		}
	})
}

// number parses an index, and returns -1 for anything else.
func number(digits []byte) int {
	if len(digits) == 0 {
		return -1
	}
	n, err := strconv.Atoi(string(bytes.TrimSpace(digits)))
	if err != nil {
		return -1
	}
	return n
}

func (w *workbook) readSheet(part string) error {
	var value, shown []byte
	var cellType string
	var style int
	return w.scan(part, func(s *xmlscan.Scanner) {
		if s.Is(xmlscan.End, "row") {
			w.out.EndLine()
		}
		if s.Kind != xmlscan.Start {
			return
		}
		switch string(s.Name) {
		case "c":
			cellType, style = "n", max(0, number(s.Attr("s")))
			if t := s.Attr("t"); t != nil {
				cellType = string(t)
			}
		case "is":
			value = appendRichText(value[:0], s)
			w.addCell(value)
		case "v":
			value = s.AppendText(value[:0])
			shown = w.appendValue(shown[:0], value, cellType, style)
			w.addCell(shown)
		case "oddHeader", "oddFooter", "evenHeader", "evenFooter", "firstHeader", "firstFooter":
			w.out.AddFlowed(headerCodes().ReplaceAll(s.AppendText(nil), []byte(" ")))
			w.out.EndLine()
		}
	})
}

func (w *workbook) addCell(text []byte) {
	w.out.AddFlowed(text)
	w.out.EndCell()
}

func (w *workbook) appendValue(dst, value []byte, cellType string, style int) []byte {
	if len(value) == 0 {
		return dst
	}
	switch cellType {
	case "s":
		i := number(value)
		if i < 0 || i >= len(w.ends)-1 {
			w.budget.Stop(output.Refuse("damaged Office file: a cell refers to text that is missing"))
			return dst
		}
		text := w.shared[w.ends[i]:w.ends[i+1]]
		// Many references to a long string are a kind of compression.
		if len(text) > 1024 && w.budget.Unpack(uint64(len(text))) != nil {
			return dst
		}
		return append(dst, text...)
	case "b":
		if isOn(value, false) {
			return append(dst, "TRUE"...)
		}
		return append(dst, "FALSE"...)
	case "d":
		return append(dst, bytes.Replace(bytes.TrimSuffix(value, []byte("T00:00:00")), []byte("T"), []byte(" "), 1)...)
	case "n":
		format := numfmt.BuiltIn(0)
		if style < len(w.styles) {
			format = w.styles[style]
		}
		return format.Append(dst, value, w.from1904)
	}
	return append(dst, unescapeCell(value)...)
}
