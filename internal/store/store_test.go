package store

import (
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

const owner = "../some id"

func open(t *testing.T, dir string) (*Store, *Manifest) {
	t.Helper()
	s, held, err := Open(dir, slog.New(slog.DiscardHandler))
	must(t, err)
	return s, held[owner]
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// history makes random changes to a manifest, and to a plain map beside it.
type history struct {
	random   *rand.Rand
	manifest *Manifest
	rows     map[string]Row
	serial   uint64
}

func newHistory(seed uint64) *history {
	return &history{random: rand.New(rand.NewPCG(seed, 0)), manifest: NewManifest(Header{Owner: owner, Name: "caf\xe9"}), rows: map[string]Row{}}
}

func (h *history) next(edits, paths int) (*Manifest, []Change) {
	draft := h.manifest.Draft()
	draft.Version++
	for range edits {
		h.serial++
		row := Row{
			Path: fmt.Sprint("d\xff/", h.random.IntN(paths)), Folder: uint32(h.random.IntN(2)), Serial: h.serial, Content: Hash{1, byte(h.serial)},
			Extractor: 3, Modified: -int64(h.serial), Stamp: h.random.Uint64(), HasText: h.serial%2 == 0, Offline: h.serial%3 == 0, Note: "why"[:h.serial%4],
		}
		if key := rowKey(row.Path, row.Folder); h.random.IntN(3) == 0 {
			draft.Apply(Change{Header: draft.Header, Remove: Rows{row}})
			delete(h.rows, key)
		} else {
			draft.Apply(Change{Header: draft.Header, Put: Rows{row}})
			h.rows[key] = row
		}
	}
	m, changes := draft.Finish()
	h.manifest = m
	return m, changes
}

func expect(t *testing.T, m *Manifest, rows map[string]Row) {
	t.Helper()
	var want []Row
	noted := 0
	for _, key := range slices.Sorted(maps.Keys(rows)) {
		want = append(want, rows[key])
		noted += min(len(rows[key].Note), 1)
	}
	if m.Partial || m.Name != "caf\xe9" || m.Noted != noted || m.Serials.Len() != len(want) ||
		!slices.Equal(slices.Collect(m.All()), want) || !slices.Equal(slices.Collect(m.Among(m.Serials, "")), want) {
		t.Fatalf("%+v with %d rows differs from the model's %d", m.Header, m.Len(), len(want))
	}
}

func TestManifestsSurviveReopeningAndStayImmutable(t *testing.T) {
	dir, h := t.TempDir(), newHistory(1)
	s, _ := open(t, dir)
	for i := range 20 {
		old, oldRows := h.manifest, maps.Clone(h.rows)
		must(t, s.Save(h.next(h.random.IntN(3*rowsPerFrame), 1500)))
		expect(t, h.manifest, h.rows)
		expect(t, old, oldRows)
		if i%5 == 4 {
			must(t, s.Compact(h.manifest))
		}
		var reopened *Manifest
		s, reopened = open(t, dir)
		expect(t, reopened, h.rows)
	}
	if mentioned := s.journals[owner].mentioned; mentioned != len(h.rows) {
		t.Errorf("the compacted file mentions %d rows, and %d stand", mentioned, len(h.rows))
	}
}

// A damaged file gives a state that was once saved, or one marked Partial.
func TestEveryFlippedByteAndEveryCutIsNoticed(t *testing.T) {
	h := newHistory(2)
	var file []byte
	states := map[uint64]map[string]Row{}
	for range 4 {
		m, changes := h.next(3, 4)
		b, err := encodeChanges(append(changes, Change{Header: m.Header}))
		must(t, err)
		file, states[m.Version] = append(file, b...), maps.Clone(h.rows)
	}
	for i := range file {
		flipped := slices.Clone(file)
		flipped[i] ^= 0x10
		if m, _, _ := replay(owner, flipped); !m.Partial || m.Version != h.manifest.Version {
			t.Fatalf("with byte %d flipped: %+v", i, m.Header)
		}
		if m, _, _ := replay(owner, file[:i]); !m.Partial {
			expect(t, m, states[m.Version])
		}
	}
}

func TestSavingCatchesUpAfterAFailure(t *testing.T) {
	dir, h := t.TempDir(), newHistory(3)
	s, _ := open(t, dir)
	must(t, s.Save(h.next(10, 50)))
	folder := filepath.Join(dir, manifestFolder)
	must(t, os.Rename(folder, folder+".away"))
	if s.Save(h.next(10, 50)) == nil {
		t.Fatal("saved to nowhere")
	}
	must(t, os.Rename(folder+".away", folder))
	must(t, s.Save(h.next(10, 50)))
	_, reopened := open(t, dir)
	expect(t, reopened, h.rows)
}

func TestSerialsActAsASet(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 0))
	draw := func() (list []uint64) {
		for range random.IntN(40) {
			list = append(list, random.Uint64N(30))
		}
		return list
	}
	for range 500 {
		a, b := draw(), draw()
		encoded, err := NewSerials(a).With(NewSerials(b)).MarshalBinary()
		must(t, err)
		var union Serials
		must(t, union.UnmarshalBinary(encoded))
		difference := NewSerials(a).Without(NewSerials(b))
		for serial := range uint64(32) {
			inA, inB := slices.Contains(a, serial), slices.Contains(b, serial)
			if union.Has(serial) != (inA || inB) || difference.Has(serial) != (inA && !inB) {
				t.Fatalf("wrong about %d in %v and %v", serial, a, b)
			}
		}
	}
}

func FuzzReaders(f *testing.F) {
	m, changes := newHistory(5).next(5, 5)
	file, _ := encodeChanges(changes)
	rows, _ := changes[0].Put.MarshalBinary()
	serials, _ := m.Serials.MarshalBinary()
	for _, seed := range [][]byte{file, rows, serials} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, b []byte) {
		if m, _, damaged := replay(owner, b); damaged && !m.Partial {
			t.Error("a damaged manifest passes for whole")
		}
		var rows Rows
		if rows.UnmarshalBinary(b) == nil {
			for _, row := range rows {
				if unpack(row.pack()) != row {
					t.Errorf("%+v does not survive packing", row)
				}
			}
		}
		var serials Serials
		if serials.UnmarshalBinary(b) == nil && !serials.Without(serials).Empty() {
			t.Errorf("%v is no set", serials)
		}
	})
}
