package search

import "time"

// Limits of one DocumentRequest.
const (
	DefaultWindow = 256 << 10
	MaxWindow     = 4 << 20
	// MaxWindowMatches bounds the matches marked in a window. A window with more ends early.
	MaxWindowMatches = 5000
)

// DocumentRequest asks for a window of a document's text.
type DocumentRequest struct {
	ID string
	// Offset is where the window starts, in bytes. It is moved back to the start of a character.
	Offset int64
	// Length is the most bytes to return; 0 is DefaultWindow.
	Length int
	// Query, if set, has its matches marked.
	Query string
	Stem  bool
	// Match, if positive, replaces Offset: the window surrounds that match of Query, counting from 1.
	Match int
	Scope Scope
}

// Document is a window of a document's extracted text. Its lists are never nil.
type Document struct {
	ID        string     `json:"id"`
	Path      string     `json:"path"`
	Group     string     `json:"group"`
	Modified  time.Time  `json:"modified,omitzero"`
	Locations []Location `json:"locations"`
	// Size is the whole text's, in bytes. The window is [Offset, End): the next one starts at End.
	Size   int64  `json:"size"`
	Offset int64  `json:"offset"`
	End    int64  `json:"end"`
	Text   string `json:"text"`
	// Unit is "page", "slide", "sheet", or "" without pages.
	Unit string `json:"unit,omitempty"`
	// Pages lists the pages that overlap the window.
	Pages []Page `json:"pages"`
	// Matches lists the matches that start in the window; TotalMatches counts the whole text's.
	Matches      []Match `json:"matches"`
	TotalMatches int     `json:"total_matches"`
}

// Page is where a page, slide or sheet starts in the whole text.
type Page struct {
	Number int    `json:"number"`
	Name   string `json:"name,omitempty"`
	Offset int64  `json:"offset"`
}

// Match is the bytes [Start, End) of the whole text. Page and Line are as in a Snippet.
type Match struct {
	// Number counts from 1 through the whole text.
	Number int   `json:"number"`
	Start  int64 `json:"start"`
	End    int64 `json:"end"`
	Page   int   `json:"page,omitempty"`
	Line   int   `json:"line"`
}
