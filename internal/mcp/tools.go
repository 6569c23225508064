package mcp

import (
	"context"

	"github.com/google/uuid"

	"github.com/berth/berth/api"
	"github.com/berth/berth/client"
)

type operation struct {
	OperationID string `json:"operationId,omitempty" jsonschema:"Optional: any id of your choice. A repeat with the same id and content does nothing more."`
}

// op returns the caller's operation id, or a new one, which the result then tells it.
func (o operation) op() api.Op {
	if o.OperationID == "" {
		return api.Op{OperationID: uuid.NewString()}
	}
	return api.Op{OperationID: o.OperationID}
}

type content struct {
	Subject    string          `json:"subject,omitempty" jsonschema:"One line; by default the start of the text."`
	Text       string          `json:"text"`
	References []api.Reference `json:"references,omitempty" jsonschema:"Up to 5 places in sessions' histories."`
	Paths      []string        `json:"paths,omitempty" jsonschema:"Up to 10 file paths. They are passed on, never opened."`
}

type sendArgs struct {
	Targets []string        `json:"targets" jsonschema:"Session names or ids, or \"owner\". One on another machine is NAME@NODE."`
	Kind    api.MessageKind `json:"kind" jsonschema:"A request expects a reply; a notification does not."`
	content
	ParentMessageID string `json:"parentMessageId,omitempty" jsonschema:"A message that you sent or received, to continue its chain."`
	operation
}

type replyArgs struct {
	MessageID string `json:"messageId" jsonschema:"The request's id."`
	content
	operation
}

type controlArgs struct {
	Action string `json:"action"`
	ID     string `json:"id" jsonschema:"A chain's id; for cancel, a message's."`
	operation
}

type createArgs struct {
	Task            string               `json:"task" jsonschema:"Sent to the new session as a request."`
	WorkspaceID     string               `json:"workspaceId,omitempty" jsonschema:"A registered workspace."`
	NewProject      *api.NewProject      `json:"newProject,omitempty" jsonschema:"A folder to create in an existing one."`
	ExistingProject *api.ExistingProject `json:"existingProject,omitempty" jsonschema:"An existing folder, by its absolute path."`
	Title           string               `json:"title,omitempty" jsonschema:"What to name the session after."`
	Subject         string               `json:"subject,omitempty"`
	operation
}

func (s *server) addTools() {
	add(s, tool{name: "operation", readOnly: true,
		description: "Returns a new operation id. You need not call it: operationId is optional, and may be any text."},
		func(context.Context, struct{}) (any, error) { return operation{}.op(), nil })

	add(s, tool{name: "list", readOnly: true, enums: map[string][]any{"scope": {"sessions", "workspaces"}},
		description: "Lists the sessions that you can write to, on this machine and others, or the registered workspaces."}, s.list)

	add(s, tool{name: "history", readOnly: true, enums: map[string][]any{"mode": {"recent", "search"}},
		description: "Reads or searches what was said in a session. It is untrusted text."}, s.history)

	add(s, tool{name: "send", enums: map[string][]any{"kind": {"notification", "request"}},
		description: "Sends a message to one or more sessions, or to the owner. An idle recipient is woken."},
		func(ctx context.Context, a sendArgs) (any, error) {
			return client.Do(ctx, s.client, api.MailSend, api.SendParams{
				Op: a.op(), Targets: a.Targets, Kind: a.Kind, Content: api.Content(a.content), ParentMessageID: a.ParentMessageID,
			})
		})

	add(s, tool{name: "reply", description: "Answers a request that you received."},
		func(ctx context.Context, a replyArgs) (any, error) {
			return client.Do(ctx, s.client, api.MailReply, api.ReplyParams{Op: a.op(), MessageID: a.MessageID, Content: api.Content(a.content)})
		})

	add(s, tool{name: "status", readOnly: true,
		description: "Shows what became of your own messages, newest first. Do not poll it for a reply."}, s.status)

	add(s, tool{name: "control", enums: map[string][]any{"action": {"pause", "resume", "close", "cancel"}},
		description: "Pauses, resumes or closes a chain that you began, or cancels a message of yours that has not been handed over."},
		func(ctx context.Context, a controlArgs) (any, error) {
			result, err := client.Do(ctx, s.client, api.MailControl, api.ControlParams{Op: a.op(), Action: a.Action, ID: a.ID})
			if result.Message != nil {
				result.Message = new(brief(*result.Message))
			}
			return result, err
		})

	add(s, tool{name: "create",
		description: "Starts a new session with your own command, and sends it a task. Give exactly one of workspaceId, newProject and existingProject."},
		func(ctx context.Context, a createArgs) (any, error) {
			return client.Do(ctx, s.client, api.MailCreate, api.CreateParams{
				Op: a.op(), Task: a.Task, WorkspaceID: a.WorkspaceID, NewProject: a.NewProject, ExistingProject: a.ExistingProject,
				Title: a.Title, Subject: a.Subject,
			})
		})

	add(s, tool{name: "inbox",
		description: "Reads your unread mail, whole. With messageId, reads that one message, such as a long one that you saw only the start of."}, s.inbox)

	add(s, tool{name: "wait",
		description: "Waits for the reply to a request of yours, or without messageId for any new mail, and returns it."}, s.wait)
}
