package bench

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"runtime/pprof"
	"slices"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"peersearch/index"
	"peersearch/index/query"
)

// EngineOptions say what [Engine] times.
type EngineOptions struct {
	Corpus  string // JSON lines, each with an "id" and a "text"
	Queries string // lines of a class, a tab and a query; the class "stem" is parsed as with --stem
	// IndexDir keeps the index between runs. If empty, it is built afresh.
	IndexDir string
	// Served times an index that has seen edits: several segments, some documents deleted.
	Served bool
	// Class and Mode, if set, leave out the others.
	Class, Mode string
	Rounds      int    // 0 means the rivals' number
	Profile     string // file for a CPU profile of the queries
	// BuildProfile is a file for a CPU profile of building the index.
	BuildProfile string
}

// Engine prints the mean time and the hits of each mode and class of query, on one thread.
func Engine(ctx context.Context, out io.Writer, o EngineOptions) error {
	classes, err := readClasses(o.Queries)
	if err != nil {
		return err
	}
	classes = slices.DeleteFunc(classes, func(c class) bool { return o.Class != "" && c.name != o.Class })
	chosen := slices.DeleteFunc(slices.Clone(modes), func(mode string) bool { return o.Mode != "" && mode != o.Mode })
	if len(classes) == 0 || len(chosen) == 0 {
		return fmt.Errorf("nothing to time: the classes are those in %s, and the modes %q", o.Queries, modes)
	}
	if o.Rounds <= 0 {
		o.Rounds = maxRounds
	}
	scratch, err := os.MkdirTemp("", "peer-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)

	dir := filepath.Join(scratch, "index")
	if o.IndexDir != "" {
		dir = o.IndexDir
	}
	if o.IndexDir != "" && o.Served {
		// Edits go to a copy, so that the kept index stays as it was built.
		if err := withCorpus(ctx, dir, o, func(*engine) error { return nil }); err != nil {
			return err
		}
		dir = filepath.Join(scratch, "index")
		if err := os.CopyFS(dir, os.DirFS(o.IndexDir)); err != nil {
			return err
		}
	}
	return withCorpus(ctx, dir, o, func(e *engine) error {
		if o.Served {
			if err := e.edit(ctx); err != nil {
				return err
			}
		}
		return profiled(o.Profile, func() error {
			timings, err := e.time(classes, chosen, o.Rounds)
			printTimings(out, timings)
			return err
		})
	})
}

func profiled(path string, work func() error) error {
	if path == "" {
		return work()
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if err := pprof.StartCPUProfile(file); err != nil {
		return err
	}
	defer pprof.StopCPUProfile()
	return work()
}

// engine is an on-disk index of a corpus, without file names.
type engine struct {
	index  *index.Index
	corpus string
}

// withCorpus opens the index in dir and adds what it lacks of the corpus.
func withCorpus(ctx context.Context, dir string, o EngineOptions, use func(*engine) error) (err error) {
	x, err := index.Open(dir, index.Options{Keep: func(index.Entry) bool { return true }})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, x.Close()) }()
	e := &engine{index: x, corpus: o.Corpus}
	if err := profiled(o.BuildProfile, func() error { return e.fill(ctx) }); err != nil {
		return err
	}
	return use(e)
}

func (e *engine) fill(ctx context.Context) error {
	before := e.index.Snapshot()
	held, lines := 0, 0
	err := e.add(ctx, func(_ int, id index.ID) bool {
		lines++
		if before.Has(id) {
			held++
			return false
		}
		return true
	})
	strangers := before.Len() - held
	before.Release()
	if err != nil {
		return err
	}
	if strangers > 0 {
		return fmt.Errorf("the kept index has %d documents that are not among the %d of %s; name another folder", strangers, lines, e.corpus)
	}
	return e.index.Settle(ctx)
}

// edit replaces about one document in twenty by itself, in batches of shrinking size.
func (e *engine) edit(ctx context.Context) error {
	for _, step := range []int{31, 101, 307, 1009, 3001} {
		if err := e.add(ctx, func(line int, _ index.ID) bool { return line%step == 0 }); err != nil {
			return err
		}
	}
	return e.index.Settle(ctx)
}

const maxLineBytes = 1 << 30

// add commits the wanted lines of the corpus in one batch, on all cores.
func (e *engine) add(ctx context.Context, wanted func(line int, id index.ID) bool) error {
	file, err := os.Open(e.corpus)
	if err != nil {
		return err
	}
	defer file.Close()

	type document struct {
		id   index.ID
		json []byte
	}
	batch := e.index.Begin()
	err = inParallel(ctx, func(send func(document) error) error {
		lines := bufio.NewScanner(file)
		lines.Buffer(make([]byte, 1<<20), maxLineBytes)
		for line := 0; lines.Scan(); line++ {
			id := index.ID(xxh3.Hash128Seed(lines.Bytes(), uint64(line)).Bytes())
			if !wanted(line, id) {
				continue
			}
			if err := send(document{id, slices.Clone(lines.Bytes())}); err != nil {
				return err
			}
		}
		return lines.Err()
	}, func(d document) error {
		var fields struct{ Text string }
		if err := json.Unmarshal(d.json, &fields); err != nil {
			return fmt.Errorf("%s: %w", e.corpus, err)
		}
		return batch.Add(index.Entry{ID: d.id}, []byte(fields.Text))
	})
	if err != nil {
		batch.Abort()
		return err
	}
	return batch.Commit()
}

// inParallel hands what produce sends to one consumer for each core.
func inParallel[T any](ctx context.Context, produce func(send func(T) error) error, consume func(T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	queue := make(chan T, 256)
	for range runtime.GOMAXPROCS(0) {
		group.Go(func() error {
			for item := range queue {
				if err := consume(item); err != nil {
					return err
				}
			}
			return nil
		})
	}
	group.Go(func() error {
		defer close(queue)
		return produce(func(item T) error {
			select {
			case queue <- item:
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		})
	})
	return group.Wait()
}

func (e *engine) time(classes []class, modes []string, rounds int) ([]timing, error) {
	snapshot := e.index.Snapshot()
	defer snapshot.Release()
	runtime.GC()
	var all []timing
	for _, mode := range modes {
		timings, err := timeClasses(mode, classes, rounds, func(class, text string) (int, error) {
			return runQuery(snapshot, mode, text, query.Options{Stem: class == stemClass})
		})
		if err != nil {
			return nil, err
		}
		all = append(all, timings...)
	}
	return all, nil
}

const stemClass = "stem"

// runQuery takes the steps that a peer takes. Its totals are always exact, so modeTop costs what modeBoth does.
func runQuery(snapshot *index.Snapshot, mode, text string, options query.Options) (int, error) {
	q, err := query.Parse(text, options)
	if err != nil {
		return 0, err
	}
	found, err := snapshot.Find(q, "")
	if err != nil {
		return 0, err
	}
	defer found.Close()
	stats := found.Stats()
	if err := stats.Check(); err != nil {
		return 0, err
	}
	k := 10
	if mode == modeCount {
		k = 0
	}
	top, err := found.Top(stats, k)
	if mode == modeTop {
		return len(top.Hits), err
	}
	return top.Total, err
}
