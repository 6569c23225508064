package e2e

// The board, as plugins reach it.

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/home"
	"github.com/berth/berth/internal/need"
	"github.com/berth/berth/internal/plugindb"
	"github.com/berth/berth/internal/plugintest"
	"github.com/berth/berth/plugin"
)

// sdkMethods returns the installed SDK's methods of the host, each with its capability or "".
func sdkMethods(t *testing.T) (methods map[string]string) {
	cmd := exec.Command("node", "--input-type=module", "-e", `
		import { createHostClientHandlers, getRequiredCapability } from '@paperclipai/plugin-sdk';
		const names = Object.keys(createHostClientHandlers({ pluginId: '', capabilities: [], services: {} }));
		console.log(JSON.stringify(Object.fromEntries(names.map((name) => [name, getRequiredCapability(name)]))));`)
	cmd.Dir = filepath.Dir(plugintest.NodeModules(t))
	out, err := cmd.Output()
	if err != nil || json.Unmarshal(out, &methods) != nil || len(methods) < 101 {
		t.Fatalf("the SDK's methods: %v: %s", err, out)
	}
	return methods
}

type hostAnswer struct {
	Method string
	Result json.RawMessage
}

func TestEveryHostMethodOfTheSDK(t *testing.T) {
	t.Parallel()
	c := newCrew(t)
	if _, err := plugindb.Describe(t.Context(), home.Home{Dir: c.Home}); err != nil {
		need.Missing(t, "PostgreSQL")
	}
	dir := plugintest.Package(t, c.Berth, plugintest.NewSDK, func(m *plugin.Manifest) {
		m.Capabilities = append(m.Capabilities, "events.subscribe", "events.emit")
		m.Database.CoreReadTables = strings.Fields(`companies projects goals agents issues issue_documents issue_relations issue_comments
			heartbeat_runs cost_events approvals issue_approvals budget_incidents`)
	}, "board", "records", "fence", "database", "managed")
	putFile(t, filepath.Join(dir, "1.sql"), "CREATE TABLE "+plugindb.Namespace(plugintest.ID, "")+".notes (issue uuid REFERENCES public.issues (id))")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { fmt.Fprint(w, filepath.Clean(r.URL.Path)) }))
	defer server.Close()
	s := newHostScript(c, dir)
	s.vars["server"], s.vars["notes"] = server.Listener.Addr().String(), c.Work("notes")
	c.Run("plugin", "folder", s.ID, "notes", s.vars["notes"])
	for _, script := range []string{"setup", "before", "board", "after"} {
		s.play(script)
	}

	var transcript []hostAnswer
	if err := json.Unmarshal([]byte(s.Action("transcript", nil)), &transcript); err != nil {
		t.Fatal(err)
	}
	powerless := plugintest.InstallDir(t, c.Berth, plugintest.Package(t, c.Berth, plugintest.Go, func(m *plugin.Manifest) {
		m.ID, m.Capabilities = "powerless", []string{"costs.read"}
	}, "board"), false)
	methods := sdkMethods(t)
	for method, capability := range methods {
		if !slices.ContainsFunc(transcript, func(a hostAnswer) bool { return a.Method == method }) {
			t.Errorf("the SDK never got an answer to %s", method)
		} else if !s.checked[method] {
			t.Errorf("no script checks the effect of %s", method)
		}
		_, err := powerless.TryHost(method, nil)
		if denied := plugintest.Code(err) == plugin.CodeCapabilityDenied; denied != (capability != "") || denied && !strings.HasSuffix(err.Error(), " "+capability) {
			t.Errorf("%s needs the capability %q, but with none it gave: %v", method, capability, err)
		}
	}
	checkResultTypes(t, transcript, methods)
}

// checkResultTypes compiles the answers against the SDK's types, which declare a time now as a Date and now as a string.
func checkResultTypes(t *testing.T, transcript []hostAnswer, methods map[string]string) {
	var source strings.Builder
	source.WriteString(`import type { WorkerToHostMethods as M } from '@paperclipai/plugin-sdk';
type Result<K extends keyof M> = [M[K][1]] extends [void] ? null : M[K][1];
declare function of<K extends keyof M>(method: K): <R extends Result<K>>(result: R) => void;
declare function revived(time: string): Date & string;
// @ts-expect-error Or else the types were not found.
of('issues.get')({ id: '' });
const unlisted: Record<Exclude<keyof M, keyof typeof listed>, never> = {};
`)
	times := regexp.MustCompile(`"\d{4}-\d\d-\d\dT[\d:.]+Z"`)
	for _, answer := range transcript {
		fmt.Fprintf(&source, "of(%q)(%s);\n", answer.Method, times.ReplaceAllString(string(answer.Result), "revived($0)"))
	}
	fmt.Fprintf(&source, "const listed = %s;\n", plugin.JSON(methods))
	dir, modules := t.TempDir(), plugintest.NodeModules(t)
	putFile(t, filepath.Join(dir, "results.ts"), source.String())
	if err := os.Symlink(modules, filepath.Join(dir, "node_modules")); err != nil {
		t.Fatal(err)
	}
	tsc := exec.Command(filepath.Join(modules, ".bin", "tsc"), "--strict", "--noEmit", "--skipLibCheck", "--module", "preserve", "results.ts")
	tsc.Dir = dir
	if out, err := tsc.CombinedOutput(); err != nil {
		t.Errorf("tsc: %v\n%s", err, out)
	}
}

