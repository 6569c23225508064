package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/home"
	"github.com/berth/berth/internal/need"
)

// A copier is a user with a folder to make copies of.
type copier struct {
	*berthtest.Berth
	t    *testing.T
	work string
}

func newCopier(t *testing.T) copier {
	t.Helper()
	t.Parallel()
	b := berthtest.New(t)
	return copier{b, t, b.Work("code/app")}
}

// host runs a script in the host's folder.
func (c copier) host(script string) string {
	c.t.Helper()
	cmd := exec.CommandContext(c.t.Context(), "sh", "-ec", "umask 022; "+script)
	cmd.Dir, cmd.Env = c.work, c.Env
	out, err := cmd.CombinedOutput()
	if err != nil {
		c.t.Fatalf("%s: %v: %s", script, err, out)
	}
	return string(out)
}

func (c copier) in(box, script string) string {
	c.t.Helper()
	return c.Run("sandbox", "exec", box, "--", "sh", "-ec", script)
}

func (c copier) same(got, want string) {
	c.t.Helper()
	if got = strings.Join(strings.Fields(got), " "); got != want {
		c.t.Fatalf("got  %q\nwant %q", got, want)
	}
}

func (c copier) refuses(code, cause string, args ...string) {
	c.t.Helper()
	_, stderr, status := c.Try(append([]string{"--json"}, args...)...)
	var reply struct {
		Error struct{ Code, Message string }
	}
	if err := json.Unmarshal([]byte(stderr), &reply); err != nil || status != 1 || reply.Error.Code != code || !strings.Contains(reply.Error.Message, cause) {
		c.t.Fatalf("berth %q exited %d: %s", args, status, stderr)
	}
}

func (c copier) layers() int {
	entries, _ := os.ReadDir(home.Home{Dir: c.Home}.Layers())
	return len(entries)
}

func (c copier) hasLayers(want int) {
	c.t.Helper()
	berthtest.Eventually(c.t, fmt.Sprint(want, " layers"), func() bool { return c.layers() == want })
}

func (c copier) events(kind string) string {
	return fmt.Sprint(strings.Count(c.Run("call", "events.list", "{}"), `"`+kind+`"`))
}

// listTree prints the names, types, modes and contents in a folder.
const listTree = `find . -name .git -prune -o -printf '%p %y %m %l\n' | sort; find . -name .git -prune -o -type f -exec cksum {} + | sort`

func TestSandboxCowChangesComeOutByDiffAndApply(t *testing.T) {
	c := newCopier(t)
	need.Program(t, "git")
	c.host(`mkdir dir old; seq 20 >text; echo a >dir/f; echo b >old/f; echo c >gone; echo d >run; echo e >turns; echo f >later; cp -a . ../twin`)
	c.Run("sandbox", "create", "box", "--cow", "--dir", c.work)
	c.same(c.Run("sandbox", "diff", "box"), "")
	c.host(`echo host >later; echo host >extra`)
	c.same(c.in("box", `cat later; test ! -e extra`), "f")
	c.host(`echo f >later; rm extra`)

	before := c.host(listTree)
	c.in("box", `sed -i s/^7/seven/ text; rm -r gone turns old dir; mkdir old turns; echo g >turns/f; echo h >old/new
		ln -s text dir; chmod +x run; printf '\0\1' >'bin ary'; touch later; echo private >/tmp/elsewhere`)
	if c.host(listTree) != before {
		t.Fatal("the host's folder changed")
	}
	c.same(c.Run("sandbox", "diff", "box", "--stat"), "added binary bin ary added +1 -0 dir deleted +0 -1 dir/f deleted +0 -1 gone deleted +0 -1 old/f "+
		"added +1 -0 old/new modified +0 -0 run modified +1 -1 text deleted +0 -1 turns added +1 -0 turns/f")
	var inline api.SandboxChanges
	if err := json.Unmarshal([]byte(c.Run("call", "sandbox.diff", `{"sandbox":"box"}`)), &inline); err != nil ||
		inline.Patch != c.Run("sandbox", "diff", "box") || inline.Patch != berthtest.JSON[api.SandboxChanges](c.Berth, "sandbox", "diff", "box").Patch {
		t.Errorf("the forms of the patch differ: %v", err)
	}
	want := strings.Join(strings.Fields(c.in("box", listTree)), " ")
	c.same(c.host(`cd ../twin; berth sandbox diff box | git apply; `+listTree), want)

	c.refuses(api.CodeUnmergedWork, "bin ary", "sandbox", "rm", "box")
	first := c.Run("sandbox", "apply", "box", "--op", "once")
	c.same(c.host(listTree), want)
	c.same(c.Run("sandbox", "diff", "box"), "")

	// The next round starts from what was applied, so the host's edit stands, and an undoing is a change.
	c.host(`echo host >>text`)
	c.in("box", `echo c >gone; rm 'bin ary'; echo i >old/new`)
	c.Run("sandbox", "stop", "box")
	c.KillDaemon()
	c.same(c.Run("sandbox", "apply", "box", "--op", "once")+c.host("cat old/new"), strings.TrimSpace(first)+" h")
	c.same(strings.Join(berthtest.JSON[api.Applied](c.Berth, "sandbox", "apply", "box").Files, ","), "bin ary,gone,old/new")
	c.same(c.host(`tail -qn1 text gone old/new; test ! -e 'bin ary'`), "host c i")
	c.same(c.events(api.EventSandboxApplied), "2")
	c.hasLayers(2)
	c.Run("sandbox", "rm", "box")
	c.hasLayers(0)
}

