//go:build !unix

package testcluster

import "errors"

// Freeze needs SIGSTOP, which this system lacks.
func (p *Peer) Freeze() error { return errors.ErrUnsupported }

// Thaw needs SIGCONT, which this system lacks.
func (p *Peer) Thaw() error { return errors.ErrUnsupported }
