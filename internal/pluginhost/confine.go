package pluginhost

// Starting a worker's process.

import (
	"context"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/environ"
	"github.com/berth/berth/internal/minder"
	"github.com/berth/berth/internal/proctree"
	"github.com/berth/berth/internal/program"
	"github.com/berth/berth/internal/proxy"
	"github.com/berth/berth/wire"
)

// How Paperclip describes a host for one user on their own machine.
const deploymentMode, deploymentExposure = "local_trusted", "private"

// A process is a running worker program, with all that it starts. None of it outlives the daemon.
type process struct {
	stdin          io.WriteCloser // closing any of the three, even twice, is safe and interrupts its use
	stdout, stderr io.ReadCloser
	pid            int                    // on the host
	signal         func(syscall.Signal)   // sends SIGTERM or SIGKILL to the whole tree
	wait           func() proctree.Status // called once; returns when the program has exited and nothing of it is left
}

// launch starts a plugin's worker. ctx bounds only the start.
func (h *Service) launch(ctx context.Context, r *Record) (*process, error) {
	s, err := h.find(r.ID)
	if err != nil {
		return nil, err
	}
	s.fence.mu.Lock()
	defer s.fence.mu.Unlock()
	now := s.Record() // any later change finds the cell
	s.fence.guard.SetRules(now.rules())
	if r.Trusted {
		return launchTrusted(r)
	}
	plan := cellPlan{folders: append(now.mounts(), r.stagingMount()...), network: now.network(), env: append(workerEnv(r), "HOME=/tmp")}
	plan.env = append(plan.env, environ.List[string](proxy.Env(plan.network.Allow))...)
	if plan.dir, err = filepath.EvalSymlinks(r.Dir); err != nil {
		return nil, err
	}
	if plan.argv, err = workerCommand(r, confinedPackage); err != nil {
		return nil, err
	}
	c, err := h.startCell(ctx, plan)
	if err != nil {
		return nil, err
	}
	s.fence.cell, s.fence.mounts = c, now.mounts()
	return s.inCell(c), nil
}

// inCell returns the process that a plugin's cell runs, and logs what that is refused.
func (s *slot) inCell(c *cell) *process {
	var following sync.WaitGroup
	following.Go(func() { s.logRefusals(c) })
	signal := func(sig syscall.Signal) {
		if sig == syscall.SIGKILL {
			c.Kill()
		} else {
			c.Terminate()
		}
	}
	wait := func() proctree.Status {
		status := c.Wait()
		following.Wait()
		discard(string(c.dir))
		s.fence.mu.Lock()
		defer s.fence.mu.Unlock()
		s.fence.cell = nil
		return status
	}
	return &process{stdin: c.stdio[0], stdout: c.stdio[1], stderr: c.stdio[2], pid: c.PID, signal: signal, wait: wait}
}

// launchTrusted starts a worker with no sandbox.
func launchTrusted(r *Record) (*process, error) {
	dir, err := filepath.EvalSymlinks(r.Dir) // the JavaScript SDK starts only if it is run by its real path
	if err != nil {
		return nil, err
	}
	argv, err := workerCommand(r, dir)
	if err != nil {
		return nil, err
	}
	ours, theirs, err := stdioPipes()
	if err != nil {
		return nil, err
	}
	defer closeAll(theirs)
	p, err := minder.Start(minder.Command{Argv: argv, Env: workerEnv(r), Dir: dir}, theirs)
	if err != nil {
		closeAll(ours)
		return nil, err
	}
	return &process{stdin: ours[0], stdout: ours[1], stderr: ours[2], pid: p.PID(), signal: p.Signal, wait: p.Wait}, nil
}

// workerCommand returns the command line of a worker that sees its package at dir.
func workerCommand(r *Record, dir string) ([]string, error) {
	entry := filepath.Join(dir, r.Manifest.Entrypoints.Worker)
	switch filepath.Ext(entry) {
	case ".js", ".mjs", ".cjs":
		node, err := findNode()
		return []string{node, entry}, err
	}
	return []string{entry}, nil
}

// findNode returns the real path of Node.js.
func findNode() (string, error) {
	found, err := program.Host.Find("node", "/", os.Getenv("PATH"))
	if err != nil {
		return "", wire.Errorf(api.CodeUnavailable,
			"it is JavaScript, and the daemon's PATH has no node; install Node.js 20 or later, and run berth daemon restart")
	}
	node, err := filepath.EvalSymlinks(found)
	if err != nil || strings.HasPrefix(filepath.Base(node), "node") && filepath.Base(filepath.Dir(node)) != "shims" {
		return node, err
	}
	// A version manager's shim needs the user's home, which no sandbox has.
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, found, "-p", "process.execPath")
	cmd.Dir, cmd.WaitDelay = "/", time.Second
	out, err := cmd.Output()
	if err != nil {
		return "", wire.Errorf(api.CodeUnavailable, "%s does not run (%v); put a working node on PATH, and run berth daemon restart", found, err)
	}
	return filepath.EvalSymlinks(strings.TrimSpace(string(out)))
}

// workerEnv is all that Paperclip gives a worker.
func workerEnv(r *Record) []string {
	return []string{
		"PATH=" + os.Getenv("PATH"), "NODE_PATH=", "NODE_ENV=production", "TZ=UTC",
		"PAPERCLIP_DEPLOYMENT_MODE=" + deploymentMode, "PAPERCLIP_DEPLOYMENT_EXPOSURE=" + deploymentExposure,
		"PAPERCLIP_PLUGIN_ID=" + r.UUID,
	}
}

// stdioPipes returns both ends of a program's three standard streams.
func stdioPipes() (ours, theirs [3]*os.File, err error) {
	theirs[0], ours[0], err = os.Pipe()
	for i := 1; i < 3 && err == nil; i++ {
		ours[i], theirs[i], err = os.Pipe()
	}
	if err != nil {
		closeAll(ours)
		closeAll(theirs)
	}
	return ours, theirs, err
}

func closeAll(files [3]*os.File) {
	for _, f := range files {
		f.Close() // nil is safe
	}
}
