package index

import (
	"context"
	"errors"
	"fmt"
	"sync"
)

// MaxText is the size in bytes of the largest document.
const MaxText = 1 << 30

// A Batch is a set of changes that become visible together. Add and Delete are
// safe for concurrent use; Commit or Abort follows once they have returned.
type Batch struct {
	index *Index

	mu     sync.Mutex
	idle   []*builder
	built  []built
	latest map[ID]uint64 // the order of the last change to each document
	order  uint64
	err    error
	ended  bool
}

type built struct {
	segment *segment
	order   []uint64
}

// Begin starts a batch, waiting for the one before to end.
func (x *Index) Begin() *Batch {
	x.batching.Lock()
	x.batchOpen.Store(true)
	return &Batch{index: x, latest: map[ID]uint64{}}
}

// Add indexes UTF-8 text, replacing any document with the same ID. It does the
// work on the caller's goroutine, and keeps no reference to text.
func (b *Batch) Add(entry Entry, text []byte) error {
	if len(text) > MaxText {
		return fmt.Errorf("%s has more than %d bytes of text", entry.Path, MaxText)
	}
	b.mu.Lock()
	order := b.note(entry.ID)
	builder := b.takeBuilder()
	b.mu.Unlock()

	builder.add(entry, text, order)
	var err error
	if len(builder.stream) >= b.index.limits.builderPositions {
		err = b.flush(builder)
	}

	b.mu.Lock()
	b.idle = append(b.idle, builder)
	b.mu.Unlock()
	return err
}

// Delete removes a document, if there is one with that ID.
func (b *Batch) Delete(id ID) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.note(id)
}

func (b *Batch) note(id ID) uint64 {
	b.order++
	b.latest[id] = b.order
	return b.order
}

func (b *Batch) takeBuilder() *builder {
	if last := len(b.idle) - 1; last >= 0 {
		builder := b.idle[last]
		b.idle = b.idle[:last]
		return builder
	}
	return newBuilder(b.index.limits)
}

func (b *Batch) flush(builder *builder) error {
	if len(builder.table.rows) == 0 {
		return nil
	}
	builder.invert()
	segment, err := b.index.save(context.Background(), &builder.writer, builder)
	order := builder.order
	builder.reset()

	b.mu.Lock()
	defer b.mu.Unlock()
	if err != nil {
		b.err = errors.Join(b.err, err)
		return err
	}
	b.built = append(b.built, built{segment, order})
	return nil
}

// Commit makes the batch's changes visible, or none of them if it fails.
func (b *Batch) Commit() error {
	if b.ended {
		return errors.New("the batch has already ended")
	}
	defer b.Abort()
	inParallel(len(b.idle), func(i int) { _ = b.flush(b.idle[i]) })
	if b.err != nil {
		return b.err
	}
	b.index.publish(func(e *edit) {
		for id := range b.latest {
			e.deleteID(id)
		}
		for _, made := range b.built {
			e.add(made.segment, func(doc int) bool { return b.latest[made.segment.rows[doc].id] == made.order[doc] })
		}
	})
	b.built = nil
	return nil
}

// Abort drops the batch's changes. After Commit it does nothing.
func (b *Batch) Abort() {
	if b.ended {
		return
	}
	for _, made := range b.built {
		made.segment.retain()
		made.segment.discard()
		made.segment.release()
	}
	b.idle, b.built, b.latest, b.ended = nil, nil, nil, true
	b.index.batchOpen.Store(false)
	b.index.batching.Unlock()
	select {
	case b.index.committed <- struct{}{}:
	default:
	}
}
