package agent

import (
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/store"
)

// How far the waking of an agent has come. It starts again when mail is taken.
const (
	wakeNone = iota
	wakeSent // by the agent's own means
	wakeTyped
)

const (
	// How long the agent's own means get to become ready, and then to work.
	wakeReady, wakeWorks = 2 * time.Second, 30 * time.Second
)

// shouldWake reports whether to try the agent's own means. Where those have failed, it types the notice.
func (t *terminal) shouldWake() (bool, error) {
	st := t.state.Load()
	switch waiting := t.mail.Waiting(t.id); {
	case !waiting && st.Wakes != wakeNone:
		return false, t.noteWake(wakeNone)
	case !waiting, !st.Ready, st.Turn, st.Activity == api.Blocked:
		t.unwoken = time.Time{}
	case st.Wakes == wakeNone && (t.unwoken.IsZero() || !t.after(wakeReady, t.unwoken)),
		st.Wakes == wakeNone && !t.view.empty() && time.Since(st.WokenAt) > wakeReady:
		return true, t.noteWake(wakeSent)
	case st.Wakes == wakeNone && t.view.empty(), st.Wakes == wakeSent && t.after(wakeWorks, st.WokenAt):
		return false, t.begin("", Notice)
	}
	return false, nil
}

func (t *terminal) noteWake(stage int) error {
	return t.update(func(_ *store.Tx, st *state) error {
		st.Wakes, st.WokenAt = stage, time.Now()
		return nil
	})
}

// A rest is how the screen was when the last turn had ended.
type rest struct {
	Noted  bool   `json:"noted"`
	Inputs int64  `json:"inputs"`
	Title  string `json:"title"`
}

func (t *terminal) noteRest() error {
	st, now := t.state.Load(), rest{true, t.screen.Inputs, t.screen.Title}
	if st.Turn || !t.view.box || t.view.busy || t.view.aside || st.Rest == now || st.Rest.Noted && st.Rest.Inputs != now.Inputs {
		return nil
	}
	return t.update(func(_ *store.Tx, st *state) error {
		st.Rest = now
		return nil
	})
}

// sameConversation reports whether the agent can be taken to show the
// conversation of its last turn. No hook tells at once when a person opens another.
func (t *terminal) sameConversation(then rest) bool {
	return t.screen.Inputs == then.Inputs || t.view.draft != "" && t.screen.Title == then.Title
}

// wake runs without mu, since it may take a while, and leads to a hook.
func (t *terminal) wake() error {
	t.due = true
	st := t.state.Load()
	s := sleeper{dir: t.folder(st), halted: st.Halted, run: t.runProgram}
	if st.Resumable && t.sameConversation(st.Rest) {
		s.conversation = st.Conversation
	}
	if t.driver.wake(t.life, s) {
		t.unwoken = time.Time{}
		return nil
	}
	if t.unwoken.IsZero() {
		t.unwoken = time.Now()
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.noteWake(wakeNone)
}
