package bench

import (
	"bytes"
	"context"
	"embed"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
)

//go:embed rivals/corpus.py rivals/lucene rivals/tantivy/Cargo.* rivals/tantivy/src
var rivalSources embed.FS

// cached returns the path of a file or folder in the work directory, building it first if it is
// not there. It is built under another name, so an interrupted build is never taken for a whole one.
func (r *run) cached(name string, build func(path string) error) (string, error) {
	path := filepath.Join(r.Dir, name)
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	r.logf("making %s", name)
	partial := path + ".partial"
	if err := os.RemoveAll(partial); err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return "", err
	}
	if err := build(partial); err != nil {
		return "", fmt.Errorf("making %s: %w", name, err)
	}
	return path, os.Rename(partial, path)
}

// driver writes out the drivers and returns the path of one. Unchanged files keep their times, which Cargo goes by.
func (r *run) driver(name string) (string, error) {
	err := fs.WalkDir(rivalSources, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		path := filepath.Join(r.Dir, name)
		if entry.IsDir() {
			return os.MkdirAll(path, 0o755)
		}
		source, err := rivalSources.ReadFile(name)
		if old, _ := os.ReadFile(path); err != nil || bytes.Equal(old, source) {
			return err
		}
		return os.WriteFile(path, source, 0o644)
	})
	return filepath.Join(r.Dir, "rivals", name), err
}

// output runs a command and returns its standard output.
func output(cmd *exec.Cmd) (string, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s%s", cmd, err, out, &stderr)
	}
	return string(out), nil
}

// generated is a cached result of the corpus script.
func (r *run) generated(ctx context.Context, name, verb string, args ...string) (string, error) {
	return r.cached(name, func(path string) error {
		script, err := r.driver("corpus.py")
		if err != nil {
			return err
		}
		_, err = output(exec.CommandContext(ctx, "python3", append([]string{script, verb, path}, args...)...))
		return err
	})
}

// corpus is a folder of real files, and the place for what is derived from them.
type corpus struct {
	name, files string
}

// The corpora.
const (
	prose  = "prose"
	source = "source"
)

const queriesPerClass = 200

func (r *run) corpus(ctx context.Context, name string) (c corpus, err error) {
	c = corpus{name: name}
	sampleStep := 25
	if name == source {
		sampleStep = 100
	}
	if c.files, err = r.generated(ctx, name+"/files", name); err != nil || !r.Small {
		return c, err
	}
	c.name = "small-" + name
	c.files, err = r.generated(ctx, c.name+"/files", "sample", c.files, strconv.Itoa(sampleStep))
	return c, err
}

// The two ways in which a corpus is cut into documents.
const (
	passages   = "short"
	wholeFiles = "long"
)

func (r *run) documents(ctx context.Context, c corpus, cut string) (string, error) {
	return r.generated(ctx, c.name+"/"+cut+".jsonl", cut, c.files)
}

// queries draws the run's queries, and returns them with their file.
func (r *run) queries(ctx context.Context, c corpus) ([]class, string, error) {
	short, err := r.documents(ctx, c, passages)
	if err != nil {
		return nil, "", err
	}
	perClass := scaled(r, queriesPerClass)
	name := fmt.Sprintf("%s/queries-seed%d-%d.tsv", c.name, r.Seed, perClass)
	path, err := r.generated(ctx, name, "queries", short, strconv.Itoa(r.Seed), strconv.Itoa(perClass))
	if err != nil {
		return nil, "", err
	}
	classes, err := readClasses(path)
	return classes, path, err
}

func (r *run) corpusWithQueries(ctx context.Context, name string) (corpus, []class, error) {
	c, err := r.corpus(ctx, name)
	if err != nil {
		return corpus{}, nil, err
	}
	classes, _, err := r.queries(ctx, c)
	return c, classes, err
}

// listFiles returns the regular files under dir and their total size.
func listFiles(dir string) (paths []string, size float64, err error) {
	err = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		paths = append(paths, path)
		size += float64(info.Size())
		return nil
	})
	return paths, size, err
}
