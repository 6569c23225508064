package backup

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/home"
	"github.com/berth/berth/internal/phrase"
	"github.com/berth/berth/wire"
)

// checkPlace deals with a backup from another folder. Git and the sessions know a worktree by its path.
func (r *Report) checkPlace(h home.Home, staged string) error {
	here, _ := os.Stat(h.Dir) // which exists
	there, err := os.Stat(r.Home)
	if trees, _ := os.ReadDir(filepath.Join(staged, worktrees)); len(trees) == 0 || err == nil && os.SameFile(here, there) {
		return nil
	}
	if exists(filepath.Join(r.Home, worktrees)) {
		return wire.Errorf(api.CodeConflict, "the backup's sessions have worktrees in %s, which two state folders must not share; restore into that folder, or move it away first", r.Home)
	}
	r.warn("the sessions and git know their worktrees as being in %s; make that a link to %s", r.Home, h.Dir)
	return nil
}

// addWorktrees moves in the staged worktrees that h lacks. It tells of those that git or the backup does not know.
func (r *Report) addWorktrees(h home.Home, staged string) error {
	from, to := filepath.Join(staged, worktrees), filepath.Join(h.Dir, worktrees)
	present, _ := os.ReadDir(to) // there may be none
	var others []string
	for _, e := range present {
		if e.IsDir() && !exists(filepath.Join(from, e.Name())) {
			others = append(others, e.Name())
		}
	}
	if len(others) > 0 {
		r.warn("%s keeps worktrees that are not in the backup, and so may have no session now: %s", to, phrase.Some(others))
	}
	saved, _ := os.ReadDir(from)
	for _, e := range saved {
		tree := filepath.Join(to, e.Name())
		if exists(tree) {
			continue
		} else if err := cmp.Or(os.MkdirAll(to, 0o700), move(from, to, e.Name())); err != nil {
			return err
		}
		if dir := gitFolder(tree); filepath.IsAbs(dir) && !exists(dir) {
			r.warn("the files of %s are back, but git cannot use them without %s; restore that repository too, or copy out what you need", tree, dir)
		}
	}
	return nil
}

// gitFolder returns the folder that a worktree's .git file names, or "".
func gitFolder(tree string) string {
	file := filepath.Join(tree, ".git")
	if info, err := os.Lstat(file); err != nil || !info.Mode().IsRegular() || info.Size() > 4096 {
		return ""
	}
	text, _ := os.ReadFile(file) // it is only for a warning
	return strings.TrimSpace(strings.TrimPrefix(string(text), "gitdir:"))
}
