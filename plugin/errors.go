package plugin

// Errors, and their passage to and from wire's.

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/berth/berth/wire"
)

// The error codes: JSON-RPC's, and then the protocol's own.
const (
	CodeParse          = -32700
	CodeInvalidRequest = -32600
	CodeMethodNotFound = -32601
	CodeInvalidParams  = -32602
	CodeInternal       = -32603 // a failure of the host that has no better code

	CodeWorkerUnavailable = -32000 // the worker is not running, or the connection has ended
	CodeCapabilityDenied  = -32001 // the plugin lacks the method's capability
	CodeWorkerError       = -32002 // a worker's handler failed or panicked
	CodeTimeout           = -32003 // no answer came in time
	CodeNotImplemented    = -32004 // the worker has no handler for an optional method
	CodeScopeDenied       = -32005 // the call names a company that it may not reach
	CodeCrossTenantConfig = -32006 // the worker cannot hold a second company's config
	CodeUnknown           = -32099
)

// An Error is a JSON-RPC error. All three fields cross a connection unchanged.
type Error struct {
	Code    int             `json:"code"`
	Message string          `json:"message"`
	Data    json.RawMessage `json:"data,omitempty"`

	cause error
}

// Errorf returns an error with the given code. It formats as [fmt.Errorf] does.
func Errorf(code int, format string, args ...any) *Error {
	err := fmt.Errorf(format, args...)
	return &Error{Code: code, Message: err.Error(), cause: err}
}

// Error returns the message.
func (e *Error) Error() string { return e.Message }

// Unwrap leads to the cause, if that arose on this side of the connection.
func (e *Error) Unwrap() error { return e.cause }

// CodeOf returns the code of the first [Error] that err wraps, or else 0.
func CodeOf(err error) int {
	if e, ok := errors.AsType[*Error](err); ok && e != nil {
		return e.Code
	}
	return 0
}

// toWire keeps all of err's text. The code is fallback unless err implies one.
func toWire(err error, fallback int) error {
	out := &wire.Error{Number: fallback, Message: err.Error()}
	if e, ok := errors.AsType[*Error](err); ok {
		out.Number, out.Details = cmp.Or(e.Code, fallback), e.Data
	} else if errors.Is(err, context.DeadlineExceeded) {
		out.Number = CodeTimeout
	}
	return out
}

func fromWire(method string, err error) error {
	e, ok := errors.AsType[*wire.Error](err)
	if !ok {
		return err
	}
	if e.Number != 0 {
		return &Error{Code: e.Number, Message: e.Message, Data: e.Details}
	}
	out := &Error{Code: CodeInternal, Message: e.Message, Data: e.Details, cause: e.Unwrap()}
	switch e.Code {
	case wire.CodeDeadline:
		out.Code, out.Message = CodeTimeout, method+" got no answer in time"
	case wire.CodeCanceled:
		out.Code = CodeUnknown
	case wire.CodeClosed:
		out.Code = CodeWorkerUnavailable
	case wire.CodeInvalidArgument:
		out.Code = CodeInvalidParams
	}
	return out
}
