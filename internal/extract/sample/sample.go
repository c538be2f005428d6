// Package sample writes files of each format that package extract reads, for tests and the benchmark.
package sample

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf16"
)

// PerPage is the number of paragraphs on a page, slide or sheet, or in a chapter or message.
const PerPage = 20

// Extensions lists the formats that Make writes.
func Extensions() []string {
	return []string{"txt", "gz", "html", "rtf", "eml", "mbox", "docx", "xlsx", "pptx", "odt", "ods", "odp", "epub", "pdf"}
}

// Make returns a file that holds the paragraphs, with their white space
// collapsed. A PDF has "?" for characters outside Windows-1252.
func Make(ext string, paragraphs []string) ([]byte, error) {
	clean := make([]string, len(paragraphs))
	for i, p := range paragraphs {
		clean[i] = strings.Join(strings.FieldsFunc(strings.ToValidUTF8(p, "?"), func(r rune) bool { return r <= ' ' }), " ")
	}
	pages := slices.Collect(slices.Chunk(clean, PerPage))
	switch ext {
	case "txt":
		return []byte(strings.Join(clean, "\n") + "\n"), nil
	case "gz":
		return Gzip([]byte(strings.Join(clean, "\n") + "\n")), nil
	case "html":
		return []byte(webPage(clean)), nil
	case "rtf":
		return richText(clean), nil
	case "eml":
		return []byte(message(clean)), nil
	case "mbox":
		var box bytes.Buffer
		for _, page := range pages {
			box.WriteString("From sender@example.org Mon Jan  1 09:00:00 2024\r\n" + message(page) + "\r\n")
		}
		return box.Bytes(), nil
	case "docx":
		return DOCX(each(clean, `<w:p><w:pPr><w:jc w:val="both"/></w:pPr><w:r><w:rPr><w:sz w:val="22"/></w:rPr><w:t>%s</w:t></w:r></w:p>`), nil), nil
	case "xlsx":
		return workbook(pages), nil
	case "pptx":
		return presentation(pages), nil
	case "odt", "ods", "odp":
		return openDocument(ext, pages), nil
	case "epub":
		return book(pages), nil
	case "pdf":
		return typeset(pages), nil
	}
	return nil, fmt.Errorf("no sample of format %q", ext)
}

// each formats each paragraph, escaped for XML.
func each(paragraphs []string, format string) string {
	var all strings.Builder
	for _, p := range paragraphs {
		fmt.Fprintf(&all, format, html.EscapeString(p))
	}
	return all.String()
}

// CacheDir is where tests keep the compiled PDF reader between runs, beside Go's
// build cache: under the race detector it takes a minute to compile.
func CacheDir() string {
	dir, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "peersearch-test")
}

// Gzip compresses data.
func Gzip(data []byte) []byte {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = w.Write(data) // memory does not fail
	_ = w.Close()
	return packed.Bytes()
}

func webPage(paragraphs []string) string {
	return `<!DOCTYPE html><html xmlns="http://www.w3.org/1999/xhtml"><head><meta charset="utf-8"/><style>p{margin:0}</style></head><body>` +
		each(paragraphs, "<p class=\"body\">%s</p>\n") + "</body></html>"
}

func richText(paragraphs []string) []byte {
	file := bytes.NewBufferString(`{\rtf1\ansi\ansicpg1252\deff0{\fonttbl{\f0\fcharset0 Arial;}}`)
	for _, p := range paragraphs {
		file.WriteString(`\pard\plain\f0\fs22 `)
		for _, unit := range utf16.Encode([]rune(p)) {
			if unit > '~' || unit == '\\' || unit == '{' || unit == '}' {
				fmt.Fprintf(file, `\u%d?`, int16(unit))
			} else {
				file.WriteByte(byte(unit))
			}
		}
		file.WriteString("\\par\r\n")
	}
	return append(file.Bytes(), '}')
}

const header = "From: sender@example.org\r\nSubject: Sample\r\nMIME-Version: 1.0\r\n"

func message(paragraphs []string) string {
	return header + "Content-Type: text/plain; charset=utf-8\r\n" + base64Body([]byte(strings.Join(paragraphs, "\r\n")))
}

func base64Body(data []byte) string {
	body := bytes.NewBufferString("Content-Transfer-Encoding: base64\r\n\r\n")
	for line := range slices.Chunk(data, 57) {
		body.WriteString(base64.StdEncoding.EncodeToString(line) + "\r\n")
	}
	return body.String()
}

// Attach returns a message that says "See attached." and carries one file.
func Attach(name string, data []byte) []byte {
	return []byte(header + "Content-Type: multipart/mixed; boundary=part\r\n\r\n--part\r\n\r\nSee attached.\r\n--part\r\n" +
		"Content-Type: application/octet-stream\r\nContent-Disposition: attachment; filename=\"" + name + "\"\r\n" +
		base64Body(data) + "--part--\r\n")
}
