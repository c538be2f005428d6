// Package office reads the documents that are zip archives of XML:
// DOCX, XLSX, PPTX, OpenDocument and EPUB.
package office

import (
	"archive/zip"
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path"
	"strings"

	"github.com/klauspost/compress/flate"

	"peersearch/internal/extract/output"
	"peersearch/internal/extract/xmlscan"
)

const (
	maxEntries = 200_000
	// recordCost is about the memory of one small record in a list or map.
	recordCost = 128
)

// archive is one document being read.
type archive struct {
	files   map[string]*zip.File // by lower-case name
	budget  *output.Budget
	out     *output.Builder
	nested  output.Nested
	seen    map[string]bool // parts whose text has been added
	scanner xmlscan.Scanner
}

// Read tells the format of a zip archive by its content, and reads it.
func Read(budget *output.Budget, data []byte, nested output.Nested) (output.Document, error) {
	if bytes.Count(data, []byte("PK\x01\x02")) > maxEntries {
		return output.Document{}, output.Refuse("too large: a zip archive of more than %d files", maxEntries)
	}
	directory, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return output.Document{}, output.Refuse("damaged: a zip archive that is cut short or corrupt")
	}
	directory.RegisterDecompressor(zip.Deflate, reusedInflater())
	a := &archive{files: map[string]*zip.File{}, budget: budget, out: output.NewBuilder(budget), nested: nested, seen: map[string]bool{}}
	for _, file := range directory.File {
		a.files[strings.ToLower(strings.ReplaceAll(file.Name, `\`, "/"))] = file
	}
	switch {
	case a.has("_rels/.rels"):
		err = output.Damaged("Office file", a.readOOXML())
	case a.has("META-INF/container.xml"):
		err = output.Damaged("EPUB", a.readEPUB())
	case a.has("mimetype") && a.has("content.xml"), a.has("META-INF/manifest.xml"):
		err = output.Damaged("OpenDocument file", a.readOpenDocument())
	default:
		err = errPlainZip
	}
	if err != nil {
		return output.Document{}, err
	}
	doc, err := a.out.Document()
	if err == nil && len(doc.Text) == 0 && a.hasPictures() {
		return output.Document{}, output.ErrOnlyImages
	}
	return doc, err
}

var errPlainZip error = &output.Unreadable{Reason: "unsupported format: a zip archive; unpack it"}

// reusedInflater serves one part at a time, which is how they are read.
func reusedInflater() zip.Decompressor {
	var inflater io.ReadCloser
	buffered := bufio.NewReader(nil)
	return func(r io.Reader) io.ReadCloser {
		buffered.Reset(r)
		if reusable, ok := inflater.(flate.Resetter); !ok || reusable.Reset(buffered, nil) != nil {
			inflater = flate.NewReader(buffered)
		}
		return inflater
	}
}

// RefuseCompoundFile gives the verdict on Microsoft's older container, which also wraps encrypted OOXML.
func RefuseCompoundFile(data []byte) error {
	hasStream := func(name string) bool {
		return bytes.Contains(data, []byte(strings.Join(strings.Split(name, ""), "\x00")))
	}
	switch {
	case hasStream("EncryptedPackage"):
		return output.ErrLocked
	case hasStream("__substg1.0_"):
		return output.Refuse("unsupported format: an Outlook .msg file; save it as EML")
	}
	return output.Refuse("unsupported format: an old Office file (.doc, .xls, .ppt); save it as DOCX, XLSX or PPTX")
}

func (a *archive) has(name string) bool { return a.files[strings.ToLower(name)] != nil }

func (a *archive) hasPictures() bool {
	for name := range a.files {
		switch path.Ext(name) {
		case ".png", ".jpg", ".jpeg", ".gif", ".tif", ".tiff":
			if !strings.Contains(name, "thumbnail") {
				return true
			}
		}
	}
	return false
}

// open refuses an oversized part unread: package zip holds a part to its declared size.
func (a *archive) open(name string) (io.ReadCloser, uint64, error) {
	file := a.files[strings.ToLower(name)]
	if file == nil {
		return nil, 0, fmt.Errorf("its part %q is missing", name)
	}
	if file.Flags&1 != 0 {
		return nil, 0, output.ErrLocked
	}
	if err := a.budget.Unpack(file.UncompressedSize64); err != nil {
		return nil, 0, err
	}
	r, err := file.Open()
	return r, file.UncompressedSize64, err
}

// scan calls visit for each token of an XML part that visit does not itself move past.
func (a *archive) scan(name string, visit func(*xmlscan.Scanner)) error {
	r, _, err := a.open(name)
	if err != nil {
		return err
	}
	defer r.Close()
	s := &a.scanner
	s.Reset(a.budget.Watch(r))
	for s.Next() {
		visit(s)
	}
	return s.Err()
}

// include adds the text of a part that is a file in its own right.
func (a *archive) include(name string, read output.Nested) error {
	doc, err := a.budget.Part(func() (output.Document, error) {
		r, size, err := a.open(name)
		if err != nil {
			return output.Document{}, output.Damaged("archive", err)
		}
		defer r.Close()
		data, err := a.budget.ReadAll(r, int(min(size, 1<<30)))
		if err != nil {
			return output.Document{}, output.Damaged("archive", err)
		}
		return read(name, data)
	})
	a.out.Include(doc)
	return err
}

// keep copies a value out of the scanner, at the budget's expense.
func (a *archive) keep(value []byte) string {
	if a.budget.Hold(len(value)+recordCost) != nil {
		return ""
	}
	return string(value)
}

// resolve returns the part that a link in another part points to.
func (a *archive) resolve(from, link string) string {
	if !strings.HasPrefix(link, "/") {
		link = path.Dir(from) + "/" + link
	}
	name := path.Clean("/" + link)[1:]
	if decoded, err := url.PathUnescape(name); err == nil && !a.has(name) {
		return decoded
	}
	return name
}
