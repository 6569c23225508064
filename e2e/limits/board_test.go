package limits

import (
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/berth/berth/wire"
)

func (t *trial) issue() string { return t.do("issue.add", obj{"title": "t"}).str("id") }

// agent adds one that runs a script, with more parameters of agent.add.
func (t *trial) agent(script string, more obj) string {
	return t.do("agent.add", with(obj{"name": uuid.NewString(), "command": []string{"sh", "-c", script}}, more)).str("id")
}

// ids makes lists of rows that a method adds.
func (t *trial) ids(most int, method, field string) maker {
	ids := make([]string, most)
	t.each(most, func(i int) error {
		r, err := t.call(method, obj{field: item(i)})
		ids[i] = r.str("id")
		return err
	})
	return func(n int) (any, string) { return ids[:n], ids[n-1] }
}

func (t *trial) ask(issue string) error {
	return t.try("issue.ask", obj{"issueId": issue, "question": "why?"})
}

func (t *trial) attach(issue string, size int) (reply, error) {
	return t.call("attachment.add", obj{"issueId": issue, "originalFilename": "f", "contentBase64": []byte(xs(size))})
}

// task returns what a run of a new agent, with more parameters of agent.add, is told about an issue.
func (t *trial) task(agent, issue obj, comments ...string) string {
	id := t.agent("berth inbox", agent)
	t.do("agent.pause", obj{"id": id})
	i := t.do("issue.add", with(obj{"title": "t", "assigneeAgentId": id}, issue)).str("id")
	for _, body := range comments {
		t.do("issue.comment", obj{"issueId": i, "body": body})
	}
	t.do("agent.resume", obj{"id": id})
	return string(t.do("session.read", obj{"session": t.finished(id).str("sessionId")}).bytes("data"))
}

// finished waits for an agent's run.
func (t *trial) finished(agent string) (run reply) {
	t.until("the run", func() bool {
		run = reply{t.do("run.list", obj{"agentId": agent}).at("0")}
		return run.at("finishedAt") != nil
	})
	return run
}

