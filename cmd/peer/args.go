package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
	"github.com/xrash/smetrics"
)

// commandLine is the arguments, sorted by kind.
type commandLine struct {
	path     []string     // the command and its subcommand
	command  *cli.Command // the last of path; nil if there is none
	flags    []string     // each as --name or --name=value
	operands []string
	help     bool
	// unfinished names a last flag that lacks its value.
	unfinished string
}

// arrange orders arguments as the cli package needs them, since it stops
// reading flags at the first operand: command, flags, "--", operands.
func arrange(commands []*cli.Command, args []string) ([]string, error) {
	if len(args) > 0 && args[0] == "help" {
		args = slices.Concat(args[1:], []string{"--help"})
	}
	line := split(commands, args)
	switch {
	case line.command == nil && len(line.operands) > 0:
		return nil, unknown("command", line.operands[0], names(commands), nil)
	case line.help:
		return append(line.path, "--help"), nil
	case line.unfinished != "":
		return nil, fmt.Errorf("--%s needs a value%s", line.unfinished, seeHelp(line.path))
	case line.command == nil:
		return line.flags, nil
	}
	known := flagNames(line.command)
	for _, flag := range line.flags {
		if name, _, _ := strings.Cut(flag, "="); !slices.Contains(known, name) {
			return nil, unknown("flag", name, known, line.path)
		}
	}
	if len(line.operands) > 0 && line.command.ArgsUsage == "" {
		if len(line.command.Subcommands) > 0 {
			return nil, unknown("command", line.operands[0], names(line.command.Subcommands), line.path)
		}
		return nil, fmt.Errorf("%s takes only flags, but got %q%s", strings.Join(line.path, " "), line.operands[0], seeHelp(line.path))
	}
	return slices.Concat(line.path, line.flags, []string{"--"}, line.operands), nil
}

func split(commands []*cli.Command, args []string) commandLine {
	var line commandLine
	scope := commands // where flags are looked up; before the command is known, in all of them
	for i := 0; i < len(args); i++ {
		arg := args[i]
		switch {
		case arg == "--":
			line.operands = append(line.operands, args[i+1:]...)
			return line
		case arg == "-h" || arg == "--help":
			line.help = true
		case line.isFlag(arg):
			name := strings.TrimLeft(arg, "-")
			if takesValue(scope, name) {
				if i++; i == len(args) {
					line.unfinished = name
					return line
				}
				name += "=" + args[i]
			}
			line.flags = append(line.flags, "--"+name)
		default:
			at := slices.Index(names(commands), arg)
			if at < 0 || len(line.operands) > 0 {
				line.operands = append(line.operands, arg)
				continue
			}
			line.path, line.command = append(line.path, arg), commands[at]
			scope, commands = commands[at:at+1], line.command.Subcommands
		}
	}
	return line
}

// isFlag leaves -word to the query in a search.
func (line *commandLine) isFlag(arg string) bool {
	if line.command != nil && line.command.Name == "search" {
		return strings.HasPrefix(arg, "--")
	}
	return len(arg) > 1 && arg[0] == '-'
}

func takesValue(commands []*cli.Command, name string) bool {
	for _, command := range commands {
		for _, flag := range command.Flags {
			if flag.Names()[0] == name {
				_, isBool := flag.(*cli.BoolFlag)
				return !isBool
			}
		}
		if takesValue(command.Subcommands, name) {
			return true
		}
	}
	return false
}

func names(commands []*cli.Command) []string {
	list := make([]string, len(commands))
	for i, command := range commands {
		list[i] = command.Name
	}
	return list
}

func flagNames(command *cli.Command) []string {
	list := make([]string, len(command.Flags))
	for i, flag := range command.Flags {
		list[i] = "--" + flag.Names()[0]
	}
	return list
}

func unknown(kind, name string, known, path []string) error {
	const mostEdits = 2
	guess, best := "", mostEdits+1
	for _, candidate := range known {
		if edits := smetrics.WagnerFischer(name, candidate, 1, 1, 1); edits < best {
			guess, best = fmt.Sprintf(" (did you mean %s?)", candidate), edits
		}
	}
	return fmt.Errorf("unknown %s %q%s%s", kind, name, guess, seeHelp(path))
}

func seeHelp(path []string) string {
	return "; see " + strings.Join(slices.Concat([]string{"peer"}, path, []string{"--help"}), " ")
}

// operand returns the one argument of a command that needs exactly one.
func operand(c *cli.Context) (string, error) {
	if c.NArg() != 1 {
		return "", fmt.Errorf("expected one %s, but got %d arguments; see %s --help", c.Command.ArgsUsage, c.NArg(), c.Command.HelpName)
	}
	return c.Args().First(), nil
}

// adopt turns off the habits of the cli package that break scripts: "help" as
// a hidden operand, and usage errors on standard output.
func adopt(commands []*cli.Command) {
	for _, command := range commands {
		command.HideHelpCommand = true
		command.OnUsageError = usageError
		adopt(command.Subcommands)
	}
}

func usageError(c *cli.Context, err error, _ bool) error {
	message := strings.NewReplacer("flag -", "--", "for -", "for --", "flag provided but not defined: -", "no command is given for --").Replace(err.Error())
	return fmt.Errorf("%s; see %s --help", message, c.Command.HelpName)
}
