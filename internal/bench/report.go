package bench

import (
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"time"
)

const megabyte = 1e6

// table is a Markdown table under a heading.
type table struct {
	title string
	head  []string
	rows  [][]string
}

func newTable(title string, head ...string) *table { return &table{title: title, head: head} }

func (t *table) add(cells ...string) { t.rows = append(t.rows, cells) }

// print writes the rows that there are, so that a part which fails late still shows its results.
func (t *table) print(w io.Writer) {
	if len(t.rows) == 0 {
		return
	}
	fmt.Fprintf(w, "### %s\n\n| %s |\n%s|\n", t.title, strings.Join(t.head, " | "), strings.Repeat("|---", len(t.head)))
	for _, row := range t.rows {
		fmt.Fprintf(w, "| %s |\n", strings.Join(row, " | "))
	}
	fmt.Fprintln(w)
}

// scorecard is a table of single measures, each beside its target.
type scorecard struct{ *table }

func newScorecard(title string) scorecard {
	return scorecard{newTable(title, "Measure", "peer", "Compared with", "Ratio", "Target", "Met")}
}

// note adds a measure that has no target.
func (s scorecard) note(measure, ours, theirs string) { s.add(measure, ours, theirs, "", "", "") }

func (s scorecard) atLeast(measure, ours, theirs string, ratio, target float64) {
	s.add(measure, ours, theirs, times(ratio), fmt.Sprintf("≥ %g×", target), met(ratio >= target))
}

func (s scorecard) atMost(measure, ours, theirs string, ratio, target float64) {
	s.add(measure, ours, theirs, times(ratio), fmt.Sprintf("≤ %g×", target), met(ratio <= target))
}

func (s scorecard) within(measure string, took time.Duration, theirs string, limit time.Duration) {
	s.add(measure, duration(took), theirs, "", "≤ "+limit.String(), met(took <= limit))
}

func met(ok bool) string {
	if ok {
		return "yes"
	}
	return "**no**"
}

// figure keeps three significant digits, and all of a whole number.
func figure(x float64) string {
	decimals := 0
	if x > 0 {
		decimals = min(max(2-int(math.Floor(math.Log10(x))), 0), 3)
	}
	return strconv.FormatFloat(x, 'f', decimals, 64)
}

func times(ratio float64) string     { return figure(ratio) + "×" }
func megabytes(bytes float64) string { return figure(bytes/megabyte) + " MB" }
func millis(d time.Duration) string  { return figure(d.Seconds() * 1e3) }

func duration(d time.Duration) string {
	if d >= time.Second {
		return figure(d.Seconds()) + " s"
	}
	return millis(d) + " ms"
}

func over(a, b time.Duration) float64 { return float64(a) / float64(b) }
