package index

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"math/bits"
	"time"

	"github.com/zeebo/xxh3"

	"peersearch/index/internal/kernel"
)

// An ID names one document. The caller chooses it, and must choose another
// whenever the path or the text changes.
type ID [16]byte

// String returns the ID in hexadecimal.
func (id ID) String() string { return hex.EncodeToString(id[:]) }

// ParseID is the inverse of ID.String.
func ParseID(s string) (ID, error) {
	raw, err := hex.DecodeString(s)
	if err != nil || len(raw) != len(ID{}) {
		return ID{}, fmt.Errorf("%q is not a document id: an id has %d hexadecimal digits", s, 2*len(ID{}))
	}
	return ID(raw), nil
}

// An Entry is what the index knows of a document besides its words.
type Entry struct {
	ID       ID
	Path     string // with forward slashes; the last element is searched with the text
	Modified time.Time
}

const (
	docAlignment = kernel.DocAlignment
	// markSpacing is how many words lie between two marks.
	markSpacing = 128
)

// A docTable describes a segment's documents, numbered from 0.
//
// Positions number the words of the whole segment. Each document has its
// text's words, a gap, its name's words, and at least one more gap.
type docTable struct {
	rows        []docRow
	starts      []uint32 // first position; one more at the end
	lengths     []uint32 // words in text and name
	paths       []byte
	foldedPaths []byte // as filters compare them, each followed by a NUL
	marks       []mark // see marksOf
}

type docRow struct {
	id                 ID
	seconds            int64
	nanoseconds        uint32
	textWords          uint32
	textBytes          uint32
	pathEnd, foldedEnd uint32
	_                  uint32
}

// A mark says where in the text one word starts, so that a snippet need not
// read what comes before.
type mark struct{ offset, line uint32 }

func (t *docTable) reset() {
	*t = docTable{t.rows[:0], append(t.starts[:0], docAlignment), t.lengths[:0], t.paths[:0], t.foldedPaths[:0], t.marks[:0]}
}

// add appends a document. marks[i] is for word (i+1)*markSpacing.
func (t *docTable) add(row docRow, length uint32, path, foldedPath []byte, marks []mark) {
	t.paths = append(t.paths, path...)
	t.foldedPaths = append(append(t.foldedPaths, foldedPath...), 0)
	row.pathEnd, row.foldedEnd = uint32(len(t.paths)), uint32(len(t.foldedPaths))

	start := t.positions()
	end := (start + length + 2 + docAlignment - 1) &^ (docAlignment - 1)
	t.rows, t.starts, t.lengths = append(t.rows, row), append(t.starts, end), append(t.lengths, length)
	slots := int(end/markSpacing) + 1
	t.marks = append(t.marks, make([]mark, slots-len(t.marks))...)
	copy(t.marks[start/markSpacing+1:], marks)
}

func (t *docTable) positions() uint32 { return t.starts[len(t.rows)] }

// marksOf returns a document's marks, in the form that add takes. No document
// has more of them than it spans multiples of markSpacing, so they need no
// table of offsets.
func (t *docTable) marksOf(doc int) []mark {
	count := (max(t.rows[doc].textWords, 1) - 1) / markSpacing
	return t.marks[t.starts[doc]/markSpacing+1:][:count]
}

// prefetchRow starts fetching a document's row, and the one that says where its path starts.
func (t *docTable) prefetchRow(doc int) { kernel.Prefetch(t.rows[max(doc-1, 0):], 2) }

func (t *docTable) path(doc int) []byte {
	if doc == 0 {
		return t.paths[:t.rows[0].pathEnd]
	}
	return t.paths[t.rows[doc-1].pathEnd:t.rows[doc].pathEnd]
}

func (t *docTable) foldedPath(doc int) []byte {
	if doc == 0 {
		return t.foldedPaths[:t.rows[0].foldedEnd-1]
	}
	return t.foldedPaths[t.rows[doc-1].foldedEnd : t.rows[doc].foldedEnd-1]
}

func (t *docTable) modified(doc int) time.Time {
	return time.Unix(t.rows[doc].seconds, int64(t.rows[doc].nanoseconds))
}

func (t *docTable) entry(doc int) Entry {
	return Entry{t.rows[doc].id, string(t.path(doc)), t.modified(doc)}
}

// wordCount is the sum of the lengths.
func (t *docTable) wordCount() (words int64) {
	for _, length := range t.lengths {
		words += int64(length)
	}
	return words
}

// docsByID is a hash table, with linear probing, of document numbers + 1.
func (t *docTable) docsByID() []uint32 {
	slots := make([]uint32, 2<<bits.Len(uint(len(t.rows))))
	for doc := range t.rows {
		at := hashID(t.rows[doc].id)
		for slots[at&(len(slots)-1)] != 0 {
			at++
		}
		slots[at&(len(slots)-1)] = uint32(doc + 1)
	}
	return slots
}

func hashID(id ID) int { return int(xxh3.Hash(id[:]) >> 34) }

func compareIDs(a, b *ID) int { return bytes.Compare(a[:], b[:]) }
