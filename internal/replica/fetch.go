package replica

import (
	"context"
	"errors"
	"fmt"

	"peersearch/internal/store"
	"peersearch/internal/texts"
)

// fetch stores the texts of the rows that are not stored yet. It asks for
// *limit bytes at a time, and fits that to what the link carries in time.
func (p *Puller) fetch(ctx context.Context, source string, rows []store.Row, limit *int) error {
	keys := p.missingTexts(rows)
	var current *texts.Import // of keys[0]
	defer func() {
		if current != nil {
			current.Abort()
		}
	}()
	for failures := 0; len(keys) > 0; {
		req := TextRequest{Keys: keys[:min(len(keys), pageRows)], Limit: *limit}
		if current != nil {
			req.Offset = current.Offset()
		}
		resp, err := p.call(ctx, source, Request{Text: &req})
		if errors.Is(err, context.DeadlineExceeded) {
			*limit = max(*limit/4, minTextBytes)
		}
		if err != nil {
			// Only a text that is under way is worth insisting on this member for.
			if failures++; current == nil || failures == callAttempts {
				return err
			}
			continue
		}
		failures, *limit = 0, min(*limit+*limit/4, maxTextBytes)
		if len(resp.Chunks) == 0 || len(resp.Chunks) > len(keys) {
			return errMalformed
		}
		for _, chunk := range resp.Chunks {
			if len(chunk.Data) == 0 {
				return errMalformed
			}
			if current, err = p.importChunk(current, keys[0], chunk); errors.Is(err, texts.ErrBadImport) {
				return err
			} else if err != nil {
				return fmt.Errorf("%w: %w", errStoring, err)
			}
			if current != nil {
				break
			}
			keys = keys[1:]
		}
	}
	return nil
}

// importChunk returns the import if it needs more, or needs aborting.
func (p *Puller) importChunk(current *texts.Import, key texts.Key, chunk Chunk) (_ *texts.Import, err error) {
	if current == nil {
		if current, err = p.texts.Import(key, chunk.Total); err != nil {
			return nil, err
		}
	}
	if _, err := current.Write(chunk.Data); err != nil || current.Offset() < chunk.Total {
		return current, err
	}
	return nil, current.Commit()
}

func (p *Puller) missingTexts(rows []store.Row) []texts.Key {
	var keys []texts.Key
	seen := map[texts.Key]bool{}
	for _, row := range rows {
		if key := texts.Key(row.TextKey()); row.HasText && !seen[key] && !p.texts.Has(key) {
			seen[key] = true
			keys = append(keys, key)
		}
	}
	return keys
}
