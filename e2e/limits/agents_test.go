package limits

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/berth/berth/plugin"
)

// reporter returns an ACP agent that never speaks, and a way to report in its bridge's place.
func (t *trial) reporter() (string, func(obj) error) {
	session, in := t.inside(obj{"agent": "acp"})
	seq := 1000
	return session, func(report obj) error {
		seq++
		return in.try("agent.report", with(report, obj{"seq": seq}))
	}
}

// hooked returns a session that berth takes for Claude Code, and its hook, which adds lines to its transcript first.
func (t *trial) hooked() (string, func(lines string) reply) {
	session, in := t.inside(obj{"agent": "claude"})
	pid, path := t.do("session.show", obj{"session": session}).num("pid"), t.write(t.folder()+"/transcript", "")
	hook := func(lines string) reply {
		f := must(os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0))
		defer f.Close()
		must(f.WriteString(lines))
		return in.do("agent.hook", obj{"event": "PostToolBatch", "pid": pid, "conversation": "c", "transcript": path})
	}
	hook("")
	return session, hook
}

func said(text, padding string) any {
	return obj{"type": "assistant", "padding": padding, "message": obj{"content": []obj{{"type": "text", "text": text}}}}
}

func line(v any) string { return string(plugin.JSON(v)) + "\n" }

// lastSaid returns the newest entry of a session's history.
func (t *trial) lastSaid(session string) string {
	return t.do("agent.history", obj{"session": session, "limit": 1}).str("entries.0.text")
}

// An acp is an ACP agent that a probe plays.
type acp struct {
	*trial
	session string
	conn    net.Conn
	lines   *bufio.Reader
}

func (t *trial) newACP() acp {
	command, l := t.puppet()
	a := acp{trial: t, session: t.run("exec "+command, obj{"agent": "acp", "mode": "pipe"}), conn: must(l.Accept())}
	t.Cleanup(func() { a.conn.Close() })
	a.lines = bufio.NewReader(a.conn)
	return a
}

func (a acp) open() acp {
	a.answer(a.hear(), obj{"protocolVersion": 1})
	a.answer(a.hear(), obj{"sessionId": "s"})
	return a
}

func (a acp) hear() (r reply) {
	a.ok(json.Unmarshal(must(a.lines.ReadBytes('\n')), &r.value))
	return r
}

// say ignores failure, since an agent that passes a limit is ended.
func (a acp) say(text string) { _, _ = io.WriteString(a.conn, text) }

func (a acp) answer(request reply, result obj) {
	a.say(line(obj{"jsonrpc": "2.0", "id": request.at("id"), "result": result}))
}

func chunk(text, padding string) any {
	return obj{"jsonrpc": "2.0", "method": "session/update", "params": obj{"sessionId": "s", "padding": padding,
		"update": obj{"sessionUpdate": "agent_message_chunk", "content": obj{"type": "text", "text": text}}}}
}

// turn has a new agent print output in a turn, whose result has a size unless that is 0.
// It returns the turn's answer, or the reason why the agent was ended.
func (t *trial) turn(output string, size int) (string, error) {
	a := t.newACP().open()
	prompt := t.do("agent.prompt", obj{"session": a.session, "text": "go"}).str("id")
	id := a.hear().at("id")
	a.say(output + line(padded(max(size, 100), func(padding string) any {
		return obj{"jsonrpc": "2.0", "id": id, "result": obj{"stopReason": "end_turn", "padding": padding}}
	})))
	turn, err := t.call("agent.wait", obj{"session": a.session, "promptId": prompt})
	if err == nil && turn.str("error") == "" && turn.at("done") == true {
		return turn.str("answer"), nil
	}
	a.conn.Close()
	t.wait(a.session)
	stderr := string(t.do("session.read", obj{"session": a.session, "stderr": true}).bytes("data"))
	return "", fmt.Errorf("%s", stderr[max(0, len(stderr)-300):])
}

// ends is edge for a limit beyond which an agent is ended.
func (t *trial) ends(limit int, try func(n int) (string, error)) {
	t.Helper()
	t.names(limit, errOf(try(limit+1)))
	t.ok(errOf(try(limit)))
}

