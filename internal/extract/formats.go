package extract

import (
	"bytes"
	"encoding/binary"
	"io"

	"github.com/klauspost/compress/gzip"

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
	case len(head) > 263 && string(head[257:262]) == "ustar" && head[256] == 0:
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
	return Document{Text: text}, err
}

func gunzip(budget *output.Budget, data []byte) ([]byte, error) {
	source := bytes.NewReader(data)
	stream, err := gzip.NewReader(source)
	if err != nil {
		return nil, err
	}
	// The trailer's size is only a hint: a cut file has noise there.
	size := min(uint64(binary.LittleEndian.Uint32(data[len(data)-4:])), 20*uint64(len(data)))
	unpacked, err := budget.ReadAll(&members{stream, source}, int(min(size, 256<<20)))
	if tooMuch := budget.Unpack(uint64(len(unpacked))); tooMuch != nil {
		return nil, tooMuch
	}
	return unpacked, err
}

// members reads a gzip file's members in turn and, as gzip does, ignores padding after the last.
type members struct {
	stream *gzip.Reader
	source *bytes.Reader
}

func (m *members) Read(p []byte) (int, error) {
	m.stream.Multistream(false)
	n, err := m.stream.Read(p)
	if err == io.EOF {
		if next, end := m.source.ReadByte(); end == nil && next != 0 {
			_ = m.source.UnreadByte()
			err = m.stream.Reset(m.source)
		}
	}
	return n, err
}
