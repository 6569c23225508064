package mail_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/berthtest"
	"github.com/berth/berth/internal/store"
	"github.com/berth/berth/wire"
)

func TestNodesMailArrivesOnceAndInOrderOverABadCarrier(t *testing.T) {
	for seed := range uint64(4) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			w, dice := newWorld(t, seed, "a", "b", "c"), rand.New(rand.NewPCG(seed, 2))
			w.setFaults(0.25)
			type route struct{ from, to string }
			type sending struct {
				route
				id, text string
			}
			var sent []sending
			got, answers := map[route][]string{}, map[string]int{}
			read := func(name string) {
				for _, l := range w.on(name).receive() {
					switch _, from := api.SplitNode(l.From); l.Kind {
					case api.Request:
						w.on(name).answer(l.ID, "re "+l.Text)
						fallthrough
					case api.Notification:
						got[route{from, name}] = append(got[route{from, name}], l.Text)
					case api.Reply:
						if answers[*l.ParentID]++; l.Text != "re "+w.nodes[name].message(*l.ParentID).Text {
							t.Errorf("%q answers another request", l.Text)
						}
					}
				}
			}
			withdrawn := map[string]bool{}
			for i := range 200 {
				order := dice.Perm(3)
				from, to := w.names[order[0]], w.names[order[1]]
				switch n := dice.IntN(100); {
				case n < 60:
					kind := []api.MessageKind{api.Notification, api.Request}[n%2]
					sent = append(sent, sending{route{from, to}, w.on(from).send(kind, "s@"+to, fmt.Sprint(i)), fmt.Sprint(i)})
					if last := sent[len(sent)-1]; w.cut[to] && n < 20 {
						withdrawn[last.id] = true
						if _, err := w.on(from).act("cancel", last.id); err != nil {
							t.Fatal(err)
						}
					}
				case n < 86:
					read(from)
				case n < 92:
					w.restart(from)
				default:
					w.setCut(from, n < 95)
				}
			}
			for _, name := range w.names {
				w.setCut(name, false)
			}
			for round := range 3 { // the requests, their replies, and whatever must not come
				if w.settle(); round == 2 {
					w.setFaults(0)
					w.replay()
				}
				for _, name := range w.names {
					read(name)
				}
			}
			w.settle()

			want := map[route][]string{}
			for _, s := range sent {
				m, replies, replyStatus := w.nodes[s.from].message(s.id), 0, api.ReplyNone
				if m.Status != api.MailCancelled || !withdrawn[s.id] {
					if want[s.route] = append(want[s.route], s.text); m.Receipt != api.ReceiptReceived {
						t.Errorf("message %s is %s, %s", s.text, m.Status, m.Receipt)
					} else if m.Kind == api.Request {
						replies, replyStatus = 1, api.ReplyAnswered
					}
				}
				if answers[s.id] != replies || m.ReplyStatus != replyStatus {
					t.Errorf("message %s has %d answers and is %s, want %d and %s", s.text, answers[s.id], m.ReplyStatus, replies, replyStatus)
				}
			}
			if fmt.Sprint(got) != fmt.Sprint(want) {
				t.Errorf("got  %v\nwant %v", got, want)
			}
			for name := range w.nodes {
				if queued := call(w.on(name), api.MailGetSettings, api.Empty{}).QueuedBytes; queued != 0 {
					t.Errorf("%s still counts %d bytes as queued", name, queued)
				}
			}
		})
	}
}

// is checks a message's status, receipt, reply status and reason, once the nodes have settled.
func (w *world) is(node, id, want string) {
	w.t.Helper()
	w.settle()
	m := w.nodes[node].message(id)
	if got := strings.TrimSpace(fmt.Sprint(m.Status, " ", m.Receipt, " ", m.ReplyStatus, " ", m.Reason)); got != want {
		w.t.Fatalf("%q on %s is %q, want %q", m.Text, node, got, want)
	}
}

