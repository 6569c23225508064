package agent

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/berth/berth/internal/subpath"
)

// What is copied of Codex's config.toml, beside switches and numbers. MCP servers, hooks, notify,
// headers and the shell's variables name programs of the host, or may hold credentials.
const (
	codexSettingKeys = `model review_model model_provider oss_provider model_reasoning_effort model_reasoning_summary model_verbosity service_tier
		approval_policy sandbox_mode personality profile web_search developer_instructions project_doc_fallback_filenames
		features tui notice analytics feedback history tools`
	codexProviderKeys = "name base_url wire_api env_key"

	// keyProvider is OpenAI with a key from the environment. Codex's own provider
	// takes one only from auth.json, which would stay among the sandbox's files.
	keyProvider = "openai-key"

	// maxCodexConfig bounds a sandbox's config.toml that is edited, since decoding takes quadratic time.
	maxCodexConfig = 128 << 10
)

func (codex) kit(g guest) kit {
	dir := cmp.Or(g.host["CODEX_HOME"], filepath.Join(g.host["HOME"], ".codex"))
	source := filepath.Join(dir, "config.toml")
	k := kit{
		hosts: []string{"api.openai.com"}, urls: []string{g.variable("OPENAI_BASE_URL")},
		keys:    []string{"OPENAI_API_KEY", "CODEX_API_KEY"},
		keyless: g.has("-h --help -V --version --oss") || g.runs(codexSubcommands) && !g.runs("exec e review"),
		login:   ".codex/auth.json",
		passes:  func(name string) bool { return listed("OPENAI_BASE_URL OPENAI_ORGANIZATION OPENAI_PROJECT", name) },
		files: []setting{
			{".codex/config.toml", source, func(old []byte) []byte { return codexConfig(g, source, old) }},
			g.once(".codex/AGENTS.md", filepath.Join(dir, "AGENTS.md"), bytes.Clone),
		},
	}
	if _, err := os.Stat(source); err == nil && subpath.Touches(source, g.writable) {
		k.keyless = true // it may name a provider, whose key comes by -e or --secret
	}
	if provider, custom := codexProvider(g.command, decodeTable(g.hostFile(source))); custom {
		url, _ := provider["base_url"].(string)
		key, _ := provider["env_key"].(string)
		k.hosts, k.urls, k.keys = nil, []string{url}, strings.Fields(key)
		k.keyless = k.keyless || len(k.keys) == 0
	}
	return k
}

// codexProvider returns the model provider that a command will use, and whether that is another than OpenAI.
func codexProvider(c command, config object) (provider object, custom bool) {
	for _, given := range c.take("-c --config") {
		key, value, _ := strings.Cut(given, "=")
		var parsed struct{ V any }
		if toml.Unmarshal([]byte("v="+value), &parsed) != nil {
			parsed.V = value // as Codex takes it
		}
		table, path := config, strings.Split(strings.TrimSpace(key), ".")
		for _, name := range path[:len(path)-1] {
			table = child(table, name)
		}
		table[path[len(path)-1]] = parsed.V
	}
	profile, _ := config["profile"].(string)
	if given := c.take("-p --profile"); len(given) > 0 {
		profile = given[len(given)-1]
	}
	name, _ := config["model_provider"].(string)
	if own, ok := child(child(config, "profiles"), profile)["model_provider"].(string); ok {
		name = own
	}
	return child(child(config, "model_providers"), name), name != "" && name != "openai"
}

// codexConfig returns the sandbox's config.toml with the answers to the first dialogs, or nil if it has them.
func codexConfig(g guest, source string, old []byte) []byte {
	if len(old) > maxCodexConfig {
		return nil
	}
	users, config := decodeTable(g.hostFile(source)), decodeTable(old)
	if len(config) == 0 && len(bytes.TrimSpace(old)) > 0 || headerBytes(config, 0) > maxSettings {
		return nil // Codex will say what is wrong with it
	}
	before, _ := toml.Marshal(config) // it was decoded from TOML
	if old == nil {
		config = harmless(users, codexSettingKeys)
		config["check_for_update_on_startup"] = false       // which the sandbox would refuse
		child(config, "features")["shell_snapshot"] = false // which would write the key to a file
		for table, keys := range map[string]string{"profiles": codexSettingKeys, "model_providers": codexProviderKeys} {
			for name := range child(users, table) {
				child(config, table)[name] = harmless(child(child(users, table), name), keys)
			}
		}
	}
	for _, key := range []string{"OPENAI_API_KEY", "CODEX_API_KEY"} {
		if name, _ := config["model_provider"].(string); g.env[key] != "" && (name == "" || name == "openai" || name == keyProvider) {
			config["model_provider"], child(config, "model_providers")[keyProvider] = keyProvider, object{
				"name": "OpenAI", "base_url": cmp.Or(g.env["OPENAI_BASE_URL"], "https://api.openai.com/v1"), "wire_api": "responses", "env_key": key,
			}
		}
	}
	if g.trusts(child(users, "projects"), "trust_level", "trusted") {
		for _, dir := range g.folders {
			child(child(config, "projects"), dir)["trust_level"] = "trusted"
		}
	}
	if after, _ := toml.Marshal(config); !bytes.Equal(before, after) {
		return after
	}
	return nil
}

// headerBytes bounds what the headers of a value's tables take when it is
// encoded. Each repeats the names above it, which have a length of above.
func headerBytes(value any, above int) (n int) {
	switch value := value.(type) {
	case object:
		n = above
		for key, inner := range value {
			n += headerBytes(inner, above+len(key)+1)
		}
	case []any:
		for _, inner := range value {
			n += headerBytes(inner, above)
		}
	}
	return n
}

// decodeTable returns an empty table for what is not TOML.
func decodeTable(text []byte) object {
	table := object{}
	if toml.Unmarshal(text, &table) != nil {
		return object{}
	}
	return table
}
