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
