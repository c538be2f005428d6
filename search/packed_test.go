package search

import (
	"encoding"
	"reflect"
	"testing"
	"time"

	"peersearch/index"
)

func TestPackedListsComeBackWholeOrNotAtAll(t *testing.T) {
	ranking := Ranking{{ID: index.ID{1, 15: 2}, Path: "not \xff UTF-8", Score: 1.5}, {}}
	fetched := Fetched{{
		Modified: time.Unix(-1e10, 7).UTC(), Unit: "sheet",
		Locations: []Location{{Node: "office", File: "/a", Online: true}, {Node: "spare"}},
		Snippets:  []Snippet{{Page: 2, PageName: "Q1", Line: 3, Offset: 1 << 40, Parts: []Part{{Text: "a "}, {Text: "fee", Match: true}}}},
	}}
	type list interface {
		encoding.BinaryMarshaler
		encoding.BinaryUnmarshaler
	}
	for _, pair := range [][2]list{{&ranking, new(Ranking)}, {&fetched, new(Fetched)}} {
		sent, got := pair[0], pair[1]
		data, err := sent.MarshalBinary()
		if err != nil || got.UnmarshalBinary(data) != nil || !reflect.DeepEqual(got, sent) {
			t.Errorf("got %+v, want %+v", got, sent)
		}
		for size := range data {
			if got.UnmarshalBinary(data[:size]) == nil {
				t.Errorf("%d of %d bytes passed for %+v", size, len(data), got)
			}
		}
		for _, bad := range [][]byte{append(data, 0), {0xfe, 0xff, 0xff, 0xff, 0x7f}, {1}} {
			if got.UnmarshalBinary(bad) == nil {
				t.Errorf("%x passed for %+v", bad, got)
			}
		}
	}
}
