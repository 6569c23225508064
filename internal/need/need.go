// Package need lets a test state what it needs from the machine. Where that is
// missing the test skips and names it, except under CI=true, where it fails.
package need

import (
	"os"
	"os/exec"
	"testing"
)

// Program returns the path of the named program.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, "the program "+name)
	}
	return path
}

// Missing ends a test that cannot run without what.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") == "true" {
		t.Fatalf("this test needs %s", what)
	}
	t.Skipf("this test needs %s", what)
}
