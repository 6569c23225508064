package warden

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/wire"
)

// The host's uid and gid for root's sandboxes: one from a range that neither
// accounts nor subordinate ids use, or nobody's in a container that has no such range.
const (
	unusedID = 2_000_018_118
	nobodyID = 65534
)

func isRoot() bool { return os.Geteuid() == 0 }

// idmaps makes the user namespaces that describe idmapped mounts.
type idmaps struct {
	host int // the sandbox's id
	made map[[2]uint32]int
}

// newIDMaps also gives up this process's supplementary groups, which a keeper would inherit.
func newIDMaps() (*idmaps, error) {
	for _, id := range []int{unusedID, nobodyID} {
		if !exists("/proc/self/uid_map", id) || !exists("/proc/self/gid_map", id) {
			continue
		}
		if groups, err := syscall.Getgroups(); err == nil && len(groups) == 0 || syscall.Setgroups(nil) == nil {
			return &idmaps{host: id, made: map[[2]uint32]int{}}, nil
		}
	}
	return nil, wire.Errorf(api.CodeUnsupported, "berth is root, and has no unprivileged user to run a sandbox as; run berth as an ordinary user")
}

// exists reports whether this user namespace has an id.
func exists(idMap string, id int) bool {
	text, _ := os.ReadFile(idMap)
	for line := range strings.Lines(string(text)) {
		var first, outside, count int64
		if _, err := fmt.Sscan(line, &first, &outside, &count); err == nil && first <= int64(id) && int64(id) < first+count {
			return true
		}
	}
	return false
}

// of is a rootfs.IDMap.
func (m *idmaps) of(uid, gid uint32) (int, error) {
	if fd, ok := m.made[[2]uint32{uid, gid}]; ok {
		return fd, nil
	}
	// A namespace needs a process to begin with. This one finds no tether, and does nothing.
	cmd := &exec.Cmd{Path: self, Args: []string{box.KeeperName}, Env: []string{}, SysProcAttr: &syscall.SysProcAttr{
		Cloneflags: unix.CLONE_NEWUSER, UidMappings: m.mapping(int(uid)), GidMappings: m.mapping(int(gid)),
	}}
	if err := cmd.Start(); err != nil {
		return -1, err
	}
	fd, err := unix.Open(fmt.Sprintf("/proc/%d/ns/user", cmd.Process.Pid), unix.O_RDONLY|unix.O_CLOEXEC, 0) // a zombie has one too
	_ = cmd.Process.Kill()
	_ = cmd.Wait()
	if err == nil {
		m.made[[2]uint32{uid, gid}] = fd
	}
	return fd, err
}

// mapping gives the owner's files to the sandbox. Others' stay theirs where
// that can be said, since a file with no owner cannot even be deleted.
func (m *idmaps) mapping(owner int) []syscall.SysProcIDMap {
	ranges := []syscall.SysProcIDMap{{ContainerID: owner, HostID: m.host, Size: 1}}
	if m.host == unusedID && owner < m.host {
		for _, r := range [][2]int{{0, owner}, {owner + 1, m.host}} {
			if r[0] < r[1] {
				ranges = append(ranges, syscall.SysProcIDMap{ContainerID: r[0], HostID: r[0], Size: r[1] - r[0]})
			}
		}
	}
	return ranges
}

func (m *idmaps) close() {
	for _, fd := range m.made {
		unix.Close(fd)
	}
	clear(m.made)
}
