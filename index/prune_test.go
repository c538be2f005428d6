package index

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"peersearch/index/query"
)

// A crowdMaker makes many short documents, so that lists span many blocks.
// Words cluster, so that some blocks can be skipped and others cannot.
type crowdMaker struct{ *generator }

const (
	crowdWords = 400
	// clusterSize is how many documents in a row favour the same words and length.
	clusterSize = 300
)

func newCrowdMaker(seed uint64) crowdMaker {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 1))}
	for i := range crowdWords {
		g.vocabulary = append(g.vocabulary, fmt.Sprint("w", i))
	}
	return crowdMaker{g}
}

func (g crowdMaker) docs(count int) (docs []testDoc) {
	var favoured []string
	var longest int
	for i := range count {
		if i%clusterSize == 0 {
			favoured, longest = []string{g.word(), g.word(), g.vocabulary[g.IntN(crowdWords)]}, oneOf(g.generator, 3, 8, 16)
		}
		var words []string
		for range 1 + g.IntN(longest) {
			words = append(words, oneOf(g.generator, g.word(), g.word(), g.word(), favoured[g.IntN(len(favoured))]))
		}
		if g.IntN(500) == 0 { // Frequencies on both sides of what a byte holds.
			words = append(words, slices.Repeat([]string{g.vocabulary[2*g.IntN(3)]}, oneOf(g.generator, 254, 255, 256, 300+g.IntN(600)))...)
		}
		g.made++
		entry := Entry{Path: fmt.Sprint(g.IntN(1000), oneOf(g.generator, "/x.txt", "/x.txt", "/x.pdf"))}
		copy(entry.ID[:], fmt.Sprint(g.made))
		docs = append(docs, newTestDoc(entry, strings.Join(words, " ")))
	}
	return docs
}

// crowdQueries have a w for any word, and a p for words likely to stand in a row.
var crowdQueries = []string{
	"w", "w w", "w OR w", "w OR w OR w", "w OR w OR w OR w OR w OR w", "w (w OR w)", "(w OR w) -w", "(w OR w) ext:pdf", "w OR ext:pdf",
	`"p"`, `"p"`, `"p"~2`, `"p" OR w OR w`, `"w w"`, `"w w w"`, `"w w"*`, "w*", "w~ OR w", strings.Repeat("w OR ", manyEarners) + "w",
}

func (g crowdMaker) query(form string, docs []testDoc) string {
	var typed strings.Builder
	for i, c := range form {
		switch {
		case c == 'w':
			typed.WriteString(g.word())
		case c == 'p' && form[i-1] == '"':
			typed.WriteString(g.run(docs))
		default:
			typed.WriteRune(c)
		}
	}
	return typed.String()
}

func deleteAll(t *testing.T, x *Index, ids map[ID]bool) {
	b := x.Begin()
	for id := range ids {
		b.Delete(id)
	}
	check(t, b.Commit())
}

// topAmid ranks as if other peers' documents made the average length stretch times ours.
func topAmid(s *Snapshot, q *query.Query, stretch float64, k int) Top {
	f := must(s.Find(q, "here"))
	defer f.Close()
	stats := f.Stats()
	stats.Words = int64(float64(stats.Words) * stretch)
	return must(f.Top(stats, k))
}

