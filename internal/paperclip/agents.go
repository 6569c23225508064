package paperclip

// Agents, and a plugin's conversations with them, which the protocol calls sessions.

import (
	"cmp"

	"github.com/berth/berth/api"
	"github.com/berth/berth/plugin"
)

func agentMethods() []Method {
	return []Method{
		listing(plugin.AgentsList, api.AgentList, Agent),
		lookup(plugin.AgentsGet, api.AgentShow, "agentId", Agent),
		relay(plugin.AgentsPause, api.AgentPause, "agentId", Agent),
		relay(plugin.AgentsResume, api.AgentResume, "agentId", Agent),
		relay(plugin.AgentsInvoke, api.AgentInvoke, "agentId", queued),
		relay(plugin.AgentSessionsCreate, api.ConversationAdd, "", session),
		custom(plugin.AgentSessionsList, func(b Board, p plugin.AgentRef) (any, error) {
			return gather(b, api.ConversationList, object{"agentId": p.AgentID, "status": "active"}, session)
		}),
		relay(plugin.AgentSessionsSendMessage, api.ConversationSend, "sessionId", func(b Board, run api.Run) (object, error) {
			b.Worker.Follow(run)
			return queued(b, run)
		}),
		custom(plugin.AgentSessionsClose, func(b Board, p plugin.AgentSessionRef) (any, error) {
			_, err := Do(b, api.ConversationClose, api.RowChange{ID: p.SessionID})
			return nil, err
		}),
	}
}

func queued(_ Board, run api.Run) (object, error) { return object{"runId": run.ID}, nil }

func session(_ Board, c api.Conversation) (object, error) {
	return Shape[plugin.AgentSession](c, "", object{"sessionId": c.ID}), nil
}

// Follow sends the events of a conversation's run, up to its done or error. It returns
// early only if send fails, or when the board's context ends.
func (b Board) Follow(run api.Run, send func(plugin.AgentSessionEvent) error) (err error) {
	var seq int64
	var said string // its start, which stands for the answer of a program that gives none
	tell := func(kind, stream string, message *string, payload any) {
		if seq++; err == nil {
			err = send(plugin.AgentSessionEvent{
				SessionID: *run.ConversationID, RunID: run.ID, Seq: seq, EventType: kind, Stream: &stream, Message: message, Payload: plugin.JSON(payload),
			})
		}
	}
	for at := (api.RunOutputParams{ID: run.ID, Wait: true, Status: run.Status}); err == nil; {
		out, failure := Do(b, api.RunOutput, at)
		if b.ctx.Err() != nil {
			return b.ctx.Err()
		} else if failure != nil {
			tell("error", "system", new(failure.Error()), nil)
			return err
		}
		state := object{"runId": run.ID, "agentId": run.AgentID, "status": out.Run.Status, "error": out.Run.Error}
		if at.Status == api.RunQueued && out.Run.StartedAt != nil {
			tell("status", "system", new("Run status: running"), object{"runId": run.ID, "agentId": run.AgentID, "status": api.RunRunning})
		}
		if out.Text != "" {
			tell("chunk", "stdout", &out.Text, nil)
			said += out.Text[:min(len(out.Text), api.MaxRunText-len(said))]
		}
		switch at.Offset, at.Status = out.Next, out.Run.Status; {
		case out.Done && out.Run.Status == api.RunSucceeded:
			tell("done", "system", cmp.Or(out.Run.Answer, &said), state)
			return err
		case out.Done:
			tell("error", "system", out.Run.Error, state)
			return err
		}
	}
	return err
}
