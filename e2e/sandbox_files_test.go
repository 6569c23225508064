//go:build linux

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/need"
	"github.com/berth/berth/internal/stage"
	"github.com/berth/berth/internal/treetest"
	"github.com/berth/berth/wire"
)

// A fileBox is the sandbox "box", whose working folder is dir.
type fileBox struct {
	*berthtest.Berth
	t   *testing.T
	dir string
}

func newFileBox(t *testing.T, options ...string) fileBox {
	t.Parallel()
	dir := treetest.Dir(t)
	b := fileBox{berthtest.New(t), t, dir}
	b.Run(append([]string{"sandbox", "create", "box", "--dir", dir}, options...)...)
	return b
}

func (b fileBox) inside(script string) string {
	b.t.Helper()
	return b.Run("sandbox", "exec", "box", "--", "sh", "-ec", script)
}

func (b fileBox) outside(dir, script string) {
	b.t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		b.t.Fatalf("%s: %v\n%s", script, err, out)
	}
}

// untar returns what berth printed, if it failed.
func (b fileBox) untar(data []byte, args ...string) string {
	cmd := b.Command(append([]string{"sandbox", "untar"}, args...)...)
	cmd.Stdin = bytes.NewReader(data)
	out, err := cmd.CombinedOutput()
	if err != nil {
		return fmt.Sprint(err, ": ", string(out))
	}
	return ""
}

func (b fileBox) client() *client.Client {
	b.Run("daemon", "start")
	c := client.New(&client.Options{Home: b.Home, Binary: b.Binary})
	b.t.Cleanup(func() { c.Close() })
	return c
}

func (b fileBox) equal(got, want string) {
	b.t.Helper()
	if got != want {
		b.t.Errorf("got %q, want %q", got, want)
	}
}

func (b fileBox) refuses(says string, args ...string) {
	b.t.Helper()
	if _, stderr, status := b.Try(args...); status == 0 || !strings.Contains(stderr, says) {
		b.t.Errorf("%q gave status %d and %q, want %q", args, status, stderr, says)
	}
}

func boxFile(path string) api.FileTarget { return api.FileTarget{Sandbox: "box", Path: path} }

func TestSandboxCopiesATreeInAndOut(t *testing.T) {
	b := newFileBox(t)
	source, back := treetest.Dir(t), treetest.Dir(t)
	b.outside(source, treetest.Awkward)
	b.Run("sandbox", "cp", source, "box:/tmp/new/tree")
	b.equal(b.untar([]byte(b.Run("sandbox", "tar", "box", "/tmp/new/tree")), "box", "again"), "")
	treetest.Expect(t, b.dir+"/again", treetest.Describe(t, source))

	b.outside(source, "rm fifo; touch -d 2001-02-03T04:05:06Z .")
	b.Run("sandbox", "cp", "box:/tmp/new/tree", back)
	treetest.Expect(t, back+"/tree", treetest.Describe(t, source))
}

func TestSandboxCopiesAsCpDoes(t *testing.T) {
	b := newFileBox(t)
	b.outside(b.Dir, "mkdir d out; echo a > d/a; echo f > f; chmod 750 f; touch -d @1000000000 f")
	for _, args := range [][2]string{
		{"f", "box:"}, {"f", "box:g"}, {"f", "box:made/"}, {"d", "box:e"}, {"d", "box:e"}, {"d/.", "box:made"},
		{"box:f", "out"}, {"box:f", "out/g"}, {"box:f", "out/made/"}, {"box:e/d", "out/e"}, {"box:e/d/", "out/e"}, {"box:e/d/.", "out/made"}, {"box:f", "/dev/null"},
	} {
		b.Run("sandbox", "cp", args[0], args[1])
	}
	const list = "find . -type f | sort | xargs; stat -c '%a %Y' g"
	const want = "./e/a ./e/d/a ./f ./g ./made/a ./made/f\n750 1000000000\n"
	b.equal(b.inside(list), want)
	b.outside(b.Dir+"/out", fmt.Sprintf(`test "$(%s)" = '%s'`, list, strings.TrimSpace(want)))
	b.equal(b.Run("sandbox", "cp", "box:f", "-"), "f\n")

	b.refuses("exactly one", "sandbox", "cp", "f", "g")
	b.refuses("no such file", "sandbox", "cp", "box:missing", "x")
	b.refuses("no such file", "sandbox", "cp", "missing", "box:")
	b.refuses("not a directory", "sandbox", "cp", "d", "box:f")
	b.refuses("not a directory", "sandbox", "cp", "box:e", "f")
	b.refuses("in the sandbox", "sandbox", "cp", "f", "box:/usr/f")
	b.refuses("not UTF-8", "sandbox", "cp", "f", "box:caf\xe9")

	u := b.Terminal(berthtest.Window{}, "sandbox", "cp", "d", "box:shown")
	u.Expect("100% [====")
	u.Exits(0)
}

