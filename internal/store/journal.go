package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"os"

	"github.com/fxamacker/cbor/v2"
)

// A manifest's file is a list of frames. Replaying their changes, from
// nothing, gives the manifest.
//
//	magic (4), length of the body (4), CRC-32C of the body (4), body (CBOR)
//
// Every frame repeats the header and starts with the magic, so the frames
// around a damaged one can still be used.
const (
	frameMagic    = "\xf5PM1"
	frameOverhead = 12
	rowsPerFrame  = 1024
)

type frame struct {
	Change Change `cbor:"1,keyasint"`
	// More says that the change goes on in the next frame.
	More bool `cbor:"2,keyasint,omitempty"`
}

func checksum(body []byte) uint32 { return crc32.Checksum(body, crc32.MakeTable(crc32.Castagnoli)) }

func appendFrame(b []byte, f frame) ([]byte, error) {
	body, err := cbor.Marshal(f)
	b = append(b, frameMagic...)
	b = binary.BigEndian.AppendUint32(b, uint32(len(body)))
	b = binary.BigEndian.AppendUint32(b, checksum(body))
	return append(b, body...), err
}

// encodeChanges frames changes that are to count only together.
func encodeChanges(changes []Change) (b []byte, err error) {
	for i, c := range changes {
		if b, err = appendFrame(b, frame{Change: c, More: i < len(changes)-1}); err != nil {
			return nil, err
		}
	}
	return b, nil
}

// encodeManifest frames a whole manifest, with no trace of its past.
func encodeManifest(m *Manifest) (b []byte, err error) {
	b = make([]byte, 0, m.size+m.size/16)
	c := Change{Header: m.Header}
	for row := range m.All() {
		if len(c.Put) == rowsPerFrame {
			if b, err = appendFrame(b, frame{Change: c, More: true}); err != nil {
				return nil, err
			}
			c.Put = c.Put[:0]
		}
		c.Put = append(c.Put, row)
	}
	return appendFrame(b, frame{Change: c})
}

// decodeFrame reads the frame at the start of b. Its size is 0 if it is damaged.
func decodeFrame(b []byte) (f frame, size int) {
	if len(b) < frameOverhead || string(b[:4]) != frameMagic {
		return frame{}, 0
	}
	length := binary.BigEndian.Uint32(b[4:])
	if uint64(length) > uint64(len(b)-frameOverhead) {
		return frame{}, 0
	}
	body := b[frameOverhead:][:length]
	if checksum(body) != binary.BigEndian.Uint32(b[8:]) || cbor.Unmarshal(body, &f) != nil {
		return frame{}, 0
	}
	return f, frameOverhead + len(body)
}

// replay rebuilds an owner's manifest, which is Partial if anything was lost.
// It also counts the rows that the file mentions.
func replay(owner string, b []byte) (m *Manifest, mentioned int, damaged bool) {
	draft := NewManifest(Header{Owner: owner}).draft()
	unfinished := true
	for len(b) > 0 {
		f, size := decodeFrame(b)
		if size == 0 || f.Change.Header.Owner != owner {
			damaged = true
			if size = 1 + bytes.Index(b[1:], []byte(frameMagic)); size == 0 {
				break
			}
		} else {
			draft.Apply(f.Change)
			unfinished = f.More
			mentioned += len(f.Change.Put) + len(f.Change.Remove)
		}
		b = b[size:]
	}
	damaged = damaged || unfinished
	draft.Partial = draft.Partial || damaged
	draft.Tally()
	return draft.Manifest, mentioned, damaged
}

// appendFile adds b durably to a file of the given size, or leaves the file as it was.
func appendFile(path string, size int, b []byte) error {
	f, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	if end, err := f.Seek(0, io.SeekEnd); err != nil || end != int64(size) {
		return errors.Join(errors.New("the file was changed from outside"), err, f.Close())
	}
	if _, err = f.Write(b); err != nil {
		return errors.Join(err, f.Truncate(int64(size)), f.Close())
	}
	return errors.Join(f.Sync(), f.Close())
}
