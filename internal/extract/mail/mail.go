// Package mail reads single messages and mbox files, with their attachments.
package mail

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"mime"
	"strings"

	"github.com/emersion/go-message"
	"github.com/emersion/go-message/textproto"

	"peersearch/internal/extract/charset"
	"peersearch/internal/extract/htmltext"
	"peersearch/internal/extract/output"
)

// maxDepth bounds multipart bodies within each other.
const maxDepth = 32

type reader struct {
	budget *output.Budget
	out    *output.Builder
	nested output.Nested
}

// Read reads a message or a mailbox. A part that cannot be read becomes a warning.
func Read(budget *output.Budget, data []byte, nested output.Nested) (output.Document, error) {
	if bytes.IndexByte(data[:min(len(data), 16)], 0) >= 0 { // saved as UTF-16
		var err error
		if data, err = charset.Decode(budget, data, ""); err != nil {
			return output.Document{}, err
		}
	}
	r := reader{budget, output.NewBuilder(budget), nested}
	for raw := range messages(bytes.TrimLeft(data, "\uFEFF\r\n")) {
		if err := budget.Check(); err != nil {
			return output.Document{}, err
		}
		r.readMessage(raw)
	}
	doc, err := r.out.Document()
	if err == nil && len(doc.Text) == 0 && doc.Warning != "" {
		err = output.Refuse("%s", doc.Warning)
	}
	return doc, err
}

// usable reports whether an entity came with err. Its body is then not decoded from its character set.
func usable(err error) bool {
	return err == nil || message.IsUnknownCharset(err) || message.IsUnknownEncoding(err)
}

func (r *reader) readMessage(raw []byte) {
	entity, err := message.Read(bytes.NewReader(raw))
	if !usable(err) {
		r.include("a message", func() (output.Document, error) { return r.plainText(raw, "") })
		if Detect(raw) {
			r.out.Warn("a message has a damaged header, so its attachments were not read")
		}
		return
	}
	_, params := parseField(entity, "Content-Type")
	for _, field := range []string{"Subject", "From", "To", "Cc", "Bcc", "Date"} {
		for _, value := range entity.Header.Values(field) {
			// The field names stay out, or "subject" would find every message.
			r.out.AddLines([]byte(r.decodeHeader(value, params["charset"])))
		}
	}
	r.readEntity(entity, 0)
}

func (r *reader) decodeHeader(value, label string) string {
	if text, err := charset.Decode(r.budget, []byte(value), label); err == nil {
		value = string(text)
	}
	words := mime.WordDecoder{CharsetReader: func(label string, input io.Reader) (io.Reader, error) {
		if enc := charset.Named(label); enc != nil {
			return enc.NewDecoder().Reader(input), nil
		}
		return input, nil
	}}
	if decoded, err := words.DecodeHeader(value); err == nil {
		return decoded
	}
	return value
}

// parseField also copes with parameters that lack the quotes they need, as mail programs do.
func parseField(entity *message.Entity, field string) (string, map[string]string) {
	raw := entity.Header.Get(field)
	value, params, err := mime.ParseMediaType(raw)
	if err == nil || raw == "" {
		return value, params
	}
	value, rest, _ := strings.Cut(raw, ";")
	params = map[string]string{}
	for param := range strings.SplitSeq(rest, ";") {
		key, text, _ := strings.Cut(param, "=")
		params[strings.ToLower(strings.TrimSpace(key))] = strings.Trim(text, "\" \t")
	}
	return strings.ToLower(strings.TrimSpace(value)), params
}

func (r *reader) readEntity(entity *message.Entity, depth int) {
	mediaType, params := parseField(entity, "Content-Type")
	switch {
	case mediaType == "multipart/encrypted", strings.HasSuffix(mediaType, "pkcs7-mime"):
		r.out.Warn("a message is encrypted or sealed with its signature")
	case strings.HasSuffix(mediaType, "-signature"):
	case !strings.HasPrefix(mediaType, "multipart/") || params["boundary"] == "":
		r.readLeaf(entity, mediaType, params)
	case depth == maxDepth:
		r.out.Warn(fmt.Sprintf("a message is nested more than %d parts deep", maxDepth))
	default:
		parts := textproto.NewMultipartReader(r.budget.Watch(entity.Body), params["boundary"])
		r.readParts(parts, mediaType == "multipart/alternative", depth+1)
	}
}

// readParts keeps, of alternatives, the last that has text: the one that a mail program shows.
func (r *reader) readParts(parts *textproto.MultipartReader, alternatives bool, depth int) {
	start := len(r.out.Bytes())
	for r.budget.Check() == nil {
		part, err := parts.NextPart()
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a missing last boundary
			return
		}
		var entity *message.Entity
		if err == nil {
			entity, err = message.New(message.Header{Header: part.Header}, part)
		}
		if !usable(err) {
			r.out.Warn("a message is damaged or cut short")
			return
		}
		end := len(r.out.Bytes())
		r.readEntity(entity, depth)
		mediaType, _ := parseField(entity, "Content-Type")
		if alternatives && len(r.out.Bytes()) > end && (mediaType == "text/html" || strings.HasPrefix(mediaType, "multipart/")) {
			r.out.Cut(start, end)
		}
	}
}

func (r *reader) readLeaf(entity *message.Entity, mediaType string, params map[string]string) {
	disposition, details := parseField(entity, "Content-Disposition")
	name := r.decodeHeader(cmp.Or(details["filename"], params["name"]), "")
	class, _, _ := strings.Cut(mediaType, "/")
	if (class == "image" || class == "font" || mediaType == "text/css") && disposition != "attachment" {
		return // decoration
	}
	r.out.AddLines([]byte(name))
	r.include(cmp.Or(name, "a message"), func() (output.Document, error) {
		body, cut := r.budget.ReadAll(entity.Body, 2048)
		var doc output.Document
		var err error
		switch label := params["charset"]; {
		case mediaType == "text/html":
			doc, err = htmltext.Read(r.budget, body, label)
		case mediaType == "message/rfc822", mediaType == "message/global":
			doc, err = r.nested("forwarded.eml", body)
		case mediaType == "text/plain" && (name == "" || strings.HasSuffix(name, ".txt")):
			if strings.EqualFold(params["delsp"], "yes") { // lines were broken inside words
				body = bytes.ReplaceAll(bytes.ReplaceAll(body, []byte(" \r\n"), nil), []byte(" \n"), nil)
			}
			doc, err = r.plainText(body, label)
		default:
			doc, err = r.nested(cmp.Or(name, "unnamed.txt"), body)
		}
		if cut != nil {
			doc.Warning = "a message is damaged or cut short"
		}
		return doc, err
	})
}

func (r *reader) plainText(data []byte, label string) (output.Document, error) {
	text, err := charset.Decode(r.budget, data, label)
	return output.Document{Text: text}, err
}

func (r *reader) include(what string, read func() (output.Document, error)) {
	doc, err := r.budget.Part(read)
	if verdict, ok := errors.AsType[*output.Unreadable](err); ok {
		doc = output.Document{Warning: what + ": " + verdict.Reason}
	}
	r.out.Include(doc)
}