func TestSandboxLinksLeadOnlyInside(t *testing.T) {
	b := newFileBox(t)
	host, out := t.TempDir(), t.TempDir()
	b.outside(host, "echo secret > key")
	before := treetest.Describe(t, host)
	b.inside(fmt.Sprintf("ln -s %s/key key; ln -s %[1]s folder; ln -s /proc/1/root/tmp magic; ln -s /proc/1/status proc; mkfifo fifo; mkdir d; ln -s %[1]s d/x", host))
	b.outside(b.dir, "grep -q secret key") // on the host it does lead there

	for path, says := range map[string]string{
		"key": "no such file", "folder/key": "no such file", "fifo": "FIFO", "/dev/zero": "device",
		"proc": "/proc", "magic": "/proc", "/proc/self/exe": "/proc", "/proc/self/fd/2": "/proc", "/dev/stdin": "/proc",
	} {
		b.refuses(says, "sandbox", "cp", "box:"+path, "-")
		b.refuses(says, "sandbox", "tar", "box", path)
		if says != "no such file" {
			b.refuses(says, "sandbox", "cp", "-", "box:"+path)
		}
	}
	b.Run("sandbox", "cp", b.Binary, "box:key")
	b.equal(b.untar(treetest.Tar("new=x"), "box", "folder"), "")
	b.equal(b.inside("ls "+host), "key\nnew\n")

	// A link that one copy brings out does not lead the next one astray.
	b.Run("sandbox", "cp", "box:d/.", out)
	b.inside("rm d/x; mkdir d/x; echo overwritten > d/x/key; chmod 777 d/x")
	b.refuses("a link", "sandbox", "cp", "box:d/x", out)
	b.Run("sandbox", "cp", "box:d/.", out)
	b.outside(out, "grep -q overwritten x/key")
	treetest.Expect(t, host, before)
}

func TestSandboxFileMethods(t *testing.T) {
	b := newFileBox(t)
	call := func(method, params string) (result map[string]any) {
		t.Helper()
		if err := json.Unmarshal([]byte(b.Run("call", "sandbox."+method, `{"sandbox":"box",`+params+`}`)), &result); err != nil {
			t.Fatal(err)
		}
		return result
	}
	call("writeFile", `"path":"a/b/f","data":"aGVsbG8=","mode":448`)
	b.equal(fmt.Sprint(call("writeFile", `"path":"a/b/f","data":"aG93ZHk="`)["mode"]), "448")
	b.equal(fmt.Sprint(call("readFile", `"path":"a/b/f","offset":1,"length":3`)["data"]), "b3dk")
	b.equal(fmt.Sprint(call("untar", fmt.Sprintf(`"path":"c","data":%q`, call("tar", `"path":"a"`)["data"]))["entries"]), "3")
	b.equal(fmt.Sprint(call("mkdir", `"path":"m/n"`)["type"]), "folder")
	b.equal(b.inside("cat c/b/f; ln -s c l; chmod 500 a/b; cd m/n; seq 1500 | xargs touch"), "howdy")
	b.equal(fmt.Sprint(call("stat", `"path":"l"`)["type"], " ", call("stat", `"path":"l","noFollow":true`)["link"]), "folder c")

	c, ctx := b.client(), t.Context()
	if entries, err := c.ListFiles(ctx, boxFile("m/n")); err != nil || len(entries) != 1500 || entries[1].Name != "10" {
		t.Errorf("listed %d entries: %v", len(entries), err)
	}
	big := bytes.Repeat([]byte("0123456789"), 1<<20)
	if _, err := c.WriteFile(ctx, api.WriteFileParams{FileTarget: boxFile("/tmp/big")}, bytes.NewReader(big)); err != nil {
		t.Fatal(err)
	}
	for _, content := range []string{"first", "second"} {
		if info, err := c.WriteFile(ctx, api.WriteFileParams{Op: api.Op{OperationID: "once"}, FileTarget: boxFile("/tmp/once")}, strings.NewReader(content)); err != nil || info.Size != 5 {
			t.Errorf("the %s write gave %+v, %v", content, info, err)
		}
	}
	if b.Run("sandbox", "cp", "box:/tmp/big", "-") != string(big) {
		t.Error("the big file changed")
	}
	_, err := client.Do(ctx, c, api.SandboxReadFile, api.ReadFileParams{FileTarget: boxFile("/tmp/big")})
	b.equal(wire.CodeOf(err), wire.CodeLimit)
	for path, code := range map[string]string{"a": api.CodeConflict, "missing": api.CodeNotFound, "/": wire.CodeInvalidArgument} {
		_, err = client.Do(ctx, c, api.SandboxRemoveFile, api.RemoveFileParams{FileTarget: boxFile(path)})
		b.equal(wire.CodeOf(err), code)
	}
	call("removeFile", `"path":"l","recursive":true`)
	call("removeFile", `"path":"a","recursive":true`)
	b.Run("sandbox", "stop", "box")
	b.equal(fmt.Sprint(call("stat", `"path":"c/b/f"`)["size"]), "5")
	b.equal(b.inside("ls -A"), "c\nm\n")
}

