package folder

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"golang.org/x/sys/windows"
)

// The creation time stands in for the time of the last change.
const hasChangeTime = false

// A watch holds its directory open, and Windows then refuses to rename any
// directory above it. Deeper directories are left to rescans.
func systemWatchLimits() watchLimits { return watchLimits{levels: 2} }

// dir is an open directory. os.Root keeps every path within the folder.
type dir struct{ root *os.Root }

func openDir(root, relative string) (dir, error) {
	top, err := os.OpenRoot(root)
	if err != nil || relative == "" {
		return dir{top}, err
	}
	defer top.Close()
	below, err := top.OpenRoot(filepath.FromSlash(relative))
	return dir{below}, err
}

func (d dir) close()                                 { _ = d.root.Close() }
func openFileInOneCall(_, _ string) (*os.File, bool) { return nil, false }

func (d dir) open(name string) (*os.File, error) { return d.root.Open(name) }

func (d dir) names() ([]string, error) {
	file, err := d.open(".")
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return file.Readdirnames(-1)
}

func (d dir) stat(name string) (info, error) {
	st, err := d.root.Lstat(name)
	if err != nil {
		return info{}, err
	}
	i := info{size: st.Size(), modified: st.ModTime()}
	if data, ok := st.Sys().(*syscall.Win32FileAttributeData); ok {
		i.changed = time.Unix(0, data.CreationTime.Nanoseconds())
	}
	switch {
	case st.Mode().IsRegular():
		i.kind = fileKind
	case st.IsDir():
		i.kind = dirKind
	}
	return i, nil
}

func identify(string) identity { return identity{} }

func isGone(err error) bool { return errors.Is(err, ErrGone) || errors.Is(err, fs.ErrNotExist) }

func (d dir) site() (site, error) {
	file, err := d.open(".")
	if err != nil {
		return site{}, err
	}
	defer file.Close()
	var data windows.ByHandleFileInformation
	err = windows.GetFileInformationByHandle(windows.Handle(file.Fd()), &data)
	return site{id: identity{uint64(data.VolumeSerialNumber), uint64(data.FileIndexHigh)<<32 | uint64(data.FileIndexLow)}}, err
}

func (d dir) fileSystem(serial uint64) (fileSystem, error) {
	drive, err := windows.UTF16PtrFromString(filepath.VolumeName(d.root.Name()) + `\`)
	if err != nil {
		return fileSystem{}, err
	}
	return fileSystem{format: "windows", id: fmt.Sprint(serial), remote: windows.GetDriveType(drive) == windows.DRIVE_REMOTE}, nil
}
