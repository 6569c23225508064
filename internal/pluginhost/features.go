package pluginhost

// The list of features, and of their tables.

import (
	"context"

	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/plugin"
)

// A feature is one part of what the host offers. Any of its hooks may be nil.
type feature struct {
	// bind adds its methods: berth's with dispatch.Bind, and workers' with serve.
	bind func(*dispatch.Table)
	// start runs once, when the records are loaded and before any worker starts.
	start func() error
	// vet runs before an install or an upgrade, which an error refuses.
	vet func(context.Context, plugin.Manifest) error
	// prepare runs before each start of a worker. An error fails that start.
	prepare func(context.Context, *Record, *plugin.InitializeParams) error
	// attend runs in a goroutine once a worker is ready. It must return when ctx ends, which is when the worker stops.
	attend func(context.Context, *Worker)
	// changed runs after each change to a record, in order; before is nil for a new plugin. It must not change that record.
	changed func(before, after *Record)
	// forget deletes what a removed plugin has outside berth's database and its own folder. Its worker has stopped.
	forget func(context.Context, *Record) error
	// close runs once, when all workers have stopped, and also if start never ran.
	close func()
}

func (h *Service) allFeatures() []feature {
	return []feature{
		{bind: h.bindManage},
		{bind: h.bindConfig},
		{bind: h.bindLogs},
		{bind: h.bindState},
		{bind: h.bindEntities},
		{bind: h.bindSecrets},
		{bind: h.bindRecords},
		h.eventsFeature(),
		h.spansFeature(),
		h.streamsFeature(),
		{bind: h.bindFence, changed: h.enforceRules},
		{bind: h.bindFolders},
		{bind: h.bindFetch},
		h.databaseFeature(),
		h.installFeature(),
		h.pagesFeature(),
		{bind: h.bindCalls},
		h.jobsFeature(),
		h.webhooksFeature(),
		h.toolsFeature(),
		{bind: h.bindManaged},
		h.objectsFeature(),
		h.boardFeature(),
		h.driversFeature(),
	}
}

// Schemas returns the tables of the host and its features. A column that
// REFERENCES plugins (id) ON DELETE CASCADE has its rows go with the plugin.
func Schemas() []store.Schema {
	return []store.Schema{
		recordSchema,
		jobSchema,
		webhookSchema,
		stateSchema,
		entitySchema,
		eventSchema,
		reportSchema,
		folderSchema,
		pageSchema,
	}
}
