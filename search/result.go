// Package search turns the answers of groups into one answer, while members are slow or dead.
//
// A slice is one shard of one group. A query asks one member of every slice, in up to three
// rounds: word statistics, the top hits under the summed statistics, and the winners' snippets.
// The package knows no sockets and no gossip: it is handed a Topology of Members.
package search

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// Limits of one request.
const (
	// DefaultLimit is the number of hits that the CLI and the API show unless told otherwise.
	DefaultLimit = 10
	// DefaultSnippets and MaxSnippets count the passages of one hit.
	DefaultSnippets = 2
	MaxSnippets     = 10
	// MaxHits bounds Offset+Limit, and the hits of a request for all of them.
	MaxHits = 1_000_000
	// MaxSnippetHits bounds the hits of one answer that carry snippets.
	MaxSnippetHits = 100_000
)

var (
	// ErrOverloaded refuses a query because too many are under way. It is worth a retry.
	ErrOverloaded = errors.New("this peer is answering too many queries; try again in a moment")
	// ErrNotFound says that no group that the caller may see holds the document.
	ErrNotFound = errors.New("no such document; its file may have changed, so search again for its current id")
	// ErrUnavailable says that the document may be in a group that cannot answer.
	ErrUnavailable = errors.New("the document was not found, and some groups cannot answer")
)

// InvalidError refuses a request that is malformed or past a limit. Asking again will not help.
// A malformed query is a *query.Error instead, which points at the place.
type InvalidError struct{ Message string }

func (e *InvalidError) Error() string { return e.Message }

func invalid(format string, args ...any) error {
	return &InvalidError{Message: fmt.Sprintf(format, args...)}
}

// Scope is the groups that a caller may see. Empty means all of them. A caller with a scope gets
// the answer of a cluster that has no other groups.
type Scope []string

// Allows reports whether the caller may see the group.
func (s Scope) Allows(group string) bool {
	return len(s) == 0 || slices.Contains(s, group)
}

// Request is one search of the whole cluster.
type Request struct {
	Query string
	// Stem lets unquoted words match their other forms.
	Stem bool
	// Limit is the most hits to return; 0 is all.
	Limit  int
	Offset int
	// CountOnly asks for Total and no hits.
	CountOnly bool
	// NoSnippets leaves out snippets, which are the costly part of a long list.
	NoSnippets bool
	// Snippets is the most for each hit; 0 is DefaultSnippets.
	Snippets int
	// Facets asks for counts by group and by file extension.
	Facets bool
	Scope  Scope
	// Timeout is the longest that one member is waited for; 0 is the peer's setting.
	Timeout time.Duration
}

// Result is the answer to a Request. Its lists are never nil.
type Result struct {
	// Query is the query as it was understood.
	Query string `json:"query"`
	// Total counts the matches in every slice that answered, exactly.
	Total int `json:"total"`
	// Complete is true when Missing is empty.
	Complete bool       `json:"complete"`
	TookMS   float64    `json:"took_ms"`
	Answered []Answered `json:"answered"`
	Missing  []Missing  `json:"missing"`
	Warnings []string   `json:"warnings"`
	Hits     []Hit      `json:"hits"`
	// Suggestion is a respelled query, offered when nothing matched.
	Suggestion string  `json:"suggestion,omitempty"`
	Facets     *Facets `json:"facets,omitempty"`
}

// Answered names the member that answered for a slice.
type Answered struct {
	Group string `json:"group"`
	Shard string `json:"shard,omitempty"`
	Node  string `json:"node"`
}

// Missing names a slice whose documents are absent from an answer, or not current in it.
// Group is empty when the peer has not joined the cluster yet, and so cannot name the groups.
type Missing struct {
	Group  string `json:"group"`
	Shard  string `json:"shard"`
	Reason string `json:"reason"`
	// Forget names the stopped peers to retire with `peer forget` if they are gone for good.
	Forget []string `json:"forget,omitempty"`
}

// Facets counts the matches, largest count first. Files without an extension count under "".
type Facets struct {
	Groups     []Count `json:"groups"`
	Extensions []Count `json:"extensions"`
}

// Count is the number of matches that have a value.
type Count struct {
	Value string `json:"value"`
	Count int    `json:"count"`
}

// Hit is one matching document.
type Hit struct {
	_  struct{} `cbor:",toarray"`
	ID string   `json:"id"`
	// Path is relative to the document's folder, with forward slashes.
	Path     string    `json:"path"`
	Group    string    `json:"group"`
	Score    float32   `json:"score"`
	Modified time.Time `json:"modified,omitzero"`
	// Unit is what Snippet.Page counts: "page", "slide", "sheet", or "" without pages.
	Unit      string     `json:"unit,omitempty"`
	Locations []Location `json:"locations"`
	Snippets  []Snippet  `json:"snippets"`
}

// Location is one copy of a document's file.
type Location struct {
	_    struct{} `cbor:",toarray"`
	Node string   `json:"node"`
	// File is the absolute path on Node, as its --display-path shows it.
	File string `json:"file"`
	// Online is false while the peer or its folder is away.
	Online bool `json:"online"`
	// Local is true for a file of the peer that was asked.
	Local bool `json:"local,omitempty"`
}

// Snippet is a passage around one or more matches.
type Snippet struct {
	_ struct{} `cbor:",toarray"`
	// Page counts from 1, and is 0 in a format without pages.
	Page     int    `json:"page,omitempty"`
	PageName string `json:"page_name,omitempty"`
	// Line counts from 1, from the start of the page if there is one.
	Line int `json:"line"`
	// Offset is the first match's place in the document's text, in bytes.
	Offset int64  `json:"offset"`
	Parts  []Part `json:"parts"`
}

// Part is a run of a snippet's text.
type Part struct {
	_     struct{} `cbor:",toarray"`
	Text  string   `json:"text"`
	Match bool     `json:"match,omitempty"`
}
