package agent

import (
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/berth/berth/api"
)

// claude drives Claude Code.
type claude struct{}

const (
	claudeSwitches = `-c --continue -p --print -h --help -v --version --verbose --ide --chrome --no-chrome --bare --brief --bg --background
		--dangerously-skip-permissions --allow-dangerously-skip-permissions --fork-session --strict-mcp-config --disable-slash-commands
		--restricted --safe-mode --ax-screen-reader --exclude-dynamic-system-prompt-sections --desktop --tmux`
	claudeLists       = "--add-dir --allowedTools --allowed-tools --disallowedTools --disallowed-tools --mcp-config --tools --betas --file"
	claudeSubcommands = `accept-program agents attach auth auto-mode doctor gateway import install logs mcp plugin plugins purge respawn rm
		setup-token stop kill ultrareview update upgrade`

	// The hook that wakes an idle Claude Code waits on this pipe, in the session's folder.
	wakePipe    = "wake"
	wakeTimeout = 20 * 24 * 60 * 60 // seconds; a JavaScript timer holds no more than 24 days
	onToolBatch = "PostToolBatch"
)

func (claude) parse(argv []string) (command, bool) {
	c := split(argv, api.AgentClaude, claudeSwitches, claudeLists)
	return c, !c.runs(claudeSubcommands) && !c.has("-p --print -h --help -v --version --bg --background --desktop --cloud")
}

func (d claude) launch(ctx context.Context, l launch) ([]string, error) {
	settings, err := claudeSettings(ctx, l.place, l.take("--settings"), l.cwd)
	if err != nil {
		return nil, err
	}
	hooks := child(settings, "hooks")
	for _, event := range []string{onStart, onPrompt, onToolCall, onPermission, onToolBatch, onStop} {
		addHook(hooks, event, object{"command": l.hookCommand(), "timeout": hookTimeout})
	}
	for _, event := range []string{onStart, onPrompt, onStop} {
		addHook(hooks, event, object{
			"command": l.hookCommand("--wake", filepath.Join(l.seenAt, wakePipe)), "timeout": wakeTimeout,
			"asyncRewake": true, "rewakeSummary": "New mail", "rewakeMessage": "Notice:",
		})
	}
	add(child(settings, "permissions"), "allow", "mcp__berth")

	// In a file, the user's settings stay out of the process list.
	const file = "claude-settings.json"
	text, _ := json.Marshal(settings) // they were decoded from JSON
	if err := os.WriteFile(filepath.Join(l.dir, file), text, 0o600); err != nil {
		return nil, err
	}
	pipe := filepath.Join(l.dir, wakePipe)
	if err := syscall.Mkfifo(pipe, 0o600); err != nil && !errors.Is(err, fs.ErrExist) {
		return nil, err
	}
	if err := os.WriteFile(pipe+".lock", nil, 0o600); err != nil { // a sandboxed hook could not make it
		return nil, err
	}
	servers, _ := json.Marshal(object{"mcpServers": object{"berth": object{
		"command": l.berth, "args": []string{"agent-mcp"},
		"alwaysLoad": true, // or the model would have to search for the tools
	}}})
	more := []string{"--mcp-config", string(servers), "--settings", filepath.Join(l.seenAt, file)}
	if l.resume != "" {
		d.forget(&l.command)
		more = append(more, "--resume", l.resume)
	}
	return l.join(more...), nil
}

func (claude) forget(c *command) {
	c.take("-c --continue -r --resume --session-id --fork-session --from-pr --teleport")
	c.operands = nil
}

// claudeSettings reads the user's --settings, of which only the last counts: JSON, or a file of it.
func claudeSettings(ctx context.Context, p place, given []string, cwd string) (settings object, err error) {
	if len(given) == 0 {
		return object{}, nil
	}
	last := given[len(given)-1]
	text := []byte(last)
	if !strings.HasPrefix(strings.TrimSpace(last), "{") {
		if !filepath.IsAbs(last) {
			last = filepath.Join(cwd, last)
		}
		text, err = readFile(ctx, p, last)
	}
	if err == nil {
		err = json.Unmarshal(text, &settings)
	}
	if err != nil || settings == nil {
		return nil, invalid("claude's --settings must be a JSON object, or a file that holds one: %v", err)
	}
	return settings, nil
}

