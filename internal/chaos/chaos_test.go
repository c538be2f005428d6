//go:build unix

package chaos

import (
	"testing"
	"time"
)

// Other tests starve this one's peers, so it keeps to the promises that do not depend on speed: the
// window is longer, and an answer may be incomplete for a while. "make chaos" holds to the real limits.
func TestShortRunOnLoopback(t *testing.T) {
	report, err := Run(t.Context(), Options{
		Seed: 7, Faults: 5, Hold: time.Second, Window: 3 * Window, Gap: 400 * time.Millisecond, Log: t.Output(),
		Only: []string{"kill -9", "SIGSTOP", "new address", "wiped directory", "damaged directory"},
	})
	if err != nil {
		t.Fatal(err)
	}
	if report.verdicts[wrong] > 0 || report.verdicts[right] == 0 {
		report.Print(t.Output())
		t.Fail()
	}
}
