package bridge

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/bell"
	"github.com/berth/berth/internal/clip"
)

// An input is a prompt or a message.
type input struct {
	api.Input
	mail bool
	// key names it to the agent. It is a UUID, new for each attempt, because an agent may skip one that it has seen.
	key string
}

// A question is a permission request, and what to do with its answer.
type question struct {
	api.Question
	key    string // the driver's name for it
	answer func(choice string)
}

// A talk is the state of the conversation, whatever its protocol. Drivers tell
// it what happens, and it reports and prints that. No method waits for the
// daemon or the agent, and all are safe for concurrent use.
type talk struct {
	daemon  *daemon
	out     *transcript
	changed bell.Bell

	mu           sync.Mutex
	open         bool       // the agent takes input
	steers       bool       // it takes mail during a turn
	closing      bool       // it gets no more input
	turn         bool       // it is in a turn
	pending      []input    // taken for it, with no receipt yet
	questions    []question // the first is the one that is asked
	conversation string
	news         api.Report // what the change under way will report
	told         api.Report // the activity that was last reported
}

// States of a talk, for is and until.
func opened(t *talk) bool      { return t.open }
func blocked(t *talk) bool     { return len(t.questions) > 0 }
func idle(t *talk) bool        { return t.open && !t.turn && len(t.pending) == 0 && !blocked(t) }
func finished(t *talk) bool    { return t.closing && idle(t) }
func takesPrompt(t *talk) bool { return !t.closing && idle(t) }

// Mail waits for a prompt's receipt, or the agent might join the two into one message from its user.
func takesMail(t *talk) bool {
	prompting := slices.ContainsFunc(t.pending, func(in input) bool { return !in.mail })
	return !t.closing && (idle(t) || t.steers && !blocked(t) && !prompting)
}

func (t *talk) is(state func(*talk) bool) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return state(t)
}

func (t *talk) until(ctx context.Context, state func(*talk) bool) error {
	return t.changed.Until(ctx, func() (bool, error) { return t.is(state), ctx.Err() })
}

// set makes a change, and reports its news with the activity that results.
func (t *talk) set(change func()) {
	defer t.changed.Ring()
	t.mu.Lock()
	defer t.mu.Unlock()
	change()
	var now api.Report
	switch {
	case blocked(t):
		asked := t.questions[0].Question
		now = api.Report{Activity: api.Blocked, Reason: summary(asked.Text), Question: &asked}
	case idle(t):
		now.Activity = api.Idle
	case t.open:
		now.Activity = api.Working
	}
	if now.Activity != t.told.Activity || now.Question != nil && now.Question.ID != t.told.Question.ID {
		t.told, t.news.Activity, t.news.Reason, t.news.Question = now, now.Activity, now.Reason, now.Question
		if now.Question != nil {
			t.out.question(*now.Question)
		}
	}
	t.daemon.report(t.news)
	t.news = api.Report{}
}

// ready says that the agent takes input, and whether it does so during a turn.
func (t *talk) ready(steers bool) { t.set(func() { t.open, t.steers = true, steers }) }

// resumable names the conversation, once the agent has something to resume.
func (t *talk) resumable(id string) {
	t.set(func() {
		if id != "" && id != t.conversation {
			t.conversation, t.news.Conversation = id, id
		}
	})
}

// take makes inputs pending if the talk is in the state for them.
func (t *talk) take(inputs []input, state func(*talk) bool) (ok bool) {
	t.set(func() {
		if ok = state(t); ok {
			t.pending = append(t.pending, inputs...)
		} else {
			t.news.Returned = ids(inputs)
		}
	})
	return ok
}

// handed says that the first n inputs were written to the agent, and that the
// rest certainly did not reach it.
func (t *talk) handed(inputs []input, n int) {
	t.set(func() {
		t.news.Accepted, t.news.Returned = ids(inputs[:n]), ids(inputs[n:])
		t.pending = slices.DeleteFunc(t.pending, func(in input) bool { return slices.Contains(inputs[n:], in) })
	})
}

