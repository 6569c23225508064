//go:build linux

package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/need"
)

// A cell is an installation with a sandbox around the folder work.
type cell struct {
	*berthtest.Berth
	t    *testing.T
	work string
}

func newCell(t *testing.T) cell {
	t.Helper()
	t.Parallel()
	b := berthtest.New(t)
	return cell{b, t, b.Work("work")}
}

func (c cell) create(flags ...string) {
	c.t.Helper()
	c.Run(append([]string{"sandbox", "create", "cell", "--dir", c.work}, flags...)...)
}

func (c cell) inside(script string) string {
	c.t.Helper()
	return strings.TrimSpace(c.Run("sandbox", "exec", "cell", "--", "sh", "-c", script))
}

func (c cell) outside(script string) string {
	c.t.Helper()
	cmd := exec.Command("sh", "-c", script)
	cmd.Env, cmd.Dir = c.Env, c.work
	out, err := cmd.CombinedOutput()
	if err != nil {
		c.t.Fatalf("outside, %s: %v: %s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

// cannot checks that each script fails inside, and succeeds outside.
func (c cell) cannot(scripts ...string) {
	c.t.Helper()
	for _, script := range scripts {
		if c.inside("if ("+script+") >/dev/null 2>&1; then echo did; fi") != "" {
			c.t.Errorf("the sandbox can %s", script)
		}
		c.outside(script)
	}
}

func TestSandboxHasNoPrivileges(t *testing.T) {
	c := newCell(t)
	c.Env = append(c.Env, "HOST_ONLY=1")
	c.create()
	for _, kind := range []string{"user", "mnt", "pid", "ipc", "uts", "net", "cgroup"} {
		if script := "readlink /proc/self/ns/" + kind; c.inside(script) == c.outside(script) {
			t.Errorf("it shares the %s namespace", kind)
		}
	}
	got := c.inside(`cat /proc/self/status /proc/1/task/*/status | grep -E '^(Cap|NoNewPrivs|Seccomp:)' | sort -u | tr -d '\t\n' | tr -s 0`)
	if want := "CapAmb:0CapBnd:0CapEff:0CapInh:0CapPrm:0NoNewPrivs:1Seccomp:2"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	c.inside(`set -ex; [ $(id -u) != 0 ]; [ "$(getent passwd $(id -u) | cut -d: -f6)" = "$HOME" ]; id -gn
		getent hosts localhost; getent hosts $(hostname); : >/dev/shm/a; cat </dev/null /dev/fd/0; [ $(ls /proc/self/fd | wc -l) = 4 ]
		[ $(cat /proc/sys/net/ipv4/ip_unprivileged_port_start) = 0 ]`)
	if got := c.inside(`for f in environ mem fd/3 exe root/; do ! ls -L /proc/1/$f >/dev/null 2>&1 || ! head -c0 /proc/1/$f 2>/dev/null || echo $f; done`); got != "" {
		t.Errorf("it can read the keeper's %s", got)
	}
	if got := c.inside(`awk '$4 ~ /^rw/ { print $2 } $4 !~ /nosuid/ { print "suid", $2 }' /proc/mounts | sort | xargs`); got != "/ /dev /dev/pts /proc "+c.work {
		t.Errorf("these are writable: %s", got)
	}
}

func TestSandboxCannotReachTheHost(t *testing.T) {
	c := newCell(t)
	need.Program(t, "curl")
	shown := c.Work("shown")
	c.outside(`mkdir ~/.ssh; echo key >~/.ssh/key; echo text >../shown/file; ln -s ~/.ssh/key link`)
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	abstract, err := net.Listen("unix", "@"+c.Dir)
	if err != nil {
		t.Fatal(err)
	}
	defer abstract.Close()
	go server.Config.Serve(abstract) //nolint:errcheck // it ends with its listener
	c.create("--mount", shown)

	c.inside("cat ../shown/file; echo made >made; echo stray >~/stray; echo stray >/tmp/stray")
	c.outside(`test -O made && test ! -e ~/stray`)
	c.cannot(
		"cat ~/.ssh/key", "cat link", "ls "+c.Home,
		"echo more >>../shown/file", "touch ../shown/new", "chmod 600 ../shown/file", "ln ../shown/file hard",
		fmt.Sprint("kill -0 ", os.Getpid()),
		"curl -s --noproxy '*' "+server.URL, "curl -s --noproxy '*' --abstract-unix-socket "+c.Dir+" http://localhost/",
	)
	// Nor does a namespace of its own make it the master of what it was shown.
	c.inside(`unshare -rm sh -c '! mount -o remount,rw,bind "$0" && ! umount "$0" && ! touch "$0/new2"' ` + shown + " 2>&1")
}

func TestSandboxWithTheHostsNetworkReachesIt(t *testing.T) {
	c := newCell(t)
	need.Program(t, "curl")
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	c.create("--net", "host")
	c.inside("curl -s " + server.URL)
}

func TestSandboxOfRootHasNoneOfItsRights(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("berth is not root")
	}
	c := newCell(t)
	theirs := c.Work("theirs")
	c.outside("chown 1234:1234 ../theirs")
	c.create("--mount", theirs+":rw")
	c.inside("cp /bin/true program; : >../theirs/file")
	if got := c.outside("stat -c %u:%g program ../theirs/file | xargs"); got != "0:0 1234:1234" {
		t.Errorf("new files belong to %s", got)
	}
	c.cannot("head -c0 /etc/shadow", "chmod u+s program", "chmod g+s program", "test -w /proc/sys/kernel/core_pattern")

	warden := *berthtest.JSON[api.Sandbox](c.Berth, "sandbox", "show", "cell").PID
	ids := strings.Fields(c.outside(fmt.Sprintf(`grep -E '^(Uid|Gid|Groups)' /proc/$(cat /proc/%d/task/*/children | xargs)/status`, warden)))
	if len(ids) != 11 || strings.Contains(" "+strings.Join(ids, " ")+" ", " 0 ") {
		t.Errorf("on the host the keeper has %s", ids)
	}
}

func TestSandboxSurvivesSignalsAndTheDaemon(t *testing.T) {
	c := newCell(t)
	c.create()
	c.inside(": >/dev/shm/mark; for s in $(seq 64); do kill -$s 1; done") // /dev/shm does not outlast a stop
	c.Try("sandbox", "exec", "cell", "--", "sh", "-c", "kill -KILL -1")
	c.KillDaemon()
	c.inside("test -e /dev/shm/mark")
}

func TestSandboxRunsBubblewrap(t *testing.T) {
	c := newCell(t)
	need.Program(t, "bwrap")
	c.create()
	if got := c.inside(`bwrap --unshare-all --ro-bind / / --proc /proc --dev /dev --tmpfs /tmp sh -c 'echo $$'`); got != "2" {
		t.Errorf("its shell has pid %s", got)
	}
}

func TestSandboxRunsChromiumWithItsOwnSandbox(t *testing.T) {
	c := newCell(t)
	need.Program(t, "chromium")
	c.create()
	// It exits at once if it can make no sandbox.
	got := c.inside(`chromium --headless --disable-gpu --dump-dom 'data:text/html,<script>document.write(6*7)</script>' 2>/dev/null`)
	if !strings.Contains(got, "42") {
		t.Errorf("the page is %s", got)
	}
}

func TestSandboxIsRefusedWhereNamespacesAreOff(t *testing.T) {
	for _, kind := range []string{"user", "net"} {
		t.Run(kind, func(t *testing.T) {
			c := newCell(t)
			// The setting belongs to this new user namespace, and leaves the machine's alone.
			setting := "max_" + kind + "_namespaces"
			cmd := exec.Command("sh", "-c", "echo 0 >/proc/sys/user/"+setting+" && exec setpriv --inh-caps -all --ambient-caps -all berth run --pipe --sandbox -- touch ran")
			cmd.Env, cmd.Dir = c.Env, c.work
			const capSysResource = 24
			cmd.SysProcAttr = &syscall.SysProcAttr{
				Cloneflags: syscall.CLONE_NEWUSER, AmbientCaps: []uintptr{capSysResource},
				UidMappings: []syscall.SysProcIDMap{{ContainerID: 1000, HostID: os.Geteuid(), Size: 1}},
				GidMappings: []syscall.SysProcIDMap{{ContainerID: 1000, HostID: os.Getegid(), Size: 1}},
			}
			out, err := cmd.CombinedOutput()
			if err == nil || !strings.Contains(string(out), "sysctl -w user."+setting) {
				t.Errorf("got %v: %s", err, out)
			}
			if _, err := os.Stat(filepath.Join(c.work, "ran")); err == nil {
				t.Error("the command ran")
			}
		})
	}
}
