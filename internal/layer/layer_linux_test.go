package layer

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/berth/berth/internal/need"
)

func TestMain(m *testing.M) {
	if os.Args[0] == CopierName {
		os.Exit(Main())
	}
	m.Run()
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// scratch is t.TempDir for trees of any mode.
func scratch(t *testing.T) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	t.Cleanup(func() { must(t, RemoveAll(dir)) })
	return dir
}

// A tree maps paths to what is there: "/" is a folder, "opaque" an opaque one,
// "whiteout" itself, "-> x" a link, "x text" an executable, and the rest a file's text.
type tree map[string]string

func (tr tree) in(t *testing.T, root string) string {
	t.Helper()
	must(t, os.MkdirAll(root, 0o755))
	for _, name := range slices.Sorted(maps.Keys(tr)) {
		path, what := filepath.Join(root, name), tr[name]
		must(t, os.MkdirAll(filepath.Dir(path), 0o755))
		switch {
		case what == "/":
			must(t, os.Mkdir(path, 0o755))
		case what == "opaque":
			must(t, os.Mkdir(path, 0o755), unix.Setxattr(path, opaqueAttr, []byte("y"), 0))
		case what == "whiteout":
			must(t, unix.Mknod(path, unix.S_IFCHR, 0))
		case strings.HasPrefix(what, "-> "):
			must(t, os.Symlink(what[3:], path))
		case strings.HasPrefix(what, "x "):
			must(t, os.WriteFile(path, []byte(what[2:]), 0o755), os.Chmod(path, 0o755))
		default:
			must(t, os.WriteFile(path, []byte(what), 0o644), os.Chmod(path, 0o644))
		}
	}
	return root
}

func (tr tree) make(t *testing.T) string { return tr.in(t, filepath.Join(scratch(t), "tree")) }

// read is the reverse of make. It lists a plain folder only if that is empty.
func read(t *testing.T, root string) tree {
	t.Helper()
	tr := tree{}
	must(t, filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		if err != nil || path == root {
			return err
		}
		name := path[len(root)+1:]
		if tr[filepath.Dir(name)] == "/" {
			delete(tr, filepath.Dir(name))
		}
		switch info.Mode().Type() {
		case fs.ModeDir:
			tr[name] = "/"
			if _, err := unix.Getxattr(path, opaqueAttr, nil); err == nil {
				tr[name] = "opaque"
			}
		case fs.ModeDevice | fs.ModeCharDevice:
			tr[name] = "whiteout"
		case fs.ModeSymlink:
			tr[name], err = os.Readlink(path)
			tr[name] = "-> " + tr[name]
		default:
			var text []byte
			if text, err = os.ReadFile(path); info.Mode()&0o100 != 0 {
				tr[name] = "x "
			}
			tr[name] += string(text)
		}
		return err
	}))
	return tr
}

func expect(t *testing.T, root string, want tree) {
	t.Helper()
	if got := read(t, root); !maps.Equal(got, want) {
		t.Fatalf("got  %q\nwant %q", got, want)
	}
}

func copied(t *testing.T, j Job) string {
	t.Helper()
	j.To = filepath.Join(scratch(t), "copy")
	must(t, Copy(t.Context(), j))
	must(t, Sync(j.To))
	if left, _ := os.ReadDir(filepath.Dir(j.To)); len(left) != 1 {
		t.Errorf("beside the copy: %v", left)
	}
	return j.To
}

func lstat(t *testing.T, path string) (st unix.Stat_t) {
	t.Helper()
	must(t, unix.Lstat(path, &st))
	return st
}

// burrow makes folders deeper than any path can name.
func burrow(t *testing.T, root string, depth int, mode uint32) {
	dir, err := cwd.enter(root)
	for range depth {
		must(t, err, unix.Mkdirat(int(dir), "a-folder", 0o700))
		parent := dir
		dir, err = parent.enter("a-folder")
		must(t, unix.Fchmod(int(parent), mode))
		parent.close()
	}
	dir.close()
}

