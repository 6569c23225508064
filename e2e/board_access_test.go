package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/wire"
)

const formType = "Content-Type: application/x-www-form-urlencoded"

// A teammate has joined by an invite.
type teammate struct {
	webUser
	credential string
}

func (u webUser) invite(args ...string) api.NewInvite {
	u.t.Helper()
	return berthtest.JSON[api.NewInvite](u.b, append([]string{"invite", "add"}, args...)...)
}

func (u webUser) joinPath(i api.NewInvite) string { return strings.TrimPrefix(i.URL, u.Origin) }

func (u webUser) accept(i api.NewInvite, name string) teammate {
	u.t.Helper()
	_, header := u.wants(http.StatusSeeOther, "", "POST "+u.joinPath(i), "type=human&name="+url.QueryEscape(name), formType)
	cookie, _, _ := strings.Cut(header.Get("Set-Cookie"), ";")
	return teammate{u, "Cookie: " + cookie}
}

func (u webUser) hire(name, role string, args ...string) teammate {
	u.t.Helper()
	return u.accept(u.invite(append(args, "--role", role)...), name)
}

// gets checks the status of a call, and that its answer has some text.
func (m teammate) gets(status int, text, method, params string, args ...any) string {
	m.t.Helper()
	body, _ := m.wants(status, text, "POST /api/"+method, fmt.Sprintf(params, args...), m.credential)
	return body
}

func answerTo[R any](m teammate, method, params string, args ...any) (result R) {
	m.t.Helper()
	if err := json.Unmarshal([]byte(m.gets(200, "", method, params, args...)), &result); err != nil {
		m.t.Fatal(err)
	}
	return result
}

func TestMethodsAreClosedToMembersUnlessListed(t *testing.T) {
	t.Parallel()
	u := newWebUser(t, berthtest.New(t))
	u.b.Run("company", "add", "acme")
	top, viewer := u.hire("olga", "owner", "--company", "acme"), u.hire("vic", "viewer", "--company", "acme")
	u.b.Run("run", "-d", "--name", "private", "--", "cat")

	// All that members reach, beyond the methods that a company's scope serves.
	watching := strings.Fields(`session.show session.processes session.wait session.screen session.logs session.read session.offsets
		session.expect session.attach agent.wait agent.history worktree.diff session.list session.previews
		company.list events.list events.recent plugin.pages plugin.data plugin.stream plugin.request`)
	acting := strings.Fields(`session.type session.keys session.resize session.view session.detach session.signal session.stop
		agent.prompt agent.answer plugin.action plugin.tools plugin.tool`)
	may, viewerMay := answerTo[api.Standing](top, "member.me", "").Methods, answerTo[api.Standing](viewer, "member.me", "").Methods
	for _, m := range api.Methods() {
		open, onBoard := slices.Contains(may, m.Name), m.Params.Implements(reflect.TypeFor[interface{ Tenant() string }]())
		if listed := slices.Contains(watching, m.Name) || slices.Contains(acting, m.Name); !onBoard && open != listed || onBoard && open && m.Permission == api.PermAdmin {
			t.Errorf("%s: open to members is %v", m.Name, open)
		}
		if !slices.Contains(viewerMay, m.Name) {
			viewer.gets(403, m.Name, m.Name, "")
		} else if !slices.Contains(watching, m.Name) && (m.Permission != api.PermObserve || m.Changes()) {
			t.Errorf("a viewer may call %s", m.Name)
		}
		_, ofSession := m.Params.FieldByName("Session")
		switch more := map[string]string{
			"project.add": `,"dir":"/"`, "session.resize": `,"cols":9,"rows":9`, "agent.prompt": `,"text":"x"`,
		}[m.Name]; {
		case !open:
			top.gets(403, "closed to members", m.Name, "")
		case onBoard:
			top.gets(403, "cannot reach", m.Name, `{"company":"default"%s}`, more)
		case ofSession && !strings.HasPrefix(m.Name, "events."):
			top.gets(404, "the company has no session", m.Name, `{"session":"private"%s}`, more)
		}
	}
	for _, method := range []string{"plugin.data", "plugin.action", "plugin.tools", "plugin.tool"} {
		top.gets(403, "cannot reach", method, `{"company":"default"}`)
	}
	top.wants(403, "", "GET /metrics", "", top.credential)
	if companies := answerTo[[]api.Company](top, "company.list", ""); len(companies) != 1 || companies[0].Name != "acme" {
		t.Errorf("a member's companies are %+v", companies)
	}
}

