package branch

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/internal/transfer"
	"github.com/berth/berth/internal/worktree"
)

func (s *Service) diff(ctx context.Context, p api.DiffParams) (result api.Diff, err error) {
	id, t, err := s.find(ctx, p.Session, p.Inherit)
	if err != nil {
		return result, err
	}
	defer func() { err = failed(api.CodeConflict, "cannot compare the worktree", err) }()
	leave := s.enter(id, &t)
	_ = s.bringOut(ctx, id, t) // the comparison is made inside, so it does without
	d, err := t.Diff(ctx)
	if err != nil {
		leave()
		return result, err
	}
	done := func() {
		d.Close()
		leave()
	}
	defer func() {
		if result.Stream == 0 {
			done()
		}
	}()
	files, err := d.Files(ctx)
	listed := min(len(files), api.MaxDiffFiles)
	result = api.Diff{Branch: t.Branch, Base: t.BaseName(), MergeBase: d.MergeBase, Files: files[:listed], MoreFiles: len(files) - listed}
	if err != nil || p.Stat {
		return result, err
	}
	if !p.Stream {
		patch, err := transfer.InlinePatch("berth diff", func(w io.Writer) error { return d.Patch(ctx, w, !p.NoBinary) })
		result.SetPatch(patch)
		return result, err
	}
	w, err := dispatch.From(ctx).Peer.Open(nil)
	if err != nil {
		return result, err
	}
	result.Stream = w.ID()
	s.streams.Go(func() {
		err := d.Patch(w.Context(), w, !p.NoBinary)
		done()
		transfer.Finish(w, err)
	})
	return result, nil
}

// merge stores the commit that the target is about to move to as its intent, so
// a retry after a crash can see whether it did.
func (s *Service) merge(ctx context.Context, p api.MergeParams) (api.Merge, error) {
	id, t, err := s.find(ctx, p.Session, p.Inherit)
	if err != nil {
		return api.Merge{}, err
	}
	defer s.enter(id, &t)()
	if err := s.bringOut(ctx, id, t); err != nil {
		return api.Merge{}, err
	}
	op := dispatch.From(ctx).Op
	options := worktree.MergeOptions{Into: p.Into, Squash: p.Squash, Message: p.Message, Record: func(m worktree.Merge) error {
		return s.db.Write(func(tx *store.Tx) error { return op.Begin(tx, m) })
	}}
	retry := op.Intent(&options.Earlier)
	m, left, err := t.Merge(ctx, options)
	if err != nil {
		if !retry {
			_ = s.db.Write(op.Abandon) // an intent that stays is checked before it is believed
		}
		return api.Merge{}, failed(api.CodeConflict, "nothing was merged", err)
	}
	result := api.Merge{
		Branch: t.Branch, Into: m.Into, How: m.Kind, Commit: m.Commit, Commits: m.Commits,
		Uncommitted: left[:min(len(left), api.MaxMergeFiles)],
	}
	if m.Kind == api.MergeNothing {
		return result, nil
	}
	t.Merged = m
	return result, s.db.Write(func(tx *store.Tx) error {
		_, err := tx.Exec("UPDATE worktrees SET tree = ? WHERE session = ?", encode(t), id)
		return errors.Join(err, op.Finish(tx, result), s.events.Append(tx, api.EventWorktreeMerged, time.Now(), id, result))
	})
}
