package agent

import (
	"context"
	"strings"

	"github.com/google/uuid"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/clip"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

// The states of a prompt, in order. It belongs to one run, and ends with that.
const (
	queued   = "queued"
	sending  = "sending"  // it may be on its way
	accepted = "accepted" // it was written to the agent
	received = "received" // its turn has begun
	finished = "finished" // its turn is over
	doubtful = "unknown"  // it may or may not have been submitted, and is not sent again
)

type prompt struct {
	id, state, text string
	run             int
	end             api.TurnEnd
}

func selectPrompt(q store.Querier, where string, args ...any) (prompt, bool, error) {
	return store.One(q, func(scan store.Scan) (p prompt, err error) {
		err = scan(&p.id, &p.state, &p.text, &p.run, &p.end.Answer, &p.end.Error)
		return p, err
	}, "SELECT id, state, text, run, answer, error FROM agent_prompts "+where+" ORDER BY rowid LIMIT 1", args...)
}

// oldestPrompt returns the first of a run's prompts that is in a state.
func oldestPrompt(q store.Querier, st *state, state string) (prompt, bool, error) {
	return selectPrompt(q, "WHERE session = ? AND run = ? AND state = ?", st.Session, st.Run, state)
}

func openPrompts(q store.Querier, st *state) (int, error) {
	n, _, err := store.One(q, store.Value[int],
		"SELECT count(*) FROM agent_prompts WHERE session = ? AND run = ? AND state IN (?, ?, ?, ?)",
		st.Session, st.Run, queued, sending, accepted, received)
	return n, err
}

func queuePrompt(tx *store.Tx, st *state, text string) (api.Prompt, error) {
	p := api.Prompt{ID: uuid.NewString(), SessionID: st.Session, State: queued}
	if n, err := openPrompts(tx, st); err != nil {
		return p, err
	} else if n >= api.MaxPrompts {
		return p, wire.Errorf(wire.CodeLimit, "%d prompts are waiting for this agent, which is the limit; wait until it is idle", n)
	}
	_, err := tx.Exec("INSERT INTO agent_prompts (id, session, run, state, text) VALUES (?, ?, ?, ?, ?)", p.ID, st.Session, st.Run, queued, text)
	return p, err
}

// movePrompts gives a state to those of the prompts with these ids that the agent is not known to have.
func movePrompts(tx *store.Tx, st *state, to string, ids ...string) error {
	for _, id := range ids {
		_, err := tx.Exec("UPDATE agent_prompts SET state = ? WHERE id = ? AND session = ? AND state IN (?, ?, ?)",
			to, id, st.Session, queued, sending, accepted)
		if err != nil {
			return err
		}
	}
	return nil
}

// endTurn finishes every prompt that has been received.
func endTurn(tx *store.Tx, st *state, end api.TurnEnd) error {
	st.Final, st.Failure, st.Turns = end.Answer, clip.Text(end.Error, 200), st.Turns+1
	_, err := tx.Exec("UPDATE agent_prompts SET state = ?, text = '', answer = ?, error = ? WHERE session = ? AND run = ? AND state = ?",
		finished, end.Answer, end.Error, st.Session, st.Run, received)
	return err
}

// checkPrompt refuses text of which nothing would be pasted.
func checkPrompt(text string) error {
	if strings.TrimSpace(pasteable(text)) == "" {
		return invalid("the prompt is empty but for control characters; to press keys, use berth keys")
	}
	return nil
}

func (s *Service) prompt(ctx context.Context, p api.PromptParams) (result api.Prompt, err error) {
	if err := checkPrompt(p.Text); err != nil {
		return result, err
	}
	a, _, err := s.running(p.Session, "berth types prompts into nothing else, so use berth type")
	if err != nil {
		return result, err
	}
	defer a.poked.Ring()
	a.mu.Lock()
	defer a.mu.Unlock()
	err = a.update(func(tx *store.Tx, st *state) (err error) {
		if result, err = queuePrompt(tx, st, p.Text); err != nil {
			return err
		}
		return dispatch.From(ctx).Op.Finish(tx, result)
	})
	return result, err
}
