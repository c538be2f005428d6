package texts

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"sync"
	"testing"
)

const smallPacks = 64 << 10

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, dir string, options Options) *Store {
	t.Helper()
	s, err := Open(dir, options)
	must(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func keyOf(n int) (key Key) {
	le.PutUint32(key[:], uint32(n))
	return key
}

// sample returns the text and metadata of keyOf(n), in sizes around every limit.
func sample(n int) (text, meta []byte) {
	random := rand.New(rand.NewPCG(uint64(n), 0))
	size := []int{0, 1, 300, blockSize - 1, blockSize, blockSize + 1, 3 * blockSize, 30_000, 2*runSize + 7}[n%9]
	for len(text) < size {
		if n%2 == 0 {
			text = le.AppendUint64(text, random.Uint64())
		} else {
			text = fmt.Appendf(text, "the late fee is %d. ", random.IntN(1000))
		}
	}
	return text[:size], bytes.Repeat([]byte{byte(n)}, n%4*5)
}

func put(t testing.TB, s *Store, numbers ...int) {
	t.Helper()
	for _, n := range numbers {
		text, meta := sample(n)
		must(t, s.Put(keyOf(n), text, meta))
	}
}

var errWrong = errors.New("wrong bytes")

func check(s *Store, n int) error {
	stored, err := s.Text(keyOf(n))
	if err != nil {
		return err
	}
	defer stored.Close()
	text, textErr := stored.Bytes()
	meta, metaErr := stored.Meta()
	if wantText, wantMeta := sample(n); textErr == nil && !bytes.Equal(text, wantText) || metaErr == nil && !bytes.Equal(meta, wantMeta) {
		return errWrong
	}
	return errors.Join(textErr, metaErr)
}

// transfer copies a text in chunks, which tamper may change on the way.
func transfer(from, to *Store, key Key, limit int, tamper func(chunk []byte)) error {
	_, total, err := from.Export(key, 0, 1)
	if err != nil {
		return err
	}
	im, err := to.Import(key, total)
	if err != nil {
		return err
	}
	defer im.Abort()
	for im.Offset() < total {
		chunk, _, err := from.Export(key, im.Offset(), limit)
		if err != nil || len(chunk) > limit {
			return fmt.Errorf("a chunk of %d bytes: %w", len(chunk), err)
		}
		if tamper != nil {
			tamper(chunk)
		}
		if _, err := im.Write(chunk); err != nil {
			return err
		}
	}
	return im.Commit()
}

// snapshot copies a store's files as a kill would leave them.
func snapshot(t testing.TB, dir string) string {
	copied := t.TempDir()
	must(t, os.CopyFS(copied, os.DirFS(dir)))
	return copied
}

func onDisk(t *testing.T, dir string) (all []byte) {
	paths, _ := filepath.Glob(filepath.Join(dir, "*"))
	for _, path := range paths {
		data, err := os.ReadFile(path)
		must(t, err)
		all = append(all, data...)
	}
	return all
}

func TestRandomOperationsMatchAMap(t *testing.T) {
	const keys = 60
	source := open(t, t.TempDir(), Options{})
	for n := range keys {
		put(t, source, n)
	}
	for seed := range uint64(3) {
		t.Log("seed", seed)
		random := rand.New(rand.NewPCG(seed, 1))
		options := Options{packSize: smallPacks, OnDamage: func(key Key) { t.Errorf("damage in %x", key) }}
		s, model := open(t, t.TempDir(), options), map[Key]bool{}
		for range 250 {
			n := random.IntN(keys)
			switch op := random.IntN(40); {
			case op < 15:
				put(t, s, n)
				model[keyOf(n)] = true
			case op < 22:
				must(t, transfer(source, s, keyOf(n), 1000+random.IntN(20_000), nil))
				model[keyOf(n)] = true
			case op < 36:
				s.Delete(keyOf(n))
				delete(model, keyOf(n))
			case op < 38:
				must(t, s.Compact(t.Context(), float64(random.IntN(2))/2))
			default:
				if op == 38 {
					must(t, s.Close())
				}
				s = open(t, snapshot(t, s.dir), options)
				s.DeleteFunc(func(key Key) bool { return !model[key] })
			}
			for n := range keys {
				if s.Has(keyOf(n)) != model[keyOf(n)] {
					t.Fatalf("Has(%d) = %v", n, !model[keyOf(n)])
				}
			}
			n = random.IntN(keys)
			if err := check(s, n); model[keyOf(n)] && err != nil || !model[keyOf(n)] && !errors.Is(err, ErrNotFound) {
				t.Fatalf("text %d: %v", n, err)
			}
		}
		must(t, s.Compact(t.Context(), 0))
		must(t, s.Verify(t.Context()))
		if usage := s.Usage(); usage.Texts != len(model) || usage.DeadBytes != 0 {
			t.Fatalf("%+v for %d texts", usage, len(model))
		}
	}
}

func TestReadAtMatchesBytesReader(t *testing.T) {
	s, random := open(t, t.TempDir(), Options{}), rand.New(rand.NewPCG(1, 2))
	for n := range 18 {
		put(t, s, n)
		text, _ := sample(n)
		stored, err := s.Text(keyOf(n))
		must(t, err)
		for range 300 {
			nearEdge := func(limit int) int { return max(0, random.IntN(limit/1024+2)*1024+random.IntN(3)-1) }
			offset, length := int64(nearEdge(len(text))), nearEdge(3*blockSize)
			got, want := make([]byte, length), make([]byte, length)
			gotN, gotErr := stored.ReadAt(got, offset)
			wantN, wantErr := bytes.NewReader(text).ReadAt(want, offset)
			if gotN != wantN || !errors.Is(gotErr, wantErr) || !bytes.Equal(got, want) {
				t.Fatalf("text %d, %d bytes at %d: %d, %v; want %d, %v", n, length, offset, gotN, gotErr, wantN, wantErr)
			}
		}
		must(t, stored.Close())
	}
}

func TestDeletedTextLeavesTheDiskAfterItsReaders(t *testing.T) {
	s := open(t, t.TempDir(), Options{packSize: smallPacks})
	put(t, s, 1, 2, 3, 8)
	small, _ := sample(2) // incompressible, so stored as it is
	large, _ := sample(8)
	reader, err := s.Text(keyOf(2))
	must(t, err)
	if all := onDisk(t, s.dir); !bytes.Contains(all, small) || !bytes.Contains(all, large[:100]) {
		t.Fatal("the texts are not to be seen on disk")
	}
	s.DeleteFunc(func(key Key) bool { return key[0]%2 == 0 })
	must(t, s.Compact(t.Context(), 0))
	if text, err := io.ReadAll(io.NewSectionReader(reader, 0, reader.Size())); err != nil || !bytes.Equal(text, small) {
		t.Fatalf("the open reader broke: %v", err)
	}
	must(t, reader.Close())
	if all := onDisk(t, s.dir); bytes.Contains(all, small) || bytes.Contains(all, large[:100]) || len(all) > blockSize {
		t.Fatalf("deleted text remains among %d bytes", len(all))
	}
	must(t, errors.Join(check(s, 1), check(s, 3)))
}

func TestConcurrentUse(t *testing.T) {
	s := open(t, t.TempDir(), Options{packSize: smallPacks})
	put(t, s, 3, 4)
	var group sync.WaitGroup
	for worker := range 4 {
		group.Go(func() {
			for i := range 25 {
				n := 100*(worker+1) + i
				text, meta := sample(n)
				err := errors.Join(s.Put(keyOf(n), text, meta), check(s, n), check(s, 3+i%2))
				if i%2 == 0 {
					s.Delete(keyOf(n))
				}
				if i%8 == 0 {
					err = errors.Join(err, s.Compact(t.Context(), 0), s.Sync())
				}
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	must(t, errors.Join(s.Compact(t.Context(), 0), s.Close()))
	if s = open(t, s.dir, Options{}); s.Usage().Texts != 2+4*12 {
		t.Errorf("after reopening: %+v", s.Usage())
	}
}

func TestBadImportsLeaveNothing(t *testing.T) {
	from, to := open(t, t.TempDir(), Options{}), open(t, t.TempDir(), Options{packSize: smallPacks})
	put(t, from, 2, 8)
	for _, n := range []int{2, 8} {
		for _, at := range []int{0, 17, 21, 200} {
			err := transfer(from, to, keyOf(n), 1<<20, func(chunk []byte) { chunk[at] ^= 4 })
			if !errors.Is(err, ErrBadImport) {
				t.Errorf("text %d with byte %d changed: %v", n, at, err)
			}
		}
		whole, total, err := from.Export(keyOf(n), 0, 1<<20)
		must(t, err)
		for key, data := range map[Key][]byte{keyOf(n): whole[:total-1], keyOf(99): whole} {
			im, err := to.Import(key, total)
			must(t, err)
			_, err = im.Write(data)
			must(t, err)
			if err := im.Commit(); !errors.Is(err, ErrBadImport) {
				t.Errorf("a short or misnamed text: %v", err)
			}
		}
	}
	if left := onDisk(t, to.dir); len(left) > 0 {
		t.Errorf("%d bytes are left", len(left))
	}
}

func BenchmarkSnippetRead(b *testing.B) {
	s := open(b, b.TempDir(), Options{})
	text, _ := sample(17)
	text = bytes.Repeat(text, 100)
	must(b, s.Put(Key{}, text, nil))
	snippet := make([]byte, 200)
	b.ReportAllocs()
	for b.Loop() {
		stored, _ := s.Text(Key{})
		if _, err := stored.ReadAt(snippet, rand.Int64N(int64(len(text)-200))); err != nil {
			b.Fatal(err)
		}
		_ = stored.Close()
	}
}
