package office

import (
	"fmt"
	"path"

	"peersearch/internal/extract/output"
	"peersearch/internal/extract/xmlscan"
)

// link is a relationship from one OOXML part to another.
type link struct{ id, role, target string }

func (a *archive) links(part string) ([]link, error) {
	dir, base := path.Split(part)
	name := dir + "_rels/" + base + ".rels"
	if !a.has(name) {
		return nil, nil
	}
	var links []link
	err := a.scan(name, func(s *xmlscan.Scanner) {
		if s.Is(xmlscan.Start, "Relationship") && string(s.Attr("TargetMode")) != "External" {
			links = append(links, link{a.keep(s.Attr("Id")), path.Base(a.keep(s.Attr("Type"))), a.resolve(part, a.keep(s.Attr("Target")))})
		}
	})
	return links, err
}

func targetOf(links []link, role string) string {
	for _, l := range links {
		if l.role == role {
			return l.target
		}
	}
	return ""
}

func (a *archive) readOOXML() error {
	links, err := a.links("")
	if err != nil {
		return err
	}
	main := targetOf(links, "officeDocument")
	if main == "" {
		return errPlainZip
	}
	if path.Ext(main) == ".bin" {
		return output.Refuse("unsupported format: a binary workbook; save it as XLSX")
	}
	r, _, err := a.open(main)
	if err != nil {
		return err
	}
	s := &a.scanner
	s.Reset(a.budget.Watch(r))
	for s.Next() && s.Kind != xmlscan.Start {
	}
	r.Close()
	switch {
	case s.Kind != xmlscan.Start:
		return fmt.Errorf("its part %q is not XML", main)
	case s.Is(xmlscan.Start, "workbook"):
		return a.readWorkbook(main)
	case s.Is(xmlscan.Start, "presentation"):
		return a.readPages(main, "slide", "sldId", a.readProse)
	case s.Is(xmlscan.Start, "document"):
		return a.readWithExtras(main, a.readProse)
	}
	return errPlainZip
}

// readPages reads the slides or sheets in the order in which the main part lists them.
func (a *archive) readPages(main, unit, element string, read func(part string) error) error {
	links, err := a.links(main)
	if err != nil {
		return err
	}
	targets := make(map[string]string, len(links))
	for _, l := range links {
		targets[l.id] = l.target
	}
	type page struct{ name, part string }
	var pages []page
	err = a.scan(main, func(s *xmlscan.Scanner) {
		if s.Is(xmlscan.Start, "extLst") { // lists the slides again, by section
			s.Skip()
		} else if s.Is(xmlscan.Start, element) {
			pages = append(pages, page{a.keep(s.Attr("name")), targets[string(s.Attr(":id"))]})
		}
	})
	for i := 0; i < len(pages) && err == nil; i++ {
		a.out.StartPage(unit, pages[i].name)
		a.out.AddLines([]byte(pages[i].name))
		if err = a.out.Err(); err == nil && pages[i].part != "" {
			err = a.readWithExtras(pages[i].part, read)
		}
	}
	return err
}

// readWithExtras reads a part, and then the parts that are shown with it.
func (a *archive) readWithExtras(part string, read func(part string) error) error {
	if err := read(part); err != nil {
		return err
	}
	for queue := []string{part}; len(queue) > 0; queue = queue[1:] {
		links, err := a.links(queue[0])
		if err != nil {
			return err
		}
		for _, l := range links {
			if a.seen[l.target] {
				continue
			}
			switch l.role {
			case "header", "footer", "footnotes", "endnotes", "comments", "notesSlide", "diagramData", "chart", "drawing":
				err, queue = a.readProse(l.target), append(queue, l.target)
			case "aFChunk":
				err = a.include(l.target, a.nested)
			default:
				continue
			}
			a.seen[l.target] = true
			if err != nil {
				a.out.Warn(fmt.Sprintf("%s: %v", path.Base(l.target), output.Damaged("part", err)))
			}
		}
	}
	return nil
}

// readProse reads WordprocessingML and DrawingML, which name paragraphs, runs and text alike.
func (a *archive) readProse(part string) error {
	out := a.out
	defer out.EndLine()
	var text []byte
	var hidden, raised, inLabels bool
	var cells int // depth of table cells
	return a.scan(part, func(s *xmlscan.Scanner) {
		switch s.Kind {
		case xmlscan.Start:
			switch string(s.Name) {
			case "t":
				if text = s.AppendText(text[:0]); !hidden {
					if raised {
						out.SetOff(text)
					}
					out.Add(text)
				}
			case "text": // a comment
				text = appendRichText(text[:0], s)
				out.AddLines(text)
			case "v":
				if inLabels {
					text = s.AppendText(text[:0])
					out.AddLines(text)
				}
			case "strCache":
				inLabels = true
			case "vertAlign":
				raised = string(s.Attr(":val")) == "superscript"
			case "rPr":
				raised = number(s.Attr("baseline")) > 0
			case "vanish":
				hidden = isOn(s.Attr(":val"), true)
			case "tab", "ptab", "sym", "footnoteReference", "endnoteReference":
				out.Space()
			case "br", "cr":
				out.EndLine()
			case "noBreakHyphen":
				out.AddString("-")
			case "tc":
				cells++
			case "txbxContent", "rt":
				out.BeginAside()
			case "fld":
				if string(s.Attr("type")) == "slidenum" {
					s.Skip()
				}
			case "pPr", "rPrChange", "del", "moveFrom", "Fallback": // Fallback repeats a text box for old programs
				s.Skip()
			}
		case xmlscan.End:
			switch string(s.Name) {
			case "r":
				hidden, raised = false, false
			case "strCache":
				inLabels = false
			case "p":
				if cells > 0 {
					out.Space()
				} else {
					out.EndLine()
				}
			case "oMath":
				out.Space()
			case "tc":
				cells--
				out.EndCell()
			case "tr":
				out.EndLine()
			case "txbxContent", "rt":
				out.EndAside()
			}
		}
	})
}

func isOn(value []byte, ifAbsent bool) bool {
	if value == nil {
		return ifAbsent
	}
	return string(value) == "1" || string(value) == "true" || string(value) == "on"
}
