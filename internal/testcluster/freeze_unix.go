//go:build unix

package testcluster

import "syscall"

// Freeze stops the peer with SIGSTOP: its sockets stay open, and it answers nothing.
func (p *Peer) Freeze() error { return p.Signal(syscall.SIGSTOP) }

// Thaw lets a frozen peer carry on.
func (p *Peer) Thaw() error { return p.Signal(syscall.SIGCONT) }
