package e2e

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/plugintest"
	"github.com/berth/berth/plugin"
)

func TestMembersAndPlugins(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	p := plugintest.InstallDir(t, b, plugintest.Package(t, b, plugintest.Go, func(m *plugin.Manifest) {
		m.Capabilities = append(m.Capabilities, "ui.sidebar.register")
		if err := json.Unmarshal([]byte(`[{"id":"go","displayName":"Go","placementZone":"sidebar","action":{"type":"performAction","target":"echo"}}]`), &m.Launchers); err != nil {
			t.Fatal(err)
		}
	}, "calls", "board"), true)
	u, acme := newWebUser(t, b), p.AddCompany("acme").CompanyID()
	b.Run("company", "add", "bare")
	otto, vic := u.hire("otto", "operator", "--company", "acme"), u.hire("vic", "viewer")
	const at = " /api/plugins/probe/"

	if pages := answerTo[[]api.PluginUI](otto, "plugin.pages", ""); len(pages) != 1 || len(pages[0].Companies) != 1 || pages[0].Companies[0].ID != acme {
		t.Errorf("a member's pages are %+v", pages)
	}
	u.hire("bea", "admin", "--company", "bare").gets(200, "[]\n", "plugin.pages", "")
	u.wants(200, acme, "POST"+at+"data/company", "", otto.credential)
	u.wants(200, `"userId":"`+answerTo[api.Standing](otto, "member.me", "").Actor.ID, "POST"+at+"actions/actor", "", otto.credential)
	u.wants(201, "", "GET"+at+"api/notes/a?companyId="+p.CompanyID(), "", vic.credential)
	u.wants(403, "acts only for", "GET"+at+"api/notes/a?companyId="+acme, "", vic.credential)
	u.wants(403, "cannot reach", "GET"+at+"bridge/stream/news?companyId="+acme, "", vic.credential)
	u.wants(403, "only GET", "DELETE"+at+"api/broken", "", vic.credential)
	u.wants(403, "work permission", "POST"+at+"actions/echo", "", vic.credential)

	b.Run("issue", "add", "Read me")
	b.Run("member", "add", "ada", "--role", "admin")
	b.Run("member", "add", "sue", "--role", "operator", "--status", "suspended")
	id := func(name string) string { return berthtest.JSON[api.Member](b, "member", "show", name).ID }
	for _, refused := range []struct {
		method, why string
		params      plugintest.Params
	}{
		{"issues.createComment", "is a viewer", plugintest.Params{"issueId": "BER-1", "body": "x", "actorUserId": id("vic")}},
		{"issues.createComment", "no active member", plugintest.Params{"issueId": "BER-1", "body": "x", "actorUserId": id("sue")}},
		{"access.invites.create", "up to operator", plugintest.Params{"humanRole": "admin"}},
		{"access.members.update", "up to operator", plugintest.Params{"memberId": id("vic"), "patch": plugintest.Params{"membershipRole": "admin"}}},
		{"access.members.update", "up to operator", plugintest.Params{"memberId": id("ada"), "patch": plugintest.Params{"status": "suspended"}}},
	} {
		if _, err := p.TryHost(refused.method, refused.params); err == nil || !strings.Contains(err.Error(), refused.why) {
			t.Errorf("%s %v gave %v", refused.method, refused.params, err)
		}
	}
}
