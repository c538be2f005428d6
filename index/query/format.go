package query

import (
	"strconv"
	"strings"
	"unicode"

	"peersearch/index/text"
)

// String returns the query as it was understood: phrases quoted, and brackets
// wherever AND and OR meet. It parses back to the same query.
func (q *Query) String() string {
	var out strings.Builder
	q.format(&out, q.Root(), false)
	return out.String()
}

func (q *Query) format(out *strings.Builder, node int, nested bool) {
	n := &q.Nodes[node]
	switch n.Kind {
	case And, Or:
		if nested {
			out.WriteByte('(')
			defer out.WriteByte(')')
		}
		for operand := range q.Operands(node) {
			q.format(out, operand, true)
			if q.Nodes[operand].next < 0 {
				break
			}
			out.WriteByte(' ')
			if n.Kind == Or {
				out.WriteString("OR ")
			}
		}
	case Not:
		out.WriteByte('-')
		q.format(out, int(n.child), true)
	case Phrase, Prefix, Fuzzy, Forms:
		q.formatWords(out, n)
	default:
		out.WriteString(filterNames[n.Kind-Extension] + ":")
		writeQuoted(out, n.Value, strings.ContainsFunc(n.Value, func(r rune) bool { return unicode.IsSpace(r) || r == '(' || r == ')' }))
	}
}

func (q *Query) formatWords(out *strings.Builder, n *Node) {
	quoted := n.First != n.Last || n.Kind == Phrase && (q.stem || isOperator(n.Value))
	writeQuoted(out, strings.Join(strings.Fields(n.Value), " "), quoted)
	switch {
	case n.Kind == Prefix:
		out.WriteByte('*')
	case n.Kind == Fuzzy && n.Distance == 1:
		out.WriteByte('~')
	case n.Distance > 0:
		out.WriteString("~" + strconv.Itoa(int(n.Distance)))
	}
}

func writeQuoted(out *strings.Builder, s string, quoted bool) {
	if quoted {
		s = `"` + s + `"`
	}
	out.WriteString(s)
}

// Respell returns the query as typed, with each of its PlainWords that is a
// key of spellings replaced by the value.
func (q *Query) Respell(spellings map[string]string) string {
	var out strings.Builder
	copied := 0
	for _, node := range q.Wanted(nil) {
		n := &q.Nodes[node]
		if n.Kind != Phrase && n.Kind != Forms {
			continue
		}
		typed, start, end := []byte(n.Value), 0, 0
		for _, word := range q.Words[n.First : n.Last+1] {
			start, end = text.Next(typed, end)
			if spelling, ok := spellings[word]; ok {
				out.WriteString(q.text[copied:int(n.offset)+start] + spelling)
				copied = int(n.offset) + end
			}
		}
	}
	return out.String() + q.text[copied:]
}
