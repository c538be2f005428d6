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
	var text strings.Builder
	pages := []search.Page{}
	for request := (search.DocumentRequest{ID: id, Length: search.MaxWindow}); ; {
		window, err := client.Show(c.Context, request)
		if err != nil {
			return nil, err
		}
		text.WriteString(window.Text)
		pages = append(pages, window.Pages...)
		if request.Offset = window.End; window.End >= window.Size {
			window.Offset, window.Text, window.Pages = 0, text.String(), slices.Compact(pages)
			return window, nil
		}
	}
}
