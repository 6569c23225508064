package agent

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/clip"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

// bridged returns the agent whose bridge is calling.
func (s *Service) bridged(ctx context.Context) (*agent, error) {
	a, err := s.caller(ctx)
	if err == nil && !a.state.Load().Bridged {
		return nil, wire.Errorf(api.CodeConflict, "this session's agent has no bridge")
	}
	return a, err
}

func (s *Service) fetch(ctx context.Context, p api.FetchParams) (work api.Work, err error) {
	a, err := s.bridged(ctx)
	if err != nil {
		return work, err
	}
	release, err := a.fetching.Lock(ctx, struct{}{}) // a cancelled fetch may not have noticed yet
	if err != nil {
		return work, err
	}
	defer release()
	if err := ctx.Err(); err != nil { // then the work that is out may be a later fetch's
		return work, err
	}
	if err := a.takeBack(); err != nil {
		return work, err
	}
	for {
		changed, mail := a.changed.Next(), s.mail.Changed(a.id)
		if work, err = a.nextWork(p, dispatch.From(ctx).Op); err != nil || work.Answer != nil || work.Prompt != nil || len(work.Mail) > 0 {
			return work, err
		}
		select {
		case <-changed:
		case <-mail:
		case <-ctx.Done():
			return work, ctx.Err()
		}
	}
}

// takeBack undoes the fetches whose work never reached the bridge, which would have reported it by now.
func (a *agent) takeBack() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	p, found, err := oldestPrompt(a.db, a.state.Load(), sending)
	if found {
		err = a.update(func(tx *store.Tx, st *state) error { return movePrompts(tx, st, queued, p.id) })
	}
	return errors.Join(err, a.settleMail(a.id, a.mail.Returned, dispatching))
}

func (a *agent) nextWork(p api.FetchParams, op *dispatch.Op) (work api.Work, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	st := a.state.Load()
	if work.Answer = st.Answer; work.Answer != nil {
		return work, nil
	}
	next, found, err := oldestPrompt(a.db, st, queued)
	if found && p.Prompts {
		work.Prompt = &api.Input{ID: next.id, Text: next.text}
		return work, a.update(func(tx *store.Tx, st *state) error {
			return errors.Join(movePrompts(tx, st, sending, next.id), op.Finish(tx, work))
		})
	}
	if err == nil && p.Mail {
		work.Mail, err = a.mail.Take(a.id, op.Key(), 0)
	}
	return work, err
}

