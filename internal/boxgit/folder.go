package boxgit

import (
	"context"
	"os"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/internal/layer"
	"github.com/berth/berth/internal/subpath"
	"github.com/berth/berth/internal/worktree"
	"github.com/berth/berth/wire"
)

// What a Git keeps in its folder. The sandbox can write only the first.
const (
	privateDir   = "private"  // its git folder
	keptDir      = "kept"     // hard links to the host's objects
	identityFile = "identity" // its ~/.gitconfig
	pointerFile  = "pointer"  // its .git, where that is a file
	modulesDir   = "modules"  // the settings of submodules
	originsFile  = "origins"  // the ids that its refs began with
	stateFile    = "state"
)

const heads = "refs/heads/"

// readTimeout bounds the reading of a repository, in which a planted FIFO would hold git up for good.
const readTimeout = 30 * time.Second

// A Git is all that one sandbox has of git. Its owner stores it as JSON, and it never changes.
type Git struct {
	Dir    string          `json:"-"` // its folder on the host; set before each use
	Name   string          `json:"-"` // the sandbox's; likewise
	Inside worktree.Inside `json:"-"` // likewise

	Guards []Guard `json:"guards,omitempty"`
	// Unkept says that Create left it to its caller to call Keep.
	Unkept bool `json:"unkept,omitempty"`

	// The rest is set if it has a private git folder.
	Repo    Repo          `json:"repo,omitzero"`
	User    worktree.User `json:"user,omitzero"`
	Objects []string      `json:"objects,omitempty"` // the host's folders that it borrows from
	Modules []string      `json:"modules,omitempty"` // the git folders of submodules
	Partial bool          `json:"partial,omitempty"` // the repository is a partial clone
	Pointer bool          `json:"pointer,omitempty"` // the checkout's .git is a file
	Copy    bool          `json:"copy,omitempty"`    // the sandbox has a copy of the checkout
	// Branch is that of a worktree which berth made for the sandbox. Without one, commits go to a new branch.
	Branch string `json:"branch,omitempty"`
}

// A Request says what a new sandbox has of the host.
type Request struct {
	Dir      string            // a folder to make, for the Git to keep its files in
	Env      map[string]string // the user's
	Repo     Repo              // the checkout that its working folder is in, if any
	Own      bool              // that is a worktree which berth made for it
	Copy     bool              // it has a copy of the working folder
	Granted  []string          // what the user has mounted
	Writable []string          // all that it can write
	// AllWritable returns what it or any other sandbox can write.
	AllWritable func() ([]string, error)
}

// Create sets git up for a sandbox. It changes nothing outside r.Dir.
func Create(ctx context.Context, r Request) (Git, error) {
	g := Git{Dir: r.Dir, Guards: findGuards(r.Writable)}
	if err := os.MkdirAll(r.Dir, 0o700); err != nil {
		return g, err
	}
	user := worktree.User{Env: r.Env, Umask: 0o022, Writable: r.AllWritable}
	if r.Repo == (Repo{}) || !user.HasGit() || !mine(r.Repo.GitDir) && !user.Trusts(ctx, r.Repo.Top) {
		return g, g.write(identityFile, userConfig(r.Env).identity(r.Env).String())
	}
	g.Repo, g.User, g.Copy = r.Repo, user.Lasting(), r.Copy
	if !r.Repo.vouched() && (!subpath.Within(r.Repo.Common, r.Granted...) || !subpath.Within(r.Repo.GitDir, r.Granted...)) {
		return g, errElsewhere(r.Repo.dotGit(), r.Repo.Common)
	}
	if err := g.findObjects(r.Repo.Common, "objects", r.Granted); err != nil {
		return g, err
	}
	if len(g.Objects) == 0 {
		return g, wire.Errorf(api.CodeStartFailed, "%s has just lost its objects; try again", r.Repo.Common)
	}
	g.Unkept = len(list(g.Objects[0])) > maxKeptAtOnce
	info, err := os.Lstat(r.Repo.dotGit())
	g.Pointer = err == nil && (info.Mode().IsRegular() || r.Copy && !info.IsDir())
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	if err := g.fill(ctx, user, r.Own); err != nil {
		return g, wire.Errorf(api.CodeStartFailed, "cannot give the sandbox a git folder for %s: %w", r.Repo.Top, err)
	}
	return g, nil
}

