package main

import (
	"bufio"
	"errors"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"peersearch/internal/terminal"
	"peersearch/peer"
)

func (con *console) forgetCommand() *cli.Command {
	return &cli.Command{
		Name:        "forget",
		Usage:       "retire a stopped peer, with the documents that only its folders held",
		ArgsUsage:   "NAME",
		Description: "It says what will go, and asks. A live peer is refused. No file is touched.",
		UsageText:   "peer forget old-laptop",
		Flags:       clientFlags(switchFlag("yes", "do not ask")),
		Action:      withClient(con.forget),
	}
}

func (con *console) forget(c *cli.Context, client *peer.Client) error {
	name, err := operand(c)
	if err != nil {
		return err
	}
	if !c.Bool("yes") {
		preview, err := client.Forget(c.Context, name, false)
		if err != nil {
			return err
		}
		printLosses(con.err, "Forgetting "+preview.Name+" will remove", preview.Losses)
		if !con.confirm("Forget it on every peer?") {
			return errors.New("nothing was forgotten; answer y, or pass --yes")
		}
	}
	done, err := client.Forget(c.Context, name, true)
	if err != nil {
		return err
	}
	if c.Bool("json") {
		return con.out.JSON(done)
	}
	printLosses(con.out, "Forgot "+done.Name+", which removed", done.Losses)
	return nil
}

func printLosses(to *terminal.Stream, title string, losses []peer.Loss) {
	if len(losses) == 0 {
		to.Line(plain(title + " no documents."))
		return
	}
	to.Line(plain(title + ":"))
	for _, loss := range losses {
		text := count(loss.Documents, "document") + " from group " + sliceName(loss.Group, loss.Shard)
		if !loss.Exact {
			text = "up to " + text
		}
		if loss.LastMember {
			text += ", which has no other member"
		}
		to.Line(plain("  " + text))
	}
}

// confirm takes anything but yes, and the end of the input, for no.
func (con *console) confirm(question string) bool {
	fmt.Fprint(con.err, question, " [y/N] ")
	answer, err := bufio.NewReader(con.in).ReadString('\n')
	if err != nil || !terminal.IsTerminal(con.in) {
		con.err.Line()
	}
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes"
}
