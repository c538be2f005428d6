package terminal

import (
	"fmt"
	"strings"
)

const barCells = 24

// Progress draws a bar that the next write or Flush erases. With a total of 0
// it shows only the label. Off a terminal it does nothing.
func (s *Stream) Progress(label string, done, total int) {
	if !s.cursor {
		return
	}
	line := Escape(label)
	if total > 0 {
		full := barCells * min(done, total) / total
		line += " " + s.paint(Good, strings.Repeat("█", full)) + s.paint(Dim, strings.Repeat("░", barCells-full)) +
			fmt.Sprintf(" %d/%d", done, total)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.eraseBar()
	// Wrapping is off for the line, or a narrow window would fill with old bars.
	fmt.Fprint(s.out, "\x1b[?7l", line, "\x1b[?7h")
	s.barShown = true
	s.out.Flush()
}

func (s *Stream) eraseBar() {
	if s.barShown {
		fmt.Fprint(s.out, "\r\x1b[K")
		s.barShown = false
	}
}
