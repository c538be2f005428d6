package index

import (
	"flag"
	"fmt"
	"math"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"peersearch/index/query"
)

var seeds = flag.Uint64("seeds", 24, "how many seeds each property test tries")

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openForTest(t testing.TB, dir string, options Options) *Index {
	x := must(Open(dir, options))
	t.Cleanup(func() { check(t, x.Close()) })
	return x
}

func addAll(t testing.TB, x *Index, docs ...testDoc) {
	b := x.Begin()
	for _, d := range docs {
		check(t, b.Add(d.Entry, []byte(d.text)))
	}
	check(t, b.Commit())
}

func snapshotForTest(t testing.TB, x *Index) *Snapshot {
	s := x.Snapshot()
	t.Cleanup(s.Release)
	return s
}

// churn builds an index through random additions, deletions, replacements and
// merges, and returns the documents that are left.
func churn(t *testing.T, g *generator) (*Snapshot, []testDoc) {
	x := openForTest(t, oneOf(g, "", t.TempDir()), Options{limits: g.limits(), NoMerging: true})
	var docs []testDoc
	for range 1 + g.IntN(4) {
		b := x.Begin()
		for range g.IntN(oneOf(g, 5, 60, 400)) {
			switch at := g.IntN(len(docs) + 1); {
			case at < len(docs) && g.IntN(15) == 0:
				b.Delete(docs[at].ID)
				docs = slices.Delete(docs, at, at+1)
			case at < len(docs) && g.IntN(30) == 0:
				docs[at].Modified = docs[at].Modified.AddDate(0, 0, 1)
				check(t, b.Add(docs[at].Entry, []byte(docs[at].text)))
			default:
				d := g.doc()
				check(t, b.Add(d.Entry, []byte(d.text)))
				docs = append(docs, d)
			}
		}
		check(t, b.Commit())
		if g.IntN(3) == 0 {
			check(t, x.Settle(t.Context()))
		}
	}
	return snapshotForTest(t, x), docs
}

// searchAll asks several snapshots as the cluster does.
func searchAll(snapshots []*Snapshot, q *query.Query, k int) Top {
	var stats Stats
	var searches []*Search
	for _, s := range snapshots {
		f := must(s.Find(q, "here"))
		defer f.Close()
		stats.Add(f.Stats())
		searches = append(searches, f)
	}
	var all Top
	for _, f := range searches {
		if f.CanMatch() {
			top := must(f.Top(stats, k))
			all.Total += top.Total
			all.Hits = append(all.Hits, top.Hits...)
		}
	}
	if len(snapshots) > 1 {
		slices.SortFunc(all.Hits, compareHits)
	}
	all.Hits = all.Hits[:min(k, len(all.Hits))]
	return all
}

func TestSearchEqualsReadingEveryDocument(t *testing.T) {
	for seed := range *seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			g := newGenerator(seed)
			var split []*Snapshot
			var docs []testDoc
			for range 1 + g.IntN(3) {
				s, its := churn(t, g)
				split, docs = append(split, s), append(docs, its...)
			}
			fresh := openForTest(t, "", Options{})
			addAll(t, fresh, docs...)
			whole := snapshotForTest(t, fresh)

			for range 60 {
				options := query.Options{Stem: g.IntN(4) == 0}
				q := must(query.Parse(g.query(docs, g.IntN(3)), options))
				o := newOracle(q, docs, "here")
				all := searchAll([]*Snapshot{whole}, q, math.MaxInt)
				compareWithOracle(t, o, all)
				compareExtensions(t, whole, q, all.Hits)

				q = must(query.Parse(q.String(), options))
				for _, k := range []int{0, 1, 3, 10, 40, math.MaxInt} {
					want := all.Hits[:min(k, len(all.Hits))]
					for _, snapshots := range [][]*Snapshot{{whole}, split} {
						if got := searchAll(snapshots, q, k); got.Total != all.Total || !slices.Equal(got.Hits, want) {
							t.Fatalf("%s, top %d of %d indexes: got %d %v, want %d %v", q, k, len(snapshots), got.Total, got.Hits, all.Total, want)
						}
					}
				}
				for _, hit := range all.Hits[:min(3, len(all.Hits))] {
					d := &docs[slices.IndexFunc(docs, func(d testDoc) bool { return d.ID == hit.ID })]
					holder := split[slices.IndexFunc(split, func(s *Snapshot) bool { return s.Has(d.ID) })]
					if a, b := compareMarks(t, o, whole, d), compareMarks(t, o, holder, d); !reflect.DeepEqual(a, b) {
						t.Fatalf("%s: snippets depend on the index: %v and %v", q, a, b)
					}
				}
			}
		})
	}
}

