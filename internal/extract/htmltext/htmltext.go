// Package htmltext reads the text that a browser would show of an HTML or XHTML page.
package htmltext

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"peersearch/internal/extract/charset"
	"peersearch/internal/extract/output"
)

// maxToken bounds one tag or run of text: the tokenizer keeps a record of each attribute.
const maxToken = 64 << 20

// Detect reports whether a file's first bytes are HTML.
func Detect(head []byte) bool {
	return strings.HasPrefix(http.DetectContentType(bytes.TrimPrefix(head, []byte("\uFEFF"))), "text/html") ||
		bytes.Contains(bytes.ToLower(head), []byte("<html"))
}

// Read reads a page. The label names its encoding, if something outside the page does.
func Read(budget *output.Budget, data []byte, label string) (output.Document, error) {
	if label == "" {
		label = declaredEncoding(data)
	}
	data, err := charset.Decode(budget, data, label)
	if err != nil {
		return output.Document{}, err
	}
	p := page{out: output.NewBuilder(budget)}
	// A tokenizer, unlike a tree, needs neither memory nor time for deep nesting.
	tokens := html.NewTokenizer(budget.Watch(bytes.NewReader(data)))
	tokens.SetMaxBuf(maxToken)
	for {
		switch kind := tokens.Next(); kind {
		case html.ErrorToken:
			if err := tokens.Err(); errors.Is(err, html.ErrBufferExceeded) {
				return output.Document{}, output.Refuse("too large: a single HTML tag or run of text of more than %d MB", maxToken>>20)
			} else if !errors.Is(err, io.EOF) {
				return output.Document{}, output.Damaged("HTML", err)
			}
			return p.out.Document()
		case html.TextToken:
			p.text(tokens)
		case html.StartTagToken, html.EndTagToken, html.SelfClosingTagToken:
			name, _ := tokens.TagName()
			tag := atom.Lookup(name)
			if kind == html.SelfClosingTagToken || tag == atom.Noscript || tag == atom.Noframes {
				tokens.NextIsNotRawText()
			}
			if kind != html.EndTagToken {
				p.tag(tag, 1)
			}
			if kind != html.StartTagToken {
				p.tag(tag, -1)
			}
		}
	}
}

// declaredEncoding finds the label of a meta element or XML declaration.
func declaredEncoding(data []byte) string {
	head := data[:min(len(data), 2048)]
	for _, key := range []string{"charset=", "CHARSET=", "encoding="} {
		if _, rest, found := bytes.Cut(head, []byte(key)); found {
			rest = bytes.TrimLeft(rest, `"' `)
			return string(rest[:max(0, bytes.IndexAny(rest, "\"' ;/>\r\n"))])
		}
	}
	return ""
}

// page counts the open elements that change how text is shown.
type page struct {
	out                  *output.Builder
	unseen, preformatted int
	mayBeNote            bool // a superscript or link has just started
	afterLink            bool
	inRuby               bool // in a pronunciation guide, whose end tag is optional
}

func (p *page) text(tokens *html.Tokenizer) {
	switch {
	case p.unseen > 0 || p.inRuby:
	case p.preformatted > 0:
		p.out.Add(tokens.Text())
	default:
		text := tokens.Text()
		if p.mayBeNote {
			p.out.SetOff(text)
		}
		p.out.AddFlowed(text)
	}
	p.mayBeNote, p.afterLink = false, false
}

// tag takes a start tag as step 1, and an end tag as step -1.
func (p *page) tag(tag atom.Atom, step int) {
	switch tag {
	case atom.Script, atom.Style, atom.Template, atom.Iframe, atom.Noembed:
		p.unseen = max(0, p.unseen+step)
	case atom.Sup:
		p.mayBeNote = step > 0
	case atom.A:
		if step > 0 && p.afterLink { // a menu, spaced by its style sheet
			p.out.Space()
		}
		p.mayBeNote, p.afterLink = step > 0, step < 0
	case atom.Rt, atom.Rp:
		p.inRuby = step > 0
	case atom.Ruby, atom.Rb:
		p.inRuby = false
	case atom.Pre, atom.Textarea, atom.Xmp, atom.Listing:
		p.preformatted = max(0, p.preformatted+step)
		p.out.EndLine()
	case atom.Td, atom.Th:
		p.out.EndCell()
	case atom.Img, atom.Input, atom.Button, atom.Select, atom.Option, atom.Label, atom.Svg, atom.Math, atom.Q:
		p.out.Space()
	case atom.Address, atom.Article, atom.Aside, atom.Blockquote, atom.Body, atom.Br, atom.Caption, atom.Center,
		atom.Dd, atom.Details, atom.Dialog, atom.Div, atom.Dl, atom.Dt, atom.Fieldset, atom.Figcaption, atom.Figure,
		atom.Footer, atom.Form, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Header, atom.Hr, atom.Legend,
		atom.Li, atom.Main, atom.Menu, atom.Nav, atom.Noscript, atom.Ol, atom.P, atom.Section, atom.Summary,
		atom.Table, atom.Title, atom.Tr, atom.Ul:
		p.inRuby = false
		p.out.EndLine()
	}
}
