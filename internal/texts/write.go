package texts

import (
	"errors"
	"fmt"
	"path/filepath"

	"peersearch/internal/atomicfile"
)

// syncStep is after how many bytes the disk is set to work, so that it keeps up
// with an import rather than holding up the commit.
const syncStep = 16 << 20

// isLarge reports whether a text or record of that size gets a pack of its
// own. It is then written in runs, and never copied by a compaction.
func (s *Store) isLarge(size int64) bool { return size > s.options.packSize/4 }

// Put stores a text and its metadata, unless Has(key). It compresses on the
// calling goroutine and keeps neither slice. Only Sync makes the text durable.
func (s *Store) Put(key Key, text, meta []byte) error {
	if int64(len(text)) > MaxTextSize || len(meta) > MaxMetaSize {
		return fmt.Errorf("cannot store %d bytes of text with %d of metadata: the limits are %d and %d",
			len(text), len(meta), int64(MaxTextSize), MaxMetaSize)
	}
	if s.Has(key) {
		return nil
	}
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	if s.isLarge(int64(len(text))) {
		return s.putLarge(key, text, meta, (*buffer)[:0])
	}
	h, body, err := encodeRecord(key, text, meta, (*buffer)[:0], nil)
	if err != nil {
		return err
	}
	*buffer = body
	return s.add(h, body)
}

func (s *Store) putLarge(key Key, text, meta, buffer []byte) error {
	p, err := s.newPack()
	if err != nil {
		return err
	}
	offset := int64(labelSize + markerSize + headSize(int64(len(text))))
	h, _, err := encodeRecord(key, text, meta, buffer, func(run []byte) error {
		n, err := p.file.WriteAt(run, offset)
		offset += int64(n)
		return err
	})
	if err == nil {
		_, err = p.file.WriteAt(h, labelSize+markerSize)
	}
	if err != nil {
		return errors.Join(err, p.discard())
	}
	return s.adopt(p, h)
}

func (s *Store) newPack() (*pack, error) {
	number := s.lastNumber.Add(1)
	return createPack(filepath.Join(s.dir, packName(number)), number)
}

// adopt takes in a new pack that holds one record, complete but for its marker.
func (s *Store) adopt(p *pack, h head) error {
	if _, err := p.file.WriteAt(marker(labelSize), labelSize); err != nil {
		return errors.Join(err, p.discard())
	}
	p.size += markerSize + h.recordSize()
	position := p.list(labelSize, h)
	s.mu.Lock()
	closed := s.closed
	if !closed {
		s.packs[p.number] = p
		s.point(h.key(), place{p.number, position})
	}
	s.mu.Unlock()
	if closed {
		return errors.Join(ErrClosed, p.discard())
	}
	return nil
}

// add appends a record and makes it the text of its key.
func (s *Store) add(h head, body []byte) error {
	s.appending.Lock()
	defer s.appending.Unlock()
	if s.Has(h.key()) {
		return nil
	}
	at, err := s.appendRecord(h, body)
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.point(h.key(), at)
	return nil
}

// appendRecord writes to the active pack. The caller holds appending.
func (s *Store) appendRecord(h head, body []byte) (place, error) {
	if s.closed {
		return place{}, ErrClosed
	}
	if s.active == nil || s.active.size >= s.options.packSize {
		p, err := s.newPack()
		if err != nil {
			return place{}, err
		}
		s.mu.Lock()
		s.packs[p.number], s.active = p, p
		s.mu.Unlock()
	}
	p := s.active
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	*buffer = append(append(append((*buffer)[:0], marker(p.size)...), h...), body...)
	if _, err := p.file.WriteAt(*buffer, p.size); err != nil {
		if p.file.Truncate(p.size) != nil {
			s.active = nil
		}
		return place{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	at := place{p.number, p.list(p.size, h)}
	if p.size/syncStep != (p.size+int64(len(*buffer)))/syncStep {
		go s.Sync() //nolint:errcheck // it reports what the disk failed to take as damage
	}
	p.size += int64(len(*buffer))
	return at, nil
}

// Sync makes all texts stored so far durable. If the disk fails to take some,
// they are reported as damaged.
func (s *Store) Sync() error {
	s.syncing.Lock()
	defer s.syncing.Unlock()
	if s.closed {
		return ErrClosed
	}
	return s.sync()
}

func (s *Store) sync() error {
	var failures error
	for _, p := range s.sortedPacks() {
		s.appending.Lock()
		contents, size, full := p.contents, p.size, p != s.active
		s.appending.Unlock()
		if p.synced < size {
			err := p.file.Sync()
			if err == nil && p.synced == 0 {
				err = atomicfile.SyncDir(s.dir)
			}
			if err != nil {
				s.distrust(p, err)
				failures = errors.Join(failures, err)
				continue
			}
			p.synced = size
		}
		if full && p.covered < size {
			if err := p.saveTOC(contents, size); err != nil {
				s.options.Logger.Debug("cannot save a pack's table of contents", "error", err)
			}
		}
	}
	return failures
}

// distrust gives up on what p took since its last sync: after a failed sync
// the system may drop those pages, and a second sync would then succeed.
func (s *Store) distrust(p *pack, cause error) {
	s.appending.Lock()
	if s.active == p {
		s.active = nil
	}
	s.appending.Unlock()
	for position := range positions(p.contents) {
		if r := p.recordAt(position); r.offset >= p.synced {
			s.reportDamage(r, cause)
		}
	}
}
