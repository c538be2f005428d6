package chaos

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"peersearch/search"
)

// No word of the vocabulary is in a file's name, which would match too.
var vocabulary = strings.Fields(`force majeure 2024 draft late fee lease rent term notice
	party waiver breach remedy clause deposit tenant repair`)

// A question is a query and, written without the product's code, what it matches.
type question struct {
	text    string
	matches func(words []string) bool
}

// questions has at most 64 entries, so that a version's matches fit one word.
var questions = func() (all []question) {
	has := slices.Contains[[]string]
	for i := range 9 {
		a, b, c := vocabulary[2*i], vocabulary[2*i+1], vocabulary[(2*i+5)%len(vocabulary)]
		all = append(all,
			question{a, func(w []string) bool { return has(w, a) }},
			question{b + " " + c, func(w []string) bool { return has(w, b) && has(w, c) }},
			question{b + " -" + c, func(w []string) bool { return has(w, b) && !has(w, c) }},
			question{fmt.Sprintf(`"%s %s"`, a, b), func(w []string) bool { return hasPhrase(w, a, b) }},
			question{fmt.Sprintf(`"%s %s" OR %s`, a, b, c), func(w []string) bool { return hasPhrase(w, a, b) || has(w, c) }},
		)
	}
	return append(all, question{"rem*", func(w []string) bool { return has(w, "remedy") }})
}()

func hasPhrase(words []string, a, b string) bool {
	for i := 1; i < len(words); i++ {
		if words[i-1] == a && words[i] == b {
			return true
		}
	}
	return false
}

func matchesOf(text string) (mask uint64) {
	words := strings.Fields(text)
	for i, q := range questions {
		if q.matches(words) {
			mask |= 1 << i
		}
	}
	return mask
}

// randomText is short enough to be one snippet, so that a hit shows which version it is.
func randomText(rng *rand.Rand, serial int) string {
	pair := 2 * rng.IntN(len(vocabulary)/2)
	words := []string{vocabulary[pair], vocabulary[pair+1], fmt.Sprint("v", serial)}
	for range rng.IntN(3) {
		words = slices.Insert(words, rng.IntN(len(words)), vocabulary[rng.IntN(len(vocabulary))])
	}
	return strings.Join(words, " ")
}

// An inquiry is a question as it is put to a peer.
type inquiry struct {
	question int
	// group, if set, is a group: filter.
	group             string
	limit             int
	count, noSnippets bool
}

func randomInquiry(rng *rand.Rand, group string) inquiry {
	in := inquiry{question: rng.IntN(len(questions)), group: group}
	switch rng.IntN(5) {
	case 0:
		in.count = true
	case 1:
		in.noSnippets = true
	case 2:
		in.limit = 5
	}
	return in
}

func (in inquiry) request() search.Request {
	req := search.Request{Query: questions[in.question].text, Limit: in.limit, CountOnly: in.count, NoSnippets: in.noSnippets}
	if in.group != "" {
		req.Query += " group:" + in.group
	}
	return req
}

func (in inquiry) covers(s slice) bool { return in.group == "" || in.group == s.group }
