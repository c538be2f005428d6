package bench

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	soakSpan         = 20 * time.Minute
	soakQueryGap     = 20 * time.Millisecond
	soakEditGap      = 200 * time.Millisecond
	soakCommandGap   = 2 * time.Second
	soakRestarts     = 9
	soakSamples      = 240
	soakMemoryMargin = 1.1
	// soakCountMargin allows for pooled connections and index segments, which come and go.
	soakCountMargin = 10
)

// A soak is two groups of two peers under steady work. The last peer is the one that restarts.
type soak struct {
	*run
	*fleet
	queries, files []string
	span           time.Duration

	asked, incomplete, edits, restarts int
	// history has, for each peer that stays up, a row for each sample, with a value for each gauge.
	history [][][]float64
}

type gauge struct {
	name string
	show func(float64) string
	flat func(early, late float64) bool
}

func soakGauges() []gauge {
	count := func(x float64) string { return fmt.Sprint(x) }
	few := func(early, late float64) bool { return late <= early+soakCountMargin }
	little := func(early, late float64) bool { return late <= early*soakMemoryMargin }
	return []gauge{{"Goroutines", count, few}, {"Descriptors", count, few}, {"Resident memory", megabytes, little}, {"Heap", megabytes, little}}
}

func (r *run) soak(ctx context.Context) error {
	c, classes, err := r.corpusWithQueries(ctx, prose)
	if err != nil {
		return err
	}
	folders, err := r.deal(c, 1, 2)
	if err != nil {
		return err
	}
	s := &soak{run: r, span: scaled(r, soakSpan), queries: allQueries(append(classes, operatorClasses(classes)...))}
	for _, folder := range folders {
		files, _, err := listFiles(folder)
		if err != nil {
			return err
		}
		s.files = append(s.files, files...)
	}
	return r.withFleet(func(f *fleet) error {
		s.fleet = f
		if err := f.addGroups(ctx, folders...); err != nil {
			return err
		}
		r.logf("soaking for %v", s.span)
		if err := s.work(ctx); err != nil {
			return err
		}
		s.report()
		return nil
	})
}

func (s *soak) steady() []*peer { return s.peers[:len(s.peers)-1] }

func (s *soak) work(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	end := time.Now().Add(s.span)
	every := func(gap time.Duration, step func(ctx context.Context, i int) error) {
		group.Go(func() error {
			ticker := time.NewTicker(gap)
			defer ticker.Stop()
			for i := 0; ; i++ {
				select {
				case <-ctx.Done():
					return ctx.Err()
				case now := <-ticker.C:
					if now.After(end) {
						return nil
					}
				}
				if err := step(ctx, i); err != nil {
					return err
				}
			}
		})
	}
	s.history = make([][][]float64, len(s.steady()))
	every(soakQueryGap, s.query)
	every(soakCommandGap, s.command)
	every(soakEditGap, s.edit)
	every(s.span/(soakRestarts+1), s.restart)
	every(s.span/soakSamples, s.sample)
	return group.Wait()
}

func (s *soak) query(ctx context.Context, i int) error {
	s.asked++
	_, err := ask(ctx, s.steady()[i%len(s.steady())], mixed(s.queries, i), new(bytes.Buffer))
	if errors.Is(err, errIncomplete) {
		if s.incomplete++; s.incomplete <= 10 {
			s.logf("%v", err)
		}
		return nil
	}
	return err
}

// command makes a new connection each time, as people at terminals do.
func (s *soak) command(_ context.Context, i int) error {
	_, err := s.steady()[i%len(s.steady())].Search(mixed(s.queries, i))
	return err
}

// edit keeps the folders at their size: it ends a file with a new word in place of the last one,
// and every fourth time creates, renames or deletes a folder beside it.
func (s *soak) edit(_ context.Context, i int) error {
	s.edits++
	const marker = "\nsoakmarker"
	if i%4 == 0 {
		turn := i / 4
		made := filepath.Join(filepath.Dir(mixed(s.files, turn/3)), fmt.Sprint("soak", turn/3))
		switch turn % 3 {
		case 0:
			return errors.Join(os.Mkdir(made, 0o755), os.WriteFile(filepath.Join(made, "note.txt"), fmt.Append(nil, marker, i), 0o644))
		case 1:
			return os.Rename(made, made+"-moved")
		}
		return os.RemoveAll(made + "-moved")
	}
	path := mixed(s.files, i)
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	text, _, _ = bytes.Cut(text, []byte(marker))
	return os.WriteFile(path, fmt.Append(text, marker, i), 0o644)
}

// restart stops the replica gracefully and kills it, in turn.
func (s *soak) restart(_ context.Context, i int) error {
	s.restarts++
	replica := s.peers[len(s.peers)-1]
	if i%2 == 0 {
		if err := replica.Stop(); err != nil {
			return err
		}
	}
	return replica.Restart()
}

func (s *soak) sample(ctx context.Context, i int) error {
	for j, p := range s.steady() {
		row, err := p.metrics(ctx, goroutinesSeries, descriptorsSeries, residentSeries, heapGoalSeries)
		if err != nil {
			return err
		}
		s.history[j] = append(s.history[j], row)
		if i%(soakSamples/20) == 0 {
			s.logf("%s: %v goroutines, %v descriptors, %s resident, %s heap", p.Name, row[0], row[1], megabytes(row[2]), megabytes(row[3]))
		}
	}
	return nil
}

// quarterMedians returns the median of one column in each quarter of the rows.
func quarterMedians(rows [][]float64, column int) (medians [4]float64) {
	for q := range medians {
		var values []float64
		for _, row := range rows[q*len(rows)/4 : (q+1)*len(rows)/4] {
			values = append(values, row[column])
		}
		slices.Sort(values)
		medians[q] = values[len(values)/2]
	}
	return medians
}

// report judges the last quarter against the second, since caches and pools fill during the first.
func (s *soak) report() {
	t := newTable(fmt.Sprintf("A soak of %v: medians by quarter", s.span), "Measure", "Peer", "1st", "2nd", "3rd", "4th", "Flat")
	for column, g := range soakGauges() {
		for j, p := range s.steady() {
			m := quarterMedians(s.history[j], column)
			t.add(g.name, p.Name, g.show(m[0]), g.show(m[1]), g.show(m[2]), g.show(m[3]), met(g.flat(m[1], m[3])))
		}
	}
	t.print(s.Out)
	list := newChecklist(fmt.Sprintf("The soak's %d queries, %d edits and %d restarts", s.asked, s.edits, s.restarts))
	list.none("Incomplete answers", s.incomplete)
	list.none("Live members taken for failed", s.falseFailures(s.peers[len(s.peers)-1]))
	list.print(s.Out)
}
