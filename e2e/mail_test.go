package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/need"
)

func TestTheExampleScriptsTalk(t *testing.T) {
	t.Parallel()
	need.Program(t, "jq")
	b := berthtest.New(t)
	examples, _ := filepath.Abs("../examples")
	b.Run("run", "-d", "--name", "shout", "--", filepath.Join(examples, "shout.sh"))
	b.Run("run", "-d", "--name", "relay", "--", filepath.Join(examples, "relay.sh"), "hello", "world")
	b.Run("wait", "relay", "shout")
	var got []string
	for _, m := range berthtest.JSON[[]api.Message](b, "inbox") {
		got = append(got, strings.TrimSpace(m.Text))
	}
	if got := strings.Join(got, ", "); got != "shout: HELLO, shout: WORLD" {
		t.Fatalf("the owner got %q", got)
	}
}

// creator starts the session "lead", and returns a function that runs a command in a session like it.
func creator(b *berthtest.Berth) func(args ...string) string {
	as, _ := filepath.Abs("testdata/as.sh")
	b.Run("run", "-d", "--name", "lead", "-e", "TEAM=red", "--", "sh", as, "serve")
	return func(args ...string) string {
		cmd := b.Command()
		cmd.Path, cmd.Args = "/bin/sh", append([]string{"sh", as}, args...)
		out, _ := cmd.Output() // a failure is in the output
		return string(out)
	}
}

func TestCreateStartsTheCallersCommandOnce(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	as := creator(b)
	create := func(params, want string) {
		t.Helper()
		if out := as("lead", "berth", "--json", "call", "mail.create", params); !strings.Contains(strings.ReplaceAll(out, " ", ""), want) {
			t.Fatalf("create %s gave %s, want %s", params, out, want)
		}
	}
	place := `"newProject":{"parentDir":"` + b.Dir + `","directoryName":"site"}`
	create(`{"task":"t"}`, "invalid_argument")
	create(`{"task":"t","workspaceId":"site",`+place+`}`, "invalid_argument")
	create(`{"task":"t","newProject":{"parentDir":"`+b.Dir+`","directoryName":"a/b"}}`, "invalid_argument")
	create(`{"task":"t","workspaceId":"site"}`, "not_found")
	create(`{"task":"t","existingProject":{"path":"`+b.Dir+`/site"}}`, "not_found")
	b.Run("mail", "pause")
	create(`{"task":"t",`+place+`}`, `"paused"`)
	b.Run("mail", "resume")
	if _, err := os.Stat(filepath.Join(b.Dir, "site")); err == nil {
		t.Fatal("a refused create made its folder")
	}

	params := `{"operationId":"one","task":"Build the site!\nWith care.",` + place + `}`
	stop := killDuring(b)
	create(params, `"title":"Build-the-site"`)
	stop()
	if out := as("Build-the-site", "sh", "-c", "echo $TEAM in ${PWD##*/}; berth inbox"); !strings.HasPrefix(out, "red in site\nMail: a request from lead") {
		t.Fatalf("the new session says %q", out)
	}
	create(params, `"status":"accepted"`)
	create(`{"task":"again",`+place+`}`, `"conflict"`)
	create(`{"task":"t","title":"lead","workspaceId":"site"}`, `"title":"lead-`)
	if sessions, mail := berthtest.JSON[[]api.Session](b, "ls"), berthtest.JSON[[]api.Message](b, "mail", "ls"); len(sessions) != 3 || len(mail) != 2 {
		t.Fatalf("there are %d sessions and %d messages, want 3 and 2", len(sessions), len(mail))
	}

	first := berthtest.JSON[api.Directory](b, "call", "mail.directory", `{"workspace":"site","limit":1}`)
	rest := berthtest.JSON[api.Directory](b, "call", "mail.directory", `{"workspace":"site","cursor":"`+first.NextCursor+`"}`)
	if first.Total != 2 || first.Sessions[0].Title != "Build-the-site" || len(rest.Sessions) != 1 || rest.NextCursor != "" {
		t.Fatalf("the directory's pages are %+v and %+v", first, rest)
	}
}
