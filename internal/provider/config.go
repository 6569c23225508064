package provider

// An environment's config, and whether it works on this machine.

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
	"github.com/berth/berth/internal/config"
	"github.com/berth/berth/internal/conform"
	"github.com/berth/berth/internal/proxy"
	"github.com/berth/berth/internal/runner"
	"github.com/berth/berth/internal/version"
	"github.com/berth/berth/plugin"
)

// configSchema has each key on a line. It allows others, since Paperclip adds its own.
const configSchema = `{"type": "object", "properties": {
	"template": {"type": "string", "description": "The berth template that each sandbox starts from."},
	"allow": {"type": "array", "items": {"type": "string"}, "description": "The hosts that a sandbox may reach: HOST, *.HOST or HOST:PORT."},
	"net": {"type": "string", "enum": ["proxy", "host"], "description": "host shares this machine's network, with no rules."},
	"mounts": {"type": "array", "items": {"type": "string"}, "description": "Folders of this machine to show inside: PATH, or PATH:rw."},
	"secrets": {"type": "array", "items": {"type": "string"}, "description": "The names of berth's secrets to pass as variables."},
	"memoryMiB": {"type": "integer", "minimum": 16, "maximum": 1073741824, "description": "A sandbox's memory limit."},
	"processes": {"type": "integer", "minimum": 32, "maximum": 4194304, "description": "A sandbox's limit of processes and threads."},
	"reuseLease": {"type": "boolean", "description": "Stop a released sandbox and keep its files, in place of deleting it."},
	"timeoutMs": {"type": "integer", "minimum": 0, "maximum": 31536000000, "description": "The time limit of a command that has none of its own."},
	"ingressCertificate": {"type": "string", "description": "A PEM file with a certificate for 127.0.0.1 and its key, to serve runner ingress over TLS."}
}}`

type settings struct {
	Template, Net, IngressCertificate string
	Allow, Mounts, Secrets            []string
	MemoryMiB, TimeoutMs              int64
	Processes                         int
	ReuseLease                        bool
}

func known(key string) bool { return strings.Contains(configSchema, "\n\t"+strconv.Quote(key)+":") }

// paperclips reports whether a key is one that Paperclip keeps in a config for itself.
func paperclips(key string) bool {
	return strings.HasPrefix(key, "runner") || slices.Contains([]string{"provider", "archiveOnRelease", "streamRunLogs"}, key)
}

func parse(given plugin.Object) (s settings, err error) {
	set := map[string]any{}
	for key, value := range given {
		if known(key) && value != nil && value != "" { // as a form sends an empty field
			set[key] = value
		}
	}
	if err = conform.Check(json.RawMessage(configSchema), set); err == nil {
		err = json.Unmarshal(plugin.JSON(set), &s)
	}
	if err == nil {
		err = s.check()
	}
	if err != nil {
		return s, invalid("bad config: %v", err)
	}
	return s, nil
}

func (s settings) check() error {
	if s.Net == api.NetHost && len(s.Allow) > 0 {
		return invalid("net: host reaches every host, so allow would restrict nothing; give one or the other")
	}
	for _, list := range []struct {
		key    string
		values []string
		check  func(string) error
	}{
		{"allow", s.Allow, func(rule string) error { _, err := proxy.Normalize(rule); return err }},
		{"mounts", s.Mounts, api.CheckPath},
		{"secrets", s.Secrets, api.CheckSecretName},
	} {
		for _, value := range list.values {
			if err := list.check(value); err != nil {
				return fmt.Errorf("%s: %w", list.key, err)
			}
		}
	}
	return s.options().Validate()
}

func (s settings) options() api.SandboxOptions {
	o := api.SandboxOptions{Allow: s.Allow, Net: s.Net, Secrets: s.Secrets}
	o.MemoryBytes, o.Processes = s.MemoryMiB<<20, s.Processes
	for _, m := range s.Mounts {
		o.Mounts = append(o.Mounts, config.ParseMount(m).Mount)
	}
	return o
}

