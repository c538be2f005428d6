package bench

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"peersearch/internal/testcluster"
)

const operatorTarget = 5 * time.Millisecond

// operatorClasses rewrites the drawn words and phrases with each operator.
func operatorClasses(drawn []class) []class {
	var words, phrases []string
	for _, c := range drawn {
		switch c.name {
		case "term":
			// Shorter words have little left to expand or stem.
			words = slices.DeleteFunc(slices.Clone(c.queries), func(word string) bool { return len(word) < 5 })
		case "phrase":
			phrases = c.queries
		}
	}
	each := func(name string, queries []string, rewrite func(string) string) class {
		c := class{name: name}
		for _, query := range queries {
			c.queries = append(c.queries, rewrite(query))
		}
		return c
	}
	with := func(suffix string) func(string) string { return func(query string) string { return query + suffix } }
	swap := func(word string) string { return word[:2] + word[3:4] + word[2:3] + word[4:] }
	return []class{
		each("word", words, with("")),
		each("prefix", words, func(word string) string { return word[:4] + "*" }),
		each("fuzzy-1", words, func(word string) string { return swap(word) + "~" }),
		each("fuzzy-2", words, func(word string) string { return swap(word) + "~2" }),
		each("proximity", phrases, with("~3")),
		each(stemClass, words, with("")),
		each("not", words, with(" -which")),
		each("brackets", words, func(word string) string { return "(" + word + " OR value) (used OR called)" }),
		each("ext", words, with(" ext:txt")),
		each("path", words, with(" path:doc")),
		each("group", words, with(" group:solo")),
		each("after", words, with(" after:2001-01-01")),
		each("suggestion", words, func(word string) string { return swap(word) + "q" }),
	}
}

func (r *run) operators(ctx context.Context) error {
	c, drawn, err := r.corpusWithQueries(ctx, prose)
	if err != nil {
		return err
	}
	classes := operatorClasses(drawn)
	// "peer-bench engine" can profile these.
	var file strings.Builder
	for _, c := range classes {
		for _, query := range c.queries {
			fmt.Fprintf(&file, "%s\t%s\n", c.name, query)
		}
	}
	if err := os.WriteFile(filepath.Join(r.Dir, c.name, fmt.Sprintf("operators-seed%d.tsv", r.Seed)), []byte(file.String()), 0o644); err != nil {
		return err
	}

	t := newTable(fmt.Sprintf("Operators on %s files, over HTTP with snippets, ms", c.name),
		"Operator", "Example", "Mean hits", "p50", "p99", "Target for p99", "Met")
	defer t.print(r.Out)
	return r.withPeers(func(cluster *testcluster.Cluster) error {
		p, err := startPeer(ctx, cluster, "solo", "--dir", c.files)
		if err != nil {
			return err
		}
		for _, c := range classes {
			p.parameters = fmt.Sprint("&stem=", c.name == stemClass)
			if _, _, err := askEach(ctx, p, c.queries); err != nil {
				return err
			}
			took, totals, err := askEach(ctx, p, c.queries)
			if err != nil {
				return err
			}
			hits := 0
			for _, total := range totals {
				hits += total
			}
			p99 := took.percentile(99)
			t.add(c.name, "`"+c.queries[0]+"`", figure(float64(hits)/float64(len(totals))),
				millis(took.percentile(50)), millis(p99), "≤ "+operatorTarget.String(), met(p99 <= operatorTarget))
		}
		return nil
	})
}
