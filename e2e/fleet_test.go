package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/natstest"
	"github.com/berth/berth/internal/sshtest"
)

// laptopAndBig returns two nodes that see each other. Only big allows control.
func laptopAndBig(t *testing.T, servers int, others ...string) (f *natstest.Fleet, laptop, big *berthtest.Berth) {
	f = natstest.New(t, servers, append(others, "laptop", "big")...)
	laptop, big = berthtest.New(t), berthtest.New(t)
	f.Join(laptop, "laptop")
	f.Join(big, "big", "--allow-control")
	natstest.Await(t, laptop, "big", api.NodeOnline)
	natstest.Await(t, big, "laptop", api.NodeOnline)
	return f, laptop, big
}

// awaitListed waits until b lists NAME@NODE, and returns it.
func awaitListed(t *testing.T, b *berthtest.Berth, ref string) (s api.Session) {
	t.Helper()
	berthtest.Eventually(t, ref+" to be listed", func() bool {
		return slices.ContainsFunc(berthtest.JSON[[]api.Session](b, "ls", "--fleet"), func(listed api.Session) bool {
			s = listed
			return api.AtNode(s.Name, s.Node) == ref
		})
	})
	return s
}

func awaitConnected(t *testing.T, b *berthtest.Berth, want bool) (m api.Membership) {
	t.Helper()
	berthtest.Eventually(t, fmt.Sprint("connected to be ", want), func() bool {
		m = berthtest.JSON[api.Membership](b, "call", api.FleetStatus.Name)
		return m.Connected == want
	})
	return m
}

func TestFleetControlsOnlyANodeThatAllowsIt(t *testing.T) {
	t.Parallel()
	f, laptop, big := laptopAndBig(t, 1)
	laptop.Run("run", "-d", "--node", "big", "--name", "review", "--", "sh", "-c", `echo "$HOME,"; cat`)
	if s := awaitListed(t, laptop, "review@big"); s.ID != big.Show("review").ID || s.Command[0] != "sh" {
		t.Errorf("listed %+v", s)
	}
	laptop.Run("type", "review@big", "hello", "--enter")
	laptop.Run("wait", "review@big", "--for", "hello", "--from", "0")
	u := laptop.Terminal(berthtest.Window{Cols: 80, Rows: 24}, "attach", "review@big")
	u.Expect(big.Dir + ",")
	sshFails(t, laptop, 1, `on big: there is no session "nobody"`, "show", "nobody@big")
	changes := func() int { return strings.Count(big.Run("events"), api.EventNodeChanged) }
	before := changes()
	if sshFails(t, big, 2, "bad NATS URL", "fleet", "join", "big", "--node", "big"); changes() != before {
		t.Error("a bad URL closed the link")
	}
	big.Run("fleet", "join", f.URL("big")+","+f.URL("big"), "--node", "big", "--allow-control") // with the credential that it has
	u.Type("typed\r")
	u.Expect("typed")
	sshSays(t, laptop.Run("logs", "review@big"), "hello", "typed")
	laptop.Run("stop", "review@big")
	if u.Wait(); big.Show("review").Status == api.Running {
		t.Error("it was not stopped")
	}
	if out, _, status := laptop.Try("run", "--node", "big", "--", "sh", "-c", "seq 500000; exit 7"); out != numbersUpTo(500000) || status != 7 {
		t.Errorf("got %d bytes and status %d", len(out), status)
	}

	laptop.Run("run", "-d", "--name", "api", "--env", "PRIVATE=private", "--", "sh", "-c", "cat # private")
	awaitListed(t, big, "api@laptop")
	admin := natsAs(t, f, "")
	stored, err := admin.Request("$JS.API.DIRECT.GET.KV_berth_directory.$KV.berth_directory.laptop", nil, berthtest.Patience)
	if err != nil {
		t.Fatal(err)
	} else if text := strings.ToLower(string(stored.Data)); !strings.Contains(text, `"api"`) || strings.Contains(text, "private") || strings.Contains(text, laptop.Dir) {
		t.Errorf("the directory has %s", text)
	}
	for _, args := range [][]string{
		{"logs", "api@laptop"}, {"screen", "api@laptop"}, {"show", "api@laptop"}, {"type", "api@laptop", "x"}, {"stop", "api@laptop"},
		{"wait", "api@laptop"}, {"attach", "api@laptop"}, {"run", "-d", "--node", "laptop", "--", "true"},
	} {
		if _, stderr, status := big.Try(args...); status == 0 || !strings.Contains(stderr, "--allow-control") {
			t.Errorf("%q: status %d and %q", args, status, stderr)
		}
	}
	if all := berthtest.JSON[[]api.Session](laptop, "ls", "-a"); len(all) != 1 || all[0].Status != api.Running || all[0].OutputBytes != 0 {
		t.Errorf("the refused calls left %+v", all)
	}

	laptop.Run("show", "review@big")
	f.Join(big, "big") // takes control back from the open connection too
	berthtest.Eventually(t, "a refusal", func() bool {
		_, stderr, status := laptop.Try("show", "review@big")
		if status == 0 {
			t.Fatal("big still answers")
		}
		return strings.Contains(stderr, "--allow-control")
	})
}

