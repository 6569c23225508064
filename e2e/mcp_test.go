package e2e

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	mcpclient "github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
)

// A toolUser is a session that runs berth mcp, with a client that shares no
// code with the server.
type toolUser struct {
	t *testing.T
	*mcpclient.Client
	instructions string
}

func newToolUser(t *testing.T, b *berthtest.Berth, name string, options ...string) *toolUser {
	t.Helper()
	cmd := b.Command(slices.Concat([]string{"run", "--pipe", "--name", name}, options, []string{"--", "berth", "mcp"})...)
	in, _ := cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	if _, err := io.WriteString(in, "noise before the first message\n{}\n"); err != nil {
		t.Fatal(err)
	}
	u := &toolUser{t: t, Client: mcpclient.NewClient(transport.NewIO(out, in, io.NopCloser(strings.NewReader(""))))}
	t.Cleanup(func() {
		u.Close()
		if err := cmd.Wait(); err != nil {
			t.Errorf("berth mcp, at the end of its input: %v", err)
		}
	})
	if err := u.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	hello, err := u.Initialize(t.Context(), mcp.InitializeRequest{Params: mcp.InitializeParams{
		ProtocolVersion: "2025-06-18", ClientInfo: mcp.Implementation{Name: "test", Version: "1"},
	}})
	if err != nil {
		t.Fatal(err)
	}
	u.instructions = hello.Instructions
	return u
}

type toolArgs = map[string]any

// A toolResult has the fields of every tool's result that the tests look at.
type toolResult struct {
	api.Sent
	Messages []struct {
		api.Message
		Children []struct{ ID string }
	}
	Hits          []api.Entry
	Sessions      []api.Correspondent
	Workspaces    []api.Workspace
	Chain         *api.Chain
	FirstMessage  *api.SendResult
	SessionID     string
	NextCursor    string
	NextOffset    int
	NextBeforeSeq int64
	Total         int
	TimedOut      bool
	NoReply       string
	Error         struct{ Code, Message string }
	size          int
}

func (u *toolUser) try(tool string, args toolArgs) (r toolResult) {
	u.t.Helper()
	ctx, cancel := context.WithTimeout(u.t.Context(), berthtest.Patience)
	defer cancel()
	result, err := u.CallTool(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{Name: "session_link_" + tool, Arguments: args}})
	if err != nil {
		u.t.Errorf("%s: %v", tool, err)
		return r
	}
	text := result.Content[0].(mcp.TextContent).Text
	if err := json.Unmarshal([]byte(text), &r); err != nil || result.IsError != (r.Error.Code != "") {
		u.t.Errorf("%s gave %.300q, with isError %v: %v", tool, text, result.IsError, err)
	}
	r.size = utf8.RuneCountInString(text)
	return r
}

func (u *toolUser) call(tool string, args toolArgs) toolResult {
	u.t.Helper()
	r := u.try(tool, args)
	if r.Error.Code != "" || u.t.Failed() {
		u.t.Fatalf("%s: %+v", tool, r.Error)
	}
	return r
}

func (u *toolUser) request(to, text string) api.Sent {
	u.t.Helper()
	return u.call("send", toolArgs{"targets": []string{to}, "kind": "request", "text": text}).Sent
}

