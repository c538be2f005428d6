package replica

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"peersearch/internal/store"
)

const (
	callTimeout  = 5 * time.Second
	callAttempts = 3
)

var (
	errLacking   = errors.New("the member has no manifest of that owner that counts")
	errNoBetter  = errors.New("the member's manifest is no better than the copy here")
	errMalformed = errors.New("the member's answer does not fit the request")
	errStoring   = errors.New("storing text")
)

// pull brings the copy of owner's manifest up to the one that source holds.
func (p *Puller) pull(ctx context.Context, f *follower, source, owner string) error {
	for {
		again, err := p.pass(ctx, f, source, owner)
		if err != nil || !again {
			return err
		}
	}
}

func (p *Puller) copyOf(owner string) *store.Manifest {
	if m := p.local.Manifests()[owner]; m != nil {
		return m
	}
	return store.NewManifest(store.Header{Owner: owner, Partial: true})
}

// pass takes all pages once. It asks for another pass if rows changed behind it.
func (p *Puller) pass(ctx context.Context, f *follower, source, owner string) (again bool, err error) {
	// One page is indexed while the next is fetched.
	var staging sync.WaitGroup
	staged := false
	stage := func(change func(*store.Manifest) store.Change, release func()) {
		staging.Wait()
		staged = true
		staging.Go(func() {
			defer release()
			p.local.Stage(owner, change)
		})
	}
	commit := func() {
		staging.Wait()
		if staged {
			p.local.Commit()
		}
		staged = false
	}
	defer func() {
		commit()
		f.done.Store(0)
		if f.total.Swap(0) > 0 {
			p.local.Refresh()
		}
	}()

	mine := p.copyOf(owner)
	req := PageRequest{Owner: owner, Version: mine.Version, Have: mine.Serials}
	for {
		page, err := p.page(ctx, source, req)
		if err != nil {
			return false, err
		}
		if p.local.Manifests().Replaced(page.Header, p.currentRoster()) {
			return false, errLacking
		}
		if !improves(page.Header, mine.Header) {
			return false, errNoBetter
		}
		if page.Header.Version == mine.Version && !mine.Partial {
			return false, nil
		}
		rows := page.Rows
		if page.Header.Partial {
			// Which of two partial copies is right about a file is unknown.
			rows = slices.DeleteFunc(slices.Clone(rows), func(r store.Row) bool { _, has := mine.Get(r.Path, r.Folder); return has })
		}
		release := p.local.Pin(rows)
		if err := p.fetch(ctx, source, rows, &f.textBytes); err != nil {
			release()
			return false, err
		}
		if !page.More && !page.Header.Partial {
			stage(func(m *store.Manifest) store.Change { return lastChange(m, page) }, release)
			commit()
			return p.copyOf(owner).Partial, nil
		}
		if len(rows) > 0 {
			stage(func(m *store.Manifest) store.Change {
				return store.Change{Header: partialHeader(m.Header, page.Header), Put: rows}
			}, release)
			f.total.Store(int64(page.Total))
			f.done.Add(int64(len(page.Rows)))
			p.local.Refresh()
		} else {
			release()
		}
		if !page.More {
			return false, errNoBetter
		}
		req.After = store.Bytes(page.Rows[len(page.Rows)-1].Path)
	}
}

// improves reports whether a manifest is worth taking rows from. An owner that
// lost rows is not followed until it has them again: this may be the last copy.
func improves(theirs, mine store.Header) bool {
	if theirs.Version < mine.Version || theirs.Partial && !mine.Partial {
		return false
	}
	return theirs.Partial || !slices.ContainsFunc(theirs.Folders, func(f store.Folder) bool {
		old, _ := mine.Folder(f.ID)
		return old.Scanned && !f.Scanned
	})
}

// partialHeader is the header of a copy that has taken only some rows from theirs.
func partialHeader(mine, theirs store.Header) store.Header {
	mine.Name, mine.Display, mine.Partial = theirs.Name, theirs.Display, true
	for _, f := range theirs.Folders {
		if _, has := mine.Folder(f.ID); !has {
			f.Scanned = false
			mine = mine.WithFolder(f)
		}
	}
	return mine
}

// lastChange drops the rows that no longer stand, and takes the page's header
// if that leaves the copy with exactly the rows of the source.
func lastChange(mine *store.Manifest, page *Page) store.Change {
	change := store.Change{Header: partialHeader(mine.Header, page.Header), Put: page.Rows}
	change.Remove = slices.Collect(mine.Among(mine.Serials.Without(page.Live), ""))
	serials := make([]uint64, len(page.Rows))
	for i, row := range page.Rows {
		serials[i] = row.Serial
	}
	if page.Live.Without(mine.Serials).Without(store.NewSerials(serials)).Empty() {
		change.Header = page.Header
	}
	return change
}

// Recovered is the rows of one of this peer's own folders, as a member held them.
type Recovered struct {
	Folder  store.Folder
	Rows    store.Rows
	Release func() // unpins their text
}

// Recover fetches what this peer once published of a folder, for when it has
// lost that and cannot read the folder.
func (p *Puller) Recover(ctx context.Context, folder uint32) (Recovered, bool) {
	var best Recovered
	var from string
	var version uint64
	for _, source := range p.currentRoster().sources(p.self) {
		if header, rows, err := p.ownRows(ctx, source, folder); err == nil && header.Version > version {
			best.Folder, _ = header.Folder(folder)
			best.Rows, from, version = rows, source, header.Version
		}
	}
	if from == "" {
		return Recovered{}, false
	}
	best.Release = p.local.Pin(best.Rows)
	textBytes := maxTextBytes
	if err := p.fetch(ctx, from, best.Rows, &textBytes); err != nil {
		p.log.Debug("cannot fetch this peer's documents back", "from", from, "error", err)
		best.Release()
		return Recovered{}, false
	}
	return best, true
}

func (p *Puller) ownRows(ctx context.Context, source string, folder uint32) (header store.Header, rows store.Rows, err error) {
	for req := (PageRequest{Owner: p.self}); ; {
		page, err := p.page(ctx, source, req)
		if err != nil {
			return header, nil, err
		}
		changed := req.After != "" && page.Header.Version != header.Version
		if f, _ := page.Header.Folder(folder); !f.Scanned || page.Header.Partial || changed {
			return header, nil, errNoBetter
		}
		header = page.Header
		for _, row := range page.Rows {
			if row.Folder == folder {
				rows = append(rows, row)
			}
			req.After = store.Bytes(row.Path)
		}
		if !page.More {
			return header, rows, nil
		}
	}
}

func (p *Puller) page(ctx context.Context, source string, req PageRequest) (*Page, error) {
	resp, err := p.call(ctx, source, Request{Page: &req})
	switch page := resp.Page; {
	case err != nil:
		return nil, err
	case page == nil:
		return nil, errLacking
	case page.Header.Owner != req.Owner || page.More && len(page.Rows) == 0:
		return nil, errMalformed
	default:
		return page, nil
	}
}

func (p *Puller) call(ctx context.Context, source string, req Request) (Response, error) {
	if err := ctx.Err(); err != nil {
		return Response{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	resp, err := p.network.Call(ctx, source, req)
	if err != nil && ctx.Err() != nil {
		err = fmt.Errorf("%w: %w", ctx.Err(), err)
	}
	return resp, err
}
