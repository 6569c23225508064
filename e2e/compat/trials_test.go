package compat

// What users have under way when they upgrade.

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
)

func terminalTrial(u user) func() {
	u.Run("run", "-d", "--name", "tty", "--", "sh", "-c", obey)
	u.tell("tty", "kept=yes; seq 100")
	stayed := u.Terminal(berthtest.Window{}, "attach", "tty")
	stayed.Expect("100")
	log := u.Run("logs", "tty")

	return func() {
		u.prints(log, "logs", "tty")
		stayed.Type("echo stayed-$kept\r")
		stayed.Expect("stayed-yes")
		u.prints("echo stayed-$kept\r\nstayed-yes\r\n", "logs", "tty", "--from", fmt.Sprint(len(log)))
		stayed.Type("\x1c")
		stayed.Exits(0)

		window := u.Terminal(berthtest.Window{Cols: 90, Rows: 30}, "attach", "tty")
		window.Expect("stayed-yes")
		window.Type("stty size\r")
		window.Expect("30 90")
		window.Resize(70, 20)
		window.Type(`until [ "$(stty size)" = "20 70" ]; do sleep 0.01; done; seq 50000; echo resized-$kept` + "\r")
		window.Expect("50000\nresized-yes")
		window.Type("\x1c")
		window.Exits(0)

		u.Run("resize", "tty", "100x40")
		u.says("40 100\n", "tty", "stty size")
		if screen := u.Run("screen", "tty", "--scrollback"); !strings.Contains(screen, "49000\n49001\n") {
			u.Errorf("the scrollback lacks what was printed:\n%.500s", screen)
		}
		u.restarts("tty")
		window = u.Terminal(berthtest.Window{}, "attach", "tty")
		window.Expect("42")
		window.Type("exit 7\r")
		window.Exits(7)
	}
}

// pipesTrial has a program print all through the upgrade.
func pipesTrial(u user) func() {
	u.Run("run", "-d", "--name", "count", "--pipe", "--", "sh", "-c",
		`n=0; until [ -e enough ]; do echo $((n+=1)); sleep 0.01; done; echo $n >&2; cat; exit 5`)
	u.Run("wait", "count", "--for", "1", "--from", "0")

	return func() {
		check(u.T, os.WriteFile(filepath.Join(u.Dir, "enough"), nil, 0o600))
		attach := u.Command("attach", "count", "--from", "0", "--stderr-from", "0")
		var stdout, stderr strings.Builder
		attach.Stdin, attach.Stdout, attach.Stderr = strings.NewReader("\x00\xffend"), &stdout, &stderr
		_ = attach.Run() // the status is checked below
		want := shell(u.T, u.Berth, "seq "+stderr.String()) + "\x00\xffend"
		if status := attach.ProcessState.ExitCode(); status != 5 || stdout.String() != want {
			u.Errorf("attach exited %d and printed %q, want 5 and %q", status, &stdout, want)
		}
		u.prints(want, "logs", "count")
		u.prints(stderr.String(), "logs", "count", "--stderr")
	}
}

func mailTrial(u user) func() {
	u.Run("run", "-d", "--name", "peer", "--pipe", "--", "sh", "-c", obey)
	var answer strings.Builder
	ask := u.Command("ask", "peer", "Which port?")
	ask.Stdout, ask.Stderr = &answer, &answer
	check(u.T, ask.Start())
	request := strings.TrimSpace(u.tell("peer", "berth inbox --wait --json | jq -r '.[].id'"))
	send := []string{"send", "peer", "Still unread.", "--op", "once"}
	sent := u.Run(send...)

	return func() {
		u.prints(sent, send...)
		u.says("[\"Still unread.\"]\n", "peer", "berth inbox --json | jq -c 'map(.text)'")
		u.tell("peer", "berth reply "+request+" 8080")
		if err := ask.Wait(); err != nil || answer.String() != "8080\n" {
			u.Errorf("the ask from before printed %q (%v)", &answer, err)
		}
		u.restarts("peer")
	}
}

func agentTrial(u user) func() {
	u.Run("run", "-d", "--name", "agent", "--agent", "acp", "--", "sh", "agent.sh")
	u.prints("You said: one\n", "prompt", "agent", "one", "--wait")

	return func() {
		u.prints("You said: two\n", "prompt", "agent", "two", "--wait")
		if history := u.Run("history", "agent"); strings.Count(history, "You said: one") != 1 || strings.Count(history, "You said: two") != 1 {
			u.Errorf("the history is\n%s", history)
		}
	}
}

