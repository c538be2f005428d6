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

func (a *arena[T]) reset() { a.used = 0 }
