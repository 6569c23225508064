package agent

// How far an agent has come, for a service that gave it work by mail.

import (
	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/clip"
	"github.com/berth/berth/internal/store"
)

// Progress is what an agent has done in its session's latest run.
type Progress struct {
	Idle        bool // it has no turn under way, and no prompt to answer
	Turns       int  // that have ended
	Answer      string
	Failure     string // of the last turn
	Interrupted bool   // that is the failure
	Usage       api.Usage
	Said        int64 // the seq of its history's last entry
	// Changed is closed at the next change. It is nil once the run has ended.
	Changed <-chan struct{}
}

// Progress returns a session's. If that has ended, all that it left has been read.
func (s *Service) Progress(session api.Session) (p Progress, err error) {
	a := s.agent(session.ID)
	if a != nil && session.Status != api.Running && a.state.Load().Run == session.Run {
		<-a.done
	} else if a != nil {
		a.mu.Lock()
		defer a.mu.Unlock()
		p.Changed = a.changed.Next()
	}
	st, err := loadState(s.db, session.ID)
	if err != nil {
		return p, err
	}
	if p.Said, _, err = store.One(s.db, store.Value[int64], "SELECT coalesce(max(seq), 0) FROM agent_history WHERE session = ?", session.ID); err != nil || st.Run != session.Run {
		return p, err
	}
	open, err := openPrompts(s.db, &st)
	p.Idle, p.Turns, p.Usage = st.Activity == api.Idle && !st.Turn && open == 0, st.Turns, st.Usage
	p.Answer, p.Failure, p.Interrupted = st.Final, st.Failure, st.Failure == interrupted
	return p, err
}

// Said returns the first thing that an agent said after one seq of its history and up to another, with its seq, or 0.
func (s *Service) Said(session string, after, upTo int64) (e api.Entry, err error) {
	e, _, err = store.One(s.db, func(scan store.Scan) (e api.Entry, err error) {
		err = scan(&e.Seq, &e.Text)
		return e, err
	}, "SELECT seq, text FROM agent_history WHERE session = ? AND seq > ? AND seq <= ? AND role = 'assistant' ORDER BY seq LIMIT 1", session, after, upTo)
	return e, err
}

// A charge is what one request to the model used. A transcript may tell of it several times in a row.
type charge struct {
	ID string `json:"id"`
	api.Usage
}

// spend adds a charge to the run's usage, in place of an earlier account of it.
func (st *state) spend(c charge) {
	if c.ID = clip.Text(c.ID, maxLabel); st.Charge.ID == c.ID {
		last := st.Charge
		st.Usage = st.Usage.Plus(api.Usage{InputTokens: -last.InputTokens, CachedInputTokens: -last.CachedInputTokens, OutputTokens: -last.OutputTokens})
	}
	st.Usage, st.Charge = st.Usage.Plus(c.Usage), c
}
