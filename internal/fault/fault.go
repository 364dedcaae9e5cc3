// Package fault gives errors a stable code, a hint and a place in the docs.
package fault

import (
	"errors"
	"fmt"
)

// Code names a kind of error. Scripts match on it, so a code never changes its meaning.
// Each has a heading in docs/errors.md.
type Code string

// Codes that any command can give. Other packages declare their own.
const (
	Usage      Code = "usage"
	Unexpected Code = "unexpected"
)

// Docs is the anchor that explains c.
func (c Code) Docs() string { return "docs/errors.md#" + string(c) }

// Errorf makes an error of this kind. The format may wrap another error with %w.
func (c Code) Errorf(format string, args ...any) *Error {
	return &Error{Code: c, Err: fmt.Errorf(format, args...)}
}

// Error says what is wrong, and in Hint what to do next.
type Error struct {
	Code Code
	Err  error
	Hint string
}

func (e *Error) Error() string { return e.Err.Error() }

func (e *Error) Unwrap() error { return e.Err }

// WithHint sets the hint and returns e.
func (e *Error) WithHint(format string, args ...any) *Error {
	e.Hint = fmt.Sprintf(format, args...)
	return e
}

// From returns err with the code and hint of the Error inside it, or as Unexpected.
func From(err error) *Error {
	if inner, ok := errors.AsType[*Error](err); ok {
		return &Error{Code: inner.Code, Err: err, Hint: inner.Hint}
	}
	return &Error{Code: Unexpected, Err: err}
}
