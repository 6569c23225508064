package tenancy

// To a member, another company's session is one that does not exist.

import (
	"context"
	"reflect"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/wire"
)

// owns reports whether a session is the caller's company's. What cannot be read is not.
func (f fence) owns(ctx context.Context, id string) bool {
	company, err := f.board.CompanyOfSession(id)
	return err == nil && company == callerOf(ctx).Company
}

// pin replaces ref by the id of one of the company's sessions, so that it cannot come to mean another.
func (f fence) pin(ctx context.Context, ref *string) (api.Session, error) {
	s, err := f.sessions.Show(ctx, api.Target{Session: *ref})
	if err != nil || !f.owns(ctx, s.ID) { // the error for an ambiguous prefix would name others
		return api.Session{}, wire.Errorf(api.CodeNotFound, "session: the company has no session %.80q", *ref)
	}
	*ref = s.ID
	return s, nil
}

// onSession shares a method whose parameters have a Session, under its own permission.
func onSession[P, R any](f fence, m api.Method[P, R]) {
	dispatch.Share(f.table, m, m.Permission, func(ctx context.Context, p P, handle dispatch.Handler[P, R]) (none R, _ error) {
		if _, err := f.pin(ctx, reflect.ValueOf(&p).Elem().FieldByName("Session").Addr().Interface().(*string)); err != nil {
			return none, err
		}
		return handle(ctx, p)
	})
}

func (f fence) listSessions(ctx context.Context, p api.ListParams, list dispatch.Handler[api.ListParams, []api.Session]) ([]api.Session, error) {
	all, err := list(ctx, p)
	own := []api.Session{}
	for _, s := range all {
		if f.owns(ctx, s.ID) {
			own = append(own, s)
		}
	}
	return own, err
}

func (f fence) previews(ctx context.Context, p api.PreviewsParams, handle dispatch.Handler[api.PreviewsParams, []api.Preview]) ([]api.Preview, error) {
	asked, named := p.Sessions, map[string]string{}
	p.Sessions = nil
	for _, target := range asked {
		ref := target.Session
		if _, err := f.pin(ctx, &target.Session); err == nil {
			p.Sessions, named[target.Session] = append(p.Sessions, target), ref
		}
	}
	if len(p.Sessions) == 0 {
		return []api.Preview{}, nil
	}
	previews, err := handle(ctx, p)
	for i := range previews {
		previews[i].Session = named[previews[i].Session]
	}
	return previews, err
}

// attach gives one who may only watch a viewer that changes nothing for anyone else.
func (f fence) attach(ctx context.Context, p api.AttachParams, handle dispatch.Handler[api.AttachParams, api.Attachment]) (none api.Attachment, _ error) {
	s, err := f.pin(ctx, &p.Session)
	switch {
	case err != nil:
		return none, err
	case p.SSHAuthSock != "":
		return none, forbidden("sshAuthSock: a member cannot name a socket of this machine")
	case callerOf(ctx).May(api.PermControl):
	case p.Input != nil:
		return none, forbidden("input: the role %s can watch a session, but not type in it", callerOf(ctx).Member.Role)
	case s.Lossless:
		return none, forbidden("session: attaching would acknowledge its output; watch it with session.logs")
	default:
		p.View = api.View{}
	}
	return handle(ctx, p)
}

func (f fence) diff(ctx context.Context, p api.DiffParams, handle dispatch.Handler[api.DiffParams, api.Diff]) (none api.Diff, _ error) {
	if _, err := f.pin(ctx, &p.Session); err != nil {
		return none, err
	} else if p.Inherit != nil {
		return none, forbidden("inherit: a member cannot choose the environment of git")
	}
	return handle(ctx, p)
}
