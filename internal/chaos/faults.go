package chaos

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"syscall"
	"time"
)

// A kind is one way to hurt the cluster.
type kind struct {
	name string
	// weight is its share of the schedule.
	weight int
	// needsLAN kinds need a host's own network or disk.
	needsLAN bool
	// alone kinds have an episode to themselves.
	alone bool
	// partition kinds must be over within healLimit of their end.
	partition bool
	// inflict begins the fault, holds it and ends it.
	inflict func(*run, context.Context, *fault) error
}

var (
	twoWay = &kind{name: "two-way partition", weight: 4, needsLAN: true, partition: true, inflict: (*run).split}
	kinds  = []*kind{
		{name: "kill -9", weight: 5, inflict: (*run).kill},
		{name: "SIGSTOP", weight: 4, inflict: (*run).freeze},
		{name: "rolling restart", weight: 1, alone: true, inflict: (*run).roll},
		{name: "new address", weight: 3, inflict: (*run).move},
		{name: "wiped directory", weight: 3, inflict: (*run).wipe},
		{name: "damaged directory", weight: 4, inflict: (*run).damage},
		{name: "full disk", weight: 3, needsLAN: true, inflict: (*run).fillDisk},
		{name: "cores saturated", weight: 1, inflict: (*run).saturate},
		twoWay,
		{name: "one link cut", weight: 2, needsLAN: true, partition: true, inflict: (*run).cutLink},
		{name: "one-way partition", weight: 2, needsLAN: true, partition: true, inflict: (*run).mute},
		{name: "one-way firewall", weight: 2, needsLAN: true, partition: true, inflict: (*run).firewall},
		{name: "20% loss", weight: 2, needsLAN: true, inflict: (*run).lose},
		{name: "UDP blocked", weight: 2, needsLAN: true, inflict: (*run).blockUDP},
	}
)

const longestSaturation = 3 * time.Second

// down stops the victim, waits, and brings it back as revive sees fit.
func (r *run) down(ctx context.Context, f *fault, revive func() error) error {
	defer r.model.disturb(&r.model.running[f.victim])()
	r.peers[f.victim].Kill()
	pause(ctx, f.hold)
	return revive()
}

func (r *run) kill(ctx context.Context, f *fault) error {
	return r.down(ctx, f, func() error { return r.peers[f.victim].Restart() })
}

func (r *run) move(ctx context.Context, f *fault) error {
	return r.down(ctx, f, func() error { return r.cluster.move(f.victim) })
}

func (r *run) wipe(ctx context.Context, f *fault) error {
	return r.down(ctx, f, func() error {
		if err := os.RemoveAll(r.dataDir(f.victim)); err != nil {
			return err
		}
		return r.serve(f.victim, f.others[0], f.others[1])
	})
}

func (r *run) damage(ctx context.Context, f *fault) error {
	return r.down(ctx, f, func() error {
		var paths []string
		root := r.dataDir(f.victim)
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				paths = append(paths, path)
			}
			return err
		})
		if err != nil {
			return err
		}
		for _, i := range f.rng.Perm(len(paths))[:1+f.rng.IntN(len(paths)/2)] {
			how, err := spoil(paths[i], f.rng)
			if err != nil {
				return err
			}
			r.logf("  %s: %s %s", f.victim, how, paths[i][len(root)+1:])
		}
		return r.serve(f.victim, f.others[0], f.others[1])
	})
}

func spoil(path string, rng *rand.Rand) (how string, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	switch choice := rng.IntN(4); {
	case choice == 0 || len(data) == 0:
		return "deleted", os.Remove(path)
	case choice == 1:
		return "cut short", os.Truncate(path, rng.Int64N(int64(len(data))))
	}
	for range 1 + rng.IntN(8) {
		data[rng.IntN(len(data))] ^= 1 << rng.IntN(8)
	}
	return "flipped bits in", os.WriteFile(path, data, 0o600)
}

func (r *run) freeze(ctx context.Context, f *fault) error {
	defer r.model.disturb(&r.model.running[f.victim])()
	if err := r.peers[f.victim].Freeze(); err != nil {
		return err
	}
	pause(ctx, f.hold)
	return r.peers[f.victim].Thaw()
}

