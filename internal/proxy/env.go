package proxy

import (
	_ "embed" // the shim
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/berth/berth/internal/box"
)

// nodeShim does for fetch in Node 18 to 23 what NODE_USE_ENV_PROXY does in later ones.
//
//go:embed node-proxy.cts
var nodeShim string

const nodeShimName = "node-proxy.cjs"

// Env returns the variables that have programs use the proxy, in a sandbox with
// these rules. Its own loopback is reached directly, but for an address that a
// rule opens on every port.
func Env(allow []string) map[string]string {
	direct := slices.DeleteFunc([]string{"localhost", "127.0.0.1", "::1", "0.0.0.0"}, func(host string) bool {
		return host != "localhost" && slices.Contains(allow, host)
	})
	env := map[string]string{"NODE_USE_ENV_PROXY": "1", "NODE_OPTIONS": "--require=" + box.GatePath + "/" + nodeShimName}
	const url = "http://" + box.ProxyAddress
	for name, value := range map[string]string{"HTTP_PROXY": url, "HTTPS_PROXY": url, "ALL_PROXY": url, "NO_PROXY": strings.Join(direct, ",")} {
		env[name], env[strings.ToLower(name)] = value, value
	}
	return env
}

func writeNodeShim(dir box.Dir) error {
	path := filepath.Join(dir.Gate(), nodeShimName)
	script := eraseTypes(nodeShim)
	if old, _ := os.ReadFile(path); string(old) == script {
		return nil
	}
	if err := os.MkdirAll(dir.Gate(), 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(path, []byte(script), 0o644); err != nil {
		return err
	}
	return os.Chmod(path, 0o644) // whatever the umask
}

// eraseTypes makes JavaScript of TypeScript whose only types are "type …" lines and in "const name: Type = …".
func eraseTypes(source string) string {
	var script strings.Builder
	for line := range strings.Lines(source) {
		declared, value, _ := strings.Cut(line, " = ")
		if name, _, typed := strings.Cut(declared, ": "); typed && strings.HasPrefix(strings.TrimSpace(name), "const ") {
			line = name + " = " + value
		}
		if !strings.HasPrefix(line, "type ") {
			script.WriteString(line)
		}
	}
	return script.String()
}