func mine(path string) bool {
	info, err := os.Stat(path)
	return err == nil && int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid()
}

func errElsewhere(from, to string) error {
	return wire.Errorf(api.CodeStartFailed, "%s leads to %s, which a sandbox could have arranged so as to read that; if it is as you meant it, add --mount %[2]s", from, to)
}

// Private reports whether the sandbox has a git folder of its own.
func (g Git) Private() bool { return g.Repo != Repo{} }

func (g Git) path(names ...string) string {
	return filepath.Join(g.Dir, filepath.Join(names...))
}

// write makes a file in g's folder, before any sandbox has that.
func (g Git) write(name, text string) error {
	if err := os.MkdirAll(filepath.Dir(g.path(name)), 0o755); err != nil {
		return err
	}
	return os.WriteFile(g.path(name), []byte(text), 0o644)
}

// Identity returns the mount that gives a sandbox the user's identity.
func (g Git) Identity(home string) box.Mount {
	return box.Mount{Source: g.path(identityFile), Target: filepath.Join(home, ".gitconfig")}
}

// Mounts returns what goes on top of a sandbox's other mounts, of which it can write some.
func (g Git) Mounts(writable []string) (mounts []box.Mount) {
	for _, path := range guarded(g.Guards, writable) {
		if !g.Private() || path != g.Repo.dotGit() && !subpath.Within(path, g.Repo.GitDir) {
			mounts = append(mounts, box.Mount{Source: path, Target: path})
		}
	}
	if !g.Private() {
		return mounts
	}
	mounts = append(mounts, box.Mount{Source: g.path(privateDir), Target: g.Repo.GitDir, Writable: true})
	if g.Pointer {
		mounts = append(mounts, box.Mount{Source: g.path(pointerFile), Target: g.Repo.dotGit()})
	}
	for i, dir := range g.lenders() {
		mounts = append(mounts, box.Mount{Source: dir, Target: filepath.Join(g.Repo.GitDir, borrowed(i)), Optional: true})
	}
	for i, dir := range g.Modules {
		if config := filepath.Join(dir, "config"); resolve("/", config) == config {
			mounts = append(mounts, box.Mount{Source: dir, Target: dir}, box.Mount{Source: g.path(modulesDir, strconv.Itoa(i)), Target: config})
		}
	}
	return mounts
}

// Fork copies g to a new folder, while its sandbox is paused. The copy's commits go to a branch of their own.
func (g Git) Fork(ctx context.Context, dir string) (Git, error) {
	fork := g
	fork.Dir, fork.Branch = dir, ""
	if err := os.Mkdir(dir, 0o700); err != nil {
		return fork, err
	}
	if err := copyFiles(g.Dir, dir, identityFile, pointerFile, originsFile); err != nil || !g.Private() {
		return fork, err
	}
	for _, name := range []string{keptDir, modulesDir} {
		if err := os.Mkdir(fork.path(name), 0o755); err != nil {
			return fork, err
		}
	}
	fork.keep(g.path(keptDir))
	for i := range g.Modules {
		if err := copyFiles(g.Dir, dir, modulesDir+"/"+strconv.Itoa(i)); err != nil {
			return fork, err
		}
	}
	if err := layer.Copy(ctx, layer.Job{From: []string{g.path(privateDir)}, To: fork.path(privateDir)}); err != nil {
		return fork, err
	}
	was := g.load()
	return fork, fork.save(state{Imported: was.Imported, Saved: was.Saved})
}
