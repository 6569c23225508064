package cli

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"math"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
)

// inboxPage is how many messages are printed between two acknowledgements.
const inboxPage = 100

func (a *app) inboxCommand() *cobra.Command {
	var wait bool
	var limit int
	var timeout duration
	cmd := a.command("inbox", "Print your unread messages, and mark them received", func(ctx context.Context, _ []string) error {
		if limit < 0 {
			return usage("--limit is a number of messages, not %d", limit)
		}
		next := func(printed int) api.InboxParams {
			return api.InboxParams{Key: rand.Text(), Limit: min(cmp.Or(limit, math.MaxInt)-printed, inboxPage)}
		}
		var inbox api.Inbox
		p, start := next(0), time.Now()
		err := timeout.within(ctx, start, minLookup, "mail", func(ctx context.Context) (err error) {
			inbox, err = client.Do(ctx, a.client, api.MailInbox, p)
			return err
		})
		if p.Wait = wait; err == nil && wait && len(inbox.Messages) == 0 {
			err = timeout.within(ctx, start, minWait, "mail", func(ctx context.Context) (err error) {
				inbox, err = client.Do(ctx, a.client, api.MailInbox, p)
				return err
			})
		}
		if err != nil {
			return err
		}

		printed := 0
		for err == nil && len(inbox.Messages) > 0 {
			if err := a.printLetters(inbox.Messages, printed == 0); err != nil {
				return err
			}
			printed += len(inbox.Messages)
			if err = a.acknowledge(ctx, inbox.Messages...); err != nil || !inbox.More || printed == limit {
				break
			}
			inbox, err = client.Do(ctx, a.client, api.MailInbox, next(printed))
		}
		if a.json {
			end := "]\n"
			if printed == 0 {
				end = "[]\n"
			}
			_, failed := os.Stdout.WriteString(end)
			err = cmp.Or(err, failed)
		}
		return err
	})
	cmd.Long = `Print your unread messages, oldest first, and then mark them received. What
could not be printed stays unread. Inside a session this is the session's mail,
and outside it is the owner's.`
	cmd.Flags().BoolVar(&wait, "wait", false, "if there is none, wait for one")
	cmd.Flags().IntVar(&limit, "limit", 0, "print at most `N` messages")
	cmd.Flags().Var(&timeout, "timeout", "give up after this long")
	return cmd
}

// printLetters prints one page of the inbox. With --json the pages make one array, which the caller closes.
func (a *app) printLetters(letters []api.Letter, first bool) error {
	var b bytes.Buffer
	for i, l := range letters {
		switch opens := first && i == 0; {
		case a.json && opens:
			b.WriteByte('[')
		case a.json:
			b.WriteByte(',')
		case !opens:
			b.WriteByte('\n')
		}
		if !a.json {
			b.WriteString(paragraphs(l.Fenced, ""))
		} else if err := writeJSON(&b, asRead(l)); err != nil {
			return err
		} else {
			b.Truncate(b.Len() - 1)
		}
	}
	busy.clear()
	_, err := b.WriteTo(os.Stdout)
	return err
}

// asRead returns a message as it is once its recipient can see it.
func asRead(l api.Letter) api.Message {
	l.Status, l.Receipt = api.MailAccepted, api.ReceiptReceived
	if l.Kind == api.Request && l.Reason != api.ReasonChainClosed {
		l.ReplyStatus, l.Reason = api.ReplyWaiting, ""
	}
	return l.Message
}

// acknowledge says that letters have been printed.
func (a *app) acknowledge(ctx context.Context, letters ...api.Letter) error {
	var p api.MailAckParams
	for _, l := range letters {
		p.IDs = append(p.IDs, l.ID)
	}
	_, err := client.Do(ctx, a.client, api.MailAck, p)
	return err
}
