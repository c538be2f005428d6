package index

import (
	"bytes"
	"slices"
	"strings"

	"peersearch/index/internal/kernel"
	"peersearch/index/query"
	"peersearch/index/text"
)

// A builder gathers new documents as a stream of numbered spellings, and is
// the source of their segment once inverted.
type builder struct {
	table      docTable
	vocabulary vocabulary
	stream     []uint32 // the spelling at each position
	order      []uint64 // for each document, when the batch was given it
	marks      []mark
	spans      [spanBatch]text.Span

	sorted, spare []keyed
	wordOf        []uint32 // by spelling; 0 is the gap, and words count from 1
	words         wordList // in order
	wordCounts    []uint32
	codeOf        []uint16 // by word
	inverter      inverter
	writer        writer
}

func newBuilder(l *limits) *builder {
	b := &builder{writer: writer{limits: l, draft: true}}
	b.reset()
	return b
}

func (b *builder) reset() {
	b.table.reset()
	b.vocabulary.reset()
	b.stream, b.order = zeroed(b.stream, docAlignment), nil
}

func (b *builder) add(entry Entry, content []byte, order uint64) {
	b.marks = b.marks[:0]
	textWords := b.addWords(content)
	marks := b.marks
	b.stream = append(b.stream, 0)
	nameWords := b.addWords([]byte(entry.Path[strings.LastIndexByte(entry.Path, '/')+1:]))

	b.table.add(docRow{
		id: entry.ID, seconds: entry.Modified.Unix(), nanoseconds: uint32(entry.Modified.Nanosecond()),
		textWords: textWords, textBytes: uint32(len(content)),
	}, textWords+nameWords, []byte(entry.Path), []byte(query.FoldPath(entry.Path)), marks)
	b.stream = append(b.stream, make([]uint32, int(b.table.positions())-len(b.stream))...)
	b.order = append(b.order, order)
}

// addWords appends content's words to the stream, and their marks to marks.
func (b *builder) addWords(content []byte) (count uint32) {
	last := mark{0, 1}
	for from := 0; ; {
		spans := text.Split(content, from, b.spans[:])
		if len(spans) == 0 {
			return count
		}
		b.makeRoom(len(spans), (len(content)-from)/4)
		start := len(b.stream)
		b.stream = b.stream[:start+len(spans)]
		b.vocabulary.numberAll(content, spans, b.stream[start:])
		for i := int(-count % markSpacing); i < len(spans); i += markSpacing {
			if count+uint32(i) > 0 {
				last = mark{spans[i].Start, last.line + countLines(content[last.offset:spans[i].Start])}
				b.marks = append(b.marks, last)
			}
		}
		count += uint32(len(spans))
		from = int(spans[len(spans)-1].End)
	}
}

// makeRoom grows the stream in few steps, since append's many would each leave
// a copy behind. Pages that stay unused cost nothing.
func (b *builder) makeRoom(words, expected int) {
	const spare = 64 // for gaps
	switch full := b.writer.limits.builderPositions; {
	case len(b.stream)+words+spare <= cap(b.stream):
	case len(b.stream) > full/16:
		b.stream = slices.Grow(b.stream, words+spare+expected+max(full+full/8-len(b.stream), 0))
	default:
		b.stream = slices.Grow(b.stream, words+spare+len(b.stream))
	}
}

// countLines counts line ends of all three conventions.
func countLines(content []byte) uint32 {
	lines := bytes.Count(content, []byte("\n"))
	if bytes.IndexByte(content, '\r') >= 0 {
		lines += bytes.Count(content, []byte("\r")) - bytes.Count(content, []byte("\r\n"))
	}
	return uint32(lines)
}

// invert sorts the words, joins spellings that fold alike, and groups the
// positions by word.
func (b *builder) invert() {
	folded := &b.vocabulary.folded
	b.sorted, b.spare = resize(b.sorted, len(folded.ends)-1), resize(b.spare, len(folded.ends))
	for i := range b.sorted {
		b.sorted[i].value = uint32(i + 1)
	}
	folded.sortWords(b.sorted, b.spare, 0)
	b.wordOf, b.words = zeroed(b.wordOf, len(folded.ends)), wordList{b.words.bytes[:0], b.words.ends[:0]}
	var previous []byte
	for i, item := range b.sorted {
		if ahead := i + 8; ahead < len(b.sorted) {
			kernel.Prefetch(folded.at(b.sorted[ahead].value), 1)
		}
		if word := folded.at(item.value); i == 0 || !bytes.Equal(word, previous) {
			b.words.bytes, previous = append(b.words.bytes, word...), word
			b.words.ends = append(b.words.ends, uint32(len(b.words.bytes)))
		}
		b.wordOf[item.value] = uint32(len(b.words.ends))
	}

	b.inverter.reset(len(b.words.ends) + 1)
	stream, wordOf := b.stream, b.wordOf
	for i, spelling := range stream {
		stream[i] = wordOf[spelling]
	}
	b.inverter.count(stream)
	b.wordCounts = append(b.wordCounts[:0], b.inverter.ends[1:]...)
	b.inverter.allocate()
	b.inverter.placeInOrder(stream)
}

func (b *builder) documents() *docTable { return &b.table }
func (b *builder) counts() []uint32     { return b.wordCounts }

func (b *builder) spell(forward, codes []uint16) {
	b.codeOf = append(append(b.codeOf[:0], gapCode), codes...)
	codeOf := b.codeOf
	for position, word := range b.stream {
		forward[position] = codeOf[word]
	}
}

func (b *builder) word(number int) ([]byte, []uint32) {
	return b.words.at(uint32(number)), b.inverter.positionsOf(number + 1)
}
