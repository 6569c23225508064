package main

import (
	"bytes"
	"database/sql"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"time"

	_ "modernc.org/sqlite"

	"github.com/berth/berth/api"
)

// manyEvents measures a daemon whose log has some events of 200 bytes, from 20 types and 500 sessions.
func manyEvents(r *rig, count int) []cost {
	r.seed(`WITH RECURSIVE series(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM series WHERE i < ?1)
		INSERT INTO events SELECT i, iif(i % (?1 / 10), 'usual.' || (i % 20), 'rare'), i, printf('%036d', i % 500), printf('"%0198d"', i) FROM series`, count)
	var start time.Duration
	checked := r.cost("a start with its check of the database, 1,000 events", count/1000, func() {
		start = timed(func() { run(r.berth("daemon", "start")) })
		r.awaitRest()
	})
	row(fmt.Sprintf("%d events: the daemon answers", count), show(start), "", show(start), "under 1s", start < time.Second)

	c := clientOn(must(net.Dial("unix", r.socket())))
	page := func(want int, p api.EventsParams) func() {
		return func() {
			if got := len(do(c, api.EventsList, p).Events); got != want {
				panic(fmt.Errorf("the page for %+v has %d events, not %d", p, got, want))
			}
		}
	}
	add := func() { do(c, api.SecretSet, api.SecretSetParams{Name: "A", Value: "a"}) }
	costs := []cost{
		checked,
		r.each("a page at the start", 200, 1, page(100, api.EventsParams{Limit: 100})),
		r.each("a page at the end", 200, 1, page(100, api.EventsParams{After: int64(count - 100)})),
		r.each("the 10 of a rare type", 200, 1, page(10, api.EventsParams{EventFilter: api.EventFilter{Types: []string{"rare"}}})),
		r.each("a page of one session's", 200, 1, page(100, api.EventsParams{Limit: 100, EventFilter: api.EventFilter{Session: fmt.Sprintf("%036d", 7)}})),
		r.each("a call that appends one", 500, 1, add),
		{what: "the daemon's peak memory", mib: peak(r.berthProcesses()[0])},
	}
	c.Close()

	r.seed("INSERT INTO events VALUES (?, 'last', 0, '', '{}')", count+2_000_000) // which puts all others out of bounds
	run(r.berth("daemon", "start"))
	r.awaitRest()
	c = clientOn(must(net.Dial("unix", r.socket())))
	defer c.Close()
	var longest time.Duration
	costs = append(costs, r.cost("the trim of all, 1,000 events", count/1000, func() {
		prune, pruned := r.berth("prune"), make(chan error, 1)
		go func() { pruned <- prune.Run() }()
		for ; len(pruned) == 0; time.Sleep(10 * time.Millisecond) {
			longest = max(longest, timed(add))
		}
		check(<-pruned)
	}))
	row(fmt.Sprintf("%d events: the slowest write during the trim", count), show(longest), "", show(longest), "under 250ms", longest < 250*time.Millisecond)
	run(r.berth("daemon", "stop"))
	left := float64(must(os.Stat(r.database())).Size()) / (1 << 20)
	row(fmt.Sprintf("%d events: the database after the trim", count), mib(left), "", mib(left), "under 4 MiB", left < 4)
	return costs
}

func (r *rig) database() string { return filepath.Join(r.dir, "state", "berth.db") }

// seed stops the daemon and changes its database, which is many times faster than its calls.
func (r *rig) seed(statement string, args ...any) {
	run(r.berth("daemon", "stop"))
	db := must(sql.Open("sqlite", r.database()+"?_pragma=cache_size(-400000)"))
	defer db.Close()
	must(db.Exec(statement, args...))
}

// awaitRest returns once the daemon has not run for a moment, and does not wait to.
func (r *rig) awaitRest() {
	pid := r.daemon().PID
	for busy := true; busy; {
		before, _ := usage([]int{*pid})
		time.Sleep(20 * time.Millisecond)
		after, _ := usage([]int{*pid})
		busy = after-before > time.Millisecond
		for _, path := range must(filepath.Glob(fmt.Sprintf("/proc/%d/task/*/stat", *pid))) {
			stat, _ := os.ReadFile(path) // a thread may have ended
			busy = busy || bytes.Contains(stat, []byte(") R ")) || bytes.Contains(stat, []byte(") D "))
		}
	}
}
