package main

import (
	"fmt"
	"io"
	"os"

	"github.com/urfave/cli/v2"
	"golang.org/x/term"

	"peersearch/internal/key"
	"peersearch/internal/terminal"
)

func (con *console) keyCommand() *cli.Command {
	return &cli.Command{
		Name:        "key",
		Usage:       "print or store the cluster key",
		Description: "Whoever has the key can join the cluster and read every document. The first\n\"peer serve\" makes it.",
		UsageText:   "peer key\npeer key | ssh laptop peer key set",
		Flags:       []cli.Flag{switchFlag("json", "print JSON"), keyFileFlag()},
		Action:      con.printKey,
		Subcommands: []*cli.Command{{
			Name:      "set",
			Usage:     "store the key that is read from standard input",
			UsageText: "peer key set\npeer key set --force < new-key.txt",
			Flags:     []cli.Flag{switchFlag("force", "replace a different key"), switchFlag("json", "print JSON"), keyFileFlag()},
			Action:    con.setKey,
		}},
	}
}

func (con *console) printKey(c *cli.Context) error {
	file, _ := keySource(c)
	clusterKey, source, err := key.Load(file)
	if err != nil {
		return err
	}
	con.err.Line(dim("The key is in " + source + ". Whoever has it can read every document."))
	return con.printValue(c, "key", clusterKey.Text())
}

func (con *console) setKey(c *cli.Context) error {
	text, err := con.readSecret("Paste the output of \"peer key\": ")
	if err != nil {
		return err
	}
	clusterKey, err := key.Parse(string(text))
	if err != nil {
		return err
	}
	path, err := key.Store(c.String("key-file"), clusterKey, c.Bool("force"))
	if err != nil {
		return err
	}
	con.err.Line(plain("The key is in " + path + "."))
	if os.Getenv(key.Env) != "" {
		con.err.Line(warn(key.Env + " is set, and is used instead until you unset it."))
	}
	if c.Bool("json") {
		return con.printValue(c, "file", path)
	}
	return nil
}

func (con *console) readSecret(prompt string) ([]byte, error) {
	if !terminal.IsTerminal(con.in) {
		return io.ReadAll(io.LimitReader(con.in, 64<<10))
	}
	fmt.Fprint(con.err, prompt)
	defer con.err.Line()
	return term.ReadPassword(int(con.in.Fd()))
}
