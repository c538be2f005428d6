package membership

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"
)

// Errors of Forget and PutNote.
var (
	ErrAlive      = errors.New("the peer is still running")
	ErrUnknown    = errors.New("no such peer")
	ErrNoteExists = errors.New("the key has been used before")
)

// Every peer keeps every note for good, so they are few and small.
const (
	MaxNotes    = 2000
	MaxNoteSize = 4096 // key and value together, in bytes
)

// Forget retires the stopped peer with that id throughout the cluster, for
// good. If that peer returns, it ends with ErrForgotten.
func (m *Membership) Forget(ctx context.Context, id string) error {
	v := m.View()
	member, known := v.Member(id)
	if v.Forgotten(id) {
		return nil
	}
	if !known {
		return fmt.Errorf("%w; `peer members` lists them", ErrUnknown)
	}
	alive := member.Status == Alive
	if !alive {
		_, err := m.identify(member.Target())
		alive = err == nil
	}
	if alive {
		return fmt.Errorf("%w (%s at %s); stop it, and wait until `peer members` shows it as left or failed", ErrAlive, member.Name, member.Addr)
	}
	return m.record(ctx, facts{Forgotten: map[string]bool{id: true}}, func() error { return nil })
}

// PutNote stores a small value on every peer. A key can be used only once, even
// if its note is deleted. Of two values put at once, all peers keep the same one.
func (m *Membership) PutNote(ctx context.Context, key string, value []byte) error {
	return m.record(ctx, facts{Notes: map[string]note{key: {Value: bytes.Clone(value)}}}, func() error {
		switch _, used := m.roster.facts.Notes[key]; {
		case used:
			return fmt.Errorf("%q: %w", key, ErrNoteExists)
		case len(key)+len(value) > MaxNoteSize:
			return fmt.Errorf("a note of %d bytes is over the limit of %d", len(key)+len(value), MaxNoteSize)
		case len(m.roster.facts.Notes) >= MaxNotes:
			return fmt.Errorf("the cluster has reached its limit of %d notes", MaxNotes)
		}
		return nil
	})
}

// DeleteNote removes a note from every peer, for good.
func (m *Membership) DeleteNote(ctx context.Context, key string) error {
	return m.record(ctx, facts{Notes: map[string]note{key: {Deleted: true}}}, func() error { return nil })
}

// record adds facts if allowed, which runs under m.mu, agrees. They reach the
// disk and the live members before it returns.
func (m *Membership) record(ctx context.Context, f facts, allowed func() error) error {
	m.mu.Lock()
	err := allowed()
	if err == nil {
		m.merge(news{Facts: f}, time.Now())
	}
	m.mu.Unlock()
	if err != nil {
		return err
	}
	m.spread(ctx, news{Facts: f})
	if err := m.save(); err != nil {
		return fmt.Errorf("the change is in force, but this peer could not save it (%w); make room on its disk before it restarts", err)
	}
	return nil
}
