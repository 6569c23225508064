package session

import (
	"bytes"
	"cmp"
	"context"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/environ"
	"github.com/berth/berth/wire"
)

const (
	// loginWait bounds a login shell whose profile hangs.
	loginWait = 10 * time.Second
	// loginFresh is how long a login environment is reused, so that a burst of launches runs the profile once.
	loginFresh = 5 * time.Second
)

// loginEnv is the environment of the user's login shell, for launches that do
// not come from a local command line.
type loginEnv struct {
	mu      sync.Mutex
	inherit *api.Inherit
	at      time.Time
}

func (l *loginEnv) get(ctx context.Context) (*api.Inherit, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.inherit == nil || time.Since(l.at) > loginFresh {
		env, err := login(ctx)
		if err != nil {
			return nil, err
		}
		l.inherit, l.at = &api.Inherit{Env: env, Umask: 0o022}, time.Now()
	}
	return l.inherit, nil
}

// login runs the user's shell as login(1) would: of the daemon's environment
// it gets only who the user is.
func login(ctx context.Context) ([][]byte, error) {
	account, err := user.Current()
	if err != nil {
		account = &user.User{}
	}
	shell := cmp.Or(accountShell(account.Uid), os.Getenv("SHELL"), "/bin/sh")
	ctx, cancel := context.WithTimeout(ctx, loginWait)
	defer cancel()

	const mark = "berth-login-environment" // what comes before is the profile's own output
	cmd := exec.CommandContext(ctx, shell, "-c", "echo "+mark+"; exec /usr/bin/env -0")
	cmd.Args[0] = "-" + filepath.Base(shell)
	cmd.Env = []string{
		"HOME=" + cmp.Or(os.Getenv("HOME"), account.HomeDir), "SHELL=" + shell, "PATH=" + environ.DefaultPath,
		"USER=" + account.Username, "LOGNAME=" + account.Username, "LANG=C.UTF-8",
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.WaitDelay = 100 * time.Millisecond // a profile may leave a background job on our pipe
	out, err := cmd.Output()
	_, vars, ok := bytes.Cut(out, []byte(mark+"\n"))
	if !ok || len(vars) == 0 {
		return nil, wire.Errorf(api.CodeStartFailed,
			"cannot read the login environment from %s (%v); check that its profile ends by itself", shell, cmp.Or(ctx.Err(), err))
	}
	return bytes.Split(vars, []byte{0}), nil
}

// accountShell returns the shell that /etc/passwd gives a user who can log in, or "".
func accountShell(uid string) string {
	passwd, _ := os.ReadFile("/etc/passwd") // accounts may be kept elsewhere
	for line := range strings.Lines(string(passwd)) {
		fields := strings.Split(strings.TrimSpace(line), ":")
		if len(fields) == 7 && fields[2] == uid && !strings.HasSuffix(fields[6], "/nologin") && !strings.HasSuffix(fields[6], "/false") {
			return fields[6]
		}
	}
	return ""
}
