package store

import (
	"encoding/binary"
	"errors"
	"slices"
)

// Serials is an immutable set of row serials. Owners count upwards, so it is
// a few runs even for a large manifest.
type Serials struct {
	// bounds ascends strictly; each pair is the first serial of a run and the
	// first one after it.
	bounds []uint64
}

// NewSerials returns the set of the given serials, which it sorts in place.
func NewSerials(serials []uint64) Serials {
	slices.Sort(serials)
	var bounds []uint64
	for _, serial := range serials {
		if last := len(bounds) - 1; last > 0 && serial <= bounds[last] {
			bounds[last] = serial + 1
		} else {
			bounds = append(bounds, serial, serial+1)
		}
	}
	return Serials{bounds}
}

// Has reports whether serial is in the set.
func (s Serials) Has(serial uint64) bool {
	i, isBound := slices.BinarySearch(s.bounds, serial)
	return isBound == (i%2 == 0)
}

// Empty reports whether the set has no serial.
func (s Serials) Empty() bool { return len(s.bounds) == 0 }

// Len is the number of serials in the set.
func (s Serials) Len() (n int) {
	for i := 0; i < len(s.bounds); i += 2 {
		n += int(s.bounds[i+1] - s.bounds[i])
	}
	return n
}

// With returns the union of two sets.
func (s Serials) With(other Serials) Serials {
	return combine(s.bounds, other.bounds, func(a, b bool) bool { return a || b })
}

// Without returns the serials of s that are not in other.
func (s Serials) Without(other Serials) Serials {
	return combine(s.bounds, other.bounds, func(a, b bool) bool { return a && !b })
}

func combine(a, b []uint64, keep func(inA, inB bool) bool) Serials {
	var bounds []uint64
	for i, j := 0, 0; i < len(a) || j < len(b); {
		var at uint64
		if j == len(b) || i < len(a) && a[i] < b[j] {
			at = a[i]
		} else {
			at = b[j]
		}
		if i < len(a) && a[i] == at {
			i++
		}
		if j < len(b) && b[j] == at {
			j++
		}
		if keep(i%2 == 1, j%2 == 1) != (len(bounds)%2 == 1) {
			bounds = append(bounds, at)
		}
	}
	return Serials{bounds}
}

// MarshalBinary writes the distances between the bounds of the runs.
func (s Serials) MarshalBinary() ([]byte, error) {
	var b []byte
	var last uint64
	for _, bound := range s.bounds {
		b = binary.AppendUvarint(b, bound-last)
		last = bound
	}
	return b, nil
}

// UnmarshalBinary reverses MarshalBinary.
func (s *Serials) UnmarshalBinary(b []byte) error {
	var bounds []uint64
	for last := uint64(0); len(b) > 0; {
		step, n := binary.Uvarint(b)
		if n <= 0 || len(bounds) > 0 && last+step <= last {
			return errMalformedSerials
		}
		last += step
		bounds, b = append(bounds, last), b[n:]
	}
	if len(bounds)%2 != 0 {
		return errMalformedSerials
	}
	s.bounds = bounds
	return nil
}

var errMalformedSerials = errors.New("malformed set of serials")
