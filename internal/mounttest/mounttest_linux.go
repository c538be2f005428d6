package mounttest

import (
	"bytes"
	"os"
	"os/exec"
	"syscall"
	"testing"
)

const insideVariable = "MOUNTTEST_INSIDE"

// AsRoot runs a top-level test's body in a child process with user and mount
// namespaces of its own, where it may mount. It skips where that is not permitted.
func AsRoot(t *testing.T, body func()) { isolate(t, 0, body) }

// AsUser is AsRoot without privileges, so file modes count even if root runs the tests.
func AsUser(t *testing.T, body func()) { isolate(t, 1000, body) }

func isolate(t *testing.T, id int, body func()) {
	if os.Getenv(insideVariable) == t.Name() {
		body()
		return
	}
	var output bytes.Buffer
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	child.Env = append(os.Environ(), insideVariable+"="+t.Name())
	child.Stdout, child.Stderr = &output, &output
	child.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{ContainerID: id, HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{ContainerID: id, HostID: os.Getgid(), Size: 1}},
	}
	if err := child.Start(); err != nil {
		t.Skipf("cannot make namespaces: %v", err)
	}
	err := child.Wait()
	switch {
	case err == nil && bytes.Contains(output.Bytes(), []byte("--- SKIP: "+t.Name())):
		t.Skip(output.String())
	case err != nil || !bytes.Contains(output.Bytes(), []byte("--- PASS: "+t.Name())):
		t.Fatalf("%v\n%s", err, &output)
	}
}

// Tmpfs mounts an empty file system on dir, with options such as "size=1m".
func Tmpfs(t *testing.T, dir, options string) { mount(t, "tmpfs", dir, "tmpfs", 0, options) }

// Bind mounts the directory from on dir.
func Bind(t *testing.T, from, dir string) { mount(t, from, dir, "", syscall.MS_BIND, "") }

func mount(t *testing.T, source, dir, format string, flags uintptr, options string) {
	t.Helper()
	if os.Getenv(insideVariable) == "" {
		t.Fatal("mount only inside AsRoot")
	}
	if err := syscall.Mount(source, dir, format, flags, options); err != nil {
		t.Skipf("cannot mount: %v", err)
	}
	t.Cleanup(func() { _ = syscall.Unmount(dir, syscall.MNT_DETACH) })
}

// Unmount detaches what is mounted on dir.
func Unmount(t *testing.T, dir string) {
	t.Helper()
	if err := syscall.Unmount(dir, syscall.MNT_DETACH); err != nil {
		t.Fatal(err)
	}
}