// tls returns nil if ingress has no certificate.
func (s settings) tls() (*tls.Config, error) {
	if s.IngressCertificate == "" {
		return nil, nil
	}
	pair, err := tls.LoadX509KeyPair(s.IngressCertificate, s.IngressCertificate)
	if err != nil {
		return nil, invalid("bad config: ingressCertificate must be a PEM file with a certificate and its key: %v", err)
	}
	return &tls.Config{Certificates: []tls.Certificate{pair}, MinVersion: tls.VersionTLS12}, nil
}

func validate(_ context.Context, _ *plugin.Host, p plugin.ValidateEnvironmentParams) (plugin.ValidateEnvironmentResult, error) {
	s, err := parse(p.Config)
	if err == nil {
		_, err = s.tls()
	}
	if err != nil {
		return plugin.ValidateEnvironmentResult{Errors: []string{err.Error()}}, nil //nolint:nilerr // that is the verdict
	}
	result := plugin.ValidateEnvironmentResult{OK: true, NormalizedConfig: p.Config}
	if s.Net == api.NetHost {
		result.Warnings = []string{"With net: host, agents reach every service on this machine's loopback, Paperclip included."}
	}
	for _, key := range slices.Sorted(maps.Keys(p.Config)) {
		if !known(key) && !paperclips(key) {
			result.Warnings = append(result.Warnings, fmt.Sprintf("berth has no key %.80q, and ignores it.", key))
		}
	}
	return result, nil
}

// missingTools prints those that Paperclip's scripts need and do not find.
const missingTools = `for tool in node git tar base64 find sha256sum dd wc nohup; do command -v $tool >/dev/null || echo $tool; done`

// probe makes a sandbox as a lease would, and runs a command in it.
func (p *provider) probe(ctx context.Context, _ *plugin.Host, env plugin.Environment) (plugin.ProbeResult, error) {
	result := plugin.ProbeResult{Metadata: plugin.Object{"provider": driverKey, "version": version.String()}}
	say := func(severity, code, message string) {
		result.Diagnostics = append(result.Diagnostics, plugin.Diagnostic{Severity: severity, Code: code, Message: message})
	}
	fail := func(code string, problem any) (plugin.ProbeResult, error) {
		result.Summary = fmt.Sprint("berth cannot run a sandbox: ", problem)
		say("error", code, fmt.Sprint(problem))
		return result, nil
	}

	s, err := parse(env.Config)
	if err != nil {
		return fail("invalid_config", err)
	}
	support, err := client.Do(ctx, p.client, api.SandboxSupport, api.Empty{})
	if err != nil {
		return fail("no_daemon", err)
	} else if support.Problem != "" {
		return fail(api.CodeUnsupported, support.Problem)
	}
	box, err := p.create(ctx, "probe", env, s, time.Now().Add(time.Minute))
	if err != nil {
		return fail("no_sandbox", err)
	}
	defer p.remove(context.WithoutCancel(ctx), box) //nolint:errcheck // it expires
	var missing bytes.Buffer
	if _, err := p.run(ctx, box, runner.Command{Argv: []string{"sh", "-c", missingTools}, Stdout: &missing}); err != nil {
		return fail("no_shell", err)
	}

	result.OK, result.Summary = true, "berth ran a command in a local sandbox."
	if tools := strings.Fields(missing.String()); len(tools) > 0 {
		say("warning", "missing_tools", "Paperclip's runs need "+strings.Join(tools, ", ")+" in the sandbox; install that in a folder on the server's PATH.")
	}
	if box.Net != api.NetHost && len(box.Allow) == 0 {
		say("warning", "no_network", "The sandbox reaches no host; add the agent's API, such as api.anthropic.com, to allow.")
	}
	if support.Limits != "cgroup" && box.Limits.MemoryBytes != 0 {
		say("info", "rlimit", "The memory limit applies to each process by itself; delegate cgroup v2's memory and pids controllers to bound the whole sandbox.")
	}
	return result, nil
}
