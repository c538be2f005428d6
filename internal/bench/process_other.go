//go:build !linux

package bench

import (
	"errors"
	"os"
	"os/exec"
)

var errNeedsLinux = errors.New("this part of the benchmark needs Linux")

func startUnprivileged(*exec.Cmd, string) error { return errNeedsLinux }

func freeze(*os.Process) error { return errNeedsLinux }
