package mail

import (
	"cmp"
	"context"
	"encoding/base64"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/api"
)

const usualDirectory = 20

func workspaceOf(p api.Project) api.Workspace {
	return api.Workspace{ID: p.ID, Title: p.Name, Path: p.Dir}
}

func (s *Service) directory(ctx context.Context, p api.DirectoryParams) (d api.Directory, err error) {
	projects, only, err := s.workspaces(ctx, p.Workspace)
	if err != nil {
		return d, err
	}
	wanted := func(workspace, title, id, dir string) bool {
		return (only.ID == "" || only.ID == workspace) && holds(title, p.Title) && (holds(title, p.Query) || holds(id, p.Query) || holds(dir, p.Query))
	}

	if p.Scope == "workspaces" {
		all := []api.Workspace{}
		for _, project := range projects {
			if wanted(project.ID, project.Name, project.ID, project.Dir) {
				all = append(all, workspaceOf(project))
			}
		}
		d.Total = len(all)
		d.Workspaces, d.NextCursor, err = pageOf(all, p, func(w api.Workspace) string { return w.Title + "\x00" + w.ID })
		return d, err
	}
	list, home := s.everyone, func(session api.Session) string {
		if session.Node != "" { // its folder is not one of this machine's
			return ""
		}
		return around(projects, session.Cwd).ID
	}
	if sandboxOf(ctx) != "" {
		list, home = s.sandboxes.Visible, func(session api.Session) string { return session.SandboxID }
	}
	sessions, err := list(ctx, api.ListParams{All: true})
	if err != nil {
		return d, err
	}
	all := []api.Correspondent{}
	for _, session := range sessions {
		if workspace := home(session); wanted(workspace, session.Name, session.ID, session.Cwd) {
			all = append(all, api.Correspondent{
				SessionID: session.ID, Title: session.Name, Status: session.Status, Activity: session.Activity, Agent: session.Agent,
				Cwd: session.Cwd, WorkspaceID: workspace, Self: session.ID == callerOf(ctx), Archived: hasEnded(session), Offline: session.Offline,
			})
		}
	}
	d.Total = len(all)
	d.Sessions, d.NextCursor, err = pageOf(all, p, func(c api.Correspondent) string { return c.Title + "\x00" + c.SessionID })
	return d, err
}

// everyone returns this machine's sessions, and the live ones of its nodes under their addresses.
func (s *Service) everyone(ctx context.Context, p api.ListParams) ([]api.Session, error) {
	sessions, err := s.sessions.List(ctx, p)
	for _, far := range s.courier.Nodes.List(api.NodeListParams{Sessions: true}).Sessions {
		far.ID, far.Name = far.Ref(), api.AtNode(far.Name, far.Node)
		sessions = append(sessions, far)
	}
	return sessions, err
}

// workspaces returns the projects that the caller may see, and the one that ref names, if it is not empty.
func (s *Service) workspaces(ctx context.Context, ref string) (all []api.Project, named api.Project, err error) {
	if sandboxOf(ctx) != "" {
		own, err := s.ownProject(ctx, ref)
		if ref != "" {
			named = own
		}
		return []api.Project{own}, named, err
	}
	if all, err = s.projects.List(); err == nil && ref != "" {
		named, err = s.projects.Find(ref)
	}
	return all, named, err
}

func holds(text, part string) bool {
	return strings.Contains(strings.ToLower(text), strings.ToLower(part))
}

// around returns the innermost project that a folder is in, or the zero one.
func around(projects []api.Project, dir string) (best api.Project) {
	if real, err := filepath.EvalSymlinks(dir); err == nil {
		dir = real
	}
	for _, p := range projects {
		if rel, err := filepath.Rel(p.Dir, dir); err == nil && filepath.IsLocal(rel) && len(p.Dir) > len(best.Dir) {
			best = p
		}
	}
	return best
}

// pageOf sorts items by key. A cursor is the last key of a page, so it stays right while items come and go.
func pageOf[T any](items []T, p api.DirectoryParams, key func(T) string) (page []T, next string, err error) {
	after, err := base64.RawURLEncoding.DecodeString(p.Cursor)
	if err != nil || p.Cursor != "" && !slices.Contains(after, 0) {
		return nil, "", badCursor(p.Cursor)
	}
	page = slices.DeleteFunc(items, func(item T) bool { return key(item) <= string(after) })
	slices.SortFunc(page, func(a, b T) int { return cmp.Compare(key(a), key(b)) })
	if limit := cmp.Or(p.Limit, usualDirectory); len(page) > limit {
		return page[:limit], base64.RawURLEncoding.EncodeToString([]byte(key(page[limit-1]))), nil
	}
	return page, "", nil
}
