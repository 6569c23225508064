package layer

import (
	"os"
	"testing"
)

func TestRemovingNoPathSparesTheWorkingFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.WriteFile("kept", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	err := RemoveAll("")
	if _, gone := os.Stat("kept"); err != nil || gone != nil {
		t.Errorf("it returned %v, and the file: %v", err, gone)
	}
}
