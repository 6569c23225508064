package pluginhost

// db.*: each plugin's own PostgreSQL database.

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/uuid"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/plugindb"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

const migrateCapability = "database.namespace.migrate"

type databases struct {
	h      *Service
	server *plugindb.Server
}

func (h *Service) databaseFeature() feature {
	d := databases{h, plugindb.NewServer(h.Home, h.Events, &h.adapter)}
	return feature{bind: d.bind, vet: d.vet, prepare: d.migrate, forget: d.drop, close: d.server.Close}
}

func (d databases) bind(*dispatch.Table) {
	serve(d.h, plugin.DBNamespace, func(_ context.Context, c *Call, _ struct{}) (string, error) {
		scope, err := databaseScope(c.Plugin, c.Worker.slot, c.Company)
		return scope.Namespace, err
	})
	serve(d.h, plugin.DBQuery, func(ctx context.Context, c *Call, p plugin.SQLParams) (plugin.List[json.RawMessage], error) {
		scope, err := databaseScope(c.Plugin, c.Worker.slot, c.Company)
		if err != nil {
			return nil, err
		}
		return d.of(c.Plugin).Query(ctx, scope, p)
	})
	serve(d.h, plugin.DBExecute, func(ctx context.Context, c *Call, p plugin.SQLParams) (result plugin.DBExecuteResult, err error) {
		scope, err := databaseScope(c.Plugin, c.Worker.slot, c.Company)
		if err == nil {
			result.RowCount, err = d.of(c.Plugin).Execute(ctx, scope, p)
		}
		return result, err
	})
}

func (d databases) of(r *Record) *plugindb.DB { return d.server.DB(uuid.MustParse(r.UUID)) }

func databaseScope(r *Record, s *slot, company string) (plugindb.Scope, error) {
	declared := r.Manifest.Database
	if declared == nil {
		return plugindb.Scope{}, plugin.Errorf(plugin.CodeInvalidRequest, "the manifest of %s declares no database", r.ID)
	}
	return plugindb.Scope{
		Namespace: plugindb.Namespace(r.ID, declared.NamespaceSlug), Tables: declared.CoreReadTables,
		Companies: func() []string { return s.Record().Companies }, Company: company,
	}, nil
}

// databaseMark is a file that says that a plugin may have a database, even if its present version declares none.
func databaseMark(r *Record) string { return filepath.Join(r.Home, "database") }

func (d databases) vet(ctx context.Context, m plugin.Manifest) error {
	if m.Database == nil {
		return nil
	}
	if err := d.server.Check(ctx); err != nil {
		return wire.Errorf(api.CodeUnavailable, "the plugin %s needs a database, but %v", m.ID, err)
	}
	return nil
}

func (d databases) migrate(ctx context.Context, r *Record, hello *plugin.InitializeParams) error {
	if r.Manifest.Database == nil {
		return nil
	}
	files, err := plugindb.ReadMigrations(r.Dir, r.Manifest.Database.MigrationsDir)
	if err != nil {
		return err
	}
	s, err := d.h.find(r.ID)
	if err != nil {
		return err
	}
	scope, _ := databaseScope(r, s, "") // it declares one
	hello.DatabaseNamespace = &scope.Namespace
	held, done, refusal := s.hold(ctx, "", migrateCapability)
	if refusal == nil {
		defer done()
		ctx = held
	}
	if err = os.WriteFile(databaseMark(r), nil, 0o600); err == nil {
		err = d.of(r).Migrate(ctx, scope, files, refusal == nil)
	}
	if err != nil && withdrawn(ctx) != nil {
		err = plugindb.ErrMayNotMigrate
	}
	if err != nil {
		return fmt.Errorf("prepare its database: %w", err)
	}
	return nil
}

func (d databases) drop(ctx context.Context, r *Record) error {
	if _, err := os.Stat(databaseMark(r)); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return d.of(r).Drop(ctx)
}
