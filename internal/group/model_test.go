package group

import (
	"crypto/sha256"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"peersearch/index"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the model test's first seed")
	seeds     = flag.Uint64("seeds", 6, "how many seeds the model test runs")
)

var (
	modelWords   = strings.Fields("late fee rent lease notice term party force majeure")
	modelQueries = []string{"fee", `"late fee"`, "rent OR notice", "lease -party", "f1", "term*"}
)

// model does random things to a cluster, and knows what its folders hold.
type model struct {
	*cluster
	random  *rand.Rand
	folders []string
	files   map[string]map[string]string // folder, path, text
	backups map[string]string            // an earlier data directory, by id
}

func TestEveryMemberEndsEqualToAFreshIndex(t *testing.T) {
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			m := &model{cluster: newCluster(t), random: rand.New(rand.NewPCG(seed, 0)), files: map[string]map[string]string{}, backups: map[string]string{}}
			m.faults = rand.New(rand.NewPCG(seed, 1))
			for _, name := range []string{"a", "b", "c"} {
				m.folders = append(m.folders, m.folder(name))
				m.files[m.folder(name)] = map[string]string{}
			}
			m.add("office", m.folders[:2]...).start()
			m.add("laptop", m.folders[2]).start()
			m.add("spare").start()
			m.add("server").start()
			for range 4 {
				for range 40 {
					m.step()
				}
				m.heal()
				m.check()
			}
		})
	}
}

func pick[T string | *node](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }

func (m *model) step() {
	n := pick(m.random, m.nodes)
	switch roll := m.random.IntN(100); {
	case roll < 55:
		m.editFiles()
	case roll < 65:
		n.stop()
		n.start()
	case roll < 70:
		n.stop()
	case roll < 74:
		n.stop()
		n.wipe()
		n.start()
	case roll < 80:
		n.stop()
		m.damage(n)
		n.start()
	case roll < 85:
		n.stop()
		m.backUpOrRestore(n)
		n.start()
	case roll < 92:
		n.moveTo(m.random.IntN(2))
	case n.g != nil && len(n.config.Folders) > 0:
		// Without this, faults would mostly strike before any work was done.
		n.until("publish its changes", func() bool {
			return !slices.ContainsFunc(slices.Collect(maps.Values(n.g.sources)), func(s source) bool { return !s.backlog().since.IsZero() || s.backlog().loading })
		})
	}
}

func (m *model) editFiles() {
	r, dir := m.random, pick(m.random, m.folders)
	files := m.files[dir]
	path := fmt.Sprintf("d%d/f%d.txt", r.IntN(2), r.IntN(6))
	var old string
	if len(files) > 0 {
		old = pick(r, slices.Sorted(maps.Keys(files)))
	}
	switch roll := r.IntN(10); {
	case roll < 5 || old == "":
		words := make([]string, r.IntN(12))
		for i := range words {
			words[i] = pick(r, modelWords)
		}
		files[path] = strings.Join(words, " ")
		m.write(dir, path, files[path])
	case roll < 7:
		to := pick(r, m.folders)
		m.files[to][old] = files[old]
		m.write(to, old, files[old])
	case roll < 9:
		must(m.t, os.Remove(filepath.Join(dir, old)))
		delete(files, old)
	default:
		m.folder(filepath.Join(filepath.Base(dir), filepath.Dir(path)))
		must(m.t, os.Rename(filepath.Join(dir, old), filepath.Join(dir, path)))
		text := files[old]
		delete(files, old)
		files[path] = text
	}
}

// damage flips a byte of one of a stopped node's files, cuts it short or removes it.
func (m *model) damage(n *node) {
	files := slices.DeleteFunc(filesUnder(n.config.Dir), func(file string) bool { return filepath.Base(file) == "FORMAT" })
	which, where, how := m.random.Uint32(), m.random.Uint32(), m.random.IntN(3)
	if len(files) == 0 {
		return
	}
	file := files[int(which>>1)%len(files)]
	b, err := os.ReadFile(file)
	must(m.t, err)
	switch {
	case len(b) == 0 || how == 0:
		must(m.t, os.Remove(file))
		return
	case how == 1:
		b[int(where>>1)%len(b)] ^= 0x40
	default:
		b = b[:int(where>>1)%len(b)]
	}
	must(m.t, os.WriteFile(file, b, 0o600))
}

func (m *model) backUpOrRestore(n *node) {
	id := n.config.Self
	if backup := m.backups[id]; backup != "" {
		n.config.Dir = backup
		delete(m.backups, id)
		return
	}
	m.backups[id] = m.t.TempDir()
	must(m.t, os.CopyFS(m.backups[id], os.DirFS(n.config.Dir)))
}

func (m *model) heal() {
	for _, n := range m.nodes {
		if n.moveTo(0); n.g == nil {
			n.start()
		}
	}
}

func (m *model) check() {
	fresh, err := index.Open("", index.Options{})
	must(m.t, err)
	defer fresh.Close()
	batch := fresh.Begin()
	var documents []string
	places := map[string][]string{}
	for _, n := range m.nodes {
		for _, dir := range n.config.Folders {
			for path, text := range m.files[dir] {
				documents = append(documents, path+": "+text)
				places[path] = append(places[path], fmt.Sprintf("%s:%s true", n.config.Node, filepath.Join(dir, path)))
				id := sha256.Sum256([]byte(path + ": " + text))
				must(m.t, batch.Add(index.Entry{ID: index.ID(id[:16]), Path: path}, []byte(text)))
			}
		}
	}
	must(m.t, batch.Commit())
	want := fresh.Snapshot()
	defer want.Release()
	documents = slices.Compact(slices.Sorted(slices.Values(documents)))
	for _, n := range m.nodes {
		n.shows(documents...)
		for path, where := range places {
			slices.Sort(where)
			n.until(fmt.Sprint("find ", path, " at ", where), func() bool { return slices.Equal(locations(n.g, path), where) })
		}
	}
	// Damage to text that one member had not met yet may have made work for it.
	for _, n := range m.nodes {
		n.until("answer as a fresh index does", func() bool {
			v := n.g.View()
			defer v.Release()
			return v.Gap == "" && !slices.ContainsFunc(modelQueries, func(q string) bool {
				return !slices.Equal(answer(m.t, v.Index, q), answer(m.t, want, q))
			})
		})
	}
}
