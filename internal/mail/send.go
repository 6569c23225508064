package mail

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/wire"
)

func (s *Service) reply(ctx context.Context, p api.ReplyParams) (api.Sent, error) {
	v := s.view()
	request := v.find(p.MessageID)
	switch {
	case request == nil, s.hidden(ctx, p.MessageID):
		return api.Sent{}, cmp.Or(v.err, noParent(p.MessageID))
	case request.to.id != callerOf(ctx):
		return api.Sent{}, wire.Errorf(api.CodeParentForbidden, "only its recipient can reply to message %s", request.id)
	case request.kind != api.Request:
		return api.Sent{}, wire.Errorf(api.CodeParentNotRequest, "message %s is a %s, which takes no reply; to follow it up, send with it as the parent", request.id, request.kind)
	}
	to := []string{request.from.id}
	_, ungranted := s.granted(ctx, to)
	return s.submit(ctx, api.SendParams{Op: p.Op, Targets: to, Kind: api.Reply, Content: p.Content, ParentMessageID: request.id}, func(c *change) error {
		// Or one request would let a sandbox write to its sender for ever.
		if request := c.get(request.seq); ungranted != nil && request != nil && request.reply != 0 {
			return fmt.Errorf("request %s has had its reply, and %w", request.id, ungranted)
		}
		return nil
	})
}

func noParent(ref string) error {
	return wire.Errorf(api.CodeParentNotFound, "there is no message %.80q; berth mail ls lists them", ref)
}

func (s *Service) send(ctx context.Context, p api.SendParams) (sent api.Sent, err error) {
	for i, ref := range p.Targets {
		p.Targets[i] = s.here(ref)
	}
	if p.Targets, err = s.granted(ctx, p.Targets); err != nil {
		return sent, err
	} else if p.ParentMessageID != "" && s.hidden(ctx, p.ParentMessageID) {
		return sent, noParent(p.ParentMessageID)
	} else if slices.Contains(p.Targets, taskmaster.id) {
		return sent, wire.Errorf(api.CodeTargetUnregistered, "the board takes only replies to its tasks; use berth issue comment")
	}
	return s.submit(ctx, p, func(*change) error { return nil })
}

// submit stores a message, unless check, which is part of the same change, refuses.
func (s *Service) submit(ctx context.Context, p api.SendParams, check func(*change) error) (sent api.Sent, err error) {
	draft := message{kind: cmp.Or(p.Kind, api.Notification), timeout: p.ReplyTimeoutMs}
	draft.setBody(p.Content)
	far := map[string]party{}
	for _, ref := range p.Targets {
		if nodeOf(ref) != "" {
			if far[ref], err = s.locate(ctx, ref, p.ParentMessageID); err != nil {
				return sent, err
			}
		}
	}
	err = s.withRoster(func(r *roster) error {
		from, targets, err := r.address(ctx, callerOf(ctx), p.Targets, far)
		if err != nil {
			return err
		}
		draft.from = from
		return s.write(from.id, func(c *change) (err error) {
			if r.stale() {
				return errStale
			} else if err := cmp.Or(check(c), c.ledger.share(ctx).admit(len(targets), draft.size)); err != nil {
				return err
			}
			if sent, err = c.post(draft, targets, p.ParentMessageID); err != nil {
				return err
			}
			sent.OperationID = p.OperationID
			return dispatch.From(ctx).Op.Finish(c.tx, sent)
		})
	})
	return sent, err
}

func (m *message) setBody(content api.Content) {
	m.content, _ = json.Marshal(content) // it is plain data
	m.size = int64(content.Size())
}

// post stores a copy of draft for each target.
func (c *change) post(draft message, targets []party, parentRef string) (sent api.Sent, err error) {
	if err := c.ledger.admit(len(targets), draft.size); err != nil {
		return sent, err
	}
	var parent *message
	if parentRef != "" {
		if parent = c.find(parentRef); parent == nil {
			return sent, noParent(parentRef)
		}
		draft.late = draft.kind == api.Reply && parent.replyStatus == api.ReplyTimedOut
		if err := c.follow(parent); err != nil {
			return sent, err
		}
	}
	var m *message
	for _, draft.to = range targets {
		m = new(draft)
		if c.add(m, parent); m.to == taskmaster {
			c.move(m, ackLate)
		}
		draft.root, draft.chain = m.root, m.chain
		sent.Results = append(sent.Results, api.SendResult{Target: m.to.name, ID: m.id, Status: m.status})
	}
	if m.kind == api.Reply && parent.reply == 0 {
		c.touch(parent)
		parent.reply = m.seq
	}
	runaway := parent != nil && c.limitHops(m)
	sent.ChainID, sent.Held = m.chain, m.stage == held || runaway
	return sent, nil
}

// follow reports whether the actor may send a message after parent.
func (c *change) follow(parent *message) error {
	if !parent.involves(c.actor) {
		return wire.Errorf(api.CodeParentForbidden, "message %s is neither from you nor to you", parent.id)
	}
	switch chain := c.chain(parent); chain.State {
	case api.ChainPaused:
		return wire.Errorf(api.CodeChainPaused, "chain %s was paused by %s; berth mail resume continues it", chain.ID, chain.StoppedBy)
	case api.ChainClosed:
		return chain.closedError()
	}
	if parent.to.id == c.actor { // that its recipient answers it is evidence
		c.move(parent, receive)
	}
	switch parent.status {
	case api.MailAccepted:
		return nil
	case api.MailDispatching, api.MailUnknown:
		return wire.Errorf(api.CodeParentUnacknowledged, "nothing shows yet that message %s reached %s", parent.id, parent.to.name)
	}
	return wire.Errorf(api.CodeParentNotAccepted, "message %s is %s, and has not reached %s; berth inbox reads what is pending", parent.id, parent.status, parent.to.name)
}

// refreshSent brings the result of an earlier send up to date.
func (s *Service) refreshSent(sent *api.Sent) (err error) {
	for i := range sent.Results {
		err = cmp.Or(err, s.refreshResult(&sent.Results[i]))
	}
	sent.Idempotent = true
	sent.Held = slices.ContainsFunc(sent.Results, func(r api.SendResult) bool { return r.Status == api.MailHeld })
	return err
}

func (s *Service) refreshResult(r *api.SendResult) error {
	v := s.view()
	if m := v.find(r.ID); m != nil {
		if r.Status = m.status; m.stage == failed {
			r.Error = api.CodeTargetArchived
		}
	}
	return v.err
}
