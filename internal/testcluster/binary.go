package testcluster

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"

	"github.com/gofrs/flock"
)

var (
	plainBinary = sync.OnceValues(func() (string, error) { return build("plain", "CGO_ENABLED=0") })
	raceBinary  = sync.OnceValues(func() (string, error) { return build("race", "CGO_ENABLED=1", "-race") })
)

// Binary builds cmd/peer, once in a process, and returns its path. The working
// directory must be inside the module. If TESTCLUSTER_BINARY is set, it names
// the executable to use instead.
func Binary() (string, error) { return plainBinary() }

// serverBinary puts the peers under the race detector when the caller is.
// Client commands are too many and too short for that to be worth its cost.
func serverBinary() (string, error) {
	info, ok := debug.ReadBuildInfo()
	if ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return raceBinary()
	}
	return plainBinary()
}

// build writes to a fixed place, so that Go links again only after a change.
func build(kind, cgo string, flags ...string) (string, error) {
	if given := os.Getenv("TESTCLUSTER_BINARY"); given != "" {
		return filepath.Abs(given)
	}
	out, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}").Output()
	if err != nil {
		return "", fmt.Errorf("finding the module: %w", err)
	}
	root := strings.TrimSpace(string(out))
	if err := dependOnSources(root); err != nil {
		return "", err
	}
	dir := filepath.Join(root, "bin", "test", kind)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()

	cmd := exec.Command("go", slices.Concat([]string{"build", "-tags", "urfave_cli_no_docs", "-o", dir}, flags, []string{"./cmd/peer"})...)
	cmd.Dir = root
	cmd.Env = append(os.Environ(), cgo)
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building peer: %w\n%s", err, out)
	}
	return exec.LookPath(filepath.Join(dir, "peer"))
}

// dependOnSources lists the source folders. "go test" notes what a test opens,
// and would otherwise replay a cached pass after the binary's code has changed.
func dependOnSources(root string) error {
	for _, folder := range []string{"cmd", "peer", "membership", "search", "index", "internal"} {
		err := filepath.WalkDir(filepath.Join(root, folder), func(_ string, _ fs.DirEntry, err error) error { return err })
		if err != nil {
			return err
		}
	}
	return nil
}
