package agent

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/internal/boxfs"
	"github.com/berth/berth/internal/environ"
	"github.com/berth/berth/internal/runner"
	"github.com/berth/berth/wire"
)

// Sandboxes is where sandboxed agents run.
type Sandboxes interface {
	Exec(ctx context.Context, id string, c runner.Command) (runner.Result, error)
	// Keeper connects to a running sandbox. With revive it also starts one that stops by itself.
	Keeper(ctx context.Context, id string, revive bool) (*wire.Peer, error)
	Describe(id string) (api.Sandbox, error)
	// Give adds to a sandbox's rules, and to its record of variables and settings.
	Give(ctx context.Context, id string, rules, variables, settings []string) error
	Secret(name string) (value string, found bool, err error)
	// WritableFolders returns the paths of the host that any sandbox can write.
	WritableFolders() ([]string, error)
}

// SetSandboxes says where sandboxed agents run. Call it before Start.
func (s *Service) SetSandboxes(sandboxes Sandboxes) { s.sandboxes = sandboxes }

// A place is where an agent's files and processes are. All that is done with a
// path, a pid or a program of an agent's goes through it, since those of a
// sandboxed one mean nothing on the host.
type place interface {
	// run runs a command, which ends with ctx, children and all.
	run(ctx context.Context, c runner.Command) error
	// open reads a file from an offset on. A missing one is fs.ErrNotExist.
	open(ctx context.Context, path string, offset int64) (io.ReadCloser, error)
	alive(ctx context.Context, pid int) bool
	close()
}

// placeOf returns the sandbox with an id, or for "" the host. The caller closes it.
func (s *Service) placeOf(sandbox string) place {
	if sandbox == "" {
		return host{}
	}
	return &inside{sandboxes: s.sandboxes, id: sandbox}
}

// maxSettings bounds a file of settings.
const maxSettings = 16 << 20

func readFile(ctx context.Context, p place, path string) ([]byte, error) {
	f, err := p.open(ctx, path, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	text, err := io.ReadAll(io.LimitReader(f, maxSettings+1))
	if len(text) > maxSettings {
		return nil, fmt.Errorf("%s has more than %d bytes", path, maxSettings)
	}
	return text, err
}

func exists(ctx context.Context, p place, path string) bool {
	if path == "" {
		return false
	}
	f, err := p.open(ctx, path, 0)
	if err == nil {
		f.Close()
	}
	return err == nil
}

type host struct{}

func (host) run(ctx context.Context, c runner.Command) error {
	cmd := exec.CommandContext(ctx, c.Argv[0], c.Argv[1:]...)
	cmd.Dir, cmd.Env, cmd.Stdin, cmd.Stdout, cmd.WaitDelay = c.Cwd, environ.List[string](c.Env), c.Stdin, c.Stdout, time.Second
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	return cmd.Run()
}

func (host) open(_ context.Context, path string, offset int64) (io.ReadCloser, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if _, err := f.Seek(offset, io.SeekStart); err != nil && offset > 0 {
		f.Close()
		return nil, err
	}
	return f, nil
}

func (host) alive(_ context.Context, pid int) bool { return syscall.Kill(pid, 0) == nil }
func (host) close()                                {}

// inside is a sandbox. Once connected it keeps one that stops by itself
// running, so that the end of a transcript can be read after the session's.
type inside struct {
	sandboxes Sandboxes
	id        string

	mu   sync.Mutex
	peer *wire.Peer
}

// keeper never starts a sandbox that was stopped while it was connected.
func (in *inside) keeper(ctx context.Context) (*wire.Peer, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.peer == nil || in.peer.Err() != nil {
		peer, err := in.sandboxes.Keeper(ctx, in.id, in.peer == nil)
		if err != nil {
			return nil, err
		}
		in.peer = peer
	}
	return in.peer, nil
}

func (in *inside) run(ctx context.Context, c runner.Command) error {
	if _, err := in.keeper(ctx); err != nil {
		return err
	}
	result, err := in.sandboxes.Exec(ctx, in.id, c)
	if err == nil && result != (runner.Result{}) {
		err = fmt.Errorf("%s failed in its sandbox: %+v", c.Argv[0], result)
	}
	return err
}

func (in *inside) open(ctx context.Context, path string, offset int64) (io.ReadCloser, error) {
	peer, err := in.keeper(ctx)
	if code := wire.CodeOf(err); code == api.CodeUnavailable || code == api.CodeNotFound { // it is stopped, or gone
		return nil, errors.Join(err, fs.ErrNotExist)
	} else if err != nil {
		return nil, err
	}
	f, err := boxfs.Open(ctx, peer, path, offset)
	if wire.CodeOf(err) == api.CodeNotFound {
		return nil, errors.Join(err, fs.ErrNotExist)
	}
	return f, err
}

func (in *inside) write(ctx context.Context, path string, text []byte) error {
	peer, err := in.keeper(ctx)
	if err != nil {
		return err
	}
	return boxfs.Write(ctx, peer, path, 0o600, bytes.NewReader(text))
}

func (in *inside) alive(ctx context.Context, pid int) bool {
	return in.run(ctx, runner.Command{Argv: []string{box.Berth, "hook", "--alive", strconv.Itoa(pid)}, Cwd: "/", Timeout: helperWait}) == nil
}

func (in *inside) close() {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.peer != nil {
		in.peer.Close()
	}
}
