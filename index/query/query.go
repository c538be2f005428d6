// Package query turns what a person typed into a tree for the index to match.
package query

import (
	"cmp"
	"iter"
	"slices"
	"strings"
	"time"
)

// Limits on one query. Past any of them, Parse refuses it.
const (
	MaxBytes      = 8192
	MaxWords      = 1024
	MaxDepth      = 32  // brackets and negations inside one another
	MaxExpansions = 32  // prefix and fuzzy words, and "a b"~N
	MaxSlop       = 100 // the N of "a b"~N
	MaxEdits      = 2   // the N of word~N
	MaxExpandable = 60  // characters in a prefix or fuzzy word
)

// Kind says what a Node matches.
type Kind uint8

// The kinds up to Forms match words; the rest combine or filter.
const (
	Phrase Kind = iota // its words in order, with at most Distance others between; one word is a phrase too
	Prefix             // a phrase whose last word is only the start of a word
	Fuzzy              // any word within Distance edits
	Forms              // any word with the same stem

	And
	Or
	Not

	Extension // the path ends in a dot and Value
	Path      // the path contains Value
	Group     // the group is called Value
	After     // changed at or after Time
	Before    // changed before Time
)

// HasWords reports whether nodes of this kind match words.
func (k Kind) HasWords() bool { return k <= Forms }

// A Node is one operator or operand. Nodes refer to one another by their
// number in Query.Nodes, so that a usual query is a single allocation.
type Node struct {
	Kind        Kind
	Distance    uint8
	First, Last int16  // its words are Query.Words[First:Last+1]
	Value       string // folded for Extension and Path; as typed otherwise
	child, next int16  // first operand, and the parent's next; none is -1
	offset      int16  // where Value stands in the query's text
}

// Time returns the moment that an After or Before node names.
func (n *Node) Time() time.Time {
	moment, _ := parseTime(n.Value) // Parse has checked it.
	return moment
}

// A Query is immutable, and safe to share.
type Query struct {
	Nodes []Node   // operands come before their operator
	Words []string // folded, in the order typed

	text      string
	stem      bool
	nodeSpace [5]Node
	wordSpace [5]string
}

// Root returns the number of the node that stands for the whole query.
func (q *Query) Root() int { return len(q.Nodes) - 1 }

// Operands yields the numbers of an And, Or or Not node's operands.
func (q *Query) Operands(node int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for n := q.Nodes[node].child; n >= 0 && yield(int(n)); n = q.Nodes[n].next {
		}
	}
}

// AllowsGroup reports whether a document of that group could match, going by
// the group: filters alone.
func (q *Query) AllowsGroup(name string) bool {
	canMatch, _ := q.outcomes(q.Root(), name)
	return canMatch
}

// NamesGroup reports whether a Group node names the given group.
func (n *Node) NamesGroup(name string) bool { return strings.EqualFold(n.Value, name) }

func (q *Query) outcomes(node int, group string) (canMatch, canFail bool) {
	switch n := &q.Nodes[node]; n.Kind {
	case Group:
		return n.NamesGroup(group), !n.NamesGroup(group)
	case Not:
		canFail, canMatch = q.outcomes(int(n.child), group)
	case And, Or:
		canMatch, canFail = n.Kind == And, n.Kind == Or
		for operand := range q.Operands(node) {
			match, fail := q.outcomes(operand, group)
			if n.Kind == And {
				canMatch, canFail = canMatch && match, canFail || fail
			} else {
				canMatch, canFail = canMatch || match, canFail && fail
			}
		}
	default:
		return true, true
	}
	return canMatch, canFail
}

// Wanted appends the numbers of the word nodes that count in a document's
// favour, which are those not negated, in the order typed.
func (q *Query) Wanted(dst []int) []int { return q.wanted(dst, q.Root(), true) }

func (q *Query) wanted(dst []int, node int, positive bool) []int {
	kind := q.Nodes[node].Kind
	if kind.HasWords() && positive {
		return append(dst, node)
	}
	for operand := range q.Operands(node) {
		dst = q.wanted(dst, operand, positive != (kind == Not))
	}
	return dst
}

// Compare orders word nodes. Those that match the same words are equal.
func (q *Query) Compare(a, b int) int {
	x, y := &q.Nodes[a], &q.Nodes[b]
	return cmp.Or(cmp.Compare(x.Kind, y.Kind), cmp.Compare(x.Distance, y.Distance), slices.Compare(q.Words[x.First:x.Last+1], q.Words[y.First:y.Last+1]))
}

// PlainWords returns the numbers, in Words, of the wanted words that are meant
// as spelt: those for which another spelling is worth suggesting.
func (q *Query) PlainWords() []int {
	var words []int
	for _, node := range q.Wanted(nil) {
		if n := &q.Nodes[node]; n.Kind == Phrase || n.Kind == Forms {
			for word := n.First; word <= n.Last; word++ {
				words = append(words, int(word))
			}
		}
	}
	return words
}
