//go:build linux

package archive_test

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/iotest"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/archive"
	"github.com/berth/berth/internal/need"
	"github.com/berth/berth/internal/treetest"
	"github.com/berth/berth/wire"
)

var tarOf = treetest.Tar

func extract(dir string, r io.Reader, opts archive.Options, below ...string) (api.Extracted, error) {
	base, err := os.Open(dir)
	if err != nil {
		return api.Extracted{}, err
	}
	defer base.Close()
	return archive.Extract(context.Background(), base, below, r, opts)
}

func mustExtract(t testing.TB, dir string, data []byte, opts archive.Options, below ...string) api.Extracted {
	t.Helper()
	done, err := extract(dir, bytes.NewReader(data), opts, below...)
	if err != nil {
		t.Fatal(err)
	}
	return done
}

func shell(t *testing.T, dir, script string, stdin []byte) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.Command("sh", "-c", script)
	cmd.Dir, cmd.Stdin, cmd.Stderr = dir, bytes.NewReader(stdin), &stderr
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "LC_ALL=C.UTF-8", "HOME=" + dir}
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", script, err, &stderr)
	}
	return out
}

func gzipped(data []byte) []byte {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = w.Write(data)
	w.Close()
	return b.Bytes()
}

func expectContent(t *testing.T, dir string, want map[string]string) {
	t.Helper()
	for name, want := range want {
		if got, err := os.ReadFile(filepath.Join(dir, name)); string(got) != want {
			t.Errorf("%s holds %q (%v), want %q", name, got, err, want)
		}
	}
}

func TestArchivesOfOtherToolsKeepEverything(t *testing.T) {
	source := treetest.Dir(t)
	shell(t, source, treetest.Awkward, nil)
	want := treetest.Describe(t, source)
	for _, command := range []string{
		"tar -cf - .", "tar -czSf - .", "tar -cSf - --format=posix .", "tar -cSf - --format=posix --sparse-version=0.1 .",
		"tar -cf - --format=oldgnu --label=backup .", "tar -cf - -b1 . ./run", "tar -cGf - .",
		"bsdtar -cf - .", "bsdtar -czf - .", "bsdtar -cf - --format=gnutar .",
	} {
		t.Run(command, func(t *testing.T) {
			need.Program(t, strings.Fields(command)[0])
			dir, data := treetest.Dir(t), shell(t, source, command, nil)
			for range 2 { // the second time over the first
				mustExtract(t, dir, data, archive.Options{}, "a", "b")
				treetest.Expect(t, dir+"/a/b", want)
			}
			info, err := os.Stat(dir + "/a/b/sparse")
			if strings.Contains(command, "S") && (err != nil || info.Sys().(*syscall.Stat_t).Blocks*512 > info.Size()/2) {
				t.Errorf("the sparse file has no holes (%v)", err)
			}
		})
	}
}

func TestOtherToolsReadWhatIsPacked(t *testing.T) {
	source := treetest.Dir(t)
	shell(t, source, treetest.Awkward, nil)
	f, err := os.Open(source)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	var packed bytes.Buffer
	estimate, err := archive.Source{File: f}.Estimate(t.Context())
	if err := cmp.Or(err, archive.Source{File: f}.Pack(t.Context(), &packed)); err != nil {
		t.Fatal(err)
	}
	if ratio := float64(estimate) / float64(packed.Len()); ratio < 0.9 || ratio > 1.1 {
		t.Errorf("%d bytes were estimated as %d", packed.Len(), estimate)
	}
	want := treetest.Describe(t, source)
	for _, tool := range []string{"tar", "bsdtar"} {
		t.Run(tool, func(t *testing.T) {
			need.Program(t, tool)
			dir := treetest.Dir(t)
			shell(t, dir, tool+" -xpf - && chmod 750 . && touch -d 2001-02-03T04:05:06Z .", packed.Bytes()) // bsdtar leaves . alone
			treetest.Expect(t, dir, want)
		})
	}
}

