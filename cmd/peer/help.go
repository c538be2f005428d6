package main

import (
	"fmt"
	"strings"

	"github.com/urfave/cli/v2"
)

const appHelp = `peer: {{.Usage}}

Usage:
  peer COMMAND [FLAG]... [ARGUMENT]...

Commands:{{range .VisibleCommands}}
  {{.Name}}{{"\t"}}{{.Usage}}{{end}}

Examples:
{{indent 2 .Description}}

"peer COMMAND --help" explains a command, and "peer --version" prints the version.
Exit codes: 0 done, 1 no hits, 2 error, 3 the answer is incomplete.
`

const commandHelp = `{{.HelpName}}: {{.Usage}}

Usage:
  {{.HelpName}}{{if .VisibleCommands}} [COMMAND]{{end}} [FLAG]...{{with .ArgsUsage}} {{.}}{{end}}
{{with .Description}}
{{.}}
{{end}}{{with .VisibleCommands}}
Commands:{{range .}}
  {{.Name}} {{.ArgsUsage}}{{"\t"}}{{.Usage}}{{end}}
{{end}}{{with .UsageText}}
Examples:
{{indent 2 .}}
{{end}}
Flags:
{{range .VisibleFlags}}  {{.}}
{{end}}`

// useHelpStyle sets how help reads. A command's UsageText holds its examples.
func useHelpStyle() {
	cli.AppHelpTemplate, cli.CommandHelpTemplate, cli.SubcommandHelpTemplate = appHelp, commandHelp, commandHelp
	cli.FlagStringer = describeFlag
	cli.VersionPrinter = func(c *cli.Context) { fmt.Fprintln(c.App.Writer, "peer", c.App.Version) }
}

func describeFlag(flag cli.Flag) string {
	documented := flag.(cli.DocGenerationFlag)
	head := "--" + flag.Names()[0]
	if parts := strings.Split(documented.GetUsage(), "`"); len(parts) == 3 {
		head += " " + parts[1]
	}
	for _, name := range documented.GetEnvVars() {
		head = fmt.Sprintf("%-26s $%s", head, name)
	}
	const indent, width = "\n      ", 72
	column := width
	for word := range strings.FieldsSeq(strings.ReplaceAll(documented.GetUsage(), "`", "")) {
		if column += 1 + len(word); column > width {
			head, column = head+indent+word, len(word)
		} else {
			head += " " + word
		}
	}
	return head
}
