package plugindb

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/events"
	"github.com/berth/berth/plugin"
)

func TestNamespace(t *testing.T) {
	for _, c := range [][3]string{
		{"paperclipai.plugin-llm-wiki", "llm_wiki", "plugin_llm_wiki_8f50da974f"},
		{"paperclipai.plugin-llm-wiki", "", "plugin_paperclipai_plugin_llm_wiki_8f50da974f"},
		{"paperclipai.plugin-llm-wiki", "_A--" + strings.Repeat("b", 40), "plugin_a_" + strings.Repeat("b", 34) + "_8f50da974f"},
	} {
		if got := Namespace(c[0], c[1]); got != c[2] {
			t.Errorf("%q gave %s", c, got)
		}
	}
}

func FuzzSplit(f *testing.F) {
	f.Add(`SELECT $1, $a$;$a$, E'\';', /* /* ; */ */ ";" -- ;`)
	f.Add("$ $$ e' /*/ $99999999999999999999")
	f.Fuzz(func(t *testing.T, sql string) {
		if got := strings.Join(slices.Collect(tokens(sql)), ""); got != sql {
			t.Fatalf("the tokens spell %q", got)
		}
		_, _, _ = parse(plugin.SQLParams{SQL: sql, Params: []json.RawMessage{[]byte("[1]")}}, []string{"SELECT"}) // it must not panic
	})
}

func TestOnAServer(t *testing.T) {
	w := newWorld(t, "")
	t.Run("values", func(t *testing.T) { testValues(t, w) })
	t.Run("copies", func(t *testing.T) { testCopies(t, w) })
	t.Run("url", func(t *testing.T) { testURL(t, w) })
}

func testValues(t *testing.T, w *world) {
	p := w.tenant(t, nil)
	for expression, want := range map[string]string{
		`1`: `1`, `1::bigint`: `"1"`, `1.50`: `"1.50"`, `1.5::float8`: `1.5`, `'NaN'::float4`: `null`, `true`: `true`, `NULL`: `null`, `''`: `""`,
		`'2026-01-02T03:04:05.678+01'::timestamptz`: `"2026-01-02 02:04:05.678+00"`, `'{"a": [1]}'::jsonb`: `{"a":[1]}`,
		`'\x00ff'::bytea`: `{"type":"Buffer","data":[0,255]}`, `ARRAY[[1,NULL],[3,4]]`: `[[1,null],[3,4]]`, `'{}'::text[]`: `[]`,
		`ARRAY['', 'NULL', 'a,"\}', 'b']`: `["","NULL","a,\"\\}","b"]`, `ARRAY['{"a":1}'::jsonb]`: `[{"a":1}]`, `'[0:1]={t,f}'::bool[]`: `[true,false]`,
		`lower('É')`: `"é"`, `$a$;$1$a$ /* /* ; */ $1 */ || E'\';$2'`: `";$1';$2"`,
	} {
		p.gives(`[{"v":`+want+`}]`, "SELECT "+expression+" AS v")
	}
	id, texts := uuid.NewString(), []any{`a"\,`, nil, "NULL"}
	p.gives(`[{"v":true}]`, "SELECT $1::uuid::text = $1 AND length($1) = 36 AS v", id)
	p.gives(`[{"a":true,"b":null,"c":{"x":1}}]`, "SELECT $1 AS a, $2::int AS b, $3::jsonb AS c", true, nil, plugin.Object{"x": 1})
	p.gives(`[{"a":true,"b":true}]`, "SELECT 2 IN $1 AS a, 1 = ANY($1) AS b", []int{1, 2})
	p.gives(`[{"v":`+string(plugin.JSON(texts))+`}]`, "SELECT $1::text[] AS v", texts)
	p.gives("error: $2 has no value", "SELECT $1, $2", 1)
	p.gives("error: does not use", "SELECT $2", 1, 2)
	p.gives("error: unterminated", "SELECT 'a")
	p.gives("error: over 32 MiB", "SELECT repeat('x', 1 << 20) FROM generate_series(1, 1000)")
	p.gives("error: over 32 MiB", "SELECT repeat('x', 33 << 20)")

	// A call leaves nothing in its session.
	must(t, p.migrate("CREATE TABLE own.t (v text)"))
	p.gives("1", "INSERT INTO t VALUES (set_config('TimeZone', 'Asia/Tokyo', false))")
	p.gives(`[{"v":"UTC"}]`, "SELECT current_setting('TimeZone') AS v")

	for _, sql := range []string{
		"CREATE FUNCTION own.f() RETURNS int LANGUAGE sql AS 'SELECT 1'", "CREATE EXTENSION pgcrypto", "CREATE TABLE public.t ()", "CREATE ROLE another",
	} {
		if err := p.migrate(sql); err == nil || !strings.Contains(err.Error(), "permission denied") {
			t.Errorf("%s: %v", sql, err)
		}
	}
}