func TestGitArchive(t *testing.T) {
	need.Program(t, "git")
	need.Program(t, "bsdtar")
	repo := t.TempDir()
	shell(t, repo, `git init -q && mkdir src && echo hi > src/é && ln -s src/é link && git add . && git -c user.name=a -c user.email=a@b commit -qm first`, nil)
	for _, format := range []string{"tar", "tgz"} {
		data, dir, want := shell(t, repo, "git archive --prefix=p/ --format="+format+" HEAD", nil), t.TempDir(), t.TempDir()
		shell(t, want, "bsdtar -xpf -", data)
		if done := mustExtract(t, dir, data, archive.Options{}); done != (api.Extracted{Entries: 4, Bytes: 3}) {
			t.Errorf("extracted %+v", done)
		}
		treetest.Expect(t, dir+"/p", treetest.Describe(t, want+"/p"))
	}
}

func TestManySmallFiles(t *testing.T) {
	var entries []string
	dir, want := t.TempDir(), map[string]string{}
	for i := range 1500 { // folders of every size, with some files twice and some links
		name := fmt.Sprint(i*i/20000, "/", i%(1+i/500*9), "/", i)
		want[name] = strings.Repeat(name, i%50)
		if i%300 == 0 {
			entries = append(entries, name+"=first")
		}
		if entries = append(entries, name+"="+want[name]); i%400 == 399 {
			entries, want[name+"h"] = append(entries, name+"h=>"+name), want[name]
		}
	}
	mustExtract(t, dir, tarOf(entries...), archive.Options{})
	expectContent(t, dir, want)
}

// occupied returns a folder "in" that has content, beside a folder "out".
func occupied(t testing.TB) string {
	dir := treetest.Dir(t)
	mustExtract(t, dir, tarOf("./", "out/ 700", "out/file=outside", "in/", "in/old=old", "in/empty/ 710", "in/full/", "in/full/x=x",
		"in/locked/ 555", "in/locked/x=x", "in/planted->../out", "in/absolute->"+dir+"/out", "in/loop->loop"), archive.Options{})
	return dir
}