// gets checks that a caller's unread mail has these parts, one in each message, and returns it.
func (w *world) gets(c conn, parts ...string) []api.Letter {
	w.t.Helper()
	w.settle()
	letters := c.receive()
	if !slices.EqualFunc(letters, parts, func(l api.Letter, part string) bool { return strings.Contains(l.Text, part) }) {
		w.t.Fatalf("got %.200v, want %q", letters, parts)
	}
	return letters
}

func (w *world) acts(c conn, action, id, code string) {
	w.t.Helper()
	if _, err := c.act(action, id); err == nil != (code == "") || err != nil && wire.CodeOf(err) != code {
		w.t.Fatalf("%s: got %v, want %q", action, err, code)
	}
	w.settle()
}

func TestNodesReportWhatBecomesOfARequest(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0, "a", "b")
	a, b := w.on("a"), w.on("b")
	w.setCut("b", true)
	id := a.send(api.Request, "s@b", "first")
	if m := a.message(id); !m.InTransit || m.To != "s@b" || m.ToID != b.caller+"@b" {
		t.Fatalf("while its node is away it is %+v", m.Message)
	}
	w.setCut("b", false)
	if w.is("a", id, "pending not_sent none"); a.message(id).InTransit {
		t.Error("it is in transit after its node has it")
	}
	there := b.take(b.caller, "")
	b.check(b.Accepted(b.caller, there))
	w.is("a", id, "accepted queued waiting")
	b.check(b.Received(b.caller, there))
	b.check(b.Idle(b.caller))
	w.is("a", id, "accepted received waiting recipient_idle")
	w.gets(a, "s@b went idle")
	w.acts(a, "cancel", id, api.CodeConflict)

	id = call(a, api.MailSend, api.SendParams{Targets: []string{"s@b"}, Kind: api.Request, ReplyTimeoutMs: 1, Content: api.Content{Text: "hurry"}}).Results[0].ID
	hurry := w.gets(b, "hurry")[0]
	outcome := call(a, api.MailAwait, api.MessageRef{MessageID: id})
	if a.ack(outcome.Notice.ID); outcome.Reason != api.ReasonTimedOut || hurry.OriginID != id {
		t.Fatalf("the outcome is %+v, of %+v", outcome, hurry)
	}
	b.answer(hurry.ID, "sorry")
	if !w.gets(a, "sorry")[0].Late {
		t.Error("the reply is not late")
	}
	w.is("b", hurry.ID, "accepted received answered")

	id = a.send(api.Request, "s@b", "withdrawn")
	if result, err := a.act("cancel", id); err != nil || result.Cancelled != 1 {
		t.Fatalf("the cancel gave %+v, %v", result, err)
	}
	w.gets(a)
	w.gets(b)

	for _, paused := range []string{"a", "b"} {
		owner := w.nodes[paused].as(api.Owner)
		call(owner, api.MailConfigure, api.ConfigureParams{Paused: new(true)})
		id = a.send(api.Notification, "s@b", "paused")
		w.is("a", id, "held not_sent none")
		w.gets(b)
		call(owner, api.MailConfigure, api.ConfigureParams{Paused: new(false)})
		w.gets(b, "paused")
	}

	huge := strings.Repeat("\x01", api.MaxContent) // six times that in JSON
	a.send(api.Notification, "s@b", huge)
	a.send(api.Notification, "s@b", huge)
	w.gets(b, huge, huge)
	call(b.as(api.Owner), api.MailConfigure, api.ConfigureParams{MaxQueuedBytes: new(int64(100))})
	w.is("a", a.send(api.Notification, "s@b", strings.Repeat("x", 95)), "failed not_sent none")
	w.gets(a, "refused by its node: it has too much undelivered mail")

	w.setCut("b", true)
	id = a.send(api.Request, "nobody@b", "lost")
	w.setCut("b", false)
	w.is("a", id, "failed not_sent none failed")
	w.gets(a, "to nobody@b was refused by its node: it has no such session")

	read := a.send(api.Request, "s@b", "read")
	w.gets(b, "read")
	unread := a.send(api.Request, "s@b", "unread")
	w.settle()
	b.become(b.caller, api.Exited)
	call(a, api.MailAwait, api.MessageRef{MessageID: read})
	w.is("a", read, "accepted received timed_out recipient_ended")
	w.is("a", unread, "failed not_sent none failed")
}

