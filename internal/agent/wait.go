package agent

import (
	"context"
	"time"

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
			if last := s.agent(session.ID); last != nil && last.state.Load().Run == session.Run {
				<-last.done
			}
			if p.PromptID != "" {
				if err := s.promptTurn(p, &turn); err != nil || turn.Done {
					return turn, err
				}
			}
			return turn, stopped
		}
		changed := a.changed.Next()
		var recheck <-chan time.Time
		if over, err := a.waited(p, &turn); err != nil || over && turn.Done && p.PromptID != "" {
			return turn, err
		} else if over {
			left := a.reacting()
			if left <= 0 {
				return turn, nil
			}
			recheck = time.After(left)
		}
		select {
		case <-recheck:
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

// reacting returns how much longer the agent may take to show what a person's
// last input did, such as answering a dialog or beginning a turn.
func (a *agent) reacting() time.Duration {
	if a.driver == nil {
		return 0
	}
	screen, err := a.sessions.Screen(a.life, api.ScreenParams{Session: a.id})
	if err != nil || screen.Inputs == a.state.Load().Typed {
		return 0
	}
	return time.Until(screen.LastInput.Add(handsOff))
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
