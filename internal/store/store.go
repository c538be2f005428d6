// Package store keeps manifests: each owner's versioned list of its files.
//
// A manifest lives in memory as an immutable tree, and on disk as a journal of
// checksummed changes that is rewritten to shed what was removed.
package store

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"

	"peersearch/internal/atomicfile"
)

// Format is the version of the files that this release reads and writes,
// those of the text beside the manifests included.
const Format = 1

const (
	formatFile     = "FORMAT"
	formatLine     = "peer store format %d\n"
	foundedFile    = "FOUNDED"
	manifestFolder = "manifests"
	manifestSuffix = ".manifest"
)

// NewerError refuses a store that a later release wrote.
type NewerError struct {
	Dir    string
	Format int
}

func (e *NewerError) Error() string {
	return fmt.Sprintf("the store in %s has format %d, and this release reads format %d; it was left untouched: upgrade peer, or use another --data-dir",
		e.Dir, e.Format, Format)
}

// Store is the manifests of one slice on disk. It is not for concurrent use.
type Store struct {
	dir      string
	journals map[string]*journal
	founded  bool
}

// journal is what is known of one manifest's file.
type journal struct {
	size      int
	mentioned int  // rows, those since replaced or removed included
	sound     bool // it holds the last state saved, so changes may be appended
}

// Open creates or opens the store in dir and returns its manifests by owner.
// A damaged manifest comes back Partial, with the rows that were left.
func Open(dir string, log *slog.Logger) (*Store, map[string]*Manifest, error) {
	stamped, err := checkFormat(dir)
	if err != nil {
		return nil, nil, err
	}
	if err := os.MkdirAll(filepath.Join(dir, manifestFolder), 0o700); err != nil {
		return nil, nil, err
	}
	if !stamped {
		if err := atomicfile.Write(filepath.Join(dir, formatFile), fmt.Appendf(nil, formatLine, Format), 0o600); err != nil {
			return nil, nil, err
		}
	}
	s := &Store{dir: dir, journals: map[string]*journal{}}
	_, err = os.Stat(filepath.Join(dir, foundedFile))
	s.founded = err == nil
	owners, strays, err := s.list()
	if err != nil {
		return nil, nil, err
	}
	for _, stray := range strays {
		_ = os.Remove(stray) // a rewrite that was cut short; it is never read
	}
	manifests := map[string]*Manifest{}
	for _, owner := range owners {
		b, err := os.ReadFile(s.path(owner))
		if errors.Is(err, fs.ErrPermission) {
			return nil, nil, err
		}
		m, mentioned, damaged := replay(owner, b)
		if damaged = damaged || err != nil; damaged {
			m.Partial = true
			log.Warn("a manifest is damaged; what it lost will be read or fetched again", "file", s.path(owner))
		}
		manifests[owner] = m
		s.journals[owner] = &journal{size: len(b), mentioned: mentioned, sound: !damaged}
	}
	return s, manifests, nil
}

// Read returns the manifests in dir without changing anything there.
func Read(dir string) ([]*Manifest, error) {
	if _, err := checkFormat(dir); err != nil {
		return nil, err
	}
	s := Store{dir: dir}
	owners, _, err := s.list()
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var manifests []*Manifest
	for _, owner := range owners {
		b, err := os.ReadFile(s.path(owner))
		if err != nil {
			return nil, err
		}
		m, _, _ := replay(owner, b)
		manifests = append(manifests, m)
	}
	return manifests, nil
}

// checkFormat reports whether dir names this release's format. A stamp that is
// missing or garbled is no obstacle: every other file has checksums.
func checkFormat(dir string) (stamped bool, err error) {
	b, err := os.ReadFile(filepath.Join(dir, formatFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return false, err
	}
	var format int
	_, _ = fmt.Sscanf(string(b), formatLine, &format)
	if format > Format {
		return false, &NewerError{Dir: dir, Format: format}
	}
	return format == Format, nil
}

func (s *Store) list() (owners, strays []string, err error) {
	entries, err := os.ReadDir(filepath.Join(s.dir, manifestFolder))
	for _, entry := range entries {
		name, isManifest := strings.CutSuffix(entry.Name(), manifestSuffix)
		if owner, err := hex.DecodeString(name); isManifest && err == nil {
			owners = append(owners, string(owner))
		} else {
			strays = append(strays, filepath.Join(s.dir, manifestFolder, entry.Name()))
		}
	}
	return owners, strays, err
}

// path spells the id in hex, since ids come from other peers.
func (s *Store) path(owner string) string {
	return filepath.Join(s.dir, manifestFolder, hex.EncodeToString([]byte(owner))+manifestSuffix)
}

// Save makes m durable, given the changes that led to it since it was last
// saved. After a failure, the next Save or Compact writes all of it.
func (s *Store) Save(m *Manifest, changes []Change) error {
	if j := s.journals[m.Owner]; j != nil && j.sound {
		b, err := encodeChanges(changes)
		if err == nil && j.size+len(b) < 2*m.size+1<<20 && appendFile(s.path(m.Owner), j.size, b) == nil {
			j.size += len(b)
			for _, c := range changes {
				j.mentioned += len(c.Put) + len(c.Remove)
			}
			return nil
		}
	}
	return s.rewrite(m)
}

// Compact leaves m's file with no row that m lacks. m is the last state given to Save.
func (s *Store) Compact(m *Manifest) error {
	if j := s.journals[m.Owner]; j != nil && j.sound && j.mentioned == m.Len() {
		return nil
	}
	return s.rewrite(m)
}

func (s *Store) rewrite(m *Manifest) error {
	b, err := encodeManifest(m)
	if err == nil {
		err = atomicfile.Write(s.path(m.Owner), b, 0o600)
	}
	s.journals[m.Owner] = &journal{size: len(b), mentioned: m.Len(), sound: err == nil}
	return err
}

// Drop removes an owner's manifest.
func (s *Store) Drop(owner string) error {
	delete(s.journals, owner)
	if err := os.Remove(s.path(owner)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Founded reports whether Found was ever called. It tells a slice whose owners
// have all been forgotten from one whose owners are not known yet.
func (s *Store) Founded() bool { return s.founded }

// Found records that the slice has had an owner.
func (s *Store) Found() error {
	if s.founded {
		return nil
	}
	s.founded = true
	return atomicfile.Write(filepath.Join(s.dir, foundedFile), nil, 0o600)
}
