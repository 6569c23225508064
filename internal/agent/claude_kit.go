package agent

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"path/filepath"
	"strings"
)

// What is copied of Claude Code's files, beside switches and numbers. Hooks, helpers,
// plugins and MCP servers name programs of the host, and may hold credentials.
const (
	claudeSettingKeys = "model permissions theme outputStyle language effortLevel editorMode attribution autoUpdatesChannel"
	claudeStateKeys   = "theme editorMode preferredNotifChannel lastOnboardingVersion lastReleaseNotesSeen"
)

func claudePasses(name string) bool {
	return listed("ANTHROPIC_BASE_URL CLAUDE_CODE_MAX_OUTPUT_TOKENS MAX_THINKING_TOKENS API_TIMEOUT_MS BASH_DEFAULT_TIMEOUT_MS BASH_MAX_TIMEOUT_MS", name) ||
		listed("DISABLE_TELEMETRY DISABLE_AUTOUPDATER DISABLE_ERROR_REPORTING DISABLE_PROMPT_CACHING DISABLE_COST_WARNINGS", name) ||
		strings.HasPrefix(name, "CLAUDE_CODE_DISABLE_") || strings.HasPrefix(name, "ANTHROPIC_") && strings.HasSuffix(name, "_MODEL")
}

func (claude) kit(g guest) kit {
	dir := cmp.Or(g.host["CLAUDE_CONFIG_DIR"], filepath.Join(g.host["HOME"], ".claude"))
	state := filepath.Join(cmp.Or(g.host["CLAUDE_CONFIG_DIR"], g.host["HOME"]), ".claude.json")
	settings := filepath.Join(dir, "settings.json")
	configuredURL, _ := child(decodeObject(g.hostFile(settings)), "env")["ANTHROPIC_BASE_URL"].(string)
	elsewhere := cmp.Or(g.env["CLAUDE_CODE_USE_BEDROCK"], g.env["CLAUDE_CODE_USE_VERTEX"], g.env["CLAUDE_CODE_USE_FOUNDRY"]) != ""
	return kit{
		hosts: []string{"api.anthropic.com"}, urls: []string{g.variable("ANTHROPIC_BASE_URL"), configuredURL},
		keys:    []string{"ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"},
		keyless: elsewhere || g.runs(claudeSubcommands) || g.has("-h --help -v --version --settings"),
		login:   ".claude/.credentials.json", hint: "; with a subscription, claude setup-token prints a CLAUDE_CODE_OAUTH_TOKEN",
		passes: claudePasses,
		files: []setting{
			{".claude.json", state, func(old []byte) []byte { return claudeState(g, state, old) }},
			g.once(".claude/settings.json", settings, claudeOwnSettings),
			g.once(".claude/CLAUDE.md", filepath.Join(dir, "CLAUDE.md"), bytes.Clone),
			g.once(".claude/keybindings.json", filepath.Join(dir, "keybindings.json"), bytes.Clone),
		},
	}
}

func claudeOwnSettings(text []byte) []byte {
	all := decodeObject(text)
	kept, env := harmless(all, claudeSettingKeys), child(all, "env")
	if maps.DeleteFunc(env, func(name string, _ any) bool { return !claudePasses(name) }); len(env) > 0 {
		kept["env"] = env
	}
	delete(child(kept, "permissions"), "additionalDirectories")
	return encodeObject(kept)
}

// claudeState returns the sandbox's .claude.json with the answers to the first dialogs, or nil if it has them.
func claudeState(g guest, source string, old []byte) []byte {
	const trusted = "hasTrustDialogAccepted"
	users, state := decodeObject(g.hostFile(source)), decodeObject(old)
	before := encodeObject(state)
	if old == nil {
		state = harmless(users, claudeStateKeys)
	}
	state["hasCompletedOnboarding"] = true
	if g.trusts(child(users, "projects"), trusted, true) {
		for _, dir := range g.folders {
			child(child(state, "projects"), dir)[trusted] = true
		}
	}
	// Its terminal interface asks before it uses a key, and knows one by its last 20 characters.
	if key := strings.TrimSpace(g.env["ANTHROPIC_API_KEY"]); key != "" && g.terminal {
		child(state, "customApiKeyResponses")["approved"] = []string{key[max(len(key)-20, 0):]}
	}
	if after := encodeObject(state); !bytes.Equal(before, after) {
		return after
	}
	return nil
}

// decodeObject returns an empty object for what is none.
func decodeObject(text []byte) (o object) {
	if json.Unmarshal(text, &o) != nil || o == nil {
		return object{}
	}
	return o
}

// encodeObject does not indent, which would make gigabytes of a deeply nested file.
func encodeObject(o object) []byte {
	text, _ := json.Marshal(o) // it was decoded from JSON
	return append(text, '\n')
}
