package e2e

import (
	"strings"
	"testing"

	"github.com/berth/berth/internal/berthtest"
)

func TestATerminalIsToldWhatGoesOn(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	b.Run("run", "-d", "--name", "slow", "--", "sh", "-c", "read line")
	u := b.Terminal(berthtest.Window{}, "wait", "slow", "--any")
	u.Expect("waiting (")
	b.Run("type", "slow", "--enter")
	u.Exits(0)
	if got := u.Received(); !strings.HasSuffix(got, "\r\x1b[Kslow\r\n") {
		t.Errorf("the line was not cleared before the result: %q", got)
	}

	u = b.Terminal(berthtest.Window{}, "run", "true", "--sandbox")
	u.Expect("--sandbox went to true")
	u.Exits(0)
}

func TestAnInterruptedRunSaysThatItsSessionMayStart(t *testing.T) {
	t.Parallel()
	b, sh := gitProject(t)
	sh(`mkfifo paused go
		printf '#!/bin/sh\necho >"%s/paused"; read -r line <"%s/go"\n' "$PWD" "$PWD" >.git/hooks/post-checkout
		chmod +x .git/hooks/post-checkout`)
	u := b.Terminal(berthtest.Window{}, "run", "-d", "--name", "late", "--worktree", "--", "cat")
	sh("cat paused")
	u.Type("\x03")
	u.Expect("the session may still start")
	if status := u.Wait(); status != -1 {
		t.Errorf("it exited with %d, and did not die of the signal", status)
	}
	sh("echo >go")
	berthtest.Eventually(t, "the session to be listed", func() bool { return strings.Contains(b.Run("ls"), "running") })
}
