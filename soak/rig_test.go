//go:build linux

package soak

// The installation under test, and the ledger of what it has acknowledged.

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/holder"
	"github.com/berth/berth/internal/home"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

const (
	sessionCount = 50
	// The first sessions read mail. Holders are killed among those from firstVictim to lastVictim.
	readerCount, firstVictim, lastVictim = 12, 5, 20
	retryPause                           = 300 * time.Millisecond
)

// agents are the board's. Each has a project of its name: a git repository for one, and a sandbox for the other.
var agents = []string{"plain", "boxed"}

// A session is one of the printers.
type session struct {
	name, id, dir string
	stream        stream
	tty, lossless bool
	killing       sync.Mutex // held from its holder's death to its restart

	// These are guarded by the rig's mu.
	run, holder int
	losses      int
	restartedAt time.Time
	full        []api.Span // the output that may have met a full disk
}

// A letter is a message whose send was acknowledged.
type letter struct {
	id, text string
	sender   int
	to       *session
	sentAt   time.Time
}

// A task is an issue that was acknowledged, and its run.
type task struct {
	agent, issue string
	run          api.Run
	metFullDisk  bool
}

// A reading is what one logs -f printed.
type reading struct {
	of   *session
	from int64
	size int
	sum  [32]byte
}

type rig struct {
	*berthtest.Berth
	t        *testing.T
	home     home.Home
	client   *client.Client
	sessions []*session
	baseline census
	filling  sync.Mutex

	mu       sync.Mutex
	counts   map[string]int
	diskTurn int // odd while the disk is full
	letters  []letter
	tasks    []task
	readings []reading
	followed []api.Event // by events -f
}

