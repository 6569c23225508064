//go:build linux

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
)

func TestEphemeralSandboxGoesWithItsConnection(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	c := dialPlain(t, b)
	c.call("1", "sandbox.create", `{"name":"brief","ephemeral":true}`)
	c.expect("result.ephemeral", "true")
	b.Run("run", "-d", "--in", "brief", "--", "sleep", "999")
	b.Run("run", "--in", "brief", "--", "touch", "kept")
	b.Run("sandbox", "fork", "brief", "copy")

	c.Close()
	berthtest.Eventually(t, "the sandbox to go", func() bool { return len(berthtest.JSON[[]api.Sandbox](b, "sandbox", "ls")) == 1 })
	if left := berthtest.JSON[[]api.Session](b, "ls", "-a"); len(left) > 0 {
		t.Errorf("its sessions stay: %+v", left)
	}
	b.KillDaemon()
	if copied := berthtest.JSON[api.Sandbox](b, "sandbox", "show", "copy"); copied.Ephemeral {
		t.Error("a fork is ephemeral")
	}
	b.Run("sandbox", "exec", "copy", "--", "test", "-f", "kept")
}

func TestEphemeralSandboxesAreLimited(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	c := dialPlain(t, b)
	create := func(pairs ...string) string {
		_ = c.SetDeadline(time.Now().Add(berthtest.Patience))
		c.call("1", "sandbox.create", `{"empty":true,"ephemeral":true}`)
		return jsonAt(c.expect(pairs...), "result.id")
	}
	for range api.MaxEphemeral - 1 {
		b.Run("sandbox", "stop", create("error", jsonAbsent)) // or they would all take memory at once
	}
	last := create("error", jsonAbsent)
	create("error.data.code", "limit_exceeded")
	b.Run("sandbox", "rm", last)
	create("error", jsonAbsent)

	b.Run("daemon", "stop")
	if left, _ := os.ReadDir(filepath.Join(b.Home, "sandboxes")); len(left) > 0 {
		t.Errorf("%d sandboxes outlive their daemon", len(left))
	}
}

func TestBareSessionStaysBare(t *testing.T) {
	t.Parallel()
	b := berthtest.New(t)
	c := dialPlain(t, b)
	c.call("1", "session.run", `{"name":"bare","bare":true,"mode":"pipe","command":["env"],"env":{"ONLY":"this"}}`)
	c.expect("result.bare", "true")
	b.Run("wait", "bare")
	b.Run("restart", "bare")
	b.Run("wait", "bare")
	if got := b.Run("logs", "bare"); got != strings.Repeat("ONLY=this\n", 2) {
		t.Errorf("its two runs printed %q", got)
	}
	c.call("2", "session.run", `{"bare":true,"agent":"claude","command":["true"]}`)
	c.expect("error.data.code", "invalid_argument")
}
