package session

import (
	"cmp"
	"context"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/environ"
	"github.com/berth/berth/internal/home"
)

const (
	agentVariable      = "SSH_AUTH_SOCK"
	supervisorVariable = "MAKAIO_SUPERVISOR_SESSION_ID"
)

type environment map[string]string

func (e environment) list() [][]byte { return environ.List[[]byte](e) }

// environment builds a session's variables. Later layers win: what it
// inherits, its terminal, the configuration, its explicit variables, and those
// by which it finds berth.
func (s *Service) environment(r *row, inherited [][]byte, configured map[string]string) environment {
	env := environ.Map(inherited)
	if r.Mode == api.TTY {
		// These describe the caller's terminal, which is not the session's.
		for _, name := range []string{"TMUX", "TMUX_PANE", "STY", "TERMCAP", "COLUMNS", "LINES", "TERM_PROGRAM", "TERM_PROGRAM_VERSION"} {
			delete(env, name)
		}
		env["TERM"] = "xterm-256color"
	}
	delete(env, supervisorVariable)
	// BERTH_HOME also moves config.toml, so it is set only where it is needed.
	if found, _ := home.Find(func(name string) string { return env[name] }); found.Dir != s.home.Dir || env["BERTH_HOME"] != "" {
		env["BERTH_HOME"] = s.home.Dir
	}
	maps.Copy(env, configured)
	maps.Copy(env, r.env)

	env["BERTH_SESSION"] = r.ID
	if r.ClientID != "" {
		env[supervisorVariable] = r.ID
	}
	if path := cmp.Or(env["PATH"], environ.DefaultPath); !slices.Contains(filepath.SplitList(path), s.home.Bin()) {
		env["PATH"] = s.home.Bin() + ":" + path
	}
	return env
}

// LoginEnv returns the variables for a command that the daemon runs for the
// user: a piped session's, without those that would make it one.
func (s *Service) LoginEnv(ctx context.Context, configured map[string]string) (map[string]string, error) {
	login, err := s.login.get(ctx)
	if err != nil {
		return nil, err
	}
	env := s.environment(&row{}, login.Env, configured)
	delete(env, "BERTH_SESSION")
	return env, nil
}

func isSocket(path string) bool {
	if path == "" {
		return false
	}
	info, err := os.Stat(path)
	return err == nil && info.Mode().Type() == fs.ModeSocket
}
