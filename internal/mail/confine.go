package mail

import (
	"cmp"
	"context"
	"path"
	"slices"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/wire"
)

// A sandbox's sessions may create another only while it has fewer than these.
const maxBoxRunning, maxBoxSessions = 16, 128

// Sandboxes is what mail needs to know of a confined caller.
type Sandboxes interface {
	// Reachable returns the session that ref names, if the caller may write to it.
	// Its refusal is the same for one that does not exist.
	Reachable(ctx context.Context, ref string) (api.Session, error)
	// Visible returns what the caller may see of each session that it may write to.
	Visible(ctx context.Context, p api.ListParams) ([]api.Session, error)
	// Workspace returns a sandbox's working folder.
	Workspace(id string) (api.Workspace, error)
	// HasFolder and MakeFolder work inside a sandbox.
	HasFolder(ctx context.Context, id, dir string) (bool, error)
	MakeFolder(ctx context.Context, id, dir string) error
}

// SetSandboxes says who knows what confined callers are granted. Call it before Start.
func (s *Service) SetSandboxes(sandboxes Sandboxes) { s.sandboxes = sandboxes }

// sandboxOf returns the id of the sandbox that confines the caller, or "".
func sandboxOf(ctx context.Context) string { return dispatch.From(ctx).Caller.Sandbox }

// share returns the ledger with the caller's limits.
func (l ledger) share(ctx context.Context) ledger {
	if sandboxOf(ctx) != "" {
		return l.lesser()
	}
	return l
}

// lesser returns the ledger as sandboxes and other nodes have it, which leave a tenth of the room to the others.
func (l ledger) lesser() ledger {
	l.Settings.MaxQueuedBytes -= l.Settings.MaxQueuedBytes / 10
	l.Settings.MaxStoredBytes -= l.Settings.MaxStoredBytes / 10
	return l
}

// granted returns the ids of a confined caller's targets, or refuses them all.
func (s *Service) granted(ctx context.Context, refs []string) ([]string, error) {
	if sandboxOf(ctx) == "" {
		return refs, nil
	}
	ids := slices.Clone(refs)
	for i, ref := range refs {
		if ref != api.Owner {
			session, err := s.sandboxes.Reachable(ctx, ref)
			if err != nil {
				return nil, err
			}
			ids[i] = session.ID
		}
	}
	return ids, nil
}

// hidden reports whether a confined caller must not learn that the message with an id exists.
func (s *Service) hidden(ctx context.Context, ref string) bool {
	if sandboxOf(ctx) == "" {
		return false
	}
	m := s.view().find(ref)
	return m == nil || !m.involves(callerOf(ctx))
}

// checkChain refuses a confined caller a chain in which it has no message, as if there were none.
func (s *Service) checkChain(ctx context.Context, ref string) error {
	if sandboxOf(ctx) == "" {
		return nil
	}
	v := s.view()
	ch, err := v.findChain(ref)
	if err != nil {
		return err
	}
	query, args := filter{caller: callerOf(ctx), root: ch.root}.query(never, 1)
	if v.number(query, args...) == 0 {
		return cmp.Or(v.err, noChain(ref))
	}
	return nil
}

// checkRoom reports whether a confined caller may have a session of a name, which an earlier attempt may have started.
func (s *Service) checkRoom(ctx context.Context, name string) error {
	sessions, err := s.sandboxes.Visible(ctx, api.ListParams{All: true})
	sessions = slices.DeleteFunc(sessions, func(other api.Session) bool { return other.SandboxID != sandboxOf(ctx) })
	switch {
	case slices.ContainsFunc(sessions, func(other api.Session) bool { return other.Name == name }):
	case len(sessions) >= maxBoxSessions:
		return wire.Errorf(wire.CodeLimit, "this sandbox has %d sessions, which is the limit for creating one from inside; the owner removes ended ones with berth rm", maxBoxSessions)
	case len(slices.DeleteFunc(sessions, hasEnded)) >= maxBoxRunning:
		return wire.Errorf(wire.CodeLimit, "%d sessions run in this sandbox, which is the limit for creating one from inside; give the task to one of them", maxBoxRunning)
	}
	return err
}

// checkInside is checkNew for a confined caller, whose paths mean nothing on the host.
func (s *Service) checkInside(ctx context.Context, p *api.NewProject) error {
	if p == nil {
		return nil
	}
	if err := s.needFolder(ctx, p.ParentDir); err != nil {
		return err
	}
	exists, err := s.sandboxes.HasFolder(ctx, sandboxOf(ctx), path.Join(p.ParentDir, p.DirectoryName))
	if exists {
		return folderExists(p)
	}
	return err
}

func (s *Service) needFolder(ctx context.Context, dir string) error {
	exists, err := s.sandboxes.HasFolder(ctx, sandboxOf(ctx), dir)
	if err == nil && !exists {
		return wire.Errorf(api.CodeNotFound, "there is no folder %.200q in this sandbox", dir)
	}
	return err
}

// placeInside is place for a confined caller. Its one workspace is its sandbox, and it registers no other.
func (s *Service) placeInside(ctx context.Context, p api.CreateParams) (api.Project, error) {
	project, err := s.ownProject(ctx, p.WorkspaceID)
	switch {
	case err != nil:
	case p.ExistingProject != nil:
		project.Dir = path.Clean(p.ExistingProject.Path)
		err = s.needFolder(ctx, project.Dir)
	case p.NewProject != nil:
		project.Dir = path.Join(p.NewProject.ParentDir, p.NewProject.DirectoryName)
		err = s.sandboxes.MakeFolder(ctx, sandboxOf(ctx), project.Dir)
	}
	return project, err
}

// ownProject returns the caller's sandbox as a project, if ref names that or is empty.
func (s *Service) ownProject(ctx context.Context, ref string) (api.Project, error) {
	w, err := s.sandboxes.Workspace(sandboxOf(ctx))
	if err == nil && ref != "" && ref != w.ID && ref != w.Title {
		err = wire.Errorf(api.CodeNotFound, "there is no workspace %.80q in this sandbox; its only one is %s", ref, w.Title)
	}
	return api.Project{ID: w.ID, Name: w.Title, Dir: w.Path}, err
}
