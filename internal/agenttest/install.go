// Package agenttest runs the real Claude Code and Codex for tests, against a
// scripted model. The agents are pinned copies from npm. They get a test's new
// HOME and a dummy key, and are pointed at loopback only. No real model is involved.
//
//	b := berthtest.New(t)
//	model := agenttest.Setup(t, b, api.AgentClaude)
//	model.Script(agenttest.Shell("echo hi"), agenttest.Say("done"))
//	b.Run("run", "-d", "--name", "a", "--prompt", "MARKER", "--", "claude")
//	if model.WaitFor("MARKER").Count("MARKER") != 1 { … }
package agenttest

import (
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/berth/berth/internal/home"
	"github.com/berth/berth/internal/need"
)

var (
	//go:embed testdata/package.json
	manifest []byte
	//go:embed testdata/package-lock.json
	lockFile []byte
)

// NodeModules returns the node_modules folder that holds the pinned packages:
// both agents and @agentclientprotocol/sdk. The first
// test to ask installs them in the user's cache folder, for all later runs.
func NodeModules(t testing.TB) string {
	t.Helper()
	need.Program(t, "node")
	need.Program(t, "npm")
	dir, err := installed()
	if err != nil {
		t.Fatalf("install the agents: %v", err)
	}
	return filepath.Join(dir, "node_modules")
}

var installed = sync.OnceValues(func() (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "berth-test-agents", fmt.Sprintf("%.8x", sha256.Sum256(lockFile)))
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	lock, err := os.Open(dir) // against other test processes
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	done := filepath.Join(dir, "installed")
	if _, err := os.Stat(done); err == nil {
		return dir, linkClaude(dir)
	}
	if err := install(dir); err != nil {
		return "", err
	}
	return dir, os.WriteFile(done, nil, 0o644)
})

func install(dir string) error {
	if err := errors.Join(
		os.WriteFile(filepath.Join(dir, "package.json"), manifest, 0o644),
		os.WriteFile(filepath.Join(dir, "package-lock.json"), lockFile, 0o644),
	); err != nil {
		return err
	}
	npm := exec.Command("npm", "ci", "--ignore-scripts", "--prefer-offline", "--no-audit", "--no-fund")
	npm.Dir = dir
	if out, err := npm.CombinedOutput(); err != nil {
		return fmt.Errorf("npm ci: %w\n%s", err, out)
	}
	return linkClaude(dir)
}

// linkClaude puts Claude Code's native binary where its install script would.
// The link is relative, so that a copy of the folder works for another user.
func linkClaude(dir string) error {
	platform := runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	native := filepath.Join("..", "@anthropic-ai", "claude-code-"+platform, "claude")
	bin := filepath.Join(dir, "node_modules", ".bin")
	if _, err := os.Stat(filepath.Join(bin, native)); err != nil {
		return err
	}
	return home.Relink(filepath.Join(bin, "claude"), native)
}

// ExampleACP returns the command of the example agent in @agentclientprotocol/sdk,
// which is pinned to the last major version that ships it.
func ExampleACP(t testing.TB) []string {
	t.Helper()
	return []string{"node", filepath.Join(NodeModules(t), "@agentclientprotocol", "sdk", "dist", "examples", "agent.js")}
}
