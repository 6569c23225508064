package rootfs

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/wire"
)

const (
	harmless = unix.MOUNT_ATTR_NOSUID | unix.MOUNT_ATTR_NODEV
	readOnly = harmless | unix.MOUNT_ATTR_RDONLY
)

// A Tree is a mount that is attached nowhere yet.
type Tree struct {
	FD   int    `json:"-"`              // -1 for a source that is missing, or is a link
	Link string `json:"link,omitempty"` // where that link leads
}

// An IDMap returns a user namespace that makes an owner's files the sandbox's.
type IDMap func(uid, gid uint32) (fd int, err error)

// The order of Open's trees. Spec.Lower follow, and then Spec.Mounts.
const (
	layerTree = iota
	gateTree
	binaryTree
	ownTrees
)

// Count returns how many trees Open returns.
func Count(spec box.Spec) int { return ownTrees + len(spec.Lower) + len(spec.Mounts) }

// Prepare makes the folders that Open needs in the sandbox's own.
func Prepare(spec box.Spec) error {
	err := errors.Join(os.MkdirAll(spec.Dir.Layer(), 0o755), os.MkdirAll(spec.Dir.Gate(), 0o700))
	if len(spec.Lower) > 0 {
		err = errors.Join(err, os.MkdirAll(spec.Dir.File(workName), 0o700))
	}
	return err
}

// Open returns the trees that Enter takes. idmap is nil unless berth is root.
// After a failure the process is to exit, which closes what was opened.
func Open(spec box.Spec, idmap IDMap) ([]Tree, error) {
	own := []box.Mount{
		layerTree:  {Source: spec.Dir.Layer(), Writable: true},
		gateTree:   {Source: spec.Dir.Gate()},
		binaryTree: {Source: spec.Binary},
	}
	if len(spec.Lower) > 0 { // an overlay wants its upper and work folders on one mount
		own[layerTree].Source = string(spec.Dir)
	}
	if info, err := os.Stat(spec.Binary); err == nil && info.Mode()&0o005 == 0o005 {
		own[binaryTree].System = true
	}
	for _, dir := range spec.Lower {
		own = append(own, box.Mount{Source: dir})
	}
	for i := range own { // no sandbox can write these paths, and BERTH_HOME may lie behind a link
		var err error
		if own[i].Source, err = filepath.EvalSymlinks(own[i].Source); err != nil {
			return nil, err
		}
	}
	var trees []Tree
	for _, m := range append(own, spec.Mounts...) {
		tree, err := open(m, idmap)
		if err != nil {
			return nil, err
		}
		trees = append(trees, tree)
	}
	return trees, nil
}

func open(m box.Mount, idmap IDMap) (Tree, error) {
	if m.Layered {
		return Tree{FD: -1}, nil
	}
	fd, err := unix.Openat2(unix.AT_FDCWD, m.Source, &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC, Resolve: unix.RESOLVE_NO_SYMLINKS})
	switch {
	case errors.Is(err, unix.ENOENT) && (m.System || m.Optional):
		return Tree{FD: -1}, nil
	case errors.Is(err, unix.ELOOP):
		if link, err := os.Readlink(m.Source); err == nil && m.System {
			return Tree{FD: -1, Link: link}, nil
		}
		return Tree{}, fmt.Errorf("%q now leads through a symbolic link, so it is not what the sandbox was granted; put it back", m.Source)
	case err != nil:
		return Tree{}, fmt.Errorf("cannot show %q: %w", m.Source, err)
	}
	defer unix.Close(fd)
	attr := uint64(readOnly)
	if m.Writable {
		attr = harmless
	}
	tree, err := clone(fd, "", attr)
	if err != nil {
		return Tree{}, fmt.Errorf("cannot show %q: %w", m.Source, err)
	}
	if idmap != nil && !m.System {
		if err := remap(tree, idmap); err != nil {
			return Tree{}, wire.Errorf(api.CodeUnsupported, "as root, berth shows %q through an idmapped mount, and cannot make one there (%v); "+
				"run berth as an ordinary user, or move that to a file system such as ext4, XFS or Btrfs", m.Source, err)
		}
	}
	return Tree{FD: tree}, nil
}

// clone copies a path's mounts, and cuts them off from the originals.
func clone(dir int, path string, attr uint64) (int, error) {
	tree, err := unix.OpenTree(dir, path, unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE|unix.AT_EMPTY_PATH)
	if err != nil {
		return -1, os.NewSyscallError("open_tree", err)
	}
	return tree, set(tree, unix.MountAttr{Attr_set: attr, Propagation: unix.MS_PRIVATE})
}

func set(tree int, attr unix.MountAttr) error {
	return os.NewSyscallError("mount_setattr", unix.MountSetattr(tree, "", unix.AT_EMPTY_PATH|unix.AT_RECURSIVE, &attr))
}

func remap(tree int, idmap IDMap) error {
	var st unix.Stat_t
	if err := unix.Fstat(tree, &st); err != nil {
		return err
	}
	ns, err := idmap(st.Uid, st.Gid)
	if err != nil {
		return err
	}
	return set(tree, unix.MountAttr{Attr_set: unix.MOUNT_ATTR_IDMAP, Userns_fd: uint64(ns)})
}

// fresh makes a new file system. Its options are pairs of a name and a value.
func fresh(kind string, attr int, options ...string) (int, error) {
	fs, err := unix.Fsopen(kind, unix.FSOPEN_CLOEXEC)
	if err != nil {
		return -1, fmt.Errorf("mount %s: %w", kind, err)
	}
	defer unix.Close(fs)
	options = append(options, "source", kind)
	for i := 0; i < len(options) && err == nil; i += 2 {
		err = unix.FsconfigSetString(fs, options[i], options[i+1])
	}
	if err == nil {
		err = unix.FsconfigCreate(fs)
	}
	tree := -1
	if err == nil {
		tree, err = unix.Fsmount(fs, unix.FSMOUNT_CLOEXEC, attr)
	}
	if err != nil {
		return -1, fmt.Errorf("mount %s: %w", kind, err)
	}
	return tree, nil
}
