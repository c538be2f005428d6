package extract

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/unicode"

	"peersearch/internal/extract/sample"
)

func TestMain(m *testing.M) {
	RunWorkerIfAsked()
	os.Exit(m.Run())
}

func read(t *testing.T, name string, data []byte) Document {
	t.Helper()
	e := New(Options{CacheDir: sample.CacheDir()})
	defer e.Close()
	before := bytes.Clone(data)
	doc, err := e.Extract(t.Context(), name, data)
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	if !bytes.Equal(data, before) {
		t.Fatalf("%s: the input was changed", name)
	}
	checkShape(t, doc)
	return doc
}

// checkShape checks what Document promises of any text.
func checkShape(t *testing.T, doc Document) {
	t.Helper()
	if !utf8.Valid(doc.Text) || !utf8.ValidString(doc.Warning) {
		t.Fatalf("not UTF-8: %q, %q", doc.Text, doc.Warning)
	}
	if (doc.Unit == "") != (len(doc.Pages) == 0) {
		t.Fatalf("unit %q with %d pages", doc.Unit, len(doc.Pages))
	}
	var last int64
	for i, page := range doc.Pages {
		before := doc.Text[:page.Offset]
		if page.Offset < last || page.Line != 1+bytes.Count(before, []byte("\n")) || len(before) > 0 && before[len(before)-1] != '\n' {
			t.Fatalf("page %d is at %+v in %q", i+1, page, doc.Text)
		}
		last = page.Offset
	}
}

func words(text []byte) string { return strings.Join(strings.Fields(string(text)), " ") }

// expect checks a file's whole text, apart from the kind of white space.
func expect(t *testing.T, name string, data []byte, want string) Document {
	t.Helper()
	doc := read(t, name, data)
	if got := words(doc.Text); got != want {
		t.Errorf("%s:\ngot  %.500q\nwant %.500q", name, got, want)
	}
	return doc
}

