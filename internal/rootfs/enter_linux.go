package rootfs

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/internal/box"
)

// workName is an overlay's work folder, in the sandbox's own.
const workName = "overlay"

// stage is where the root is put together: any folder that every host has.
const stage = "/dev"

// Enter makes the trees this process's root, and lets go of the host's. The
// process is the first of new user, mount and pid namespaces, and has its
// capabilities there. The descriptors that Enter leaves open close on exec.
// mapped says that its uid is not the one that it has on the host.
func Enter(spec box.Spec, trees []Tree, mapped bool) (Loader, error) {
	unix.Umask(0)
	defer unix.Umask(0o022)
	if err := unix.Mount("", "/", "", unix.MS_REC|unix.MS_PRIVATE, ""); err != nil {
		return "", fmt.Errorf("make the mounts private: %w", err)
	}
	lower, shown := trees[ownTrees:][:len(spec.Lower)], trees[ownTrees+len(spec.Lower):]

	// All that comes from the host is taken while that is still there.
	own, err := gather(spec, trees, mapped)
	if err != nil {
		return "", err
	}
	if err := pivot(spec.Dir, trees[layerTree], lower); err != nil {
		return "", err
	}

	if info, err := os.Stat("/"); err == nil && info.Mode()&0o500 != 0o500 {
		_ = os.Chmod("/", info.Mode()|0o700) // or not even the keeper could run
	}
	var t table
	for _, dir := range []string{"/dev", "/proc", box.Own} {
		if err := reclaim(dir); err != nil {
			return "", err
		}
	}
	covers, err := t.covers(spec)
	if err != nil {
		return "", err
	}
	for i, m := range spec.Mounts {
		if m.Layered {
			if shown[i].FD, err = t.layered(m.Target); err != nil {
				return "", fmt.Errorf("cannot show the copy of %q: %w", m.Target, err)
			}
		}
	}
	if err := own.devices(&t, spec.Limits.MemoryBytes); err != nil {
		return "", err
	}
	if spec.Cell {
		if err := t.scratch(spec.Limits.MemoryBytes); err != nil {
			return "", err
		}
	}
	for i, m := range spec.Mounts {
		if err := t.show(m, shown[i], covers); err != nil {
			return "", err
		}
	}
	// What the sandbox has put in the way of these is its own affair, and must not keep it from starting.
	for _, path := range slices.Sorted(maps.Keys(spec.Links)) {
		_ = t.link(path, spec.Links[path])
	}
	for _, dir := range append([]string{"/tmp"}, spec.Folders...) {
		if os.MkdirAll(filepath.Dir(dir), 0o755) == nil {
			_ = unix.Mkdir(dir, folderMode(dir))
		}
	}
	if err := own.finish(&t); err != nil || !spec.Cell {
		return own.loader, err
	}
	return own.loader, os.NewSyscallError("mount_setattr", unix.MountSetattr(unix.AT_FDCWD, "/", 0, &unix.MountAttr{Attr_set: readOnly}))
}

// scratch makes a /tmp that is in memory, and holds size bytes.
func (t *table) scratch(size int64) error {
	tmp, err := fresh("tmpfs", harmless, "mode", "1777", "size", strconv.FormatInt(size, 10))
	if err != nil {
		return err
	}
	return t.attach(tmp, "/tmp")
}

func folderMode(dir string) uint32 {
	if dir == "/tmp" || dir == "/var/tmp" {
		return 0o1777
	}
	return 0o755
}

// pivot makes the layer the root, over the lower trees if there are any.
func pivot(dir box.Dir, layer Tree, lower []Tree) error {
	var err error
	if len(lower) > 0 {
		err = overlay(dir, layer, lower)
	} else {
		err = moveTo(layer.FD, stage)
	}
	if err == nil {
		err = unix.Chdir(stage)
	}
	if err == nil {
		err = unix.PivotRoot(".", ".")
	}
	if err == nil {
		err = unix.Unmount(".", unix.MNT_DETACH)
	}
	if err == nil {
		err = unix.Chdir("/")
	}
	if err != nil {
		return fmt.Errorf("mount the root: %w", err)
	}
	return nil
}

// overlay mounts the layers at stage. Most kernels take only attached mounts
// as layers, so they get places under it, which go with the host's root.
func overlay(dir box.Dir, upper Tree, lower []Tree) error {
	scaffold, err := fresh("tmpfs", harmless)
	if err != nil {
		return err
	}
	if err := errors.Join(moveTo(scaffold, stage), unix.Fchdir(scaffold)); err != nil {
		return err
	}
	var names []string
	for i, tree := range append([]Tree{upper}, lower...) {
		names = append(names, strconv.Itoa(i))
		if err := errors.Join(unix.Mkdir(names[i], 0o700), moveTo(tree.FD, names[i])); err != nil {
			return err
		}
	}
	options := fmt.Sprintf("userxattr,upperdir=0/%s,workdir=0/%s,lowerdir=%s", filepath.Base(dir.Layer()), workName, strings.Join(names[1:], ":"))
	if err := unix.Mount("overlay", stage, "overlay", unix.MS_NOSUID|unix.MS_NODEV, options); err != nil {
		return fmt.Errorf("the file system of %s does not take an overlay, which templates and --cow need: %w", dir, err)
	}
	return nil
}

func moveTo(tree int, path string) error {
	return os.NewSyscallError("move_mount", unix.MoveMount(tree, "", unix.AT_FDCWD, path, unix.MOVE_MOUNT_F_EMPTY_PATH))
}

// reclaim makes a name in the root a folder, and not a link to one.
func reclaim(dir string) error {
	if info, err := os.Lstat(dir); err == nil && info.IsDir() {
		return nil
	}
	_ = unix.Unlink(dir) // most often there is nothing
	return os.Mkdir(dir, 0o755)
}
