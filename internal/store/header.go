package store

import "slices"

// Header is what a manifest says beside its rows.
type Header struct {
	Owner   string   `cbor:"1,keyasint"` // the id of the owner's data directory
	Name    Bytes    `cbor:"2,keyasint"`
	Version uint64   `cbor:"3,keyasint"`
	Folders []Folder `cbor:"4,keyasint,omitempty"`
	// Follows lists the earlier ids that went by the same name.
	Follows []string `cbor:"5,keyasint,omitempty"`
	// Partial marks a copy whose rows are not exactly those of Version: it is
	// being filled, or has lost some.
	Partial bool `cbor:"6,keyasint,omitempty"`
	// Display says how colleagues reach the owner's files: Path is shown as Value.
	Display []PathValue `cbor:"7,keyasint,omitempty"`
}

// Folder is one of an owner's sources of documents.
type Folder struct {
	ID      uint32      `cbor:"1,keyasint"`
	Path    Bytes       `cbor:"2,keyasint"`
	Scanned bool        `cbor:"3,keyasint,omitempty"` // all of it has been read, and no row lost since
	Outages []PathValue `cbor:"4,keyasint,omitempty"` // subfolders ("" for all) that cannot be listed, and why
	Volumes []PathValue `cbor:"5,keyasint,omitempty"` // the file systems last seen in it
}

// PathValue is something said about a path.
type PathValue struct {
	_     struct{} `cbor:",toarray"`
	Path  Bytes
	Value Bytes
}

// Bytes is a string that may not be UTF-8, so CBOR carries it as bytes.
type Bytes string

// MarshalBinary returns the string's bytes.
func (b Bytes) MarshalBinary() ([]byte, error) { return []byte(b), nil }

// UnmarshalBinary reverses MarshalBinary.
func (b *Bytes) UnmarshalBinary(data []byte) error {
	*b = Bytes(data)
	return nil
}

// Folder finds a folder by its id.
func (h Header) Folder(id uint32) (Folder, bool) {
	for _, f := range h.Folders {
		if f.ID == id {
			return f, true
		}
	}
	return Folder{}, false
}

// WithFolder returns a copy of the header in which f is added or replaced.
func (h Header) WithFolder(f Folder) Header {
	h.Folders = slices.Clone(h.Folders)
	if i := slices.IndexFunc(h.Folders, func(old Folder) bool { return old.ID == f.ID }); i >= 0 {
		h.Folders[i] = f
	} else {
		h.Folders = append(h.Folders, f)
	}
	return h
}

// Unscanned returns a folder that the owner has not read all of, if there is one.
func (h Header) Unscanned() (Folder, bool) {
	for _, f := range h.Folders {
		if !f.Scanned {
			return f, true
		}
	}
	return Folder{}, false
}

// Outage reports whether, and why, the file at path cannot be reached. The
// empty path asks about the folder as a whole.
func (f Folder) Outage(path string) (reason string, out bool) {
	for _, o := range f.Outages {
		n := len(o.Path)
		if n == 0 || len(path) >= n && path[:n] == string(o.Path) && (len(path) == n || path[n] == '/') {
			return string(o.Value), true
		}
	}
	return "", false
}
