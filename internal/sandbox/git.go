package sandbox

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/internal/boxgit"
	"github.com/berth/berth/internal/exposure"
	"github.com/berth/berth/internal/subpath"
	"github.com/berth/berth/internal/worktree"
	"github.com/berth/berth/wire"
)

const whyGit = "git"

// How long an import may take: when it holds up a session's end or a stop, and when somebody asked for it.
const (
	importWait      = 30 * time.Second
	askedImportWait = 5 * time.Minute
)

// fillGit gives a new sandbox the user's identity, and a git folder for the checkout that it works in.
func (s *Service) fillGit(ctx context.Context, r *record, env map[string]string) error {
	request := boxgit.Request{Dir: s.dir(r.ID).File("git"), Env: env, Copy: r.Cow, Writable: r.writable(), AllWritable: s.writableWith(*r)}
	for _, m := range r.Mounts {
		if m.Why == exposure.WhyMount {
			request.Granted = append(request.Granted, m.Path)
		}
		if m.Writable || m.Why == exposure.WhyWork { // apply writes a copy back
			if err := worktree.Confine(s.home.Dir, m.Path); err != nil {
				return err
			}
		}
	}
	if r.Source != "" {
		// The objects hold every tracked file, so they are shown only where the whole checkout may be.
		repo, found := boxgit.Find(r.Source)
		if found && (repo.Top == r.Source || !r.Empty && exposure.New(s.home, env).Check(repo.Top, false) == nil) {
			request.Repo, request.Own = repo, worktree.MadeFor(s.home.Dir, repo.Top, r.Session)
		}
	}
	g, err := boxgit.Create(ctx, request)
	if err != nil {
		return err
	}
	if g.Private() {
		r.showForGit(g.Repo.Top) // or git would take all that is outside the working folder for deleted
		r.showForGit(g.Objects...)
		if r.Cow && g.Repo.Top != r.Source { // the copy is on another file system than the checkout
			r.Env["GIT_DISCOVERY_ACROSS_FILESYSTEM"] = "1"
		}
	}
	r.Git, err = json.Marshal(g)
	return err
}

// keepObjects does the part of fillGit that can wait until the sandbox runs.
func (s *Service) keepObjects(r record) {
	if g := s.gitOf(r); g.Unkept {
		s.work.Go(func() {
			if release, err := s.lifecycle.Lock(s.ctx, r.ID); err == nil {
				defer release()
				g.Keep()
			}
		})
	}
}

func (r record) writable() (paths []string) {
	for _, m := range r.Mounts {
		if m.Writable {
			paths = append(paths, m.Path)
		}
	}
	return paths
}

// WritableFolders returns the paths of the host that any sandbox can write.
func (s *Service) WritableFolders() ([]string, error) { return s.writable() }

// writableWith is WritableFolders for a sandbox that may have no row yet.
func (s *Service) writableWith(r record) func() ([]string, error) {
	return func() ([]string, error) {
		all, err := s.writable()
		return slices.Concat(all, r.writable()), err
	}
}

// mountsGit reports whether the .git in a sandbox's working folder is only the place at which its private one is mounted.
func (s *Service) mountsGit(r record) bool {
	g := s.gitOf(r)
	return g.Private() && g.Repo.Top == r.Source
}

// showForGit adds read-only mounts, but for what the user has mounted.
func (r *record) showForGit(paths ...string) {
	for _, path := range paths {
		if !slices.ContainsFunc(r.Mounts, func(m api.Mount) bool { return !exposure.Implied(m) && subpath.Within(path, m.Path) }) {
			r.Mounts = append(r.Mounts, api.Mount{Path: path, Why: whyGit})
		}
	}
	slices.SortStableFunc(r.Mounts, func(a, b api.Mount) int { return cmp.Compare(a.Path, b.Path) })
}

// gitOf returns a sandbox's git, without a way in.
func (s *Service) gitOf(r record) (g boxgit.Git) {
	_ = json.Unmarshal(r.Git, &g) // it was encoded from one, or is empty
	g.Dir, g.Name, g.User.Writable = s.dir(r.ID).File("git"), r.Name, s.writableWith(r)
	return g
}

// gitMounts returns what goes on top of a sandbox's other mounts.
func (s *Service) gitMounts(_ context.Context, r record) ([]box.Mount, error) {
	g := s.gitOf(r)
	mounts, identity := g.Mounts(r.writable()), g.Identity(r.Home)
	if r.Git != nil && (!r.Empty || g.Private()) && !slices.ContainsFunc(r.Mounts, func(m api.Mount) bool { return m.Path == identity.Target }) && r.Links[identity.Target] == "" {
		mounts = append(mounts, identity)
	}
	return mounts, nil
}

// forkGit gives a fork a copy of its source's git folder.
func (s *Service) forkGit(ctx context.Context, from record, to *record) error {
	if from.Git == nil {
		return nil
	}
	g, err := s.gitOf(from).Fork(ctx, s.dir(to.ID).File("git"))
	if err == nil {
		g.Copy = to.Cow
		to.Git, err = json.Marshal(g)
	}
	return err
}

// importGit brings a sandbox's commits to the host.
func (s *Service) importGit(ctx context.Context, r record) error {
	return s.withGit(ctx, r, importWait, func(ctx context.Context, g boxgit.Git) error { return g.Import(ctx) })
}

// unsavedGit returns a phrase for each kind of git's work that removing a sandbox would destroy.
func (s *Service) unsavedGit(ctx context.Context, r record) (work []string, err error) {
	err = s.withGit(ctx, r, askedImportWait, func(ctx context.Context, g boxgit.Git) (err error) {
		work, err = g.Unsaved(ctx)
		return err
	})
	return work, err
}

// uncommitted describes the changes to a sandbox's copy of a worktree that are in no commit.
func (s *Service) uncommitted(ctx context.Context, r record) (work []string, err error) {
	err = s.withGit(ctx, r, askedImportWait, func(ctx context.Context, g boxgit.Git) error {
		changed, err := g.Uncommitted(ctx)
		if changed {
			work = []string{"uncommitted changes in its copy of the worktree (berth sandbox apply " + r.Name + " brings them out)"}
		}
		return err
	})
	return work, err
}

func (s *Service) withGit(ctx context.Context, r record, wait time.Duration, do func(context.Context, boxgit.Git) error) error {
	bounded, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	g, v := s.gitOf(r), s.visit(r)
	defer v.leave()
	g.Inside = v.run
	err := do(bounded, g)
	if err != nil && bounded.Err() != nil && ctx.Err() == nil {
		return wire.Errorf(wire.CodeDeadline, "git in sandbox %s took longer than the limit of %v", r.Name, wait)
	}
	return err
}
