package warden

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/internal/keeper"
	"github.com/berth/berth/internal/layer"
	"github.com/berth/berth/internal/runner"
)

// The test binary stands in for berth, so that tests can give any spec.
func TestMain(m *testing.M) {
	switch os.Args[0] {
	case box.WardenName:
		os.Exit(Main())
	case box.KeeperName:
		os.Exit(keeper.Main())
	case box.RunnerName:
		os.Exit(keeper.Runner(runner.Main))
	}
	os.Setenv("GORACE", "atexit_sleep_ms=0")
	m.Run()
}

// A trial is a sandbox with the system's folders, and a private folder of the host to make others in.
type trial struct {
	box.Spec
	t    *testing.T
	host string
}

func newTrial(t *testing.T) *trial {
	t.Helper()
	t.Parallel()
	host, err := os.MkdirTemp("", "warden") // short, unlike t.TempDir, for the sockets' sake
	must(t, err)
	host, err = filepath.EvalSymlinks(host)
	must(t, err)
	s := &trial{t: t, host: host}
	s.Spec = box.Spec{ID: filepath.Base(host), Name: "trial", Dir: box.Dir(s.folder("box")), Socket: host + "/k", WardenSocket: host + "/w", Home: "/home/me"}
	s.Binary, err = os.Executable()
	must(t, err)
	for _, dir := range strings.Fields("/usr /bin /lib /lib64 /etc") {
		s.Mounts = append(s.Mounts, box.Mount{Source: dir, Target: dir, System: true})
	}
	t.Cleanup(func() {
		must(t, Stop(context.Background(), s.Spec, 0))
		must(t, layer.RemoveAll(host))
	})
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s *trial) folder(name string) string {
	s.t.Helper()
	dir := filepath.Join(s.host, name)
	must(s.t, os.MkdirAll(dir, 0o755))
	return dir
}

func (s *trial) write(name, text string) string {
	s.t.Helper()
	path := filepath.Join(s.folder(filepath.Dir(name)), filepath.Base(name))
	must(s.t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

func (s *trial) start() {
	s.t.Helper()
	must(s.t, Start(s.t.Context(), s.Spec))
}

func (s *trial) stop() {
	s.t.Helper()
	must(s.t, Stop(s.t.Context(), s.Spec, 0))
}

func (s *trial) command(script string) runner.Command {
	return runner.Command{Argv: []string{"/bin/sh", "-c", script}, Env: map[string]string{"PATH": "/usr/bin:/bin"}, Cwd: "/"}
}

// sh runs a script that must succeed, and returns what it printed.
func (s *trial) sh(script string) string {
	s.t.Helper()
	var out, errOut bytes.Buffer
	c := s.command(script)
	c.Stdout, c.Stderr = &out, &errOut
	if result, err := runner.Exec(s.t.Context(), s.Socket, c); err != nil || result.Code != 0 {
		s.t.Fatalf("%s: %+v, %v: %s%s", script, result, err, &out, &errOut)
	}
	return strings.TrimSpace(out.String())
}

func (s *trial) prints(script, want string) {
	s.t.Helper()
	if got := s.sh(script); got != want {
		s.t.Errorf("%s: got %q, want %q", script, got, want)
	}
}
