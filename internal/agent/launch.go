package agent

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/internal/session"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

func invalid(format string, args ...any) error {
	return wire.Errorf(wire.CodeInvalidArgument, format, args...)
}

// plan decides what kind of agent a new session is, if any.
func plan(_ context.Context, p api.RunParams, s *api.Session) error {
	kind := cmp.Or(p.Agent, filepath.Base(s.Command[0]))
	if p.Bare {
		kind = api.AgentNone
	}
	driver, known := drivers[kind]
	switch {
	case p.Agent == api.AgentACP, known && p.Headless:
		s.Agent, s.Headless, s.Mode = kind, true, api.Pipe
	case !known && p.Agent != "" && p.Agent != api.AgentNone:
		return invalid("there is no kind of agent %.80q; choose claude, codex, acp or none", p.Agent)
	case known:
		if _, interactive := driver.parse(s.Command); interactive && s.Mode == api.TTY {
			s.Agent = kind
		} else if p.Agent != "" || p.Prompt != "" {
			return invalid("this would not run %s in its terminal interface; give it a terminal with -d, or add --headless", kind)
		}
	}
	switch {
	case s.Agent == "" && p.Headless:
		return invalid("only a known agent can be headless; say which kind %q is with --agent", s.Command[0])
	case s.Agent == "" && p.Prompt != "":
		return invalid("only a known agent takes a prompt, on a terminal or headless; say which kind %q is with --agent, or use berth type", s.Command[0])
	case p.Prompt != "":
		return cmp.Or(api.PromptParams{Text: p.Prompt}.Validate(), checkPrompt(p.Prompt))
	}
	return nil
}

// Anew returns a command that begins a conversation of its own, with no prompt.
// That of any program but a known agent stays whole.
func (*Service) Anew(kind string, argv []string) []string {
	driver, known := drivers[kind]
	if !known {
		return argv
	}
	c, _ := driver.parse(argv)
	driver.forget(&c)
	return c.join()
}

// prepare rewrites an agent's launch, and begins to follow the run.
func (s *Service) prepare(ctx context.Context, l *session.Launch) error {
	if l.Box != nil {
		if err := s.equip(ctx, l); err != nil {
			return err
		}
	}
	if l.Session.Agent == "" {
		return nil
	}
	s.release(l.Session.ID)
	last, err := loadState(s.db, l.Session.ID)
	if err != nil {
		return err
	}
	st := state{Session: l.Session.ID, Run: l.Session.Run + 1, Kind: l.Session.Agent, Bridged: l.Session.Headless, Conversation: last.Conversation}
	if l.Box != nil {
		st.Sandbox, st.Gate = l.Session.SandboxID, l.Box.Gate
		if err := os.MkdirAll(st.Gate, 0o700); err != nil {
			return err
		}
	}
	if st.Bridged {
		st.is(api.ActivityUnknown, starting, sourceProtocol)
		st.Paid, st.Prepaid = last.Paid, last.Paid
		s.bridge(l, st.Conversation)
	} else if err := s.drive(ctx, l, &st, last); err != nil {
		return err
	}
	err = s.db.Write(func(tx *store.Tx) error {
		err := st.save(tx)
		if err == nil && l.Params != nil && l.Params.Prompt != "" {
			_, err = queuePrompt(tx, &st, l.Params.Prompt)
		}
		return err
	})
	if err == nil {
		s.follow(st)
	}
	return err
}

// berth returns the path by which a session runs berth, whatever is upgraded meanwhile.
func (s *Service) berth(l *session.Launch) string {
	if l.Box != nil {
		return box.Berth
	}
	return filepath.Join(s.home.Bin(), "berth")
}

// folder returns where the daemon keeps the files that an agent reads.
func (s *Service) folder(st *state) string { return cmp.Or(st.Gate, s.home.Session(st.Session)) }

// bridge puts berth's bridge between the session and its agent.
func (s *Service) bridge(l *session.Launch, conversation string) {
	bridge := []string{s.berth(l), "bridge", l.Session.Agent}
	if conversation != "" {
		bridge = append(bridge, "--resume", conversation)
	}
	l.Path, l.Argv = bridge[0], slices.Concat(bridge, []string{"--", l.Path}, l.Argv[1:])
}

// drive has the agent's driver rewrite the command line. A restart goes on with the last run's conversation, if it left one.
func (s *Service) drive(ctx context.Context, l *session.Launch, st *state, last state) (err error) {
	driver := drivers[st.Kind]
	c, _ := driver.parse(l.Argv)
	st.is(api.ActivityUnknown, starting, sourceScreen)
	st.Began, st.Program, st.Conversation = time.Now(), append([]string{l.Path}, c.program[1:]...), ""
	place, seenAt := s.placeOf(st.Sandbox), l.Dir
	defer place.close()
	if l.Box != nil {
		seenAt = filepath.Join(box.GatePath, st.Session)
	}
	ctx, cancel := context.WithTimeout(ctx, helperWait)
	defer cancel()
	if last.Resumable && exists(ctx, place, last.Transcript) {
		st.Conversation, st.Transcript, st.Offset, st.Resumable = last.Conversation, last.Transcript, last.Offset, true
		st.Halted = last.Halted || last.Turn
	}
	l.Argv, err = driver.launch(ctx, launch{
		command: c, path: l.Path, cwd: l.Session.Cwd, env: l.Env,
		place: place, dir: s.folder(st), seenAt: seenAt, berth: s.berth(l), resume: st.Conversation,
	})
	return err
}

func (s *Service) discard(_ context.Context, session api.Session, _ bool) error {
	if session.Agent == "" {
		return nil
	}
	s.release(session.ID)
	return s.db.Write(func(tx *store.Tx) error {
		_, err := tx.Exec("DELETE FROM agents WHERE session = ?", session.ID)
		return err
	})
}