var _ = quick("issues", table{
	"companies": func(t *trial) {
		t.alone()
		t.count(t.n(0), 1, func(i int) error { return t.try("company.add", obj{"name": item(i)}) })
	},
	"a company's name":        field(chars, "company.add", obj{"name": it}),
	"a company's description": field(chars, "company.add", obj{"name": "c", "description": it}),
	"a title or a name": func(t *trial) {
		t.field(t.n(0), chars, "issue.add", obj{"title": it})
		t.field(t.n(0), chars, "goal.add", obj{"title": it})
		t.field(t.n(0), chars, "member.add", obj{"name": it})
	},
	"a description, a comment or instructions": func(t *trial) {
		t.field(t.n(0), text, "issue.add", obj{"title": "t", "description": it})
		t.field(t.n(0), text, "issue.edit", obj{"id": t.issue(), "patch": obj{"description": it}})
		t.field(t.n(0), text, "issue.comment", obj{"issueId": t.issue(), "body": it})
		t.field(t.n(0), text, "agent.add", obj{"name": "wordy", "command": []string{"true"}, "instructions": it})
	},
	"a payload, an answer or a decision, as JSON": func(t *trial) {
		t.field(t.n(0), object, "issue.add", obj{"title": "t", "assigneeAdapterOverrides": it})
		issue := t.issue()
		t.edge(t.n(0), func(n int) error {
			payload := padded(n, func(padding string) any { return obj{"prompt": padding} })
			return t.try("interaction.add", obj{"issueId": issue, "kind": "request_confirmation", "payload": payload})
		})
		decide := obj{"id": t.do("approval.add", obj{"title": "t"}).str("id"), "action": "approve"}
		t.refused(t.n(0), func() error { return t.try("approval.decide", with(decide, obj{"decisionNote": xs(t.n(0) + 1)})) })
		t.do("approval.decide", with(decide, obj{"decisionNote": xs(t.n(0) - 200)}))
	},
	"an issue's labels, blockers, documents or attachments": func(t *trial) {
		t.field(t.n(0), t.ids(t.n(0)+1, "label.add", "name"), "issue.add", obj{"title": "t", "labelIds": it})
		t.field(t.n(0), t.ids(t.n(0)+1, "issue.add", "title"), "issue.add", obj{"title": "t", "blockedByIssueIds": it})
		issue := t.issue()
		t.count(t.n(0), 0, func(i int) error { return t.try("document.put", obj{"issueId": issue, "key": item(i), "body": "b"}) })
		t.count(t.n(0), 0, func(int) error { return errOf(t.attach(issue, 1)) })
	},
	"a document": func(t *trial) {
		t.field(t.n(0), text, "document.put", obj{"issueId": t.issue(), "key": "k", "body": it})
	},
	"a document's revisions": func(t *trial) {
		document := obj{"issueId": t.issue(), "key": "k"}
		t.keeps(t.n(0), func(i int) error { return t.try("document.put", with(document, obj{"body": item(i)})) },
			func() int { return t.do("document.revisions", document).len("") })
	},
	"an attachment": func(t *trial) {
		issue := t.issue()
		t.edge(t.n(0), func(n int) error {
			added, err := t.attach(issue, n)
			if err == nil {
				t.equal("its size", len(t.do("attachment.read", obj{"id": added.str("id")}).bytes("contentBase64")), n)
			}
			return err
		})
	},
	"a company's attachments": func(t *trial) {
		t.alone()
		issue := t.issue()
		must(t.attach(issue, 1))
		t.seed("UPDATE board_attachments SET doc = json_set(doc, '$.byteSize', ?)", t.n(0)-10)
		t.edge(t.n(0), func(n int) error { return errOf(t.attach(issue, n-t.n(0)+10)) })
	},
	"a skill's files": func(t *trial) {
		files := func(n int, each func(i int) int) error {
			all := obj{}
			for i := range n {
				all[fmt.Sprintf("f%03d", i)] = xs(each(i))
			}
			return t.try("skill.add", obj{"slug": item(n), "markdown": "m", "files": all})
		}
		t.edge(t.n(0), func(n int) error { return files(n, func(int) int { return 1 }) })
		t.edge(t.n(1), func(n int) error { return files(8, func(i int) int { return (n+i)/8 - len("f000") }) })
	},
	"pending interactions of an issue, and pending approvals of a requester": func(t *trial) {
		t.alone()
		issue := t.issue()
		t.count(t.n(0), 0, func(int) error { return t.ask(issue) })
		t.count(t.n(0), 0, func(int) error { return t.try("approval.add", obj{"title": "t"}) })
	},
	"an interaction's questions, options or items, and suggested tasks": func(t *trial) {
		ask := func(limit int, kind, format string, payload obj) {
			t.field(limit, listOf(format), "interaction.add", obj{"issueId": t.issue(), "kind": kind, "payload": payload})
		}
		ask(t.n(0), "ask_user_questions", `{"id":"i%d","prompt":"p","selectionMode":"single","options":[{"id":"o","label":"l"}]}`, obj{"questions": it})
		ask(t.n(1), "request_checkbox_confirmation", `{"id":"i%d","label":"l"}`, obj{"prompt": "p", "options": it})
		ask(t.n(1), "request_item_verdicts", `{"id":"i%d","label":"l"}`, obj{"prompt": "p", "items": it})
		ask(t.n(2), "suggest_tasks", `{"clientKey":"i%d","title":"t"}`, obj{"tasks": it})
	},
	"a page of a list": func(t *trial) {
		t.field(t.n(0), number, "goal.list", obj{"limit": it})
		t.keeps(t.n(0), func(int) error { return t.try("goal.add", obj{"title": "t", "level": "team"}) },
			func() int { return t.do("goal.list", obj{"level": "team"}).len("") })
	},
	"the comments, interactions and approvals of issue.overview": func(t *trial) {
		issue := t.issue()
		for name, add := range map[string]func(int) error{
			"comments":     func(int) error { return t.try("issue.comment", obj{"issueId": issue, "body": "b"}) },
			"interactions": func(int) error { return t.ask(issue) },
			"approvals":    func(int) error { return t.try("approval.add", obj{"title": "t", "issueIds": []string{issue}}) },
		} {
			t.keeps(t.n(0), add, func() int { return t.do("issue.overview", obj{"id": issue}).len(name) })
		}
	},
})

