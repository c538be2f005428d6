package chaos

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"peersearch/search"
)

// A query is an inquiry on its way to a peer.
type query struct {
	inquiry
	asker host
	began time.Time
	// known and calm are the model's when the query began.
	known, calm time.Time
}

func (m *model) begin(asker host, in inquiry, now time.Time) query {
	m.mu.Lock()
	defer m.mu.Unlock()
	return query{inquiry: in, asker: asker, began: now, known: m.known, calm: m.calm}
}

// A verdict is the judgement of one answer.
type verdict int

const (
	right verdict = iota
	// These are incomplete with cause.
	noMember
	askerStarting
	ownerAhead
	// lateOverLoss is complete, and lacks a change that only a link with packet loss could bring.
	lateOverLoss
	// These break a promise.
	needless
	wrong
	verdictCount
)

// judge checks a peer's answer, or its failure, and explains any verdict that is not right.
func (m *model) judge(q query, answer *search.Result, failure error, now time.Time) (verdict, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if failure != nil {
		if !m.running[q.asker].heldSince(q.began) {
			return askerStarting, failure
		}
		return needless, failure
	}
	flaw := m.verify(q, answer, now, true)
	if flaw != nil && m.verify(q, answer, now, false) != nil {
		return wrong, flaw
	}
	m.witness(q, answer, now)
	switch {
	case flaw != nil:
		return lateOverLoss, flaw
	case answer.Complete:
		return right, nil
	}
	worst := right
	for _, missing := range answer.Missing {
		if v := m.excuse(q, missing); v > worst {
			worst, flaw = v, fmt.Errorf("%s %s is missing: %s", missing.Group, missing.Shard, missing.Reason)
		}
	}
	return worst, flaw
}

// excuse says why a slice may be missing from an answer, or that it may not.
func (m *model) excuse(q query, missing search.Missing) verdict {
	// A peer that has just started or woken may say that it is catching up.
	if !m.running[q.asker].heldSince(q.began.Add(-m.window)) || missing.Group == "" && !m.running[q.asker].heldSince(q.calm) {
		return askerStarting
	}
	i := sliceNamed(missing.Group, missing.Shard)
	if i < 0 {
		return needless
	}
	ready := slices.DeleteFunc(layout[i].holders(), func(h host) bool {
		return !m.running[h].heldSince(q.calm) || !m.room[h].heldSince(q.calm) || !m.link[q.asker][h].heldSince(q.calm)
	})
	if len(ready) == 0 {
		return noMember
	}
	// A member cannot be current while an owner has changes that it cannot get. It must still answer.
	cutOff := func(member host) bool {
		return slices.ContainsFunc(layout[i].owners, func(owner host) bool {
			return !m.reaches(member, owner, q.calm) || !m.room[owner].heldSince(q.calm)
		})
	}
	silent := missing.Reason == search.ReasonNoLiveMember || strings.HasPrefix(missing.Reason, "no member answered")
	if !silent && !slices.ContainsFunc(ready, func(h host) bool { return !cutOff(h) }) {
		return ownerAhead
	}
	return needless
}

// verify checks an answer against the files. Of the slices that it names as missing, only their
// hits are checked: each must be a version that once stood.
func (m *model) verify(q query, answer *search.Result, now time.Time, overLoss bool) error {
	if answer.Complete != (len(answer.Missing) == 0) {
		return errors.New("complete and missing disagree")
	}
	var vouched [len(layout)]bool
	for i, s := range layout {
		vouched[i] = !slices.ContainsFunc(answer.Missing, func(x search.Missing) bool {
			return x.Group == "" || x.Group == s.group && x.Shard == s.shard
		})
	}
	if err := checkList(q.inquiry, answer); err != nil {
		return err
	}
	due := q.began.Add(-m.window)
	var reachable []host
	for h := range hostCount {
		if m.reaches(q.asker, h, due) && (overLoss || m.lossless(q.asker, h, due)) {
			reachable = append(reachable, h)
		}
	}

	listed := make(map[*file]bool, len(answer.Hits))
	for _, hit := range answer.Hits {
		f := m.byPath[hit.Path]
		if f == nil || layout[f.slice].group != hit.Group || !q.covers(layout[f.slice]) {
			return fmt.Errorf("invented: %s in %s", hit.Path, hit.Group)
		}
		allowed := f.versions
		if vouched[f.slice] {
			if listed[f] {
				return fmt.Errorf("duplicated: %s", f.path)
			}
			allowed = m.allowed(f, q, reachable, now)
		}
		listed[f] = true
		if err := checkHit(q, hit, f, allowed, answer.Warnings); err != nil {
			return err
		}
	}

	least, most := len(answer.Hits), len(answer.Hits)
	for _, f := range m.files {
		if listed[f] || !vouched[f.slice] || !q.covers(layout[f.slice]) {
			continue
		}
		allowed := m.allowed(f, q, reachable, now)
		matching := 0
		for i := range allowed {
			matching += int(allowed[i].matches >> q.question & 1)
		}
		if matching > 0 {
			most++
		}
		if matching == len(allowed) {
			least++
			if !q.count && answer.Total == len(answer.Hits) {
				return fmt.Errorf("short: no hit for %s of %s, which has matched for %v", f.path, f.owner, q.began.Sub(allowed[0].began))
			}
		}
	}
	if answer.Total < least || answer.Complete && answer.Total > most {
		return fmt.Errorf("miscounted: the total is %d, not from %d to %d", answer.Total, least, most)
	}
	return nil
}

