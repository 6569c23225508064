package session

import (
	"cmp"
	"context"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/wire"
)

func (s *Service) supervisorLaunch(ctx context.Context, p api.LaunchParams) (api.Launched, error) {
	run := api.RunParams{
		Command: append([]string{p.Command}, p.Args...), Cwd: p.Cwd, Env: p.Env,
		Labels: api.Labels{ClientID: p.ClientID, SessionID: p.SessionID, AdapterSessionID: p.AdapterSessionID, Metadata: p.Metadata},
	}
	if err := run.Validate(); err != nil {
		return api.Launched{}, err
	}
	launched := func(session api.Session) api.Launched {
		result := api.Launched{SupervisorSessionID: session.ID}
		if session.PID != nil {
			result.PID = *session.PID
		}
		return result
	}
	dispatch.Present(dispatch.From(ctx).Op, launched)
	session, err := s.Run(ctx, run)
	return launched(session), err
}

// located returns the sessions that a locator names: all of them for none, and
// otherwise at most one. The outside ids need not be unique.
func (s *Service) located(l api.Locator) (rows []row, err error) {
	s.launches.await("")
	switch {
	case l.SupervisorSessionID != nil:
		rows, err = selectRows(s.db, "WHERE run > 0 AND id = ?", *l.SupervisorSessionID)
	case l.SessionID != nil:
		rows, err = selectRows(s.db, "WHERE run > 0 AND session ->> 'sessionId' = ?", *l.SessionID)
	case l.AdapterSessionID != nil:
		rows, err = selectRows(s.db, "WHERE run > 0 AND session ->> 'adapterSessionId' = ?", *l.AdapterSessionID)
	default:
		rows, err = selectRows(s.db, "WHERE run > 0 ORDER BY rowid")
	}
	if len(rows) > 1 && l != (api.Locator{}) {
		rows = []row{best(rows)}
	}
	for i, r := range rows {
		rows[i] = s.current(r)
	}
	return rows, err
}

func (s *Service) supervisorAttach(_ context.Context, l api.Locator) (api.Attachable, error) {
	if l == (api.Locator{}) {
		return api.Attachable{}, wire.Errorf(wire.CodeInvalidArgument, "give one of supervisorSessionId, sessionId and adapterSessionId")
	}
	rows, err := s.located(l)
	if len(rows) == 0 || rows[0].Status != api.Running {
		return api.Attachable{}, err
	}
	return api.Attachable{
		Success: true, SupervisorSessionID: rows[0].ID, PID: rows[0].PID,
		TerminalAttachment: &api.TerminalAttachment{CanAttach: rows[0].Mode == api.TTY},
	}, nil
}

func (s *Service) supervisorStatus(_ context.Context, l api.Locator) (api.Runtimes, error) {
	rows, err := s.located(l)
	runtimes := make([]api.Runtime, len(rows))
	for i, r := range rows {
		runtimes[i] = api.Runtime{
			SupervisorSessionID: r.ID, ClientID: cmp.Or(r.ClientID, "berth"), PID: r.PID, Status: r.Status, Cwd: r.Cwd,
			StartedAt: r.StartedAt.UnixMilli(), SessionID: r.SessionID, AdapterSessionID: r.AdapterSessionID,
		}
		if r.StoppedAt != nil {
			runtimes[i].StoppedAt = r.StoppedAt.UnixMilli()
		}
	}
	return api.Runtimes{Runtimes: runtimes}, err
}

func (s *Service) supervisorStop(ctx context.Context, p api.SupervisorStopParams) (api.Success, error) {
	if err := checkSignal(p.Signal, true); err != nil {
		return api.Success{}, err
	}
	rows, err := s.located(api.Locator{SupervisorSessionID: &p.SupervisorSessionID})
	if len(rows) == 0 || rows[0].Status != api.Running {
		return api.Success{}, err
	}
	return api.Success{Success: true}, s.halt(ctx, rows[0], api.StopParams{Signal: p.Signal})
}
