//go:build linux

package soak

// The checker, which holds what berth has and what it delivered against the ledger.
// It excuses only what the manual says may happen, and only where the cause was there.

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
)

type checker struct {
	*rig
	findings []string
}

func (c *checker) find(format string, args ...any) {
	c.findings = append(c.findings, fmt.Sprintf(format, args...))
}

// once finds fault with something that has not happened exactly once.
func (c *checker) once(n int, format string, args ...any) {
	if n == 0 {
		c.find("lost "+format, args...)
	} else if n > 1 {
		c.find("doubled "+format, args...)
	}
}

// judge returns all that is wrong. The load is at rest.
func (r *rig) judge() []string {
	c := &checker{rig: r}
	var log []api.Event
	must(r.t, r.client.Events(context.Background(), 0, false, func(e api.Event) error {
		log = append(log, e)
		return nil
	}))
	c.add("events checked", len(log))
	c.checkMail()
	c.checkRuns()
	c.checkEvents(log)
	c.checkPlugin(log)
	for _, s := range r.sessions {
		c.checkOutput(s)
	}
	return c.findings
}

// inbox returns the messages in an inbox file, less their repeats. One may come again only if
// the berth inbox that printed it did not succeed, and so may not have acknowledged it.
func (c *checker) inbox(path ...string) (messages []api.Message) {
	acknowledged := map[string]bool{}
	for call := range strings.SplitSeq(string(c.read(path...)), begun) {
		decoder, own := json.NewDecoder(strings.NewReader(call)), map[string]bool{}
		if open, _ := decoder.Token(); open != json.Delim('[') {
			continue
		}
		for m := (api.Message{}); decoder.More() && decoder.Decode(&m) == nil; m = (api.Message{}) {
			if done, seen := acknowledged[m.ID]; done || own[m.ID] {
				c.find("doubled delivery of message %s", m.ID)
			} else if seen {
				c.add("messages read again after a reader failed", 1)
			} else {
				messages = append(messages, m)
			}
			own[m.ID], acknowledged[m.ID] = true, strings.HasSuffix(call, succeeded)
		}
	}
	return messages
}

func (c *checker) checkMail() {
	stored := map[string][]api.Message{} // by text
	for p := (api.MailListParams{Limit: api.MaxMailPage}); ; {
		page := do(c.rig, api.MailList, p)
		for _, m := range page.Messages {
			stored[m.Text] = append(stored[m.Text], m)
		}
		if p.Cursor = page.NextCursor; p.Cursor == "" {
			break
		}
	}
	for _, s := range c.sessions[:readerCount] {
		read, last := c.inbox(s.dir, inboxFile), map[int]int{}
		sent := slices.DeleteFunc(slices.Clone(c.letters), func(l letter) bool { return l.to != s })
		for _, m := range read {
			if !slices.ContainsFunc(sent, func(l letter) bool { return l.id == m.ID && l.text == m.Text }) {
				c.find("%s read message %s, which nobody sent it: %.60q", s.name, m.ID, m.Text)
			}
		}
		for _, l := range sent {
			if c.once(len(stored[l.text]), "message %s", l.id); len(stored[l.text]) == 0 {
				continue
			}
			m, at := stored[l.text][0], slices.IndexFunc(read, func(m api.Message) bool { return m.ID == l.id })
			switch {
			case m.Status == api.MailUnknown && l.sentAt.Before(s.restartedAt):
				c.add("messages reported unknown, with a reader whose holder was killed", 1)
			case at < 0:
				c.find("lost delivery of message %s, which is %s and %s", l.id, m.Status, m.Receipt)
			case m.Receipt != api.ReceiptReceived:
				c.find("message %s was read, and is %s and %s", l.id, m.Status, m.Receipt)
			case at < last[l.sender]:
				c.find("message %s was read before an earlier one of its sender", l.id)
			}
			last[l.sender] = max(last[l.sender], at)
		}
	}
}

var noRoom = regexp.MustCompile(`(?is)could not start.*(is full|no space left)`)

// checkRuns wants one run of each issue, which did its work once, or could not start on a full disk.
func (c *checker) checkRuns() {
	for _, t := range c.tasks {
		run, dir := t.run, c.Work(t.agent)
		c.once(len(do(c.rig, api.RunList, api.RunListParams{IssueID: t.issue})), "run of issue %s", t.issue)
		starts, tasks := bytes.Count(c.read(dir, run.ID+".starts"), []byte("\n")), c.inbox(dir, run.ID+".inbox")
		if run.Status != api.RunSucceeded {
			if why := *cmp.Or(run.Error, new("")); !t.metFullDisk || !noRoom.MatchString(why) || starts > 1 {
				c.find("run %s is %s after %d starts: %s", run.ID, run.Status, starts, why)
			}
			continue
		}
		c.once(starts, "start of run %s", run.ID)
		c.once(len(tasks), "task of run %s", run.ID)
		if issue := do(c.rig, api.IssueShow, api.RowRef{ID: t.issue}); issue.Status != "done" {
			c.find("lost the change of issue %s, which is %s", t.issue, issue.Status)
		}
	}
}

// describe returns an event's type, and the id of what it is about.
func describe(e api.Event) string {
	var data struct{ ID, EntityID string }
	_ = json.Unmarshal(e.Data, &data) // some have neither
	return e.Type + " " + cmp.Or(data.EntityID, data.ID)
}

