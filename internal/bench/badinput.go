package bench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"peersearch/internal/testcluster"
)

// A peer gives data away if a reply holds privateWord, which is in its document's text and name, its
// group's name and its own. A search for lureWord finds that document.
const (
	privateWord = "zebrafinch"
	lureWord    = "lease"

	badInputRounds  = 4
	badInputRepeats = 1000
	// badInputSenders is more than the handshakes that a peer keeps open.
	badInputSenders = 300
)

// badInput sends every kind of bad message to a peer that it starts, in rounds. Later rounds
// must add nothing to what the first ones left behind.
func (r *run) badInput(ctx context.Context) error {
	t := newTable("Bad messages", "Port", "Message", "Sent", "Longest reply, bytes")
	list := newChecklist("After the bad messages")
	defer list.print(r.Out)
	defer t.print(r.Out)
	return r.withFleet(func(f *fleet) error {
		p, kinds, err := f.startTarget(ctx)
		if err != nil {
			return err
		}
		var gauges [][]float64
		longest := make([]int, len(kinds))
		repeats := func(kind badMessage) int { return scaled(r, badInputRepeats) / max(kind.weight, 1) }
		for round := range badInputRounds {
			for i, kind := range kinds {
				size, err := kind.repeat(repeats(kind))
				if err != nil {
					return err
				}
				longest[i] = max(longest[i], size)
			}
			if err := errors.Join(p.awaitTotal(ctx, time.Second, lureWord, 1), pause(ctx, time.Second)); err != nil {
				return err
			}
			row, err := p.metrics(ctx, goroutinesSeries, descriptorsSeries, residentSeries)
			if err != nil {
				return err
			}
			gauges = append(gauges, row)
			r.logf("round %d: %v goroutines, %v descriptors, %s resident", round+1, row[0], row[1], megabytes(row[2]))
		}
		for i, kind := range kinds {
			t.add(kind.port, kind.name, fmt.Sprint(badInputRounds*repeats(kind)), fmt.Sprint(longest[i]))
		}
		// The heap is left out: it was last measured by a collection in the midst of the messages.
		for i, g := range soakGauges()[:len(gauges[0])] {
			early, late := min(gauges[0][i], gauges[1][i]), min(gauges[badInputRounds-2][i], gauges[badInputRounds-1][i])
			list.check(g.name+", the lower of the first two rounds; of the last two", g.show(early)+"; "+g.show(late), "flat", g.flat(early, late))
		}
		list.none("Live members taken for failed", f.falseFailures())
		return nil
	})
}

// startTarget starts a group of two, and returns its owner and the messages to send to it.
func (f *fleet) startTarget(ctx context.Context) (*peer, []badMessage, error) {
	folder := f.cluster.Root + "/files"
	if err := testcluster.WriteFiles(folder, map[string]string{privateWord + ".txt": lureWord + " " + privateWord}); err != nil {
		return nil, nil, err
	}
	p, err := f.start(privateWord+"1", "--group", privateWord, "--dir", folder)
	if err != nil {
		return nil, nil, err
	}
	if _, err := f.start(privateWord+"2", "--group", privateWord); err != nil {
		return nil, nil, err
	}
	if err := f.awaitReady(ctx); err != nil {
		return nil, nil, err
	}
	bad, good, err := messagesFor(p)
	if err != nil {
		return nil, nil, err
	}
	// The same messages with the key or a token do get the data, so the check can tell.
	for _, kind := range good {
		if _, err := kind.repeat(1); !errors.Is(err, errGaveData) {
			return nil, nil, errors.Join(fmt.Errorf("a sound request to %s got no data", kind.port), err)
		}
	}
	return p, bad, nil
}

var errGaveData = errors.New("the peer gave out data")

// repeat sends the message many times, and returns the size of the longest reply.
func (m badMessage) repeat(times int) (longest int, err error) {
	sizes := make([]int, times)
	var senders errgroup.Group
	senders.SetLimit(badInputSenders)
	for i := range times {
		senders.Go(func() error {
			reply, err := m.send(i)
			if sizes[i] = len(reply); bytes.Contains(reply, []byte(privateWord)) {
				err = fmt.Errorf("%w: %q", errGaveData, reply)
			}
			return err
		})
	}
	if err := senders.Wait(); err != nil {
		return 0, fmt.Errorf("%s, %s: %w", m.port, m.name, err)
	}
	return slices.Max(sizes), nil
}
