package session

import (
	"cmp"
	"context"
	"maps"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/holder"
	"github.com/berth/berth/wire"
)

// What the daemon and the other services ask about a session, beyond the methods of the API.

// HolderOf returns the id of the session whose holder has a pid, or "".
func (s *Service) HolderOf(pid int) string {
	s.mu.Lock()
	links := maps.Clone(s.links)
	s.mu.Unlock()
	for id, l := range links {
		l.mu.Lock()
		known, over := l.pid, l.over
		l.mu.Unlock()
		if known == 0 && !over { // not reached yet, and its callers must not pass for the owner
			record, _ := s.dir(id).Record(l.run) // without one, it has no program to call
			known = record.HolderPID
		}
		if known == pid {
			return id
		}
	}
	return ""
}

// Orphaned reports whether a session's holder died before its run's end, even if the daemon has yet to notice.
func (s *Service) Orphaned(id string) bool {
	r, found, _ := loadRow(s.db, id) // what cannot be read is nobody's session
	if !found || r.SandboxID != "" { // a sandbox's callers come only through their holder
		return false
	}
	record := s.lastRecord(r)
	return r.Status == api.Lost || record.Exit == nil && record.Holder.PID != 0 && !record.Holder.Alive()
}

// Like returns the parameters that would start another session like a running
// one: the same command, kind, sandbox, variables and inherited environment.
func (s *Service) Like(ctx context.Context, ref string) (api.RunParams, error) {
	var inherit *api.Inherit
	r, err := s.forward(ctx, ref, holder.MethodInherit, nil, &inherit)
	if wire.CodeOf(err) == wire.CodeMethodNotFound { // an older holder, so the login environment
		err = nil
	}
	return api.RunParams{
		Command: r.Command, Cwd: r.Cwd, Env: r.env, Mode: r.Mode, Size: api.Size{Cols: r.Cols, Rows: r.Rows},
		Trace: r.Trace, Agent: cmp.Or(r.Agent, api.AgentNone), Headless: r.Headless, Inherit: inherit, In: r.SandboxID,
	}, err
}

// AwaitOutput waits until a session's stdout is longer than offset, and
// reports whether its run is still going.
func (s *Service) AwaitOutput(ctx context.Context, ref string, offset int64) (running bool, err error) {
	r, err := s.find(ref)
	if err != nil {
		return false, err
	}
	if more := s.follower(r); more != nil {
		length, err := more(ctx, holder.Await{Offset: offset})
		return length.Growing, err
	}
	return false, nil
}

// Settled returns a session once no restart or removal of it is under way. That
// tells an end from the first half of a restart.
func (s *Service) Settled(ctx context.Context, id string) (api.Session, error) {
	r, release, err := s.own(ctx, id)
	if err == nil {
		release()
	}
	return r.Session, err
}
