package index

import (
	"bytes"
	"math/bits"
	"sort"

	"github.com/zeebo/xxh3"
)

// A term leads to the documents and positions of a word or a pair of words.
// The zero term has none.
type term struct {
	record uint32 // offset in segment.records
	docs   uint16
	code   uint16
}

// A dictionary holds a segment's words in byte order, for prefixes and near
// spellings, with a hash table for exact words.
type dictionary struct {
	terms    []term
	wordEnds []uint32 // word i is words[wordEnds[i]:wordEnds[i+1]]
	words    []byte
	overlaps []uint8  // how many leading bytes each word shares with the one before
	slots    []uint32 // linear probing; low bits are a word's number + 1, the rest are from its hash
}

func (d *dictionary) reset() {
	*d = dictionary{d.terms[:0], append(d.wordEnds[:0], 0), d.words[:0], d.overlaps[:0], d.slots[:0]}
}

func (d *dictionary) word(number int) []byte {
	return d.words[d.wordEnds[number]:d.wordEnds[number+1]]
}

// add appends a word that sorts after all the others.
func (d *dictionary) add(word []byte, t term) {
	overlap := 0
	if len(d.terms) > 0 {
		previous := d.word(len(d.terms) - 1)
		for overlap < min(len(word), len(previous)) && word[overlap] == previous[overlap] {
			overlap++
		}
	}
	d.terms, d.overlaps = append(d.terms, t), append(d.overlaps, uint8(overlap))
	d.words = append(d.words, word...)
	d.wordEnds = append(d.wordEnds, uint32(len(d.words)))
}

func (d *dictionary) fillSlots() {
	d.slots = zeroed(d.slots, len(d.terms)*3/2+1)
	for number := range d.terms {
		slot, tag, _ := d.locate(xxh3.Hash(d.word(number)))
		for d.slots[slot] != 0 {
			slot = d.nextSlot(slot)
		}
		d.slots[slot] = tag | uint32(number+1)
	}
}

func (d *dictionary) locate(hash uint64) (slot int, tag, numberMask uint32) {
	numberMask = 1<<bits.Len(uint(len(d.terms))) - 1
	return int((hash >> 32) * uint64(len(d.slots)) >> 32), uint32(hash) &^ numberMask, numberMask
}

func (d *dictionary) nextSlot(slot int) int {
	if slot+1 == len(d.slots) {
		return 0
	}
	return slot + 1
}

func hashWord(word string) uint64 { return xxh3.HashString(word) }

func (d *dictionary) lookup(word string, hash uint64) term {
	slot, tag, numberMask := d.locate(hash)
	for ; d.slots[slot] != 0; slot = d.nextSlot(slot) {
		if d.slots[slot]&^numberMask != tag {
			continue
		}
		if number := int(d.slots[slot]&numberMask) - 1; string(d.word(number)) == word {
			return d.terms[number]
		}
	}
	return term{}
}

// withPrefix returns the range of the words that start with prefix.
func (d *dictionary) withPrefix(prefix string) (first, end int) {
	first = sort.Search(len(d.terms), func(i int) bool { return string(d.word(i)) >= prefix })
	wanted := []byte(prefix)
	return first, first + sort.Search(len(d.terms)-first, func(i int) bool { return !bytes.HasPrefix(d.word(first+i), wanted) })
}
