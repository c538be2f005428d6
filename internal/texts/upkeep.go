package texts

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"
)

// Compact rewrites each pack in which more than the tolerated share (0 to 1)
// of the bytes is dead. With 0, every deleted text leaves the disk, as soon as
// the Texts that were open on its pack are closed. A failure loses nothing.
func (s *Store) Compact(ctx context.Context, tolerated float64) error {
	s.compacting.Lock()
	defer s.compacting.Unlock()
	if s.closed {
		return ErrClosed
	}
	for _, p := range s.wasteful(tolerated) {
		if err := s.evacuate(ctx, p); err != nil {
			return err
		}
	}
	return nil
}

// wasteful returns the packs to rewrite, and stops appending to them. The
// emptiest come first, since on a full disk they make room for the rest.
func (s *Store) wasteful(tolerated float64) []*pack {
	packs := s.sortedPacks()
	s.appending.Lock()
	defer s.appending.Unlock()
	s.mu.RLock()
	defer s.mu.RUnlock()
	packs = slices.DeleteFunc(packs, func(p *pack) bool {
		empty := p.live == 0 && p != s.active
		return !empty && float64(p.dead()) <= tolerated*float64(p.size)
	})
	if slices.Contains(packs, s.active) {
		s.active = nil
	}
	slices.SortFunc(packs, func(a, b *pack) int { return cmp.Compare(a.live, b.live) })
	return packs
}

// evacuate copies a pack's live records and removes it. Readers are sent to
// the copies only once those are durable.
func (s *Store) evacuate(ctx context.Context, p *pack) error {
	type move struct {
		key      Key
		from, to place
	}
	var moves []move
	var body []byte
	for position := range positions(p.contents) {
		if err := ctx.Err(); err != nil {
			return err
		}
		r := p.recordAt(position)
		m := move{key: r.head.key(), from: place{p.number, position}}
		s.mu.RLock()
		live := s.table.get(m.key) == m.from
		s.mu.RUnlock()
		if !live {
			continue
		}
		// Checksums are copied with the blocks, so damage stays detectable and does not spread.
		length := int(r.head.start(r.head.pieces()))
		body = slices.Grow(body[:0], length)[:length]
		if n, err := p.file.ReadAt(body, r.bodyOffset()); err != nil {
			clear(body[n:])
			s.reportDamage(r, err)
		}
		var err error
		s.appending.Lock()
		m.to, err = s.appendRecord(r.head, body)
		s.appending.Unlock()
		if err != nil {
			return err
		}
		moves = append(moves, m)
	}
	s.syncing.Lock()
	defer s.syncing.Unlock()
	// This also covers a record that replaced one of p's. With nothing to
	// copy, the pack goes even if the disk is too full to sync.
	if err := s.sync(); err != nil && len(moves) > 0 {
		return err
	}
	s.mu.Lock()
	for _, m := range moves {
		if s.table.get(m.key) == m.from {
			damaged := s.damaged[m.key]
			s.point(m.key, m.to)
			if damaged {
				s.damaged[m.key] = true
			}
		}
	}
	delete(s.packs, p.number)
	s.mu.Unlock()
	return p.discard()
}

// Verify checks every stored text and reports the damaged ones to OnDamage.
// It is meant for the background, and rests nine tenths of the time.
func (s *Store) Verify(ctx context.Context) error {
	const stint = 10 * time.Millisecond
	since := time.Now()
	for _, p := range s.sortedPacks() {
		for _, key := range s.keysListedIn(p) {
			if worked := time.Since(since); worked > stint {
				select {
				case <-ctx.Done():
				case <-time.After(9 * worked):
				}
				since = time.Now()
			}
			if err := cmp.Or(ctx.Err(), s.verify(key)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Store) verify(key Key) error {
	t, err := s.Text(key)
	if errors.Is(err, ErrNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	if err := t.record.verify(); err != nil {
		s.reportDamage(t.record, err)
	}
	return t.Close()
}
