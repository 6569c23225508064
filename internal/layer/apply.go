package layer

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path"
	"slices"

	"golang.org/x/sys/unix"
)

// scratchName is what a file is called while Apply writes it. If a crash leaves one, the next Apply takes it.
const scratchName = ".berth-apply"

// A Plan is what it takes to make changes in a folder of the host.
type Plan struct {
	// Conflicts are the paths at which the host has neither the old version nor the new one.
	Conflicts []string

	dir   string
	steps []step
}

// A step is a change that the host lacks, with what the host had when that was found out.
type step struct {
	Change
	found unix.Stat_t
}

// Check compares changes with the folder at dir, which has no link in its
// path. It changes nothing. What the host has already is left out of the plan,
// so the plan after an interrupted Apply is the rest of that.
func Check(ctx context.Context, dir string, changes []Change) (*Plan, error) {
	top, err := reach("/", dir)
	if err != nil {
		return nil, at("open", dir, err)
	}
	defer top.close()
	p := &Plan{dir: dir}
	changed := map[string]bool{}
	for _, c := range changes {
		changed[c.Path] = true
	}
	for _, c := range changes {
		if err := cmp.Or(ctx.Err(), at("read", c.Path, p.check(ctx, top, c, changed))); err != nil {
			return nil, err
		}
	}
	return p, nil
}

func (p *Plan) check(ctx context.Context, top folder, c Change, changed map[string]bool) error {
	var e entry
	parent, err := top.reach(path.Dir(c.Path))
	orphan := missing(err)
	if err == nil {
		defer parent.close()
		e, err = stack{{parent, "/"}}.find(path.Base(c.Path))
	}
	if err != nil && !orphan {
		return err
	}
	var host Version
	if e.st.Mode != 0 {
		if host, err = versionOf(e, path.Join(p.dir, c.Path)); err != nil {
			return err
		}
	}
	if done, err := same(ctx, host, c.New); done || err != nil {
		return err
	}
	fits, err := same(ctx, host, c.Old)
	switch {
	case err != nil:
	case orphan && !changed[path.Dir(c.Path)]:
		fits = false
	case !host.Exists() && c.Old.IsFolder() != c.New.IsFolder(): // half of a change of type
		fits = true
	case fits && host.IsFolder() && c.New.Exists():
		fits, err = onlyChanged(parent, c.Path, changed)
	}
	if fits {
		p.steps = append(p.steps, step{c, e.st})
	} else {
		p.Conflicts = append(p.Conflicts, c.Path)
	}
	return err
}

// onlyChanged reports whether a folder of the host holds nothing but what the changes delete.
func onlyChanged(parent folder, dir string, changed map[string]bool) (bool, error) {
	sub, err := parent.enter(path.Base(dir))
	if missing(err) {
		return true, nil
	} else if err != nil {
		return false, err
	}
	defer sub.close()
	names, err := sub.names()
	for _, name := range names {
		if !changed[dir+"/"+name] {
			return false, nil
		} else if only, err := onlyChanged(sub, dir+"/"+name, changed); !only {
			return false, err
		}
	}
	return err == nil, err
}

// Pending returns the changes that Apply would make.
func (p *Plan) Pending() []Change {
	changes := make([]Change, len(p.steps))
	for i, s := range p.steps {
		changes[i] = s.Change
	}
	return changes
}

// Apply makes the changes of a plan that has no conflicts, and puts them on
// disk. Each file is replaced in one step. The new versions must not change meanwhile.
func (p *Plan) Apply(ctx context.Context) error {
	top, err := reach("/", p.dir)
	if err != nil {
		return at("open", p.dir, err)
	}
	defer top.close()
	in := func(s *step, do func(parent folder, name string) error) error {
		parent, err := top.reach(path.Dir(s.Path))
		if err == nil {
			defer parent.close()
			err = do(parent, path.Base(s.Path))
		}
		return at("write", s.Path, err)
	}
	for _, s := range p.steps {
		err := in(&s, func(parent folder, _ string) error { return unix.Faccessat(int(parent), ".", unix.W_OK, 0) })
		if err != nil && !missing(err) {
			return err
		}
	}
	for i, s := range slices.Backward(p.steps) {
		if s.found.Mode != 0 && (!s.New.Exists() || s.Old.IsFolder() != s.New.IsFolder()) {
			if err := in(&s, s.remove); err != nil {
				return err
			}
			p.steps[i].found = unix.Stat_t{}
		}
	}
	for _, s := range p.steps {
		if s.New.Exists() {
			if err := in(&s, func(parent folder, name string) error { return s.write(ctx, parent, name) }); err != nil {
				return err
			}
		}
	}
	return p.sync(top)
}

