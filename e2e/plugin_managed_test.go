package e2e

// What a plugin has on the board: the rows that its manifest declares, and the objects that it sees in issues.

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/plugintest"
	"github.com/berth/berth/plugin"
)

func mustHave(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Fatalf("%q is not in:\n%s", part, text)
		}
	}
}

func TestPluginsManagedRowsRunAsTheOwnerSays(t *testing.T) {
	t.Parallel()
	b := newCrew(t).Berth
	dir := plugintest.Package(t, b, plugintest.NewSDK, func(m *plugin.Manifest) {
		m.LocalFolders, m.Capabilities = []plugin.LocalFolder{{FolderKey: "notes", DisplayName: "Notes"}}, append(m.Capabilities, "local.folders")
		m.Agents[0].Instructions.Content += " Notes: {{localFolders.notes.path}}."
	}, "board", "managed")
	p := plugintest.InstallDir(t, b, dir, false)
	keys := plugintest.Params{"agentKey": "helper", "projectKey": "desk", "routineKey": "digest", "skillKey": "howto"}
	call := func(method, status string) (m plugin.Managed) {
		t.Helper()
		text, err := p.TryHost(method, keys)
		if err != nil || json.Unmarshal([]byte(text), &m) != nil || m.Status != status {
			t.Fatalf("%s gave %s (%v), want %s", method, text, err, status)
		}
		return m
	}
	refused := func(part string, args ...string) {
		t.Helper()
		_, stderr, _ := b.Try(args...)
		mustHave(t, stderr, part)
	}

	// The owner's rows of the same names stay the owner's.
	b.Run("skill", "add", "howto", "--body", "Mine.")
	b.Run("agent", "add", "helper", "--instructions", "Be kind.", "--", "sh", "-c", `berth inbox; cat "$BERTH_SKILLS"/howto-2/references/more.md`)
	call("agents.managed.get", "missing")
	if m := call("routines.managed.reconcile", "missing_refs"); len(m.MissingRefs) != 2 || m.Routine != nil {
		t.Fatalf("got %+v", m)
	}
	agent := call("agents.managed.reconcile", "created").Agent
	if skill := call("skills.managed.get", "resolved").Skill; agent.Name != "helper-2" || skill.Slug != "howto-2" || agent.Status != api.AgentPaused {
		t.Fatalf("got %+v and %+v", agent, skill)
	}
	call("projects.managed.reconcile", "created")
	call("routines.managed.reconcile", "created")
	call("routines.managed.reconcile", "resolved")
	if _, err := p.TryHost("skills.managed.reset", plugintest.Params{"skillKey": "other"}); plugintest.Code(err) != plugin.CodeInvalidParams {
		t.Fatalf("an undeclared key gave %v", err)
	}

	// Its work waits until a local agent stands for it.
	refused("berth plugin agent probe helper AGENT", "agent", "resume", "helper-2")
	refused("berth plugin agent probe helper AGENT", "agent", "invoke", "helper-2", "Hello")
	mustHave(t, b.Run("plugin", "managed", p.ID), "unbound")
	fired := plugintest.Host(p, plugin.RoutinesManagedRun, keys)
	mustHave(t, b.Run("issue", "show", *fired.LinkedIssueID), "Digest of news", "probe:digest", "Desk", "queued")
	b.Run("plugin", "agent", p.ID, "helper", "helper")
	mustHave(t, b.Run("plugin", "managed", p.ID), "runs as helper")
	run := berthtest.JSON[[]api.Run](b, "runs", "ls")[0].ID
	b.Run("runs", "wait", run)
	mustHave(t, plugintest.Do(p, api.RunOutput, api.RunOutputParams{ID: run}).Text,
		"Digest of news", "Be kind.", "Keep the desk tidy. Notes: (not configured).", "Be brief.", "Newest first.")
	refused("change that one", "agent", "edit", "helper-2", "--sandbox")

	// The owner's changes stay until a reset, and the binding after it.
	b.Run("agent", "edit", "helper-2", "--instructions", "Other.")
	b.Run("skill", "edit", "howto-2", "--body", "Other.")
	for kind, file := range map[string]string{"agents": "AGENTS.md", "skills": "SKILL.md"} {
		if drift := call(kind+".managed.reconcile", "resolved").DefaultDrift; drift == nil || !slices.Equal(drift.ChangedFiles, []string{file}) {
			t.Fatalf("the drift of %s is %+v", kind, drift)
		} else if drift = call(kind+".managed.reset", "reset").DefaultDrift; drift != nil {
			t.Fatalf("after a reset it is %+v", drift)
		}
	}
	paused := plugintest.Host(p, plugin.RoutinesManagedUpdate, plugintest.Params{"routineKey": "digest", "status": "paused"})
	if reset := call("routines.managed.reset", "reset").Routine; paused.Status != "paused" || reset.Status != "active" || reset.ID != paused.ID {
		t.Fatalf("got %+v and then %+v", paused, reset)
	}
	mustHave(t, b.Run("skill", "show", "howto"), "Mine.")

	b.Run("plugin", "rm", p.ID)
	p = plugintest.InstallDir(t, b, dir, false)
	if again := call("agents.managed.reconcile", "relinked").Agent; again.ID != agent.ID || again.Status != api.AgentIdle {
		t.Fatalf("got %+v", again)
	}
	b.Run("agent", "rm", "helper")
	mustHave(t, b.Run("agent", "show", "helper-2"), "paused", "no local agent stands for it")
	b.Run("routine", "rm", paused.ID)
	b.Run("company", "add", "other")
	refused("not enabled", "plugin", "managed", p.ID, "--company", "other")
	call("routines.managed.get", "missing")
}

