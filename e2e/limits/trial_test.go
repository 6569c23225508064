package limits

// A probe's way to its daemon.

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	_ "modernc.org/sqlite"

	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/home"
	"github.com/berth/berth/plugin"
	"github.com/berth/berth/wire"
)

type obj = map[string]any

// A site is an installation with its daemon. Its peer never connects again, so a crash shows.
type site struct {
	b    *berthtest.Berth
	peer *wire.Peer
}

func newSite(t *testing.T, memory int, env ...string) *site {
	s := &site{b: berthtest.New(t)}
	capped := filepath.Join(s.b.Work("capped"), "berth")
	script := fmt.Sprintf("#!/bin/sh\nulimit -d %d && exec '%s' \"$@\"\n", memory/kib, s.b.Binary)
	t.Cleanup(func() { s.peer.Close() })
	first := &trial{T: t, site: s, ctx: t.Context()}
	first.write(capped, script)
	s.b.Binary, s.b.Env = capped, append(s.b.Env, env...)
	first.start()
	return s
}

// A trial is one run of a probe.
type trial struct {
	*testing.T
	*site
	ctx     context.Context // has the deadline
	numbers []int
	read    map[int]bool
	host    func(method string, params obj) (reply, error) // a worker's
}

// n returns a number of the row's limit, by its place.
func (t *trial) n(i int) int {
	t.read[i] = true
	return t.numbers[i]
}

func (t *trial) time(i int) time.Duration { return time.Duration(t.n(i)) * time.Millisecond }

// alone gives the probe a daemon of its own, with more variables.
func (t *trial) alone(env ...string) { t.site = newSite(t.T, usualMemory, env...) }

// roomy is alone with a higher cap on memory.
func (t *trial) roomy(memory int) { t.site = newSite(t.T, memory) }

func (t *trial) start() {
	t.ok(t.berth("daemon", "start"))
	t.peer = t.greet(t.dial("unix:" + t.socket()))
}

func (t *trial) stop() {
	t.peer.Close()
	t.ok(t.berth("daemon", "stop"))
}

// seed changes the database between two daemons.
func (t *trial) seed(query string, args ...any) {
	t.Helper()
	t.stop()
	db, err := sql.Open("sqlite", home.Home{Dir: t.b.Home}.Database())
	t.ok(err)
	_, err = db.Exec(query, args...)
	t.ok(errors.Join(err, db.Close()))
	t.start()
}

// series begins a statement with the table series, whose column i goes from 1 to the first argument.
const series = "WITH RECURSIVE series(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM series WHERE i < ?1) "

func (t *trial) configure(text string) { t.write(filepath.Join(t.b.Home, "config.toml"), text) }

func (t *trial) socket() string { return must(home.Home{Dir: t.b.Home}.DaemonSocket()) }

// dial connects to NETWORK:ADDRESS, until the deadline.
func (t *trial) dial(address string) net.Conn {
	t.Helper()
	conn, err := dial(address)
	t.ok(err)
	deadline, _ := t.ctx.Deadline()
	t.ok(conn.SetDeadline(deadline))
	t.Cleanup(func() { conn.Close() })
	return conn
}

func (t *trial) greet(conn net.Conn) *wire.Peer {
	peer := wire.NewPeer(conn, nil)
	_, err := peer.Handshake(t.ctx)
	t.ok(err)
	return peer
}

// through returns the trial with another connection.
func (t *trial) through(peer *wire.Peer) *trial {
	other := *t
	other.site = &site{t.b, peer}
	return &other
}

func (t *trial) call(method string, params obj) (r reply, err error) {
	if method, ok := strings.CutPrefix(method, "ctx."); ok {
		return t.host(method, params)
	}
	err = t.peer.Call(t.ctx, method, params, &r.value)
	return r, err
}

func (t *trial) try(method string, params obj) error { return errOf(t.call(method, params)) }

func (t *trial) do(method string, params obj) reply {
	t.Helper()
	r, err := t.call(method, params)
	if err != nil {
		t.Fatalf("%s: %.500v", method, err)
	}
	return r
}

// berth runs a command, and returns its stderr as an error if it fails.
func (t *trial) berth(args ...string) error {
	var stderr bytes.Buffer
	cmd := t.b.Command(args...)
	cmd.Stderr = &stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("%w: %s", err, &stderr)
	}
	return nil
}

// run starts a script in a session, with more parameters of session.run, and returns its id.
func (t *trial) run(script string, more obj) string {
	t.Helper()
	return t.do("session.run", with(obj{"command": []string{"sh", "-c", script}, "cwd": t.b.Dir}, more)).str("id")
}

func (t *trial) expect(session, pattern string) {
	t.Helper()
	t.do("session.expect", obj{"session": session, "pattern": pattern, "from": 0, "skipDropped": true})
}

func (t *trial) wait(session string) reply { return t.do("session.wait", obj{"session": session}) }

// until waits for a state that no call waits for.
func (t *trial) until(what string, ok func() bool) {
	t.Helper()
	for pause := 2 * time.Millisecond; !ok(); pause = min(2*pause, 100*time.Millisecond) {
		if time.Sleep(pause); t.ctx.Err() != nil {
			t.Fatal("gave up waiting for", what)
		}
	}
}

// folder returns a new one, which a sandbox can be given.
func (t *trial) folder() string { return must(os.MkdirTemp(t.b.Dir, "w")) }

// write makes an executable file, and the folders above it.
func (t *trial) write(path, text string) string {
	t.Helper()
	t.ok(os.MkdirAll(filepath.Dir(path), 0o755))
	t.ok(writeFile(path, text))
	return path
}

func (t *trial) ok(err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%.500v", err)
	}
}

func (t *trial) equal(what string, got, want any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("%s: got %.200s, want %.200s", what, fmt.Sprint(got), fmt.Sprint(want))
	}
}

// A reply is decoded JSON. A path in it looks like results.0.id.
type reply struct{ value any }

func (r reply) at(path string) any {
	v := r.value
	for key := range strings.FieldsFuncSeq(path, func(r rune) bool { return r == '.' }) {
		members, _ := v.(obj)
		items, _ := v.([]any)
		if i, err := strconv.Atoi(key); err == nil && i < len(items) {
			v = items[i]
		} else {
			v = members[key]
		}
	}
	return v
}

func (r reply) str(path string) string { s, _ := r.at(path).(string); return s }
func (r reply) num(path string) int    { n, _ := r.at(path).(float64); return int(n) }
func (r reply) len(path string) int    { items, _ := r.at(path).([]any); return len(items) }
func (r reply) has(text string) bool   { return bytes.Contains(plugin.JSON(r.value), []byte(text)) }

// details returns those of a call's error.
func details(err error) (r reply) {
	if failure, ok := errors.AsType[*wire.Error](err); ok {
		r.value = as[any](failure.Details)
	}
	return r
}

// as returns the T that has a value's JSON.
func as[T any](value any) (v T) {
	_ = json.Unmarshal(plugin.JSON(value), &v) // what does not fit is left out
	return v
}

func TestTheCapOnMemoryHolds(t *testing.T) {
	trial := &trial{T: t, site: newSite(t, usualMemory), ctx: t.Context()}
	for size, fits := range map[int]bool{usualMemory / 2: true, usualMemory: false} {
		end := trial.wait(trial.run(fmt.Sprintf("dd if=/dev/null bs=%d", size), nil))
		trial.equal(fmt.Sprint("a session can have ", size, " bytes"), end.num("exitCode") == 0, fits)
	}
}
