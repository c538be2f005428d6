package texts

import (
	"errors"
	"syscall"
	"testing"

	"peersearch/internal/mounttest"
)

func TestAFullDiskLosesNothingStored(t *testing.T) {
	dir := t.TempDir()
	mounttest.AsRoot(t, func() {
		mounttest.Tmpfs(t, dir, "size=1m")
		s := open(t, dir, Options{packSize: smallPacks})
		var stored []int
		for n := range 300 {
			text, meta := sample(n)
			if err := s.Put(keyOf(n), text, meta); err == nil {
				stored = append(stored, n)
			} else if !errors.Is(err, syscall.ENOSPC) || s.Has(keyOf(n)) {
				t.Fatalf("Put: %v; Has = %v", err, s.Has(keyOf(n)))
			}
		}
		s.Delete(keyOf(stored[0]))
		if err := s.Compact(t.Context(), 0); !errors.Is(err, syscall.ENOSPC) {
			t.Fatalf("Compact on a full disk: %v", err)
		}
		must(t, s.Close())
		s = open(t, dir, Options{packSize: smallPacks})
		for _, n := range stored[1:] {
			must(t, check(s, n))
		}
		s.DeleteFunc(func(key Key) bool { return key != keyOf(3) })
		must(t, s.Compact(t.Context(), 0))
		put(t, s, 8)
		must(t, errors.Join(check(s, 3), check(s, 8)))
	})
}
