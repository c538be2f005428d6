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
	record uint32 // offset in segment.records, which is even, plus 1 if frequencies are wide
	docs   uint16
	code   uint16
}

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

// A slot knows its word by a 64-bit hash. The seed is random, and such that no
// two of the segment's words collide; a word that the segment lacks is taken
// for one of them less than once in 10^18 lookups.
type slot struct {
	hash uint64
	term term
}

func (d *dictionary) reset() {
	*d = dictionary{0, d.slots[:0], d.slotOf[:0], append(d.wordEnds[:0], 0), d.words[:0], d.overlaps[:0]}
}

func (d *dictionary) size() int { return len(d.overlaps) }

func (d *dictionary) word(number int) []byte {
	return d.words[d.wordEnds[number]:d.wordEnds[number+1]]
}

func (d *dictionary) term(number int) term { return d.slots[d.slotOf[number]].term }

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
		var hashes [32]uint64
		for first := 0; first < len(terms); first += len(hashes) {
			batch := terms[first:min(first+len(hashes), len(terms))]
			for i := range batch {
				word := d.word(first + i)
				hashes[i] = d.expect(unsafe.String(unsafe.SliceData(word), len(word)))
			}
			for i, t := range batch {
				at := d.find(hashes[i])
				collided = collided || d.slots[at].term.docs != 0
				d.slots[at], d.slotOf[first+i] = slot{hashes[i], t}, uint32(at)
			}
		}
	}
}

func (d *dictionary) home(hash uint64) int { return int((hash >> 32) * uint64(len(d.slots)) >> 32) }

// expect returns a word's hash, and starts fetching the slot that lookup will need.
func (d *dictionary) expect(word string) uint64 {
	hash := xxh3.HashStringSeed(word, d.seed)
	kernel.Prefetch(d.slots[d.home(hash):], 2)
	return hash
}

// find returns the slot with a hash, or else the free one where it belongs.
func (d *dictionary) find(hash uint64) int {
	at := d.home(hash)
	for d.slots[at].hash != hash && d.slots[at].term.docs != 0 {
		if at++; at == len(d.slots) {
			at = 0
		}
	}
	return at
}

func (d *dictionary) lookup(hash uint64) term { return d.slots[d.find(hash)].term }

// withPrefix returns the range of the words that start with prefix.
func (d *dictionary) withPrefix(prefix string) (first, end int) {
	first = sort.Search(d.size(), func(i int) bool { return string(d.word(i)) >= prefix })
	wanted := []byte(prefix)
	return first, first + sort.Search(d.size()-first, func(i int) bool { return !bytes.HasPrefix(d.word(first+i), wanted) })
}
