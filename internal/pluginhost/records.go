package pluginhost

// What a worker reports of itself: activity, metrics and telemetry. The newest of each are kept.

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/plugin"
)

// Limits, in bytes.
const (
	maxReport      = 64 << 10 // an activity or a telemetry event, as JSON
	maxRecordsPage = 4 << 20
)

var reportSchema = store.Schema{Name: "plugin_records", Steps: []string{`
	CREATE TABLE plugin_records (
		seq     INTEGER PRIMARY KEY,
		plugin  TEXT NOT NULL REFERENCES plugins (id) ON DELETE CASCADE,
		kind    TEXT NOT NULL,
		number  INTEGER NOT NULL, -- counts those of its plugin and kind
		company TEXT NOT NULL,
		time    INTEGER NOT NULL,
		name    TEXT NOT NULL,
		data    TEXT NOT NULL,
		UNIQUE (plugin, kind, number)
	);
`}}

func (h *Service) bindRecords(t *dispatch.Table) {
	dispatch.Bind(t, api.PluginRecords, h.listRecords)
	dispatch.Bind(t, api.PluginMetrics, h.listSeries)
	serve(h, plugin.ActivityLog, h.logActivity)
	serve(h, plugin.MetricsWrite, h.writeMetric)
	serve(h, plugin.TelemetryTrack, func(_ context.Context, c *Call, p plugin.TelemetryParams) (none plugin.Void, err error) {
		if err := cmp.Or(checkName("eventName", p.EventName), checkSize("dimensions", len(plugin.JSON(p.Dimensions)), maxReport)); err != nil {
			return none, err
		}
		return none, h.report(c, api.RecordTelemetry, p.EventName, p.Dimensions)
	})
}

func (h *Service) logActivity(ctx context.Context, c *Call, p plugin.ActivityParams) (none plugin.Void, err error) {
	size := len(plugin.JSON(p))
	if strings.TrimSpace(p.Message) == "" {
		return none, plugin.Errorf(plugin.CodeInvalidParams, "message is required")
	}
	if err := cmp.Or(c.NeedCompany(), checkSize("the activity", size, maxReport)); err != nil {
		return none, err
	}
	if err := c.Worker.pace(ctx, size); err != nil {
		return none, err
	}
	e := api.CompanyEvent{
		CompanyID: c.Company, EntityType: cmp.Or(p.EntityType, "plugin"), EntityID: cmp.Or(p.EntityID, c.Plugin.ID),
		ActorType: "plugin", ActorID: c.Plugin.ID, Payload: map[string]any{"message": p.Message, "metadata": p.Metadata},
	}
	details := plugin.Object{"entityType": e.EntityType, "entityId": e.EntityID, "metadata": p.Metadata}
	return none, h.DB.Write(func(tx *store.Tx) error {
		return cmp.Or(keepRecord(tx, c.Plugin.ID, api.RecordActivity, c.Company, p.Message, details),
			h.Events.Append(tx, api.EventActivityLogged, time.Now(), "", e))
	})
}

// report keeps one record of a call.
func (h *Service) report(c *Call, kind, name string, data any) error {
	return h.DB.Write(func(tx *store.Tx) error { return keepRecord(tx, c.Plugin.ID, kind, c.Company, name, data) })
}

// keepRecord adds a record, and deletes the oldest of its kind if there are too many.
func keepRecord(tx *store.Tx, id, kind, company, name string, data any) error {
	number, _, err := store.One(tx, store.Value[int64], `
		INSERT INTO plugin_records SELECT NULL, ?1, ?2, coalesce(max(number), 0) + 1, ?3, ?4, ?5, ?6
		FROM plugin_records WHERE plugin = ?1 AND kind = ?2 RETURNING number`,
		id, kind, company, time.Now().UnixMilli(), name, string(plugin.JSON(data)))
	if err == nil {
		_, err = tx.Exec("DELETE FROM plugin_records WHERE plugin = ? AND kind = ? AND number <= ?", id, kind, number-api.MaxPluginRecords)
	}
	return err
}

// listRecords implements plugin.records.
func (h *Service) listRecords(_ context.Context, p api.PluginRecordsParams) ([]api.PluginRecord, error) {
	var company api.Company
	_, err := h.find(p.Plugin)
	if err == nil && p.Company != "" {
		company, err = h.Companies.Find(p.Company)
	}
	if err != nil {
		return nil, err
	}
	records, err := store.All(h.DB, func(scan store.Scan) (r api.PluginRecord, err error) {
		var millis int64
		err = scan(&r.Kind, &r.CompanyID, &millis, &r.Name, (*[]byte)(&r.Data))
		r.Time = time.UnixMilli(millis).UTC()
		return r, err
	}, `SELECT kind, company, time, name, data FROM plugin_records JOIN (
			SELECT seq, sum(octet_length(name) + octet_length(data)) OVER (ORDER BY seq DESC) AS total
			FROM plugin_records WHERE plugin = ? AND ? IN ('', kind) AND ? IN ('', company)
		) USING (seq) WHERE total <= ? ORDER BY seq DESC LIMIT ?`,
		p.Plugin, p.Kind, company.ID, maxRecordsPage, cmp.Or(p.Limit, api.MaxPluginRecords))
	slices.Reverse(records)
	return records, err
}