var _ = quick("runs", table{
	"an agent's maxRuns": field(number, "agent.add", obj{"name": "busy", "command": []string{"true"}, "maxRuns": it}),
	"a run's prompt": func(t *trial) {
		agent := t.agent("true", nil)
		t.field(t.n(0), text, "agent.invoke", obj{"id": agent, "prompt": it})
		t.finished(agent)
	},
	"what is kept of a run's answer": func(t *trial) {
		t.cuts(t.n(0), func(n int) int {
			agent := t.agent(spew(n), nil)
			t.do("agent.invoke", obj{"id": agent, "prompt": "go"})
			return len(t.finished(agent).str("answer"))
		})
	},
	"a description, and all comments, in a task": func(t *trial) {
		t.fits(t.n(0), func(n int) bool {
			return strings.Contains(t.task(nil, obj{"description": xs(n - len("> "))}), xs(n-len("> ")))
		})
		t.between(t.n(0)-500, t.n(0), func(n int) bool { // their headings count
			return strings.Count(t.task(nil, nil, xs(n/4), xs(n/4), xs(n/4), xs(n/4)), xs(n/4)) == 4
		})
	},
	"instructions in a task": func(t *trial) {
		t.fits(t.n(0), func(n int) bool { return strings.Contains(t.task(obj{"instructions": xs(n)}, nil), xs(n/2)) })
	},
	"a routine's schedules": field(listOf(`{"cronExpression":"0 0 29 2 *","label":"i%d"}`), "routine.add", obj{"title": "t", "triggers": it}),
	"a routine's variables": func(t *trial) {
		t.edge(t.n(0), func(n int) error {
			return t.try("routine.add", obj{"title": "t", "description": strings.Join(many(n, func(i int) string { return "{{" + item(i) + "}}" }), " ")})
		})
		t.edge(t.n(1), func(n int) error {
			variables := padded(n, func(padding string) any { return []obj{{"name": "a", "defaultValue": padding}} })
			return t.try("routine.add", obj{"title": "{{a}}", "variables": variables})
		})
	},
	"one member's or agent's grants": func(t *trial) {
		member := t.do("member.add", obj{"name": "granted"}).str("principalId")
		t.field(t.n(0), listOf(`{"permissionKey":"tasks:assign","scope":{"k":"i%d"}}`), "grant.set", obj{"principalId": member, "grants": it})
	},
	"a policy, or a grant's scope": func(t *trial) {
		t.field(t.n(0), object, "policy.set", obj{"resourceType": "issue", "resourceId": t.issue(), "policy": it})
		member := t.do("member.add", obj{"name": "scoped"}).str("principalId")
		t.field(t.n(0), object, "grant.set", obj{"principalId": member, "grants": []any{obj{"permissionKey": "tasks:assign", "scope": it}}})
	},
	"an invite's --expires": func(t *trial) {
		t.web()
		t.edge(t.n(0)/1000, func(n int) error { return t.try("invite.add", obj{"expiresInSeconds": n}) })
	},
	"an invite, which works once": func(t *trial) {
		t.alone()
		t.web()
		invite := t.do("invite.add", nil)
		at := func(name string) time.Time { return must(time.Parse(time.RFC3339, invite.str(name))) }
		t.equal("its life", at("expiresAt").Sub(at("createdAt")).Round(time.Second), t.time(0))
		t.equal("before its end", t.get(invite.str("url")), http.StatusOK)
		t.seed("UPDATE board_invites SET doc = json_set(doc, '$.expiresAt', doc->>'createdAt')")
		t.equal("after it", t.get(invite.str("url")), http.StatusUnauthorized)
	},
})

