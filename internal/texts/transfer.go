package texts

import (
	"errors"
	"fmt"
	"os"
	"sort"
)

// ErrBadImport means that imported bytes are not an intact export of the expected text.
var ErrBadImport = errors.New("the received text is incomplete or damaged")

// Export returns up to limit bytes, from offset on, of a text and its metadata
// as stored, and their total length. The bytes are checked first. Two stores
// may export one text differently, so an import takes all chunks from one.
func (s *Store) Export(key Key, offset int64, limit int) (chunk []byte, total int64, err error) {
	t, err := s.Text(key)
	if err != nil {
		return nil, 0, err
	}
	defer t.Close()
	h := t.record.head
	total = h.recordSize()
	if offset < 0 || offset > total || limit <= 0 {
		return nil, 0, fmt.Errorf("cannot export %d bytes at %d of %d", limit, offset, total)
	}
	end := offset + min(int64(limit), total-offset)
	chunk = make([]byte, 0, end-offset)
	take := func(part []byte, start int64) {
		clamp := func(at int64) int64 { return min(max(at-start, 0), int64(len(part))) }
		chunk = append(chunk, part[clamp(offset):clamp(end)]...)
	}
	take(h, 0)
	start := func(piece int) int64 { return int64(len(h)) + h.start(piece) }
	from := sort.Search(h.pieces(), func(i int) bool { return start(i+1) > offset })
	to := sort.Search(h.pieces(), func(i int) bool { return start(i) >= end })
	err = t.read(from, to, func(piece int, data []byte) error {
		take(data[:len(data)+sumSize], start(piece))
		return nil
	})
	if err != nil {
		return nil, 0, err
	}
	return chunk, total, nil
}

// Import receives one exported text. A large one goes straight to disk.
// It is not safe for concurrent use, and must end in Commit or Abort.
type Import struct {
	store    *Store
	key      Key
	total    int64
	received int64
	buffer   []byte
	pack     *pack // instead of buffer
	ended    bool
}

// Import starts to receive a text whose export is total bytes long.
func (s *Store) Import(key Key, total int64) (*Import, error) {
	if total < int64(headSize(0)) || total > maxRecordSize {
		return nil, fmt.Errorf("%w: no text is %d bytes long", ErrBadImport, total)
	}
	im := &Import{store: s, key: key, total: total}
	if s.isLarge(total) {
		var err error
		if im.pack, err = s.newPack(); err != nil {
			return nil, err
		}
	}
	return im, nil
}

// Offset returns how many bytes have been received: where the next chunk starts.
func (im *Import) Offset() int64 { return im.received }

// Write takes the next chunk, whole or not at all.
func (im *Import) Write(chunk []byte) (int, error) {
	switch {
	case im.ended:
		return 0, os.ErrClosed
	case int64(len(chunk)) > im.total-im.received:
		return 0, fmt.Errorf("%w: more than the announced %d bytes", ErrBadImport, im.total)
	case im.pack == nil:
		im.buffer = append(im.buffer, chunk...)
	default:
		if _, err := im.pack.file.WriteAt(chunk, labelSize+markerSize+im.received); err != nil {
			return 0, err
		}
	}
	im.received += int64(len(chunk))
	return len(chunk), nil
}

// Commit checks every checksum and then stores the text, as Put would.
func (im *Import) Commit() error {
	if im.ended {
		return os.ErrClosed
	}
	defer im.Abort()
	h := im.head()
	if h == nil || im.received != im.total || !h.intact() || h.key() != im.key || h.recordSize() != im.total {
		return ErrBadImport
	}
	if p := im.pack; p != nil {
		if (record{p, labelSize, h}).verify() != nil {
			return ErrBadImport
		}
		im.pack = nil
		return im.store.adopt(p, h)
	}
	body := im.buffer[len(h):]
	for i := range h.pieces() {
		if _, ok := unseal(body[h.start(i):h.start(i+1)], h.seed(i)); !ok {
			return ErrBadImport
		}
	}
	return im.store.add(h, body)
}

func (im *Import) head() head {
	if im.pack == nil {
		return cutHead(im.buffer)
	}
	return im.pack.readHead(labelSize+markerSize, im.received)
}

// Abort drops what was received. After Commit it does nothing.
func (im *Import) Abort() {
	if im.pack != nil {
		_ = im.pack.discard() // a file left behind holds no record, and is compacted away after a restart
	}
	im.ended, im.pack, im.buffer = true, nil, nil
}
