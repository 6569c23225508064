package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
)

// A puppet is a session that runs the commands that a test leaves in its folder.
type puppet struct {
	b   *berthtest.Berth
	t   *testing.T
	dir string
	n   int
}

// puppetLoop obeys only in a folder that has the file "obey", so a session that is created elsewhere just waits.
const puppetLoop = `[ -e obey ] || { pwd >started; exec sleep 600; }; n=1
while :; do if [ -e $n.sh ]; then sh $n.sh >$n.out 2>&1; echo $? >$n.tmp; mv $n.tmp $n.status; n=$((n+1)); else sleep 0.01; fi; done`

func newPuppet(t *testing.T, b *berthtest.Berth, name string, options ...string) *puppet {
	t.Helper()
	p := &puppet{b: b, t: t, dir: filepath.Join(b.Dir, name)}
	putFile(t, filepath.Join(p.dir, "obey"), "")
	b.Run(slices.Concat([]string{"run", "-d", "--name", name, "--cwd", p.dir}, options, []string{"--", "sh", "-c", puppetLoop})...)
	return p
}

func putFile(t *testing.T, path, text string) {
	t.Helper()
	for _, err := range []error{os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path+".new", []byte(text), 0o644), os.Rename(path+".new", path)} {
		if err != nil {
			t.Fatal(err)
		}
	}
}

func (p *puppet) try(script string) (out string, ok bool) {
	p.t.Helper()
	p.n++
	base := filepath.Join(p.dir, fmt.Sprint(p.n))
	putFile(p.t, base+".sh", script)
	var status []byte
	berthtest.Eventually(p.t, script, func() bool {
		status, _ = os.ReadFile(base + ".status")
		return status != nil
	})
	text, _ := os.ReadFile(base + ".out")
	return strings.TrimSpace(string(text)), string(status) == "0\n"
}

func (p *puppet) does(script string) string {
	p.t.Helper()
	out, ok := p.try(script)
	if !ok {
		p.t.Fatalf("%s failed: %s", script, out)
	}
	return out
}

func (p *puppet) cannot(script, why string) string {
	p.t.Helper()
	out, ok := p.try(script)
	if ok || !strings.Contains(out, why) {
		p.t.Fatalf("%s should have failed with %q, and printed: %s", script, why, out)
	}
	return out
}

func (p *puppet) sees() (names []string) {
	p.t.Helper()
	var sessions []api.Session
	if err := json.Unmarshal([]byte(p.does("berth ls -a --json")), &sessions); err != nil {
		p.t.Fatal(err)
	}
	for _, s := range sessions {
		names = append(names, s.Name)
	}
	return names
}

func TestSandboxScopeIsClosedToAllOtherMethods(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	free, in := newPuppet(t, b, "free"), newPuppet(t, b, "in", "--sandbox", "--mail-to", "free")
	open := strings.Fields(`mail.send mail.reply mail.inbox mail.ack mail.await mail.show mail.list mail.control mail.directory mail.create
		agent.fetch agent.report agent.hook agent.hookDone agent.prompt agent.wait agent.history session.list session.show plugin.tools plugin.tool`)
	// These go on to refuse a session that is no run's.
	open = append(open, strings.Fields(`issue.add issue.list issue.show issue.edit issue.wake issue.relations issue.block issue.comment issue.comments
		issue.ask issue.overview issue.subtree approval.add approval.list approval.show approval.cancel
		interaction.add interaction.list interaction.show interaction.cancel attachment.add attachment.list attachment.read attachment.remove
		document.put document.list document.show document.revisions document.remove`)...)

	// A parameter that no method has is refused by those that are reached, so none of them acts.
	var script string
	for _, m := range api.Methods() {
		script += fmt.Sprintf("berth call --json %s '{\"unheardOf\":1}'\n", m.Name)
	}
	out, _ := in.try(script)
	lines := strings.Split(out, "\n")
	if len(lines) != len(api.Methods()) {
		t.Fatalf("the calls printed:\n%s", out)
	}
	for i, m := range api.Methods() {
		want := `"code":"forbidden"`
		if slices.Contains(open, m.Name) {
			want = `"code":"invalid_argument"`
		}
		if !strings.Contains(lines[i], want) {
			t.Errorf("%s: %s", m.Name, lines[i])
		}
	}

	for _, script := range []string{"berth type free x", "berth screen free", "berth events", "berth run -d -- true", "berth sandbox ls", "berth daemon status", "berth issue ls"} {
		free.does(script)
		in.cannot(script, "sandbox")
	}
	in.cannot("berth stop free", "only mail and its own status")
	in.cannot("berth prompt free hello", "neither prompt nor wait")
	in.cannot("berth daemon run", "inside a sandbox")
	if _, stderr, status := b.Try("sandbox", "exec", "in", "--", "berth", "ls"); status != 1 || !strings.Contains(stderr, "no connection") {
		t.Errorf("berth in an exec exited %d: %s", status, stderr)
	}
}

