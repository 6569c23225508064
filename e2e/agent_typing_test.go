package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/need"
)

// swallower looks like Claude Code, and ignores the first Enter after each paste.
const swallower = `
const fs = require("fs"), rule = "─".repeat(40);
let draft = "", enters = 0;
const paint = () => process.stdout.write("\x1b[?2004h\x1b[2J\x1b[H" + rule + "\r\n\r\n" + rule + "\x1b[2;1H❯ " + draft);
process.stdin.setRawMode(true).on("data", data => {
	for (const key of String(data).replace(/\x1b\[20[01]~/g, "")) {
		if (key != "\r") draft += key;
		else if (++enters == 2) fs.appendFileSync("submitted", draft + "\n"), draft = "", enters = 0;
	}
	paint();
});
paint();
`

func TestPromptOutlastsASwallowedEnter(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	if err := os.WriteFile(filepath.Join(b.Dir, "claude.js"), []byte(swallower), 0o600); err != nil {
		t.Fatal(err)
	}
	b.Run("run", "-d", "--name", "a", "--agent", "claude", "--prompt", "hello", "--", need.Program(t, "node"), "claude.js")
	b.Run("wait", "a", "--for", "hello", "--from", "0", "--timeout", "1m")
	b.KillDaemon()
	b.Run("wait", "a", "--idle", "--timeout", "1m")
	if got, err := os.ReadFile(filepath.Join(b.Dir, "submitted")); string(got) != "hello\n" {
		t.Errorf("it was given %q: %v", got, err)
	}
}
