package pdf

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"runtime"
	"time"

	"github.com/fxamacker/cbor/v2"

	"peersearch/internal/extract/output"
)

// The parent writes each file to the worker's standard input, behind its
// length in 8 bytes. The worker writes replies in CBOR: one with Done when it
// has started, and for each file one for each page and then one with Done.
type reply struct {
	Text    string
	Scanned bool // the page has a picture and no text
	Damaged bool
	Done    bool
	Refusal string // with Done: why the worker or the file is of no use
}

// startTime allows for compiling PDFium on a slow, busy machine.
const startTime = 5 * time.Minute

var errTimeout = errors.New("no answer in time")

// worker is the parent's end of a child process.
type worker struct {
	process *os.Process
	files   io.Writer
	replies *cbor.Decoder
	exited  chan struct{}
	retire  *time.Timer
}

func startWorker(cacheDir string) (*worker, error) {
	cmd, err := selfCommand()
	if err != nil {
		return nil, err
	}
	cmd.Args = []string{os.Args[0], workerArgument, cacheDir}
	// No inherited variables: they may hold the cluster key.
	cmd.Env = []string{workerVariable + "=1"}
	files, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	replies, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	w := &worker{files: files, replies: cbor.NewDecoder(replies), exited: make(chan struct{})}
	started := make(chan error)
	go func() {
		// Linux kills the child when the thread that started it ends.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		w.process = cmd.Process
		if started <- err; err == nil {
			_ = cmd.Wait()
			close(w.exited)
		}
	}()
	return w, <-started
}

func (w *worker) alive() bool {
	select {
	case <-w.exited:
		return false
	default:
		return true
	}
}

func (w *worker) kill() {
	_ = w.process.Kill()
	<-w.exited
}

// within runs step, and kills the worker to end it early.
func (w *worker) within(ctx context.Context, limit time.Duration, step func() error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errTimeout)
	defer cancel()
	spare := context.AfterFunc(ctx, w.kill)
	err := step()
	if !spare() {
		return context.Cause(ctx)
	}
	return err
}

func (w *worker) awaitReady(ctx context.Context) error {
	var ready reply
	if err := w.within(ctx, startTime, func() error { return w.replies.Decode(&ready) }); err != nil {
		return err
	}
	if ready.Refusal != "" {
		return errors.New(ready.Refusal)
	}
	return nil
}

// read returns the replies to one file, up to the one with Done. After an error the worker is of no more use.
func (w *worker) read(budget *output.Budget, data []byte, pageTime time.Duration) ([]reply, error) {
	ctx := budget.Context()
	err := w.within(ctx, startTime, func() error {
		if err := binary.Write(w.files, binary.LittleEndian, uint64(len(data))); err != nil {
			return err
		}
		_, err := w.files.Write(data)
		return err
	})
	var replies []reply
	for size := 0; err == nil; {
		var r reply
		if err = w.within(ctx, pageTime, func() error { return w.replies.Decode(&r) }); errors.Is(err, errTimeout) {
			return nil, output.Refuse("too slow: page %d was not read within %v", len(replies)+1, pageTime)
		}
		if replies, size = append(replies, r), size+len(r.Text); r.Done && err == nil {
			return replies, nil
		}
		if size > maxText {
			return nil, output.Refuse("too large: more than %d MB of text", maxText>>20)
		}
		if err := budget.Check(); err != nil {
			return nil, err
		}
	}
	// A bad file traps inside the sandbox. A worker that died was killed, so the file deserves another try.
	return nil, fmt.Errorf("the PDF reader stopped: %w", err)
}
