package rtf

import (
	"strconv"

	"golang.org/x/text/encoding"

	"peersearch/internal/extract/charset"
)

const maxFonts = 1 << 16

// word acts on a control word and its number.
func (r *reader) word(word []byte, n int) {
	optional := r.optional
	r.optional = false
	if string(word) == "bin" {
		r.data = r.data[min(max(n, 0), len(r.data)):]
		return
	}
	if r.skipped {
		return
	}
	if string(word) == "u" {
		r.addRune(rune(uint16(n)))
		r.toSkip = r.standIn
		return
	}
	if r.toSkip > 0 {
		r.toSkip--
		return
	}
	r.flush()
	if !r.destination(word) && !r.setting(word, n) && !r.character(word) {
		r.skipped = optional
	}
}

// destination handles the words that say what a group is.
func (r *reader) destination(word []byte) bool {
	switch string(word) {
	case "fonttbl":
		r.fontTable = true
	case "pict":
		r.skipped, r.pictures = true, true
	case "colortbl", "stylesheet", "info", "fldinst", "objdata", "xe", "tc", "sp", "nonesttables", "listtable", "revtbl",
		"nonshppict", "shprslt": // the last two repeat a picture or text box for old programs
		r.skipped = true
	case "footnote", "annotation", "shptxt", "dptxbxtext", "header", "headerl", "headerr", "headerf", "footer", "footerl", "footerr", "footerf":
		if !r.aside {
			r.aside = true
			r.out.BeginAside()
		}
	case "shpinst", "shppict", "do", "nesttableprops": // optional, but they hold some of the above
	default:
		return false
	}
	return true
}

func (r *reader) setting(word []byte, n int) bool {
	switch string(word) {
	case "ansicpg":
		r.setCodePage(n)
	case "mac":
		r.setCodePage(10000)
	case "pc":
		r.setCodePage(437)
	case "pca":
		r.setCodePage(850)
	case "deff":
		r.defaultFont, r.font = n, n
	case "f":
		r.font = n
	case "fcharset":
		r.setFontCodePage(characterSets[uint8(n)])
	case "cpg":
		r.setFontCodePage(n)
	case "uc":
		r.standIn = max(n, 0)
	case "v":
		r.hidden = n != 0
	case "deleted":
		r.deleted = n != 0
	case "super":
		r.raised = n != 0
	case "nosupersub":
		r.raised = false
	case "plain":
		r.font, r.hidden, r.deleted, r.raised = r.defaultFont, false, false, false
	default:
		return false
	}
	return true
}

func (r *reader) character(word []byte) bool {
	if !r.visible() {
		return false
	}
	switch string(word) {
	case "par", "line", "row", "nestrow", "page", "sect", "column":
		r.out.EndLine()
	case "cell", "nestcell":
		r.out.EndCell()
	case "tab", "emspace", "enspace", "qmspace", "chftn", "chpgn":
		r.out.Space()
	case "emdash":
		r.addRune('—')
	case "endash":
		r.addRune('–')
	case "bullet":
		r.addRune('•')
	case "lquote":
		r.addRune('‘')
	case "rquote":
		r.addRune('’')
	case "ldblquote":
		r.addRune('“')
	case "rdblquote":
		r.addRune('”')
	default:
		return false
	}
	return true
}

func (r *reader) setCodePage(n int) {
	if enc := codePage(n); enc != nil {
		r.codePage = enc
	}
}

func (r *reader) setFontCodePage(n int) {
	if r.fontTable && len(r.fonts) < maxFonts {
		r.fonts[r.font] = codePage(n)
	}
}

// characterSets gives the code page of a font's \fcharset. Others use the file's.
var characterSets = [256]int{
	77: 10000, 128: 932, 129: 949, 134: 936, 136: 950, 161: 1253, 162: 1254, 163: 1258,
	177: 1255, 178: 1256, 186: 1257, 204: 1251, 222: 874, 238: 1250, 254: 437, 255: 850,
}

func codePage(n int) encoding.Encoding {
	switch n {
	case 0:
		return nil
	case 874:
		return charset.Named("windows-874")
	case 950:
		return charset.Named("big5")
	case 10000:
		return charset.Named("macintosh")
	case 65001:
		return charset.Named("utf-8")
	}
	return charset.Named("cp" + strconv.Itoa(n))
}
