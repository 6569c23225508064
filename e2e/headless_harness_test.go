package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/agenttest"
	"github.com/berth/berth/internal/berthtest"
)

// A headless is a session named "agent", and for the real agents, its model.
type headless struct {
	*berthtest.Berth
	t     *testing.T
	kind  string
	model *agenttest.Model
}

// eachHeadless runs a story with each real agent, whose session it has yet to start.
func eachHeadless(t *testing.T, story func(headless)) {
	t.Parallel()
	for _, kind := range agenttest.Kinds {
		t.Run(kind, func(t *testing.T) {
			h := newHeadless(t, kind)
			h.model = agenttest.Setup(t, h.Berth, kind)
			story(h)
		})
	}
}

func newHeadless(t *testing.T, kind string) headless {
	t.Parallel()
	h := headless{Berth: berthtest.New(t), t: t, kind: kind}
	t.Cleanup(func() {
		if t.Failed() {
			for _, args := range [][]string{{"logs", "agent"}, {"logs", "--stderr", "agent"}, {"mail", "ls"}, {"show", "agent"}} {
				out, _, _ := h.Try(args...)
				t.Logf("%s:\n%s", args, out[max(0, len(out)-3000):])
			}
		}
	})
	return h
}

func (h headless) start(command ...string) {
	h.t.Helper()
	h.Run(append([]string{"run", "-d", "--name", "agent", "--headless", "--agent", h.kind, "--"}, command...)...)
}

func (h headless) idle() { h.t.Helper(); h.Run("wait", "agent", "--idle", "--timeout", "1m") }

func (h headless) send(args ...string) (id string) {
	h.t.Helper()
	return berthtest.JSON[api.Sent](h.Berth, append([]string{"send", "agent"}, args...)...).Results[0].ID
}

func (h headless) message(id string) api.Message {
	h.t.Helper()
	return berthtest.JSON[api.Message](h.Berth, "mail", "show", id)
}

// reaches waits until a message has a status or a receipt.
func (h headless) reaches(id, state string) {
	h.t.Helper()
	berthtest.Eventually(h.t, "the message to be "+state, func() bool {
		m := h.message(id)
		return m.Status == state || m.Receipt == state
	})
}

// once checks that the model's latest request has each marker once, in order.
func (h headless) once(markers ...string) {
	h.t.Helper()
	last, at := h.model.Last(), -1
	for _, marker := range markers {
		next := strings.Index(last.Text, marker)
		if n := last.Count(marker); n != 1 || next < at {
			h.t.Fatalf("the model sees %.40q %d times, first at %d; want it once, after %d", marker, n, next, at)
		}
		at = next
	}
}

// exits runs berth, and checks its status and that its output has each text.
func (h headless) exits(status int, args []string, texts ...string) {
	h.t.Helper()
	stdout, stderr, got := h.Try(args...)
	missing := func(text string) bool { return !strings.Contains(stdout+stderr, text) }
	if got != status || slices.ContainsFunc(texts, missing) {
		h.t.Fatalf("berth %q exited %d with %q and %q; want %d and %q", args, got, stdout, stderr, status, texts)
	}
}

func (h headless) prompts(text string, status int, texts ...string) {
	h.t.Helper()
	h.exits(status, []string{"prompt", "agent", text, "--wait", "--timeout", "1m"}, texts...)
}

func (h headless) exists(name string) bool {
	_, err := os.Stat(filepath.Join(h.Dir, name))
	return err == nil
}

func (h headless) signal(pid int, sig syscall.Signal) {
	h.t.Helper()
	if pid <= 0 || syscall.Kill(pid, sig) != nil {
		h.t.Fatalf("cannot send %v to process %d", sig, pid)
	}
}
