package plugintest

import (
	"path/filepath"
	"testing"

	"github.com/berth/berth/internal/need"
)

func TestTheProbeKeepsToTheSDKsTypes(t *testing.T) {
	need.Program(t, "npm")
	if err := withSources(func(dir, bin string) error { return run(dir, filepath.Join(bin, "tsc")) }); err != nil {
		t.Fatal(err)
	}
}