func TestSandboxApplyRefusesWhatTheHostChanged(t *testing.T) {
	c := newCopier(t)
	c.host(`mkdir sub ../outside; echo old >a; echo old >b; echo old >sub/f; echo old >../outside/f`)
	c.Run("sandbox", "create", "box", "--cow", "--dir", c.work)
	c.in("box", `echo new >a; echo new >b; echo new >sub/f; mkdir -p nested/.git; echo x >nested/.git/config; echo x >nested/f`)
	c.host(`echo host >b; mv sub ../sub; ln -s ../outside sub`)
	c.refuses(api.CodeApplyConflict, "b, sub/f", "sandbox", "apply", "box")
	c.same(c.host(`cat a b ../outside/f; ls -A`), "old host old a b sub")
	c.hasLayers(1)

	c.host(`echo new >b; rm sub; mv ../sub .; mv ../app ../moved; ln -s moved ../app`)
	c.refuses(api.CodeConflict, "nothing was applied", "sandbox", "apply", "box")
	c.host(`cd ..; rm app; mv moved app`)
	if _, stderr, status := c.Try("sandbox", "apply", "box"); status != 0 || !strings.Contains(stderr, "nested/.git") {
		t.Errorf("apply exited %d: %s", status, stderr)
	}
	c.same(c.host(`cat a b sub/f; ls -A nested`), "new new new f")

	c.in("box", `cd ..; rm -r app; ln -s outside app`)
	c.refuses(api.CodeConflict, "whole working folder", "sandbox", "apply", "box")
	c.Run("sandbox", "create", "live", "--dir", c.work)
	c.refuses(api.CodeConflict, "--cow", "sandbox", "diff", "live")
	c.refuses(api.CodeConflict, "--cow", "sandbox", "apply", "live")
	c.refuses(api.CodeForbidden, ".git", "sandbox", "create", "git", "--cow", "--dir", c.Work("other/.git/hooks"))
}

func TestSandboxCowCopyIsNotCoveredByAMount(t *testing.T) {
	c := newCopier(t)
	c.host(`echo old >f`)
	c.Run("sandbox", "create", "box", "--cow", "--dir", c.work, "--mount", filepath.Dir(c.work)+":rw")
	c.in("box", `echo new >f; echo shared >../beside`)
	c.same(c.host(`cat f ../beside; berth sandbox diff box --stat`), "old shared modified +1 -1 f")
}

func TestSandboxCowSessionLeavesGitAlone(t *testing.T) {
	c := newCopier(t)
	need.Program(t, "git")
	c.host(`git config --global user.name Ada; git config --global user.email ada@example.com; git init -q; mkdir sub; echo old >sub/f; git add .; git commit -qm first`)
	c.same(c.host(`berth run --name job --sandbox --cow -- sh -c 'echo new >sub/f; git status -s'`), "M sub/f")
	c.refuses(api.CodeUnmergedWork, "sub/f", "rm", "job")
	c.Run("sandbox", "fork", "job", "twin")
	c.Run("sandbox", "snapshot", "job", "kept")
	c.same(c.host(`git status -s; berth sandbox apply job >/dev/null; git status -s`), "M sub/f")
	c.Run("rm", "job")
	c.same(c.in("twin", `git status -s; git log --format=%s`), "M sub/f first")
	c.Run("sandbox", "create", "plain", "--from", "kept")
	c.same(c.in("plain", `ls -A; cat sub/f`), "sub new")
}