func TestMCPToolsAreListedAndChecked(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	u := newToolUser(t, b, "a")
	list, err := u.ListTools(t.Context(), mcp.ListToolsRequest{})
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, tool := range list.Tools {
		names = append(names, strings.TrimPrefix(tool.Name, "session_link_"))
	}
	if slices.Sort(names); strings.Join(names, " ") != "control create history inbox list operation reply send status wait" {
		t.Errorf("the tools are %v", names)
	}
	if !strings.Contains(u.instructions, "Do not poll") {
		t.Errorf("the instructions are %q", u.instructions)
	}

	for _, bad := range []struct {
		tool, code string
		args       toolArgs
	}{
		{"send", "tool_args", toolArgs{"targets": []string{"owner"}, "kind": "request", "text": "x", "from": "owner"}},
		{"send", "tool_args", toolArgs{"targets": []string{"owner"}, "kind": "reply", "text": "x"}},
		{"send", "tool_args", toolArgs{"targets": "owner", "kind": "request", "text": "x"}},
		{"reply", "tool_args", toolArgs{"text": "x"}},
		{"send", "self_target", toolArgs{"targets": []string{"a"}, "kind": "request", "text": "x"}},
		{"send", "target_unregistered", toolArgs{"targets": []string{"owner", "nobody"}, "kind": "request", "text": "x"}},
		{"list", "invalid_argument", toolArgs{"limit": 51}},
		{"history", "invalid_argument", toolArgs{"sessionId": "a", "mode": "search"}},
	} {
		if got := u.try(bad.tool, bad.args).Error; got.Code != bad.code {
			t.Errorf("%s %v: %+v, want %s", bad.tool, bad.args, got, bad.code)
		}
	}
	if stored := berthtest.JSON[[]api.Message](b, "mail", "ls"); len(stored) != 0 {
		t.Errorf("refused calls stored %+v", stored)
	}

	args := toolArgs{"targets": []string{"owner"}, "kind": "notification", "text": "x", "subject": nil, "operationId": u.call("operation", nil).OperationID}
	if first, again := u.call("send", args), u.call("send", args); first.Idempotent || !again.Idempotent || first.Results[0].ID != again.Results[0].ID {
		t.Errorf("sent %+v, and then %+v", first.Sent, again.Sent)
	}
}

func TestMCPConversationOutlivesTheDaemon(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	asker, helper := newToolUser(t, b, "asker"), newToolUser(t, b, "helper")
	if r := helper.call("wait", toolArgs{"timeoutMs": 50}); !r.TimedOut {
		t.Fatalf("an empty wait gave %+v", r)
	}

	body := strings.Repeat("a long question. ", 3700) + "Why?"
	id := asker.request("helper", body).Results[0].ID
	answered := make(chan toolResult, 1)
	go func() { answered <- asker.try("wait", toolArgs{"messageId": id}) }()
	b.KillDaemon()

	got := helper.call("inbox", nil).Messages
	if len(got) != 1 || got[0].ID != id || got[0].From != "asker" || !strings.Contains(got[0].Text, body) {
		t.Fatalf("the inbox has %.300v", fmt.Sprint(got))
	}
	var parts string
	for offset := 0; ; {
		part := helper.call("inbox", toolArgs{"messageId": id, "offset": offset, "length": 9000})
		if parts, offset = parts+part.Messages[0].Text, part.NextOffset; offset == 0 {
			break
		}
	}
	if parts != got[0].Text {
		t.Error("the message differs when it is read in parts")
	}
	berthtest.Eventually(t, "the receipt", func() bool { return berthtest.JSON[api.Message](b, "mail", "show", id).Receipt == "received" })
	b.KillDaemon()
	reply := helper.call("reply", toolArgs{"messageId": id, "text": "Because."}).Results[0].ID

	if got := (<-answered).Messages; len(got) != 1 || got[0].ID != reply || !strings.Contains(got[0].Text, "Because.") {
		t.Fatalf("the wait gave %+v", got)
	}
	for _, u := range []*toolUser{asker, helper} {
		if again := u.call("inbox", nil).Messages; len(again) != 0 {
			t.Errorf("read twice: %+v", again)
		}
	}
	berthtest.Eventually(t, "the request to count as answered", func() bool {
		status := asker.call("status", toolArgs{"messageId": id}).Messages
		return len(status) == 1 && status[0].ReplyStatus == "answered" && len(status[0].Children) == 1 && status[0].Children[0].ID == reply
	})

	// Reading one by its id is its delivery, but not when its sender does.
	byID := asker.request("helper", "One more.").Results[0].ID
	asker.call("inbox", toolArgs{"messageId": byID})
	if m := berthtest.JSON[api.Message](b, "mail", "show", byID); m.Status != "pending" {
		t.Errorf("after its sender read it, the message is %s", m.Status)
	}
	helper.call("inbox", toolArgs{"messageId": byID})
	helper.call("reply", toolArgs{"messageId": byID, "text": "Done."})
	if again := helper.call("inbox", nil).Messages; len(again) != 0 {
		t.Errorf("read twice: %+v", again)
	}

	unwanted := asker.request("helper", "Never mind.")
	if r := helper.try("control", toolArgs{"action": "close", "id": unwanted.ChainID}); r.Error.Code != "forbidden" {
		t.Errorf("closing another's chain: %+v", r.Error)
	}
	if r := asker.call("control", toolArgs{"action": "close", "id": unwanted.ChainID}); r.Chain.State != "closed" {
		t.Errorf("the chain is %+v", r.Chain)
	}
	if r := asker.call("wait", toolArgs{"messageId": unwanted.Results[0].ID}); r.NoReply == "" {
		t.Errorf("waiting in a closed chain gave %+v", r)
	}
}

