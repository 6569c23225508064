package agent

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/pelletier/go-toml/v2"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/box"
	"github.com/berth/berth/internal/clip"
	"github.com/berth/berth/internal/runner"
)

// codex drives Codex.
type codex struct{}

const (
	codexSwitches = `-h --help -V --version --strict-config --cloud --oss --approve-for-me --full-auto --yolo --worktree --search --last --all
		--dangerously-bypass-approvals-and-sandbox --dangerously-bypass-hook-trust --no-alt-screen --no-daemon --include-non-interactive`
	codexSubcommands = `agents exec e review login logout mcp mcp-server plugin app-server remote-control completion update doctor sandbox debug
		queue archive delete migrate-rollouts migrate-nfs-db unarchive exec-server features help apply cloud`

	onToolResult = "PostToolUse"
)

func (codex) parse(argv []string) (command, bool) {
	c := split(argv, api.AgentCodex, codexSwitches, "-i --image")
	return c, !c.runs(codexSubcommands) && !c.has("-h --help -V --version --remote --cloud")
}

func (d codex) launch(ctx context.Context, l launch) ([]string, error) {
	hooks := codexHooks(&l.command)
	for _, event := range []string{onStart, onPrompt, onToolCall, onPermission, onToolResult, onStop} {
		addHook(hooks, event, object{"command": l.hookCommand(), "timeout": hookTimeout})
	}
	if err := trustHooks(ctx, l, hooks); err != nil {
		slog.Warn("codex did not list berth's hooks, so it will not run them unasked", "error", err)
	}
	whole := object{"output_token_limit": 100_000} // or it cuts the middle out of a long message
	server := object{
		"command": l.berth, "args": []string{"mcp"}, "default_tools_approval_mode": "approve", "required": true, "tool_timeout_sec": 3600,
		"env_vars": []string{"BERTH_HOME", "BERTH_SESSION", "BERTH_RUN", "BERTH_ISSUE", "XDG_STATE_HOME", "XDG_CONFIG_HOME", box.SocketVariable}, // it passes on few others
		"tools":    object{"session_link_inbox": whole, "session_link_wait": whole},
	}
	switch {
	case l.resume != "":
		d.forget(&l.command)
		l.take("--worktree")
		l.program, l.operands = append(l.program, "resume"), []string{l.resume}
	case l.runs("resume fork"): // their options must follow them
		l.program, l.operands = append(l.program, l.operands[0]), l.operands[1:]
	}
	l.take("--no-daemon") // under Codex's shared server, hooks would run outside the session
	return l.join("--no-daemon", "-c", override("hooks", hooks), "-c", override("mcp_servers.berth", server)), nil
}

func (codex) forget(c *command) {
	c.take("--last --all --include-non-interactive -i --image")
	c.operands = nil
}

// override returns the value of a -c option.
func override(key string, value object) string {
	var text strings.Builder
	_ = toml.NewEncoder(&text).SetTablesInline(true).Encode(object{"v": value}) // it holds only what TOML can
	return key + "=" + strings.TrimSpace(strings.TrimPrefix(text.String(), "v = "))
}

// codexHooks takes the user's own hooks from a command, since a later -c would replace them.
func codexHooks(c *command) object {
	hooks := object{}
	c.options = slices.DeleteFunc(slices.Clone(c.options), func(o option) bool {
		var given struct{ Hooks object }
		if !listed("-c --config", o.name()) || !strings.HasPrefix(o.value(), "hooks") || toml.Unmarshal([]byte(o.value()), &given) != nil {
			return false
		}
		maps.Copy(hooks, given.Hooks)
		return given.Hooks != nil
	})
	return hooks
}

