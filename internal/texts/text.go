package texts

import (
	"errors"
	"io"
	"os"
	"slices"
	"sync"
)

var blocks = sync.Pool{New: func() any { return new([blockSize]byte) }}

// Text reads one stored text. It outlasts Delete, Compact and the store's
// Close, and is safe for concurrent use. Close it, or its pack stays on disk.
type Text struct {
	store  *Store
	record record

	mu     sync.Mutex
	closed bool
	block  *[blockSize]byte // the last block that was read in part
	piece  int              // which one that is; 0 for none
}

// Text opens a text without touching the disk. A damaged text opens too, and
// its sound blocks can be read.
func (s *Store) Text(key Key) (*Text, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.closed {
		return nil, ErrClosed
	}
	at := s.table.get(key)
	if at == (place{}) {
		return nil, ErrNotFound
	}
	r := s.recordAt(at)
	r.pack.users.Add(1)
	return &Text{store: s, record: r}, nil
}

// Size returns the text's length in bytes.
func (t *Text) Size() int64 { return t.record.head.textSize() }

// ReadAt implements io.ReaderAt. It fails with ErrDamaged rather than return wrong bytes.
func (t *Text) ReadAt(dst []byte, offset int64) (int, error) {
	if offset < 0 {
		return 0, errors.New("texts: negative offset")
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	size := t.Size()
	if offset >= size {
		return 0, io.EOF
	}
	end := min(size, offset+int64(len(dst)))
	first, done := 1+int(offset/blockSize), 0
	if first == t.piece {
		done = copy(dst[:end-offset], t.block[offset%blockSize:])
		first++
	}
	err := t.read(first, pieceCount(end), func(piece int, packed []byte) error {
		start := int64(piece-1) * blockSize
		length := min(blockSize, size-start)
		if start >= offset && start+length <= end {
			if err := decodeBlock(dst[done:][:length], packed); err != nil {
				return err
			}
			done += int(length)
			return nil
		}
		if t.block == nil {
			t.block = blocks.Get().(*[blockSize]byte)
		}
		t.piece = 0
		if err := decodeBlock(t.block[:length], packed); err != nil {
			return err
		}
		t.piece = piece
		done += copy(dst[done:], t.block[max(0, offset-start):length])
		return nil
	})
	if err == nil && done < len(dst) {
		err = io.EOF
	}
	return done, err
}

// read is readPieces that reports damage. The caller holds mu.
func (t *Text) read(from, to int, use func(int, []byte) error) error {
	if t.closed {
		return os.ErrClosed
	}
	err := t.record.readPieces(from, to, use)
	if err != nil {
		t.store.reportDamage(t.record, err)
	}
	return err
}

// Bytes returns the whole text.
func (t *Text) Bytes() ([]byte, error) {
	text := make([]byte, t.Size())
	if n, err := t.ReadAt(text, 0); n < len(text) {
		return nil, err
	}
	return text, nil
}

// Meta returns the metadata that was stored with the text.
func (t *Text) Meta() (meta []byte, err error) {
	if t.record.head.start(1) == sumSize {
		return nil, nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	err = t.read(0, 1, func(_ int, data []byte) error {
		meta = slices.Clone(data)
		return nil
	})
	return meta, err
}

// Close releases the text. Closing again does nothing.
func (t *Text) Close() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return nil
	}
	if t.block != nil {
		blocks.Put(t.block)
	}
	t.closed, t.block, t.piece = true, nil, 0
	return t.record.pack.release()
}
