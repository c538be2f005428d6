package chaos

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
)

const (
	// isolatedVariable carries the peer executable into the copy of this program that Isolate starts.
	isolatedVariable = "PEER_CHAOS_ISOLATED"
	// The LAN lies in the range that RFC 2544 keeps for tests.
	hubAddr  = "198.18.0.1/16"
	peerPort = "2552"
	diskSize = "16m"
)

// Isolated returns the peer executable that was given to Isolate, if that started this process.
func Isolated() (binary string, ok bool) { return os.LookupEnv(isolatedVariable) }

// Isolate runs this program again, with the same arguments, in network and mount namespaces of its
// own. Nothing there has a route to the outside, and all that it sets up ends with it.
func Isolate(ctx context.Context, binary string) error {
	for _, tool := range []string{"unshare", "nsenter", "setsid", "ip", "nft"} {
		if _, err := exec.LookPath(tool); err != nil {
			return fmt.Errorf("%w; the LAN needs Linux with util-linux, iproute2 and nftables, and --loopback does without", err)
		}
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	args := []string{"--net", "--mount"}
	if os.Geteuid() != 0 {
		args = append(args, "--map-root-user")
	}
	cmd := exec.CommandContext(ctx, "unshare", append(append(args, self), os.Args[1:]...)...)
	cmd.Env = append(os.Environ(), isolatedVariable+"="+binary)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	cmd.Cancel = func() error { return cmd.Process.Signal(syscall.SIGTERM) }
	return cmd.Run()
}

// A lan is a bridge with a host on each port. Each host has its own network namespace, host name
// and small disk. Faults are rules on the bridge's forwarding, so the checker's own packets pass.
type lan struct {
	dir string

	mu     sync.Mutex
	mounts []string
	addrs  [hostCount]string
	serial int // of the last address or table of rules
}

func newLAN(dir string) (*lan, error) {
	// Only a namespace without interfaces is taken for the run's own.
	links, err := exec.Command("ip", "-o", "link", "show", "up").Output()
	if _, isolated := Isolated(); err != nil || !isolated || len(links) > 0 {
		return nil, errors.New("the LAN is built only inside the namespaces that Isolate makes")
	}
	l := &lan{dir: dir}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, err
	}
	if err := l.writeHosts(); err != nil {
		return nil, err
	}
	return l, commands(
		[]string{"mount", "--bind", l.hostsFile(), "/etc/hosts"},
		strings.Fields("ip link set lo up"),
		strings.Fields("ip link add name hub address 02:00:00:00:00:01 type bridge"),
		strings.Fields("ip address add "+hubAddr+" dev hub"),
		strings.Fields("ip link set hub up"),
	)
}

// addHost plugs in a host whose disk is mounted at home.
func (l *lan) addHost(h host, home string) error {
	net, uts := l.namespaces(h)
	if err := errors.Join(os.WriteFile(net, nil, 0o600), os.WriteFile(uts, nil, 0o600), os.MkdirAll(home, 0o700)); err != nil {
		return err
	}
	l.mounts = append(l.mounts, net, uts, home)
	err := commands(
		[]string{"unshare", "--net=" + net, "--uts=" + uts, "hostname", h.String()},
		[]string{"mount", "-t", "tmpfs", "-o", "size=" + diskSize, "disk", home},
		[]string{"ip", "link", "add", "name", h.String(), "master", "hub", "up", "type", "veth", "peer", "name", "eth0", "netns", net},
		l.on(h, "ip link set lo up"),
		l.on(h, "ip link set eth0 up"),
	)
	if err != nil {
		return err
	}
	return l.renumber(h)
}

func (l *lan) namespaces(h host) (net, uts string) {
	return filepath.Join(l.dir, h.String()+".net"), filepath.Join(l.dir, h.String()+".uts")
}

// on returns a command line that runs on a host.
func (l *lan) on(h host, command string) []string {
	net, uts := l.namespaces(h)
	return append([]string{"nsenter", "--net=" + net, "--uts=" + uts}, strings.Fields(command)...)
}

// renumber gives a host an address that none has had, and points its name there.
func (l *lan) renumber(h host) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.serial++
	l.addrs[h] = fmt.Sprintf("198.18.%d.%d", 1+l.serial/250, 1+l.serial%250)
	err := commands(l.on(h, "ip -4 address flush dev eth0"), l.on(h, "ip address add "+l.addrs[h]+"/16 dev eth0"))
	return errors.Join(err, l.writeHosts())
}

func (l *lan) addr(h host) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.addrs[h] + ":" + peerPort
}

func (l *lan) hostsFile() string { return filepath.Join(l.dir, "hosts") }

// writeHosts overwrites in place, with lines of a fixed length, so that no reader finds it empty.
func (l *lan) writeHosts() error {
	text := "127.0.0.1 localhost\n"
	for h, addr := range l.addrs {
		if addr != "" {
			text += fmt.Sprintf("%-15s %s\n", addr, host(h))
		}
	}
	f, err := os.OpenFile(l.hostsFile(), os.O_WRONLY|os.O_CREATE, 0o644)
	if err != nil {
		return err
	}
	_, err = f.WriteString(text)
	return errors.Join(err, f.Close())
}

// A route is the packets from some hosts to others.
type route struct{ from, to []host }

// drop discards the IP packets on the routes that fit an nftables expression.
func (l *lan) drop(expression string, routes ...route) (lift func() error, err error) {
	l.mu.Lock()
	l.serial++
	table := fmt.Sprint("bridge fault", l.serial)
	l.mu.Unlock()
	script := fmt.Sprintf("add table %s; add chain %[1]s pass { type filter hook forward priority 0; }", table)
	for _, r := range routes {
		script += fmt.Sprintf("; add rule %s pass iifname %s oifname %s ether type ip %s drop", table, portSet(r.from), portSet(r.to), expression)
	}
	return func() error { return commands([]string{"nft", "delete table " + table}) }, commands([]string{"nft", script})
}

func portSet(hosts []host) string {
	names := make([]string, len(hosts))
	for i, h := range hosts {
		names[i] = fmt.Sprintf("%q", h)
	}
	return "{ " + strings.Join(names, ", ") + " }"
}

// close frees the mount points, so that their folder can be removed.
func (l *lan) close() error { return commands(append([]string{"umount", "--lazy"}, l.mounts...)) }

func commands(lines ...[]string) error {
	for _, line := range lines {
		if out, err := exec.Command(line[0], line[1:]...).CombinedOutput(); err != nil {
			return fmt.Errorf("%s: %w: %s", strings.Join(line, " "), err, out)
		}
	}
	return nil
}
