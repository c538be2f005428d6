package index

// An arena hands out scratch slices that all end together, so that a search
// allocates nothing once it has run before.
type arena[T any] struct {
	space []T
	used  int
}

// take returns count values of no particular content.
func (a *arena[T]) take(count int) []T {
	if a.used+count > len(a.space) {
		a.space, a.used = make([]T, 2*(len(a.space)+count)), 0
	}
	a.used += count
	return a.space[a.used-count : a.used : a.used]
}

// isLast reports whether values, which must not be empty, are the last taken.
func (a *arena[T]) isLast(values []T) bool {
	return a.used > 0 && &values[len(values)-1] == &a.space[a.used-1]
}

func (a *arena[T]) reset() { a.used = 0 }
