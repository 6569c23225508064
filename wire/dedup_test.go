package wire_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/berth/berth/wire"
)

// A job is a handler that waits to be told how to end, and returns which run it was.
type job struct {
	runs, running atomic.Int32
	end           chan error
	deaf          bool // it ignores its context
	opts          *wire.Options
}

func newJob(entries int) *job {
	j := &job{end: make(chan error, 10)}
	j.opts = &wire.Options{Dedup: wire.NewDedup(entries), Handler: func(ctx context.Context, _ *wire.Request) (any, error) {
		run := j.runs.Add(1)
		j.running.Add(1)
		defer j.running.Add(-1)
		if j.deaf {
			return run, <-j.end
		}
		select {
		case err := <-j.end:
			return run, err
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}}
	return j
}

func (j *job) want(t *testing.T, runs, running int32) {
	t.Helper()
	synctest.Wait()
	equal(t, "runs", j.runs.Load(), runs)
	equal(t, "running", j.running.Load(), running)
}

// keyed starts a call that expects the result of that run, and lets it arrive.
func keyed(ctx context.Context, p *wire.Peer, key string, run int) <-chan error {
	defer synctest.Wait()
	return async(func() error {
		var got int
		if err := p.Call(ctx, "m", []int{1, 2}, &got, wire.WithIdempotencyKey(key)); err != nil || got == run {
			return err
		}
		return wire.Errorf("wrong_run", "got the result of run %d, want %d", got, run)
	})
}

func TestDedup(t *testing.T) {
	bubble(t, "concurrent and later retries share one run", func(t *testing.T) {
		j := newJob(10)
		j.opts.Dedup = nil
		client, _ := pair(t, j.opts)
		first, second := keyed(t.Context(), client, "k", 1), keyed(t.Context(), client, "k", 1)
		j.end <- nil
		check(t, errors.Join(<-first, <-second, <-keyed(t.Context(), client, "k", 1)))
		j.want(t, 1, 0)
	})

	bubble(t, "other content is a conflict, during the run and after it", func(t *testing.T) {
		j := newJob(10)
		client, _ := pair(t, j.opts)
		key := wire.WithIdempotencyKey("k")
		first := keyed(t.Context(), client, "k", 1)
		wantCode(t, client.Call(t.Context(), "m", []int{1, 3}, nil, key), wire.CodeConflictOperation)
		j.end <- nil
		check(t, <-first)
		wantCode(t, client.Call(t.Context(), "n", []int{1, 2}, nil, key), wire.CodeConflictOperation)
		check(t, client.Call(t.Context(), "m", json.RawMessage("[1, 2]"), nil, key))
	})

	bubble(t, "a retry on a new connection joins the run", func(t *testing.T) {
		j := newJob(10)
		client, server := pair(t, j.opts)
		first := keyed(t.Context(), client, "k", 1)
		client.Close()
		wantCode(t, <-first, wire.CodeClosed)
		<-server.Done()
		server.Close()
		j.want(t, 1, 1)
		client, _ = pair(t, j.opts)
		retry := keyed(t.Context(), client, "k", 1)
		j.end <- nil
		check(t, <-retry)
	})

	bubble(t, "a run ends when its last caller has gone", func(t *testing.T) {
		j := newJob(10)
		client, _ := pair(t, j.opts)
		impatient, cancel := context.WithCancel(t.Context())
		timed, stop := context.WithTimeout(t.Context(), time.Minute)
		defer stop()
		keyed(impatient, client, "k", 1)
		second := keyed(timed, client, "k", 1)
		cancel()
		j.want(t, 1, 1)
		wantCode(t, <-second, wire.CodeDeadline)
		j.want(t, 1, 0)
	})

	bubble(t, "a run ends with a peer that is disposed of", func(t *testing.T) {
		j := newJob(10)
		client, server := pair(t, j.opts)
		keyed(t.Context(), client, "k", 1)
		server.Close()
		j.want(t, 1, 0)
	})

	bubble(t, "a run that no retry could find ends with its connection", func(t *testing.T) {
		j := newJob(10)
		j.opts.Dedup = nil
		client, _ := pair(t, j.opts)
		keyed(t.Context(), client, "k", 1)
		client.Close()
		j.want(t, 1, 0)
	})

	for name, tc := range map[string]struct {
		end error
		run int
	}{"takes its result": {nil, 1}, "runs again if it gave up": {context.Canceled, 2}} {
		bubble(t, "a retry waits for a cancelled run, and "+name, func(t *testing.T) {
			j := newJob(10)
			j.deaf = true
			client, _ := pair(t, j.opts)
			ctx, cancel := context.WithCancel(t.Context())
			keyed(ctx, client, "k", 1)
			cancel()
			synctest.Wait()
			retry := keyed(t.Context(), client, "k", tc.run)
			j.want(t, 1, 1)
			j.end <- tc.end
			j.end <- nil
			check(t, <-retry)
		})
	}

	bubble(t, "a failure is shared and then forgotten", func(t *testing.T) {
		j := newJob(10)
		client, _ := pair(t, j.opts)
		first, second := keyed(t.Context(), client, "k", 1), keyed(t.Context(), client, "k", 1)
		j.end <- wire.Errorf("disk_full", "the disk is full")
		wantCode(t, <-first, "disk_full")
		wantCode(t, <-second, "disk_full")
		j.end <- nil
		check(t, <-keyed(t.Context(), client, "k", 2))
	})

	bubble(t, "the oldest result makes way", func(t *testing.T) {
		j := newJob(2)
		client, _ := pair(t, j.opts)
		for range 4 {
			j.end <- nil
		}
		for i, run := range []int{1, 2, 3, 2, 3, 4} {
			check(t, <-keyed(t.Context(), client, "abcbca"[i:i+1], run))
		}
	})

	bubble(t, "a key has at most 128 characters", func(t *testing.T) {
		client, _ := pair(t, &wire.Options{Handler: echo})
		key := strings.Repeat("é", 128)
		check(t, client.Call(t.Context(), "m", nil, nil, wire.WithIdempotencyKey(key)))
		wantCode(t, client.Call(t.Context(), "m", nil, nil, wire.WithIdempotencyKey(key+"x")), wire.CodeInvalidArgument, "128")
	})
}
