package mail

import (
	"cmp"
	"context"

	"github.com/berth/berth/api"
	"github.com/berth/berth/internal/dispatch"
	"github.com/berth/berth/wire"
)

var chainActions = map[string]string{"pause": api.ChainPaused, "resume": api.ChainOpen, "close": api.ChainClosed}

// messageActions have the move that each makes, and what a message must be for that.
var messageActions = map[string]struct {
	move  move
	needs string
}{
	"cancel":           {cancel, "pending or held message can be cancelled"},
	"release":          {release, "held message can be released"},
	"resolve_accepted": {confirm, "message whose fate is unknown can be resolved"},
	"resolve_closed":   {dismiss, "message whose fate is unknown can be resolved"},
}

func (s *Service) control(ctx context.Context, p api.ControlParams) (result api.Controlled, err error) {
	call := dispatch.From(ctx)
	if chainActions[p.Action] != "" {
		err = s.checkChain(ctx, p.ID)
	} else if s.hidden(ctx, p.ID) {
		err = noMessage(p.ID)
	}
	if err != nil {
		return result, err
	} else if p.Action == "recheck" {
		return s.recheck(ctx, p)
	}
	err = s.write(call.Caller.ID, func(c *change) error {
		act := c.controlMessage
		if chainActions[p.Action] != "" {
			act = c.controlChain
		}
		if result, err = act(p); err != nil {
			return err
		}
		return call.Op.Finish(c.tx, result)
	})
	if err == nil && p.Action == "cancel" && result.Message.Status != api.MailCancelled {
		return s.awaitCancel(ctx, result)
	}
	return result, err
}

func (c *change) controlChain(p api.ControlParams) (api.Controlled, error) {
	ch, err := c.findChain(p.ID)
	if err = cmp.Or(err, checkRevision(p.ExpectedRevision, ch.Revision)); err != nil {
		return api.Controlled{}, err
	}
	count, err := c.steer(&ch, chainActions[p.Action])
	return api.Controlled{Chain: &ch.Chain, Cancelled: count}, err
}

func (c *change) controlMessage(p api.ControlParams) (result api.Controlled, err error) {
	m, err := c.controllable(c.actor, p)
	if err != nil {
		return result, err
	}
	switch action := messageActions[p.Action]; {
	case m.posted != 0 && c.controlAbroad(m, p.Action):
	case m.posted != 0 && m.stage == held:
		return result, wire.Errorf(api.CodeConflict, "message %s is held on node %s, and only its owner can release it", m.id, nodeOf(m.to.id))
	case !c.move(m, action.move):
		if p.Action != "cancel" || m.stage != cancelled {
			return result, wire.Errorf(api.CodeConflict, "message %s is %s; only a %s", m.id, m.status, action.needs)
		}
	case m.void():
		result.Cancelled = 1
	default:
		m.carrier = ""
	}
	c.flush()
	result.Message = new(m.view())
	return result, nil
}

// controllable returns the message that p names, if the caller may do that to it.
func (v *view) controllable(caller string, p api.ControlParams) (*message, error) {
	m := v.find(p.ID)
	switch {
	case m == nil:
		return nil, cmp.Or(v.err, noMessage(p.ID))
	case caller != api.Owner && p.Action != "cancel":
		return nil, wire.Errorf(api.CodeForbidden, "only the owner can release, recheck or resolve a message")
	case caller != api.Owner && caller != m.from.id:
		return nil, wire.Errorf(api.CodeForbidden, "only its sender and the owner can cancel message %s", m.id)
	}
	return m, checkRevision(p.ExpectedRevision, m.revision)
}

func (s *Service) recheck(ctx context.Context, p api.ControlParams) (api.Controlled, error) {
	m, err := s.view().controllable(callerOf(ctx), p)
	if err == nil && m.unproven() && s.agents != nil {
		err = s.agents.Recheck(ctx, m.to.id)
	}
	if err == nil {
		m, err = s.view().visible(api.Owner, m.id)
	}
	if err != nil {
		return api.Controlled{}, err
	}
	return api.Controlled{Message: new(m.view())}, nil
}