func newRig(t *testing.T) *rig {
	r := &rig{Berth: berthtest.New(t), t: t, counts: map[string]int{}}
	r.SetHome(filepath.Join(os.Getenv(diskVariable), "state"))
	r.home = home.Home{Dir: r.Home}
	must(t, r.home.Create())
	must(t, os.Symlink(filepath.Join(r.Dir, "daemon.log"), r.home.Log())) // a full disk must not hide a crash
	for _, variable := range r.Env {                                      // for the daemons that the client starts
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	r.client = client.New(&client.Options{Home: r.Home, Binary: r.Binary})
	t.Cleanup(func() { r.client.Close() })

	self, err := os.ReadFile("/proc/self/exe")
	must(t, err)
	program := filepath.Join(r.Work("bin"), "printer")
	must(t, os.WriteFile(program, self, 0o755))
	r.installPlugin(program)
	for i := range sessionCount {
		r.start(i, program)
	}
	r.hire()
	return r
}

func (r *rig) installPlugin(program string) {
	dir := r.Work("package")
	must(r.t, os.Link(program, filepath.Join(dir, "worker")))
	for name, content := range map[string]plugin.Object{
		"package.json": {"name": "soak", "version": "1.0.0", "paperclipPlugin": plugin.Object{"manifest": "manifest.json", "worker": "worker"}},
		"manifest.json": {
			"id": "soak", "apiVersion": 1, "version": "1.0.0", "displayName": "Soak", "description": r.Work("plugin"), "author": "berth",
			"categories": []string{"automation"}, "capabilities": []string{"events.subscribe", "local.folders"},
			"entrypoints":  plugin.Object{"worker": "worker"},
			"localFolders": []plugin.LocalFolder{{FolderKey: "ledger", DisplayName: "Ledger", Access: "readWrite"}},
		},
	} {
		must(r.t, os.WriteFile(filepath.Join(dir, name), plugin.JSON(content), 0o644))
	}
	r.Run("plugin", "install", dir, "--yes")
	r.Run("plugin", "folder", "soak", "ledger", r.Work("plugin"))
}

func (r *rig) start(i int, program string) {
	s := &session{name: fmt.Sprintf("s%02d", i), stream: stream(*seed*sessionCount + uint64(i)), tty: i%2 == 0, lossless: i%6 == 1}
	s.dir = r.Work(s.name)
	must(r.t, os.WriteFile(filepath.Join(s.dir, printedFile), nil, 0o644))
	started := berthtest.JSON[api.Session](r.Berth, "run", "-d", "--name", s.name, "--cwd", s.dir,
		fmt.Sprint("--pipe=", !s.tty), fmt.Sprint("--lossless=", s.lossless), fmt.Sprint("--sandbox=", i%5 == 0),
		"--", program, fmt.Sprint(s.stream), fmt.Sprint(i < readerCount))
	s.id, s.run, s.holder = started.ID, started.Run, *started.HolderPID
	r.sessions = append(r.sessions, s)
}

func (r *rig) hire() {
	git := exec.Command("sh", "-ec", "git init -q; git -c user.name=Ada -c user.email=ada@example.com commit -q --allow-empty -m first")
	git.Dir = r.Work("plain")
	must(r.t, git.Run())
	for _, name := range agents {
		r.Run("project", "add", name, "--dir", r.Work(name))
		r.Run("agent", "add", name, fmt.Sprint("--sandbox=", name == "boxed"), "--", "sh", "-c", agentScript, "agent", r.Work(name))
	}
}

func (r *rig) locked(do func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	do()
}

func (r *rig) add(what string, n int) { r.locked(func() { r.counts[what] += n }) }

func (r *rig) count(what string) (n int) {
	r.locked(func() { n = r.counts[what] })
	return n
}

func (r *rig) summarize() {
	for _, what := range slices.Sorted(maps.Keys(r.counts)) {
		r.t.Logf("%9d %s", r.counts[what], what)
	}
}

// await waits until missing returns "".
func (r *rig) await(every time.Duration, missing func() string) {
	r.t.Helper()
	for start := time.Now(); ; time.Sleep(every) {
		what := missing()
		if what == "" {
			return
		} else if time.Since(start) > berthtest.Patience {
			r.t.Fatalf("gave up waiting for %s\nThe processes are %.60v", what, processes())
		}
	}
}

func unless(ok bool, what ...any) string {
	if ok {
		return ""
	}
	return fmt.Sprint(what...)
}

const refusedAsFull = "calls refused with " + api.CodeStorageFull

// refusal counts an error that the faults explain, and fails on any other.
func (r *rig) refusal(call any, code, message string) string {
	r.t.Helper()
	if code != api.CodeStorageFull && code != api.CodeUnavailable {
		r.t.Fatalf("%v failed with %s: %s", call, code, message)
	}
	r.add("calls refused with "+code, 1)
	return fmt.Sprintf("%v, which says: %s", call, message)
}

// do calls a method until it works.
func do[P, R any](r *rig, method api.Method[P, R], params P) (result R) {
	r.t.Helper()
	r.await(retryPause, func() string {
		ctx, cancel := context.WithTimeout(context.Background(), berthtest.Patience)
		defer cancel()
		var err error
		if result, err = client.Do(ctx, r.client, method, params); err != nil {
			return r.refusal(method.Name, wire.CodeOf(err), err.Error())
		}
		return ""
	})
	return result
}

// attempt runs a command, and decodes what it prints into result, if any. It returns why that did not work, or "".
func (r *rig) attempt(result any, args ...string) string {
	r.t.Helper()
	stdout, stderr, status := r.Try(append(args, "--json")...)
	if status < 0 {
		return fmt.Sprintf("%.40q, which was killed", args)
	} else if status > 0 {
		var failure struct{ Error struct{ Code string } }
		_ = json.Unmarshal([]byte(stderr), &failure) // no code is no excuse
		return r.refusal(fmt.Sprintf("%.40q", args), failure.Error.Code, stderr)
	} else if result != nil {
		must(r.t, json.Unmarshal([]byte(stdout), result))
	}
	return ""
}

// insist repeats a command, which has an operation id, until it is acknowledged.
func (r *rig) insist(result any, args ...string) {
	r.t.Helper()
	r.await(retryPause, func() string { return r.attempt(result, args...) })
}

// daemon returns the daemon's pid, or 0.
func (r *rig) daemon() int {
	pid, err := r.home.DaemonPID()
	must(r.t, err)
	return pid
}

// logEnd returns where a session's log ends on disk.
func (r *rig) logEnd(s *session) int64 {
	extent, err := holder.Dir(r.home.Session(s.id)).Extent(holder.StreamOf(false))
	must(r.t, err)
	return extent.End
}

func (r *rig) printed(s *session) int64 {
	info, err := os.Stat(filepath.Join(s.dir, printedFile))
	must(r.t, err)
	return info.Size()
}

// workers returns the lines that each of the plugin's workers has written, oldest first.
func (r *rig) workers() (all [][]string) {
	paths, _ := filepath.Glob(filepath.Join(r.Work("plugin"), "*"))
	for _, path := range paths {
		all = append(all, slices.Collect(strings.Lines(string(r.read(path)))))
	}
	return all
}

// read returns a file of the ledger, which is empty if nobody has written it.
func (r *rig) read(path ...string) []byte {
	text, err := os.ReadFile(filepath.Join(path...))
	if !os.IsNotExist(err) {
		must(r.t, err)
	}
	return text
}
