package search

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
)

var vocabulary = strings.Fields("the the the of of late fee fees rent lease leased tenant notice force majeure clause rare")

func randomWords(random *rand.Rand, n int) string {
	words := make([]string, n)
	for i := range words {
		words[i] = vocabulary[random.IntN(1+random.IntN(len(vocabulary)))]
	}
	return strings.Join(words, " ")
}

func randomRequest(random *rand.Rand) Request {
	forms := []string{`%s %s`, `"%s %s"`, `"%s %s"~2`, `%s OR %s`, `%s -%s`, `%s* %s`, `%s~ OR %s`, `%s ext:md OR %s`, `%sq %s`}
	word := func() string { return vocabulary[random.IntN(len(vocabulary))] }
	return Request{
		Query: fmt.Sprintf(forms[random.IntN(len(forms))], word(), word()),
		Stem:  random.IntN(4) == 0, Facets: true, CountOnly: random.IntN(8) == 0, NoSnippets: random.IntN(8) == 0,
		Limit: []int{0, 1, 3, 10, 40}[random.IntN(5)], Offset: []int{0, 0, 2, 25}[random.IntN(4)],
	}
}

// withoutPlaces drops what depends on where documents are.
func withoutPlaces(result *Result) Result {
	plain := *result
	plain.TookMS, plain.Answered, plain.Facets = 0, nil, &Facets{Extensions: result.Facets.Extensions}
	plain.Hits = slices.Clone(result.Hits)
	for i := range plain.Hits {
		plain.Hits[i].Group, plain.Hits[i].Locations = "", nil
	}
	return plain
}

func TestAnySplitAnswersLikeOneIndex(t *testing.T) {
	for seed := range uint64(24) {
		synctest.Test(t, func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			all, shares := files{}, make([]files, 1+random.IntN(5))
			for i := range shares {
				shares[i] = files{}
			}
			for i := range []int{5, 60, 700}[random.IntN(3)] {
				path := fmt.Sprintf("%d/%d.%s", random.IntN(9), i, []string{"txt", "md"}[random.IntN(2)])
				all[path] = randomWords(random, random.IntN(12))
				shares[random.IntN(1+random.IntN(len(shares)))][path] = all[path]
			}
			whole, split := newCluster(t), newCluster(t)
			whole.add("all", "self", all)
			for i, share := range shares {
				group := fmt.Sprint("group", i)
				if random.IntN(3) == 0 {
					split.add(group, "self", share)
					continue
				}
				split.add(group, group+"-a", share).before = []hook{nil, failsFrom(1 + random.IntN(9)), freezesFrom(1 + random.IntN(9))}[random.IntN(3)]
				split.add(group, group+"-b", share)
			}
			for range 25 {
				req := randomRequest(random)
				if want, got := withoutPlaces(whole.search(req)), withoutPlaces(split.search(req)); !reflect.DeepEqual(got, want) {
					t.Fatalf("seed %d, %+v:\n got %+v\nwant %+v", seed, req, got, want)
				}
			}
		})
	}
}

func TestPagesAreStretchesOfTheWholeList(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCluster(t)
		same := files{"a.txt": "rent", "b.txt": "rent", "c.txt": "rent rent"}
		c.add("y", "self", same)
		c.add("x", "other", same)
		var got []string
		for offset := 0; offset < 8; offset += 2 {
			for _, hit := range c.search(Request{Query: "rent", Limit: 2, Offset: offset}).Hits {
				got = append(got, fmt.Sprint(hit.Path, " ", hit.Group, " ", hit.Locations[0].Local))
			}
		}
		equal(t, got, []string{"c.txt x false", "c.txt y true", "a.txt x false", "a.txt y true", "b.txt x false", "b.txt y true"})
	})
}

func TestALongListHasEveryHit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const count = longList + 100
		docs := files{}
		for i := range count {
			docs[fmt.Sprintf("%05d", i)] = "rent"
		}
		c := newCluster(t)
		c.add("legal", "office", docs)
		all := c.search(Request{Query: "rent", NoSnippets: true}).Hits
		equal(t, len(all), count)
		equal(t, c.search(Request{Query: "rent", NoSnippets: true, Offset: count - 3, Limit: 10}).Hits, all[count-3:])
	})
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
