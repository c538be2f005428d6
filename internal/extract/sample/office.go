package sample

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// Zip returns an archive of the parts, by name.
func Zip(parts map[string]string) []byte {
	var file bytes.Buffer
	archive := zip.NewWriter(&file)
	for _, name := range slices.Sorted(maps.Keys(parts)) {
		w, _ := archive.Create(name) // memory does not fail
		_, _ = io.WriteString(w, parts[name])
	}
	_ = archive.Close()
	return file.Bytes()
}

// Links returns an OOXML relationships part from pairs of role and target. The ids are r0, r1 and so on.
func Links(pairs ...string) string {
	var links strings.Builder
	for i := 0; i < len(pairs); i += 2 {
		fmt.Fprintf(&links, `<Relationship Id="r%d" Type="http://schemas.openxmlformats.org/officeDocument/2006/relationships/%s" Target="%s"/>`, i/2, pairs[i], pairs[i+1])
	}
	return "<Relationships>" + links.String() + "</Relationships>"
}

// DOCX returns a Word file with the given XML for its body, and for other parts by their role.
func DOCX(body string, extras map[string]string) []byte {
	parts := map[string]string{
		"_rels/.rels":       Links("officeDocument", "word/document.xml"),
		"word/document.xml": `<?xml version="1.0"?><w:document><w:body>` + body + "</w:body></w:document>",
	}
	var links []string
	for _, role := range slices.Sorted(maps.Keys(extras)) {
		parts["word/"+role+".xml"], links = extras[role], append(links, role, role+".xml")
	}
	parts["word/_rels/document.xml.rels"] = Links(links...)
	return Zip(parts)
}

func workbook(pages [][]string) []byte {
	parts := map[string]string{"_rels/.rels": Links("officeDocument", "xl/workbook.xml")}
	var links []string
	var sheets, shared strings.Builder
	for i, page := range pages {
		var rows strings.Builder
		for row := range page {
			fmt.Fprintf(&rows, `<row r="%d"><c r="A%[1]d" t="s"><v>%d</v></c></row>`, row+1, i*PerPage+row)
		}
		name := fmt.Sprintf("worksheets/sheet%d.xml", i+1)
		parts["xl/"+name], links = "<worksheet><sheetData>"+rows.String()+"</sheetData></worksheet>", append(links, "worksheet", name)
		fmt.Fprintf(&sheets, `<sheet name="Sheet%d" r:id="r%d"/>`, i+1, i)
		shared.WriteString(each(page, "<si><t>%s</t></si>"))
	}
	parts["xl/workbook.xml"] = "<workbook><sheets>" + sheets.String() + "</sheets></workbook>"
	parts["xl/sharedStrings.xml"] = "<sst>" + shared.String() + "</sst>"
	parts["xl/_rels/workbook.xml.rels"] = Links(append(links, "sharedStrings", "sharedStrings.xml")...)
	return Zip(parts)
}

func presentation(pages [][]string) []byte {
	parts := map[string]string{"_rels/.rels": Links("officeDocument", "ppt/presentation.xml")}
	var links []string
	var slides strings.Builder
	for i, page := range pages {
		name := fmt.Sprintf("slides/slide%d.xml", i+1)
		parts["ppt/"+name] = "<p:sld><p:cSld><p:spTree><p:sp><p:txBody>" +
			each(page, `<a:p><a:r><a:rPr lang="en-US"/><a:t>%s</a:t></a:r></a:p>`) + "</p:txBody></p:sp></p:spTree></p:cSld></p:sld>"
		links = append(links, "slide", name)
		fmt.Fprintf(&slides, `<p:sldId id="%d" r:id="r%d"/>`, 256+i, i)
	}
	parts["ppt/presentation.xml"] = "<p:presentation><p:sldIdLst>" + slides.String() + "</p:sldIdLst></p:presentation>"
	parts["ppt/_rels/presentation.xml.rels"] = Links(links...)
	return Zip(parts)
}

// OpenDocument returns a file of a class (text, spreadsheet or presentation) with the given XML for its body.
func OpenDocument(class, body string) []byte {
	return Zip(map[string]string{
		"mimetype":    "application/vnd.oasis.opendocument." + class,
		"content.xml": fmt.Sprintf("<office:document-content><office:body><office:%s>%s</office:%[1]s></office:body></office:document-content>", class, body),
	})
}

func openDocument(ext string, pages [][]string) []byte {
	const paragraph = `<text:p text:style-name="P1">%s</text:p>`
	var body strings.Builder
	for i, page := range pages {
		switch ext {
		case "ods":
			fmt.Fprintf(&body, `<table:table table:name="Sheet%d">%s</table:table>`, i+1,
				each(page, "<table:table-row><table:table-cell>"+paragraph+"</table:table-cell></table:table-row>"))
		case "odp":
			fmt.Fprintf(&body, "<draw:page><draw:frame><draw:text-box>%s</draw:text-box></draw:frame></draw:page>", each(page, paragraph))
		default:
			body.WriteString(each(page, paragraph))
		}
	}
	return OpenDocument(map[string]string{"odt": "text", "ods": "spreadsheet", "odp": "presentation"}[ext], body.String())
}

func book(pages [][]string) []byte {
	parts := map[string]string{
		"mimetype":               "application/epub+zip",
		"META-INF/container.xml": `<container><rootfiles><rootfile full-path="book/content.opf"/></rootfiles></container>`,
	}
	var manifest, spine strings.Builder
	for i, page := range pages {
		parts[fmt.Sprintf("book/chapter %d.xhtml", i)] = webPage(page)
		fmt.Fprintf(&manifest, `<item id="c%d" href="chapter%%20%[1]d.xhtml" media-type="application/xhtml+xml"/>`, i)
		fmt.Fprintf(&spine, `<itemref idref="c%d"/>`, i)
	}
	parts["book/content.opf"] = "<package><manifest>" + manifest.String() + "</manifest><spine>" + spine.String() + "</spine></package>"
	return Zip(parts)
}
