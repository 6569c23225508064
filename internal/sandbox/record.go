package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/internal/warden"
	"github.com/berth/berth/wire"
)

// Schema is the service's tables. A sandbox is hidden while it is being made or removed.
var Schema = store.Schema{Name: "sandbox", Steps: []string{`
	CREATE TABLE sandboxes (
		id     TEXT PRIMARY KEY,
		record TEXT NOT NULL,
		hidden INTEGER NOT NULL,
		name   TEXT AS (record ->> 'name') STORED
	);
	CREATE INDEX sandboxes_by_name ON sandboxes (name);
	CREATE TABLE sandbox_sessions (
		session TEXT PRIMARY KEY,
		sandbox TEXT NOT NULL
	);
	CREATE INDEX sandbox_sessions_by_sandbox ON sandbox_sessions (sandbox);
`}}

// A record is a stored sandbox. Its Status is the last that an event told of.
type record struct {
	api.Sandbox
	Layers  []string          `json:"layers,omitempty"`  // the shared layers under its own, topmost first
	Base    string            `json:"base,omitempty"`    // the layer that holds the copy of Source
	Applied string            `json:"applied,omitempty"` // the layer that holds its changes to that copy, as of the last apply
	Source  string            `json:"source,omitempty"`  // the host's folder that Dir is, or is in
	Env     map[string]string `json:"env,omitempty"`     // what the allow-list let through
	Links   map[string]string `json:"links,omitempty"`   // the host's links on the way to its mounts
	Git     json.RawMessage   `json:"git,omitempty"`
	// MailPins are the ids of the sessions that the entries of MailTo stand for.
	MailPins map[string]string `json:"mailPins,omitempty"`
}

func selectRecords(q store.Querier, where string, args ...any) ([]record, error) {
	return store.All(q, store.JSON[record], "SELECT record FROM sandboxes "+where, args...)
}

func load(q store.Querier, id string) (record, error) {
	found, err := selectRecords(q, "WHERE id = ? AND NOT hidden", id)
	if len(found) > 0 {
		return found[0], nil
	} else if err == nil {
		err = wire.Errorf(api.CodeNotFound, "the sandbox has been removed")
	}
	return record{}, err
}

func (r record) save(tx *store.Tx, hidden bool) error {
	text, err := json.Marshal(r)
	if err == nil {
		_, err = tx.Exec("INSERT INTO sandboxes (id, record, hidden) VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET record = ?2, hidden = ?3",
			r.ID, string(text), hidden)
	}
	return err
}

// find returns the sandbox with an id, a name or a unique id prefix, tried in that order.
func (s *Service) find(ref string) (record, error) {
	if ref == "" {
		return record{}, wire.Errorf(wire.CodeInvalidArgument, "name a sandbox; berth sandbox ls lists them")
	}
	found, err := selectRecords(s.db, "WHERE NOT hidden AND (id = ?1 OR name = ?1) ORDER BY id != ?1 LIMIT 1", ref)
	if len(found) == 0 && err == nil {
		found, err = selectRecords(s.db, "WHERE NOT hidden AND id >= ?1 AND id < ?1 || '~' LIMIT 2", ref)
	}
	switch {
	case err != nil:
		return record{}, err
	case len(found) == 0:
		return record{}, wire.Errorf(api.CodeNotFound, "there is no sandbox %.80q; berth sandbox ls lists them", ref)
	case len(found) > 1:
		return record{}, wire.Errorf(api.CodeAmbiguous, "%q starts the id of several sandboxes; give more of it", ref)
	}
	return found[0], nil
}

// change commits an edit of a sandbox with its event, unless it changes nothing.
func (s *Service) change(_ context.Context, id string, edit func(*record) error) (r record, err error) {
	err = s.db.Write(func(tx *store.Tx) error {
		if r, err = load(tx, id); err != nil {
			return err
		}
		before, _ := json.Marshal(r) // it was decoded from JSON
		if err := edit(&r); err != nil {
			return err
		}
		if after, _ := json.Marshal(r); slices.Equal(before, after) {
			return nil
		}
		return errors.Join(r.save(tx, false), s.announce(tx, api.EventSandboxChanged, r))
	})
	return r, err
}

func (s *Service) announce(tx *store.Tx, event string, r record) error {
	return s.events.Append(tx, event, time.Now(), r.Session, s.view(r))
}

// view returns a sandbox as callers see it, with its present status.
func (s *Service) view(r record) api.Sandbox {
	v := r.Sandbox
	v.Status, v.PID = api.Stopped, nil
	if pid := warden.PID(s.dir(r.ID)); pid != 0 {
		v.Status, v.PID = api.Running, &pid
	}
	v.Mounts, v.Ports = append([]api.Mount{}, v.Mounts...), append([]api.PortMap{}, v.Ports...)
	for _, list := range []*[]string{&v.Allow, &v.Secrets, &v.Variables, &v.MailTo} {
		*list = append([]string{}, *list...)
	}
	return v
}

// finish records r as the result of the call that ctx belongs to.
func (s *Service) finish(ctx context.Context, tx *store.Tx, r record) error {
	return dispatch.From(ctx).Op.Finish(tx, s.view(r))
}

// Show implements sandbox.show.
func (s *Service) Show(_ context.Context, p api.SandboxTarget) (api.Sandbox, error) {
	r, err := s.find(p.Sandbox)
	if err != nil {
		return api.Sandbox{}, err
	}
	return s.view(r), nil
}

func (s *Service) list(context.Context, api.Empty) ([]api.Sandbox, error) {
	all, err := selectRecords(s.db, "WHERE NOT hidden ORDER BY rowid")
	list := make([]api.Sandbox, len(all))
	for i, r := range all {
		list[i] = s.view(r)
	}
	return list, err
}

// members returns the ids of the sessions that run in a sandbox, or have.
func (s *Service) members(id string) ([]string, error) {
	return store.All(s.db, store.Value[string], "SELECT session FROM sandbox_sessions WHERE sandbox = ?", id)
}

// of returns the sandbox of a session, if it has one.
func (s *Service) of(session string) (r record, found bool, err error) {
	all, err := selectRecords(s.db, "WHERE NOT hidden AND id = (SELECT sandbox FROM sandbox_sessions WHERE session = ?)", session)
	if len(all) == 0 {
		return r, false, err
	}
	return all[0], true, nil
}

func join(tx *store.Tx, session, sandbox string) error {
	_, err := tx.Exec("INSERT OR REPLACE INTO sandbox_sessions VALUES (?, ?)", session, sandbox)
	return err
}
