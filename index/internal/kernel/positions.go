package kernel

import "slices"

// KeepWhere keeps the positions p at which codes[p+offset] is code, in place.
func KeepWhere(positions []uint32, codes []uint16, offset uint32, code uint16) []uint32 {
	n := 0
	for _, position := range positions {
		positions[n] = position
		n += oneIf(codes[position+offset] == code)
	}
	return positions[:n]
}

// NearWidth is the widest window of KeepNear.
const NearWidth = 16

// KeepNear keeps the ascending positions p that have code in codes[p+offset:][:width],
// in place. Every window must have NearWidth codes behind it.
func KeepNear(positions []uint32, codes []uint16, offset uint32, width int, code uint16) []uint32 {
	if !vectors || len(positions) == 0 {
		return keepNearPlain(positions, codes, offset, width, code)
	}
	_, _ = codes[positions[0]+offset], codes[positions[len(positions)-1]+offset+NearWidth-1]
	return positions[:keepNearVector(positions, &codes[0], offset, uint32(1<<(2*width)-1), code)]
}

func keepNearPlain(positions []uint32, codes []uint16, offset uint32, width int, code uint16) []uint32 {
	return slices.DeleteFunc(positions, func(p uint32) bool { return !slices.Contains(codes[p+offset:][:width], code) })
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// A Tally counts ascending positions by document. Docs and Ends need room for
// one more than the documents that it will meet.
type Tally struct {
	Docs []uint16
	Ends []uint32
	n    int
	last uint32 // the last document + 1
	seen uint32
}

// Add counts positions, whose documents are docAt[position/16].
func (t *Tally) Add(positions []uint32, docAt []uint16) {
	docs, ends, n, last, seen := t.Docs, t.Ends, t.n, t.last, t.seen
	for _, position := range positions {
		doc := docAt[position/16]
		n += oneIf(uint32(doc)+1 != last)
		last = uint32(doc) + 1
		seen++
		docs[n], ends[n] = doc, seen
	}
	t.n, t.last, t.seen = n, last, seen
}

// Finish returns the documents, and how many positions each had.
func (t *Tally) Finish() (docs []uint16, frequencies []uint32) {
	frequencies = t.Ends[1 : t.n+1]
	var before uint32
	for i, end := range frequencies {
		frequencies[i], before = end-before, end
	}
	return t.Docs[1 : t.n+1], frequencies
}
