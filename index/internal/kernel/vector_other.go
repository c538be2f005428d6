//go:build !amd64 || purego

package kernel

import "unsafe"

const vectors = false

func prefetch(unsafe.Pointer, int) {}

// With vectors false, nothing calls these.

func unpackVector(*uint32, int, *byte, int, uint32)                   { panic(noVectors) }
func locateVector(_, _, _ []uint32)                                   { panic(noVectors) }
func withinVector(_, _ *uint8, _ int, _, _, _ float32) uint64         { panic(noVectors) }
func keepNearVector(_ []uint32, _ *uint16, _, _ uint32, _ uint16) int { panic(noVectors) }
func matchingVector(_ *uint8, _, _ uint8) (_, _ uint64)               { panic(noVectors) }
func gatherVector(_, _ *uint32, _, _ uint64, _ *uint16) int           { panic(noVectors) }
func selectVector(*uint32, []uint64, *uint64, uint32, uint64) int     { panic(noVectors) }
func tallyVector([]uint32, *uint32, []uint32, *DocStarts, uint32) int { panic(noVectors) }
func edgesVector([]byte, int, []uint32) (_, _ int)                    { panic(noVectors) }
func glanceVector(*Recent, *byte, []Span, *uint32) uint64             { panic(noVectors) }
func rankVector(*uint64, *uint32, []uint32, *uint32)                  { panic(noVectors) }
func addScoresVector([]float32, *uint32, *float32, float32)           { panic(noVectors) }
func andVector(_, _, _ []uint64)                                      { panic(noVectors) }
func orVector(_, _, _ []uint64)                                       { panic(noVectors) }
func countBothVector(_, _ []uint64) int                               { panic(noVectors) }

const noVectors = "this processor has no vector kernels"
