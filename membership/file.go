package membership

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"

	"peersearch/internal/atomicfile"
	"peersearch/internal/wire"
)

// A roster file is the magic, a format byte, a saved in CBOR, and the CRC-32 of
// all that. There are two, since a peer that lost its roster would not know what it is missing.
const (
	fileMagic  = "peer-roster"
	fileFormat = 1
)

var (
	fileNames  = [...]string{"roster", "roster.copy"}
	errDamaged = errors.New("damaged")
)

type saved struct {
	ID     string `cbor:"1,keyasint"`
	Origin origin `cbor:"2,keyasint"`
	Roster news   `cbor:"3,keyasint"`
}

func readSaved(path string) (s saved, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return s, err
	}
	end := len(data) - crc32.Size
	if end <= len(fileMagic) || !bytes.HasPrefix(data, []byte(fileMagic)) || crc32.ChecksumIEEE(data[:end]) != binary.BigEndian.Uint32(data[end:]) {
		return s, errDamaged
	}
	if format := data[len(fileMagic)]; format != fileFormat {
		return s, fmt.Errorf("%s has format %d, and this release of peer reads format %d; install a newer release", path, format, fileFormat)
	}
	if err := wire.Unmarshal(data[len(fileMagic)+1:end], &s); err != nil {
		return s, errDamaged
	}
	return s, nil
}

// load reads the roster, or gives a new data directory its id.
func (m *Membership) load() error {
	if err := os.MkdirAll(m.config.Dir, 0o700); err != nil {
		return fmt.Errorf("cannot make the data directory: %w; give another --data-dir", err)
	}
	for _, name := range fileNames {
		path := filepath.Join(m.config.Dir, name)
		switch s, err := readSaved(path); {
		case err == nil:
			m.id, m.origin = s.ID, s.Origin
			if m.roster.merge(s.Roster, longAgo); m.roster.facts.Forgotten[m.id] {
				return m.forgottenError()
			}
			return nil
		case errors.Is(err, errDamaged):
			m.log.Warn("a copy of the roster is damaged", "file", path)
			m.origin.Lost = true
		case !errors.Is(err, fs.ErrNotExist):
			return fmt.Errorf("cannot read the roster: %w", err)
		}
	}
	id := make([]byte, 8)
	rand.Read(id)
	m.id = hex.EncodeToString(id)
	if err := m.save(); err != nil {
		return fmt.Errorf("cannot write to the data directory: %w; make room, or give another --data-dir", err)
	}
	return nil
}

func (m *Membership) save() error {
	m.saving.Lock()
	defer m.saving.Unlock()
	m.mu.Lock()
	m.origin.Lost = m.origin.Lost && len(m.links) == 0
	s := saved{m.id, m.origin, m.roster.beyond(summary{})}
	m.mu.Unlock()
	body, err := wire.Marshal(s)
	if err != nil {
		return err
	}
	data := append(append([]byte(fileMagic), fileFormat), body...)
	data = binary.BigEndian.AppendUint32(data, crc32.ChecksumIEEE(data))
	for _, name := range fileNames {
		if err := atomicfile.Write(filepath.Join(m.config.Dir, name), data, 0o600); err != nil {
			return err
		}
	}
	return nil
}

// keepSaved writes the roster behind its changes, so a slow or full disk holds up nothing else.
func (m *Membership) keepSaved() {
	for failing := false; ; m.pause(saveGap) {
		select {
		case <-m.ctx.Done():
			return
		case <-m.saves:
		}
		err := m.save()
		if err != nil {
			m.saves.raise()
			if !failing {
				m.log.Warn("cannot save the roster; keeping it in memory and trying again", "error", err)
			}
		}
		failing = err != nil
	}
}
