package chaos

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"peersearch/search"
)

// A scene is a model with a history, and the right answer to "force" at the desk, a minute in.
type scene struct {
	*model
	start  time.Time
	query  query
	answer *search.Result
}

func (s *scene) at(seconds float64) time.Time {
	return s.start.Add(time.Duration(seconds * float64(time.Second)))
}

func (s *scene) write(path string, seconds float64, text string) {
	s.change(s.byPath[path], s.at(seconds), text)(s.at(seconds))
}

func hit(path, group, text string) search.Hit {
	return search.Hit{Path: path, Group: group, Snippets: []search.Snippet{{Parts: []search.Part{{Text: text}}}}}
}

func newScene() *scene {
	s := &scene{model: newModel(Window), start: time.Now()}
	for path, owner := range map[string]host{"a": office, "b": office, "c": laptop, "d": laptop} {
		s.addFile(path, owner)
	}
	s.write("a", 0, "force v1")
	s.write("b", 0, "force v2")
	s.write("c", 0, "force v3")
	s.write("d", 0, "force v4")
	s.settle(s.at(10), s.at(10))
	s.write("b", 30, "force v5")
	s.write("d", 30, "")
	s.query = s.begin(desk, inquiry{}, s.at(60))
	s.answer = &search.Result{Complete: true, Total: 3, Hits: []search.Hit{
		hit("a", "legal", "force v1"), hit("b", "legal", "force v5"), hit("c", "laptop", "force v3"),
	}}
	return s
}

func (s *scene) list(hits ...search.Hit) { s.answer.Hits, s.answer.Total = hits, len(hits) }
func (s *scene) stale()                  { s.answer.Hits[1] = hit("b", "legal", "force v2") }
func (s *scene) short()                  { s.list(s.answer.Hits[:2]...) }

func (s *scene) miss(group, reason string) {
	s.answer.Complete, s.answer.Missing = false, []search.Missing{{Group: group, Reason: reason}}
}

func (s *scene) spareShows(seconds float64) {
	answer := *s.answer
	answer.Answered = []search.Answered{{Group: "legal", Node: "spare"}}
	s.witness(s.begin(spare, inquiry{}, s.at(seconds)), &answer, s.at(seconds))
}

func TestChecker(t *testing.T) {
	for _, c := range []struct {
		name  string
		spoil func(*scene)
		want  verdict
		says  string
	}{
		{"the right answer", func(*scene) {}, right, ""},
		{"an old version", (*scene).stale, wrong, "stale"},
		{"a deleted file", func(s *scene) { s.list(append(s.answer.Hits, hit("d", "laptop", "force v4"))...) }, wrong, "stale"},
		{"a hit left out", (*scene).short, wrong, "short"},
		{"no hits", func(s *scene) { s.list() }, wrong, "short"},
		{"a hit twice", func(s *scene) { s.list(append(s.answer.Hits, s.answer.Hits[2])...) }, wrong, "duplicated"},
		{"two recent versions at once", func(s *scene) {
			s.write("c", 59, "force v6")
			s.list(append(s.answer.Hits, hit("c", "laptop", "force v6"))...)
		}, wrong, "duplicated"},
		{"a text that never stood", func(s *scene) { s.answer.Hits[0] = hit("a", "legal", "force v9") }, wrong, "invented"},
		{"another group", func(s *scene) { s.answer.Hits[0].Group = "share" }, wrong, "invented"},
		{"a silent lack of snippets", func(s *scene) { s.answer.Hits[0].Snippets = nil }, wrong, "no snippet"},
		{"the wrong order", func(s *scene) { slices.Reverse(s.answer.Hits) }, wrong, "out of order"},
		{"a low count", func(s *scene) { s.query.count, s.answer.Hits, s.answer.Total = true, nil, 2 }, wrong, "miscounted"},
		{"a high count", func(s *scene) { s.query.count, s.answer.Hits, s.answer.Total = true, nil, 4 }, wrong, "miscounted"},
		{"without a change of 1.9 s ago", func(s *scene) { s.write("a", 58.1, "") }, right, ""},
		{"without a change of 2.1 s ago", func(s *scene) { s.write("a", 57.9, "") }, wrong, "stale"},

		{"stale, with the owner down", func(s *scene) { s.disturb(&s.running[office]); s.stale() }, right, ""},
		{"stale, though a reachable replica has shown the change", func(s *scene) {
			s.disturb(&s.running[office])
			s.spareShows(40)
			s.stale()
		}, wrong, "stale"},
		{"stale, with that replica cut off too", func(s *scene) {
			s.disturb(&s.running[office], &s.link[desk][spare])
			s.spareShows(40)
			s.stale()
		}, right, ""},
		{"short of what all once knew, with every holder down", func(s *scene) {
			s.disturb(&s.running[laptop], &s.running[vault])
			s.short()
		}, wrong, "short"},
		{"stale over a lossy link", func(s *scene) { s.disturb(&s.lossy[desk]); s.stale() }, lateOverLoss, "stale"},
		{"short over a lossy link", func(s *scene) { s.disturb(&s.lossy[desk]); s.short() }, wrong, "short"},

		{"a dead group named", func(s *scene) {
			s.disturb(&s.running[laptop], &s.running[vault])
			s.short()
			s.miss("laptop", search.ReasonNoLiveMember)
		}, noMember, "missing"},
		{"another group named", func(s *scene) { s.short(); s.miss("legal", search.ReasonNoLiveMember) }, wrong, "short"},
		{"a live replica overlooked", func(s *scene) {
			s.disturb(&s.running[laptop])
			s.miss("laptop", search.ReasonTimeout)
		}, needless, "missing"},
		{"behind a dead owner", func(s *scene) { s.disturb(&s.running[laptop]); s.miss("laptop", search.ReasonBehind) }, ownerAhead, "missing"},
		{"behind with no fault", func(s *scene) { s.miss("laptop", search.ReasonBehind) }, needless, "missing"},
	} {
		s := newScene()
		c.spoil(s)
		got, why := s.judge(s.query, s.answer, nil, s.at(60.01))
		if got != c.want || got != right && !strings.Contains(why.Error(), c.says) {
			t.Errorf("%s: %q (%v), want %q (%s)", c.name, got, why, c.want, c.says)
		}
	}
}

func TestAFailedQueryFailsTheRun(t *testing.T) {
	s := newScene()
	v, _ := s.judge(s.query, nil, errors.New("refused"), s.at(61))
	var report Report
	if report.verdicts[v]++; report.Err() == nil {
		t.Errorf("the verdict %q passes", v)
	}
}
