package query

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

func TestUnderstoodAs(t *testing.T) {
	for typed, want := range map[string]string{
		`late  fee`:                                       `late fee`,
		`“late  fee” «a b» „c d“`:                         `"late fee" "a b" "c d"`,
		`"late fee"~3 "one"~3`:                            `"late fee"~3 one`,
		`a b OR c AND d`:                                  `a (b OR c) d`,
		`(a b) OR -(c OR d)`:                              `(a b) OR -(c OR d)`,
		`+a NOT b NOT(c) NOT -d`:                          `a -b -c d`,
		`annex - form & --force`:                          `annex form force`,
		`or and not "OR" ORDER`:                           `or and not "OR" ORDER`,
		`e-mail 租赁 http://a.test/b`:                       `"e-mail" "租赁" "http://a.test/b"`,
		`(printf(x) OR main())`:                           `"printf(x" OR main`,
		`indemn* foo_ba* 3.8.* *bold*`:                    `indemn* "foo_ba"* "3.8" bold`,
		`receive~ a~2 b~0 c~1 ~d`:                         `receive~ a~2 b c~ d`,
		`EXT:.PDF -path:"My Docs\x"`:                      `ext:pdf -path:"my docs/x"`,
		`group:Legal after:2024-01-31 before:2025 note:x`: `group:Legal after:2024-01-31 before:2025 "note:x"`,
	} {
		q, err := Parse(typed, Options{})
		if err != nil {
			t.Errorf("%s: %v", typed, err)
		} else if q.String() != want {
			t.Errorf("%s is understood as %s, want %s", typed, q, want)
		}
	}
}

func TestErrorsPointAtThePlace(t *testing.T) {
	for marked, want := range map[string]string{
		`^`:                                 "no words",
		`^- & *`:                            "no words",
		`a ^"b c`:                           "never closed",
		`a ^(b (c)`:                         "never closed",
		`a^) b`:                             "closes no",
		`a ^() b`:                           "no words",
		`a ^"" b`:                           "no words",
		`a ^OR`:                             "each side",
		`^OR a`:                             "each side",
		`a ^OR OR b`:                        "each side",
		`^AND a`:                            "each side",
		`a ^AND`:                            "each side",
		`a ^NOT`:                            "after it",
		`"a b"^~`:                           "number",
		`"a b"^~101`:                        "number",
		`a^~3`:                              "at most 2",
		`a^~99999999999`:                    "at most 2",
		`e-mail^~`:                          "single word",
		`a ^ext: pdf`:                       "needs a value",
		`a ^after:yesterday`:                "needs a date",
		"^" + strings.Repeat("w", 61) + "*": "at most 60",
		strings.Repeat("a* ", MaxExpansions) + "^a*":           "at most 32",
		strings.Repeat(`"a b"~9 `, MaxExpansions) + `"a b"^~9`: "at most 32",
		strings.Repeat("(", MaxDepth) + "^a":                   "nested",
		strings.Repeat("a ", MaxWords) + "^a":                  "more than 1024 words",
		strings.Repeat("a", MaxBytes) + "^a":                   "longer",
	} {
		_, err := Parse(strings.Replace(marked, "^", "", 1), Options{})
		var problem *Error
		if !errors.As(err, &problem) || problem.Offset != strings.Index(marked, "^") || !strings.Contains(problem.Message, want) {
			t.Errorf("%.40s: got %+v, want %q", marked, problem, want)
		}
	}
}

func mustParse(t *testing.T, typed string) *Query {
	t.Helper()
	q, err := Parse(typed, Options{})
	if err != nil {
		t.Fatal(err)
	}
	return q
}

func TestAllowsGroup(t *testing.T) {
	for typed, want := range map[string]bool{
		"a": true, "a group:Legal": true, "a group:tax": false, "a -group:legal": false, "a -group:tax": true,
		"a OR group:tax": true, "a group:tax OR group:hr": false, "-(a group:legal)": true, "-(a OR group:legal)": false,
	} {
		if got := mustParse(t, typed).AllowsGroup("legal"); got != want {
			t.Errorf("%s allows legal: %v", typed, got)
		}
	}
}

func TestRespellChangesOnlyPlainWantedWords(t *testing.T) {
	got := mustParse(t, `"Laet  fe" -laet laet* path:laet (LAET OR x)`).Respell(map[string]string{"laet": "late", "fe": "fee"})
	if want := `"late  fee" -laet laet* path:laet (late OR x)`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestFromArgs(t *testing.T) {
	for _, c := range []struct {
		args []string
		want string
		hint bool
	}{
		{[]string{"force majeure", "2024", "-draft"}, `"force majeure" 2024 -draft`, false},
		{[]string{"-first draft", "path:My Docs", "-path:a b"}, `-"first draft" path:"My Docs" -path:"a b"`, false},
		{[]string{`"late fee"~3 OR x`}, `"late fee"~3 OR x`, false},
		{[]string{"a OR b"}, `"a OR b"`, true},
		{[]string{"lease -draft"}, `"lease -draft"`, true},
		{[]string{"- a b"}, `"- a b"`, false},
	} {
		if got, hint := FromArgs(c.args); got != c.want || hint != c.hint {
			t.Errorf("%q gives %s, %v", c.args, got, hint)
		}
	}
}

// FuzzParse holds String to its promise, on which peers rely.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{`a (b OR -"c d"~2) e* f~ path:"g h" after:2024`, `NOT(x) “y” "z w"* ext:pdf`} {
		f.Add(seed, false)
		f.Add(seed, true)
	}
	f.Fuzz(func(t *testing.T, typed string, stem bool) {
		q, err := Parse(typed, Options{Stem: stem})
		var problem *Error
		if errors.As(err, &problem) {
			if problem.Offset > len(typed) {
				t.Fatalf("the error is at %d", problem.Offset)
			}
			return
		}
		again, err := Parse(q.String(), Options{Stem: stem})
		if errors.As(err, &problem) && (strings.Contains(problem.Message, "nested") || strings.Contains(problem.Message, "longer")) {
			return // The added brackets and quotes count too.
		}
		if err != nil || !slices.Equal(q.Words, again.Words) || !slices.EqualFunc(q.Nodes, again.Nodes, func(a, b Node) bool {
			return a.Kind == b.Kind && a.Distance == b.Distance && a.First == b.First && a.child == b.child && a.next == b.next
		}) {
			t.Fatalf("%q is understood as %q, and that as %v (%v)", typed, q, again, err)
		}
	})
}

func TestAlikeNodesMatchTheSameWords(t *testing.T) {
	for typed, want := range map[string]bool{
		`fee FEE`:                   true,
		`"late fee" late-fee`:       true,
		`fee~ fee~1`:                true,
		`fee fees`:                  false,
		`fee fee*`:                  false,
		`fee~ fee~2`:                false,
		`"late fee" "late fee"~1`:   false,
		`"late fee" "late fee due"`: false,
	} {
		q, err := Parse(typed, Options{})
		if err != nil {
			t.Fatal(err)
		}
		if leaves := q.Wanted(nil); (q.Compare(leaves[0], leaves[1]) == 0) != want {
			t.Errorf("%s: alike is %v", typed, !want)
		}
	}
}
