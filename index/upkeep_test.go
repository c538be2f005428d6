package index

import (
	"slices"
	"testing"
	"time"
)

// draftOf is a part of ten documents that has a size but no content.
func draftOf(positions int) part {
	const docs = 10
	s := &segment{docTable: docTable{rows: make([]docRow, docs), starts: make([]uint32, docs+1)}}
	s.starts[docs] = uint32(positions)
	return part{segment: s, liveCount: docs, liveWords: int64(positions - docs*(docAlignment+1))}
}

func mergedOf(positions int) part {
	p := draftOf(positions)
	p.frequent = 1
	return p
}

func lessDocs(p part, deleted int, since time.Time) part {
	p.live, p.dirtySince = fullBitmap(len(p.rows)), since
	p.liveWords -= p.liveWords * int64(deleted) / int64(p.liveCount)
	p.liveCount -= deleted
	return p
}

func TestWhichSegmentsAreMerged(t *testing.T) {
	l := defaultLimits()
	times := func(count int, p part) []part { return slices.Repeat([]part{p}, count) }
	full, small, large := draftOf(l.builderPositions), draftOf(1000), mergedOf(l.mergedPositions*3/4)
	for _, c := range []struct {
		name        string
		parts       []part
		busy, quiet int // how many are chosen
	}{
		{"an import's full drafts wait for its end", times(3*crowd, full), 0, 3 * crowd},
		{"a crowd of small segments does not wait", times(crowd, small), crowd, crowd},
		{"nor does it amid an import", append(times(crowd, full), times(crowd, small)...), crowd, 2 * crowd},
		{"a few small segments wait", times(crowd-1, small), 0, crowd - 1},
		{"a lone draft is rewritten", []part{full}, 0, 1},
		{"so is one beside a segment that dwarfs it", []part{large, full}, 0, 1},
		{"so is one too large to merge", []part{draftOf(2 * l.mergedPositions)}, 0, 1},
		{"a small draft is quick as it is", []part{large, small}, 0, 0},
		{"a merged segment is left alone", []part{large}, 0, 0},
		{"segments that do not fit in one stay apart", times(2, large), 0, 0},
		{"a merge takes no more than fits", times(100, full), 0, l.mergedPositions / l.builderPositions},
	} {
		busy, _ := l.chooseMerge(c.parts, false, time.Time{})
		quiet, due := l.chooseMerge(c.parts, true, time.Time{})
		if len(busy) != c.busy || len(quiet) != c.quiet || !due.IsZero() {
			t.Errorf("%s: %d chosen while busy and %d when quiet, want %d and %d; due %v", c.name, len(busy), len(quiet), c.busy, c.quiet, due)
		}
		if len(quiet) == 1 && !quiet[0].isDraft() {
			t.Errorf("%s: chose the merged segment", c.name)
		}
	}
}

func TestWhenDeletedDocumentsArePurged(t *testing.T) {
	l, deleted := defaultLimits(), time.Unix(1e9, 0)
	largest := mergedOf(l.mergedPositions)
	for _, c := range []struct {
		name  string
		parts []part
		wait  time.Duration
	}{
		{"a larger segment waits longer", []part{lessDocs(mergedOf(1e6), 1, deleted)}, 7 * time.Second},
		{"the wait is capped", []part{lessDocs(largest, 1, deleted)}, longestPurgeWait},
		{"a segment that lost much does not wait", []part{lessDocs(largest, 3, deleted)}, 0},
		{"the earliest is due", []part{lessDocs(mergedOf(1e6), 1, deleted.Add(time.Hour)), lessDocs(largest, 1, deleted)}, longestPurgeWait},
	} {
		at := deleted.Add(c.wait)
		if chosen, due := l.chooseMerge(c.parts, true, at.Add(-1)); chosen != nil || !due.Equal(at) {
			t.Errorf("%s: %d chosen early, and due after %v", c.name, len(chosen), due.Sub(deleted))
		}
		if chosen, _ := l.chooseMerge(c.parts, true, at); len(chosen) != 1 || !chosen[0].dirtySince.Equal(deleted) {
			t.Errorf("%s: not chosen when due", c.name)
		}
		if chosen, _ := l.chooseMerge(c.parts, false, at.Add(20*lull)); len(chosen) != 1 {
			t.Errorf("%s: commits that never pause put it off", c.name)
		}
	}
}

func TestAnOverduePurgeGoesBeforeMerges(t *testing.T) {
	deleted := time.Unix(1e9, 0)
	parts := append(slices.Repeat([]part{draftOf(1000)}, crowd), lessDocs(mergedOf(1e7), 1, deleted))
	for _, thorough := range []bool{false, true} {
		if chosen, _ := defaultLimits().chooseMerge(parts, thorough, deleted.Add(time.Hour)); len(chosen) != 1 || chosen[0].live == nil {
			t.Errorf("thorough %v: chose %d other segments", thorough, len(chosen))
		}
	}
}