// trustHooks marks berth's hooks, and no others, as trusted for this run. Only
// Codex knows their keys and hashes, so it is asked.
func trustHooks(ctx context.Context, l launch, hooks object) error {
	ctx, cancel := context.WithTimeout(ctx, helperWait)
	defer cancel()
	stdin, in, err := os.Pipe()
	if err != nil {
		return err
	}
	defer stdin.Close()
	out, stdout := io.Pipe()
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		argv := slices.Concat([]string{l.path}, l.program[1:], []string{"-c", override("hooks", hooks), "app-server"})
		stdout.CloseWithError(l.place.run(ctx, runner.Command{Argv: argv, Cwd: l.cwd, Env: l.env, Stdin: stdin, Stdout: stdout}))
	}()
	defer func() {
		in.Close()
		time.AfterFunc(time.Second, cancel)
		_, _ = io.Copy(io.Discard, out) // the answer is all that matters
		<-ended
	}()
	cwd, _ := json.Marshal(l.cwd)
	fmt.Fprintf(in, `{"id":1,"method":"initialize","params":{"clientInfo":{"name":"berth","version":"1"}}}
{"method":"initialized"}
{"id":2,"method":"hooks/list","params":{"cwds":[%s]}}
`, cwd)
	for lines := bufio.NewReader(io.LimitReader(out, 16<<20)); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return err
		}
		var answer struct {
			ID     int
			Result struct {
				Data []struct {
					Hooks []struct{ Key, Command, Source, CurrentHash string }
				}
			}
		}
		if json.Unmarshal(line, &answer) != nil || answer.ID != 2 {
			continue
		}
		err = errors.New("none was in its list")
		for _, folder := range answer.Result.Data {
			for _, hook := range folder.Hooks {
				if hook.Command == l.hookCommand() && hook.Source == "sessionFlags" {
					child(hooks, "state")[hook.Key], err = object{"trusted_hash": hook.CurrentHash}, nil
				}
			}
		}
		return err
	}
}

// look finds the box by its marker, which has a style of its own. The same
// marker before an old prompt or a choice shares its style with what follows.
func (codex) look(screen api.Screen, _ bool) (v view) {
	if screen.Title == "" { // it paints a box at once, and its first dialogs only later
		v.loading = 15 * time.Second
	}
	all := rows(screen.Text)
	top := min(screen.CursorRow, len(all)-1)
	for top > 0 && !hasAnyPrefix(all[top].text, "›", "!") && strings.TrimSpace(clip.Text(all[top].text, 2)) == "" {
		top--
	}
	marked := hasAnyPrefix(all[top].text, "›", "!") && (strings.Contains(all[top].styled, "›\x1b[") || strings.Contains(all[top].styled, "!\x1b["))
	v.busy = spins(screen.Title) || shows(all[max(top-4, 0):top], "esc to interrupt)")
	v.unknown = wordAfter(all[:top], "Unrecognized command '")
	v.dialog = strings.Contains(screen.Title, "Action Required")
	if v.box = marked && !v.dialog; !v.box {
		v.dialog = v.dialog || asks(all)
		return v
	}
	bottom := min(screen.CursorRow+1, len(all))
	for bottom < len(all) && strings.TrimSpace(all[bottom].text) != "" {
		bottom++
	}
	if v.draft = draftIn(all[top:bottom], "›"); v.draft == "" && strings.TrimSpace(all[top].text) == "›" {
		v.draft = "\n" // an empty box has a placeholder, so this is a draft that starts with blank lines
	}
	return v
}

func (codex) read(line []byte) record {
	var e struct {
		Timestamp time.Time
		Payload   struct {
			Type, Role string
			Content    content
			Error      struct{ Message string }
			Info       struct {
				Total json.RawMessage `json:"total_token_usage"`
				Last  struct {
					Input  int64 `json:"input_tokens"`
					Cached int64 `json:"cached_input_tokens"`
					Output int64 `json:"output_tokens"`
				} `json:"last_token_usage"`
			}
			Item struct {
				Type    string
				Content content
			}
		}
	}
	_ = json.Unmarshal(line, &e) // it keeps the fields that fit
	r, p := record{time: e.Timestamp}, e.Payload
	switch cmp.Or(p.Item.Type, p.Type) {
	case "task_started":
		r.active = true
	case "UserMessage":
		r.user, r.active = string(p.Item.Content), true
	case "AgentMessage":
		r.assistant, r.active = string(p.Item.Content), true
	case "message":
		if p.Role == "developer" || p.Role == "user" && strings.HasPrefix(string(p.Content), "<hook_prompt") {
			r.shown = string(p.Content)
		}
	case "token_count":
		u := p.Info.Last
		r.charge = charge{string(p.Info.Total), api.Usage{InputTokens: u.Input - u.Cached, CachedInputTokens: u.Cached, OutputTokens: u.Output}}
	case "task_complete":
		r.end, r.failure = true, p.Error.Message
	case "turn_aborted":
		r.end, r.failure = true, interrupted
	}
	return r
}

func (codex) carriesMail(event string) bool {
	return event == onPrompt || event == onToolResult || event == onStop
}

// wake adds to the thread's queue, which Codex looks at every ten seconds. It has no thread before its
// first turn, and after an interrupt it leaves the queue alone until another turn has ended.
func (codex) wake(ctx context.Context, s sleeper) bool {
	return s.conversation != "" && !s.halted && s.run(ctx, "queue", "--thread", s.conversation, "--message", Notice) == nil
}
