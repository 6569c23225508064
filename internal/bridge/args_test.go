package bridge

import (
	"strings"
	"testing"
)

func TestArguments(t *testing.T) {
	for _, c := range []struct{ kind, command, resume, prefix, suffix, refusal string }{
		{kind: "claude", command: "claude --session-id a --model m", suffix: " --session-id a --model m"},
		{kind: "claude", command: "claude --session-id a -c --model m -r --resume=b --fork-session", resume: "x", suffix: " --resume=x --model m"},
		{kind: "claude", command: "npx claude --model m", prefix: "claude --print ", suffix: " --model m"},
		{kind: "claude", command: "/bin/claude hello", refusal: "--prompt"},
		{kind: "claude", command: "claude -p hello", refusal: "--prompt"},
		{kind: "codex", command: "codex -s read-only --model=m -c a=b", prefix: "app-server ", suffix: ` -c sandbox_mode="read-only" -c model="m" -c a=b`},
		{kind: "codex", command: "codex --search -C dir", suffix: ` -c web_search="live" -C dir`},
		{kind: "codex", command: "codex -m", refusal: "needs a value"},
		{kind: "acp", command: "acp serve --stdio", prefix: "serve --stdio", suffix: "serve --stdio"},
	} {
		args, err := arguments(Options{Kind: c.kind, Command: strings.Fields(c.command)}, drivers[c.kind](link{resume: c.resume}))
		got := strings.Join(args, " ")
		if (err != nil) != (c.refusal != "") || err != nil && !strings.Contains(err.Error(), c.refusal) ||
			!strings.HasPrefix(got, c.prefix) || !strings.HasSuffix(got, c.suffix) {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}
