package folder

import (
	"fmt"
	"os"
	"slices"

	"golang.org/x/sys/unix"
)

// remoteTypes are file systems that can change without this kernel's knowledge.
var remoteTypes = []uint32{
	unix.NFS_SUPER_MAGIC, unix.SMB_SUPER_MAGIC, unix.SMB2_SUPER_MAGIC, unix.CIFS_SUPER_MAGIC,
	unix.FUSE_SUPER_MAGIC, unix.V9FS_MAGIC, unix.CEPH_SUPER_MAGIC, unix.AFS_SUPER_MAGIC, unix.OCFS2_SUPER_MAGIC,
}

func systemWatchLimits() watchLimits { return watchLimits{} }

func (d dir) openInOneCall(relative string) (dir, bool) {
	fd, err := unix.Openat2(d.fd, relative, &unix.OpenHow{Flags: dirFlags, Resolve: unix.RESOLVE_NO_SYMLINKS | unix.RESOLVE_BENEATH})
	return dir{fd}, err == nil
}

// openFileInOneCall fails on a link anywhere in the path, root included.
func openFileInOneCall(root, relative string) (*os.File, bool) {
	fd, err := unix.Openat2(unix.AT_FDCWD, root+"/"+relative, &unix.OpenHow{Flags: fileFlags, Resolve: unix.RESOLVE_NO_SYMLINKS})
	if err != nil {
		return nil, false
	}
	return os.NewFile(uintptr(fd), relative), true
}

// describeMount asks the kernel, which also knows of bind mounts within one device.
func (d dir) describeMount(s *site) bool {
	var st unix.Statx_t
	err := unix.Statx(d.fd, "", unix.AT_EMPTY_PATH, unix.STATX_MNT_ID|unix.STATX_MNT_ID_UNIQUE, &st)
	s.mountID, s.isMount = st.Mnt_id, st.Attributes&unix.STATX_ATTR_MOUNT_ROOT != 0
	return err == nil && st.Attributes_mask&unix.STATX_ATTR_MOUNT_ROOT != 0
}

func (d dir) fileSystem(device uint64) (fileSystem, error) {
	var st unix.Statfs_t
	if err := uninterrupted(func() error { return unix.Fstatfs(d.fd, &st) }); err != nil {
		return fileSystem{}, err
	}
	id := fmt.Sprintf("%08x%08x", uint32(st.Fsid.Val[0]), uint32(st.Fsid.Val[1]))
	if st.Fsid == (unix.Fsid{}) {
		id = fmt.Sprint(device)
	}
	return fileSystem{format: fmt.Sprintf("%x", uint32(st.Type)), id: id, remote: slices.Contains(remoteTypes, uint32(st.Type))}, nil
}
