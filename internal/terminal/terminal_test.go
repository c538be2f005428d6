package terminal

import (
	"encoding/json"
	"math/rand/v2"
	"strings"
	"testing"
)

func written(t *testing.T, write func(*Stream)) string {
	t.Helper()
	var out strings.Builder
	s := New(&out)
	write(s)
	if err := s.Flush(); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestEscape(t *testing.T) {
	for _, c := range []struct{ in, line, text string }{
		{`café 合同 \\nas` + "\ufffd", `café 合同 \\nas` + "\ufffd", `café 合同 \\nas` + "\ufffd"},
		{"\x1b[2Ja\x07\x7f", `\x1b[2Ja\x07\x7f`, `\x1b[2Ja\x07\x7f`},
		{"a\tb\r\nc\rd", `a\x09b\x0d\x0ac\x0dd`, "a\tb\r\nc\\x0dd"},
		{"\u009b31m \u202efdp.exe", `\u009b31m \u202efdp.exe`, `\u009b31m \u202efdp.exe`},
		{"caf\xe9\x9b", `caf\xe9\x9b`, `caf\xe9\x9b`},
	} {
		if got := Escape(c.in); got != c.line {
			t.Errorf("Escape(%q) = %q, want %q", c.in, got, c.line)
		}
		if got := EscapeText(c.in); got != c.text {
			t.Errorf("EscapeText(%q) = %q, want %q", c.in, got, c.text)
		}
	}
}

func TestTextWriterIgnoresWhereWritesEnd(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "\r", "\n", "é", "合", "📌", "\u009b", "\x1b", "\xe5", "\x90"}
	for range 2000 {
		var text, out strings.Builder
		for range random.IntN(12) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		w := TextWriter{To: &out}
		for rest := []byte(text.String()); len(rest) > 0; {
			n, err := w.Write(rest[:1+random.IntN(min(len(rest), 5))])
			if err != nil {
				t.Fatal(err)
			}
			rest = rest[n:]
		}
		if err := w.Flush(); err != nil || out.String() != EscapeText(text.String()) {
			t.Fatalf("%q became %q, %v", text.String(), out.String(), err)
		}
	}
}

func TestJSONHasNoRawControlsAndLosesNothing(t *testing.T) {
	const value = "a\x1b\x7f\u009b\u202e<é>"
	got := written(t, func(s *Stream) {
		if err := s.JSON(value); err != nil {
			t.Fatal(err)
		}
	})
	var back string
	if err := json.Unmarshal([]byte(got), &back); err != nil || back != value || HasControls(strings.TrimSpace(got)) {
		t.Errorf("wrote %q, which reads as %q, %v", got, back, err)
	}
}

func TestTableAlignsByColumnsOnScreen(t *testing.T) {
	got := written(t, func(s *Stream) {
		s.Table(" ", [][]Span{
			{Bold.Of("合同"), {}, Plain.Of("1"), {}},
			{Plain.Of("\n"), {}, {}, Plain.Of("x")},
			{Plain.Of("é"), {}, Plain.Of("22"), Plain.Of("y")},
		})
	})
	if want := " 合同  1\n \\x0a      x\n é     22  y\n"; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestPointAt(t *testing.T) {
	got := written(t, func(s *Stream) { s.PointAt("合同 (a", len("合同 ")) })
	if want := "  合同 (a\n       ^\n"; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
	long := strings.Repeat("a", 500)
	lines := strings.Split(written(t, func(s *Stream) { s.PointAt(long+")"+long, 500) }), "\n")
	if text := []rune(lines[0]); len(text) > 80 || text[strings.Index(lines[1], "^")] != ')' {
		t.Errorf("got %q", lines)
	}
}

func TestColourAndBarsAreForTerminalsOnly(t *testing.T) {
	write := func(s *Stream) {
		s.Progress("Indexing", 1, 2)
		s.Line(Bad.Of("no\x1b"))
	}
	if got := written(t, write); got != "no\\x1b\n" {
		t.Errorf("a pipe got %q", got)
	}
	got := written(t, func(s *Stream) {
		s.cursor, s.colour = true, true
		write(s)
	})
	if !strings.Contains(got, " 1/2") || !strings.HasSuffix(got, "\r\x1b[K\x1b[31mno\\x1b\x1b[0m\n") {
		t.Errorf("a terminal got %q", got)
	}
}
