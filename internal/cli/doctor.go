package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"

	"github.com/creack/pty"
	"github.com/spf13/cobra"
	"golang.org/x/sys/unix"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
	"github.com/berth/berth/internal/backup"
	"github.com/berth/berth/internal/config"
	"github.com/berth/berth/internal/launcher"
	"github.com/berth/berth/internal/plugindb"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

// A finding is the result of one check. Status is ok, warn or fail.
type finding struct {
	Check  string `json:"check"`
	Status string `json:"status"`
	Detail string `json:"detail"`
}

// A caution is a problem that berth works in spite of.
type caution string

func (c caution) Error() string { return string(c) }

func (a *app) doctorCommand() *cobra.Command {
	return a.local("doctor", "Check this machine, the configuration and the daemon", func(ctx context.Context, _ []string) error {
		if launcher.Inside() {
			return wire.Errorf(api.CodeForbidden, "doctor checks the machine, which a sandbox cannot see; run it outside")
		}
		database, damage := a.checkDatabase(ctx) // before another check starts a daemon on it
		// A script may go by their places, so a new one comes last.
		checks := []struct {
			name string
			run  func(context.Context) (string, error)
		}{
			{"home", a.checkHome}, {"config", a.checkConfig}, {"daemon", a.checkDaemon}, {"sessions", a.checkSessions},
			{"terminals", checkTerminals}, {"tracing", checkTracing}, {"sandboxes", a.checkSandboxes}, {"logout", a.checkLogout},
			{"postgresql", a.checkPostgreSQL}, {"database", func(context.Context) (string, error) { return database, damage }}, {"space", a.checkSpace},
		}
		var findings []finding
		var t table
		var failed error
		for _, check := range checks {
			detail, err := check.run(ctx)
			status := cell{"ok", green}
			if _, mild := errors.AsType[caution](err); mild {
				status, detail = cell{"warn", yellow}, err.Error()
			} else if err != nil {
				status, detail, failed = cell{"fail", red}, err.Error(), exit{status: statusFailed}
			}
			findings = append(findings, finding{check.name, status.text, detail})
			t.add(status, check.name, detail)
		}
		return errors.Join(a.print(findings, t.String), failed)
	})
}

func (a *app) checkHome(context.Context) (string, error) {
	if err := a.home.Create(); err != nil {
		return "", err
	}
	var disk unix.Statfs_t
	if err := unix.Statfs(a.home.Dir, &disk); err != nil {
		return "", err
	}
	free := disk.Bavail * uint64(disk.Bsize) >> 20
	detail := fmt.Sprintf("%s, with %d MiB free", a.home.Dir, free)
	if free < 256 {
		return "", caution(detail + "; free some space, for example with berth prune")
	}
	return detail, nil
}

func (a *app) checkConfig(context.Context) (string, error) {
	if _, err := os.Stat(a.home.Config); os.IsNotExist(err) {
		return "the defaults, since there is no " + a.home.Config, nil
	}
	_, err := config.Load(a.home.Config)
	return a.home.Config, err
}

func (a *app) checkDatabase(ctx context.Context) (string, error) {
	if err := backup.Needed(a.home); err != nil { // SQLite would delete the WAL of an empty file
		return "", err
	}
	info, err := os.Stat(a.home.Database())
	if os.IsNotExist(err) {
		return "none yet", nil
	} else if err != nil {
		return "", err
	}
	if err = store.Check(ctx, a.home.Database()); err != nil && wire.CodeOf(err) != api.CodeStorageCorrupt {
		return "", caution("not checked: " + err.Error())
	}
	return "whole, " + byteCount(float64(info.Size())), err
}

func (a *app) checkDaemon(ctx context.Context) (string, error) {
	status, err := client.Do(ctx, a.client, api.DaemonStatus, api.Empty{})
	return describeDaemon(status), err
}

func (a *app) checkSessions(ctx context.Context) (string, error) {
	sessions, err := client.Do(ctx, a.client, api.SessionList, api.ListParams{})
	if err != nil {
		return "", caution("not checked, since the daemon cannot be reached")
	}
	problems := make([]error, len(sessions))
	var calls sync.WaitGroup
	for i, s := range sessions {
		calls.Go(func() { _, problems[i] = client.Do(ctx, a.client, api.SessionLocate, api.Target{Session: s.ID}) })
	}
	calls.Wait()
	lost := 0
	for i, s := range sessions {
		if problems[i] != nil {
			return "", problems[i]
		} else if s.Status == api.Lost {
			lost++
		}
	}
	if lost > 0 {
		return "", caution(fmt.Sprintf("%d lost; berth restart --lost runs them again", lost))
	}
	return fmt.Sprintf("%d running", len(sessions)), nil
}

func checkTerminals(context.Context) (string, error) {
	master, slave, err := pty.Open()
	if err != nil {
		return "", fmt.Errorf("cannot open a terminal (%w); mount devpts at /dev/pts, or use --pipe", err)
	}
	return "available", errors.Join(master.Close(), slave.Close())
}

func checkTracing(context.Context) (string, error) {
	if runtime.GOOS != "linux" {
		return "", caution("--trace needs Linux")
	}
	text, _ := os.ReadFile("/proc/sys/kernel/yama/ptrace_scope") // without Yama nothing restricts it
	if scope := strings.TrimSpace(string(text)); scope == "3" || scope == "2" && os.Geteuid() != 0 {
		return "", caution("--trace is forbidden, since kernel.yama.ptrace_scope is " + scope + "; 1 allows it")
	}
	return "not restricted by Yama", nil
}

func (a *app) checkSandboxes(ctx context.Context) (string, error) {
	support, err := client.Do(ctx, a.client, api.SandboxSupport, api.Empty{})
	switch {
	case err != nil:
		return "", caution("not checked, since the daemon cannot be reached")
	case support.Problem != "":
		return "", caution(support.Problem)
	case support.Limits == "cgroup":
		return "available, with limits through cgroup v2", nil
	}
	return "available, with limits through rlimits, since no cgroup v2 with the memory and pids controllers is delegated", nil
}

func (a *app) checkPostgreSQL(ctx context.Context) (string, error) {
	detail, err := plugindb.Describe(ctx, a.home)
	if err != nil {
		return "", caution("only plugins with a database need it; " + err.Error())
	}
	return detail, nil
}
