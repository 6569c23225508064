package board

// External objects: what plugins make of the URLs in issues. The plugin host does the asking.

import (
	"cmp"
	"encoding/json"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/store"
)

// An object's due is when it is next refreshed, in milliseconds, or NULL for never.
// Each demand takes it further below 0, so that one is not lost to a refresh that had begun.
func objectSchema() store.Schema {
	return store.Schema{Name: "objects", Steps: []string{`
	CREATE TABLE issue_urls (
		seq INTEGER PRIMARY KEY AUTOINCREMENT, company TEXT NOT NULL, issue TEXT NOT NULL, kind TEXT NOT NULL, record TEXT NOT NULL, url TEXT NOT NULL,
		UNIQUE (issue, kind, record, url)
	);
	CREATE INDEX issue_urls_in_order ON issue_urls (company);
	CREATE INDEX issue_urls_by_url ON issue_urls (company, url);
	CREATE TABLE object_cursors (company TEXT NOT NULL, plugin TEXT NOT NULL, version TEXT NOT NULL, seq INTEGER NOT NULL, PRIMARY KEY (company, plugin));
	CREATE TABLE objects (
		seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, company TEXT NOT NULL, plugin TEXT NOT NULL, key TEXT NOT NULL, due INTEGER, doc TEXT NOT NULL,
		UNIQUE (company, plugin, key)
	);
	CREATE INDEX objects_by_due ON objects (company, plugin, due);
	CREATE TABLE object_urls (
		object TEXT NOT NULL REFERENCES objects (id) ON DELETE CASCADE, company TEXT NOT NULL, url TEXT NOT NULL, PRIMARY KEY (object, url)
	);
	CREATE INDEX object_urls_by_url ON object_urls (company, url);`}}
}

const (
	ofIssueURLs = "id IN (SELECT object FROM issue_urls JOIN object_urls USING (company, url) WHERE issue = ?)"
	demand      = "UPDATE objects SET due = min(coalesce(due, 0), 0) - 1 WHERE "
)

func bindObjects(b binder) {
	query(b, api.IssueObjects, func(s *scope, p api.RowRef) ([]api.ExternalObject, error) {
		i, err := issues.show(s, p)
		if err != nil {
			return nil, err
		}
		all, err := store.All(s.q, store.JSON[api.ExternalObject], "SELECT doc FROM objects WHERE "+ofIssueURLs+" ORDER BY seq LIMIT ?", i.ID, api.MaxBoardList)
		for n := range all {
			all[n].Liveness = liveness(&all[n], s.now)
		}
		return all, err
	})
	command(b, api.IssueRefresh, func(s *scope, p api.RowChange) (api.Empty, error) {
		i, err := issues.show(s, api.RowRef{ID: p.ID})
		if err == nil {
			_, err = s.tx.Exec(demand+ofIssueURLs, i.ID)
		}
		return api.Empty{}, cmp.Or(err, s.offerAgain(i.ID))
	})
}

func liveness(o *api.ExternalObject, now time.Time) string {
	if o.Liveness == "fresh" && o.StaleAt != nil && now.After(*o.StaleAt) {
		return "stale"
	}
	return o.Liveness
}

// A Provider is one plugin's objects in one company.
type Provider struct {
	board                    *Board
	company, plugin, version string
}

// Provider returns a plugin's. Each version of it is offered every URL.
func (b *Board) Provider(company, plugin, version string) Provider {
	return Provider{b, company, plugin, version}
}

func (p Provider) write(change func(*scope) error) error {
	s := p.board.system(api.Company{ID: p.company})
	return s.write(func() error { return change(s) })
}

