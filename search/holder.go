package search

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"peersearch/index"
	"peersearch/index/query"
	"peersearch/internal/extract"
)

// pinRetention is how long a view outlives its last use. Queries hold no state on a member and
// send no release: one that comes back later than this is given the current view.
const pinRetention = time.Second

// View is an unchanging state of a slice. Equal values are the same view.
type View interface {
	Retain()
	Release()
	Index() *index.Snapshot
	// Describe fills in Gap, Versions, Behind and Warnings.
	Describe(about *About)
	// Document returns ErrNotFound if the view does not hold it.
	Document(id index.ID, withText bool) (Stored, error)
}

// Stored is what a View keeps of a document besides its words.
type Stored struct {
	Path      string
	Modified  time.Time
	Locations []Location

	// If the text was asked for, either TextErr or the rest is set.
	TextErr error
	Text    Text
	Unit    string
	Pages   []extract.Page
}

// Text is a document's open text.
type Text interface {
	io.ReaderAt
	Size() int64
	io.Closer
}

// Holder answers for one slice on this peer.
type Holder struct {
	group   string
	current func() (View, error)
	work    *workers

	mu      sync.Mutex
	pins    []pin
	lastPin uint64
	sweeper *time.Timer // runs while there are pins
}

type pin struct {
	number uint64
	view   View
	used   time.Time
}

// NewHolder returns the holder of a slice of the group. Current returns its view, retained.
func (s *Searcher) NewHolder(group string, current func() (View, error)) *Holder {
	// Numbers start at random, so that none from before a restart names a view after it.
	return &Holder{group: group, current: current, work: s.work, lastPin: rand.Uint64N(1 << 62)}
}

// Answer answers another peer.
func (h *Holder) Answer(ctx context.Context, ask *Ask) (*Reply, error) {
	s := session{holder: h}
	defer s.close()
	if ask.Query != "" {
		parsed, err := query.Parse(ask.Query, query.Options{Stem: ask.Stem})
		if err != nil {
			return nil, err
		}
		s.query = parsed
	}
	s.view = h.pinned(ask.View)
	reply, err := s.answer(ctx, ask)
	if err == nil && !reply.Overloaded {
		reply.View = h.pin(s.view)
	}
	return reply, err
}

// Close lets go of the pinned views.
func (h *Holder) Close() { h.unpin(0) }

// pinned returns the view with that number, retained, or nil.
func (h *Holder) pinned(number uint64) View {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, p := range slices.Backward(h.pins) {
		if p.number == number {
			p.view.Retain()
			return p.view
		}
	}
	return nil
}

func (h *Holder) pin(view View) uint64 {
	now := time.Now()
	h.mu.Lock()
	defer h.mu.Unlock()
	for i, p := range slices.Backward(h.pins) {
		if p.view == view {
			h.pins[i].used = now
			return p.number
		}
	}
	view.Retain()
	h.lastPin++
	h.pins = append(h.pins, pin{number: h.lastPin, view: view, used: now})
	if h.sweeper == nil {
		h.sweeper = time.AfterFunc(pinRetention, func() { h.unpin(pinRetention) })
	}
	return h.lastPin
}

func (h *Holder) unpin(unusedFor time.Duration) {
	var expired []View
	h.mu.Lock()
	h.pins = slices.DeleteFunc(h.pins, func(p pin) bool {
		if time.Since(p.used) < unusedFor {
			return false
		}
		expired = append(expired, p.view)
		return true
	})
	if len(h.pins) > 0 {
		h.sweeper.Reset(pinRetention / 2)
	} else if h.sweeper != nil {
		h.sweeper.Stop()
		h.sweeper = nil
	}
	h.mu.Unlock()
	for _, view := range expired {
		view.Release()
	}
}

// refusal turns the errors that an asker must tell apart into a Reply, which any wire can carry.
func refusal(err error) (*Reply, error) {
	if errors.Is(err, ErrOverloaded) {
		return &Reply{Overloaded: true}, nil
	}
	if bad, ok := errors.AsType[*InvalidError](err); ok {
		return &Reply{Invalid: bad.Message}, nil
	}
	return nil, err
}
