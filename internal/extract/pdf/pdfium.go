package pdf

import (
	"errors"
	"fmt"
	"strings"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/enums"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"

	"peersearch/internal/extract/output"
)

// readFile sends a file's pages. It reports whether the sandbox is fit for another file.
func readFile(lib pdfium.Pdfium, data []byte, send func(reply)) (refusal string, sound bool) {
	const damaged = "damaged PDF: it is cut short or corrupt"
	trapped := fmt.Sprintf("damaged PDF, or one that needs more than %d MB to read", maxMemory>>20)
	opened, err := lib.OpenDocument(&requests.OpenDocument{File: &data})
	switch {
	case errors.Is(err, pdferrors.ErrPassword):
		return output.ErrLocked.Error(), false
	case errors.Is(err, pdferrors.ErrSecurity):
		return "locked by a certificate or digital rights management", false
	case errors.Is(err, pdferrors.ErrFormat):
		return damaged, false
	case err != nil:
		return trapped, false
	}
	count, err := lib.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: opened.Document})
	if err != nil || count.PageCount == 0 {
		return damaged, false
	}
	if count.PageCount > output.MaxPages {
		return fmt.Sprintf("too large: more than %d pages", output.MaxPages), false
	}
	// Ghostscript makes word gaps with character spacing, and kerns with spaces, which misleads PDFium.
	producer, err := lib.FPDF_GetMetaText(&requests.FPDF_GetMetaText{Document: opened.Document, Tag: "Producer"})
	respace := err == nil && strings.Contains(producer.Value, "Ghostscript")
	for i := range count.PageCount {
		page, err := readPage(lib, requests.Page{ByIndex: &requests.PageByIndex{Document: opened.Document, Index: i}}, respace)
		if page.Damaged = errors.Is(err, pdferrors.ErrPage); err != nil && !page.Damaged {
			return trapped, false
		}
		send(page)
	}
	_, err = lib.FPDF_CloseDocument(&requests.FPDF_CloseDocument{Document: opened.Document})
	return "", err == nil
}

func readPage(lib pdfium.Pdfium, page requests.Page, respace bool) (reply, error) {
	content, err := pageText(lib, page, respace)
	if err != nil {
		return reply{}, err
	}
	notes, err := readAnnotations(lib, page)
	if err != nil {
		return reply{}, err
	}
	if text := content + notes; strings.TrimSpace(text) != "" {
		return reply{Text: strings.ToValidUTF8(text, "")}, nil
	}
	return reply{Scanned: hasPicture(lib, page)}, nil
}

// readAnnotations returns a page's comments and filled-in form fields.
func readAnnotations(lib pdfium.Pdfium, page requests.Page) (string, error) {
	count, err := lib.FPDFPage_GetAnnotCount(&requests.FPDFPage_GetAnnotCount{Page: page})
	if err != nil {
		return "", err
	}
	var notes strings.Builder
	for i := 0; i < count.Count && notes.Len() <= maxText; i++ {
		got, err := lib.FPDFPage_GetAnnot(&requests.FPDFPage_GetAnnot{Page: page, Index: i})
		if err != nil {
			continue // a null in the list
		}
		if text := annotationText(lib, got.Annotation); text != "" {
			notes.WriteString("\n" + text)
		}
		if _, err := lib.FPDFPage_CloseAnnot(&requests.FPDFPage_CloseAnnot{Annotation: got.Annotation}); err != nil {
			return "", err
		}
	}
	return notes.String(), nil
}

func annotationText(lib pdfium.Pdfium, annotation references.FPDF_ANNOTATION) string {
	value := func(of references.FPDF_ANNOTATION, key string) string {
		got, err := lib.FPDFAnnot_GetStringValue(&requests.FPDFAnnot_GetStringValue{Annotation: of, Key: key})
		if err != nil {
			return ""
		}
		return got.Value
	}
	kind, err := lib.FPDFAnnot_GetSubtype(&requests.FPDFAnnot_GetSubtype{Annotation: annotation})
	switch {
	case err != nil, kind.Subtype == enums.FPDF_ANNOT_SUBTYPE_LINK, kind.Subtype == enums.FPDF_ANNOT_SUBTYPE_POPUP:
		return ""
	case kind.Subtype != enums.FPDF_ANNOT_SUBTYPE_WIDGET:
		return value(annotation, "Contents")
	case value(annotation, "AS") != "": // a check box, whose value is not shown as text
		return ""
	}
	return value(annotation, "V")
}

func hasPicture(lib pdfium.Pdfium, page requests.Page) bool {
	count, err := lib.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: page})
	for i := 0; err == nil && i < min(count.Count, 100); i++ {
		object, err := lib.FPDFPage_GetObject(&requests.FPDFPage_GetObject{Page: page, Index: i})
		if err != nil {
			return false
		}
		kind, err := lib.FPDFPageObj_GetType(&requests.FPDFPageObj_GetType{PageObject: object.PageObject})
		if err == nil && kind.Type == enums.FPDF_PAGEOBJ_IMAGE {
			return true
		}
	}
	return false
}
