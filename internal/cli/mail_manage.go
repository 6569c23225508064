package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
)

func (a *app) mailCommand() *cobra.Command {
	return group("mail", "Look at messages, and control chains and settings",
		a.mailListCommand(), a.mailShowCommand(),
		a.mailAction("cancel MESSAGE", "Withdraw a message that has not been handed over"),
		a.mailAction("recheck MESSAGE", "Search a message's recipient for evidence of it"),
		a.mailResolveCommand(),
		a.mailAction("release MESSAGE", "Let one held message through"),
		a.mailAction("pause [CHAIN]", "Pause a chain, or hold all mail"),
		a.mailAction("resume [CHAIN]", "Resume a chain, or all mail"),
		a.mailAction("close CHAIN", "End a chain, and cancel what it has not delivered"),
		a.mailSettingsCommand())
}

var mailStyles = map[string]style{
	api.MailHeld: yellow, api.MailFailed: red, api.MailUnknown: red, api.MailCancelled: dim,
	api.ReceiptReceived: green, api.ReceiptUncertain: yellow, api.ReplyAnswered: green, api.ReplyTimedOut: red, api.ReplyNone: dim,
}

func mailState(state string) cell { return cell{state, mailStyles[state]} }

func (a *app) mailListCommand() *cobra.Command {
	var p api.MailListParams
	var limit int
	var all bool
	cmd := a.command("ls", "List messages, newest first", func(ctx context.Context, _ []string) error {
		if limit < 1 {
			return usage("--limit is at least 1, not %d", limit)
		}
		messages := []api.Message{}
		for more := true; more; more = p.Cursor != "" && (all || len(messages) < limit) {
			if p.Limit = api.MaxMailPage; !all {
				p.Limit = min(p.Limit, limit-len(messages))
			}
			page, err := client.Do(ctx, a.client, api.MailList, p)
			if err != nil {
				return err
			}
			messages, p.Cursor = append(messages, page.Messages...), page.NextCursor
		}
		if p.Cursor != "" && !a.json {
			defer a.warn(fmt.Errorf("there are older messages; add --cursor %s for the next, or --all", p.Cursor))
		}
		return a.print(messages, func() string {
			t := newTable("ID", "AGE", "FROM", "TO", "KIND", "STATUS", "RECEIPT", "REPLY", "SUBJECT")
			for _, m := range messages {
				t.add(m.ID[:8], age(m.CreatedAt), m.From, m.To, m.Kind, mailState(m.Status), mailState(m.Receipt), mailState(m.ReplyStatus), m.Subject)
			}
			return t.String()
		})
	})
	cmd.Flags().StringVar(&p.Session, "session", "", "only those from or to a `SESSION`, or owner")
	cmd.Flags().StringVar(&p.ChainID, "chain", "", "only those in a `CHAIN`")
	cmd.Flags().StringVar(&p.Status, "status", "", "only those with a `STATUS`, such as unknown")
	cmd.Flags().StringVar(&p.Cursor, "cursor", "", "go on from the `CURSOR` that an earlier list gave")
	cmd.Flags().IntVar(&limit, "limit", 100, "list at most `N`")
	cmd.Flags().BoolVarP(&all, "all", "a", false, "list them all")
	return cmd
}

func (a *app) mailShowCommand() *cobra.Command {
	return a.command("show MESSAGE", "Print a message, without marking it received", func(ctx context.Context, args []string) error {
		l, err := client.Do(ctx, a.client, api.MailShow, api.MessageRef{MessageID: args[0]})
		if err != nil {
			return err
		}
		return a.print(l.Message, func() string {
			var t table
			field := func(name, value string) {
				if value != "" {
					t.add(cell{name, dim}, value)
				}
			}
			field("id", l.ID)
			field("chain", l.ChainID)
			field("parent", *cmp.Or(l.ParentID, new("")))
			field("from", l.From)
			field("to", l.To)
			field("kind", string(l.Kind))
			field("sent", l.CreatedAt.Local().Format(time.DateTime))
			field("status", l.Status)
			if l.InTransit {
				field("in transit", "its node has not acknowledged it yet")
			}
			field("origin", l.OriginID)
			field("receipt", l.Receipt)
			field("reply", l.ReplyStatus)
			field("reason", l.Reason)
			field("subject", l.Subject)
			for _, r := range l.References {
				field("reference", fmt.Sprintf("%s, seq %d: %s", r.SessionID, r.Seq, r.Text))
			}
			for _, path := range l.Paths {
				field("path", path)
			}
			if l.Expired {
				field("content", "removed after the retention time")
			}
			return t.String() + "\n" + paragraphs(l.Text, "| ")
		})
	})
}

// mailAction returns a command whose name is an action of mail.control.
func (a *app) mailAction(use, short string) *cobra.Command {
	action, _, _ := strings.Cut(use, " ")
	return a.guarded(use, short, func(ctx context.Context, args []string, revision *int64) error {
		if len(args) == 0 {
			return do(ctx, a, api.MailConfigure, api.ConfigureParams{Op: a.operation(), ExpectedRevision: revision, Paused: new(action == "pause")})
		}
		return a.mailControl(ctx, action, args[0], revision)
	})
}

// guarded is changing for a command that takes --revision.
func (a *app) guarded(use, short string, do func(ctx context.Context, args []string, revision *int64) error) (cmd *cobra.Command) {
	var revision int64
	cmd = a.changing(use, short, func(ctx context.Context, args []string) error {
		return do(ctx, args, given(cmd, "revision", &revision))
	})
	cmd.Flags().Int64Var(&revision, "revision", 0, "change nothing unless its revision is still `N`")
	return cmd
}

