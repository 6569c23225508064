package pluginhost

// The files in a worker's folder. The worker can change them meanwhile, so each
// access goes through an os.Root, and no open can wait for a pipe.

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/api"
	"github.com/berth/berth/plugin"
)

const usualEntries, maxEntries, maxScanned = 1000, 10_000, 100_000 // in a listing; the last is of one directory

// openGranted opens a granted folder, unless a link now leads its path elsewhere.
func openGranted(path string) (*os.Root, error) {
	root, err := os.OpenRoot(path + "/.")
	if err != nil || runtime.GOOS != "linux" { // where all workers are trusted
		return root, err
	}
	dir, err := root.Open(".")
	if err == nil {
		defer dir.Close()
		if real, _ := os.Readlink(fmt.Sprint("/proc/self/fd/", dir.Fd())); real == path {
			return root, nil
		}
		err = fmt.Errorf("a link has taken the place of %s; the owner must grant the folder again", path)
	}
	root.Close()
	return nil, err
}

func (f folder) open() (*os.Root, error) {
	root, err := openGranted(f.granted)
	if err != nil || f.sub == "." {
		return root, err
	}
	defer root.Close()
	return root.OpenRoot(f.sub + "/.")
}

func canWrite(path string) bool { return unix.Access(path, unix.W_OK) == nil }

func checkRelative(name string) error {
	if !filepath.IsLocal(name) || len(name) > unix.PathMax {
		return plugin.Errorf(plugin.CodeInvalidParams, "%.200q is not a relative path that stays inside the folder", name)
	}
	return nil
}

// inFolder runs do on a name in a call's folder, and returns that folder.
func (h *Service) inFolder(c *Call, key, name string, writes bool, do func(root *os.Root, name string) error) (folder, error) {
	f, err := h.folder(c, key)
	switch err = cmp.Or(err, checkRelative(name)); {
	case err != nil:
		return f, err
	case f.granted == "":
		return f, plugin.Errorf(plugin.CodeCapabilityDenied, "the folder %s is not configured; %s", key, f.ungranted(c))
	case writes && !f.writable:
		return f, plugin.Errorf(plugin.CodeCapabilityDenied, "the folder %s is read-only", key)
	}
	root, err := f.open()
	if err != nil {
		return f, err
	}
	defer root.Close()
	return f, do(root, filepath.Clean(name))
}

// changeFolder is inFolder for a change, after which the worker gets the status.
func (h *Service) changeFolder(c *Call, key, name string, do func(root *os.Root, name string) error) (plugin.FolderStatus, error) {
	f, err := h.inFolder(c, key, name, true, do)
	if err != nil {
		return plugin.FolderStatus{}, err
	}
	return f.status(c), nil
}

func (h *Service) readText(ctx context.Context, c *Call, p plugin.FolderFileParams) (text string, err error) {
	_, err = h.inFolder(c, p.FolderKey, p.RelativePath, false, func(root *os.Root, name string) error {
		file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
		if err != nil {
			return err
		}
		defer file.Close()
		if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
			return cmp.Or(err, fmt.Errorf("%q is not a regular file", name))
		}
		text, err = c.Worker.fence.read(ctx, file, "the file")
		return err
	})
	return text, err
}

// adopt gives what root's daemon has made to the folder's owner, who has what the worker makes itself.
func adopt(root *os.Root, made *os.File) error {
	info, err := root.Stat(".")
	if err != nil || os.Geteuid() != 0 {
		return err
	}
	owner := info.Sys().(*syscall.Stat_t)
	return made.Chown(int(owner.Uid), int(owner.Gid))
}

func openDir(root *os.Root, name string) (*os.File, error) {
	return root.OpenFile(name, os.O_RDONLY|syscall.O_DIRECTORY, 0)
}

