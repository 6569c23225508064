package web

// This file brings calls to the table: many on a WebSocket, or one in a POST.

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"runtime/debug"
	"time"

	"github.com/coder/websocket"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/access"
	"github.com/berth/berth/internal/version"
	"github.com/berth/berth/wire"
)

// socket serves wire, whose bytes are those of the binary messages.
func (s *server) socket(w http.ResponseWriter, r *http.Request, grant access.Grant) {
	// The origin has been checked already.
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{"berth"}, InsecureSkipVerify: true})
	if err != nil {
		return // Accept has answered
	}
	s.sockets.Add(1)
	defer s.sockets.Add(-1)
	peer := wire.NewPeer(websocket.NetConn(r.Context(), conn, websocket.MessageBinary), &wire.Options{
		Hello: wire.Hello{Name: "berth", Version: version.String()},
		Handler: func(ctx context.Context, req *wire.Request) (any, error) {
			return s.serve(ctx, grant, req)
		},
	})
	select {
	case <-peer.Done():
	case <-r.Context().Done():
		_ = conn.CloseNow() // it may be closed already
		peer.Close()
	}
	peer.Wait()
}

func (s *server) call(w http.ResponseWriter, r *http.Request, grant access.Grant) {
	params, err := readParams(w, r)
	if err != nil {
		fail(w, err)
		return
	}
	_ = http.NewResponseController(w).SetWriteDeadline(time.Time{}) // a call may wait for long
	result, err := s.serve(r.Context(), grant, &wire.Request{Method: r.PathValue("method"), Params: params})
	if wire.CodeOf(err) == wire.CodeHandshake {
		err = wire.Errorf(wire.CodeHandshake, "this call needs a byte stream, which a POST cannot carry; "+
			"make it on the WebSocket at /wire, leave out its stream parameter, or use session.read and session.type")
	}
	if err != nil {
		fail(w, err)
		return
	}
	answer(w, http.StatusOK, result)
}

func readParams(w http.ResponseWriter, r *http.Request) (json.RawMessage, error) {
	body, err := readBody(w, r, api.MaxHTTPBody, "the limit is %d bytes, and more takes a stream on /wire")
	if err != nil {
		return nil, err
	}
	if body = bytes.TrimSpace(body); len(body) > 0 && !json.Valid(body) {
		return nil, wire.Errorf(wire.CodeParse, `the body is not JSON; send the parameters as one object, like {"session":"api"}`)
	}
	return body, nil
}

// serve makes a call, unless its grant ended while it was on its way. A panic is an error.
func (s *server) serve(ctx context.Context, grant access.Grant, req *wire.Request) (result any, err error) {
	if grant.Valid.Err() != nil {
		return nil, wire.Errorf(codeUnauthorized, "this sign-in has ended; berth web makes a new one")
	}
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("a method panicked", "method", req.Method, "cause", cause, "stack", string(debug.Stack()))
			err = wire.Errorf(wire.CodeInternal, "%s failed: %v", req.Method, cause)
		}
	}()
	return s.table.Serve(ctx, grant.Caller, req)
}

// ask is serve for a method that this package calls on a caller's behalf.
func ask[P, R any](ctx context.Context, s *server, grant access.Grant, m api.Method[P, R], p P) (result R, err error) {
	params, err := json.Marshal(p)
	if err != nil {
		return result, err
	}
	value, err := s.serve(ctx, grant, &wire.Request{Method: m.Name, Params: params})
	result, _ = value.(R)
	return result, err
}

// readBody reads a request's body. The refusal of a longer one than limit has advice, whose %d is that limit.
func readBody(w http.ResponseWriter, r *http.Request, limit int64, advice string) ([]byte, error) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		return nil, wire.Errorf(wire.CodeLimit, "%w: "+advice, err, limit)
	} else if err != nil {
		return nil, wire.Errorf(wire.CodeInvalidRequest, "cannot read the body: %v", err)
	}
	return body, nil
}
