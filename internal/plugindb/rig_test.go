package plugindb

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/events"
	"github.com/berth/berth/internal/home"
	"github.com/berth/berth/internal/need"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/plugin"
)

// A world is a home whose core rows a test sets. It is their Source.
type world struct {
	t      *testing.T
	home   home.Home
	store  *store.DB
	log    *events.Log
	server *Server
	rows   map[Ref]plugin.Object
	scans  int // calls of All
}

func newWorld(t *testing.T, config string) *world {
	dir := t.TempDir()
	w := &world{t: t, home: home.Home{Dir: dir, Config: filepath.Join(dir, "config.toml")}, rows: map[Ref]plugin.Object{}}
	if _, err := Describe(t.Context(), w.home); err != nil {
		need.Missing(t, "PostgreSQL")
	}
	must(t, os.WriteFile(w.home.Config, []byte(config), 0o600))
	var err error
	w.store, err = store.Open(w.home.Database(), events.Schema)
	must(t, err)
	w.log = events.New(w.store)
	w.server = NewServer(w.home, w.log, w)
	t.Cleanup(func() {
		w.server.Close()
		w.store.Close()
	})
	return w
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (w *world) All(_ context.Context, company, table string) iter.Seq2[any, error] {
	w.scans++
	return func(yield func(any, error) bool) {
		for ref, row := range w.rows {
			if ref.Company == company && ref.Table == table && !yield(row, nil) {
				return
			}
		}
	}
}

func (w *world) One(_ context.Context, ref Ref) (any, error) {
	if row, ok := w.rows[ref]; ok {
		return row, nil
	}
	return nil, nil
}

func (w *world) Touched(e api.Event) []Ref {
	var ref Ref
	must(w.t, json.Unmarshal(e.Data, &ref))
	return []Ref{ref}
}

// set changes a row, or with nil deletes it, and logs that.
func (w *world) set(ref Ref, row plugin.Object) Ref {
	if delete(w.rows, ref); row != nil {
		row["id"], row["companyId"] = ref.ID, ref.Company
		w.rows[ref] = row
	}
	must(w.t, w.store.Write(func(tx *store.Tx) error { return w.log.Append(tx, "changed", time.Now(), "", ref) }))
	return ref
}

// A tenant is a plugin in a world.
type tenant struct {
	t         *testing.T
	w         *world
	id        uuid.UUID
	scope     Scope
	companies []string
}

func (w *world) tenant(t *testing.T, companies []string, tables ...string) *tenant {
	p := &tenant{t: t, w: w, id: uuid.New(), companies: companies}
	p.scope = Scope{Namespace: "own", Tables: tables, Companies: func() []string { return p.companies }}
	return p
}

func (p *tenant) db() *DB { return p.w.server.DB(p.id) }

func (p *tenant) migrate(sql string) error {
	dir := p.t.TempDir()
	must(p.t, os.WriteFile(filepath.Join(dir, uuid.NewString()+".sql"), []byte(sql), 0o600))
	files, err := ReadMigrations(dir, "./")
	must(p.t, err)
	return p.db().Migrate(p.t.Context(), p.scope, files, true)
}

// try runs a query or a write, and returns the rows, their count, or the error, as text.
func (p *tenant) try(sql string, params ...any) string {
	call := plugin.SQLParams{SQL: sql}
	for _, value := range params {
		call.Params = append(call.Params, plugin.JSON(value))
	}
	var result any
	var err error
	if strings.Contains(sql, "SELECT") {
		result, err = p.db().Query(p.t.Context(), p.scope, call)
	} else {
		result, err = p.db().Execute(p.t.Context(), p.scope, call)
	}
	if err != nil {
		return fmt.Sprint("error: ", err)
	}
	return string(plugin.JSON(result))
}

func (p *tenant) gives(want, sql string, params ...any) {
	p.t.Helper()
	got := p.try(sql, params...)
	if part, fails := strings.CutPrefix(want, "error: "); got != want && (!fails || !strings.Contains(got, part)) {
		p.t.Errorf("%.200s\ngave %.500s\nwant %s", sql, got, want)
	}
}
