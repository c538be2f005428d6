package main

import (
	"errors"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"peersearch/internal/terminal"
	"peersearch/peer"
	"peersearch/search"
)

func (con *console) showCommand() *cli.Command {
	return &cli.Command{
		Name:        "show",
		Usage:       "print the whole text of a hit",
		ArgsUsage:   "ID",
		Description: "The text comes from any live member of the hit's group. Control characters are\nspelled out, unless the output goes straight to a file.",
		UsageText:   "peer show 3f9c0a7be41d52c68e0b7a19d4c25f83 | less",
		Flags:       clientFlags(),
		Action: withClient(func(c *cli.Context, client *peer.Client) error {
			id, err := operand(c)
			if err != nil {
				return err
			}
			if err = con.show(c, client, id); errors.Is(err, search.ErrUnavailable) {
				con.err.Printf("peer: %v", err)
				return exitCode(exitIncomplete)
			}
			return err
		}),
	}
}

func (con *console) show(c *cli.Context, client *peer.Client, id string) error {
	switch {
	case c.Bool("json"):
		document, err := wholeDocument(c, client, id)
		if err != nil {
			return err
		}
		return con.out.JSON(document)
	case con.out.IsRegularFile():
		return client.WriteText(c.Context, id, con.out)
	}
	text := &terminal.TextWriter{To: con.out}
	return errors.Join(client.WriteText(c.Context, id, text), text.Flush())
}

// wholeDocument joins a document's windows into one.
func wholeDocument(c *cli.Context, client *peer.Client, id string) (*search.Document, error) {
	var whole search.Document
	var text strings.Builder
	pages := []search.Page{}
	err := client.EachWindow(c.Context, id, func(window *search.Document) error {
		text.WriteString(window.Text)
		whole, pages = *window, append(pages, window.Pages...)
		return nil
	})
	whole.Offset, whole.Text, whole.Pages = 0, text.String(), slices.Compact(pages)
	return &whole, err
}