var _ = heavy("board", table{
	"the rows of such a page together": func(t *trial) {
		const size = 256 * kib
		fill := func() {
			t.do("goal.add", obj{"title": "t", "description": xs(size - kib)})
			t.seed(series+"INSERT INTO board_goals SELECT NULL, i, company, json_set(doc, '$.id', i || '') FROM series, board_goals", 999)
		}
		fill()
		taking := func(message int) *trial {
			peer := wire.NewPeer(t.dial("unix:"+t.socket()), &wire.Options{Limits: wire.Limits{Message: message}})
			t.ok(errOf(peer.Handshake(t.ctx)))
			return t.through(peer)
		}
		over := obj{"limit": t.n(0)/size + 1}
		t.refused(t.n(0), func() error { return t.try("goal.list", obj{"limit": 1000}) })
		t.refused(t.n(0), func() error { return t.try("goal.list", over) })
		t.ok(taking(t.n(0)).try("goal.list", obj{"limit": t.n(0) / size}))
		t.stop() // each answer has the whole cap on memory
		t.start()
		address, admit := t.web()
		t.ok(exchange(t.dial(address), post("/api/goal.list", admit, line(over))))
		t.roomy(gib) // a message beyond the limit is copied too often for the usual cap
		fill()
		t.ok(taking(2*t.n(0)).try("goal.list", over))
	},
	"the depth of parents": func(t *trial) {
		parent := t.issue()
		for range t.n(0) {
			parent = t.do("issue.add", obj{"title": "t", "parentId": parent}).str("id")
		}
		t.refused(t.n(0), func() error { return t.try("issue.add", obj{"title": "t", "parentId": parent}) })
	},
	"a subtree": func(t *trial) {
		root := t.issue()
		add := func(int) error { return t.try("issue.add", obj{"title": "t", "parentId": root}) }
		t.each(t.n(0)-1, add)
		t.equal("its issues", t.do("issue.subtree", obj{"issueId": root}).len("issues"), t.n(0))
		t.ok(add(0))
		t.refused(t.n(0), func() error { return t.try("issue.subtree", obj{"issueId": root}) })
	},
	"the runs that a summary lists": func(t *trial) {
		agent := t.agent("true", nil)
		t.do("agent.pause", obj{"id": agent})
		issue := t.do("issue.add", obj{"title": "t", "assigneeAgentId": agent}).str("id")
		t.seed(series+`INSERT INTO board_runs SELECT NULL, i, company, json_set(doc, '$.id', i || '', '$.status', 'succeeded', '$.usage.inputTokens', 1)
			FROM series, board_runs`, t.n(0)+1)
		summary := t.do("issue.orchestration", obj{"issueId": issue})
		t.equal("the runs listed and counted", []int{summary.len("runs"), summary.num("costs.inputTokens")}, []int{t.n(0), t.n(0) + 1})
	},
	"queued runs of one agent": func(t *trial) {
		invoke := obj{"id": t.agent("exec sleep 600", obj{"maxRuns": 1}), "prompt": "go"}
		t.do("agent.invoke", invoke)
		t.until("a run that holds up the others", func() bool { return t.do("run.list", nil).str("0.sessionId") != "" })
		t.count(t.n(0), 0, func(int) error { return t.try("agent.invoke", invoke) })
		t.do("agent.remove", obj{"id": invoke["id"]})
	},
	"a routine's firings that are kept, beside those under way": func(t *trial) {
		agent := t.agent("true", nil)
		t.do("agent.pause", obj{"id": agent})
		routine := obj{"id": t.do("routine.add", obj{"title": "t", "assigneeAgentId": agent, "concurrencyPolicy": "skip_if_active"}).str("id")}
		t.do("routine.run", routine)
		t.keeps(t.n(0), func(int) error { return t.try("routine.run", routine) },
			func() int { return t.do("routine.runs", obj{"offset": 2}).len("") + 1 })
	},
	"a company's members": func(t *trial) {
		t.count(t.n(0), 1, func(i int) error { return t.try("member.add", obj{"name": item(i)}) })
	},
	"a company's active invites": func(t *trial) {
		t.web()
		t.count(t.n(0), 0, func(int) error { return t.try("invite.add", nil) })
	},
})