// allowed returns the versions of f that a complete answer may show, oldest first. A change is due
// once a reachable peer has known of it for a window. The owner knows at once, and a replica at the
// latest when it has shown the change.
func (m *model) allowed(f *file, q query, reachable []host, now time.Time) []version {
	due, floor := q.began.Add(-m.window), q.known
	if slices.Contains(reachable, f.owner) {
		floor = due
	}
	end := len(f.versions)
	for end > 1 && f.versions[end-1].began.After(now) {
		end--
	}
	for i := end - 1; i > 0; i-- {
		v := &f.versions[i]
		heard := !v.done.IsZero() && !v.done.After(floor)
		for _, h := range reachable {
			heard = heard || v.shown[h].After(m.running[h].restored) && !v.shown[h].After(due)
		}
		if heard {
			return f.versions[i:end]
		}
	}
	return f.versions[:end]
}

// witness notes the versions that each answering member has proved to hold.
func (m *model) witness(q query, answer *search.Result, now time.Time) {
	for _, answered := range answer.Answered {
		h, known := hostNamed(answered.Node)
		if !known || !m.running[h].heldSince(q.began) {
			continue
		}
		slice := sliceNamed(answered.Group, answered.Shard)
		for _, hit := range answer.Hits {
			if f := m.byPath[hit.Path]; f.slice == slice && len(hit.Snippets) > 0 {
				if v := &f.versions[f.versionWith(textOf(hit))]; !v.shown[h].After(m.running[h].restored) {
					v.shown[h] = now
				}
			}
		}
	}
}

func checkList(in inquiry, answer *search.Result) error {
	want := answer.Total
	if in.count {
		want = 0
	} else if in.limit > 0 {
		want = min(want, in.limit)
	}
	if len(answer.Hits) != want {
		return fmt.Errorf("miscounted: %d hits with a total of %d", len(answer.Hits), answer.Total)
	}
	for i := 1; i < len(answer.Hits); i++ {
		a, b := &answer.Hits[i-1], &answer.Hits[i]
		if a.Score < b.Score || a.Score == b.Score && a.Path > b.Path {
			return fmt.Errorf("out of order: %s before %s", a.Path, b.Path)
		}
	}
	return nil
}

func checkHit(q query, hit search.Hit, f *file, allowed []version, warnings []string) error {
	text := textOf(hit)
	if text == "" && !q.noSnippets && !slices.ContainsFunc(warnings, func(w string) bool { return strings.Contains(w, "no snippets") }) {
		return fmt.Errorf("%s has no snippet, and no warning says so", f.path)
	}
	for i := range slices.Backward(allowed) {
		if v := &allowed[i]; v.matches>>q.question&1 == 1 && (text == "" || text == v.text) {
			return nil
		}
	}
	if i := f.versionWith(text); text != "" && (i < 0 || f.versions[i].matches>>q.question&1 == 0) {
		return fmt.Errorf("invented: %s as %q", f.path, text)
	}
	return fmt.Errorf("stale: %s of %s as %q, though it has been %q for %v", f.path, f.owner, text, allowed[0].text, q.began.Sub(allowed[0].began))
}

func textOf(hit search.Hit) string {
	var text strings.Builder
	for _, snippet := range hit.Snippets {
		for _, part := range snippet.Parts {
			text.WriteString(part.Text)
		}
	}
	return strings.TrimSpace(text.String())
}
