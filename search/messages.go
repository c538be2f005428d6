package search

import "peersearch/index"

// Ask is the one message that a member is sent. With only a query, it asks for About.
type Ask struct {
	_            struct{} `cbor:",toarray"`
	Group, Shard string
	Query        string
	Stem         bool
	// View names the view that this member gave in an earlier round. If it is 0 or has expired,
	// the member uses its current view and describes it in About.
	View uint64
	// Rank asks for the best hits.
	Rank *Rank
	// Fetch asks for these documents as Hits.
	Fetch []index.ID
	// Snippets is the most for each of the Hits.
	Snippets int
	// Spell asks for the words near each of these.
	Spell []string
	// Show asks for a window of a document.
	Show *DocumentRequest
}

// Rank asks for the total and the K best matches.
type Rank struct {
	_     struct{} `cbor:",toarray"`
	Stats index.Stats
	// AddOwn says that Stats covers every slice but this one. The last slice to be asked for
	// statistics can so rank in the same round.
	AddOwn bool
	K      int
	Facets bool
	// Fetch asks for Hits too, from place FetchFrom of the ranking on.
	Fetch     bool
	FetchFrom int
	// Guess asks for Hits too, for as many of the first places as are likely to win.
	Guess bool
}

// Reply answers an Ask.
type Reply struct {
	_ struct{} `cbor:",toarray"`
	// View names the view used, for the later rounds.
	View uint64
	// About is set unless that is the view that was asked for.
	About *About

	Total      int
	Ranked     Ranking
	Extensions map[string]int
	Hits       Fetched
	// Unreadable counts the Hits whose stored text could not be read for snippets.
	Unreadable int
	Spellings  [][]index.Spelling
	Document   *Document

	// Absent says that the view lacks a document that was asked for.
	Absent bool
	// Overloaded says that the member did no work.
	Overloaded bool
	// Invalid says why no member would accept the request.
	Invalid string
}

// About describes a view, and the query's words in it.
type About struct {
	_ struct{} `cbor:",toarray"`
	// Gap says why the view is not whole, such as a first index under way.
	Gap      string
	Versions map[string]uint64
	// Behind is true when the member itself has heard of changes that the view lacks.
	Behind   bool
	Warnings []string
	Stats    index.Stats
	CanMatch bool
}
