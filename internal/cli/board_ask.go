package cli

// Questions and approvals: what needs a person.

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"
	"github.com/spf13/cobra"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

func (a *app) pendingCommand() *cobra.Command {
	return positional(a, "pending", "List the questions and approvals that wait for a person", api.BoardPending.Name, nil,
		[]option{{"all", "allCompanies", "list those of every company", asSwitch}},
		inColumns("ID:id", "TYPE:type", "ISSUE:identifier", "FROM:askedBy", "TITLE:title"))
}

func (a *app) approvalNoun() noun {
	decide := func(action, short string) *cobra.Command {
		method, options := api.ApprovalDecide.Name, []option{{"note", "decisionNote", "tell the requester `WHY`", asText}}
		return a.verb(action+" APPROVAL", short, method, options, func(ctx context.Context, c *boardCall, args []string) error {
			c.fields["id"], c.fields["action"] = args[0], action
			return answer(ctx, c, method, c.fields, func(d api.Decided) (string, error) { return unapplied(d.Applied, d.Approval.Status), nil })
		})
	}
	return noun{
		name: "approval", short: "Ask for a person's approval, and give it", arg: "TITLE", key: "title",
		options: []option{
			{"body", "summary", "what is to be approved, and why; - reads `TEXT` from standard input", asText},
			{"issue", "issueIds", "an `ISSUE` that waits for it (default: the run's)", asList},
			{"type", "type", "its `TYPE` (default request_board_approval)", asString},
		},
		filters: []option{
			{"status", "status", "list those with `STATUS`: pending, approved, rejected or cancelled", asString},
			{"issue", "issueId", "list those of `ISSUE`", asString},
		},
		columns: []string{"ID:id", "STATUS:status", "ISSUES:issueIds", "FROM:requestedByAgentId|requestedByUserId", "REQUEST:payload"},
		more: []*cobra.Command{
			decide("approve", "Approve a request, which wakes its issue"),
			decide("reject", "Reject a request, which wakes its issue"),
			a.act("cancel APPROVAL", "Withdraw a request", api.ApprovalCancel.Name),
		},
	}
}

func unapplied(applied bool, status string) string {
	if applied {
		return ""
	}
	return "nothing changed: it was " + status + " already\n"
}

func (a *app) interactionNoun() noun {
	issue := option{"issue", "issueId", "its `ISSUE`", asString}
	return noun{
		name: "interaction", short: "Ask a person for answers, a confirmation, verdicts or new issues", arg: "KIND", key: "kind",
		options: []option{
			issue,
			{"payload", "payload", "what is asked; - reads `JSON` from standard input", asText},
			{"title", "title", "its `TITLE`", asString},
			{"then", "continuationPolicy", "what an answer does: the `POLICY` none, wake_assignee or wake_assignee_on_accept", asString},
			askKeyOption,
		},
		filters: []option{issue, {"status", "status", "list those with `STATUS`, such as pending", asString}},
		columns: []string{"ID:id", "STATUS:status", "ISSUE:issueId", "KIND:kind", "TITLE:title"},
		extend: func(*cobra.Command) func(object) error {
			return func(fields object) error {
				text, _ := fields["payload"].(string)
				if fields["payload"] = json.RawMessage(text); !json.Valid([]byte(text)) {
					return usage("--payload takes a JSON object; for a plain question use berth issue ask")
				}
				return nil
			}
		},
		more: []*cobra.Command{a.act("cancel INTERACTION", "Withdraw an interaction", api.InteractionCancel.Name)},
	}
}

var askKeyOption = option{"key", "idempotencyKey", "ask only once on this issue with `KEY`", asString}

func (a *app) issueAskCommand() *cobra.Command {
	method := api.IssueAsk.Name
	return a.verb("ask ISSUE TEXT", "Ask a person a question, whose answer wakes the issue's agent", method, []option{
		{"option", "options", "offer `ANSWER`", asList}, {"multiple", "multiple", "let several be chosen", asSwitch}, askKeyOption,
	}, func(ctx context.Context, c *boardCall, args []string) (err error) {
		c.fields["issueId"] = args[0]
		if c.fields["question"], err = boardText(args[1]); err != nil {
			return err
		}
		return answer(ctx, c, method, c.fields, func(row api.Row) (string, error) { return row.ID + "\n", nil })
	})
}

