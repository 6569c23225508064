package mail_test

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

// A letter is what the model expects of one message.
type letter struct {
	id, chain, to          string
	request                bool
	answers                *letter
	status, receipt, reply string
	taken                  time.Time // by an agent that has yet to account for it
	deadline               time.Time
	over, idle             bool // its sender has been told so
	notices                int
}

// The model is mail as the manual describes it. The owner writes to two sessions, which reply.
type model struct {
	*rig
	letters []*letter
	chains  map[string]string
	status  map[string]api.Status
	paused  bool
}

// TestMain keeps the usual run short and repeatable. -rapid.checks, -rapid.steps
// and -rapid.seed=0 make it thorough.
func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.checks", "35"), flag.Set("rapid.seed", "1")); err != nil {
		panic(err)
	}
	m.Run()
}

func TestTheServiceFollowsTheModel(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		rapid.SyncTest(t, func(t *rapid.T) {
			m := &model{rig: newRig(t, "a", "b"), chains: map[string]string{}, status: map[string]api.Status{"a": api.Running, "b": api.Running}}
			t.Repeat(map[string]func(*rapid.T){
				"send": m.send, "send more": m.send, "take": m.take, "take more": m.take, "report": m.report, "report more": m.report,
				"read": m.read, "reply": m.reply, "idle": m.idle, "control": m.control, "steer": m.steer, "pause": m.pause,
				"life": m.life, "wait": m.wait, "restart": func(*rapid.T) { m.restart() }, "": m.compare,
			})
		})
	})
}

func pick[T any](t *rapid.T, from ...T) T {
	if len(from) == 0 {
		t.Skip("there is nothing to pick")
	}
	return from[rapid.IntRange(0, len(from)-1).Draw(t, "pick")]
}

func (m *model) where(ok func(*letter) bool) []*letter {
	return slices.DeleteFunc(slices.Clone(m.letters), func(l *letter) bool { return !ok(l) })
}

func (l *letter) is(statuses ...string) bool { return slices.Contains(statuses, l.status) }

func (m *model) wantCode(err error, code string) bool {
	if m.t.Helper(); wire.CodeOf(err) != code {
		m.t.Fatalf("got %v (%s), want the code %q", err, wire.CodeOf(err), code)
	}
	return err == nil
}

func (m *model) add(l *letter, sent api.Sent) {
	l.id, l.chain, l.status, l.receipt, l.reply = sent.Results[0].ID, sent.ChainID, "pending", "not_sent", "none"
	if l.deadline = time.Now().Add(time.Hour); m.paused {
		l.status = "held"
	}
	m.letters = append(m.letters, l)
}

func (m *model) send(t *rapid.T) {
	l, code := &letter{to: pick(t, "a", "b"), request: pick(t, true, false)}, ""
	p := api.SendParams{Targets: []string{l.to}, Content: api.Content{Text: "text"}}
	if l.request {
		p.Kind = api.Request
	}
	if m.status[l.to] == api.Exited {
		code = "target_archived"
	}
	if sent, err := try(m.as("owner"), api.MailSend, p); m.wantCode(err, code) {
		m.add(l, sent)
	}
}

func (m *model) reply(t *rapid.T) {
	l, code := pick(t, m.where(func(l *letter) bool { return l.request })...), ""
	switch {
	case m.status[l.to] == api.Exited:
		code = "identity_archived"
	case m.chains[l.chain] != "":
		code = "chain_" + m.chains[l.chain]
	case !l.is("dispatching", "unknown", "accepted"):
		code = "parent_not_accepted"
	}
	if sent, err := try(m.as(l.to), api.MailReply, api.ReplyParams{MessageID: l.id, Content: api.Content{Text: "text"}}); m.wantCode(err, code) {
		m.receive(l)
		m.add(&letter{to: "owner", answers: l}, sent)
	}
}

// replies returns those to a request that are on their way, or there.
func (m *model) replies(request *letter) []*letter {
	return m.where(func(l *letter) bool { return l.answers == request && !l.is("cancelled") })
}

func (m *model) receive(l *letter) {
	if l.receipt == "received" {
		return
	}
	l.status, l.receipt, l.taken = "accepted", "received", time.Time{}
	if l.request && l.reply != "answered" && m.chains[l.chain] != "closed" && m.status[l.to] != api.Exited {
		l.reply, l.deadline, l.over, l.idle = "waiting", time.Now().Add(30*time.Minute), false, false
	}
	if l.answers != nil {
		l.answers.reply, l.answers.over = "answered", true
	}
}

