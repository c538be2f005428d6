package bench

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// A rival is the command line of a driver that takes "index CORPUS DIR" and "search DIR QUERIES".
type rival struct {
	name    string
	command []string
}

func (v rival) run(ctx context.Context, args ...string) (string, error) {
	return output(exec.CommandContext(ctx, v.command[0], slices.Concat(v.command[1:], args)...))
}

func (r *run) tantivy(ctx context.Context) (rival, error) {
	manifest, err := r.driver("tantivy/Cargo.toml")
	if err != nil {
		return rival{}, err
	}
	target := filepath.Join(r.Dir, "tantivy")
	cargo := exec.CommandContext(ctx, "cargo", "build", "--quiet", "--release", "--locked", "--manifest-path", manifest, "--target-dir", target)
	cargo.Env = append(os.Environ(), "RUSTFLAGS=-C target-cpu=native")
	_, err = output(cargo)
	return rival{"tantivy", []string{filepath.Join(target, "release", "tantivy-bench")}}, err
}

func (r *run) lucene(ctx context.Context) (rival, error) {
	prefix, err := r.conda(ctx)
	if err != nil {
		return rival{}, err
	}
	sources, err := r.driver("lucene")
	if err != nil {
		return rival{}, err
	}
	jars, err := r.cached("lucene/jars", func(path string) error {
		_, err := output(exec.CommandContext(ctx, "mvn", "--quiet", "--batch-mode", "--file", filepath.Join(sources, "pom.xml"),
			"dependency:copy-dependencies", "-DoutputDirectory="+path))
		return err
	})
	return rival{"lucene", []string{
		filepath.Join(prefix, "bin", "java"), "--add-modules", "jdk.incubator.vector", "--enable-native-access=ALL-UNNAMED",
		"-XX:+UseParallelGC", "-Xms2g", "-Xmx4g", "-cp", filepath.Join(jars, "*"), filepath.Join(sources, "LuceneBench.java"),
	}}, err
}

// conda returns a prefix with Java and OpenSearch. A prefix cannot be moved, so it is made in place.
func (r *run) conda(ctx context.Context) (string, error) {
	prefix := filepath.Join(r.Dir, "conda")
	if _, err := os.Stat(filepath.Join(prefix, "bin", "opensearch")); err == nil {
		return prefix, nil
	}
	r.logf("installing Java and OpenSearch")
	_, err := output(exec.CommandContext(ctx, "micromamba", "create", "--quiet", "--yes", "--prefix", prefix,
		"--override-channels", "--channel", "conda-forge", "opensearch=3.5.0", "openjdk>=21"))
	return prefix, err
}

// libraries returns Tantivy and Lucene, or nothing in a run alone.
func (r *run) libraries(ctx context.Context) ([]rival, error) {
	if r.Alone {
		return nil, nil
	}
	tantivy, err := r.tantivy(ctx)
	if err != nil {
		return nil, err
	}
	lucene, err := r.lucene(ctx)
	return []rival{tantivy, lucene}, err
}

func (r *run) rivalIndex(ctx context.Context, v rival, c corpus, cut string) (string, error) {
	documents, err := r.documents(ctx, c, cut)
	if err != nil {
		return "", err
	}
	return r.cached(fmt.Sprintf("indexes/%s-%s-%s", v.name, c.name, cut), func(path string) error {
		_, err := v.run(ctx, "index", documents, path)
		return err
	})
}

func (r *run) rivalTimings(ctx context.Context, v rival, c corpus, cut, queries string) ([]timing, error) {
	dir, err := r.rivalIndex(ctx, v, c, cut)
	if err != nil {
		return nil, err
	}
	r.logf("timing %s on %s-%s", v.name, c.name, cut)
	table, err := v.run(ctx, "search", dir, queries)
	if err != nil {
		return nil, err
	}
	return parseTimings(table)
}
