package main

import (
	"errors"
	"os"
	"time"

	"github.com/urfave/cli/v2"

	"peersearch/internal/chaos"
	"peersearch/internal/testcluster"
)

func chaosCommand() *cli.Command {
	options := chaos.Options{Window: chaos.Window, Log: os.Stderr}
	return &cli.Command{
		Name:  "chaos",
		Usage: "check every answer of a cluster under faults; see docs/reliability.md",
		Flags: []cli.Flag{
			&cli.Uint64Flag{Name: "seed", Value: 1, Destination: &options.Seed, Usage: "draw the faults, edits and queries with this seed"},
			&cli.IntFlag{Name: "faults", Value: 200, Destination: &options.Faults, Usage: "go on for at least this many faults"},
			&cli.IntFlag{Name: "queries", Value: 1_000_000, Destination: &options.Queries, Usage: "go on for at least this many queries"},
			&cli.DurationFlag{Name: "hold", Value: 6 * time.Second, Destination: &options.Hold, Usage: "the longest that a fault lasts"},
			&cli.StringSliceFlag{Name: "only", Usage: "use only the fault with this `NAME` (repeats)"},
			&cli.BoolFlag{Name: "loopback", Usage: "make no namespaces, and leave out the faults of network and disk"},
			&cli.StringFlag{Name: "logs", Destination: &options.PeerLogs, Usage: "keep the peers' logs in `FOLDER`"},
		},
		Action: func(c *cli.Context) error {
			options.Only = c.StringSlice("only")
			if options.Binary, options.LAN = chaos.Isolated(); !options.LAN && !c.Bool("loopback") {
				binary, err := testcluster.Binary()
				if err != nil {
					return err
				}
				return chaos.Isolate(c.Context, binary)
			}
			report, err := chaos.Run(c.Context, options)
			if report.Queries() > 0 {
				report.Print(os.Stdout)
			}
			return errors.Join(err, report.Err())
		},
	}
}