// giveUp ends the wait for a reply. The owner has no notice of what it did itself.
func (m *model) giveUp(l *letter, notices int) {
	if l.request && !l.over {
		l.over, l.reply, l.notices = true, "timed_out", l.notices+notices
		if l.is("failed", "cancelled") {
			l.reply = "none"
		}
	}
}

func (l *letter) doubt() {
	if l.is("dispatching") {
		l.status, l.receipt = "unknown", "uncertain"
	} else if l.receipt == "queued" {
		l.receipt = "uncertain"
	}
}

// next returns what a recipient would be given, and the ids of that.
func (m *model) next(to string) (batch []*letter, ids []string) {
	if len(m.where(func(l *letter) bool { return l.to == to && l.is("dispatching") })) == 0 {
		batch = m.where(func(l *letter) bool { return l.to == to && l.is("pending") && m.chains[l.chain] != "paused" })
	}
	for _, l := range batch {
		ids = append(ids, l.id)
	}
	return batch, ids
}

func (m *model) take(t *rapid.T) {
	to := pick(t, "a", "b")
	batch, want := m.next(to)
	if got := m.rig.take(to, ""); !slices.Equal(got, want) {
		t.Fatalf("took %v, want %v", got, want)
	}
	for _, l := range batch {
		l.status, l.taken = "dispatching", time.Now()
	}
}

func (m *model) read(t *rapid.T) {
	c := m.connect(pick(t, "a", "b", "owner"))
	batch, want := m.next(c.caller)
	all := c.read()
	got := slices.DeleteFunc(slices.Clone(all), func(id string) bool { return m.message(id).From == api.Postmaster })
	if !slices.Equal(got, want) {
		t.Fatalf("read %v, want %v", got, want)
	}
	if pick(t, true, true, false) {
		c.ack(all...)
		for _, l := range batch {
			m.receive(l)
		}
	}
	c.peer.Close()
	time.Sleep(time.Second)
}

func (m *model) report(t *rapid.T) {
	l := pick(t, m.where(func(l *letter) bool { return !l.taken.IsZero() || l.receipt == "received" })...)
	ids, live := []string{l.id}, !l.taken.IsZero() && !l.is("cancelled")
	switch pick(t, "accepted", "received", "returned", "doubted") {
	case "accepted":
		if m.check(m.Accepted(l.to, ids)); l.is("dispatching") {
			l.status, l.receipt = "accepted", "queued"
			if l.request && l.reply == "none" {
				l.reply = "waiting"
			}
		}
	case "received":
		if m.check(m.Received(l.to, ids)); live {
			m.receive(l)
		}
	case "doubted":
		m.check(m.Doubted(l.to, ids))
		l.doubt()
	case "returned":
		if m.check(m.Returned(l.to, ids)); !live || l.is("unknown") {
			return
		}
		l.status, l.receipt, l.taken = "pending", "not_sent", time.Time{}
		switch {
		case m.status[l.to] == api.Exited:
			l.status = "failed"
		case m.chains[l.chain] == "closed":
			l.status = "cancelled"
		case m.paused:
			l.status = "held"
		}
		if l.reply == "waiting" {
			l.reply = "none"
		}
	}
}

func (m *model) idle(t *rapid.T) {
	to := pick(t, "a", "b")
	m.check(m.Idle(to))
	for _, l := range m.letters {
		if l.to == to && l.request && l.is("accepted") && l.receipt != "queued" && !l.over && !l.idle && len(m.replies(l)) == 0 {
			l.idle, l.notices = true, l.notices+1
		}
	}
}

func (m *model) control(t *rapid.T) {
	l, action, code := pick(t, m.letters...), pick(t, "cancel", "resolve_accepted", "resolve_closed"), ""
	switch {
	case action == "cancel" && (l.is("pending", "held") || l.is("cancelled") && l.receipt == "not_sent"), action == "resolve_closed" && l.is("unknown"):
		l.status = "cancelled"
		m.giveUp(l, 0)
	case action == "resolve_accepted" && l.receipt == "uncertain" && !l.is("cancelled"):
		if l.status, l.taken = "accepted", (time.Time{}); l.request && l.reply == "none" {
			l.reply = "waiting"
		}
	default:
		code = "conflict"
	}
	_, err := try(m.as("owner"), api.MailControl, api.ControlParams{Action: action, ID: l.id})
	m.wantCode(err, code)
}

