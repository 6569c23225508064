package cli

import (
	"cmp"
	"context"
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
	"github.com/berth/berth/wire"
)

func (a *app) mailCommands() []*cobra.Command {
	return []*cobra.Command{a.sendCommand(), a.askCommand(), a.replyCommand(), a.inboxCommand(), a.mailCommand()}
}

// A draft is the flags that say what a message holds.
type draft struct {
	subject string
	paths   []string
}

func (d *draft) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&d.subject, "subject", "", "one line of `TEXT`; by default the start of the message")
	cmd.Flags().StringArrayVar(&d.paths, "path", nil, "a `PATH` to pass on, which berth does not open; may be repeated")
}

// content checks the message here, since JSON would alter what is not UTF-8.
func (d *draft) content(text string) (api.Content, error) {
	if text == "-" {
		read, err := io.ReadAll(io.LimitReader(os.Stdin, api.MaxContent+1))
		if err != nil {
			return api.Content{}, err
		}
		text = string(read)
	}
	content := api.Content{Text: text, Subject: d.subject, Paths: d.paths}
	return content, content.Validate()
}

// sendFlags are what send and ask have in common.
type sendFlags struct {
	draft
	parent       string
	replyTimeout duration
}

func (f *sendFlags) addFlags(cmd *cobra.Command) {
	f.draft.addFlags(cmd)
	cmd.Flags().StringVar(&f.parent, "parent", "", "continue the chain of a `MESSAGE` that you sent or received")
	cmd.Flags().Var(&f.replyTimeout, "reply-timeout", "how long a request waits for its reply, from its receipt")
}

func (f *sendFlags) params(op api.Op, kind api.MessageKind, targets []string, text string) (p api.SendParams, err error) {
	p = api.SendParams{Op: op, Targets: targets, Kind: kind, ParentMessageID: f.parent}
	if ms := f.replyTimeout.millis(); ms != nil {
		if p.ReplyTimeoutMs = *ms; *ms == 0 {
			return p, usage("--reply-timeout is at least 1ms")
		}
	}
	p.Content, err = f.content(text)
	return p, err
}

func (a *app) sendCommand() *cobra.Command {
	var f sendFlags
	var request bool
	cmd := a.changing("send SESSION[,SESSION] TEXT", "Send a message to sessions, or to owner", func(ctx context.Context, args []string) error {
		kind := api.Notification
		if request {
			kind = api.Request
		}
		p, err := f.params(a.operation(), kind, strings.Split(args[0], ","), args[1])
		if err != nil {
			return err
		}
		return a.printSent(client.Do(ctx, a.client, api.MailSend, p))
	})
	cmd.Long = `Send a message to each target, all or none, and print their ids. A target is a
session, or owner; on another machine, NAME@NODE. TEXT may be - for standard input.

An agent is handed its mail. Any other program reads it with berth inbox.`
	cmd.Flags().BoolVar(&request, "request", false, "expect a reply")
	f.addFlags(cmd)
	return cmd
}

func (a *app) printSent(sent api.Sent, err error) error {
	if err != nil {
		return err
	}
	if sent.Held && !a.json {
		a.warn(wire.Errorf(api.CodePaused, "the message is stored, and held until the owner runs berth mail resume"))
	}
	return a.print(sent, func() (ids string) {
		for _, r := range sent.Results {
			ids += r.ID + "\n"
		}
		return ids
	})
}

func (a *app) replyCommand() *cobra.Command {
	var d draft
	cmd := a.changing("reply MESSAGE TEXT", "Answer a request that you received", func(ctx context.Context, args []string) error {
		content, err := d.content(args[1])
		if err != nil {
			return err
		}
		return a.printSent(client.Do(ctx, a.client, api.MailReply, api.ReplyParams{Op: a.operation(), MessageID: args[0], Content: content}))
	})
	d.addFlags(cmd)
	return cmd
}

func (a *app) askCommand() *cobra.Command {
	var f sendFlags
	var timeout duration
	cmd := a.changing("ask SESSION TEXT", "Send a request, wait, and print the reply", func(ctx context.Context, args []string) error {
		p, err := f.params(a.operation(), api.Request, args[:1], args[1])
		if err != nil {
			return err
		}
		var sent api.Sent
		var outcome api.Outcome
		start, what := time.Now(), "a reply from "+args[0]
		err = timeout.within(ctx, start, minLookup, what, func(ctx context.Context) (err error) {
			sent, err = client.Do(ctx, a.client, api.MailSend, p)
			return err
		})
		if err != nil {
			return err
		}
		err = timeout.within(ctx, start, minWait, what, func(ctx context.Context) (err error) {
			outcome, err = client.Do(ctx, a.client, api.MailAwait, api.MessageRef{MessageID: sent.Results[0].ID})
			return err
		})
		if err != nil {
			return err
		}
		return a.printOutcome(ctx, outcome)
	})
	cmd.Long = `Send a request, wait for its reply, and print the reply's text. TEXT may be - for
standard input.

Without a reply the exit status is 4 if the recipient ended, 124 if --timeout or
the request's own time ran out, and otherwise 1, as when an agent went idle. A
reply that comes later goes to berth inbox.`
	cmd.Flags().Var(&timeout, "timeout", "give up after this long")
	f.addFlags(cmd)
	return cmd
}

// unanswered is how ask reports each reason for having no reply.
var unanswered = map[string]struct {
	status    int
	code, why string
}{
	api.ReasonTimedOut:    {statusTimeout, wire.CodeDeadline, "it timed out; a late reply goes to berth inbox"},
	api.ReasonEnded:       {statusEnded, api.CodeSessionEnded, "the session ended"},
	api.ReasonFailed:      {statusEnded, api.CodeSessionEnded, "the session ended before it was delivered"},
	api.ReasonIdle:        {statusFailed, api.ReasonIdle, "the agent went idle; berth history shows what it said, and a late reply goes to berth inbox"},
	api.ReasonCancelled:   {statusFailed, api.ReasonCancelled, "it was cancelled"},
	api.ReasonChainClosed: {statusFailed, api.CodeChainClosed, "its chain was closed"},
}

func (a *app) printOutcome(ctx context.Context, o api.Outcome) error {
	if o.Reply != nil {
		if err := a.print(asRead(*o.Reply), func() string { return paragraphs(o.Reply.Text, "") }); err != nil {
			return err
		}
		return a.acknowledge(ctx, *o.Reply)
	}
	u := unanswered[o.Reason]
	if o.Notice != nil && strings.Contains(o.Request.To, "@") && o.Reason == api.ReasonFailed {
		_, u.why, _ = strings.Cut(strings.TrimSuffix(o.Notice.Text, "."), ": ") // its node may have refused it
	}
	a.warn(wire.Errorf(cmp.Or(u.code, o.Reason), "%s did not reply to request %s: %s", o.Request.To, o.Request.ID, cmp.Or(u.why, o.Reason)))
	if o.Notice != nil {
		if err := a.acknowledge(ctx, *o.Notice); err != nil {
			return err
		}
	}
	return exit{status: cmp.Or(u.status, statusFailed)}
}
