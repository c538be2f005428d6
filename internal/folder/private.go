package folder

import (
	"os"
	"path/filepath"
	"slices"
)

// DataDirMarker is the name of a file that keeps the directory holding it out of every Folder.
const DataDirMarker = "PEER-DATA"

// MarkDataDir puts the marker into dir.
func MarkDataDir(dir string) error {
	path := filepath.Join(dir, DataDirMarker)
	if exists(path) {
		return nil
	}
	// Left empty, so that a full disk can take it.
	return os.WriteFile(path, nil, 0o600)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// Distinct makes dirs absolute and drops each that is an earlier one again, by whatever name.
func Distinct(dirs []string) ([]string, error) {
	var distinct []string
	for _, dir := range dirs {
		dir, err := filepath.Abs(dir)
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(distinct, func(other string) bool { return other == dir || sameFile(other, dir) }) {
			distinct = append(distinct, dir)
		}
	}
	return distinct, nil
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

// resolve follows the links in as much of path as exists.
func resolve(path string) string {
	path, _ = filepath.Abs(path)
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolve(parent), filepath.Base(path))
	}
	return path
}

// fence is what stays out of a folder whatever the rules say.
type fence struct {
	everything bool // the folder itself lies in a private one
	paths      map[string]bool
	ids        map[identity]bool // catch hard links, bind mounts and other spellings
}

// newFence looks up where the private paths and the other roots are just now.
func newFence(root string, options Options) fence {
	f := fence{paths: map[string]bool{}, ids: map[identity]bool{}}
	root = resolve(root)
	addPath := func(path string) {
		if relative, err := filepath.Rel(root, path); err == nil && relative != "." && filepath.IsLocal(relative) {
			f.paths[filepath.ToSlash(relative)] = true
		}
	}
	for _, other := range options.Roots {
		addPath(resolve(other))
	}
	for _, private := range options.Private {
		if private == "" {
			continue
		}
		private = resolve(private)
		addPath(private)
		if id := identify(private); id != (identity{}) {
			f.ids[id] = true
		}
		if relative, err := filepath.Rel(private, root); err == nil && filepath.IsLocal(relative) {
			f.everything = true
		}
	}
	for dir := root; dir != filepath.Dir(dir) && !f.everything; {
		dir = filepath.Dir(dir)
		f.everything = exists(filepath.Join(dir, DataDirMarker))
	}
	return f
}
