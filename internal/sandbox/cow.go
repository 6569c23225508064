package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/layer"
	"github.com/berth/berth/internal/phrase"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/internal/subpath"
	"github.com/berth/berth/internal/transfer"
	"github.com/berth/berth/wire"
)

// changes compares a sandbox's working folder, as it is with top for its own
// layer, with what it was at the last apply, or else at its creation.
func (s *Service) changes(ctx context.Context, r record, top string) (layer.Diff, error) {
	lower := s.lowerDirs(r)
	d, err := layer.Compare(ctx, append(s.layerDirs(r.Applied), lower...), append([]string{top}, lower...), r.Source)
	if errors.Is(err, layer.ErrNoFolder) {
		err = wire.Errorf(api.CodeConflict, "sandbox %s has deleted or replaced its whole working folder, %s", r.Name, r.Source)
	} else if s.mountsGit(r) {
		d.Skipped = slices.DeleteFunc(d.Skipped, func(path string) bool { return path == ".git" })
	}
	return d, fileError("cannot compare the files of "+r.Name, err)
}

// copyIsCovered reports whether a sandbox's copy of its working folder lies under a mount, as one in /opt does.
func (r record) copyIsCovered() bool {
	return subpath.Within(r.Source, "/dev") || slices.ContainsFunc(r.Mounts, func(m api.Mount) bool {
		return m.Path != r.Source && subpath.Within(r.Source, m.Path)
	})
}

func needCopy(r record) error {
	switch {
	case r.Cow:
		return nil
	case r.Source != "":
		return wire.Errorf(api.CodeConflict, "sandbox %s was made without --cow, so its changes are in %s already", r.Name, r.Source)
	}
	return wire.Errorf(api.CodeConflict, "sandbox %s has no copy of a folder of the host; fetch its files with berth sandbox cp", r.Name)
}

func (s *Service) diff(ctx context.Context, p api.SandboxDiffParams) (result api.SandboxChanges, err error) {
	r, err := s.find(p.Sandbox)
	if err != nil {
		return result, err
	} else if err := needCopy(r); err != nil {
		return result, err
	}
	r, l, err := s.lease(r.ID)
	if err != nil {
		return result, err
	}
	failed := "cannot compare the files of " + r.Name
	defer func() {
		if err = fileError(failed, err); result.Stream == 0 {
			l.end()
		}
	}()
	d, err := s.changes(ctx, r, s.dir(r.ID).Layer())
	if err != nil {
		return result, err
	}
	result.Dir, result.Files = r.Source, []api.FileChange{}
	result.Skipped, _ = atMost(api.MaxMergeFiles, d.Skipped)
	listed, more := atMost(api.MaxDiffFiles, layer.Listed(d.Changes))
	for _, c := range listed {
		file, err := c.Stat()
		if err := errors.Join(err, ctx.Err()); err != nil {
			return result, err
		}
		result.Files = append(result.Files, file)
	}
	if result.MoreFiles = more; p.Stat {
		return result, nil
	}
	if !p.Stream {
		patch, err := transfer.InlinePatch("berth sandbox diff", func(w io.Writer) error { return layer.WritePatch(ctx, w, d.Changes, !p.NoBinary) })
		result.SetPatch(patch)
		return result, err
	}
	w, err := dispatch.From(ctx).Peer.Open(nil)
	if err != nil {
		return result, err
	}
	result.Stream = w.ID()
	s.work.Go(func() {
		defer l.end()
		if err := layer.WritePatch(w.Context(), w, d.Changes, !p.NoBinary); err != nil {
			w.Fail(fileError(failed, err))
		}
		w.Close()
	})
	return result, nil
}

// atMost returns the first n of a list, and how many that leaves out.
func atMost[T any](n int, list []T) (first []T, more int) {
	return list[:min(n, len(list))], max(len(list)-n, 0)
}

func changedPaths(changes []layer.Change) []string {
	paths := []string{}
	for _, c := range layer.Listed(changes) {
		paths = append(paths, c.Summary().Path)
	}
	return paths
}