func makeDirs(root *os.Root, path string) error {
	at := "."
	for name := range strings.SplitSeq(path, "/") {
		at = filepath.Join(at, name)
		if err := root.Mkdir(at, 0o755); errors.Is(err, fs.ErrExist) {
			continue
		} else if err != nil {
			return err
		}
		dir, err := openDir(root, at)
		if err != nil {
			return err
		}
		if err := errors.Join(adopt(root, dir), dir.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (h *Service) writeText(ctx context.Context, c *Call, p plugin.FolderWriteParams) (plugin.FolderStatus, error) {
	return h.changeFolder(c, p.FolderKey, p.RelativePath, func(root *os.Root, name string) error {
		if len(p.Contents) > api.MaxPluginText {
			return plugin.Errorf(plugin.CodeInvalidParams, "contents is larger than the limit of %d bytes", api.MaxPluginText)
		}
		if err := makeDirs(root, filepath.Dir(name)); err != nil {
			return err
		}
		mode := fs.FileMode(0o644)
		if old, err := root.Lstat(name); err == nil && old.Mode().IsRegular() {
			mode = old.Mode().Perm()
		}
		temp := filepath.Join(filepath.Dir(name), ".berth-"+rand.Text())
		file, err := root.OpenFile(temp, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
		if err != nil {
			return err
		}
		_, err = file.WriteString(p.Contents)
		if err = cmp.Or(err, adopt(root, file), file.Sync(), file.Close(), ctx.Err()); err == nil {
			err = root.Rename(temp, name)
		}
		if err != nil {
			_ = root.Remove(temp) // the first failure is the one to tell
		}
		return err
	})
}

func (h *Service) deleteFile(_ context.Context, c *Call, p plugin.FolderFileParams) (plugin.FolderStatus, error) {
	return h.changeFolder(c, p.FolderKey, p.RelativePath, func(root *os.Root, name string) error {
		if info, err := root.Lstat(name); err == nil && info.IsDir() {
			return plugin.Errorf(plugin.CodeInvalidParams, "%q is a directory", name)
		}
		if err := root.Remove(name); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	})
}

func (h *Service) listFolder(ctx context.Context, c *Call, p plugin.FolderListParams) (plugin.FolderListing, error) {
	list := plugin.FolderListing{FolderKey: p.FolderKey}
	limit := min(cmp.Or(max(p.MaxEntries, 0), usualEntries), maxEntries)
	var walk func(root *os.Root, name string) error
	walk = func(root *os.Root, name string) error {
		names, err := namesIn(root, name)
		list.Truncated = list.Truncated || len(names) > maxScanned
		for _, base := range names {
			path := filepath.Join(name, base)
			info, err := root.Stat(path)
			if err != nil || !info.IsDir() && !info.Mode().IsRegular() { // gone, special, or a link that leads out
				continue
			}
			if len(list.Entries) == limit || len(path) > unix.PathMax || ctx.Err() != nil {
				list.Truncated = true
				break
			}
			entry := plugin.FolderEntry{Path: path, Name: base, Kind: "directory", ModifiedAt: new(isoTime(info.ModTime()))}
			if !info.IsDir() {
				entry.Kind, entry.Size = "file", new(info.Size())
			}
			list.Entries = append(list.Entries, entry)
			if !p.Recursive || !info.IsDir() {
				continue
			}
			if itself, err := root.Lstat(path); err == nil && itself.IsDir() && walk(root, path) != nil {
				list.Truncated = true
			}
		}
		return err
	}
	if p.RelativePath != "" {
		list.RelativePath = &p.RelativePath
	}
	_, err := h.inFolder(c, p.FolderKey, cmp.Or(p.RelativePath, "."), false, walk)
	return list, err
}

// namesIn returns the names in a directory, sorted. It stops at one more than maxScanned.
func namesIn(root *os.Root, name string) ([]string, error) {
	dir, err := openDir(root, name)
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(maxScanned + 1)
	if errors.Is(err, io.EOF) {
		err = nil
	}
	slices.Sort(names)
	return names, err
}
