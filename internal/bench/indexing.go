package bench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strconv"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/zeebo/xxh3"

	"peersearch/index"
	"peersearch/internal/testcluster"
	"peersearch/internal/texts"
)

const (
	// settleSpan is how long a peer rests before its memory is read.
	settleSpan      = 5 * time.Second
	memoryAllowance = 50 * megabyte
)

// indexingFigures are what one corpus cost.
type indexingFigures struct {
	corpus string
	size   float64 // of the files, in bytes

	library, tantivy, serve, merging time.Duration
	peak, resident, disk             float64
	command, restart                 time.Duration
}

func (r *run) indexing(ctx context.Context) error {
	f, err := r.measureIndexing(ctx, prose, 3)
	if err != nil {
		return err
	}
	f.scorecard().print(r.Out)
	return nil
}

func (r *run) source(ctx context.Context) error {
	small, err := r.measureIndexing(ctx, prose, 3)
	if err != nil {
		return err
	}
	large, err := r.measureIndexing(ctx, source, 2)
	if err != nil {
		return err
	}
	card := large.scorecard()
	perByte := func(measure string, ours, theirs float64, format func(float64) string) {
		ours, theirs = ours/large.size, theirs/small.size
		card.atMost(measure, format(ours), small.corpus+" "+format(theirs), ours/theirs, 1.3)
	}
	nanos := func(x float64) string { return figure(x) + " ns" }
	perByte("Index and text store, time a byte", float64(large.library), float64(small.library), nanos)
	perByte("`peer serve` to ready, time a byte", float64(large.serve), float64(small.serve), nanos)
	perByte("Resident memory a byte", large.resident, small.resident, figure)
	card.print(r.Out)
	return nil
}

func (f *indexingFigures) scorecard() scorecard {
	card := newScorecard(fmt.Sprintf("Indexing %s (%s) on %d threads", f.corpus, megabytes(f.size), runtime.GOMAXPROCS(0)))
	rate := func(d time.Duration) string { return megabytes(f.size/d.Seconds()) + "/s" }
	const library, serve = "Index and text store", "`peer serve`, start to ready"
	if f.tantivy == 0 {
		card.note(library, rate(f.library), "")
		card.note(serve, rate(f.serve), "")
	} else {
		card.atLeast(library, rate(f.library), "Tantivy "+rate(f.tantivy), over(f.tantivy, f.library), 2)
		card.atLeast(serve, rate(f.serve), "Tantivy "+rate(f.tantivy), over(f.tantivy, f.serve), 2)
	}
	card.note("Merging afterwards, on one core", duration(f.merging), "")
	allowed := f.size + memoryAllowance
	card.atMost("Resident memory, settled", megabytes(f.resident), "text + 50 MB = "+megabytes(allowed), f.resident/allowed, 1)
	card.atMost("Peak memory while indexing", megabytes(f.peak), "text + 50 MB = "+megabytes(allowed), f.peak/allowed, 2)
	card.note("Disk", megabytes(f.disk), "text "+megabytes(f.size))
	card.within("`peer search`, start to exit, median", f.command, "", 15*time.Millisecond)
	card.within("Restart to first whole answer", f.restart, "", 2*time.Second)
	return card
}

// measureIndexing takes the best of some tries, from a warm page cache.
func (r *run) measureIndexing(ctx context.Context, name string, tries int) (*indexingFigures, error) {
	c, classes, err := r.corpusWithQueries(ctx, name)
	if err != nil {
		return nil, err
	}
	f := &indexingFigures{corpus: c.name}
	if _, f.size, err = listFiles(c.files); err != nil {
		return nil, err
	}
	r.logf("indexing %s", c.name)
	var files int
	f.library, err = r.bestOf(tries, c.files, func(dir string) (took time.Duration, err error) {
		took, files, err = ingest(ctx, c.files, dir)
		return took, err
	})
	if err != nil {
		return nil, err
	}
	debug.FreeOSMemory()
	if !r.Alone {
		if f.tantivy, err = r.tantivyIngest(ctx, c.files, files, tries); err != nil {
			return nil, err
		}
	}
	if _, err := readThrough(c.files); err != nil {
		return nil, err
	}
	return f, r.withPeers(func(cluster *testcluster.Cluster) error {
		p, err := startPeer(ctx, cluster, "solo", "--dir", c.files)
		if err != nil {
			return err
		}
		return r.measureServing(ctx, p, allQueries(classes), f)
	})
}

// readThrough brings a folder into the page cache and returns its size.
func readThrough(dir string) (float64, error) {
	paths, size, err := listFiles(dir)
	for _, path := range paths {
		if _, err := os.ReadFile(path); err != nil {
			return 0, err
		}
	}
	return size, err
}

func (r *run) bestOf(tries int, folder string, build func(dir string) (time.Duration, error)) (time.Duration, error) {
	best := time.Duration(math.MaxInt64)
	dir := filepath.Join(r.scratch, "ingest")
	for range tries {
		if _, err := readThrough(folder); err != nil {
			return 0, err
		}
		took, err := build(dir)
		if err := errors.Join(err, os.RemoveAll(dir)); err != nil {
			return 0, err
		}
		best = min(best, took)
	}
	return best, nil
}

