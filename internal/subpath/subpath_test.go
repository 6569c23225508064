package subpath

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestWithinComparesWholeNames(t *testing.T) {
	if !Within("/a", "/a") || !Within("/a/b", "/c", "/a") || !Within("/a", "/") || Within("/ab", "/a") || Within("/a") {
		t.Error("a path is within a folder only if its first names are the folder's")
	}
}

func TestTouchesSeesEveryStepOfTheWay(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err := errors.Join(err, os.Mkdir(dir+"/open", 0o700), os.Symlink("../safe", dir+"/open/out"),
		os.Symlink(dir+"/open/out", dir+"/through"), os.Symlink("safe", dir+"/past"), os.Symlink("loop", dir+"/loop")); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]bool{"open/file": true, "through/file": true, "loop": true, "past/file": false, "opener": false} {
		if have := Touches(dir+"/"+name, []string{dir + "/open"}); have != want {
			t.Errorf("%s: got %v", name, have)
		}
	}
}
