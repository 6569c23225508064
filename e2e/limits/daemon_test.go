package limits

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/home"
)

// eventPages tries a method's limits on the number of events, and on their size.
func eventPages(method string) func(*trial) {
	return func(t *trial) {
		t.alone()
		const size = 64 * kib
		t.seed(series+"INSERT INTO events SELECT NULL, iif(i <= 100, 'large', 'small'), 0, '', iif(i <= 100, ?2, '{}') FROM series",
			101+t.n(0), `"`+xs(size-2)+`"`)
		t.field(t.n(0), number, method, obj{"limit": it})
		page := func(kind string) int {
			return t.do(method, obj{"types": []string{kind}, "limit": t.n(0)}).len("events")
		}
		t.equal("small events", page("small"), t.n(0))
		t.equal("large events, with the one that passes the limit", page("large"), t.n(1)/size+1)
	}
}

func (t *trial) log() string { return string(must(os.ReadFile(home.Home{Dir: t.b.Home}.Log()))) }

// attend has a script run for each session that needs attention. It finds the user's HOME as its folder.
func (t *trial) attend(script string) {
	t.alone()
	t.configure(fmt.Sprintf("[attention]\ncommand = ['sh', '-c', '%s']\n", script))
}

// blocker returns a way to have a new agent need attention, again and again.
func (t *trial) blocker() func(reason string) {
	_, report := t.reporter()
	return func(reason string) {
		t.ok(report(obj{"activity": "working"}))
		t.ok(report(obj{"activity": "blocked", "reason": reason}))
	}
}

func (t *trial) lines(name string) int {
	text, _ := os.ReadFile(filepath.Join(t.b.Dir, name)) // it may not be there yet
	return strings.Count(string(text), "\n")
}

var _ = quick("daemon", table{
	"the path of the home": func(t *trial) {
		t.edge(t.n(0), func(n int) error {
			b := berthtest.New(t)
			dir := filepath.Join(b.Dir, xs(200), xs(200))
			b.SetHome(filepath.Join(dir, xs(n-len(dir)-1)))
			return (&trial{site: &site{b: b}}).berth("run", "--", "true")
		})
	},
	"one events.list":             eventPages("events.list"),
	"one events.recent":           eventPages("events.recent"),
	"prefixes in an event filter": field(unseen(listOf(`"i%d"`)), "events.list", obj{"types": it}),
	"an operation id":             field(unseen(chars), "secret.set", obj{"operationId": it, "name": "A", "value": "a"}),
	"daemon.log": func(t *trial) {
		t.alone()
		t.fits(t.n(0), func(n int) bool {
			t.stop()
			t.write(home.Home{Dir: t.b.Home}.Log(), xs(n))
			t.start()
			return len(t.log()) >= n
		})
	},
	"attention commands that run at once": func(t *trial) {
		t.attend("mkdir running.$$; ls -d running.* | wc -l >>counts; until test -e go; do sleep .02; done; rmdir running.$$")
		for range t.n(0) + 1 {
			t.blocker()("why")
		}
		t.until("the commands", func() bool { return t.lines("counts") >= t.n(0) })
		t.write(filepath.Join(t.b.Dir, "go"), "")
		t.until("the one that waited", func() bool { return t.lines("counts") > t.n(0) })
		if counts := string(must(os.ReadFile(filepath.Join(t.b.Dir, "counts")))); strings.Contains(counts, fmt.Sprint(t.n(0)+1)) {
			t.Errorf("so many ran at once: %q", counts)
		}
	},
	"a reason in such a command's environment, and its logged stderr": func(t *trial) {
		t.attend(`printf %sx "$BERTH_ATTENTION_REASON" >&2; echo ${#BERTH_ATTENTION_REASON} >size; exit 1`)
		t.blocker()(xs(t.n(0) + 1))
		t.until("the warning", func() bool { return strings.Contains(t.log(), "xx") })
		t.equal("the reason", string(must(os.ReadFile(filepath.Join(t.b.Dir, "size")))), fmt.Sprintln(t.n(0)))
		t.fits(t.n(0), func(n int) bool { return strings.Contains(t.log(), xs(n)) })
	},
})

