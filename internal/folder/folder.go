// Package folder tells what has changed in one folder, and reads its files safely.
//
// Notifications only say where to look. What is reported always comes from a
// look at the file system, compared with what was reported before.
package folder

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"log/slog"
	"path/filepath"
	"time"
)

// ErrClosed is returned by calls that wait on a closed Folder.
var ErrClosed = errors.New("the folder is closed")

// Options say what belongs to a folder and what is known of it already.
type Options struct {
	// Exclude holds globs for files and folders to leave out; see CheckGlobs.
	Exclude []string
	// Hidden takes in dot files, dot folders and temporary files.
	Hidden bool
	// MaxFileSize is the size above which a file is reported as skipped; 0 for no limit.
	MaxFileSize int64
	// Private holds files and folders that are never listed, wherever they are reached from.
	Private []string
	// Roots holds all of the peer's folders. One that lies inside this one is left to its own Folder.
	Roots []string
	// Include, if set, chooses among files by relative path. It is called from several goroutines.
	Include func(path string) bool

	// Known yields each file that earlier batches reported and did not delete. Open consumes it.
	Known iter.Seq2[string, Stamp]
	// Volumes is that of the last batch.
	Volumes Volumes

	Logger *slog.Logger

	watching  *watchLimits // nil for the system's
	stallTime time.Duration
}

// Folder follows one directory tree. Its methods are safe for concurrent use.
type Folder struct {
	root    string
	options Options
	rules   rules

	inbox   *inbox
	outbox  *outbox
	scans   chan chan struct{}
	closing context.Context
	cancel  context.CancelFunc
	stopped chan struct{}
}

// Open starts to follow root. A root that is missing is offline, not an error.
func Open(root string, options Options) (*Folder, error) {
	root, err := filepath.Abs(root)
	if err != nil {
		return nil, err
	}
	rules, err := newRules(root, options)
	if err != nil {
		return nil, err
	}
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	options.stallTime = cmp.Or(options.stallTime, defaultStallTime)
	f := &Folder{
		root: root, options: options, rules: rules,
		inbox: newInbox(), outbox: newOutbox(),
		scans: make(chan chan struct{}), stopped: make(chan struct{}),
	}
	f.closing, f.cancel = context.WithCancel(context.Background())
	s := newScanner(f)
	f.options.Known = nil
	go s.guard()
	go func() {
		defer close(f.stopped)
		s.run()
	}()
	return f, nil
}

// Ready receives when there may be a batch to Take.
func (f *Folder) Ready() <-chan struct{} { return f.outbox.ready }

// Take returns all changes since the last batch, and whether there is any news.
// The first batch holds the whole first scan, and comes even if it is empty.
func (f *Folder) Take() (Batch, bool) { return f.outbox.take() }

// Next waits for a batch and takes it.
func (f *Folder) Next(ctx context.Context) (Batch, error) {
	for {
		if batch, ok := f.Take(); ok {
			return batch, nil
		}
		if err := f.await(ctx, f.Ready()); err != nil {
			return Batch{}, err
		}
	}
}

// Pending reports whether changes are known or suspected that have not been
// taken yet, and since when. An unfinished first scan counts.
func (f *Folder) Pending() (since time.Time, pending bool) {
	// In the order that changes travel, so none slips between the two.
	since = f.inbox.oldest()
	since = earlier(since, f.outbox.oldest())
	return since, !since.IsZero()
}

// Scan looks at the whole folder anew, and returns once what it found can be taken.
func (f *Folder) Scan(ctx context.Context) error {
	done := make(chan struct{})
	select {
	case f.scans <- done:
		return f.await(ctx, done)
	case <-ctx.Done():
		return ctx.Err()
	case <-f.closing.Done():
		return ErrClosed
	}
}

func (f *Folder) await(ctx context.Context, signal <-chan struct{}) error {
	select {
	case <-signal:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-f.closing.Done():
		return ErrClosed
	}
}

// Retry has a file reported again in a while, changed or not.
func (f *Folder) Retry(path string) { f.inbox.remind(path, retryDelay, true) }

// Close stops following the folder.
func (f *Folder) Close() error {
	f.cancel()
	select {
	case <-f.stopped:
	case <-time.After(2 * time.Second): // a call into a dead share may never return
	}
	return nil
}

// earlier returns the earlier of two times, of which the zero time means none.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}

// signal wakes whoever receives from c, which has room for one.
func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
