package kernel

import (
	"encoding/binary"
	"math/bits"
	"unsafe"
)

// A Span is the byte range of one word.
type Span struct{ Start, End uint32 }

const (
	// chunk is how many bytes are split at once, a bit for each.
	chunk = 64
	// SplitRoom is how many spans SplitASCII needs free to go on.
	SplitRoom = chunk/2 + 1
)

// SplitASCII finds the runs of letters and digits from an offset that is not
// inside one. It stops at a byte beyond ASCII, or near the end of text or out,
// and says how many runs it found and where to carry on.
func SplitASCII(text []byte, from int, out []Span) (found, next int) {
	if from+chunk > len(text) || len(out) < SplitRoom {
		return 0, from
	}
	edges := unsafe.Slice(&out[0].Start, 2*len(out))
	if vectors {
		found, next = edgesVector(text, from, edges)
	} else {
		found, next = edgesPlain(text, from, edges)
	}
	if found%2 != 0 { // The last run may go on.
		next = int(edges[found-1])
	}
	return found / 2, next
}

// edgesPlain lists the offsets at which runs start and end.
func edgesPlain(text []byte, from int, edges []uint32) (found, next int) {
	for next = from; next+chunk <= len(text) && found+chunk <= len(edges); next += chunk {
		inWord, foreign := classifyChunk((*[chunk]byte)(text[next:]))
		plain := bits.TrailingZeros64(foreign)
		for set := (inWord ^ (inWord<<1 | uint64(found%2))) & (1<<plain - 1); set != 0; set &= set - 1 {
			edges[found] = uint32(next + bits.TrailingZeros64(set))
			found++
		}
		if foreign != 0 {
			return found, next + plain
		}
	}
	return found, next
}

// classifyChunk sets a bit for each ASCII letter or digit, and one for each
// byte beyond ASCII, eight bytes at a time.
func classifyChunk(text *[chunk]byte) (inWord, foreign uint64) {
	const ones, high, gather = 0x0101010101010101, 0x8080808080808080, 0x0002040810204081
	for i := 0; i < chunk; i += 8 {
		raw := binary.LittleEndian.Uint64(text[i:])
		low := raw &^ high
		lower := low | 0x20*ones
		letters := (lower + (0x80-'a')*ones) &^ (lower + (0x7f-'z')*ones)
		digits := (low + (0x80-'0')*ones) &^ (low + (0x7f-'9')*ones)
		inWord = inWord>>8 | ((letters|digits)&high)*gather&(0xff<<56)
		foreign = foreign>>8 | (raw&high)*gather&(0xff<<56)
	}
	return inWord, foreign
}