var _ = slow("daemon", table{
	"an operation's record": func(t *trial) {
		set := func(id, value string) error {
			return t.try("secret.set", obj{"operationId": id, "name": "A", "value": value})
		}
		for _, id := range []string{"young", "old", "brief:young", "brief:old"} {
			t.ok(set(id, "first"))
		}
		t.seed("UPDATE operations SET time = time - iif(id GLOB 'brief:*', ?, ?) + iif(id GLOB '*young', 600000, 0)", t.n(1), t.n(0))
		t.until("an id to be new again", func() bool { return set("old", "second") == nil })
		t.ok(set("brief:old", "second"))
		t.fails(set("young", "second"), "conflict_operation")
		t.fails(set("brief:young", "second"), "conflict_operation")
	},
	"the event log": func(t *trial) { // the first trim comes a minute after a start
		t.seed("INSERT INTO events VALUES (101, 'a', 0, '', '{}'), (102, 'b', 0, '', '{}'), (?, 'c', 0, '', '{}')", 101+t.n(0))
		t.until("the trim", func() bool { return t.do("events.list", nil).str("events.0.type") == "b" })
		t.fails(t.try("events.list", obj{"after": 100}), "cursor_expired")
	},
	"attention commands for one session or sandbox": func(t *trial) {
		t.attend("echo >>ran")
		block, began := t.blocker(), time.Now()
		t.lasts(time.Minute/time.Duration(t.n(1)), func() {
			for i := range t.n(0) + 1 {
				if i == t.n(0) && time.Since(began) > 30*time.Second {
					t.Error("the first ones waited")
				}
				block("why")
				t.until("the command", func() bool { return t.lines("ran") > i })
			}
		})
	},
	"an attention command": func(t *trial) {
		t.attend("sleep 600")
		block := t.blocker()
		t.lasts(t.time(0), func() {
			block("why")
			t.until("its end", func() bool { return strings.Contains(t.log(), "was killed") })
		})
	},
	"the wait for a daemon or holder to answer": func(t *trial) {
		s := t.run("exec cat", nil)
		for _, pid := range []int{t.holder(s), t.do("daemon.status", nil).num("pid")} {
			t.signal(pid, syscall.SIGSTOP)
			t.lasts(t.time(0), func() { t.fails(t.berth("--json", "screen", s), "unavailable") })
			t.signal(pid, syscall.SIGCONT)
		}
	},
})

var _ = heavy("daemon", table{
	"the sessions that one ls -a or prune returns": func(t *trial) {
		t.wait(t.run("true", nil))
		add := func(count int) { // of a little over 1 MiB each
			t.seed(series+`INSERT INTO sessions SELECT ?1 || '-' || i, json_set(session, '$.id', ?1 || '-' || i, '$.cwd', ?2), env, 0, 0
				FROM series, (SELECT * FROM sessions LIMIT 1)`, count, xs(mib))
		}
		add(t.n(0)/mib - 1)
		t.ok(t.try("session.list", obj{"all": true}))
		add(1)
		t.fails(t.try("session.list", obj{"all": true}), "limit")
		t.equal("the last that prune names", t.do("session.prune", nil).str(fmt.Sprint(t.n(0)/mib-1, ".name")), "sh")
		t.equal("the first that is left", t.do("session.list", obj{"all": true}).str("0.name"), "")
	},
	"the data of those events": func(t *trial) {
		t.seed(series+"INSERT INTO events SELECT NULL, iif(i = 1, 'first', 'later'), 0, '', ?2 FROM series", t.n(0)/mib, `"`+xs(mib-2)+`"`)
		oldest := func() string {
			t.do("session.prune", nil)
			return t.do("events.list", obj{"limit": 1}).str("events.0.type")
		}
		t.equal("the oldest event at the limit", oldest(), "first")
		t.do("secret.set", obj{"name": "A", "value": "a"})
		t.equal("the oldest event beyond it", oldest(), "later")
	},
	"inputs and signals from an interrupted one until its retry": func(t *trial) {
		t.fits(t.n(0), func(n int) bool {
			input := obj{"session": t.run("exec cat", piped), "text": "x"}
			first := with(input, obj{"operationId": item(n)})
			t.do("session.type", first)
			t.seed("UPDATE operations SET result = NULL, intent = json_object('id', ?, 'run', 1, 'acts', 0) WHERE id = ?", input["session"], item(n))
			t.each(n-1, func(i int) error { return t.try("session.type", with(input, obj{"operationId": fmt.Sprint(n, i)})) })
			err := t.try("session.type", first)
			if err != nil {
				t.fails(err, "outcome_unknown")
			}
			t.do("session.type", obj{"session": input["session"], "eof": true})
			t.equal("what the program got", t.wait(input["session"].(string)).num("outputBytes"), n)
			return err == nil
		})
	},
})
