package output

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"
)

// Unreadable is a lasting verdict on a file's bytes: another try would give the same.
type Unreadable struct{ Reason string }

func (u *Unreadable) Error() string { return u.Reason }

// Refuse returns an *Unreadable.
func Refuse(format string, args ...any) error {
	return &Unreadable{fmt.Sprintf(format, args...)}
}

// Damaged turns a parser's error into a verdict, unless it is nil or one already.
func Damaged(format string, err error) error {
	if _, judged := errors.AsType[*Unreadable](err); judged || err == nil {
		return err
	}
	return Refuse("damaged %s: %.200v", format, err)
}

// Nested reads a file that was found inside another.
type Nested func(name string, data []byte) (Document, error)

// ErrOnlyImages is the verdict on a picture or scan.
var ErrOnlyImages error = &Unreadable{"only images: text in pictures is not read; run it through OCR"}

// ErrLocked is the verdict on an encrypted file.
var ErrLocked error = &Unreadable{"needs a password"}

const (
	// MaxPages bounds the pages, slides or sheets of a file.
	MaxPages = 1_000_000
	// MaxDepth bounds the nesting of elements or groups in markup.
	MaxDepth = 2000
	// large is the memory past which files take turns, so that the
	// total does not grow with the number of cores.
	large = 64 << 20
)

// Limits bound the work on one file, with all that is nested in it.
type Limits struct {
	Held     int   // bytes of text and unpacked parts in memory
	Unpacked int64 // bytes streamed out of archives
	Time     time.Duration
}

// DefaultLimits are far above what real files need.
var DefaultLimits = Limits{Held: 1 << 30, Unpacked: 4 << 30, Time: 10 * time.Minute}

// Budget is what one file has used of its Limits. The first error sticks.
type Budget struct {
	ctx      context.Context
	limits   Limits
	deadline time.Time
	held     int
	unpacked int64
	turn     chan struct{}
	hasTurn  bool
	err      error
}

// NewBudget starts the clock on a file. Files that need much memory wait
// for a place in turn, if that is not nil. Call Release when done.
func NewBudget(ctx context.Context, limits Limits, turn chan struct{}) *Budget {
	return &Budget{ctx: ctx, limits: limits, deadline: time.Now().Add(limits.Time), turn: turn}
}

// Release lets the next large file go on.
func (b *Budget) Release() {
	if b.hasTurn {
		<-b.turn
		b.hasTurn = false
	}
}

// Context returns the context of the caller who wants the text.
func (b *Budget) Context() context.Context { return b.ctx }

// Stop ends the reading with err, unless that is nil or it has ended already.
func (b *Budget) Stop(err error) {
	if b.err == nil {
		b.err = err
	}
}

// Check returns why reading must stop, or nil. It reads the clock.
func (b *Budget) Check() error {
	b.Stop(b.ctx.Err())
	if time.Now().After(b.deadline) {
		b.Stop(Refuse("too slow: not read within %v", b.limits.Time))
	}
	return b.err
}

// Pause stops the clock until resume is called, for waits that are not the file's fault.
func (b *Budget) Pause() (resume func()) {
	start := time.Now()
	return func() { b.deadline = b.deadline.Add(time.Since(start)) }
}

// Room returns how many more bytes may be held.
func (b *Budget) Room() int { return b.limits.Held - b.held }

// Hold accounts for n bytes that are about to be allocated.
func (b *Budget) Hold(n int) error {
	if n > b.Room() {
		b.Stop(Refuse("too large: its text and parts take more than %d MB", b.limits.Held>>20))
	}
	if b.err != nil {
		return b.err
	}
	b.held += n
	if b.held > large && b.turn != nil && !b.hasTurn {
		defer b.Pause()()
		select {
		case b.turn <- struct{}{}:
			b.hasTurn = true
		case <-b.ctx.Done():
			b.Stop(b.ctx.Err())
		}
	}
	return b.err
}

// Part reads one part of a file, such as an attachment, and then forgets the
// memory that it took. A part that is too large does not spoil the rest.
// The read function must not write to a Builder made outside it.
func (b *Budget) Part(read func() (Document, error)) (Document, error) {
	if err := b.Check(); err != nil {
		return Document{}, err
	}
	held := b.held
	doc, err := read()
	b.held = held
	if b.err != nil {
		doc, err = Document{}, b.err
	}
	if _, judged := errors.AsType[*Unreadable](err); judged {
		b.err = nil
	} else {
		b.Stop(err)
	}
	return doc, err
}

// Unpack accounts for n bytes that are about to come out of an archive.
func (b *Budget) Unpack(n uint64) error {
	if n > uint64(b.limits.Unpacked-b.unpacked) {
		b.Stop(Refuse("too large: unpacks to more than %d MB", b.limits.Unpacked>>20))
		return b.err
	}
	b.unpacked += int64(n)
	return b.Check()
}

// Watch returns a reader that fails once reading must stop.
func (b *Budget) Watch(r io.Reader) io.Reader { return watched{r, b} }

type watched struct {
	io.Reader
	budget *Budget
}

func (w watched) Read(p []byte) (int, error) {
	if err := w.budget.Check(); err != nil {
		return 0, err
	}
	return w.Reader.Read(p)
}

// ReadAll reads r into memory that counts against the budget. The size is a
// hint. On an error it also returns what came before.
func (b *Budget) ReadAll(r io.Reader, size int) ([]byte, error) {
	all := NewBuilder(b)
	r = b.Watch(r)
	for need := size + 1; all.room(need); need = 1 {
		data := all.doc.Text
		n, err := r.Read(data[len(data):cap(data)])
		all.doc.Text = data[:len(data)+n]
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return all.doc.Text, err
		}
	}
	return all.doc.Text, b.err
}
