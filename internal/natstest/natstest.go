// Package natstest runs a fleet's real NATS servers on loopback, from what berth fleet init writes.
package natstest

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/natslink"
)

// Program returns the nats-server that tools/go.mod pins, which it builds if need be.
var Program = sync.OnceValues(func() (string, error) {
	_, dir, _ := strings.Cut(output("go", "list", "-m", "-f", "={{.Dir}}", "github.com/berth/berth"), "=")
	if out, err := exec.Command("make", "-s", "-C", dir, "bin/nats-server").CombinedOutput(); err != nil {
		return "", fmt.Errorf("make bin/nats-server: %w\n%s", err, out)
	}
	return filepath.Join(dir, "bin", "nats-server"), nil
})

func output(name string, args ...string) string {
	out, _ := exec.Command(name, args...).Output() // what uses it fails
	return strings.TrimSpace(string(out))
}

// A Fleet is running servers. Each node reaches them through gates of its own, which can be shut.
type Fleet struct {
	// Dir is what berth fleet init wrote.
	Dir string
	// Addresses are the servers' own, as HOST:PORT.
	Addresses []string

	berth   string
	servers []*exec.Cmd
	gates   map[string][]*gate
	must    func(error)
}

// New starts one server or three, with a credential and streams for each node, until the test ends.
// Call it before berthtest.New, so that the daemons stop first.
func New(t testing.TB, servers int, nodes ...string) *Fleet {
	t.Helper()
	f := &Fleet{Dir: filepath.Join(t.TempDir(), "fleet")}
	t.Cleanup(func() {
		f.Close()
		for i := range f.servers {
			if log, _ := os.ReadFile(f.logPath(i)); t.Failed() {
				t.Logf("the end of server %d's log:\n%s", i, log[max(0, len(log)-4000):])
			}
		}
	})
	f.Launch(berthtest.Binary(t), servers, nodes, func(err error) {
		if t.Helper(); err != nil {
			t.Fatal(err)
		}
	})
	return f
}

// Launch is New outside a test, for a Fleet with only its Dir. must gets every outcome, and does not return from an error.
func (f *Fleet) Launch(berth string, servers int, nodes []string, must func(error)) {
	f.berth, f.must, f.servers, f.gates = berth, must, make([]*exec.Cmd, servers), map[string][]*gate{}
	args := []string{"init", f.Dir, "--node", strings.Join(nodes, ",")}
	for i := range servers {
		f.Addresses = append(f.Addresses, freeAddress())
		args = append(args, "--server", f.Addresses[i])
	}
	f.run(args...)
	for i := range servers {
		f.Start(i)
	}
	f.Setup()
}

var taken sync.Map

// freeAddress picks below the ports that the system hands out, so that it is still free after a restart.
func freeAddress() string {
	free := func(port int) bool {
		_, used := taken.LoadOrStore(port, true)
		l, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
		return err == nil && l.Close() == nil && !used
	}
	for {
		if port := 12000 + rand.IntN(18000); free(port) && free(port+natslink.RouteOffset) {
			return fmt.Sprint("127.0.0.1:", port)
		}
	}
}

func (f *Fleet) run(args ...string) {
	cmd := exec.Command(f.berth, append([]string{"fleet"}, args...)...)
	cmd.Env = []string{"HOME=" + filepath.Dir(f.Dir)}
	if out, err := cmd.CombinedOutput(); err != nil {
		f.must(fmt.Errorf("berth fleet %s: %w: %s", args[0], err, out))
	}
}

// Setup runs berth fleet setup.
func (f *Fleet) Setup() { f.run("setup", f.Dir) }

// Change runs berth fleet init with more flags, restarts the servers, and sets them up.
func (f *Fleet) Change(flags ...string) {
	f.run(append([]string{"init", f.Dir}, flags...)...)
	for i := range f.servers {
		f.Kill(i)
		f.Start(i)
	}
	f.Setup()
}

func (f *Fleet) logPath(i int) string { return filepath.Join(f.Dir, natslink.ServerDir(i), "log") }

// Start starts server i, counted from 0, with whatever it had stored. It does not wait for it.
func (f *Fleet) Start(i int) {
	program, err := Program()
	f.must(err)
	cmd := exec.Command(program, "-c", "nats.conf")
	log, err := os.OpenFile(f.logPath(i), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	f.must(err)
	defer log.Close()
	cmd.Dir, cmd.Stderr = filepath.Dir(f.logPath(i)), log
	f.must(cmd.Start())
	f.servers[i] = cmd
}

// PID returns the process of server i, for the benchmarks.
func (f *Fleet) PID(i int) int { return f.servers[i].Process.Pid }

// Kill ends server i with SIGKILL, if it runs.
func (f *Fleet) Kill(i int) {
	if cmd := f.servers[i]; cmd != nil {
		_ = errors.Join(cmd.Process.Kill(), cmd.Wait()) // that is how it ends
		f.servers[i] = nil
	}
}

// Close ends the servers and the gates.
func (f *Fleet) Close() {
	for i := range f.servers {
		f.Kill(i)
	}
	for _, gates := range f.gates {
		for _, g := range gates {
			g.close()
		}
	}
}

// URL returns what node joins.
func (f *Fleet) URL(node string) string {
	var urls []string
	for i, address := range f.Addresses {
		if len(f.gates[node]) == i {
			g, err := newGate(address)
			f.must(err)
			f.gates[node] = append(f.gates[node], g)
		}
		urls = append(urls, "tls://"+f.gates[node][i].Addr().String())
	}
	return strings.Join(urls, ",")
}

// Creds returns the path of a node's credential.
func (f *Fleet) Creds(node string) string { return filepath.Join(f.Dir, natslink.CredentialFile(node)) }

// Join makes b the node of that name. Flags are those of berth fleet join.
func (f *Fleet) Join(b *berthtest.Berth, node string, flags ...string) {
	b.Run(append([]string{"fleet", "join", f.URL(node), "--node", node, "--creds", f.Creds(node)}, flags...)...)
}

// Cut breaks a node's connections, and refuses new ones until Restore.
func (f *Fleet) Cut(node string) { f.shut(node, true) }

// Restore lets a node connect again.
func (f *Fleet) Restore(node string) { f.shut(node, false) }

func (f *Fleet) shut(node string, shut bool) {
	for _, g := range f.gates[node] {
		g.set(shut)
	}
}

// Await waits until b has a node in a state, and returns it. One that it does not know is removed.
func Await(t testing.TB, b *berthtest.Berth, node, state string) (found api.Node) {
	t.Helper()
	berthtest.Eventually(t, "node "+node+" to be "+state, func() bool {
		found = api.Node{}
		for _, n := range berthtest.JSON[api.Nodes](b, "call", api.NodeList.Name).Nodes {
			if n.Name == node {
				found = n
			}
		}
		return cmp.Or(found.State, api.NodeRemoved) == state
	})
	return found
}
