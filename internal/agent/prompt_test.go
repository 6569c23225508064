package agent

import (
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

func TestBlankPromptIsRefused(t *testing.T) {
	const text = "\x03 \x1b\n\x7f"
	_, err := new(Service).prompt(t.Context(), api.PromptParams{Text: text})
	planErr := plan(t.Context(), api.RunParams{Prompt: text}, &api.Session{Command: []string{"claude"}, Mode: api.TTY})
	if wire.CodeOf(err) != wire.CodeInvalidArgument || wire.CodeOf(planErr) != wire.CodeInvalidArgument {
		t.Errorf("prompt gave %v, and run %v", err, planErr)
	}
}
