package bridge

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"strings"
	"sync"

	"github.com/coder/acp-go-sdk"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/version"
)

// acpAgent speaks the Agent Client Protocol, which has neither input during a
// turn nor receipts. What counts as one is the agent's first work on the turn,
// or else its response to the prompt.
type acpAgent struct {
	link
	conn  *acp.Connection
	turns sync.WaitGroup

	mu      sync.Mutex
	session acp.SessionId
	keys    []string // of the turn's inputs, until their receipt
	text    strings.Builder
	answer  string
	tools   map[acp.ToolCallId]acpTool // of the turn
}

// An acpTool is what is known of a tool call.
type acpTool struct {
	ToolCallID  acp.ToolCallId
	Name, Title string
	RawInput    json.RawMessage
}

// heedless hides write errors from the SDK, which would give them as the agent's
// responses. An agent that has gone is noticed at the end of its output.
type heedless struct{ io.Writer }

func (h heedless) Write(p []byte) (int, error) {
	_, _ = h.Writer.Write(p)
	return len(p), nil
}

func newACP(l link) driver { return &acpAgent{link: l, tools: map[acp.ToolCallId]acpTool{}} }

func (*acpAgent) args(user []string) ([]string, error) { return user, nil }

func (a *acpAgent) run() error {
	responses, feed := io.Pipe()
	a.conn = acp.NewConnection(a.serve, heedless{a.pipes}, responses)
	a.conn.SetLogger(slog.New(slog.DiscardHandler))
	heard := make(chan error, 1)
	go func() {
		defer feed.Close()
		heard <- a.listen(func(line []byte) error {
			// The SDK hangs up when notifications come faster than it takes them, so it gets none but its own.
			switch m := decode[struct {
				ID, Params json.RawMessage
				Method     string
			}](line); {
			case m.Method == acp.ClientMethodSessionUpdate:
				a.hear(decode[acp.SessionNotification](m.Params))
			case m.ID != nil || m.Method == "$/cancel_request":
				if _, err := fmt.Fprintf(feed, "%s\n", line); err != nil {
					return fmt.Errorf("it sent a message of %d bytes, which is too long: the limit is 10 MiB", len(line)+len("\n")) // the library's
				}
			}
			return nil
		})
	}()
	go func() {
		<-a.conn.Done()
		responses.Close()
	}()

	if err := a.openSession(); err != nil {
		select {
		case <-a.conn.Done(): // the listener knows why
		default:
			return err
		}
	}
	<-a.conn.Done()
	a.mu.Lock() // after this, submit begins no turn
	a.flush()
	a.mu.Unlock()
	a.turns.Wait()
	return <-heard
}

func (a *acpAgent) openSession() error {
	ctx := context.Background() // calls end with the connection
	agent, err := acp.SendRequest[acp.InitializeResponse](a.conn, ctx, acp.AgentMethodInitialize, acp.InitializeRequest{
		ProtocolVersion: acp.ProtocolVersionNumber, ClientInfo: &acp.Implementation{Name: "berth", Version: version.String()},
	})
	if err != nil {
		return fmt.Errorf("initialize: %w; check that it speaks the acp protocol", err)
	} else if agent.ProtocolVersion != acp.ProtocolVersionNumber {
		return fmt.Errorf("it speaks version %d of the acp protocol, and berth speaks %d", agent.ProtocolVersion, acp.ProtocolVersionNumber)
	}
	cwd, err := os.Getwd()
	if err != nil {
		return err
	}
	server := &acp.McpServerStdio{Name: "berth", Args: []string{"mcp"}}
	if server.Command, err = exec.LookPath("berth"); err != nil { // the protocol wants an absolute path
		return err
	}
	for _, name := range mcpEnv {
		if value, ok := os.LookupEnv(name); ok {
			server.Env = append(server.Env, acp.EnvVariable{Name: name, Value: value})
		}
	}
	servers, session := []acp.McpServer{{Stdio: server}}, acp.SessionId(a.resume)

	switch {
	case session == "":
		created, err := acp.SendRequest[acp.NewSessionResponse](a.conn, ctx, acp.AgentMethodSessionNew, acp.NewSessionRequest{Cwd: cwd, McpServers: servers})
		if err != nil {
			return fmt.Errorf("session/new: %w", err)
		}
		session = created.SessionId
	case agent.AgentCapabilities.LoadSession:
		load := acp.LoadSessionRequest{SessionId: session, Cwd: cwd, McpServers: servers}
		if err := a.conn.SendRequestNoResult(ctx, acp.AgentMethodSessionLoad, load); err != nil {
			return fmt.Errorf("%w: %w", errNoResume, err)
		}
	default:
		return fmt.Errorf("%w: it does not offer session/load", errNoResume)
	}
	a.mu.Lock()
	a.session = session
	a.mu.Unlock()
	a.ready(false)
	return nil
}

