package index

import (
	"cmp"
	"math"
	"path"
	"slices"
	"strings"

	"peersearch/index/internal/kernel"
	"peersearch/index/query"
	"peersearch/index/text"
)

// The oracle answers queries the slow, obvious way: by reading every document.

type testDoc struct {
	Entry
	text        string
	words, name []string
	spans       []text.Span
}

func newTestDoc(entry Entry, content string) testDoc {
	d := testDoc{Entry: entry, text: content}
	d.words, d.spans = splitSlowly(content)
	d.name, _ = splitSlowly(path.Base("/" + entry.Path))
	return d
}

func splitSlowly(content string) (words []string, spans []text.Span) {
	raw := []byte(content)
	for start, end := text.Next(raw, 0); start < end; start, end = text.Next(raw, end) {
		words = append(words, string(text.Word(nil, raw[start:end])))
		spans = append(spans, text.Span{Start: uint32(start), End: uint32(end)})
	}
	return words, spans
}

func editDistance(x, y string) int {
	a, b := []rune(x), []rune(y)
	d := make([][]int, len(a)+1)
	for i := range d {
		d[i] = make([]int, len(b)+1)
		for j := range d[i] {
			if i == 0 || j == 0 {
				d[i][j] = i + j
				continue
			}
			d[i][j] = min(d[i-1][j]+1, d[i][j-1]+1, d[i-1][j-1]+kernel.OneIf(a[i-1] != b[j-1]))
			if i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1] {
				d[i][j] = min(d[i][j], d[i-2][j-2]+1)
			}
		}
	}
	return d[len(a)][len(b)]
}

type oracle struct {
	q     *query.Query
	docs  []testDoc
	group string
	fit   []map[string]bool // remembers fits, by the query's word
}

func newOracle(q *query.Query, docs []testDoc, group string) *oracle {
	o := &oracle{q: q, docs: docs, group: group}
	for range q.Words {
		o.fit = append(o.fit, map[string]bool{})
	}
	return o
}

// fits reports whether a document's word will do for one of a node's words.
func (o *oracle) fits(n *query.Node, number int16, word string) bool {
	typed := o.q.Words[number]
	if number != n.Last || n.Kind == query.Phrase {
		return word == typed
	}
	fits, known := o.fit[number][word]
	if !known {
		fits = n.Kind == query.Prefix && strings.HasPrefix(word, typed) ||
			n.Kind == query.Fuzzy && editDistance(word, typed) <= int(n.Distance) ||
			n.Kind == query.Forms && text.Stem(word) == text.Stem(typed)
		o.fit[number][word] = fits
	}
	return fits
}

// occurrences lists, for each place where a node's match starts, the words that it uses.
func (o *oracle) occurrences(n *query.Node, words []string) (found [][]int) {
	slop := 0
	if n.Kind == query.Phrase {
		slop = int(n.Distance)
	}
	length := int(n.Last-n.First) + 1
	for start := range words {
		if !o.fits(n, n.First, words[start]) {
			continue
		}
		used := []int{start}
		for at := start + 1; at < min(len(words), start+length+slop) && len(used) < length; at++ {
			if o.fits(n, n.First+int16(len(used)), words[at]) {
				used = append(used, at)
			}
		}
		if len(used) == length {
			found = append(found, used)
		}
	}
	return found
}

func (o *oracle) frequency(n *query.Node, d *testDoc) int {
	return len(o.occurrences(n, d.words)) + len(o.occurrences(n, d.name))
}

func (o *oracle) matches(node int, d *testDoc) bool {
	n := &o.q.Nodes[node]
	operands := slices.Collect(o.q.Operands(node))
	switch n.Kind {
	case query.And:
		return !slices.ContainsFunc(operands, func(node int) bool { return !o.matches(node, d) })
	case query.Or:
		return slices.ContainsFunc(operands, func(node int) bool { return o.matches(node, d) })
	case query.Not:
		return !o.matches(operands[0], d)
	case query.Extension:
		return strings.HasSuffix(query.FoldPath(d.Path), "."+n.Value)
	case query.Path:
		return strings.Contains(query.FoldPath(d.Path), n.Value)
	case query.Group:
		return n.Value == o.group
	case query.After:
		return !d.Modified.Before(n.Time())
	case query.Before:
		return d.Modified.Before(n.Time())
	}
	return o.frequency(n, d) > 0
}

type scored struct {
	*testDoc
	score float64
}

// search is textbook BM25, in double precision.
func (o *oracle) search() []scored {
	var totalWords float64
	for _, d := range o.docs {
		totalWords += float64(len(d.words) + len(d.name))
	}
	count, wanted := float64(len(o.docs)), o.q.Wanted(nil)
	idf := map[int]float64{}
	for _, node := range wanted {
		n := &o.q.Nodes[node]
		for number := n.First; number <= n.Last; number++ {
			holding := 0.0
			for _, d := range o.docs {
				holding += float64(kernel.OneIf(slices.ContainsFunc(slices.Concat(d.words, d.name), func(word string) bool { return o.fits(n, number, word) })))
			}
			idf[node] += math.Log(1 + (count-holding+0.5)/(holding+0.5))
		}
	}
	var hits []scored
	for i := range o.docs {
		d := &o.docs[i]
		if !o.matches(o.q.Root(), d) {
			continue
		}
		hit := scored{testDoc: d}
		for _, node := range wanted {
			n := &o.q.Nodes[node]
			if f := float64(o.frequency(n, d)); f > 0 {
				hit.score += idf[node] * f * 2.2 / (f + 1.2*(0.25+0.75*float64(len(d.words)+len(d.name))/(totalWords/count)))
			}
			if (n.Kind == query.Fuzzy || n.Kind == query.Forms) && slices.Contains(slices.Concat(d.words, d.name), o.q.Words[n.First]) {
				hit.score += idf[node] * 2.2
			}
		}
		hits = append(hits, hit)
	}
	return hits
}

// marked says of each word of a document's text whether it matched.
func (o *oracle) marked(d *testDoc) []bool {
	marked := make([]bool, len(d.words))
	for _, node := range o.q.Wanted(nil) {
		for _, used := range o.occurrences(&o.q.Nodes[node], d.words) {
			for _, word := range used {
				marked[word] = true
			}
		}
	}
	return marked
}

func compareHits(a, b Hit) int {
	return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.Path, b.Path), cmp.Compare(a.ID.String(), b.ID.String()))
}