// received takes the protocol's receipt for inputs.
func (t *talk) received(keys ...string) {
	t.settle(keys, func(in input) {
		t.news.Received = append(t.news.Received, in.ID)
		role := "user"
		if in.mail {
			role = "mail"
		}
		t.record(role, in.Text)
	})
}

// abandoned says that no receipt will come for inputs. Mail becomes uncertain.
// A prompt's turn fails, so that nobody waits for it.
func (t *talk) abandoned(why string, keys ...string) {
	t.settle(keys, func(in input) {
		if !in.mail {
			t.news.Received, t.news.TurnEnd = append(t.news.Received, in.ID), &api.TurnEnd{Error: why}
		} else {
			t.news.Doubted = append(t.news.Doubted, in.ID)
		}
		t.out.failure("no receipt for " + in.ID + ": " + why)
	})
}

func (t *talk) settle(keys []string, each func(input)) {
	t.set(func() {
		t.pending = slices.DeleteFunc(t.pending, func(in input) bool {
			settled := slices.Contains(keys, in.key)
			if settled {
				each(in)
			}
			return settled
		})
	})
}

// began says that a turn is under way.
func (t *talk) began() { t.set(func() { t.turn = true }) }

// said takes text from the agent itself, not from a subagent.
func (t *talk) said(text string) { t.set(func() { t.record("assistant", text) }) }

func (t *talk) record(role, text string) {
	if strings.TrimSpace(text) != "" {
		t.news.Said = append(t.news.Said, api.Entry{Role: role, Text: clip.Marked(text, maxText), Time: time.Now()})
		t.out.line(role, text)
	}
}

// spent tells all that the agent has used since it started.
func (t *talk) spent(total api.Usage) { t.set(func() { t.news.Usage = &total }) }

// ended ends a turn, with its final text or why it failed.
func (t *talk) ended(answer, failure string) {
	t.set(func() {
		t.turn, t.news.TurnEnd = false, &api.TurnEnd{Answer: clip.Marked(answer, maxText), Error: clip.Marked(failure, maxQuestion)}
		if failure != "" {
			t.out.failure(failure)
		}
	})
}

// ask queues a permission request. answer gets the id of one of the choices,
// unless the request is withdrawn first.
func (t *talk) ask(key, text string, choices []api.Choice, answer func(choice string)) {
	q := question{api.Question{ID: rand.Text(), Text: clip.Marked(text, maxQuestion), Choices: choices}, key, answer}
	t.set(func() { t.questions = append(t.questions, q) })
}

// withdrawn drops a request that the agent no longer waits on.
func (t *talk) withdrawn(key string) {
	t.set(func() { t.questions = slices.DeleteFunc(t.questions, func(q question) bool { return q.key == key }) })
}

// answered passes an answer on, unless its question has gone.
func (t *talk) answered(a api.Answer) {
	var q question
	t.set(func() {
		if blocked(t) && t.questions[0].ID == a.QuestionID {
			q, t.questions = t.questions[0], t.questions[1:]
			t.out.line("answer", a.ChoiceID)
		}
	})
	if q.answer != nil {
		q.answer(a.ChoiceID)
	}
}

// The choices for agents that name none themselves.
var (
	allow  = api.Choice{ID: "allow", Label: "Allow", Kind: "allow_once"}
	always = api.Choice{ID: "always", Label: "Allow for this session", Kind: "allow_always"}
	deny   = api.Choice{ID: "deny", Label: "Deny", Kind: "reject_once"}
)

func ids(inputs []input) (ids []string) {
	for _, in := range inputs {
		ids = append(ids, in.ID)
	}
	return ids
}

func keys(inputs []input) (keys []string) {
	for _, in := range inputs {
		keys = append(keys, in.key)
	}
	return keys
}
