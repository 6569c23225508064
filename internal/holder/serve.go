package holder

import (
	"context"
	"encoding/json"
	"errors"
	"runtime"
	"syscall"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

// serve answers one request.
func (h *holder) serve(ctx context.Context, req *wire.Request) (any, error) {
	if !h.started.Load() {
		return h.serveSpare(ctx, req)
	}
	if req.IdempotencyKey != "" {
		h.mu.Lock()
		h.state.Acts++
		h.mu.Unlock()
	}
	switch req.Method {
	case MethodWatch:
		return call(ctx, req, h.watch)
	case MethodInherit:
		return api.Inherit{Env: h.spec.Env, Umask: h.spec.Umask}, nil
	case MethodGoroutines:
		return runtime.NumGoroutine(), nil
	case MethodAwait:
		return call(ctx, req, h.await)
	case api.SessionAttach.Name:
		return call(ctx, req, func(_ context.Context, p api.AttachParams) (api.Attachment, error) {
			return h.attach(req.Peer, p)
		})
	case api.SessionView.Name:
		return call(ctx, req, h.view)
	case api.SessionDetach.Name:
		return call(ctx, req, h.detach)
	case api.SessionAck.Name:
		return call(ctx, req, h.ack)
	case api.SessionType.Name:
		return call(ctx, req, h.typeText)
	case api.SessionKeys.Name:
		return call(ctx, req, h.pressKeys)
	case api.SessionResize.Name:
		return call(ctx, req, h.resize)
	case api.SessionScreen.Name:
		return call(ctx, req, h.screen)
	case api.SessionProcesses.Name:
		return call(ctx, req, h.processes)
	case api.SessionSignal.Name:
		return call(ctx, req, h.signal)
	case api.SessionStop.Name:
		return call(ctx, req, h.stop)
	}
	return nil, wire.Errorf(wire.CodeMethodNotFound, "this session's holder has no method %.80q; restarting the session gives it a new one", req.Method)
}

// serveSpare answers the daemon while the holder waits for a session.
func (h *holder) serveSpare(ctx context.Context, req *wire.Request) (any, error) {
	if req.Method != MethodStart {
		return State{}, nil
	}
	return call(ctx, req, func(_ context.Context, spec Spec) (State, error) {
		state, err := h.start(spec)
		if errors.Is(err, syscall.ENOSPC) || errors.Is(err, syscall.EDQUOT) {
			err = wire.Errorf(api.CodeStorageFull, "the disk that holds %s is full; free some space, for example with berth prune", spec.Dir)
		}
		return state, err
	})
}

func call[P, R any](ctx context.Context, req *wire.Request, handle func(context.Context, P) (R, error)) (any, error) {
	var params P
	if len(req.Params) > 0 {
		if err := json.Unmarshal(req.Params, &params); err != nil {
			return nil, wire.Errorf(wire.CodeInvalidArgument, "bad parameters: %v", err)
		}
	}
	if v, ok := any(params).(interface{ Validate() error }); ok {
		if err := v.Validate(); err != nil {
			return nil, err
		}
	}
	return handle(ctx, params)
}
