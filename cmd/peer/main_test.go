package main

import (
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/urfave/cli/v2"

	"peersearch/internal/terminal"
	"peersearch/search"
)

func runPeer(args ...string) (code int, stdout, stderr string) {
	var out, err strings.Builder
	code = run(args, nil, &out, &err)
	return code, out.String(), err.String()
}

func allCommands() []*cli.Command { return new(console).app().Commands }

func TestArrange(t *testing.T) {
	for _, c := range []struct{ in, want string }{
		{"search a --limit 3 -b --json", "search --limit=3 --json -- a -b"},
		{"--peer x:1 search a", "search --peer=x:1 -- a"},
		{"--peer search status", "status --peer=search --"},
		{"search -json -limit help search", "search -- -json -limit help search"},
		{"search --query --json", "search --query=--json --"},
		{"search a -- --json -h", "search -- a --json -h"},
		{"search a -h", "search --help"},
		{"help token new", "token new --help"},
		{"token --peer x new list --group a --group=b", "token new --peer=x --group=a --group=b -- list"},
		{"forget old -yes", "forget --yes -- old"},
		{"status --wait --json", "status --wait --json --"},
		{"members --wait 3", "members --wait=3 --"},
	} {
		got, err := arrange(allCommands(), strings.Fields(c.in))
		if err != nil || strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %q, %v; want %s", c.in, got, err, c.want)
		}
	}
}

func TestUsageErrorsExit2OnStandardError(t *testing.T) {
	for args, want := range map[string]string{
		"serch a":                "did you mean search?",
		"help nothing":           `unknown command "nothing"`,
		"--json":                 "--json",
		"search a --limt 3":      "did you mean --limit?",
		"search a --limit":       "--limit needs a value",
		"search a --limit -1":    "--limit: expected a whole number",
		"search a --timeout 5":   "--timeout: expected a time",
		"search":                 "what to search for",
		"search a --query b":     "not both",
		"search --query a)":      "\n  a)\n   ^\n",
		"token revok a":          "did you mean revoke?",
		"members extra":          `"extra"`,
		"serve --log-level loud": "--log-level",
		"completion csh":         "bash, fish",
	} {
		if code, stdout, stderr := runPeer(strings.Fields(args)...); code != exitError || stdout != "" || !strings.Contains(stderr, want) {
			t.Errorf("%s: exit %d, stdout %q, stderr %q; want %q", args, code, stdout, stderr, want)
		}
	}
}

func TestEveryFlagHasHelpAVariableAndAPlaceInTheManual(t *testing.T) {
	manual, err := os.ReadFile("../../docs/cli.md")
	if err != nil {
		t.Fatal(err)
	}
	var check func(path []string, commands []*cli.Command)
	check = func(path []string, commands []*cli.Command) {
		for _, command := range commands {
			path := append(slices.Clip(path), command.Name)
			code, help, _ := runPeer(append(slices.Clip(path), "--help")...)
			if code != 0 || !strings.Contains(help, "Examples:") || !strings.Contains(string(manual), "peer "+strings.Join(path, " ")) {
				t.Errorf("%s is not in the manual, or its help (exit %d) has no examples:\n%s", path, code, help)
			}
			for i, name := range flagNames(command) {
				variables := command.Flags[i].(cli.DocGenerationFlag).GetEnvVars()
				if len(variables) != 1 || !strings.Contains(help, variables[0]) || !strings.Contains(string(manual), "`"+name) {
					t.Errorf("%s %s lacks a variable, help or a place in the manual", path, name)
				}
			}
			check(path, command.Subcommands)
		}
	}
	check(nil, allCommands())
}

func TestHelpAndVersion(t *testing.T) {
	for args, want := range map[string]string{"": "Commands:", "help": "Commands:", "-h": "Commands:", "--version": "peer "} {
		if code, stdout, _ := runPeer(strings.Fields(args)...); code != 0 || !strings.Contains(stdout, want) {
			t.Errorf("%q: exit %d, %q", args, code, stdout)
		}
	}
}

func TestCompletions(t *testing.T) {
	for words, want := range map[string]string{
		"=se":                "serve search",
		"token =":            "new list revoke",
		"search lease =--f":  "--files",
		"serve --dir =":      "",
		"key set =--fo":      "--force",
		"completion =b":      "bash",
		"search --json =key": "",
	} {
		if got := strings.Join(completions(allCommands(), strings.Fields(words)), " "); got != want {
			t.Errorf("%s: got %q, want %q", words, got, want)
		}
	}
}

func TestShellWordSurvivesAShell(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil || runtime.GOOS == "windows" {
		t.Skip("no POSIX shell")
	}
	for _, word := range []string{"office:2552", "", "Ann's laptop", "$HOME `id` *", "[::1]:2552", "~"} {
		if out, err := exec.Command("sh", "-c", "printf %s "+shellWord(word)).Output(); err != nil || string(out) != word {
			t.Errorf("%q came back as %q, %v", word, out, err)
		}
	}
}

func TestPrintHits(t *testing.T) {
	parts := []search.Part{{Text: "then a "}, {Text: "late fee", Match: true}}
	result := &search.Result{Query: `"late fee"`, Total: 12, TookMS: 0.42, Hits: []search.Hit{{
		ID: "1", Group: "legal",
		Locations: []search.Location{{Node: "nas", File: "/a.txt"}, {Node: "office", File: "/home/a.txt", Online: true}},
		Snippets:  []search.Snippet{{Line: 9, Parts: parts}, {Line: 120, Parts: parts}},
	}, {
		ID: "2", Group: "legal", Unit: "sheet",
		Locations: []search.Location{{Node: "office", File: "/b\n.xlsx", Online: true}},
		Snippets:  []search.Snippet{{Page: 2, PageName: "Costs", Line: 1, Parts: parts}},
	}}}
	var got strings.Builder
	out := terminal.New(&got).Unbuffered()
	printHits(out, result, 4)
	const want = `office:/home/a.txt:9
    9  then a late fee
  120  then a late fee
  also nas:/a.txt (offline)
  group legal, id 1

office:/b\x0a.xlsx, sheet Costs
  sheet Costs  then a late fee
  group legal, id 2

12 hits for "late fee" (0.4 ms); showing 5 to 6, more with --offset 6
`
	if got.String() != want {
		t.Errorf("got\n%s\nwant\n%s", &got, want)
	}
}
