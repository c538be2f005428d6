package index

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"peersearch/index/query"
	"peersearch/internal/await"
)

func named(name, content string) testDoc {
	entry := Entry{Path: name}
	copy(entry.ID[:], name)
	return testDoc{Entry: entry, text: content}
}

func pathsMatching(x *Index, typed string) []string {
	s := x.Snapshot()
	defer s.Release()
	var paths []string
	for _, hit := range searchAll([]*Snapshot{s}, must(query.Parse(typed, query.Options{})), math.MaxInt).Hits {
		paths = append(paths, hit.Path)
	}
	slices.Sort(paths)
	return paths
}

func expectPaths(t *testing.T, x *Index, typed string, want ...string) {
	t.Helper()
	if got := pathsMatching(x, typed); !slices.Equal(got, want) {
		t.Fatalf("%s finds %q, want %q", typed, got, want)
	}
}

func segmentFiles(dir string) []string {
	return must(filepath.Glob(filepath.Join(dir, "*"+segmentSuffix)))
}

func TestReopeningKeepsWhatStandsAndDropsDamage(t *testing.T) {
	dir := t.TempDir()
	x := must(Open(dir, Options{NoMerging: true}))
	addAll(t, x, named("1", "late fee"), named("2", "late fee"))
	addAll(t, x, named("3", "late fee"))
	addAll(t, x, named("4", "late fee"))
	check(t, x.Close())

	files := segmentFiles(dir)
	check(t, os.WriteFile(filepath.Join(dir, "ff"+segmentSuffix), must(os.ReadFile(files[0])), 0o600)) // as a crash in a merge leaves it
	flipped := must(os.ReadFile(files[1]))
	flipped[len(flipped)/3] ^= 1
	check(t, os.WriteFile(files[1], flipped, 0o600))
	check(t, os.Truncate(files[2], 0))

	x = openForTest(t, dir, Options{NoMerging: true, Keep: func(e Entry) bool { return e.Path != "2" }})
	expectPaths(t, x, `"late fee"`, "1")
	if left := segmentFiles(dir); len(left) != 1 {
		t.Fatalf("files left: %v", left)
	}
}

func TestASoundSegmentOfAnotherVersionIsDropped(t *testing.T) {
	for version, want := range map[uint32][]string{segmentVersion - 1: nil, segmentVersion: {"1"}, segmentVersion + 1: nil} {
		dir := t.TempDir()
		x := must(Open(dir, Options{NoMerging: true}))
		addAll(t, x, named("1", "late fee"))
		check(t, x.Close())

		file := segmentFiles(dir)[0]
		data := must(os.ReadFile(file))
		data = binary.NativeEndian.AppendUint32(data[:len(data)-8], version)
		check(t, os.WriteFile(file, binary.NativeEndian.AppendUint32(data, checksum(0, data)), 0o600))
		expectPaths(t, openForTest(t, dir, Options{NoMerging: true}), "fee", want...)
	}
}

func TestSegmentsStayInMemoryWhenTheDiskRefusesThem(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "index")
	x := openForTest(t, dir, Options{})
	check(t, os.Remove(dir))
	addAll(t, x, named("1", "late fee"))
	expectPaths(t, x, `"late fee"`, "1")
}

func TestAnAbortedBatchLeavesNothing(t *testing.T) {
	dir, small := t.TempDir(), defaultLimits()
	small.builderPositions = 1
	x := openForTest(t, dir, Options{limits: small})
	b := x.Begin()
	check(t, b.Add(named("1", "").Entry, []byte("fee")))
	b.Abort()
	expectPaths(t, x, "fee")
	if left := segmentFiles(dir); len(left) != 0 {
		t.Fatalf("files left: %v", left)
	}
}

func TestDeletedWordsLeaveTheDiskButNotOlderSnapshots(t *testing.T) {
	dir := t.TempDir()
	x := openForTest(t, dir, Options{})
	docs := []testDoc{named("gone", "confidential")}
	for i := range 20 {
		docs = append(docs, named(fmt.Sprint(i), "public"))
	}
	addAll(t, x, docs...)
	before := x.Snapshot()
	b := x.Begin()
	b.Delete(docs[0].ID)
	check(t, b.Commit())

	await.Until(t, "the segment is rewritten", func() bool {
		s := x.Snapshot()
		defer s.Release()
		return s.parts[0].live == nil
	})
	if top := searchAll([]*Snapshot{before}, must(query.Parse("confidential", query.Options{})), 1); top.Total != 1 {
		t.Fatal("the older snapshot changed")
	}
	before.Release()
	await.Until(t, "no file holds the word", func() bool {
		return !slices.ContainsFunc(segmentFiles(dir), func(file string) bool {
			content, _ := os.ReadFile(file)
			return strings.Contains(string(content), "confidential")
		})
	})
}

