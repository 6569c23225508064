package e2e

// Plugins' databases, on a private PostgreSQL that all builds of the probe share.

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/home"
	"github.com/berth/berth/internal/need"
	"github.com/berth/berth/internal/plugindb"
	"github.com/berth/berth/internal/plugintest"
	"github.com/berth/berth/plugin"
)

const notesTable = `CREATE TABLE NS.notes (
	id serial PRIMARY KEY, company_id uuid REFERENCES public.companies (id) ON DELETE CASCADE, body text DEFAULT ';', tags jsonb
); -- the end; really`

// A sqlProbe is a probe with a database.
type sqlProbe struct {
	*plugintest.Probe
	t *testing.T
}

// sqlPackage writes a package whose migrations have NS for the name of its schema.
func sqlPackage(t *testing.T, b *berthtest.Berth, build plugintest.Build, id string, migrations ...string) string {
	dir := plugintest.Package(t, b, build, func(m *plugin.Manifest) { m.ID = id }, "database")
	for i, sql := range migrations {
		if err := os.WriteFile(filepath.Join(dir, fmt.Sprint(i+1, ".sql")), []byte(strings.ReplaceAll(sql, "NS", plugindb.Namespace(id, ""))), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func (p sqlProbe) try(method, sql string, params ...any) (string, error) {
	call := plugintest.Params{"sql": strings.ReplaceAll(sql, "NS.", plugindb.Namespace(p.ID, "")+".")}
	if params != nil {
		call["params"] = params
	}
	return p.TryAction("db."+method, call)
}

func (p sqlProbe) gives(want, method, sql string, params ...any) {
	p.t.Helper()
	if got, err := p.try(method, sql, params...); got != want || err != nil {
		p.t.Fatalf("%s gave %s, %v; want %s", sql, got, err, want)
	}
}

func (p sqlProbe) refuses(want, method, sql string, params ...any) {
	p.t.Helper()
	if got, err := p.try(method, sql, params...); err == nil || !strings.Contains(err.Error(), want) {
		p.t.Fatalf("%s gave %s, %v; want the error %q", sql, got, err, want)
	}
}

// awaitSleepers waits until so many of the plugin's statements are in pg_sleep.
func (p sqlProbe) awaitSleepers(n int) {
	p.t.Helper()
	berthtest.Eventually(p.t, fmt.Sprint(n, " sleeping statements"), func() bool {
		got, _ := p.try("query", "SELECT count(*)::int AS n FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND usename = current_user")
		return got == fmt.Sprintf(`[{"n":%d}]`, n)
	})
}

// sleepInAWrite starts a write that never ends, and returns its outcome.
func (p sqlProbe) sleepInAWrite() <-chan error {
	outcome := make(chan error, 1)
	go func() {
		_, err := p.try("execute", "INSERT INTO NS.notes (body) SELECT 'late' FROM pg_sleep(600)")
		outcome <- err
	}()
	p.awaitSleepers(1)
	return outcome
}

func postmaster(t *testing.T, b *berthtest.Berth) int {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(b.Home, "postgres", "data", "postmaster.pid"))
	lines := strings.Split(string(text), "\n")
	if err != nil || lines[5] != "" { // the address that it listens on
		t.Fatalf("%q, %v", text, err)
	}
	pid, _ := strconv.Atoi(lines[0])
	return pid
}

func TestPluginDatabase(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	if _, err := plugindb.Describe(t.Context(), home.Home{Dir: b.Home}); err != nil {
		need.Missing(t, "PostgreSQL")
	}
	install := func(t *testing.T, build plugintest.Build, id string) sqlProbe {
		return sqlProbe{plugintest.InstallDir(t, b, sqlPackage(t, b, build, id, notesTable), false), t}
	}

	// Without PostgreSQL, only a plugin that needs it is refused.
	plain := sqlProbe{plugintest.InstallDir(t, b, plugintest.Package(t, b, plugintest.Go, func(m *plugin.Manifest) { m.Database = nil }, "database"), false), t}
	plain.refuses("declares no database", "query", "SELECT 1")
	configFile := filepath.Join(b.Home, "config.toml")
	if err := os.WriteFile(configFile, fmt.Appendf(nil, "[database]\nprograms = %q\n", b.Dir), 0o600); err != nil {
		t.Fatal(err)
	}
	pluginCommandFails(t, b, "apt install postgresql", "install", "--yes", sqlPackage(t, b, plugintest.Go, "first"))
	if out := b.Run("doctor") + b.Run("plugin", "ls"); !strings.Contains(out, "apt install postgresql") || strings.Contains(out, "first") {
		t.Fatal(out)
	}
	if _, err := os.Stat(filepath.Join(b.Home, "postgres")); !errors.Is(err, os.ErrNotExist) || os.Remove(configFile) != nil {
		t.Fatal("a server was made for nobody: ", err)
	}

	first := install(t, plugintest.Go, "first")
	first.gives(`{"rowCount":1}`, "execute", "INSERT INTO NS.notes (body) VALUES ('mine')")
	t.Run("builds", func(t *testing.T) {
		plugintest.Each(t, func(t *testing.T, build plugintest.Build) {
			p := install(t, build, string(build))
			if build == plugintest.OldSDK { // which has no db.*, and must not mind being given a database
				probeGives(t, p.Probe, "db.namespace", nil, "null")
				return
			}
			probeGives(t, p.Probe, "db.namespace", nil, strconv.Quote(plugindb.Namespace(p.ID, "")))
			testStatements(p)
			testCompanyRows(p)

			// A revocation ends a write in flight, which leaves nothing.
			outcome := p.sleepInAWrite()
			b.Run("plugin", "revoke", p.ID, "database.namespace.write")
			if err := <-outcome; plugintest.Code(err) != plugin.CodeCapabilityDenied {
				t.Fatal(err)
			}
			p.awaitSleepers(0)
			p.refuses("lacks the capability", "execute", "DELETE FROM NS.notes")
			p.refuses("read-only transaction", "query", "WITH gone AS (DELETE FROM NS.notes RETURNING 1) SELECT * FROM gone")
			p.gives(`[{"body":"a"},{"body":"theirs"}]`, "query", "SELECT body FROM NS.notes ORDER BY id")
		})
	})

	// An upgrade with a changed or a failing migration changes nothing.
	const addColumn = "ALTER TABLE NS.notes ADD done boolean"
	upgrade := func(migrations ...string) []string {
		return []string{"install", "--yes", sqlPackage(t, b, plugintest.Go, "first", migrations...)}
	}
	pluginCommandFails(t, b, `"1.sql" has changed`, upgrade(notesTable+" ", addColumn)...)
	pluginCommandFails(t, b, `"3.sql" failed, so none was applied: statement 2`, upgrade(notesTable, addColumn, "COMMENT ON TABLE NS.notes IS ''; COMMIT")...)
	b.Run("plugin", "revoke", "first", "database.namespace.migrate")
	pluginCommandFails(t, b, "lacks the capability database.namespace.migrate", upgrade(notesTable, addColumn)...)
	first.refuses(`"done" does not exist`, "query", "SELECT done FROM NS.notes")
	b.Run("plugin", "grant", "first", "database.namespace.migrate")
	b.Run(append([]string{"plugin"}, upgrade(notesTable, addColumn)...)...)
	const kept = `[{"body":"mine","done":null}]`
	first.gives(kept, "query", "SELECT body, done FROM NS.notes")

	// Removal takes the database and the roles.
	const count = "SELECT (SELECT count(*) FROM pg_database WHERE datname ~ 'berth_') AS d, (SELECT count(*) FROM pg_roles WHERE rolname ~ 'berth_') AS r"
	first.gives(`[{"d":"4","r":"8"}]`, "query", count)
	for _, build := range []plugintest.Build{plugintest.Go, plugintest.NewSDK, plugintest.OldSDK} {
		b.Run("plugin", "rm", string(build))
	}
	first.gives(`[{"d":"1","r":"2"}]`, "query", count)

	// The server ends with a killed daemon, even in the middle of a statement, and the next has the data.
	server, outcome := postmaster(t, b), first.sleepInAWrite()
	b.KillDaemon()
	if err := <-outcome; err == nil {
		t.Error("a write outlived its daemon")
	}
	berthtest.Eventually(t, "PostgreSQL to end", func() bool {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", server))
		return stat == nil || strings.Contains(string(stat), ") Z ")
	})
	b.Run("daemon", "start")
	first.gives(kept, "query", "SELECT body, done FROM NS.notes")

	// A server that dies is started again.
	server = postmaster(t, b)
	if err := syscall.Kill(server, syscall.SIGKILL); err != nil {
		t.Fatal(err)
	}
	awaitWorkerGone(t, server)
	first.gives(kept, "query", "SELECT body, done FROM NS.notes")

	// No setting gets a statement past the timeout.
	if err := os.WriteFile(configFile, []byte("[database]\ntimeout = \"500ms\"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	b.Run("daemon", "restart")
	if _, err := first.try("query", "SELECT set_config('statement_timeout', '0', false), pg_sleep(600)"); plugintest.Code(err) != plugin.CodeTimeout {
		t.Fatal(err)
	}
	first.awaitSleepers(0)

	// The last plugin takes the server along.
	server = postmaster(t, b)
	b.Run("plugin", "rm", "first")
	if syscall.Kill(server, 0) == nil {
		t.Fatal("PostgreSQL runs for nobody")
	}
}

func testStatements(p sqlProbe) {
	p.gives(`{"rowCount":2}`, "execute", "INSERT INTO NS.notes (body, tags) VALUES ($1, $2::jsonb), ($3, $4)", "a", `{"n":1}`, "'); --", []int{2})
	p.gives(`[{"body":"a","id":1,"tags":{"n":1}},{"body":"'); --","id":2,"tags":[2]}]`, "query", "SELECT id, body, tags FROM NS.notes ORDER BY id;")
	p.gives(`{"rowCount":1}`, "execute", "DELETE FROM NS.notes WHERE id = $1", 2)
	p.gives(`[]`, "query", "SELECT * FROM NS.notes WHERE id = 2")
	p.refuses("one statement", "query", "SELECT 1; SELECT 2")
	p.refuses("takes only INSERT", "execute", "DROP TABLE NS.notes")

	// PostgreSQL keeps it from other plugins' tables, from undeclared ones, and from writing berth's.
	p.refuses("does not exist", "query", "SELECT * FROM "+plugindb.Namespace("first", "")+".notes")
	p.refuses("does not exist", "query", "SELECT * FROM public.agents")
	p.gives(`[]`, "query", "SELECT identifier, title, status FROM public.issues")
	for _, write := range []string{"UPDATE public.companies SET name = 'x'", "DELETE FROM public.companies", "INSERT INTO public.issues (id) VALUES (gen_random_uuid())"} {
		p.refuses("permission denied", "execute", write)
	}
	p.refuses("permission denied", "query", "SELECT set_config('role', current_user || '_keeper', false)")
	p.refuses("permission denied", "query", "SELECT set_config('session_authorization', 'berth', false)")
}

// testCompanyRows shows that a company's rows come and go with the company, and that the plugin's own rows stay.
func testCompanyRows(p sqlProbe) {
	const names = "SELECT string_agg(name, ' ' ORDER BY created_at) AS names FROM public.companies"
	other := plugintest.Do(p.Probe, api.CompanyAdd, api.CompanyAddParams{Name: "of-" + p.ID})
	p.gives(`[{"names":"default"}]`, "query", names)
	p.refuses("foreign key", "execute", "INSERT INTO NS.notes (company_id) VALUES ($1)", other.ID)
	p.Berth.Run("plugin", "enable", p.ID, "--company", other.ID)
	p.gives(`[{"names":"default"}]`, "query", names)
	theirs, probe := p, *p.Probe
	theirs.Probe, probe.Company = &probe, other.ID
	theirs.gives(`[{"names":"`+other.Name+`"}]`, "query", names)
	p.gives(`{"rowCount":1}`, "execute", "INSERT INTO NS.notes (company_id, body) VALUES ($1, 'theirs')", other.ID)
	p.Berth.Run("plugin", "disable", p.ID, "--company", other.ID)
	p.gives(`[{"names":"default"}]`, "query", names)
	p.gives(`[{"body":"theirs"}]`, "query", "SELECT body FROM NS.notes WHERE company_id = $1", other.ID)
}
