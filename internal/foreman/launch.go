package foreman

// Which session a run gets, and what is put there before its program starts.

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/board"
	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/internal/session"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

// A label is the metadata of a session that the board started.
type label struct {
	Run    string `json:"boardRun"`    // the first that it was for
	Launch string `json:"boardLaunch"` // a hash of its parameters; a run with others needs another session
}

func labelOf(s api.Session) (l label) {
	_ = json.Unmarshal(s.Metadata, &l) // any other session has the zero label
	return l
}

// A launch is a job on its way to a session.
type launch struct {
	board.Job
	source    string  // the project's folder, or the agent's scratch folder
	workspace *string // the one that it joins, if any
	resumes   bool    // it has the session of the last run
}

// launch starts a run's program: in the last run's session if that would be the
// same, or else in a new one. That joins the issue's workspace unless a sandbox is
// involved, since nothing outside a sandbox may run in what that has written.
func (s *Service) launch(run api.Run) (started api.Session, err error) {
	l := new(launch)
	if l.Job, err = s.board.Job(run); err != nil {
		return started, err
	}
	p, err := s.plan(l)
	if err != nil {
		return started, err
	}
	text, _ := json.Marshal(p) // it is plain data
	own := label{run.ID, fmt.Sprintf("%.8x", sha256.Sum256(text))}

	if w := l.Workspace; w != nil && w.Status == "active" && w.Source == l.source {
		if l.Last != nil {
			if last, _ := s.sessions.Peek(*l.Last.SessionID); labelOf(last).Launch == own.Launch {
				l.workspace, l.resumes = &w.ID, true
				s.launches.Store(labelOf(last), l)
				defer s.launches.Delete(labelOf(last))
				return s.sessions.Restart(s.ctx, api.RestartParams{Session: last.ID})
			}
		}
		holder, _ := s.sessions.Peek(w.SessionID) // an active workspace has one
		if w.SandboxID == nil && p.Sandbox == nil && holder.Environment == p.Environment && exists(w.Cwd) {
			l.workspace, p.Cwd, p.Worktree = &w.ID, w.Cwd, false
		}
	}

	s.launches.Store(own, l)
	defer s.launches.Delete(own)
	p.Metadata, _ = json.Marshal(own) // it is plain data
	p.Name = fmt.Sprintf("%.40s-%.8s", l.Agent.Name, run.ID)
	if l.Issue != nil {
		name := fmt.Sprintf("%.40s-%s", l.Agent.Name, l.Issue.Identifier)
		if _, err := s.sessions.Peek(name); wire.CodeOf(err) == api.CodeNotFound && api.CheckName(name) == nil {
			p.Name = name
		}
	}
	if err := p.Validate(); err != nil {
		return started, err
	}
	return s.sessions.Run(s.ctx, p)
}

// unrecorded reports whether a launch started its program all the same. From a node, only the error's words tell.
func unrecorded(err error) bool {
	return wire.CodeOf(err) == api.CodeUnavailable && strings.Contains(err.Error(), session.ErrUnrecorded.Error())
}

