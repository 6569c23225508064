package limits

import (
	"encoding/json"
	"errors"
	"time"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func (t *trial) send(to, text string) error {
	return t.try("mail.send", obj{"targets": []string{to}, "text": text})
}

// sink returns a session that never reads its mail.
func (t *trial) sink() string { return t.run("exec cat", piped) }

func (t *trial) sent(r reply) reply {
	return t.do("mail.show", obj{"messageId": r.str("results.0.id")})
}

// letter returns the probe of a field of a message.
func letter(value maker, content obj) func(*trial) {
	return func(t *trial) {
		t.field(t.n(0), value, "mail.send", with(obj{"targets": []string{t.sink()}, "text": "hi"}, content), t.sent)
	}
}

// fill sends messages to a session until they count as so many bytes, with some for each beside its text.
func (t *trial) fill(to string, bytes, overhead int) {
	const size = 32 * kib
	t.each(bytes/size-1, func(int) error { return t.send(to, xs(size-overhead)) })
	t.ok(t.send(to, xs(size+bytes%size-overhead)))
}

// share tries the part of the queue that a sender can fill.
func (t *trial) share(from *trial) {
	t.do("mail.configure", obj{"maxQueuedBytes": 100 * kib})
	t.ok(from.send("owner", xs(t.n(0)*kib/2)))
	t.fails(from.send("owner", xs(t.n(0)*kib/2+1)), "queue_full")
	t.ok(from.send("owner", xs(t.n(0)*kib/2)))
	t.ok(t.send(t.sink(), "the owner has room"))
}

// tools returns a way to call the tools of a new berth mcp.
func (t *trial) tools() func(name string, args obj) (reply, error) {
	session, err := mcp.NewClient(&mcp.Implementation{Name: "limits"}, nil).Connect(t.ctx, &mcp.CommandTransport{Command: t.b.Command("mcp")}, nil)
	t.ok(err)
	t.Cleanup(func() { session.Close() })
	return func(name string, args obj) (r reply, err error) {
		result := must(session.CallTool(t.ctx, &mcp.CallToolParams{Name: "session_link_" + name, Arguments: args}))
		text := result.Content[0].(*mcp.TextContent).Text
		if result.IsError {
			return r, errors.New(text)
		}
		err = json.Unmarshal([]byte(text), &r.value)
		return r, err
	}
}

// argument returns the probe of an argument of a tool.
func argument(value maker, name string, args obj) func(*trial) {
	return func(t *trial) {
		tool := t.tools()
		if name == "history" {
			args = with(args, obj{"sessionId": t.run("exec cat", nil)})
		}
		t.edge(t.n(0), func(n int) error {
			v, _ := value(n)
			return errOf(tool(name, put(args, v).(obj)))
		})
	}
}

var _ = quick("mail", table{
	"a message's text, subject, references and paths together": func(t *trial) {
		t.field(t.n(0), func(n int) (any, string) { return text(n - 4) }, "mail.send", obj{
			"targets": []string{t.sink()}, "text": it, "subject": "s", "paths": []string{"p"}, "references": []obj{{"sessionId": "r", "text": "t"}},
		}, t.sent)
	},
	"a message's references": letter(listOf(`{"sessionId":"i%d"}`), obj{"references": it}),
	"a reference's text":     letter(chars, obj{"references": []any{obj{"sessionId": "s", "text": it}}}),
	"a message's paths":      letter(listOf(`"i%d"`), obj{"paths": it}),
	"one of those paths":     letter(chars, obj{"paths": []any{it}}),
	"a subject that is taken from the text": func(t *trial) {
		t.cuts(t.n(0), func(n int) int {
			return utf8.RuneCountInString(t.sent(t.do("mail.send", obj{"targets": []string{t.sink()}, "text": xs(n)})).str("subject"))
		})
	},
	"a title in mail.create": func(t *trial) {
		_, in := t.inside(nil)
		in.field(t.n(0), unseen(chars), "mail.create", obj{"task": "go", "title": it, "existingProject": obj{"path": t.folder()}})
	},
	"agents that are being handed mail at once": func(t *trial) {
		t.alone()
		hooks := many(t.n(0)+1, func(int) func(string) reply {
			s, hook := t.hooked()
			t.ok(t.send(s, "hi"))
			return hook
		})
		began := time.Now()
		for i, hook := range hooks {
			if got := hook("").len("mail") == 1; got != (i < t.n(0)) && time.Since(began) < 5*time.Second { // then a handover stops counting
				t.Errorf("agent %d got its mail: %v", i+1, got)
			}
		}
		t.field(t.n(1), number, "mail.configure", obj{"maxConcurrent": it})
	},
	"a page of mail.chains": func(t *trial) {
		s := t.sink()
		t.each(t.n(0)+1, func(int) error { return t.send(s, "hi") })
		t.field(t.n(0), number, "mail.chains", obj{"limit": it})
		t.equal("chains", t.do("mail.chains", obj{"limit": t.n(0)}).len("chains"), t.n(0))
	},
	"what mail.unread counts": func(t *trial) {
		t.alone()
		_, in := t.inside(nil)
		t.keeps(t.n(0), func(int) error { return in.send("owner", "hi") }, func() int { return t.do("mail.unread", nil).num("count") })
	},
	"what mail.unread shows":   field(number, "mail.unread", obj{"limit": it}),
	"a page of mail.directory": field(number, "mail.directory", obj{"limit": it}),
	"a timeout for a reply or a receipt": func(t *trial) {
		t.field(t.n(0), number, "mail.send", obj{"targets": []string{t.sink()}, "text": "hi", "kind": "request", "replyTimeoutMs": it})
		t.field(t.n(0), number, "mail.configure", obj{"requestTimeoutMs": it})
		t.field(t.n(0), number, "mail.configure", obj{"receiptTimeoutMs": it})
	},
	"--retention-days": field(number, "mail.configure", obj{"retentionDays": it}),
	"guests of one host": func(t *trial) {
		t.alone()
		t.count(t.n(0), 0, func(i int) error {
			return t.try("mail.carry", obj{"guest": obj{"id": item(i), "name": item(i)}, "packet": obj{}})
		})
	},

	"limit of list":    argument(number, "list", obj{"limit": it}),
	"limit of history": argument(number, "history", obj{"limit": it}),
	"query of history": argument(chars, "history", obj{"mode": "search", "query": it}),
	"timeoutMs of wait": func(t *trial) {
		t.alone()
		_, in := t.inside(nil)
		t.ok(in.send("owner", "it need not wait"))
		tool := t.tools()
		t.refused(t.n(0), func() error { return errOf(tool("wait", obj{"timeoutMs": t.n(0) + 1})) })
		t.ok(errOf(tool("wait", obj{"timeoutMs": t.n(0)})))
	},
	"a page of list, history or status": func(t *trial) {
		tool := t.tools()
		t.between(t.n(0)-500, t.n(0), func(n int) bool { // the rest of the page takes some
			s, hook := t.hooked()
			hook(line(said(xs(n/2), "")) + line(said(xs(n/2), "")))
			page := must(tool("history", obj{"sessionId": s}))
			if size := len(line(page.value)); size > t.n(0) {
				t.Errorf("a page has %d characters", size)
			}
			return page.len("messages") == 2
		})
	},
	"the children of a message in status": func(t *trial) {
		s, in := t.inside(nil)
		id, tool := t.do("mail.send", obj{"targets": []string{s}, "text": "hi", "kind": "request"}).str("results.0.id"), t.tools()
		in.do("mail.inbox", nil)
		in.do("mail.ack", obj{"ids": []string{id}})
		t.keeps(t.n(0), func(int) error { return in.try("mail.reply", obj{"messageId": id, "text": "so"}) },
			func() int { return must(tool("status", obj{"messageId": id})).len("messages.0.children") })
	},
})

var _ = heavy("mail", table{
	"a page of mail.inbox or mail.list": func(t *trial) {
		t.alone()
		for size, want := range map[int]int{1: t.n(0), 64 * kib: t.n(1) / (64 * kib)} {
			s, in := t.inside(nil)
			t.each(want+2, func(int) error { return t.send(s, xs(size)) })
			for _, method := range []string{"mail.list", "mail.inbox"} {
				in.refused(t.n(0), func() error { return in.try(method, obj{"limit": t.n(0) + 1}) })
				if got := in.do(method, obj{"limit": t.n(0)}).len("messages"); got > want+1 || got < want*9/20 || size == 1 && got != want {
					t.Errorf("%s gave %d messages of %d bytes", method, got, size)
				}
			}
		}
	},
	"a message's targets": func(t *trial) {
		sinks := many(t.n(0)+1, func(i int) string {
			return t.do("session.run", with(brief, obj{"name": item(i), "command": []string{"cat"}})).str("name")
		})
		t.field(t.n(0), func(n int) (any, string) { return sinks[:n], sinks[n-1] }, "mail.send", obj{"targets": it, "text": xs(64 * kib)})
	},
	"content that waits to be handed over": func(t *trial) {
		s := t.sink()
		t.fill(s, t.n(0), 0)
		t.refused(t.n(0), func() error { return t.send(s, "x") })
	},
	"all stored content, with 128 bytes for each message": func(t *trial) {
		s := t.sink()
		t.do("mail.configure", obj{"maxQueuedBytes": gib})
		t.fill(s, t.n(0)-200, 128)
		t.edge(t.n(0), func(n int) error { return t.send(s, xs(n-t.n(0)+200-128)) })
	},
})
