package boxgit

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/berth/berth/internal/subpath"
)

// A Repo is a checkout and its git folders. No path has a link in it.
type Repo struct {
	Top    string `json:"top"`
	GitDir string `json:"gitDir"` // has its HEAD and index
	Common string `json:"common"` // has its objects and refs
}

// Find returns the checkout that a folder is in, without running git. A folder in a git folder is in none.
func Find(dir string) (Repo, bool) {
	for ; !isGitDir(dir); dir = filepath.Dir(dir) {
		if r, found := checkoutAt(dir); found {
			return r, true
		}
		if dir == "/" {
			break
		}
	}
	return Repo{}, false
}

// checkoutAt returns the checkout whose top is dir.
func checkoutAt(dir string) (Repo, bool) {
	r := Repo{Top: dir}
	if info, err := os.Stat(r.dotGit()); err != nil {
		return r, false
	} else if info.IsDir() {
		r.GitDir = resolve(dir, ".git")
	} else {
		r.GitDir = pointee(dir, ".git", "gitdir: ")
	}
	r.Common = cmp.Or(pointee(r.GitDir, "commondir", ""), r.GitDir)
	return r, r.GitDir != "" && isGitDir(r.Common)
}

// pointee returns the path that a file in dir has after prefix, or "".
func pointee(dir, name, prefix string) string {
	text, _ := readIn(dir, name, 8<<10)
	if path, ok := strings.CutPrefix(strings.TrimRight(string(text), "\r\n"), prefix); ok && path != "" {
		return resolve(dir, path)
	}
	return ""
}

// resolve returns the real path of something that is named from dir, or "" if it is missing.
func resolve(dir, path string) string {
	if !filepath.IsAbs(path) {
		path = dir + "/" + path
	}
	resolved, _ := filepath.EvalSymlinks(path)
	return resolved
}

// vouched reports whether the git folders are in the checkout, or name it as theirs.
func (r Repo) vouched() bool {
	if r.GitDir != r.Common {
		return filepath.Dir(r.GitDir) == filepath.Join(r.Common, "worktrees") && pointee(r.GitDir, "gitdir", "") == r.dotGit()
	}
	if subpath.Within(r.GitDir, r.Top) {
		return true
	}
	checkout := readConfig(r.GitDir, "config").get("core.worktree")
	return checkout != "" && resolve(r.GitDir, checkout) == r.Top
}

func (r Repo) dotGit() string { return filepath.Join(r.Top, ".git") }

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func isGitDir(dir string) bool {
	_, err := os.Lstat(filepath.Join(dir, "HEAD"))
	return err == nil && isDir(filepath.Join(dir, "objects")) && isDir(filepath.Join(dir, "refs"))
}

// openIn opens a regular file. It follows no link out of root, and does not wait on a FIFO.
func openIn(root *os.Root, name string) (*os.File, fs.FileInfo, error) {
	f, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, nil, err
	}
	info, err := f.Stat()
	if err != nil || !info.Mode().IsRegular() {
		f.Close()
		return nil, nil, errors.New(name + " is not a regular file")
	}
	return f, info, nil
}

// readIn returns the first bytes of a regular file in dir.
func readIn(dir, name string, limit int64) ([]byte, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	f, _, err := openIn(root, name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, limit))
}
