//go:build unix

package folder

import (
	"errors"
	"os"
	"strings"
	"time"

	"golang.org/x/sys/unix"
)

const (
	hasChangeTime = true
	dirFlags      = unix.O_RDONLY | unix.O_DIRECTORY | unix.O_CLOEXEC
	// With fileFlags an open cannot be made to wait, even by a FIFO swapped in since the listing.
	fileFlags = unix.O_RDONLY | unix.O_NOFOLLOW | unix.O_NONBLOCK | unix.O_NOCTTY | unix.O_CLOEXEC
)

// dir is an open directory. None is kept between looks, as it would block unmounting.
type dir struct{ fd int }

func uninterrupted(call func() error) error {
	for {
		if err := call(); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}

func (d dir) openAt(name string, flags int) (fd int, err error) {
	err = uninterrupted(func() (err error) {
		fd, err = unix.Openat(d.fd, name, flags, 0)
		return err
	})
	return fd, err
}

// openDir opens a directory below root, through no link but those in root itself.
func openDir(root, relative string) (dir, error) {
	fd, err := dir{unix.AT_FDCWD}.openAt(root, dirFlags)
	if err != nil || relative == "" {
		return dir{fd}, err
	}
	d := dir{fd}
	if below, ok := d.openInOneCall(relative); ok {
		d.close()
		return below, nil
	}
	for name := range strings.SplitSeq(relative, "/") {
		fd, err = d.openAt(name, dirFlags|unix.O_NOFOLLOW)
		d.close()
		if d = (dir{fd}); err != nil {
			break
		}
	}
	return d, err
}

func (d dir) close() { _ = unix.Close(d.fd) }

func (d dir) names() ([]string, error) {
	fd, err := d.openAt(".", dirFlags)
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(fd), ".")
	defer file.Close()
	return file.Readdirnames(-1)
}

func (d dir) stat(name string) (info, error) {
	var st unix.Stat_t
	if err := uninterrupted(func() error { return unix.Fstatat(d.fd, name, &st, unix.AT_SYMLINK_NOFOLLOW) }); err != nil {
		return info{}, err
	}
	i := info{id: identityOf(&st), size: st.Size, modified: time.Unix(st.Mtim.Unix()), changed: time.Unix(st.Ctim.Unix())}
	switch st.Mode & unix.S_IFMT {
	case unix.S_IFREG:
		i.kind = fileKind
	case unix.S_IFDIR:
		i.kind = dirKind
	}
	return i, nil
}

func (d dir) open(name string) (*os.File, error) {
	fd, err := d.openAt(name, fileFlags)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), name), nil
}

func identityOf(st *unix.Stat_t) identity {
	return identity{uint64(st.Dev), st.Ino} //nolint:unconvert // Dev's type varies by system
}

func identify(path string) identity {
	var st unix.Stat_t
	if unix.Stat(path, &st) != nil {
		return identity{}
	}
	return identityOf(&st)
}

// isGone reports whether err says that a path is missing or now leads through a link.
func isGone(err error) bool {
	return errors.Is(err, ErrGone) || errors.Is(err, unix.ENOENT) || errors.Is(err, unix.ENOTDIR) ||
		errors.Is(err, unix.ELOOP) || errors.Is(err, unix.EMLINK) // FreeBSD's word for O_NOFOLLOW
}

// site describes where the directory lies.
func (d dir) site() (site, error) {
	self, err := d.stat(".")
	if err != nil {
		return site{}, err
	}
	s := site{id: self.id}
	if !d.describeMount(&s) {
		parent, err := d.stat("..")
		s.isMount = err == nil && parent.id.device != self.id.device
	}
	return s, nil
}
