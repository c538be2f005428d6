package extract

import (
	"bytes"

	"peersearch/internal/extract/charset"
	"peersearch/internal/extract/htmltext"
	"peersearch/internal/extract/mail"
	"peersearch/internal/extract/office"
	"peersearch/internal/extract/output"
	"peersearch/internal/extract/rtf"
)

// maxNesting bounds files within files: attachments, forwarded mail, gzip.
const maxNesting = 16

// read picks the reader by content where a format has a signature, and by name where it has none.
func (e *Extractor) read(budget *output.Budget, name string, data []byte, depth int) (Document, error) {
	if depth > maxNesting {
		return Document{}, output.Refuse("nested more than %d files deep", maxNesting)
	}
	nested := func(name string, data []byte) (Document, error) { return e.read(budget, name, data, depth+1) }
	starts := func(signature string) bool { return bytes.HasPrefix(data, []byte(signature)) }
	head, kind := data[:min(len(data), 1024)], Kind(name)
	switch {
	case starts("\x1f\x8b\x08"):
		unpacked, err := gunzip(budget, data)
		if err != nil {
			return Document{}, output.Damaged("gzip file", err)
		}
		return nested(name, unpacked)
	case starts("%PDF-1."), starts("%PDF-2."), kind == kindPDF && bytes.Contains(head, []byte("%PDF-")):
		return e.pdfs.Read(budget, data)
	case starts("PK\x03\x04"):
		return office.Read(budget, data, nested)
	case starts("\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"):
		return Document{}, office.RefuseCompoundFile(data)
	case starts(`{\rtf`), starts("\uFEFF" + `{\rtf`):
		return rtf.Read(budget, data)
	case starts("!BDN") && bytes.IndexByte(head, 0) >= 0:
		return Document{}, output.Refuse("unsupported format: an Outlook data file; export it as mbox or EML")
	case isTar(head):
		return Document{}, output.Refuse("unsupported format: a tar archive; unpack it")
	case kind == kindPDF, kind == kindZipped:
		if len(data) == 0 {
			return Document{}, output.Refuse("damaged: the file is empty")
		}
		return Document{}, output.Refuse("damaged: the content is not what the extension says")
	case kind == kindHTML, kind == kindLegacy && htmltext.Detect(head):
		return htmltext.Read(budget, data, "")
	case kind == kindMail, (kind == kindBare || kind == kindLegacy) && mail.Detect(head):
		return mail.Read(budget, data, nested)
	}
	return plainText(budget, data)
}

func plainText(budget *output.Budget, data []byte) (Document, error) {
	text, err := charset.Decode(budget, data, "")
	// Lines are counted by LF, which classic Mac files lack.
	if bytes.IndexByte(text, '\n') < 0 && bytes.IndexByte(text, '\r') >= 0 {
		text = bytes.ReplaceAll(text, []byte{'\r'}, []byte{'\n'})
	}
	return Document{Text: withoutColours(text)}, err
}

// withoutColours drops a log's terminal escape sequences, whose last letter would join the next word.
func withoutColours(text []byte) []byte {
	before, after, found := bytes.Cut(text, []byte("\x1b["))
	if !found {
		return text
	}
	clean := append(make([]byte, 0, len(text)), before...)
	for found {
		after = bytes.TrimLeft(after, "0123456789;:?")
		if len(after) > 0 && after[0] >= '@' && after[0] <= '~' {
			after = after[1:]
		}
		before, after, found = bytes.Cut(after, []byte("\x1b["))
		clean = append(clean, before...)
	}
	return clean
}

func isTar(head []byte) bool { return len(head) > 262 && string(head[256:262]) == "\x00ustar" }
