package limits

import (
	"encoding/base64"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"

	"github.com/berth/berth/internal/tty"
)

var piped, brief = obj{"mode": "pipe"}, obj{"command": []string{"true"}, "cwd": "/"}

// spew is a command that prints n letters.
func spew(n int) string { return fmt.Sprintf(`head -c %d /dev/zero | tr '\0' x`, n) }

func (r reply) bytes(path string) []byte { return must(base64.StdEncoding.DecodeString(r.str(path))) }

func (t *trial) extent(session string) reply {
	return reply{t.do("session.offsets", obj{"session": session}).at("stdout")}
}

// printed returns a piped session that has printed what a script does, and ended.
func (t *trial) printed(script string) string { return t.wait(t.run(script, piped)).str("id") }

func (t *trial) preview(session string) string {
	return t.do("session.previews", obj{"sessions": []obj{{"session": session}}}).str("0.lines.0")
}

func (t *trial) signal(pid int, sig syscall.Signal) {
	if pid <= 0 {
		t.Fatal("there is no such process")
	}
	t.ok(syscall.Kill(pid, sig))
}

func (t *trial) holder(session string) int {
	return t.do("session.show", obj{"session": session}).num("holderPid")
}

var _ = quick("sessions", table{
	"a session's name": field(text, "session.run", with(brief, obj{"name": it})),
	"metadata":         field(object, "session.run", with(brief, obj{"metadata": it})),
	"a terminal's columns, and its rows": func(t *trial) {
		t.field(t.n(0), number, "session.run", with(brief, obj{"cols": it, "rows": 1}))
		t.field(t.n(0), number, "session.run", with(brief, obj{"cols": 1, "rows": it}))
		t.expect(t.run("stty size", obj{"cols": t.n(0), "rows": t.n(0)}), fmt.Sprint(t.n(0), t.n(0)))
	},
	"a command, its folder and -e values": func(t *trial) {
		t.expect(t.run(`echo ${#V}`, obj{"env": obj{"V": xs(100_000)}}), "100000")
		t.fails(t.try("session.run", with(brief, obj{"env": obj{"V": xs(8 * mib)}})), "too long")
	},
	"clientId, sessionId, adapterSessionId": func(t *trial) {
		for _, name := range []string{"clientId", "sessionId", "adapterSessionId"} {
			t.field(t.n(0), text, "session.run", with(brief, obj{name: it}))
		}
	},
	"one type": func(t *trial) {
		s := t.run("wc -c", piped)
		t.field(t.n(0), unseen(text), "session.type", obj{"session": s, "text": it, "eof": true})
		t.expect(s, fmt.Sprint(t.n(0)))
	},
	"a line typed while the kernel edits lines": func(t *trial) {
		s := t.run(`read line; echo "has ${#line}."`, nil)
		t.field(t.n(0), unseen(text), "session.type", obj{"session": s, "text": it, "enter": true})
		t.expect(s, fmt.Sprintf(`has %d\.`, t.n(0)))
	},
	"log_limit": func(t *trial) {
		t.alone()
		set := func(n int) error {
			t.configure(fmt.Sprintf("[session]\nlog_limit = %d\n", n))
			return t.try("session.run", brief)
		}
		t.edge(t.n(1), set)
		t.refused(t.n(0), func() error { return set(t.n(0) - 1) })
		t.ok(set(t.n(0)))
	},
	"an output log": func(t *trial) {
		t.fits(t.n(0), func(n int) bool {
			log := t.extent(t.printed(fmt.Sprintf("head -c %d /dev/zero", n)))
			t.equal("its end", log.num("end"), n)
			return log.num("oldest") == 0
		})
	},
	"a lossless program's lead over its reader": func(t *trial) {
		s := t.run(spew(4*t.n(0)), obj{"mode": "pipe", "lossless": true})
		for acked := range 3 {
			acked *= t.n(0)
			t.do("session.ack", obj{"session": s, "offset": acked})
			t.until("the lead", func() bool { return t.extent(s).num("end") >= acked+t.n(0) })
			if lead := t.extent(s).num("end") - acked; lead > t.n(0)+64*kib { // it has read one more piece
				t.Errorf("its lead is %d", lead)
			}
		}
	},
	"one session.read": func(t *trial) {
		t.cuts(t.n(0), func(n int) int {
			s := t.printed(spew(n))
			first := t.do("session.read", obj{"session": s})
			rest := t.do("session.read", obj{"session": s, "from": first.num("next")})
			t.equal("both reads", len(first.bytes("data"))+len(rest.bytes("data")), n)
			return len(first.bytes("data"))
		})
	},
	"the text that one wait --for match spans": func(t *trial) {
		t.between(t.n(0), 4*t.n(0), func(n int) bool {
			s := t.printed(spew(100_000) + "; printf A;" + spew(n-2) + "; printf B")
			return t.try("session.expect", obj{"session": s, "pattern": "Ax*B", "from": 0}) == nil
		})
	},
	"a command line in a process event or ps": func(t *trial) {
		t.fits(t.n(0), func(n int) bool {
			const script = "echo up; read line"
			argv := []string{"sh", "-c", script, xs(n - len("sh -c "+script) - 2)}
			s := t.run("", obj{"command": argv})
			t.expect(s, "up")
			last := t.do("session.processes", obj{"session": s}).str("0.argv.3")
			return last == argv[3] || !strings.HasSuffix(last, "…")
		})
	},
	"sessions in one session.previews": field(unseen(listOf(`{"session":"i%d"}`)), "session.previews", obj{"sessions": it}),
	"lines in one session.previews":    field(number, "session.previews", obj{"sessions": []obj{{"session": "none"}}, "lines": it}),
	"a preview's line": func(t *trial) {
		t.cuts(t.n(0), func(n int) int { return len(t.preview(t.printed(spew(n)))) })
	},
	"the output behind a piped, lost or frozen session's preview": func(t *trial) {
		t.fits(t.n(0), func(n int) bool {
			return t.preview(t.printed(fmt.Sprintf(`echo first; yes '' | head -c %d`, n-len("first\n")))) == "first"
		})
	},
	"a stop's grace": func(t *trial) {
		t.field(t.n(0), number, "session.stop", obj{"session": t.run("exec cat", nil), "graceMs": it})
	},
	"viewers that a session remembers after they went away": func(t *trial) {
		remembers := func(n int) bool {
			s := t.run("exec cat", piped)
			attach := func(i int, again bool) error {
				input := must(t.peer.Open(nil))
				err := t.try("session.attach", obj{"session": s, "input": input.ID(), "resume": obj{"key": item(i), "again": again}})
				input.Fail(nil)
				return err
			}
			for i := range n {
				t.ok(attach(i, false))
			}
			return attach(0, true) == nil
		}
		t.equal("the oldest is remembered", remembers(t.n(0)), true)
		t.until("the oldest to be forgotten", func() bool { return !remembers(t.n(0) + 1) }) // nothing tells when a viewer counts as gone
	},
})

