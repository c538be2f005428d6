// Package membership knows who is in the cluster, what each member holds, and
// which members are alive.
//
// Gossip (serf over memberlist) notices arrivals and crashes. The roster, which
// peers store and merge, remembers every member until it is forgotten, so that
// a group that is down is never mistaken for one that does not exist.
package membership

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode"
	"unicode/utf8"

	"peersearch/internal/key"
	"peersearch/internal/wire"
)

// Errors that end a peer, besides wire.WrongKey and whatever Config.Admit returns.
var (
	ErrNameTaken = errors.New("the name is taken")
	ErrCopied    = errors.New("the data directory is a copy of a running peer's")
	ErrForgotten = errors.New("the cluster has forgotten this peer")
)

// MaxName is the longest name of a peer or its group, in bytes. Both must fit into gossip's tags.
const MaxName = 200

// Config describes this peer.
type Config struct {
	Dir          string // keeps the peer's id and the roster
	Key          key.Key
	Name         string
	Group, Shard string
	Temp         bool // the cluster forgets the peer when it leaves

	// Bind is HOST[:PORT]. Without a host it is 127.0.0.1, or the local address
	// that routes to Join if that is another machine. Port 0 picks a free one.
	Bind string
	// Advertise is the HOST[:PORT] that others dial, if not the bound address.
	Advertise string
	// Join lists addresses of members. If it is empty, the last list given stands.
	Join []string
	// Admit, if set, sees the cluster before this peer announces itself to it,
	// and may refuse. It can be called more than once.
	Admit func(*View) error

	Logger *slog.Logger
}

// Membership is this peer's part in the cluster. It is safe for concurrent use.
type Membership struct {
	config  Config
	id      string
	log     *slog.Logger
	server  *wire.Server
	client  *wire.Client
	place   *place
	view    atomic.Pointer[View]
	fatal   chan error
	ctx     context.Context // ends when the peer starts to stop
	cancel  context.CancelFunc
	running sync.WaitGroup
	stopped sync.Once

	// Each wakes one background loop.
	announcements, gossipEvents, tagChanges, saves signal

	saving        sync.Mutex // orders writes of the roster file
	admitting     sync.Mutex
	joiningGossip sync.Mutex

	mu        sync.Mutex
	roster    roster
	self      entry
	origin    origin
	oldOrigin origin // as it was before Config.Join
	links     map[string]*link
	gossip    *gossip // nil until Start
	admitted  bool    // the cluster may be told of this run
	failure   error   // what was sent to fatal
	joinError error   // why the last attempt to join failed
	resyncing int
	awaits    []string // the unsure peers that this one waits to join, and those that they wait for
	twin      entry    // another run's claim to this peer's id
}

// signal wakes a loop; wake-ups that arrive while it works merge into one.
type signal chan struct{}

func (s signal) raise() {
	select {
	case s <- struct{}{}:
	default:
	}
}

// Open loads the roster and takes the port. Nobody hears of this peer until Start.
func Open(config Config) (*Membership, error) {
	if err := config.check(); err != nil {
		return nil, err
	}
	m := &Membership{
		config: config, log: cmp.Or(config.Logger, slog.New(slog.DiscardHandler)),
		fatal: make(chan error, 1), links: map[string]*link{},
		announcements: make(signal, 1), gossipEvents: make(signal, 1), tagChanges: make(signal, 1), saves: make(signal, 1),
	}
	if err := m.load(); err != nil {
		return nil, err
	}
	m.adoptSeeds(config.Join)
	m.ctx, m.cancel = context.WithCancel(context.Background())
	m.server, m.client = wire.NewServer(config.Key, m.id, m.log), wire.NewClient(config.Key)
	addr, err := m.listen()
	if err != nil {
		m.cancel()
		m.server.Close()
		return nil, err
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	now, before := time.Now().UnixMicro(), m.roster.entries[m.id]
	m.self = entry{
		// Starting from the clock spares a round of correction when the last Seq was not saved.
		ID: m.id, Seq: max(before.Seq, uint64(now)), Run: newRun(), Started: now, Addr: addr.String(),
		Name: config.Name, Group: config.Group, Shard: config.Shard, Temp: config.Temp, Holdings: slices.Clone(before.Holdings),
	}
	for i := range m.self.Holdings {
		m.self.Holdings[i].Ready = false
	}
	m.selfChanged()
	m.handleCalls()
	return m, nil
}

func (c Config) check() error {
	if c.Name == "" {
		return errors.New("a peer needs a name; give --name")
	}
	for _, name := range []string{c.Name, c.Group} {
		if len(name) > MaxName || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
			return fmt.Errorf("%.40q cannot name a peer or a group; use at most %d bytes of printable text", name, MaxName)
		}
	}
	for _, seed := range c.Join {
		if host, port, err := splitAddr(seed, wire.DefaultPort); err != nil || host == "" || port == 0 {
			return fmt.Errorf("--join %q is not an address; write HOST:PORT, such as office:%d", seed, wire.DefaultPort)
		}
	}
	return nil
}

