//go:build unix && !linux

package folder

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// kqueue holds a descriptor for each file of a watched directory, so it gets
// a quarter of the process's, and never much of the system's.
func systemWatchLimits() watchLimits {
	limit := unix.Rlimit{Cur: 256}
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &limit)
	return watchLimits{descriptors: int64(min(limit.Cur/4, 8192))}
}

func openFileInOneCall(_, _ string) (*os.File, bool) { return nil, false }
func (dir) openInOneCall(string) (dir, bool)         { return dir{}, false }
func (dir) describeMount(*site) bool                 { return false }

func (d dir) fileSystem(device uint64) (fileSystem, error) {
	var st unix.Statfs_t
	if err := uninterrupted(func() error { return unix.Fstatfs(d.fd, &st) }); err != nil {
		return fileSystem{}, err
	}
	return fileSystem{format: unix.ByteSliceToString(st.Fstypename[:]), id: fmt.Sprint(device), remote: st.Flags&unix.MNT_LOCAL == 0}, nil
}
