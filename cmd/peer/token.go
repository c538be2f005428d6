package main

import (
	"cmp"
	"strings"
	"time"

	"github.com/pkg/browser"
	"github.com/urfave/cli/v2"

	"peersearch/peer"
)

func (con *console) tokenCommand() *cli.Command {
	groups := listFlag("group", "a `GROUP` that the token sees; without any, it sees all")
	groups.EnvVars = variable("token-group")
	return &cli.Command{
		Name:        "token",
		Usage:       "print or manage search-only tokens for the web page and the API",
		Description: "Alone, it prints the token that sees every group. A token searches and reads;\nit cannot join the cluster or change anything.",
		UsageText: `curl -H "Authorization: Bearer $(peer token)" 'http://127.0.0.1:3552/api/search?q=lease'
peer token new reception --group public
peer token revoke reception`,
		Flags: clientFlags(),
		Action: withClient(func(c *cli.Context, client *peer.Client) error {
			secret, err := client.Token(c.Context)
			if err != nil {
				return err
			}
			return con.printValue(c, "token", secret)
		}),
		Subcommands: []*cli.Command{{
			Name:      "new",
			Usage:     "make a named token, which can be limited to groups and revoked",
			ArgsUsage: "NAME",
			UsageText: "peer token new reception --group public --group handbook",
			Flags:     clientFlags(groups),
			Action:    withClient(con.newToken),
		}, {
			Name:      "list",
			Usage:     "list the named tokens",
			UsageText: "peer token list --json",
			Flags:     clientFlags(),
			Action:    withClient(con.listTokens),
		}, {
			Name:      "revoke",
			Usage:     "end a named token on every peer",
			ArgsUsage: "NAME",
			UsageText: "peer token revoke reception",
			Flags:     clientFlags(),
			Action:    withClient(con.revokeToken),
		}},
	}
}

// printValue prints one value bare, or as a JSON object's only field.
func (con *console) printValue(c *cli.Context, field, value string) error {
	if c.Bool("json") {
		return con.out.JSON(map[string]string{field: value})
	}
	con.out.Line(plain(value))
	return nil
}

func visibleGroups(token peer.Token) string {
	return cmp.Or(strings.Join(token.Groups, ", "), "all groups")
}

func (con *console) newToken(c *cli.Context, client *peer.Client) error {
	name, err := operand(c)
	if err != nil {
		return err
	}
	token, err := client.NewToken(c.Context, name, c.StringSlice("group"))
	if err != nil {
		return err
	}
	if c.Bool("json") {
		return con.out.JSON(token)
	}
	con.err.Line(plain("Token " + token.Name + " sees " + visibleGroups(token) + ". It is shown only this once."))
	con.out.Line(plain(token.Secret))
	return nil
}

func (con *console) listTokens(c *cli.Context, client *peer.Client) error {
	tokens, err := client.Tokens(c.Context)
	if err != nil {
		return err
	}
	if c.Bool("json") {
		return con.out.JSON(append([]peer.Token{}, tokens...))
	}
	rows := []row{heading("NAME", "SEES", "CREATED")}
	for _, token := range tokens {
		rows = append(rows, row{plain(token.Name), plain(visibleGroups(token)), plain(token.Created.Local().Format(time.DateTime))})
	}
	con.out.Table("", rows)
	return nil
}

func (con *console) revokeToken(c *cli.Context, client *peer.Client) error {
	name, err := operand(c)
	if err != nil {
		return err
	}
	if err := client.RevokeToken(c.Context, name); err != nil {
		return err
	}
	if c.Bool("json") {
		return con.printValue(c, "revoked", name)
	}
	con.out.Line(plain("Revoked " + name + "."))
	return nil
}

func (con *console) openCommand() *cli.Command {
	return &cli.Command{
		Name:      "open",
		Usage:     "open the web page in a browser, signed in by a single-use code",
		UsageText: "peer open\npeer open --print --peer office:2552",
		Flags:     clientFlags(switchFlag("print", "print the link instead")),
		Action: withClient(func(c *cli.Context, client *peer.Client) error {
			link, err := client.SignInURL(c.Context)
			if err != nil {
				return err
			}
			if !c.Bool("print") && !c.Bool("json") {
				browser.Stdout, browser.Stderr = nil, nil
				if browser.OpenURL(link) == nil {
					return nil
				}
				con.err.Printf("No browser could be started. Open this link, which works once:")
			}
			return con.printValue(c, "url", link)
		}),
	}
}