func TestMembersSeeTheirCompanysSessionsAndEvents(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	u := newWebUser(t, b)
	b.Run("company", "add", "acme")
	ours, theirs := u.hire("olga", "operator", "--company", "acme"), u.hire("vic", "viewer")
	feed := u.open("GET /events?types=issue.", "", ours.credential)
	u.nextMessage(feed)

	private := berthtest.JSON[api.Session](b, "run", "-d", "--name", "private", "--", "cat")
	b.Run("issue", "add", "Not theirs")
	b.Run("send", "private", "a private word")
	b.Run("invite", "add", "--company", "acme")
	b.Run("agent", "add", "coder", "--company", "acme", "--", "cat")
	ours.gets(200, "ACM-1", "issue.add", `{"title":"Theirs","assigneeAgentId":"coder"}`)
	if _, e := u.nextMessage(feed); !strings.Contains(string(e.Data), "ACM-1") {
		t.Errorf("the first event is %s", e.Data)
	}
	started := answerTo[api.EventPage](ours, "events.list", `{"wait":true,"limit":1,"types":["session.started"]}`).Events[0].SessionID
	for m, want := range map[*teammate]string{&ours: started, &theirs: private.ID} {
		if all := answerTo[[]api.Session](*m, "session.list", `{"all":true}`); len(all) != 1 || all[0].ID != want {
			t.Errorf("a member lists %+v", all)
		}
		if all := answerTo[[]api.Preview](*m, "session.previews", `{"sessions":[{"session":%q},{"session":%q}]}`, started, private.ID); len(all) != 1 || all[0].Session != want {
			t.Errorf("a member previews %+v", all)
		}
	}
	for _, method := range []string{"events.list", "events.recent"} {
		own, other := ours.gets(200, started, method, `{"limit":1000}`), theirs.gets(200, private.ID, method, `{"limit":1000}`)
		for _, hidden := range []string{private.ID, "BER-1", `"invite.`, `"vic"`} {
			if strings.Contains(own, hidden) {
				t.Errorf("%s shows %s", method, hidden)
			}
		}
		if strings.Contains(other, started) || strings.Contains(other, "ACM-1") || strings.Contains(other, `"mail.`) {
			t.Errorf("%s shows %s", method, other)
		}
	}
	ours.gets(200, "", "session.type", `{"session":%q,"text":"hello"}`, started)
	ours.gets(403, "inherit", "worktree.diff", `{"session":%q,"inherit":{}}`, started)
	ours.gets(404, "issueId", "issue.show", `{"id":"BER-1"}`)
}

func TestAViewerWatchesAndChangesTakeEffectAtOnce(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	u := newWebUser(t, b)
	vic := u.hire("vic", "viewer")
	before := berthtest.JSON[api.Session](b, "run", "-d", "--name", "shell", "--", "cat")
	attach := func(peer *wire.Peer, typing bool) (*wire.Writer, *wire.Reader, error) {
		p, a := api.AttachParams{Session: "shell", View: api.View{Size: api.Size{Cols: 33, Rows: 11}}}, api.Attachment{}
		in, _ := peer.Open(nil)
		if typing {
			p.Input = new(in.ID())
		}
		if err := peer.Call(u.context(), api.SessionAttach.Name, p, &a); err != nil {
			return nil, nil, err
		}
		return in, peer.Inbound(a.Stdout.Stream), nil
	}
	await := func(out io.Reader, text string) {
		t.Helper()
		for seen, piece := "", make([]byte, 4096); !strings.Contains(seen, text); {
			n, err := out.Read(piece)
			if seen += string(piece[:n]); err != nil {
				t.Fatalf("the terminal ended after %q: %v", seen, err)
			}
		}
	}

	peer, _ := u.dial(nil, vic.credential)
	if _, _, err := attach(peer, true); wire.CodeOf(err) != api.CodeForbidden {
		t.Fatalf("attaching with input gave %v", err)
	}
	_, out, err := attach(peer, false)
	if err != nil {
		t.Fatal(err)
	}
	b.Run("type", "shell", "watched")
	await(out, "watched")
	if now := b.Show("shell"); now.Cols != before.Cols || now.Rows != before.Rows {
		t.Errorf("a viewer made it %dx%d", now.Cols, now.Rows)
	}

	b.Run("member", "edit", "vic", "--role", "operator")
	u.awaitEnd(peer)
	peer, _ = u.dial(nil, vic.credential)
	in, out, err := attach(peer, true)
	if err != nil {
		t.Fatal(err)
	}
	_, _ = io.WriteString(in, "typed")
	await(out, "typed")

	feed := u.open("GET /events?types=issue.", "", vic.credential)
	u.nextMessage(feed)
	b.Run("member", "edit", "vic", "--status", "suspended")
	vic.gets(401, "", "issue.list", "")
	b.Run("issue", "add", "Afterwards")
	u.awaitEnd(peer)
	if rest, err := io.ReadAll(feed.body); err != nil || strings.Contains(string(rest), "Afterwards") {
		t.Errorf("the events went on with %s (%v)", rest, err)
	}
	if _, stderr, _ := b.Try("call", "issue.edit", `{"id":"BER-1","patch":{"assigneeUserId":"vic"}}`); !strings.Contains(stderr, "no active member") {
		t.Errorf("assigning to a suspended member gave %s", stderr)
	}

	b.Run("member", "edit", "vic", "--status", "active")
	b.KillDaemon()
	b.Run("ls")
	vic.gets(200, `"authorType":"user"`, "issue.comment", `{"issueId":"BER-1","body":"back"}`)
	b.Run("member", "rm", "vic")
	vic.gets(401, "", "issue.list", "")
}

