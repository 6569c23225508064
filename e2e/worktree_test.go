package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/need"
)

// gitProject returns an installation whose working folder is a repository with
// one commit, and a way to run a script there.
func gitProject(t *testing.T) (*berthtest.Berth, func(script string) string) {
	need.Program(t, "git")
	b := berthtest.New(t)
	b.Env = append(b.Env, "GIT_CONFIG_NOSYSTEM=1")
	sh := func(script string) string {
		t.Helper()
		cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
		cmd.Env, cmd.Dir = b.Env, b.Dir
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", script, err, out)
		}
		return strings.TrimSpace(string(out))
	}
	sh(`git init -qb main; git config user.name Ada; git config user.email ada@example.com
		echo /state >.gitignore; git add .gitignore; git commit -qm first`)
	return b, sh
}

func TestWorktreesAreMadeMergedAndRemovedInParallel(t *testing.T) {
	t.Parallel()
	const n = 12
	b, sh := gitProject(t)
	var agents sync.WaitGroup
	for i := range n {
		// These names all ask for the same branch.
		name := "agent" + strings.Repeat(".", i)
		agents.Go(func() {
			for _, args := range [][]string{
				{"run", "--name", name, "--worktree", "--", "sh", "-ec", fmt.Sprintf("touch f%d; git add -A; git commit -qm %[1]d", i)},
				{"merge", name, fmt.Sprint("--squash=", i%2 == 0)},
				{"rm", name},
			} {
				if out, err := b.Command(args...).CombinedOutput(); err != nil {
					t.Errorf("berth %q: %v: %s", args, err, out)
					return
				}
			}
		})
	}
	agents.Wait()
	if files := strings.Fields(sh("git ls-files 'f*'")); len(files) != n {
		t.Errorf("main has %q, want %d files", files, n)
	}
	if left := sh("git status --porcelain; git branch --list 'berth*'; git worktree list | sed 1d; ls -A state/worktrees"); left != "" {
		t.Errorf("left behind: %s", left)
	}
}

func TestWorktreeIncludeAsEditorsSaveIt(t *testing.T) {
	t.Parallel()
	b, sh := gitProject(t)
	sh("echo '*.env' >>.gitignore; git commit -qam ignore; touch a.env b.env :c.env")
	// The pattern * also matches the home, which is never copied.
	for encoding, list := range map[string]string{
		"utf-16le": "\xff\xfe*\x00\r\x00\n\x00!\x00b\x00*\x00",
		"utf-16be": "\xfe\xff\x00*\x00\n\x00!\x00b\x00*",
		"cr":       "*.env\r!b.env\r",
	} {
		if err := os.WriteFile(filepath.Join(b.Dir, ".worktreeinclude"), []byte(list), 0o600); err != nil {
			t.Fatal(err)
		}
		if got := b.Run("run", "--worktree", "--", "sh", "-c", "ls"); got != ":c.env\na.env\n" {
			t.Errorf("%s: copied %q", encoding, got)
		}
	}
}

func TestWorktreeDiffCannotControlATerminal(t *testing.T) {
	t.Parallel()
	b, _ := gitProject(t)
	const text = "\x1b]0;title\a\u009b2J\u202e\rend"
	b.Run("run", "--name", "a", "--worktree", "--", "sh", "-c", `printf '%s\n' "$0" >"$0"; printf '\0' >blob`, text)
	if patch := b.Run("diff", "a"); !strings.Contains(patch, "+"+text+"\n") {
		t.Errorf("the piped patch is not exact: %q", patch)
	}
	for _, args := range [][]string{{"diff", "a"}, {"diff", "a", "--stat"}, {"diff", "a", "--json"}, {"rm", "a"}, {"merge", "a"}} {
		u := b.Terminal(berthtest.Window{}, args...)
		u.Expect("title")
		u.Wait()
		shown := regexp.MustCompile("\x1b\\[[0-9]*m|\r\n").ReplaceAllString(u.Received(), "")
		if strings.ContainsAny(shown, "\x1b\a\u009b\u202e\r") {
			t.Errorf("berth %q printed %q", args, shown)
		}
	}
}
