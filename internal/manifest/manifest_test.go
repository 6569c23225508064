package manifest

import (
	_ "embed"
	"io/fs"
	"path"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

//go:embed testdata/whole.json
var whole string

var faults = []struct{ old, new, want string }{
	{`"acme.whole"`, `"../x"`, `id: "../x" must be`},
	{`"unknown": true`, `"ID": "../x"`, `id: "../x" must be`},
	{`"apiVersion": 1`, `"apiVersion": "1"`, "apiVersion: it must be a whole number, not string"},
	{`"apiVersion": 1`, `"apiVersion": 2`, "apiVersion: it must be 1"},
	{`"1.2.0-beta.1"`, `"1.2"`, `version: "1.2" must be`},
	{`"2026.318.0"`, `"2027.1.0"`, "minimumHostVersion: it needs Paperclip 2027.1.0"},
	{`"unknown": true`, `"minimumPaperclipVersion": "1.0.0"`, "minimumPaperclipVersion: it must equal"},
	{`"Café"`, `"` + strings.Repeat("é", 101) + `"`, "displayName: it has 101 characters"},
	{`"Café"`, "\"Caf\xe9\"", "not UTF-8"},
	{`"author": "Acme",`, ``, "author: it is required"},
	{`["ui"]`, `[]`, "categories: it needs at least one"},
	{`"jobs.schedule",`, `"jobs.schedule", "root",`, `capabilities[1]: "root"`},
	{`"unknown": true,`, `"unknown": true`, "not JSON: line 11"},
	{`./dist/worker.js`, `/bin/sh`, "entrypoints.worker"},
	{`./dist/worker.js`, `a/../../w.js`, "entrypoints.worker"},
	{`, "ui": "./dist/ui/"`, ``, "entrypoints.ui: it is required"},
	{`{ "type": "object" }`, `{ "$ref": "#/nowhere" }`, "instanceConfigSchema"},
	{`*/15 * * * *`, `61 * * * *`, "jobs[0].schedule"},
	{`"tidy"`, `"sync"`, `jobs[1].jobKey: "sync" is a duplicate of jobs[0].jobKey`},
	{`{ "required": ["text"] }`, `"text"`, "tools[0].parametersSchema"},
	{`"sql"`, `"../sql"`, "database.migrationsDir"},
	{`"goals"`, `"secrets"`, "database.coreReadTables[1]"},
	{`/notes/:issue`, `/api/:issue`, "apiRoutes[0].path"},
	{`"param": "issue"`, `"param": "id"`, "apiRoutes[0].companyResolution.param"},
	{`a/b.md`, `/etc/b.md`, "localFolders[0].requiredFiles[0]"},
	{`nativeSyncIn`, `nativeSync`, `environmentDrivers[0]: unknown field "nativeSync"`},
	{`["snapshot"]`, `["image"]`, "environmentDrivers[0].templateConfigBinding.unsetFields[0]"},
	{`["push"]`, `["pull"]`, "objectReferences[0].webhookEndpointKeys[0]"},
	{`"A.md"`, `"../A.md"`, "agents[0].instructions.files"},
	{`"planned"`, `"soon"`, "projects[0].status"},
	{`"resourceKind": "agent"`, `"resourceKind": "skill"`, "routines[0].assigneeRef.resourceKind"},
	{`"type": "number"`, `"type": "select"`, "routines[0].variables[0].options"},
	{`0 3 * * *`, `@daily`, "routines[0].triggers[0].cronExpression"},
	{`more.md`, `./skill.md`, "skills[0].files[0].path"},
	{`"entityTypes": ["issue"]`, `"entityTypes": []`, "ui.slots[0].entityTypes"},
	{`"toolbarButton"`, `"roof"`, "ui.launchers[0].placementZone"},
	{`"render"`, `"draw"`, "ui.launchers[0].render"},
}

func refused(t *testing.T, err error, want string) {
	t.Helper()
	if wire.CodeOf(err) != wire.CodeInvalidArgument || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want a refusal with %q", err, want)
	}
}

func TestAFaultIsNamedByItsField(t *testing.T) {
	for _, f := range faults {
		_, err := Parse("m.json", []byte(strings.Replace(whole, f.old, f.new, 1)))
		refused(t, err, f.want)
	}
}

func TestEachDeclarationDemandsItsCapability(t *testing.T) {
	m, err := Parse("m.json", []byte("\ufeff"+strings.ReplaceAll(whole, "\n", "\r\n")))
	if err != nil || m.DisplayName != "Café" || len(m.Capabilities) != 16 {
		t.Fatalf("got %+v, %v", m, err)
	}
	for i, capability := range m.Capabilities {
		less := m
		less.Capabilities = slices.Delete(slices.Clone(m.Capabilities), i, i+1)
		_, err := Parse("m.json", plugin.JSON(less))
		refused(t, err, "it needs "+capability+" in capabilities")
	}
}

func TestTheOrderOfSearch(t *testing.T) {
	pkg := fstest.MapFS{}
	_, err := Find(pkg)
	refused(t, err, "no manifest")
	for _, name := range []string{"manifest.json", "manifest.js", "dist/manifest.js", "lib/m.mjs"} {
		if pkg[name] = new(fstest.MapFile); name == "lib/m.mjs" {
			pkg["package.json"] = &fstest.MapFile{Data: []byte(`{"paperclipPlugin": {"manifest": "./lib/m.mjs"}}`)}
		}
		if got, err := Find(pkg); got != name || err != nil {
			t.Errorf("got %q, %v, want %q", got, err, name)
		}
	}
	delete(pkg, "lib/m.mjs")
	_, err = Find(pkg)
	refused(t, err, "paperclipPlugin.manifest: the package has no file")
}

func TestNamedFilesMustBeInThePackage(t *testing.T) {
	m, _ := Parse("m.json", []byte(whole))
	pkg := fstest.MapFS{}
	for _, step := range [][2]string{{"entrypoints.worker", "dist/worker.js"}, {"entrypoints.ui", "dist/ui/index.js"}, {"database.migrationsDir", "sql/1.sql"}} {
		refused(t, CheckFiles(pkg, "m.json", m), step[0])
		pkg[step[1]] = new(fstest.MapFile)
	}
	if err := CheckFiles(pkg, "m.json", m); err != nil {
		t.Error(err)
	}
	m.Entrypoints.Worker = "sql/1.sql"
	refused(t, CheckFiles(pkg, "m.json", m), "chmod +x")
}

func FuzzParse(f *testing.F) {
	f.Add(whole)
	for _, fault := range faults {
		f.Add(strings.Replace(whole, fault.old, fault.new, 1))
	}
	f.Fuzz(func(t *testing.T, text string) {
		m, err := Parse("m.json", []byte(text))
		if err != nil {
			refused(t, err, "m.json")
			return
		}
		if !fs.ValidPath(path.Clean(m.Entrypoints.Worker)) || strings.Contains(m.ID, "/") {
			t.Errorf("accepted the id %q and the worker %q", m.ID, m.Entrypoints.Worker)
		}
		if _, err := Parse("m.json", plugin.JSON(m)); err != nil {
			t.Errorf("what is stored of it is not valid: %v", err)
		}
	})
}
