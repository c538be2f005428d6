package texts

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

var smallSamples = []int{1, 11, 2, 9, 29}

// smallStore returns the files of a store of smallSamples, and where each record ends.
func smallStore(t testing.TB) (pack, toc []byte, ends []int) {
	s := open(t, t.TempDir(), Options{})
	for _, n := range smallSamples {
		put(t, s, n)
		ends = append(ends, int(s.Usage().Bytes))
	}
	must(t, s.Close())
	pack, packErr := os.ReadFile(filepath.Join(s.dir, "00000001.pack"))
	toc, tocErr := os.ReadFile(filepath.Join(s.dir, "00000001.toc"))
	must(t, errors.Join(packErr, tocErr))
	return pack, toc, ends
}

func plant(t testing.TB, pack, toc []byte) string {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "00000001.pack"), pack, 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "00000001.toc"), toc, 0o600))
	return dir
}

// abandon closes a store without the wait for a sync.
func abandon(s *Store) {
	s.closed = true
	for _, p := range s.packs {
		_ = p.release()
	}
}

func flipped(data []byte, at int) []byte {
	data = slices.Clone(data)
	data[at] ^= 0x10
	return data
}

func TestAFlippedByteLosesOnlyItsText(t *testing.T) {
	pack, toc, ends := smallStore(t)
	try := func(pack, toc []byte, hit int) {
		s := open(t, plant(t, pack, toc), Options{})
		defer abandon(s)
		for i, n := range smallSamples {
			must(t, s.verify(keyOf(n)))
			if err := check(s, n); errors.Is(err, errWrong) || (i != hit || s.Has(keyOf(n))) && err != nil {
				t.Fatalf("damage to record %d; record %d: Has = %v, %v", hit, i, s.Has(keyOf(n)), err)
			}
		}
	}
	for at := 0; at < len(pack); at += 1 + at/100 {
		hit, _ := slices.BinarySearch(ends, at+1)
		if at < labelSize {
			hit = -1
		}
		try(flipped(pack, at), toc, hit)
		try(flipped(pack, at), nil, hit)
	}
	for at := 0; at < len(toc); at += 3 {
		try(pack, flipped(toc, at), -1)
	}
}

func TestATornTailLosesOnlyItself(t *testing.T) {
	pack, toc, ends := smallStore(t)
	for _, size := range []int{0, 5, labelSize, labelSize + 3, ends[0] + 30, ends[1] - 1, ends[1], ends[4] - 1} {
		s := open(t, plant(t, pack[:size], toc), Options{})
		for i, n := range smallSamples {
			if s.Has(keyOf(n)) != (ends[i] <= size) {
				t.Errorf("cut at %d: Has(record %d) = %v", size, i, s.Has(keyOf(n)))
			}
		}
		put(t, s, 4)
		put(t, s, smallSamples...)
		s = open(t, snapshot(t, s.dir), Options{})
		for _, n := range append([]int{4}, smallSamples...) {
			must(t, check(s, n))
		}
	}
}

func TestDamageIsReportedOnceAndCanBeRepaired(t *testing.T) {
	var reported []Key
	s := open(t, t.TempDir(), Options{OnDamage: func(key Key) { reported = append(reported, key) }})
	put(t, s, 1, 6)
	text, _ := sample(6)
	_, err := s.active.file.WriteAt([]byte("rot"), s.active.size-100)
	must(t, err)
	must(t, errors.Join(s.Verify(t.Context()), s.Verify(t.Context())))
	s.Delete(keyOf(1))
	must(t, s.Compact(t.Context(), 0))
	if !slices.Equal(reported, []Key{keyOf(6)}) || s.Has(keyOf(6)) {
		t.Fatalf("reported %x, Has = %v", reported, s.Has(keyOf(6)))
	}
	stored, err := s.Text(keyOf(6))
	must(t, err)
	got := make([]byte, len(text))
	if n, err := stored.ReadAt(got, 0); !errors.Is(err, ErrDamaged) || !bytes.Equal(got[:n], text[:2*blockSize]) {
		t.Errorf("read %d bytes, %v; want the two sound blocks", n, err)
	}
	must(t, stored.Close())
	if _, _, err := s.Export(keyOf(6), 0, 1<<20); !errors.Is(err, ErrDamaged) {
		t.Errorf("Export: %v", err)
	}
	put(t, s, 6)
	must(t, errors.Join(check(s, 6), s.Close()))
	must(t, check(open(t, s.dir, Options{}), 6))
}

func TestANewerFormatIsRefusedUntouched(t *testing.T) {
	pack, _, _ := smallStore(t)
	copy(pack, seal(le.AppendUint32([]byte(packMagic), formatVersion+1), 0, 0))
	dir := plant(t, pack, []byte("a later table of contents"))
	before := onDisk(t, dir)
	if _, err := Open(dir, Options{}); !errors.Is(err, ErrNewerFormat) || !bytes.Equal(before, onDisk(t, dir)) {
		t.Fatalf("Open: %v", err)
	}
}

func TestVersion1StillOpens(t *testing.T) {
	s := open(t, snapshot(t, "testdata/v1"), Options{})
	for _, n := range append([]int{5}, smallSamples...) {
		must(t, check(s, n))
	}
}

func FuzzOpen(f *testing.F) {
	pack, toc, _ := smallStore(f)
	f.Add(pack, toc[:len(toc)-sumSize])
	f.Add(pack, []byte{})
	f.Fuzz(func(t *testing.T, pack, toc []byte) {
		s, err := Open(plant(t, pack, seal(slices.Clone(toc), 0, 0)), Options{})
		if errors.Is(err, ErrNewerFormat) {
			return
		}
		must(t, err)
		defer abandon(s)
		for _, n := range smallSamples {
			if errors.Is(check(s, n), errWrong) {
				t.Fatalf("text %d reads wrong", n)
			}
		}
	})
}

// FuzzBlock gets past the checksums, as a faulty member's export would.
func FuzzBlock(f *testing.F) {
	f.Add(uint16(3), []byte("\x03\x08abc"))
	f.Add(uint16(3), []byte("\xff\xff\xff\xff\x0f"))
	s := open(f, f.TempDir(), Options{})
	f.Fuzz(func(t *testing.T, size uint16, packed []byte) {
		h := head(le.AppendUint32(make([]byte, len(Key{})), uint32(size)))
		h = seal(le.AppendUint32(le.AppendUint32(h, sumSize), uint32(len(packed)+2*sumSize)), 0, 0)
		export := seal(slices.Clone(h), len(h), h.seed(0))
		export = seal(append(export, packed...), len(export), h.seed(1))
		im, err := s.Import(Key{}, int64(len(export)))
		must(t, err)
		_, err = im.Write(export)
		must(t, err)
		if im.Commit() != nil {
			return
		}
		defer s.Delete(Key{})
		stored, err := s.Text(Key{})
		must(t, err)
		defer stored.Close()
		if text, err := stored.Bytes(); !errors.Is(err, ErrDamaged) && len(text) != int(size) {
			t.Fatalf("read %d of %d bytes: %v", len(text), size, err)
		}
	})
}
