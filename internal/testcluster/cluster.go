// Package testcluster runs real peer processes on one machine, for tests, the
// benchmark and the demo. Every cluster has its own folder, key and loopback
// ports, and reads nothing of the user's own configuration.
//
// Programs call [New] and handle errors. Tests call [ForTest], whose methods
// fail the test instead:
//
//	c := testcluster.ForTest(t)
//	office := c.Serve("office", "--dir", c.Folder(map[string]string{"a.txt": "late fee"}), "--group", "legal")
//	spare := c.Serve("spare", "--group", "legal", "--join", office.Addr)
//	c.Ready(office, spare)
//	office.Kill()
//	answer := c.Search(spare, `"late fee"`)
package testcluster

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Options are the settings of a cluster. The zero value is usable.
type Options struct {
	// Binary is the peer executable. If empty, [Binary] builds it.
	Binary string
	// Parent is where the cluster's temporary folder is made. If empty, the system's is used.
	Parent string
}

// Cluster is a set of peers that share a key. Its methods are safe for concurrent use.
type Cluster struct {
	// Root is a temporary folder that Close removes.
	Root string
	// KeyFile is the default key file of the cluster's peers. The first one to start makes it.
	KeyFile string

	client, server string // executables; under the race detector they differ

	mu     sync.Mutex
	peers  []*Peer
	leases []net.Listener
}

// New makes an empty cluster. The caller must Close it.
func New(options Options) (*Cluster, error) {
	c := &Cluster{client: options.Binary, server: options.Binary}
	var err error
	if options.Binary == "" {
		if c.client, err = Binary(); err != nil {
			return nil, err
		}
		if c.server, err = serverBinary(); err != nil {
			return nil, err
		}
	}
	root, err := os.MkdirTemp(options.Parent, "peers-")
	if err != nil {
		return nil, err
	}
	// Peers report real paths, and macOS reaches its temporary folder through a link.
	if c.Root, err = filepath.EvalSymlinks(root); err != nil {
		return nil, err
	}
	c.KeyFile = filepath.Join(c.Root, "key")
	return c, nil
}

// Add reserves ports and a data directory for a peer without starting it, so
// that the caller can change its fields first.
func (c *Cluster) Add(name string) (*Peer, error) {
	port, lease, err := reservePort()
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	folder := filepath.Join(c.Root, "peer"+strconv.Itoa(len(c.peers)+1))
	p := &Peer{
		Name:    name,
		Addr:    loopback(port),
		URL:     "http://" + loopback(port+httpOffset),
		DataDir: filepath.Join(folder, "data"),
		KeyFile: c.KeyFile,
		binary:  c.server,
		cluster: c,
		folder:  folder,
	}
	c.peers = append(c.peers, p)
	c.leases = append(c.leases, lease)
	return p, os.Mkdir(folder, 0o700)
}

// Start adds a peer and runs "peer serve" with the given flags until it listens.
func (c *Cluster) Start(name string, flags ...string) (*Peer, error) {
	p, err := c.Add(name)
	if err != nil {
		return nil, err
	}
	return p, p.Start(flags...)
}

// Peers returns every peer that was added, running or not.
func (c *Cluster) Peers() []*Peer {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.peers)
}

// Close kills the peers and removes the cluster's folder. It also fails if a
// peer panicked or reported a data race.
func (c *Cluster) Close() error {
	var errs []error
	for _, p := range c.Peers() {
		p.Kill()
		log := p.Log()
		if slices.ContainsFunc(crashMarks, func(mark string) bool { return strings.Contains(log, mark) }) {
			errs = append(errs, fmt.Errorf("peer %s crashed:\n%s", p.Name, log))
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, lease := range c.leases {
		errs = append(errs, lease.Close())
	}
	c.leases = nil
	return errors.Join(append(errs, os.RemoveAll(c.Root))...)
}

var crashMarks = []string{"WARNING: DATA RACE", "\npanic: ", "\nfatal error: "}

// WriteFiles writes files, given by slash-separated relative path, under dir.
func WriteFiles(dir string, files map[string]string) error {
	for name, text := range files {
		path := filepath.Join(dir, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
			return err
		}
	}
	return nil
}
