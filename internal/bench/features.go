package bench

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// feature is one thing that a user can ask for, as CLI arguments and as an API path.
type feature struct {
	name string
	args []string
	path string
	// mayRefuse allows a refusal at a stated limit. mustHit makes an empty answer an error.
	mayRefuse, mustHit bool
}

// sampleBytes is how much of a document words are drawn from.
const sampleBytes = 1 << 20

// sampleWords returns the words of the top hits for the input's common word: those of the
// longest in order, and the distinct ones of all. It also returns that document's id.
func sampleWords(ctx context.Context, p *peer, common string) (id string, inOrder, distinct []string, err error) {
	answer, err := p.search(ctx, common)
	if err != nil {
		return "", nil, nil, err
	}
	word := regexp.MustCompile(`\p{Han}|(?:[^\PL\p{Han}]|\d)+`)
	seen := map[string]bool{}
	for _, hit := range answer.Hits {
		shown := p.Run("show", hit.ID)
		if err := shown.Err(); err != nil {
			return "", nil, nil, err
		}
		words := word.FindAllString(strings.ToLower(shown.Stdout[:min(len(shown.Stdout), sampleBytes)]), -1)
		if len(words) > len(inOrder) {
			id, inOrder = hit.ID, words
		}
		for _, w := range words {
			if !seen[w] {
				seen[w] = true
				distinct = append(distinct, w)
			}
		}
	}
	if len(inOrder) < 10 {
		return "", nil, nil, fmt.Errorf("the %d hits for %q have too few words to draw queries from", answer.Total, common)
	}
	return id, inOrder, distinct, nil
}

// middle returns up to n words from the middle, away from headers and licences.
func middle(words []string, n int) []string {
	n = min(n, len(words))
	return words[(len(words)-n)/2:][:n]
}

func quoted(words []string) string { return `"` + strings.Join(words, " ") + `"` }

func featuresOf(ctx context.Context, p *peer, input wideInput) ([]feature, error) {
	id, words, distinct, err := sampleWords(ctx, p, input.common)
	if err != nil {
		return nil, err
	}
	common := input.common
	long := slices.MaxFunc(middle(words, 20), func(a, b string) int { return len(a) - len(b) })
	maybe := func(name, query, parameters string, flags ...string) feature {
		return feature{name: name, args: append([]string{"search", "--query", query}, flags...), path: searchPath(query) + parameters}
	}
	hits := func(name, query, parameters string, flags ...string) feature {
		f := maybe(name, query, parameters, flags...)
		f.mustHit = true
		return f
	}
	shortPrefix := maybe("`a*`", "a*", "")
	shortPrefix.mayRefuse = true
	return []feature{
		hits("A word", long, ""),
		hits("The commonest word", common, ""),
		hits("AND of 3", strings.Join(middle(words, 3), " "), ""),
		maybe("NOT", common+" -"+long, ""),
		hits("3-word phrase", quoted(middle(words, 3)), ""),
		hits("50-word phrase", quoted(middle(words, 50)), ""),
		maybe("One word 50 times, as a phrase", quoted(slices.Repeat([]string{common}, 50)), ""),
		hits("One word 50 times, as AND", strings.Repeat(common+" ", 50), ""),
		hits("100-term OR", strings.Join(middle(distinct, 100), " OR "), ""),
		shortPrefix,
		hits("Prefix", long+"*", ""),
		hits("Fuzzy, 2 edits", long+"~2", ""),
		hits("Proximity", quoted(middle(words, 3))+"~5", ""),
		maybe("Proximity of the commonest word", quoted([]string{common, common, common})+"~20", ""),
		hits("`--stem`", long, "&stem=true", "--stem"),
		hits("Filters", common+" group:solo after:2001-01-01 -ext:doc -path:zzzz", ""),
		maybe("No hits, with a suggestion", long+"qx", ""),
		hits("`--count` / `limit=1`", common, "&limit=1", "--count"),
		maybe("Page at offset 10,000", common, "&offset=10000", "--offset", "10000"),
		hits("`--limit 0` / `limit=1000`", common, "&limit=1000", "--limit", "0"),
		hits("`--files` / `facets`", common, "&facets=true", "--files"),
		{name: "`peer show` / one window of it", args: []string{"show", id}, path: "/api/documents/" + id},
		{name: "`peer status`", args: []string{"status"}, path: "/api/status"},
		{name: "`peer members`", args: []string{"members"}, path: "/api/members"},
	}, nil
}
