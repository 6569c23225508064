package dispatch_test

import (
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

// A fixture serves session.run, and numbers each run that it really does.
type fixture struct {
	t     *testing.T
	db    *store.DB
	table *dispatch.Table
	runs  int
}

func newFixture(t *testing.T) *fixture {
	db, err := store.Open(filepath.Join(t.TempDir(), "db"), dispatch.Schema)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	f := &fixture{t: t, db: db, table: dispatch.New(db)}
	dispatch.Bind(f.table, api.SessionRun, func(context.Context, api.RunParams) (api.Session, error) {
		f.runs++
		return api.Session{Run: f.runs}, nil
	})
	return f
}

func (f *fixture) call(caller dispatch.Caller, params string) (run int, err error) {
	result, err := f.table.Serve(f.t.Context(), caller, &wire.Request{Method: api.SessionRun.Name, Params: []byte(params)})
	if err != nil {
		return 0, err
	}
	text, _ := json.Marshal(result)
	var session api.Session
	err = json.Unmarshal(text, &session)
	return session.Run, err
}

func (f *fixture) expect(caller dispatch.Caller, params string, want int) {
	f.t.Helper()
	if got, err := f.call(caller, params); got != want || err != nil {
		f.t.Errorf("%s: run %d (%v), want %d", params, got, err, want)
	}
}

func TestAnOperationRunsOncePerCaller(t *testing.T) {
	f := newFixture(t)
	var retries sync.WaitGroup
	for range 20 {
		retries.Go(func() { f.expect(dispatch.Owner, `{"operationId":"x","name":"a"}`, 1) })
	}
	retries.Wait()
	f.expect(dispatch.Owner, `{"name":"a","inherit":{"env":[],"umask":7},"operationId":"x"}`, 1)
	if _, err := f.call(dispatch.Owner, `{"operationId":"x","name":"b"}`); wire.CodeOf(err) != wire.CodeConflictOperation {
		t.Errorf("other content: %v", err)
	}
	f.expect(dispatch.Caller{ID: "another", May: dispatch.Owner.May}, `{"operationId":"x","name":"a"}`, 2)
	f.expect(dispatch.Owner, `{"name":"a"}`, 3)
}

func TestARetryFindsTheIntentOfAnInterruptedAttempt(t *testing.T) {
	f := newFixture(t)
	dispatch.Bind(f.table, api.SessionRun, func(ctx context.Context, _ api.RunParams) (session api.Session, err error) {
		op := dispatch.From(ctx).Op
		if op.Intent(&session.Run) {
			return session, nil
		}
		return session, errors.Join(f.db.Write(func(tx *store.Tx) error { return op.Begin(tx, 7) }), errors.New("interrupted"))
	})
	if _, err := f.call(dispatch.Owner, `{"operationId":"x"}`); err == nil {
		t.Fatal("the first attempt passed")
	}
	f.expect(dispatch.Owner, `{"operationId":"x"}`, 7)
}

func TestOperationsAreForgottenByAge(t *testing.T) {
	f := newFixture(t)
	chosen, brief := `{"operationId":"x"}`, `{"operationId":"`+api.BriefOperation+`x"}`
	for _, step := range []struct{ days, chosen, brief int }{{0, 1, 2}, {0, 1, 2}, {2, 1, 3}, {91, 4, 5}} {
		if err := f.table.Forget(t.Context(), time.Now().AddDate(0, 0, step.days)); err != nil {
			t.Fatal(err)
		}
		f.expect(dispatch.Owner, chosen, step.chosen)
		f.expect(dispatch.Owner, brief, step.brief)
	}
}

func TestBadCallsNeverReachTheHandler(t *testing.T) {
	f := newFixture(t)
	for params, cause := range map[string]string{
		`{"nmae":"a"}`:     "nmae",
		`{"cols":"wide"}`:  "cols",
		`["a"]`:            "object",
		`{"name":"owner"}`: "reserved",
		`{"operationId":"` + strings.Repeat("é", 129) + `"}`: "128",
	} {
		if _, err := f.call(dispatch.Owner, params); wire.CodeOf(err) != wire.CodeInvalidArgument || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: %v", params, err)
		}
	}
	watcher := dispatch.Caller{ID: "watcher", May: func(p api.Permission) bool { return p == api.PermObserve }}
	if _, err := f.call(watcher, `{}`); wire.CodeOf(err) != api.CodeForbidden {
		t.Errorf("without the permission: %v", err)
	}
	f.expect(dispatch.Owner, `{"operationId":"`+strings.Repeat("é", 128)+`"}`, 1)
}
