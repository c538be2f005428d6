package kernel

import (
	"encoding/binary"
	"slices"
)

const (
	// ReadSlack is how many bytes a kernel may read past its input.
	ReadSlack = 128
	// UnpackSlack is how many values Unpack may write past its count.
	UnpackSlack = 8
)

// Pack appends values of the given width in bits, least significant first.
func Pack(dst []byte, values []uint32, width int) []byte {
	start, size := len(dst), (len(values)*width+7)/8
	dst = slices.Grow(dst, size+8)
	out := dst[start : start+size+8]
	var pending uint64
	at, filled := 0, 0
	put := func(value uint64, width int) {
		pending |= value << (filled & 63)
		filled += width
		binary.LittleEndian.PutUint64(out[at:], pending)
		at += filled >> 3
		pending >>= filled & 56
		filled &= 7
	}
	const widestPair = 28 // that fits beside seven pending bits
	for ; width <= widestPair && len(values) >= 2; values = values[2:] {
		put(uint64(values[0])|uint64(values[1])<<(width&63), 2*width)
	}
	for _, value := range values {
		put(uint64(value), width)
	}
	return dst[:start+size]
}

func unpackPlain(out []uint32, count int, data []byte, width int, base uint32) {
	mask := uint32(1<<width - 1)
	for i := range out[:count] {
		bit := i * width
		base += uint32(binary.LittleEndian.Uint64(data[bit>>3:])>>(bit&7)) & mask
		out[i] = base
	}
}

// Unpack reads count packed differences, and writes their running sums, added to base.
func Unpack(out []uint32, count int, data []byte, width int, base uint32) {
	const widest = 25 // that fits in four bytes wherever in a byte it starts
	if !vectors || width > widest {
		unpackPlain(out, count, data, width, base)
		return
	}
	_, _ = out[count+UnpackSlack-1], data[count*width/8+ReadSlack-1]
	unpackVector(&out[0], count, &data[0], width, base)
}
