package agenttest

import (
	"context"
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/shellwords"
)

// An Answer is what the model does with one request. After any but [Say] and
// [Fail], the agent runs a tool and makes a further request in the same turn.
type Answer func(context.Context, Request) action

// An action is an answer in terms that both protocols have.
type action struct {
	text    string
	failure string
	command string
	risky   bool
	server  string // of an MCP tool
	tool    string
	args    object
}

func always(a action) Answer { return func(context.Context, Request) action { return a } }

// Say ends the turn with text.
func Say(text string) Answer { return always(action{text: text}) }

// Fail refuses the request with an error that is not worth a retry.
func Fail(message string) Answer { return always(action{failure: message}) }

// Tool calls a tool of the MCP server berth, such as session_link_send.
func Tool(name string, args map[string]any) Answer {
	return always(action{server: "berth", tool: name, args: args})
}

// Builtin calls one of the agent's own tools, such as Claude Code's Agent, or
// with its namespace, Codex's multi_agent_v1.spawn_agent.
func Builtin(name string, args map[string]any) Answer { return always(action{tool: name, args: args}) }

// Shell runs a command, for which the agent needs no permission. Codex runs it
// in its sandbox, where it may write only to the working folder and /tmp.
func Shell(command string) Answer {
	return always(action{command: "sh -c " + shellwords.Quote(command)})
}

// Risky runs a command that writes, such as "touch file", for which the agent asks permission.
func Risky(command string) Answer { return always(action{command: command, risky: true}) }

// Decide picks the answer once the request is there, say to reply to a message
// whose id is in it. It does not run on the test's goroutine.
func Decide(pick func(Request) Answer) Answer {
	return func(ctx context.Context, r Request) action { return pick(r)(ctx, r) }
}

// Hold keeps the agent waiting for an answer until release is called.
func Hold(answer Answer) (held Answer, release func()) {
	released := make(chan struct{})
	return func(ctx context.Context, r Request) action {
		select {
		case <-released:
		case <-ctx.Done():
		}
		return answer(ctx, r)
	}, sync.OnceFunc(func() { close(released) })
}

// A Gate keeps an agent in the middle of a tool call.
type Gate struct {
	t   testing.TB
	dir string
}

// NewGate returns a closed gate.
func NewGate(t testing.TB) *Gate { return &Gate{t, t.TempDir()} }

// Shell is a command that runs until the gate opens.
func (g *Gate) Shell() Answer {
	return Shell("cd " + g.dir + " && touch reached && while [ -e reached ]; do sleep 0.02; done")
}

// Reached waits until the command is running.
func (g *Gate) Reached() {
	g.t.Helper()
	berthtest.Eventually(g.t, "the agent to run its tool", func() bool {
		_, err := os.Stat(filepath.Join(g.dir, "reached"))
		return err == nil
	})
}

// Open waits until the command is running, and lets it finish.
func (g *Gate) Open() {
	g.t.Helper()
	g.Reached()
	if err := os.Remove(filepath.Join(g.dir, "reached")); err != nil {
		g.t.Fatal(err)
	}
}
