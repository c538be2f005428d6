package numfmt

import (
	"math"
	"strconv"
	"time"
)

const (
	day       = 24 * 60 * 60
	lastDay   = 2958465 // 9999-12-31
	unixEpoch = 25569   // 1970-01-01
)

func (s *section) appendDate(dst []byte, serial float64, from1904 bool) []byte {
	if serial < 0 || serial > lastDay {
		return appendGeneral(dst, serial)
	}
	seconds := int64(math.Round(serial * day))
	epoch := int64(unixEpoch)
	if from1904 {
		epoch -= 1462
	} else if serial < 60 {
		epoch-- // the count includes a 29 February 1900
	}
	t := time.Unix(seconds-epoch*day, 0).UTC()
	for i, token := range s.tokens {
		switch token.kind {
		case elapsed:
			unit := int64(1)
			switch token.text[0] {
			case 'h':
				unit = 3600
			case 'm':
				unit = 60
			}
			dst = strconv.AppendInt(dst, seconds/unit, 10)
		case dateField:
			dst = s.appendField(dst, t, i)
		default:
			dst = append(dst, token.text...)
		}
	}
	return dst
}

func (s *section) appendField(dst []byte, t time.Time, i int) []byte {
	width := len(s.tokens[i].text)
	var n int
	switch s.tokens[i].text[0] {
	case 'a':
		return t.AppendFormat(dst, "PM")
	case 'y':
		if n = t.Year(); width <= 2 {
			n, width = n%100, 2
		}
	case 'e':
		n = t.Year()
	case 'd':
		if n = t.Day(); width > 2 {
			return appendName(dst, t.Weekday().String(), width)
		}
	case 'm':
		if n = int(t.Month()); width > 2 {
			return appendName(dst, t.Month().String(), width)
		} else if s.neighbour(i, -1) == 'h' || s.neighbour(i, 1) == 's' {
			n = t.Minute()
		}
	case 'h':
		if n = t.Hour(); s.twelveHours {
			n = (n+11)%12 + 1
		}
	case 's':
		n = t.Second()
	default:
		return dst
	}
	if width > 1 && n < 10 {
		dst = append(dst, '0')
	}
	return strconv.AppendInt(dst, int64(n), 10)
}

func appendName(dst []byte, name string, width int) []byte {
	if width == 3 {
		name = name[:3]
	}
	return append(dst, name...)
}

// neighbour returns the letter of the nearest field before or after token i.
func (s *section) neighbour(i, step int) byte {
	for i += step; i >= 0 && i < len(s.tokens); i += step {
		if t := s.tokens[i]; t.kind == dateField || t.kind == elapsed {
			return t.text[0]
		}
	}
	return 0
}