func TestARefusedArchiveChangesNothing(t *testing.T) {
	start := []string{"./ 700", "old=new", "new/", "new/file=new", "full/y=y", "empty=file", "locked/ 700", "locked/x=new"}
	then := func(entries ...string) []byte { return tarOf(slices.Concat(start, entries)...) }
	whole := then("big=" + strings.Repeat("x", 5000))
	flipped := func(data []byte, at int) []byte {
		data = slices.Clone(data)
		data[len(data)+at] ^= 1
		return data
	}
	const invalid = api.CodeInvalidArchive
	for _, c := range []struct {
		name       string
		data       []byte
		code, says string
	}{
		{"nothing", nil, invalid, "empty"},
		{"text", []byte("hello"), invalid, "tar header"},
		{"xz", []byte("\xfd7zXZ\x00..."), invalid, "xz -d"},
		{"cut in a file", whole[:len(whole)-2000], invalid, `truncated: it stops at or after "big"`},
		{"cut between entries", whole[:len(whole)-1024], invalid, "truncated"},
		{"cut gzip", gzipped(whole)[:len(gzipped(whole))-3], invalid, "truncated"},
		{"gzip checksum", flipped(gzipped(whole), -6), invalid, "checksum"},
		{"bad header", flipped(then("z/"), -1024-500), invalid, "malformed"},
		{"two archives", slices.Concat(whole, whole), invalid, "after its end"},
		{"dots", then("../out/file=x"), invalid, "escapes"},
		{"inner dots", then("new/../../x=x"), invalid, "escapes"},
		{"absolute", then("/x=x"), invalid, "escapes"},
		{"own link", then("l->../out", "l/file=x"), invalid, "escapes"},
		{"chain of links", then("a->.", "b->a/..", "b/x=x"), invalid, "escapes"},
		{"planted link", then("planted/file=x"), invalid, "escapes"},
		{"planted absolute link", then("absolute/sub/"), invalid, "escapes"},
		{"hard link", then("h=>../out/file"), invalid, "escapes"},
		{"hard link through a link", then("h=>planted/file"), invalid, "escapes"},
		{"hard link to nothing", then("h=>missing"), "", "no such file"},
		{"loop", then("loop/x=x"), "", "too many levels"},
		{"file as folder", then("old/x=x"), "", "not a directory"},
		{"long name", then(strings.Repeat("n", 256) + "=x"), "", "too long"},
		{"root as file", then(".=x"), "", "is a directory"},
		{"found at the commit", tarOf("old=new", "new/x=x", "empty=file", "planted/", "full=file"), "", `"full": directory not empty`},
		{"bytes", gzipped(then("big=" + strings.Repeat("x", 2<<20))), wire.CodeLimit, "1048576 bytes"},
		{"padding", gzipped(append(then(), make([]byte, 2<<20)...)), wire.CodeLimit, "1048576 bytes"},
		{"entries", then(slices.Repeat([]string{"same=x"}, 600)...), wire.CodeLimit, "600 entries"},
		{"implied entries", then(strings.Repeat("a/", 400), strings.Repeat("b/", 400)), wire.CodeLimit, "600 entries"},
		{"depth", then(strings.Repeat("a/", 520)), wire.CodeLimit, "512 folders"},
	} {
		t.Run(c.name, func(t *testing.T) {
			dir := occupied(t)
			before := treetest.Describe(t, dir)
			opts := archive.Options{Path: dir + "/in", ArchiveLimit: api.ArchiveLimit{MaxBytes: 1 << 20, MaxEntries: 600}}
			_, err := extract(dir, bytes.NewReader(c.data), opts, "in")
			if wire.CodeOf(err) != cmp.Or(c.code, wire.CodeInternal) || !strings.Contains(err.Error(), c.says) {
				t.Errorf("got %s: %v; want %s: %s", wire.CodeOf(err), err, c.code, c.says)
			}
			treetest.Expect(t, dir, before)
		})
	}
	t.Run("control", func(t *testing.T) {
		dir := occupied(t)
		mustExtract(t, dir, slices.Concat(gzipped(whole[:999]), gzipped(whole[999:])), archive.Options{}, "in")
		expectContent(t, dir+"/in", map[string]string{"old": "new", "full/x": "x", "full/y": "y", "empty": "file", "locked/x": "new"})
	})
	t.Run("the sender fails", func(t *testing.T) {
		dir, gone := occupied(t), errors.New("gone")
		before := treetest.Describe(t, dir)
		for n := 0; n <= len(whole); n += 256 {
			if _, err := extract(dir, io.MultiReader(bytes.NewReader(whole[:n]), iotest.ErrReader(gone)), archive.Options{}, "in", "a", "b"); !errors.Is(err, gone) {
				t.Errorf("after %d bytes: %v", n, err)
			}
			treetest.Expect(t, dir, before)
		}
	})
}

func TestASparseFileCountsInFull(t *testing.T) {
	data := shell(t, t.TempDir(), "truncate -s 1T huge && tar -cSf - huge", nil)
	if _, err := extract(t.TempDir(), bytes.NewReader(data), archive.Options{}); wire.CodeOf(err) != wire.CodeLimit {
		t.Errorf("got %v", err)
	}
}

func TestLinksAreReplacedAndNotWrittenThrough(t *testing.T) {
	dir := occupied(t)
	outside := treetest.Describe(t, dir+"/out")
	if err := os.Link(dir+"/out/file", dir+"/in/twin"); err != nil {
		t.Fatal(err)
	}
	mustExtract(t, dir, tarOf("planted/ 777", "planted/file=a", "l->../out/file", "l=b 4755", "twin=c 777", "d/ 777", "d->../out"), archive.Options{Guest: true}, "in")
	treetest.Expect(t, dir+"/out", outside)
	expectContent(t, dir+"/in", map[string]string{"planted/file": "a", "l": "b", "twin": "c"})
	if info, err := os.Stat(dir + "/in/l"); err != nil || info.Mode() != 0o755 {
		t.Errorf("the set-uid file became %v (%v)", info.Mode(), err)
	}
	if _, err := extract(dir+"/in", bytes.NewReader(tarOf("file=x")), archive.Options{}, "absolute"); !errors.Is(err, syscall.ENOTDIR) {
		t.Errorf("into a link: %v", err)
	}
}

