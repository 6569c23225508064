package launcher

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"syscall"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/home"
	"github.com/berth/berth/internal/proctree"
	"github.com/berth/berth/wire"
)

// An outcome is what a new daemon writes to descriptor 3. It has no code if the daemon is ready.
type outcome struct{ Code, Message string }

// start starts a daemon, apart from this process's terminal, environment and
// descriptors, and waits until it listens.
func start(ctx context.Context, h home.Home) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	r, w, err := os.Pipe()
	if err != nil {
		return err
	}
	defer r.Close()
	cmd := &exec.Cmd{
		Path: self, Args: []string{proctree.DaemonName, h.Dir}, Dir: "/", Env: daemonEnv(h),
		ExtraFiles: []*os.File{w}, SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	// A full disk must not stop the daemon that can free it.
	if log, err := openLog(h); err == nil {
		defer log.Close()
		cmd.Stderr = log
	}
	KeepDescriptors()
	err = cmd.Start()
	w.Close()
	if err != nil {
		return fmt.Errorf("start the daemon: %w", err)
	}
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()

	defer context.AfterFunc(ctx, func() { r.Close() })()
	var result outcome
	switch err := json.NewDecoder(r).Decode(&result); {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, io.EOF):
		if err := <-exited; cmd.ProcessState.Exited() && err != nil {
			return wire.Errorf(api.CodeUnavailable, "the daemon failed as it started (%v); see %s", err, h.Log())
		}
		return nil // it was killed, and the caller starts another
	case err != nil:
		return err
	case result.Code != "":
		return wire.Errorf(result.Code, "%s", result.Message)
	}
	return nil
}

func openLog(h home.Home) (*os.File, error) {
	_ = h.TrimLog() // else it grows a little more
	return os.OpenFile(h.Log(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
}

// daemonEnv is the little that a daemon needs: who the user is, and where the home is.
func daemonEnv(h home.Home) (env []string) {
	for _, name := range []string{"HOME", "SHELL", "PATH", "XDG_STATE_HOME", "XDG_CONFIG_HOME", "GORACE", "GOCOVERDIR"} {
		if value, ok := os.LookupEnv(name); ok {
			env = append(env, name+"="+value)
		}
	}
	if os.Getenv("BERTH_HOME") != "" {
		env = append(env, "BERTH_HOME="+h.Dir)
	}
	return env
}

// KeepDescriptors keeps the descriptors that this process inherited from its
// children. A pipe that reached a session would stay open for as long as that runs.
func KeepDescriptors() {
	entries, _ := os.ReadDir("/dev/fd") // without it, there is no telling
	for _, entry := range entries {
		if fd, err := strconv.Atoi(entry.Name()); err == nil && fd > 2 {
			syscall.CloseOnExec(fd)
		}
	}
}

// Started is the other side of starting a daemon: it runs the daemon in a
// process that Connect started, and tells Connect how that went.
func Started(run func(ctx context.Context, h home.Home, ready func()) error) error {
	syscall.CloseOnExec(3)
	pipe := os.NewFile(3, "launcher")
	report := func(result outcome) {
		_ = json.NewEncoder(pipe).Encode(result) // the launcher may be gone
		pipe.Close()
	}
	h, err := home.Find(os.Getenv)
	if err == nil {
		err = run(context.Background(), h, func() { report(outcome{}) })
	}
	if err != nil && !errors.Is(err, home.ErrLocked) { // the launcher will find that daemon
		report(outcome{wire.CodeOf(err), err.Error()})
		return err
	}
	return nil
}