// Detected stores what the plugin found in a mention, and moves its cursor past that.
func (p Provider) Detected(m *Mention, found []api.ExternalObject) error {
	return p.write(func(s *scope) error {
		for _, o := range found {
			o.Row, o.PluginKey, o.Data = s.newRow(), p.plugin, map[string]any{}
			o.StatusCategory, o.StatusTone, o.Liveness = "unknown", "neutral", "unknown"
			id, _, err := store.One(s.q, store.Value[string], `INSERT INTO objects VALUES (NULL, ?, ?, ?, ?, 0, ?)
				ON CONFLICT (company, plugin, key) DO UPDATE SET due = coalesce(due, iif(doc->>'isTerminal', NULL, 0)) RETURNING id`,
				o.ID, p.company, p.plugin, string(encode([]string{o.ProviderKey, o.ObjectType, o.ExternalID})), string(encode(o)))
			if err != nil {
				return err
			}
			_, isNew, err := store.One(s.q, store.Value[int], "INSERT OR IGNORE INTO object_urls VALUES (?, ?, ?) RETURNING 1", id, p.company, o.URL)
			if isNew {
				err = s.emit("external_object.detected", "external_object", id, map[string]any{"pluginKey": p.plugin, "issueId": m.Issue, "url": o.URL})
			}
			if err != nil {
				return err
			}
		}
		_, err := s.tx.Exec("INSERT OR REPLACE INTO object_cursors VALUES (?, ?, ?, ?)", p.company, p.plugin, p.version, m.seq)
		return err
	})
}

// A Pending is an object with a time at which to refresh it.
type Pending struct {
	api.ExternalObject
	Due time.Time
}

// Pending returns those that come first.
func (p Provider) Pending(limit int) ([]Pending, error) {
	return store.All(p.board.db, func(scan store.Scan) (o Pending, err error) {
		var due int64
		var text []byte
		if err = scan(&due, &text); err == nil {
			o.Due, err = time.UnixMilli(due), json.Unmarshal(text, &o.ExternalObject)
		}
		return o, err
	}, "SELECT due, doc FROM objects WHERE company = ? AND plugin = ? AND due IS NOT NULL ORDER BY due LIMIT ?", p.company, p.plugin, limit)
}

// Resolved stores an object's new state. It is due again after a while, if it may
// still change and an open issue mentions it. One that no issue mentions is deleted.
func (p Provider) Resolved(before Pending, o api.ExternalObject, after time.Duration) error {
	return p.write(func(s *scope) error {
		open, _, err := store.One(s.q, store.Value[*bool], `SELECT max(i.doc->>'status' NOT IN ('done', 'cancelled'))
			FROM object_urls JOIN issue_urls USING (company, url) JOIN board_issues i ON i.id = issue WHERE object = ?`, o.ID)
		if err != nil {
			return err
		} else if open == nil {
			_, err = s.tx.Exec("DELETE FROM objects WHERE id = ?", o.ID)
			return err
		}
		var due *int64
		if *open && !o.IsTerminal {
			due = new(s.now.Add(after).UnixMilli())
		}
		was := before.ExternalObject
		was.Liveness, was.LastResolvedAt, was.StaleAt, was.ETag = liveness(&was, s.now), o.LastResolvedAt, o.StaleAt, o.ETag
		if payload := changes(docOf(was), docOf(o)); payload != nil {
			payload["pluginKey"], payload["url"], o.UpdatedAt = p.plugin, o.URL, s.now
			err = s.emit("external_object.updated", "external_object", o.ID, payload)
		}
		_, failure := s.tx.Exec("UPDATE objects SET doc = ?, due = iif(due = ?, ?, due) WHERE id = ?", string(encode(o)), before.Due.UnixMilli(), due, o.ID)
		return cmp.Or(err, failure)
	})
}

// RefreshObjects has those objects of one of a plugin's providers refreshed now that are due some time.
func (b *Board) RefreshObjects(tx *store.Tx, plugin, provider string) error {
	tx.After(b.Objects.Ring)
	_, err := tx.Exec(demand+"plugin = ? AND due IS NOT NULL AND doc->>'providerKey' = ?", plugin, provider)
	return err
}

// ForgetObjects deletes a plugin's, in every company.
func (b *Board) ForgetObjects(plugin string) error {
	return b.db.Write(func(tx *store.Tx) error {
		_, objects := tx.Exec("DELETE FROM objects WHERE plugin = ?", plugin)
		_, cursors := tx.Exec("DELETE FROM object_cursors WHERE plugin = ?", plugin)
		return cmp.Or(objects, cursors)
	})
}