func (r *run) tantivyIngest(ctx context.Context, folder string, wantFiles, tries int) (time.Duration, error) {
	tantivy, err := r.tantivy(ctx)
	if err != nil {
		return 0, err
	}
	return r.bestOf(tries, folder, func(dir string) (time.Duration, error) {
		out, err := tantivy.run(ctx, "ingest", folder, dir, strconv.Itoa(runtime.GOMAXPROCS(0)))
		if err != nil {
			return 0, err
		}
		var seconds float64
		var size, files int
		if _, err := fmt.Sscan(out, &seconds, &size, &files); err != nil {
			return 0, fmt.Errorf("reading Tantivy's %q: %w", out, err)
		}
		if files != wantFiles {
			return 0, fmt.Errorf("totals differ: peer indexed %d files and Tantivy %d", wantFiles, files)
		}
		return time.Duration(seconds * float64(time.Second)), nil
	})
}

// ingest does what Tantivy's driver does: it reads, indexes and stores each UTF-8 file, up to the commit.
func ingest(ctx context.Context, folder, dir string) (took time.Duration, files int, err error) {
	start := time.Now()
	x, err := index.Open(filepath.Join(dir, "index"), index.Options{})
	if err != nil {
		return 0, 0, err
	}
	defer func() { err = errors.Join(err, x.Close()) }()
	store, err := texts.Open(filepath.Join(dir, "texts"), texts.Options{})
	if err != nil {
		return 0, 0, err
	}
	defer func() { err = errors.Join(err, store.Close()) }()

	batch, buffers := x.Begin(), sync.Pool{New: func() any { return new(bytes.Buffer) }}
	err = inParallel(ctx, func(send func(string) error) error {
		return fs.WalkDir(os.DirFS(folder), ".", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.Type().IsRegular() {
				return err
			}
			return send(name)
		})
	}, func(name string) error {
		buffer := buffers.Get().(*bytes.Buffer)
		defer buffers.Put(buffer)
		text, err := readInto(buffer, filepath.Join(folder, name))
		if err != nil || !utf8.Valid(text) {
			return err
		}
		if err := store.Put(xxh3.Hash128(text).Bytes(), text, nil); err != nil {
			return err
		}
		return batch.Add(index.Entry{ID: xxh3.HashString128(name).Bytes(), Path: name, Modified: start}, text)
	})
	if err != nil {
		batch.Abort()
		return 0, 0, err
	}
	if err := errors.Join(store.Sync(), batch.Commit()); err != nil {
		return 0, 0, err
	}
	took = time.Since(start)
	snapshot := x.Snapshot()
	defer snapshot.Release()
	return took, snapshot.Len(), nil
}

func readInto(buffer *bytes.Buffer, path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	buffer.Reset()
	_, err = buffer.ReadFrom(file)
	return buffer.Bytes(), err
}

func (r *run) measureServing(ctx context.Context, p *peer, queries []string, f *indexingFigures) error {
	busy, err := r.awaitRest(ctx, p)
	if err != nil {
		return err
	}
	f.serve, f.merging = p.startUp, busy
	// The queries bring in the mapped pages that a peer in use holds.
	_, totals, err := askEach(ctx, p, queries)
	if err != nil {
		return err
	}
	used, err := usageOf(p.PID())
	if err != nil {
		return err
	}
	f.peak, f.resident = used.peak, used.resident
	if _, f.disk, err = listFiles(p.DataDir); err != nil {
		return err
	}

	var commands latencies
	for i := range scaled(r, 100) {
		query := mixed(queries, i)
		took, code, err := p.timeCommand("search", "--query", query)
		if err != nil || code > exitNoHits {
			return errors.Join(err, p.Run("search", "--query", query).Err())
		}
		commands = append(commands, took)
	}
	f.command = commands.percentile(50)

	if err := p.Stop(); err != nil {
		return err
	}
	start := time.Now()
	if err := p.Restart(); err != nil {
		return err
	}
	if err := p.awaitTotal(ctx, 5*time.Millisecond, queries[0], totals[0]); err != nil {
		return err
	}
	f.restart = time.Since(start)

	// A restart checks every page of the index, so only now is all of it surely resident.
	if _, err := r.awaitRest(ctx, p); err != nil {
		return err
	}
	if _, _, err := askEach(ctx, p, queries); err != nil {
		return err
	}
	used, err = usageOf(p.PID())
	f.resident = max(f.resident, used.resident)
	return err
}

// awaitRest waits until a peer has been nearly idle for settleSpan, and says how long it was busy.
func (r *run) awaitRest(ctx context.Context, p *peer) (busy time.Duration, err error) {
	const interval = 200 * time.Millisecond
	start := time.Now()
	last, err := usageOf(p.PID())
	if err != nil {
		return 0, err
	}
	err = until(ctx, patience, interval, func() error {
		now, err := usageOf(p.PID())
		if err != nil {
			return errors.Join(errExited, err)
		}
		if now.cpuSeconds-last.cpuSeconds > interval.Seconds()/5 {
			busy = time.Since(start)
		}
		if last = now; time.Since(start) < busy+scaled(r, settleSpan) {
			return errors.New("the peer is still at work")
		}
		return nil
	})
	return busy, err
}

// Exit codes of "peer search".
const (
	exitNoHits = 1
	exitError  = 2
)
