package testcluster

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"
)

// Patience bounds every wait. It is long because a loaded machine under the
// race detector is slow, and it only runs out when something is wrong.
const Patience = 90 * time.Second

// startMark is in the first line that "peer serve" prints once it listens.
const startMark = " is listening on "

// Peer is one data directory and the process, if any, that serves it. Fields
// may be changed while it is stopped.
type Peer struct {
	Name    string
	Addr    string   // HOST:PORT for --join and --peer
	Bind    string   // the value of --bind; Addr if empty
	URL     string   // the web page and API, as in "http://127.0.0.1:22001"
	DataDir string   // if empty, --data-dir is left out
	KeyFile string   // if empty, the peer uses the default under its own home folder
	Prefix  []string // runs the peer and its client commands, as in {"ip", "netns", "exec", "a"}; must exec them
	Env     []string // added to the environment of both

	cluster *Cluster
	binary  string // the executable that serves
	folder  string
	process atomic.Pointer[process]
}

type process struct {
	cmd    *exec.Cmd
	exited chan struct{}
}

// ExitError reports a "peer serve" that ended when it should not have, or with a code other than 0.
type ExitError struct {
	Code int
	Log  string
}

func (e *ExitError) Error() string {
	return fmt.Sprintf("peer serve exited with code %d:\n%s", e.Code, e.Log)
}

// Start runs "peer serve" with the peer's name, address and data directory and
// the given flags. It returns once the peer listens, or with an [*ExitError].
func (p *Peer) Start(flags ...string) error {
	bind := p.Bind
	if bind == "" {
		bind = p.Addr
	}
	return p.serve(append([]string{"--name", p.Name, "--bind", bind}, flags...))
}

// Restart kills the peer if it runs, and starts it with only its data directory
// and the given flags, so that it must remember the rest.
func (p *Peer) Restart(flags ...string) error {
	p.Kill()
	return p.serve(flags)
}

func (p *Peer) serve(flags []string) error {
	if p.Running() {
		return fmt.Errorf("peer %s is running already", p.Name)
	}
	if p.DataDir != "" {
		flags = append([]string{"--data-dir", p.DataDir}, flags...)
	}
	earlier := len(p.Log())
	running, err := p.launch(append([]string{"serve"}, flags...))
	if err != nil {
		return err
	}
	p.process.Store(running)
	deadline := time.After(Patience)
	for !strings.Contains(p.Log()[earlier:], startMark) {
		select {
		case <-running.exited:
			return &ExitError{Code: running.cmd.ProcessState.ExitCode(), Log: p.Log()[earlier:]}
		case <-deadline:
			return fmt.Errorf("peer %s did not start:\n%s", p.Name, p.Log()[earlier:])
		case <-time.After(5 * time.Millisecond):
		}
	}
	return nil
}

func (p *Peer) launch(args []string) (*process, error) {
	log, err := os.OpenFile(p.logFile(), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()
	running := &process{cmd: p.command(p.binary, args), exited: make(chan struct{})}
	running.cmd.Stdout, running.cmd.Stderr = log, log
	dieWithParent(running.cmd)
	started := make(chan error)
	go func() {
		// The parent whose death kills the child is this thread, so it must outlive the child.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(running.exited)
		err := running.cmd.Start()
		started <- err
		if err == nil {
			_ = running.cmd.Wait() // the outcome is in ProcessState
		}
	}()
	return running, <-started
}

// command gives each peer a home folder of its own, as if on its own machine.
func (p *Peer) command(binary string, args []string) *exec.Cmd {
	argv := slices.Concat(p.Prefix, []string{binary}, args)
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "PEER_") || strings.HasPrefix(v, "XDG_")
	})
	for _, name := range []string{"HOME", "USERPROFILE", "AppData", "LocalAppData"} {
		cmd.Env = append(cmd.Env, name+"="+p.Home())
	}
	if p.KeyFile != "" {
		cmd.Env = append(cmd.Env, "PEER_KEY_FILE="+p.KeyFile)
	}
	cmd.Env = slices.Concat(cmd.Env, []string{"GORACE=atexit_sleep_ms=0"}, p.Env)
	return cmd
}

// Home is the home folder that the peer and its client commands see.
func (p *Peer) Home() string { return filepath.Join(p.folder, "home") }

func (p *Peer) logFile() string { return filepath.Join(p.folder, "log") }

// Log returns all that the peer has printed, over all its runs.
func (p *Peer) Log() string {
	text, _ := os.ReadFile(p.logFile()) // absent until the first start
	return string(text)
}

// Running reports whether the peer's process exists, frozen or not.
func (p *Peer) Running() bool {
	running := p.process.Load()
	if running == nil {
		return false
	}
	select {
	case <-running.exited:
		return false
	default:
		return true
	}
}

// PID returns the process id of the peer's latest run, or 0.
func (p *Peer) PID() int {
	if running := p.process.Load(); running != nil {
		return running.cmd.Process.Pid
	}
	return 0
}

// Signal sends a signal to the running peer.
func (p *Peer) Signal(signal os.Signal) error {
	if !p.Running() {
		return fmt.Errorf("peer %s is not running", p.Name)
	}
	return p.process.Load().cmd.Process.Signal(signal)
}

// Wait waits for the peer to exit. A code other than 0 is an [*ExitError].
func (p *Peer) Wait() error {
	running := p.process.Load()
	if running == nil {
		return fmt.Errorf("peer %s was never started", p.Name)
	}
	select {
	case <-running.exited:
	case <-time.After(Patience):
		return fmt.Errorf("peer %s did not exit:\n%s", p.Name, p.Log())
	}
	if code := running.cmd.ProcessState.ExitCode(); code != 0 {
		return &ExitError{Code: code, Log: p.Log()}
	}
	return nil
}

// Stop sends SIGTERM and waits for the peer to leave and exit with code 0.
func (p *Peer) Stop() error {
	if err := p.Signal(syscall.SIGTERM); err != nil {
		return err
	}
	return p.Wait()
}

// Kill ends the peer as "kill -9" does, if it runs, and waits until it is gone.
func (p *Peer) Kill() {
	if running := p.process.Load(); running != nil {
		_ = running.cmd.Process.Kill() // fails only if it is gone already
		<-running.exited
	}
}

// Wipe kills the peer and deletes its data directory.
func (p *Peer) Wipe() error {
	p.Kill()
	if p.DataDir == "" {
		return errors.New("the peer has no data directory to wipe")
	}
	return os.RemoveAll(p.DataDir)
}
