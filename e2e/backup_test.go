package e2e

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/home"
	"github.com/berth/berth/internal/need"
	"github.com/berth/berth/internal/plugindb"
	"github.com/berth/berth/internal/plugintest"
)

func (c copier) read(path string) []byte {
	c.t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		c.t.Fatal(err)
	}
	return data
}

func (c copier) write(path string, data []byte) {
	c.t.Helper()
	if err := os.WriteFile(path, data, 0o600); err != nil {
		c.t.Fatal(err)
	}
}

// restore returns the folder that the home's earlier content went to.
func (c copier) restore(args ...string) string {
	c.t.Helper()
	return berthtest.JSON[struct{ Replaced string }](c.Berth, append([]string{"restore"}, args...)...).Replaced
}

func TestABackupOfABusyHomeIsWhole(t *testing.T) {
	c := newCopier(t)
	file := filepath.Join(c.Dir, "my backup?.tar.gz")
	c.refuses(api.CodeNotFound, "nothing to back up", "backup", file)
	c.Run("run", "-d", "--name", "count", "--pipe", "--", "sh", "-c", `i=0; while :; do echo $i; i=$((i+1)); [ $((i%500)) = 0 ] && sleep 0.05; done`)
	c.Run("run", "--name", "done", "--pipe", "--", "echo", "finished")
	c.Run("issue", "add", "Keep me")
	c.write(filepath.Join(c.Home, "config.toml"), []byte("# mine\n"))

	var sent atomic.Int64
	var enough atomic.Bool
	var sender sync.WaitGroup
	sender.Go(func() {
		for ; !enough.Load(); sent.Add(1) {
			if _, stderr, status := c.Try("send", "count", fmt.Sprint("message ", sent.Load())); status != 0 {
				t.Error(stderr)
				return
			}
		}
	})
	berthtest.Eventually(t, "some mail", func() bool { return sent.Load() > 3 || t.Failed() })
	before, output, pid := int(sent.Load()), c.Show("count").OutputBytes, *c.Show("count").PID
	c.Run("backup", file)
	enough.Store(true)
	sender.Wait()
	if s := c.Show("count"); s.Status != api.Running || *s.PID != pid {
		t.Fatalf("the backup disturbed a session: %+v", s)
	}
	if info, err := os.Stat(file); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("the backup is not private: %v, %v", info, err)
	}
	c.refuses(api.CodeConflict, "--force", "backup", file)

	other := copier{berthtest.New(t), t, c.work}
	other.same(other.restore(file), "")
	other.same(other.Run("logs", "done"), "finished")
	other.same(string(other.read(filepath.Join(other.Home, "config.toml"))), "# mine")
	other.same(string(other.Show("count").Status), string(api.Lost))
	log := other.Run("logs", "count")
	lines := strings.Split(log, "\n")
	for i, line := range lines[:len(lines)-1] {
		if line != strconv.Itoa(i) {
			t.Fatalf("line %d is %q", i, line)
		}
	}
	if int64(len(log)) < output {
		t.Errorf("%d bytes of output are left of %d", len(log), output)
	}
	mail := other.Run("mail", "ls", "--json")
	for i := range before {
		if n := strings.Count(mail, fmt.Sprintf(`"text":"message %d"`, i)); n != 1 {
			t.Errorf("message %d is there %d times in %s", i, n, mail)
		}
	}
	if issues := other.Run("issue", "ls"); !strings.Contains(issues, "Keep me") {
		t.Error(issues)
	}
	other.Run("restart", "--lost")
	other.Run("wait", "count", "--for", `(?m)^0$`, "--from", strconv.Itoa(len(log)))
	if s := c.Show("count"); s.Status != api.Running {
		t.Fatalf("restarting the copy ended the original: %+v", s)
	}

	// Over a home in use, it takes two flags, and what it replaces can be had back.
	c.Run("issue", "add", "Too late")
	c.refuses(api.CodeConflict, "--stop", "restore", file, "--force")
	replaced := c.restore(file, "--force", "--stop")
	if issues := c.Run("issue", "ls"); strings.Contains(issues, "Too late") || c.Show("count").Status != api.Lost {
		t.Errorf("the restore left %s and %+v", issues, c.Show("count"))
	}
	c.refuses(api.CodeConflict, "--force", "restore", file)
	c.host(fmt.Sprintf("BERTH_HOME='%s' berth backup - >undo; berth restore - --force <undo", replaced))
	if issues := c.Run("issue", "ls"); !strings.Contains(issues, "Too late") || c.Show("count").Status != api.Stopped {
		t.Errorf("undoing the restore left %s and %+v", issues, c.Show("count"))
	}
}

