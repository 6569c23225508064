package pluginhost

// The records that a worker keeps of things elsewhere, such as another tracker's tickets.

import (
	"cmp"
	"context"
	"encoding/json"
	"time"

	"github.com/google/uuid"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/plugin"
)

// Limits on one entities.list.
const (
	usualEntities  = 100
	maxEntities    = 1000
	maxEntityBytes = 16 << 20
)

var entitySchema = store.Schema{Name: "plugin_entities", Steps: []string{`
	CREATE TABLE plugin_entities (
		seq         INTEGER PRIMARY KEY,
		plugin      TEXT NOT NULL REFERENCES plugins (id) ON DELETE CASCADE,
		company     TEXT NOT NULL, -- '' in the scope instance
		type        TEXT NOT NULL,
		external_id TEXT,
		scope_kind  TEXT NOT NULL,
		scope_id    TEXT NOT NULL,
		entity      TEXT NOT NULL,
		UNIQUE (plugin, company, type, external_id)
	);
`}}

func (h *Service) bindEntities(*dispatch.Table) {
	serve(h, plugin.EntitiesUpsert, h.upsertEntity)
	serve(h, plugin.EntitiesList, h.listEntities)
}

func (h *Service) upsertEntity(_ context.Context, c *Call, p plugin.EntityUpsertParams) (plugin.Entity, error) {
	company, scopeID, err := scopeOwner(c, p.ScopeKind, p.ScopeID)
	now := isoTime(time.Now())
	e := plugin.Entity{
		ID: uuid.NewString(), EntityType: p.EntityType, ScopeKind: p.ScopeKind, ScopeID: nullIfEmpty(scopeID), ExternalID: nullIfEmpty(p.ExternalID),
		Title: nullIfEmpty(p.Title), Status: nullIfEmpty(p.Status), Data: p.Data, CreatedAt: now, UpdatedAt: now,
	}
	size := len(plugin.JSON(e)) // an earlier id and time are as long
	if err := cmp.Or(err, checkName("entityType", p.EntityType), checkSize("externalId", len(p.ExternalID), api.MaxPluginKey),
		checkSize("the entity", size, maxStoredValue)); err != nil {
		return e, err
	}
	err = h.DB.Write(func(tx *store.Tx) error {
		growth := size + rowOverhead
		old, found, err := store.One(tx, store.Value[[]byte],
			"SELECT entity FROM plugin_entities WHERE plugin = ? AND company = ? AND type = ? AND external_id = ?", c.Plugin.ID, company, e.EntityType, e.ExternalID)
		if found {
			var kept struct{ ID, CreatedAt string }
			err = json.Unmarshal(old, &kept)
			e.ID, e.CreatedAt, growth = kept.ID, kept.CreatedAt, size-len(old)
		}
		if err != nil {
			return err
		}
		_, err = tx.Exec(`INSERT INTO plugin_entities VALUES (NULL, ?, ?, ?, ?, ?5, ?6, ?7)
			ON CONFLICT DO UPDATE SET scope_kind = ?5, scope_id = ?6, entity = ?7`,
			c.Plugin.ID, company, e.EntityType, e.ExternalID, e.ScopeKind, scopeID, string(plugin.JSON(e)))
		return cmp.Or(err, chargeStorage(tx, c.Plugin.ID, growth))
	})
	return e, err
}

func (h *Service) listEntities(_ context.Context, c *Call, p plugin.EntityListParams) (plugin.List[plugin.Entity], error) {
	if p.Limit < 0 || p.Offset < 0 {
		return nil, plugin.Errorf(plugin.CodeInvalidParams, "limit and offset are 0 or more")
	}
	if p.ScopeKind != "" {
		if _, _, err := scopeOwner(c, p.ScopeKind, p.ScopeID); err != nil {
			return nil, err
		}
	}
	total := 0
	return store.All(h.DB, func(scan store.Scan) (e plugin.Entity, err error) {
		text, err := store.Value[[]byte](scan)
		if total += len(text); total > maxEntityBytes {
			return e, plugin.Errorf(plugin.CodeInvalidParams, "these entities have more than %d MiB; give a lower limit", maxEntityBytes>>20)
		}
		err = cmp.Or(err, json.Unmarshal(text, &e))
		return e, err
	}, `SELECT entity FROM plugin_entities WHERE seq IN (
			SELECT seq FROM plugin_entities WHERE plugin = ? AND company IN ('', ?)
			AND ? IN ('', type) AND ? IN ('', external_id) AND ? IN ('', scope_kind) AND ? IN ('', scope_id) ORDER BY seq LIMIT ? OFFSET ?
		) ORDER BY seq`,
		c.Plugin.ID, c.Company, p.EntityType, p.ExternalID, p.ScopeKind, p.ScopeID, min(cmp.Or(p.Limit, usualEntities), maxEntities), p.Offset)
}

func nullIfEmpty(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

// isoTime writes a time as JavaScript does.
func isoTime(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }
