package rootfs

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/internal/box"
)

// A table is the mounts that lie on the new root, oldest first.
type table []mount

type mount struct {
	target string
	fd     int
	system bool
}

// below returns path relative to dir, if it is dir or lies in it.
func below(dir, path string) (string, bool) {
	rel, err := filepath.Rel(dir, path)
	return rel, err == nil && filepath.IsLocal(rel)
}

// holder returns the mount that shows path, and the path within it.
func (t table) holder(path string) (m mount, rel string, ok bool) {
	for _, m := range slices.Backward(t) {
		if rel, ok := below(m.target, path); ok {
			return m, rel, true
		}
	}
	return mount{}, "", false
}

// covers returns, for each folder to hide that a system mount would show, the
// layer's folder of that path. So a hidden home is still a private, lasting HOME.
func (t table) covers(spec box.Spec) ([]mount, error) {
	var covers []mount
	for _, dir := range slices.Sorted(slices.Values(spec.Hide)) {
		if !slices.ContainsFunc(spec.Mounts, func(m box.Mount) bool {
			rel, ok := below(m.Target, dir)
			return m.System && ok && rel != "."
		}) {
			continue
		}
		at, err := t.layered(dir)
		if err != nil {
			return nil, fmt.Errorf("hide %q: %w", dir, err)
		}
		covers = append(covers, mount{target: dir, fd: at})
	}
	return covers, nil
}

// layered returns the layers' folder at a path as a tree. It comes before any mount is attached.
func (t table) layered(dir string) (int, error) {
	at, err := t.point(dir, true)
	if err != nil {
		return -1, err
	}
	return clone(at, "", harmless)
}

// show puts one of the spec's mounts in place, with the covers that it needs.
func (t *table) show(m box.Mount, tree Tree, covers []mount) error {
	if tree.Link != "" {
		return t.link(m.Target, tree.Link)
	} else if tree.FD < 0 {
		return nil
	}
	if err := t.attach(tree.FD, m.Target); err != nil {
		return err
	}
	(*t)[len(*t)-1].system = m.System
	for _, cover := range covers {
		if over, rel, _ := t.holder(cover.target); over.fd != tree.FD || !over.system || rel == "." {
			continue
		}
		if _, err := os.Stat(cover.target); errors.Is(err, os.ErrNotExist) || errors.Is(err, os.ErrPermission) {
			continue // the sandbox finds nothing there either
		}
		if err := t.attach(cover.fd, cover.target); err != nil {
			return err
		}
	}
	return nil
}

// link makes a system folder that is a link on the host one inside, unless something has its name.
func (t table) link(path, to string) error {
	if _, err := os.Lstat(path); err == nil {
		return nil
	}
	dir, err := t.point(filepath.Dir(path), true)
	if err == nil {
		defer unix.Close(dir)
		err = unix.Symlinkat(to, dir, filepath.Base(path))
	}
	if err != nil {
		return fmt.Errorf("make the link %q: %w", path, err)
	}
	return nil
}

func (t *table) attach(tree int, target string) error {
	var st unix.Stat_t
	err := unix.Fstat(tree, &st)
	at := -1
	if err == nil {
		at, err = t.point(target, st.Mode&unix.S_IFMT == unix.S_IFDIR)
	}
	if err == nil {
		defer unix.Close(at)
		err = unix.MoveMount(tree, "", at, "", unix.MOVE_MOUNT_F_EMPTY_PATH|unix.MOVE_MOUNT_T_EMPTY_PATH)
	}
	if err != nil {
		return fmt.Errorf("mount on %q: %w", target, err)
	}
	*t = append(*t, mount{target: target, fd: tree})
	return nil
}

// point opens a mount point, and makes it if need be. One within another mount
// is found from that mount and through no link, since it may be there to cover
// something. In the layer links are followed, and what is in the way is removed.
func (t table) point(target string, folder bool) (int, error) {
	base, path, resolve := unix.AT_FDCWD, strings.TrimPrefix(filepath.Clean(target), "/"), uint64(unix.RESOLVE_NO_MAGICLINKS)
	m, rel, nested := t.holder(target)
	if nested {
		base, path, resolve = m.fd, rel, unix.RESOLVE_NO_SYMLINKS
	}
	if path == "" {
		path = "."
	}
	var reach func(path string, folder bool) (int, error)
	reach = func(path string, folder bool) (int, error) {
		how := &unix.OpenHow{Flags: unix.O_PATH | unix.O_CLOEXEC | unix.O_NOFOLLOW, Resolve: resolve} // a file can be mounted on a link
		if folder {
			how.Flags = unix.O_PATH | unix.O_CLOEXEC | unix.O_DIRECTORY
		}
		fd, err := unix.Openat2(base, path, how)
		if err == nil || path == "." || nested && !errors.Is(err, unix.ENOENT) {
			return fd, err
		}
		dir, err := reach(filepath.Dir(path), true)
		if err != nil {
			return -1, err
		}
		defer unix.Close(dir)
		name := filepath.Base(path)
		if !nested {
			_ = unix.Unlinkat(dir, name, 0) // most often there is nothing
		}
		if folder {
			err = unix.Mkdirat(dir, name, folderMode("/"+path))
		} else {
			err = unix.Mknodat(dir, name, unix.S_IFREG|0o644, 0)
		}
		if err != nil && !errors.Is(err, unix.EEXIST) {
			return -1, err
		}
		return unix.Openat2(base, path, how)
	}
	return reach(path, folder)
}
