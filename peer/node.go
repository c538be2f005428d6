package peer

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"peersearch/internal/extract"
	"peersearch/internal/key"
	"peersearch/internal/token"
	"peersearch/internal/web"
	"peersearch/membership"
	"peersearch/search"
)

// Node is a running peer. Its methods are safe for concurrent use.
type Node struct {
	settings settings
	log      *slog.Logger
	notify   func(string)
	started  time.Time
	key      key.Key
	keyFile  string

	dir       *dataDir
	members   *membership.Membership
	extractor *extract.Extractor
	searcher  *search.Searcher
	tokens    *token.Keeper
	web       atomic.Pointer[web.Server]

	state atomic.Pointer[state]
	follower

	failed    chan error
	running   context.Context
	stop      context.CancelFunc
	workers   sync.WaitGroup
	closeOnce sync.Once
}

// Start runs a peer. It returns once the peer listens and has tried to join; indexing, copying and
// further tries go on in the background. The context bounds only the start.
//
// A program that indexes PDFs through this package must be able to start itself as a PDF reader:
// see RunWorkerIfAsked.
func Start(ctx context.Context, config Config) (*Node, error) {
	n := &Node{log: config.Logger, notify: config.Notify, started: time.Now(), failed: make(chan error, 1)}
	if n.log == nil {
		n.log = slog.New(slog.DiscardHandler)
	}
	if n.notify == nil {
		n.notify = func(string) {}
	}
	n.running, n.stop = context.WithCancel(context.Background())
	n.initFollower()
	if err := n.start(ctx, &config); err != nil {
		return nil, errors.Join(err, n.Close())
	}
	return n, nil
}

// RunWorkerIfAsked must be the first call in main. PDFs are read by a copy of the running program,
// in which this call never returns.
func RunWorkerIfAsked() { extract.RunWorkerIfAsked() }

func (n *Node) start(ctx context.Context, config *Config) (err error) {
	if n.dir, err = openDataDir(config); err != nil {
		return err
	}
	old, err := n.configure(config)
	if err != nil {
		return err
	}
	if err := n.openRoster(config); err != nil {
		return err
	}
	kept, dropped, err := n.sortStoredSlices()
	if err != nil {
		return err
	}
	if err := n.openServices(kept); err != nil {
		return err
	}
	if err := n.members.Start(ctx); err != nil {
		return err
	}
	// Only flags that the cluster has accepted are remembered.
	if err := n.dir.saveSettings(&n.settings); err != nil {
		return err
	}
	for _, sentence := range n.settings.dropped(&old) {
		n.notify(sentence)
	}
	if err := n.discard(dropped); err != nil {
		return err
	}
	n.admitted.Store(true)
	n.refresh()
	n.workers.Go(n.follow)
	n.serveClients()
	return nil
}

// configure settles the settings and the key, and returns the settings of the last run.
func (n *Node) configure(config *Config) (old settings, err error) {
	old, err = n.dir.loadSettings()
	if errors.Is(err, errSettingsDamaged) && (config.Dirs != nil || config.Group != nil || config.Replicate != nil) {
		n.notify("The remembered settings were damaged, so only the flags given now apply.")
	} else if err != nil {
		return old, fmt.Errorf("%s: %w; start the peer with all its flags again", n.dir.path, err)
	}
	if n.settings, err = old.with(config); err != nil {
		return old, err
	}
	file := n.settings.KeyFile
	if config.KeyFile == "" && config.Key != "" {
		file = ""
	}
	n.key, n.keyFile, err = loadKey(file, config.Key, key.LoadOrCreate)
	return old, err
}

func (n *Node) openRoster(config *Config) (err error) {
	s := &n.settings
	n.members, err = membership.Open(membership.Config{
		Dir: n.dir.path, Key: n.key, Name: s.Name, Group: s.Group, Shard: s.Shard, Temp: config.Temp,
		Bind: s.Bind, Advertise: s.Advertise, Join: config.Join, Logger: n.log,
		Admit: n.admit,
	})
	return err
}

