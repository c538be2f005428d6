package extract

import (
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"

	"peersearch/internal/extract/sample"
)

const wordBody = `<w:p><w:pPr><w:tabs><w:tab/></w:tabs></w:pPr><w:r><w:t>ten</w:t></w:r><w:r><w:softHyphen/><w:t xml:space="preserve">ant </w:t></w:r>
<w:del><w:r><w:delText>removed</w:delText></w:r></w:del><w:moveFrom><w:r><w:t>moved</w:t></w:r></w:moveFrom>
<w:r><w:rPr><w:vanish/></w:rPr><w:t>hidden</w:t></w:r><w:r><w:instrText>PAGEREF x</w:instrText></w:r>
<w:r><mc:AlternateContent><mc:Choice><w:txbxContent><w:p><w:r><w:t>boxed</w:t></w:r></w:p></w:txbxContent></mc:Choice>
<mc:Fallback><w:txbxContent><w:p><w:r><w:t>boxed</w:t></w:r></w:p></w:txbxContent></mc:Fallback></mc:AlternateContent></w:r>
<w:ins><w:r><w:t>pays</w:t></w:r></w:ins><w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:t>2</w:t></w:r><w:r><w:tab/><w:t>R&amp;D</w:t></w:r></w:p>
<w:tbl><w:tr><w:tc><w:p><w:r><w:t>left</w:t></w:r></w:p></w:tc><w:tc><w:p><w:r><w:t>right</w:t></w:r></w:p></w:tc></w:tr></w:tbl>`

func TestDOCX(t *testing.T) {
	part := func(text string) string { return "<w:x><w:p><w:r><w:t>" + text + "</w:t></w:r></w:p></w:x>" }
	extras := map[string]string{"footnotes": part("note"), "header": part("top"), "comments": part("remark"), "styles": part("unseen")}
	expect(t, "a.docx", sample.DOCX(wordBody, extras), "tenant pays 2 R&D left right remark note top boxed")

	doc := expect(t, "a.docx", sample.DOCX("<w:t>body</w:t>", map[string]string{"footer": "<w:ftr>"}), "body")
	if !strings.Contains(doc.Warning, "footer.xml: damaged") {
		t.Errorf("warning %q", doc.Warning)
	}
}

const (
	sheetBody = `<worksheet><sheetData><row><c t="s"><v>0</v></c><c t="s"><v>1</v></c><c s="1"><v>45322</v></c><c s="2"><f>A1*2</f><v>0.255</v></c></row>
<row><c t="b"><v>1</v></c><c t="inlineStr"><is><t>inline</t></is></c><c t="e"><v>#N/A</v></c><c s="1"/></row></sheetData>
<headerFooter><oddHeader>&amp;L&amp;"Arial,Bold"&amp;12Draft</oddHeader></headerFooter></worksheet>`
	sheetStyles = `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="0.0%"/></numFmts><cellStyleXfs><xf numFmtId="9"/></cellStyleXfs>
<cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="164"/></cellXfs></styleSheet>`
)

