package exposure_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/exposure"
	"github.com/berth/berth/internal/home"
	"github.com/berth/berth/wire"
)

// user makes a home with entries: "PATH" is a private file, "PATH*" a program, and "PATH -> TARGET" a link.
func user(t *testing.T, entries ...string) (dir string, view func(path ...string) *exposure.View) {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	dir = filepath.Join(dir, "home")
	for _, entry := range append(entries, ".ssh/id", ".local/state/berth/berth.db", ".config/berth/config.toml", "work/file") {
		name, target, isLink := strings.Cut(entry, " -> ")
		name, isProgram := strings.CutSuffix(filepath.Join(dir, name), "*")
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if isLink {
			err = os.Symlink(target, name)
		} else if isProgram {
			err = os.WriteFile(name, nil, 0o755)
		} else {
			err = os.WriteFile(name, nil, 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir, func(path ...string) *exposure.View {
		for i := range path {
			path[i] = filepath.Join(dir, path[i])
		}
		env := map[string]string{"HOME": dir, "PATH": strings.Join(path, ":")}
		h, _ := home.Find(func(name string) string { return env[name] })
		return exposure.New(h, env)
	}
}

func TestRefusals(t *testing.T) {
	dir, view := user(t, ".local/state/berth/worktrees/a/file", ".local/state/berth/sessions/a/log", "to-home -> .", "to-state -> .local/state")
	for path, want := range map[string]string{
		".": "whole home", "..": "whole home", "to-home": "whole home",
		".local": "BERTH_HOME", "to-state": "BERTH_HOME", ".local/state/berth": "BERTH_HOME",
		".local/state/berth/sessions/a": "BERTH_HOME", ".local/state/berth/worktrees": "BERTH_HOME",
		".config": "config.toml", "missing": "does not exist",
		"work": "", ".local/state/berth/worktrees/a": "",
	} {
		_, asFolder := view().Work(filepath.Join(dir, path), true)
		for _, err := range []error{asFolder, view().Mount(api.Mount{Path: filepath.Join(dir, path), Writable: true})} {
			if want == "" && err != nil || want != "" && (err == nil || !strings.Contains(err.Error(), want)) {
				t.Errorf("%s: got %v, want %q", path, err, want)
			}
		}
	}
	if err := view().Mount(api.Mount{Path: filepath.Join(dir, ".config")}); err != nil {
		t.Errorf("the configuration, read-only: %v", err)
	}
	for _, path := range []string{"/", "/proc", "/dev"} {
		if err := view().Mount(api.Mount{Path: path}); wire.CodeOf(err) != api.CodeForbidden {
			t.Errorf("%s: got %v", path, err)
		}
	}
}

func TestToolchains(t *testing.T) {
	for name, c := range map[string]struct {
		entries, path []string
		command       string
		want          string // the mounts beside the working folder
	}{
		"cargo keeps its credentials": {
			entries: []string{".cargo/bin/cargo*", ".cargo/credentials.toml", ".rustup/toolchains/x"}, path: []string{".cargo/bin"},
			want: ".cargo/bin .rustup",
		},
		"node keeps its npmrc": {
			entries: []string{"n/bin/node*", "n/lib/node_modules/npm/cli.js*", "n/bin/npm -> ../lib/node_modules/npm/cli.js", "n/etc/npmrc"},
			path:    []string{"n/bin"}, want: "n/bin n/lib",
		},
		"a GOROOT has its source, and a GOPATH's cache stays private": {
			entries: []string{"sdk/bin/go*", "sdk/pkg/tool/compile*", "sdk/src/fmt", "go/bin/lint*", "go/pkg/mod/x", "go/src/secret"},
			path:    []string{"sdk/bin", "go/bin"}, want: "go/bin sdk/bin sdk/pkg sdk/src",
		},
		"a link leads to its installation alone": {
			entries: []string{".local/bin/a -> ../share/a/versions/1", ".local/share/a/versions/1*", ".local/share/keyrings/key", ".local/share/a/token"},
			path:    []string{".local/bin"}, want: ".local/bin .local/share/a/versions",
		},
		"the home is never a toolchain": {
			entries: []string{"bin/a*", "lib/private"}, path: []string{"bin", ".", "..", ".local/state/berth"}, want: "bin",
		},
		"links to what is private are not followed": {
			entries: []string{"p/bin -> ../.ssh", "q/bin/key -> ../../.ssh/id", "q/lib -> ../.ssh"}, path: []string{"p/bin", "q/bin"}, want: "q/bin",
		},
		"nor are the sandbox's own links": {
			entries: []string{"work/bin/a -> ../../private/a", "private/a*"}, path: []string{"work/bin"}, command: "work/bin/a",
		},
		"a command off PATH": {
			entries: []string{"tool/run*", "tool/lib/x", "tool/notes"}, command: "tool/run", want: "tool/lib tool/run",
		},
		"a package and its dependencies": {
			entries: []string{"x/node_modules/.bin/a -> ../a/cli.js", "x/node_modules/a/cli.js*", "x/.env"}, path: []string{"x/node_modules/.bin"},
			want: "x/node_modules",
		},
	} {
		t.Run(name, func(t *testing.T) {
			dir, view := user(t, c.entries...)
			v := view(c.path...)
			if _, err := v.Work(filepath.Join(dir, "work"), true); err != nil {
				t.Fatal(err)
			}
			if c.command != "" {
				c.command = filepath.Join(dir, c.command)
			}
			v.Toolchains(c.command)
			var got []string
			for _, m := range v.Mounts() {
				if m.Why != exposure.WhyWork {
					got = append(got, strings.TrimPrefix(m.Path, dir+"/"))
				}
				if m.Writable != (m.Why == exposure.WhyWork) {
					t.Errorf("%+v", m)
				}
			}
			if !slices.Equal(got, strings.Fields(c.want)) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestLinksLeadToTheSamePlace(t *testing.T) {
	dir, view := user(t, "current -> versions/alias", "versions/alias -> 2", "versions/2/bin/a*")
	v := view("current/bin")
	v.Toolchains("")
	links := v.Links()
	if len(links) != 2 || links[dir+"/current"] != "versions/alias" || links[dir+"/versions/alias"] != "2" {
		t.Errorf("got the links %v", links)
	}
	if want := []api.Mount{{Path: dir + "/versions/2/bin", Why: exposure.WhyToolchain}}; !slices.Equal(v.Mounts(), want) {
		t.Errorf("got the mounts %v", v.Mounts())
	}
}