// given returns a flag's value, or nil if the flag was left out.
func given[T any](cmd *cobra.Command, flag string, value *T) *T {
	if cmd.Flags().Changed(flag) {
		return value
	}
	return nil
}

func (a *app) mailControl(ctx context.Context, action, id string, revision *int64) error {
	result, err := client.Do(ctx, a.client, api.MailControl, api.ControlParams{Op: a.operation(), Action: action, ID: id, ExpectedRevision: revision})
	if err != nil {
		return err
	}
	if m := result.Message; m != nil {
		if action == "cancel" && m.Status != api.MailCancelled && !a.json {
			a.warn(fmt.Errorf("the node of %s has not answered yet; it cancels the message unless it has handed that over by then", m.To))
		}
		return a.print(m, func() string { return fmt.Sprintf("%s is %s (%s)\n", m.ID, m.Status, m.Receipt) })
	}
	return a.print(struct {
		*api.Chain
		Cancelled int `json:"cancelled"`
	}{result.Chain, result.Cancelled}, func() string { return fmt.Sprintf("%s is %s\n", result.Chain.ID, result.Chain.State) })
}

func (a *app) mailResolveCommand() *cobra.Command {
	var accepted, closed bool
	cmd := a.guarded("resolve MESSAGE", "Decide what became of a message whose status is unknown", func(ctx context.Context, args []string, revision *int64) error {
		if accepted == closed {
			return usage("give one of --accepted and --closed")
		} else if accepted {
			return a.mailControl(ctx, "resolve_accepted", args[0], revision)
		}
		return a.mailControl(ctx, "resolve_closed", args[0], revision)
	})
	cmd.Flags().BoolVar(&accepted, "accepted", false, "it was handed over")
	cmd.Flags().BoolVar(&closed, "closed", false, "give up on it, without sending it again")
	return cmd
}

func (a *app) mailSettingsCommand() (cmd *cobra.Command) {
	var to api.MailSettings
	var request, receipt duration
	cmd = a.guarded("settings", "Show mail's settings, or change them", func(ctx context.Context, _ []string, revision *int64) (err error) {
		p := api.ConfigureParams{
			ExpectedRevision: revision, Enabled: given(cmd, "enabled", &to.Enabled),
			RequestTimeoutMs: request.millis(), ReceiptTimeoutMs: receipt.millis(),
			MaxConcurrent: given(cmd, "max-concurrent", &to.MaxConcurrent), MaxHops: given(cmd, "max-hops", &to.MaxHops),
			RetentionDays:  given(cmd, "retention-days", &to.RetentionDays),
			MaxQueuedBytes: given(cmd, "max-queued-bytes", &to.MaxQueuedBytes), MaxStoredBytes: given(cmd, "max-stored-bytes", &to.MaxStoredBytes),
		}
		var s api.MailSettings
		if p == (api.ConfigureParams{}) {
			s, err = client.Do(ctx, a.client, api.MailGetSettings, api.Empty{})
		} else {
			p.Op = a.operation()
			s, err = client.Do(ctx, a.client, api.MailConfigure, p)
		}
		if err != nil {
			return err
		}
		return a.print(s, func() string { return showMailSettings(s) })
	})
	cmd.Flags().BoolVar(&to.Enabled, "enabled", false, "take new mail; with =false, refuse it and hold the rest")
	cmd.Flags().Var(&request, "request-timeout", "how long a request waits for its reply, from its receipt")
	cmd.Flags().Var(&receipt, "receipt-timeout", "how long a request waits for its receipt")
	cmd.Flags().IntVar(&to.MaxConcurrent, "max-concurrent", 0, "hand mail to at most `N` agents at once")
	cmd.Flags().IntVar(&to.MaxHops, "max-hops", 0, "pause a chain after `N` hops; 0 is no limit")
	cmd.Flags().IntVar(&to.RetentionDays, "retention-days", 0, "keep a finished message's content for `N` days")
	cmd.Flags().Int64Var(&to.MaxQueuedBytes, "max-queued-bytes", 0, "refuse new mail past `N` undelivered bytes")
	cmd.Flags().Int64Var(&to.MaxStoredBytes, "max-stored-bytes", 0, "refuse new mail past `N` stored bytes")
	return cmd
}

func showMailSettings(s api.MailSettings) string {
	var t table
	field := func(name string, value any) { t.add(cell{name, dim}, value) }
	field("revision", s.Revision)
	field("enabled", s.Enabled)
	field("paused", s.Paused)
	field("request-timeout", time.Duration(s.RequestTimeoutMs)*time.Millisecond)
	field("receipt-timeout", time.Duration(s.ReceiptTimeoutMs)*time.Millisecond)
	field("max-concurrent", s.MaxConcurrent)
	field("max-hops", s.MaxHops)
	field("retention-days", s.RetentionDays)
	field("max-queued-bytes", fmt.Sprintf("%d (%d used)", s.MaxQueuedBytes, s.QueuedBytes))
	field("max-stored-bytes", fmt.Sprintf("%d (%d used)", s.MaxStoredBytes, s.StoredBytes))
	if s.NearlyFull {
		field("warning", cell{"mail is at 90% of a limit, past which new messages are refused", yellow})
	}
	return t.String()
}
