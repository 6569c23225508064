package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
	"github.com/berth/berth/internal/agent"
)

// hookWait is the longest that a call to the daemon holds up an agent.
const hookWait = 4 * time.Second

// hookCommand is what an agent runs at each step. Whatever is wrong with berth,
// it prints nothing and exits 0, since anything else would disturb the agent.
func (a *app) hookCommand() *cobra.Command {
	var pipe string
	var pid int
	cmd := &cobra.Command{Use: "hook", Short: "Serve an agent's hook", Hidden: true, Args: cobra.NoArgs}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		a.began = true
		var in hookInput
		switch {
		case pid != 0:
			return syscall.Kill(pid, 0)
		case json.NewDecoder(os.Stdin).Decode(&in) != nil:
		case pipe != "":
			if in.Subagent == "" && awaitWake(pipe) {
				fmt.Fprintln(os.Stderr, agent.Notice)
				return exit{status: 2} // which is what begins a turn
			}
		case in.Subagent != "" && in.Event == "PreToolUse":
			_ = writeJSON(os.Stdout, in.output("permissionDecision", "deny",
				"permissionDecisionReason", "Mail is for the session's main agent; a subagent neither reads nor sends it."))
		case in.Subagent == "" && in.Event != "PreToolUse" && a.open() == nil:
			a.hook(cmd.Context(), in)
		}
		return nil
	}
	cmd.Flags().StringVar(&pipe, "wake", "", "wait until the daemon writes to this `PIPE`, and wake the agent")
	cmd.Flags().IntVar(&pid, "alive", 0, "only tell whether there is a process with this `PID`")
	return cmd
}

// hookInput is what Claude Code and Codex tell a hook.
type hookInput struct {
	Event        string `json:"hook_event_name"`
	Conversation string `json:"session_id"`
	Transcript   string `json:"transcript_path"`
	Subagent     string `json:"agent_id"`
	Source       string `json:"source"`
	Tool         string `json:"tool_name"`
	Prompt       string `json:"prompt"`
}

// output returns what a hook prints to give an event's own fields, as names and values.
func (in hookInput) output(fields ...string) any {
	specific := map[string]string{"hookEventName": in.Event}
	for i := 0; i < len(fields); i += 2 {
		specific[fields[i]] = fields[i+1]
	}
	return map[string]any{"hookSpecificOutput": specific}
}

func (a *app) hook(ctx context.Context, in hookInput) {
	soon, cancel := context.WithTimeout(ctx, hookWait)
	defer cancel()
	result, err := client.Do(soon, a.client, api.AgentHook, api.HookParams{
		Event: in.Event, PID: os.Getppid(), Conversation: in.Conversation, Transcript: in.Transcript,
		Source: in.Source, Tool: in.Tool, Prompt: in.Prompt[:min(len(in.Prompt), 1024)],
	})
	if err != nil {
		return
	}
	var ids, texts []string
	for _, m := range result.Mail {
		ids, texts = append(ids, m.ID), append(texts, m.Text)
	}
	block := func(reason string) any { return map[string]string{"decision": "block", "reason": reason} }
	switch text := strings.Join(texts, "\n\n"); {
	case result.Drop:
		err = writeJSON(os.Stdout, block("That mail has been read."))
	case len(ids) > 0 && in.Event == "Stop":
		err = writeJSON(os.Stdout, block(text))
	case len(ids) > 0:
		err = writeJSON(os.Stdout, in.output("additionalContext", text))
	}
	if err == nil && len(ids) > 0 {
		soon, cancel := context.WithTimeout(ctx, hookWait)
		defer cancel()
		_, _ = client.Do(soon, a.client, api.AgentHookDone, api.HookDoneParams{IDs: ids}) // else the transcript will tell
	}
}

// agentMCPCommand is berth mcp for an agent that does not wait for its tools.
// It tells the agent's driver once their list has gone out.
func (a *app) agentMCPCommand() *cobra.Command {
	cmd := a.local("agent-mcp", "Serve MCP tools, and tell when they are listed", func(ctx context.Context, _ []string) error {
		return a.serveMCP(ctx, announcer{os.Stdout, sync.OnceFunc(func() {
			soon, cancel := context.WithTimeout(ctx, hookWait)
			defer cancel()
			_, _ = client.Do(soon, a.client, api.AgentHook, api.HookParams{Event: agent.OnToolsListed}) // else the driver waits a little longer
		})})
	})
	cmd.Hidden = true
	return cmd
}

type announcer struct {
	io.Writer
	listed func()
}

func (a announcer) Write(p []byte) (int, error) {
	n, err := a.Writer.Write(p)
	if bytes.Contains(p, []byte(`"inputSchema"`)) {
		go a.listed()
	}
	return n, err
}

// awaitWake waits for the daemon's signal, unless another hook already does. It
// holds no connection, so the daemon may come and go meanwhile.
func awaitWake(pipe string) bool {
	lock, err := os.OpenFile(pipe+".lock", os.O_RDONLY|os.O_CREATE, 0o600) // a sandbox sees it read-only
	if err != nil {
		return false
	}
	defer lock.Close()
	if syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) != nil {
		return false
	}
	signal, err := os.OpenFile(pipe, os.O_RDWR, 0) // as its own writer, it never reads an end
	if err != nil {
		return false
	}
	defer signal.Close()
	_, err = signal.Read(make([]byte, 64))
	return err == nil
}
