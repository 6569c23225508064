// Package dispatch is the one table through which every front door reaches an
// operation, so that validation, permission and idempotency are the same for
// all of them.
package dispatch

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math"
	"strings"
	"sync/atomic"
	"syscall"
	"unicode/utf8"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/internal/turns"
	"github.com/berth/berth/wire"
)

// A Caller is who is at the other end of a connection. It never comes from a parameter.
type Caller struct {
	// ID is "owner" or a session's id. Each caller has its own operation ids.
	ID string
	// May reports whether the caller has a permission.
	May func(api.Permission) bool
	// Sandbox is the id of the sandbox that confines the caller, if one does.
	Sandbox string
	// Company is the id of the only company that the caller reaches, if there is such a limit.
	Company string
	// Actor is who its changes on the board are by; nil for the owner and for sessions.
	Actor *api.Actor
	// Member is set for a person or an outside agent that was invited to Company.
	Member *Member
	// Node is the other machine that the call comes from, if it comes over a fleet.
	Node string
}

// Owner is the user who owns the home.
var Owner = Caller{ID: "owner", May: func(api.Permission) bool { return true }}

// A Call is what a handler can learn about the call that it serves.
type Call struct {
	Caller Caller
	// Peer is the connection, for methods that open streams; nil if the call came alone.
	Peer *wire.Peer
	// Op is the call's operation; nil, which is safe to use, if it has no id.
	Op *Op
}

// Room returns how many bytes the caller takes in an answer. Only a connection's messages have a limit.
func (c Call) Room() int {
	if c.Peer == nil {
		return math.MaxInt
	}
	hello, _ := c.Peer.Remote()
	return cmp.Or(hello.Limits.Message, 16<<20) // the default, where there was no handshake
}

type callKey struct{}

// From returns the call that ctx belongs to, or the zero Call.
func From(ctx context.Context) Call {
	call, _ := ctx.Value(callKey{}).(Call)
	return call
}

// A Table maps methods to their handlers. Bind them all before the first call.
type Table struct {
	db       *store.DB
	handlers map[string]handler
	replays  map[string]func(json.RawMessage) (any, error)
	admitted map[string]any // for each method that confined callers may call, its Guard
	shared   map[string]share
	masks    map[string]func(any) (any, error)
	router   Router
	running  turns.Locks[opKey]

	calls, failures atomic.Int64
}

type handler func(ctx context.Context, caller Caller, req *wire.Request) (any, error)

// New returns an empty table that records operations in db.
func New(db *store.DB) *Table {
	return &Table{
		db: db, handlers: map[string]handler{}, admitted: map[string]any{}, shared: map[string]share{},
		replays: map[string]func(json.RawMessage) (any, error){}, masks: map[string]func(any) (any, error){},
	}
}

// Counts returns how many calls have come to [Table.Serve], and how many of them failed.
func (t *Table) Counts() (calls, failures int64) { return t.calls.Load(), t.failures.Load() }

// Bind makes handle the implementation of m. It gets only parameters that
// have passed their Validate method, from callers that have m's permission.
func Bind[P, R any](t *Table, m api.Method[P, R], handle func(context.Context, P) (R, error)) {
	t.handlers[m.Name] = func(ctx context.Context, caller Caller, req *wire.Request) (any, error) {
		if err := t.Permit(caller, m.Spec); err != nil {
			return nil, err
		}
		var params P
		if err := decode(req.Params, &params); err != nil {
			return nil, err
		}
		run := func(op *Op) (any, error) {
			ctx := context.WithValue(ctx, callKey{}, Call{caller, req.Peer, op})
			if guard, _ := t.guardOf(caller, m.Name).(Guard[P, R]); guard != nil {
				return guard(ctx, params, handle)
			}
			return handle(ctx, params)
		}
		changing, ok := any(&params).(api.Changing)
		if !ok {
			return run(nil)
		}
		id := &changing.Operation().OperationID
		if *id == "" {
			*id = req.IdempotencyKey
		}
		if *id == "" {
			return run(nil)
		}
		if err := api.CheckOperationID(*id); err != nil {
			return nil, err
		}
		var content any = params
		if mask := t.masks[m.Name]; mask != nil {
			var err error
			if content, err = mask(params); err != nil {
				return nil, err
			}
		}
		return t.once(ctx, opKey{caller.ID, *id}, fingerprint(m.Name, content), run, t.replays[m.Name])
	}
}

// Refresh has the retries of m answered with what update makes of the first result.
func Refresh[P, R any](t *Table, m api.Method[P, R], update func(*R) error) {
	t.replays[m.Name] = func(stored json.RawMessage) (any, error) {
		var result R
		if err := json.Unmarshal(stored, &result); err != nil {
			return nil, err
		}
		return &result, update(&result)
	}
}

// Mask has the calls of m recorded and compared by what mask makes of their
// parameters. It is for those whose plain hash would let a guess be tested.
func Mask[P, R any](t *Table, m api.Method[P, R], mask func(P) (P, error)) {
	t.masks[m.Name] = func(params any) (any, error) { return mask(params.(P)) }
}

func explainFull(err error) error {
	if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
		return wire.Errorf(api.CodeStorageFull, "the disk is full (%v); free some space, for example with berth prune", err)
	}
	return err
}

func decode(text json.RawMessage, params any) error {
	if !utf8.Valid(text) { // which decoding would silently alter
		return wire.Errorf(wire.CodeInvalidArgument, "the parameters are not valid UTF-8")
	}
	if len(text) > 0 {
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.DisallowUnknownFields()
		err := decoder.Decode(params)
		if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			if wrong.Field == "" {
				return wire.Errorf(wire.CodeInvalidArgument, "the parameters must be a JSON object")
			}
			field := wrong.Field[strings.LastIndexByte(wrong.Field, '.')+1:]
			return wire.Errorf(wire.CodeInvalidArgument, "the parameter %q cannot be a JSON %s", field, wrong.Value)
		} else if err != nil {
			return wire.Errorf(wire.CodeInvalidArgument, "bad parameters: %s", strings.TrimPrefix(err.Error(), "json: "))
		}
	}
	if v, ok := params.(interface{ Validate() error }); ok {
		return v.Validate()
	}
	return nil
}