// openServices opens all that the peer needs to answer as soon as it is announced.
func (n *Node) openServices(stored []sliceKey) error {
	s := &n.settings
	httpAddr, err := s.httpAddr()
	if err != nil {
		return err
	}
	n.tokens = token.New(n.key.TokenSecret(), notes{n})
	n.searcher = search.New(search.Options{Self: s.Name, Timeout: s.Timeout, Topology: func() *search.Topology {
		return n.current().topology
	}})
	n.extractor = extract.New(extract.Options{CacheDir: filepath.Join(n.dir.path, "cache"), Logger: n.log})
	n.state.Store(&state{roster: n.members.View(), topology: &search.Topology{Doubt: doubtStarting}})
	if httpAddr != "" {
		server, err := web.Start(web.Config{
			Addr: httpAddr, Host: n.host, CertFile: s.TLSCert, KeyFile: s.TLSKey, DataDir: n.dir.path,
			Backend: n, Tokens: n.tokens, Logger: n.log,
		})
		if err != nil {
			return err
		}
		n.web.Store(server)
	}
	if err := n.openSlices(stored); err != nil {
		return err
	}
	n.refresh()
	n.servePeers()
	return nil
}

// Close leaves the cluster gracefully and stops the peer.
func (n *Node) Close() error {
	var errs []error
	n.closeOnce.Do(func() {
		if server := n.web.Load(); server != nil {
			errs = append(errs, server.Close())
		}
		n.stop()
		n.workers.Wait()
		if n.members != nil {
			errs = append(errs, n.members.Close())
		}
		errs = append(errs, n.closeSlices())
		if n.extractor != nil {
			n.extractor.Close()
		}
		if n.dir != nil {
			errs = append(errs, n.dir.close())
		}
	})
	return errors.Join(errs...)
}

// Failed delivers an error after which the peer cannot go on, such as a cluster that turns out to
// have another key. The caller should then Close it.
func (n *Node) Failed() <-chan error { return n.failed }

func (n *Node) fail(err error) {
	select {
	case n.failed <- err:
	default:
	}
}

// Name returns the peer's name.
func (n *Node) Name() string { return n.settings.Name }

// Addr returns the address with which others join this peer.
func (n *Node) Addr() string { return n.members.Addr() }

func (n *Node) host() string {
	host, _, _ := net.SplitHostPort(n.Addr())
	return host
}

// URL returns the address of the web page, or "" if it is off.
func (n *Node) URL() string {
	if server := n.web.Load(); server != nil {
		return server.URL()
	}
	return ""
}

// Fingerprint returns the SHA-256 of the web page's certificate, or "" without TLS.
func (n *Node) Fingerprint() string {
	if server := n.web.Load(); server != nil {
		return server.Fingerprint()
	}
	return ""
}

// KeyFile returns the file that holds the cluster key, or "" if the key was given as text.
func (n *Node) KeyFile() string { return n.keyFile }

// Search searches the whole cluster. Groups that cannot answer are no error: the result names them.
func (n *Node) Search(ctx context.Context, req search.Request) (*search.Result, error) {
	start := time.Now()
	result, err := n.searcher.Search(ctx, req)
	if err == nil {
		n.web.Load().ObserveSearch(time.Since(start))
	}
	return result, err
}

// Show returns a window of a document's text, from any live member of its group.
func (n *Node) Show(ctx context.Context, req search.DocumentRequest) (*search.Document, error) {
	return n.searcher.Show(ctx, req)
}

// Counters returns the totals of this peer's searches.
func (n *Node) Counters() search.Counters { return n.searcher.Counters() }

// Traffic returns the bytes that this peer has exchanged with other peers and with clients.
func (n *Node) Traffic() (sent, received uint64) {
	served, called := n.members.Server().Traffic(), n.members.Client().Traffic()
	return served.Sent + called.Sent, served.Received + called.Received
}