func testCopies(t *testing.T, w *world) {
	ours, theirs := uuid.NewString(), uuid.NewString()
	issue := func(company, title string) Ref {
		return w.set(Ref{company, "issues", uuid.NewString()}, plugin.Object{"title": title})
	}
	followed, pinned := issue(ours, "followed"), issue(ours, "pinned")
	issue(theirs, "secret")
	for name := range coreTables {
		if name != "issues" {
			w.set(Ref{ours, name, ours}, plugin.Object{"createdAt": "2026-01-02T03:04:05Z", "unknown": 1})
		}
	}
	p := w.tenant(t, []string{ours}, slices.Sorted(maps.Keys(coreTables))...)
	must(t, p.migrate(`CREATE TABLE own.follows (issue uuid REFERENCES public.issues ON DELETE CASCADE);
		CREATE TABLE own.pins (issue uuid REFERENCES public.issues DEFERRABLE INITIALLY DEFERRED)`))
	p.gives(`[{"n":"13"}]`, "SELECT count(*) AS n FROM pg_tables WHERE schemaname = 'public'")
	p.gives(`[{"created_at":"2026-01-02 03:04:05+00"}]`, "SELECT created_at FROM public.issue_approvals")
	titles := func(want string) {
		t.Helper()
		p.gives(`[{"v":"`+want+`"}]`, "SELECT string_agg(title, ' ' ORDER BY title) AS v FROM public.issues")
	}
	titles("followed pinned")
	p.gives("1", "INSERT INTO own.follows VALUES ($1)", followed.ID)
	p.gives("1", "INSERT INTO own.pins VALUES ($1)", pinned.ID)

	// An update does not cascade, needs no scan, even for a new daemon, and takes any text.
	scans := w.scans
	w.server.Close()
	w.set(followed, plugin.Object{"title": json.RawMessage(`"a\u0000\\u0000\ud800"`)})
	issue(theirs, "another secret")
	titles("a\ufffd\\\\u0000\ufffd pinned")
	p.gives(`[{"n":"1"}]`, "SELECT count(*) AS n FROM own.follows")

	// A delete cascades. One that is blocked hides the row, and holds up nothing.
	w.set(pinned, nil)
	w.set(followed, nil)
	later := issue(ours, "later")
	titles("later")
	p.gives(`[{"n":"0"}]`, "SELECT count(*) AS n FROM own.follows")
	w.set(pinned, plugin.Object{"title": "pinned"})
	titles("later pinned")
	w.set(pinned, nil)
	titles("later")
	p.gives("1", "DELETE FROM own.pins")
	p.gives("error: foreign key", "INSERT INTO own.pins VALUES ($1)", pinned.ID)
	if w.scans != scans {
		t.Errorf("%d tables were scanned", w.scans-scans)
	}

	// Where the log has been trimmed, all is compared.
	kept := issue(ours, "kept")
	p.gives("1", "INSERT INTO own.follows VALUES ($1)", kept.ID)
	w.set(later, nil)
	issue(ours, "missed")
	issue(theirs, "a third")
	must(t, w.log.Trim(t.Context(), events.Bounds{Count: 1}))
	titles("kept missed")
	p.gives(`[{"n":"1"}]`, "SELECT count(*) AS n FROM own.follows")

	// What happened while it lacked a company shows once it has that again.
	p.companies = []string{theirs}
	w.set(kept, plugin.Object{"title": "renamed"})
	titles("a third another secret secret")
	p.companies = []string{ours}
	titles("missed renamed")
	p.scope.Tables = []string{"companies"}
	p.gives("error: permission denied", "SELECT FROM public.issues")
}

