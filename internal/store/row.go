package store

import (
	"encoding/binary"
	"errors"
	"strings"
)

// Hash identifies a file's content, together with whatever of its name
// affects extraction. It is zero for a file that was never read.
type Hash [16]byte

// Row is what an owner says about one file.
type Row struct {
	Path      string // relative to the folder, with slashes; may not be UTF-8
	Folder    uint32 // Folder.ID in the manifest's header
	Serial    uint64 // new whenever the row changes; never used twice by one owner
	Content   Hash
	Extractor uint16 // the version that produced the text or the verdict
	Modified  int64  // Unix nanoseconds
	HasText   bool   // false for a skipped file, which is found by its name alone
	Offline   bool   // the file could not be read again, and this is its last text
	Stamp     uint64 // how the owner tells that the file is unchanged
	Note      string // why the file, or a part of it, could not be read
}

// TextKey names the row's text.
func (r Row) TextKey() [16]byte {
	key := r.Content
	binary.BigEndian.PutUint16(key[:], binary.BigEndian.Uint16(key[:])^r.Extractor)
	return key
}

// A row is one string in memory, on disk and on the wire. Integers are
// big-endian, so that rows sort by path and then by folder.
//
//	path, 0, folder (4)                                     the key
//	serial (8), modified (8), extractor (2), flags (1), content (16)
//	stamp (8), note
const (
	folderSize = 4
	fixedSize  = 8 + 8 + 2 + 1 + 16 + 8

	flagHasText = 1
	flagOffline = 2
)

var errMalformedRow = errors.New("malformed manifest row")

func rowKey(path string, folder uint32) string {
	var id [folderSize]byte
	binary.BigEndian.PutUint32(id[:], folder)
	return path + "\x00" + string(id[:])
}

func (r Row) pack() string {
	var flags byte
	if r.HasText {
		flags |= flagHasText
	}
	if r.Offline {
		flags |= flagOffline
	}
	b := make([]byte, 0, 256)
	b = append(append(b, r.Path...), 0)
	b = binary.BigEndian.AppendUint32(b, r.Folder)
	b = binary.BigEndian.AppendUint64(b, r.Serial)
	b = binary.BigEndian.AppendUint64(b, uint64(r.Modified))
	b = binary.BigEndian.AppendUint16(b, r.Extractor)
	b = append(append(b, flags), r.Content[:]...)
	b = binary.BigEndian.AppendUint64(b, r.Stamp)
	return string(append(b, r.Note...))
}

func keySize(packed string) int { return strings.IndexByte(packed, 0) + 1 + folderSize }

func serialOf(packed string) uint64 {
	at := keySize(packed)
	return binary.BigEndian.Uint64([]byte(packed[at : at+8]))
}

// unpack does not allocate. It trusts packed to be wellFormed.
func unpack(packed string) Row {
	at := keySize(packed)
	var fixed [folderSize + fixedSize]byte
	copy(fixed[:], packed[at-folderSize:])
	return Row{
		Path:      packed[:at-folderSize-1],
		Folder:    binary.BigEndian.Uint32(fixed[0:]),
		Serial:    binary.BigEndian.Uint64(fixed[4:]),
		Modified:  int64(binary.BigEndian.Uint64(fixed[12:])),
		Extractor: binary.BigEndian.Uint16(fixed[20:]),
		HasText:   fixed[22]&flagHasText != 0,
		Offline:   fixed[22]&flagOffline != 0,
		Content:   Hash(fixed[23:39]),
		Stamp:     binary.BigEndian.Uint64(fixed[39:]),
		Note:      packed[at+fixedSize:],
	}
}

func wellFormed(packed string) bool {
	return strings.IndexByte(packed, 0) > 0 && keySize(packed)+fixedSize <= len(packed)
}

// Rows is a list of rows that travels as one byte string.
type Rows []Row

// MarshalBinary writes each row after its length.
func (rows Rows) MarshalBinary() ([]byte, error) {
	var b []byte
	for _, r := range rows {
		packed := r.pack()
		b = append(binary.AppendUvarint(b, uint64(len(packed))), packed...)
	}
	return b, nil
}

// UnmarshalBinary reverses MarshalBinary.
func (rows *Rows) UnmarshalBinary(b []byte) error {
	*rows = nil
	for all := string(b); len(b) > 0; {
		size, n := binary.Uvarint(b)
		if n <= 0 || size > uint64(len(b)-n) {
			return errMalformedRow
		}
		packed := all[len(all)-len(b)+n:][:size]
		if !wellFormed(packed) {
			return errMalformedRow
		}
		*rows = append(*rows, unpack(packed))
		b = b[n+int(size):]
	}
	return nil
}
