package testcluster

import (
	"os/exec"
	"syscall"
)

// dieWithParent leaves no peer behind when a test panics or is killed.
func dieWithParent(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
