package peer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"peersearch/index"
	"peersearch/internal/group"
	"peersearch/internal/key"
	"peersearch/internal/replica"
	"peersearch/internal/wire"
	"peersearch/membership"
	"peersearch/search"
)

var errStopping = wire.Errorf(wire.Unavailable, "the peer is stopping")

// A holding is a slice that this peer holds, as its own or as a replica.
type holding struct {
	node   *Node
	key    sliceKey
	group  *group.Group
	holder *search.Holder
	// introduced are the members that the user has been told of. The follower's lock guards it.
	introduced map[string]bool
}

func (n *Node) holding(key sliceKey) (*holding, error) {
	if h := n.current().holdings[key]; h != nil {
		return h, nil
	}
	return nil, wire.Errorf(wire.Gone, "it does not hold %s", key)
}

// sortStoredSlices parts the stored slices into those that the settings keep and those that they
// drop. It refuses to drop other members' documents, of which this may be the last copy.
func (n *Node) sortStoredSlices() (kept, dropped []sliceKey, err error) {
	stored, err := n.dir.slices()
	if err != nil {
		return nil, nil, err
	}
	for _, key := range stored {
		if n.settings.holds(key) {
			kept = append(kept, key)
			continue
		}
		owners, err := group.HoldsOthers(n.dir.sliceDir(key), n.members.ID())
		if err != nil {
			return nil, nil, err
		}
		if len(owners) > 0 {
			return nil, nil, fmt.Errorf("this peer holds documents of %s in the group %s, maybe their last copy, and these flags would drop them. "+
				"Keep them by adding --replicate %s, or start the new setup with another --data-dir; to discard them, delete %s",
				strings.Join(owners, ", "), key, key.group, n.dir.sliceDir(key))
		}
		dropped = append(dropped, key)
	}
	return kept, dropped, nil
}

func (n *Node) discard(keys []sliceKey) error {
	for _, key := range keys {
		if err := os.RemoveAll(n.dir.sliceDir(key)); err != nil {
			return err
		}
	}
	return nil
}

// openSlices opens the peer's own slice and the stored ones.
func (n *Node) openSlices(stored []sliceKey) error {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.settings.Group != "" {
		stored = append(stored, n.settings.ownSlice())
	}
	for _, key := range stored {
		if err := n.openSlice(key); err != nil {
			return err
		}
	}
	return nil
}

// openSlice needs the follower's lock.
func (n *Node) openSlice(slice sliceKey) (err error) {
	if n.holdings[slice] != nil {
		return nil
	}
	s := &n.settings
	h := &holding{node: n, key: slice, introduced: map[string]bool{}}
	config := group.Config{
		Dir: n.dir.sliceDir(slice), Self: n.members.ID(), Node: s.Name, Shard: slice.split(),
		Network: h, Logger: n.log.With("group", slice.String()), OnChange: n.poke,
	}
	if slice == s.ownSlice() {
		config.Folders, config.Exclude, config.Hidden, config.MaxFileSize = s.Dirs, s.Exclude, s.Hidden, s.MaxFileSize
		config.Extractor, config.Private, config.DisplayPaths = n.extractor, n.privatePaths(), s.DisplayPaths
	}
	if h.group, err = group.Open(config); err != nil {
		return fmt.Errorf("open the group %s: %w", slice, err)
	}
	h.holder = n.searcher.NewHolder(slice.group, h.view)
	// Published states share the map, so it is replaced rather than changed.
	n.holdings = maps.Clone(n.holdings)
	n.holdings[slice] = h
	return nil
}

// privatePaths are never indexed.
func (n *Node) privatePaths() []string {
	usualKeyFile, _ := key.DefaultFile() // Without a home there is no such file to protect.
	paths := []string{n.dir.path, n.keyFile, usualKeyFile, n.settings.KeyFile, n.settings.TLSKey}
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" })
}

func (n *Node) closeSlices() error {
	n.mu.Lock()
	defer n.mu.Unlock()
	var errs []error
	for _, h := range n.holdings {
		h.holder.Close()
		errs = append(errs, h.group.Close())
	}
	return errors.Join(errs...)
}

// Call carries a replication request to another member of the slice.
func (h *holding) Call(ctx context.Context, id string, req replica.Request) (replica.Response, error) {
	member, ok := h.node.members.View().Member(id)
	if !ok {
		return replica.Response{}, membership.ErrUnknown
	}
	return wire.Call(ctx, h.node.members.Client(), member.Target(), callReplicate,
		replicateRequest{Group: h.key.group, Shard: h.key.shard, Request: req})
}

// announcement is what the roster says of the holding.
func (h *holding) announcement() membership.Holding {
	state := h.group.State()
	return membership.Holding{
		Group: h.key.group, Shard: h.key.shard, Owner: state.Owner, Version: state.Version, Since: state.Since,
		Ready: state.Ready, Busy: state.Busy, Behind: state.Behind, Documents: state.Documents,
	}
}

// roster is what the cluster says of the slice.
func (h *holding) roster(view *membership.View) replica.Roster {
	roster := replica.Roster{Joined: view.Joining == "", Retired: map[string]bool{}}
	for id := range view.ForgottenIDs() {
		roster.Retired[id] = true
	}
	for _, member := range view.Members {
		if member.ID == view.Self.ID {
			continue
		}
		held, ok := member.Holding(h.key.group, h.key.shard)
		if !held.Owner {
			roster.Retired[member.ID] = true
		}
		if ok {
			roster.Members = append(roster.Members, replica.Member{
				ID: member.ID, Name: member.Name, Alive: member.Status == membership.Alive,
				Owner: held.Owner, Ready: held.Ready, Version: held.Version,
			})
		}
	}
	return roster
}

// versions returns the manifest versions that the holding has applied.
func (h *holding) versions() map[string]uint64 {
	view := h.group.View()
	if view == nil {
		return nil
	}
	defer view.Release()
	return view.Versions
}

func (h *holding) view() (search.View, error) {
	view := h.group.View()
	if view == nil {
		return nil, errStopping
	}
	return searchView{view, h}, nil
}

// A searchView is a group's view, with what the roster adds to it.
type searchView struct {
	view    *group.View
	holding *holding
}

func (v searchView) Retain()                { v.view.Retain() }
func (v searchView) Release()               { v.view.Release() }
func (v searchView) Index() *index.Snapshot { return v.view.Index }

func (v searchView) Describe(about *search.About) {
	about.Gap, about.Versions = v.view.Gap, v.view.Versions
	if slice := v.holding.node.state.Load().slices[v.holding.key]; slice != nil {
		about.Behind = slice.Flaw == search.ReasonBehind || slice.Lacks(v.view.Versions)
	}
	for _, warning := range v.view.Warnings {
		about.Warnings = append(about.Warnings, v.holding.key.String()+": "+warning)
	}
}

func (v searchView) Document(id index.ID, withText bool) (search.Stored, error) {
	doc, ok := v.view.Document(id)
	if !ok {
		return search.Stored{}, search.ErrNotFound
	}
	stored := search.Stored{Path: doc.Path, Modified: doc.Modified.UTC(), Locations: make([]search.Location, len(doc.Locations))}
	if withText {
		text, err := v.view.Text(doc)
		if stored.TextErr = err; err == nil {
			stored.Text, stored.Unit, stored.Pages = text, text.Unit, text.Pages
		}
	}
	roster := v.holding.node.members.View()
	for i, place := range doc.Locations {
		owner, _ := roster.Member(place.Owner)
		stored.Locations[i] = search.Location{Node: place.Node, File: place.File, Online: place.Online && owner.Status == membership.Alive}
	}
	return stored, nil
}