// ErrRaced reports that the host changed a file between Check and Apply.
var ErrRaced = errors.New("it changed on the host just now")

// untouched checks that the host still has what it had.
func (s *step) untouched(parent folder, name string) error {
	st, err := parent.stat(name)
	if unlessGone(err) != nil {
		return err
	} else if st.Ino != s.found.Ino || st.Mode != s.found.Mode || st.Size != s.found.Size || st.Mtim != s.found.Mtim {
		return ErrRaced
	}
	return nil
}

func (s *step) remove(parent folder, name string) error {
	if !s.Old.IsFolder() {
		if err := s.untouched(parent, name); err != nil {
			return err
		}
		return unix.Unlinkat(int(parent), name, 0)
	}
	err := unix.Unlinkat(int(parent), name, unix.AT_REMOVEDIR)
	if errors.Is(err, unix.ENOTEMPTY) && !s.New.Exists() {
		return nil // it stays for the sake of what the host put in it
	}
	return err
}

func (s *step) write(ctx context.Context, parent folder, name string) (err error) {
	if s.New.IsFolder() {
		if err := unix.Mkdirat(int(parent), name, s.New.mode&0o777|0o700); err != nil {
			return err
		}
		s.adopt(parent, name)
		return nil
	}
	_ = unix.Unlinkat(int(parent), scratchName, 0)
	if s.New.kind() == unix.S_IFLNK {
		err = unix.Symlinkat(s.New.target, int(parent), scratchName)
	} else {
		err = s.New.copyTo(ctx, parent, scratchName)
	}
	if err == nil {
		s.adopt(parent, scratchName)
		err = s.untouched(parent, name)
	}
	if err == nil {
		err = unix.Renameat(int(parent), scratchName, int(parent), name)
	}
	if err != nil {
		_ = unix.Unlinkat(int(parent), scratchName, 0)
	}
	return err
}

// adopt gives what root writes to the owner of the file that it replaces, or else of its folder.
func (s *step) adopt(parent folder, name string) {
	if owner := s.found; os.Geteuid() == 0 && (owner.Mode != 0 || unix.Fstat(int(parent), &owner) == nil) {
		_ = unix.Fchownat(int(parent), name, int(owner.Uid), int(owner.Gid), unix.AT_SYMLINK_NOFOLLOW) // not every filesystem has owners
	}
}

func (v Version) copyTo(ctx context.Context, parent folder, name string) error {
	in, err := v.open()
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := parent.create(name)
	if err != nil {
		return err
	}
	return cmp.Or(copyData(ctx, out, in, v.size), out.Chmod(os.FileMode(v.mode&0o777)), out.Close())
}

func (p *Plan) sync(top folder) error {
	if len(p.steps) <= fewFiles && !slices.ContainsFunc(p.steps, func(s step) bool { return !s.sync(top) }) {
		return nil
	}
	dir, err := top.enter(".")
	if err == nil {
		defer dir.close()
		err = syncFilesystem(dir)
	}
	return at("sync", p.dir, err)
}

// sync reports whether it could put a step's file and name on disk.
func (s *step) sync(top folder) bool {
	found, err := top.reach(path.Dir(s.Path))
	if err != nil {
		return missing(err)
	}
	defer found.close()
	parent, err := found.enter(".")
	if err != nil {
		return false
	}
	defer parent.close()
	return (s.New.kind() != unix.S_IFREG || syncEach(parent, path.Base(s.Path), new(0))) && unix.Fsync(int(parent)) == nil
}
