package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"math"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/proxy"
	"github.com/berth/berth/internal/store"
)

// NetworkSchema is each sandbox's latest refusals, and how far its warden's journal has been logged. It comes after Schema.
var NetworkSchema = store.Schema{Name: "sandbox_network", Steps: []string{`
	CREATE TABLE sandbox_refusals (
		sandbox TEXT NOT NULL,
		host    TEXT NOT NULL,
		port    INTEGER NOT NULL,
		refusal TEXT NOT NULL,
		UNIQUE (sandbox, host, port)
	);
	CREATE TABLE sandbox_journals (
		sandbox TEXT PRIMARY KEY,
		logged  INTEGER NOT NULL
	);
	CREATE TRIGGER sandbox_network_goes AFTER DELETE ON sandboxes BEGIN
		DELETE FROM sandbox_refusals WHERE sandbox = old.id;
		DELETE FROM sandbox_journals WHERE sandbox = old.id;
	END;
`}}

// drainRefusals logs what a stopped sandbox's warden left in its journal.
func (s *Service) drainRefusals(r record) {
	_, err := s.logRefusals(r)
	warn("log the refusals of", r, err)
}

var errOvertaken = errors.New("another reader has logged these refusals")

// logRefusals makes events of what is new in a sandbox's journal. The offset
// commits with them, so each is logged once. It returns where the journal ended.
func (s *Service) logRefusals(r record) (end int64, err error) {
	logged := func(q store.Querier) (int64, error) {
		offset, _, err := store.One(q, store.Value[int64], "SELECT logged FROM sandbox_journals WHERE sandbox = ?", r.ID)
		return offset, err
	}
	from, err := logged(s.db)
	if err != nil {
		return math.MaxInt64, err
	}
	refusals, next, end, err := proxy.ReadJournal(s.dir(r.ID), from)
	if err != nil {
		return math.MaxInt64, err // which is not worth waiting for
	} else if next == from {
		return end, nil
	}
	err = s.db.Write(func(tx *store.Tx) error {
		if _, err := load(tx, r.ID); err != nil {
			return nil // it has been removed
		}
		if now, err := logged(tx); err != nil {
			return err
		} else if now != from {
			return errOvertaken
		}
		for _, refusal := range refusals {
			if err := s.logRefusal(tx, r, refusal); err != nil {
				return err
			}
		}
		_, trim := tx.Exec(`DELETE FROM sandbox_refusals WHERE rowid IN
			(SELECT rowid FROM sandbox_refusals WHERE sandbox = ? ORDER BY rowid DESC LIMIT -1 OFFSET ?)`, r.ID, api.MaxRefusals)
		_, err := tx.Exec("INSERT OR REPLACE INTO sandbox_journals VALUES (?, ?)", r.ID, next)
		return errors.Join(trim, err)
	})
	if errors.Is(err, errOvertaken) {
		return s.logRefusals(r)
	}
	return end, err
}

func (s *Service) logRefusal(tx *store.Tx, r record, refusal api.Refusal) error {
	refusal.SandboxID, refusal.Sandbox = r.ID, r.Name
	text, err := json.Marshal(refusal)
	if err == nil {
		_, err = tx.Exec("INSERT OR REPLACE INTO sandbox_refusals VALUES (?, ?, ?, ?)", r.ID, refusal.Host, refusal.Port, string(text))
	}
	return errors.Join(err, s.events.Append(tx, api.EventSandboxRefused, refusal.Time, r.Session, refusal))
}

func (s *Service) refusals(_ context.Context, p api.SandboxTarget) ([]api.Refusal, error) {
	r, err := s.find(p.Sandbox)
	if err != nil {
		return nil, err
	}
	s.drainRefusals(r) // so that one that has just been answered is there
	rules, err := proxy.ParseRules(r.Allow)
	if err != nil {
		return nil, err
	}
	return store.All(s.db, func(scan store.Scan) (api.Refusal, error) {
		refusal, err := store.JSON[api.Refusal](scan)
		rule, bad := proxy.ParseRule(refusal.Rule)
		refusal.Allowed = bad == nil && rules.Covers(rule)
		return refusal, err
	}, "SELECT refusal FROM sandbox_refusals WHERE sandbox = ? ORDER BY rowid", r.ID)
}
