// Package kernel holds the inner loops of a search. Where it pays, the plain Go
// form has an AVX2 twin that is chosen at run time and tested against it.
package kernel

import "unsafe"

// Prefetch starts loading the first few cache lines of values, and does not wait.
func Prefetch[T any](values []T, lines int) {
	if len(values) > 0 {
		prefetch(unsafe.Pointer(&values[0]), min(lines, len(values)*int(unsafe.Sizeof(values[0]))/64+2))
	}
}