func (a *acpAgent) submit(inputs []input) (int, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	select {
	case <-a.conn.Done():
		return 0, io.ErrClosedPipe
	default:
	}
	request := acp.PromptRequest{SessionId: a.session}
	for _, in := range inputs {
		request.Prompt = append(request.Prompt, acp.TextBlock(in.Text))
	}
	a.keys, a.answer = keys(inputs), ""
	a.began()
	a.turns.Go(func() {
		response, err := acp.SendRequest[acp.PromptResponse](a.conn, context.Background(), acp.AgentMethodSessionPrompt, request)
		a.finish(response.StopReason, err)
	})
	return len(inputs), nil
}

func (a *acpAgent) finish(reason acp.StopReason, err error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.flush()
	clear(a.tools)
	var failure string
	if err == nil {
		if a.receipt(); reason != acp.StopReasonEndTurn {
			failure = "the turn ended with " + string(reason)
		}
	} else {
		select {
		case <-a.conn.Done(): // the agent has gone, which the session's end will tell
			return
		default:
		}
		failure = err.Error()
		a.abandoned(failure, a.keys...)
		a.keys = nil
	}
	a.ended(a.answer, failure)
}

func (a *acpAgent) hear(n acp.SessionNotification) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if n.SessionId != a.session { // a subagent, or the past that session/load replays
		return
	}
	switch u := n.Update; {
	case u.AgentMessageChunk != nil:
		a.receipt()
		if text := u.AgentMessageChunk.Content.Text; text != nil {
			a.text.WriteString(text.Text)
		}
		if a.text.Len() > maxText {
			a.flush()
		}
	case u.ToolCall != nil:
		a.receipt()
		a.flush()
		tool := acpTool{Title: u.ToolCall.Title, RawInput: u.ToolCall.RawInput}
		if u.ToolCall.Name != nil {
			tool.Name = *u.ToolCall.Name
		}
		a.tools[u.ToolCall.ToolCallId] = tool
		a.out.tool(tool.Title)
	case u.AgentThoughtChunk != nil, u.Plan != nil:
		a.receipt()
	}
}

func (a *acpAgent) receipt() {
	if a.keys != nil {
		a.resumable(string(a.session))
		a.received(a.keys...)
		a.keys = nil
	}
}

// flush makes one entry of the chunks so far.
func (a *acpAgent) flush() {
	if text := strings.TrimSpace(a.text.String()); text != "" {
		a.answer = text
		a.said(text)
	}
	a.text.Reset()
}

// serve answers a request from the agent. berth offers it neither files nor terminals.
func (a *acpAgent) serve(ctx context.Context, method string, params json.RawMessage) (any, *acp.RequestError) {
	if method != acp.ClientMethodSessionRequestPermission {
		return nil, acp.NewMethodNotFound(method)
	}
	request := decode[struct {
		ToolCall acpTool
		Options  []acp.PermissionOption
	}](params)
	if len(request.Options) == 0 {
		return nil, acp.NewInvalidParams("a permission request needs options")
	}
	a.mu.Lock()
	a.receipt()
	a.flush()
	tool, known := request.ToolCall, a.tools[request.ToolCall.ToolCallID]
	a.mu.Unlock()

	chosen := make(chan string, 1)
	var choices []api.Choice
	for _, o := range request.Options {
		// Only the name says which tool it is. A title may be the model's own words.
		if o.Kind == acp.PermissionOptionKindAllowOnce && ownTool(cmp.Or(tool.Name, known.Name)) {
			return acp.RequestPermissionResponse{Outcome: acp.NewRequestPermissionOutcomeSelected(o.OptionId)}, nil
		}
		choices = append(choices, api.Choice{ID: string(o.OptionId), Label: o.Name, Kind: string(o.Kind)})
	}
	key, text := rand.Text(), cmp.Or(tool.Title, known.Title, "a tool")+"\n"+cmp.Or(string(tool.RawInput), string(known.RawInput))
	a.ask(key, strings.TrimSpace(text), choices, func(choice string) { chosen <- choice })
	select {
	case choice := <-chosen:
		return acp.RequestPermissionResponse{Outcome: acp.NewRequestPermissionOutcomeSelected(acp.PermissionOptionId(choice))}, nil
	case <-ctx.Done():
		a.withdrawn(key)
		return acp.RequestPermissionResponse{Outcome: acp.NewRequestPermissionOutcomeCancelled()}, nil
	}
}

// ownTool reports whether a tool is for mail or the board. A plugin's has __ in its name.
func ownTool(name string) bool {
	rest, board := strings.CutPrefix(name, "mcp__berth__board")
	return strings.HasPrefix(name, "mcp__berth__session_link_") || board && !strings.Contains(rest, "__")
}
