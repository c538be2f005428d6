package extract

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"peersearch/internal/extract/output"
	"peersearch/internal/extract/sample"
)

const compoundFile = "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1\x00\x00"

func withSmallLimits() *Extractor {
	e := New(Options{})
	e.limits = output.Limits{Held: 4 << 20, Unpacked: 8 << 20, Time: time.Minute}
	return e
}

func TestBadFilesGetAReason(t *testing.T) {
	noise := make([]byte, 4096)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	docx := sample.DOCX("<w:t>text</w:t>", nil)
	packed := sample.Gzip([]byte(russian))
	nested := packed
	for range maxNesting + 1 {
		nested = sample.Gzip(nested)
	}
	epub := map[string]string{
		"META-INF/container.xml": `<rootfile full-path="a.opf"/>`, "META-INF/encryption.xml": `<CipherReference URI="c.html"/>`,
		"a.opf": `<p><item id="c" href="c.html"/><itemref idref="c"/></p>`, "c.html": string(noise),
	}
	for _, c := range []struct {
		name   string
		data   []byte
		reason string
	}{
		{"noise.txt", noise, "a binary file"},
		{"zeros.bin", make([]byte, 4096), "a binary file"},
		{"numbers.bin", bytes.Repeat([]byte{1, 0, 2, 0}, 500), "a binary file"},
		{"noise.html", noise, "a binary file"},
		{"noise.eml", noise, "a binary file"},
		{"scan.png", append([]byte("\x89PNG\r\n\x1a\n"), noise...), "only images"},
		{"scan.docx", sample.Zip(map[string]string{"_rels/.rels": sample.Links("officeDocument", "d.xml"), "d.xml": "<document/>", "media/1.png": ""}), "only images"},
		{"scan.rtf", []byte(`{\rtf1{\pict 00}}`), "only images"},
		{"old.doc", []byte(compoundFile), "save it as DOCX"},
		{"files.zip", sample.Zip(map[string]string{"a.txt": "text"}), "a zip archive"},
		{"files.tar.gz", sample.Gzip(append([]byte(strings.Repeat("\x00", 257)+"ustar"), make([]byte, 5<<20)...)), "a tar archive"},
		{"locked.docx", []byte(compoundFile + strings.Join(strings.Split("EncryptedPackage", ""), "\x00")), "needs a password"},
		{"locked.odt", sample.Zip(map[string]string{"META-INF/manifest.xml": "<manifest:encryption-data/>"}), "needs a password"},
		{"locked.epub", sample.Zip(epub), "rights management"},
		{"empty.pdf", nil, "empty"},
		{"text.pdf", []byte("404 Not Found"), "damaged"},
		{"cut.docx", docx[:len(docx)/2], "damaged"},
		{"open.docx", sample.DOCX("<w:p>", nil), "damaged"},
		{"lost.xlsx", spreadsheet(`<c t="s"><v>9</v></c>`, "<a/>"), "damaged"},
		{"cut.gz", packed[:len(packed)-10], "damaged"},
		{"bomb.gz", sample.Gzip(bytes.Repeat([]byte("a"), 5<<20)), "too large"},
		{"bomb.docx", sample.DOCX(strings.Repeat(" ", 9<<20), nil), "unpacks to more than 8 MB"},
		{"wordy.docx", sample.DOCX(strings.Repeat("<w:t>"+strings.Repeat("a", 1<<20)+"</w:t>", 5), nil), "too large"},
		{"deep.docx", sample.DOCX(strings.Repeat("<w:p>", output.MaxDepth), nil), "nested"},
		{"deep.rtf", []byte(`{\rtf1` + strings.Repeat("{", output.MaxDepth)), "nested"},
		{"deep.gz", nested, "nested"},
	} {
		doc, err := withSmallLimits().Extract(t.Context(), c.name, c.data)
		if verdict, ok := errors.AsType[*Unreadable](err); !ok || !strings.Contains(verdict.Reason, c.reason) || len(doc.Text) > 0 {
			t.Errorf("%s: got %.50q, %v; want a verdict with %q", c.name, doc.Text, err, c.reason)
		}
	}
}

func TestTimeLimit(t *testing.T) {
	e := New(Options{})
	e.limits.Time = -time.Second
	if _, err := e.Extract(t.Context(), "a.html", []byte("<p>text")); err == nil || !strings.Contains(err.Error(), "too slow") {
		t.Errorf("got %v", err)
	}
}

func TestOversizedAttachmentSparesTheMessage(t *testing.T) {
	doc, err := withSmallLimits().Extract(t.Context(), "a.eml", sample.Attach("bomb.gz", sample.Gzip(bytes.Repeat([]byte("a"), 5<<20))))
	if err != nil || !bytes.Contains(doc.Text, []byte("See attached")) || !strings.HasPrefix(doc.Warning, "bomb.gz: too large") {
		t.Errorf("got %.100q, warning %q, %v", doc.Text, doc.Warning, err)
	}
}

// FuzzRead packs its input into each zipped format, or mutations would only break checksums.
func FuzzRead(f *testing.F) {
	named := func(name string) func(string) (string, []byte) {
		return func(s string) (string, []byte) { return name, []byte(s) }
	}
	formats := []struct {
		seed string
		file func(string) (string, []byte)
	}{
		{"caf\xe9\x00\x00 \xff\xfe", named("a.txt")},
		{string(sample.Gzip([]byte("text"))), named("a.gz")},
		{string(sample.DOCX(wordBody, nil)), named("a.docx")},
		{richText, named("a.rtf")},
		{webPage, named("a.html")},
		{mailbox, named("a.mbox")},
		{string(sample.Attach("a.rtf", []byte(`{\rtf1 a}`))), named("a.eml")},
		{wordBody, func(s string) (string, []byte) { return "a.docx", sample.DOCX(s, map[string]string{"header": s}) }},
		{sheetBody, func(s string) (string, []byte) { return "a.xlsx", spreadsheet(s, sheetStyles) }},
		{sheetStyles, func(s string) (string, []byte) { return "a.xlsx", spreadsheet(sheetBody, s) }},
		{writerBody + `<draw:page/><table:table table:name="a"><table:table-cell/></table:table>`,
			func(s string) (string, []byte) { return "a.ods", sample.OpenDocument("spreadsheet", s) }},
	}
	for i, format := range formats {
		f.Add(uint8(i), format.seed)
	}
	e := withSmallLimits()
	e.Close() // no child processes for inputs that turn into PDFs
	f.Fuzz(func(t *testing.T, format uint8, content string) {
		name, data := formats[int(format)%len(formats)].file(content)
		// Not through Extract, which would hide a panic.
		if doc, err := e.read(output.NewBudget(t.Context(), e.limits, nil), name, data, 0); err == nil {
			checkShape(t, doc)
		}
	})
}