func TestARootFileSystem(t *testing.T) {
	dir, root := t.TempDir(), archive.Options{Path: "/", Keep: []string{"dev", "proc"}}
	done := mustExtract(t, dir, tarOf("./", "bin->usr/bin", "lib->/usr/lib", "dev/", "dev/null!", "dev/fd->/proc/self/fd", "/usr/bin/sh=sh", "usr/lib/", "tty!", "p->proc", "p/x=x"), root)
	if done.Entries != 6 || done.Skipped != 5 {
		t.Errorf("extracted %+v", done)
	}
	mustExtract(t, dir, tarOf("bin/", "bin/ls=ls", "lib/", "lib/libc=libc", "bin/ash=>bin/sh", "up->../..", "up/top=top"), root)
	expectContent(t, dir, map[string]string{"usr/bin/ls": "ls", "usr/lib/libc": "libc", "usr/bin/ash": "sh", "top": "top"})
}

// Each has made the same folders under a hidden name before the first commits.
func TestExtractionsAtOnceShareNewFolders(t *testing.T) {
	dir, want := t.TempDir(), map[string]string{}
	var staged, done sync.WaitGroup
	staged.Add(8)
	for i := range 8 {
		name := fmt.Sprint("c/d/", i)
		want[name] = "x"
		wait := readerFunc(func([]byte) (int, error) { staged.Done(); staged.Wait(); return 0, io.EOF })
		done.Go(func() {
			if _, err := extract(dir, io.MultiReader(bytes.NewReader(tarOf(name+"=x", "c/same=x")), wait), archive.Options{}, "a", "b"); err != nil {
				t.Error(err)
			}
		})
	}
	done.Wait()
	expectContent(t, dir+"/a/b", want)
	if all := treetest.Describe(t, dir); strings.Count(all, "\n") != 14 {
		t.Errorf("there is too much:\n%s", all)
	}
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// check extracts data, and sees that it stayed in its folder, and came whole or not at all.
func check(t *testing.T, data []byte) {
	dir := occupied(t)
	all, outside := treetest.Describe(t, dir), treetest.Describe(t, dir+"/out")
	opts := archive.Options{Path: dir + "/in", ArchiveLimit: api.ArchiveLimit{MaxBytes: 1 << 20, MaxEntries: 100}}
	if _, err := extract(dir, bytes.NewReader(data), opts, "in"); err != nil {
		treetest.Expect(t, dir, all)
		return
	}
	treetest.Expect(t, dir+"/out", outside)
	treetest.Unlock(dir)
	top, _ := os.ReadDir(dir)
	_ = filepath.WalkDir(dir, func(path string, _ os.DirEntry, _ error) error {
		if len(top) != 2 || strings.Contains(path, ".berth-part") && !bytes.Contains(data, []byte(".berth-part")) {
			t.Fatalf("left behind: %v, %s", top, path)
		}
		return nil
	})
}

func FuzzExtract(f *testing.F) {
	for _, data := range [][]byte{tarOf("a/", "a/b=c", "l->a", "l/d=>a/b", strings.Repeat("é", 90)+"=x"), tarOf("old=new", "planted/x=x")} {
		f.Add(data)
		f.Add(gzipped(data))
	}
	f.Fuzz(check)
}

// FuzzEntries gets past the checksums that stop most of FuzzExtract's inputs.
func FuzzEntries(f *testing.F) {
	f.Add([]byte("\x00\x00\x02\x01\x01\x00\x09\x02\x03"))
	f.Add([]byte("\x02\x05\x00\x00\x06\x02\x04\x00\x01\x03\x00\x03"))
	names := []string{"a", "a/b", "old", "full", "full/x", "empty", "planted", "planted/file", "locked", "locked/x", ".", "..", "../out", "a/b/a", "absolute/file"}
	f.Fuzz(func(t *testing.T, choices []byte) {
		var entries []string
		for ; len(choices) >= 3; choices = choices[3:] {
			name, other := names[int(choices[0])%len(names)], names[int(choices[1])%len(names)]
			entries = append(entries, name+[]string{"/", "/ 500", "=x", "->" + other, "=>" + other}[choices[2]%5])
		}
		check(t, tarOf(entries...))
	})
}
