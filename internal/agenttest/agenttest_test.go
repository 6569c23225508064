package agenttest_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/berth/berth/internal/agenttest"
	"github.com/berth/berth/internal/berthtest"
)

func TestMain(m *testing.M) { berthtest.Main(m) }

// With no help from berth, each agent's terminal interface follows the script.
func TestAgentsFollowTheScript(t *testing.T) {
	for _, kind := range agenttest.Kinds {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			b := berthtest.New(t)
			model, gate := agenttest.Setup(t, b, kind), agenttest.NewGate(t)
			model.On("MARKER", gate.Shell(), agenttest.Shell("echo $((6*7))nd"), agenttest.Risky("touch allowed"), agenttest.Say("all done"))
			b.Run("run", "-d", "--name", "a", "--agent", "none", "--", kind, "MARKER")
			defer func() {
				if t.Failed() {
					t.Log(b.Run("screen", "a"))
				}
			}()
			shows := func(text string) {
				berthtest.Eventually(t, text, func() bool { return strings.Contains(b.Run("screen", "a"), text) })
			}

			gate.Open()
			model.WaitFor("42nd")
			shows("1. Yes")
			berthtest.Eventually(t, "the dialog to take a key", func() bool {
				b.Run("keys", "a", "Enter")
				_, err := os.Stat(filepath.Join(b.Dir, "allowed"))
				return err == nil
			})
			shows("all done")
			if last := model.Last(); last.N != 4 || last.Count("MARKER") != 1 {
				t.Errorf("request %d holds the prompt %d times, want request 4 and once", last.N, last.Count("MARKER"))
			}
		})
	}
}
