//go:build linux

package soak

// The load: what people and programs do with berth, and how much of it must get done.

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/vt"
	"github.com/berth/berth/plugin"
)

// A job is one step of the load, which each of its copies repeats. Once ctx ends it finishes soon.
type job func(r *rig, ctx context.Context, random *rand.Rand, copy int)

var load = []struct {
	copies int
	job    job
}{
	{3, (*rig).send}, {len(agents), (*rig).assign}, {3, (*rig).attach}, {3, (*rig).followLog}, {1, (*rig).followEvents},
}

// quota is the least progress from one checkpoint of the schedule to the next.
var quota = map[string]int{
	"messages acknowledged": 20, "bytes of mail read": 10_000, "events at the plugin": 20, "events followed": 20,
	"runs of plain succeeded": 1, "runs of boxed succeeded": 1,
	"screens checked": 1, "bytes followed": 1000, "bytes of the slowest printer": 1000,
}

func (r *rig) progress() (now map[string]int) {
	mail, printed := 0, []int{}
	for _, s := range r.sessions {
		if info, err := os.Stat(filepath.Join(s.dir, inboxFile)); err == nil {
			mail += int(info.Size())
		}
		printed = append(printed, int(r.printed(s)))
	}
	events := len(slices.Concat(r.workers()...))
	r.locked(func() {
		r.counts["events at the plugin"], r.counts["bytes of the slowest printer"], r.counts["bytes of mail read"] = events, slices.Min(printed), mail
		now = maps.Clone(r.counts)
	})
	return now
}

// behind returns the quotas that have not been met since an earlier progress.
func (r *rig) behind(since map[string]int) (short []string) {
	now := r.progress()
	for what, least := range quota {
		if done := now[what] - since[what]; done < least {
			short = append(short, fmt.Sprintf("%d %s (there are %d)", least, what, done))
		}
	}
	return short
}

// phase runs the load through a schedule. Then it waits for all that was sent to arrive, and has the printers rest.
func (r *rig) phase(name string, schedule []step) {
	start := time.Now()
	r.setResting(false)
	ctx, cancel := context.WithCancel(context.Background())
	var jobs sync.WaitGroup
	defer jobs.Wait()
	defer cancel()
	r.add("phases", 1)
	for i, l := range load {
		for copy := range l.copies {
			random := rand.New(rand.NewPCG(*seed, uint64(r.count("phases")<<16|i<<8|copy)))
			jobs.Go(func() {
				for ctx.Err() == nil {
					l.job(r, ctx, random, copy)
				}
			})
		}
	}
	r.follow(schedule)
	cancel()
	if jobs.Wait(); r.t.Failed() {
		r.t.FailNow()
	}

	r.await(100*time.Millisecond, func() string {
		for _, status := range []string{api.MailPending, api.MailDispatching} {
			if left := do(r, api.MailList, api.MailListParams{Status: status, Limit: 1}).Messages; len(left) > 0 {
				return fmt.Sprintf("message %s to %s, which is %s", left[0].ID, left[0].To, status)
			}
		}
		newest := do(r, api.EventsRecent, api.RecentParams{Limit: 1, EventFilter: api.EventFilter{Types: subscriptions}}).Events[0]
		got := slices.Concat(r.workers()...)
		return unless(strings.HasSuffix(got[len(got)-1], " "+describe(newest)+"\n"), "the plugin to get ", describe(newest))
	})
	r.setResting(true)
	r.t.Logf("%s: %v", name, time.Since(start).Round(time.Second))
}

func (r *rig) setResting(rest bool) {
	for _, s := range r.sessions {
		if path := filepath.Join(s.dir, restFile); rest {
			must(r.t, os.WriteFile(path, nil, 0o644))
		} else {
			must(r.t, os.RemoveAll(path))
		}
	}
	for _, s := range r.sessions {
		r.await(50*time.Millisecond, func() string {
			return unless(exists(filepath.Join(s.dir, restingFile)) == rest, "the printer of ", s.name)
		})
	}
}

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}

// operation returns a new operation id.
func (r *rig) operation() (id string) {
	r.locked(func() {
		r.counts["operations"]++
		id = fmt.Sprint("op", r.counts["operations"])
	})
	return id
}

func (r *rig) send(ctx context.Context, random *rand.Rand, sender int) {
	op := r.operation()
	l := letter{sender: sender, to: r.sessions[random.IntN(readerCount)], sentAt: time.Now()}
	l.text = op + " " + strings.Repeat(stream(*seed).text(random.Int64()), 1+random.IntN(20))
	args := []string{"send", l.to.name, l.text, "--op", op}
	var sent, again api.Sent
	r.insist(&sent, args...)
	l.id = sent.Results[0].ID
	r.locked(func() { r.letters = append(r.letters, l) })
	r.add("messages acknowledged", 1)
	pause(ctx, between(random, 100*time.Millisecond, 900*time.Millisecond))
	if random.IntN(8) == 0 { // as after an answer that was lost
		if r.insist(&again, args...); !again.Idempotent || again.Results[0].ID != l.id {
			r.t.Errorf("the repeat of %s, which sent %s, gave %+v", op, l.id, again)
		}
	}
}

