package main

// The plugin's database.

import (
	"context"

	"github.com/berth/berth/plugin"
)

func init() {
	features["database"] = func(_ context.Context, w *plugin.Worker, host *plugin.Host) error {
		relay(w, host, plugin.DBNamespace)
		relay(w, host, plugin.DBQuery)
		relay(w, host, plugin.DBExecute)
		return nil
	}
}
