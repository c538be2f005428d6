package store

// Draft is the next state of a manifest, in the making. It reads as a
// Manifest, whose Serials are as of the last Tally, and is not for concurrent use.
type Draft struct {
	*Manifest
	serials map[uint64]bool     // those that came or went, and whether they are there now
	touched map[string]struct{} // keys; nil when nobody needs the changes
}

// Draft starts the next state. Calls on one manifest must not overlap one
// another; they may overlap reads.
func (m *Manifest) Draft() *Draft {
	d := m.draft()
	d.touched = map[string]struct{}{}
	return d
}

func (m *Manifest) draft() *Draft {
	next := *m
	next.rows = m.rows.Clone()
	return &Draft{Manifest: &next, serials: map[uint64]bool{}}
}

// Apply makes a change.
func (d *Draft) Apply(c Change) {
	d.Header = c.Header
	for _, r := range c.Remove {
		d.remove(rowKey(r.Path, r.Folder))
	}
	for _, r := range c.Put {
		packed := r.pack()
		d.remove(packed[:keySize(packed)])
		d.rows.ReplaceOrInsert(packed)
		d.count(packed, 1)
	}
}

func (d *Draft) remove(key string) {
	if old, ok := d.find(key); ok {
		d.rows.Delete(old)
		d.count(old, -1)
	}
}

func (d *Draft) count(packed string, sign int) {
	row := unpack(packed)
	d.size += sign * len(packed)
	if row.Note != "" {
		d.Noted += sign
	}
	d.serials[row.Serial] = sign > 0
	if d.touched != nil {
		d.touched[packed[:keySize(packed)]] = struct{}{}
	}
}

// Finish ends the draft. It returns the new state, and the changes that lead
// to it from the old one.
func (d *Draft) Finish() (*Manifest, []Change) {
	changes := []Change{{Header: d.Header}}
	for key := range d.touched {
		c := &changes[len(changes)-1]
		if packed, ok := d.find(key); ok {
			c.Put = append(c.Put, unpack(packed))
		} else {
			c.Remove = append(c.Remove, unpack(key+string(make([]byte, fixedSize))))
		}
		if len(c.Put)+len(c.Remove) == rowsPerFrame {
			changes = append(changes, Change{Header: d.Header})
		}
	}
	d.Tally()
	return d.Manifest, changes
}

// Tally brings Serials up to date. It costs more than a small change does.
func (d *Draft) Tally() {
	var came, went []uint64
	for serial, there := range d.serials {
		if there {
			came = append(came, serial)
		} else {
			went = append(went, serial)
		}
	}
	d.Serials = d.Serials.Without(NewSerials(went)).With(NewSerials(came))
	clear(d.serials)
}
