package sandbox

import (
	"bytes"
	"context"
	"errors"
	"io"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/clip"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/environ"
	"github.com/berth/berth/internal/runner"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

// locateHold is how long a sandbox that stops by itself waits for whoever located it.
const locateHold = 10 * time.Second

func (s *Service) bindExec(t *dispatch.Table) {
	dispatch.Bind(t, api.SandboxExec, s.exec)
	dispatch.Bind(t, api.SandboxLocate, s.reveal)
}

// A wayIn is a sandbox that runs, and does not stop by itself while keeper is open.
type wayIn struct {
	keeper      *wire.Peer
	socket, dir string
	env         map[string]string
	transient   bool // it would otherwise
}

func (s *Service) enter(ctx context.Context, ref string) (way wayIn, err error) {
	r, err := s.find(ref)
	if err != nil {
		return way, err
	}
	return s.enterAs(ctx, r)
}

// enterAs is enter with the environment that r describes.
func (s *Service) enterAs(ctx context.Context, r record) (way wayIn, err error) {
	if way.socket, err = s.socket(r.ID); err != nil {
		return way, err
	}
	if way.env, err = s.environment(r); err != nil {
		return way, err
	}
	way.dir, way.transient = r.Dir, r.Session != ""
	way.keeper, err = s.open(ctx, r.ID)
	return way, err
}

// Exec runs a command in a sandbox, which it starts if need be. c.Env goes on
// top of the sandbox's environment, and c.Cwd starts at its working folder.
func (s *Service) Exec(ctx context.Context, id string, c runner.Command) (runner.Result, error) {
	way, err := s.enter(ctx, id)
	if err != nil {
		return runner.Result{}, err
	}
	defer way.keeper.Close()
	return runner.Exec(ctx, way.socket, c.In(way.dir, way.env))
}

// reveal implements sandbox.locate.
func (s *Service) reveal(ctx context.Context, p api.SandboxTarget) (api.SandboxLocation, error) {
	way, err := s.enter(ctx, p.Sandbox)
	if err != nil {
		return api.SandboxLocation{}, err
	}
	var callerGone <-chan struct{}
	if caller := dispatch.From(ctx).Peer; caller != nil {
		callerGone = caller.Done()
	}
	go func() {
		defer way.keeper.Close()
		if !way.transient {
			return
		}
		select {
		case <-callerGone:
		case <-way.keeper.Done():
		case <-time.After(locateHold):
		}
	}()
	return api.SandboxLocation{Socket: way.socket, Dir: way.dir, Env: environ.List[[]byte](way.env)}, nil
}

// exec implements sandbox.exec. Output may hold secrets, so it is not kept for a retry.
func (s *Service) exec(ctx context.Context, p api.ExecParams) (result api.ExecResult, err error) {
	call := dispatch.From(ctx)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stdout, stderr := clip.Head{Limit: api.MaxExecInline}, clip.Head{Limit: api.MaxExecInline}
	c := runner.Command{
		Argv: p.Command, Env: p.Env, Cwd: p.Cwd, Timeout: time.Duration(p.TimeoutMs) * time.Millisecond,
		Stdin: bytes.NewReader(p.Input), Stdout: &stdout, Stderr: &stderr,
	}
	if call.Peer == nil && (p.Stdin != nil || p.Tag != "") {
		return result, wire.Errorf(wire.CodeInvalidArgument, "this connection has no streams; leave out stdin and tag")
	}
	if p.Stdin != nil {
		in := call.Peer.Inbound(*p.Stdin)
		if in == nil {
			return result, wire.Errorf(wire.CodeInvalidArgument, "there is no open stream %d to take input from", *p.Stdin)
		}
		defer in.Close()
		c.Stdin = in
	}
	if call.Op.Intent(&api.Empty{}) {
		return result, wire.Errorf(api.CodeOutcomeUnknown, "an earlier attempt at this command was interrupted, and may have done some or all of its work; look before you run it again")
	}
	if p.Tag != "" {
		for i, output := range []*io.Writer{&c.Stdout, &c.Stderr} {
			w, err := call.Peer.Open(api.ExecStream{Tag: p.Tag, Stderr: i == 1})
			if err != nil {
				return result, err
			}
			defer w.Close()
			defer context.AfterFunc(w.Context(), cancel)()
			defer context.AfterFunc(ctx, func() { w.Fail(ctx.Err()) })()
			*output, result.Streams = w, append(result.Streams, w.ID())
		}
	}

	way, err := s.enter(ctx, p.Sandbox)
	if err != nil {
		return result, err
	}
	defer way.keeper.Close()
	if call.Op != nil {
		if err := s.db.Write(func(tx *store.Tx) error { return call.Op.Begin(tx, api.Empty{}) }); err != nil {
			return result, err
		}
	}
	end, err := runner.Exec(ctx, way.socket, c.In(way.dir, way.env))
	if err != nil {
		if call.Op != nil && (errors.Is(err, runner.ErrUnreached) || wire.CodeOf(err) == api.CodeStartFailed) {
			_ = s.db.Write(call.Op.Abandon) // if this fails, the id stays taken
		}
		return result, err
	}
	if result.ExitCode, result.TimedOut = &end.Code, end.TimedOut; end.Signal != "" {
		result.ExitCode, result.Signal = nil, &end.Signal
	}
	if call.Op != nil {
		kept := api.ExecResult{ExitCode: result.ExitCode, Signal: result.Signal, TimedOut: end.TimedOut, Truncated: p.Tag != "" || len(stdout.Kept)+len(stderr.Kept) > 0}
		if err := s.db.Write(func(tx *store.Tx) error { return call.Op.Finish(tx, kept) }); err != nil {
			return kept, nil //nolint:nilerr // the table tries again to store what is returned
		}
	}
	result.Stdout, result.Stderr, result.Truncated = stdout.Kept, stderr.Kept, stdout.Cut || stderr.Cut
	return result, nil
}
