package chaos

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"
)

const (
	mostAtOnce = 4
	// longPartition outlasts both gossip's memory of a failed member and the quick redials.
	longPartition = 75 * time.Second
)

// A fault is one step of the schedule.
type fault struct {
	kind   *kind
	victim host
	// others are the remaining hosts, in random order.
	others      []host
	delay, hold time.Duration
	rng         *rand.Rand
}

// An episode is faults that overlap, each on a victim of its own. The cluster recovers between episodes.
type episode []*fault

func (e episode) String() string {
	parts := make([]string, len(e))
	for i, f := range e {
		parts[i] = fmt.Sprintf("%s (%s, at %.1f s for %.1f s)", f.kind.name, f.victim, f.delay.Seconds(), f.hold.Seconds())
	}
	return strings.Join(parts, " + ")
}

// A schedule deals faults like cards, so that even a short run has every kind.
type schedule struct {
	rng     *rand.Rand
	options Options
	deck    []*kind
	deals   int
}

func (s *schedule) peek() *kind {
	if len(s.deck) == 0 {
		for _, k := range kinds {
			weight := k.weight
			if s.deals == 0 {
				weight = 1
			}
			if (s.options.LAN || !k.needsLAN) && (s.options.Only == nil || slices.Contains(s.options.Only, k.name)) {
				s.deck = append(s.deck, slices.Repeat([]*kind{k}, weight)...)
			}
		}
		s.deals++
		s.rng.Shuffle(len(s.deck), func(i, j int) { s.deck[i], s.deck[j] = s.deck[j], s.deck[i] })
	}
	return s.deck[0]
}

func (s *schedule) next() episode {
	var e episode
	for _, victim := range s.rng.Perm(int(hostCount))[:1+s.rng.IntN(mostAtOnce)] {
		k := s.peek()
		if len(e) > 0 && (k.alone || e[0].kind.alone) {
			break
		}
		s.deck = s.deck[1:]
		e = append(e, s.fault(k, host(victim)))
	}
	return e
}

func (s *schedule) fault(k *kind, victim host) *fault {
	longest := int64(s.options.Hold)
	f := &fault{
		kind: k, victim: victim, others: hostsBut(victim), rng: rand.New(rand.NewPCG(s.rng.Uint64(), 0)),
		delay: time.Duration(s.rng.Int64N(longest / 5)), hold: time.Duration(s.rng.Int64N(longest)),
	}
	s.rng.Shuffle(len(f.others), func(i, j int) { f.others[i], f.others[j] = f.others[j], f.others[i] })
	return f
}

func (s *schedule) longPartition() episode {
	f := s.fault(twoWay, host(s.rng.IntN(int(hostCount))))
	f.hold = longPartition
	return episode{f}
}