func TestFleetSaysThatAHostHidesANode(t *testing.T) {
	t.Parallel()
	f := natstest.New(t, 1, "laptop", "big")
	laptop, big := berthtest.New(t), berthtest.New(t)
	laptop.Run("host", "add", "big", sshtest.Start(t).Reach(laptop, big))
	f.Join(laptop, "laptop")
	f.Join(big, "big")
	natstest.Await(t, big, "laptop", api.NodeOnline)
	big.Run("send", "owner@laptop", "patient")
	hint := func() bool { return strings.Contains(laptop.Run("fleet", "ls"), "berth host rm big") }
	berthtest.Eventually(t, "the hint", hint)
	laptop.Run("host", "rm", "big")
	if sshSays(t, laptop.Run("inbox", "--wait"), "patient"); hint() {
		t.Error("the hint has stayed")
	}
}

func numbersUpTo(last int) string {
	var b strings.Builder
	for i := range last {
		fmt.Fprintln(&b, i+1)
	}
	return b.String()
}

func TestFleetNameHasOneOwner(t *testing.T) {
	t.Parallel()
	f, laptop, big := laptopAndBig(t, 1)
	other := berthtest.New(t)
	join := func(node, creds string) []string {
		return []string{"fleet", "join", f.URL(node), "--node", node, "--creds", creds}
	}
	sshFails(t, other, 1, "another machine is node big", join("big", f.Creds("big"))...)
	sshFails(t, other, 2, `credential of node "big"`, join("small", f.Creds("big"))...)
	sshFails(t, other, 2, "administrator", join("small", filepath.Join(f.Dir, "admin.creds"))...)
	sshFails(t, other, 2, "not a credential", join("small", os.DevNull)...)
	sshFails(t, other, 2, "cannot have a '.'", join("a.b", f.Creds("big"))...)
	sshFails(t, other, 1, "--creds", "fleet", "join", f.URL("big"), "--node", "big")
	sshFails(t, other, 2, "bad NATS URL", "fleet", "join", "big", "--node", "big")
	sshFails(t, other, 1, "in no fleet", "fleet", "leave")
	sshFails(t, laptop, 1, "leave first", join("big", f.Creds("big"))...)

	big.Run("daemon", "stop")
	natstest.Await(t, laptop, "big", api.NodeOffline)
	sshFails(t, other, 1, "--replace", join("big", f.Creds("big"))...)
	awaitConnected(t, big, true)
	f.Join(other, "big", "--replace")
	sshSays(t, awaitConnected(t, big, false).Reason, "another machine is node big")
	big.Run("fleet", "leave")
	other.Run("run", "-d", "--name", "new", "--", "cat")
	awaitListed(t, laptop, "new@big")

	other.Run("fleet", "leave")
	natstest.Await(t, laptop, "big", api.NodeRemoved)
	natstest.Await(t, other, "laptop", api.NodeRemoved)
	f.Join(big, "big")

	f.Change("--node", "small", "--remove", "big")
	natstest.Await(t, laptop, "big", api.NodeRemoved)
	sshFails(t, big, 1, "do not accept", "fleet", "join", f.URL("big"), "--node", "big")
	f.Join(other, "small")
	natstest.Await(t, laptop, "small", api.NodeOnline)
	sshSays(t, laptop.Run("fleet", "ls"), "laptop", "this machine", "small")
	sshFails(t, laptop, 1, "--allow-control", "show", "new@small")
}

