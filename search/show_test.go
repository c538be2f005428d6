package search

import (
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"
)

func TestWindowsTileTheTextAndItsMatches(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const repeats = MaxWindowMatches + 100
		text := strings.Repeat("ёж 租赁 fee\n", repeats)
		c := newCluster(t)
		c.add("legal", "office", files{"long.txt": text})
		for _, length := range []int{4001, MaxWindow} {
			var got strings.Builder
			matches := 0
			for req := (DocumentRequest{ID: idOf("long.txt", text).String(), Query: "fee", Length: length}); req.Offset < int64(len(text)); {
				doc, err := c.Show(t.Context(), req)
				must(t, err)
				if !utf8.ValidString(doc.Text) || len(doc.Text) > length || len(doc.Matches) > MaxWindowMatches || doc.TotalMatches != repeats {
					t.Fatalf("window at %d: %d bytes, %d of %d matches", req.Offset, len(doc.Text), len(doc.Matches), doc.TotalMatches)
				}
				for _, match := range doc.Matches {
					if matches++; match.Number != matches || match.Line != matches || text[match.Start:match.End] != "fee" {
						t.Fatalf("match %d is %+v", matches, match)
					}
				}
				got.WriteString(doc.Text)
				req.Offset = doc.End
			}
			if got.String() != text || matches != repeats {
				t.Errorf("length %d: %d bytes and %d matches", length, got.Len(), matches)
			}
		}
	})
}

func TestLinesCountFromThePage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		text := "\fa fee\n" + strings.Repeat("filler\n", 500) + "\fone\ntwo\na late fee\n\fend"
		c := newCluster(t)
		c.add("legal", "office", files{"lease.pdf": text})
		hit := c.find(`"late fee"`).Hits[0]
		equal(t, [2]int{hit.Snippets[0].Page, hit.Snippets[0].Line}, [2]int{2, 3})

		doc, err := c.Show(t.Context(), DocumentRequest{ID: hit.ID, Query: "fee", Match: 2, Length: 40})
		must(t, err)
		at := int64(strings.LastIndex(text, "fee"))
		equal(t, doc.Matches, []Match{{Number: 2, Start: at, End: at + 3, Page: 2, Line: 3}})
		equal(t, doc.Pages, []Page{{Number: 2, Offset: int64(strings.Index(text, "\fone"))}, {Number: 3, Offset: int64(len(text) - 4)}})
	})
}

func TestTheNumberOfSnippetsCanBeChosen(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCluster(t)
		c.add("legal", "office", files{"lease.txt": strings.Repeat("fee"+strings.Repeat(" filler", 200)+"\n", 5)})
		for want, req := range map[int]Request{0: {NoSnippets: true}, 1: {Snippets: 1}, DefaultSnippets: {}, 4: {Snippets: 4}} {
			req.Query = "fee"
			equal(t, len(c.search(req).Hits[0].Snippets), want)
		}
	})
}

func TestShowWaitsForNobodyOnceFoundAndOwnsUpToGaps(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCluster(t)
		c.add("legal", "dying", leases).before = failsFrom(1)
		c.add("legal", "spare", leases)
		c.add("mail", "self", mail)
		laptop := c.add("notes", "laptop", notes)
		absent := DocumentRequest{ID: idOf("no", "such").String()}
		_, err := c.Show(t.Context(), absent)
		equal(t, err, ErrNotFound)

		laptop.before = freezesFrom(0)
		start := time.Now()
		doc, err := c.Show(t.Context(), DocumentRequest{ID: idOf("rent.txt", leases["rent.txt"]).String()})
		must(t, err)
		equal(t, doc.Text, leases["rent.txt"])
		equal(t, time.Since(start), time.Millisecond)
		if _, err = c.Show(t.Context(), absent); !errors.Is(err, ErrUnavailable) || !strings.Contains(err.Error(), "notes") {
			t.Errorf("got %v", err)
		}
	})
}
