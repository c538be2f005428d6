package bench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"peersearch/internal/testcluster"
)

// wideInput is a folder that nothing was tuned to, with a word that is common in it.
type wideInput struct {
	name, folder, common string
}

func (r *run) wideInputs(ctx context.Context) ([]wideInput, error) {
	c, err := r.corpus(ctx, source)
	if err != nil {
		return nil, err
	}
	size, count := 200_000_000, 300_000
	if r.Small {
		size, count = size/50, count/50
	}
	var inputs []wideInput
	for _, input := range []struct {
		name, common, verb string
		amount             int
	}{
		{"10 tiny files", "the", "cut", 10},
		{fmt.Sprintf("One %d MB file", size/megabyte), "the", "join", size},
		{fmt.Sprintf("%d tiny files", count), "the", "cut", count},
		{"Russian", "и", "russian", 0},
		{"Chinese", "的", "chinese", 0},
		{"PDFs", "the", "pdf", 0},
	} {
		var folder string
		if input.amount == 0 {
			folder, err = r.generated(ctx, "wide/"+input.verb, input.verb)
		} else {
			folder, err = r.generated(ctx, fmt.Sprintf("%s/%s-%d", c.name, input.verb, input.amount), input.verb, c.files, strconv.Itoa(input.amount))
		}
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, wideInput{input.name, folder, input.common})
	}
	return inputs, nil
}

// wide prints a column for each input and a row for each feature.
func (r *run) wide(ctx context.Context) error {
	inputs, err := r.wideInputs(ctx)
	if err != nil {
		return err
	}
	t := newTable("Every feature on unusual inputs, median ms through the CLI / the API", "Feature")
	defer t.print(r.Out)
	var errs []error
	for _, input := range inputs {
		r.logf("timing %s", input.name)
		err := r.withPeers(func(cluster *testcluster.Cluster) error {
			column, err := r.wideColumn(ctx, cluster, input)
			if len(column) == 0 {
				return err
			}
			t.head = append(t.head, input.name)
			for i, c := range column {
				if i == len(t.rows) {
					t.add(c.row)
				}
				t.rows[i] = append(t.rows[i], c.text)
			}
			return err
		})
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", input.name, err))
		}
	}
	return errors.Join(errs...)
}

type cell struct{ row, text string }

// wideColumn returns every row or none. A feature that fails is marked, and the others are still timed.
func (r *run) wideColumn(ctx context.Context, cluster *testcluster.Cluster, input wideInput) ([]cell, error) {
	size, err := readThrough(input.folder)
	if err != nil {
		return nil, err
	}
	p, err := startPeer(ctx, cluster, "solo", "--dir", input.folder)
	if err != nil {
		return nil, err
	}
	if _, err := r.awaitRest(ctx, p); err != nil {
		return nil, err
	}
	indexed, err := usageOf(p.PID())
	if err != nil {
		return nil, err
	}
	features, err := featuresOf(ctx, p, input)
	if err != nil {
		return nil, err
	}
	column := []cell{
		{"Size", megabytes(size)},
		{"Start to ready", duration(p.startUp)},
		{"Peak memory while indexing", megabytes(indexed.peak)},
	}
	var errs []error
	for _, f := range features {
		text, err := r.timeFeature(ctx, p, f)
		if err != nil {
			text = "**failed**"
			errs = append(errs, fmt.Errorf("%s: %w", f.name, err))
		}
		column = append(column, cell{f.name, text})
	}
	used, err := usageOf(p.PID())
	if err != nil {
		return nil, err
	}
	return append(column, cell{"Resident memory afterwards", megabytes(used.resident)}), errors.Join(errs...)
}

func (r *run) timeFeature(ctx context.Context, p *peer, f feature) (string, error) {
	var code int
	viaCLI, err := median(func() (took time.Duration, err error) {
		took, code, err = p.timeCommand(f.args...)
		return took, err
	})
	if err != nil {
		return "", err
	}
	var body bytes.Buffer
	var refusal *statusError
	viaAPI, err := median(func() (time.Duration, error) {
		start := time.Now()
		err := p.get(ctx, f.path, &body)
		if f.mayRefuse && errors.As(err, &refusal) && refusal.code == http.StatusBadRequest {
			err = nil
		}
		return time.Since(start), err
	})
	if err != nil {
		return "", err
	}
	text := millis(viaCLI) + " / " + millis(viaAPI)
	switch {
	case refusal != nil && code == exitError:
		r.logf("%s was refused: %v", f.name, refusal)
		return text + " (refused)", nil
	case refusal != nil:
		return "", fmt.Errorf("the CLI exited %d, but the API refused: %w", code, refusal)
	case code > exitNoHits:
		return "", fmt.Errorf("%.600v", p.Run(f.args...).String())
	case code == exitNoHits && f.mustHit:
		return "", fmt.Errorf("no hits for %q, which was taken from a document", f.args)
	}
	return text, nil
}

// median repeats quick things five times, and slow ones less.
func median(try func() (time.Duration, error)) (time.Duration, error) {
	var took latencies
	for start := time.Now(); len(took) < 5 && time.Since(start) < time.Second; {
		d, err := try()
		if err != nil {
			return 0, err
		}
		took = append(took, d)
	}
	return took.percentile(50), nil
}