var _ = quick("agents", table{
	"a prompt": func(t *trial) {
		a := t.newACP().open()
		t.field(t.n(0), text, "agent.prompt", obj{"session": a.session, "text": it}, func(reply) reply { return a.hear() })
	},
	"prompts waiting for one agent": func(t *trial) {
		a := t.newACP()
		t.count(t.n(0), 0, func(int) error { return t.try("agent.prompt", obj{"session": a.session, "text": "go"}) })
	},
	"entries from one agent.history": func(t *trial) {
		s, hook := t.hooked()
		hook(strings.Repeat(line(said("hi", "")), t.n(0)+1))
		t.field(t.n(0), number, "agent.history", obj{"session": s, "limit": it})
		t.equal("entries", t.do("agent.history", obj{"session": s, "limit": t.n(0)}).len("entries"), t.n(0))
	},
	"a history entry or answer from a transcript": func(t *trial) {
		s, hook := t.hooked()
		t.cuts(t.n(0), func(n int) int {
			hook(line(said(xs(n), "")))
			return len(t.lastSaid(s))
		})
	},
	"mail that one hook passes on": func(t *trial) {
		passed := func(sizes ...int) (total int) {
			s, hook := t.hooked()
			for _, n := range sizes {
				t.ok(t.send(s, xs(n)))
			}
			for mail, i := hook(""), 0; i < mail.len("mail"); i++ {
				total += len(mail.str(fmt.Sprint("mail.", i, ".text")))
			}
			return total
		}
		fence := passed(1000) - 1000
		t.fits(t.n(0), func(n int) bool { return passed(1000, n-1000-2*fence) == n })
	},
	"a question's text": func(t *trial) {
		s, report := t.reporter()
		t.cuts(t.n(0), func(n int) int {
			t.ok(report(obj{"activity": "blocked", "question": obj{"id": item(n), "text": xs(n)}}))
			return len(t.do("session.show", obj{"session": s}).str("question.text"))
		})
	},
	"a question's choices": func(t *trial) {
		s, report := t.reporter()
		t.cuts(t.n(0), func(n int) int {
			t.ok(report(obj{"activity": "blocked", "question": obj{"id": item(n), "choices": many(n, func(i int) obj { return obj{"id": item(i)} })}}))
			return t.do("session.show", obj{"session": s}).len("question.choices")
		})
	},
	"a list in a bridge's report": func(t *trial) {
		_, report := t.reporter()
		t.edge(t.n(0), func(n int) error {
			return report(obj{"said": many(n, func(i int) obj { return obj{"role": "assistant", "text": item(i)} })})
		})
	},
	"a headless agent's lines in a row that are not JSON objects": func(t *trial) {
		t.ends(t.n(0), func(n int) (string, error) { return t.turn(strings.Repeat("noise\n", n), 0) })
	},
	"a headless agent's history entry or final answer": func(t *trial) {
		t.cuts(t.n(0), func(n int) int { return len(must(t.turn(line(chunk(xs(n), "")), 0))) })
	},
})

var _ = heavy("agents", table{
	"a line of a transcript": func(t *trial) {
		s, hook := t.hooked()
		t.fits(t.n(0), func(n int) bool {
			hook(line(padded(n, func(padding string) any { return said(item(n), padding) })))
			return t.lastSaid(s) == item(n)
		})
	},
	"an agent's file of settings": func(t *trial) {
		t.edge(t.n(0), func(n int) error {
			path := t.write(filepath.Join(t.b.Dir, "settings.json"), "{}"+strings.Repeat(" ", n-2))
			return t.try("session.run", obj{"command": []string{t.write(t.folder()+"/claude", "#!/bin/sh\n"), "--settings", path}, "agent": "claude", "cwd": "/"})
		})
	},
	"a line from a headless agent": func(t *trial) {
		t.ends(t.n(0), func(n int) (string, error) {
			return t.turn(line(padded(n, func(padding string) any { return chunk("hi", padding) })), 0)
		})
		t.ends(t.n(1), func(n int) (string, error) { return t.turn("", n-len("\n")) })
	},
})

var _ = slow("agents", table{
	"a hook's call to the daemon": func(t *trial) {
		s := t.run(`echo up; until [ -e go ]; do sleep 0.02; done; echo '{"hook_event_name":"PostToolBatch","session_id":"c"}' | berth hook; echo >ended`, obj{"agent": "claude"})
		t.expect(s, "up")
		daemon := t.do("daemon.status", nil).num("pid")
		t.lasts(t.time(0), func() {
			t.signal(daemon, syscall.SIGSTOP)
			defer t.signal(daemon, syscall.SIGCONT)
			t.write(filepath.Join(t.b.Dir, "go"), "")
			t.until("the hook's end", func() bool { return t.lines("ended") > 0 })
		})
	},
	"a headless agent's opening of its conversation": func(t *trial) {
		t.lasts(t.time(0), func() { t.wait(t.newACP().session) })
	},
	"a headless agent's exit after the end of its input": func(t *trial) {
		a := t.newACP().open()
		t.lasts(t.time(0), func() {
			t.do("session.type", obj{"session": a.session, "eof": true})
			t.wait(a.session)
		})
	},
	"a bridge's reaching the daemon once its agent has ended": func(t *trial) {
		a := t.newACP().open()
		t.do("agent.prompt", obj{"session": a.session, "text": "go"})
		prompt := a.hear()
		bridge, daemon := t.do("session.show", obj{"session": a.session}).num("pid"), t.do("daemon.status", nil).num("pid")
		t.signal(daemon, syscall.SIGSTOP)
		defer t.signal(daemon, syscall.SIGCONT)
		t.lasts(t.time(0), func() {
			a.answer(prompt, obj{"stopReason": "end_turn"})
			a.conn.Close()
			t.until("the bridge's end", func() bool { return syscall.Kill(bridge, 0) != nil })
		})
	},
})