func TestPluginsOfEachBuildReachTheBoard(t *testing.T) {
	t.Parallel()
	plugintest.Each(t, func(t *testing.T, build plugintest.Build) {
		c := newCrew(t)
		s := newHostScript(c, plugintest.Package(t, c.Berth, build, nil, "board"))
		if s.play("setup"); build == plugintest.OldSDK {
			s.play("old")
			return
		}
		before := plugintest.Do(s.Probe, api.EventsList, api.EventsParams{}).Cursor
		s.play("refusals")
		for _, e := range plugintest.Do(s.Probe, api.EventsList, api.EventsParams{After: before}).Events {
			if e.Type != "audit.denied" {
				t.Errorf("a refused call led to %s: %s", e.Type, e.Data)
			}
		}
		if build == plugintest.Go {
			s.play("board")
		}
	})
}

func TestPluginListsJoinTheBoardsPages(t *testing.T) {
	t.Parallel()
	p := plugintest.Install(t, berthtest.New(t), plugintest.Go, "board")
	for n := range api.MaxBoardPage + 2 {
		plugintest.Do(p, api.GoalAdd, api.GoalParams{Title: fmt.Sprint(n)})
	}
	all := plugintest.Host(p, plugin.GoalsList, nil)
	part := plugintest.Host(p, plugin.GoalsList, plugintest.Params{"limit": api.MaxBoardPage + 1, "offset": 1})
	if len(all) != api.MaxBoardPage+2 || len(part) != len(all)-1 || part[0].Title != "1" || part[api.MaxBoardPage].Title != "1001" {
		t.Fatal(len(all), len(part))
	}
}

func TestARunCallsPluginsAsItsAgentForItsCompany(t *testing.T) {
	t.Parallel()
	c := newCrew(t)
	p := plugintest.InstallDir(t, c.Berth, plugintest.Package(t, c.Berth, plugintest.Go, func(m *plugin.Manifest) {
		for path, policy := range map[string]string{"always": "always-for-agent", "working": "required-for-agent-in-progress"} {
			m.APIRoutes = append(m.APIRoutes, plugin.APIRoute{
				RouteKey: path, Method: "POST", Path: "/" + path + "/:on", Auth: "board-or-agent", Capability: "api.routes.register",
				CheckoutPolicy: policy, CompanyResolution: &plugin.CompanyResolution{From: "issue", Param: "on"},
			})
		}
	}, "calls", "events"), false).AddCompany("other")
	in := api.In{Company: p.Company}
	c.puppet("coder", "--company", "other")
	project := plugintest.Do(p, api.ProjectAdd, api.ProjectParams{In: in, Dir: c.repo})
	foreign := plugintest.Do(p, api.IssueAdd, api.IssueParams{Title: "Foreign"})
	free := plugintest.Do(p, api.IssueAdd, api.IssueParams{In: in, Title: "Free"})
	own := plugintest.Do(p, api.IssueAdd, api.IssueParams{In: in, Title: "Own", ProjectID: project.ID, AssigneeAgentID: "coder"})
	var run api.Run
	berthtest.Eventually(t, "the run to start", func() bool {
		run = plugintest.Do(p, api.RunList, api.RunListParams{PageParams: api.PageParams{In: in}})[0]
		return run.SessionID != nil
	})
	says := func(status int, method, params string, parts ...string) {
		t.Helper()
		out := filepath.Join(c.Dir, "out")
		c.do(run, status, fmt.Sprintf("berth call %s '{%s}' >%s 2>&1", method, params, out))
		text, _ := os.ReadFile(out)
		c.has(string(text), parts...)
	}
	route := func(path string) string { return fmt.Sprintf(`"plugin":"probe","method":"POST","path":%q`, path) }

	says(0, api.PluginTools.Name, "", p.Company, "probe__greet")
	says(0, api.PluginCallTool.Name, `"plugin":"probe","name":"greet","arguments":{"who":"x"}`, p.Company, run.AgentID, run.ID, project.ID)
	says(1, api.PluginTools.Name, `"company":"`+foreign.CompanyID+`"`, "acts only for")
	says(0, "plugin.request", route("/always/"+own.Identifier), p.Company, run.AgentID, run.ID)
	says(1, "plugin.request", route("/always/"+free.ID), "does not own")
	says(0, "plugin.request", route("/working/"+free.ID), p.Company)
	says(1, "plugin.request", route("/working/"+foreign.ID), "acts only for")
	says(1, "plugin.request", route("/working/none"), "no issue")
	c.has(c.Run("call", "plugin.request", "{"+route("/always/"+free.ID)+"}"), p.Company) // the owner's, for the issue's company

	berthtest.Eventually(t, "the session's event, for the run's company", func() bool {
		var seen []plugin.Event
		_ = json.Unmarshal([]byte(p.Action("seen", nil)), &seen) // or there are none
		return slices.ContainsFunc(seen, func(e plugin.Event) bool { return e.EventType == api.EventSessionStarted && e.CompanyID == p.Company })
	})
}
