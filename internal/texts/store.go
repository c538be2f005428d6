// Package texts keeps extracted text on disk, by key.
//
// Texts lie in append-only pack files, compressed in small checksummed blocks,
// so a few lines from anywhere in a long text cost one short read. Files are
// read, not mapped, which keeps text out of the process's resident memory.
package texts

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

const (
	packExtension = ".pack"
	tocExtension  = ".toc"

	// defaultPackSize bounds what is rewritten to erase one text. Smaller packs cost more descriptors.
	defaultPackSize = 32 << 20
)

// Errors that callers tell apart.
var (
	ErrNotFound    = errors.New("the text is not stored")
	ErrDamaged     = errors.New("the stored text is damaged")
	ErrNewerFormat = errors.New("the text store was written by a newer release")
	ErrClosed      = errors.New("the text store is closed")
)

// Key names a text. The caller derives it from the content, so one key always means one text.
type Key [16]byte

// Options configure a Store.
type Options struct {
	Logger *slog.Logger
	// OnDamage is called once when a stored text turns out to be damaged, on
	// the goroutine that found out. It must not block or call the Store.
	OnDamage func(Key)

	packSize int64
}

// Store is a directory of texts. It is safe for concurrent use.
type Store struct {
	dir        string
	options    Options
	lastNumber atomic.Uint32

	// Locks are taken in this order. Readers need only mu, which is never held over I/O.
	compacting sync.Mutex
	syncing    sync.Mutex
	appending  sync.Mutex
	mu         sync.RWMutex

	active  *pack // takes the next small record; guarded by appending
	packs   map[uint32]*pack
	table   table
	damaged map[Key]bool
	closed  bool // set under all four locks
}

// Open opens or creates the store in dir. Whatever a crash or damage has cost
// is simply absent: Has denies it.
func Open(dir string, options Options) (*Store, error) {
	options.Logger = cmp.Or(options.Logger, slog.New(slog.DiscardHandler))
	options.packSize = cmp.Or(options.packSize, defaultPackSize)
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	s := &Store{dir: dir, options: options, packs: map[uint32]*pack{}, damaged: map[Key]bool{}}
	if err := s.openPacks(); err != nil {
		for _, p := range s.packs {
			_ = p.release()
		}
		return nil, err
	}
	s.load()
	leftovers, _ := fs.Glob(os.DirFS(dir), ".*"+tocExtension+".*") // of a crash while one was saved
	for _, name := range leftovers {
		_ = os.Remove(filepath.Join(dir, name))
	}
	return s, nil
}

func (s *Store) openPacks() error {
	entries, err := os.ReadDir(s.dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		name, extension, _ := strings.Cut(entry.Name(), ".")
		parsed, err := strconv.ParseUint(name, 10, 31)
		number := uint32(parsed)
		if err != nil || number == 0 || name != packName(number) {
			continue
		}
		// A stray table of contents counts too, so that no new pack inherits it.
		s.lastNumber.Store(max(s.lastNumber.Load(), number))
		if "."+extension == packExtension {
			p, err := openPack(filepath.Join(s.dir, name), number)
			if err != nil {
				return err
			}
			s.packs[number] = p
		}
	}
	return nil
}

func packName(number uint32) string { return fmt.Sprintf("%08d", number) }

func (s *Store) load() {
	packs := s.sortedPacks()
	count := 0
	for _, p := range packs {
		if unusable := p.load(); unusable > 0 {
			s.options.Logger.Warn("part of a text pack is cut off or damaged", "file", p.file.Name(), "bytes", unusable)
		}
		end := int64(0)
		for position := range positions(p.contents) {
			r := p.recordAt(position)
			count, end = count+1, r.offset+r.diskSize()
		}
		// Appending after a torn record would make it look whole.
		if end == p.size && end > 0 {
			s.active = p
		}
	}
	s.table = newTable(count, func(at place) Key { return Key(s.packs[at.pack].contents[at.position+4:]) })
	for _, p := range packs {
		for position := range positions(p.contents) {
			s.admit(p.recordAt(position), place{p.number, position})
		}
	}
}