func sandboxTrial(u user) func() {
	u.Run("secret", "set", "TOKEN", "hunter2")
	u.Run("sandbox", "create", "box", "--secret", "TOKEN")
	u.Run("sandbox", "exec", "box", "--", "sh", "-c", "echo kept >file")
	u.Run("run", "-d", "--name", "inside", "--in", "box", "--", "sh", "-c", obey)
	u.tell("inside", "kept=yes")
	was := berthtest.JSON[api.Sandbox](u.Berth, "sandbox", "show", "box")

	return func() {
		read := []string{"sandbox", "exec", "box", "--", "sh", "-c", "cat file; echo $TOKEN"}
		u.prints("kept\nhunter2\n", read...)
		u.Run("sandbox", "cp", "box:file", "fetched")
		u.Run("sandbox", "cp", "fetched", "box:returned")
		u.says("kept\n", "inside", "cat returned")

		window := u.Terminal(berthtest.Window{Cols: 90, Rows: 30}, "attach", "inside")
		window.Expect("status=0")
		window.Type("echo $kept $(stty size)\r")
		window.Expect("yes 30 90")
		window.Type("\x1c")
		window.Exits(0)

		u.Run("run", "-d", "--name", "later", "--in", "box", "--", "sh", "-c", obey)
		for _, session := range []string{"inside", "later"} {
			u.tell(session, "berth send owner $TOKEN")
			if inbox := berthtest.JSON[[]api.Message](u.Berth, "inbox"); len(inbox) != 1 || inbox[0].From != session || inbox[0].Text != "hunter2" {
				u.Errorf("after mail from %s, the inbox has %+v", session, inbox)
			}
		}
		u.restarts("inside")
		u.Run("sandbox", "fork", "box", "twin")
		u.prints("kept\n", "sandbox", "exec", "twin", "--", "cat", "returned")
		if now := berthtest.JSON[api.Sandbox](u.Berth, "sandbox", "show", "box"); now.PID == nil || *now.PID != *was.PID {
			u.Errorf("the sandbox is now %+v, and was %+v", now, was)
		}
		u.Run("sandbox", "stop", "box")
		u.prints("kept\nhunter2\n", read...)
	}
}

func copiesTrial(u user) func() {
	file := filepath.Join(u.Work("app"), "file")
	check(u.T, os.WriteFile(file, []byte("one\n"), 0o644))
	u.Run("sandbox", "create", "copy", "--cow", "--dir", "app")
	u.Run("sandbox", "exec", "copy", "--", "sh", "-c", "echo two >>file; echo ready >~/tools")
	u.Run("sandbox", "snapshot", "copy", "base")
	diff := u.Run("sandbox", "diff", "copy")

	return func() {
		u.prints(diff, "sandbox", "diff", "copy")
		u.Run("sandbox", "exec", "copy", "--", "sh", "-c", "echo three >>file")
		u.Run("sandbox", "apply", "copy")
		if text, err := os.ReadFile(file); string(text) != "one\ntwo\nthree\n" {
			u.Errorf("apply wrote %q (%v)", text, err)
		}
		u.Run("sandbox", "create", "job", "--from", "base")
		u.prints("ready\n", "sandbox", "exec", "job", "--", "sh", "-c", "cat ~/tools")
	}
}

// boardTrial has an agent's run span the upgrade.
func boardTrial(u user) func() {
	u.Run("agent", "add", "coder", "--", "sh", "-c", obey)
	u.prints("BER-1\n", "issue", "add", "Fix the header", "--assign", "coder")
	berthtest.Eventually(u.T, "the run's session", func() bool {
		_, _, status := u.Try("show", "coder-BER-1")
		return status == 0
	})
	u.tell("coder-BER-1", "berth issue comment $BERTH_ISSUE Begun.")

	return func() {
		u.Run("type", "coder-BER-1", "berth issue comment $BERTH_ISSUE Finished. && berth issue edit $BERTH_ISSUE --status done; exit", "--enter")
		runs := berthtest.JSON[[]api.Run](u.Berth, "runs", "ls")
		if len(runs) != 1 {
			u.Fatalf("the issue has the runs %+v", runs)
		}
		u.Run("runs", "wait", runs[0].ID)
		const want = `{"issue": {"status": "done"}, "comments": [{"body": "Begun."}, {"body": "Finished."}]}`
		if diff := differs(want, u.Run("call", "issue.overview", `{"id": "BER-1"}`)); diff != "" {
			u.Error(diff)
		}
	}
}
