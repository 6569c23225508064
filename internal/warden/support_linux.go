package warden

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/wire"
)

// Support starts and stops an empty sandbox in a new folder of scratch. Its
// sockets are at an address that is free, and at that with ~ for its last byte.
func Support(ctx context.Context, scratch, socket string) api.Support {
	if err := try(ctx, scratch, socket); err != nil {
		return api.Support{Problem: err.Error()}
	}
	if _, err := delegated(); err != nil {
		return api.Support{Limits: "rlimit"}
	}
	return api.Support{Limits: "cgroup"}
}

func try(ctx context.Context, scratch, socket string) error {
	binary, err := os.Executable()
	if err != nil {
		return err
	}
	path, err := os.MkdirTemp(scratch, "")
	if err != nil {
		return err
	}
	defer os.RemoveAll(path)
	dir := box.Dir(path)
	spec := box.Spec{Name: "trial", Dir: dir, Socket: socket, WardenSocket: socket[:len(socket)-1] + "~", Binary: binary, Empty: true, Transient: true}
	return errors.Join(Start(ctx, spec), Stop(context.WithoutCancel(ctx), spec, 0))
}

// switches are the settings that keep namespaces from a user, with the value that does so.
var switches = []struct {
	name, off, on string
	sparesRoot    bool
}{
	{"user.max_user_namespaces", "0", "15000", false},
	{"user.max_mnt_namespaces", "0", "15000", false},
	{"user.max_pid_namespaces", "0", "15000", false},
	{"user.max_net_namespaces", "0", "15000", false},
	{"user.max_ipc_namespaces", "0", "15000", false},
	{"user.max_uts_namespaces", "0", "15000", false},
	{"user.max_cgroup_namespaces", "0", "15000", false},
	{"kernel.unprivileged_userns_clone", "0", "1", true},
	{"kernel.apparmor_restrict_unprivileged_userns", "1", "0", true},
}

// refusal explains a step that the kernel refused.
func refusal(problem string) error {
	for _, s := range switches {
		value, _ := os.ReadFile("/proc/sys/" + strings.ReplaceAll(s.name, ".", "/"))
		if strings.TrimSpace(string(value)) != s.off || s.sparesRoot && isRoot() {
			continue
		}
		way := "sudo sysctl -w " + s.name + "=" + s.on + " (and a line in /etc/sysctl.d to keep it)"
		if strings.Contains(s.name, "apparmor") {
			way = `an AppArmor profile for berth that has the rule "userns,", or with ` + way
		}
		return wire.Errorf(api.CodeUnsupported, "sandboxes need namespaces, which are switched off here (%s); switch them on with %s", problem, way)
	}
	return wire.Errorf(api.CodeUnsupported, "this machine refuses a sandbox (%s); it takes Linux 5.12 or later with user namespaces (see sysctl user.max_user_namespaces), "+
		"and in Docker --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined", problem)
}
