package group

import (
	"io"
	"strings"

	"github.com/fxamacker/cbor/v2"

	"peersearch/internal/extract"
	"peersearch/internal/texts"
)

// Text is a document's extracted text. That of a skipped file is empty.
type Text struct {
	Unit  string // what Pages are: "page", "slide", "sheet" or ""
	Pages []extract.Page

	stored *texts.Text
}

// Text opens the text of one of the View's documents, to be closed. An error
// here or from reading it means damage, which the slice repairs by itself.
func (v *View) Text(d Document) (*Text, error) {
	if !d.row.HasText {
		return &Text{}, nil
	}
	stored, meta, err := openText(v.group.texts, d.row.TextKey())
	if err != nil {
		return nil, err
	}
	t := &Text{Unit: meta.Unit, stored: stored}
	for _, page := range meta.Pages {
		t.Pages = append(t.Pages, extract.Page{Offset: page.Offset, Line: page.Line, Name: page.Name})
	}
	return t, nil
}

// Size is the text's length in bytes.
func (t *Text) Size() int64 {
	if t.stored == nil {
		return 0
	}
	return t.stored.Size()
}

// ReadAt implements io.ReaderAt.
func (t *Text) ReadAt(b []byte, offset int64) (int, error) {
	if t.stored == nil {
		return 0, io.EOF
	}
	return t.stored.ReadAt(b, offset)
}

// Close releases the text.
func (t *Text) Close() error {
	if t.stored == nil {
		return nil
	}
	return t.stored.Close()
}

// textMeta is stored with a text, in CBOR; as nothing if it is all zero.
type textMeta struct {
	Unit    string     `cbor:"1,keyasint,omitempty"`
	Pages   []pageMeta `cbor:"2,keyasint,omitempty"`
	Warning string     `cbor:"3,keyasint,omitempty"`
}

type pageMeta struct {
	_      struct{} `cbor:",toarray"`
	Offset int64
	Line   int
	Name   string
}

func encodeMeta(doc extract.Document) ([]byte, error) {
	if doc.Unit == "" && len(doc.Pages) == 0 && doc.Warning == "" {
		return nil, nil
	}
	meta := textMeta{Unit: doc.Unit, Warning: validText(doc.Warning)}
	for _, page := range doc.Pages {
		meta.Pages = append(meta.Pages, pageMeta{Offset: page.Offset, Line: page.Line, Name: validText(page.Name)})
	}
	return cbor.Marshal(meta)
}

func openText(stored *texts.Store, key texts.Key) (t *texts.Text, meta textMeta, err error) {
	if t, err = stored.Text(key); err != nil {
		return nil, meta, err
	}
	if meta, err = readMeta(t); err != nil {
		_ = t.Close()
		return nil, meta, err
	}
	return t, meta, nil
}

func readMeta(t *texts.Text) (meta textMeta, err error) {
	b, err := t.Meta()
	if err != nil || len(b) == 0 {
		return meta, err
	}
	decoder, err := cbor.DecOptions{MaxArrayElements: texts.MaxMetaSize}.DecMode()
	if err != nil {
		return meta, err
	}
	err = decoder.Unmarshal(b, &meta)
	return meta, err
}

func validText(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }
