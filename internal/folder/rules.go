package folder

import (
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// Names that editors, browsers and sync tools give to files in passing. Those that start with a dot need no entry.
var (
	temporaryPrefixes = []string{"~$", "~syncthing~"}
	temporarySuffixes = []string{
		"~", ".swp", ".swo", ".swx", ".tmp", ".kate-swp", "___jb_tmp___", "___jb_old___",
		".part", ".partial", ".filepart", ".crdownload", ".crswap", ".!sync", ".!qb",
	}
	systemFiles = []string{"thumbs.db", "desktop.ini"}
)

func isTemporary(name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc(temporaryPrefixes, func(p string) bool { return strings.HasPrefix(name, p) }) ||
		slices.ContainsFunc(temporarySuffixes, func(s string) bool { return strings.HasSuffix(name, s) }) ||
		slices.Contains(systemFiles, name) ||
		len(name) > 2 && name[0] == '#' && name[len(name)-1] == '#'
}

// glob is one exclusion.
type glob struct {
	pattern  string
	byName   bool // matched against the last element, at any depth
	dirsOnly bool
}

// rules decide by path alone what belongs to the folder.
type rules struct {
	globs   []glob
	hidden  bool
	include func(string) bool
}

// CheckGlobs reports the first malformed exclusion.
//
// A glob without a slash matches a name at any depth. One with a slash matches
// the path from the folder's top, which may be spelled out in front; ** crosses folders.
// A trailing slash matches folders only. A folder takes its contents with it.
func CheckGlobs(globs []string) error {
	for _, text := range globs {
		pattern := filepath.ToSlash(text)
		if strings.Trim(pattern, "/") == "" || !doublestar.ValidatePattern(pattern) {
			return fmt.Errorf("the exclusion %q is not a valid glob: give a name or path such as '*.log' or 'build/**', and close each [ and {", text)
		}
	}
	return nil
}

func newRules(root string, options Options) (rules, error) {
	r := rules{hidden: options.Hidden, include: options.Include}
	top := strings.TrimSuffix(filepath.ToSlash(root), "/") + "/"
	for _, text := range options.Exclude {
		text = filepath.ToSlash(text)
		pattern := strings.TrimRight(text, "/")
		g := glob{byName: !strings.Contains(pattern, "/"), dirsOnly: pattern != text}
		pattern = path.Clean(pattern)
		// Shells complete a path with the folder in front: --dir docs --exclude docs/old.
		for i := range len(top) - 1 {
			if below, ok := strings.CutPrefix(pattern, top[i:]); ok && (i == 0 || top[i-1] == '/') {
				r.globs = append(r.globs, glob{pattern: below, dirsOnly: g.dirsOnly})
			}
		}
		g.pattern = strings.TrimPrefix(pattern, "/")
		r.globs = append(r.globs, g)
	}
	return r, CheckGlobs(options.Exclude)
}

func (r rules) admits(relative string, k kind) bool {
	_, name := path.Split(relative)
	if k == otherKind || !r.hidden && (strings.HasPrefix(name, ".") || k == fileKind && isTemporary(name)) {
		return false
	}
	for _, g := range r.globs {
		subject := relative
		if g.byName {
			subject = name
		}
		// A name such as "Report [draft]" is also taken as it stands.
		if (k == dirKind || !g.dirsOnly) && (subject == g.pattern || doublestar.MatchUnvalidated(g.pattern, subject)) {
			return false
		}
	}
	return k == dirKind || r.include == nil || r.include(relative)
}