// testURL lets another home use w's server, with a password and as no superuser.
func testURL(t *testing.T, w *world) {
	admin := func(sql string) (found [][][]byte) {
		must(t, w.server.administer(t.Context(), "", func(conn *pgconn.PgConn) (err error) {
			found, err = rows(t.Context(), conn, sql)
			return err
		}))
		return found
	}
	admin("CREATE ROLE operator LOGIN CREATEDB CREATEROLE PASSWORD 'sesame'")
	admin("CREATE ROLE guest LOGIN PASSWORD 'sesame'")
	rules := filepath.Join(folder(w.home), "data", "pg_hba.conf")
	must(t, os.WriteFile(rules, []byte("local all berth trust\nlocal all all scram-sha-256\n"), 0o600))
	w.server.Close()
	address, err := w.server.address(t.Context())
	must(t, err)
	with := func(login string) *world {
		return newWorld(t, fmt.Sprintf("[database]\nurl = 'postgres://%s@/postgres?host=%s'\n", login, address.Host))
	}
	for login, want := range map[string]string{"operator:hunter2": "authentication failed", "guest:sesame": "CREATEDB and CREATEROLE", "a:hunter2%zz": "is not like"} {
		if err := with(login).server.Check(t.Context()); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", login, err)
		}
	}

	other, company := with("operator:sesame"), uuid.NewString()
	other.set(Ref{company, "companies", company}, plugin.Object{"name": "Acme"})
	p := other.tenant(t, []string{company}, "companies")
	must(t, p.migrate(`CREATE TABLE own.t (id uuid REFERENCES public.companies); INSERT INTO own.t SELECT id FROM public.companies;
		CREATE FUNCTION own.stubborn() RETURNS int LANGUAGE plpgsql AS $$
		BEGIN LOOP BEGIN PERFORM pg_sleep(600); EXCEPTION WHEN query_canceled THEN END; END LOOP; END $$`))
	other.server.Close()
	p.gives(`[{"name":"Acme"}]`, "SELECT name FROM own.t JOIN public.companies USING (id)")
	p.gives("error: permission denied", "DELETE FROM public.companies")

	// Here a plugin may have functions, but not even one that catches a cancel outlives its call.
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() {
		_, err := p.db().Query(ctx, p.scope, plugin.SQLParams{SQL: "SELECT own.stubborn()"})
		ended <- err
	}()
	sleepers := func(n int) {
		berthtest.Eventually(t, fmt.Sprint(n, " sleepers"), func() bool { return len(admin("SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep'")) == n })
	}
	sleepers(1)
	if cancel(); <-ended == nil {
		t.Error("a cancelled query succeeded")
	}
	sleepers(0)

	name := p.db().name
	must(t, p.db().Drop(t.Context()))
	if left := admin("SELECT FROM pg_database WHERE datname = '" + name + "' UNION ALL SELECT FROM pg_roles WHERE rolname ~ '" + name + "'"); len(left) > 0 {
		t.Error("the database or a role is left")
	}
	if _, err := os.Stat(folder(other.home)); err == nil {
		t.Error("a private server was made as well")
	}
}