func TestPluginTurnsURLsIntoLiveObjects(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	p := plugintest.Install(t, b, plugintest.NewSDK, "objects")
	ticket := func(id, result string) {
		p.Action("ticket", plugintest.Params{"id": id, "result": json.RawMessage(result)})
	}
	stands := func(id, label, more string) {
		ticket(id, fmt.Sprintf(`{"ok": true, "snapshot": {"statusCategory": "open", "statusTone": "info", "statusLabel": %q%s}}`, label, more))
	}
	await := func(want string) {
		t.Helper()
		berthtest.Eventually(t, "the objects to be "+want, func() bool {
			var got []string
			for _, o := range plugintest.Do(p, api.IssueObjects, api.RowRef{ID: "BER-1"}) {
				got = append(got, fmt.Sprintf("%s %s %s", *o.DisplayKey, plugin.JSON(o.StatusLabel), o.Liveness))
			}
			return strings.Join(got, ", ") == want
		})
	}
	asked := func(want string) {
		t.Helper()
		if got := p.Action("asked", nil); got != want {
			t.Fatalf("the worker was asked %s, want %s", got, want)
		}
	}

	b.Run("company", "add", "other")
	b.Run("issue", "add", "Not its company: https://tracker.example/ticket/9", "--company", "other")
	stands("1", "New", "")
	b.Run("issue", "add", "Links", "--body", "See [it](https://Tracker.example/ticket/1?token=secret#top), https://tracker.example/wiki/3. "+
		"Not `https://tracker.example/ticket/4` or https://me:secret@tracker.example/ticket/5")
	await(`T-1 "New" fresh`)
	asked(`["description https://tracker.example/ticket/1","description https://tracker.example/wiki/3","resolve 1"]`)

	stands("1", "Review", "")
	plugintest.Do(p, api.PluginWebhook, api.PluginWebhookParams{Plugin: p.ID, Key: "changed"})
	await(`T-1 "Review" fresh`)
	asked(`["refresh 1"]`)
	mustHave(t, b.Run("issue", "show", "BER-1"), "T-1", "Review")
	mustHave(t, string(plugin.JSON(plugintest.Do(p, api.EventsList, api.EventsParams{}))), "external_object.updated", `"to":"Review"`)

	// Without the capability for a batch it is asked singly. A failure keeps the status.
	b.Run("plugin", "revoke", p.ID, "external.objects.refresh")
	ticket("1", `{"ok": false, "liveness": "auth_required", "errorCode": "token"}`)
	b.Run("issue", "refresh", "BER-1")
	await(`T-1 "Review" auth_required`)
	if got := p.Action("asked", nil); strings.Contains(got, "refresh") {
		t.Fatalf("the worker was asked %s", got)
	}

	// A URL waits for the capability, and an object is asked after again when its time is up.
	b.Run("plugin", "revoke", p.ID, "external.objects.detect")
	stands("2", "Running", `, "ttlSeconds": 1`)
	b.Run("issue", "comment", "BER-1", "And https://tracker.example/ticket/2")
	b.Run("issue", "edit", "BER-1", "--body", "")
	await("")
	b.Run("plugin", "grant", p.ID, "external.objects.detect")
	await(`T-2 "Running" fresh`)
	stands("2", "Merged", `, "isTerminal": true`)
	await(`T-2 "Merged" fresh`)

	b.KillDaemon()
	mustHave(t, b.Run("issue", "show", "BER-1"), "Merged")
	b.Run("plugin", "rm", p.ID)
	await("")
}
