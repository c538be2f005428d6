package bench

import "context"

// prepare fills the work directory, which needs no quiet machine.
func (r *run) prepare(ctx context.Context) error {
	rivals, err := r.libraries(ctx)
	if err != nil {
		return err
	}
	for _, name := range []string{prose, source} {
		c, _, err := r.corpusWithQueries(ctx, name)
		if err != nil {
			return err
		}
		for _, v := range rivals {
			for _, cut := range []string{passages, wholeFiles} {
				if _, err := r.rivalIndex(ctx, v, c, cut); err != nil {
					return err
				}
			}
		}
	}
	if _, err := r.wideInputs(ctx); err != nil {
		return err
	}
	c, err := r.corpus(ctx, prose)
	if err != nil {
		return err
	}
	if _, err := r.halves(ctx, c); err != nil || r.Alone {
		return err
	}
	_, _, err = r.openSearchData(ctx, c)
	return err
}
