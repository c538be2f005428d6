package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/urfave/cli/v2"
)

// completeCommand is what the scripts call, with the words typed so far. The
// last is the one to complete, behind a "=" since PowerShell drops empty arguments.
const completeCommand = "__complete"

// Each script falls back to file names when peer offers nothing.
var completionScripts = map[string]string{
	"bash": `_peer() {
  COMPREPLY=($("$1" __complete "${COMP_WORDS[@]:1:COMP_CWORD-1}" "=$2" 2>/dev/null))
}
complete -o default -F _peer peer`,
	"zsh": `#compdef peer
_peer() {
  local -a found
  found=(${(f)"$($words[1] __complete "${(@)words[2,CURRENT-1]}" "=$PREFIX" 2>/dev/null)"})
  if (( $#found )); then compadd -a found; else _files; fi
}
if [[ $funcstack[1] == _peer ]]; then _peer "$@"; else compdef _peer peer; fi`,
	"fish": `function __peer_complete
    set -l word (commandline -ct)
    set -l found (peer __complete (commandline -opc)[2..] "=$word" 2>/dev/null)
    if set -q found[1]; printf '%s\n' $found; else; __fish_complete_path "$word"; end
end
complete -c peer -f -a '(__peer_complete)'`,
	"powershell": `Register-ArgumentCompleter -Native -CommandName peer -ScriptBlock {
    param($word, $line, $cursor)
    $before = @($line.CommandElements | Select-Object -Skip 1 | Where-Object { $_.Extent.EndOffset -lt $cursor } | ForEach-Object { "$_" })
    peer __complete @before "=$word"
}`,
}

func shells() []string { return slices.Sorted(maps.Keys(completionScripts)) }

func (con *console) completionCommand() *cli.Command {
	return &cli.Command{
		Name:      "completion",
		Usage:     "print a script that completes commands and flags in a shell",
		ArgsUsage: "SHELL",
		UsageText: `source <(peer completion bash)      # in ~/.bashrc
source <(peer completion zsh)       # in ~/.zshrc
peer completion fish | source       # in ~/.config/fish/config.fish
peer completion powershell | Out-String | Invoke-Expression`,
		Action: func(c *cli.Context) error {
			script, ok := completionScripts[c.Args().First()]
			if !ok || c.NArg() != 1 {
				return fmt.Errorf("name one shell: %s", strings.Join(shells(), ", "))
			}
			con.out.Printf("%s", script)
			return nil
		},
	}
}

func completions(commands []*cli.Command, words []string) []string {
	if len(words) == 0 {
		return nil
	}
	line, prefix := split(commands, words[:len(words)-1]), strings.TrimPrefix(words[len(words)-1], "=")
	var candidates []string
	switch {
	case line.unfinished != "":
	case line.command == nil:
		candidates = append(names(commands), "--help", "--version")
	case strings.HasPrefix(prefix, "-"):
		candidates = append(flagNames(line.command), "--help")
	case line.command.Name == "completion":
		candidates = shells()
	default:
		candidates = names(line.command.Subcommands)
	}
	return slices.DeleteFunc(candidates, func(word string) bool { return !strings.HasPrefix(word, prefix) })
}
