package sample

import (
	"bytes"
	"fmt"
	"strings"

	"golang.org/x/text/encoding/charmap"
)

// PDFPage is one page of a PDF, in PDF's own syntax.
type PDFPage struct {
	Content string
	Entries string // added to the page's dictionary
	Height  int    // in points; at least A4's
}

// TextPage sets the lines one below the other, on a page tall enough for them.
func TextPage(lines ...string) PDFPage {
	height := max(842, 100+12*len(lines))
	content := fmt.Appendf(nil, "BT /F1 10 Tf 12 TL 40 %d Td\n", height-40)
	for _, line := range lines {
		content = append(content, '(')
		for _, r := range line {
			c, ok := charmap.Windows1252.EncodeRune(r)
			if !ok {
				c = '?'
			}
			if c == '(' || c == ')' || c == '\\' {
				content = append(content, '\\')
			}
			content = append(content, c)
		}
		content = append(content, ")'\n"...)
	}
	return PDFPage{Content: string(content) + "ET", Height: height}
}

// PDF returns a file of the pages, with more entries for its trailer.
func PDF(trailer string, pages ...PDFPage) []byte {
	objects := []string{"<</Type/Catalog/Pages 2 0 R>>", "", "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>"}
	var kids strings.Builder
	for _, page := range pages {
		fmt.Fprintf(&kids, "%d 0 R ", len(objects)+1)
		objects = append(objects,
			fmt.Sprintf("<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 %d]/Resources<</Font<</F1 3 0 R>>>>/Contents %d 0 R%s>>", max(842, page.Height), len(objects)+2, page.Entries),
			fmt.Sprintf("<</Length %d>>\nstream\n%s\nendstream", len(page.Content), page.Content))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Count %d/Kids[%s]>>", len(pages), &kids)
	file, table := bytes.NewBufferString("%PDF-1.4\n"), bytes.NewBufferString("0000000000 65535 f \n")
	for i, object := range objects {
		fmt.Fprintf(table, "%010d 00000 n \n", file.Len())
		fmt.Fprintf(file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	fmt.Fprintf(file, "xref\n0 %d\n%strailer\n<</Size %[1]d/Root 1 0 R%[3]s>>\nstartxref\n%d\n%%%%EOF\n", len(objects)+1, table, trailer, file.Len())
	return file.Bytes()
}

func typeset(pages [][]string) []byte {
	const width = 90
	var set []PDFPage
	for _, page := range pages {
		var lines []string
		for _, rest := range page {
			for len(rest) > width {
				n := strings.IndexByte(rest[width:], ' ')
				if n < 0 {
					break
				}
				lines, rest = append(lines, rest[:width+n]), rest[width+n+1:]
			}
			lines = append(lines, rest)
		}
		set = append(set, TextPage(lines...))
	}
	return PDF("", set...)
}
