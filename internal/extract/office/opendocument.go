package office

import (
	"bytes"

	"peersearch/internal/extract/output"
	"peersearch/internal/extract/xmlscan"
)

func (a *archive) readOpenDocument() error {
	if manifest := "META-INF/manifest.xml"; a.has(manifest) {
		locked := false
		err := a.scan(manifest, func(s *xmlscan.Scanner) { locked = locked || s.Is(xmlscan.Start, "encryption-data") })
		if err != nil {
			return err
		}
		if locked {
			return output.ErrLocked
		}
	}
	content := openDocument{out: a.out, superscripts: map[string]bool{}}
	if err := a.scan("content.xml", content.visit); err != nil || content.paged || !a.has("styles.xml") {
		return err
	}
	// Headers and footers are kept with the page styles.
	styles := openDocument{out: a.out, superscripts: map[string]bool{}}
	return a.scan("styles.xml", styles.visit)
}

type openDocument struct {
	out          *output.Builder
	paragraphs   []int // depths of the open paragraphs; 0 for a frame, note or shape that interrupts one
	asides       []int // depths of those interruptions
	cells        int   // open table cells
	sheets       bool
	paged        bool
	raised       bool            // at the start of a superscript
	style        string          // being defined
	superscripts map[string]bool // styles
}

func (d *openDocument) inParagraph() bool {
	return len(d.paragraphs) > 0 && d.paragraphs[len(d.paragraphs)-1] > 0
}

func (d *openDocument) visit(s *xmlscan.Scanner) {
	switch s.Kind {
	case xmlscan.Text:
		if d.inParagraph() {
			if d.raised {
				d.out.SetOff(s.Text())
			}
			d.out.AddFlowed(s.Text())
		}
	case xmlscan.Start:
		d.start(s)
	case xmlscan.End:
		d.end(s)
	}
}

func (d *openDocument) start(s *xmlscan.Scanner) {
	const inBody = 4 // document-content, body, spreadsheet or presentation, and this element
	switch string(s.Name) {
	case "p", "h":
		d.paragraphs = append(d.paragraphs, s.Depth())
	case "style":
		d.style = string(s.Attr(":name"))
	case "text-properties":
		position := s.Attr(":text-position")
		if len(position) > 0 && position[0] != '-' && position[0] != '0' && !bytes.HasPrefix(position, []byte("sub")) &&
			d.out.Budget().Hold(len(d.style)+recordCost) == nil {
			d.superscripts[d.style] = true
		}
	case "span":
		d.raised = len(d.superscripts) > 0 && d.superscripts[string(s.Attr(":style-name"))]
	case "s", "tab":
		d.out.Space()
	case "line-break":
		d.endParagraph()
	case "table-cell":
		d.cells++
	case "spreadsheet":
		d.sheets = true
	case "table":
		if d.sheets && s.Depth() == inBody {
			name := s.Attr(":name")
			d.out.StartPage("sheet", string(name))
			d.out.AddLines(name)
			d.paged = true
		}
	case "page":
		if s.Depth() == inBody {
			d.out.StartPage("slide", "")
			d.paged = true
		}
	case "note":
		d.out.Space()
		d.interrupt(s)
	case "annotation":
		d.interrupt(s)
	case "frame", "custom-shape", "g", "rect", "ellipse", "line", "connector", "caption", "polygon", "path":
		if d.inParagraph() {
			d.interrupt(s)
		}
	case "tracked-changes", "ruby-text", "page-number", "page-count", "binary-data", "script", "content-validations":
		s.Skip()
	}
}

func (d *openDocument) interrupt(s *xmlscan.Scanner) {
	d.paragraphs, d.asides = append(d.paragraphs, 0), append(d.asides, s.Depth())
	d.out.BeginAside()
}

func (d *openDocument) end(s *xmlscan.Scanner) {
	depth := s.Depth() + 1
	d.raised = false
	switch {
	case d.inParagraph() && d.paragraphs[len(d.paragraphs)-1] == depth:
		d.paragraphs = d.paragraphs[:len(d.paragraphs)-1]
		d.endParagraph()
	case len(d.asides) > 0 && d.asides[len(d.asides)-1] == depth:
		d.paragraphs, d.asides = d.paragraphs[:len(d.paragraphs)-1], d.asides[:len(d.asides)-1]
		d.out.EndAside()
	case string(s.Name) == "table-cell":
		d.cells--
		d.out.EndCell()
	case string(s.Name) == "table-row":
		d.out.EndLine()
	}
}

// endParagraph keeps a table's row on one line.
func (d *openDocument) endParagraph() {
	if d.cells > 0 {
		d.out.Space()
	} else {
		d.out.EndLine()
	}
}
