// Package install tests what make dist and go install give to a user.
package install

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/need"
)

const (
	checkout = "../.."
	nobody   = 65534
)

var scratch string // open to every user

func TestMain(m *testing.M) {
	var err error
	syscall.Umask(0o022)
	scratch, err = os.MkdirTemp("", "berth-install")
	if err = errors.Join(err, os.Chmod(scratch, 0o755)); err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	m.Run()
}

var makeDist = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("make", "-C", checkout, "dist", "PLATFORMS=linux/"+runtime.GOARCH, "DEST="+scratch+"/dist").CombinedOutput()
})

// packaged returns the one file of make dist that matches a pattern.
func packaged(t *testing.T, pattern string) string {
	t.Helper()
	need.Program(t, "make")
	need.Program(t, "npm")
	if out, err := makeDist(); err != nil {
		t.Fatalf("make dist: %v\n%s", err, out)
	}
	paths, _ := filepath.Glob(filepath.Join(scratch, "dist", pattern))
	if len(paths) != 1 {
		t.Fatalf("%s matches %q", pattern, paths)
	}
	return paths[0]
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contains(t *testing.T, what, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			t.Errorf("%s lacks %q:\n%.2000s", what, want, text)
		}
	}
}

// run returns all that a command printed. It must succeed.
func run(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return strings.TrimSpace(string(out))
}

// A user is not root, and has an empty home outside the checkout, with ~/.local/bin on the PATH.
type user struct {
	t    *testing.T
	home string
	env  []string
}

func newUser(t *testing.T) *user {
	home, err := os.MkdirTemp(scratch, "")
	check(t, err)
	if os.Geteuid() == 0 {
		check(t, os.Chown(home, nobody, nobody))
	}
	u := &user{t, home, []string{"HOME=" + home, "LANG=C.UTF-8", "PATH=" + home + "/.local/bin:/usr/bin:/bin"}}
	t.Cleanup(func() {
		_ = u.command(`[ -d .local/state/berth ] && { berth stop --grace 0 $(ls .local/state/berth/sessions); berth daemon stop; }`).Run()
		berthtest.Eventually(t, "the user's processes to end", func() bool { return len((&berthtest.Berth{Dir: home}).Processes()) == 0 })
	})
	return u
}

func (u *user) command(script string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), 3*berthtest.Patience)
	cmd := exec.CommandContext(ctx, "/bin/sh", append([]string{"-ec", script, "sh"}, args...)...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = u.home, u.env, time.Second
	if os.Geteuid() == 0 {
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
	}
	u.t.Cleanup(cancel)
	return cmd
}

func (u *user) sh(script string, args ...string) string {
	u.t.Helper()
	return run(u.t, u.command(script, args...))
}

// unpack installs the archive as the README says.
func (u *user) unpack() {
	u.t.Helper()
	u.sh(`mkdir -p ~/.local && tar -xzf "$1" -C ~/.local --strip-components=1`, packaged(u.t, "*.tar.gz"))
}

// startSession starts a shell, and returns a check that this same one still answers.
func (u *user) startSession() (answers func()) {
	u.t.Helper()
	u.sh(`berth run -d --name shell -- sh -c 'n=0; while read _; do n=$((n+1)); echo "answer $n from $(id -un)."; done'`)
	if u.sh("id -u") == "0" {
		u.t.Fatal("the user is root")
	}
	asked := 0
	answers = func() {
		u.t.Helper()
		asked++
		u.sh(`berth type shell x --enter && berth wait shell --for "answer $1 from $(id -un)" --timeout 1m`, strconv.Itoa(asked))
	}
	answers()
	return answers
}

func (u *user) daemon() (d api.Daemon) {
	u.t.Helper()
	check(u.t, json.Unmarshal([]byte(u.sh("berth daemon status --json")), &d))
	return d
}
