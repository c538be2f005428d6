// Package replica copies manifests and text between the members of a slice.
//
// A peer asks any member for the rows of an owner's manifest that it lacks,
// naming those it has by their serials. The last page lists all the serials
// that stand, which is how deletions travel without leaving records. A request
// changes nothing and the member keeps no state, so lost and repeated messages,
// restarts and damaged copies need no handling of their own.
package replica

import (
	"context"
	"errors"

	"peersearch/internal/store"
	"peersearch/internal/texts"
)

const (
	pageRows     = 2048
	minTextBytes = 64 << 10
	maxTextBytes = 4 << 20
)

// Network carries a request to another member, which gives it to Serve.
type Network interface {
	Call(ctx context.Context, member string, req Request) (Response, error)
}

// Request asks for a page of a manifest, or for text.
type Request struct {
	Page *PageRequest `cbor:"1,keyasint,omitempty"`
	Text *TextRequest `cbor:"2,keyasint,omitempty"`
}

// Response answers a Request. Page is nil if the member has no such manifest.
type Response struct {
	Page   *Page   `cbor:"1,keyasint,omitempty"`
	Chunks []Chunk `cbor:"2,keyasint,omitempty"`
}

// PageRequest asks for rows of one owner's manifest.
type PageRequest struct {
	Owner   string        `cbor:"1,keyasint"`
	Version uint64        `cbor:"2,keyasint"` // the asker's; an older manifest sends its header alone
	Have    store.Serials `cbor:"3,keyasint"`
	After   store.Bytes   `cbor:"4,keyasint"` // the last path of the page before
}

// Page is rows that the asker lacks, in order of path.
type Page struct {
	Header store.Header  `cbor:"1,keyasint"`
	Rows   store.Rows    `cbor:"2,keyasint"`
	More   bool          `cbor:"3,keyasint"`
	Live   store.Serials `cbor:"4,keyasint"` // on the last page: every row of the manifest
	Total  int           `cbor:"5,keyasint"` // rows on all pages
}

// TextRequest asks for about Limit stored bytes of the texts, in order,
// starting at Offset in the first.
type TextRequest struct {
	Keys   []texts.Key `cbor:"1,keyasint"`
	Offset int64       `cbor:"2,keyasint"`
	Limit  int         `cbor:"3,keyasint"`
}

// Chunk is stored bytes of a text that has Total of them. Only the last chunk
// of a response can stop short of its text's end.
type Chunk struct {
	_     struct{} `cbor:",toarray"`
	Total int64
	Data  []byte
}

// Serve answers a request from what a member holds.
func Serve(held Manifests, stored *texts.Store, req Request) (Response, error) {
	switch {
	case req.Page != nil:
		return Response{Page: servePage(held[req.Page.Owner], req.Page)}, nil
	case req.Text != nil:
		chunks, err := serveText(stored, req.Text)
		return Response{Chunks: chunks}, err
	}
	return Response{}, errors.New("the request asks for nothing")
}

func servePage(m *store.Manifest, req *PageRequest) *Page {
	if m == nil {
		return nil
	}
	page := &Page{Header: m.Header}
	if m.Version < req.Version {
		return page
	}
	lacking := m.Serials.Without(req.Have)
	page.Total = lacking.Len()
	for row := range m.Among(lacking, string(req.After)) {
		// The rows of one path stay together, since the next page starts after it.
		if n := len(page.Rows); n >= pageRows && row.Path != page.Rows[n-1].Path {
			page.More = true
			return page
		}
		page.Rows = append(page.Rows, row)
	}
	page.Live = m.Serials
	return page
}

func serveText(stored *texts.Store, req *TextRequest) ([]Chunk, error) {
	var chunks []Chunk
	room, offset := min(max(req.Limit, minTextBytes), maxTextBytes), req.Offset
	for _, key := range req.Keys {
		data, total, err := stored.Export(key, offset, room)
		if err != nil {
			return nil, err
		}
		chunks = append(chunks, Chunk{Total: total, Data: data})
		if room -= len(data); room <= 0 || offset+int64(len(data)) < total {
			break
		}
		offset = 0
	}
	return chunks, nil
}