func TestSandboxTemplateNeverChanges(t *testing.T) {
	c := newCopier(t)
	c.Run("sandbox", "create", "first")
	c.in("first", `mkdir shut dir; echo secret >shut/f; ln shut/f twin; chmod 0 twin shut; truncate -s 8G sparse; echo 1 >dir/a; echo 1 >gone
		ln -s /etc/hostname link; mkfifo fifo; echo home >~/note; echo tmp >/tmp/note; touch -d 2001-02-03 dir`)
	const look = `pwd; stat -c '%n %A %h %s %Y %u' twin sparse link fifo; stat -c '%A %Y' shut dir; cat ~/note /tmp/note`
	want := strings.Join(strings.Fields(c.in("first", look)), " ")
	made := berthtest.JSON[api.Template](c.Berth, "sandbox", "snapshot", "first", "one", "--op", "take")
	c.same(berthtest.JSON[api.Template](c.Berth, "sandbox", "snapshot", "first", "one", "--op", "take").ID, made.ID)
	c.refuses(api.CodeNameTaken, "one", "sandbox", "snapshot", "first", "one")
	c.refuses(api.CodeNotFound, "none", "sandbox", "create", "second", "--from", "none")
	c.same(c.in("first", look+"; echo 2 >dir/a"), want)
	c.Run("sandbox", "rm", "first")

	c.Run("sandbox", "create", "second", "--from", "one")
	c.same(c.in("second", look), want)
	c.same(c.host(`find "$BERTH_HOME/sandboxes" -name sparse 2>/dev/null || true`), "")
	c.same(c.in("second", `cat dir/a; rm -r gone dir; mkdir dir; echo 3 >dir/b; chmod 700 shut; chmod 600 shut/f; cat shut/f`), "1 secret")
	c.Run("sandbox", "snapshot", "second", "two")
	c.Run("sandbox", "create", "third", "--from", "two")
	c.Run("sandbox", "create", "again", "--from", "one")
	c.same(c.in("third", `ls dir; test ! -e gone`)+c.in("again", `ls dir gone`), "b gone dir: a")
	c.same(strings.Join(berthtest.JSON[[]api.Template](c.Berth, "template", "ls")[0].UsedBy, " "), "second again")

	c.Run("template", "rm", "one", "two")
	c.refuses(api.CodeNotFound, "two", "template", "rm", "two")
	c.Run("sandbox", "rm", "second", "again")
	c.Run("sandbox", "stop", "third")
	c.KillDaemon()
	c.same(c.in("third", `cat dir/b ~/note`), "3 home")
	c.same(c.events(api.EventTemplateCreated)+c.events(api.EventTemplateRemoved), "22")
	c.hasLayers(2)
	c.Run("sandbox", "rm", "third")
	c.hasLayers(0)
}

func TestSandboxTemplateKeepsItsKindAndFolder(t *testing.T) {
	c := newCopier(t)
	c.host(`echo 1 >f; echo 1 >stale`)
	c.Run("sandbox", "create", "cow", "--cow", "--dir", c.work)
	c.in("cow", `echo 2 >f; echo tool >~/tool`)
	c.Run("sandbox", "snapshot", "cow", "app")
	c.host(`rm stale; echo 3 >f`)
	c.Run("sandbox", "create", "as-it-was", "--from", "app")
	c.same(c.in("as-it-was", `pwd; cat f stale`), c.work+" 2 1")
	c.Run("sandbox", "create", "afresh", "--from", "app", "--cow", "--dir", c.work)
	c.same(c.in("afresh", `ls; cat f ~/tool`)+c.Run("sandbox", "diff", "afresh"), "f 3 tool")

	c.Run("sandbox", "create", "bare", "--empty")
	c.Run("sandbox", "snapshot", "bare", "bare")
	if box := berthtest.JSON[api.Sandbox](c.Berth, "sandbox", "create", "bare2", "--from", "bare"); !box.Empty || len(box.Mounts) > 0 || box.Template != "bare" {
		t.Errorf("from an empty one: %+v", box)
	}
}

