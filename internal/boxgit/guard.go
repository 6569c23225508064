package boxgit

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/berth/berth/internal/subpath"
)

// Limits on the search for git folders.
const (
	maxSearched = 20000 // folders in each writable mount, nearest first
	maxGuards   = 1000
)

// A Guard is a git folder of the host, or a .git file, that lies where a sandbox can write.
type Guard struct {
	Path  string `json:"path"`
	Inode uint64 `json:"inode"` // finds it again if the sandbox renames a folder above it
}

func guardAt(path string) Guard {
	info, err := os.Lstat(path)
	if err != nil {
		return Guard{}
	}
	return Guard{path, info.Sys().(*syscall.Stat_t).Ino}
}

// findGuards searches the writable mounts. One that lies in a git folder is guarded whole.
func findGuards(writable []string) (guards []Guard) {
	add := func(path string) {
		if g := guardAt(path); g != (Guard{}) && !slices.Contains(guards, g) {
			guards = append(guards, g)
		}
	}
	for _, root := range writable {
		if inGitDir(root) {
			add(root)
			continue
		}
		queue := []string{root}
		for i := 0; i < min(len(queue), maxSearched) && len(guards) < maxGuards; i++ {
			dir := queue[i]
			entries := list(dir)
			if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == "HEAD" }) && isGitDir(dir) {
				add(dir)
				continue
			}
			for _, entry := range entries {
				if name := entry.Name(); name == ".git" && (entry.IsDir() || entry.Type().IsRegular()) {
					add(filepath.Join(dir, name))
				} else if entry.IsDir() && name != "node_modules" {
					queue = append(queue, filepath.Join(dir, name))
				}
			}
		}
	}
	return guards
}

// list returns what can be read of a folder, in no order.
func list(dir string) []fs.DirEntry {
	f, err := os.OpenFile(dir, os.O_RDONLY|syscall.O_DIRECTORY|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return nil
	}
	defer f.Close()
	entries, _ := f.ReadDir(0)
	return entries
}

// inGitDir reports whether path is a git folder, or a part of one. A worktree that was put in a bare repository's folder is none.
func inGitDir(path string) bool {
	for ; path != "/"; path = filepath.Dir(path) {
		if filepath.Base(path) == ".git" || isGitDir(path) {
			return true
		} else if r, found := checkoutAt(path); found && r.vouched() {
			return false
		}
	}
	return false
}

// guarded returns where the guards are now. Repositories that the sandbox has made since stay its own.
func guarded(guards []Guard, writable []string) (paths []string) {
	if slices.ContainsFunc(guards, func(g Guard) bool { return guardAt(g.Path) != g || resolve("/", g.Path) != g.Path }) {
		was := guards
		guards = slices.DeleteFunc(findGuards(writable), func(now Guard) bool {
			return !slices.ContainsFunc(was, func(g Guard) bool { return g.Path == now.Path || g.Inode == now.Inode })
		})
	}
	for _, g := range guards {
		if subpath.Within(g.Path, writable...) {
			paths = append(paths, g.Path)
		}
	}
	return paths
}
