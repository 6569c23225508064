//go:build linux

package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/need"
)

// A smallDisk is an installation whose home is on a file system of 16 MiB.
type smallDisk struct {
	*berthtest.Berth
	t       *testing.T
	ballast string
}

// TestFullDisk runs itself again in a process that may mount file systems.
func TestFullDisk(t *testing.T) {
	t.Parallel()
	const variable, cannotMount = "BERTH_TEST_MOUNTS", 77
	if os.Getenv(variable) == "" {
		cmd := exec.Command(os.Args[0], "-test.run=^TestFullDisk$", "-test.timeout=5m")
		cmd.Env = append(os.Environ(), variable+"="+t.TempDir())
		cmd.SysProcAttr = &syscall.SysProcAttr{
			Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
			UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		}
		out, err := cmd.CombinedOutput()
		if cmd.ProcessState == nil || cmd.ProcessState.ExitCode() == cannotMount {
			need.Missing(t, "to mount a tmpfs in a user namespace")
		} else if err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return
	}
	for name, test := range map[string]func(*testing.T, smallDisk){
		"launch": fullDiskRefusesALaunch, "gap": fullDiskLeavesAGap, "lossless": fullDiskPausesALosslessSession,
		"end": sessionsEndOnAFullDisk, "removal": removalOnAFullDisk, "flood": removalOfAFlood,
		"events": eventsWaitForRoom, "name": anEndOnAFullDiskFreesItsName, "once": aStartWithNoRoomIsNotRepeated,
		"pinned": aPinnedRunWaitsForItsStartToBeRecorded,
	} {
		dir := filepath.Join(os.Getenv(variable), name)
		if os.Mkdir(dir, 0o700) != nil || syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=16m") != nil {
			os.Exit(cannotMount)
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := smallDisk{berthtest.New(t), t, filepath.Join(dir, "ballast")}
			d.SetHome(filepath.Join(dir, "state"))
			test(t, d)
		})
	}
}