// apply works from a copy of the sandbox's changes, which cannot change under
// it, and which is what the next diff starts from. After a crash the host may
// have some of them, and the same call makes the rest.
func (s *Service) apply(ctx context.Context, p api.SandboxApplyParams) (result api.Applied, err error) {
	err = s.seized(ctx, p.Sandbox, func(r record, l *lease) error {
		if err := needCopy(r); err != nil {
			return err
		}
		taken := l.fresh()
		job := layer.Job{From: []string{s.dir(r.ID).Layer()}, Only: r.Source, Skip: filepath.Join(r.Source, ".git"), To: s.layerDir(taken)}
		if err := s.paused(ctx, r, func() error { return layer.Copy(ctx, job) }); err != nil {
			return fileError("cannot copy the changes of "+r.Name, err)
		}
		d, err := s.changes(ctx, r, job.To)
		if err != nil {
			return err
		}
		// The copy leaves out a repository that was made inside, which so stays unapplied.
		if _, err := os.Lstat(filepath.Join(job.From[0], job.Skip)); err == nil && !s.mountsGit(r) {
			d.Skipped = slices.Insert(d.Skipped, 0, ".git")
		}
		result = api.Applied{Sandbox: r.ID, Dir: r.Source, Files: []string{}}
		if result.Skipped, _ = atMost(api.MaxMergeFiles, d.Skipped); len(d.Changes)+len(d.Skipped) == 0 {
			return nil
		}
		if err := layer.Sync(job.To); err != nil {
			return err
		}
		made, err := s.bringOut(ctx, r, d.Changes)
		if err != nil {
			return err
		}
		result.Files, result.MoreFiles = atMost(api.MaxMergeFiles, changedPaths(made))
		return s.db.Write(func(tx *store.Tx) error {
			if r, err = load(tx, r.ID); err != nil {
				return err
			}
			r.Applied = taken
			return errors.Join(r.save(tx, false), dispatch.From(ctx).Op.Finish(tx, result), s.events.Append(tx, api.EventSandboxApplied, time.Now(), r.Session, result))
		})
	})
	return result, err
}

// bringOut makes changes in the host's folder, and returns those that it lacked.
func (s *Service) bringOut(ctx context.Context, r record, changes []layer.Change) ([]layer.Change, error) {
	s.shared.applying.Lock()
	defer s.shared.applying.Unlock()
	plan, err := layer.Check(ctx, r.Source, changes)
	if err != nil {
		return nil, fileError("nothing was applied to "+r.Source, err)
	} else if len(plan.Conflicts) > 0 {
		files, _ := atMost(api.MaxMergeFiles, plan.Conflicts)
		refusal := wire.Errorf(api.CodeApplyConflict,
			"nothing was applied, because the host has changed %s too; make the two sides agree, or merge the patch from berth sandbox diff %s",
			phrase.Some(plan.Conflicts), r.Name)
		refusal.Details, _ = json.Marshal(api.Conflicts{Files: files}) // strings always encode
		return nil, refusal
	}
	// Having begun, it goes on without its caller.
	return plan.Pending(), fileError("the apply to "+r.Source+" stopped, and another would finish it", plan.Apply(s.ctx))
}

// unapplied describes the changes to a sandbox's copy of its working folder that the host does not have.
func (s *Service) unapplied(ctx context.Context, r record) ([]string, error) {
	if !r.Cow {
		return nil, nil
	}
	r, l, err := s.lease(r.ID)
	if err != nil {
		return nil, err
	}
	defer l.end()
	d, err := s.changes(ctx, r, s.dir(r.ID).Layer())
	if err != nil || len(d.Changes)+len(d.Skipped) == 0 {
		return nil, err
	}
	plan, err := layer.Check(ctx, r.Source, d.Changes)
	if err != nil {
		return nil, err
	}
	files := plan.Conflicts
	for _, c := range plan.Pending() {
		if c.Old.Exists() && !c.Old.IsFolder() || c.New.Exists() && !c.New.IsFolder() {
			files = append(files, c.Path)
		}
	}
	var work []string
	if len(files) > 0 {
		work = append(work, "its changes to "+phrase.Some(files)+" (berth sandbox apply "+r.Name+" brings them out)")
	}
	if len(d.Skipped) > 0 {
		work = append(work, "its "+phrase.Some(d.Skipped)+", which apply leaves out (berth sandbox cp fetches that)")
	}
	return work, nil
}
