package agent

import (
	"context"
	"slices"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/clip"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/store"
)

// hookBudget is the bytes of mail that one hook passes on. Claude Code cuts a
// hook's text at 10,000 characters, and Codex at about 2,500 tokens.
const hookBudget = 8000

const maxPath = 4096

func (s *Service) hook(ctx context.Context, p api.HookParams) (result api.HookResult, err error) {
	a, err := s.caller(ctx)
	if err != nil || a.driver == nil {
		return result, err
	}
	p.Conversation, p.Transcript = clip.Text(p.Conversation, maxLabel), clip.Text(p.Transcript, maxPath)
	defer a.poked.Ring()
	a.mu.Lock()
	defer a.mu.Unlock()
	if p.Event == OnToolsListed {
		return result, a.update(func(_ *store.Tx, st *state) error {
			st.Listed = true
			return nil
		})
	}
	if err := a.catchUp(); err != nil || !a.owns(ctx, p) {
		return result, err
	}
	if a.driver.carriesMail(p.Event) && ctx.Err() == nil {
		// A turn that answers a prompt is let end, so that its final text is that answer.
		open, err := openPrompts(s.db, a.state.Load())
		if err == nil && (p.Event != onStop || open == 0) {
			result.Mail, err = s.mail.Take(a.id, dispatch.From(ctx).Op.Key(), hookBudget)
		}
		if err != nil {
			return result, err
		}
	}
	notice := p.Event == onPrompt && strings.Contains(p.Prompt, Notice) &&
		(strings.TrimSpace(p.Prompt) == Notice || strings.HasPrefix(p.Prompt, "<task-notification>"))
	result.Drop = notice && len(result.Mail) == 0 && !s.mail.Waiting(a.id)

	return result, a.update(func(tx *store.Tx, st *state) error {
		if p.Conversation != st.Conversation {
			st.Conversation, st.Offset, st.Resumable, a.read = p.Conversation, 0, false, 0
		}
		st.PID, st.Transcript = p.PID, p.Transcript
		if st.Asking = ""; p.Event == onPermission {
			st.Asking = "asks permission for " + clip.Text(p.Tool, 100)
		}
		if p.Event != onStart && !result.Drop {
			st.Turn = true
		}
		if len(result.Mail) > 0 || result.Drop {
			st.Wakes = 0
		}
		if notice && st.Typing != nil && st.Typing.Prompt == "" {
			st.Typing = nil
		}
		if st.Turn && st.Activity != api.Blocked {
			st.is(api.Working, inTurn, sourceHook)
		}
		return dispatch.From(ctx).Op.Finish(tx, result)
	})
}

// owns reports whether a hook is from the session's agent and the conversation
// that it shows, and not from an agent that it started, or a side conversation.
func (a *agent) owns(ctx context.Context, p api.HookParams) bool {
	st := a.state.Load()
	switch {
	case st.PID == 0:
		return true
	case st.PID != p.PID && a.place.alive(ctx, st.PID):
		return false
	case p.Conversation == st.Conversation, p.Source == "clear":
		return true
	}
	return !st.Turn && (p.Event == onStart || p.Event == onPrompt)
}

func (s *Service) hookDone(ctx context.Context, p api.HookDoneParams) (api.Empty, error) {
	a, err := s.caller(ctx)
	if err != nil {
		return api.Empty{}, err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	return api.Empty{}, s.settleMail(a.id, s.mail.Accepted, func(m api.Message) bool { return slices.Contains(p.IDs, m.ID) })
}
