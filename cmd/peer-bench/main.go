// Command peer-bench runs the benchmark that docs/performance.md describes.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/urfave/cli/v2"

	"peersearch/internal/bench"
	"peersearch/internal/extract"
)

func main() {
	extract.RunWorkerIfAsked()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	// The first signal ends the run tidily, and a second one at once.
	context.AfterFunc(ctx, stop)
	if err := app().RunContext(ctx, os.Args); err != nil {
		fmt.Fprintln(os.Stderr, "peer-bench:", err)
		os.Exit(1)
	}
}

func app() *cli.App {
	commands := []*cli.Command{partsCommand("all", "every part below but soak, in turn", bench.Parts()...)}
	for _, part := range append(bench.Parts(), bench.Soak()) {
		commands = append(commands, partsCommand(part.Name, part.About, part))
	}
	return &cli.App{
		Name:     "peer-bench",
		Usage:    "measure peer beside other search engines",
		Commands: append(commands, engineCommand(), chaosCommand()),
	}
}

func partsCommand(name, usage string, parts ...bench.Part) *cli.Command {
	options := bench.Options{Out: os.Stdout, Log: os.Stderr}
	return &cli.Command{
		Name:  name,
		Usage: usage,
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "dir", Value: ".bench", EnvVars: []string{"PEER_BENCH_DIR"}, Destination: &options.Dir,
				Usage: "keep corpora, rivals and their indexes in `FOLDER`"},
			&cli.IntFlag{Name: "seed", Value: 2, Destination: &options.Seed, Usage: "draw the queries with this seed; 1 is for tuning"},
			&cli.BoolFlag{Name: "small", Destination: &options.Small, Usage: "use small inputs, to check that the benchmark works"},
			&cli.BoolFlag{Name: "alone", Destination: &options.Alone, Usage: "leave out the rivals"},
		},
		Action: func(c *cli.Context) error {
			if c.Args().Present() {
				return fmt.Errorf("%s takes no arguments", name)
			}
			return bench.Run(c.Context, options, parts...)
		},
	}
}

func engineCommand() *cli.Command {
	var options bench.EngineOptions
	return &cli.Command{
		Name:      "engine",
		Usage:     "time the index alone, and print the table that the rivals' drivers print",
		ArgsUsage: "CORPUS.jsonl QUERIES.tsv",
		Flags: []cli.Flag{
			&cli.StringFlag{Name: "keep", Destination: &options.IndexDir, Usage: "keep the index in `FOLDER` for the next run"},
			&cli.BoolFlag{Name: "served", Destination: &options.Served, Usage: "edit the index first, so that it has several segments and some deletes"},
			&cli.StringFlag{Name: "class", Destination: &options.Class, Usage: "time only this class of query"},
			&cli.StringFlag{Name: "mode", Destination: &options.Mode, Usage: "time only top10, count or top10+count"},
			&cli.IntFlag{Name: "rounds", Value: 15, Destination: &options.Rounds, Usage: "the most rounds; raise it for a profile"},
			&cli.StringFlag{Name: "profile", Destination: &options.Profile, Usage: "write a CPU profile of the queries to `FILE`"},
			&cli.StringFlag{Name: "build-profile", Destination: &options.BuildProfile, Usage: "write a CPU profile of the build to `FILE`"},
		},
		Action: func(c *cli.Context) error {
			if c.NArg() != 2 {
				return errors.New("usage: peer-bench engine [FLAGS] CORPUS.jsonl QUERIES.tsv")
			}
			options.Corpus, options.Queries = c.Args().Get(0), c.Args().Get(1)
			return bench.Engine(c.Context, os.Stdout, options)
		},
	}
}
