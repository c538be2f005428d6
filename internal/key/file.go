package key

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"peersearch/internal/atomicfile"
)

// Env names the environment variable that holds the key itself.
const Env = "PEER_KEY"

const maxFileSize = 4096

var (
	// ErrMissing means that the key file does not exist.
	ErrMissing = errors.New("no cluster key")
	// ErrDiffers means that storing a key would replace another.
	ErrDiffers = errors.New("a different cluster key is already stored")
)

// DefaultFile returns peer/key in the user's configuration directory.
func DefaultFile() (string, error) {
	dir, err := os.UserConfigDir()
	if err != nil {
		return "", fmt.Errorf("no default place for the cluster key (%w); give --key-file", err)
	}
	return filepath.Join(dir, "peer", "key"), nil
}

func orDefault(file string) (string, error) {
	if file == "" {
		return DefaultFile()
	}
	return file, nil
}

// Load reads the key from file. If file is empty it takes $PEER_KEY, or else
// the default file. The source is the file's path, or Env.
func Load(file string) (k Key, source string, err error) {
	if text := os.Getenv(Env); file == "" && text != "" {
		if k, err = Parse(text); err != nil {
			err = fmt.Errorf("%s: %w", Env, err)
		}
		return k, Env, err
	}
	if file, err = orDefault(file); err != nil {
		return Key{}, "", err
	}
	k, err = read(file)
	return k, file, err
}

// LoadOrCreate is like Load, but makes the file if it is missing. Peers that
// start at the same moment end up with the same key.
func LoadOrCreate(file string) (k Key, source string, err error) {
	if k, source, err = Load(file); !errors.Is(err, ErrMissing) {
		return k, source, err
	}
	if err := write(source, Generate(), atomicfile.Create); err != nil && !errors.Is(err, fs.ErrExist) {
		return Key{}, source, err
	}
	return Load(source)
}

// Store saves k in file, or in the default file if that is empty, and returns
// the path. It replaces other contents only if force is set.
func Store(file string, k Key, force bool) (path string, err error) {
	if path, err = orDefault(file); err != nil {
		return "", err
	}
	if force {
		return path, write(path, k, atomicfile.Write)
	}
	if err := write(path, k, atomicfile.Create); !errors.Is(err, fs.ErrExist) {
		return path, err
	}
	old, err := read(path)
	switch {
	case err != nil:
		return path, fmt.Errorf("%w; add --force to replace the file", err)
	case !old.Equal(k):
		return path, fmt.Errorf("%w in %s; add --force to replace it, then restart this machine's peers", ErrDiffers, path)
	}
	return path, nil
}

func read(path string) (Key, error) {
	f, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Key{}, fmt.Errorf("%w in %s; `peer serve` makes one, `peer key set` stores another machine's, and --key-file names another file", ErrMissing, path)
	}
	var text []byte
	if err == nil {
		defer f.Close()
		text, err = io.ReadAll(io.LimitReader(f, maxFileSize))
	}
	if err != nil {
		return Key{}, fmt.Errorf("cannot read the cluster key: %w; run as the file's owner, or give --key-file", err)
	}
	k, err := Parse(string(text))
	if err != nil {
		return Key{}, fmt.Errorf("%s: %w", path, err)
	}
	return k, nil
}

func write(path string, k Key, place func(string, []byte, fs.FileMode) error) error {
	err := os.MkdirAll(filepath.Dir(path), 0o700)
	if err == nil {
		err = place(path, []byte(k.Text()+"\n"), 0o600)
	}
	if err != nil {
		return fmt.Errorf("cannot store the cluster key: %w; give --key-file in a folder that you can write to", err)
	}
	return nil
}