func TestSandboxWritesAFileThatIsMounted(t *testing.T) {
	file := filepath.Join(t.TempDir(), "settings")
	if err := os.WriteFile(file, []byte("the old text"), 0o600); err != nil {
		t.Fatal(err)
	}
	b := newFileBox(t, "--mount", file+":rw")
	b.outside(b.Dir, "printf new > new")
	b.Run("sandbox", "cp", "new", "box:"+file)
	if out := b.untar(treetest.Tar("other=x", "settings=x"), "box", filepath.Dir(file)); !strings.Contains(out, "mount point") {
		t.Errorf("an archive over it: %s", out)
	}
	b.equal(b.inside("ls -A "+filepath.Dir(file)), "settings\n")
	b.outside(b.Dir, "cmp new "+file)
}

func TestSandboxAbandonedUploadLeavesNothing(t *testing.T) {
	b := newFileBox(t)
	b.outside(b.dir, "echo old > old; touch -d @1000000000 .")
	before := treetest.Describe(t, b.dir)
	data := treetest.Tar("old=new", "a/b=c", "big="+strings.Repeat("x", 1<<20))
	staged := func() bool {
		names, _ := filepath.Glob(b.dir + "/" + stage.Prefix + "*")
		return len(names) > 0
	}
	for _, args := range [][]string{{"untar", "box", "."}, {"cp", "-", "box:old"}} {
		for _, interrupt := range []func(*exec.Cmd){
			func(cmd *exec.Cmd) { _ = cmd.Process.Kill() },
			func(*exec.Cmd) { b.KillDaemon() },
			func(*exec.Cmd) { b.Run("sandbox", "stop", "box") },
		} {
			cmd := b.Command(append([]string{"sandbox"}, args...)...)
			stdin, err := cmd.StdinPipe()
			if err != nil || cmd.Start() != nil {
				t.Fatal("cannot start berth")
			}
			_, _ = io.Copy(stdin, bytes.NewReader(data[:len(data)/2]))
			berthtest.Eventually(t, "the first files", staged)
			if interrupt(cmd); cmd.Wait() == nil {
				t.Error("half an upload succeeded")
			}
			berthtest.Eventually(t, "the files to go", func() bool {
				info, err := os.Stat(b.dir)
				return !staged() && err == nil && info.ModTime().Unix() == 1e9
			})
			treetest.Expect(t, b.dir, before)
		}
	}
	if out := b.untar(data, "box", ".", "--max-size", "512KiB"); !strings.Contains(out, "exit status 1") || !strings.Contains(out, "--max-size") {
		t.Errorf("over the limit: %s", out)
	}
	treetest.Expect(t, b.dir, before)
}

func TestSandboxRootFromAnArchive(t *testing.T) {
	t.Parallel()
	busybox, err := os.ReadFile(need.Program(t, "busybox"))
	if err != nil {
		t.Fatal(err)
	}
	b := fileBox{Berth: berthtest.New(t), t: t}
	b.Run("sandbox", "create", "box", "--empty")
	b.equal(b.untar(treetest.Tar("./", "bin->usr/bin", "dev/", "dev/null!", "dev/pts/", "dev/fd->/proc/self/fd", "proc/ 555", "sys/ 555", "tmp/ 1777",
		"etc/", "etc/passwd=root:x:0:0::/root:/bin/sh", "etc/hosts=", "etc/resolv.conf->/run/resolv.conf", "root/ 700", "lib->/usr/lib", "usr/lib/", "usr/bin/sh->/bin/busybox"), "box", "/"), "")
	if _, err := b.client().WriteFile(t.Context(), api.WriteFileParams{FileTarget: boxFile("/bin/busybox"), Mode: new(uint32(0o755))}, bytes.NewReader(busybox)); err != nil {
		t.Fatal(err)
	}
	b.equal(b.untar(treetest.Tar("bin/", "bin/ls=>bin/busybox", "lib/x=x"), "box", "/"), "")
	b.Run("sandbox", "stop", "box")
	b.equal(b.Run("sandbox", "exec", "box", "--", "/bin/sh", "-c", "echo > /dev/null; /bin/ls /usr/bin /usr/lib"), "/usr/bin:\nbusybox\nls\nsh\n\n/usr/lib:\nx\n")

	// The same over a template's files, where the root is an overlay.
	b.Run("sandbox", "snapshot", "box", "base")
	b.Run("sandbox", "create", "next", "--from", "base")
	change := []string{"lib/x=y", "lib/new/z=z", "root=file", "etc/hosts/"}
	if out := b.untar(treetest.Tar(append(change, "usr=file")...), "next", "/"); !strings.Contains(out, "not empty") {
		t.Errorf("a file over a folder: %s", out)
	}
	b.equal(b.Run("sandbox", "cp", "next:/lib/x", "-"), "x")
	b.equal(b.untar(treetest.Tar(change...), "next", "/"), "")
	b.equal(b.untar([]byte(b.Run("sandbox", "tar", "next", "/")), "box", "/copy"), "")
	b.equal(b.Run("sandbox", "exec", "box", "--", "/bin/busybox", "cat", "/lib/x", "/copy/usr/lib/x", "/copy/usr/lib/new/z", "/copy/root"), "xyzfile")
}
