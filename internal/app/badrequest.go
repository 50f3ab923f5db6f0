package app

import (
	"errors"
	"fmt"
)

// ErrBadRequest marks an error that the asker can mend.
var ErrBadRequest = errors.New("bad request")

type badRequest struct{ error }

func (badRequest) Is(target error) bool { return target == ErrBadRequest }

func (b badRequest) Unwrap() error { return b.error }

// BadRequest returns an error that is ErrBadRequest, and reads as the message alone.
func BadRequest(format string, args ...any) error { return badRequest{fmt.Errorf(format, args...)} }
