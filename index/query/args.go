package query

import (
	"slices"
	"strings"
	"unicode"
)

// FromArgs rebuilds a query from shell arguments, whose quotes the shell has
// eaten: one with spaces and no double quote is a phrase, or a value after a
// leading sign or filter. It also reports whether such a phrase looks as if it
// was meant as an expression.
func FromArgs(args []string) (text string, looksLikeExpression bool) {
	parts := make([]string, len(args))
	for i, arg := range args {
		parts[i] = arg
		if !strings.ContainsFunc(arg, unicode.IsSpace) || strings.ContainsFunc(arg, isQuote) {
			continue
		}
		value := arg
		if len(arg) > 1 && (arg[0] == '-' || arg[0] == '+') && !unicode.IsSpace(rune(arg[1])) {
			value = arg[1:]
		}
		_, value, _ = cutFilter(value)
		parts[i] = arg[:len(arg)-len(value)] + `"` + value + `"`
		looksLikeExpression = looksLikeExpression || slices.ContainsFunc(strings.Fields(value), isSyntax)
	}
	return strings.Join(parts, " "), looksLikeExpression
}

func isSyntax(word string) bool {
	_, _, isFilter := cutFilter(word)
	return isFilter || isOperator(word) ||
		len(word) > 1 && (strings.ContainsAny(word[:1], "+-") || strings.HasSuffix(word, "*") || strings.Contains(word[1:], "~"))
}
