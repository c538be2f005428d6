package group

import (
	"errors"
	"sync"
	"time"

	"peersearch/internal/store"
	"peersearch/internal/texts"
)

// Tidying rewrites files, so it rests tidyRest times as long as it worked,
// within these bounds.
const (
	tidyRest     = 10
	minTidyPause = time.Second
	maxTidyPause = 2 * time.Minute
)

// pins are the texts that are on their way into a manifest.
type pins struct {
	mu     sync.Mutex
	counts map[texts.Key]int
}

func (p *pins) hold(rows ...store.Row) (release func()) {
	p.add(rows, 1)
	return func() { p.add(rows, -1) }
}

func (p *pins) add(rows []store.Row, n int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, row := range rows {
		key := row.TextKey()
		if p.counts[key] += n; p.counts[key] == 0 {
			delete(p.counts, key)
		}
	}
}

// runTidying erases from the disk what has been deleted.
func (g *Group) runTidying() {
	for pause := minTidyPause; g.needTidy.wait(g.ctx) && sleep(g.ctx, pause); {
		// An import is left to finish, unless it waits for space or never does.
		for start := time.Now(); g.importing() && time.Since(start) < maxTidyPause; {
			if !sleep(g.ctx, minTidyPause) {
				return
			}
		}
		select {
		case <-g.needTidy: // what was raised until now is dealt with below
		default:
		}
		start := time.Now()
		finished := g.deleteUnusedTexts()
		err := errors.Join(g.texts.Compact(g.ctx, 0), g.compactManifests())
		pause = min(max(tidyRest*time.Since(start), minTidyPause), maxTidyPause)
		if err != nil && g.ctx.Err() == nil {
			g.log.Warn("cannot give back disk space", "error", err)
			pause = max(pause, 5*time.Second)
		}
		if err != nil || !finished {
			g.needTidy.raise()
		}
		g.needTrim.raise()
	}
}

// deleteUnusedTexts reports false if it had to spare texts for a pin or an old View.
func (g *Group) deleteUnusedTexts() (finished bool) {
	// With pins frozen and nothing staged, every text in use is pinned or in a View.
	g.pins.mu.Lock()
	defer g.pins.mu.Unlock()
	g.commit()
	manifests, current := g.views.manifests()
	used := make(map[texts.Key]struct{}, g.texts.Usage().Texts)
	for m := range manifests {
		for row := range m.All() {
			if row.HasText {
				used[row.TextKey()] = struct{}{}
			}
		}
	}
	g.worked.Add(int64(len(used)) * 64)
	g.texts.DeleteFunc(func(key texts.Key) bool {
		_, isUsed := used[key]
		return !isUsed && g.pins.counts[key] == 0
	})
	return current && len(g.pins.counts) == 0
}

func (g *Group) compactManifests() (err error) {
	g.writer.gate.Lock()
	defer g.writer.gate.Unlock()
	for _, m := range g.manifests() {
		err = errors.Join(err, g.store.Compact(m))
	}
	if err == nil {
		g.setUnsaved(nil)
	}
	return err
}
