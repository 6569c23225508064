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
	case !waiting, st.Activity != api.Idle:
		t.unwoken = time.Time{}
	case st.Wakes == wakeNone && (t.unwoken.IsZero() || !t.after(wakeReady, t.unwoken)):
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

// wake runs without mu, since it may take a while, and leads to a hook.
func (t *terminal) wake() error {
	t.due = true
	s := sleeper{dir: t.home.Session(t.id), run: t.runProgram}
	if st := t.state.Load(); st.Resumable {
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