func TestInvitesGrantsPoliciesAndTheAudit(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	u := newWebUser(t, b)
	ada, otto := u.hire("ada", "admin"), u.hire("<b>otto", "operator")
	b.Run("member", "edit", "<b>otto", "--name", "otto")

	// An invite survives a look and a bad name, and works once.
	once, brief, revoked := u.invite(), u.invite("--expires", "1s"), u.invite("<i>", "--role", "admin")
	u.wants(200, "&lt;i&gt;", "GET "+u.joinPath(revoked), "")
	u.wants(200, "<b>viewer</b>", "GET "+u.joinPath(once), "")
	u.wants(409, "another member has", "POST "+u.joinPath(once), "type=human&name=ada", formType)
	u.wants(403, "type", "POST "+u.joinPath(once), "")
	u.wants(403, "", "POST "+u.joinPath(once), "type=human", formType, "Origin: http://127.0.0.1:1")
	vic := u.accept(once, "vic")
	b.Run("invite", "rm", revoked.ID)
	for _, file := range []string{"berth.db", "berth.db-wal"} {
		if stored, err := os.ReadFile(filepath.Join(b.Home, file)); err != nil || strings.Contains(string(stored), once.Token) {
			t.Errorf("%s has a token (%v)", file, err)
		}
	}
	u.accept(u.invite("--member", "vic"), "").gets(200, `"name":"vic"`, "member.me", "")

	// An outside agent works, and no more.
	var joined struct{ Token, Message string }
	body, _ := u.wants(200, "", "POST "+u.joinPath(u.invite("bot", "--agent", "--message", "Read BER-1")), "")
	if err := json.Unmarshal([]byte(body), &joined); err != nil || joined.Message != "Read BER-1" {
		t.Fatalf("joining gave %s", body)
	}
	bot := teammate{u, "Authorization: Bearer " + joined.Token}
	bot.gets(200, "BER-1", "issue.add", `{"title":"Found"}`)
	bot.gets(200, `"authorType":"agent"`, "issue.comment", `{"issueId":"BER-1","body":"x"}`)
	bot.gets(403, "control", "session.type", "")
	ada.gets(400, "membershipRole", "member.edit", `{"id":"bot","patch":{"membershipRole":"admin"}}`)
	b.Run("grant", "add", "bot", "users:invite")
	bot.gets(403, "an agent cannot", "invite.add", "")

	// Nobody gives more than they have.
	b.Run("member", "add", "olga", "--role", "owner")
	ada.gets(403, "humanRole", "invite.add", `{"humanRole":"owner"}`)
	ada.gets(403, "above that", "invite.add", `{"memberId":"olga"}`)
	ada.gets(403, "membershipRole", "member.edit", `{"id":"otto","patch":{"membershipRole":"owner"}}`)
	ada.gets(403, "above that", "member.remove", `{"id":"olga"}`)
	ada.gets(403, "their own", "member.edit", `{"id":"ada","patch":{"status":"suspended"}}`)
	teammate{u, u.bearer()}.gets(403, "cannot be changed", "member.edit", `{"id":"owner","patch":{"status":"suspended"}}`)
	ada.gets(400, "permissionKey", "grant.set", `{"principalId":"vic","grants":[{"permissionKey":"all"}]}`)
	ada.gets(200, "", "grant.set", `{"principalId":"vic","grants":[{"permissionKey":"users:invite"},{"permissionKey":"users:manage_permissions"}]}`)
	vic.gets(403, "above that", "invite.add", `{"humanRole":"operator"}`)
	vic.gets(403, "above that", "invite.add", `{"allowedJoinTypes":"both"}`)
	vic.gets(403, "only an admin", "invite.add", `{"memberId":"vic"}`)
	vic.gets(403, "tools:use", "grant.set", `{"principalId":"vic","grants":[{"permissionKey":"tools:use"}]}`)
	orphan := answerTo[api.NewInvite](vic, "invite.add", "")
	b.Run("grant", "rm", "vic", "users:invite")
	vic.gets(403, "access", "invite.add", "")

	// A preview says what the assignment then does.
	b.Run("agent", "add", "coder", "--", "cat")
	b.Run("company", "edit", "", "--status", "paused")
	b.Run("project", "add", "api", "--dir", b.Work("api"))
	assigns := func(m teammate, reason, project string) {
		t.Helper()
		target := `"assigneeAgentId":"coder"` + project
		d, status := answerTo[api.Decision](m, "policy.preview", `{%s}`, target), 200
		if d.Reason != reason || d.Allowed != strings.HasPrefix(reason, "allow") {
			t.Errorf("want %s, got %+v", reason, d)
		} else if !d.Allowed {
			status = 403
		}
		m.gets(status, "", "issue.add", `{"title":"x",%s}`, target)
	}
	const inAPI = `,"projectId":"api"`
	assigns(otto, "allow_simple_company_member", "")
	assigns(vic, "deny_role", "")
	b.Run("policy", "set", "project", "api", "--protected")
	otto.gets(403, "project's policy", "issue.edit", `{"id":"BER-2","patch":{"projectId":"api"}}`)
	b.Run("policy", "set", "agent", "coder", "--protected")
	assigns(otto, "deny_missing_grant", inAPI)
	assigns(ada, "allow_role", "")
	otto.gets(403, "agent's policy", "agent.invoke", `{"id":"coder","prompt":"x"}`)
	b.Run("grant", "add", "otto", "tasks:assign_scope", "--scope", `{"projectId":"api"}`)
	assigns(otto, "allow_explicit_grant", inAPI)
	assigns(otto, "deny_scope", "")
	b.Run("policy", "set", "company", "--block", "a freeze")
	assigns(ada, "deny_policy_restricted", "")
	b.Run("policy", "rm", "company")
	ada.gets(400, "assignmentPolicy.mode", "policy.set", `{"resourceType":"company","policy":{"assignmentPolicy":{"mode":"x"}}}`)
	if got := b.Run("policy", "explain", "--as", "otto", "--issue", "BER-4"); !strings.HasPrefix(got, "allow_explicit_grant: ") {
		t.Errorf("explain printed %s", got)
	}
	if all := answerTo[[]api.Issue](ada, "issue.list", ""); len(all) != 4 {
		t.Errorf("there are %d issues", len(all))
	}

	for args, want := range map[string]int{
		"--actor otto --decision deny": 4, "--actor otto --decision allow --action issue.assign": 2, "FREEZE": 1,
		"--actor vic --action issue.add": 1, "--action invite.accept": 5, "--limit 2": 2,
	} {
		if got := berthtest.JSON[[]api.AuditEntry](b, append([]string{"audit"}, strings.Fields(args)...)...); len(got) != want {
			t.Errorf("audit %s found %+v", args, got)
		}
	}

	berthtest.Eventually(t, "an invite to expire", func() bool { return strings.Contains(b.Run("invite", "ls", "--state", "expired"), brief.ID) })
	for _, spent := range []api.NewInvite{once, brief, revoked, orphan} {
		u.wants(401, "no longer works", "POST "+u.joinPath(spent), "type=human&name=eve", formType)
	}
}