func spreadsheet(sheet, styles string) []byte {
	return sample.Zip(map[string]string{
		"_rels/.rels":                sample.Links("officeDocument", "/xl/workbook.xml"),
		"xl/workbook.xml":            `<workbook><sheets><sheet name="Costs" r:id="r0"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels": sample.Links("worksheet", "sheet.xml", "sharedStrings", "Strings.xml", "styles", "styles.xml"),
		"xl/strings.xml":             `<sst><si><r><t>foo</t></r><r><t>bar</t></r><rPh><t>guide</t></rPh></si><si><t>two_x000D_lines</t></si></sst>`,
		"xl/styles.xml":              styles,
		"xl/sheet.xml":               sheet,
	})
}

func TestXLSX(t *testing.T) {
	doc := read(t, "a.xlsx", spreadsheet(sheetBody, sheetStyles))
	if want := "Costs\nfoobar\ttwo lines\t2024-01-31\t25.5%\nTRUE\tinline\t#N/A\nDraft\n"; string(doc.Text) != want || doc.Pages[0].Name != "Costs" {
		t.Errorf("got %q, %v; want %q", doc.Text, doc.Pages, want)
	}
}

func TestSlidesComeInShownOrderWithTheirNotes(t *testing.T) {
	slide := func(text string) string {
		return `<p:sld><a:p><a:r><a:t>` + text + `</a:t></a:r><a:fld type="slidenum"><a:t>7</a:t></a:fld></a:p></p:sld>`
	}
	doc := expect(t, "a.pptx", sample.Zip(map[string]string{
		"_rels/.rels":          sample.Links("officeDocument", "ppt/p.xml"),
		"ppt/p.xml":            `<p:presentation><p:sldId id="1" r:id="r1"/><p:sldId id="2" r:id="r0"/><p:extLst><p14:sldId id="1"/></p:extLst></p:presentation>`,
		"ppt/_rels/p.xml.rels": sample.Links("slide", "1.xml", "slide", "2.xml"),
		"ppt/_rels/2.xml.rels": sample.Links("notesSlide", "../notes.xml", "slideLayout", "1.xml"),
		"ppt/1.xml":            slide("last"), "ppt/2.xml": slide("first"), "notes.xml": slide("spoken"),
	}), "first spoken last")
	if len(doc.Pages) != 2 || string(doc.Text[doc.Pages[1].Offset:]) != "last\n" {
		t.Errorf("pages %v", doc.Pages)
	}
}

const writerBody = `<style:style style:name="Up"><style:text-properties style:text-position="super 58%"/></style:style>
<text:tracked-changes><text:p>removed</text:p></text:tracked-changes>
<text:p>la<text:span>te</text:span><text:note><text:note-citation>1</text:note-citation><text:note-body><text:p>note</text:p></text:note-body></text:note>
fee<text:s/>is<draw:frame><svg:title>unseen</svg:title><draw:text-box><text:p>boxed</text:p></draw:text-box></draw:frame> due<text:span text:style-name="Up">3</text:span></text:p>`

func TestOpenDocument(t *testing.T) {
	expect(t, "a.odt", sample.OpenDocument("text", writerBody), "late fee is due 3 note boxed")
}

const richText = `{\rtf1\ansi\ansicpg1250\deff0{\fonttbl{\f0\fcharset0 Arial;}{\f1\fcharset204 Cyr;}{\f2\fcharset128 Mincho;}}{\info{\author unseen}}
{\*\unknown unseen}ten{\b ant} \'bf {\f1 \'e4\'e0} {\f2 \'83]\'83\'8b} \u233?\uc2\u-10179??\u-8704\'3f\'3f op\-tion{\footnote note} {\v hidden}{\deleted gone}
{\field{\*\fldinst HYPERLINK x}{\fldrslt link}}{\super 4}{\pict\bin3 }}}}\par a\cell b\row \{\\
{\shp{\*\shpinst{\sp{\sn x}}{\shptxt boxed}}{\shprslt boxed}}}`

func TestRTF(t *testing.T) {
	if doc := expect(t, "a.rtf", []byte(richText), `tenant ż да ゾル é😀 option link 4 a b {\ note boxed`); doc.Warning != "" {
		t.Errorf("warning %q", doc.Warning)
	}
	if doc := expect(t, "a.rtf", []byte(`{\rtf1 the start`), "the start"); !strings.Contains(doc.Warning, "cut short") {
		t.Errorf("warning %q", doc.Warning)
	}
}

const webPage = `<html><head><title>Title</title><script src="x"/><style>p{}</style><script>if (a<b) "<p>"</script></head>
<body><!-- unseen --><a>Home</a><a>About</a><p class="x">ten<b>ant</b> &amp; caf&eacute;<br>1<sup>st</sup> fee<sup>2</sup><template>unseen</template>
<table><tr><td>a<td>b</table><ruby>漢<rt>kan</ruby>字<noscript><p>plain</p></noscript>`

func TestHTML(t *testing.T) {
	expect(t, "a.html", []byte(webPage), "Title Home About tenant & café 1st fee 2 a b 漢字 plain")
	expect(t, "declared.html", encode(t, charmap.Windows1250, `<meta charset="windows-1250">zażółć`), "zażółć")
	expect(t, "resaved.html", []byte(`<meta charset="windows-1250">zażółć`), "zażółć")
	expect(t, "mislabelled.html", encode(t, charmap.Windows1251, `<meta charset="utf-8">`+russian), russian)
	expect(t, "deep.html", []byte(strings.Repeat("<div>", 100_000)+"deep"), "deep")
}

const mailbox = `From ann@example.org Mon Jan  1 09:00:00 2024
Subject: =?koi8-r?B?896j1A==?= one
From: =?iso-8859-1?Q?J=F8rn?= <j@example.org>
X-Mailer: unseen
Content-Type: multipart/alternative; boundary=----=_b

------=_b
Content-Type: text/plain

Open this in a browser.
------=_b
Content-Type: text/html; charset=iso-8859-2
Content-Transfer-Encoding: quoted-printable

<p>=BF=F3=B3w spl=
it</p>
------=_b--

From bob@example.org Tue Jan  2 09:00:00 2024
Subject: two

From here on
Note: the same message.
`

func TestMail(t *testing.T) {
	const want = "Счёт one Jørn <j@example.org> żółw split two From here on Note: the same message."
	for _, box := range []string{mailbox, "\uFEFF" + strings.ReplaceAll(mailbox, "\n", "\r\n")} {
		if doc := expect(t, "a.mbox", []byte(box), want); doc.Warning != "" {
			t.Errorf("warning %q", doc.Warning)
		}
	}
	expect(t, "notes.eml", []byte("no header at all"), "no header at all")
}

func TestAttachments(t *testing.T) {
	const cover = "Sample sender@example.org See attached. "
	inner := sample.Attach("lease.docx", sample.DOCX("<w:t>late fee</w:t>", nil))
	expect(t, "a.eml", sample.Attach("fwd.eml", inner), cover+"fwd.eml "+cover+"lease.docx late fee")

	doc := expect(t, "a.eml", sample.Attach("old.doc", []byte(compoundFile)), cover+"old.doc")
	if !strings.HasPrefix(doc.Warning, "old.doc: unsupported format") {
		t.Errorf("warning %q", doc.Warning)
	}
	whole := sample.Attach("a.txt", []byte(strings.Repeat("word ", 100)))
	if doc := read(t, "a.eml", whole[:len(whole)-100]); !strings.Contains(doc.Warning, "cut short") || !strings.Contains(string(doc.Text), "word word") {
		t.Errorf("got %q with warning %q", doc.Text, doc.Warning)
	}
}
