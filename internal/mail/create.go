package mail

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

// A creation is what mail.create journals before it has any effect.
type creation struct {
	Key  string   `json:"key"`  // from which the launch's operation id is made
	Size api.Size `json:"size"` // the one part of the launch that could differ in a retry
}

// create takes three steps: the folder, the session and the task. A retry finds
// the first two done, and the last commits with the operation's result.
func (s *Service) create(ctx context.Context, p api.CreateParams) (created api.Created, err error) {
	call, task := dispatch.From(ctx), api.Content{Text: p.Task, Subject: p.Subject}
	if call.Caller.ID == api.Owner {
		return created, wire.Errorf(api.CodeIdentityRequired, "create starts the caller's own command, so only a session can call it; use berth run")
	}
	ledger := s.ledger.Load().share(ctx)
	if err := ledger.admit(1, int64(task.Size())); err != nil {
		return created, err
	} else if ledger.holds() {
		return created, wire.Errorf(api.CodePaused, "all mail is paused, so a new session would get no task; the owner resumes it with berth mail resume")
	}
	run, err := s.sessions.Like(ctx, call.Caller.ID)
	if err != nil {
		return created, err
	}
	check, place, confined := checkNew, s.place, call.Caller.Sandbox != ""
	if confined {
		if run.In != call.Caller.Sandbox || run.Inherit == nil {
			return created, wire.Errorf(api.CodeForbidden, "berth cannot confine a new session as this one is; ask the owner to start it")
		}
		release, err := s.creating.Lock(ctx, run.In) // so that its sessions can be counted
		if err != nil {
			return created, err
		}
		defer release()
		check, place = s.checkInside, s.placeInside
	}
	plan := creation{Key: strings.ToLower(rand.Text()), Size: run.Size}
	retry := call.Op.Intent(&plan)
	firstLine, _, _ := strings.Cut(strings.TrimSpace(p.Task), "\n")
	name := nameAfter(cmp.Or(p.Title, firstLine))
	names := []string{name, name + "-" + plan.Key[:3], "task-" + plan.Key}
	if confined { // it may neither take a name that others write to, nor learn which are taken
		names = []string{name[:min(len(name), 55)] + "-" + plan.Key[:8]}
		if err := s.checkRoom(ctx, names[0]); err != nil {
			return created, err
		}
	}
	if !retry {
		if err := cmp.Or(check(ctx, p.NewProject), ctx.Err()); err != nil {
			return created, err
		}
		if err := s.db.Write(func(tx *store.Tx) error { return call.Op.Begin(tx, plan) }); err != nil {
			return created, err
		}
	}
	ctx = context.WithoutCancel(ctx) // a session must not be left without its task
	project, err := place(ctx, p)
	if err != nil {
		return created, err
	}
	if s.agents != nil {
		run.Command = s.agents.Anew(run.Agent, run.Command)
	}
	if program := run.Command[0]; strings.Contains(program, "/") && !filepath.IsAbs(program) {
		run.Command[0] = filepath.Join(run.Cwd, program)
	}
	run.Cwd, run.Size, run.OperationID = project.Dir, plan.Size, "create:"+plan.Key
	session, err := s.launch(ctx, run, names...)
	if err != nil {
		return created, err
	}

	result := func(sent api.Sent) api.Created {
		return api.Created{
			OperationID: p.OperationID, Phase: "sent", SessionID: session.ID, Title: session.Name,
			Workspace: workspaceOf(project), FirstMessage: &sent.Results[0],
		}
	}
	dispatch.Present(call.Op, result)
	sent, err := s.send(ctx, api.SendParams{Targets: []string{session.ID}, Kind: api.Request, Content: task})
	if err != nil {
		return created, wire.Errorf(wire.CodeOf(err), "session %s was started, but has no task: %v", session.Name, err)
	}
	return result(sent), nil
}

// checkNew reports whether a new project's folder, if there is one, can be made.
func checkNew(_ context.Context, p *api.NewProject) error {
	if p == nil {
		return nil
	}
	if info, err := os.Stat(p.ParentDir); err != nil || !info.IsDir() {
		return wire.Errorf(api.CodeNotFound, "there is no folder %.200q to make the project in", p.ParentDir)
	}
	if _, err := os.Lstat(filepath.Join(p.ParentDir, p.DirectoryName)); err == nil {
		return folderExists(p)
	}
	return nil
}

func folderExists(p *api.NewProject) error {
	return wire.Errorf(api.CodeConflict, "%s exists in %s already; choose another name, or give it as existingProject", p.DirectoryName, p.ParentDir)
}

// place returns the project that p names, which it makes and registers if need be.
func (s *Service) place(_ context.Context, p api.CreateParams) (api.Project, error) {
	switch {
	case p.ExistingProject != nil:
		return s.projects.Register(p.ExistingProject.Title, p.ExistingProject.Path)
	case p.NewProject != nil:
		dir := filepath.Join(p.NewProject.ParentDir, p.NewProject.DirectoryName)
		if err := os.Mkdir(dir, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
			return api.Project{}, wire.Errorf(wire.CodeInvalidArgument, "cannot make the project's folder: %w", err)
		}
		return s.projects.Register(p.NewProject.Title, dir)
	}
	return s.projects.Find(p.WorkspaceID)
}

// launch starts a session as the caller, under the first name that is free. In
// a retry, the names before the one that was used conflict with the operation.
func (s *Service) launch(ctx context.Context, run api.RunParams, names ...string) (session api.Session, err error) {
	var result any
	for _, run.Name = range names {
		params, _ := json.Marshal(run) // it is plain data
		result, err = s.table.Delegate(ctx, dispatch.From(ctx).Caller, &wire.Request{Method: api.SessionRun.Name, Params: params})
		if code := wire.CodeOf(err); code != api.CodeNameTaken && code != wire.CodeConflictOperation {
			break
		}
	}
	if err != nil {
		return session, err
	}
	text, _ := json.Marshal(result) // a retry's is JSON already
	err = json.Unmarshal(text, &session)
	return session, err
}

// nameAfter makes a session's name of a title's first 60 characters.
func nameAfter(title string) string {
	name := strings.Join(strings.FieldsFunc(title, func(r rune) bool { return api.CheckName(string(r)) != nil }), "-")
	if name = strings.Trim(name[:min(len(name), 60)], "-."); api.CheckName(name) != nil {
		return "task"
	}
	return name
}
