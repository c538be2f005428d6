package folder

import (
	"maps"
	"slices"
	"time"
)

const (
	// lookInterval is the shortest time between two looks at the hints.
	lookInterval = 15 * time.Millisecond
	// stint is how long a rescan runs before hints get a turn.
	stint = 50 * time.Millisecond
	// probeInterval is how often mounts and outages are checked: they send no notifications.
	probeInterval = 500 * time.Millisecond
	// longestProbePause applies when there are many to check.
	longestProbePause = 10 * time.Second
	// defaultStallTime is how long a file system may keep the scanner waiting before it counts as offline.
	defaultStallTime = 10 * time.Second
)

// rescanPause returns the rest after a full scan that took that much work. It
// holds idle use to 0.5% of a core, or 0.2% where rescans are only a safety net.
// The cap is for shares, where the time is spent waiting and not computing.
func rescanPause(work time.Duration, blind bool) time.Duration {
	shortest, factor := time.Minute, time.Duration(500)
	if blind {
		shortest, factor = 500*time.Millisecond, 200
	}
	return max(shortest, min(factor*work, 10*time.Minute), 5*work)
}

// rescan is the state of the periodic full scans.
type rescan struct {
	stack    []*node // still to visit; empty between scans
	work     time.Duration
	lastWork time.Duration
	ended    time.Time
}

func (s *scanner) run() {
	s.watcher = newWatcher(s.Folder)
	defer s.watcher.close()
	var r rescan
	s.fence = newFence(s.root, s.options)
	s.prune(s.top)
	s.scanAll(&r)
	nextProbe := time.Now().Add(probeInterval)
	for s.rest(&r, nextProbe) {
		s.alive.Store(true)
		now := time.Now()
		hints, lost := s.inbox.take(now)
		if lost {
			s.forgetForced(hints)
			s.scanAll(&r)
		} else if len(hints) > 0 {
			s.follow(hints)
		}
		if now.After(nextProbe) {
			work := s.probe()
			nextProbe = time.Now().Add(max(probeInterval, min(500*work, longestProbePause)))
		}
		if !now.Before(r.due(s.blind)) {
			s.advance(&r, time.Now().Add(stint))
		}
	}
}

// guard reports the folder offline while the scanner is stuck: calls into a share whose server is gone wait rather than fail.
func (s *scanner) guard() {
	for {
		select {
		case <-s.closing.Done():
			return
		case <-time.After(s.options.stallTime):
			s.outbox.setStalled(!s.alive.Swap(false) && !s.resting.Load())
		}
	}
}

func (r *rescan) due(blind bool) time.Time {
	if len(r.stack) > 0 {
		return r.ended
	}
	return r.ended.Add(rescanPause(r.lastWork, blind))
}

// rest waits until there may be work, and serves calls of Scan. It returns false on Close.
func (s *scanner) rest(r *rescan, nextProbe time.Time) bool {
	pause := time.Until(earlier(earlier(nextProbe, r.due(s.blind)), s.inbox.next()))
	wake := s.inbox.wake
	if pause <= lookInterval {
		pause, wake = lookInterval, nil
	}
	s.resting.Store(true)
	defer s.resting.Store(false)
	select {
	case <-s.closing.Done():
	case done := <-s.scans:
		s.resting.Store(false)
		s.scanAll(r)
		if s.closing.Err() == nil {
			close(done)
		}
	case <-wake:
	case <-time.After(pause):
	}
	return s.closing.Err() == nil
}

func (s *scanner) scanAll(r *rescan) {
	r.stack = nil
	s.advance(r, time.Time{})
}

// advance starts or continues a full scan. Its findings wait for its end, so
// that both sides of a move are in one batch.
func (s *scanner) advance(r *rescan, deadline time.Time) {
	if len(r.stack) == 0 {
		r.stack, r.work, s.blind = []*node{s.top}, 0, false
	}
	s.fence = newFence(s.root, s.options)
	rest, work := s.walk(r.stack, deadline)
	r.stack, r.work = rest, r.work+work
	if len(rest) == 0 {
		r.lastWork, r.ended = r.work, time.Now()
		s.publish()
	} else if len(s.found) > 0 {
		s.inbox.hold(time.Now())
	}
}

func (s *scanner) publish() {
	if s.closing.Err() != nil {
		return // the walk was cut short
	}
	offline, volumes := s.condition()
	s.outbox.put(s.inbox.hold(time.Now()), s.found, offline, volumes)
	s.inbox.release()
	s.found = nil
}

// probe rescans each outage that is over and each mount that has changed, and returns the time spent looking.
func (s *scanner) probe() time.Duration {
	start := time.Now()
	var stale []*node
	for _, n := range slices.Collect(maps.Keys(s.notable)) {
		if !n.reachable() {
			continue
		}
		d, err := s.enter(n)
		if err == nil {
			d.close()
		} else if !n.isOffline() || s.mayBeBack(n) {
			stale = append(stale, n)
		}
	}
	work := time.Since(start)
	if len(stale) > 0 {
		s.inbox.hold(start)
		s.fence = newFence(s.root, s.options)
		s.rewalk(stale)
	}
	return work
}

// mayBeBack reports whether an offline directory can be listed, on a file system that passes for its own.
func (s *scanner) mayBeBack(n *node) bool {
	d, err := openDir(s.root, n.path)
	if err != nil {
		return false
	}
	defer d.close()
	if s.locate(n, d) != nil {
		return false
	}
	_, err = d.names()
	return err == nil
}

// enter opens n's directory, if it is online and still the one that was listed.
func (s *scanner) enter(n *node) (dir, error) {
	if n.isOffline() {
		return dir{}, n.outage
	}
	d, err := openDir(s.root, n.path)
	if err != nil {
		return dir{}, err
	}
	if at, err := d.site(); err != nil || at != n.site {
		d.close()
		return dir{}, ErrGone
	}
	return d, nil
}

// rewalk walks the given directories, and publishes.
func (s *scanner) rewalk(nodes []*node) {
	set := map[*node]bool{}
	for _, n := range nodes {
		set[n] = true
	}
	outermost := slices.DeleteFunc(slices.Collect(maps.Keys(set)), func(n *node) bool {
		return n.below(func(above *node) bool { return set[above] })
	})
	s.walk(outermost, time.Time{})
	s.publish()
}
