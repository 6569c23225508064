package web

// This file writes results, errors and the server's own few pages.

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

// codeUnauthorized is the error of a request that has no valid credential.
const codeUnauthorized = "unauthorized"

// extend gives the next write its full time, however long the request has lasted.
func extend(w http.ResponseWriter) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(patience)) // a closed connection fails the write too
}

func answer(w http.ResponseWriter, status int, body any) {
	text, err := json.Marshal(body)
	if err != nil {
		fail(w, fmt.Errorf("encode the result: %w", err))
		return
	}
	extend(w)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(text, '\n')) // there is nobody left to tell
}

func fail(w http.ResponseWriter, err error) { answer(w, statusFor(w, err), errorBody(err)) }

// errorBody has err as the socket sends it.
func errorBody(err error) any {
	return map[string]json.RawMessage{"error": wire.EncodeError(err)}
}

// statusFor returns the HTTP status of err, and sets the headers that go with that.
func statusFor(w http.ResponseWriter, err error) int {
	e, _ := errors.AsType[*wire.Error](err)
	e = cmp.Or(e, &wire.Error{})
	if e.RetryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int((e.RetryAfter-1)/time.Second)+1))
	}
	switch wire.CodeOf(err) {
	case wire.CodeParse, wire.CodeInvalidRequest, wire.CodeInvalidArgument, wire.CodeHandshake, api.CodeAmbiguous:
		return http.StatusBadRequest
	case codeUnauthorized:
		w.Header().Set("WWW-Authenticate", `Bearer realm="berth"`)
		return http.StatusUnauthorized
	case api.CodeForbidden:
		return http.StatusForbidden
	case api.CodeNotFound, wire.CodeMethodNotFound:
		return http.StatusNotFound
	case api.CodeCursorExpired, api.CodeOutputDropped, api.CodeOutputGap:
		return http.StatusGone
	case wire.CodeLimit:
		if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
			return http.StatusRequestEntityTooLarge
		} else if e.Retryable {
			return http.StatusTooManyRequests
		}
	case wire.CodeInternal, api.CodeInvalidConfig, api.CodeStorageCorrupt, api.CodeStorageNewer:
		return http.StatusInternalServerError
	case api.CodeUnavailable, wire.CodeClosed, wire.CodeCanceled:
		return http.StatusServiceUnavailable
	case wire.CodeDeadline:
		return http.StatusGatewayTimeout
	case api.CodeStorageFull:
		return http.StatusInsufficientStorage
	}
	return http.StatusConflict // the call was understood, and the state of things forbids it
}

// page answers a person. Its title and body are HTML, so never pass it a user's text.
func page(w http.ResponseWriter, status int, title, body string) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	fmt.Fprintf(w, `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>berth</title>
<style>
body { font: 15px/1.6 system-ui, sans-serif; max-width: 30rem; margin: 22vh auto 0; padding: 0 1.5rem }
h1 { font-size: 1.25rem }
input, button { font: inherit; padding: 0.3em 0.7em }
code { background: #8882; border-radius: 4px; padding: 0.1em 0.35em; white-space: nowrap }
</style>
<h1>%s</h1>
<p>%s</p>
`, title, body)
}
