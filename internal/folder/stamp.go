package folder

import (
	"encoding/binary"
	"time"

	"github.com/zeebo/xxh3"
)

// Stamp is a digest of a file's size, times and inode as they were listed,
// which is before it was read. The zero Stamp matches no file.
type Stamp uint64

// unsettled is set in the stamp of a file that was so fresh that a further
// write might not have moved its times. Such a stamp matches no file either.
const unsettled Stamp = 1

type kind uint8

const (
	otherKind kind = iota // links, FIFOs, sockets, devices
	fileKind
	dirKind
)

// identity tells files apart while they exist. It is zero where the system gives none.
type identity struct{ device, inode uint64 }

// info describes a directory entry itself, never what a link leads to.
type info struct {
	kind     kind
	id       identity
	size     int64
	modified time.Time
	changed  time.Time
}

// stamp leaves out the device, whose number may change with each mount.
// exceeded is the size limit that the file is over, or 0.
func (i info) stamp(exceeded int64) Stamp {
	var fields [40]byte
	for n, field := range [...]int64{i.size, i.modified.UnixNano(), i.changed.UnixNano(), int64(i.id.inode), exceeded} {
		binary.LittleEndian.PutUint64(fields[8*n:], uint64(field))
	}
	return Stamp(xxh3.Hash(fields[:]))&^unsettled | 2
}

// settlesIn returns how long after now another write could still leave the file's times as they are.
func (i info) settlesIn(now time.Time) time.Duration {
	tick := 20 * time.Millisecond // kernels take file times from a coarse clock
	if i.changed.Nanosecond() == 0 || !hasChangeTime && i.modified.Nanosecond() == 0 {
		tick = 2100 * time.Millisecond // FAT counts in twos
	}
	var wait time.Duration
	for _, t := range [...]time.Time{i.changed, i.modified} {
		if age := now.Sub(t); age.Abs() < tick {
			wait = max(wait, tick-age)
		}
	}
	return wait
}
