package query

import (
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
	"unsafe"

	"peersearch/index/text"
)

// filterNames is in the order of the filter kinds.
var filterNames = [...]string{"ext", "path", "group", "after", "before"}

// cutFilter splits "ext:pdf" into its kind and the text after the colon.
func cutFilter(s string) (kind Kind, rest string, ok bool) {
	for i, name := range &filterNames {
		if len(s) > len(name) && s[len(name)] == ':' && strings.EqualFold(s[:len(name)], name) {
			return Extension + Kind(i), s[len(name)+1:], true
		}
	}
	return 0, s, false
}

// leaf reads a filter, a quoted phrase or one typed word.
func (p *parser) leaf() int {
	at := p.at
	kind, rest, isFilter := cutFilter(p.text[at:])
	p.at = len(p.text) - len(rest)
	start, end, quoted := p.token()
	switch {
	case p.err != nil:
		return none
	case isFilter:
		return p.filter(kind, at, p.text[start:end])
	case quoted:
		return p.quotedWords(at, start, end)
	}
	return p.bareWords(start, end)
}

// token reads up to the closing quote, or else to the end of a typed word.
// Brackets that open inside a word belong to it, as in printf(x).
func (p *parser) token() (start, end int, quoted bool) {
	if r, size := utf8.DecodeRuneInString(p.text[p.at:]); isQuote(r) {
		start = p.at + size
		length := strings.IndexFunc(p.text[start:], isQuote)
		if length < 0 {
			p.fail(p.at, "this quote is never closed")
			return 0, 0, true
		}
		_, size = utf8.DecodeRuneInString(p.text[start+length:])
		p.at = start + length + size
		return start, start + length, true
	}
	start, p.at = p.at, p.at+wordLength(p.text[p.at:])
	return start, p.at, false
}

func wordLength(s string) int {
	open := 0
	for i, r := range s {
		switch {
		case r >= '0' && r <= 'z':
		case r == '(':
			open++
		case r == ')' && open > 0:
			open--
		case r == ')' || unicode.IsSpace(r) || isQuote(r):
			return i
		}
	}
	return len(s)
}

func (p *parser) filter(kind Kind, at int, value string) int {
	name := filterNames[kind-Extension]
	switch kind {
	case Extension:
		value = strings.TrimLeft(FoldPath(value), "*.")
	case Path:
		value = FoldPath(value)
	case After, Before:
		if _, ok := parseTime(value); !ok {
			return p.fail(at, name+": needs a date such as 2024-01-31")
		}
	}
	if value == "" {
		return p.fail(at, name+": needs a value straight after the colon")
	}
	return p.add(Node{Kind: kind, Value: value})
}

// FoldPath returns a path as ext: and path: compare it: folded like words,
// with either slash. It holds no NUL, which is left free to delimit paths.
func FoldPath(path string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\\':
			return '/'
		case r == 0 || isQuote(r):
			return '\''
		}
		return r
	}, string(text.Fold(nil, []byte(path))))
}

// parseTime takes dates as UTC, so that every peer reads a query alike.
func parseTime(s string) (time.Time, bool) {
	for _, layout := range [...]string{time.DateOnly, time.RFC3339, "2006-01", "2006"} {
		if moment, err := time.Parse(layout, s); err == nil {
			return moment, true
		}
	}
	return time.Time{}, false
}

func (p *parser) quotedWords(at, start, end int) int {
	node := p.words(start, end)
	if node == none {
		return p.fail(at, "these quotes hold no words")
	}
	at = p.at
	if at == len(p.text) || p.text[at] != '*' && p.text[at] != '~' {
		return node
	}
	p.at += wordLength(p.text[at:])
	suffix := p.text[at:p.at]
	if suffix == "*" {
		return p.expand(node, Prefix, at)
	}
	slop, err := strconv.ParseUint(strings.TrimPrefix(suffix, "~"), 10, 8)
	if err != nil || slop > MaxSlop {
		return p.fail(at, fmt.Sprintf(`a phrase can be followed by * or by ~ and a number up to %d, as in "late fee"~3`, MaxSlop))
	}
	if n := &p.Nodes[node]; n.First != n.Last {
		n.Distance = uint8(slop)
		return p.costly(node, at)
	}
	return node
}

func (p *parser) bareWords(start, end int) int {
	typed := p.text[start:end]
	if tilde := strings.LastIndexByte(typed, '~'); tilde > 0 && strings.Trim(typed[tilde+1:], "0123456789") == "" {
		return p.fuzzyWord(start, start+tilde, end)
	}
	stem := strings.TrimRight(typed, "*")
	node := p.words(start, start+len(stem))
	if node == none {
		return none
	}
	n := &p.Nodes[node]
	switch {
	case stem == typed:
		if p.stem && n.First == n.Last && !isOperator(n.Value) {
			n.Kind = Forms
		}
	case typed[0] == '*': // *bold*, as pasted from Markdown
	case int(n.offset)+len(n.Value) == start+len(stem): // 3.8.* has no word to complete
		return p.expand(node, Prefix, start)
	}
	return node
}

func (p *parser) fuzzyWord(start, tilde, end int) int {
	node := p.words(start, tilde)
	if node == none {
		return none
	}
	if p.Nodes[node].First != p.Nodes[node].Last {
		return p.fail(tilde, `~ follows a single word; for words near one another write "a b"~3`)
	}
	edits := uint64(1)
	if digits := p.text[tilde+1 : end]; digits != "" {
		edits, _ = strconv.ParseUint(digits, 10, 8) // Too large a number comes back as 255.
	}
	switch {
	case edits > MaxEdits:
		return p.fail(tilde, fmt.Sprintf("~ allows at most %d edits", MaxEdits))
	case edits == 0:
		return node
	}
	p.Nodes[node].Distance = uint8(edits)
	return p.expand(node, Fuzzy, start)
}

func (p *parser) expand(node int, kind Kind, at int) int {
	if word := p.Words[p.Nodes[node].Last]; utf8.RuneCountInString(word) > MaxExpandable || len(word) > text.KeptPrefix {
		return p.fail(at, fmt.Sprintf("a word before * or ~ can have at most %d characters", MaxExpandable))
	}
	p.Nodes[node].Kind = kind
	return p.costly(node, at)
}

// costly counts a node that can take as long as a scan of the index.
func (p *parser) costly(node, at int) int {
	if p.expansions++; p.expansions > MaxExpansions {
		return p.fail(at, fmt.Sprintf("a query can have at most %d words and phrases with * or ~", MaxExpansions))
	}
	return node
}

// words adds a Phrase of the words in a range of the text, if it has any.
func (p *parser) words(from, to int) int {
	typed := unsafe.Slice(unsafe.StringData(p.text), to) // only read
	first, firstStart := len(p.Words), 0
	var space [64]byte
	for {
		start, end := text.Next(typed, from)
		if start == end {
			break
		}
		if len(p.Words) == MaxWords {
			return p.fail(start, fmt.Sprintf("the query has more than %d words", MaxWords))
		}
		if len(p.Words) == first {
			firstStart = start
		}
		word := p.text[start:end]
		if folded := text.Word(space[:0], typed[start:end]); string(folded) != word {
			word = string(folded)
		}
		p.Words = append(p.Words, word)
		from = end
	}
	if len(p.Words) == first {
		return none
	}
	return p.add(Node{Kind: Phrase, First: int16(first), Last: int16(len(p.Words) - 1), Value: p.text[firstStart:from], offset: int16(firstStart)})
}