func (m *model) steer(t *rapid.T) {
	chain, action := pick(t, m.letters...).chain, pick(t, "pause", "resume", "close")
	_, err := try(m.as("owner"), api.MailControl, api.ControlParams{Action: action, ID: chain})
	if m.chains[chain] == "closed" {
		m.wantCode(err, map[bool]string{true: "chain_closed"}[action != "close"])
		return
	}
	m.check(err)
	m.chains[chain] = map[string]string{"pause": "paused", "close": "closed"}[action]
	members := m.where(func(l *letter) bool { return l.chain == chain })
	for _, l := range members {
		if action == "resume" && l.is("held") && !m.paused {
			l.status = "pending"
		} else if action == "close" && l.is("pending", "held") {
			l.status = "cancelled"
		}
	}
	for _, l := range members {
		if action == "close" {
			m.giveUp(l, 0)
		}
	}
}

func (m *model) pause(*rapid.T) {
	m.paused = !m.paused
	call(m.as("owner"), api.MailConfigure, api.ConfigureParams{Paused: &m.paused})
	for _, l := range m.letters {
		if m.paused && l.is("pending") {
			l.status = "held"
		} else if !m.paused && l.is("held") && m.chains[l.chain] != "paused" {
			l.status = "pending"
		}
	}
}

func (m *model) life(t *rapid.T) {
	name, status := pick(t, "a", "b"), api.Running
	if m.status[name] == api.Running {
		status = pick(t, api.Lost, api.Exited)
	}
	m.status[name] = status
	m.become(name, status)
	for _, l := range m.where(func(l *letter) bool { return l.to == name && status != api.Running }) {
		if l.doubt(); status == api.Exited && l.is("pending", "held") {
			l.status = "failed"
		}
		if !l.is("pending", "held") && len(m.replies(l)) == 0 {
			m.giveUp(l, 1)
		}
	}
}

func (m *model) wait(t *rapid.T) { time.Sleep(pick(t, 4*time.Minute, 26*time.Minute, time.Hour)) }

// passTime applies the deadlines that have come.
func (m *model) passTime() {
	for _, l := range m.letters {
		if l.is("dispatching") && time.Since(l.taken) >= 5*time.Minute {
			l.doubt()
		}
		replies := m.replies(l)
		if !l.deadline.IsZero() && !time.Now().Before(l.deadline) {
			if l.deadline = (time.Time{}); len(replies) == 0 || replies[0].is("held") || m.chains[l.chain] == "paused" {
				m.giveUp(l, 1)
			}
		} else if l.deadline.IsZero() && len(replies) == 0 {
			m.giveUp(l, 1)
		}
	}
}

func (m *model) compare(t *rapid.T) {
	synctest.Wait()
	m.passTime()
	stored, notices := map[string]api.Message{}, map[string]int{}
	var queuedBytes, storedBytes int64
	for _, s := range call(m.as("owner"), api.MailList, api.MailListParams{Limit: 1000}).Messages {
		if stored[s.ID] = s; s.From == api.Postmaster {
			notices[*s.ParentID]++
		}
		if storedBytes += int64(len(s.Text)) + 128; slices.Contains([]string{"held", "pending", "dispatching"}, s.Status) {
			queuedBytes += int64(len(s.Text))
		}
	}
	for i, l := range m.letters {
		s := stored[l.id]
		got, want := fmt.Sprintln(s.Status, s.Receipt, s.ReplyStatus, notices[l.id]), fmt.Sprintln(l.status, l.receipt, l.reply, l.notices)
		if got != want {
			t.Fatalf("message %d, a %s to %s (%s), has the states and notices %swant %s", i, s.Kind, l.to, cmp.Or(s.Reason, "no reason"), got, want)
		}
	}
	if s := call(m.as("owner"), api.MailGetSettings, api.Empty{}); s.QueuedBytes != queuedBytes || s.StoredBytes != storedBytes {
		t.Fatalf("the counters are %d and %d, want %d and %d", s.QueuedBytes, s.StoredBytes, queuedBytes, storedBytes)
	}
	if batch, _ := m.next("a"); m.Waiting("a") != (len(batch) > 0) {
		t.Fatalf("Waiting is %v with %d messages to give", m.Waiting("a"), len(batch))
	}
}
