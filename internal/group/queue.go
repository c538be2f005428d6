package group

import (
	"context"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"peersearch/internal/folder"
)

// A batch counts as a person's edit, not an import, if it is a handful of files
// or leaves at most quickBatch waiting.
const (
	handful    = 8
	quickBatch = 256
)

// batch is changes that were reported together. They are published together
// too, unless that takes longer than their patience.
type batch struct {
	since    time.Time
	patience time.Duration
	left     int // files to read, and one until all are queued
}

// job is the reading of one file.
type job struct {
	file      folder.File
	batches   []*batch // that wait for it
	started   bool
	withdrawn atomic.Bool // the file was deleted
	next      *job        // the file changed again during the reading
}

// Lanes, in the order in which they are served. A heavy file is one that may
// take long to read.
const (
	lightEdits = iota
	heavyEdits
	lightImports
	heavyImports
	laneCount
)

func (j *job) heavy() bool {
	return j.file.Size > smallFile || strings.EqualFold(path.Ext(j.file.Path), ".pdf")
}

// queue orders the files to read: each path by one worker at a time, and edits
// before imports.
type queue struct {
	mu          sync.Mutex
	wake        sync.Cond
	lanes       [laneCount][]*job
	jobs        map[string]*job // waiting or started, by path
	open        map[*batch]struct{}
	done, total int
}

func newQueue(ctx context.Context) *queue {
	q := &queue{open: map[*batch]struct{}{}}
	q.wake.L = &q.mu
	context.AfterFunc(ctx, func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.wake.Broadcast()
	})
	return q
}

// begin opens a batch of so many files.
func (q *queue) begin(since time.Time, files int) *batch {
	q.mu.Lock()
	defer q.mu.Unlock()
	b := &batch{since: since, patience: quickPatience, left: 1}
	if files > handful && files+len(q.jobs) > quickBatch {
		b.patience = bulkPatience
	}
	q.open[b] = struct{}{}
	return b
}

// withdraw stops the reading of deleted files from having any effect.
func (q *queue) withdraw(paths []string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for _, path := range paths {
		for j := q.jobs[path]; j != nil; j = j.next {
			j.withdrawn.Store(true)
		}
	}
}

// add queues all the files of a batch, and reports whether it is thereby finished.
func (q *queue) add(b *batch, files []folder.File) (finished bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.jobs == nil {
		q.jobs = make(map[string]*job, len(files))
	}
	for _, file := range files {
		j := q.jobs[file.Path]
		running := j != nil && j.started
		switch {
		case j == nil:
			j = &job{}
			q.jobs[file.Path] = j
			q.total++
		case running && j.next == nil:
			j.next = &job{}
			q.total++
			fallthrough
		case running:
			j = j.next
		}
		j.file, j.batches = file, append(j.batches, b)
		j.withdrawn.Store(false)
		if !running {
			q.push(j) // if it is in a lane already, the first worker to meet it wins
		}
	}
	b.left += len(files) - 1
	return b.left == 0
}

func (q *queue) push(j *job) {
	l := lightEdits
	if j.patience() == bulkPatience {
		l = lightImports
	}
	if j.heavy() {
		l++
	}
	q.lanes[l] = append(q.lanes[l], j)
	q.wake.Broadcast()
}

func (j *job) patience() time.Duration {
	patience := bulkPatience
	for _, b := range j.batches {
		patience = min(patience, b.patience)
	}
	return patience
}

// take waits for a job. It returns nil once ctx has ended.
func (q *queue) take(ctx context.Context, lightOnly bool) *job {
	q.mu.Lock()
	defer q.mu.Unlock()
	for ctx.Err() == nil {
		for l := range laneCount {
			if lightOnly && (l == heavyEdits || l == heavyImports) {
				continue
			}
			for len(q.lanes[l]) > 0 {
				j := q.lanes[l][0]
				q.lanes[l][0], q.lanes[l] = nil, q.lanes[l][1:]
				if !j.started {
					j.started = true
					return j
				}
			}
			q.lanes[l] = nil
		}
		q.wake.Wait()
	}
	return nil
}

// finish ends a job, and returns the batches that it was the last of.
func (q *queue) finish(j *job) (finished []*batch) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.done++
	if j.next != nil {
		q.jobs[j.file.Path] = j.next
		q.push(j.next)
	} else if delete(q.jobs, j.file.Path); len(q.jobs) == 0 {
		q.jobs = nil // a map never shrinks
	}
	for _, b := range j.batches {
		if b.left--; b.left == 0 {
			finished = append(finished, b)
		}
	}
	return finished
}

// close forgets a batch that has been published.
func (q *queue) close(b *batch) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if delete(q.open, b); len(q.open) == 0 {
		q.done, q.total = 0, 0
	}
}

func (q *queue) backlog() backlog {
	q.mu.Lock()
	defer q.mu.Unlock()
	all := backlog{done: q.done, total: q.total}
	for b := range q.open {
		all.since = earlier(all.since, b.since)
	}
	return all
}

// earlier takes the zero time for none.
func earlier(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
