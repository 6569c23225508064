package limits

// Sandboxes' files and copies, and worktrees.

import (
	"archive/tar"
	"bytes"
	"encoding/base64"
	"fmt"
	"io"
	"os/exec"
	"strings"
)

func binary(n int) (any, string) {
	data := []byte(xs(n))
	return data, base64.StdEncoding.EncodeToString(data)
}

// untar streams an archive that has one header so many times.
func (t *trial) untar(box string, h tar.Header, times int) error {
	var one bytes.Buffer
	t.ok(tar.NewWriter(&one).WriteHeader(&h))
	w := must(t.peer.Open(nil))
	go func() {
		defer w.Close()
		for ; times > 0; times -= 1000 {
			if _, err := w.Write(bytes.Repeat(one.Bytes(), min(times, 1000))); err != nil {
				return
			}
		}
		_, _ = w.Write(make([]byte, 1024)) // a refusal ends the stream
	}()
	return t.try("sandbox.untar", obj{"sandbox": box, "path": "in", "input": w.ID()})
}

// copied returns a sandbox with a copy of an empty folder, in which a script has run.
func (t *trial) copied(script string) obj {
	box := t.box(obj{"dir": t.folder(), "cow": true})
	t.sh(box, script)
	return obj{"sandbox": box}
}

func (t *trial) shell(dir, script string) {
	t.Helper()
	cmd := exec.CommandContext(t.ctx, "sh", "-ec", script)
	cmd.Dir, cmd.Env = dir, t.b.Env
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v: %s", script, err, out)
	}
}

func (t *trial) repository() string {
	dir := t.folder()
	t.shell(dir, "git init -qb main; git config user.name a; git config user.email a@a.test; git commit -qm first --allow-empty")
	return dir
}

// worked returns a session that has run a script in a worktree of a repository.
func (t *trial) worked(repository, script string) obj {
	end := t.wait(t.run(script, obj{"cwd": repository, "worktree": true}))
	t.equal(script, end.at("exitCode"), 0)
	return obj{"session": end.str("id")}
}

func touch(n int) string { return fmt.Sprintf("seq %d | xargs touch", n) }

// patches tries the size of a patch that a method gives for what change makes of a script.
func (t *trial) patches(method string, change func(script string) obj) {
	overhead := len(t.do(method, change(spew(100)+" >f")).str("patch")) - 100
	t.edges(t.n(0), func(n int) func() error {
		target := change(spew(n-overhead) + " >f")
		return func() error {
			r, err := t.call(method, target)
			if err == nil {
				t.equal("the patch", len(r.str("patch")), n)
			} else {
				stream := t.peer.Inbound(uint32(t.do(method, with(target, obj{"stream": true})).num("stream")))
				t.equal("its stream", must(io.Copy(io.Discard, stream)), n)
			}
			return err
		}
	})
}

// lists tries the number of files that a method lists of those that change makes.
func (t *trial) lists(method string, change func(script string) obj) {
	t.cuts(t.n(0), func(n int) int {
		r := t.do(method, change(touch(n)))
		t.equal("those listed and counted", r.len("files")+r.num("moreFiles"), n)
		return r.len("files")
	})
}

