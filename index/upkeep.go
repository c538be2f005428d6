package index

import (
	"cmp"
	"context"
	"runtime/debug"
	"slices"
	"time"
)

const (
	// lull is how long commits must pause before merges that can wait start.
	lull = 300 * time.Millisecond
	// patience is how long they wait for one.
	patience = time.Minute
	// overdue is how long a purge that is due waits for a lull, or for other merges.
	overdue = 10 * lull
	// crowd is how many small segments slow queries too much to wait.
	crowd = 8
	// smallSegment is a size, in positions, that costs nothing to rewrite.
	smallSegment     = 1 << 14
	longestPurgeWait = 3 * time.Minute
)

// keepTidy merges segments, and rewrites drafts and those that hold deleted
// documents, until ctx ends.
func (x *Index) keepTidy(ctx context.Context) {
	timer := time.NewTimer(lull)
	defer timer.Stop()
	var busySince time.Time
	for {
		quiet := false
		select {
		case <-ctx.Done():
			return
		case <-x.committed:
		case <-timer.C:
			quiet = !x.batchOpen.Load()
		}
		if busySince.IsZero() {
			busySince = time.Now()
		}
		thorough := quiet || time.Since(busySince) > patience
		due, err := x.tidy(ctx, thorough)
		if thorough {
			busySince = time.Time{}
		}
		switch {
		case err != nil && ctx.Err() == nil:
			x.logger.Warn("merging index segments failed", "reason", err)
		case !quiet:
			timer.Reset(lull)
		case !due.IsZero():
			timer.Reset(time.Until(due))
		}
	}
}

// Settle does the merges that the index would otherwise do in the background
// once commits pause.
func (x *Index) Settle(ctx context.Context) error {
	_, err := x.tidy(ctx, true)
	return err
}

// tidy merges until nothing is worth merging, and says when that will change
// of itself, if ever. Unless thorough, it does only what cannot wait.
func (x *Index) tidy(ctx context.Context, thorough bool) (due time.Time, err error) {
	x.merging.Lock()
	defer x.merging.Unlock()
	large := false
	for err == nil {
		s := x.Snapshot()
		var chosen []part
		chosen, due = x.limits.chooseMerge(s.parts, thorough, time.Now())
		positions := 0
		for _, p := range chosen {
			positions += p.livePositions()
		}
		if positions >= x.limits.builderPositions && thorough {
			// The buffers of the work before would add to this merge's, and an
			// idle process would hold the last merge's for minutes.
			debug.FreeOSMemory()
			large = true
		}
		if chosen != nil {
			err = x.merge(ctx, chosen)
		}
		s.Release()
		if chosen == nil {
			break
		}
	}
	if large {
		debug.FreeOSMemory()
	}
	return due, err
}

// livePositions is at least the positions that the part would fill in a new segment.
func (p *part) livePositions() int { return int(p.liveWords) + p.liveCount*(docAlignment+1) }

// purgeTime is when a part's deleted documents, whose words could still be read
// from its file, must go. Larger parts wait longer, which keeps the work of
// rewriting them to a few hundredths of a core.
func (p *part) purgeTime() time.Time {
	if p.livePositions() < int(p.positions())*4/5 || p.liveCount < len(p.rows)/2 {
		return p.dirtySince
	}
	return p.dirtySince.Add(min(2*time.Second+time.Duration(p.positions())*5*time.Microsecond, longestPurgeWait))
}

// chooseMerge picks parts to rewrite as one, or else says when a purge is due.
func (l *limits) chooseMerge(parts []part, thorough bool, now time.Time) (chosen []part, due time.Time) {
	parts = slices.SortedFunc(slices.Values(parts), func(a, b part) int { return cmp.Compare(a.livePositions(), b.livePositions()) })
	for i, p := range parts {
		if p.live != nil && now.Sub(p.purgeTime()) > overdue {
			return parts[i : i+1], time.Time{}
		}
	}
	most := l.builderPositions // An import's drafts are merged once, when it ends.
	if thorough {
		most = l.mergedPositions
	}
	for start := range parts {
		if run := l.balancedRun(parts[start:], most); len(run) >= crowd || thorough && len(run) > 1 {
			return run, time.Time{}
		}
	}
	for i, p := range parts {
		if thorough && p.isDraft() && p.livePositions() > smallSegment {
			return parts[i : i+1], time.Time{}
		}
		if p.live == nil {
			continue
		}
		if at := p.purgeTime(); thorough && !at.After(now) {
			return parts[i : i+1], time.Time{}
		} else if due.IsZero() || at.Before(due) {
			due = at
		}
	}
	return nil, due
}

// balancedRun returns the most leading parts, sorted by size, that fit in one
// segment and whose largest does not dwarf the others. Each rewrite of a
// document then grows its segment by a third, so there are few of them.
func (l *limits) balancedRun(parts []part, mostPositions int) []part {
	var positions, length int
	var bytes int64
	for i, p := range parts {
		if bytes += p.byteCount(); bytes > l.mergedBytes || positions+p.livePositions() > mostPositions {
			break
		}
		if p.livePositions() <= max(3*positions, smallSegment) {
			length = i + 1
		}
		positions += p.livePositions()
	}
	return parts[:length]
}

func (x *Index) merge(ctx context.Context, old []part) error {
	merged, err := x.save(ctx, &writer{limits: x.limits}, newMerger(old))
	if err != nil {
		return err
	}
	x.publish(func(e *edit) {
		// Commits may have deleted more of the old parts meanwhile.
		var stillLive []bool
		for _, was := range old {
			at := slices.IndexFunc(e.parts, func(p part) bool { return p.segment == was.segment })
			for doc := range was.liveDocs() {
				stillLive = append(stillLive, at >= 0 && e.parts[at].isLive(uint32(doc)))
			}
			if at >= 0 {
				e.parts[at].liveCount = 0
			}
		}
		e.add(merged, func(doc int) bool { return stillLive[doc] })
	})
	return nil
}
