package texts

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/klauspost/compress/s2"
)

// The bytes, version 1. Numbers are little-endian uint32, checksums CRC-32C.
//
//	NNNNNNNN.pack = label("peertext") { marker record }
//	label         = magic[8] version checksum
//	marker        = "\xf7txt" offset      the marker's own place in the file
//	record        = head piece...         what Export yields
//	head          = key[16] size end... checksum
//	piece         = data checksum         the checksum is seeded with the key and the piece's number
//
// Piece 0 holds the metadata as given. Each further piece holds 4096 bytes of
// the text (the last, fewer) as one S2 block. size is the text's length, and
// each end is a piece's end, counted from the end of the head. The marker lets
// a scan find the next record after damage; as it names its own offset, a pack
// quoted inside a text is not mistaken for records.
//
//	NNNNNNNN.toc = label("peer-toc") covered { offset head } checksum
//
// A table of contents lists the records in the pack's first covered bytes, all
// of them synced. It is a cache: what it does not cover is scanned.
const (
	formatVersion = 1
	packMagic     = "peertext"
	tocMagic      = "peer-toc"
	markerMagic   = "\xf7txt"

	labelSize  = 16
	markerSize = 8
	sumSize    = 4
	headFixed  = len(Key{}) + 4
	blockSize  = 4096

	// MaxTextSize is the length of the longest text that can be stored.
	MaxTextSize = 3 << 30
	// MaxMetaSize is the length of the longest metadata.
	MaxMetaSize = 64 << 20

	maxPieceSize  = blockSize + 64
	maxRecordSize = MaxTextSize/blockSize*(maxPieceSize+4) + MaxMetaSize + 64
)

var le = binary.LittleEndian

func checksum(seed uint32, data []byte) uint32 {
	return crc32.Update(seed, crc32.MakeTable(crc32.Castagnoli), data)
}

// seal appends the checksum of buf[from:].
func seal(buf []byte, from int, seed uint32) []byte {
	return le.AppendUint32(buf, checksum(seed, buf[from:]))
}

// unseal returns what precedes a checksum, and whether the checksum holds.
func unseal(sealed []byte, seed uint32) ([]byte, bool) {
	n := len(sealed) - sumSize
	if n < 0 {
		return nil, false
	}
	return sealed[:n], le.Uint32(sealed[n:]) == checksum(seed, sealed[:n])
}

func label(magic string) []byte {
	return seal(le.AppendUint32([]byte(magic), formatVersion), 0, 0)
}

// checkVersion refuses an intact label of a later version. A damaged label
// passes, since the records behind it vouch for themselves.
func checkVersion(packLabel []byte) error {
	data, intact := unseal(packLabel, 0)
	if !intact || string(data[:len(packMagic)]) != packMagic {
		return nil
	}
	if version := le.Uint32(data[len(packMagic):]); version > formatVersion {
		return fmt.Errorf("%w: it has version %d and this program reads version %d; upgrade peer", ErrNewerFormat, version, formatVersion)
	}
	return nil
}

func marker(offset int64) []byte {
	return le.AppendUint32([]byte(markerMagic), uint32(offset))
}

// head is the start of a record.
type head []byte

func pieceCount(textSize int64) int { return 1 + int((textSize+blockSize-1)/blockSize) }
func headSize(textSize int64) int   { return headFixed + 4*pieceCount(textSize) + sumSize }

// cutHead returns the head that data starts with, unchecked, or nil if data is too short.
func cutHead(data []byte) head {
	if len(data) < headFixed {
		return nil
	}
	if n := headSize(head(data).textSize()); n <= len(data) {
		return data[:n:n]
	}
	return nil
}

func (h head) key() Key          { return Key(h) }
func (h head) textSize() int64   { return int64(le.Uint32(h[len(Key{}):])) }
func (h head) pieces() int       { return pieceCount(h.textSize()) }
func (h head) recordSize() int64 { return int64(len(h)) + h.start(h.pieces()) }

// start returns where piece i starts, which is where piece i-1 ends.
func (h head) start(i int) int64 {
	if i == 0 {
		return 0
	}
	return int64(le.Uint32(h[headFixed+4*(i-1):]))
}

func (h head) seed(piece int) uint32 { return le.Uint32(h) + uint32(piece) }

// intact reports whether the checksum holds and all lengths are possible.
func (h head) intact() bool {
	if _, ok := unseal(h, 0); !ok || h.textSize() > MaxTextSize {
		return false
	}
	limit := int64(MaxMetaSize + sumSize)
	for i := range h.pieces() {
		if n := h.start(i+1) - h.start(i); n < sumSize || n > limit {
			return false
		}
		limit = maxPieceSize
	}
	return true
}

// encodeRecord appends a record's pieces to body and returns them with its
// head. If spill is given, it is handed the pieces a run at a time instead.
func encodeRecord(key Key, text, meta, body []byte, spill func([]byte) error) (head, []byte, error) {
	h := make(head, 0, headSize(int64(len(text))))
	h = le.AppendUint32(append(h, key[:]...), uint32(len(text)))
	body = seal(append(body, meta...), 0, h.seed(0))
	end := uint32(len(body))
	h = le.AppendUint32(h, end)
	piece := 0
	for block := range slices.Chunk(text, blockSize) {
		piece++
		from := len(body)
		body = slices.Grow(body, maxPieceSize)
		packed := s2.Encode(body[from:cap(body)], block) //nolint:staticcheck // on blocks this small, its successor MinLZ is slower or much larger
		body = seal(body[:from+len(packed)], from, h.seed(piece))
		end += uint32(len(body) - from)
		h = le.AppendUint32(h, end)
		if spill != nil && (len(body) >= runSize || piece == h.pieces()-1) {
			if err := spill(body); err != nil {
				return nil, nil, err
			}
			body = body[:0]
		}
	}
	return seal(h, 0, 0), body, nil
}

// decodeBlock fills dst, which has the length that the block must have.
func decodeBlock(dst, packed []byte) error {
	if n, err := s2.DecodedLen(packed); err != nil || n != len(dst) {
		return errors.New("a block has the wrong length")
	}
	_, err := s2.Decode(dst, packed)
	return err
}
