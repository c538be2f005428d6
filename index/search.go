package index

import (
	"errors"
	"slices"
	"sync"

	"peersearch/index/query"
)

// A Search is one query bound to one snapshot. It is not for concurrent use.
type Search struct {
	snapshot *Snapshot
	query    *query.Query
	group    string
	wanted   []int // the nodes that score, without repeats
	typed    []int // by node: how often a wanted one stands in the query

	probes     []probe
	terms      []term      // by part, then by the query's word
	expansions []expansion // likewise, if the query has any
	expanded   int64

	matchers []matcher // by part
	scratch  scratch
	ranker   ranker
	excerpt  excerpt
}

var searches = sync.Pool{New: func() any { return new(Search) }}

// Find looks up the query's words. group is the name that group: filters are
// compared with. Close the search before releasing the snapshot.
func (s *Snapshot) Find(q *query.Query, group string) (*Search, error) {
	f := searches.Get().(*Search)
	f.snapshot, f.query, f.group, f.expanded = s, q, group, 0
	f.expansions = nil
	f.listWanted()
	f.lookUpWords()
	for node := range q.Nodes {
		if n := &q.Nodes[node]; n.Kind.HasWords() && n.Kind != query.Phrase {
			f.expand(n)
		}
	}
	if f.expanded > MaxExpanded {
		err := (&Stats{Expanded: f.expanded}).Check()
		f.Close()
		return nil, err
	}
	return f, nil
}

// listWanted folds repeats into one leaf, since copies of a list defeat pruning:
// each leaves room for all the others.
func (f *Search) listWanted() {
	all := f.query.Wanted(f.wanted[:0])
	slices.SortStableFunc(all, f.query.Compare)
	f.wanted, f.typed = all[:0], zeroed(f.typed, len(f.query.Nodes))
	for i, node := range all {
		if i == 0 || f.query.Compare(f.wanted[len(f.wanted)-1], node) != 0 {
			f.wanted = append(f.wanted, node)
		}
		f.typed[f.wanted[len(f.wanted)-1]]++
	}
	slices.Sort(f.wanted) // back into the order typed
}

// lookUpWords asks for every slot before it waits for any: with the index far
// larger than the cache, waiting is most of a short query's time.
func (f *Search) lookUpWords() {
	parts, words := f.snapshot.parts, f.query.Words
	f.probes, f.terms = f.probes[:0], resize(f.terms, len(parts)*len(words))
	for p := range parts {
		for _, word := range words {
			f.probes = append(f.probes, parts[p].expect(word))
		}
	}
	for p := range parts {
		for at := p * len(words); at < (p+1)*len(words); at++ {
			f.terms[at] = parts[p].lookup(f.probes[at])
		}
	}
}

// Close ends the search.
func (f *Search) Close() {
	f.snapshot, f.query, f.expansions = nil, nil, nil
	f.scratch.phrase.segment, f.ranker.best.parts = nil, nil
	clear(f.matchers)
	searches.Put(f)
}

// Stats returns this snapshot's share of the statistics.
func (f *Search) Stats() Stats {
	stats := Stats{int64(f.snapshot.docs), f.snapshot.words, make([]int64, len(f.query.Words)), f.expanded}
	for word := range stats.Holding {
		stats.Holding[word] = f.holding(word)
	}
	return stats
}

// holding counts the live documents that hold one of the query's words.
func (f *Search) holding(word int) int64 {
	docs := 0
	for p := range f.snapshot.parts {
		if at := p*len(f.query.Words) + word; f.expansions != nil && f.expansions[at].used {
			docs += f.expansions[at].postings.count
		} else {
			docs += f.snapshot.parts[p].holding(f.terms[at])
		}
	}
	return int64(docs)
}

// CanMatch is false if the words that the snapshot lacks rule out any hit.
func (f *Search) CanMatch() bool {
	return slices.ContainsFunc(f.startMatching(), func(m matcher) bool { return m.estimate(f.query.Root()) > 0 })
}

// A Hit is a matching document.
type Hit struct {
	ID    ID
	Path  string
	Score float32
}

// Top is the best of a search's hits, and how many there are in all.
type Top struct {
	Total int
	Hits  []Hit // by falling score, then by path and ID
}

// Top returns the k best hits under the given statistics, which must include
// the search's own. With k of 0 it only counts.
func (f *Search) Top(stats Stats, k int) (Top, error) {
	if len(stats.Holding) != len(f.query.Words) {
		return Top{}, errors.New("the statistics are for another query")
	}
	if err := stats.Check(); err != nil {
		return Top{}, err
	}
	root := &f.query.Nodes[f.query.Root()]
	oneWord := root.Kind == query.Phrase && root.First == root.Last // The dictionary knows its count.
	if oneWord && k <= 0 {
		return Top{Total: int(f.holding(0))}, nil
	}
	matchers := f.startMatching()
	for i := range matchers {
		matchers[i].prefetch(k > 0)
	}
	if k > 0 {
		f.ranker.start(f, &stats, k)
	}
	var top Top
	for i := range matchers {
		m, matches, count := &matchers[i], docSet{}, 0
		if oneWord {
			count = m.part.holding(m.terms[0])
		} else {
			matches = m.match(m.query.Root())
			count = m.part.countLive(matches)
		}
		top.Total += count
		if k > 0 && count > 0 {
			f.ranker.add(m, matches, count)
		}
	}
	if k > 0 {
		top.Hits = f.ranker.finish()
	}
	return top, nil
}

// Extensions counts the hits by file extension, as ext: takes it. Files with
// none are counted under "".
func (f *Search) Extensions() map[string]int {
	counts := map[string]int{}
	for _, m := range f.startMatching() {
		last, run := "", 0
		for _, doc := range m.list(m.matchLive()) {
			if extension := extensionOf(m.part.foldedPath(int(doc))); string(extension) != last {
				counts[last] += run
				last, run = string(extension), 0
			}
			run++
		}
		counts[last] += run
	}
	if counts[""] == 0 {
		delete(counts, "")
	}
	return counts
}

func extensionOf(name []byte) []byte {
	for i, b := range slices.Backward(name) {
		switch b {
		case '.':
			return name[i+1:]
		case '/':
			return nil
		}
	}
	return nil
}
