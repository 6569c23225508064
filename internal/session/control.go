package session

import (
	"context"
	"slices"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/holder"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

// An actIntent is what an operation stores before it asks a holder to act.
type actIntent struct {
	ID   string `json:"id"`
	Run  int    `json:"run"`
	Acts int64  `json:"acts"`
}

// act has a session's holder do something that must not happen twice. The
// holder recognises a retry, so one that follows a crash of the daemon is
// safe for as long as the same holder remembers the first attempt.
func (s *Service) act(ctx context.Context, ref, method string, params any) (api.Empty, error) {
	op := dispatch.From(ctx).Op
	var intent actIntent
	retry := op.Intent(&intent)
	if retry {
		ref = intent.ID
	}
	unknown := wire.Errorf(api.CodeOutcomeUnknown,
		"an earlier attempt at this operation was interrupted, and may or may not have reached the session; look before you send it again")
	r, err := s.find(ref)
	if err != nil {
		return api.Empty{}, err
	}
	refused := false
	err = s.withHolder(ctx, r, func(c contact) error {
		if retry && (c.run != intent.Run || c.state.Acts-intent.Acts >= holder.RememberedActs) {
			return unknown
		}
		if !retry && op != nil {
			err := s.db.Write(func(tx *store.Tx) error { return op.Begin(tx, actIntent{r.ID, c.run, c.state.Acts}) })
			// On a full disk, C-c must still reach the program that fills it.
			if err != nil && wire.CodeOf(err) != api.CodeStorageFull {
				return err
			}
		}
		err := c.peer.Call(ctx, method, params, nil, wire.WithIdempotencyKey(op.Key()))
		code := wire.CodeOf(err)
		refused = code == wire.CodeInvalidArgument || code == wire.CodeLimit || code == api.CodeConflict
		return err
	})
	if retry && isOver(err) {
		return api.Empty{}, unknown
	}
	if refused && op != nil {
		_ = s.db.Write(op.Abandon) // if this fails, the id stays taken
	}
	return api.Empty{}, err
}

// Type implements session.type.
func (s *Service) Type(ctx context.Context, p api.TypeParams) (api.Empty, error) {
	return s.act(ctx, p.Session, api.SessionType.Name, p)
}

// Keys implements session.keys.
func (s *Service) Keys(ctx context.Context, p api.KeysParams) (api.Empty, error) {
	return s.act(ctx, p.Session, api.SessionKeys.Name, p)
}

func (s *Service) signal(ctx context.Context, p api.SignalParams) (api.Empty, error) {
	if err := checkSignal(p.Signal, false); err != nil {
		return api.Empty{}, err
	}
	return s.act(ctx, p.Session, api.SessionSignal.Name, p)
}

// forward passes a call that is safe to repeat to a session's holder.
func (s *Service) forward(ctx context.Context, ref, method string, params, result any) (row, error) {
	r, err := s.find(ref)
	if err != nil {
		return r, err
	}
	return r, s.withHolder(ctx, r, func(c contact) error { return c.peer.Call(ctx, method, params, result) })
}

// resize returns once the new size is committed, so that the next call shows it.
func (s *Service) resize(ctx context.Context, p api.ResizeParams) (api.Empty, error) {
	r, err := s.forward(ctx, p.Session, api.SessionResize.Name, p, nil)
	if err != nil {
		return api.Empty{}, err
	}
	err = s.withHolder(ctx, r, func(c contact) error { return s.applyState(c.link, c.state) })
	if isOver(err) || wire.CodeOf(err) == api.CodeStorageFull {
		err = nil // it was resized
	}
	return api.Empty{}, err
}

func (s *Service) processes(ctx context.Context, p api.Target) ([]api.Process, error) {
	list := []api.Process{}
	r, err := s.forward(ctx, p.Session, api.SessionProcesses.Name, p, &list)
	if err != nil && !isOver(err) {
		return nil, err
	}
	// The program comes before the orphans that its holder has adopted.
	if i := slices.IndexFunc(list, func(p api.Process) bool { return r.PID != nil && p.PID == *r.PID }); i > 0 {
		list = slices.Concat(list[i:i+1], list[:i], list[i+1:])
	}
	return list, nil
}

// Screen implements session.screen.
func (s *Service) Screen(ctx context.Context, p api.ScreenParams) (screen api.Screen, err error) {
	r, err := s.forward(ctx, p.Session, api.SessionScreen.Name, p, &screen)
	if !isOver(err) {
		return screen, err
	}
	if r.Mode == api.Pipe {
		return screen, holder.ErrPiped()
	}
	term, err := s.dir(r.ID).LastScreen(s.lastRecord(r))
	if err != nil {
		return screen, err
	}
	return holder.Screen(term, p), nil
}

// lastRecord returns the record of a run that is over. A reboot may have taken
// it, and then the row stands in.
func (s *Service) lastRecord(r row) holder.Record {
	record, err := s.dir(r.ID).Record(r.Run)
	if err != nil || record.Run == 0 {
		return holder.Record{Run: r.Run, Size: api.Size{Cols: r.Cols, Rows: r.Rows}}
	}
	return record
}