func TestPruningLongListsChangesNoAnswer(t *testing.T) {
	g := newCrowdMaker(1)
	docs, l := g.docs(20_000), defaultLimits()
	l.builderPositions, l.frequent, l.ownCodes, l.sharedCodes = 150_000, 40, crowdWords*3/4, 32
	drafts, merged := openForTest(t, "", Options{limits: l, NoMerging: true}), openForTest(t, t.TempDir(), Options{limits: l, NoMerging: true})
	addAll(t, drafts, docs...)
	addAll(t, merged, docs...)
	check(t, merged.Settle(t.Context()))

	compare := func(t *testing.T) {
		plain, pruned := snapshotForTest(t, drafts), snapshotForTest(t, merged)
		if !plain.parts[0].isDraft() || pruned.parts[0].isDraft() || len(pruned.parts[0].rows) < 2*postingBlock*postingBlock {
			t.Fatal("the segments are not of the kinds to compare")
		}
		for round := range 3 {
			typed := []string{g.vocabulary[2*round], g.vocabulary[2*round+1], `"w0 w0"`, `"w0 w0 w0"`, `"w2 w1 w0"`, `"w0 w1 w2"`}
			for _, form := range crowdQueries {
				typed = append(typed, g.query(form, docs))
			}
			for i, typed := range typed {
				q, stretch := must(query.Parse(typed, query.Options{})), []float64{1, 0.1, 50}[round]
				all, o := topAmid(plain, q, stretch, math.MaxInt), newOracle(q, docs, "here")
				if round == 0 && i%4 == 0 { // Scoring by the oracle is too slow for them all.
					compareWithOracle(t, o, all)
				} else if want := countMatches(o); all.Total != want || len(all.Hits) != want {
					t.Fatalf("%s: total %d with %d hits, want %d", q, all.Total, len(all.Hits), want)
				}
				for _, k := range []int{0, 1, 2, 10, championCount, championCount + 1, 100, 1000} {
					for _, s := range []*Snapshot{plain, pruned} {
						if got := topAmid(s, q, stretch, k); got.Total != all.Total || !slices.Equal(got.Hits, all.Hits[:min(k, len(all.Hits))]) {
							t.Fatalf("%s: the top %d of %d differs from that of all %d (draft: %v, lengths × %v)", q, k, got.Total, all.Total, s == plain, stretch)
						}
					}
				}
			}
		}
	}
	t.Run("whole", compare)

	// Champions go, and whole blocks, and documents here and there.
	gone, before := map[ID]bool{}, snapshotForTest(t, drafts)
	for i, word := range g.vocabulary[:40] {
		for _, hit := range topAmid(before, must(query.Parse(word, query.Options{})), 1, 1+i%20).Hits {
			gone[hit.ID] = true
		}
	}
	for i, d := range docs {
		if i/clusterSize%20 == 7 || g.IntN(20) == 0 {
			gone[d.ID] = true
		}
	}
	added := g.docs(500)
	docs = append(slices.DeleteFunc(docs, func(d testDoc) bool { return gone[d.ID] }), added...)
	for _, x := range []*Index{drafts, merged} {
		deleteAll(t, x, gone)
		addAll(t, x, added...)
	}
	t.Run("after deletions", compare)
}

func countMatches(o *oracle) (count int) {
	for i := range o.docs {
		if o.matches(o.q.Root(), &o.docs[i]) {
			count++
		}
	}
	return count
}

// Bounds round a frequency down to 255, and documents of one word are otherwise alike.
func TestFrequenciesPastAByteStillRank(t *testing.T) {
	x := openForTest(t, "", Options{NoMerging: true})
	var docs []testDoc
	for i := range 2 * postingBlock {
		docs = append(docs, named(fmt.Sprint(i), strings.Repeat("fee ", 600+10*i)))
	}
	addAll(t, x, docs[:postingBlock]...)
	addAll(t, x, docs[postingBlock:]...)
	check(t, x.Settle(t.Context()))
	top := topAmid(snapshotForTest(t, x), must(query.Parse("fee", query.Options{})), 1, 1)
	if want := docs[len(docs)-1].Path; top.Hits[0].Path != want {
		t.Fatalf("the best is %v, want %s", top.Hits, want)
	}
}

func TestOnlyDocumentsThatLackTooMuchAreDropped(t *testing.T) {
	listed := &earner{postings: &postings{docSet: docSet{docs: []uint32{1, 3}}}, ceiling: 1}
	dense := &earner{postings: &postings{docSet: docSet{bits: bitmap{1<<2 | 1<<3}}}, ceiling: 2}
	r := &ranker{later: []*earner{dense, listed}}
	for spare, want := range map[float32][]uint32{0: {3}, 0.99: {3}, 1: {2, 3}, 1.99: {2, 3}, 2: {1, 2, 3}, 2.99: {1, 2, 3}, 3: {0, 1, 2, 3}} {
		if got := r.keepAccompanied([]uint32{0, 1, 2, 3}, spare, 3); !slices.Equal(got, want) {
			t.Errorf("with %v to spare: kept %v, want %v", spare, got, want)
		}
	}
}
