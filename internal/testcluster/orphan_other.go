//go:build !linux

package testcluster

import "os/exec"

// dieWithParent has no counterpart here, so only Close ends the peers.
func dieWithParent(*exec.Cmd) {}
