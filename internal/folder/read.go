package folder

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"peersearch/internal/key"
)

// Errors of Read that callers tell apart.
var (
	// ErrGone means that the file is no longer as it was listed. A later batch says what became of it.
	ErrGone = errors.New("the file has been moved, replaced or deleted")
	// ErrPrivate means that the file holds a cluster key. Treat it as deleted.
	ErrPrivate = errors.New("the file holds a cluster key")
)

const (
	goneRetryDelay   = time.Second
	retryDelay       = 30 * time.Second
	deniedRetryDelay = 10 * time.Minute // a chmod is noticed at once anyway
)

// Read returns the contents of a listed file, in buffer if they fit. It follows
// no link and reads only regular files. After a failure other than ErrPrivate,
// the file is reported again if it still exists.
func (f *Folder) Read(path string, buffer []byte) ([]byte, error) {
	data, err := f.read(path, buffer[:0])
	switch {
	case err == nil && key.LooksLikeFile(data):
		return nil, ErrPrivate
	case err == nil:
		return data, nil
	case isGone(err):
		f.inbox.remind(path, goneRetryDelay, true)
		return nil, ErrGone
	case errors.Is(err, fs.ErrPermission):
		f.inbox.remind(path, deniedRetryDelay, true)
	default:
		f.Retry(path)
	}
	return nil, cause(err)
}

func (f *Folder) read(relative string, data []byte) ([]byte, error) {
	if relative != path.Clean(relative) || strings.HasPrefix(relative+"/", "../") || path.IsAbs(relative) {
		return nil, fs.ErrInvalid
	}
	file, err := openFile(f.root, relative)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	opened, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if !opened.Mode().IsRegular() || f.exceeded(opened.Size()) > 0 {
		return nil, ErrGone
	}
	// What is appended from here on changes the stamp, and is read next time.
	data = slices.Grow(data, int(opened.Size()))[:opened.Size()]
	n, err := io.ReadFull(file, data)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = nil // it has shrunk
	}
	return data[:n], err
}

// openFile opens what was listed as a regular file, through no link but those in root itself.
func openFile(root, relative string) (*os.File, error) {
	if file, ok := openFileInOneCall(root, relative); ok {
		return file, nil
	}
	parent, name := split(relative)
	d, err := openDir(root, parent)
	if err != nil {
		return nil, err
	}
	defer d.close()
	if i, err := d.stat(name); err != nil {
		return nil, err
	} else if i.kind != fileKind {
		return nil, ErrGone
	}
	return d.open(name)
}

// exceeded returns the size limit if size is over it, else 0.
func (f *Folder) exceeded(size int64) int64 {
	if limit := f.options.MaxFileSize; limit > 0 && size > limit {
		return limit
	}
	return 0
}

func tooLarge(size, limit int64) string {
	return fmt.Sprintf("too large: %d bytes, and the limit is %d; raise --max-file-size to index it", size, limit)
}

// cause strips the path from an error, as the path is always reported beside it.
func cause(err error) error {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		return pathError.Err
	}
	return err
}

func split(relative string) (parent, name string) {
	parent, name = path.Split(relative)
	return strings.TrimSuffix(parent, "/"), name
}

func join(parent, name string) string {
	if parent == "" {
		return name
	}
	return parent + "/" + name
}
