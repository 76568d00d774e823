package api

import (
	"errors"
	"fmt"

	"github.com/deputy/deputy/internal/fsutil"
	"github.com/deputy/deputy/internal/text"
)

// Code says what kind of failure an Error is.
type Code string

// The kinds of failure.
const (
	InvalidArgument Code = "invalid_argument"
	NotFound        Code = "not_found"
	Forbidden       Code = "forbidden"
	Conflict        Code = "conflict"
	Busy            Code = "busy"
	Stale           Code = "stale"
	Limit           Code = "limit"
	Unavailable     Code = "unavailable"
)

const maxMessage = 4 << 10

// Error is a refused call. Its message says what is wrong and what to do.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
}

func (e *Error) Error() string { return string(e.Code) + ": " + e.Message }

// Errorf returns an Error.
func Errorf(code Code, format string, args ...any) error {
	return &Error{Code: code, Message: text.Abridge(fmt.Sprintf(format, args...), maxMessage)}
}

// BadCursor refuses a cursor.
func BadCursor(cursor string) error {
	return Errorf(InvalidArgument, "cursor %s does not belong to this call; pass the next_cursor of the previous page, or leave it out", text.Quote(cursor))
}

// AsError returns err as an Error. One without a code is the machine's fault, and so unavailable.
func AsError(err error) *Error {
	if known, ok := errors.AsType[*Error](err); ok {
		return known
	}
	if fsutil.IsFull(err) {
		return &Error{Code: Limit, Message: text.Abridge("the disk is full; free some space, and repeat the call: "+err.Error(), maxMessage)}
	}
	return &Error{Code: Unavailable, Message: text.Abridge(err.Error(), maxMessage)}
}
