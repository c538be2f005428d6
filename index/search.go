package index

import (
	"errors"
	"slices"
	"sync"

	"peersearch/index/internal/kernel"
	"peersearch/index/query"
)

// A Search is one query bound to one snapshot. It is not for concurrent use.
type Search struct {
	snapshot *Snapshot
	query    *query.Query
	group    string
	wanted   []int // the nodes that score

	terms      []term      // by part, then by the query's word
	expansions []expansion // likewise, if the query has any
	expanded   int64

	matcher matcher
	ranker  ranker
	excerpt excerpt
}

var searches = sync.Pool{New: func() any { return new(Search) }}

// Find looks up the query's words. group is the name that group: filters are
// compared with. Close the search before releasing the snapshot.
func (s *Snapshot) Find(q *query.Query, group string) (*Search, error) {
	f := searches.Get().(*Search)
	f.snapshot, f.query, f.group, f.expanded = s, q, group, 0
	f.wanted, f.expansions = q.Wanted(f.wanted[:0]), nil
	f.terms = resize(f.terms, len(s.parts)*len(q.Words))
	for w, word := range q.Words {
		hash := hashWord(word)
		for p := range s.parts {
			f.terms[p*len(q.Words)+w] = s.parts[p].lookup(word, hash)
		}
	}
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

// Close ends the search.
func (f *Search) Close() {
	f.snapshot, f.query, f.expansions = nil, nil, nil
	f.matcher.forget()
	f.ranker.forget()
	searches.Put(f)
}

// Stats returns this snapshot's share of the statistics.
func (f *Search) Stats() Stats {
	words := len(f.query.Words)
	stats := Stats{int64(f.snapshot.docs), f.snapshot.words, make([]int64, words), f.expanded}
	for p := range f.snapshot.parts {
		part := &f.snapshot.parts[p]
		for w := range words {
			if at := p*words + w; f.expansions != nil && f.expansions[at].used {
				stats.Holding[w] += int64(len(f.expansions[at].postings.docs))
			} else {
				stats.Holding[w] += int64(part.holding(f.terms[at]))
			}
		}
	}
	return stats
}

// holding counts the live documents that hold a term.
func (p *part) holding(t term) int {
	if p.live == nil || t.docs == 0 {
		return int(t.docs)
	}
	var list postings
	p.read(t, &list)
	if list.bits != nil {
		return kernel.CountBoth(list.bits, p.live)
	}
	return p.live.countOf(list.docs)
}

// CanMatch is false if the words that the snapshot lacks rule out any hit.
func (f *Search) CanMatch() bool {
	for p := range f.snapshot.parts {
		if f.matcherFor(p).estimate(f.query.Root()) > 0 {
			return true
		}
	}
	return false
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
	if k > 0 {
		f.ranker.start(f, &stats, k)
	}
	var top Top
	for p := range f.snapshot.parts {
		m := f.matcherFor(p)
		matches := m.matchLive()
		count := matches.count()
		top.Total += count
		if k > 0 && count > 0 {
			f.ranker.rank(m, p, matches, count)
		}
	}
	if k > 0 {
		top.Hits = f.ranker.best.hits()
	}
	return top, nil
}

// Extensions counts the hits by file extension, as ext: takes it. Files with
// none are counted under "".
func (f *Search) Extensions() map[string]int {
	counts := map[string]int{}
	for p := range f.snapshot.parts {
		m := f.matcherFor(p)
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
