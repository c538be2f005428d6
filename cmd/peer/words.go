package main

import (
	"cmp"
	"runtime"
	"strconv"
	"strings"
	"unicode"

	"peersearch/internal/terminal"
	"peersearch/search"
)

// The styles, short enough to use inside a line.
var (
	plain  = terminal.Plain.Of
	bold   = terminal.Bold.Of
	dim    = terminal.Dim.Of
	good   = terminal.Good.Of
	warn   = terminal.Warn.Of
	bad    = terminal.Bad.Of
	place  = terminal.Place.Of
	marked = terminal.Marked.Of
)

type row = []terminal.Span

func heading(titles ...string) row {
	cells := make(row, len(titles))
	for i, title := range titles {
		cells[i] = bold(title)
	}
	return cells
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

func orDash(text string) string { return cmp.Or(text, "-") }

func sliceName(group, shard string) string {
	if shard == "" {
		return group
	}
	return group + " (shard " + shard + ")"
}

// shellWord quotes text for a command that the user may paste.
func shellWord(text string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("-_./:@+", r)
	}
	switch {
	case text != "" && !strings.ContainsFunc(text, special):
		return text
	case runtime.GOOS == "windows":
		return "'" + strings.ReplaceAll(text, "'", "''") + "'"
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}

// printMissing names the groups that cannot answer, why, and what to do about it.
func printMissing(to *terminal.Stream, title string, missing []search.Missing) {
	to.Line(bad(title))
	for _, m := range missing {
		to.Line(plain("  "), bold(cmp.Or(sliceName(m.Group, m.Shard), "the cluster")), plain(": "+m.Reason))
		for _, name := range m.Forget {
			word := shellWord(name)
			if strings.HasPrefix(name, "-") {
				word = "-- " + word
			}
			to.Line(plain("    If "+name+" is gone for good: "), bold("peer forget "+word))
		}
	}
}
