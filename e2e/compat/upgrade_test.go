package compat

import (
	"fmt"
	"strings"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
)

// A trial is something that is begun under one release. It returns what must hold under the next.
type trial struct {
	begin func(user) (finish func())
	whole bool // it needs sandboxes or the board
}

var trials = []trial{
	{terminalTrial, false},
	{pipesTrial, false},
	{mailTrial, false},
	{agentTrial, false},
	{sandboxTrial, true},
	{copiesTrial, true},
	{boardTrial, true},
}

// TestUpgrade replaces each release with today's binary while its work is under way.
func TestUpgrade(t *testing.T) {
	t.Parallel()
	for _, r := range releases {
		t.Run(r.String(), func(t *testing.T) {
			t.Parallel()
			u := user{t, newUser(t, r.binary(t))}
			finish := u.begin(r)
			old, events := u.daemon(), u.Run("events", "--json")
			running := berthtest.JSON[[]api.Session](u.Berth, "ls")

			install(t, u.Berth, berthtest.Binary(t))
			for _, was := range running { // the first command replaces the daemon
				if now := u.Show(was.ID); now.Status != was.Status || *now.PID != *was.PID || *now.HolderPID != *was.HolderPID {
					t.Errorf("%s is now %+v, and was %+v", was.Name, now, was)
				}
			}
			now := u.daemon()
			if *now.PID == *old.PID || u.Run("--version") != "berth "+*now.Version+"\n" {
				t.Fatalf("the daemon is still %d, of version %s", *now.PID, *now.Version)
			}
			if diff := differs(events, strings.Join(lines(u.Run("events", "--json"))[:len(lines(events))], "\n")); diff != "" {
				t.Errorf("the events from before have changed: %s", diff)
			}
			finish()
		})
	}
}

// TestOldClient uses each release's commands on today's daemon, holders and keepers.
func TestOldClient(t *testing.T) {
	t.Parallel()
	for _, r := range releases {
		t.Run(r.String(), func(t *testing.T) {
			t.Parallel()
			old := r.binary(t)
			b := newUser(t, berthtest.Binary(t))
			b.Run("daemon", "restart")
			outdated := *b
			outdated.Binary = old
			u := user{t, &outdated}
			before := u.daemon()
			u.begin(r)()
			if now := u.daemon(); *now.PID != *before.PID {
				t.Errorf("an older client replaced the daemon with version %s", *now.Version)
			}
		})
	}
}

type user struct {
	*testing.T
	*berthtest.Berth
}

func (u user) Run(args ...string) string {
	u.Helper()
	return u.Berth.Run(args...)
}

// begin begins the trials that a release can, and returns a function that finishes them.
func (u user) begin(r release) func() {
	var rest []func()
	for _, trial := range trials {
		if r.whole || !trial.whole {
			rest = append(rest, trial.begin(u))
		}
	}
	return func() {
		for _, finish := range rest {
			finish()
		}
	}
}

func (u user) daemon() api.Daemon { return berthtest.JSON[api.Daemon](u.Berth, "daemon", "status") }

func (u user) prints(want string, args ...string) {
	u.Helper()
	if got := u.Run(args...); got != want {
		u.Errorf("berth %q printed %q, want %q", args, got, want)
	}
}

// obey is a program that runs each line of its input.
const obey = `while read -r line; do eval "$line"; done`

// tell has a session that runs obey carry out a script, and returns what that printed.
func (u user) tell(session, script string) string {
	u.Helper()
	from := fmt.Sprint(u.Show(session).OutputBytes)
	u.Run("type", session, "{ "+script+"; } 2>&1; echo status=$?.", "--enter")
	u.Run("wait", session, "--for", `status=\d+\.\r?\n`, "--from", from)
	out, ok := strings.CutSuffix(strings.ReplaceAll(u.Run("logs", session, "--from", from), "\r", ""), "status=0.\n")
	if !ok {
		u.Fatalf("%s in %s: %s", script, session, out)
	}
	return out
}

func (u user) says(want, session, script string) {
	u.Helper()
	if got := u.tell(session, script); !strings.HasSuffix(got, want) {
		u.Errorf("%s in %s printed %q, want %q", script, session, got, want)
	}
}

// restarts stops and restarts a session that runs obey.
func (u user) restarts(session string) {
	u.Helper()
	was, log := u.Show(session), u.Run("logs", session)
	u.Run("stop", session)
	if s := u.Show(session); s.Status != api.Stopped {
		u.Errorf("%s is %s after stop", session, s.Status)
	}
	u.Run("restart", session)
	u.says("42\n", session, "echo $((6*7))")
	if now := u.Show(session); now.ID != was.ID || now.Run != was.Run+1 || !strings.HasPrefix(u.Run("logs", session), log) {
		u.Errorf("the restart of %s gave %+v, with the log %q after %q", session, now, u.Run("logs", session), log)
	}
}
