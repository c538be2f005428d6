package folder

import (
	"sync"
	"time"
)

const (
	// quietTime lets a save finish, and both halves of a rename arrive, before the look.
	quietTime = 25 * time.Millisecond
	// patience is how long a small file that is never quiet waits for a look.
	patience = 250 * time.Millisecond
	// rereadRate, in bytes a second, is about the most that one busy file costs the caller.
	rereadRate = 20 << 20
	// maxHints bounds memory in a storm of changes; beyond it, one full scan is cheaper.
	maxHints = 50_000
)

// hint says that a path is worth a look.
type hint struct {
	first, last time.Time // of its notifications; zero for a mere reminder
	size        int64     // when last seen in mid-write
	written     bool
	replaced    bool // created, removed or renamed
	force       bool // report it even if its stamp is the same
}

// due returns when to look: once the file is quiet, or has been kept waiting
// long enough. Both times grow with its size, so a growing log cannot hog.
func (h hint) due() time.Time {
	cost := time.Duration(float64(h.size) / rereadRate * float64(time.Second))
	return earlier(h.last.Add(quietTime+cost/10), h.first.Add(patience+cost))
}

func (h hint) merge(other hint) hint {
	if other.last.After(h.last) {
		h.last = other.last
	}
	h.first, h.size = earlier(h.first, other.first), max(h.size, other.size)
	h.written, h.replaced, h.force = h.written || other.written, h.replaced || other.replaced, h.force || other.force
	return h
}

type reminder struct {
	due   time.Time
	force bool
}

// inbox gathers hints for the scanner. Its lock is never held over I/O.
type inbox struct {
	wake chan struct{}

	mu           sync.Mutex
	hints        map[string]hint
	reminders    map[string]reminder
	nextReminder time.Time
	burst        time.Time
	lost         time.Time // since when notifications have been missed
	inHand       time.Time // the oldest change that the scanner has not passed on
}

func newInbox() *inbox {
	return &inbox{wake: make(chan struct{}, 1), hints: map[string]hint{}, reminders: map[string]reminder{}, inHand: time.Now()}
}

// notify records a notification.
func (in *inbox) notify(path string, h hint) {
	in.mu.Lock()
	defer in.mu.Unlock()
	// Notifications that come together share a time, and so a batch.
	if now := time.Now(); now.Sub(in.burst) > quietTime/5 {
		in.burst = now
	}
	h.first, h.last = in.burst, in.burst
	if len(in.hints) >= maxHints {
		in.lost = earlier(in.lost, in.burst)
	} else {
		in.hints[path] = in.hints[path].merge(h)
	}
	signal(in.wake)
}

// putBack returns a hint that turned out not to be due.
func (in *inbox) putBack(path string, h hint) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.hints[path] = in.hints[path].merge(h)
}

func (in *inbox) noteLoss() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.lost = earlier(in.lost, time.Now())
	signal(in.wake)
}

// remind asks for a look after a delay. Reminders do not count as pending changes.
func (in *inbox) remind(path string, delay time.Duration, force bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	r := in.reminders[path]
	r = reminder{earlier(r.due, time.Now().Add(delay)), r.force || force}
	in.reminders[path], in.nextReminder = r, earlier(in.nextReminder, r.due)
	signal(in.wake)
}

// take removes the hints that are due, and says whether notifications were lost.
func (in *inbox) take(now time.Time) (due map[string]hint, lost bool) {
	in.mu.Lock()
	defer in.mu.Unlock()
	due = map[string]hint{}
	if !in.nextReminder.IsZero() && !in.nextReminder.After(now) {
		in.nextReminder = time.Time{}
		for path, r := range in.reminders {
			if r.due.After(now) {
				in.nextReminder = earlier(in.nextReminder, r.due)
				continue
			}
			delete(in.reminders, path)
			in.hints[path] = in.hints[path].merge(hint{force: r.force})
		}
	}
	waiting := map[string]hint{} // a fresh map, as one never shrinks after a storm
	for path, h := range in.hints {
		if h.due().After(now) {
			waiting[path] = h
		} else {
			due[path], in.inHand = h, earlier(in.inHand, h.first)
		}
	}
	lost = !in.lost.IsZero()
	in.hints, in.inHand, in.lost = waiting, earlier(in.inHand, in.lost), time.Time{}
	return due, lost
}

// next returns when to call take again; zero for not until woken.
func (in *inbox) next() time.Time {
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.hints) > 0 || !in.lost.IsZero() {
		return time.Now()
	}
	return in.nextReminder
}

// hold notes that the scanner has had a change in hand since then, and returns the oldest such time.
func (in *inbox) hold(since time.Time) time.Time {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.inHand = earlier(in.inHand, since)
	return in.inHand
}

// release notes that the scanner has passed on all that it had in hand.
func (in *inbox) release() {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.inHand = time.Time{}
}

func (in *inbox) oldest() time.Time {
	in.mu.Lock()
	defer in.mu.Unlock()
	oldest := earlier(in.inHand, in.lost)
	for _, h := range in.hints {
		oldest = earlier(oldest, h.first)
	}
	return oldest
}
