// Package pdf reads PDF files with PDFium, compiled to WebAssembly. That runs
// in child processes: only a kill can stop it without slowing it, and its
// memory goes back to the system when they end.
package pdf

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"peersearch/internal/extract/output"
)

const (
	maxWorkers = 8
	maxText    = 256 << 20
)

var errClosed = errors.New("the PDF reader is closed")

// Pool starts workers as they are needed. It is safe for concurrent use.
type Pool struct {
	cacheDir string
	pageTime time.Duration // for opening a file, and for each page
	idleTime time.Duration
	slots    chan struct{}
	starting chan struct{}

	mu      sync.Mutex
	workers map[*worker]bool // nil once closed
	idle    []*worker
}

// NewPool returns a Pool that keeps the compiled PDFium under cacheDir, unless that is empty.
func NewPool(cacheDir string) *Pool {
	return &Pool{
		cacheDir: cacheDir, pageTime: 30 * time.Second, idleTime: 10 * time.Second,
		slots: make(chan struct{}, min(runtime.GOMAXPROCS(0), maxWorkers)), starting: make(chan struct{}, 1), workers: map[*worker]bool{},
	}
}

// Read reads a PDF.
func (p *Pool) Read(budget *output.Budget, data []byte) (output.Document, error) {
	// The text is assembled after the worker is free: that may wait for a
	// file which holds the turn for large ones, and itself needs a worker.
	pages, err := p.readPages(budget, data)
	if err != nil {
		return output.Document{}, err
	}
	return assemble(budget, pages)
}

func (p *Pool) readPages(budget *output.Budget, data []byte) ([]reply, error) {
	ctx, resume := budget.Context(), budget.Pause()
	select {
	case p.slots <- struct{}{}:
		defer func() { <-p.slots }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	w, err := p.take(ctx)
	resume()
	if err != nil {
		return nil, fmt.Errorf("starting the PDF reader: %w", err)
	}
	pages, err := w.read(budget, data, p.pageTime)
	if err != nil {
		p.discard(w)
		return nil, err
	}
	p.put(w)
	last := len(pages) - 1
	if refusal := pages[last].Refusal; refusal != "" {
		return nil, output.Refuse("%s", refusal)
	}
	return pages[:last], nil
}

func (p *Pool) take(ctx context.Context) (*worker, error) {
	if w := p.takeIdle(); w != nil {
		return w, nil
	}
	// One starts at a time, so that the others find PDFium compiled.
	select {
	case p.starting <- struct{}{}:
		defer func() { <-p.starting }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if w := p.takeIdle(); w != nil {
		return w, nil
	}
	w, err := p.start()
	if err != nil {
		return nil, err
	}
	if err := w.awaitReady(ctx); err != nil {
		p.discard(w)
		return nil, err
	}
	return w, nil
}

func (p *Pool) takeIdle() *worker {
	p.mu.Lock()
	defer p.mu.Unlock()
	for last := len(p.idle) - 1; last >= 0; last-- {
		w := p.idle[last]
		p.idle = p.idle[:last]
		if w.retire.Stop() && w.alive() {
			return w
		}
	}
	return nil
}

func (p *Pool) start() (*worker, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.workers == nil {
		return nil, errClosed
	}
	w, err := startWorker(p.cacheDir)
	if err == nil {
		p.workers[w] = true
	}
	return w, err
}

func (p *Pool) put(w *worker) {
	p.mu.Lock()
	defer p.mu.Unlock()
	w.retire = time.AfterFunc(p.idleTime, func() { p.discard(w) })
	p.idle = append(p.idle, w)
}

func (p *Pool) discard(w *worker) {
	w.kill()
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.workers, w)
	p.idle = slices.DeleteFunc(p.idle, func(other *worker) bool { return other == w })
}

// Close ends the workers, and with them any reads.
func (p *Pool) Close() {
	p.mu.Lock()
	workers := p.workers
	p.workers = nil
	p.mu.Unlock()
	for w := range workers {
		w.kill()
	}
}
