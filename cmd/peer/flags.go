package main

import (
	"errors"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"peersearch/internal/key"
	"peersearch/peer"
)

// variable names the environment variable of a flag.
func variable(name string) []string {
	return []string{"PEER_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))}
}

// A flag's usage names its value between backquotes.
func textFlag(name, usage string) *cli.StringFlag {
	return &cli.StringFlag{Name: name, Usage: usage, EnvVars: variable(name)}
}

func listFlag(name, usage string) *cli.StringSliceFlag {
	return &cli.StringSliceFlag{Name: name, Usage: usage + " (repeats)", EnvVars: variable(name), KeepSpace: true}
}

func switchFlag(name, usage string) *cli.BoolFlag {
	return &cli.BoolFlag{Name: name, Usage: usage, EnvVars: variable(name)}
}

// number is a flag's value in decimal: the flag package would read 010 as 8.
type number int

func (n *number) String() string { return strconv.Itoa(int(*n)) }

func (n *number) Set(text string) error {
	value, err := strconv.Atoi(text)
	if err != nil || value < 0 {
		return errors.New("expected a whole number, 0 or more")
	}
	*n = number(value)
	return nil
}

func numberFlag(name, usage string, value *int) *cli.GenericFlag {
	return &cli.GenericFlag{Name: name, Usage: usage, EnvVars: variable(name), Value: (*number)(value)}
}

type timeout time.Duration

func (t *timeout) String() string { return time.Duration(*t).String() }

func (t *timeout) Set(text string) error {
	value, err := time.ParseDuration(text)
	if err != nil || value < 0 {
		return errors.New("expected a time with its unit, such as 500ms, 5s or 2m")
	}
	*t = timeout(value)
	return nil
}

func timeoutFlag(usage string, value *time.Duration) *cli.GenericFlag {
	return &cli.GenericFlag{Name: "timeout", Usage: usage, EnvVars: variable("timeout"), Value: (*timeout)(value)}
}

func keyFileFlag() cli.Flag {
	return textFlag("key-file", "the `FILE` with the cluster key (default: peer/key in your config directory); PEER_KEY holds the key itself")
}

// keySource returns the key file, or the key itself. A flag beats a variable, and PEER_KEY beats PEER_KEY_FILE.
func keySource(c *cli.Context) (file, text string) {
	file, text = c.String("key-file"), os.Getenv(key.Env)
	if text == "" || file != os.Getenv("PEER_KEY_FILE") {
		return file, ""
	}
	return "", text
}

// clientFlags adds the flags of every command that calls a peer to a command's own.
func clientFlags(own ...cli.Flag) []cli.Flag {
	address := textFlag("peer", "the `HOST:PORT` of the peer to ask (default: "+peer.DefaultAddr+")")
	address.Value = peer.DefaultAddr
	return append(own, switchFlag("json", "print JSON"), address, keyFileFlag())
}

// given returns a flag's value, or nil if it was left out.
func given[T any](c *cli.Context, name string, read func(string) T) *T {
	if !c.IsSet(name) {
		return nil
	}
	return new(read(name))
}
