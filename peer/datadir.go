package peer

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"runtime"
	"strconv"

	"github.com/gofrs/flock"

	"peersearch/internal/atomicfile"
	"peersearch/internal/folder"
	"peersearch/internal/wire"
)

// A dataDir is a peer's own directory, locked while it is open.
type dataDir struct {
	path string
	temp bool
	lock *flock.Flock
}

func openDataDir(c *Config) (*dataDir, error) {
	path, err := dataDirPath(c)
	if err != nil {
		return nil, err
	}
	d := &dataDir{path: path, temp: c.Temp, lock: flock.New(filepath.Join(path, "lock"))}
	if err := d.prepare(c.Dirs); err != nil {
		return nil, errors.Join(err, d.close())
	}
	return d, nil
}

func (d *dataDir) prepare(folders []string) error {
	unusable := func(err error) error {
		return fmt.Errorf("the data directory cannot be used: %w; choose another with --data-dir", err)
	}
	if err := os.MkdirAll(d.path, 0o700); err != nil {
		return unusable(err)
	}
	own, err := os.Stat(d.path)
	if err != nil {
		return unusable(err)
	}
	for _, dir := range folders {
		if info, err := os.Stat(dir); err == nil && os.SameFile(info, own) {
			return unusable(fmt.Errorf("%s is also a --dir, and those are never written to", d.path))
		}
	}
	if err := os.Chmod(d.path, 0o700); err != nil {
		return unusable(err)
	}
	if err := folder.MarkDataDir(d.path); err != nil {
		return unusable(err)
	}
	locked, err := d.lock.TryLock()
	if err != nil {
		return unusable(err)
	}
	if !locked {
		return fmt.Errorf("the data directory %s is in use by a running peer; stop that one, or give this one its own port (--bind 127.0.0.1:PORT) and --data-dir", d.path)
	}
	return nil
}

func dataDirPath(c *Config) (string, error) {
	switch {
	case c.Temp && c.DataDir != "":
		return "", errors.New("--temp makes its own data directory; give it or --data-dir, not both")
	case c.Temp:
		return os.MkdirTemp("", "peer-")
	case c.DataDir != "":
		return filepath.Abs(c.DataDir)
	}
	port, err := portOf(c.Bind)
	if err != nil {
		return "", err
	}
	if port == 0 {
		return "", errors.New("port 0 has no data directory of its own; give --data-dir or --temp")
	}
	state, err := userStateDir()
	if err != nil {
		return "", fmt.Errorf("find a place for the data directory: %w; give --data-dir", err)
	}
	return filepath.Join(state, "peer", strconv.Itoa(port)), nil
}

func userStateDir() (string, error) {
	if dir := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(dir) {
		return dir, nil
	}
	switch runtime.GOOS {
	case "windows":
		return os.UserCacheDir() // %LocalAppData%, which does not roam
	case "darwin":
		return os.UserConfigDir()
	}
	home, err := os.UserHomeDir()
	return filepath.Join(home, ".local", "state"), err
}

func (d *dataDir) close() error {
	err := d.lock.Close()
	if d.temp {
		err = errors.Join(err, os.RemoveAll(d.path))
	}
	return err
}

func (d *dataDir) sliceDir(key sliceKey) string {
	return filepath.Join(d.path, "groups", key.dirName())
}

// slices lists the slices that are stored here.
func (d *dataDir) slices() ([]sliceKey, error) {
	entries, err := os.ReadDir(filepath.Join(d.path, "groups"))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return nil, err
	}
	var keys []sliceKey
	for _, entry := range entries {
		if key, ok := parseDirName(entry.Name()); ok {
			keys = append(keys, key)
		}
	}
	return keys, nil
}

// Settings cannot be rebuilt from anything, so they are kept twice. Each file is a CRC-32, then CBOR.
var settingsFiles = [...]string{"settings", "settings.copy"}

var errSettingsDamaged = errors.New("the remembered settings are damaged")

func (d *dataDir) loadSettings() (s settings, failure error) {
	for _, name := range settingsFiles {
		data, err := os.ReadFile(filepath.Join(d.path, name))
		switch {
		case errors.Is(err, os.ErrNotExist):
		case err != nil:
			failure = cmp.Or(failure, err)
		case len(data) < crc32.Size || binary.BigEndian.Uint32(data) != crc32.ChecksumIEEE(data[crc32.Size:]):
			failure = cmp.Or(failure, errSettingsDamaged)
		default:
			err = wire.Unmarshal(data[crc32.Size:], &s)
			return s, err
		}
	}
	return s, failure
}

// saveSettings writes only what has changed, so that a peer can restart on a full disk.
func (d *dataDir) saveSettings(s *settings) error {
	encoded, err := wire.Marshal(s)
	if err != nil {
		return err
	}
	data := append(binary.BigEndian.AppendUint32(nil, crc32.ChecksumIEEE(encoded)), encoded...)
	for _, name := range settingsFiles {
		path := filepath.Join(d.path, name)
		if stored, err := os.ReadFile(path); err == nil && bytes.Equal(stored, data) {
			continue
		}
		if err := atomicfile.Write(path, data, 0o600); err != nil {
			return fmt.Errorf("remember the settings: %w", err)
		}
	}
	return nil
}