func newRun() string { return rand.Text()[:8] }

// Start announces this peer, and waits briefly for the first attempt to reach
// the cluster. If nobody answers it keeps trying, and View.Joining says so.
// After an error, call Close.
func (m *Membership) Start(ctx context.Context) error {
	m.mu.Lock()
	var err error
	m.gossip, err = m.startGossip()
	m.admitted = len(m.roster.entries) == 1 && len(m.origin.Seeds) == 0
	m.mu.Unlock()
	if err != nil {
		return err
	}
	resynced := m.resync()
	tried := make(chan struct{})
	m.spawn(m.watchLinks)
	m.spawn(m.announce)
	m.spawn(m.keepSaved)
	m.spawn(m.tendGossip)
	m.spawn(func() { m.keepJoining(tried) })

	wait, cancel := context.WithTimeout(ctx, startPatience)
	defer cancel()
	waitFor(wait, resynced)
	m.mu.Lock()
	settled := m.admitted && m.joining() == ""
	m.mu.Unlock()
	if !settled {
		waitFor(wait, tried)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return cmp.Or(m.failure, ctx.Err())
}

func waitFor(ctx context.Context, done <-chan struct{}) {
	select {
	case <-done:
	case <-ctx.Done():
	}
}

// pause reports whether the peer is still running after d.
func (m *Membership) pause(d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-m.ctx.Done():
		return false
	}
}

// spawn runs work in the background, unless the peer is stopping.
func (m *Membership) spawn(work func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.spawnLocked(work)
}

func (m *Membership) spawnLocked(work func()) {
	if m.ctx.Err() == nil {
		m.running.Go(work)
	}
}

// ID returns the id of this peer's data directory.
func (m *Membership) ID() string { return m.id }

// Addr returns the address that others dial. It can change.
func (m *Membership) Addr() string { return m.View().Self.Addr }

// Server returns the server on this peer's port, for more calls to be added.
func (m *Membership) Server() *wire.Server { return m.server }

// Client returns the pool of connections to other peers.
func (m *Membership) Client() *wire.Client { return m.client }

// View returns the cluster as it is known now. It takes no lock.
func (m *Membership) View() *View { return m.view.Load() }

// Fatal delivers the first reason why this peer cannot stay in the cluster.
func (m *Membership) Fatal() <-chan error { return m.fatal }

// fail needs m.mu.
func (m *Membership) fail(err error) {
	if m.failure != nil || m.ctx.Err() != nil {
		return
	}
	m.failure = err
	m.origin = m.oldOrigin // A join that was refused is not tried again by the next start.
	m.fatal <- err
	m.publish(false)
}

// SetHoldings tells the cluster what this peer holds. It does not wait.
func (m *Membership) SetHoldings(holdings []Holding) {
	holdings = slices.Clone(holdings)
	for i := range holdings {
		holdings[i].heard = nil
		holdings[i].FoldersOffline = slices.Clone(holdings[i].FoldersOffline)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if !reflect.DeepEqual(holdings, m.self.Holdings) {
		m.self.Holdings = holdings
		m.selfChanged()
	}
}

// selfChanged needs m.mu.
func (m *Membership) selfChanged() {
	m.self.Seq++
	m.roster.merge(news{Entries: []entry{m.self}}, time.Now())
	m.publish(true)
	m.announcements.raise()
	m.tagChanges.raise()
}

// Close leaves the cluster, frees the port and saves the roster.
func (m *Membership) Close() error { m.stop(true); return nil }

// Abort stops without telling anyone, as a crash does.
func (m *Membership) Abort() { m.stop(false) }

func (m *Membership) stop(graceful bool) {
	m.stopped.Do(func() {
		m.mu.Lock()
		m.cancel()
		g := m.gossip
		graceful = graceful && m.admitted
		farewell := news{Facts: facts{Forgotten: map[string]bool{m.id: true}}}
		if graceful && !m.config.Temp {
			m.self.Left = true
			m.selfChanged()
			farewell = news{Entries: []entry{m.self}}
		}
		m.mu.Unlock()
		if graceful {
			m.spread(context.Background(), farewell)
		}
		g.stop(graceful)
		m.server.Close()
		m.running.Wait()
		m.client.Close()
		if err := m.save(); err != nil {
			m.log.Warn("the roster was not saved; the other members will fill in what it lacks", "error", err)
		}
	})
}