func TestSandboxTemplatesOfTemplatesStayShallow(t *testing.T) {
	c := newCopier(t)
	c.Run("sandbox", "create", "0")
	c.in("0", `touch gone; mkdir dir; touch dir/old`)
	var older []string
	for i := range 17 {
		name := fmt.Sprint(i)
		if older = append(older, name); i == 8 {
			c.in(name, `rm -r gone dir; mkdir dir; touch dir/new`)
		}
		c.Run("sandbox", "snapshot", name, name)
		c.Run("sandbox", "create", fmt.Sprint(i+1), "--from", name)
	}
	c.Run(append([]string{"sandbox", "rm"}, older...)...)
	c.Run(append([]string{"template", "rm"}, older...)...)
	c.same(c.in("17", `find .`), ". ./dir ./dir/new")
	c.hasLayers(1)
}

func TestSandboxForkHasTheFilesOfOneMoment(t *testing.T) {
	c := newCopier(t)
	c.Run("sandbox", "create", "box", "--dir", c.work, "--allow", "example.com")
	c.Run("sandbox", "port", "box", "8000")
	// a is never behind z nor more than one ahead, and much is copied between the two.
	c.in("box", `mkdir -p /tmp/w/m; cd /tmp/w; seq 300 | (cd m; xargs touch)`)
	c.Run("run", "-d", "--name", "writer", "--in", "box", "--", "sh", "-c", `cd /tmp/w; while :; do echo >>a; echo >>z; done`)
	c.in("box", `until test -s /tmp/w/z; do :; done`)
	fork := berthtest.JSON[api.Sandbox](c.Berth, "sandbox", "fork", "box", "twin", "--op", "split")
	c.in("box", `n=$(wc -c </tmp/w/z); until test $(wc -c </tmp/w/z) -gt $n; do :; done`)
	c.Run("stop", "writer")
	c.same(c.in("twin", `cd /tmp/w; echo $(( ($(wc -c <a) - $(wc -c <z)) / 2 )); cat /proc/[0-9]*/cmdline | grep -c 'whil[e]' || true`), "0 0")
	if !slices.Equal(fork.Allow, []string{"example.com"}) || len(fork.Ports) > 0 {
		t.Errorf("the fork: %+v", fork)
	}
	c.same(berthtest.JSON[api.Sandbox](c.Berth, "sandbox", "fork", "box", "twin", "--op", "split").ID, fork.ID)
	c.refuses(api.CodeNameTaken, "twin", "sandbox", "fork", "box", "twin")

	c.in("twin", `echo twin >/tmp/own; echo twin >shared`)
	c.same(c.in("box", `test ! -e /tmp/own; cat shared`), "twin")
}

func TestSandboxForksOfACopyApplyInTurn(t *testing.T) {
	c := newCopier(t)
	c.host(`echo old >a; echo old >b; echo old >gone`)
	c.Run("sandbox", "create", "left", "--cow", "--dir", c.work)
	c.in("left", `rm gone`)
	c.Run("sandbox", "stop", "left")
	c.Run("sandbox", "fork", "left", "right")
	c.in("left", `echo left >a`)
	c.in("right", `echo right >b; test ! -e gone`)
	c.Run("sandbox", "apply", "left")
	c.Run("sandbox", "rm", "left")
	c.Run("sandbox", "apply", "right")
	c.same(c.host(`ls; cat a b`), "a b left right")
	c.in("right", `echo right >a`)
	c.refuses(api.CodeApplyConflict, "changed a too", "sandbox", "apply", "right")
}

func TestSandboxSnapshotThatIsCutShortLeavesNothing(t *testing.T) {
	c := newCopier(t)
	c.Run("sandbox", "create", "box")
	c.in("box", `seq 4000 | xargs touch; sleep 1000 >/dev/null 2>&1 & echo $! >/tmp/pid`)
	snapshot := c.Command("sandbox", "snapshot", "box", "t")
	if err := snapshot.Start(); err != nil {
		t.Fatal(err)
	}
	berthtest.Eventually(t, "the copy to begin", func() bool { return c.layers() > 0 })
	_ = snapshot.Process.Kill() // or it would try again
	c.KillDaemon()
	_ = snapshot.Wait()
	c.in("box", `while grep -q '^State:.T' /proc/$(cat /tmp/pid)/status; do :; done`)
	templates := berthtest.JSON[[]api.Template](c.Berth, "template", "ls")
	if c.hasLayers(len(templates)); len(templates) == 0 {
		c.Run("sandbox", "snapshot", "box", "t")
	}
	c.Run("sandbox", "create", "next", "--from", "t")
	c.same(c.in("next", `ls | wc -l`), "4000")
}
