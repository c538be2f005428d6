package extract

import (
	"bytes"

	"peersearch/internal/extract/charset"
	"peersearch/internal/extract/output"
)

func plainText(budget *output.Budget, data []byte) (Document, error) {
	text, err := charset.Decode(budget, data, "")
	// Lines are counted by LF, which classic Mac files lack.
	if bytes.IndexByte(text, '\n') < 0 && bytes.IndexByte(text, '\r') >= 0 {
		text = bytes.ReplaceAll(text, []byte{'\r'}, []byte{'\n'})
	}
	return Document{Text: text}, err
}
