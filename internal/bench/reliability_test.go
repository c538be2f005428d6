package bench

import (
	"context"
	"errors"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"peersearch/search"
)

func TestBadMessagesGetNothingFromARealPeer(t *testing.T) {
	r := &run{scratch: t.TempDir()}
	err := r.withFleet(func(f *fleet) error {
		p, kinds, err := f.startTarget(t.Context())
		if err != nil {
			return err
		}
		for _, kind := range kinds {
			if kind.name == "silence" { // It takes seconds, and the wire and the web server test it.
				continue
			}
			if _, err := kind.repeat(max(20/max(kind.weight, 1), 1)); err != nil {
				return err
			}
		}
		if err := p.awaitTotal(t.Context(), time.Millisecond, lureWord, 1); err != nil {
			return err
		}
		// The benchmark counts false failures from the log, so it must be able to see a true one.
		f.peers[1].Kill()
		_, err = allSee(t.Context(), f.peers[:1], sighting{status: "failed", member: f.peers[1].Name})
		if err == nil && (f.falseFailures() == 0 || countFailures(p.Log(), f.peers[1]) != 0) {
			t.Errorf("failures are miscounted in:\n%s", p.Log())
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestFloodKeepsItsScheduleAndItsBound(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		outcomes := []error{nil, search.ErrOverloaded, errIncomplete, errors.New("reset")}
		slow := func(_ context.Context, i int) error {
			time.Sleep(10 * time.Second)
			return outcomes[i%len(outcomes)]
		}
		for rate, want := range map[float64]int{400: 400, 1e6: mostInFlight} {
			f := offer(t.Context(), slow, rate, time.Second)
			f.wait()
			each := want / len(outcomes)
			if f.sent != want || len(f.answered) != each || len(f.refused) != each || f.incomplete != each || f.broken != each {
				t.Errorf("at %v a second: %d sent, %d answered, %d refused, %d incomplete, %d broken",
					rate, f.sent, len(f.answered), len(f.refused), f.incomplete, f.broken)
			}
		}
	})
}

func TestSoakTellsALeakFromASpike(t *testing.T) {
	var history [][]float64
	for i := range 40 {
		leak, spiky := float64(100+i), 100e6
		if i%10 == 9 {
			spiky *= 3
		}
		history = append(history, []float64{leak, 30, spiky, leak * 1e6})
	}
	var verdicts []bool
	for column, g := range soakGauges() {
		m := quarterMedians(history, column)
		verdicts = append(verdicts, g.flat(m[1], m[3]))
	}
	if want := []bool{false, true, true, false}; !slices.Equal(verdicts, want) {
		t.Errorf("flat: %v, want %v", verdicts, want)
	}
}
