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
//go:embed node-proxy.cjs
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
	if old, _ := os.ReadFile(path); string(old) == nodeShim {
		return nil
	}
	if err := os.MkdirAll(dir.Gate(), 0o755); err != nil {
		return err
	}
	if err := os.WriteFile(path, []byte(nodeShim), 0o644); err != nil {
		return err
	}
	return os.Chmod(path, 0o644) // whatever the umask
}
