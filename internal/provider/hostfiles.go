package provider

// The host's side of a sync. The user's own links are followed, as a host
// expects. Those that a sandbox made are not, or it could choose what is read
// and written next.

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/stage"
	"github.com/berth/berth/internal/subpath"
	"github.com/berth/berth/wire"
)

const maxLinks = 40 // as in the kernel

// planted is the modification time of each link that comes out of a sandbox. It is
// the one mark that a link can carry, and lasts for as long as the link does.
func planted() time.Time { return time.Date(2001, 2, 3, 4, 5, 6, 0, time.UTC) }

// hostFiles reaches the host's files for a sandbox that has these mounts.
type hostFiles struct{ mounts []api.Mount }

func (h hostFiles) fromSandbox(link string, info fs.FileInfo) bool {
	return info.ModTime().Equal(planted()) || slices.ContainsFunc(h.mounts, func(m api.Mount) bool { return m.Writable && subpath.Within(link, m.Path) })
}

// resolve returns the part of a path that exists, without links, and the names
// that follow it. A sandbox's link may lead only into root, if there is one.
func (h hostFiles) resolve(name, root string) (found string, missing []string, err error) {
	found, missing = "/", strings.Split(name, "/")
	var suspect string
	for links := 0; len(missing) > 0; {
		next := path.Join(found, missing[0])
		info, err := os.Lstat(next)
		if errors.Is(err, fs.ErrNotExist) {
			break
		} else if err != nil {
			return "", nil, err
		}
		if missing = missing[1:]; info.Mode().Type() != fs.ModeSymlink {
			found = next
			continue
		}
		target, err := os.Readlink(next)
		if err != nil {
			return "", nil, err
		} else if links++; links > maxLinks {
			return "", nil, syscall.ELOOP
		}
		if again, err := os.Lstat(next); err != nil || !os.SameFile(info, again) || h.fromSandbox(next, info) || h.fromSandbox(next, again) {
			suspect = next
		}
		if path.IsAbs(target) {
			found = "/"
		}
		missing = append(strings.Split(target, "/"), missing...)
	}
	if suspect != "" && (root == "" || !subpath.Within(found, root)) {
		return "", nil, wire.Errorf(api.CodeForbidden, "%.200q is a link that came from a sandbox, so a sync does not follow it; remove it, or name what it leads to", suspect)
	} else if slices.Contains(missing, "..") {
		return "", nil, syscall.ENOENT
	}
	return found, slices.DeleteFunc(missing, func(name string) bool { return name == "" || name == "." }), nil
}

// open opens a regular file or a folder. Its Name has no link in it.
func (h hostFiles) open(name, root string) (*os.File, error) {
	found, missing, err := h.resolve(name, root)
	if err != nil {
		return nil, err
	} else if len(missing) > 0 {
		return nil, syscall.ENOENT
	}
	if info, err := os.Lstat(found); err == nil && !info.IsDir() && !info.Mode().IsRegular() {
		return nil, invalid("%.200q is neither a regular file nor a folder", found)
	}
	return openExactly(found, 0)
}

// follower returns how to open the links in source, which has none in its own path, as a walk comes to them.
// A copy of a sandbox's link has no mark, so only one link may lead out of source. A host links
// to a skill in that way, and the skill may be in a workspace that a sandbox has changed.
func (h hostFiles) follower(source string) func(link string) (*os.File, error) {
	var exit, tree string // the last link that led out, and where to
	return func(link string) (*os.File, error) {
		name := path.Join(source, link)
		f, err := h.open(name, source)
		switch beyond := exit != "" && subpath.Within(name, exit); {
		case err != nil, subpath.Within(f.Name(), source), beyond && subpath.Within(f.Name(), tree):
		case beyond || leadsToLink(name):
			f.Close()
			return nil, wire.Errorf(api.CodeForbidden, "it leads out of the folder by a second link, which may have come from a sandbox; remove that one, or put what it leads to in its place")
		default:
			exit, tree = name, f.Name()
		}
		return f, err
	}
}

func leadsToLink(link string) bool {
	target, err := os.Readlink(link)
	if !path.IsAbs(target) {
		target = path.Dir(link) + "/" + target // uncleaned, since .. may follow a link
	}
	_, notLink := os.Readlink(strings.TrimRight(target, "/"))
	return err != nil || notLink == nil
}

// reach opens the last folder that there is on the way to dir, and returns the names that lead on from it.
func (h hostFiles) reach(dir string) (base *os.File, below []string, err error) {
	found, below, err := h.resolve(dir, "")
	if err == nil {
		base, err = openExactly(found, syscall.O_DIRECTORY)
	}
	return base, below, err
}

// makeFolder gives a folder its mode, and makes it if it is missing.
func (h hostFiles) makeFolder(dir string, mode uint32) error {
	base, below, err := h.reach(dir)
	if err != nil {
		return err
	}
	defer base.Close()
	tree, err := stage.Begin(base, below, stage.Options{})
	if err != nil {
		return err
	}
	defer tree.Close()
	if err := tree.Folder(".", stage.Meta{Mode: mode}); err != nil {
		return err
	}
	return tree.Commit()
}
