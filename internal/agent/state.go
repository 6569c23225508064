package agent

import (
	"context"
	"encoding/json"
	"reflect"
	"sync"
	"sync/atomic"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/bell"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/internal/turns"
)

// Schema is the service's tables.
var Schema = store.Schema{Name: "agent", Steps: []string{`
	CREATE TABLE agents (
		session TEXT PRIMARY KEY,
		state   TEXT NOT NULL
	);
	CREATE TABLE agent_prompts (
		id      TEXT NOT NULL UNIQUE,
		session TEXT NOT NULL REFERENCES agents ON DELETE CASCADE,
		run     INTEGER NOT NULL,
		state   TEXT NOT NULL,
		text    TEXT NOT NULL,
		answer  TEXT NOT NULL DEFAULT '',
		error   TEXT NOT NULL DEFAULT ''
	);
	CREATE INDEX agent_prompts_by_state ON agent_prompts (session, run, state);
	CREATE TABLE agent_history (
		session TEXT NOT NULL REFERENCES agents ON DELETE CASCADE,
		seq     INTEGER NOT NULL,
		role    TEXT NOT NULL,
		time    INTEGER NOT NULL,
		text    TEXT NOT NULL,
		UNIQUE (session, seq)
	);
`}}

// A state is all that is stored of a session's latest run, but for its prompts and history.
type state struct {
	Session string `json:"session"`
	Run     int    `json:"run"`
	Kind    string `json:"kind"`
	Bridged bool   `json:"bridged,omitempty"`
	Sandbox string `json:"sandbox,omitempty"` // the id of the one that it runs in
	Gate    string `json:"gate,omitempty"`    // the session's folder there, on the host
	Over    bool   `json:"over"`              // the run has ended, and is settled
	api.ActivityChange
	Conversation string    `json:"conversation,omitempty"`
	Final        string    `json:"final,omitempty"` // the last turn's answer
	Turns        int       `json:"turns,omitempty"` // that have ended
	Usage        api.Usage `json:"usage,omitzero"`

	// For a bridge.
	// Paid is the cost that the agent last gave for its conversation, and Prepaid what that was before this run.
	Paid    float64     `json:"paid,omitempty"`
	Prepaid float64     `json:"prepaid,omitempty"`
	Seq     int64       `json:"seq,omitempty"`    // of the last report
	Answer  *api.Answer `json:"answer,omitempty"` // until a report shows that it has arrived

	// For a terminal.
	Began      time.Time `json:"began,omitzero"`    // the run; earlier records are only history
	Program    []string  `json:"program,omitempty"` // its path, and the rest of a wrapper's words
	PID        int       `json:"pid,omitempty"`     // of the agent whose hooks count
	Transcript string    `json:"transcript,omitempty"`
	Offset     int64     `json:"offset,omitempty"`    // how much of it has been applied
	Resumable  bool      `json:"resumable,omitempty"` // it holds a conversation
	Listed     bool      `json:"listed,omitempty"`    // it has asked for berth's tools
	Ready      bool      `json:"ready,omitempty"`     // it has finished starting
	Turn       bool      `json:"turn,omitempty"`      // one is under way
	Said       string    `json:"said,omitempty"`      // last, in this turn
	Finished   bool      `json:"finished,omitempty"`  // that was the model's last word
	Failure    string    `json:"failure,omitempty"`   // of the last turn
	Halted     bool      `json:"halted,omitempty"`    // the conversation's last turn was interrupted, in this run or an earlier one
	Asking     string    `json:"asking,omitempty"`    // what a dialog would be about
	Typing     *typing   `json:"typing,omitempty"`
	Typed      int64     `json:"typed,omitempty"` // the session's count of inputs after berth's last
	Rest       rest      `json:"rest,omitzero"`
	Charge     charge    `json:"charge,omitzero"` // the last that Usage counts
	Wakes      int       `json:"wakes,omitempty"`
	WokenAt    time.Time `json:"wokenAt,omitzero"`
}

// How berth knows an activity.
const (
	sourceHook     = "hook"
	sourceProtocol = "protocol"
	sourceScreen   = "screen"
)

func (st *state) is(activity api.Activity, reason, source string) {
	st.ActivityChange = api.ActivityChange{Activity: activity, Reason: reason, Source: source, At: st.At}
}

func (st *state) describe(s *api.Session) {
	s.Activity, s.ActivityReason, s.ActivitySource, s.Question = st.Activity, st.Reason, st.Source, st.Question
	if !st.At.IsZero() {
		s.ActivityAt = st.At
	}
}

func (st *state) save(tx *store.Tx) error {
	text, err := json.Marshal(st)
	if err == nil {
		_, err = tx.Exec("INSERT INTO agents VALUES (?1, ?2) ON CONFLICT DO UPDATE SET state = ?2", st.Session, string(text))
	}
	return err
}

func loadStates(q store.Querier, where string, args ...any) ([]state, error) {
	return store.All(q, store.JSON[state], "SELECT state FROM agents "+where, args...)
}

// loadState returns the zero state for a session that never was an agent.
func loadState(q store.Querier, id string) (state, error) {
	states, err := loadStates(q, "WHERE session = ?", id)
	if len(states) == 0 {
		return state{}, err
	}
	return states[0], nil
}

// An agent is one run of a session that is a known agent.
type agent struct {
	*Service
	id   string
	life context.Context // ends with the run, or the service
	end  context.CancelFunc
	done chan struct{} // closed once nothing looks after it

	place    place
	driver   driver    // nil under a bridge
	poked    bell.Bell // when the terminal deserves a look
	fetching turns.Locks[struct{}]

	mu      sync.Mutex            // held across each step that reads and changes the state or the mail
	state   atomic.Pointer[state] // as committed
	changed bell.Bell             // after each commit
	read    int64                 // how much of the transcript is applied, or tells nothing
}

// update commits a change to the state, with an event if the activity differs. The caller holds mu.
func (a *agent) update(change func(*store.Tx, *state) error) error {
	return a.db.Write(func(tx *store.Tx) error {
		before := a.state.Load()
		st := *before
		if err := change(tx, &st); err != nil {
			return err
		}
		now := store.Now()
		if st.At = before.At; st.Activity != before.Activity || !reflect.DeepEqual(st.Question, before.Question) {
			st.At = now
		}
		tx.After(func() { // before the event's readers wake, since they may ask for the state
			a.state.Store(&st)
			a.changed.Ring()
		})
		if !reflect.DeepEqual(st.ActivityChange, before.ActivityChange) {
			if err := a.events.Append(tx, api.EventAgentActivity, now, a.id, st.ActivityChange); err != nil {
				return err
			}
		}
		return st.save(tx)
	})
}