// assign gives an agent an issue, waits for its run, and removes that one's session.
func (r *rig) assign(ctx context.Context, random *rand.Rand, agent int) {
	var turn int
	r.locked(func() { turn = r.diskTurn })
	op, name := r.operation(), agents[agent]
	var issue api.Issue
	r.insist(&issue, "issue", "add", op, "--project", name, "--assign", name, "--op", op)
	var runs []api.Run
	r.await(retryPause, func() string {
		runs = do(r, api.RunList, api.RunListParams{IssueID: issue.ID})
		if len(runs) == 0 {
			return "a run of " + issue.Identifier
		}
		return unless(runs[0].FinishedAt != nil, "the end of the run ", string(plugin.JSON(runs[0])), ", which has read ", string(r.read(r.Work(name), runs[0].ID+".inbox")))
	})
	run := runs[0]
	r.locked(func() { r.tasks = append(r.tasks, task{name, issue.ID, run, turn%2 == 1 || turn != r.diskTurn}) })
	r.add("runs of "+name+" "+run.Status, 1)
	if run.SessionID != nil && slices.ContainsFunc(do(r, api.SessionList, api.ListParams{All: true}), func(s api.Session) bool { return s.ID == *run.SessionID }) {
		do(r, api.SessionRemove, api.RemoveParams{Op: api.Op{OperationID: r.operation()}, Session: *run.SessionID, Force: true})
	}
	pause(ctx, between(random, 0, time.Second))
}

// attach watches a terminal for a while, which must then show consecutive lines of its stream.
func (r *rig) attach(ctx context.Context, random *rand.Rand, _ int) {
	s := r.sessions[2*random.IntN(sessionCount/2)]
	u := r.Terminal(berthtest.Window{}, "attach", s.name)
	pause(ctx, between(random, time.Second, 5*time.Second))
	screen := u.Screen().Text(vt.TextOptions{})
	u.Close()

	screen, _, _ = strings.Cut(screen, "berth:") // says that the holder is frozen or gone
	lines := strings.Split(strings.TrimSpace(screen), "\n")
	if len(lines) < 4 {
		return
	}
	var first int64
	_, _ = fmt.Sscanf(strings.TrimLeft(lines[1], "0"), "%d", &first) // the comparison fails too
	for i, line := range lines[1 : len(lines)-1] {                   // those at the ends may be parts
		if line != s.stream.text(first+int64(i)) {
			r.t.Errorf("a viewer of %s shows\n%s", s.name, screen)
			return
		}
	}
	r.add("screens checked", 1)
}

// view runs a command that follows something, until it is killed after a while. It returns its output.
func (r *rig) view(ctx context.Context, d time.Duration, args ...string) []byte {
	var stdout, stderr bytes.Buffer
	cmd := r.Command(args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	must(r.t, cmd.Start())
	ctx, cancel := context.WithTimeout(ctx, d)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = cmd.Process.Signal(syscall.SIGKILL) }) // it may be gone
	if _ = cmd.Wait(); cmd.ProcessState.ExitCode() > 0 {
		if !strings.Contains(stderr.String(), "does not answer") { // as a frozen client concludes of its own pause
			r.t.Errorf("%q gave up: %s", args, &stderr)
		}
		r.add("followers that had no answer", 1)
	}
	pause(ctx, retryPause)
	return stdout.Bytes()
}

func (r *rig) followLog(ctx context.Context, random *rand.Rand, _ int) {
	s := r.sessions[random.IntN(sessionCount)]
	from := max(0, r.logEnd(s)-random.Int64N(4096))
	got := r.view(ctx, between(random, time.Second, 6*time.Second), "logs", "-f", s.name, fmt.Sprint("--from=", from), fmt.Sprint("--ack=", s.lossless))
	r.locked(func() { r.readings = append(r.readings, reading{s, from, len(got), sha256.Sum256(got)}) })
	r.add("bytes followed", len(got))
}

func (r *rig) followEvents(ctx context.Context, random *rand.Rand, _ int) {
	var after int64
	if n := len(r.followed); n > 0 {
		after = r.followed[n-1].Cursor
	}
	for line := range bytes.Lines(r.view(ctx, between(random, time.Second, 5*time.Second), "events", "-f", "--json", fmt.Sprint("--after=", after))) {
		if bytes.HasSuffix(line, []byte("\n")) { // or it was killed as it wrote
			var e api.Event
			must(r.t, json.Unmarshal(line, &e))
			r.followed = append(r.followed, e)
			r.add("events followed", 1)
		}
	}
}
