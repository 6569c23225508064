package warden

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/api"
)

const cgroupRoot = "/sys/fs/cgroup"

var errNoCgroup = errors.New("no cgroup with the memory and pids controllers is delegated")

// A cgroup is a folder of cgroup v2.
type cgroup string

// newCgroup puts a process in a new cgroup, which has no limits yet.
func newCgroup(pid int) (cgroup, error) {
	parent, err := delegated()
	if err != nil {
		return "", err
	}
	return parent.add(pid)
}

func delegated() (cgroup, error) {
	membership, _ := os.ReadFile("/proc/self/cgroup")
	return delegatedIn(cgroupRoot, string(membership))
}

// delegatedIn returns the cgroup that sandboxes' cgroups go in. One with
// processes cannot pass controllers on, so that is most often the parent of berth's.
func delegatedIn(root, membership string) (cgroup, error) {
	for line := range strings.Lines(membership) {
		own, ok := strings.CutPrefix(strings.TrimSpace(line), "0::")
		if !ok {
			continue
		}
		for _, path := range []string{own, filepath.Dir(own)} {
			g := cgroup(filepath.Join(root, filepath.Clean(path)))
			text, _ := os.ReadFile(g.file("cgroup.subtree_control"))
			controllers := strings.Fields(string(text))
			if slices.Contains(controllers, "memory") && slices.Contains(controllers, "pids") &&
				unix.Access(string(g), unix.W_OK) == nil && unix.Access(g.file("cgroup.procs"), unix.W_OK) == nil {
				return g, nil
			}
		}
	}
	return "", errNoCgroup
}

func (g cgroup) file(name string) string { return filepath.Join(string(g), name) }

func (g cgroup) set(name string, value int64) error {
	return os.WriteFile(g.file(name), strconv.AppendInt(nil, value, 10), 0o644)
}

// add makes two levels, with the limits on the outer. The sandbox's cgroup
// namespace begins at the inner, so a cgroup2 mount of its own cannot raise them.
func (g cgroup) add(pid int) (cgroup, error) {
	outer := cgroup(g.file("berth-" + strconv.Itoa(pid)))
	outer.remove() // what a killed warden left
	inner := cgroup(outer.file("inside"))
	err := os.MkdirAll(string(inner), 0o755)
	if err == nil {
		err = inner.set("cgroup.procs", int64(pid))
	}
	if err != nil {
		outer.remove()
		return "", fmt.Errorf("make a cgroup: %w", err)
	}
	return outer, nil
}

func (g cgroup) limit(limits api.SandboxLimit) (err error) {
	if limits.MemoryBytes > 0 {
		err = g.set("memory.max", limits.MemoryBytes)
		_ = g.set("memory.swap.max", 0) // a kernel may not account for swap
	}
	if limits.Processes > 0 {
		err = errors.Join(err, g.set("pids.max", int64(limits.Processes)))
	}
	return err
}

// remove deletes a cgroup that has no process, and those in it. One that stays does no harm.
func (g cgroup) remove() {
	entries, _ := os.ReadDir(string(g))
	for _, entry := range entries {
		if entry.IsDir() {
			cgroup(g.file(entry.Name())).remove()
		}
	}
	_ = unix.Rmdir(string(g))
}
