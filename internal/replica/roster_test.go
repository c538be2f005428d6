package replica

import (
	"testing"

	"peersearch/internal/store"
)

// Whole exchanges between members are tested in package group, which has the
// store and the index to run them on.

func header(owner string, version uint64, follows string, folders ...uint32) store.Header {
	h := store.Header{Owner: owner, Version: version, Follows: []string{follows}}
	for _, id := range folders {
		h.Folders = append(h.Folders, store.Folder{ID: id, Scanned: true})
	}
	return h
}

func TestWhenANamesakeReplacesAManifest(t *testing.T) {
	old := header("old", 10, "new", 1, 2)
	building := header("new", 20, "old", 1).WithFolder(store.Folder{ID: 2})
	partial := header("new", 20, "old", 1, 2)
	partial.Partial = true
	for name, c := range map[string]struct {
		later  store.Header
		member Member
		want   bool
	}{
		"same folders":            {later: header("new", 20, "old", 1, 2), want: true},
		"more folders":            {later: header("new", 20, "old", 1, 2, 3), want: true},
		"fewer folders":           {later: header("new", 20, "old", 1)},
		"still building":          {later: building},
		"only partly copied":      {later: partial},
		"another name":            {later: header("new", 20, "", 1, 2)},
		"the old one is alive":    {later: header("new", 20, "old", 1, 2), member: Member{ID: "old", Alive: true}},
		"the old one came back":   {later: header("new", 20, "old", 1, 2), member: Member{ID: "old", Version: 30}},
		"the other one came back": {later: header("new", 5, "old", 1, 2)},
	} {
		held := Manifests{"old": store.NewManifest(old), "new": store.NewManifest(c.later)}
		roster := Roster{Members: []Member{c.member}}
		if got := held.Replaced(old, roster); got != c.want {
			t.Errorf("%s: replaced is %t", name, got)
		}
		if held.Replaced(old, roster) && held.Replaced(c.later, roster) {
			t.Errorf("%s: each replaces the other", name)
		}
	}
}

func TestACopyWithBothNamesakesIsNotWhole(t *testing.T) {
	named := func(name string, h store.Header) *store.Manifest {
		h.Name = store.Bytes(name)
		return store.NewManifest(h)
	}
	for name, c := range map[string]struct {
		later *store.Manifest
		whole bool
	}{
		"a namesake that has not yet claimed to follow": {named("office", header("new", 20, "", 1)), false},
		"a namesake with another folder":                {named("office", header("new", 20, "old", 2)), true},
		"another peer with the same folder":             {named("annex", header("new", 20, "", 1)), true},
	} {
		held := Manifests{"old": named("office", header("old", 10, "", 1)), "new": c.later}
		if gap := NewPuller(Config{Self: "spare"}).Standing(held, Roster{}).Gap; (gap == "") != c.whole {
			t.Errorf("%s: the gap is %q", name, gap)
		}
	}
}

func TestWhichManifestsAreWorthCopying(t *testing.T) {
	mine := header("a", 10, "", 1)
	partial := header("a", 20, "", 1)
	partial.Partial = true
	for name, c := range map[string]struct {
		theirs store.Header
		want   bool
	}{
		"later":                {header("a", 20, "", 1), true},
		"a folder dropped":     {header("a", 20, ""), true},
		"a new folder":         {header("a", 20, "", 1).WithFolder(store.Folder{ID: 2}), true},
		"earlier":              {header("a", 5, "", 1), false},
		"partial":              {partial, false},
		"the owner lost files": {header("a", 20, "").WithFolder(store.Folder{ID: 1}), false},
	} {
		if got := improves(c.theirs, mine); got != c.want {
			t.Errorf("%s: improves is %t", name, got)
		}
	}
}
