package wire

import (
	"errors"
	"fmt"
)

// Code is a kind of failure. Test for one with errors.Is(err, wire.Busy).
type Code uint8

// Codes that a handler may return. Their numbers are part of the protocol.
const (
	Internal    Code = 1 + iota // any error without a code
	BadRequest                  // asking again, or elsewhere, will not help
	Busy                        // overloaded; try another member
	Gone                        // what the request refers to is no longer held
	NotFound                    // no such thing
	Unavailable                 // starting or stopping
	Refused                     // understood, but not allowed
	TooLarge                    // past MaxRequest or MaxReply
)

// Codes about the connection itself. Returned by a handler, they arrive as Internal.
const (
	WrongPeer   Code = 64 + iota // another peer has taken the address
	Version                      // the two ends speak different protocol versions
	Unreachable                  // nobody is listening, or the connection broke
	WrongKey                     // the two ends hold different cluster keys
	NotAPeer                     // some other program is listening
	PortInUse                    // Listen found its port taken
)

func (c Code) Error() string {
	switch c {
	case BadRequest:
		return "bad request"
	case Busy:
		return "too busy"
	case Gone:
		return "no longer held"
	case NotFound:
		return "not found"
	case Unavailable:
		return "not available"
	case Refused:
		return "refused"
	case TooLarge:
		return "too large"
	default:
		return fmt.Sprintf("wire error %d", uint8(c))
	}
}

// Error is a failure with a Code and a message for people.
type Error struct {
	Code    Code
	Message string
}

// Errorf returns an *Error.
func Errorf(code Code, format string, args ...any) error {
	return newError(code, format, args...)
}

func newError(code Code, format string, args ...any) *Error {
	return &Error{code, fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Message }
func (e *Error) Unwrap() error { return e.Code }

// handlerCode keeps a handler's trouble in reaching a third peer from passing
// for the caller's trouble in reaching this one.
func handlerCode(err error) Code {
	if code, ok := errors.AsType[Code](err); ok && code >= Internal && code < WrongPeer {
		return code
	}
	return Internal
}
