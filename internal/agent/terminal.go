package agent

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/nap"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

const (
	// While something is under way, the screen and the transcript are read at
	// a steady pace, and at a brisk one for a moment after a hook or a prompt.
	// At other times only output, a hook, a prompt or mail leads to a look.
	steady, brisk, moment = 250 * time.Millisecond, 40 * time.Millisecond, time.Second

	// A screen is believed once it has been the same for calm, and at first for longer.
	calm, firstCalm = 200 * time.Millisecond, 400 * time.Millisecond
	// A turn that shows no life for this long is over, though the transcript does not say so.
	lifeless = 2 * time.Second
	// Mail of which there is no trace for this long is in doubt.
	traceless = 15 * time.Second
)

// Reasons for an activity that more than one place gives.
const starting, inTurn = "starting", "in a turn"

// A terminal is the goroutine that looks after an agent in its terminal interface.
type terminal struct {
	*agent
	screen api.Screen
	view   view
	// When the view, the output and the state last changed.
	viewAt, outputAt, stateAt time.Time
	seen                      *state

	due      bool                 // something will fall due without any news
	pasted   bool                 // the last paste certainly went in, which a new daemon cannot know
	unwoken  time.Time            // since when only typing could wake the agent
	unproven map[string]time.Time // since when each message has lacked a trace
}

func (a *agent) watchTerminal() {
	t := terminal{agent: a}
	for hurry := time.Now(); a.life.Err() == nil; {
		poked, mail := a.poked.Next(), a.mail.Changed(a.id)
		err := t.step()
		if code := wire.CodeOf(err); a.life.Err() == nil && code != api.CodeSessionEnded && code != api.CodeNotFound {
			a.warn(err)
		}
		pace := steady
		if err != nil {
			pace, t.due = 4*steady, true
		} else if time.Since(hurry) < moment {
			pace, t.due = brisk, true
		}
		ctx, cancel := context.WithCancel(a.life)
		news := make(chan struct{})
		go func(due bool, offset int64) {
			defer close(news)
			if nap.For(ctx, pace) && !due {
				_, _ = a.sessions.AwaitOutput(ctx, a.id, offset) // the next step finds what is wrong
			}
		}(t.due, t.screen.Offset)
		select {
		case <-poked:
			hurry = time.Now()
		case <-mail:
		case <-news:
		}
		cancel()
		<-news
	}
}

// step looks at the agent, and does what is due.
func (t *terminal) step() error {
	screen, err := t.sessions.Screen(t.life, api.ScreenParams{Session: t.id, ANSI: true})
	if err != nil {
		return err
	}
	now, view := time.Now(), t.driver.look(screen, t.state.Load().Listed)
	if screen.Offset != t.screen.Offset {
		t.outputAt = now
	}
	if view != t.view || t.viewAt.IsZero() {
		t.viewAt = now
	}
	t.screen, t.view, t.due = screen, view, false

	t.mu.Lock()
	wake, err := t.advance()
	t.mu.Unlock()
	if wake {
		err = t.wake()
	}
	return err
}

// advance is the part of a step that holds mu. It reports whether to wake the agent.
func (t *terminal) advance() (wake bool, err error) {
	if err := t.catchUp(); err != nil {
		return false, err
	}
	if st := t.state.Load(); st != t.seen {
		t.seen, t.stateAt = st, time.Now()
	}
	if err := errors.Join(t.endLifelessTurn(), t.doubtMail(), t.noteRest(), t.submit()); err != nil {
		return false, err
	}
	next, waiting, err := oldestPrompt(t.db, t.state.Load(), queued)
	if err == nil {
		err = t.judge(waiting)
	}
	switch st := t.state.Load(); {
	case err != nil, st.Typing != nil:
		return false, err
	case waiting && t.view.draft == "":
		return false, t.begin(next.id, next.text)
	}
	return t.shouldWake()
}

// after reports whether d has passed since a time. If not, it will be looked at again.
func (t *terminal) after(d time.Duration, since time.Time) bool {
	passed := time.Since(since) >= d
	t.due = t.due || !passed
	return passed
}

// judge stores the activity, if it has changed.
func (t *terminal) judge(promptWaits bool) error {
	st, v := *t.state.Load(), t.view
	before := st.ActivityChange
	settled := t.after(calm, t.viewAt)
	ready := st.Ready || !v.dialog && (v.box || st.PID != 0) && t.after(max(firstCalm, v.loading), t.viewAt)
	switch {
	case !v.box && st.Asking != "" && (v.dialog || settled):
		st.is(api.Blocked, st.Asking, sourceHook)
	case v.dialog && settled:
		st.is(api.Blocked, "shows a dialog", sourceScreen)
	case v.dialog:
	case st.Turn && st.PID != 0:
		st.is(api.Working, inTurn, sourceHook)
	case st.Turn:
		st.is(api.Working, inTurn, sourceScreen)
	case !ready:
		st.is(api.ActivityUnknown, starting, sourceScreen)
	case !settled && (v.busy || v.aside || !v.box || before.Activity != api.Working):
	case v.busy, v.aside:
		st.is(api.Working, "shows that it is busy", sourceScreen)
	case v.box && promptWaits && v.draft != "" && st.Typing == nil:
		st.is(api.Idle, "a prompt waits for a draft to be sent or cleared", sourceScreen)
	case v.box && st.Failure != "":
		st.is(api.Idle, "its turn did not finish: "+st.Failure, sourceScreen)
	case v.box:
		st.is(api.Idle, "ready for a prompt", sourceScreen)
	default:
		st.is(api.ActivityUnknown, "shows no box for a prompt", sourceScreen)
	}
	t.due = t.due || st.Turn && st.Activity != api.Blocked
	if st.ActivityChange == before && ready == st.Ready {
		return nil
	}
	return t.update(func(_ *store.Tx, next *state) error {
		if next.ActivityChange, next.Ready = st.ActivityChange, ready; before.Activity == api.Blocked && v.box {
			next.Asking = ""
		}
		return nil
	})
}

// endLifelessTurn covers the ends that leave no record, such as Claude Code's
// when it is interrupted before its first word.
func (t *terminal) endLifelessTurn() error {
	st := t.state.Load()
	if !st.Turn || !t.view.box || t.view.busy || t.view.aside || !t.after(lifeless, t.viewAt) || !t.after(lifeless, t.stateAt) || !t.after(lifeless/4, t.outputAt) {
		return nil
	}
	failure := interrupted
	if st.Finished || st.Transcript == "" {
		failure = ""
	}
	if err := t.mail.Idle(t.id); err != nil {
		return err
	}
	return t.update(func(tx *store.Tx, st *state) error { return st.finish(tx, failure) })
}

// doubtMail gives up on mail that a hook took and did not confirm, or that is not in the transcript after the turn.
func (t *terminal) doubtMail() error {
	earlier, inTurn := t.unproven, t.state.Load().Turn
	t.unproven = map[string]time.Time{}
	doubt := func(session string, ids []string) error {
		if err := t.mail.Doubted(session, ids); err != nil || inTurn || len(ids) == 0 {
			return err
		}
		return t.mail.Idle(session) // its turn ended before the doubt, so the senders have yet to hear
	}
	return t.settleMail(t.id, doubt, func(m api.Message) bool {
		if !dispatching(m) && (inTurn || m.Receipt != api.ReceiptQueued) {
			return false
		}
		t.unproven[m.ID] = cmp.Or(earlier[m.ID], time.Now())
		return t.after(traceless, t.unproven[m.ID])
	})
}
