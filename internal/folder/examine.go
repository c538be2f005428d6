package folder

import "time"

// follow looks at what the hints point to.
func (s *scanner) follow(hints map[string]hint) {
	s.forgetForced(hints)
	s.fence = newFence(s.root, s.options)
	var stale []*node
	byDir := map[*node]map[string]hint{}
	for path, h := range hints {
		if path == "" {
			if s.needsWalk(s.top, h) {
				stale = append(stale, s.top)
			}
			continue
		}
		n, name := s.top.nearest(path)
		if byDir[n] == nil {
			byDir[n] = map[string]hint{}
		}
		byDir[n][name] = byDir[n][name].merge(h)
	}
	for n, entries := range byDir {
		stale = append(stale, s.examine(n, entries)...)
	}
	s.rewalk(stale)
}

// forgetForced clears the stamps of files that are to be reported regardless.
func (s *scanner) forgetForced(hints map[string]hint) {
	for path, h := range hints {
		if n, name := s.top.nearest(path); h.force && n.files[name] != 0 {
			n.files[name] = 0
		}
	}
}

// examine looks at some entries of n, and returns the directories that need a walk.
func (s *scanner) examine(n *node, entries map[string]hint) (stale []*node) {
	if !n.reachable() || n.private {
		return nil
	}
	d, err := s.enter(n)
	if err != nil {
		// It is not the directory that was listed, so its parent must say what became of it.
		if n.parent == nil {
			return []*node{n}
		}
		_, name := split(n.path)
		return s.examine(n.parent, map[string]hint{name: {replaced: true}})
	}
	defer d.close()
	if private, err := s.isPrivate(d); private || err != nil {
		return []*node{n}
	}
	s.blind = !s.watcher.reprice(n.path, n.site, d) || s.blind
	for name, h := range entries {
		i, err := d.stat(name)
		if h.size = i.size; h.written && i.kind == fileKind && h.due().After(time.Now()) {
			s.inbox.putBack(join(n.path, name), h)
		} else if child := s.reconcile(n, name, i, err); child != nil && s.needsWalk(child, h) {
			stale = append(stale, child)
		}
	}
	return stale
}

// needsWalk spares a whole tree the walk when only its top's times or mode were touched.
func (s *scanner) needsWalk(n *node, h hint) bool {
	if h.replaced {
		return true
	}
	d, err := s.enter(n)
	if err == nil {
		d.close()
	}
	return err != nil
}
