package office

import (
	"errors"
	"fmt"
	"strings"

	"peersearch/internal/extract/htmltext"
	"peersearch/internal/extract/output"
	"peersearch/internal/extract/xmlscan"
)

func (a *archive) readEPUB() error {
	chapters, err := a.readSpine()
	if err != nil {
		return err
	}
	encrypted, err := a.encryptedParts()
	if err != nil {
		return err
	}
	for _, chapter := range chapters {
		if encrypted[chapter] {
			return output.Refuse("locked by digital rights management")
		}
		if a.seen[chapter] {
			continue
		}
		a.seen[chapter] = true
		err := a.include(chapter, func(_ string, data []byte) (output.Document, error) { return htmltext.Read(a.budget, data, "") })
		if err != nil {
			a.out.Warn(fmt.Sprintf("%s: %v", chapter, err))
		}
	}
	return nil
}

// readSpine adds the book's title and authors, and returns its chapters in reading order.
func (a *archive) readSpine() (chapters []string, err error) {
	var root string
	err = a.scan("META-INF/container.xml", func(s *xmlscan.Scanner) {
		if s.Is(xmlscan.Start, "rootfile") && root == "" {
			root = a.resolve("", string(s.Attr("full-path")))
		}
	})
	if err != nil {
		return nil, err
	}
	items := map[string]string{}
	err = a.scan(root, func(s *xmlscan.Scanner) {
		switch {
		case s.Is(xmlscan.Start, "title"), s.Is(xmlscan.Start, "creator"):
			a.out.AddLines(s.AppendText(nil))
		case s.Is(xmlscan.Start, "item"):
			if mediaType := string(s.Attr("media-type")); !strings.HasPrefix(mediaType, "image/") || strings.HasSuffix(mediaType, "xml") {
				items[a.keep(s.Attr("id"))] = a.resolve(root, a.keep(s.Attr("href")))
			}
		case s.Is(xmlscan.Start, "itemref"):
			if chapter, ok := items[a.keep(s.Attr("idref"))]; ok {
				chapters = append(chapters, chapter)
			}
		}
	})
	if err == nil && len(chapters) == 0 {
		err = errors.New("it lists no chapters")
	}
	return chapters, err
}

// encryptedParts are often only the fonts.
func (a *archive) encryptedParts() (map[string]bool, error) {
	const list = "META-INF/encryption.xml"
	parts := map[string]bool{}
	if !a.has(list) {
		return parts, nil
	}
	return parts, a.scan(list, func(s *xmlscan.Scanner) {
		if s.Is(xmlscan.Start, "CipherReference") {
			parts[a.resolve("", a.keep(s.Attr("URI")))] = true
		}
	})
}
