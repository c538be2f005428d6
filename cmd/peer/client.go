package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/urfave/cli/v2"

	"peersearch/internal/key"
	"peersearch/peer"
)

func dial(c *cli.Context) (*peer.Client, error) {
	file, text := keySource(c)
	return peer.Dial(peer.ClientConfig{Addr: c.String("peer"), KeyFile: file, Key: text})
}

// withClient makes the action of a command that calls a peer.
func withClient(action func(*cli.Context, *peer.Client) error) cli.ActionFunc {
	return func(c *cli.Context) error {
		client, err := dial(c)
		if err != nil {
			return err
		}
		defer client.Close()
		return action(c, client)
	}
}

// watcher asks a peer the same question until the answer will do.
type watcher[T any] struct {
	ask func(*peer.Client, context.Context) (T, error)
	// pending says what is still awaited, and "" when nothing is. If it is nil, the first answer will do.
	pending func(T) (what string, progress peer.Progress)
	limit   time.Duration // 0 is for ever
}

func (w watcher[T]) run(c *cli.Context, con *console) (answer T, err error) {
	ctx := c.Context
	if w.limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, w.limit)
		defer cancel()
	}
	defer con.err.Flush()
	var client *peer.Client
	what, progress := "a peer to answer at "+c.String("peer"), peer.Progress{}
	absent := what
	for pause := 10 * time.Millisecond; ; pause = min(pause*5/4, 200*time.Millisecond) {
		if client == nil {
			if client, err = dial(c); err == nil {
				defer client.Close()
			}
		}
		if client != nil {
			answer, err = w.ask(client, ctx)
		}
		switch {
		case err != nil && ctx.Err() != nil:
		case w.pending == nil:
			return answer, err
		case errors.Is(err, peer.ErrNoPeer) || errors.Is(err, key.ErrMissing): // a first start also makes the key
			what, progress = absent, peer.Progress{}
		case err != nil:
			return answer, err
		default:
			if what, progress = w.pending(answer); what == "" {
				return answer, nil
			}
		}
		con.err.Progress("Waiting for "+what, progress.Done, progress.Total)
		select {
		case <-ctx.Done():
			return answer, fmt.Errorf("gave up after %v of waiting for %s", w.limit, what)
		case <-time.After(pause):
		}
	}
}
