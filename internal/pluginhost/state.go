package pluginhost

// The values that a worker stores by key, and the quota that they share with its entities.

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/plugin"
)

// Limits on state and entities, in bytes.
const (
	maxStoredValue = 4 << 20
	storageQuota   = 256 << 20
	rowOverhead    = 128 // what a row costs beside its text
)

var stateSchema = store.Schema{Name: "plugin_state", Steps: []string{`
	CREATE TABLE plugin_state (
		plugin  TEXT NOT NULL REFERENCES plugins (id) ON DELETE CASCADE,
		address TEXT NOT NULL, -- the JSON array [company, scopeKind, scopeId, namespace, stateKey]
		size    INTEGER NOT NULL,
		value   TEXT NOT NULL,
		PRIMARY KEY (plugin, address)
	);
	CREATE TABLE plugin_usage (
		plugin TEXT PRIMARY KEY REFERENCES plugins (id) ON DELETE CASCADE,
		bytes  INTEGER NOT NULL
	);
`}}

var scopeKinds = []string{"instance", "company", "project", "project_workspace", "agent", "issue", "goal", "run"}

func (h *Service) bindState(*dispatch.Table) {
	serve(h, plugin.StateGet, func(_ context.Context, c *Call, p plugin.StateKey) (json.RawMessage, error) {
		address, err := stateAddress(c, p)
		if err != nil {
			return nil, err
		}
		value, _, err := store.One(h.DB, store.Value[[]byte], "SELECT value FROM plugin_state WHERE plugin = ? AND address = ?", c.Plugin.ID, address)
		return value, err
	})
	serve(h, plugin.StateSet, func(_ context.Context, c *Call, p plugin.StateSetParams) (plugin.Void, error) {
		return plugin.Void{}, h.putState(c, p.StateKey, plugin.JSON(p.Value))
	})
	serve(h, plugin.StateDelete, func(_ context.Context, c *Call, p plugin.StateKey) (plugin.Void, error) {
		return plugin.Void{}, h.putState(c, p, nil)
	})
}

// putState stores a value, or for nil, deletes it.
func (h *Service) putState(c *Call, key plugin.StateKey, value json.RawMessage) error {
	address, err := stateAddress(c, key)
	if err := cmp.Or(err, checkSize("value", len(value), maxStoredValue)); err != nil {
		return err
	}
	return h.DB.Write(func(tx *store.Tx) error {
		freed, _, err := store.One(tx, store.Value[int], "DELETE FROM plugin_state WHERE plugin = ? AND address = ? RETURNING size", c.Plugin.ID, address)
		size := 0
		if err == nil && value != nil {
			size = rowOverhead + len(address) + len(value)
			_, err = tx.Exec("INSERT INTO plugin_state VALUES (?, ?, ?, ?)", c.Plugin.ID, address, size, string(value))
		}
		return cmp.Or(err, chargeStorage(tx, c.Plugin.ID, size-freed))
	})
}

func stateAddress(c *Call, key plugin.StateKey) (string, error) {
	company, scopeID, err := scopeOwner(c, key.ScopeKind, key.ScopeID)
	err = cmp.Or(err, checkName("stateKey", key.Key), checkSize("namespace", len(key.Namespace), api.MaxPluginKey))
	return string(plugin.JSON([]string{company, key.ScopeKind, scopeID, cmp.Or(key.Namespace, "default"), key.Key})), err
}

// scopeOwner returns the company that what a call stores in a scope belongs to,
// which for the instance is none, and the scope's id.
func scopeOwner(c *Call, kind, id string) (company, scopeID string, err error) {
	switch err := cmp.Or(checkScopeKind(kind), checkSize("scopeId", len(id), api.MaxPluginKey)); {
	case err != nil, kind == "instance":
		return "", id, err
	case kind == "company":
		id = c.Company
	}
	return c.Company, id, c.NeedCompany()
}

func checkScopeKind(kind string) error {
	if !slices.Contains(scopeKinds, kind) {
		return plugin.Errorf(plugin.CodeInvalidParams, "scopeKind is one of %s, not %.40q", strings.Join(scopeKinds, ", "), kind)
	}
	return nil
}

// chargeStorage adds to what a plugin has stored, and fails if that is then beyond its quota.
func chargeStorage(tx *store.Tx, id string, bytes int) error {
	used, _, err := store.One(tx, store.Value[int],
		"INSERT INTO plugin_usage VALUES (?, ?) ON CONFLICT DO UPDATE SET bytes = bytes + excluded.bytes RETURNING bytes", id, bytes)
	if bytes > 0 && used > storageQuota {
		return plugin.Errorf(plugin.CodeInternal, "the plugin's state and entities would exceed %d MiB; delete some state first", storageQuota>>20)
	}
	return err
}

func checkSize(field string, size, limit int) error {
	if size > limit {
		return plugin.Errorf(plugin.CodeInvalidParams, "%s has %d bytes, and the limit is %d", field, size, limit)
	}
	return nil
}

// checkName is for a parameter that is required, and short.
func checkName(field, name string) error {
	if strings.TrimSpace(name) == "" {
		return plugin.Errorf(plugin.CodeInvalidParams, "%s is required", field)
	}
	return checkSize(field, len(name), api.MaxPluginKey)
}
