//go:build !linux

package pdf

import (
	"os"
	"os/exec"
)

func selfCommand() (*exec.Cmd, error) {
	self, err := os.Executable()
	return &exec.Cmd{Path: self}, err
}
