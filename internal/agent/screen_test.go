package agent

import (
	"testing"

	"github.com/berth/berth/api"
)

func TestCodexBoxIsEmptyOnlyWithItsPlaceholder(t *testing.T) {
	for box, empty := range map[string]bool{
		" \x1b[0;2mAsk Codex to do anything\x1b[0m": true,
		" DRAFT":      false,
		"\n\n  DRAFT": false,
		"\n  DRAFT":   false,
	} {
		screen := api.Screen{Title: "work", Text: "\n\x1b[0;1m›\x1b[0m" + box + "\n\n  footer", CursorRow: 1, CursorCol: 2}
		if v := (codex{}).look(screen, false); !v.box || v.empty() != empty {
			t.Errorf("%q looks like %+v", box, v)
		}
	}
}