// roll restarts every peer gracefully, each once the one before is ready.
func (r *run) roll(_ context.Context, f *fault) error {
	for _, h := range append(f.others, f.victim) {
		p := r.peers[h]
		restore := r.model.disturb(&r.model.running[h])
		err := errors.Join(p.Stop(), p.Restart())
		restore()
		if err != nil {
			return err
		}
		if err := p.WaitMembers(int(hostCount)); err != nil {
			return err
		}
		r.model.markCalm(time.Now())
	}
	return nil
}

// fillDisk keeps taking whatever room the peer frees. Half of the time it also crashes the peer,
// which must then start on the full disk.
func (r *run) fillDisk(ctx context.Context, f *fault) (err error) {
	defer r.model.disturb(&r.model.room[f.victim])()
	ballast, err := os.Create(filepath.Join(r.peers[f.victim].Home(), "ballast"))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, ballast.Close(), os.Remove(ballast.Name())) }()
	block := make([]byte, 1<<20)
	crash := f.rng.IntN(2) == 0
	for end := time.Now().Add(f.hold); time.Now().Before(end) && ctx.Err() == nil; {
		if _, err := ballast.Write(block); err == nil {
			continue
		} else if !errors.Is(err, syscall.ENOSPC) {
			return err
		}
		if crash && time.Until(end) < f.hold/2 {
			crash = false
			if err := r.kill(ctx, &fault{victim: f.victim}); err != nil {
				return fmt.Errorf("on a full disk: %w", err)
			}
		}
		pause(ctx, 20*time.Millisecond)
	}
	return nil
}

// saturate spins on twice as many threads as there are cores.
func (r *run) saturate(_ context.Context, f *fault) error {
	cores := runtime.NumCPU()
	runtime.GOMAXPROCS(3 * cores)
	defer runtime.SetDefaultGOMAXPROCS()
	end := time.Now().Add(min(f.hold, longestSaturation))
	var spinners sync.WaitGroup
	for range 2 * cores {
		spinners.Go(func() {
			for time.Now().Before(end) {
				continue
			}
		})
	}
	spinners.Wait()
	return nil
}

// sides parts the hosts in two, with the victim on the smaller side.
func (f *fault) sides() (few, many []host) {
	n := f.rng.IntN(len(f.others) / 2)
	return append([]host{f.victim}, f.others[:n]...), f.others[n:]
}

func (r *run) links(routes ...route) (links []*condition) {
	for _, route := range routes {
		for _, from := range route.from {
			for _, to := range route.to {
				links = append(links, &r.model.link[from][to])
			}
		}
	}
	return links
}

func bothWays(a, b []host) []route { return []route{{a, b}, {b, a}} }

func (r *run) filter(ctx context.Context, f *fault, disturbed []*condition, expression string, routes ...route) error {
	defer r.model.disturb(disturbed...)()
	r.logf("  dropping %s on %v", expression, routes)
	lift, err := r.lan.drop(expression, routes...)
	if err != nil {
		return err
	}
	pause(ctx, f.hold)
	return lift()
}

func (r *run) split(ctx context.Context, f *fault) error {
	routes := bothWays(f.sides())
	return r.filter(ctx, f, r.links(routes...), "", routes...)
}

// cutLink parts an owner from one replica, so that news must travel round.
func (r *run) cutLink(ctx context.Context, f *fault) error {
	s := layout[f.rng.IntN(len(layout))]
	routes := bothWays(s.owners[:1], s.replicas)
	return r.filter(ctx, f, r.links(routes...), "", routes...)
}

// mute drops every packet in one direction, which leaves TCP working in neither.
func (r *run) mute(ctx context.Context, f *fault) error {
	routes := bothWays(f.sides())
	return r.filter(ctx, f, r.links(routes...), "", routes[f.rng.IntN(2)])
}

// firewall lets one side call the other, and not the reverse.
func (r *run) firewall(ctx context.Context, f *fault) error {
	blocked := bothWays(f.sides())[f.rng.IntN(2)]
	return r.filter(ctx, f, r.links(blocked), "th dport "+peerPort, blocked)
}

func (r *run) lose(ctx context.Context, f *fault) error {
	return r.filter(ctx, f, []*condition{&r.model.lossy[f.victim]}, "numgen random mod 100 lt 20", bothWays([]host{f.victim}, f.others)...)
}

func (r *run) blockUDP(ctx context.Context, f *fault) error {
	return r.filter(ctx, f, nil, "ip protocol udp", route{allHosts(), allHosts()})
}
