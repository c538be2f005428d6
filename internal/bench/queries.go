package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

func (r *run) proseQueries(ctx context.Context) error  { return r.queryClasses(ctx, prose) }
func (r *run) sourceQueries(ctx context.Context) error { return r.queryClasses(ctx, source) }

func (r *run) queryClasses(ctx context.Context, name string) error {
	c, err := r.corpus(ctx, name)
	if err != nil {
		return err
	}
	classes, queries, err := r.queries(ctx, c)
	if err != nil {
		return err
	}
	rivals, err := r.libraries(ctx)
	if err != nil {
		return err
	}
	var errs []error
	for _, cut := range []struct{ name, title string }{{passages, "passages"}, {wholeFiles, "files"}} {
		documents, err := r.documents(ctx, c, cut.name)
		if err != nil {
			return err
		}
		var theirs [][]timing
		for _, v := range rivals {
			timings, err := r.rivalTimings(ctx, v, c, cut.name, queries)
			if err != nil {
				return err
			}
			theirs = append(theirs, timings)
		}
		r.logf("timing peer on %s-%s", c.name, cut.name)
		fresh, served, err := r.ourTimings(ctx, documents, classes)
		if err != nil {
			return err
		}
		if err := sameHits(fresh, append(theirs, served)); err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", cut.title, err))
			continue
		}
		classTable(fmt.Sprintf("Queries on %s %s, mean µs on one thread", c.name, cut.title), fresh, served, theirs).print(r.Out)
	}
	return errors.Join(errs...)
}

func (r *run) ourTimings(ctx context.Context, documents string, classes []class) (fresh, served []timing, err error) {
	dir := filepath.Join(r.scratch, "index")
	defer os.RemoveAll(dir)
	err = withCorpus(ctx, dir, EngineOptions{Corpus: documents}, func(e *engine) error {
		if fresh, err = e.time(classes, modes, maxRounds); err != nil {
			return err
		}
		if err := e.edit(ctx); err != nil {
			return err
		}
		served, err = e.time(classes, modes, maxRounds)
		return err
	})
	return fresh, served, err
}

func sameHits(ours []timing, others [][]timing) error {
	for _, theirs := range others {
		if len(theirs) != len(ours) {
			return fmt.Errorf("one table has %d rows and another %d", len(ours), len(theirs))
		}
		for i, a := range ours {
			if b := theirs[i]; a.mode != b.mode || a.class != b.class || a.hits != b.hits {
				return fmt.Errorf("totals differ:\n%v\n%v", a, b)
			}
		}
	}
	return nil
}

func classTarget(class string) float64 {
	switch class {
	case "phrase":
		return 5
	case "phrase-common":
		return 20
	}
	return 2
}

// classTable compares with the faster rival. A target is met only if the edited index meets it too.
func classTable(title string, fresh, served []timing, rivals [][]timing) *table {
	if len(rivals) == 0 {
		t := newTable(title, "Class", "Mode", "peer", "After edits")
		for i, ours := range fresh {
			t.add(ours.class, ours.mode, figure(ours.micros), figure(served[i].micros))
		}
		return t
	}
	t := newTable(title, "Class", "Mode", "Tantivy", "Lucene", "peer", "Ratio", "After edits", "Ratio", "Target", "Met")
	for i, ours := range fresh {
		tantivy, lucene := rivals[0][i].micros, rivals[1][i].micros
		best, target := min(tantivy, lucene), classTarget(ours.class)
		verdict := met(best/ours.micros >= target)
		if best/ours.micros >= target && best/served[i].micros < target {
			verdict = "**only before edits**"
		}
		t.add(ours.class, ours.mode, figure(tantivy), figure(lucene), figure(ours.micros), times(best/ours.micros),
			figure(served[i].micros), times(best/served[i].micros), fmt.Sprintf("≥ %g×", target), verdict)
	}
	order := func(row []string) int {
		return slices.IndexFunc(fresh, func(t timing) bool { return t.class == row[0] })
	}
	slices.SortStableFunc(t.rows, func(a, b []string) int { return order(a) - order(b) })
	return t
}