func TestNodesShareControlOfAChain(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0, "a", "b", "c")
	a, b, c := w.on("a"), w.on("b"), w.on("c")
	follow := func(from conn, to, parent string) (api.Sent, error) {
		return try(from, api.MailSend, api.SendParams{Targets: []string{to}, Kind: api.Request, ParentMessageID: parent, Content: api.Content{Text: "more"}})
	}
	first := call(a, api.MailSend, api.SendParams{Targets: []string{"s@b", "owner@b"}, Content: api.Content{Text: "first"}}).Results[0].ID
	atB := w.gets(b, "first")[0]
	if other := w.gets(b.as(api.Owner), "first")[0]; other.ChainID != atB.ChainID {
		t.Fatal("one send made two chains")
	}
	_, err := follow(b, "s@c", atB.ID)
	b.check(err)
	w.settle()
	w.acts(b, "pause", atB.ID, api.CodeForbidden)
	w.acts(a, "pause", first, "")
	w.gets(c)
	if _, err := follow(b, "s@a", atB.ID); wire.CodeOf(err) != api.CodeChainPaused || !strings.Contains(err.Error(), "s@a") {
		t.Fatalf("in a paused chain: %v", err)
	}
	w.acts(a, "resume", first, "")
	atC := w.gets(c, "more")[0]
	if atC.Hop != 1 {
		t.Errorf("it is hop %d", atC.Hop)
	}

	w.acts(c.as(api.Owner), "pause", atC.ID, "")
	w.acts(a, "resume", first, api.CodeForbidden)
	w.acts(a.as(api.Owner), "resume", first, "")
	if _, err := follow(a, "s@b", first); wire.CodeOf(err) != api.CodeChainPaused {
		t.Fatalf("another node lifted c's pause: %v", err)
	}
	w.acts(c.as(api.Owner), "resume", atC.ID, "")

	sent, err := follow(a, "s@b", first)
	a.check(err)
	w.acts(a, "close", first, "")
	w.is("a", sent.Results[0].ID, "cancelled not_sent timed_out chain_closed")
	w.gets(b, "its chain was closed")
	if _, err := follow(c, "s@b", atC.ID); wire.CodeOf(err) != api.CodeChainClosed {
		t.Fatalf("in a closed chain: %v", err)
	}
}

func TestNodesThatAreWipedOrRemoved(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0, "a", "b")
	a := w.on("a")
	for range 3 {
		w.on("b").send(api.Notification, "s@a", "old")
	}
	w.gets(a, "old", "old", "old")
	taken := a.send(api.Request, "owner@b", "taken")
	w.settle()
	w.setCut("b", true)
	waiting := a.send(api.Notification, "owner@b", "waiting")
	w.build("b")
	w.on("b").check(w.nodes["b"].nodes.Update(api.Node{Name: "a", Via: api.ViaNATS}, nil))
	w.on("b").send(api.Notification, "s@a", "new") // under a number that its last life used
	w.replay()
	w.setCut("b", false)
	w.gets(a, "ended without replying", "new")
	w.is("a", taken, "unknown uncertain timed_out recipient_ended")
	w.replay()
	w.gets(a)
	w.gets(w.nodes["b"].as(api.Owner), "waiting")
	w.is("a", waiting, "accepted received none")

	w.setCut("b", true)
	stranded := a.send(api.Request, "s@b", "stranded")
	a.check(a.nodes.Forget("b", api.ViaNATS))
	w.is("a", stranded, "unknown uncertain timed_out recipient_ended")
	w.acts(a.as(api.Owner), "resolve_accepted", stranded, "")
	w.setCut("b", false)
	a.send(api.Notification, "s@b", "again")
	w.gets(w.on("b"), "again")
}

