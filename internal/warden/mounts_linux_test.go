package warden

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/internal/runner"
)

func TestSandboxRefusesASourceThatBecameALink(t *testing.T) {
	s := newTrial(t)
	granted := s.folder("work/granted")
	s.Mounts = append(s.Mounts, box.Mount{Source: granted, Target: granted}, box.Mount{Source: s.host + "/none", Target: "/none", Optional: true})
	s.start()
	s.stop()
	must(t, os.Remove(granted))
	must(t, os.Symlink(s.folder("private"), granted))
	if err := Start(t.Context(), s.Spec); err == nil || !strings.Contains(err.Error(), "symbolic link") {
		t.Errorf("got %v", err)
	}
	if PID(s.Dir) != 0 {
		t.Error("its warden is still there")
	}
}

func TestSandboxStartsWhateverItsLayerHolds(t *testing.T) {
	s := newTrial(t)
	outside := s.folder("outside")
	s.write("work/file", "mine")
	s.Mounts = append(s.Mounts, box.Mount{Source: s.folder("work"), Target: "/a/work"}, box.Mount{Source: s.folder("work"), Target: "/b/work"})
	s.Folders = []string{"/c/made", "/d/made"}
	s.write("box/layer/b", "a file in the way")
	for _, name := range []string{"a", "c", "dev", "proc", ".berth"} {
		must(t, os.Symlink(outside, filepath.Join(s.Dir.Layer(), name)))
	}
	must(t, os.Symlink("/proc/self/fd/4", filepath.Join(s.Dir.Layer(), "d")))
	must(t, os.Chmod(s.Dir.Layer(), 0))
	s.start()
	s.prints("cat /a/work/file /b/work/file /dev/null; test -x /.berth/bin/berth", "minemine")
	if entries, err := os.ReadDir(outside); err != nil || len(entries) > 0 {
		t.Errorf("the host's folder has %v, %v", entries, err)
	}
}

// The layer's link leads to one place before the folder is mounted, and through that folder to another after.
func TestSandboxCannotMoveACover(t *testing.T) {
	s := newTrial(t)
	s.write("work/.git/config", "the host's")
	s.write("cover/config", "its own")
	s.Mounts = append(s.Mounts,
		box.Mount{Source: s.folder("work"), Target: "/top/work", Writable: true},
		box.Mount{Source: s.folder("cover"), Target: "/top/work/.git", Writable: true})
	s.folder("box/layer/real/work/turn")
	s.folder("box/layer/decoy/work/turn")
	must(t, os.Symlink("/real/work/turn/../..", s.Dir.Layer()+"/top"))
	must(t, os.Symlink("/decoy/work/turn", s.host+"/work/turn"))
	s.start()
	s.prints("cat /real/work/.git/config", "its own")
}

func TestSandboxHidesFoldersOfASystemMount(t *testing.T) {
	s := newTrial(t)
	s.write("system/shown", "shown")
	s.write("system/home/key", "secret")
	s.write("system/home/tool/file", "tool")
	s.Mounts = append(s.Mounts,
		box.Mount{Source: s.folder("system"), Target: "/srv", System: true},
		box.Mount{Source: s.folder("system/home/tool"), Target: "/srv/home/tool"})
	s.Hide = []string{"/srv/home", "/srv/home/state", "/srv/missing"}
	s.start()
	s.prints("cat /srv/shown /srv/home/tool/file; ls /srv/home; echo kept >/srv/home/own", "showntoolstate\ntool")
	s.stop()
	s.start()
	s.prints("cat /srv/home/own", "kept")
}

func TestSandboxWritesOnlyItsOwnLayer(t *testing.T) {
	s := newTrial(t)
	s.write("upper/both", "upper")
	s.write("lower/both", "lower")
	kept := s.write("lower/dir/file", "old")
	s.write("lower/gone/file", "")
	s.Lower = []string{s.folder("upper"), s.folder("lower")}
	s.start()
	s.prints("cat /both; echo new >>/dir/file; rm -r /gone; mkdir /gone", "upper")
	s.stop()
	s.start()
	s.prints("cat /dir/file; ls /gone", "oldnew")
	if text, err := os.ReadFile(kept); err != nil || string(text) != "old" {
		t.Errorf("the lower file has %q, %v", text, err)
	}
}

func TestSandboxWithNoHostFilesRunsBerth(t *testing.T) {
	s := newTrial(t)
	s.Mounts, s.Empty = nil, true
	s.start()
	// Only a runner can say that.
	_, err := runner.Exec(t.Context(), s.Socket, s.command("true"))
	if err == nil || !strings.Contains(err.Error(), "/bin/sh") {
		t.Errorf("got %v", err)
	}
	entries, err := os.ReadDir(s.Dir.Layer())
	must(t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	if got := strings.Join(names, " "); got != ".berth dev proc tmp" {
		t.Errorf("its layer has %s", got)
	}
}

func TestSandboxOutlivesItsBinary(t *testing.T) {
	s := newTrial(t)
	must(t, exec.Command("install", "-m", "700", s.Binary, s.host+"/berth").Run())
	s.Binary = s.host + "/berth"
	s.start()
	must(t, os.Rename(s.write("next", "no program"), s.Binary))
	for range 3 { // past the spare runner
		s.prints("! chmod 777 /.berth/bin/berth 2>/dev/null && echo runs", "runs")
	}
}
