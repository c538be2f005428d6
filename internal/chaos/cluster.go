package chaos

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"peersearch/internal/testcluster"
	"peersearch/peer"
)

// A cluster is the peers under test, on loopback ports or on the hosts of a LAN.
type cluster struct {
	*testcluster.Cluster
	lan     *lan // nil on loopback
	editor  *editor
	key     string
	peers   [hostCount]*testcluster.Peer
	clients [hostCount]atomic.Pointer[peer.Client]
	// seeds are what --join takes to reach each host.
	seeds [hostCount]atomic.Pointer[string]
}

// start brings up the peers. On a LAN each gets only what a user would type: its name, address,
// data directory and key file are the defaults, and the key is copied by the two commands for it.
func (c *cluster) start() error {
	for h := range hostCount {
		p, err := c.Add(h.String())
		if err != nil {
			return err
		}
		c.peers[h] = p
		seed := p.Addr
		if c.lan != nil {
			if err := c.lan.addHost(h, p.Home()); err != nil {
				return err
			}
			// Linux shares out the cores by session, so each host gets one of its own.
			p.Prefix, p.Addr, p.DataDir, p.KeyFile = c.lan.on(h, "setsid"), peer.DefaultAddr, "", ""
			seed = h.String() + ":" + peerPort
		}
		c.seeds[h].Store(&seed)
	}
	if err := c.serve(office); err != nil {
		return err
	}
	printed := c.peers[office].Run("key")
	if err := printed.Err(); err != nil {
		return err
	}
	c.key = strings.TrimSpace(printed.Stdout)
	for _, h := range hostsBut(office) {
		if c.lan != nil {
			if err := c.peers[h].RunWithInput(printed.Stdout, "key", "set").Err(); err != nil {
				return err
			}
		}
		if err := c.serve(h, office); err != nil {
			return err
		}
	}
	for h := range hostCount {
		if err := c.dial(h); err != nil {
			return err
		}
	}
	return testcluster.WaitReady(c.peers[:]...)
}

// serve starts a host with all the flags of its role.
func (c *cluster) serve(h host, seeds ...host) error {
	var flags []string
	if roles[h].folder != "" {
		flags = []string{"--dir", c.editor.folder(h)}
	}
	flags = slices.Concat(flags, roles[h].flags, c.joinFlags(seeds...))
	if c.lan == nil {
		return c.peers[h].Start(flags...)
	}
	if h == office {
		flags = append(flags, "--bind", "0.0.0.0")
	}
	return c.peers[h].Restart(flags...)
}

func (c *cluster) joinFlags(seeds ...host) (flags []string) {
	for _, seed := range seeds {
		flags = append(flags, "--join", *c.seeds[seed].Load())
	}
	return flags
}

// dial points the checker's client at the host's present address.
func (c *cluster) dial(h host) error {
	addr := c.peers[h].Addr
	if c.lan != nil {
		addr = c.lan.addr(h)
	}
	client, err := peer.Dial(peer.ClientConfig{Addr: addr, Key: c.key})
	if err != nil {
		return err
	}
	if old := c.clients[h].Swap(client); old != nil {
		old.Close()
	}
	return nil
}

// move restarts a stopped peer on a new address.
func (c *cluster) move(h host) error {
	if c.lan != nil {
		if err := c.lan.renumber(h); err != nil {
			return err
		}
		return errors.Join(c.peers[h].Restart(), c.dial(h))
	}
	vacant, err := c.Add("vacant")
	if err != nil {
		return err
	}
	c.peers[h].Addr = vacant.Addr
	c.seeds[h].Store(&vacant.Addr)
	return errors.Join(c.peers[h].Restart("--bind", vacant.Addr), c.dial(h))
}

func (c *cluster) dataDir(h host) string {
	if c.lan != nil {
		return filepath.Join(c.peers[h].Home(), ".local", "state", "peer", peerPort)
	}
	return c.peers[h].DataDir
}

// tryCommands runs what a new user runs next, on the laptop.
func (c *cluster) tryCommands(m *model) error {
	p := c.peers[laptop]
	members := p.Run("members")
	for h := range hostCount {
		if members.Code != 0 || !strings.Contains(members.Stdout, h.String()) {
			return fmt.Errorf("%s is not listed: %v", h, members)
		}
	}
	found := p.Run("search", "force majeure", "2024", "-draft")
	for _, f := range m.files {
		words := strings.Fields(m.text(f))
		matches := hasPhrase(words, "force", "majeure") && slices.Contains(words, "2024") && !slices.Contains(words, "draft")
		if found.Code > 1 || matches != strings.Contains(found.Stdout, f.path) {
			return fmt.Errorf("wrong about %s: %v", f.path, found)
		}
	}
	if link := p.Run("open", "--print"); !strings.HasPrefix(link.Stdout, "http://127.0.0.1:") {
		return fmt.Errorf("no link to the page: %v", link)
	}
	return nil
}

func (c *cluster) close() error {
	var errs []error
	for h := range hostCount {
		if client := c.clients[h].Load(); client != nil {
			client.Close()
		}
	}
	if c.lan != nil {
		errs = append(errs, c.lan.close())
	}
	return errors.Join(append(errs, c.Close())...)
}
