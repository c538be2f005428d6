//go:build !purego

package kernel

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

var vectors = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasPOPCNT

//go:noescape
func prefetch(at unsafe.Pointer, lines int)

//go:noescape
func unpackVector(out *uint32, count int, data *byte, width int, base uint32)

//go:noescape
func locateVector(haystack, needles, places []uint32)

//go:noescape
func withinVector(frequencies, ratios *uint8, count int, base, scale, limit float32) uint64

//go:noescape
func andVector(dst, a, b []uint64)

//go:noescape
func orVector(dst, a, b []uint64)

//go:noescape
func countBothVector(a, b []uint64) int

//go:noescape
func keepNearVector(positions []uint32, codes *uint16, offset, windowMask uint32, code uint16) int

//go:noescape
func matchingVector(values *uint8, mask, want uint8) (low, high uint64)

//go:noescape
func gatherVector(out, positions *uint32, low, high uint64, codes *uint16) int

//go:noescape
func selectVector(out *uint32, set []uint64, among *uint64, first uint32, chosen uint64) int

//go:noescape
func tallyVector(docs []uint32, ends *uint32, positions []uint32, docAt *DocStarts, seen uint32) int

//go:noescape
func edgesVector(text []byte, from int, edges []uint32) (found, next int)

//go:noescape
func glanceVector(recent *Recent, text *byte, spans []Span, numbers *uint32) uint64

//go:noescape
func rankVector(set *uint64, before *uint32, needles []uint32, places *uint32)

//go:noescape
func addScoresVector(sums []float32, frequencies *uint32, norms *float32, weight float32)