// admit enters a record found on disk. It is read first if a power cut may
// have kept its head and lost its body, or if it would displace another copy.
func (s *Store) admit(r record, at place) {
	key := r.head.key()
	first := s.table.get(key) == (place{})
	switch {
	case first && r.offset < r.pack.covered, r.verify() == nil:
		s.point(key, at)
	case first:
		s.point(key, at)
		s.damaged[key] = true
	}
}

func (s *Store) sortedPacks() []*pack {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.SortedFunc(maps.Values(s.packs), func(a, b *pack) int { return cmp.Compare(a.number, b.number) })
}

func (s *Store) recordAt(at place) record { return s.packs[at.pack].recordAt(at.position) }

// point makes at the place of key. The caller holds mu.
func (s *Store) point(key Key, at place) {
	s.vacate(key, s.table.set(key, at))
	s.packs[at.pack].live += s.recordAt(at).diskSize()
}

func (s *Store) vacate(key Key, at place) {
	if at != (place{}) {
		s.packs[at.pack].live -= s.recordAt(at).diskSize()
		delete(s.damaged, key)
	}
}

// Has reports whether the text is stored and not known to be damaged.
func (s *Store) Has(key Key) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.has(key)
}

func (s *Store) has(key Key) bool { return s.table.get(key) != (place{}) && !s.damaged[key] }

// Delete forgets a text. Its bytes stay on disk, and the next Open finds it
// again, until Compact has rewritten its pack.
func (s *Store) Delete(key Key) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.vacate(key, s.table.remove(key))
}

// DeleteFunc deletes each text for which unwanted returns true. No lock is held while it is asked.
func (s *Store) DeleteFunc(unwanted func(Key) bool) {
	for _, p := range s.sortedPacks() {
		for _, key := range s.keysListedIn(p) {
			if unwanted(key) {
				s.Delete(key)
			}
		}
	}
}

// keysListedIn includes deleted and moved texts, so a walk over the packs
// misses no text that a compaction moves meanwhile.
func (s *Store) keysListedIn(p *pack) []Key {
	s.mu.RLock()
	contents := p.contents
	s.mu.RUnlock()
	var keys []Key
	for position := range positions(contents) {
		keys = append(keys, Key(contents[position+4:]))
	}
	return keys
}

// reportDamage marks r's text as damaged, unless it has been replaced or deleted.
func (s *Store) reportDamage(r record, cause error) {
	key := r.head.key()
	s.mu.Lock()
	at := s.table.get(key)
	news := at.pack == r.pack.number && s.recordAt(at).offset == r.offset && !s.damaged[key]
	if news {
		s.damaged[key] = true
	}
	s.mu.Unlock()
	if news {
		s.options.Logger.Warn("a stored text is damaged", "error", cause)
		if s.options.OnDamage != nil {
			s.options.OnDamage(key)
		}
	}
}

// Usage is what a store holds.
type Usage struct {
	Texts     int
	Bytes     int64 // of all packs
	DeadBytes int64 // the part of Bytes that Compact can give back
}

// Usage returns the current figures.
func (s *Store) Usage() Usage {
	s.mu.RLock()
	defer s.mu.RUnlock()
	usage := Usage{Texts: s.table.count}
	for _, p := range s.packs {
		usage.Bytes += p.size
		usage.DeadBytes += p.dead()
	}
	return usage
}

func (p *pack) dead() int64 { return max(0, p.size-labelSize-p.live) }

// Close syncs and closes the store. Open Texts stay readable until they are closed.
func (s *Store) Close() error {
	s.compacting.Lock()
	defer s.compacting.Unlock()
	s.syncing.Lock()
	defer s.syncing.Unlock()
	s.appending.Lock()
	s.mu.Lock()
	wasClosed := s.closed
	s.closed, s.active = true, nil
	s.mu.Unlock()
	s.appending.Unlock()
	if wasClosed {
		return nil
	}
	err := s.sync()
	for _, p := range s.sortedPacks() {
		err = errors.Join(err, p.release())
	}
	return err
}
