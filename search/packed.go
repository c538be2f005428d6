package search

import (
	"encoding/binary"
	"errors"
	"math"
	"time"

	"peersearch/index"
)

// Ranking and Fetched are most of what members send, so each travels as one
// byte string: decoding their fields by reflection took longer than the search.
// A number is a varint, and a string or list follows its length.
type (
	// Ranking is a slice's best matches, best first.
	Ranking []index.Hit
	// Fetched hits have no id, path, group or score: the asker knows those.
	Fetched []Hit
)

// MarshalBinary implements encoding.BinaryMarshaler.
func (r Ranking) MarshalBinary() ([]byte, error) {
	p := make(packer, 0, 64*len(r)+1)
	packList(&p, r, func(hit *index.Hit) {
		p.text(string(hit.ID[:]))
		p.text(hit.Path)
		p.number(int64(math.Float32bits(hit.Score)))
	})
	return p, nil
}

// UnmarshalBinary implements encoding.BinaryUnmarshaler.
func (r *Ranking) UnmarshalBinary(data []byte) error {
	u := unpacker{data: data, copied: string(data)}
	*r = unpackList(&u, func(hit *index.Hit) {
		copy(hit.ID[:], u.text())
		hit.Path, hit.Score = u.text(), math.Float32frombits(uint32(u.number()))
	})
	return u.end()
}

// MarshalBinary implements encoding.BinaryMarshaler.
func (f Fetched) MarshalBinary() ([]byte, error) {
	p := make(packer, 0, 384*len(f)+1)
	packList(&p, f, func(hit *Hit) {
		p.number(hit.Modified.Unix())
		p.number(int64(hit.Modified.Nanosecond()))
		p.text(hit.Unit)
		packList(&p, hit.Locations, func(l *Location) {
			p.text(l.Node)
			p.text(l.File)
			p.flag(l.Online)
		})
		packList(&p, hit.Snippets, func(s *Snippet) {
			p.number(int64(s.Page))
			p.text(s.PageName)
			p.number(int64(s.Line))
			p.number(s.Offset)
			packList(&p, s.Parts, func(part *Part) {
				p.text(part.Text)
				p.flag(part.Match)
			})
		})
	})
	return p, nil
}

// UnmarshalBinary implements encoding.BinaryUnmarshaler.
func (f *Fetched) UnmarshalBinary(data []byte) error {
	u := unpacker{data: data, copied: string(data)}
	*f = unpackList(&u, func(hit *Hit) {
		hit.Modified, hit.Unit = time.Unix(u.number(), u.number()).UTC(), u.text()
		hit.Locations = unpackList(&u, func(l *Location) { l.Node, l.File, l.Online = u.text(), u.text(), u.flag() })
		hit.Snippets = unpackList(&u, func(s *Snippet) {
			s.Page, s.PageName, s.Line, s.Offset = int(u.number()), u.text(), int(u.number()), u.number()
			s.Parts = unpackList(&u, func(part *Part) { part.Text, part.Match = u.text(), u.flag() })
		})
	})
	return u.end()
}

type packer []byte

func (p *packer) number(n int64) { *p = binary.AppendVarint(*p, n) }

func (p *packer) text(s string) {
	p.number(int64(len(s)))
	*p = append(*p, s...)
}

func (p *packer) flag(set bool) {
	if set {
		p.number(1)
	} else {
		p.number(0)
	}
}

func packList[T any](p *packer, list []T, each func(*T)) {
	p.number(int64(len(list)))
	for i := range list {
		each(&list[i])
	}
}

// An unpacker reads zeros once it has met a fault, which end reports.
type unpacker struct {
	data   []byte
	copied string // data again, for all the strings to share
	at     int
	broken bool
}

func (u *unpacker) number() int64 {
	n, size := binary.Varint(u.data[u.at:])
	if u.broken = u.broken || size <= 0; u.broken {
		return 0
	}
	u.at += size
	return n
}

func (u *unpacker) flag() bool { return u.number() != 0 }

// length is at most the bytes that are left.
func (u *unpacker) length() int {
	n := u.number()
	if u.broken = u.broken || n < 0 || n > int64(len(u.data)-u.at); u.broken {
		return 0
	}
	return int(n)
}

func (u *unpacker) text() string {
	n := u.length()
	u.at += n
	return u.copied[u.at-n : u.at]
}

func unpackList[T any](u *unpacker, each func(*T)) []T {
	n := u.length()
	list := make([]T, 0, min(n, snippetBatch)) // Memory follows the bytes read, not the length claimed.
	for len(list) < n && !u.broken {
		var item T
		list = append(list, item)
		each(&list[len(list)-1])
	}
	return list
}

func (u *unpacker) end() error {
	if u.broken || u.at != len(u.data) {
		return errors.New("a list of hits is malformed")
	}
	return nil
}