// A brokenCarrier tells of each try, and fails it.
type brokenCarrier chan struct{}

func (tried brokenCarrier) Carry(context.Context, string, []byte) error {
	tried <- struct{}{}
	return errors.New("it is broken")
}

func TestNodesRemovedWhileUnreachableAreGivenUpAtOnce(t *testing.T) {
	t.Parallel()
	r, tried := newRig(t), make(brokenCarrier, 8)
	r.carrier = tried
	r.restart()
	r.courier.Patience = time.Hour
	r.check(r.nodes.Update(api.Node{Name: "b", Via: api.ViaNATS}, nil))
	id := r.as(api.Owner).send(api.Notification, "owner@b", "stranded")
	<-tried
	r.check(r.nodes.Forget("b", api.ViaNATS))
	berthtest.Eventually(t, "it to be unknown", func() bool { return r.message(id).Status == api.MailUnknown })
}

func TestNodesTouchOnlyWhatTheyShare(t *testing.T) {
	t.Parallel()
	w := newWorld(t, 0, "a", "b", "c")
	a, c := w.on("a"), w.on("c")
	local, toB := a.send(api.Request, api.Owner, "local"), a.send(api.Request, "s@b", "for b")
	fromB := w.on("b").message(w.on("b").send(api.Notification, "s@a", "from b"))
	w.settle()
	everything := func() string {
		text, _ := json.Marshal(call(a.as(api.Owner), api.MailList, api.MailListParams{}))
		return string(text)
	}
	before := everything()

	const id = "0123456789abcdef01234567"
	letter := func(changes string) string {
		return fmt.Sprintf(`{"letter":{"id":%q,"chain":"c-%[1]s","kind":"notification","from":{"id":"x","name":"x"},"to":"s","content":{"text":"hi"}%s}}`, id, changes)
	}
	says := func(notes ...string) {
		for _, note := range notes {
			c.check(c.db.Write(func(tx *store.Tx) error {
				_, err := c.courier.Post(tx, "a", json.RawMessage(note))
				return err
			}))
		}
		w.settle()
	}
	for _, other := range []string{local, toB} {
		says(fmt.Sprintf(`{"report":{"id":%q,"status":"accepted","receipt":"received"}}`, other),
			fmt.Sprintf(`{"chain":{"yours":%q,"state":"closed"}}`, other),
			letter(fmt.Sprintf(`,"kind":"reply","parent":{"yours":%q}`, other)))
	}
	says(fmt.Sprintf(`{"cancel":{"chain":%q,"id":%q}}`, fromB.ChainID, fromB.ID), fmt.Sprintf(`{"chain":{"chain":%q,"state":"closed"}}`, fromB.ChainID),
		`7`, `{}`, `{"letter":{}}`, letter(`,"from":{"id":"x@b","name":"s"}`), letter(`,"from":{"id":"x","name":"owner"}`),
		letter(`,"from":{"id":"(berth)","name":"(berth)"}`), letter(`,"to":"s@b"`), letter(`,"to":"(board)"`), letter(`,"hop":-1`),
		letter(`,"kind":"order"`), letter(`,"content":{"text":"`+strings.Repeat("x", api.MaxContent+1)+`"}`))
	for _, packet := range []string{``, `[]`, `{}`, `{"epoch":"x","items":[{"seq":99,"body":` + letter("") + `}]}`} {
		w.deliver(parcel{"c", "a", []byte(packet)})
	}
	if after := everything(); after != before {
		t.Fatalf("node c changed\n%s\ninto\n%s", before, after)
	}

	says(letter(fmt.Sprintf(`,"from":{"id":"owner","name":"owner"},"yours":%q,"parent":{"yours":%[1]q}`, toB)))
	if l := w.gets(a, "from b", "hi")[1]; l.From != "owner@c" || l.ParentID != nil || l.ChainID != "c-"+l.ID || !strings.Contains(l.Fenced, "the owner of another machine") {
		t.Errorf("a letter from c came as %+v", l)
	}
}
