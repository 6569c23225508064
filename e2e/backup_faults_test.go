package e2e

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/home"
	"github.com/berth/berth/internal/need"
)

func TestALostDatabaseCostsNothingElse(t *testing.T) {
	c := newCopier(t)
	db := home.Home{Dir: c.Home}.Database()
	c.Run("sandbox", "create", "box")
	c.in("box", "echo kept >file")
	c.Run("sandbox", "snapshot", "box", "base")
	c.Run("sandbox", "rm", "box")
	c.KillDaemon()
	whole, wal := c.read(db), c.read(db+"-wal")

	c.write(db, nil)
	if out, _, _ := c.Try("doctor"); strings.Contains(out, "whole,") || !bytes.Equal(c.read(db+"-wal"), wal) {
		t.Fatalf("doctor passed an empty database, or changed its WAL:\n%s", out)
	}
	c.host(`rm "$BERTH_HOME"/berth.db`)
	c.refuses(api.CodeStorageCorrupt, "is missing", "ls")
	c.host(`rm "$BERTH_HOME"/berth.db-*`)
	c.refuses(api.CodeStorageCorrupt, "layers", "ls")

	c.write(db, whole)
	c.write(db+"-wal", wal)
	c.Run("sandbox", "create", "job", "--from", "base")
	c.same(c.in("job", "cat file"), "kept")
}

func TestARestoreThatCannotFinishLeavesNothing(t *testing.T) {
	c := newCopier(t)
	file, staged := filepath.Join(c.Dir, "backup"), filepath.Join(c.Home, "unpacked")
	c.Run("run", "-d", "--name", "live", "--", "cat")
	c.Run("backup", file)
	if _, stderr, _ := c.Try("run", "--", "berth", "restore", file, "--force", "--stop"); !strings.Contains(stderr, "outside berth") {
		t.Errorf("inside a session, it said %q", stderr)
	}

	cmd := c.Command("restore", "-", "--force", "--stop")
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	if _, err := cmd.StdinPipe(); err != nil {
		t.Fatal(err)
	} else if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	unpacking := func() bool { _, err := os.Stat(staged); return err == nil }
	berthtest.Eventually(t, "the restore's start", unpacking)
	_ = cmd.Process.Signal(syscall.SIGTERM)
	if err := cmd.Wait(); unpacking() || !strings.Contains(stderr.String(), "nothing was changed") {
		t.Errorf("an interrupted restore ended with %v and %q, or left its files", err, &stderr)
	}
	c.same(string(c.Show("live").Status), string(api.Running))
}

func TestARestoreNamesTheWorktreesThatNoLongerFit(t *testing.T) {
	c := newCopier(t)
	need.Program(t, "git")
	c.host(`git init -q; git -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m first
		for name in kept removed; do berth run --name $name --worktree -- true; done
		berth backup ../backup; berth rm removed; berth run --name later --worktree -- true`)
	said := berthtest.JSON[struct{ Warnings []string }](c.Berth, "restore", filepath.Join(c.work, "../backup"), "--force", "--stop").Warnings
	if len(said) != 2 || !strings.Contains(said[0], "no session now: later-") || !strings.Contains(said[1], c.Show("removed").Worktree) {
		t.Errorf("it warned of %q", said)
	}
}

func TestARestoreWarnsOfTheCredentialsThatItBringsBack(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	file := filepath.Join(b.Dir, "backup")
	b.Run("web", "--no-open", "--listen", "127.0.0.1:0")
	b.Run("backup", file)
	if _, stderr, status := b.Try("restore", file, "--force"); status != 0 || !strings.Contains(stderr, "valid again") {
		t.Errorf("status %d, and it said %q", status, stderr)
	}
}

// As an ordinary user, a process of its own reads the files.
func TestSandboxFilesThatCannotBeWrittenToABackupSayWhy(t *testing.T) {
	c := newCopier(t)
	c.Run("sandbox", "create", "box")
	c.in("box", "head -c 4M /dev/urandom >noise")
	if out := c.host(`trap '' XFSZ; ulimit -f 4096; ! berth backup file; ls -A`); !strings.Contains(out, "file too large") || strings.Count(out, "\n") != 1 {
		t.Errorf("it said and left %q", out)
	}
}
