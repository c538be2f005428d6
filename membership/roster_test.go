package membership

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/netip"
	"reflect"
	"testing"
	"time"

	"peersearch/internal/wire"
)

// Rosters that hear scattered news, and then trade, all equal one that heard everything.
func TestRostersConverge(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		rosters := make([]roster, 4)
		seqs, forgotten, notes := map[string]uint64{}, map[string]bool{}, map[string]note{}
		trade := func(a, b *roster) {
			if a.digest() != b.digest() {
				a.merge(b.beyond(a.summary()), longAgo)
				b.merge(a.beyond(b.summary()), longAgo)
			}
		}
		for range 40 {
			r, id := &rosters[random.IntN(4)], fmt.Sprint(random.IntN(8))
			switch random.IntN(10) {
			case 0:
				forgotten[id] = true
				r.merge(news{Facts: facts{Forgotten: map[string]bool{id: true}}}, longAgo)
			case 1, 2:
				n := note{Value: []byte{byte(random.IntN(4))}}
				if n.Value[0] == 0 {
					n = note{Deleted: true}
				}
				if old, ok := notes[id]; !ok || n.Deleted || !old.Deleted && n.Value[0] > old.Value[0] {
					notes[id] = n
				}
				r.merge(news{Facts: facts{Notes: map[string]note{id: n}}}, longAgo)
			case 3, 4:
				trade(r, &rosters[random.IntN(4)])
			default:
				seq := 1 + random.Uint64N(20)
				seqs[id] = max(seqs[id], seq)
				r.merge(news{Entries: []entry{{ID: id, Seq: seq}}}, longAgo)
			}
		}
		for i := range 6 {
			trade(&rosters[0], &rosters[1+i%3])
		}
		for id := range forgotten {
			delete(seqs, id)
		}
		for _, r := range rosters {
			got := facts{union(r.facts.Forgotten, nil), union(r.facts.Notes, nil)}
			if !reflect.DeepEqual(r.summary().Seqs, seqs) || !reflect.DeepEqual(got, facts{forgotten, notes}) || r.digest() != rosters[0].digest() {
				t.Fatalf("seed %d: %+v, want %v %v %v", seed, r, seqs, forgotten, notes)
			}
		}
	}
}

func TestVersionHeardBy(t *testing.T) {
	at := func(second int) time.Time { return time.Unix(int64(second), 0) }
	var held []Holding
	for second := 1; second <= 100; second++ { // a new version every other second
		held = stamp([]Holding{{Group: "g", Version: uint64(second / 2)}}, held, at(second))
		for past := max(second-2, 0); past <= second; past++ {
			if got := held[0].VersionHeardBy(at(past)); got != uint64(past/2) {
				t.Fatalf("at %d s, the version heard by %d s is %d", second, past, got)
			}
		}
	}
	if len(held[0].heard) > 8 {
		t.Errorf("%d versions are remembered", len(held[0].heard))
	}
}

func TestLateNewsOfAVersionKeepsItsAge(t *testing.T) {
	at := func(millis int64) time.Time { return time.UnixMilli(1e6 + millis) }
	publish := func(r *roster, version uint64, noticed, now time.Time) {
		e := entry{ID: "owner", Seq: version, Holdings: []Holding{{Group: "g", Version: version, Since: noticed}}}
		r.merge(news{Entries: []entry{e}}, now)
	}
	tell := func(from, to *roster, sent, arrived time.Time) {
		data, err := wire.Marshal(news{Entries: []entry{from.entries["owner"].withAges(sent)}})
		var n news
		if err := errors.Join(err, wire.Unmarshal(data, &n)); err != nil {
			t.Fatal(err)
		}
		to.merge(n, arrived)
	}
	var owner, relay, asker roster
	publish(&owner, 1, at(0), at(700))
	publish(&owner, 2, at(900), at(1000))
	tell(&owner, &relay, at(1000), at(1000))
	const skew = 3_600_000 // The asker's clock is an hour ahead.
	tell(&relay, &asker, at(1800), at(1800+skew))
	for millis, want := range map[int64]uint64{-1: 0, 0: 1, 899: 1, 900: 2} {
		if got := asker.entries["owner"].Holdings[0].VersionHeardBy(at(millis + skew)); got != want {
			t.Errorf("by %d ms: version %d, want %d", millis, got, want)
		}
	}
}

// subnets is a machine with these addresses, which routes only to their subnets.
type subnets []string

func (s subnets) addresses() (all []netip.Prefix) {
	for _, addr := range s {
		all = append(all, netip.MustParsePrefix(addr+"/24"))
	}
	return all
}

func (s subnets) source(target netip.Addr) netip.Addr {
	for _, p := range s.addresses() {
		if p.Contains(target) {
			return p.Addr()
		}
	}
	return netip.Addr{}
}

func TestChoiceOfAddress(t *testing.T) {
	const lan, newLAN, bridge, member = "192.0.2.1", "192.0.2.2", "198.51.100.1", "192.0.2.9"
	for _, c := range []struct {
		what, asked, current string
		outward              bool
		machine              subnets
		member, want         string
	}{
		{"the default stays private", "", "", false, subnets{lan}, member, "127.0.0.1"},
		{"the default routes to a remote seed", "", "", true, subnets{bridge, lan}, member, lan},
		{"the default follows", "", lan, true, subnets{newLAN}, member, newLAN},
		{"the default waits while offline", "", lan, true, nil, member, lan},
		{"a wildcard takes any address", "0.0.0.0", "", false, subnets{bridge, lan}, "", bridge},
		{"a wildcard learns from members", "0.0.0.0", bridge, false, subnets{bridge, lan}, member, lan},
		{"a wildcard follows", "0.0.0.0", lan, false, subnets{newLAN}, "", newLAN},
		{"a wildcard without a network", "0.0.0.0", "", false, nil, "", "127.0.0.1"},
		{"a named address is kept", bridge, bridge, false, subnets{lan, bridge}, member, bridge},
		{"a named address follows within the members' subnet", lan, lan, false, subnets{bridge, newLAN}, member, newLAN},
		{"a named address shuns strange networks", lan, lan, false, subnets{bridge}, member, lan},
	} {
		parse := func(s string) netip.Addr { ip, _ := netip.ParseAddr(s); return ip }
		p := place{asked: parse(c.asked), ip: parse(c.current), outward: c.outward}
		if got := p.choose(c.machine, []netip.Addr{parse(c.member)}); got != parse(c.want) {
			t.Errorf("%s: got %v", c.what, got)
		}
	}
}
