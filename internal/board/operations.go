package board

// A plugin's operations: issues that it assigns, and may then put to the agent
// itself in a conversation. Either way the agent does the work once.

import (
	"slices"
	"sync"

	"github.com/berth/berth/api"
)

// An openCall is a call to a plugin's worker, and the runs that wait for its end.
type openCall struct {
	plugin, company string
	runs            []string
}

type openCalls struct {
	mu  sync.Mutex
	all []*openCall
}

// Calling says that a plugin is answering a call, until done. The run of an operation that it assigns meanwhile waits for that.
func (b *Board) Calling(plugin, company string) (done func()) {
	c, call := &b.calls, &openCall{plugin: plugin, company: company}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.all = append(c.all, call)
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.all = slices.DeleteFunc(c.all, func(other *openCall) bool { return other == call })
		if len(call.runs) > 0 {
			b.Queue.Ring()
		}
	}
}

// postponed returns the ids of the runs that wait for a call, in JSON.
func (b *Board) postponed() string {
	b.calls.mu.Lock()
	defer b.calls.mu.Unlock()
	ids := []string{}
	for _, call := range b.calls.all {
		ids = append(ids, call.runs...)
	}
	return string(encode(ids))
}

// settleOperation follows a plugin's change to one of its operations. Naming a
// conversation's run as the originRunId says that the agent has the work already.
func (s *scope) settleOperation(before, i *api.Issue) error {
	if s.actor.Type != api.ActorPlugin || i.SurfaceVisibility != "plugin_operation" || i.AssigneeAgentID == nil {
		return nil
	}
	assignment := is("issueId", i.ID).is("invocationSource", byAssignment)
	if origin := orEmpty(i.OriginRunID); origin != "" && origin != orEmpty(before.OriginRunID) {
		run, err := runs.first(s, is("agentId", *i.AssigneeAgentID).and("id = ? AND doc->>'conversationId' IS NOT NULL", origin))
		if err != nil {
			return err
		} else if run != nil && before.ID != "" {
			return s.cancelQueued(assignment, "its plugin put it to the agent in a conversation")
		}
	}
	if !assigned(before, i) {
		return nil
	}
	run, err := runs.first(s, assignment.is("status", api.RunQueued))
	s.calls.mu.Lock()
	defer s.calls.mu.Unlock()
	for _, call := range s.calls.all { // an old SDK does not say which call it is answering
		if run != nil && call.plugin == s.actor.ID && call.company == s.company.ID {
			call.runs = append(call.runs, run.ID)
		}
	}
	return err
}
