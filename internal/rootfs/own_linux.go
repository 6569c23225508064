package rootfs

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/internal/box"
)

// own is what berth itself puts in a sandbox.
type own struct {
	proc, sys int               // sys is -1 where there can be none
	nodes     []mount           // in /dev
	parts     []mount           // in box.Own
	etc       map[string]string // the text of files in /etc
	loader    Loader
}

func gather(spec box.Spec, trees []Tree, mapped bool) (o own, err error) {
	// The kernel allows a new /proc or /sys only beside one that is in full view.
	if o.proc, err = fresh("proc", harmless|unix.MOUNT_ATTR_NOEXEC); err != nil {
		return o, err
	}
	o.sys = -1
	if !spec.Empty {
		o.etc = names(spec, mapped)
		if o.sys, err = fresh("sysfs", readOnly|unix.MOUNT_ATTR_NOEXEC); err != nil {
			o.sys = -1 // the network is the host's, or a container has masked parts of /sys
			if spec.HostNet {
				if sys, err := clone(unix.AT_FDCWD, "/sys", readOnly); err == nil {
					o.sys = sys
				}
			}
		}
	}
	for _, name := range []string{"null", "zero", "full", "random", "urandom", "tty"} {
		fd, err := clone(unix.AT_FDCWD, "/dev/"+name, readOnly&^unix.MOUNT_ATTR_NODEV)
		if err != nil {
			return o, fmt.Errorf("cannot show /dev/%s: %w", name, err)
		}
		o.nodes = append(o.nodes, mount{target: "/dev/" + name, fd: fd})
	}
	if spec.Empty {
		if o.loader, o.parts, err = libraries(); err != nil {
			return o, err
		}
	}
	o.parts = append(o.parts, mount{target: box.Berth, fd: trees[binaryTree].FD}, mount{target: box.GatePath, fd: trees[gateTree].FD})
	return o, nil
}

// devices makes /dev and /sys. They go first, since a mount may lie in /dev/shm.
func (o own) devices(t *table, memory int64) error {
	options := []string{"mode", "755"}
	if memory > 0 { // no rlimit counts what lies in /dev/shm
		options = append(options, "size", strconv.FormatInt(memory, 10))
	}
	dev, err := fresh("tmpfs", harmless, options...)
	if err != nil {
		return err
	}
	pts, err := fresh("devpts", unix.MOUNT_ATTR_NOSUID|unix.MOUNT_ATTR_NOEXEC, "ptmxmode", "666", "mode", "620")
	if err != nil {
		return err
	}
	mounts := append([]mount{{target: "/dev", fd: dev}, {target: "/dev/pts", fd: pts}}, o.nodes...)
	if o.sys >= 0 {
		mounts = append(mounts, mount{target: "/sys", fd: o.sys})
	}
	for _, m := range mounts {
		if err := t.attach(m.fd, m.target); err != nil {
			return err
		}
	}
	err = unix.Mkdirat(dev, "shm", 0o1777)
	for name, to := range map[string]string{
		"ptmx": "pts/ptmx", "fd": "/proc/self/fd", "stdin": "/proc/self/fd/0", "stdout": "/proc/self/fd/1", "stderr": "/proc/self/fd/2",
	} {
		err = errors.Join(err, unix.Symlinkat(to, dev, name))
	}
	return err
}

// finish makes box.Own and /proc. They go last, so that nothing covers them,
// and so that no mount point is found through a descriptor of this process.
func (o own) finish(t *table) error {
	dir, err := fresh("tmpfs", harmless, "mode", "755")
	if err != nil {
		return err
	}
	for _, m := range append([]mount{{target: box.Own, fd: dir}}, o.parts...) {
		if err := t.attach(m.fd, m.target); err != nil {
			return err
		}
	}
	for name, text := range o.etc {
		if err := os.WriteFile(filepath.Join(box.Own, name), []byte(text), 0o644); err != nil {
			return err
		}
		file, err := clone(dir, name, readOnly)
		if err == nil {
			err = t.attach(file, "/etc/"+name)
		}
		if err != nil && !errors.Is(err, unix.EROFS) { // the host's /etc has no such file to cover
			return err
		}
	}
	if err := set(dir, unix.MountAttr{Attr_set: readOnly}); err != nil {
		return err
	}
	return t.attach(o.proc, "/proc")
}