var _ = heavy("sessions", table{
	"sessions running at once": func(t *trial) {
		t.roomy(gib)
		t.count(t.n(0), 0, func(int) error {
			return t.try("session.run", obj{"command": []string{"cat"}, "cwd": "/", "mode": "pipe"})
		})
		live := t.do("session.list", nil)
		t.each(t.n(0), func(i int) error {
			return t.try("session.stop", obj{"session": live.str(fmt.Sprint(i, ".id")), "graceMs": 0})
		})
	},
	"one screen": func(t *trial) {
		// In JSON, each of these cells has about 28 bytes.
		row := strings.Repeat("\x1b[38;2;100;100;100mx\x1b[38;2;200;200;200mx", 500)
		t.write(filepath.Join(t.b.Dir, "row"), row)
		screen := func(bytes int) error {
			rows := bytes / (28 * 1000)
			s := t.run(fmt.Sprintf(`row=$(cat row); yes "$row" | head -n %d; echo end; read line`, rows), obj{"cols": 1000, "rows": 1000})
			t.expect(s, "end")
			t.equal("the plain cells", strings.Count(t.do("session.screen", obj{"session": s}).str("text"), "x"), rows*1000)
			return t.try("session.screen", obj{"session": s, "ansi": true})
		}
		t.ok(screen(t.n(0) * 9 / 10))
		t.names(t.n(0), screen(t.n(0)*11/10))
	},
	"a paste that an attached program has not read": func(t *trial) {
		synctest.Test(t.T, func(*testing.T) {
			t.fits(t.n(0), func(n int) bool {
				r, w := io.Pipe()
				queue, taken := tty.NewQueue(w), make(chan struct{})
				_, _ = queue.Write(make([]byte, 100))
				synctest.Wait() // that is on its way, and the rest waits
				go func() {
					_, _ = queue.Write(make([]byte, n))
					_, _ = queue.Write(make([]byte, 1))
					close(taken)
				}()
				synctest.Wait()
				fits := closed(taken)
				t.equal("what arrives", must(io.CopyN(io.Discard, r, int64(n+101))), n+101)
				queue.Drain()
				return fits
			})
		})
	},
	"answers to queries that a program does not read": func(t *trial) {
		// The terminal's buffer, and those that are being written, come on top.
		t.between(t.n(0), 3*t.n(0), func(n int) bool {
			s := t.run(fmt.Sprintf(`stty raw -echo min 0 time 20; yes "$(printf '\033[5n')" | head -n %d; echo "has $(wc -c)."`, n/4), nil)
			found := t.do("session.expect", obj{"session": s, "pattern": `has \d+\.`, "from": 0})
			return found.has(fmt.Sprintf("has %d.", n))
		})
	},
	"the log that a lost session's screen is rebuilt from": func(t *trial) {
		t.fits(t.n(0), func(n int) bool {
			s := t.run(fmt.Sprintf(`printf A; head -c %d /dev/zero; exec cat`, n-1), nil)
			t.until("the output", func() bool { return t.extent(s).num("end") == n })
			t.signal(t.holder(s), syscall.SIGKILL)
			t.wait(s)
			return t.do("session.screen", obj{"session": s}).has("A")
		})
	},
	"process events waiting for the daemon": func(t *trial) {
		const each = 2 * 30 * kib // a start and an exit
		t.between(t.n(0)*9/10, t.n(0)*11/10, func(n int) bool {
			dir := t.folder()
			s := t.run(fmt.Sprintf(`until test -e go; do sleep .1; done; for i in $(seq %d); do /bin/true %s; done; >done; exec cat`, n/each, xs(each/2)),
				obj{"trace": true, "cwd": dir})
			t.stop()
			t.write(dir+"/go", "")
			t.until("the processes", func() bool { return errOf(os.Stat(dir+"/done")) == nil })
			t.start()
			t.do("session.stop", obj{"session": s})
			return t.do("events.list", obj{"session": s, "types": []string{"process.missed"}}).len("events") == 0
		})
	},
	"output that a returning viewer has missed": func(t *trial) {
		t.between(t.n(0), 2*t.n(0)+64*kib, func(n int) bool {
			s := t.run("stty -echo; read line;"+spew(3*t.n(0))+"; printf Z; read line", nil)
			attach := func(resume obj) io.Reader {
				return t.peer.Inbound(uint32(t.do("session.attach", obj{"session": s, "cols": 80, "rows": 24, "resume": resume}).num("stdout.stream")))
			}
			first, shown := attach(obj{"key": "k"}), ""
			t.do("session.type", obj{"session": s, "enter": true})
			for buf := make([]byte, 64*kib); !strings.Contains(shown, "xZ"); {
				shown += string(buf[:must(first.Read(buf))])
			}
			start := make([]byte, 100)
			must(io.ReadFull(attach(obj{"key": "k", "again": true, "shown": len(shown) - n}), start))
			return string(start) == xs(100)
		})
	},
})

var _ = slow("sessions", table{
	"the wait behind input that the program does not read": func(t *trial) {
		s := t.run("exec sleep 600", piped)
		t.lasts(t.time(0), func() {
			ended := make(chan error, 2)
			for range 2 { // the first one waits for as long as it takes
				go func() { ended <- t.try("session.type", obj{"session": s, "text": xs(mib)}) }()
			}
			t.fails(<-ended, "conflict")
		})
	},
	"the login shell's profile": func(t *trial) {
		t.write(filepath.Join(t.b.Dir, ".profile"), "exec sleep 600")
		t.lasts(t.time(0), func() {
			t.fails(t.try("native-session-supervisor.launch", obj{"clientId": "c", "cwd": "/", "command": "true", "args": []string{}}), "profile")
		})
	},
})

func closed(c <-chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}
