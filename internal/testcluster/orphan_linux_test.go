package testcluster

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"testing"

	"peersearch/internal/await"
)

func TestPeersDieWithTheirParent(t *testing.T) {
	const parentVariable = "TESTCLUSTER_ACT_AS_PARENT"
	if os.Getenv(parentVariable) != "" {
		fmt.Println(ForTest(t).Serve("orphan").Addr)
		_, _ = io.ReadAll(os.Stdin) // until it is killed
		return
	}
	parent := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	binary, err := Binary()
	must(t, err)
	parent.Env = append(os.Environ(), parentVariable+"=1", "TESTCLUSTER_BINARY="+binary, "TMPDIR="+t.TempDir())
	_, err = parent.StdinPipe()
	must(t, err)
	out, err := parent.StdoutPipe()
	must(t, err)
	must(t, parent.Start())
	var port int
	_, err = fmt.Fscanf(bufio.NewReader(out), "127.0.0.1:%d", &port)
	wasListening := listening(port)
	must(t, parent.Process.Kill())
	_ = parent.Wait() // reports the kill
	if err != nil || !wasListening {
		t.Fatalf("the peer did not start: %v", err)
	}
	await.Until(t, "the orphan to die", func() bool { return !listening(port) })
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
