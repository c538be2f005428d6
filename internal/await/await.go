// Package await lets tests wait for a condition instead of sleeping.
package await

import (
	"testing"
	"time"
)

// Patience is generous, so that a loaded machine does not fail a sound test.
const Patience = 60 * time.Second

// Until polls done until it is true, and fails the test after Patience.
func Until(t testing.TB, what string, done func() bool) {
	t.Helper()
	deadline := time.Now().Add(Patience)
	for pause := time.Millisecond; !done(); pause = min(2*pause, 50*time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited %v in vain for: %s", Patience, what)
		}
		time.Sleep(pause)
	}
}