// look finds the box between the screen's last two rules.
func (claude) look(screen api.Screen, listed bool) (v view) {
	if !listed { // a turn that began now would lack berth's tools
		v.loading = 5 * time.Second
	}
	all := rows(screen.Text)
	top, bottom := -1, -1
	for i, r := range all {
		if strings.HasPrefix(r.text, "───") {
			top, bottom = bottom, i
		}
	}
	v.busy, v.aside = shows(all[bottom+1:], "esc to interrupt"), spins(screen.Title)
	v.unknown = wordAfter(all, "Unknown command: ")
	v.box = top >= 0 && top < screen.CursorRow && screen.CursorRow < bottom &&
		(hasAnyPrefix(all[top+1].text, "❯", "!") || strings.Contains(all[top].text, "↑")) // a long draft scrolls its marker away
	if !v.box {
		v.dialog = asks(all)
	} else if v.draft = draftIn(all[top+1:bottom], "❯"); screen.CursorCol == 2 && strings.HasPrefix(v.draft, `Try "`) {
		v.draft = "" // the placeholder, which NO_COLOR leaves plain
	}
	return v
}

func (claude) read(line []byte) record {
	var e struct {
		Type, Subtype                                            string
		Timestamp                                                time.Time
		IsSidechain, IsMeta, IsCompactSummary, IsAPIErrorMessage bool
		Origin                                                   struct{ Kind string }
		Message                                                  struct {
			Content    content
			StopReason string `json:"stop_reason"`
			ID         string
			Usage      struct {
				Input   int64 `json:"input_tokens"`
				Written int64 `json:"cache_creation_input_tokens"`
				Read    int64 `json:"cache_read_input_tokens"`
				Output  int64 `json:"output_tokens"`
			}
		}
		Attachment struct {
			Type            string
			Content, Prompt content
		}
	}
	_ = json.Unmarshal(line, &e) // it keeps the fields that fit
	r, text := record{time: e.Timestamp}, string(e.Message.Content)
	u := e.Message.Usage
	r.charge = charge{e.Message.ID, api.Usage{InputTokens: u.Input + u.Written, CachedInputTokens: u.Read, OutputTokens: u.Output}}
	switch {
	case e.IsSidechain, e.IsMeta, e.IsCompactSummary:
	case e.Attachment.Type == "hook_additional_context":
		r.shown = string(e.Attachment.Content)
	case e.Attachment.Type == "queued_command" && !strings.HasPrefix(string(e.Attachment.Prompt), "<task-notification>"):
		r.user = string(e.Attachment.Prompt)
	case e.Subtype == "turn_duration":
		r.end = true
	case e.IsAPIErrorMessage:
		r.end, r.failure = true, text
	case e.Type == "assistant" && text != "No response requested.":
		r.assistant, r.active, r.final = text, true, e.Message.StopReason == "end_turn"
	case e.Type == "user" && strings.HasPrefix(text, "[Request interrupted by user"):
		r.end, r.failure = true, interrupted
	case e.Type == "user" && e.Origin.Kind == "task-notification":
		r.active = true
	case e.Type == "user" && text != "" && !hasAnyPrefix(text, "<command-name>", "<local-command-", "<bash-"):
		r.user, r.active = strings.TrimSpace(text), true
	}
	return r
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	for _, prefix := range prefixes {
		if strings.HasPrefix(text, prefix) {
			return true
		}
	}
	return false
}

// Not Stop: Claude Code shows the model a Stop hook's text twice, and drops the
// ninth in a row. Waking it after the turn is as quick.
func (claude) carriesMail(event string) bool { return event == onPrompt || event == onToolBatch }

// wake releases the hook that waits in the background. With none there, the pipe does not open.
func (claude) wake(_ context.Context, s sleeper) bool {
	pipe, err := os.OpenFile(filepath.Join(s.dir, wakePipe), os.O_WRONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return false
	}
	defer pipe.Close()
	_ = pipe.SetWriteDeadline(time.Now().Add(time.Second)) // the agent's side may have filled it
	_, err = pipe.WriteString("\n")
	return err == nil
}