func TestARestoreRefusesABadFileAndMendsADamagedHome(t *testing.T) {
	c := newCopier(t)
	file, bad, db := filepath.Join(c.Dir, "backup"), filepath.Join(c.Dir, "bad"), home.Home{Dir: c.Home}.Database()
	c.Run("issue", "add", "Keep me")
	c.Run("backup", file)
	whole, daemon := c.read(file), c.Run("daemon", "status")
	flipped := slices.Clone(whole)
	flipped[len(flipped)-6] ^= 1
	for cause, data := range map[string][]byte{"not a file that berth backup wrote": nil, "cut short": whole[:len(whole)/2], "damaged": flipped} {
		c.write(bad, data)
		c.refuses(api.CodeInvalidArchive, cause, "restore", bad, "--force")
	}
	if now := c.Run("daemon", "status"); now != daemon {
		t.Fatalf("a bad file disturbed the daemon: %s", now)
	}

	for name, damage := range map[string]func([]byte) []byte{
		"emptied": func([]byte) []byte { return nil },
		"a page that no start reads": func(data []byte) []byte {
			for page := range slices.Chunk(data, 4096) {
				if bytes.Contains(page, []byte("Keep me")) {
					clear(page)
				}
			}
			return data
		},
	} {
		c.Run("daemon", "stop")
		damaged := damage(c.read(db))
		c.write(db, damaged)
		c.refuses(api.CodeStorageCorrupt, "berth restore", "ls")
		c.refuses(api.CodeStorageCorrupt, "is damaged", "backup", file, "--force")
		if !bytes.Equal(c.read(file), whole) || !bytes.Equal(c.read(filepath.Join(c.restore(file, "--force"), "berth.db")), damaged) {
			t.Errorf("%s: the backup or the damaged database was overwritten", name)
		}
		if issues := c.Run("issue", "ls"); !strings.Contains(issues, "Keep me") {
			t.Errorf("%s: %s", name, issues)
		}
	}

	// A restore that was killed among its moves leaves its mark.
	c.Run("daemon", "stop")
	c.write(home.Home{Dir: c.Home}.RestoreMark(), nil)
	c.refuses(api.CodeStorageCorrupt, "interrupted", "ls")
	c.restore(file, "--force")
	c.Run("ls")
}

func TestSandboxesSecretsAndWorktreesComeBackFromABackup(t *testing.T) {
	c := newCopier(t)
	need.Program(t, "git")
	c.host(`mkdir old; echo 1 >old/a; echo 2 >gone; echo 3 >kept; git init -q; git add .; git -c user.name=a -c user.email=a@example.com commit -qm first`)
	c.Run("secret", "set", "TOKEN", "s3cret")
	c.Run("sandbox", "create", "box", "--dir", c.work, "--cow", "--secret", "TOKEN")
	c.in("box", `rm -r gone old; mkdir old; echo 4 >old/b; ln old/b twin; ln -s /etc/nowhere link; mkfifo fifo; printf x >"$(printf 'caf\351')"
		truncate -s 5M sparse; echo 5 >>sparse; mkdir shut; echo 6 >shut/in; chmod 0 shut/in shut`)
	const look = `export LC_ALL=C; stat -c '%N %F %a %Y' *; ls old; stat -c %h twin; cksum sparse; echo $TOKEN`
	want := c.in("box", look)
	c.Run("run", "--name", "tree", "--pipe", "--worktree", "--cwd", c.work, "--", "sh", "-c", "echo draft >new")
	file := filepath.Join(c.Dir, "backup")
	c.Run("backup", file)
	copier{berthtest.New(t), t, c.work}.refuses(api.CodeConflict, "must not share", "restore", file)

	// A worktree that is still there keeps its later work.
	draft := filepath.Join(c.Show("tree").Worktree, "new")
	c.write(draft, []byte("later"))
	c.in("box", "rm kept")
	c.restore(file, "--force", "--stop")
	c.same(string(c.read(draft)), "later")

	c.Run("daemon", "stop")
	if err := os.Rename(c.Home, c.Home+".lost"); err != nil {
		t.Fatal(err)
	}
	c.restore(file)
	if got := c.in("box", look); got != want {
		t.Errorf("the sandbox has\n%s\nand had\n%s", got, want)
	}
	c.same(c.in("box", "chmod 700 shut shut/in; cat shut/in"), "6")
	if diff := c.Run("diff", "tree"); !strings.Contains(diff, "+draft") {
		t.Error(diff)
	}
}

func TestAPluginsDatabaseComesBackFromABackup(t *testing.T) {
	c := newCopier(t)
	if _, err := plugindb.Describe(t.Context(), home.Home{Dir: c.Home}); err != nil {
		need.Missing(t, "PostgreSQL")
	}
	p := sqlProbe{plugintest.InstallDir(t, c.Berth, sqlPackage(t, c.Berth, plugintest.Go, "notes", notesTable), false), t}
	write := func(body string) {
		p.gives(`{"rowCount":1}`, "execute", "INSERT INTO NS.notes (body) VALUES ($1)", body)
	}
	running, stopped := filepath.Join(c.Dir, "running"), filepath.Join(c.Dir, "stopped")
	write("a")
	c.Run("backup", running)
	write("b")
	c.Run("daemon", "stop")
	c.Run("backup", stopped)
	c.Run("daemon", "start")
	for file, want := range map[string]string{running: `[{"all":"a"}]`, stopped: `[{"all":"ab"}]`} {
		c.restore(file, "--force")
		p.gives(want, "query", `SELECT string_agg(body, '' ORDER BY id) AS "all" FROM NS.notes`)
	}
}
