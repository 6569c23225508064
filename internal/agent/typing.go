package agent

import (
	"context"
	"strings"
	"time"
	"unicode"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/clip"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

const (
	// A person gets this long after a key before berth types.
	handsOff = time.Second
	// Enter follows a paste after a pause, and is pressed again while the text stays in the box.
	beforeEnter, beforeRetry, maxEnters = 150 * time.Millisecond, time.Second, 4
	// An agent that has run no hook this long after Enter has none.
	hookless = 8 * time.Second
	// Text that has left the box and begun no turn is given up on after this long.
	vanished = 15 * time.Second
)

// A typing is text on its way through an agent's box. It is stored before each
// keystroke, and each is made only if the session's count of inputs is what was
// seen. So a new daemon can tell what has been typed, and by whom.
type typing struct {
	Prompt string    `json:"prompt,omitempty"` // its id; none for the notice
	Start  string    `json:"start"`            // of the text, squeezed
	At     time.Time `json:"at"`
	Inputs int64     `json:"inputs"` // before the paste
	Enters int64     `json:"enters"`
	Shared bool      `json:"shared,omitempty"` // a person has typed while it was in the box
}

// became reports whether a prompt in the transcript is this text. Agents change
// what is pasted, so one that only berth can have submitted need not match.
func (t *typing) became(prompt string) bool {
	return t.Enters > 0 && !t.Shared && prompt != Notice || strings.Contains(squeeze(prompt), t.Start)
}

// pasteable returns text without what an agent would take for keys.
func pasteable(text string) string {
	text = strings.Map(func(r rune) rune {
		if unicode.IsControl(r) && !strings.ContainsRune("\t\r\n", r) {
			return -1
		}
		return r
	}, text)
	// Enter would take a completion of the last word, or continue a line that ends in a backslash.
	if last := text[strings.LastIndexAny(text, " \t\n")+1:]; hasAnyPrefix(last, "@", "$", "?") || strings.HasSuffix(last, `\`) {
		text += " "
	}
	return text
}

// isCommand reports whether text is for the interface itself, and so may begin no turn. A path is not.
func isCommand(text string) bool {
	word, _, _ := strings.Cut(text, " ")
	return strings.HasPrefix(word, "!") || strings.LastIndexByte(word, '/') == 0
}

// mayType reports whether the agent is ready, with no dialog, no draft and nobody at the keys.
func (t *terminal) mayType() bool {
	st := t.state.Load()
	return st.Ready && (st.Activity == api.Idle || t.view.aside) && !st.Turn && !t.view.busy && t.view.empty() && t.screen.BracketedPaste &&
		t.after(calm, t.viewAt) && (t.screen.Inputs == st.Typed || t.after(handsOff, t.screen.LastInput))
}

// begin pastes a prompt, or the notice, if that is safe now.
func (t *terminal) begin(prompt, text string) error {
	if !t.mayType() {
		return nil
	}
	err := t.update(func(tx *store.Tx, st *state) error {
		st.Typing = &typing{Prompt: prompt, Start: clip.Text(squeeze(text), 48), At: time.Now().Truncate(time.Millisecond), Inputs: t.screen.Inputs}
		if st.Typed = t.screen.Inputs + 1; prompt == "" {
			st.Wakes = wakeTyped
		}
		return movePrompts(tx, st, sending, prompt)
	})
	if err != nil {
		return err
	}
	refused, err := t.send(api.TypeParams{Text: pasteable(text)})
	t.pasted = !refused && err == nil
	if refused {
		return t.endTyping(queued)
	}
	return err
}

// send types into the screen that was last looked at, or reports that someone else has typed since.
func (t *terminal) send(p api.TypeParams) (refused bool, err error) {
	defer t.poked.Ring()
	ctx, cancel := context.WithTimeout(t.life, helperWait)
	defer cancel()
	p.Session, p.IfInputs = t.id, &t.screen.Inputs
	if _, err = t.sessions.Type(ctx, p); wire.CodeOf(err) == api.CodeConflict {
		return true, nil
	}
	return false, err
}

// submit takes pasted text one step further. The transcript ends this, when it has the text.
func (t *terminal) submit() error {
	st := t.state.Load()
	now := st.Typing
	if now == nil {
		return nil
	}
	text := Notice
	if p, found, err := selectPrompt(t.db, "WHERE id = ?", now.Prompt); err != nil {
		return err
	} else if found {
		text = p.text
	}
	untouched := t.screen.Inputs <= now.Inputs+1+now.Enters
	switch {
	case t.screen.Inputs == now.Inputs: // the last daemon died before it pasted
		if t.after(beforeRetry, now.At) {
			return t.endTyping(queued)
		}
	case st.Turn: // Enter might land in a dialog
	case st.PID == 0 && now.Enters > 0 && !isCommand(text) && t.view.empty() && t.after(hookless, t.screen.LastInput):
		return t.endTyping(received) // the screen is all there is
	case !untouched && t.view.draft != "": // it is a person's to send or to clear
		if !now.Shared {
			return t.update(func(_ *store.Tx, st *state) error {
				st.Typing = new(*now)
				st.Typing.Shared = true
				return nil
			})
		}
	case now.Enters > 0 && isCommand(text) && t.view.unknown == firstWord(text):
		if t.after(beforeRetry, t.screen.LastInput) {
			return t.giveUp(untouched, "the agent has no command "+t.view.unknown+"; to send this as text, begin it with another word")
		}
	case (t.view.holds(text) || t.pasted && t.view.draft != "") && now.Enters < maxEnters:
		if now.Enters == 0 && t.after(beforeEnter, t.screen.LastInput) || t.after(beforeRetry*time.Duration(max(now.Enters, 1)), t.screen.LastInput) {
			return t.pressEnter(*now)
		}
	case t.view.busy:
	case isCommand(text) && now.Enters > 0 && t.view.draft == "":
		if t.after(lifeless, t.viewAt) {
			return t.endTyping(finished)
		}
	case !untouched && t.view.empty() && t.after(2*lifeless, t.viewAt), t.after(vanished, t.screen.LastInput):
		return t.giveUp(untouched, "")
	}
	return nil
}

// giveUp ends the typing: as a failure if one is known, and otherwise in doubt.
// Text that is left in the box would hold up later prompts, so it is cleared if it is only berth's.
func (t *terminal) giveUp(untouched bool, failure string) error {
	t.due = true
	left := untouched && t.view.box && t.view.draft != ""
	err := t.update(func(tx *store.Tx, st *state) error {
		prompt := st.Typing.Prompt
		if st.Typing = nil; left {
			st.Typed = t.screen.Inputs + 1
		}
		if failure == "" {
			return movePrompts(tx, st, doubtful, prompt)
		}
		if err := movePrompts(tx, st, received, prompt); err != nil {
			return err
		}
		return endTurn(tx, st, api.TurnEnd{Error: failure})
	})
	if err != nil || !left {
		return err
	}
	defer t.poked.Ring()
	ctx, cancel := context.WithTimeout(t.life, helperWait)
	defer cancel()
	// A key cannot be made to depend on the count of inputs, so that is read again at the last moment.
	screen, err := t.sessions.Screen(ctx, api.ScreenParams{Session: t.id})
	if err == nil && screen.Inputs == t.screen.Inputs {
		_, err = t.sessions.Keys(ctx, api.KeysParams{Session: t.id, Keys: []string{"C-c"}})
	}
	return err
}

func (t *terminal) pressEnter(next typing) error {
	next.Enters++
	err := t.update(func(tx *store.Tx, st *state) error {
		st.Typing, st.Typed = &next, t.screen.Inputs+1
		return movePrompts(tx, st, accepted, next.Prompt)
	})
	if err == nil {
		_, err = t.send(api.TypeParams{Enter: true})
	}
	return err
}

// endTyping gives the prompt that was being typed its next state.
func (t *terminal) endTyping(outcome string) error {
	t.due = true
	return t.update(func(tx *store.Tx, st *state) error {
		prompt := st.Typing.Prompt
		if st.Typing = nil; prompt == "" && outcome == queued {
			st.Wakes = wakeNone
		}
		st.Turn = st.Turn || outcome == received
		return movePrompts(tx, st, outcome, prompt)
	})
}