var _ = quick("files", table{
	"an archive after decompression, with holes counted in full": func(t *trial) {
		// The content is left out, so one that is let in fails for that.
		box, file := t.box(nil), func(n int) tar.Header { return tar.Header{Name: "f", Size: int64(n)} }
		t.refused(t.n(0), func() error { return t.untar(box, file(t.n(0)+1), 1) })
		t.fails(t.untar(box, file(t.n(0)), 1), "invalid_archive")
	},
	"nested folders in an archive": func(t *trial) {
		box := t.box(nil)
		t.edge(t.n(0), func(n int) error {
			return t.untar(box, tar.Header{Name: strings.Repeat("d/", n) + "f", Mode: 0o644}, 1)
		})
	},
	"a file's content in a call or a reply": func(t *trial) {
		file := obj{"sandbox": t.box(nil), "path": "f"}
		t.field(t.n(0), binary, "sandbox.writeFile", with(file, obj{"data": it}), func(reply) reply { return t.do("sandbox.readFile", file) })
		t.sh(file["sandbox"].(string), "printf x >>f")
		t.refused(t.n(0), func() error { return t.try("sandbox.readFile", file) })
	},
	"a page of sandbox.listFiles": func(t *trial) {
		folder := obj{"sandbox": t.box(nil), "path": "."}
		t.cuts(t.n(0), func(n int) int {
			t.sh(folder["sandbox"].(string), touch(n))
			page := t.do("sandbox.listFiles", folder)
			t.equal("there is a next page", page.str("next") != "", n > t.n(0))
			return page.len("entries")
		})
	},
	"a path in a call": func(t *trial) {
		box := t.box(nil)
		t.edge(t.n(0), func(n int) error {
			path := ("/workspace" + strings.Repeat("/"+xs(199), 21))[:n]
			return t.try("sandbox.writeFile", obj{"sandbox": box, "path": path})
		})
	},
	"patterns in exclude": func(t *trial) {
		t.field(t.n(0), unseen(listOf(`"i%d"`)), "sandbox.tar", obj{"sandbox": t.box(nil), "path": ".", "exclude": it})
	},
	"nested folders in a diff, or in a copy with those above it": func(t *trial) {
		deep := func(n int) string { return "mkdir -p " + strings.Repeat("d/", n) }
		t.edges(t.n(0), func(n int) func() error {
			box := t.copied(deep(n))
			return func() error { return t.try("sandbox.diff", box) }
		})
		t.edges(t.n(0), func(n int) func() error {
			dir := t.folder()
			t.shell(dir, deep(n-strings.Count(dir, "/")))
			return func() error { return t.try("sandbox.create", obj{"dir": dir, "cow": true}) }
		})
	},
	"files that apply lists":               func(t *trial) { t.lists("sandbox.apply", t.copied) },
	"a patch in the reply of sandbox.diff": func(t *trial) { t.patches("sandbox.diff", t.copied) },
	"a file that is compared line by line": func(t *trial) {
		for i, make := range []func(int) string{spew, func(n int) string { return fmt.Sprint("yes | head -n ", n) }} {
			t.fits(t.n(i), func(n int) bool {
				return t.do("sandbox.diff", with(t.copied(make(n)+" >f"), obj{"stat": true})).at("files.0.binary") != true
			})
		}
	},
	"a branch or a base": func(t *trial) {
		ref := func(n int) (any, string) { s := strings.Repeat(xs(199)+"/", 6)[:n]; return s, s }
		run := with(brief, obj{"cwd": t.repository(), "worktree": true})
		t.field(t.n(0), ref, "session.run", with(run, obj{"branch": it}))
		t.field(t.n(0), ref, "session.run", with(run, obj{"base": it}))
	},
	"a patch in the reply of worktree.diff": func(t *trial) {
		repository := t.repository()
		t.patches("worktree.diff", func(script string) obj { return t.worked(repository, script) })
	},
})

