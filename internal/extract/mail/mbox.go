package mail

import (
	"bytes"
	"iter"
	"regexp"
	"sync"
)

// separator matches the line that starts a message in an mbox, with the header
// after it. Not every program escapes a sentence that begins with "From ".
var separator = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^From (?:[^\n]*\d:\d\d[^\n]*|\S*\s*)\n[!-9;-~]+:`)
})

func startsMessage(data []byte) bool {
	return bytes.HasPrefix(data, []byte("From ")) && separator().Match(data[:min(len(data), 512)])
}

// Detect reports whether a file's first bytes are those of a mailbox or a stored message.
func Detect(head []byte) bool {
	for _, field := range []string{"Return-Path:", "Received:", "Delivered-To:", "MIME-Version:"} {
		if bytes.HasPrefix(head, []byte(field)) {
			return true
		}
	}
	return startsMessage(head)
}

// messages splits an mbox. Anything else is one message.
func messages(data []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		if !bytes.HasPrefix(data, []byte("From ")) {
			yield(data)
			return
		}
		for len(data) > 0 {
			_, data, _ = bytes.Cut(data, []byte{'\n'})
			end := nextMessage(data)
			if !yield(data[:end]) {
				return
			}
			data = data[end:]
		}
	}
}

func nextMessage(data []byte) int {
	for at := 0; ; {
		n := bytes.Index(data[at:], []byte("\nFrom "))
		if n < 0 {
			return len(data)
		}
		if at += n + 1; startsMessage(data[at:]) {
			return at
		}
	}
}
