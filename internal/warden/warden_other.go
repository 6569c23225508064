//go:build !linux

package warden

import (
	"context"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/wire"
)

const problem = "sandboxes need Linux; run berth in a Linux virtual machine"

// Start refuses.
func Start(context.Context, box.Spec) error { return wire.Errorf(api.CodeUnsupported, problem) }

// StartCell refuses.
func StartCell(context.Context, box.Spec, Command) (*Cell, error) {
	return nil, wire.Errorf(api.CodeUnsupported, problem)
}

// Stop has nothing to stop.
func Stop(context.Context, box.Spec, time.Duration) error { return nil }

// PID returns 0.
func PID(box.Dir) int { return 0 }

// Support says why there are no sandboxes.
func Support(context.Context, string, string) api.Support { return api.Support{Problem: problem} }

// Main fails.
func Main() int { return 1 }