func encode(t *testing.T, enc encoding.Encoding, text string) []byte {
	t.Helper()
	data, err := enc.NewEncoder().Bytes([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestEveryFormatKeepsItsParagraphsAndPages(t *testing.T) {
	var paragraphs []string
	for i := range 2*sample.PerPage + 1 {
		paragraphs = append(paragraphs, fmt.Sprintf(`Clause %d: the café's {late} fee (<5%% & more\less) is due.`, i))
	}
	units := map[string]string{"pdf": "page", "pptx": "slide", "odp": "slide", "xlsx": "sheet", "ods": "sheet"}
	for _, ext := range sample.Extensions() {
		data, err := sample.Make(ext, paragraphs)
		if err != nil {
			t.Fatal(err)
		}
		doc := read(t, "FILE."+strings.ToUpper(ext), data)
		if doc.Unit != units[ext] || doc.Warning != "" || doc.Unit != "" && len(doc.Pages) != 3 {
			t.Fatalf("%s: unit %q, %d pages, warning %q", ext, doc.Unit, len(doc.Pages), doc.Warning)
		}
		for i, p := range paragraphs {
			at := bytes.Index(doc.Text, []byte(p))
			if n := bytes.Count(doc.Text, []byte(p)); n != 1 {
				t.Fatalf("%s: %q is there %d times in %q", ext, p, n, doc.Text)
			}
			later := slices.IndexFunc(append(doc.Pages, Page{Offset: 1 << 40}), func(p Page) bool { return p.Offset > int64(at) })
			if doc.Unit != "" && later != i/sample.PerPage+1 {
				t.Errorf("%s: paragraph %d is on page %d", ext, i, later)
			}
		}
	}
}

const russian = "Заказ номер семь оплачен полностью, доставка назначена на следующую среду. Просим подтвердить адрес и время."

func TestEncodings(t *testing.T) {
	const german = "Die Kündigungsfrist beträgt drei Monate, größere Änderungen müssen bestätigt werden."
	for _, c := range []struct {
		enc  encoding.Encoding
		text string
	}{
		{unicode.UTF8BOM, "ledger"},
		{unicode.UTF16(unicode.LittleEndian, unicode.UseBOM), russian},
		{unicode.UTF16(unicode.BigEndian, unicode.UseBOM), "租赁合同"},
		{unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), "ledger"},
		{unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), german},
		{charmap.Windows1251, russian},
		{charmap.Windows1251, strings.Repeat("plain log line ", 20_000) + russian},
		{charmap.KOI8R, russian},
		{charmap.CodePage866, russian},
		{charmap.Windows1252, german},
		{charmap.Windows1252, "It’s a “late fee” at the café"},
		{japanese.ShiftJIS, "契約は一年間有効です。毎年自動的に更新されますので、ご注意ください。"},
		{simplifiedchinese.GBK, "本租赁合同自双方签字之日起生效，有效期为一年，到期后可以自动续期。"},
		{korean.EUCKR, "이 계약은 서명한 날부터 일 년 동안 유효하며 자동으로 갱신됩니다."},
	} {
		data := encode(t, c.enc, c.text)
		expect(t, fmt.Sprint(c.enc, ".txt"), data, c.text)
		expect(t, fmt.Sprint(c.enc, ".log.gz"), sample.Gzip(data), c.text)
	}
}

func TestFlawedTextKeepsItsWords(t *testing.T) {
	expect(t, "stray.txt", []byte("оплачен \xff полностью"), "оплачен \uFFFD полностью")
	expect(t, "cut.txt", []byte("оплачен\xd0"), "оплачен\uFFFD")
	expect(t, "crash.log", []byte("before"+strings.Repeat("\x00", 1<<16)+"after"), "before after")
	expect(t, "rotated.log", []byte(strings.Repeat("\x00", 1<<16)+"after rotation"), "after rotation")
	expect(t, "colour.log", []byte("\x1b[1;31mERROR\x1b[0m: disk \x1b[Kfull\x1b["), "ERROR: disk full")
	expect(t, "fields.log", []byte("a\x01b\x01c\x01d"), "a\x01b\x01c\x01d")
	expect(t, "empty.txt", nil, "")
	expect(t, "joined.gz", slices.Concat(sample.Gzip([]byte("one ")), sample.Gzip([]byte("two")), make([]byte, 512)), "one two")
	if doc := read(t, "mac.txt", []byte("a\rb\r")); string(doc.Text) != "a\nb\n" {
		t.Errorf("CR line ends: got %q", doc.Text)
	}
}

func TestUTF8IsNotCopied(t *testing.T) {
	data := []byte(russian)
	if doc := read(t, "a.txt", data); &doc.Text[0] != &data[0] {
		t.Error("the text was copied")
	}
}

func TestContentOutranksName(t *testing.T) {
	expect(t, "renamed.doc", sample.DOCX("<w:p><w:r><w:t>modern</w:t></w:r></w:p>", nil), "modern")
	expect(t, "export.doc", []byte(`{\rtf1 rich}`), "rich")
	expect(t, "export.xls", []byte("<table><tr><td>a<td>b</table>"), "a b")
	expect(t, "page.HTML.gz", sample.Gzip([]byte("<b>bold</b>")), "bold")
	expect(t, "template.txt", []byte("<html>source"), "<html>source")
	expect(t, "Inbox", []byte("From - Mon Jan  1 09:00:00 2024\nSubject: hello\n\nbody"), "hello body")
}

func TestCancellationIsNoVerdict(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := New(Options{}).Extract(ctx, "a.html", []byte("<p>text")); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestLargeFilesTakeTurns(t *testing.T) {
	e := New(Options{})
	member := sample.Gzip(bytes.Repeat([]byte("line of a log\n"), 75_000))
	var readers sync.WaitGroup
	for range 2 {
		readers.Go(func() {
			if doc, err := e.Extract(t.Context(), "a.gz", bytes.Repeat(member, 64)); err != nil || len(doc.Text) != 64*75_000*14 {
				t.Errorf("%d bytes, %v", len(doc.Text), err)
			}
		})
	}
	readers.Wait()
	if len(e.turn) != 0 {
		t.Error("the turn was not given back")
	}
}
