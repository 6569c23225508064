package board

// Runs at a prompt: one alone, or a series that shares a session.

import (
	"cmp"

	"github.com/berth/berth/api"
	"github.com/berth/berth/wire"
)

var conversations = table[api.Conversation]{noun: "conversation"}

func conversationKind() kind[api.Conversation] {
	return kind[api.Conversation]{
		table: conversations, blank: api.Conversation{Status: "active"}, required: []string{"agentId"}, tells: []string{"agentId", "status"},
		rules: map[string]rule{"agentId": ref(agents), "taskKey": optional(line()), "reason": optional(line()), "status": oneOf("active", "closed")},
		settle: func(s *scope, before, c *api.Conversation) error {
			if before != nil {
				return nil
			} else if s.actor.Type == api.ActorPlugin {
				c.Plugin = &s.actor.ID
			}
			return s.checkAvailable(c.AgentID, api.AgentTerminated)
		},
	}
}

func bindConversations(b binder) {
	k := conversationKind()
	command(b, api.AgentInvoke, func(s *scope, p api.InvokeParams) (api.Run, error) {
		agent, err := agents.show(s, api.RowRef{ID: p.ID})
		if err = cmp.Or(err, s.checkAvailable(agent.ID, api.AgentPaused)); err != nil {
			return api.Run{}, err
		}
		return s.prompt(agent.ID, nil, p)
	})
	adding(b, api.ConversationAdd, k)
	query(b, api.ConversationList, func(s *scope, p api.ConversationListParams) ([]api.Conversation, error) {
		if s.actor.Type == api.ActorPlugin {
			return k.list(s, p, is("plugin", s.actor.ID))
		}
		return k.list(s, p, where{})
	})
	query(b, api.ConversationShow, func(s *scope, p api.RowRef) (api.Conversation, error) { return s.conversation(p.ID) })
	command(b, api.ConversationSend, func(s *scope, p api.InvokeParams) (api.Run, error) {
		c, err := s.conversation(p.ID)
		if c.Status == "closed" {
			err = wire.Errorf(api.CodeConflict, "conversationId: the conversation is closed; open another")
		}
		if err != nil {
			return api.Run{}, err
		}
		return s.prompt(c.AgentID, &c.ID, p)
	})
	command(b, api.ConversationClose, func(s *scope, p api.RowChange) (api.Conversation, error) {
		c, err := s.conversation(p.ID)
		if err != nil {
			return c, err
		}
		c, err = k.update(s, c.ID, func(c *api.Conversation) error { c.Status = "closed"; return nil })
		return c, cmp.Or(err, s.cancelRuns(is("conversationId", c.ID), "its conversation was closed"))
	})
}

// conversation returns one that the actor reaches.
func (s *scope) conversation(id string) (api.Conversation, error) {
	c, err := conversations.show(s, api.RowRef{ID: id})
	if err == nil && s.actor.Type == api.ActorPlugin && orEmpty(c.Plugin) != s.actor.ID {
		return api.Conversation{}, wire.Errorf(api.CodeNotFound, "conversationId: the plugin has no conversation %.80q", id)
	}
	return c, err
}

// checkAvailable refuses an agent that has a status.
func (s *scope) checkAvailable(id, status string) error {
	agent, err := agents.get(s, id)
	if agent.Status == status && status == api.AgentPaused && !launchable(&agent) {
		return wire.Errorf(api.CodeConflict, "agentId: %s cannot run: %s", agent.Name, orEmpty(agent.PauseReason))
	} else if agent.Status == status {
		return wire.Errorf(api.CodeConflict, "agentId: the agent %s is %s", agent.Name, status)
	}
	return err
}

// prompt queues a run that has no issue.
func (s *scope) prompt(agent string, conversation *string, p api.InvokeParams) (run api.Run, _ error) {
	p.Reason = cmp.Or(p.Reason, "you were given a prompt")
	if len(p.Prompt) > api.MaxRunText {
		return run, wire.Errorf(wire.CodeLimit, "prompt: it has %d bytes; the limit is %d", len(p.Prompt), api.MaxRunText)
	} else if err := cmp.Or(about("prompt", checkText(p.Prompt)), about("reason", checkLine(p.Reason)), s.checkAvailable(agent, api.AgentTerminated), s.checkPrompt(agent)); err != nil {
		return run, err
	}
	last, err := runs.page(s, is("agentId", agent).is("status", api.RunQueued), 1, api.MaxQueuedRuns-1)
	hops, failure := s.hops()
	switch {
	case err != nil, failure != nil:
		return run, cmp.Or(err, failure)
	case len(last) > 0:
		return run, wire.Errorf(wire.CodeLimit, "agentId: the agent has %d queued runs, which is the limit; wait, or cancel some", api.MaxQueuedRuns)
	case hops > api.MaxRunHops:
		return run, wire.Errorf(wire.CodeLimit, "agentId: agents have started each other %d times in a row, which is the limit; ask a person", api.MaxRunHops)
	}
	run = api.Run{
		Row: s.newRow(), AgentID: agent, ConversationID: conversation, Prompt: &p.Prompt,
		Status: api.RunQueued, InvocationSource: onDemand, Reasons: []string{p.Reason}, Hops: hops,
	}
	return run, s.saveRun(&run, "agent.run.queued")
}

// hops returns how many runs in a row have led to one that the actor queues now.
func (s *scope) hops() (int, error) {
	if s.actor.RunID == "" {
		return 0, nil
	}
	run, err := runs.get(s, s.actor.RunID)
	return run.Hops + 1, err
}
