package store

import (
	"iter"
	"strings"

	"github.com/google/btree"
)

// Change turns one state of a manifest into the next.
type Change struct {
	Header Header `cbor:"1,keyasint"`
	Remove Rows   `cbor:"2,keyasint,omitempty"` // applied first; only Path and Folder count
	Put    Rows   `cbor:"3,keyasint,omitempty"`
}

// Manifest is one state of an owner's list of files. It is immutable, and
// shares most of its memory with the state before it.
type Manifest struct {
	Header
	Serials Serials // of all rows
	Noted   int     // rows with a Note

	rows *btree.BTreeG[string]
	size int // of the packed rows
}

// NewManifest returns a manifest with no rows.
func NewManifest(header Header) *Manifest {
	return &Manifest{Header: header, rows: btree.NewOrderedG[string](32)}
}

// Len is the number of rows.
func (m *Manifest) Len() int { return m.rows.Len() }

// Get finds the row of one file.
func (m *Manifest) Get(path string, folder uint32) (Row, bool) {
	if packed, ok := m.find(rowKey(path, folder)); ok {
		return unpack(packed), true
	}
	return Row{}, false
}

func (m *Manifest) find(key string) (packed string, ok bool) {
	m.rows.AscendGreaterOrEqual(key, func(first string) bool {
		packed, ok = first, strings.HasPrefix(first, key)
		return false
	})
	return packed, ok
}

// All yields every row, in order of path.
func (m *Manifest) All() iter.Seq[Row] { return m.Under("") }

// At yields the rows with this path, one for each folder that has it.
func (m *Manifest) At(path string) iter.Seq[Row] { return m.Under(path + "\x00") }

// Under yields the rows whose path starts with prefix, in order.
func (m *Manifest) Under(prefix string) iter.Seq[Row] {
	return func(yield func(Row) bool) {
		m.rows.AscendGreaterOrEqual(prefix, func(packed string) bool {
			return strings.HasPrefix(packed, prefix) && yield(unpack(packed))
		})
	}
}

// Among yields the rows with the given serials whose path sorts after the
// given one, in order.
func (m *Manifest) Among(serials Serials, after string) iter.Seq[Row] {
	return func(yield func(Row) bool) {
		if serials.Empty() {
			return
		}
		m.rows.AscendGreaterOrEqual(after+"\x01", func(packed string) bool {
			return !serials.Has(serialOf(packed)) || yield(unpack(packed))
		})
	}
}
