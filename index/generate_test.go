package index

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"time"
)

// A generator makes random documents, and queries that often match them.
type generator struct {
	*rand.Rand
	vocabulary []string
	made       int
}

func newGenerator(seed uint64) *generator {
	g := &generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	g.vocabulary = strings.Fields(`the of a fee late run runs running runner Run happy happiness hope hoping die dying
		Éte ete книга книги книгой бой бои 租 赁 合 7 42 internationalisation internationalization`)
	g.vocabulary = append(g.vocabulary, strings.Repeat("long", 50), strings.Repeat("long", 50)+"er")
	for range 5 + g.IntN(200) {
		word := ""
		for range 1 + g.IntN(5) {
			word += oneOf(g, "a", "b", "c", "я", "ю")
		}
		g.vocabulary = append(g.vocabulary, word)
	}
	g.Shuffle(len(g.vocabulary), func(i, j int) { g.vocabulary[i], g.vocabulary[j] = g.vocabulary[j], g.vocabulary[i] })
	return g
}

func oneOf[T any](g *generator, choices ...T) T { return choices[g.IntN(len(choices))] }

// word follows Zipf's law, more or less.
func (g *generator) word() string {
	return g.vocabulary[int(math.Pow(float64(len(g.vocabulary)+1), g.Float64()))-1]
}

func (g *generator) doc() testDoc {
	var content strings.Builder
	words := g.IntN(oneOf(g, 1, 4, 4, 4, 12, 12, 12, 40, 40, 40))
	if g.IntN(60) == 0 {
		words = g.IntN(2500)
	}
	for range words {
		content.WriteString(g.word() + oneOf(g, " ", " ", " ", " ", ", ", "\n", "\r\n", " — ", "-", "\r"))
	}
	g.made++
	entry := Entry{
		Path:     oneOf(g, "", "2023/", "2024/Tax/") + oneOf(g, "x", "x", g.word()+"_"+g.word()) + oneOf(g, "", ".txt", ".PDF", ".tar.gz"),
		Modified: time.Date(2024, 1, 1+g.IntN(5), 12*g.IntN(2), 0, 0, 0, time.UTC),
	}
	copy(entry.ID[:], fmt.Sprintf("%02x%d", g.IntN(256), g.made))
	return newTestDoc(entry, content.String())
}

// run returns words that are likely to stand in a row, or nearly, somewhere.
func (g *generator) run(docs []testDoc) string {
	var words []string
	if len(docs) > 0 {
		d := oneOf(g, docs...)
		for at := g.IntN(len(d.words) + 1); at < len(d.words) && len(words) < 2+g.IntN(5); at += oneOf(g, 1, 1, 1, 1, 2) {
			words = append(words, d.text[d.spans[at].Start:d.spans[at].End])
		}
	}
	for len(words) < 2 {
		words = append(words, g.word())
	}
	return strings.Join(words, " ")
}

func (g *generator) shortWord() string {
	word := []rune(g.word())
	return string(word[:1+g.IntN(min(len(word), 20))])
}

func (g *generator) query(docs []testDoc, depth int) string {
	if depth > 0 && g.IntN(3) > 0 {
		if g.IntN(12) == 0 { // so many that they are ranked another way
			words := make([]string, 3*manyEarners)
			for i := range words {
				words[i] = g.word()
			}
			return "(" + strings.Join(words, " OR ") + ")"
		}
		operands := make([]string, 2+g.IntN(2))
		for i := range operands {
			operands[i] = oneOf(g, "", "", "", "", "", "+", "-", "NOT ") + g.query(docs, depth-1)
		}
		return "(" + strings.Join(operands, oneOf(g, " ", " AND ", " OR ", " OR ")) + ")"
	}
	switch g.IntN(16) {
	case 0, 1, 2, 3:
		return `"` + g.run(docs) + `"`
	case 4, 5:
		return fmt.Sprintf(`"%s"~%d`, g.run(docs), g.IntN(5))
	case 6:
		return g.shortWord() + "*"
	case 7:
		return `"` + g.word() + " " + g.shortWord() + `"*`
	case 8:
		return g.shortWord() + oneOf(g, "~", "~2")
	case 9:
		return oneOf(g, "ext:txt", "ext:.pdf", "ext:gz", "ext:tar.gz", "path:2024/", "path:tax", "path:x", "group:here", "group:there", "after:2024-01-03", "before:2024-01-03")
	}
	return g.word()
}

func (g *generator) limits() *limits {
	return &limits{
		builderPositions: oneOf(g, 100, 3000, 1<<20, 1<<20),
		mergedPositions:  oneOf(g, 5000, 1<<20),
		mergedBytes:      oneOf[int64](g, 1<<16, 1<<30, 1<<30),
		frequent:         oneOf(g, 1, 20, 256),
		ownCodes:         oneOf(g, 1, 6, 40, 61439),
		sharedCodes:      oneOf(g, 1, 3, 4096),
	}
}
