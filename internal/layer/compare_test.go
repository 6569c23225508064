package layer

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestADiffHoldsOnlySoMuch(t *testing.T) {
	const changes, nameBytes, name = 1_000_000, 128 << 20, "f"
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, name), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	after, err := openStack([]string{dir}, "/")
	if err != nil {
		t.Fatal(err)
	}
	defer after.close()
	for over, want := range []error{nil, ErrTooMany} {
		for what, d := range map[string]Diff{ // each is about to get one more
			"changes": {Changes: make([]Change, 1000), Skipped: make([]string, changes-1001+over)},
			"names":   {nameBytes: nameBytes - len(name) + over},
		} {
			if err := d.visit(t.Context(), nil, after, "/", name); !errors.Is(err, want) {
				t.Errorf("with %s %d over the limit: %v", what, over, err)
			}
		}
	}
}
