package index

import (
	"cmp"
	"slices"
	"unicode/utf8"

	"peersearch/index/internal/kernel"
	"peersearch/index/query"
	"peersearch/index/text"
)

// A nearness finds the words within a few edits of one word. An edit inserts,
// deletes or replaces a character, or swaps two neighbours.
type nearness struct {
	edits  int
	goal   uint64                // the bit for the whole word
	ascii  [utf8.RuneSelf]uint64 // for each character, bit i+1 if it is the word's i-th
	others map[rune]uint64
}

// A nearState has, for each number of edits, bit i set if what was read so far
// can be turned into the word's first i characters.
type nearState struct {
	reached [query.MaxEdits + 1]uint64
	swapped [query.MaxEdits + 1]uint64 // reached if the next character completes a swap
}

func newNearness(word string, edits int) *nearness {
	n := &nearness{edits: edits, goal: 1, others: map[rune]uint64{}}
	for _, r := range word {
		n.goal <<= 1
		if r < utf8.RuneSelf {
			n.ascii[r] |= n.goal
		} else {
			n.others[r] |= n.goal
		}
	}
	return n
}

// step reads a character found at the given places, and reports whether any
// word can still be near.
func (n *nearness) step(from, to *nearState, places uint64) bool {
	within := n.goal<<1 - 1
	to.reached[0] = from.reached[0] << 1 & places
	for e := 1; e <= n.edits; e++ {
		fewer := from.reached[e-1]
		to.reached[e] = (from.reached[e]<<1&places | fewer | fewer<<1 | to.reached[e-1]<<1 | from.swapped[e]&(places<<1)) & within
		to.swapped[e] = fewer << 2 & places
	}
	return to.reached[n.edits] != 0
}

// walk reads the sorted dictionary as a trie: neighbours share the work for
// their common start, and a hopeless start skips every word that has it.
func (n *nearness) walk(d *dictionary, found func(number, edits int)) {
	var states [text.MaxWord + 1]nearState // by bytes read
	for e := range n.edits + 1 {
		states[0].reached[e] = 1<<(e+1) - 1
	}
	for number := 0; number < d.size(); {
		word, depth := d.word(number), int(d.overlaps[number])
		for depth > 0 && depth < len(word) && !utf8.RuneStart(word[depth]) {
			depth--
		}
		alive := true
		for alive && depth < len(word) {
			places, size := n.ascii[word[depth]%utf8.RuneSelf], 1
			if word[depth] >= utf8.RuneSelf {
				var r rune
				r, size = utf8.DecodeRune(word[depth:])
				places = n.others[r]
			}
			alive = n.step(&states[depth], &states[depth+size], places)
			depth += size
		}
		if state := &states[depth]; alive && state.reached[n.edits]&n.goal != 0 {
			found(number, slices.IndexFunc(state.reached[:], func(reached uint64) bool { return reached&n.goal != 0 }))
		}
		if number++; !alive {
			number += kernel.CountLeading(d.overlaps[number:], uint8(depth))
		}
	}
}

// A Spelling is a word of the index that is near another.
type Spelling struct {
	Word      string
	Edits     int
	Documents int64
}

// Spellings returns the nearest words to a folded word, if any is near enough
// to be what was meant.
func (s *Snapshot) Spellings(word string) []Spelling {
	length := utf8.RuneCountInString(word)
	if length > query.MaxExpandable {
		return nil
	}
	var spellings []Spelling
	for edits := 1; edits <= query.MaxEdits && 2*edits < length && spellings == nil; edits++ {
		near := newNearness(word, edits)
		for i := range s.parts {
			p := &s.parts[i]
			near.walk(&p.dictionary, func(number, distance int) {
				if docs := p.holding(p.term(number)); docs > 0 && distance == edits {
					spellings = append(spellings, Spelling{string(p.word(number)), edits, int64(docs)})
				}
			})
		}
	}
	return spellings
}

// BestSpelling picks, from the Spellings of any number of indexes, the nearest
// word that most documents hold.
func BestSpelling(spellings []Spelling) (string, bool) {
	if len(spellings) == 0 {
		return "", false
	}
	documents := map[string]int64{}
	for _, s := range spellings {
		documents[s.Word] += s.Documents
	}
	return slices.MinFunc(spellings, func(a, b Spelling) int {
		return cmp.Or(cmp.Compare(a.Edits, b.Edits), cmp.Compare(documents[b.Word], documents[a.Word]), cmp.Compare(a.Word, b.Word))
	}).Word, true
}
