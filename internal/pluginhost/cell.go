package pluginhost

// The sandbox in which a plugin's code runs: its worker, or its manifest.

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/internal/clip"
	"github.com/berth/berth/internal/exposure"
	"github.com/berth/berth/internal/proctree"
	"github.com/berth/berth/internal/subpath"
	"github.com/berth/berth/internal/warden"
	"github.com/berth/berth/wire"
)

// confinedPackage is where a sandbox shows the package.
const confinedPackage = "/plugin"

const (
	cellMemory    = 2 << 30
	cellProcesses = 512
	maxComplaint  = 2000 // bytes of a short command's stderr that its error has
)

// A cellPlan is what a sandbox is given, beside the system's folders.
type cellPlan struct {
	dir       string // the package, with no link on the way
	argv, env []string
	folders   []box.Mount
	network   box.Network
}

// A cell is a running sandbox, and our ends of its program's streams.
type cell struct {
	*warden.Cell
	dir   box.Dir // whoever has waited for the cell discards it
	stdio [3]*os.File
}

func (h *Service) startCell(ctx context.Context, plan cellPlan) (*cell, error) {
	spec, err := h.cellSpec(plan)
	if err != nil {
		return nil, err
	}
	dir, err := h.stage()
	if err != nil {
		return nil, err
	}
	c := &cell{dir: box.Dir(dir)}
	spec.Dir = c.dir
	command := warden.Command{Argv: plan.argv, Env: plan.env, Dir: confinedPackage}
	if c.stdio, command.Stdio, err = stdioPipes(); err == nil {
		defer closeAll(command.Stdio)
		c.Cell, err = warden.StartCell(ctx, spec, command)
	}
	if err == nil {
		return c, nil
	}
	closeAll(c.stdio)
	discard(dir)
	if wire.CodeOf(err) == api.CodeUnsupported {
		err = wire.Errorf(api.CodeUnsupported, "only trusted plugins run here (see berth plugin trust), since there can be no sandbox: %v", err)
	}
	return nil, err
}

func (h *Service) cellSpec(plan cellPlan) (spec box.Spec, err error) {
	view := exposure.New(h.Home, nil)
	view.System(false)
	if !subpath.Within(plan.argv[0], confinedPackage) {
		view.Runtime(plan.argv[0])
	}
	spec = box.Spec{
		Name: "plugin", Home: "/tmp", Links: view.Links(), Hide: exposure.Hidden(h.Home, ""), Network: plan.network,
		Limits: api.SandboxLimit{MemoryBytes: cellMemory, Processes: cellProcesses},
	}
	for _, m := range view.Mounts() {
		spec.Mounts = append(spec.Mounts, box.Mount{Source: m.Path, Target: m.Path, System: m.Why == exposure.WhySystem, Optional: true})
	}
	spec.Mounts = append(append(spec.Mounts, plan.folders...), box.Mount{Source: plan.dir, Target: confinedPackage})
	spec.Binary, err = h.Sandboxes.Binary()
	return spec, err
}

// runConfined returns what a short command prints. It runs in a sandbox of its own,
// with no network, and with dir read-only at confinedPackage, where it starts.
func (h *Service) runConfined(ctx context.Context, dir string, argv []string, timeout time.Duration, maxOutput int) ([]byte, error) {
	dir, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return nil, err
	}
	c, err := h.startCell(ctx, cellPlan{dir: dir, argv: argv, env: []string{"PATH=/usr/local/bin:/usr/bin:/bin", "NODE_ENV=production", "TZ=UTC"}})
	if err != nil {
		return nil, err
	}
	defer discard(string(c.dir))
	defer closeAll(c.stdio)
	c.stdio[0].Close()
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf("it did not finish within %v", timeout))
	defer cancel()
	defer context.AfterFunc(ctx, c.Kill)()

	complaint := clip.Tail{Limit: maxComplaint}
	var reading sync.WaitGroup
	reading.Go(func() { _, _ = io.Copy(&complaint, c.stdio[2]) }) // what came is all that counts
	out, err := io.ReadAll(io.LimitReader(c.stdio[1], int64(maxOutput)+1))
	if len(out) > maxOutput {
		err = fmt.Errorf("it printed more than the limit of %d bytes", maxOutput)
		c.Kill()
	}
	status := c.Wait()
	reading.Wait()
	switch {
	case err != nil || status == proctree.Status{}:
		return out, err
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case status.Signal != 0:
		return nil, errors.New("it was killed by " + proctree.SignalName(status.Signal))
	}
	return nil, fmt.Errorf("it exited with status %d: %s", status.Code, strings.ToValidUTF8(strings.TrimSpace(string(complaint.Kept)), "?"))
}