// plan returns the parameters of a job's session in a workspace of its own.
func (s *Service) plan(l *launch) (p api.RunParams, err error) {
	a := l.Agent
	if len(a.Command) == 0 {
		return p, fmt.Errorf("the agent has no command; give it one with berth agent edit %s -- COMMAND", a.Name)
	} else if i := l.Issue; i != nil && (i.Held || i.AssigneeAgentID == nil || *i.AssigneeAgentID != a.ID) { // since the claim
		return p, errors.New("the issue has just been held, or taken from its agent")
	}
	p = api.RunParams{Command: a.Command, Agent: a.Kind, Headless: a.Headless, Size: api.Size{Cols: 120, Rows: 36}}
	if kind := cmp.Or(a.Kind, filepath.Base(a.Command[0])); l.Issue == nil && kind != api.AgentClaude && kind != api.AgentCodex {
		p.Mode = api.Pipe // its output is the answer to a prompt
	}
	if a.Environment != "" {
		p.Environment, p.Mode, p.Size = a.Environment, api.Pipe, api.Size{}
	}
	if l.Issue != nil {
		p.Env = map[string]string{"BERTH_ISSUE": l.Issue.Identifier}
	}
	if a.Sandbox != nil {
		p.Sandbox = new(*a.Sandbox)
		p.Sandbox.Secrets = slices.Concat(a.Sandbox.Secrets, a.Secrets)
	}
	if l.Project != nil && l.Project.Dir != "" {
		l.source, p.Worktree = l.Project.Dir, inRepository(l.Project.Dir)
	} else {
		l.source = filepath.Join(s.home.Dir, "worktrees", "scratch-"+a.ID) // a sandbox can be given nothing else in the home
		if a.Sandbox != nil || a.Environment != "" {
			l.source += "-sandboxed"
		}
		err = os.MkdirAll(l.source, 0o700)
	}
	p.Cwd = l.source
	return p, err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func inRepository(dir string) bool {
	return exists(filepath.Join(dir, ".git")) || dir != filepath.Dir(dir) && inRepository(filepath.Dir(dir))
}

// prepare gives a run's session its variables, files and task, and records it.
func (s *Service) prepare(_ context.Context, l *session.Launch) error {
	found, ours := s.launches.Load(labelOf(*l.Session))
	if !ours {
		return nil
	}
	job := found.(*launch)
	for _, name := range job.Agent.Secrets {
		value, stored, err := s.secrets.Get(name)
		if err != nil || !stored {
			return cmp.Or(err, fmt.Errorf("there is no secret %q; store it with berth secret set", name))
		}
		l.Env[name] = value
	}
	dir := filepath.Join(l.Dir, kitName)
	seenAt := dir
	if l.Box != nil {
		dir, seenAt = filepath.Join(l.Box.Gate, kitName), filepath.Join(box.GatePath, l.Session.ID, kitName)
	}
	if err := writeKit(dir, job.Job); err != nil {
		return err
	}
	l.Env["BERTH_RUN"], l.Env["BERTH_SKILLS"] = job.Run.ID, filepath.Join(seenAt, skillsPath)
	if l.Session.Agent == api.AgentClaude && exists(dir) { // with --add-dir it would ask whether to trust the folder
		end := slices.Index(append(slices.Clone(l.Argv), "--"), "--")
		l.Argv = slices.Insert(l.Argv, end, "--plugin-dir="+seenAt, "--allowedTools=Read(/"+seenAt+"/**)")
	}

	task := job.task(seenAt)
	if l.Session.Environment != "" {
		l.Remote = session.Remote{Company: job.Run.CompanyID, Variables: append([]string{"BERTH_RUN"}, job.Agent.Secrets...), Input: new(task.Text + job.kitText() + "\n")}
	}
	seat := board.Seat{Session: *l.Session, Source: job.source, Workspace: job.workspace, OutputStart: l.Session.OutputBytes}
	progress, err := s.agents.Progress(*l.Session)
	if l.Session.Agent != "" {
		seat.OutputStart = progress.Said
	}
	if err != nil {
		return err
	}
	seat.Assign = func(tx *store.Tx) (string, error) { return s.mail.Assign(tx, *l.Session, task) }
	return s.board.Seat(job.Job, seat)
}

// A run's kit is a folder outside its workspace, with its agent's skills and instructions.
const kitName, skillsPath, instructionsName = "board", "skills", "INSTRUCTIONS.md"

func writeKit(dir string, j board.Job) error {
	files := map[string]string{}
	if j.Agent.Instructions != "" {
		files[instructionsName] = j.Agent.Instructions
	}
	for _, skill := range j.Skills {
		files[filepath.Join(skillsPath, skill.Slug, "SKILL.md")] = skill.Markdown
		for name, content := range skill.Files {
			files[filepath.Join(skillsPath, skill.Slug, name)] = content
		}
	}
	if len(files) > 0 { // which makes it a plugin of Claude Code
		files[".claude-plugin/plugin.json"] = `{"name": "board"}`
	}
	err := os.RemoveAll(dir)
	for name, content := range files {
		path := filepath.Join(dir, name)
		err = cmp.Or(err, os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600))
	}
	return err
}