func TestMCPPagesAreCutWholeAndMissNothing(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	u := newToolUser(t, b, "a")
	var want, got []string
	for i := range 45 {
		want = append(want, u.request("owner", fmt.Sprint(i, strings.Repeat(` "é" `, 100))).Results[0].ID)
	}
	pages := 0
	for cursor := ""; pages == 0 || cursor != ""; pages++ {
		page := u.call("status", toolArgs{"cursor": cursor})
		if cursor = page.NextCursor; page.size > 16000 || page.Total < len(want) {
			t.Fatalf("a page of %d characters, with a total of %d", page.size, page.Total)
		}
		for _, m := range page.Messages {
			got = append(got, m.ID)
		}
		u.request("owner", "A newer message moves no cursor.")
	}
	if slices.Reverse(got); pages < 2 || !slices.Equal(got, want) {
		t.Errorf("%d pages listed %v, want %v", pages, got, want)
	}

	b.Run("run", "-d", "--name", "counter", "--", "sh", "-c", "seq 100; echo the Needle is here")
	b.Run("wait", "counter")
	if hits := u.call("history", toolArgs{"sessionId": "counter", "mode": "search", "query": "needle"}).Hits; len(hits) != 1 || hits[0].Text != "the Needle is here" {
		t.Errorf("the search found %+v", hits)
	}
	recent := u.call("history", toolArgs{"sessionId": "counter", "limit": 2})
	older := u.call("history", toolArgs{"sessionId": "counter", "limit": 2, "beforeSeq": recent.NextBeforeSeq})
	if len(recent.Messages) != 2 || len(older.Messages) != 2 || recent.Messages[0].Text != "100" || older.Messages[1].Text != "99" {
		t.Errorf("the history is %+v, after %+v", recent.Messages, older.Messages)
	}
	first := u.call("list", toolArgs{"limit": 1})
	second := u.call("list", toolArgs{"limit": 1, "cursor": first.NextCursor})
	if !first.Sessions[0].Self || second.Sessions[0].Title != "counter" || !second.Sessions[0].Archived {
		t.Errorf("listed %+v and %+v", first.Sessions, second.Sessions)
	}
}

func TestMCPCreateStartsOneSession(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	u := newToolUser(t, b, "a")
	args := toolArgs{"operationId": "x", "task": "Write the docs", "newProject": toolArgs{"parentDir": b.Dir, "directoryName": "docs"}}
	created := u.call("create", args)
	b.KillDaemon()
	if again := u.call("create", args); again.SessionID != created.SessionID || again.FirstMessage.ID != created.FirstMessage.ID {
		t.Errorf("created %+v, and then %+v", created, again)
	}
	dir := filepath.Join(b.Dir, "docs")
	if _, err := os.Stat(dir); err != nil {
		t.Error(err)
	}
	if s := b.Show(created.SessionID); s.Cwd != dir || !slices.Equal(s.Command, []string{"berth", "mcp"}) {
		t.Errorf("the new session is %+v", s)
	}
	if listed := u.call("list", toolArgs{"scope": "workspaces"}).Workspaces; len(listed) != 1 || listed[0].Path != dir {
		t.Errorf("the workspaces are %+v", listed)
	}
}

func TestMCPReplacesAKilledDaemon(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	newToolUser(t, b, "a")
	for range 2 {
		if !b.KillDaemon() {
			t.Fatal("there was no daemon")
		}
		// Asking for the status starts none.
		berthtest.Eventually(t, "a new daemon", func() bool { return berthtest.JSON[api.Daemon](b, "daemon", "status").Version != nil })
	}
}
