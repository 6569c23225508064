package agent

import (
	"context"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

func (s *Service) wait(ctx context.Context, p api.AgentWaitParams) (turn api.Turn, err error) {
	for {
		a, session, stopped := s.running(p.Session, "berth cannot tell when it is idle, so wait for its prompt with --for")
		if session.ID == "" {
			return turn, stopped
		}
		p.Session, turn.Session = session.ID, session
		if a == nil { // its last turn may have ended just before it did
			if session.Status != api.Running {
				s.release(session.ID)
			}
			if p.PromptID != "" {
				if err := s.promptTurn(p, &turn); err != nil || turn.Done {
					return turn, err
				}
			}
			return turn, stopped
		}
		changed := a.changed.Next()
		if over, err := a.waited(p, &turn); over || err != nil {
			return turn, err
		}
		select {
		case <-changed:
		case <-a.done:
			if s.ctx.Err() != nil {
				return turn, s.ctx.Err()
			}
		case <-ctx.Done():
			return turn, ctx.Err()
		}
	}
}

// waited reports whether a wait is over, and fills in turn.
func (a *agent) waited(p api.AgentWaitParams, turn *api.Turn) (bool, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	st := a.state.Load()
	st.describe(&turn.Session)
	if p.PromptID != "" {
		err := a.promptTurn(p, turn)
		return turn.Done || st.Activity == api.Blocked, err
	}
	open, err := openPrompts(a.db, st)
	if turn.Done = st.Activity == api.Idle && open == 0; turn.Done {
		turn.Answer = st.Final
	}
	return turn.Done || st.Activity == api.Blocked, err
}

// promptTurn fills in turn if a prompt has come as far as was asked.
func (s *Service) promptTurn(p api.AgentWaitParams, turn *api.Turn) error {
	prompt, found, err := selectPrompt(s.db, "WHERE id = ? AND session = ?", p.PromptID, p.Session)
	switch name := turn.Session.Name; {
	case err != nil:
		return err
	case !found:
		return wire.Errorf(api.CodeNotFound, "session %s has no prompt %.80q", name, p.PromptID)
	case prompt.state == finished, prompt.state == received && p.Submitted:
		turn.Done, turn.Answer, turn.Error = true, prompt.end.Answer, prompt.end.Error
	case prompt.state == doubtful:
		return wire.Errorf(api.CodeOutcomeUnknown, "the prompt was typed into %s, which began no turn for it; look at berth screen %[1]s before you send it again", name)
	case prompt.run != turn.Session.Run:
		return wire.Errorf(api.CodeSessionEnded, "session %s was restarted before it had answered the prompt", name)
	}
	return nil
}
