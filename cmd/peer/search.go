package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"

	"peersearch/index/query"
	"peersearch/search"
)

func (con *console) searchCommand() *cli.Command {
	request := search.Request{Limit: search.DefaultLimit}
	return &cli.Command{
		Name:      "search",
		Usage:     "search the whole cluster",
		ArgsUsage: "ARG...",
		Description: `An argument with spaces is one phrase. Only -h and --name forms are flags, so
-word leaves out a word; "--" ends the flags. For brackets, ~N and your own
quotes, give the whole query to --query.`,
		UsageText: `peer search late fee                       # both words
peer search "force majeure" 2024 -draft    # a phrase, a word, not a word
peer search 'indemn*' ext:pdf after:2024-01-31
peer search --query '"late fee"~3 (lease OR rent) path:2024/'
peer search invoice --files --null | xargs -0 ls -l`,
		Flags: clientFlags(
			textFlag("query", "the query as one `TEXT`, passed on untouched"),
			numberFlag("limit", "show at most `N` hits; 0 is all (default: 10, or all with --files)", &request.Limit),
			numberFlag("offset", "skip the first `N` hits", &request.Offset),
			switchFlag("count", "print only the number of hits"),
			switchFlag("files", `print only each hit's absolute path, after "node:" when it is on another peer`),
			switchFlag("null", "as --files, but end each path with a NUL byte"),
			switchFlag("stem", "let unquoted words match their other forms"),
			timeoutFlag("the longest `TIME` that one member is waited for (default: the peer's setting)", &request.Timeout),
		),
		Action: func(c *cli.Context) error { return con.search(c, request) },
	}
}

func (con *console) search(c *cli.Context, request search.Request) (err error) {
	files := c.Bool("files") || c.Bool("null")
	request.Stem, request.CountOnly, request.NoSnippets = c.Bool("stem"), c.Bool("count"), files
	if files && !c.IsSet("limit") {
		request.Limit = 0
	}
	if request.Query, err = con.queryText(c); err != nil {
		return err
	}
	// Parsing here too reports a typing mistake without a peer.
	if _, err := query.Parse(request.Query, query.Options{Stem: request.Stem}); err != nil {
		return con.explainQuery(request.Query, err)
	}
	client, err := dial(c)
	if err != nil {
		return err
	}
	defer client.Close()
	result, err := client.Search(c.Context, request)
	if err != nil {
		return con.explainQuery(request.Query, err)
	}

	switch {
	case c.Bool("json"):
		err = con.out.JSON(result)
	case request.CountOnly:
		con.out.Printf("%d", result.Total)
	case files:
		printFiles(con.out, result.Hits, c.Bool("null"))
	default:
		printHits(con.out, result, request.Offset)
	}
	if err := errors.Join(err, con.out.Flush()); err != nil {
		return err
	}
	return con.judge(result)
}

func (con *console) queryText(c *cli.Context) (string, error) {
	switch {
	case c.IsSet("query") && c.NArg() > 0:
		return "", fmt.Errorf("give the query as arguments or with --query, not both; %q is outside --query", c.Args().First())
	case c.IsSet("query"):
		return c.String("query"), nil
	case c.NArg() == 0:
		return "", errors.New(`say what to search for, as in: peer search "late fee" 2024`)
	}
	text, looksLikeExpression := query.FromArgs(c.Args().Slice())
	if looksLikeExpression {
		con.err.Line(dim("Hint: an argument with spaces is one phrase. For an expression, use --query " + shellWord(strings.Join(c.Args().Slice(), " "))))
	}
	return text, nil
}

// explainQuery points at the place of a malformed query, and passes other errors on.
func (con *console) explainQuery(text string, err error) error {
	malformed, ok := errors.AsType[*query.Error](err)
	if !ok {
		return err
	}
	con.err.Line(plain("peer: malformed query: " + malformed.Message))
	con.err.PointAt(text, malformed.Offset)
	return exitCode(exitError)
}

// judge says what an answer lacks, and picks the exit code.
func (con *console) judge(result *search.Result) error {
	if result.Total == 0 {
		if result.Suggestion != "" {
			con.err.Line(plain("Did you mean: "), bold(result.Suggestion))
		}
		for _, warning := range result.Warnings {
			con.err.Line(warn("Note: "), plain(warning))
		}
	}
	switch {
	case !result.Complete:
		printMissing(con.err, "The answer is incomplete. Missing:", result.Missing)
		return exitCode(exitIncomplete)
	case result.Total == 0:
		return exitCode(exitNoHits)
	}
	return nil
}
