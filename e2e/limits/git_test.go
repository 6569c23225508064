package limits

// Git on the host and in a sandbox, with a stand-in that is too wordy or too slow.

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
)

// fakeGit returns the parameters of a run in a worktree of a new repository, whose git
// runs a script first. In that, $3 is git's command, and $git the real one.
func (t *trial) fakeGit(script string) obj {
	dir := t.folder() + "/bin" // which a sandbox is shown
	t.write(dir+"/git", fmt.Sprintf("#!/bin/sh\ngit='%s'\n%s\nexec \"$git\" \"$@\"\n", must(exec.LookPath("git")), script))
	env := [][]byte{[]byte("PATH=" + dir + ":" + os.Getenv("PATH")), []byte("HOME=" + t.b.Dir)}
	return obj{"cwd": t.repository(), "worktree": true, "inherit": obj{"env": env, "umask": 0o22}}
}

// An errand is a session that runs in a sandbox, on a worktree.
type errand struct {
	*trial
	session         obj
	box, repository string
}

// errand starts one whose git runs /tmp/first, if the sandbox has that, as fakeGit's script.
func (t *trial) errand() errand {
	run := t.fakeGit(`[ -z "$BERTH_SANDBOX" ] || [ ! -e /tmp/first ] || . /tmp/first`)
	s := obj{"session": t.run("exec cat", with(run, obj{"sandbox": obj{}}))}
	return errand{t, s, t.do("session.show", s).str("sandboxId"), run["cwd"].(string)}
}

// commit makes a new one inside.
func (e errand) commit() { e.sh(e.box, "git commit -qm work --allow-empty") }

// before has a script run inside before a command of git's.
func (e errand) before(command, script string) {
	e.sh(e.box, fmt.Sprintf("cat >/tmp/first <<'END'\nif [ \"$3\" = %s ]; then %s; fi\nEND", command, script))
}

func (e errand) merge() error { return e.try("worktree.merge", e.session) }

func (e errand) imported() bool {
	cmd := exec.CommandContext(e.ctx, "git", "-C", e.repository, "log", "--branches", "--format=%s")
	cmd.Env = e.b.Env
	return strings.Contains(string(must(cmd.Output())), "work")
}

var _ = heavy("git", table{
	"output of one git command, other than a patch": func(t *trial) {
		t.roomy(2 * gib)
		size := t.folder() + "/size"
		run := t.fakeGit(fmt.Sprintf(`[ "$3" != version ] || { echo git version 2.99; exec head -c $(($(cat %s) - 17)) /dev/zero; }`, size))
		t.edge(t.n(0), func(n int) error {
			t.write(size, fmt.Sprint(n))
			return t.try("session.run", with(brief, run))
		})
	},
	"a bundle of commits, and the memory for one object in it": func(t *trial) {
		t.roomy(3 * gib)
		e := t.errand()
		e.commit()
		t.edges(t.n(0), func(n int) func() error {
			// The padding is the subject of a commit that the bundle builds on.
			e.before("bundle", fmt.Sprintf(`"$git" "$@" >/tmp/b; head -n 1 /tmp/b; head -c $((%d - $(wc -c </tmp/b) - 1)) /dev/zero; echo; exec tail -n +2 /tmp/b`, n))
			return e.merge
		})
		// The object is a commit, which git holds whole. It is on no branch, so only the import reads it.
		e.before("bundle", `printf '# v2 git bundle\n%s %s\n\n' $("$git" -C "$2" rev-parse HEAD) "$8"
			{ "$git" -C "$2" rev-parse HEAD; cat /tmp/id; } | "$git" -C "$2" pack-objects -q --compression=1 --stdout; exit`)
		t.between(t.n(1)-1, t.n(1)+1, func(n int) bool {
			e.commit()
			e.sh(e.box, fmt.Sprintf(`{ git cat-file commit HEAD; yes %s; } | head -c %d >/tmp/c; git hash-object -w -t commit /tmp/c >/tmp/id; rm /tmp/c`, xs(999), n))
			err := e.merge()
			if err != nil {
				t.fails(err, fmt.Sprint("over limit ", t.n(1)))
			}
			return err == nil
		})
	},
})

var _ = slow("git", table{
	"an import at a session's end or a stop": func(t *trial) {
		e := t.errand()
		e.commit()
		e.before("bundle", "[ -e /tmp/hung ] || { >/tmp/hung; sleep 600; }")
		t.lasts(t.time(0), func() { t.do("session.stop", e.session) })
		t.equal("imported", e.imported(), false)
		t.ok(e.merge())
		t.equal("imported by the next", e.imported(), true)
	},
	"an import for diff, merge or rm": func(t *trial) {
		e := t.errand()
		e.commit()
		e.before("bundle", "sleep 600")
		t.lasts(t.time(0), func() { t.fails(e.merge(), "took longer than the limit") })
		e.before("bundle", ":")
		t.ok(e.merge())
	},
	"any other git command inside, but for a patch": func(t *trial) {
		e := t.errand()
		e.commit()
		e.before("rev-parse", "sleep 600")
		t.lasts(t.time(0), func() { t.fails(e.merge(), "took longer than the limit") })
		e.before("rev-parse", ":")
		t.ok(e.merge())
	},
})
