package agenttest

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
)

// Kinds are the agents that Setup knows. Each is also its command's name.
var Kinds = []string{api.AgentClaude, api.AgentCodex}

// Setup makes the plain command claude or codex work in b's sessions, and
// returns the model that it talks to. Call it once for each kind, before the
// session starts. First-run dialogs are skipped, and b.Dir and the folders in
// trusted are trusted.
//
// Both agents run a harmless [Shell] command unasked, and ask before a [Risky] one.
func Setup(t testing.TB, b *berthtest.Berth, kind string, trusted ...string) *Model {
	t.Helper()
	path := filepath.Join(NodeModules(t), ".bin")
	for _, variable := range slices.Backward(b.Env) {
		if rest, ok := strings.CutPrefix(variable, "PATH="); ok {
			path += ":" + rest
			break
		}
	}
	m := NewModel(t)
	// The model's server is also a proxy that refuses everything.
	b.Env = append(b.Env, "PATH="+path, "HTTP_PROXY="+m.URL, "HTTPS_PROXY="+m.URL, "NO_PROXY=127.0.0.1")
	trusted = append(slices.Clone(trusted), b.Dir)
	switch kind {
	case api.AgentClaude:
		setupClaude(t, b, m, trusted)
	case api.AgentCodex:
		setupCodex(t, b, m, trusted)
	default:
		t.Fatalf("no agent of the kind %q", kind)
	}
	return m
}

func setupClaude(t testing.TB, b *berthtest.Berth, m *Model, trusted []string) {
	b.Env = append(b.Env, "ANTHROPIC_BASE_URL="+m.URL, "ANTHROPIC_AUTH_TOKEN=dummy",
		"DISABLE_TELEMETRY=1", "DISABLE_AUTOUPDATER=1", "DISABLE_ERROR_REPORTING=1", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1")
	projects := object{}
	for _, dir := range trusted {
		projects[dir] = object{"hasTrustDialogAccepted": true}
	}
	write(t, filepath.Join(b.Dir, ".claude.json"), encode(object{"hasCompletedOnboarding": true, "hasSeenAutoDefaultNudge": true, "theme": "dark", "projects": projects}))
	write(t, filepath.Join(b.Dir, ".claude", "settings.json"), encode(object{
		"permissions": object{"defaultMode": "default", "allow": []string{"Bash(sh -c *)"}},
	}))
}

func setupCodex(t testing.TB, b *berthtest.Berth, m *Model, trusted []string) {
	b.Env = append(b.Env, "SCRIPTED_MODEL_KEY=dummy")
	config := fmt.Sprintf(`model = "scripted"
model_provider = "scripted"
approval_policy = "on-request"
sandbox_mode = "workspace-write"
check_for_update_on_startup = false
analytics.enabled = false
features = { plugins = false, apps = false, daemon_auto_start = false, daemon_updates = false }
model_providers.scripted = { name = "scripted", base_url = "%s/v1", wire_api = "responses", env_key = "SCRIPTED_MODEL_KEY" }
`, m.URL)
	for _, dir := range slices.Compact(slices.Sorted(slices.Values(trusted))) {
		config += fmt.Sprintf("projects.%q.trust_level = \"trusted\"\n", dir)
	}
	write(t, filepath.Join(b.Dir, ".codex", "config.toml"), config)
}

func write(t testing.TB, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

// An object is a JSON object.
type object = map[string]any

func encode(v any) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(data)
}
