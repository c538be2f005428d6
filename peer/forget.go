package peer

import (
	"context"
	"fmt"
	"slices"

	"peersearch/internal/wire"
	"peersearch/membership"
	"peersearch/search"
)

// Forget retires the stopped peer of that name across the cluster, with the documents that only its
// folders held. Unless confirmed, it only says what would go. It refuses a live peer.
func (n *Node) Forget(ctx context.Context, name string, confirmed bool) (Forgetting, error) {
	roster := n.members.View()
	named := roster.Named(name)
	if len(named) == 0 {
		return Forgetting{}, unknownPeer(name)
	}
	// A wiped peer leaves an old id under its name, which can go while the new one lives.
	stopped := slices.DeleteFunc(slices.Clone(named), func(m membership.Member) bool { return m.Status == membership.Alive })
	if len(stopped) == 0 {
		return Forgetting{}, &search.InvalidError{Message: fmt.Sprintf(
			"%s is alive; stop it first, and wait until `peer members` shows it as left or failed", name)}
	}
	forgetting := Forgetting{Name: name, Status: string(stopped[0].Status), Losses: []Loss{}}
	for _, member := range stopped {
		for _, held := range member.Holdings {
			if loss := n.loss(ctx, roster, member.ID, held); held.Owner || loss.LastMember {
				forgetting.Losses = append(forgetting.Losses, loss)
			}
		}
	}
	if !confirmed {
		return forgetting, nil
	}
	ctx, cancel := context.WithTimeout(ctx, n.settings.Timeout)
	defer cancel()
	for _, member := range stopped {
		if err := n.members.Forget(ctx, member.ID); err != nil {
			return forgetting, fmt.Errorf("forget %s: %w", name, err)
		}
	}
	n.refresh()
	forgetting.Done = true
	return forgetting, nil
}

// loss asks the slice's ready members how many documents would go with the owner.
func (n *Node) loss(ctx context.Context, roster *membership.View, owner string, held membership.Holding) Loss {
	loss := Loss{Group: held.Group, Shard: held.Shard, Documents: held.Documents, LastMember: true}
	for _, member := range roster.Members {
		other, ok := member.Holding(held.Group, held.Shard)
		if !ok || member.ID == owner {
			continue
		}
		loss.LastMember = false
		if !held.Owner || !other.Ready || member.Status != membership.Alive {
			continue
		}
		if count, err := n.askOnlyAt(ctx, member, onlyAtRequest{Group: held.Group, Shard: held.Shard, Owner: owner}); err == nil {
			loss.Documents, loss.Exact = count, true
			break
		}
	}
	loss.Exact = loss.Exact || loss.LastMember
	return loss
}

func (n *Node) askOnlyAt(ctx context.Context, member membership.Member, req onlyAtRequest) (int, error) {
	if member.ID == n.members.ID() {
		return n.onlyAt(ctx, req)
	}
	ctx, cancel := context.WithTimeout(ctx, n.settings.Timeout)
	defer cancel()
	return wire.Call(ctx, n.members.Client(), member.Target(), callOnlyAt, req)
}

func (n *Node) onlyAt(_ context.Context, req onlyAtRequest) (int, error) {
	h, err := n.holding(sliceKey{req.Group, req.Shard})
	if err != nil {
		return 0, err
	}
	view := h.group.View()
	if view == nil {
		return 0, errStopping
	}
	defer view.Release()
	return view.OnlyAt(req.Owner), nil
}