func (a *app) issueAnswerCommand() *cobra.Command {
	var reject bool
	method, options := api.InteractionRespond.Name, []option{{"reason", "reason", "say `WHY`", asText}}
	cmd := a.verb("answer ISSUE [TEXT…]", "Answer or accept what is asked on an issue", method, options, func(ctx context.Context, c *boardCall, args []string) error {
		x, err := c.asked(ctx, args[0])
		if err != nil {
			return err
		}
		if c.fields["id"], c.fields["action"] = x.ID, "accept"; reject {
			c.fields["action"] = "reject"
		}
		if words := args[1:]; len(words) > 0 && (reject || x.Kind == api.AskConfirmation) { // or "no" would accept
			return usage("this takes no TEXT: give nothing to accept, or --reject; either can have a --reason")
		} else if err := putAnswer(c.fields, x, words); err != nil {
			return err
		}
		return answer(ctx, c, method, c.fields, func(r api.Responded) (string, error) { return unapplied(r.Applied, r.Interaction.Status), nil })
	})
	cmd.Flags().BoolVar(&reject, "reject", false, "decline it")
	cmd.Long = cmd.Short + `. If several things are, give an interaction's id as ISSUE.

Questions take one TEXT each: an option's id or label, ids with commas between them, or your own words.
A confirmation takes none. Checkboxes and suggested tasks take the ids to accept, and verdicts ID=VERDICT[:REASON].`
	return cmd
}

// asked returns the interaction that has an id, or else an issue's only pending one.
func (c *boardCall) asked(ctx context.Context, ref string) (x api.Interaction, _ error) {
	if uuid.Validate(ref) == nil {
		if err := c.call(ctx, api.InteractionShow.Name, object{"id": ref}, &x); wire.CodeOf(err) != api.CodeNotFound {
			return x, err
		}
	}
	var open []api.Interaction
	switch err := c.call(ctx, api.InteractionList.Name, object{"issueId": ref, "status": api.StatusPending}, &open); {
	case err != nil:
		return x, err
	case len(open) == 0:
		return x, wire.Errorf(api.CodeNotFound, "nothing waits for an answer on %s; berth pending lists what does", ref)
	case len(open) > 1:
		return x, wire.Errorf(api.CodeAmbiguous, "%d things are asked on %s; give the id of one, from berth pending", len(open), ref)
	}
	return open[0], nil
}

// putAnswer sets the field that words stand for in an answer to x.
func putAnswer(fields object, x api.Interaction, words []string) error {
	switch {
	case len(words) == 0:
	case x.Kind == api.AskCheckboxes:
		fields["selectedOptionIds"] = slices.DeleteFunc(words, func(id string) bool { return id == "" })
	case x.Kind == api.AskTasks:
		fields["selectedClientKeys"] = words
	case x.Kind == api.AskVerdicts:
		verdicts := make([]api.ItemVerdict, len(words))
		for n, word := range words {
			v := &verdicts[n]
			v.ID, word, _ = strings.Cut(word, "=")
			v.Verdict, v.Reason, _ = strings.Cut(word, ":")
		}
		fields["verdicts"] = verdicts
	case len(words) > len(x.Payload.Questions):
		return usage("give one TEXT for each of the %d questions; put quotes around a sentence", len(x.Payload.Questions))
	default:
		answers := make([]api.UserAnswer, len(words))
		for n, word := range words {
			text, err := boardText(word)
			if err != nil {
				return err
			}
			answers[n] = chooseAnswer(x.Payload.Questions[n], text)
		}
		fields["answers"] = answers
	}
	return nil
}

func chooseAnswer(q api.UserQuestion, text string) api.UserAnswer {
	for _, names := range [][]string{{text}, strings.Split(text, ",")} {
		var ids []string
		for _, name := range names {
			n := slices.IndexFunc(q.Options, func(o api.InteractionOption) bool { return o.Label == name })
			if n < 0 {
				n = slices.IndexFunc(q.Options, func(o api.InteractionOption) bool { return o.ID == name })
			}
			if n >= 0 && !q.Options[n].FreeText {
				ids = append(ids, q.Options[n].ID)
			}
		}
		if len(ids) == len(names) {
			return api.UserAnswer{QuestionID: q.ID, OptionIDs: ids}
		}
	}
	return api.UserAnswer{QuestionID: q.ID, OtherText: text}
}

// describeAsked prints all that an interaction asks, and its answer.
func (c *boardCall) describeAsked(ctx context.Context, x api.Interaction) string {
	p := x.Payload
	out := indented(p.Prompt) + indented(p.DetailsMarkdown)
	list := func(options []api.InteractionOption) {
		for _, o := range options {
			if !o.FreeText {
				out += indented(strings.TrimSpace(fmt.Sprintf("[%s] %s\n%s", o.ID, o.Label, o.Description)))
			}
		}
	}
	for _, q := range p.Questions {
		out += indented(q.Prompt) + indented(q.HelpText)
		list(q.Options)
	}
	list(slices.Concat(p.Options, p.Items))
	for _, t := range p.Tasks {
		out += indented(fmt.Sprintf("[%s] %s", t.ClientKey, t.Title))
		for _, field := range [][2]string{{"agent", t.AssigneeAgentID}, {"project", t.ProjectID}, {"issue", t.ParentID}} {
			if field[1] != "" {
				out += indented("  " + field[0] + " " + c.nameOf(ctx, field[0], field[1]))
			}
		}
		out += indented(t.Description)
	}
	return fmt.Sprintf("\n%s %s, %s:\n%s%s", x.Kind, x.ID, x.Status, out, indented(strings.Join(x.Said(), "\n")))
}
