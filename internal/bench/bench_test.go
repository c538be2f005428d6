package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func writeFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// Of 100 documents, every second has "late" and every fifth has "fee" after it.
func engineOptions(t *testing.T) EngineOptions {
	var corpus strings.Builder
	for i := range 100 {
		text := "rent"
		if i%2 == 0 {
			text += " late"
		}
		if i%5 == 0 {
			text += " fee"
		}
		fmt.Fprintf(&corpus, `{"id": "name%d", "text": %q}`+"\n", i, text)
	}
	return EngineOptions{
		Corpus:  writeFile(t, "corpus.jsonl", corpus.String()),
		Queries: writeFile(t, "queries.tsv", "term\tlate\nterm\tname1\nor\tlate OR fee\nphrase\t\"late fee\"\n"),
		Rounds:  1,
	}
}

func TestEngineCountsHitsHoweverTheIndexIsHeld(t *testing.T) {
	want := []timing{
		{modeTop, "term", 0, 10}, {modeTop, "or", 0, 10}, {modeTop, "phrase", 0, 10},
		{modeCount, "term", 0, 50}, {modeCount, "or", 0, 60}, {modeCount, "phrase", 0, 10},
		{modeBoth, "term", 0, 50}, {modeBoth, "or", 0, 60}, {modeBoth, "phrase", 0, 10},
	}
	options, kept := engineOptions(t), t.TempDir()
	for _, options.IndexDir = range []string{"", kept, kept} {
		for _, options.Served = range []bool{false, true} {
			var out strings.Builder
			if err := Engine(t.Context(), &out, options); err != nil {
				t.Fatal(err)
			}
			got, err := parseTimings(out.String())
			if err != nil {
				t.Fatal(err)
			}
			if err := sameHits(want, [][]timing{got}); err != nil {
				t.Errorf("%+v: %v", options, err)
			}
		}
	}
}

func TestEngineRefusesTheKeptIndexOfAnotherCorpus(t *testing.T) {
	options := engineOptions(t)
	options.IndexDir = t.TempDir()
	if err := Engine(t.Context(), new(strings.Builder), options); err != nil {
		t.Fatal(err)
	}
	options.Corpus = writeFile(t, "other.jsonl", `{"id": "a", "text": "late"}`+"\n")
	if err := Engine(t.Context(), new(strings.Builder), options); err == nil || !strings.Contains(err.Error(), "kept index") {
		t.Errorf("got %v, want a refusal", err)
	}
}

func TestDifferentTotalsFail(t *testing.T) {
	ours := []timing{{modeCount, "term", 1, 7}}
	for _, theirs := range [][]timing{{{modeCount, "term", 1, 8}}, {{modeCount, "or", 1, 7}}, nil} {
		if sameHits(ours, [][]timing{ours, theirs}) == nil {
			t.Errorf("%v passed for %v", theirs, ours)
		}
	}
}

func TestClassesAreJudgedByTheFasterRival(t *testing.T) {
	row := func(micros float64) []timing { return []timing{{modeBoth, "phrase", micros, 1}} }
	for _, c := range []struct {
		fresh, edited float64
		want          string
	}{{10, 10, "yes"}, {10, 11, "**only before edits**"}, {11, 11, "**no**"}} {
		cells := classTable("", row(c.fresh), row(c.edited), [][]timing{row(500), row(50)}).rows[0]
		if got := cells[len(cells)-1]; got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestPercentile(t *testing.T) {
	l := latencies{5, 1, 4, 2, 3}
	got := latencies{l.percentile(1), l.percentile(50), l.percentile(99), l.percentile(100)}
	if want := (latencies{1, 3, 5, 5}); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
