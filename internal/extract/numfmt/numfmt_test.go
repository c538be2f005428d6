package numfmt

import "testing"

var cases = []struct{ code, value, want string }{
	{"", "42", "42"},
	{"General", "0.30000000000000004", "0.3"},
	{"", "1.2E-3", "0.0012"},
	{"@", "12", "12"},
	{"0.00", "2.675", "2.68"},
	{"0.00", "-2", "-2.00"},
	{"0%", "0.125", "13%"},
	{"0.##", "1.5", "1.5"},
	{"00000", "501", "00501"},
	{"#,##0.00", "1234567.891", "1,234,567.89"},
	{`#,##0,"k"`, "1234567", "1,235k"},
	{"#,##0.00;[Red](#,##0.00)", "-1234.5", "(1,234.50)"},
	{`_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_);_(@_)`, "1234.5", "$1,234.50"},
	{`0;-0;"none"`, "0", "none"},
	{"[$CHF-807]0.00", "5", "CHF 5.00"},
	{"(###) ###-####", "5551234567", "(555) 123-4567"},
	{"0.00E+00", "12345.678", "1.23E+04"},
	{"# ?/?", "1.5", "1.5"},
	{"[<10]0.0;0", "12.25", "12.25"},
	{"yyyy-mm-dd", "45322", "2024-01-31"},
	{"yyyy-mm-dd", "1", "1900-01-01"},
	{"yyyy-mm-dd", "-1", "-1"},
	{"DD.MM.YYYY HH:MM:SS", "45322.6", "31.01.2024 14:24:00"},
	{`dddd, mmmm\ d", "yyyy`, "45322", "Wednesday, January 31, 2024"},
	{"[$-409]d-mmm-yy;@", "45322", "31-Jan-24"},
	{"m/d/yy", "45322", "1/31/24"},
	{`yyyy"年"m"月"d日`, "45322", "2024年1月31日"},
	{"h:mm AM/PM", "0.6", "2:24 PM"},
	{"[h]:mm", "1.5", "36:00"},
}

func TestAppend(t *testing.T) {
	for _, c := range cases {
		if got := Parse(c.code).Append(nil, []byte(c.value), false); string(got) != c.want {
			t.Errorf("%s as %s: got %q, want %q", c.value, c.code, got, c.want)
		}
	}
	if got := BuiltIn(14).Append(nil, []byte("43860"), true); string(got) != "2024-01-31" {
		t.Errorf("counting from 1904: got %q", got)
	}
}

func FuzzAppend(f *testing.F) {
	for _, c := range cases {
		f.Add(c.code, c.value)
	}
	f.Fuzz(func(t *testing.T, code, value string) {
		if got := Parse(code).Append(nil, []byte(value), false); len(got) > len(value)+500*(len(code)+1) {
			t.Errorf("%d bytes for %q as %q", len(got), value, code)
		}
	})
}
