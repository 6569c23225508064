package worktree

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

// A Diff compares a tree's files, committed or not, with its merge base. It
// uses git's plumbing, whose output no configuration changes.
type Diff struct {
	MergeBase string

	git     git
	command []string
	remove  func() // deletes the copy of the index
}

// Diff begins a comparison, which the caller closes. Of a tree that was deleted
// it compares the branch.
func (t Tree) Diff(ctx context.Context) (*Diff, error) {
	g, ref := t.repository(), heads+t.Branch
	if t.present() {
		g, ref = t.files(), "HEAD"
	}
	tip, err := g.commit(ctx, ref)
	if err != nil {
		return nil, err
	} else if tip == "" && !t.present() {
		return nil, wire.Errorf(api.CodeNotFound, "the worktree and its branch %s were deleted; berth restart makes them again", t.Branch)
	}
	base, err := t.repository().commit(ctx, t.Base)
	if err != nil {
		return nil, err
	}
	// Start counts too, for a base that has been rewound or rewritten since.
	fork, err := g.lookUp(ctx, "merge-base", cmp.Or(tip, t.Start), cmp.Or(base, t.Start), t.Start)
	if err != nil {
		return nil, err
	}
	d := &Diff{MergeBase: t.Start, git: g, remove: func() {}}
	if IsID(fork) {
		d.MergeBase = fork
	}
	if !t.present() {
		d.command = []string{"diff-tree", "-r", "-M", d.MergeBase, tip}
		return d, nil
	}
	d.command = []string{"diff-index", "-M", d.MergeBase}
	if err := d.addUntracked(ctx, t); err != nil {
		d.Close()
		return nil, err
	}
	return d, nil
}

// addUntracked gives d a copy of the tree's index, in which the untracked files are named.
func (d *Diff) addUntracked(ctx context.Context, t Tree) (err error) {
	masked, err := d.git.masked(ctx)
	if err != nil {
		return err
	}
	g, remove, err := d.git.unmasking(ctx, masked, t.admin(""))
	if err != nil {
		return err
	}
	d.git, d.remove = g, remove
	err = d.git.do(ctx, "add", "--all", "--intent-to-add", "--ignore-errors", "--sparse")
	if err == nil || denied(err) { // it skipped something, such as a nested repository with no commit
		err = d.git.do(ctx, "update-index", "-q", "--unmerged", "--refresh")
	}
	return err
}

// masked returns the files whose edits git overlooks: those marked
// assume-unchanged, and those marked skip-worktree that are there all the same.
func (g git) masked(ctx context.Context) (files []string, err error) {
	entries, err := g.list(ctx, "ls-files", "-z", "-v")
	if err != nil {
		return nil, err
	}
	var skipped []string
	for _, entry := range entries {
		switch tag, file, _ := strings.Cut(entry, " "); tag {
		case "h":
			files = append(files, file)
		case "S", "s":
			skipped = append(skipped, file)
		}
	}
	skipped, err = g.existing(ctx, skipped)
	return append(files, skipped...), err
}

// unmasking is withIndexCopy for a copy in which the masked files have lost their marks.
func (g git) unmasking(ctx context.Context, masked []string, parent string) (_ git, remove func(), err error) {
	if g, remove, err = g.withIndexCopy(ctx, parent); err != nil || len(masked) == 0 {
		return g, remove, err
	}
	for _, option := range []string{"--no-assume-unchanged", "--no-skip-worktree"} { // git heeds one at a time
		if err := g.reading(strings.Join(masked, "\x00")+"\x00").do(ctx, "update-index", option, "-z", "--stdin"); err != nil {
			remove()
			return g, nil, err
		}
	}
	return g, remove, nil
}

// copyIndex keeps the index's time, by which git knows which files' times it cannot trust.
func copyIndex(from, to string) error {
	info, err := os.Stat(from)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(to, data, 0o600), os.Chtimes(to, info.ModTime(), info.ModTime()))
}

// Close deletes what the comparison needed.
func (d *Diff) Close() { d.remove() }

// Patch writes the changes. With binary, it holds all that git apply needs.
func (d *Diff) Patch(ctx context.Context, w io.Writer, binary bool) error {
	options := []string{"--patch"}
	if binary {
		options = append(options, "--binary")
	}
	return d.git.stream(ctx, w, slices.Concat(d.command, options, []string{"--"})...)
}

// Files lists the changes.
func (d *Diff) Files(ctx context.Context) ([]api.FileChange, error) {
	fields, err := d.git.list(ctx, slices.Concat(d.command, []string{"--raw", "--numstat", "-z", "--"})...)
	if err != nil {
		return nil, err
	}
	next := func() (field string) {
		if len(fields) > 0 {
			field, fields = fields[0], fields[1:]
		}
		return field
	}
	// First comes ":MODES IDS STATUS" and the paths for each file, and then "ADDED\tDELETED\t" and the paths.
	statuses := map[string]string{}
	for len(fields) > 0 && fields[0][0] == ':' {
		raw, path := next(), next()
		switch status := raw[strings.LastIndexByte(raw, ' ')+1:]; strings.TrimRight(status, "0123456789") {
		case "A":
			statuses[path] = "added"
		case "D":
			statuses[path] = "deleted"
		case "R":
			statuses[next()] = "renamed"
		}
	}
	files := []api.FileChange{}
	for len(fields) > 0 {
		counts := strings.SplitN(next(), "\t", 3)
		if len(counts) != 3 {
			return nil, fmt.Errorf("git %s printed %.80q among its counts", d.command[0], counts)
		}
		f := api.FileChange{Path: counts[2], Binary: counts[0] == "-"}
		if f.Path == "" {
			f.From, f.Path = next(), next()
		}
		f.Status = cmp.Or(statuses[f.Path], "modified")
		f.Added, _ = strconv.Atoi(counts[0])
		f.Deleted, _ = strconv.Atoi(counts[1])
		files = append(files, f)
	}
	return files, nil
}
