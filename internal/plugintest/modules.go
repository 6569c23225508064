package plugintest

import (
	"path/filepath"
	"testing"

	"github.com/berth/berth/internal/need"
)

// NodeModules returns a node_modules folder that has the current SDK, as npm installs it. It is shared, so nobody writes it.
func NodeModules(t testing.TB) string {
	t.Helper()
	need.Program(t, "npm")
	dir, err := sdks()
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		t.Fatal(err)
	}
	return filepath.Join(dir, "node_modules")
}
