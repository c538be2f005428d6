package testcluster

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strconv"
	"strings"
)

// Result is the outcome of a client command. Code is -1 if it could not be run.
type Result struct {
	Args           []string
	Code           int
	Stdout, Stderr string
}

func (r Result) String() string {
	return fmt.Sprintf("peer %q exited %d\nstdout: %s\nstderr: %s", r.Args, r.Code, r.Stdout, r.Stderr)
}

// Err is nil if the command exited 0.
func (r Result) Err() error {
	if r.Code == 0 {
		return nil
	}
	return fmt.Errorf("%v", r)
}

// Command prepares a client command, such as "search", aimed at this peer with its key.
func (p *Peer) Command(args ...string) *exec.Cmd {
	cmd := p.command(p.cluster.client, args)
	cmd.Env = append([]string{"PEER_PEER=" + p.Addr}, cmd.Env...)
	return cmd
}

// Run runs a client command aimed at this peer.
func (p *Peer) Run(args ...string) Result { return p.RunWithInput("", args...) }

// RunWithInput is Run with text on standard input.
func (p *Peer) RunWithInput(input string, args ...string) Result {
	var stdout, stderr strings.Builder
	cmd := p.Command(args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(input), &stdout, &stderr
	if err := cmd.Run(); cmd.ProcessState == nil {
		return Result{Args: args, Code: -1, Stderr: err.Error()}
	}
	return Result{Args: args, Code: cmd.ProcessState.ExitCode(), Stdout: stdout.String(), Stderr: stderr.String()}
}

// Search runs "peer search --json --query". No hits and an incomplete answer are not errors.
func (p *Peer) Search(query string, flags ...string) (Answer, error) {
	return decode[Answer](p.Run(append([]string{"search", "--json", "--query", query}, flags...)...))
}

// Members runs "peer members --json".
func (p *Peer) Members() ([]Member, error) { return decode[[]Member](p.Run("members", "--json")) }

// Status runs "peer status --json".
func (p *Peer) Status() (Status, error) { return decode[Status](p.Run("status", "--json")) }

// Token returns the search-only token for the HTTP API at p.URL.
func (p *Peer) Token() (string, error) {
	result := p.Run("token")
	return strings.TrimSpace(result.Stdout), result.Err()
}

// WaitIdle waits until the peer is ready and has no work queued.
func (p *Peer) WaitIdle() error {
	return p.Run("status", "--wait", "--timeout", Patience.String()).Err()
}

// WaitMembers waits until the peer sees n members alive and ready, itself included.
func (p *Peer) WaitMembers(n int) error {
	return p.Run("members", "--wait", strconv.Itoa(n), "--timeout", Patience.String()).Err()
}

// WaitReady waits until each of the peers is idle and sees that many members ready.
func WaitReady(peers ...*Peer) error {
	for _, p := range peers {
		if err := p.WaitIdle(); err != nil {
			return err
		}
	}
	for _, p := range peers {
		if err := p.WaitMembers(len(peers)); err != nil {
			return err
		}
	}
	return nil
}

func decode[T any](result Result) (T, error) {
	var value T
	if result.Code == 2 || json.Unmarshal([]byte(result.Stdout), &value) != nil {
		return value, fmt.Errorf("no JSON answer: %v", result)
	}
	return value, nil
}
