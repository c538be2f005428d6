package query

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Options change how a query is read.
type Options struct {
	// Stem lets unquoted words match their other forms.
	Stem bool
}

// An Error says what is wrong with a query, and where.
type Error struct {
	Offset  int // in bytes
	Message string
}

func (e *Error) Error() string { return e.Message }

// none stands for an operand with no words, such as a lone "-", and for any
// operand once the parser has failed.
const none = -1

// The grammar, loosest first:
//
//	all     = either { ["AND"] either }
//	either  = operand { "OR" operand }
//	operand = ("-" | "+" | "NOT") operand | "(" all ")" | filter | words
type parser struct {
	*Query
	at         int
	depth      int
	expansions int
	err        *Error
}

// Parse reads a query. Its errors are of type *Error.
func Parse(text string, options Options) (*Query, error) {
	if len(text) > MaxBytes {
		return nil, &Error{MaxBytes, fmt.Sprintf("the query is longer than %d bytes", MaxBytes)}
	}
	q := &Query{text: text, stem: options.Stem}
	q.Nodes, q.Words = q.nodeSpace[:0], q.wordSpace[:0]
	p := parser{Query: q}
	root := p.all()
	if p.at < len(text) {
		p.fail(p.at, "this ) closes no bracket")
	}
	if root == none {
		p.fail(0, "the query has no words to search for")
	}
	if p.err != nil {
		return nil, p.err
	}
	return q, nil
}

// fail keeps the first error, and skips the rest of the text.
func (p *parser) fail(offset int, message string) int {
	if p.err == nil {
		p.err = &Error{offset, message}
	}
	p.at = len(p.text)
	return none
}

func (p *parser) add(n Node) int {
	n.child, n.next = none, none
	p.Nodes = append(p.Nodes, n)
	return len(p.Nodes) - 1
}

func (p *parser) addOperator(kind Kind, firstOperand int) int {
	node := p.add(Node{Kind: kind})
	p.Nodes[node].child = int16(firstOperand)
	return node
}

// A chain collects the operands of one operator.
type chain struct{ first, last int }

func (p *parser) link(c *chain, node int) {
	switch {
	case node == none:
		return
	case c.first == none:
		c.first = node
	default:
		p.Nodes[c.last].next = int16(node)
	}
	c.last = node
}

func (p *parser) join(c chain, kind Kind) int {
	if c.first == c.last {
		return c.first
	}
	return p.addOperator(kind, c.first)
}

func (p *parser) all() int {
	operands := chain{none, none}
	for !p.atEnd() {
		at := p.at
		explicit := p.accept("AND")
		node := p.either()
		if explicit && (node == none || operands.first == none) {
			return p.fail(at, `AND needs a word on each side; to search for the word itself, write "and"`)
		}
		p.link(&operands, node)
	}
	return p.join(operands, And)
}

func (p *parser) either() int {
	operands := chain{none, none}
	p.link(&operands, p.operand())
	for !p.atEnd() {
		at := p.at
		if !p.accept("OR") {
			break
		}
		node := p.operand()
		if node == none || operands.first == none {
			return p.fail(at, `OR needs a word on each side; to search for the word itself, write "or"`)
		}
		p.link(&operands, node)
	}
	return p.join(operands, Or)
}

func (p *parser) operand() int {
	if p.atEnd() || p.sees("OR") || p.sees("AND") {
		return none
	}
	if p.depth++; p.depth > MaxDepth {
		return p.fail(p.at, fmt.Sprintf("the query is nested more than %d deep", MaxDepth))
	}
	node := p.nestedOperand()
	p.depth--
	return node
}

func (p *parser) nestedOperand() int {
	at := p.at
	switch first := p.text[at]; {
	case p.accept("NOT"):
		if node := p.operand(); node != none {
			return p.negate(node)
		}
		return p.fail(at, `NOT needs a word after it; to search for the word itself, write "not"`)
	case first == '(':
		p.at++
		node := p.all()
		if p.at == len(p.text) {
			return p.fail(at, "this ( is never closed")
		}
		if node == none {
			return p.fail(at, "these brackets hold no words")
		}
		p.at++
		return node
	case first == '+' || first == '-':
		return p.signed()
	}
	return p.leaf()
}

// signed reads what follows a + or -. A sign counts only when it stands alone
// before its operand: "-" and "--force" negate nothing.
func (p *parser) signed() int {
	sign := p.text[p.at]
	next, size := utf8.DecodeRuneInString(p.text[p.at+1:])
	if size == 0 || unicode.IsSpace(next) || next == ')' || next == '-' || next == '+' {
		return p.leaf()
	}
	p.at++
	var node int
	if next == '(' {
		node = p.operand()
	} else {
		node = p.leaf()
	}
	if sign == '-' && node != none {
		return p.negate(node)
	}
	return node
}

func (p *parser) negate(node int) int {
	if p.Nodes[node].Kind == Not { // The two cancel out, and a Not directly follows its operand.
		p.Nodes = p.Nodes[:node]
		return node - 1
	}
	return p.addOperator(Not, node)
}

// atEnd skips white space, and reports the end of the text or of a bracket.
func (p *parser) atEnd() bool {
	for p.at < len(p.text) {
		r, size := utf8.DecodeRuneInString(p.text[p.at:])
		if !unicode.IsSpace(r) {
			return r == ')'
		}
		p.at += size
	}
	return true
}

func (p *parser) sees(operator string) bool {
	rest, ok := strings.CutPrefix(p.text[p.at:], operator)
	if !ok {
		return false
	}
	r, size := utf8.DecodeRuneInString(rest)
	return size == 0 || unicode.IsSpace(r) || r == '(' || r == ')' || isQuote(r)
}

func (p *parser) accept(operator string) bool {
	if !p.sees(operator) {
		return false
	}
	p.at += len(operator)
	return true
}

func isOperator(word string) bool { return word == "AND" || word == "OR" || word == "NOT" }

func isQuote(r rune) bool {
	return r == '"' || r >= utf8.RuneSelf && strings.ContainsRune("“”„‟«»＂", r)
}