func (s *Service) report(ctx context.Context, r api.Report) (api.Empty, error) {
	a, err := s.bridged(ctx)
	if err != nil {
		return api.Empty{}, err
	}
	if err := bound(&r); err != nil {
		return api.Empty{}, err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	if r.Seq <= a.state.Load().Seq {
		return api.Empty{}, nil
	}
	// Mail hears first: its steps can be repeated, and a committed report is not.
	if err := a.reportMail(r); err != nil {
		return api.Empty{}, err
	}
	return api.Empty{}, a.update(func(tx *store.Tx, st *state) error {
		st.Seq = r.Seq
		if r.Conversation != "" && r.Conversation != st.Conversation {
			st.Conversation, st.Prepaid = r.Conversation, 0
		}
		if r.Usage != nil {
			if st.Usage, st.Paid = *r.Usage, r.Usage.CostUSD; st.Paid < st.Prepaid { // it has counted afresh
				st.Prepaid = 0
			}
			st.Usage.CostUSD -= st.Prepaid
		}
		err := errors.Join(movePrompts(tx, st, accepted, r.Accepted...), movePrompts(tx, st, received, r.Received...),
			movePrompts(tx, st, queued, r.Returned...), addHistory(tx, a.id, r.Said...))
		if err == nil && r.TurnEnd != nil {
			err = endTurn(tx, st, *r.TurnEnd)
		}
		answered := st.Answer != nil && r.Question != nil && r.Question.ID == st.Answer.QuestionID
		if r.Activity != "" && !answered {
			st.is(r.Activity, r.Reason, sourceProtocol)
			st.Question, st.Answer = r.Question, nil
		}
		return err
	})
}

// Limits on what is kept of a report or a hook: bytes of a short text and of a question, and its choices.
const maxLabel, maxQuestion, maxChoices = 1 << 10, 16 << 10, 32

// maxReported bounds each list in a report, all of which is stored in one transaction.
const maxReported = 1000

// bound cuts a report down to size. One from a sandbox may say anything, and
// its activity goes into every list of sessions.
func bound(r *api.Report) error {
	if !slices.Contains([]api.Activity{"", api.Working, api.Idle, api.Blocked, api.ActivityUnknown}, r.Activity) {
		return invalid("there is no activity %.80q", r.Activity)
	}
	if max(len(r.Said), len(r.Accepted), len(r.Received), len(r.Returned), len(r.Doubted)) > maxReported {
		return invalid("a list in a report has at most %d items; send more in the next", maxReported)
	}
	r.Reason, r.Conversation = clip.Text(r.Reason, maxLabel), clip.Text(r.Conversation, maxLabel)
	for i := range r.Said {
		r.Said[i].Role = clip.Text(r.Said[i].Role, 16)
	}
	if end := r.TurnEnd; end != nil {
		end.Answer, end.Error = clip.Text(end.Answer, maxEntry), clip.Text(end.Error, maxEntry)
	}
	if q := r.Question; q != nil {
		q.ID, q.Text, q.Choices = clip.Text(q.ID, maxLabel), clip.Text(q.Text, maxQuestion), q.Choices[:min(len(q.Choices), maxChoices)]
		for i, c := range q.Choices {
			q.Choices[i] = api.Choice{ID: clip.Text(c.ID, maxLabel), Label: clip.Text(c.Label, maxLabel), Kind: clip.Text(c.Kind, maxLabel)}
		}
	}
	return nil
}

func (a *agent) reportMail(r api.Report) (err error) {
	among := func(settle func(string, []string) error, ids []string) {
		if err == nil && len(ids) > 0 {
			err = a.settleMail(a.id, settle, func(m api.Message) bool { return slices.Contains(ids, m.ID) })
		}
	}
	among(a.mail.Accepted, r.Accepted)
	among(a.mail.Received, r.Received)
	among(a.mail.Returned, r.Returned)
	among(a.mail.Doubted, r.Doubted)
	if err == nil && (r.TurnEnd != nil || r.Activity == api.Idle && len(r.Doubted) > 0) {
		err = a.mail.Idle(a.id)
	}
	return err
}

func (s *Service) answer(ctx context.Context, p api.AnswerParams) (api.Empty, error) {
	a, session, err := s.running(p.Session, "answer it with berth type or berth keys")
	if err != nil {
		return api.Empty{}, err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	return api.Empty{}, a.update(func(tx *store.Tx, st *state) error {
		if !st.Bridged {
			return wire.Errorf(api.CodeConflict, "%s asks on its terminal; answer there, with berth attach or berth keys", session.Name)
		} else if st.Question == nil {
			return wire.Errorf(api.CodeConflict, "%s has no question to answer", session.Name)
		} else if p.QuestionID != "" && p.QuestionID != st.Question.ID {
			return wire.Errorf(api.CodeConflict, "%s has gone on to another question; read that one, and answer again", session.Name)
		}
		choice, err := choose(st.Question.Choices, p.Choice)
		if err != nil {
			return err
		}
		st.Answer = &api.Answer{QuestionID: st.Question.ID, ChoiceID: choice.ID}
		st.is(api.Working, "answered", sourceProtocol)
		return dispatch.From(ctx).Op.Finish(tx, api.Empty{})
	})
}

// choose finds the choice that a person means. A plain allow or deny is never for always.
func choose(choices []api.Choice, word string) (api.Choice, error) {
	kind := map[string]string{"allow": "allow_once", "deny": "reject_once"}[strings.ToLower(word)]
	for _, means := range []func(int, api.Choice) bool{
		func(_ int, c api.Choice) bool { return c.ID == word },
		func(i int, _ api.Choice) bool { return strconv.Itoa(i+1) == word },
		func(_ int, c api.Choice) bool { return kind != "" && c.Kind == kind },
		func(_ int, c api.Choice) bool { return strings.EqualFold(c.Label, word) || c.Kind == word },
	} {
		for i, c := range choices {
			if means(i, c) {
				return c, nil
			}
		}
	}
	var ids []string
	for _, c := range choices {
		ids = append(ids, c.ID)
	}
	return api.Choice{}, invalid("%.80q is not one of the choices: %s", word, strings.Join(ids, ", "))
}
