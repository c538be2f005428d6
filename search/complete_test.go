package search

import (
	"errors"
	"testing"
	"testing/synctest"

	"peersearch/index/query"
)

func TestGapsAreNamed(t *testing.T) {
	cases := map[string]struct {
		arrange func(*fakeCluster, *Slice)
		want    Missing
		total   int
	}{
		"no live member": {
			func(_ *fakeCluster, s *Slice) {
				s.Stopped, s.StoppedOwners = []string{"office", "spare"}, []string{"office"}
			},
			Missing{Group: "legal", Reason: ReasonNoLiveMember, Forget: []string{"office", "spare"}}, 1,
		},
		"a shard that nobody holds": {
			func(_ *fakeCluster, s *Slice) { s.Shard = "2/2" },
			Missing{Group: "legal", Shard: "2/2", Reason: ReasonNoHolder}, 1,
		},
		"not joined": {
			func(c *fakeCluster, _ *Slice) {
				c.add("legal", "office", leases)
				c.topology.Doubt = "not joined"
			},
			Missing{Reason: "not joined"}, 3,
		},
		"building": {
			func(c *fakeCluster, _ *Slice) { c.add("legal", "self", leases).view.Load().about.Gap = "building" },
			Missing{Group: "legal", Reason: "building"}, 3,
		},
		"behind a stopped owner": {
			func(c *fakeCluster, s *Slice) {
				c.add("legal", "spare", leases).view.Load().about.Versions = map[string]uint64{"office": 6}
				s.Needs, s.StoppedOwners = map[string]uint64{"office": 7}, []string{"office"}
			},
			Missing{Group: "legal", Reason: ReasonBehind, Forget: []string{"office"}}, 3,
		},
		"behind by its own knowledge": {
			func(c *fakeCluster, _ *Slice) { c.add("legal", "spare", leases).view.Load().about.Behind = true },
			Missing{Group: "legal", Reason: ReasonBehind}, 3,
		},
		"a busy owner": {
			func(c *fakeCluster, s *Slice) {
				c.add("legal", "office", leases)
				s.Flaw = ReasonBehind
			},
			Missing{Group: "legal", Reason: ReasonBehind}, 3,
		},
	}
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c := newCluster(t)
				c.add("notes", "laptop", notes)
				tc.arrange(c, c.slice("legal"))
				for _, countOnly := range []bool{false, true} {
					result := c.search(Request{Query: "late", Limit: 10, CountOnly: countOnly})
					equal(t, result.Missing, []Missing{tc.want})
					if result.Complete || result.Total != tc.total || result.TookMS > 3 {
						t.Errorf("got %+v", result)
					}
				}
				equal(t, c.Counters().Incomplete, 2)
			})
		})
	}
}

func TestACurrentMemberIsPreferredToThoseBehind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCluster(t)
		c.add("legal", "self", mail)
		c.add("legal", "stale", mail)
		c.add("legal", "office", leases).view.Load().about.Versions = map[string]uint64{"office": 7}
		c.slice("legal").Needs = map[string]uint64{"office": 7}
		result := c.find("late")
		whole(t, result, 2)
		equal(t, result.Answered, []Answered{{Group: "legal", Node: "office"}})
	})
}

func TestAGroupFilterKeepsScoresAndIgnoresOtherGroupsAbsence(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCluster(t)
		c.add("legal", "office", leases)
		laptop := c.add("notes", "laptop", notes)
		equal(t, c.find("fee group:legal").Hits, c.find("fee").Hits)

		laptop.before = freezesFrom(0)
		c.slice("gone").Stopped = []string{"old"}
		result := c.find("late group:legal")
		whole(t, result, 2)
		if result.TookMS > 2*briefWait.Seconds()*1000 {
			t.Errorf("took %v ms", result.TookMS)
		}
		equal(t, len(c.find("late group:lgeal").Warnings), 1)
	})
}

func TestAScopeShowsAClusterWithoutTheOtherGroups(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, alone := newCluster(t), newCluster(t)
		alone.add("legal", "office", leases)
		c.add("legal", "office", leases)
		c.add("notes", "self", notes).view.Load().about.Warnings = []string{"notes: 1 file could not be read"}
		c.slice("gone").Stopped = []string{"old"}
		equal(t, c.find("milkk").Suggestion, "milk")
		equal(t, c.find("milkk").Warnings, []string{"notes: 1 file could not be read"})

		for _, text := range []string{"late", "milk", "milkk", "rentt", "late group:notes", "late group:gone"} {
			want := alone.search(Request{Query: text, Limit: 10, Facets: true})
			equal(t, c.search(Request{Query: text, Limit: 10, Facets: true, Scope: Scope{"legal"}}), want)
		}
		_, err := c.Show(t.Context(), DocumentRequest{ID: idOf("todo.txt", notes["todo.txt"]).String(), Scope: Scope{"legal"}})
		equal(t, err, ErrNotFound)
	})
}

func TestFacetsCountEveryMatch(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCluster(t)
		c.add("a", "self", files{"1.pdf": "x"})
		c.add("b", "other", files{"2.PDF": "x", "3.txt": "x", "4.txt": "y"})
		equal(t, c.search(Request{Query: "x", Limit: 1, Facets: true}).Facets, &Facets{
			Groups: []Count{{"b", 2}, {"a", 1}}, Extensions: []Count{{"pdf", 2}, {"txt", 1}},
		})
	})
}

func TestBadRequestsAreRefused(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := newCluster(t)
		for _, req := range []Request{{Limit: -1}, {Offset: -1}, {Limit: MaxHits + 1}, {Limit: 1, Offset: MaxHits}} {
			req.Query = "late"
			_, err := c.Search(t.Context(), req)
			if _, ok := errors.AsType[*InvalidError](err); !ok {
				t.Errorf("%+v: got %v", req, err)
			}
		}
		_, err := c.Search(t.Context(), Request{Query: "(late"})
		if _, ok := errors.AsType[*query.Error](err); !ok {
			t.Errorf("got %v", err)
		}
	})
}