func (c *checker) checkEvents(log []api.Event) {
	counts, byCursor := map[string]int{}, map[int64]string{}
	for i, e := range log {
		if i > 0 && e.Cursor != log[i-1].Cursor+1 {
			c.find("the log goes from event %d to %d", log[i-1].Cursor, e.Cursor)
		}
		counts[describe(e)]++
		byCursor[e.Cursor] = fmt.Sprintln(e.Type, e.Time.UnixMilli(), e.SessionID, string(e.Data))
		if whole := byCursor[e.Cursor]; strings.HasPrefix(e.Type, "process.") { // these pass through a journal
			counts[whole]++
			c.once(counts[whole], "event %s", whole)
		}
	}
	want := func(n int, kind, id string) {
		c.once(max(0, 1+counts[kind+" "+id]-n), "event %s %s", kind, id)
	}
	for _, l := range c.letters {
		want(1, api.EventMailSent, l.id)
	}
	for _, t := range c.tasks {
		want(1, "issue.created", t.issue)
		want(1, "agent.run.started", t.run.ID)
		if t.run.Status == api.RunSucceeded {
			want(1, "agent.run.finished", t.run.ID)
			for _, kind := range []string{api.EventSessionStarted, api.EventSessionEnded, api.EventSessionRemoved} {
				want(1, kind, *t.run.SessionID)
			}
		}
	}
	for _, s := range c.sessions {
		want(s.run, api.EventSessionStarted, s.id)
		want(s.losses, api.EventSessionLost, s.id)
	}
	for i, e := range c.followed {
		if e.Cursor != int64(i+1) || byCursor[e.Cursor] != fmt.Sprintln(e.Type, e.Time.UnixMilli(), e.SessionID, string(e.Data)) {
			c.find("events -f printed event %d (%s) in place %d, and the log has %q", e.Cursor, describe(e), i+1, byCursor[int64(i+1)])
			break
		}
	}
}

// checkPlugin wants the plugin to have had its events in the log's order. A worker may
// begin with the one that was in flight when the last died, under the same id.
func (c *checker) checkPlugin(log []api.Event) {
	var got []string
	for _, lines := range c.workers() {
		if len(got) > 0 && len(lines) > 0 && lines[0] == got[len(got)-1] {
			c.add("events in flight that the next worker got again", 1)
			lines = lines[1:]
		}
		got = append(got, lines...)
	}
	counts := map[string]int{}
	got = slices.DeleteFunc(got, func(line string) bool {
		counts[line]++
		c.once(counts[line], "event at the plugin: %s", strings.TrimSpace(line))
		return counts[line] > 1
	})
	for _, e := range log {
		if !slices.Contains(subscriptions, e.Type) {
			continue
		} else if len(got) == 0 || !strings.HasSuffix(got[0], " "+describe(e)+"\n") {
			c.find("lost event at the plugin: %s", describe(e))
			return
		}
		got = got[1:]
	}
	if len(got) > 0 {
		c.find("the plugin got %q, which is not in the log", got[0])
	}
}

// checkOutput compares a log's hash with that of the stream that was printed. Only a session that is not
// lossless may have gaps, and only in what met a full disk. Each logs -f must have printed a piece of that log.
func (c *checker) checkOutput(s *session) {
	if now := do(c.rig, api.SessionShow, api.Target{Session: s.id}); now.Status != api.Running || now.Run != s.run {
		c.find("%s is %s in run %d, and should be in run %d", s.name, now.Status, now.Run, s.run)
	}
	var log bytes.Buffer
	var gaps []api.Span
	must(c.t, c.client.Logs(context.Background(), &log, api.LogsParams{Session: s.id, From: new(int64)}, &client.LogOptions{
		OnMissing: func(gap api.Span, _ error) error {
			gaps = append(gaps, gap)
			return nil
		},
	}))
	want, at := sha256.New(), int64(0)
	for _, gap := range gaps {
		excused := gap.From
		for _, full := range s.full {
			if full.From <= excused {
				excused = max(excused, full.To)
			}
		}
		if s.lossless || excused < gap.To {
			c.find("lost output of %s from %d to %d", s.name, gap.From, gap.To)
		}
		c.add("bytes of output in gaps, on a full disk", int(gap.To-gap.From))
		want.Write(s.stream.bytes(at, gap.From))
		at = gap.To
	}
	want.Write(s.stream.bytes(at, max(at, c.printed(s))))
	if got := sha256.Sum256(log.Bytes()); !bytes.Equal(got[:], want.Sum(nil)) {
		c.find("the output of %s does not match its hash: the log has %d bytes and the gaps %v, and %d were printed", s.name, log.Len(), gaps, c.printed(s))
	}
	c.add("bytes of output checked", log.Len())

	for _, r := range c.readings {
		from := r.from
		for _, gap := range gaps {
			from -= max(0, min(gap.To, r.from)-gap.From)
		}
		if to := from + int64(r.size); r.of == s && (to > int64(log.Len()) || sha256.Sum256(log.Bytes()[from:to]) != r.sum) {
			c.find("logs -f of %s from %d printed %d bytes that are not the log's", s.name, r.from, r.size)
		}
	}
}
