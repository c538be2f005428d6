// Command peer searches the files of a whole team, across all of its machines.
// This package turns flags into calls of package peer, and answers into text.
package main

import (
	"errors"
	"io"
	"os"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/urfave/cli/v2"

	"peersearch/internal/terminal"
	"peersearch/peer"
)

// version is set by the Makefile.
var version string

// Scripts rely on these exit codes.
const (
	exitNoHits     = 1
	exitError      = 2
	exitIncomplete = 3
)

// exitCode ends a command that has already said all there is to say.
type exitCode int

func (exitCode) Error() string { return "exit code" }

// console is where a command reads and writes: results go to out, all else to err.
type console struct {
	in       *os.File
	out, err *terminal.Stream
}

func main() {
	peer.RunWorkerIfAsked()
	os.Exit(run(os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

func run(args []string, stdin *os.File, stdout, stderr io.Writer) int {
	con := &console{in: stdin, out: terminal.New(stdout), err: terminal.New(stderr).Unbuffered()}
	err := con.dispatch(args)
	if flushErr := con.out.Flush(); flushErr != nil {
		err = flushErr
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	if err != nil {
		con.err.Printf("peer: %v", err)
		return exitError
	}
	return 0
}

func (con *console) dispatch(args []string) error {
	app := con.app()
	if len(args) > 0 && args[0] == completeCommand {
		for _, word := range completions(app.Commands, args[1:]) {
			con.out.Printf("%s", word)
		}
		return nil
	}
	args, err := arrange(app.Commands, args)
	if err != nil {
		return err
	}
	dropEmptyVariables()
	return app.Run(append([]string{"peer"}, args...))
}

// dropEmptyVariables makes PEER_DIR= mean "not set" rather than "no folders".
func dropEmptyVariables() {
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); value == "" && strings.HasPrefix(name, "PEER_") {
			os.Unsetenv(name)
		}
	}
}

func (con *console) app() *cli.App {
	useHelpStyle()
	commands := []*cli.Command{
		con.serveCommand(), con.searchCommand(), con.showCommand(), con.openCommand(), con.membersCommand(),
		con.statusCommand(), con.forgetCommand(), con.keyCommand(), con.tokenCommand(), con.completionCommand(),
	}
	adopt(commands)
	return &cli.App{
		Name:    "peer",
		Usage:   "full-text search across all of a team's machines",
		Version: versionText(),
		Description: `office$  peer serve --dir ~/contracts --bind 0.0.0.0
office$  peer key                    # copy it to the other machines, once
laptop$  peer key set
laptop$  peer serve --dir ~/notes --join office:2552
laptop$  peer search "force majeure" 2024 -draft
laptop$  peer open                   # the same in a browser`,
		Commands:        commands,
		HideHelpCommand: true, // arrange turns "help X" into "X --help"
		Writer:          con.out,
		ErrWriter:       con.err,
		// Paths and patterns hold commas. A variable holds several values on several lines.
		SliceFlagSeparator: "\n",
		OnUsageError:       usageError,
		ExitErrHandler:     func(*cli.Context, error) {},
	}
}

func versionText() string {
	number := version
	if info, ok := debug.ReadBuildInfo(); ok && number == "" {
		number = info.Main.Version
	}
	return number + " " + runtime.GOOS + "/" + runtime.GOARCH
}
