package sandbox

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/boxfs"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/wire"
)

func (s *Service) bindMail(t *dispatch.Table) {
	dispatch.Bind(t, api.SandboxGrantMail, s.grantMail)
	dispatch.Bind(t, api.SandboxGrantTools, s.grantTools)
	s.admit(t)
}

func (s *Service) grantMail(ctx context.Context, p api.SandboxMailParams) (api.Sandbox, error) {
	r, err := s.find(p.Sandbox)
	if err != nil {
		return api.Sandbox{}, err
	}
	added, removed := s.pins(p.Add), slices.Clone(p.Remove)
	for _, ref := range p.Remove { // a session may have been granted under its name and be revoked by its id, or the reverse
		if isFar(ref) {
			if session, listed := s.far(ref); listed {
				removed = append(removed, session.ID)
			}
		} else if session, err := s.sessions.Show(ctx, api.Target{Session: ref}); err == nil {
			removed = append(removed, session.ID)
		}
	}
	r, err = s.change(ctx, r.ID, func(r *record) error {
		kept := slices.DeleteFunc(r.MailTo, func(ref string) bool {
			return slices.Contains(removed, ref) || slices.Contains(removed, r.MailPins[ref])
		})
		if r.MailTo = distinct(append(kept, p.Add...)); len(r.MailTo) > api.MaxGrants {
			return wire.Errorf(wire.CodeLimit, "a sandbox has at most %d addressees; remove some with --remove", api.MaxGrants)
		}
		maps.DeleteFunc(r.MailPins, func(ref, _ string) bool { return slices.Contains(p.Add, ref) || !slices.Contains(r.MailTo, ref) })
		r.pin(added)
		return nil
	})
	if err != nil {
		return api.Sandbox{}, err
	}
	return s.view(r), nil
}

// pins returns the ids of the sessions that grants name now. A name that no
// live session holds waits for one.
func (s *Service) pins(refs []string) map[string]string {
	pins := map[string]string{}
	for _, ref := range refs {
		if isFar(ref) {
			if session, listed := s.far(ref); listed && live(session) {
				pins[ref] = session.ID
			}
			continue
		}
		session, err := s.sessions.Peek(ref)
		// A short word that is no session's name yet must not pass for the start of an id.
		if err == nil && (session.Name == ref && live(session) || session.Name != ref && len(ref) >= 4 && strings.HasPrefix(session.ID, ref)) {
			pins[ref] = session.ID
		}
	}
	return pins
}

func live(s api.Session) bool { return s.Status == api.Running || s.Status == api.Lost }

// pin ties grants to sessions, so that none passes to a later holder of a name.
func (r *record) pin(pins map[string]string) {
	for ref, id := range pins {
		if r.MailPins[ref] == "" && slices.Contains(r.MailTo, ref) {
			if r.MailPins == nil {
				r.MailPins = map[string]string{}
			}
			r.MailPins[ref] = id
		}
	}
}

// grant returns the sandbox of a confined caller. A name that it was granted
// is tied to the first session that it finds to hold that.
func (s *Service) grant(ctx context.Context) (record, error) {
	r, err := load(s.db, dispatch.From(ctx).Caller.Sandbox)
	if err != nil {
		return r, err
	}
	found := s.pins(slices.DeleteFunc(slices.Clone(r.MailTo), func(ref string) bool { return r.MailPins[ref] != "" }))
	if len(found) == 0 {
		return r, nil
	}
	return s.change(ctx, r.ID, func(r *record) error {
		r.pin(found)
		return nil
	})
}

// SetColleagues says by which names of a board's agent another session knows a session. Call it before Start.
func (s *Service) SetColleagues(names func(session, other string) []string) { s.colleague = names }

// shown returns what r's sessions may know of a session, and whether they may write to it.
func (s *Service) shown(r record, session api.Session) (api.Session, bool) {
	seen, granted := r.shown(session)
	if !granted && len(r.MailTo) > 0 && s.colleague != nil {
		granted = slices.ContainsFunc(s.colleague(session.ID, r.Session), func(name string) bool { return slices.Contains(r.MailTo, name) })
	}
	return seen, granted
}

func (r record) shown(s api.Session) (api.Session, bool) {
	if s.SandboxID == r.ID {
		s.PID, s.HolderPID = nil, nil // the host's
		return s, true
	}
	return api.Session{
		ID: s.ID, Name: s.Name, Status: s.Status, Activity: s.Activity, Mode: s.Mode, Command: []string{},
		StartedAt: s.StartedAt, StoppedAt: s.StoppedAt, Run: s.Run, Agent: s.Agent, Headless: s.Headless,
	}, slices.Contains(slices.Collect(maps.Values(r.MailPins)), s.ID)
}

// Reachable returns the session that ref names, if the confined caller may
// write to it. Its refusal does not tell whether there is such a session.
func (s *Service) Reachable(ctx context.Context, ref string) (api.Session, error) {
	session, missing := s.sessions.Show(ctx, api.Target{Session: ref})
	r, err := s.grant(ctx)
	if err != nil {
		return api.Session{}, err
	}
	if isFar(ref) {
		if session, granted := s.grantedFar(r, ref); granted {
			return session, nil
		}
	} else if session, granted := s.shown(r, session); granted && missing == nil {
		return session, nil
	}
	return api.Session{}, wire.Errorf(api.CodeForbidden,
		"%.80q is not in this sandbox, nor granted to it with --mail-to; outside, the owner can run berth sandbox mail-to %s SESSION", ref, r.Name)
}

// Visible lists the sessions that the confined caller may write to, and itself.
func (s *Service) Visible(ctx context.Context, p api.ListParams) ([]api.Session, error) {
	r, err := s.grant(ctx)
	if err != nil {
		return nil, err
	}
	all, err := s.sessions.List(ctx, p)
	visible := []api.Session{}
	for _, session := range all {
		if session, granted := s.shown(r, session); granted {
			visible = append(visible, session)
		}
	}
	return append(visible, s.visibleFar(r, p.All)...), err
}

// Workspace returns a sandbox as the place where its sessions create others.
func (s *Service) Workspace(id string) (api.Workspace, error) {
	r, err := load(s.db, id)
	return api.Workspace{ID: r.ID, Title: r.Name, Path: r.Dir}, err
}

// HasFolder reports whether a path in a running sandbox leads to a folder.
func (s *Service) HasFolder(ctx context.Context, id, dir string) (bool, error) {
	keeper, err := s.dial(ctx, id)
	if err != nil {
		return false, err
	}
	defer keeper.Close()
	info, err := boxfs.Stat(ctx, keeper, dir)
	if wire.CodeOf(err) == api.CodeNotFound {
		return false, nil
	}
	return err == nil && info.Type == api.TypeFolder, err
}

// MakeFolder makes a folder in a running sandbox, unless it exists.
func (s *Service) MakeFolder(ctx context.Context, id, dir string) error {
	keeper, err := s.dial(ctx, id)
	if err != nil {
		return err
	}
	defer keeper.Close()
	return boxfs.Mkdir(ctx, keeper, dir)
}
