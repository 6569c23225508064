package session

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/holder"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

// Schema is the service's tables. A session is stored as its JSON, with the
// fields that are searched drawn out of it.
var Schema = store.Schema{Name: "session", Steps: []string{`
	CREATE TABLE sessions (
		id       TEXT PRIMARY KEY,
		session  TEXT NOT NULL,
		env      TEXT NOT NULL,
		journal  INTEGER NOT NULL,
		starting INTEGER NOT NULL,
		name     TEXT AS (session ->> 'name') STORED,
		status   TEXT AS (session ->> 'status') STORED,
		run      INTEGER AS (session ->> 'run') STORED
	);
	CREATE INDEX sessions_by_name ON sessions (name);
	CREATE INDEX sessions_by_status ON sessions (status);
`}}

// A row is a stored session. Before its first run has started, Run is 0 and
// callers do not see it.
type row struct {
	api.Session
	env      map[string]string // the explicit variables
	journal  int64             // how much of the holder's journal is in the event log
	starting bool              // a holder may have been asked for run Run+1
}

// holdsName reports whether no other session may take this one's name.
func (r row) holdsName() bool { return r.starting || r.Status == api.Running || r.Status == api.Lost }

func selectRows(q store.Querier, where string, args ...any) ([]row, error) {
	return store.All(q, func(scan store.Scan) (r row, err error) {
		var session, env []byte
		if err = scan(&session, &env, &r.journal, &r.starting); err == nil {
			err = json.Unmarshal(session, &r.Session)
		}
		if err == nil {
			err = json.Unmarshal(env, &r.env)
		}
		if r.ActivityAt.IsZero() { // an older berth stored it
			r.ActivityAt = *cmp.Or(r.StoppedAt, &r.StartedAt)
		}
		return r, err
	}, "SELECT session, env, journal, starting FROM sessions "+where, args...)
}

func loadRow(q store.Querier, id string) (row, bool, error) {
	rows, err := selectRows(q, "WHERE id = ?", id)
	if len(rows) == 0 {
		return row{}, false, err
	}
	return rows[0], true, nil
}

func (r row) save(tx *store.Tx) error {
	session, err := json.Marshal(r.Session)
	if err != nil {
		return err
	}
	env, _ := json.Marshal(r.env)
	_, err = tx.Exec(`
		INSERT INTO sessions (id, session, env, journal, starting) VALUES (?1, ?2, ?3, ?4, ?5)
		ON CONFLICT DO UPDATE SET session = ?2, journal = ?4, starting = ?5`,
		r.ID, string(session), string(env), r.journal, r.starting)
	return err
}

func (r row) delete(tx *store.Tx) error {
	_, err := tx.Exec("DELETE FROM sessions WHERE id = ?", r.ID)
	return err
}

// best returns the session that answers to what several have in common: the
// one that is live, or else the one that started last.
func best(rows []row) row {
	return slices.MaxFunc(rows, func(a, b row) int {
		switch {
		case a.holdsName() == b.holdsName():
			return a.StartedAt.Compare(b.StartedAt)
		case a.holdsName():
			return 1
		}
		return -1
	})
}

// find returns the session with an id, a name or a unique id prefix, tried in that order.
func (s *Service) find(ref string) (row, error) {
	if ref == "" {
		return row{}, wire.Errorf(wire.CodeInvalidArgument, "name a session; berth ls -a lists them")
	}
	s.launches.await(ref)
	return s.lookUp(ref)
}

// Peek is Show without the wait for launches under way, for a caller that may be part of one.
func (s *Service) Peek(ref string) (api.Session, error) {
	r, err := s.lookUp(ref)
	return r.Session, err
}

func (s *Service) lookUp(ref string) (row, error) {
	rows, err := selectRows(s.db, "WHERE run > 0 AND (id = ?1 OR name = ?1)", ref)
	if i := slices.IndexFunc(rows, func(r row) bool { return r.ID == ref }); i >= 0 {
		return s.current(rows[i]), nil
	} else if len(rows) > 0 {
		return s.current(best(rows)), nil
	} else if err != nil {
		return row{}, err
	}
	rows, err = selectRows(s.db, "WHERE run > 0 AND id >= ?1 AND id < ?1 || '~' LIMIT 3", ref)
	switch {
	case err != nil:
		return row{}, err
	case len(rows) == 0:
		return row{}, wire.Errorf(api.CodeNotFound, "there is no session %.80q; berth ls -a lists them", ref)
	case len(rows) > 1:
		var names []string
		for _, r := range rows {
			names = append(names, r.Name)
		}
		return row{}, wire.Errorf(api.CodeAmbiguous, "%q starts the id of several sessions (%s); give more of it", ref, strings.Join(names, ", "))
	}
	return s.current(rows[0]), nil
}

// current adds to a stored row what is newer than the database: the length of
// its logs, and an end that a full disk has not let us commit.
func (s *Service) current(r row) row {
	if r.Status == api.Running {
		if l := s.link(r.ID); l != nil && l.run == r.Run {
			if record, over := l.result(); over {
				r.end(record)
			}
		}
		s.measure(&r)
	}
	if r.Status == api.Running {
		s.describe(&r.Session)
	}
	return r
}

// measure sets the length of r's logs, and keeps the last known where one cannot be read.
func (s *Service) measure(r *row) {
	if extent, err := s.dir(r.ID).Extent(holder.Stdout); err == nil {
		r.OutputBytes = extent.End
	}
	if r.Mode == api.Pipe {
		if extent, err := s.dir(r.ID).Extent(holder.Stderr); err == nil {
			r.StderrBytes = extent.End
		}
	}
}

// Show implements session.show.
func (s *Service) Show(_ context.Context, p api.Target) (api.Session, error) {
	r, err := s.find(p.Session)
	return r.Session, err
}

// List implements session.list.
func (s *Service) List(_ context.Context, p api.ListParams) ([]api.Session, error) {
	where := "WHERE status IN ('running', 'unknown') ORDER BY rowid"
	if p.All {
		where = "WHERE run > 0 ORDER BY rowid"
	}
	s.launches.await("")
	rows, err := selectRows(s.db, where)
	sessions := make([]api.Session, 0, len(rows))
	for _, r := range rows {
		if r = s.current(r); p.All || r.holdsName() {
			sessions = append(sessions, r.Session)
		}
	}
	return sessions, err
}

// NotRunning is the error for a call that needs s to be running.
func NotRunning(s api.Session) error {
	if s.Status == api.Lost {
		return wire.Errorf(api.CodeSessionLost, "session %s was lost with its holder; berth restart %[1]s runs it again", s.Name)
	}
	return wire.Errorf(api.CodeSessionEnded, "session %s has ended; berth restart %[1]s runs it again", s.Name)
}
