package index

import (
	"bytes"
	"math/rand/v2"
	"sort"
	"unsafe"

	"github.com/zeebo/xxh3"

	"peersearch/index/internal/kernel"
)

// A term leads to the documents and positions of a word or a pair of words.
// The zero term has none.
type term struct {
	record uint32 // half its offset in segment.records, plus 1 if frequencies are wide
	docs   uint32
	code   uint16
}

// maxRecords is how many bytes of records terms can point into.
const maxRecords = 1 << 33

func newTerm(offset uint64, wide bool, docs int, code uint16) term {
	return term{uint32(offset/2) + uint32(kernel.OneIf(wide)), uint32(docs), code}
}

func (t term) offset() int  { return 2 * int(t.record&^1) }
func (t term) isWide() bool { return t.record&1 != 0 }

// A dictionary holds a segment's words in byte order, for prefixes and near
// spellings, and in a hash table, where an exact word costs one cache miss.
type dictionary struct {
	seed     uint64
	slots    []slot   // linear probing
	slotOf   []uint32 // by the word's number
	wordEnds []uint32 // word i is words[wordEnds[i]:wordEnds[i+1]]
	words    []byte
	overlaps []uint8 // how many leading bytes each word shares with the one before
}

// A slot holds a term, and knows its word by 48 bits of a hash, whose other
// bits chose the place. The seed is random, and such that no two of the
// segment's words are confused; a word that the segment lacks is taken for
// one of them less than once in 10^13 lookups.
type slot struct {
	record, docs uint32
	tag          uint64 // the hash, then the code
}

func (s *slot) term() term { return term{s.record, s.docs, uint16(s.tag)} }

// A probe is where to start looking for a word, and the hash to look for.
type probe struct {
	home int
	hash uint64
}

func (d *dictionary) reset() {
	*d = dictionary{0, d.slots[:0], d.slotOf[:0], append(d.wordEnds[:0], 0), d.words[:0], d.overlaps[:0]}
}

func (d *dictionary) size() int { return len(d.overlaps) }

func (d *dictionary) word(number int) []byte {
	return d.words[d.wordEnds[number]:d.wordEnds[number+1]]
}

func (d *dictionary) term(number int) term { return d.slots[d.slotOf[number]].term() }

// terms returns a range of the terms. Their cache misses overlap here, as they
// would not amid other work.
func (d *dictionary) terms(first, end int) []term {
	terms := make([]term, end-first)
	for i := range terms {
		terms[i] = d.term(first + i)
	}
	return terms
}

// add appends a word that sorts after all the others.
func (d *dictionary) add(word []byte) {
	overlap := 0
	if d.size() > 0 {
		previous := d.word(d.size() - 1)
		for overlap < min(len(word), len(previous)) && word[overlap] == previous[overlap] {
			overlap++
		}
	}
	d.overlaps, d.words = append(d.overlaps, uint8(overlap)), append(d.words, word...)
	d.wordEnds = append(d.wordEnds, uint32(len(d.words)))
}

// fillSlots ends the adding, given each word's term.
func (d *dictionary) fillSlots(terms []term) {
	d.slotOf = resize(d.slotOf, len(terms))
	for collided := true; collided; {
		d.seed, d.slots, collided = rand.Uint64(), zeroed(d.slots, len(terms)*4/3+1), false
		var probes [32]probe
		for first := 0; first < len(terms); first += len(probes) {
			batch := terms[first:min(first+len(probes), len(terms))]
			for i := range batch {
				word := d.word(first + i)
				probes[i] = d.expect(unsafe.String(unsafe.SliceData(word), len(word)))
			}
			for i, t := range batch {
				at := d.find(probes[i])
				collided = collided || d.slots[at].docs != 0
				d.slots[at], d.slotOf[first+i] = slot{t.record, t.docs, probes[i].hash<<16 | uint64(t.code)}, uint32(at)
			}
		}
	}
}

// expect hashes a word, and starts fetching the slot that lookup will need.
func (d *dictionary) expect(word string) probe {
	hash := xxh3.HashString128Seed(word, d.seed)
	p := probe{int((hash.Hi >> 32) * uint64(len(d.slots)) >> 32), hash.Lo >> 16}
	kernel.Prefetch(d.slots[p.home:], 2)
	return p
}

// find returns the slot with a hash, or else the free one where it belongs.
func (d *dictionary) find(p probe) int {
	at := p.home
	for d.slots[at].tag>>16 != p.hash && d.slots[at].docs != 0 {
		if at++; at == len(d.slots) {
			at = 0
		}
	}
	return at
}

func (d *dictionary) lookup(p probe) term { return d.slots[d.find(p)].term() }

// withPrefix returns the range of the words that start with prefix.
func (d *dictionary) withPrefix(prefix string) (first, end int) {
	first = sort.Search(d.size(), func(i int) bool { return string(d.word(i)) >= prefix })
	wanted := []byte(prefix)
	return first, first + sort.Search(d.size()-first, func(i int) bool { return !bytes.HasPrefix(d.word(first+i), wanted) })
}