var _ = heavy("files", table{
	"entries in an archive, with the folders that they imply": func(t *trial) {
		box := t.box(nil)
		t.edge(t.n(0), func(n int) error { return t.untar(box, tar.Header{Name: "d/", Mode: 0o755}, n) })
	},
	"templates": func(t *trial) {
		box := t.box(nil)
		t.do("sandbox.snapshot", obj{"sandbox": box, "name": "first"})
		t.seed(series+"INSERT INTO templates SELECT i, i, json_set(record, '$.id', i || '', '$.name', i || '') FROM series, templates", t.n(0)-2)
		t.count(t.n(0), t.n(0)-1, func(i int) error { return t.try("sandbox.snapshot", obj{"sandbox": box, "name": item(i)}) })
	},
	"files that a sandbox's diff lists": func(t *trial) {
		t.lists("sandbox.diff", func(script string) obj { return with(t.copied(script), obj{"stat": true}) })
	},
	"files that a worktree's diff lists": func(t *trial) {
		t.lists("worktree.diff", func(script string) obj { return with(t.worked(t.repository(), script), obj{"stat": true}) })
	},
	"conflicts, or uncommitted files, that a merge lists": func(t *trial) {
		t.cuts(t.n(0), func(n int) int {
			return t.do("worktree.merge", t.worked(t.repository(), "git commit -qm work --allow-empty;"+touch(n))).len("uncommitted")
		})
		t.cuts(t.n(0), func(n int) int {
			fill := func(text string) string {
				return fmt.Sprintf("for f in $(seq %d); do echo %s >$f; done; git add .; git commit -qm %[2]s", n, text)
			}
			repository := t.repository()
			session := t.worked(repository, fill("theirs"))
			t.shell(repository, fill("ours"))
			return details(t.try("worktree.merge", session)).len("files")
		})
	},
	"nested repositories that rm looks into": func(t *trial) {
		t.edges(t.n(0), func(n int) func() error {
			repository := t.repository()
			t.shell(repository, fmt.Sprintf(`seq -f "160000 $(git rev-parse HEAD)	%%g" %d | git update-index --index-info; git commit -qm links`, n))
			session := t.worked(repository, fmt.Sprintf("git init -q --template= 1; for i in $(seq 2 %d); do cp -r 1/.git $i; done", n))
			return func() error { return t.try("session.remove", session) }
		})
	},
	"commits tried as a squash of the branch, of those that touch its files": func(t *trial) {
		t.fits(t.n(0), func(n int) bool {
			repository := t.repository()
			session := t.worked(repository, "echo work >f; git add f; git commit -qm work")
			// The nth commit that touches the file has the branch's change, and the next takes it back.
			t.shell(repository, fmt.Sprintf(`commit() { printf 'commit refs/heads/main\ncommitter a <a@a.test> 1 +0000\ndata 0\n%%bM 644 inline f\ndata <<E\n%%s\nE\n' "$2" "$1"; }
				{ commit 1 'from main^0\n'; for i in $(seq 2 %d); do commit $i; done; printf 'commit refs/heads/main\ncommitter a <a@a.test> 1 +0000\ndata 0\nD f\n'
				  commit work; commit later; commit last; } | git fast-import --quiet`, n-2))
			return t.try("session.remove", session) == nil
		})
	},
	"the search for git folders in each writable mount, outside node_modules": func(t *trial) {
		// guarded returns how many of the git folders that a script makes a sandbox cannot write in.
		guarded := func(script string) int {
			dir := t.folder()
			t.shell(dir, `repository() { for r; do echo $r/.git/objects $r/.git/refs; done | xargs mkdir -p; for r; do echo 'ref: refs/heads/main' >$r/.git/HEAD; done; };`+script)
			const try = `for git in */.git 1/*/.git; do test ! -d $git -o -w $git || printf x; done`
			return len(t.exec(t.box(obj{"dir": dir}), try).bytes("stdout"))
		}
		t.fits(t.n(0), func(n int) bool { return guarded(fmt.Sprintf("seq %d | xargs mkdir; repository 1/last", n-2)) == 1 })
		t.cuts(t.n(1), func(n int) int { return guarded(fmt.Sprintf("repository $(seq %d)", n)) })
	},
})

var _ = slow("files", table{
	"the wait for a reader of a FIFO that cp writes to": func(t *trial) {
		box := t.box(nil)
		t.sh(box, "echo text >f")
		t.shell(t.b.Dir, "mkfifo fifo")
		t.lasts(t.time(0), func() { t.fails(t.berth("sandbox", "cp", box+":f", "fifo"), "read") })
	},
})
