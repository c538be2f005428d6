// Command demo shows a three-peer cluster on loopback answering a phrase
// search, before and after one peer is killed. Its argument is the peer binary.
package main

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"peersearch/internal/testcluster"
)

//go:embed texts
var texts embed.FS

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: demo PEER-BINARY")
		os.Exit(2)
	}
	if err := run(os.Args[1], os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "demo:", err)
		os.Exit(1)
	}
}

func run(binary string, out io.Writer) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	cluster, err := testcluster.New(testcluster.Options{Binary: binary})
	if err != nil {
		return err
	}
	done := make(chan error, 1)
	go func() { done <- play(cluster, out) }()
	select {
	case err = <-done:
	case <-ctx.Done():
		err = errors.New("interrupted")
	}
	return errors.Join(err, cluster.Close())
}

func play(cluster *testcluster.Cluster, out io.Writer) error {
	if err := os.CopyFS(cluster.Root, texts); err != nil {
		return err
	}
	folder := func(name string) string { return filepath.Join(cluster.Root, "texts", name) }
	serve := func(name string, flags ...string) (*testcluster.Peer, error) {
		fmt.Fprintf(out, "%s$ peer serve %s\n", name, strings.Join(flags, " "))
		return cluster.Start(name, flags...)
	}

	fmt.Fprint(out, "# Three peers: two with folders, and a spare that copies the group \"legal\".\n\n")
	office, err := serve("office", "--dir", folder("legal"), "--group", "legal")
	if err != nil {
		return err
	}
	laptop, err := serve("laptop", "--dir", folder("notes"), "--join", office.Addr)
	if err != nil {
		return err
	}
	spare, err := serve("spare", "--group", "legal", "--join", office.Addr)
	if err != nil {
		return err
	}
	if err := testcluster.WaitReady(office, laptop, spare); err != nil {
		return err
	}

	ask := func(shown string, args ...string) error {
		fmt.Fprintf(out, "\nlaptop$ peer %s\n", shown)
		cmd := laptop.Command(args...)
		cmd.Stdout, cmd.Stderr = out, out
		return cmd.Run()
	}
	search := func() error { return ask(`search "late fee"`, "search", "late fee") }
	if err := errors.Join(ask("members", "members"), search()); err != nil {
		return err
	}
	fmt.Fprint(out, "\n# The same search, straight after kill -9 of office. The spare answers for it.\n")
	office.Kill()
	if err := search(); err != nil {
		return err
	}
	fmt.Fprint(out, "\n# Now try a folder of your own: bin/peer serve --dir FOLDER\n")
	return nil
}
