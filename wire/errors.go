package wire

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"time"
)

// The codes that this package gives a meaning to. An application may use any
// other string as well.
const (
	CodeParse             = "parse_error"        // a line was not JSON
	CodeInvalidRequest    = "invalid_request"    // a message broke the protocol
	CodeMethodNotFound    = "method_not_found"   // no handler serves the method
	CodeInvalidArgument   = "invalid_argument"   // the parameters are unusable
	CodeInternal          = "internal"           // a failure that has no better code
	CodeDeadline          = "deadline_exceeded"  // the call ran out of time
	CodeCanceled          = "canceled"           // the caller or the reader gave up
	CodeClosed            = "closed"             // the connection was lost or disposed of
	CodeLimit             = "limit_exceeded"     // a limit was reached; the message names it
	CodeConflictOperation = "conflict_operation" // an idempotency key was reused for other content
	CodeHandshake         = "handshake_rejected" // a handshake was refused, or is needed first
	CodeStreamFailed      = "stream_failed"      // a stream broke, or was used after its end
	CodeRevoked           = "capability_revoked" // a grant that the call needs was withdrawn
)

// standardErrors are the codes that JSON-RPC has a number for. All others
// travel as otherNumber.
var standardErrors = [...]struct {
	code   string
	number int
}{
	{CodeParse, -32700},
	{CodeInvalidRequest, -32600},
	{CodeMethodNotFound, -32601},
	{CodeInvalidArgument, -32602},
	{CodeInternal, -32603},
}

const otherNumber = -32000

// An Error is a failure that keeps its meaning across a connection.
//
// Other JSON-RPC implementations put what they like in an error's data member.
// Such data arrives whole in Details. To send data of your own shape, set
// Number and Details and leave Code empty.
type Error struct {
	Code       string
	Message    string
	Number     int           // the JSON-RPC code; zero means derived from Code
	Retryable  bool          // the same call may succeed later
	RetryAfter time.Duration // how long to wait first, if known
	Details    json.RawMessage

	cause error
}

// Errorf returns an error with the given code. It formats as [fmt.Errorf]
// does, %w included.
func Errorf(code, format string, args ...any) *Error {
	err := fmt.Errorf(format, args...)
	return &Error{Code: code, Message: err.Error(), cause: err}
}

// Error returns the message.
func (e *Error) Error() string { return e.Message }

// Unwrap leads to the errors that [Errorf] wrapped. They stay on this side of
// the connection.
func (e *Error) Unwrap() error { return e.cause }

// Is matches [CodeDeadline] and [CodeCanceled] to the errors of package context.
func (e *Error) Is(target error) bool {
	return e.Code == CodeDeadline && target == context.DeadlineExceeded ||
		e.Code == CodeCanceled && target == context.Canceled
}

// CodeOf returns the code of the first [Error] that err wraps. Failing that, a
// context's error is [CodeDeadline] or [CodeCanceled], nil is "", and anything
// else is [CodeInternal].
func CodeOf(err error) string {
	if err == nil {
		return ""
	}
	e := asError(err, CodeInternal)
	return cmp.Or(e.Code, codeFor(e.Number))
}

// asError returns a new Error with all of err's text. Its code is fallback
// unless err implies one.
func asError(err error, fallback string) *Error {
	out := Error{Code: fallback}
	switch e, ok := errors.AsType[*Error](err); {
	case ok && e == nil:
		return Errorf(fallback, "a nil *wire.Error was used as an error")
	case ok:
		out = *e
	case errors.Is(err, context.DeadlineExceeded):
		out = Error{Code: CodeDeadline, Retryable: true}
	case errors.Is(err, context.Canceled):
		out.Code = CodeCanceled
	}
	out.Message, out.cause = err.Error(), err
	return &out
}

func retryable(e *Error) *Error {
	e.Retryable = true
	return e
}

func tooLarge(what string, limit int) *Error {
	return Errorf(CodeLimit, "%s is larger than the message limit of %d bytes", what, limit)
}

func codeFor(number int) string {
	for _, s := range standardErrors {
		if s.number == number {
			return s.code
		}
	}
	return CodeInternal
}

func numberFor(code string) int {
	for _, s := range standardErrors {
		if s.code == code {
			return s.number
		}
	}
	return otherNumber
}

type errorObject struct {
	Number  int             `json:"code"`
	Message string          `json:"message"`
	Data    json.RawMessage `json:"data,omitempty"`
}

type errorData struct {
	Code         string          `json:"code"`
	Retryable    bool            `json:"retryable,omitempty"`
	RetryAfterMs int64           `json:"retryAfterMs,omitempty"`
	Details      json.RawMessage `json:"details,omitempty"`
}

// EncodeError returns err as a JSON-RPC error object. Details that are not
// JSON are left out, so that the error itself still arrives.
func EncodeError(err error) json.RawMessage {
	e := asError(err, CodeInternal)
	data, _ := marshal(e.Details)
	if e.Code != "" || e.Number == 0 {
		code := cmp.Or(e.Code, CodeInternal)
		e.Number = cmp.Or(e.Number, numberFor(code))
		own := errorData{Code: code, Retryable: e.Retryable, RetryAfterMs: toMillis(e.RetryAfter)}
		data = withMember(mustMarshal(own), "details", data)
	}
	return withMember(mustMarshal(errorObject{Number: e.Number, Message: e.Message}), "data", data)
}

// decodeError makes the best of an error object from any implementation.
func decodeError(raw json.RawMessage) *Error {
	var obj errorObject
	if json.Unmarshal(raw, &obj) != nil {
		return &Error{Code: CodeInternal, Message: cmp.Or(obj.Message, "the peer sent a malformed error"), Details: raw}
	}
	var data errorData
	dec := json.NewDecoder(bytes.NewReader(obj.Data))
	dec.DisallowUnknownFields()
	if dec.Decode(&data) != nil || data.Code == "" {
		data.Details = obj.Data
	}
	code := cmp.Or(data.Code, codeFor(obj.Number))
	return &Error{
		Code:       code,
		Message:    cmp.Or(obj.Message, code),
		Number:     obj.Number,
		Retryable:  data.Retryable,
		RetryAfter: fromMillis(float64(data.RetryAfterMs)),
		Details:    data.Details,
	}
}

// toMillis rounds up, so that the other side never gives up first.
func toMillis(d time.Duration) int64 {
	if d <= 0 {
		return 0
	}
	return int64((d-1)/time.Millisecond) + 1
}

// fromMillis clamps to what a Duration holds.
func fromMillis(ms float64) time.Duration {
	const most = float64(math.MaxInt64/time.Millisecond) - 1
	return time.Duration(min(max(ms, 0), most) * float64(time.Millisecond))
}
