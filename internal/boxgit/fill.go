package boxgit

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/berth/berth/internal/worktree"
)

// fill makes the private folder.
func (g *Git) fill(ctx context.Context, user worktree.User, own bool) error {
	for _, dir := range []string{"refs/heads", "refs/tags", "objects/pack", "hooks", "info"} {
		if err := os.MkdirAll(g.path(privateDir, dir), 0o755); err != nil {
			return err
		}
	}
	host := user.Guarded(g.Repo.GitDir)
	var (
		steps         sync.WaitGroup
		errs          [3]error
		branch, start string
		partial       bool
	)
	steps.Go(func() { branch, start, errs[0] = g.fillRefs(ctx, host) })
	steps.Go(func() { partial, errs[1] = g.fillConfig(ctx, host, user.Env) })
	steps.Go(func() { errs[2] = g.borrow() })
	modules, err := g.fillModules()
	steps.Wait()
	if err := errors.Join(cmp.Or(errs[:]...), err, g.fillIndex(), g.write(pointerFile, "gitdir: "+g.Repo.GitDir+"\n")); err != nil {
		return err
	}
	if g.Modules, g.Partial = modules, partial; own {
		g.Branch = strings.TrimPrefix(branch, heads)
	}
	now := g.fingerprint()
	return g.save(state{Tip: start, Imported: now, Saved: now})
}

// fillRefs copies the refs, and returns the branch and the commit of HEAD. Either may be "".
func (g *Git) fillRefs(ctx context.Context, host worktree.Git) (branch, commit string, err error) {
	lines, err := host.Lines(ctx, "for-each-ref", "--format=%(objectname) %(refname) %(symref)", heads, "refs/tags/", "refs/remotes/", "refs/notes/", "refs/replace/")
	if err != nil {
		return "", "", err
	}
	text, _ := readIn(g.Repo.GitDir, "HEAD", 8<<10)
	branch, named := strings.CutPrefix(strings.TrimSpace(string(text)), "ref: ")
	if !named || branch == heads+".invalid" { // it is detached, a link, or kept in a reftable
		if branch, err = host.Text(ctx, "symbolic-ref", "-q", "HEAD"); err == nil && branch == "" {
			commit, err = host.Commit(ctx, "HEAD")
		}
	}
	var packed, origins strings.Builder
	for _, line := range lines {
		switch f := strings.Split(line, " "); {
		case len(f) != 3 || !filepath.IsLocal(f[1]):
		case f[2] != "":
			err = errors.Join(err, g.write(privateDir+"/"+f[1], "ref: "+f[2]+"\n"))
		default:
			packed.WriteString(f[0] + " " + f[1] + "\n")
			origins.WriteString(f[0] + "\n")
			if f[1] == branch {
				commit = f[0]
			}
		}
	}
	head := commit
	if branch != "" {
		head = "ref: " + branch
	}
	return branch, commit, errors.Join(err, g.write(privateDir+"/HEAD", head+"\n"),
		g.write(privateDir+"/packed-refs", packed.String()), g.write(originsFile, origins.String()+commit+"\n"))
}

// fillConfig writes the settings, the identity and the patterns to ignore.
func (g *Git) fillConfig(ctx context.Context, host worktree.Git, env map[string]string) (partial bool, err error) {
	out, err := host.Text(ctx, "config", "--list", "-z", "--show-scope")
	if err != nil {
		return false, err
	}
	var all config
	ignore := xdg(env, "ignore")
	for fields := strings.Split(out, "\x00"); len(fields) >= 2; fields = fields[2:] {
		key, value, valued := strings.Cut(fields[1], "\n")
		if !valued {
			value = "true"
		}
		all = append(all, setting{key, value})
		// A planted repository could name any file of the user's.
		if key == "core.excludesfile" && fields[0] != "local" && fields[0] != "worktree" {
			ignore = expand(env, env["HOME"], value)
		}
		partial = partial || key == "extensions.partialclone" || strings.HasSuffix(key, ".promisor")
	}
	exclude, _ := readIn(g.Repo.Common, "info/exclude", maxText)
	return partial, errors.Join(
		g.write(identityFile, all.identity(env).String()),
		g.write(privateDir+"/config", all.forRepository().String()),
		g.write(privateDir+"/info/exclude", string(readUsers(ignore))+"\n"+string(exclude)))
}

// forRepository returns the settings that a git folder in a sandbox has.
func (c config) forRepository(more ...string) config {
	kept, version := c.only(slices.Concat(repositoryKeys, more)...), "0"
	if slices.ContainsFunc(kept, func(s setting) bool { return strings.HasPrefix(s.key, "extensions.") }) {
		version = "1"
	}
	return append(config{{"core.repositoryformatversion", version}, {"core.bare", "false"}, {"core.logallrefupdates", "true"}}, kept...)
}

// fillIndex copies the index, and the other files that say what the checkout and its history are.
func (g *Git) fillIndex() error {
	own := []string{"index", "info/sparse-checkout"}
	entries, _ := os.ReadDir(g.Repo.GitDir)
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "sharedindex.") {
			own = append(own, entry.Name())
		}
	}
	return errors.Join(copyFiles(g.Repo.GitDir, g.path(privateDir), own...), copyFiles(g.Repo.Common, g.path(privateDir), "shallow", "info/attributes"))
}

// copyFiles copies those of some names that are regular files. It keeps their
// times, by which git knows which of an index's entries it cannot trust.
func copyFiles(from, to string, names ...string) error {
	root, err := os.OpenRoot(from)
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range names {
		in, info, err := openIn(root, name)
		if errors.Is(err, fs.ErrPermission) {
			return err
		} else if err != nil {
			continue
		}
		out, err := os.OpenFile(filepath.Join(to, name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, info.Mode().Perm()|0o600)
		if err == nil {
			_, err = io.Copy(out, in)
			err = errors.Join(err, out.Close(), os.Chtimes(out.Name(), info.ModTime(), info.ModTime()))
		}
		if in.Close(); err != nil {
			return err
		}
	}
	return nil
}

// fillModules returns the git folders of the checkout's submodules, and writes
// for each the settings that the sandbox sees in place of its own.
func (g *Git) fillModules() (modules []string, err error) {
	for queue := []string{filepath.Join(g.Repo.GitDir, "modules")}; len(queue) > 0 && len(modules) < maxGuards; queue = queue[1:] {
		dir := queue[0]
		if resolve("/", dir) != dir {
			continue
		}
		if !isGitDir(dir) { // a submodule's name may have slashes in it
			entries, _ := os.ReadDir(dir)
			for _, entry := range entries {
				if entry.IsDir() {
					queue = append(queue, filepath.Join(dir, entry.Name()))
				}
			}
			continue
		}
		settings := readConfig(dir, "config").forRepository("core.worktree", "extensions.refstorage")
		if err := g.write(modulesDir+"/"+strconv.Itoa(len(modules)), settings.String()); err != nil {
			return nil, err
		}
		modules, queue = append(modules, dir), append(queue, filepath.Join(dir, "modules"))
	}
	return modules, nil
}
