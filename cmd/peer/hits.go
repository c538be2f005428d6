package main

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"

	"peersearch/internal/terminal"
	"peersearch/search"
)

func printHits(out *terminal.Stream, result *search.Result, offset int) {
	for _, hit := range result.Hits {
		printHit(out, hit)
		out.Line()
	}
	total := count(result.Total, "hit")
	if result.Total == 0 {
		total = "No hits"
	}
	note := fmt.Sprintf(" (%.1f ms)", result.TookMS)
	if last := offset + len(result.Hits); len(result.Hits) < result.Total {
		switch {
		case len(result.Hits) == 0:
			note += fmt.Sprintf("; none past --offset %d", offset)
		case last < result.Total:
			note += fmt.Sprintf("; showing %d to %d, more with --offset %d", offset+1, last, last)
		default:
			note += fmt.Sprintf("; showing %d to %d", offset+1, last)
		}
	}
	out.Line(bold(total), plain(" for "), bold(result.Query), dim(note))
}

func printHit(out *terminal.Stream, hit search.Hit) {
	locations := nearestFirst(hit)
	title := row{place(locations[0].Node + ":"), bold(locations[0].File)}
	if len(hit.Snippets) > 0 {
		separator := ":"
		if hit.Snippets[0].Page > 0 {
			separator = ", "
		}
		title = append(title, plain(separator), good(position(hit.Unit, hit.Snippets[0])))
	}
	out.Line(append(title, offline(locations[0]))...)

	width := 0
	for _, snippet := range hit.Snippets {
		width = max(width, terminal.Width(position(hit.Unit, snippet)))
	}
	for _, snippet := range hit.Snippets {
		at := position(hit.Unit, snippet)
		line := row{plain(fmt.Sprintf("%*s", 2+width-terminal.Width(at), "")), good(at), plain("  ")}
		for _, part := range snippet.Parts {
			if part.Match {
				line = append(line, marked(part.Text))
			} else {
				line = append(line, plain(part.Text))
			}
		}
		out.Line(line...)
	}
	for _, other := range locations[1:] {
		out.Line(dim("  also "+other.Node+":"+other.File), offline(other))
	}
	out.Line(dim("  group " + hit.Group + ", id " + hit.ID))
}

// position is a snippet's line, or its page in a format that has them.
func position(unit string, snippet search.Snippet) string {
	if snippet.Page == 0 {
		return strconv.Itoa(snippet.Line)
	}
	return cmp.Or(unit, "page") + " " + cmp.Or(snippet.PageName, strconv.Itoa(snippet.Page))
}

func offline(location search.Location) terminal.Span {
	if location.Online {
		return plain("")
	}
	return warn(" (offline)")
}

// nearestFirst orders a hit's copies by how easily the user can open them. There is always one.
func nearestFirst(hit search.Hit) []search.Location {
	if len(hit.Locations) == 0 {
		return []search.Location{{Node: hit.Group, File: hit.Path}}
	}
	distance := func(location search.Location) int {
		switch {
		case !location.Online:
			return 2
		case !location.Local:
			return 1
		}
		return 0
	}
	return slices.SortedStableFunc(slices.Values(hit.Locations), func(a, b search.Location) int { return distance(a) - distance(b) })
}

// printFiles gives programs a path's exact bytes, unless it holds control
// characters: then only with --null, as lines often go on to a terminal.
func printFiles(out *terminal.Stream, hits []search.Hit, null bool) {
	end := "\n"
	if null {
		end = "\x00"
	}
	for _, hit := range hits {
		location := nearestFirst(hit)[0]
		path := location.File
		if !location.Local {
			path = location.Node + ":" + path
		}
		if out.Interactive() || !null && terminal.HasControls(path) {
			path = terminal.Escape(path)
		}
		_, _ = io.WriteString(out, path+end) // Flush reports a failure
	}
}