func TestSandboxMailFollowsItsGrant(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	free, friend := newPuppet(t, b, "free"), newPuppet(t, b, "friend")
	in := newPuppet(t, b, "in", "--sandbox", "--mail-to", "friend", "--mail-to", "later")
	b.Run("run", "-d", "--name", "mate", "--in", "in", "--", "sleep", "600")

	in.does("berth send owner,mate,friend hello && berth history friend && berth show $BERTH_SESSION")
	friend.does("berth send free hello && berth history free")
	for _, script := range []string{"berth send free x", "berth send friend,free x", "berth show free", "berth history free", "berth mail ls --session free"} {
		there, missing := in.cannot(script, "--mail-to"), in.cannot(strings.ReplaceAll(script, "free", "gone"), "--mail-to")
		if there != strings.ReplaceAll(missing, "gone", "free") {
			t.Errorf("%s tells that the session exists: %s", script, there)
		}
	}
	if got := in.sees(); !slices.Equal(got, []string{"friend", "in", "mate"}) {
		t.Errorf("it sees %q", got)
	}
	b.Run("project", "add", "private", "--dir", free.dir)
	seen := in.does(`berth show friend --json; berth mail ls --json; berth call mail.directory; berth call mail.directory '{"scope":"workspaces"}'`)
	if strings.Contains(seen, "free") || strings.Contains(seen, friend.dir) || strings.Contains(seen, "obey") {
		t.Errorf("it is told of what is outside:\n%s", seen)
	}

	// Others' messages and chains do not exist for it.
	other := free.does("berth send friend --request private")
	for _, script := range []string{"berth reply %s x", "berth send owner x --parent %s", "berth mail cancel %s", "berth mail close %s", "berth mail ls --chain %s"} {
		if out := in.cannot(fmt.Sprintf(script, other[:8]), "there is no"); strings.Contains(out, other) {
			t.Errorf("%s: %s", script, out)
		}
	}

	// A request lets it answer, once.
	request := free.does("berth send in --request question")
	b.KillDaemon()
	in.does("berth inbox")
	in.cannot("berth send free x --parent "+request, "--mail-to")
	in.does("berth reply " + request + " answer")
	in.cannot("berth reply "+request+" more", "has had its reply")

	b.Run("sandbox", "mail-to", "in", "free")
	in.does("berth send free granted")
	b.Run("sandbox", "mail-to", "in", b.Show("free").ID, "--remove")
	in.cannot("berth send free revoked", "--mail-to")
	if got := free.does("berth inbox"); !strings.Contains(got, "answer") || !strings.Contains(got, "granted") || strings.Contains(got, "revoked") {
		t.Errorf("free has:\n%s", got)
	}

	// A grant waits for its session, and does not pass to the next of that name.
	b.Run("run", "-d", "--name", "later", "--", "sleep", "600")
	in.does("berth send later hello")
	b.Run("rm", "--force", "later")
	b.Run("run", "-d", "--name", "later", "--", "sleep", "600")
	in.cannot("berth send later hello", "--mail-to")
	b.Run("sandbox", "mail-to", "in", "later")
	in.does("berth send later hello")
}

func TestSandboxCreatesSessionsInsideItself(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	in := newPuppet(t, b, "in", "--sandbox")
	before := b.Run("sandbox", "show", "in", "--json")
	create := func(place string) string {
		return `berth call mail.create '{"task":"work","title":"free",` + place + `}'`
	}

	// HOME is private, so the folder is made there and not on the host.
	var made api.Created
	if err := json.Unmarshal([]byte(in.does(create(fmt.Sprintf(`"newProject":{"parentDir":%q,"directoryName":"new"}`, b.Dir)))), &made); err != nil {
		t.Fatal(err)
	}
	if s := b.Show(made.SessionID); s.SandboxID != b.Show("in").SandboxID || s.Name == "free" {
		t.Errorf("it created %+v", s)
	}
	in.does("until [ -e ~/new/started ]; do sleep 0.01; done; berth send " + made.Title + " more")
	if _, err := os.Stat(filepath.Join(b.Dir, "new")); err == nil {
		t.Error("the folder was made on the host")
	}

	outside := filepath.Join(b.Dir, "outside")
	putFile(t, filepath.Join(outside, "file"), "")
	in.cannot(create(fmt.Sprintf(`"existingProject":{"path":%q}`, outside)), "no folder")
	if got := berthtest.JSON[[]api.Project](b, "project", "ls"); len(got) != 0 {
		t.Errorf("it registered %+v", got)
	}
	b.Run("project", "add", "outside", "--dir", outside)
	in.cannot(create(`"workspaceId":"outside"`), "no workspace")

	// An attempt that failed while there was room keeps no place.
	late := create(`"operationId":"late","existingProject":{"path":"/tmp/late"}`)
	in.cannot(late, "no folder")
	in.cannot("set -e; while :; do "+create(`"existingProject":{"path":"/tmp"}`)+"; done", "which is the limit")
	in.cannot("mkdir /tmp/late; "+late, "which is the limit")
	if got := in.sees(); len(got) != 16 {
		t.Errorf("its sandbox has %q", got)
	}
	if after := b.Run("sandbox", "show", "in", "--json"); after != before {
		t.Errorf("the sandbox was\n%sand is\n%s", before, after)
	}
}

func TestSandboxMailLeavesRoomForOthers(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	in := newPuppet(t, b, "in", "--sandbox")
	b.Run("mail", "settings", "--max-queued-bytes", "1000000")
	text := strings.Repeat("x", 50_000)
	in.cannot("set -e; while :; do berth send owner "+text+"; done", "would pass its limit")
	b.Run("send", "in", text)
}
