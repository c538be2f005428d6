package chaos

import (
	"slices"
	"sync"
	"time"
)

// The model is what was done to the files and to the cluster, and when. It takes nothing from the
// peers but the versions that their answers have shown.
type model struct {
	// window is how old a change may be and still be absent from a complete answer.
	window time.Duration

	mu     sync.Mutex
	files  []*file
	byPath map[string]*file
	// known is a moment up to which every peer has heard of every change.
	known time.Time
	// running is disturbed while a peer is down or frozen, and link[a][b] while a cannot call b.
	running [hostCount]condition
	link    [hostCount][hostCount]condition
	// lossy is disturbed while a host loses packets, and room while its disk is full.
	lossy, room [hostCount]condition
	// calm is when the cluster was last seen whole, with every member ready.
	calm time.Time
}

type file struct {
	path     string
	owner    host
	slice    int
	versions []version
}

// A version is a file's text from one change to the next. A deleted file has no text.
type version struct {
	text    string
	matches uint64
	// The change took effect between began and done. Done is zero while it is under way.
	began, done time.Time
	// shown is when each host was first seen, since it was last disturbed, to hold this version.
	shown [hostCount]time.Time
}

// A condition holds except while faults disturb it.
type condition struct {
	faults   int
	restored time.Time
}

// heldSince reports whether the condition has held without a break from t until now.
func (c *condition) heldSince(t time.Time) bool { return c.faults == 0 && !c.restored.After(t) }

func newModel(window time.Duration) *model { return &model{window: window, byPath: map[string]*file{}} }

func (m *model) addFile(path string, owner host) *file {
	f := &file{path: path, owner: owner, slice: sliceOwnedBy(owner), versions: []version{{}}}
	m.files, m.byPath[path] = append(m.files, f), f
	return f
}

// change records that f is about to hold each of texts in turn. Call done once it holds the last.
func (m *model) change(f *file, now time.Time, texts ...string) (done func(time.Time)) {
	m.mu.Lock()
	defer m.mu.Unlock()
	first := len(f.versions)
	for _, text := range texts {
		f.versions = append(f.versions, version{text: text, matches: matchesOf(text), began: now})
	}
	return func(now time.Time) {
		m.mu.Lock()
		defer m.mu.Unlock()
		for i := range texts {
			f.versions[first+i].done = now
		}
	}
}

func (m *model) text(f *file) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return f.versions[len(f.versions)-1].text
}

// disturb must come before a fault begins, and restore after it has ended.
func (m *model) disturb(conditions ...*condition) (restore func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, c := range conditions {
		c.faults++
	}
	return func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		for _, c := range conditions {
			c.faults, c.restored = c.faults-1, time.Now()
		}
	}
}

// settle records that every peer has given a complete answer to a query that began at t or later,
// when all had been in touch for a window.
func (m *model) settle(t, now time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.known, m.calm = t.Add(-m.window), now
}

// reaches reports whether both hosts have run, and from could call to, ever since t.
func (m *model) reaches(from, to host, t time.Time) bool {
	return m.running[from].heldSince(t) && m.running[to].heldSince(t) && m.link[from][to].heldSince(t)
}

// lossless reports whether no packet between the hosts has been dropped at random since t.
func (m *model) lossless(a, b host, t time.Time) bool {
	return a == b || m.lossy[a].heldSince(t) && m.lossy[b].heldSince(t)
}

// versionWith returns the place of the latest version with that text, or -1.
func (f *file) versionWith(text string) int {
	for i := range slices.Backward(f.versions) {
		if f.versions[i].text == text {
			return i
		}
	}
	return -1
}

// markCalm records that every member is ready again.
func (m *model) markCalm(now time.Time) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.calm = now
}

func (m *model) isRunning(h host) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.running[h].faults == 0
}
