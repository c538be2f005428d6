package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/docker/go-units"
	"github.com/urfave/cli/v2"

	"peersearch/internal/key"
	"peersearch/peer"
)

func (con *console) serveCommand() *cli.Command {
	var timeout time.Duration
	return &cli.Command{
		Name:  "serve",
		Usage: "run a peer: index folders, hold replicas and answer queries",
		Description: `A restart with no flags carries on as before. A flag that is given replaces what
was remembered, and an empty one, such as --exclude "", clears it.`,
		UsageText: `peer serve --dir ~/contracts --group legal --bind 0.0.0.0
peer serve --dir ~/notes --join office:2552
peer serve --group legal --join office:2552        # no folder: a replica
peer serve --dir b --bind 127.0.0.1:2553 --join 127.0.0.1:2552`,
		Flags: []cli.Flag{
			listFlag("dir", "a `FOLDER` to index, recursively, and keep current; it is never written to"),
			listFlag("join", "the `HOST:PORT` of any live member, retried until one answers"),
			textFlag("group", "members of the group with this `NAME` hold the same documents (default: the peer's name, if it has a folder)"),
			listFlag("replicate", "also hold a replica of this `GROUP`"),
			textFlag("shard", "index only slice `I/N` of the folders, counting from 1; needs --group"),
			textFlag("name", "this peer's unique `NAME` (default: the host name, plus -PORT off the default port)"),
			textFlag("bind", "the `HOST[:PORT]` for gossip, peers and commands (default: "+peer.DefaultAddr+", or the local address that reaches --join)"),
			textFlag("advertise", "the `HOST[:PORT]` that others dial, if it is not the bound one"),
			textFlag("http", `the `+"`HOST:PORT`"+` of the web page and API, or "off"; TLS off loopback (default: 127.0.0.1, the bind port + 1000)`),
			textFlag("tls-cert", "the web page's certificate `FILE` (default: self-signed)"),
			textFlag("tls-key", "the `FILE` with that certificate's private key"),
			textFlag("data-dir", "the `FOLDER` for text, index and settings (default: one for each port, in your state directory)"),
			switchFlag("temp", "use a throwaway data directory; the cluster forgets the peer when it exits"),
			keyFileFlag(),
			timeoutFlag("the longest `TIME` that one member is waited for (default: "+peer.DefaultTimeout.String()+")", &timeout),
			listFlag("exclude", "leave out files and folders that match this `GLOB`"),
			switchFlag("hidden", "also index dot files and folders"),
			listFlag("display-path", "a `FROM=TO` rule that shows locations as colleagues reach them"),
			textFlag("max-file-size", "skip and list files above this `SIZE` (default: 256MB)"),
			textFlag("log-level", "log from this `LEVEL` up: debug, info, warn or error (default: warn)"),
		},
		Action: func(c *cli.Context) error {
			config, err := con.serveConfig(c)
			if err != nil {
				return err
			}
			config.Timeout = timeout
			return con.serve(c.Context, config)
		},
	}
}

func (con *console) serveConfig(c *cli.Context) (peer.Config, error) {
	list := func(name string) []string {
		if !c.IsSet(name) {
			return nil
		}
		return c.StringSlice(name)
	}
	config := peer.Config{
		Dirs:         list("dir"),
		Group:        given(c, "group", c.String),
		Shard:        given(c, "shard", c.String),
		Replicate:    list("replicate"),
		Name:         c.String("name"),
		Bind:         c.String("bind"),
		Advertise:    given(c, "advertise", c.String),
		HTTP:         c.String("http"),
		TLSCert:      given(c, "tls-cert", c.String),
		TLSKey:       given(c, "tls-key", c.String),
		DataDir:      c.String("data-dir"),
		Temp:         c.Bool("temp"),
		Exclude:      list("exclude"),
		Hidden:       given(c, "hidden", c.Bool),
		DisplayPaths: list("display-path"),
		Notify:       func(message string) { con.err.Printf("%s", message) },
	}
	for _, addresses := range list("join") {
		config.Join = append(config.Join, strings.Split(strings.ReplaceAll(addresses, " ", ""), ",")...)
	}
	config.KeyFile, config.Key = keySource(c)
	if size := c.String("max-file-size"); size != "" {
		var err error
		if config.MaxFileSize, err = units.RAMInBytes(size); err != nil || config.MaxFileSize <= 0 {
			return config, fmt.Errorf("--max-file-size %q is not a size above 0, such as 500KB, 256MB or 1GB", size)
		}
	}
	level := slog.LevelWarn
	if name := c.String("log-level"); name != "" && level.UnmarshalText([]byte(name)) != nil {
		return config, fmt.Errorf("--log-level %q is not debug, info, warn or error", name)
	}
	config.Logger = slog.New(slog.NewTextHandler(con.err, &slog.HandlerOptions{Level: level}))
	return config, nil
}

func (con *console) serve(ctx context.Context, config peer.Config) error {
	ctx, restoreSignals := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer restoreSignals()
	node, err := peer.Start(ctx, config)
	if err != nil {
		if ctx.Err() != nil && errors.Is(err, context.Canceled) {
			return nil
		}
		return err
	}
	con.printWelcome(node)
	err = con.attend(ctx, node)
	restoreSignals() // a second signal ends the process at once
	con.err.Flush()
	return errors.Join(err, node.Close())
}

// attend shows the node's progress until it is first idle, and returns when it is told to stop or fails.
func (con *console) attend(ctx context.Context, node *peer.Node) error {
	ticker := time.NewTicker(200 * time.Millisecond)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case err := <-node.Failed():
			return err
		case <-ticker.C:
			status := node.Status()
			if what, progress := statusPending(status); what != "" {
				con.err.Progress("Waiting for "+what, progress.Done, progress.Total)
				continue
			}
			ticker.Stop()
			summary := "Ready, with " + count(status.Documents, "document") + "."
			if len(status.Skipped) > 0 {
				summary += " Skipped " + count(len(status.Skipped), "file") + "; see peer status."
			}
			con.err.Line(good(summary))
		}
	}
}

func (con *console) printWelcome(node *peer.Node) {
	con.err.Line(bold(node.Name()), plain(" is listening on "), bold(node.Addr()))
	rows := append(settings(node.Status()), row{dim("Key"), plain(cmp.Or(node.KeyFile(), "from "+key.Env))})
	if fingerprint := node.Fingerprint(); fingerprint != "" {
		rows = append(rows, row{dim("Certificate"), plain("SHA-256 " + fingerprint)})
	}
	con.err.Table("  ", rows)

	join := "peer serve --dir FOLDER --join " + shellWord(node.Addr())
	keyFlag := ""
	if usual, _ := key.DefaultFile(); node.KeyFile() != "" && node.KeyFile() != usual {
		keyFlag = " --key-file " + shellWord(node.KeyFile())
	}
	if addr, err := netip.ParseAddrPort(node.Addr()); err == nil && addr.Addr().IsLoopback() {
		next := netip.AddrPortFrom(addr.Addr(), addr.Port()+1)
		con.err.Printf("To join it from this machine (others need it started with --bind 0.0.0.0):")
		con.err.Line(bold("  " + join + " --bind " + shellWord(next.String()) + keyFlag))
		return
	}
	con.err.Line(plain(`To join it from another machine, take the output of "peer key` + keyFlag + `" there, and run:`))
	con.err.Line(bold("  peer key set"))
	con.err.Line(bold("  " + join))
}