// fill takes all the space that is free.
func (d smallDisk) fill() {
	d.t.Helper()
	f, err := os.OpenFile(d.ballast, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	for block := make([]byte, 1<<20); err == nil; {
		_, err = f.Write(block)
	}
	f.Close()
	if !errors.Is(err, syscall.ENOSPC) {
		d.t.Fatal(err)
	}
}

func (d smallDisk) free() {
	d.t.Helper()
	if err := os.Remove(d.ballast); err != nil {
		d.t.Fatal(err)
	}
}

func seqOutput(n int) string {
	var b strings.Builder
	for i := 1; i <= n; i++ {
		fmt.Fprintln(&b, i)
	}
	return b.String()
}

func fullDiskRefusesALaunch(t *testing.T, d smallDisk) {
	d.Run("daemon", "start")
	d.fill()
	launch := []string{"run", "-d", "--op", "one", "--name", "job", "--", "sh", "-c", "echo ran >> ran"}
	wantRefusal(t, d.Berth, api.CodeStorageFull, launch...)
	if out := d.Run("ls", "-a", "--json"); out != "[]\n" || sessionFolders(d.Berth) != 0 {
		t.Errorf("the launch left %s and %d folders", out, sessionFolders(d.Berth))
	}
	d.free()
	d.Run(launch...)
	d.Run("wait", "job")
	if ran, _ := os.ReadFile(filepath.Join(d.Dir, "ran")); string(ran) != "ran\n" {
		t.Errorf("the program wrote %q; want it to have run once", ran)
	}
}

// bulky is a command that counts its starts. The commit of a start holds it three times, and the draft once.
// So a disk that gains room in small steps comes to have enough for the program, but not for that commit.
var bulky = []string{"sh", "-c", "echo ran >> ran; read x", strings.Repeat("x", 100<<10)}

// easeUntil fills the disk, and frees it in small steps until a launch is left unrecorded. Then it frees the rest.
func (d smallDisk) easeUntil(unrecorded func() bool) {
	d.t.Helper()
	d.Run("daemon", "start")
	d.Run("daemon", "restart") // which leaves no WAL to reuse
	if err := os.Truncate(filepath.Join(d.Home, "reserve"), 0); err != nil {
		d.t.Fatal(err)
	}
	for d.fill(); !unrecorded(); {
		if ballast, err := os.Stat(d.ballast); err != nil || os.Truncate(d.ballast, ballast.Size()-32<<10) != nil {
			d.t.Fatal("no launch was started and left unrecorded")
		}
	}
	d.free()
}

func aPinnedRunWaitsForItsStartToBeRecorded(t *testing.T, d smallDisk) {
	laptop := berthtest.New(t)
	// sshd does not run in this user namespace, so ssh runs its command itself.
	ssh := exec.Command("sh", "-c", `printf '#!/bin/sh\nfor last; do :; done\nexec sh -c "$last"\n' >ssh; chmod +x ssh`)
	if ssh.Dir = laptop.Work("bin"); ssh.Run() != nil {
		t.Fatal("cannot write the stand-in for ssh")
	}
	laptop.Env = append(laptop.Env, "PATH="+ssh.Dir+":"+os.Getenv("PATH"))
	laptop.Run(append([]string{"agent", "add", "far", "--node", "big", "--node-dir", d.Dir, "--"}, bulky...)...)
	connect := sync.OnceFunc(func() { laptop.Run("host", "add", "big", "ssh://127.0.0.1?berth="+d.Binary+"&home="+d.Home) })
	var run api.Run
	d.easeUntil(func() (unrecorded bool) {
		connect()
		laptop.Run("issue", "add", "a task", "--assign", "far")
		berthtest.Eventually(t, "the run to fail, or to wait", func() bool {
			log, _ := os.ReadFile(filepath.Join(laptop.Home, "daemon.log"))
			run, unrecorded = berthtest.JSON[[]api.Run](laptop, "runs", "ls")[0], strings.Contains(string(log), "cannot be recorded yet")
			if _, err := os.Stat(filepath.Join(d.Dir, "ran")); err == nil && run.Status == api.RunFailed {
				t.Fatalf("the run failed, though its program has started: %s", laptop.Run("runs", "show", run.ID))
			}
			return unrecorded || run.Status == api.RunFailed
		})
		return unrecorded
	})
	laptop.Run("runs", "wait", run.ID)
	if ran, _ := os.ReadFile(filepath.Join(d.Dir, "ran")); string(ran) != "ran\n" {
		t.Errorf("the program wrote %q; want it to have run once", ran)
	}
}

func aStartWithNoRoomIsNotRepeated(t *testing.T, d smallDisk) {
	launch := append([]string{"run", "-d", "--json", "--op", "one", "--name", "job", "--"}, bulky...)
	d.easeUntil(func() bool {
		_, stderr, status := d.Try(launch...)
		if status == 0 {
			t.Fatal("no launch was started and left unrecorded")
		}
		return strings.Contains(stderr, "cannot be recorded yet")
	})
	berthtest.Eventually(t, "the start to be recorded", func() bool { return strings.Contains(d.Run("events"), "session.started") })
	d.Run(launch...)
	d.Run("keys", "job", "Enter")
	d.Run("wait", "job")
	if ran, _ := os.ReadFile(filepath.Join(d.Dir, "ran")); string(ran) != "ran\n" {
		t.Errorf("the program wrote %q; want it to have run once", ran)
	}
}

func fullDiskLeavesAGap(t *testing.T, d smallDisk) {
	numbers := seqOutput(100000)
	d.Run("run", "-d", "--pipe", "--name", "job", "--", "sh", "-c", "read x; seq 100000; read x; echo after")
	d.fill()
	d.Run("type", "job", "--enter")
	berthtest.Eventually(t, "the program to go on", func() bool { return d.Show("job").OutputBytes == int64(len(numbers)) })
	d.free()
	d.Run("type", "job", "--enter")
	d.Run("wait", "job", "--for", "after", "--from", "0")

	stdout, stderr, status := d.Try("logs", "job")
	if want := fmt.Sprintf("offset 0 to %d was not stored", len(numbers)); status != 0 || stdout != "after\n" || !strings.Contains(stderr, want) {
		t.Errorf("logs exited %d with %.80q and %q; want the last line, and %q", status, stdout, stderr, want)
	}
}

func fullDiskPausesALosslessSession(t *testing.T, d smallDisk) {
	d.Run("run", "-d", "--pipe", "--lossless", "--name", "job", "--", "sh", "-c", "echo 1; read x; seq 2 100000; : > finished")
	d.Run("wait", "job", "--for", "1")
	reader, read := inBackground(t, d.Berth, "logs", "-f", "--ack", "job")
	d.fill()
	d.Run("type", "job", "--enter")
	berthtest.Eventually(t, "the log's last block to fill", func() bool { return len(read()) >= os.Getpagesize() })
	if _, err := os.Stat(filepath.Join(d.Dir, "finished")); err == nil || d.Show("job").OutputBytes != int64(os.Getpagesize()) {
		t.Error("the program was not held back")
	}
	d.free()
	if err := reader.Wait(); err != nil || read() != seqOutput(100000) {
		t.Errorf("logs: %v; its %d bytes are not the program's", err, len(read()))
	}
}

func sessionsEndOnAFullDisk(t *testing.T, d smallDisk) {
	d.Run("run", "-d", "--name", "exits", "--", "sh", "-c", "echo bye; read x; exit 3")
	d.Run("run", "-d", "--name", "stops", "--", "cat")
	d.Run("wait", "exits", "--for", "bye")
	d.fill()
	d.Run("keys", "exits", "Enter")
	if _, stderr, status := d.Try("wait", "exits"); status != 3 {
		t.Errorf("wait exited %d: %s", status, stderr)
	}
	d.Run("stop", "stops")
	check := func() {
		t.Helper()
		if exits, stops := d.Show("exits"), d.Show("stops"); exits.Status != api.Exited || stops.Status != api.Stopped {
			t.Errorf("the sessions are %s and %s", exits.Status, stops.Status)
		}
		if screen := d.Run("screen", "exits"); !strings.HasPrefix(screen, "bye\n") {
			t.Errorf("the screen is %q", screen)
		}
	}
	check()
	d.KillDaemon()
	d.fill()
	check()

	d.free()
	berthtest.Eventually(t, "both ends to be recorded", func() bool { return strings.Count(d.Run("events"), "session.ended") == 2 })
	check()
}

func anEndOnAFullDiskFreesItsName(t *testing.T, d smallDisk) {
	d.Run("run", "-d", "--name", "job", "--", "cat")
	d.fill()
	d.Run("stop", "job")
	d.free()
	d.Run("run", "-d", "--name", "job", "--", "cat")
}

// The session does nothing more that would bring them along.
func eventsWaitForRoom(t *testing.T, d smallDisk) {
	id := strings.TrimSpace(d.Run("run", "-d", "--trace", "--", "sh", "-c", "read x; sleep $((600+1))"))
	d.fill()
	d.Run("keys", id, "Enter")
	berthtest.Eventually(t, "the holder to note the process", func() bool {
		journal, _ := os.ReadFile(filepath.Join(d.Home, "sessions", id, "journal.0"))
		return strings.Contains(string(journal), `"601"`)
	})
	if strings.Contains(d.Run("events", "--json"), `"601"`) {
		t.Fatal("the disk had room for the event")
	}
	d.free()
	berthtest.Eventually(t, "its event", func() bool { return strings.Contains(d.Run("events", "--json"), `"601"`) })
}

// The way out that a full disk's error names must work on a full disk.
func removalOnAFullDisk(t *testing.T, d smallDisk) {
	for _, name := range []string{"a", "b", "c"} {
		d.Run("run", "--name", name, "--", "true")
	}
	d.Run("run", "-d", "--name", "live", "--", "cat")
	d.fill()
	d.Run("rm", "a")
	d.fill()
	d.Run("rm", "--force", "live")

	d.Run("daemon", "stop")
	d.fill()
	if out := d.Run("prune"); out != "b\nc\n" {
		t.Errorf("prune removed %q", out)
	}
	if out := d.Run("ls", "-a", "--json"); out != "[]\n" || sessionFolders(d.Berth) != 0 {
		t.Errorf("%s and %d folders are left", out, sessionFolders(d.Berth))
	}
}

// A session that is still writing takes any space that is freed.
func removalOfAFlood(t *testing.T, d smallDisk) {
	d.Run("run", "-d", "--pipe", "--name", "flood", "--", "yes")
	berthtest.Eventually(t, "the disk to fill", func() bool { return d.Show("flood").OutputBytes > 16<<20 })
	d.Run("daemon", "restart")
	d.Run("rm", "--force", "flood")
	d.Run("run", "--", "true")
}