func TestReadersSeeEachDocumentOnceWhileCommitsAndMergesRun(t *testing.T) {
	const docs = 20
	x := openForTest(t, t.TempDir(), Options{})
	version := func(doc, round int) testDoc { return named(fmt.Sprint(doc, "/", round), "late fee") }
	for doc := range docs {
		addAll(t, x, version(doc, 0))
	}
	done := make(chan struct{})
	var background sync.WaitGroup
	for _, step := range []func() error{
		func() error { return x.Settle(t.Context()) },
		func() error {
			if got := pathsMatching(x, `"late fee"`); len(got) != docs {
				return fmt.Errorf("found %q", got)
			}
			return nil
		},
	} {
		background.Go(func() {
			for {
				select {
				case <-done:
					return
				default:
				}
				if err := step(); err != nil {
					t.Error(err)
					return
				}
			}
		})
	}
	for round := range 10 {
		for doc := range docs {
			b, next := x.Begin(), version(doc, round+1)
			b.Delete(version(doc, round).ID)
			check(t, errors.Join(b.Add(next.Entry, []byte(next.text)), b.Commit()))
		}
	}
	close(done)
	background.Wait()
	check(t, x.Settle(t.Context()))
	if s := snapshotForTest(t, x); s.Segments() != 1 || s.Len() != docs {
		t.Fatalf("%d documents in %d segments", s.Len(), s.Segments())
	}
}

func TestDocumentNumbersExceedSixteenBits(t *testing.T) {
	x := openForTest(t, "", Options{NoMerging: true})
	var docs []testDoc
	for i := range math.MaxUint16 + 5 {
		docs = append(docs, named(fmt.Sprint(i), "late fee due"))
	}
	// Two early documents raise the floor, and the two that pass it lie many blocks apart.
	for doc, times := range map[int]int{100: 1, 101: 1, 5000: 2, 65538: 2} {
		docs[doc].text += strings.Repeat(" late due", times)
	}
	addAll(t, x, docs...)
	for range 2 { // as a draft, then rewritten
		for typed, second := range map[string]string{"fee": "1", `"late fee due"`: "1", "-absent": "1", "late OR due": "65538"} {
			if top := searchAll([]*Snapshot{snapshotForTest(t, x)}, must(query.Parse(typed, query.Options{})), 2); top.Total != len(docs) || top.Hits[1].Path != second {
				t.Errorf("%s: %+v", typed, top)
			}
		}
		expectPaths(t, x, "fee 65537", "65537")
		check(t, x.Settle(t.Context()))
	}
}

func TestAnExpansionPastTheLimitIsRefused(t *testing.T) {
	x := openForTest(t, "", Options{})
	addAll(t, x, named("1", "fee fen"))
	f := must(snapshotForTest(t, x).Find(must(query.Parse("fe*", query.Options{})), ""))
	defer f.Close()
	stats := f.Stats()
	stats.Add(Stats{Expanded: MaxExpanded - 2})
	must(f.Top(stats, 1))
	stats.Add(Stats{Expanded: 1})
	var refusal *query.Error
	if _, err := f.Top(stats, 1); !errors.As(err, &refusal) {
		t.Fatalf("got %v", err)
	}
}

func TestSnippetsShowThePassageWithMostOfTheQuery(t *testing.T) {
	filler := strings.Repeat("and so on\n", 100)
	d := named("1", "a fee\n"+filler+"rent is due; a late\tfee is no small fee.\n"+filler+"late")
	x := openForTest(t, "", Options{})
	addAll(t, x, d)
	f := must(snapshotForTest(t, x).Find(must(query.Parse(`"late fee" rent`, query.Options{})), ""))
	defer f.Close()
	snippets, shown := must(f.Snippets(d.ID, strings.NewReader(d.text), 3)), ""
	for _, part := range snippets[0].Parts {
		if part.Match {
			part.Text = "[" + part.Text + "]"
		}
		shown += part.Text
	}
	if len(snippets) != 1 || snippets[0].Line != 102 || !strings.Contains(shown, "on [rent] is due; a [late fee] is no small fee. and") {
		t.Fatalf("%d snippets, the first at line %d: %s", len(snippets), snippets[0].Line, shown)
	}
}

// FuzzReadSegment changes a byte, and then again with the checksum made right.
func FuzzReadSegment(f *testing.F) {
	dir := f.TempDir()
	addAll(f, openForTest(f, dir, Options{}), named("1", "late fee"), named("2", "fee"))
	original := must(os.ReadFile(segmentFiles(dir)[0]))
	f.Add(uint16(0), byte(1), uint16(0))
	f.Add(uint16(len(original)-100), byte(0xff), uint16(0))
	f.Add(uint16(0), byte(0), uint16(8))
	f.Fuzz(func(t *testing.T, at uint16, flip byte, cut uint16) {
		data := slices.Clone(original)
		data[int(at)%len(data)] ^= flip
		data = data[:len(data)-int(cut)%(len(data)-4)]
		if _, err := readSegment(data); (err == nil) != slices.Equal(data, original) {
			t.Fatalf("reading gave %v", err)
		}
		copy(data[len(data)-4:], asBytes([]uint32{checksum(0, data[:len(data)-4])}))
		_, _ = readSegment(data) // must not panic
	})
}
