package extract

import (
	"path/filepath"
	"strings"
)

// The kinds of name. Most formats are told by their content, whatever the name.
const (
	kindText   = ""
	kindBare   = "bare" // no extension, which is how mail programs store folders
	kindHTML   = "html"
	kindMail   = "mail"
	kindPDF    = "pdf"
	kindZipped = "zipped" // a document that must be a zip archive
	kindLegacy = "legacy" // .doc and .xls, which are often HTML or RTF in fact
)

// Kind returns all that a file's name adds to its content, so that text can
// be keyed by content hash, Kind and Version.
func Kind(name string) string {
	ext := filepath.Ext(name)
	if strings.EqualFold(ext, ".gz") {
		ext = filepath.Ext(strings.TrimSuffix(name, ext))
	}
	switch strings.ToLower(ext) {
	case "":
		return kindBare
	case ".html", ".htm", ".xhtml", ".shtml":
		return kindHTML
	case ".eml", ".mbox", ".mbx", ".mht", ".mhtml":
		return kindMail
	case ".pdf":
		return kindPDF
	case ".docx", ".docm", ".dotx", ".xlsx", ".xlsm", ".xltx", ".pptx", ".pptm", ".ppsx", ".odt", ".ods", ".odp", ".odg", ".epub":
		return kindZipped
	case ".doc", ".xls":
		return kindLegacy
	}
	return kindText
}
