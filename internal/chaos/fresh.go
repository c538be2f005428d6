package chaos

import (
	"context"
	"fmt"
	"slices"
	"time"

	"peersearch/internal/testcluster"
	"peersearch/peer"
	"peersearch/search"
)

// compareWithFresh checks what cannot be checked while files change: once they rest, every peer
// must give the hits, order and scores of one new peer that indexes them all.
func (r *run) compareWithFresh(ctx context.Context) error {
	fresh, err := r.Add("fresh")
	if err != nil {
		return err
	}
	var flags []string
	for _, owner := range []host{office, annex, laptop, east} {
		flags = append(flags, "--dir", r.editor.folder(owner))
	}
	if err := fresh.Start(flags...); err != nil {
		return err
	}
	if err := fresh.WaitIdle(); err != nil {
		return err
	}
	client, err := peer.Dial(peer.ClientConfig{Addr: fresh.Addr, KeyFile: fresh.KeyFile})
	if err != nil {
		return err
	}
	defer client.Close()

	deadline := time.Now().Add(testcluster.Patience)
	for _, q := range questions {
		req := search.Request{Query: q.text}
		want, err := client.Search(ctx, req)
		if err != nil {
			return err
		}
		for h := host(0); h < hostCount; {
			got, err := r.search(ctx, h, req)
			switch {
			case err != nil:
				return err
			case got.Complete && slices.Equal(ranking(got), ranking(want)):
				h++
			case time.Now().After(deadline) || !pause(ctx, 100*time.Millisecond):
				return fmt.Errorf("for %s, %s gives %q and misses %v, but a fresh index gives %q", q.text, h, ranking(got), got.Missing, ranking(want))
			}
		}
	}
	return nil
}

func ranking(answer *search.Result) []string {
	lines := make([]string, len(answer.Hits))
	for i, hit := range answer.Hits {
		lines[i] = fmt.Sprint(hit.Path, " ", hit.Score, " ", textOf(hit))
	}
	return lines
}
