package dispatch

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"log/slog"
	"slices"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

// Schema is the record of operations. A row with no result is an attempt that
// stored its intent and was then interrupted.
var Schema = store.Schema{Name: "dispatch", Steps: []string{`
	CREATE TABLE operations (
		caller      TEXT NOT NULL,
		id          TEXT NOT NULL,
		fingerprint BLOB NOT NULL,
		time        INTEGER NOT NULL,
		intent      TEXT,
		result      TEXT,
		UNIQUE (caller, id)
	);
`}}

type opKey struct{ caller, id string }

// An Op is one attempt at an operation. All its methods take a nil Op.
//
// A handler whose change is in the database calls Finish in that transaction.
// One that acts outside it calls Begin first, so that a retry after a crash
// can find out from Intent what became of the act.
type Op struct {
	opKey
	fingerprint []byte
	intent      []byte        // stored by an earlier attempt
	present     func(any) any // turns what Finish is given into the call's result
	finished    bool
}

// Key identifies the operation among those of all callers; "" for a nil Op.
func (op *Op) Key() string {
	if op == nil {
		return ""
	}
	sum := sha256.Sum256([]byte(op.caller + "\x00" + op.id))
	return hex.EncodeToString(sum[:16])
}

// Intent reports whether an earlier attempt was interrupted, and if so decodes
// what it gave to Begin.
func (op *Op) Intent(intent any) bool {
	return op != nil && op.intent != nil && json.Unmarshal(op.intent, intent) == nil
}

// Begin stores what the handler is about to do.
func (op *Op) Begin(tx *store.Tx, intent any) error {
	return op.put(tx, "INSERT OR REPLACE INTO operations (caller, id, fingerprint, time, intent) VALUES (?, ?, ?, ?, ?)", intent)
}

// Finish stores the result, which the handler must then return.
func (op *Op) Finish(tx *store.Tx, result any) error {
	if op != nil {
		tx.After(func() { op.finished = true })
		if op.present != nil {
			result = op.present(result)
		}
	}
	return op.put(tx, "INSERT OR REPLACE INTO operations (caller, id, fingerprint, time, result) VALUES (?, ?, ?, ?, ?)", result)
}

// Present is for a handler that wraps another, and returns its result in a
// different shape: Finish then stores that shape.
func Present[Inner, Outer any](op *Op, convert func(Inner) Outer) {
	if op != nil {
		op.present = func(result any) any {
			if inner, ok := result.(Inner); ok {
				return convert(inner)
			}
			return result
		}
	}
}

// Abandon forgets an intent that certainly had no effect, which frees the id.
func (op *Op) Abandon(tx *store.Tx) error {
	if op == nil {
		return nil
	}
	_, err := tx.Exec("DELETE FROM operations WHERE caller = ? AND id = ?", op.caller, op.id)
	return err
}

func (op *Op) put(tx *store.Tx, statement string, value any) error {
	if op == nil {
		return nil
	}
	text, err := json.Marshal(value)
	if err == nil {
		_, err = tx.Exec(statement, op.caller, op.id, op.fingerprint, time.Now().UnixMilli(), string(text))
	}
	return err
}

// once runs an operation unless it has a result already. Attempts at the same
// operation take turns.
func (t *Table) once(ctx context.Context, key opKey, fingerprint []byte, run func(*Op) (any, error), replay func(json.RawMessage) (any, error)) (any, error) {
	release, err := t.running.Lock(ctx, key)
	if err != nil {
		return nil, err
	}
	defer release()

	type record struct{ fingerprint, intent, result []byte }
	earlier, found, err := store.One(t.db, func(scan store.Scan) (r record, err error) {
		err = scan(&r.fingerprint, &r.intent, &r.result)
		return r, err
	}, "SELECT fingerprint, intent, result FROM operations WHERE caller = ? AND id = ?", key.caller, key.id)
	switch {
	case err != nil:
		return nil, err
	case found && !bytes.Equal(earlier.fingerprint, fingerprint):
		return nil, wire.Errorf(wire.CodeConflictOperation, "the operation id %q was used for a different call; choose a new one", key.id)
	case earlier.result != nil && replay != nil:
		return replay(earlier.result)
	case earlier.result != nil:
		return json.RawMessage(earlier.result), nil
	}

	op := &Op{opKey: key, fingerprint: fingerprint, intent: earlier.intent}
	result, err := run(op)
	if err == nil && !op.finished {
		// The change has happened, so the caller hears of it even on a full disk.
		if err := t.db.Write(func(tx *store.Tx) error { return op.Finish(tx, result) }); err != nil {
			slog.Warn("cannot record an operation's result", "error", err)
		}
	}
	return result, err
}

// fingerprint identifies a call's content, less what may differ between its retries.
func fingerprint(method string, params any) []byte {
	switch p := params.(type) {
	case api.RunParams:
		p.Inherit, p.Terminal = nil, nil
		params = p
	case api.SandboxCreateParams:
		p.Inherit = nil
		params = p
	case api.WriteFileParams:
		p.Input = nil
		params = p
	case api.UntarParams:
		p.Input = nil
		params = p
	case api.MergeParams:
		p.Inherit = nil
		params = p
	case api.SendParams:
		p.Targets, p.Kind = slices.Sorted(slices.Values(p.Targets)), cmp.Or(p.Kind, api.Notification)
		params = p
	case api.RestartParams:
		p.Inherit = nil
		params = p
	}
	text, _ := json.Marshal(params) // they were decoded from JSON
	sum := sha256.Sum256(append([]byte(method+"\x00"), text...))
	return sum[:]
}

// Forget removes the records of operations that are too old to be retried.
func (t *Table) Forget(ctx context.Context, now time.Time) error {
	const day = 24 * time.Hour
	return t.db.Sweep(ctx, "operations", "rowid", "time < ? OR time < ? AND id GLOB ?",
		now.Add(-90*day).UnixMilli(), now.Add(-day).UnixMilli(), api.BriefOperation+"*")
}
