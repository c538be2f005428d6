package pdf

import (
	"os"
	"os/exec"
	"syscall"
)

// selfCommand runs this very program, even after an upgrade has replaced its file.
func selfCommand() (*exec.Cmd, error) {
	const self = "/proc/self/exe"
	_, err := os.Stat(self)
	return &exec.Cmd{Path: self, SysProcAttr: &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}}, err
}
