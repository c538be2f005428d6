// Package atomicfile writes small files so that a crash or a full disk leaves
// the old contents or the new, never a mixture.
package atomicfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
)

// Write replaces the file at path with data. The folder must exist.
func Write(path string, data []byte, perm fs.FileMode) error {
	return publish(path, data, perm, os.Rename)
}

// Create is like Write, but fails with fs.ErrExist if path exists. Of several
// processes that create the same file at once, exactly one succeeds.
func Create(path string, data []byte, perm fs.FileMode) error {
	return publish(path, data, perm, os.Link)
}

func publish(path string, data []byte, perm fs.FileMode, place func(from, to string) error) error {
	dir := filepath.Dir(path)
	f, err := os.CreateTemp(dir, "."+filepath.Base(path)+".*.tmp")
	if err != nil {
		return err
	}
	defer os.Remove(f.Name())
	_, err = f.Write(data)
	if err := errors.Join(err, f.Chmod(perm), f.Sync(), f.Close()); err != nil {
		return err
	}
	if err := place(f.Name(), path); err != nil {
		return err
	}
	return SyncDir(dir)
}

// SyncDir makes a folder's new and renamed entries durable.
func SyncDir(dir string) error {
	if runtime.GOOS == "windows" {
		return nil // Windows cannot sync a folder.
	}
	d, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(d.Sync(), d.Close())
}
