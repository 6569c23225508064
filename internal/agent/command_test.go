package agent

import (
	"strings"
	"testing"

	"github.com/berth/berth/api"
)

func TestCommandLines(t *testing.T) {
	for _, c := range []struct {
		kind, given string
		want        string // with NEW as an added option; "" if it opens no terminal interface
	}{
		{"claude", "claude", "claude NEW"},
		{"claude", "claude fix --model opus", "claude --model opus NEW -- fix"},
		{"claude", "claude --verbose fix --add-dir a b", "claude --verbose --add-dir a b NEW -- fix"},
		{"claude", "claude --model=opus -- -p", "claude --model=opus NEW -- -p"},
		{"claude", "npx -y @anthropic-ai/claude-code fix", "npx -y @anthropic-ai/claude-code NEW -- fix"},
		{"claude", "env A=claude claude -c", "env A=claude claude -c NEW"},
		{"claude", "sh wrapper --model claude-opus", "sh wrapper --model claude-opus NEW"},
		{"claude", "bash -lc script name fix", "bash -lc script name NEW -- fix"},
		{"claude", "claude --name mcp", "claude --name mcp NEW"},
		{"claude", "claude mcp list", ""},
		{"claude", "claude --model opus -p fix", ""},
		{"codex", "/bin/codex -p work -mo3 fix", "/bin/codex -p work -mo3 NEW -- fix"},
		{"codex", "codex -c a=b exec fix", ""},
		{"codex", "codex --remote=unix://", ""},
	} {
		command, interactive := drivers[c.kind].parse(strings.Fields(c.given))
		got := strings.Join(command.join("NEW"), " ")
		if !interactive {
			got = ""
		}
		if got != c.want {
			t.Errorf("%s became %q, not %q", c.given, got, c.want)
		}
	}
}

func TestAnew(t *testing.T) {
	for _, c := range []struct{ kind, given, want string }{
		{"claude", "claude job --model opus", "claude --model opus"},
		{"claude", "claude -c --resume=a -r b --session-id c --fork-session --verbose -- job", "claude --verbose"},
		{"claude", "sh -c script name job", "sh -c script name"},
		{"codex", "codex -c a=b job -i a.png", "codex -c a=b"},
		{"codex", "codex resume --last -m o3 job", "codex -m o3"},
		{"codex", "codex fork id", "codex"},
		{"acp", "gemini serve -c", "gemini serve -c"},
		{"none", "claude -p job", "claude -p job"},
	} {
		if got := strings.Join(new(Service).Anew(c.kind, strings.Fields(c.given)), " "); got != c.want {
			t.Errorf("%s became %q, not %q", c.given, got, c.want)
		}
	}
}

func TestChoose(t *testing.T) {
	choices := []api.Choice{{ID: "all", Label: "Always", Kind: "allow_always"}, {ID: "no", Label: "Skip it", Kind: "reject_once"}}
	for word, want := range map[string]string{"all": "all", "2": "no", "deny": "no", "skip IT": "no", "allow_always": "all", "allow": "", "3": "", "": ""} {
		if got, err := choose(choices, word); got.ID != want || (err != nil) != (want == "") {
			t.Errorf("%q chose %q, not %q: %v", word, got.ID, want, err)
		}
	}
}
