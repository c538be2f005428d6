package index

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/edsrzf/mmap-go"
)

const segmentSuffix = ".segment"

// A segmentFile is the mapping behind a segment.
type segmentFile struct {
	path     string
	mapping  mmap.MMap
	obsolete atomic.Bool
}

// close runs when the last reader has gone: Windows cannot delete it sooner.
func (f *segmentFile) close() {
	_ = f.mapping.Unmap()
	if f.obsolete.Load() {
		_ = os.Remove(f.path) // Failing that, the next Open drops it.
	}
}

func openSegment(path string, read func([]byte) (*segment, error)) (*segment, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	mapping, err := mmap.Map(file, mmap.RDONLY, 0)
	if err != nil {
		return nil, err
	}
	s, err := read(mapping)
	if err != nil {
		return nil, errors.Join(err, mapping.Unmap())
	}
	s.file = &segmentFile{path: path, mapping: mapping}
	return s, nil
}

// openSegments opens the directory's segments, oldest first, and removes those
// that cannot be used.
func (x *Index) openSegments() ([]*segment, error) {
	if err := os.MkdirAll(x.dir, 0o700); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(x.dir)
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, entry := range entries {
		digits, isSegment := strings.CutSuffix(entry.Name(), segmentSuffix)
		if number, err := strconv.ParseUint(digits, 16, 63); isSegment && err == nil {
			paths = append(paths, filepath.Join(x.dir, entry.Name()))
			x.lastFile.Store(max(x.lastFile.Load(), number))
		}
	}
	segments := make([]*segment, len(paths))
	inParallel(len(paths), func(i int) {
		var err error
		if segments[i], err = openSegment(paths[i], readSegment); err != nil {
			x.logger.Info("dropping a cached index segment", "file", paths[i], "reason", err)
			_ = os.Remove(paths[i])
		}
	})
	return segments, nil
}

// save makes a segment, on disk if it can. Nothing is synced: the checksum
// tells whether a segment survived a crash.
func (x *Index) save(ctx context.Context, w *writer, from source) (*segment, error) {
	if x.dir != "" {
		s, err := x.saveToFile(ctx, w, from)
		if err == nil || ctx.Err() != nil {
			return s, err
		}
		x.logger.Warn("keeping an index segment in memory only", "reason", err)
	}
	// Few segments outgrow eight bytes a position, and pages that stay unused cost nothing.
	buffer := bytes.NewBuffer(asBytes(make([]uint64, from.documents().positions()+128))[:0])
	if err := w.write(ctx, buffer, from); err != nil {
		return nil, err
	}
	return viewSegment(buffer.Bytes())
}

func (x *Index) saveToFile(ctx context.Context, w *writer, from source) (s *segment, err error) {
	path := filepath.Join(x.dir, fmt.Sprintf("%016x%s", x.lastFile.Add(1), segmentSuffix))
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	if err = errors.Join(w.write(ctx, file, from), file.Close()); err == nil {
		s, err = openSegment(path, viewSegment)
	}
	if err != nil {
		_ = os.Remove(path)
	}
	return s, err
}

// discard has the segment's file removed once nobody reads it.
func (s *segment) discard() {
	if s.file != nil {
		s.file.obsolete.Store(true)
	}
}
