package mcp

import (
	"cmp"
	"context"
	"time"

	"github.com/google/uuid"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
	"github.com/berth/berth/wire"
)

// usualWait is under the minute after which agents give up on a tool.
const usualWait, longestWait = 50 * time.Second, 30 * time.Minute

type inboxArgs struct {
	MessageID string `json:"messageId,omitempty"`
	Offset    int    `json:"offset,omitempty" jsonschema:"With messageId: the character to start at."`
	Length    int    `json:"length,omitempty" jsonschema:"With messageId: how many characters to read, if a whole result gets cut short. All by default."`
}

type waitArgs struct {
	MessageID string `json:"messageId,omitempty" jsonschema:"A request that you sent."`
	TimeoutMs int64  `json:"timeoutMs,omitempty" jsonschema:"50000 by default."`
}

// A delivery is mail on its way into the agent's context.
type delivery struct {
	Messages   []letter `json:"messages"`
	More       bool     `json:"more,omitempty"`
	TimedOut   bool     `json:"timedOut,omitempty"`
	NoReply    string   `json:"noReply,omitempty"` // why none is to be expected
	NextOffset int      `json:"nextOffset,omitempty"`
	Delivery   string   `json:"delivery,omitempty"` // by which its writing is noticed

	unread []string // to acknowledge
}

type letter struct {
	ID       string          `json:"id"`
	ChainID  string          `json:"chainId"`
	ParentID *string         `json:"parentId,omitempty"`
	From     string          `json:"from"`
	Kind     api.MessageKind `json:"kind"`
	Text     string          `json:"text"`
	// AlreadyReceived marks one that has been in its recipient's context before.
	AlreadyReceived bool `json:"alreadyReceived,omitempty"`
}

func (d *delivery) add(letters ...api.Letter) {
	for _, l := range letters {
		d.Messages = append(d.Messages, letter{l.ID, l.ChainID, l.ParentID, l.From, l.Kind, l.Fenced, l.Receipt == api.ReceiptReceived})
		d.unread = append(d.unread, l.ID)
	}
}

func (s *server) inbox(ctx context.Context, a inboxArgs) (any, error) {
	if a.MessageID == "" {
		return s.deliver(ctx, func(c *client.Client, d *delivery) error { return unread(ctx, c, d, false) })
	}
	l, err := client.Do(ctx, s.client, api.MailShow, api.MessageRef{MessageID: a.MessageID})
	if err != nil {
		return nil, err
	}
	text := []rune(l.Fenced)
	if a.Offset < 0 || a.Offset > len(text) || a.Length < 0 {
		return nil, wire.Errorf(wire.CodeInvalidArgument, "the message has %d characters; offset and length must be within them", len(text))
	}
	return s.deliver(ctx, func(c *client.Client, d *delivery) error {
		text = text[a.Offset:]
		if a.Length > 0 && a.Length < len(text) {
			text, d.NextOffset = text[:a.Length], a.Offset+a.Length
		}
		l.Fenced = string(text)
		d.add(l)
		// If it was unread, this is its delivery.
		inbox, err := client.Do(ctx, c, api.MailInbox, api.InboxParams{MessageID: l.ID})
		if len(inbox.Messages) == 0 {
			d.unread = nil
		}
		return err
	})
}

func unread(ctx context.Context, c *client.Client, d *delivery, wait bool) error {
	inbox, err := client.Do(ctx, c, api.MailInbox, api.InboxParams{Wait: wait, MaxBytes: maxOutput})
	d.add(inbox.Messages...)
	d.More = inbox.More
	return err
}

func (s *server) wait(ctx context.Context, a waitArgs) (any, error) {
	if a.TimeoutMs < 0 || a.TimeoutMs > longestWait.Milliseconds() {
		return nil, wire.Errorf(wire.CodeInvalidArgument, "timeoutMs goes up to %d", longestWait.Milliseconds())
	}
	soon, cancel := context.WithTimeout(ctx, cmp.Or(time.Duration(a.TimeoutMs)*time.Millisecond, usualWait))
	defer cancel()
	return s.deliver(ctx, func(c *client.Client, d *delivery) (err error) {
		if a.MessageID == "" {
			err = unread(soon, c, d, true)
		} else {
			var outcome api.Outcome
			outcome, err = client.Do(soon, c, api.MailAwait, api.MessageRef{MessageID: a.MessageID})
			if l := cmp.Or(outcome.Reply, outcome.Notice); l != nil {
				d.add(*l)
			}
			d.NoReply = outcome.Reason
		}
		if d.TimedOut = wire.CodeOf(err) == wire.CodeDeadline; d.TimedOut {
			return nil
		}
		return err
	})
}

// deliver has read take mail on a connection of its own, and acknowledges that
// mail once the result has been written to the agent. If it never is, closing
// the connection leaves the mail unread.
func (s *server) deliver(ctx context.Context, read func(*client.Client, *delivery) error) (any, error) {
	c := s.connect()
	d := delivery{Messages: []letter{}}
	if err := cmp.Or(read(c, &d), ctx.Err()); err != nil || len(d.unread) == 0 {
		c.Close()
		return d, err
	}
	d.Delivery = uuid.NewString()
	s.out.after(d.Delivery, func(ctx context.Context, written bool) {
		defer c.Close()
		if written {
			_, _ = client.Do(ctx, c, api.MailAck, api.MailAckParams{IDs: d.unread}) // without it, the sender sees no receipt
		}
	})
	return d, nil
}