func TestFleetNodesWorkWhileNATSIsAway(t *testing.T) {
	t.Parallel()
	f, laptop, big := laptopAndBig(t, 1)
	big.Run("run", "-d", "--name", "review", "--", "cat")
	awaitListed(t, laptop, "review@big")
	laptop.Run("send", "owner@big", "first")
	sshSays(t, big.Run("inbox", "--wait"), "first")

	f.Cut("big")
	sshSays(t, natstest.Await(t, laptop, "big", api.NodeOffline).Reason, "silent")
	if !awaitListed(t, laptop, "review@big").Offline {
		t.Error("its session is not marked as offline")
	}
	sshFails(t, laptop, 1, "does not answer", "logs", "review@big")

	// Mail waits in the sender's stream, so the two need never be there at once.
	admin := natsAs(t, f, "")
	waiting := func() bool {
		m, err := admin.Request("$JS.API.DIRECT.GET.berth_mail_laptop.berth.mail.laptop.big.*", nil, berthtest.Patience)
		return err == nil && strings.Contains(string(m.Data), "second")
	}
	laptop.Run("send", "owner@big", "second")
	berthtest.Eventually(t, "the mail to be in the stream", waiting)
	admin.Close()
	f.Kill(0)
	laptop.KillDaemon()
	laptop.Run("run", "-d", "--name", "alone", "--", "cat")
	sshSays(t, laptop.Run("fleet", "ls"), "cannot reach NATS")
	if !awaitListed(t, laptop, "review@big").Offline {
		t.Error("a new daemon does not have it as offline")
	}
	big.Run("run", "-d", "--name", "meanwhile", "--", "cat")

	f.Cut("laptop")
	f.Start(0)
	f.Restore("big")
	berthtest.Eventually(t, "the mail to arrive", func() bool { return strings.Contains(big.Run("inbox"), "second") })
	f.Restore("laptop")
	awaitListed(t, big, "alone@laptop")
	awaitListed(t, laptop, "meanwhile@big")
	natstest.Await(t, laptop, "big", api.NodeOnline)
	laptop.Run("stop", "review@big")

	admin = natsAs(t, f, "")
	laptop.Run("send", "owner@big", "third")
	berthtest.Eventually(t, "the stream to be emptied", func() bool {
		m, err := admin.Request("$JS.API.STREAM.INFO.berth_mail_laptop", nil, berthtest.Patience)
		return err == nil && strings.Contains(string(m.Data), `"messages":0,`)
	})
}

func TestFleetStreamsOutliveEachOfThreeServers(t *testing.T) {
	t.Parallel()
	f, laptop, big := laptopAndBig(t, 3)
	big.Run("run", "-d", "--name", "review", "--", "sh", "-c", "stty -echo; echo ready; exec cat")
	u := laptop.Terminal(berthtest.Window{Cols: 80, Rows: 24}, "attach", "review@big")
	u.Expect("ready")
	want := "ready\r\n"
	for i := range 3 {
		f.Kill(i)
		u.Type(fmt.Sprint("without ", i, "\r"))
		u.Expect(fmt.Sprint("without ", i))
		want += fmt.Sprint("without ", i, "\r\n")
		f.Start(i)
	}
	f.Cut("big")
	u.Type("cut off\r")
	f.Restore("big")
	u.Expect("cut off")
	if got := big.Run("logs", "review"); got != want+"cut off\r\n" {
		t.Errorf("the program got %q", got)
	}
}
