// Package numfmt shows a spreadsheet's numbers and dates as their format
// codes ask, in English. Colours and padding are left out. Codes with
// conditions or fractions show the plain number.
package numfmt

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"
)

const (
	// maxCode is the longest code that Excel accepts, in bytes.
	maxCode = 4 * 255
	// Cost is about the memory of one Format.
	Cost = 4 << 10
)

// Format is a parsed format code.
type Format struct{ sections []section }

// section formats positive numbers, negative ones or zero.
type section struct {
	tokens            []token
	date, twelveHours bool
	exponent          bool
	grouped           bool
	scale             float64
	minWhole          int // digits before the point, padded with zeros
	places            int // placeholders before the point
	minFrac, maxFrac  int
}

var builtIn = sync.OnceValue(func() map[int]*Format {
	// Formats that follow the reader's locale are shown as in ISO 8601.
	const date, clock = "yyyy-mm-dd", "h:mm:ss"
	codes := map[int]string{
		0: "", 1: "0", 2: "0.00", 3: "#,##0", 4: "#,##0.00", 5: "#,##0", 6: "#,##0", 7: "#,##0.00", 8: "#,##0.00",
		9: "0%", 10: "0.00%", 11: "0.00E+00", 14: date, 15: "d-mmm-yy", 16: "d-mmm", 17: "mmm-yy",
		18: "h:mm AM/PM", 19: "h:mm:ss AM/PM", 20: "h:mm", 21: clock, 22: date + " h:mm",
		27: date, 28: date, 29: date, 30: date, 31: date, 32: clock, 33: clock, 34: clock, 35: clock, 36: date,
		37: "#,##0", 38: "#,##0", 39: "#,##0.00", 40: "#,##0.00", 41: "#,##0", 42: "#,##0", 43: "#,##0.00", 44: "#,##0.00",
		45: "mm:ss", 46: "[h]:mm:ss", 47: "mm:ss", 48: "0.0E+0",
		50: date, 51: date, 52: date, 53: date, 54: date, 55: date, 56: date, 57: date, 58: date,
	}
	formats := make(map[int]*Format, len(codes))
	for id, code := range codes {
		formats[id] = Parse(code)
	}
	return formats
})

// BuiltIn returns the format that workbooks know by its number alone, or else General.
func BuiltIn(id int) *Format {
	if f := builtIn()[id]; f != nil {
		return f
	}
	return builtIn()[0]
}

// Parse reads a format code. One that it cannot show gives General.
func Parse(code string) *Format {
	f := &Format{}
	if code == "" || len(code) > maxCode {
		return f
	}
	for _, tokens := range lex(code) {
		if slices.Contains(tokens, token{textValue, "@"}) {
			continue
		}
		s, ok := newSection(tokens)
		if !ok {
			return &Format{}
		}
		f.sections = append(f.sections, s)
	}
	return f
}

func newSection(tokens []token) (section, bool) {
	s := section{tokens: tokens, scale: 1}
	afterPoint, fraction, commas := false, false, 0
	for _, t := range tokens {
		switch t.kind {
		case condition:
			return s, false
		case literal:
			fraction = fraction || t.text == "/"
		case dateField, elapsed:
			s.date = true
			s.twelveHours = s.twelveHours || strings.Contains(t.text, "/")
		case exponent:
			s.exponent = true
		case percent:
			s.scale *= 100
		case point:
			afterPoint = true
		case comma:
			commas++
		case placeholders:
			s.grouped, commas = s.grouped || commas > 0, 0
			zeros := strings.Count(t.text, "0")
			switch {
			case s.exponent:
			case afterPoint:
				s.minFrac, s.maxFrac = s.minFrac+zeros, s.maxFrac+len(t.text)
			default:
				s.minWhole, s.places = s.minWhole+zeros, s.places+len(t.text)
			}
		}
	}
	s.scale /= math.Pow(1000, float64(commas)) // commas after the digits show thousands
	return s, s.date || !fraction
}

// Append shows a cell's stored value. Dates count from 1900, or from 1904.
func (f *Format) Append(dst, value []byte, from1904 bool) []byte {
	if len(f.sections) == 0 && len(value) <= 15 && bytes.IndexByte(value, 'E') < 0 {
		return append(dst, value...)
	}
	n, err := strconv.ParseFloat(string(value), 64)
	if err != nil || math.IsInf(n, 0) || math.IsNaN(n) {
		return append(dst, value...)
	}
	if len(f.sections) == 0 {
		return appendGeneral(dst, n)
	}
	s := &f.sections[0]
	switch {
	case n < 0 && len(f.sections) > 1:
		s, n = &f.sections[1], -n
	case n == 0 && len(f.sections) > 2:
		s = &f.sections[2]
	}
	if s.date {
		return s.appendDate(dst, n, from1904)
	}
	if n < 0 {
		dst = append(dst, '-')
	}
	return s.appendNumber(dst, math.Abs(n)*s.scale)
}

// significant drops the noise past the 15 digits that spreadsheets show.
func significant(n float64) float64 {
	var buf [32]byte
	n, _ = strconv.ParseFloat(string(strconv.AppendFloat(buf[:0], n, 'e', 14, 64)), 64)
	return n
}

func appendGeneral(dst []byte, n float64) []byte {
	if size := math.Abs(n); size >= 1e21 || size < 1e-9 {
		return strconv.AppendFloat(dst, significant(n), 'G', -1, 64)
	}
	return strconv.AppendFloat(dst, significant(n), 'f', -1, 64)
}

func (s *section) appendNumber(dst []byte, n float64) []byte {
	var buf [64]byte
	whole, frac := s.digits(buf[:0], n)
	places, done := s.places, false
	for _, t := range s.tokens {
		switch t.kind {
		case general:
			dst = appendGeneral(dst, n)
		case placeholders:
			if done {
				continue
			}
			if s.exponent {
				dst, done = strconv.AppendFloat(dst, n, 'E', s.maxFrac, 64), true
				continue
			}
			// Placeholders fill from the right, around literals: 000-0000.
			places -= len(t.text)
			dst, whole = s.appendWhole(dst, whole, max(places, 0))
		case point:
			if !done {
				dst, _ = s.appendWhole(dst, whole, 0)
				dst, done = append(append(dst, '.'), frac...), true
			}
		case literal, percent:
			dst = append(dst, t.text...)
		}
	}
	return dst
}

// digits rounds halves up, as spreadsheets do.
func (s *section) digits(buf []byte, n float64) (whole, frac []byte) {
	const nudge = 1 + 0x1p-51
	if n < 1e13 {
		n *= nudge
	}
	whole, frac, _ = bytes.Cut(strconv.AppendFloat(buf, n, 'f', s.maxFrac, 64), []byte{'.'})
	for len(frac) > s.minFrac && frac[len(frac)-1] == '0' {
		frac = frac[:len(frac)-1]
	}
	if string(whole) == "0" && s.minWhole == 0 {
		whole = nil
	}
	if len(whole) < s.minWhole {
		whole = append(bytes.Repeat([]byte{'0'}, s.minWhole-len(whole)), whole...)
	}
	return whole, frac
}

// appendWhole writes all but the last keep digits, and returns those.
func (s *section) appendWhole(dst, whole []byte, keep int) (grown, rest []byte) {
	for len(whole) > keep {
		dst, whole = append(dst, whole[0]), whole[1:]
		if s.grouped && len(whole) > 0 && len(whole)%3 == 0 {
			dst = append(dst, ',')
		}
	}
	return dst, whole
}