func compareWithOracle(t *testing.T, o *oracle, got Top) {
	t.Helper()
	want := map[ID]scored{}
	for _, hit := range o.search() {
		want[hit.ID] = hit
	}
	if got.Total != len(want) || len(got.Hits) != len(want) {
		t.Fatalf("%s: total %d with %d hits, want %d", o.q, got.Total, len(got.Hits), len(want))
	}
	for _, hit := range got.Hits {
		w, ok := want[hit.ID]
		if !ok || w.Path != hit.Path || math.Abs(float64(hit.Score)-w.score) > 1e-5*w.score {
			t.Fatalf("%s: got %v, want score %v (a hit: %v)", o.q, hit, w.score, ok)
		}
		delete(want, hit.ID)
	}
	if !slices.IsSortedFunc(got.Hits, compareHits) {
		t.Fatalf("%s: out of order: %v", o.q, got.Hits)
	}
}

func compareExtensions(t *testing.T, s *Snapshot, q *query.Query, hits []Hit) {
	t.Helper()
	want := map[string]int{}
	for _, hit := range hits {
		want[strings.ToLower(strings.TrimPrefix(path.Ext(hit.Path), "."))]++
	}
	f := must(s.Find(q, "here"))
	defer f.Close()
	if got := f.Extensions(); !reflect.DeepEqual(got, want) {
		t.Fatalf("%s: extensions %v, want %v", q, got, want)
	}
}

var lineEnd = regexp.MustCompile("\r\n|\r|\n")

// compareMarks checks that matches and snippets mark exactly the words that matched.
func compareMarks(t *testing.T, o *oracle, s *Snapshot, d *testDoc) []Snippet {
	t.Helper()
	f := must(s.Find(o.q, "here"))
	defer f.Close()
	want, got := o.marked(d), make([]bool, len(d.words))
	lineAt := func(offset int64) int { return 1 + len(lineEnd.FindAllStringIndex(d.text[:offset], -1)) }

	matches := must(f.Matches(d.ID, strings.NewReader(d.text)))
	total := matches.Len()
	spans := make([]Span, total)
	for i := range slices.Backward(spans) {
		span := must(matches.Span(i))
		spans[i] = span
		for i, word := range d.spans {
			got[i] = got[i] || int64(word.Start) >= span.Start && int64(word.End) <= span.End
		}
	}
	if !slices.Equal(got, want) || total > 0 && spans[total/2].Line != lineAt(spans[total/2].Start) {
		t.Fatalf("%s in %q: matches %v of %d", o.q, d.text, spans, total)
	}

	snippets := must(f.Snippets(d.ID, strings.NewReader(d.text), 2))
	if len(snippets) == 0 && len(d.words) > 0 {
		t.Fatalf("%s in %q: no snippet", o.q, d.text)
	}
	for _, snippet := range snippets {
		var words []string
		var marks []bool
		for _, part := range snippet.Parts {
			inPart, _ := splitSlowly(part.Text)
			words, marks = append(words, inPart...), append(marks, slices.Repeat([]bool{part.Match}, len(inPart))...)
		}
		if slices.ContainsFunc(snippet.Parts, func(p Part) bool { return strings.Contains(p.Text, "…") }) {
			continue
		}
		before, _ := splitSlowly(d.text[:snippet.Offset])
		first := len(before) - max(slices.Index(marks, true), 0)
		if !slices.Equal(words, d.words[first:first+len(words)]) || !slices.Equal(marks, want[first:first+len(words)]) ||
			snippet.Line != lineAt(snippet.Offset) || slices.Contains(marks, true) != (total > 0) {
			t.Fatalf("%s in %q: snippet %+v", o.q, d.text, snippet)
		}
	}
	return snippets
}

func TestSpellingsAreTheNearestLiveWords(t *testing.T) {
	for seed := range *seeds {
		g := newGenerator(seed)
		s, docs := churn(t, g)
		holding := map[string]int64{}
		for _, d := range docs {
			for _, word := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(d.words, d.name)))) {
				holding[word]++
			}
		}
		for range 10 {
			typed := strings.ToLower(g.shortWord()) + oneOf(g, "q", "qq", "qa")
			var want []Spelling
			for word, count := range holding {
				if edits := editDistance(typed, word); edits <= 2 && 2*edits < len([]rune(typed)) {
					want = append(want, Spelling{word, edits, count})
				}
			}
			wanted, _ := BestSpelling(want)
			if got, _ := BestSpelling(s.Spellings(typed)); got != wanted {
				t.Fatalf("seed %d: %q suggests %q, want %q", seed, typed, got, wanted)
			}
		}
	}
}
