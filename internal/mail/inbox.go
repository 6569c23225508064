package mail

import (
	"cmp"
	"context"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

const (
	usualInbox = 100
	// maxPageBytes ends a page of messages early, so that it fits the connection.
	maxPageBytes = 1 << 20
)

// pull runs read for the caller as a change, now and whenever the caller's mail
// changes, until it reports that it has an answer. What it gives to lease is
// the connection's until mail.ack.
func (s *Service) pull(ctx context.Context, read func(c *change, lease func(*message)) bool) error {
	caller, reader := callerOf(ctx), s.reader(ctx)
	for {
		var answered bool
		var leased []string
		changed := s.waits.next(caller)
		err := s.write(caller, func(c *change) error {
			answered = read(c, func(m *message) {
				c.touch(m)
				c.move(m, take)
				m.carrier, leased = reader, append(leased, m.id)
			})
			return nil
		})
		if err == nil && len(leased) > 0 && (ctx.Err() != nil || !s.readers.connected(reader)) { // nobody will see them
			err = s.write("", func(c *change) error {
				for _, id := range leased {
					if m := c.find(id); m != nil && m.carrier == reader {
						c.move(m, giveBack)
					}
				}
				return nil
			})
			return cmp.Or(err, ctx.Err(), context.Canceled)
		}
		if err != nil || answered {
			return err
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (s *Service) inbox(ctx context.Context, p api.InboxParams) (api.Inbox, error) {
	if p.Wait {
		defer s.waits.stake(claim{recipient: callerOf(ctx)})()
	}
	var batch []*message
	inbox := api.Inbox{Messages: []api.Letter{}}
	err := s.pull(ctx, func(c *change, lease func(*message)) bool {
		if p.MessageID != "" {
			if m := c.find(p.MessageID); c.arriving(m) && m.to.id == c.actor && (m.stage == pending || s.orphaned(m)) {
				lease(m)
				batch = append(batch, m)
			}
			return true
		}
		var orphans, withAgent bool
		for _, m := range c.inStatus(c.actor, api.MailDispatching) {
			switch {
			case m.carrier == byAgent:
				withAgent = true
			case p.Key != "" && m.batch == p.Key:
				lease(m)
				batch = append(batch, m)
			case s.orphaned(m):
				orphans = true
			}
		}
		switch {
		case len(batch) > 0:
			inbox.More = true // there may be
			return true
		case orphans: // they are soon read, or first in the queue
			return false
		}
		size, room := 0, min(cmp.Or(p.MaxBytes, maxPageBytes), maxPageBytes)
		for m := range s.queue(&c.view, c.actor) {
			if p.MaxBytes > 0 {
				size += len(m.fence(0))
			} else {
				size += len(m.content)
			}
			if inbox.More = withAgent || len(batch) == cmp.Or(p.Limit, usualInbox) || len(batch) > 0 && size > room; inbox.More {
				break
			}
			lease(m)
			m.batch, batch = p.Key, append(batch, m)
		}
		return len(batch) > 0 || !p.Wait
	})
	for _, m := range batch {
		inbox.Messages = append(inbox.Messages, m.letter())
	}
	return inbox, err
}

func (s *Service) ack(ctx context.Context, p api.MailAckParams) (api.Empty, error) {
	return api.Empty{}, s.write(callerOf(ctx), func(c *change) error {
		for _, id := range p.IDs {
			m := c.find(id)
			if m == nil || m.to.id != c.actor {
				return wire.Errorf(api.CodeNotFound, "there is no message %.80q to you", id)
			}
			if !c.move(m, receive) && m.moved > 0 {
				c.move(m, ackLate)
			}
		}
		return nil
	})
}

func (s *Service) await(ctx context.Context, p api.MessageRef) (outcome api.Outcome, err error) {
	request, err := s.view().visible(callerOf(ctx), p.MessageID)
	switch {
	case err != nil:
		return outcome, err
	case request.from.id != callerOf(ctx):
		return outcome, wire.Errorf(api.CodeForbidden, "only its sender can wait for the reply to message %s", request.id)
	case request.kind != api.Request:
		return outcome, wire.Errorf(api.CodeParentNotRequest, "message %s is a %s, which has no reply to wait for", request.id, request.kind)
	}
	defer s.waits.stake(claim{request.from.id, request.id})()
	var reply, notice *message
	err = s.pull(ctx, func(c *change, lease func(*message)) bool {
		request = cmp.Or(c.get(request.seq), request)
		if reply, notice = c.get(request.reply), nil; !c.arriving(reply) {
			if reply, notice = nil, c.get(request.notice); !c.arriving(notice) {
				notice = nil
			}
		}
		if m := cmp.Or(reply, notice); m != nil && (m.stage == pending || s.orphaned(m)) {
			lease(m)
		}
		return reply != nil || request.reason != ""
	})
	outcome.Request = request.view()
	if reply != nil {
		outcome.Reply = new(reply.letter())
	} else if outcome.Reason = request.reason; notice != nil {
		outcome.Notice = new(notice.letter())
	}
	return outcome, err
}

// arriving reports whether there is a message, and nothing keeps it from its recipient.
func (v *view) arriving(m *message) bool {
	return m != nil && m.stage != held && !m.void() && (m.stage != pending || !v.parked(m))
}