func TestSandboxTreeOfAnyModeAndDepthIsRemoved(t *testing.T) {
	t.Parallel()
	outside := tree{"keep": "me"}.make(t)
	root := tree{"link": "-> " + outside, "shut/link": "-> " + outside, "gone": "whiteout", "deep": "/"}.make(t)
	burrow(t, root+"/deep", 3000, 0)
	must(t, os.Chmod(root+"/shut", 0o500), os.Chmod(root, 0), RemoveAll(root), RemoveAll(root), RemoveAll(root+"/a/b"))
	if _, err := os.Lstat(root); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("afterwards: %v", err)
	}
	must(t, os.Symlink(outside, root), RemoveAll(root))
	expect(t, outside, tree{"keep": "me"})
}

func TestSandboxLayerIsCopiedExactly(t *testing.T) {
	t.Parallel()
	files := tree{"a/run": "x #!", "a/\xff\n\x1b": "odd", strings.Repeat("é", 127): "long", "link": "-> /nowhere", "gone": "whiteout", "new": "opaque", "none": "/"}
	from := files.make(t)
	expect(t, copied(t, Job{From: []string{from}}), files)

	tree{"shut/secret": "s", "sparse": "head"}.in(t, from)
	sparse, err := os.OpenFile(from+"/sparse", os.O_WRONLY, 0)
	must(t, err)
	_, err = sparse.WriteAt([]byte("middle"), 1<<30)
	then := unix.NsecToTimespec(time.Date(2001, 2, 3, 4, 5, 6, 7, time.UTC).UnixNano())
	must(t, err, sparse.Truncate(1<<32), sparse.Close(), os.Link(from+"/shut/secret", from+"/twin"), unix.Mkfifo(from+"/fifo", 0o640),
		unix.Mknod(from+"/socket", unix.S_IFSOCK|0o600, 0), unix.Setxattr(from+"/shut", opaqueAttr, []byte("y"), 0),
		unix.Chmod(from+"/a/run", 0o4711), unix.Chmod(from+"/none", 0o1777), os.Chmod(from+"/twin", 0), os.Chmod(from+"/shut", 0))
	names := []string{"a", "a/run", "none", "link", "twin", "shut", "fifo", "sparse"}
	before := map[string]unix.Stat_t{}
	for _, name := range names {
		must(t, unix.UtimesNanoAt(unix.AT_FDCWD, from+"/"+name, []unix.Timespec{then, then}, unix.AT_SYMLINK_NOFOLLOW))
		before[name] = lstat(t, from+"/"+name)
	}
	to := copied(t, Job{From: []string{from}})
	for name, want := range before {
		if got := lstat(t, to+"/"+name); got.Mode != want.Mode || got.Mtim != then || got.Nlink != want.Nlink || got.Size != want.Size || got.Blocks > 1000 {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
		if lstat(t, from+"/"+name).Ctim != want.Ctim {
			t.Errorf("the copy changed the original %s", name)
		}
	}
	sparse, err = os.Open(to + "/sparse")
	must(t, err)
	middle := make([]byte, 6)
	_, err = sparse.ReadAt(middle, 1<<30)
	must(t, err, sparse.Close(), os.Chmod(to+"/shut", 0o700), os.Chmod(to+"/twin", 0o600))
	if _, err := os.Lstat(to + "/socket"); err == nil || string(middle) != "middle" {
		t.Errorf("the socket: %v; after the hole: %q", err, middle)
	}
	expect(t, to+"/shut", tree{"secret": "s"})
	_, err = unix.Getxattr(to+"/shut", opaqueAttr, nil)
	must(t, err)
}

func TestSandboxLayerThatIsTooDeepIsRefused(t *testing.T) {
	t.Parallel()
	from := tree{}.make(t)
	burrow(t, from, MaxDepth+1, 0o755)
	if err := Copy(t.Context(), Job{From: []string{from}, To: scratch(t) + "/copy"}); !errors.Is(err, ErrTooDeep) {
		t.Errorf("copy: %v", err)
	}
	if _, err := Compare(t.Context(), nil, []string{from}, "/"); !errors.Is(err, ErrTooDeep) {
		t.Errorf("compare: %v", err)
	}
}

func TestSandboxLayersAreMerged(t *testing.T) {
	t.Parallel()
	layers := []string{
		tree{"gone": "whiteout", "new": "opaque", "new/top": "1", "both/top": "1", "cut/top": "1", "was-folder": "1"}.make(t),
		tree{"cut": "whiteout", "both/old": "whiteout", "both/top": "2"}.make(t),
		tree{"gone/x": "3", "new/x": "3", "both/old": "3", "both/low": "3", "cut/x": "3", "was-folder/x": "3"}.make(t),
	}
	expect(t, copied(t, Job{From: layers}), tree{"new/top": "1", "both/top": "1", "both/low": "3", "cut/top": "1", "was-folder": "1"})
}

func TestSandboxCopyOfAHostFolderHasNothingElse(t *testing.T) {
	t.Parallel()
	host := tree{"beside": "no", "work/.git/config": "no", "work/sub/.git": "yes", "work/marked": "opaque", "work/run": "x #!", "alias": "-> work"}.make(t)
	must(t, unix.Chmod(host+"/work/run", 0o6755))
	to := copied(t, Job{Host: true, Only: host + "/work", Skip: host + "/work/.git"})
	expect(t, to+host, tree{"work": "opaque", "work/sub/.git": "yes", "work/marked": "/", "work/run": "x #!"})
	if mode := lstat(t, to+host+"/work/run").Mode; mode != unix.S_IFREG|0o755 {
		t.Errorf("mode %o", mode)
	}
	if err := Copy(t.Context(), Job{Host: true, Only: host + "/alias", To: scratch(t) + "/copy"}); err == nil {
		t.Error("a link was followed")
	}
}

func TestSandboxCopyFollowsNoLinkWhileTheTreeChanges(t *testing.T) {
	t.Parallel()
	outside := tree{"file": "outside"}.make(t)
	from := tree{"dir/file": "inside", "dir-link": "-> " + outside, "file": "inside", "file-link": "-> " + outside + "/file"}.make(t)
	done := make(chan struct{})
	var swapper sync.WaitGroup
	defer swapper.Wait()
	defer close(done)
	swapper.Go(func() {
		for {
			for _, name := range []string{"/dir", "/file"} {
				select {
				case <-done:
					return
				default:
					_ = unix.Renameat2(unix.AT_FDCWD, from+name, unix.AT_FDCWD, from+name+"-link", unix.RENAME_EXCHANGE)
				}
			}
		}
	})
	for i, dir := 0, scratch(t); i < 50; i++ {
		to := fmt.Sprint(dir, "/", i)
		_ = Copy(t.Context(), Job{From: []string{from}, To: to}) // it may notice, and refuse
		if got := read(t, to); slices.Contains(slices.Collect(maps.Values(got)), "outside") {
			t.Fatalf("copied %q", got)
		}
	}
}

func plan(t *testing.T, before, after []string, host string) (Diff, *Plan) {
	t.Helper()
	d, err := Compare(t.Context(), before, after, "/")
	must(t, err)
	p, err := Check(t.Context(), host, d.Changes)
	must(t, err)
	return d, p
}

func TestSandboxChangesMeetTheHosts(t *testing.T) {
	t.Parallel()
	outside := tree{"f": "old"}.make(t)
	link := "-> " + outside
	for name, c := range map[string]struct {
		base, own, host, want tree
		conflicts, skipped    string
	}{
		"other files":             {base: tree{"a": "old", "b": "old"}, own: tree{"a": "new"}, host: tree{"a": "old", "b": "host"}, want: tree{"a": "new", "b": "host"}},
		"the same edit":           {base: tree{"a": "old"}, own: tree{"a": "new"}, host: tree{"a": "new"}, want: tree{"a": "new"}},
		"only touched":            {base: tree{"a": "old"}, own: tree{"a": "old"}, host: tree{"a": "host"}, want: tree{"a": "host"}},
		"both edited":             {base: tree{"a": "old", "b": "old"}, own: tree{"a": "new", "b": "new"}, host: tree{"a": "OLD", "b": "old"}, conflicts: "a"},
		"both added":              {own: tree{"a": "new"}, host: tree{"a": "host"}, conflicts: "a"},
		"mode changed":            {base: tree{"a": "old"}, own: tree{"a": "new"}, host: tree{"a": "x old"}, conflicts: "a"},
		"edited and deleted":      {base: tree{"a": "old", "b": "old"}, own: tree{"a": "whiteout", "b": "new"}, host: tree{"a": "host"}, conflicts: "a b"},
		"folder gained a file":    {base: tree{"d/f": "old"}, own: tree{"d": "whiteout"}, host: tree{"d/f": "old", "d/g": "host"}, want: tree{"d/g": "host"}},
		"folder in the way":       {base: tree{"d/e/f": "old"}, own: tree{"d": "new"}, host: tree{"d/e/f": "old", "d/e/g": "host"}, conflicts: "d"},
		"folder made again":       {base: tree{"d/f": "old", "d/g": "old"}, own: tree{"d": "opaque", "d/g": "old"}, host: tree{"d/f": "old", "d/g": "old"}, want: tree{"d/g": "old"}},
		"host's folder is a link": {base: tree{"d/f": "old"}, own: tree{"d/f": "new", "d/g": "new"}, host: tree{"d": link}, conflicts: "d/f d/g"},
		"deleted behind a link":   {base: tree{"d/f": "old"}, own: tree{"d/f": "whiteout"}, host: tree{"d": link}, want: tree{"d": link}},
		"host's file is a link":   {base: tree{"f": "old"}, own: tree{"f": "new"}, host: tree{"f": link + "/f"}, conflicts: "f"},
		"link becomes a folder":   {base: tree{"d": link}, own: tree{"d/f": "new"}, host: tree{"d": link}, want: tree{"d/f": "new"}},
		"folder becomes a link":   {base: tree{"d/f": "old"}, own: tree{"d": link}, host: tree{"d/f": "old"}, want: tree{"d": link}},
		"scratch is a link":       {own: tree{"f": "new"}, host: tree{scratchName: link + "/f"}, want: tree{"f": "new"}},
		"git": {
			base: tree{"old/.git/config": "old", "same/.git/config": "old"}, own: tree{".git/config": "new", "old": "whiteout", "a/.git": "new", "b/.GIT/config": "new"},
			host: tree{".git/config": "host", "old/.git/config": "old"}, want: tree{".git/config": "host", "old/.git/config": "old", "a": "/", "b": "/"},
			skipped: ".git a/.git b/.GIT old/.git",
		},
	} {
		t.Run(name, func(t *testing.T) {
			base, host := c.base.make(t), c.host.make(t)
			d, p := plan(t, []string{base}, []string{c.own.make(t), base}, host)
			if strings.Join(p.Conflicts, " ") != c.conflicts || strings.Join(d.Skipped, " ") != c.skipped {
				t.Fatalf("conflicts %q, skipped %q", p.Conflicts, d.Skipped)
			}
			if c.conflicts == "" {
				must(t, p.Apply(t.Context()))
				expect(t, host, c.want)
			}
			expect(t, outside, tree{"f": "old"})
		})
	}
}

func TestSandboxApplyDropsSetuidAndSparesALateEdit(t *testing.T) {
	t.Parallel()
	own, host := tree{"a": "x #!", "b": "new"}.make(t), tree{}.make(t)
	must(t, unix.Chmod(own+"/a", 0o6750))
	_, p := plan(t, nil, []string{own}, host)
	tree{"b": "late"}.in(t, host)
	if err := p.Apply(t.Context()); !errors.Is(err, ErrRaced) {
		t.Errorf("apply: %v", err)
	}
	expect(t, host, tree{"a": "x #!", "b": "late"})
	if mode := lstat(t, host+"/a").Mode; mode != unix.S_IFREG|0o750 {
		t.Errorf("mode %o", mode)
	}
}

func TestSandboxNamesThatPassForGitAreReserved(t *testing.T) {
	for name, want := range map[string]bool{".git": true, ".Git. ": true, "GIT~1": true, ".g\u200cit": true, ".gitignore": false, "git": false, "app.git": false} {
		if Reserved(name) != want {
			t.Errorf("%q: want %v", name, want)
		}
	}
}

func TestSandboxLargeTextCountsAsBinary(t *testing.T) {
	t.Parallel()
	own := tree{"fits": strings.Repeat("\n", 1000), "lines": strings.Repeat("\n", maxLines+1), "long": strings.Repeat("x", maxText+1)}.make(t)
	d, err := Compare(t.Context(), nil, []string{own}, "/")
	must(t, err)
	for _, c := range d.Changes {
		if f, err := c.Stat(); err != nil || f.Binary != (c.Path != "fits") {
			t.Errorf("%+v, %v", f, err)
		}
	}
}

func randomTree(r *rand.Rand, tr tree, dir string) tree {
	for _, name := range []string{"a", "b c", "é\"\n\xff"} {
		var text strings.Builder
		for i := range r.IntN(40) {
			fmt.Fprintln(&text, []any{i, i, i, i, i, i, i, i, "", "-- x", "@@\r"}[r.IntN(11)])
		}
		switch path := dir + name; r.IntN(9) {
		case 0, 1:
			if strings.Count(dir, "/") < 2 {
				randomTree(r, tr, path+"/")
			}
		case 2:
			tr[path] = fmt.Sprint("-> target", r.IntN(2))
		case 3:
			tr[path] = "\x00" + text.String()
		case 4, 5:
			tr[path] = strings.TrimSuffix(text.String(), []string{"", "\n"}[r.IntN(2)])
		case 6:
			tr[path] = []string{"", "x ", "same", "x same", "\x00", "x \x00"}[r.IntN(6)]
		}
	}
	return tr
}

func TestSandboxPatchAndApplyBothMakeTheNewTree(t *testing.T) {
	t.Parallel()
	need.Program(t, "git")
	for seed := range uint64(60) {
		r := rand.New(rand.NewPCG(seed, 0))
		old, want := randomTree(r, tree{}, ""), randomTree(r, tree{}, "")
		before, after, host := []string{old.make(t)}, []string{want.make(t)}, old.make(t)
		d, p := plan(t, before, after, host)
		if first := r.IntN(len(p.steps) + 1); !slices.ContainsFunc(p.steps, func(s step) bool { return s.Old.IsFolder() }) {
			p.steps = p.steps[:first] // as if it had been interrupted
			must(t, p.Apply(t.Context()))
			_, p = plan(t, before, after, host)
		}
		must(t, p.Apply(t.Context()))
		expect(t, host, want)
		if _, p = plan(t, before, after, host); len(p.Pending())+len(p.Conflicts) > 0 {
			t.Fatalf("seed %d: left over: %+v", seed, p)
		}

		var patch bytes.Buffer
		must(t, WritePatch(t.Context(), &patch, d.Changes, true))
		git := exec.Command("git", "apply", "--allow-empty")
		git.Dir, git.Stdin = old.make(t), bytes.NewReader(patch.Bytes())
		git.Env = []string{"GIT_CONFIG_NOSYSTEM=1", "GIT_DIR=/dev/null"}
		if out, err := git.CombinedOutput(); err != nil {
			t.Fatalf("seed %d: %v: %s\n%s", seed, err, out, &patch)
		}
		expect(t, git.Dir, want)
	}
}
