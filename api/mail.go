package api

import "time"

// Methods for mail. The sender, and whose inbox it is, come from the connection.
var (
	MailSend = declare[SendParams, Sent]("mail.send", PermMail,
		"Sends one message to each target, all or none, in one chain.")
	MailReply = declare[ReplyParams, Sent]("mail.reply", PermMail,
		"Answers a request that the caller received.")
	MailInbox = declare[InboxParams, Inbox]("mail.inbox", PermMail,
		"Returns the caller's unread messages, oldest first. They are unread until mail.ack.")
	MailAck = declare[MailAckParams, Empty]("mail.ack", PermMail,
		"Marks messages from mail.inbox as received. Repeating it is safe.")
	MailAwait = declare[MessageRef, Outcome]("mail.await", PermMail,
		"Waits until a request of the caller's has a reply, or has been given up on. A reply is unread until mail.ack.")
	MailShow = declare[MessageRef, Letter]("mail.show", PermMail,
		"Returns one message, whole.")
	MailList = declare[MailListParams, MessagePage]("mail.list", PermMail,
		"Lists messages, newest first: the caller's own, or for the owner all.")
	MailControl = declare[ControlParams, Controlled]("mail.control", PermMail,
		"Pauses, resumes or closes a chain, or cancels, rechecks or resolves a message.")
	MailGetSettings = declare[Empty, MailSettings]("mail.settings", PermMail,
		"Returns the settings, and how full the store is.")
	MailConfigure = declare[ConfigureParams, MailSettings]("mail.configure", PermAdmin,
		"Changes settings, the global pause among them.")
	MailDirectory = declare[DirectoryParams, Directory]("mail.directory", PermMail,
		"Lists the sessions that can be written to, or the workspaces.")
	MailCreate = declare[CreateParams, Created]("mail.create", PermMail,
		"Starts the caller's own command in a workspace, and sends it a task as a request. A retry continues the same session.")
)

// Owner is the address of the person who owns the home.
const Owner = "owner"

// Postmaster is the sender of berth's own notices. No session can have this name.
const Postmaster = "(berth)"

// A message's statuses.
const (
	MailHeld        = "held"        // all mail is paused
	MailPending     = "pending"     // in its recipient's queue
	MailDispatching = "dispatching" // being handed over
	MailAccepted    = "accepted"    // handed over
	MailFailed      = "failed"      // it never reached its recipient, which has ended
	MailUnknown     = "unknown"     // it may have been handed over, and is not sent again
	MailCancelled   = "cancelled"
)

// A message's receipts.
const (
	ReceiptNotSent   = "not_sent"
	ReceiptQueued    = "queued"
	ReceiptReceived  = "received" // there is evidence of it in the recipient
	ReceiptUncertain = "uncertain"
)

// A message's reply statuses.
const (
	ReplyNone     = "none"
	ReplyWaiting  = "waiting"
	ReplyAnswered = "answered"
	ReplyTimedOut = "timed_out"
)

// The reasons why a request has no reply.
const (
	ReasonTimedOut    = "timed_out"
	ReasonEnded       = "recipient_ended"
	ReasonIdle        = "recipient_idle"
	ReasonCancelled   = "cancelled"
	ReasonFailed      = "failed" // the recipient ended before the request reached it
	ReasonChainClosed = "chain_closed"
)

// A chain's states.
const (
	ChainOpen   = "open"
	ChainPaused = "paused"
	ChainClosed = "closed"
)

// Mail's event types, and the type of each one's data. None holds what a sender wrote.
const (
	EventMailSent     = "mail.sent"     // MailEvent; the session is the recipient
	EventMailChanged  = "mail.changed"  // MailEvent
	EventMailRemoved  = "mail.removed"  // MailEvent; its chain has expired
	EventMailChain    = "mail.chain"    // Chain
	EventMailSettings = "mail.settings" // MailSettings
)

// A MailEvent is a message's state after a change.
type MailEvent struct {
	ID          string      `json:"id"`
	ChainID     string      `json:"chainId"`
	From        string      `json:"from"`
	To          string      `json:"to"`
	Kind        MessageKind `json:"kind"`
	Status      string      `json:"status"`
	Receipt     string      `json:"receipt"`
	ReplyStatus string      `json:"replyStatus"`
}

// A MessageKind is notification, request or reply.
type MessageKind string

// The kinds.
const (
	Notification MessageKind = "notification"
	Request      MessageKind = "request"
	Reply        MessageKind = "reply"
)

// A Reference points at a place in a session's history.
type Reference struct {
	SessionID string `json:"sessionId"`
	Seq       int64  `json:"seq"`
	Text      string `json:"text,omitempty"`
}

// Content is what a sender writes.
type Content struct {
	Subject    string      `json:"subject,omitempty"`
	Text       string      `json:"text"`
	References []Reference `json:"references,omitempty"`
	Paths      []string    `json:"paths,omitempty"`
}

// A Message is mail from one sender to one recipient.
type Message struct {
	ID          string      `json:"id"`
	ChainID     string      `json:"chainId"`
	ParentID    *string     `json:"parentId"`
	From        string      `json:"from"` // a name
	To          string      `json:"to"`
	Kind        MessageKind `json:"kind"`
	Subject     string      `json:"subject"`
	Text        string      `json:"text"`
	References  []Reference `json:"references"`
	Paths       []string    `json:"paths"`
	Status      string      `json:"status"`
	Receipt     string      `json:"receipt"`
	ReplyStatus string      `json:"replyStatus"`
	CreatedAt   time.Time   `json:"createdAt"`
	FromID      string      `json:"fromId"`
	ToID        string      `json:"toId"`
	Hop         int         `json:"hop"`
	Revision    int64       `json:"revision"`
	ReceivedAt  *time.Time  `json:"receivedAt,omitempty"`
	Reason      string      `json:"reason,omitempty"`  // why a request has no reply
	Late        bool        `json:"late,omitempty"`    // a reply to a request that had timed out
	Expired     bool        `json:"expired,omitempty"` // retention has removed its content
	// InTransit marks a pending message that its recipient's node has not yet acknowledged.
	InTransit bool `json:"inTransit,omitempty"`
	// OriginID is the id that a message from another node has there.
	OriginID string `json:"originId,omitempty"`
}

// A Letter is a message with the form in which it is shown to a model.
type Letter struct {
	Message
	// Fenced names the sender, and holds the whole body so that it cannot pass for anything else.
	Fenced string `json:"fenced"`
}

// A Chain is a message and all that followed from it.
type Chain struct {
	ID        string `json:"id"`
	RootOwner string `json:"rootOwner"`
	State     string `json:"state"`
	Revision  int64  `json:"revision"`
	StoppedBy string `json:"stoppedBy,omitempty"` // who paused or closed it
}

// SendParams is a message for one or more targets: sessions, or "owner", each perhaps with @NODE.
type SendParams struct {
	Op
	Targets []string    `json:"targets"`
	Kind    MessageKind `json:"kind,omitempty"`
	Content
	ParentMessageID string `json:"parentMessageId,omitempty"`
	ReplyTimeoutMs  int64  `json:"replyTimeoutMs,omitempty"`
}

// ReplyParams is the answer to a request.
type ReplyParams struct {
	Op
	MessageID string `json:"messageId"`
	Content
}

// Sent says what a send or a reply stored. A retry gives the present statuses.
type Sent struct {
	OperationID string       `json:"operationId"`
	Idempotent  bool         `json:"idempotent"`
	ChainID     string       `json:"chainId"`
	Held        bool         `json:"held"`
	Results     []SendResult `json:"results"`
}

// A SendResult is one target's message.
type SendResult struct {
	Target string `json:"target"`
	ID     string `json:"id"`
	Status string `json:"status"`
	Error  string `json:"error,omitempty"`
}

// InboxParams says how much to read, and whether to wait for the first message.
type InboxParams struct {
	Wait  bool `json:"wait,omitempty"`
	Limit int  `json:"limit,omitempty"`
	// MaxBytes bounds the fenced text of all messages but the first.
	MaxBytes int `json:"maxBytes,omitempty"`
	// MessageID reads only that message, out of turn, if it is unread.
	MessageID string `json:"messageId,omitempty"`
	// Key, which the caller makes up for one read, lets a retry of that read
	// have the same messages at once.
	Key string `json:"key,omitempty"`
}

// An Inbox is unread mail.
type Inbox struct {
	Messages []Letter `json:"messages"`
	More     bool     `json:"more"`
}

// MailAckParams names messages that the caller has taken in.
type MailAckParams struct {
	IDs []string `json:"ids"`
}

// A MessageRef names a message by its id, or at least the first 8 characters of that.
type MessageRef struct {
	MessageID string `json:"messageId"`
}

// An Outcome is what became of a request: a Reply, or the Reason for none.
type Outcome struct {
	Request Message `json:"request"`
	Reply   *Letter `json:"reply,omitempty"`
	// Reason is timed_out, recipient_ended, recipient_idle, cancelled, failed or chain_closed.
	Reason string `json:"reason,omitempty"`
	// Notice is the message in which berth said so. Like a reply, it is unread until mail.ack.
	Notice *Letter `json:"notice,omitempty"`
}

// MailListParams selects messages. Cursors stay valid while mail comes and goes.
type MailListParams struct {
	Session   string `json:"session,omitempty"`   // from it or to it
	MessageID string `json:"messageId,omitempty"` // only this one; not_found if the caller cannot see it
	ChainID   string `json:"chainId,omitempty"`
	ParentID  string `json:"parentId,omitempty"`
	Status    string `json:"status,omitempty"`
	Limit     int    `json:"limit,omitempty"`
	Cursor    string `json:"cursor,omitempty"`
	// Inbound keeps only the messages to Session, or without one to the caller.
	Inbound bool `json:"inbound,omitempty"`
	// Count asks for the page's Total, which takes longer the more there are.
	Count bool `json:"count,omitempty"`
}

// A MessagePage is some messages, and their chains.
type MessagePage struct {
	Messages   []Message `json:"messages"`
	Chains     []Chain   `json:"chains"`
	NextCursor string    `json:"nextCursor,omitempty"`
	Total      int       `json:"total,omitempty"`
}

// ControlParams is an action on a chain (pause, resume, close) or on a message
// (cancel, release, recheck, resolve_accepted, resolve_closed).
type ControlParams struct {
	Op
	Action           string `json:"action"`
	ID               string `json:"id"`
	ExpectedRevision *int64 `json:"expectedRevision,omitempty"`
}

// Controlled is the chain or the message afterwards.
type Controlled struct {
	Chain     *Chain   `json:"chain,omitempty"`
	Message   *Message `json:"message,omitempty"`
	Cancelled int      `json:"cancelled"`
}

// MailSettings apply to all mail.
type MailSettings struct {
	Revision         int64 `json:"revision"`
	Enabled          bool  `json:"enabled"`
	Paused           bool  `json:"paused"`
	MaxConcurrent    int   `json:"maxConcurrent"`
	RequestTimeoutMs int64 `json:"requestTimeoutMs"`
	RetentionDays    int   `json:"retentionDays"`
	MaxHops          int   `json:"maxHops"` // 0 is no limit
	// ReceiptTimeoutMs is how long a request may go unreceived before its sender is told.
	ReceiptTimeoutMs int64 `json:"receiptTimeoutMs"`
	MaxQueuedBytes   int64 `json:"maxQueuedBytes"`
	MaxStoredBytes   int64 `json:"maxStoredBytes"`

	QueuedBytes int64 `json:"queuedBytes"` // of mail that has not been handed over
	StoredBytes int64 `json:"storedBytes"`
	NearlyFull  bool  `json:"nearlyFull"` // one of them is at 90% of its limit
}

// ConfigureParams has the settings to change.
type ConfigureParams struct {
	Op
	ExpectedRevision *int64 `json:"expectedRevision,omitempty"`
	Enabled          *bool  `json:"enabled,omitempty"`
	Paused           *bool  `json:"paused,omitempty"`
	MaxConcurrent    *int   `json:"maxConcurrent,omitempty"`
	RequestTimeoutMs *int64 `json:"requestTimeoutMs,omitempty"`
	RetentionDays    *int   `json:"retentionDays,omitempty"`
	MaxHops          *int   `json:"maxHops,omitempty"`
	ReceiptTimeoutMs *int64 `json:"receiptTimeoutMs,omitempty"`
	MaxQueuedBytes   *int64 `json:"maxQueuedBytes,omitempty"`
	MaxStoredBytes   *int64 `json:"maxStoredBytes,omitempty"`
}

// DirectoryParams selects sessions or workspaces.
type DirectoryParams struct {
	Scope     string `json:"scope,omitempty"` // sessions, the default, or workspaces
	Workspace string `json:"workspace,omitempty"`
	Title     string `json:"title,omitempty"`
	Query     string `json:"query,omitempty"`
	Cursor    string `json:"cursor,omitempty"`
	Limit     int    `json:"limit,omitempty"`
}

// A Directory is one page, in order of title.
type Directory struct {
	Sessions   []Correspondent `json:"sessions,omitzero"`
	Workspaces []Workspace     `json:"workspaces,omitzero"`
	Total      int             `json:"total"`
	NextCursor string          `json:"nextCursor,omitempty"`
}

// A Correspondent is a session as mail sees it.
type Correspondent struct {
	SessionID   string   `json:"sessionId"`
	Title       string   `json:"title"` // its name
	Status      Status   `json:"status"`
	Activity    Activity `json:"activity"`
	Agent       string   `json:"agent,omitempty"`
	Cwd         string   `json:"cwd"`
	WorkspaceID string   `json:"workspaceId,omitempty"`
	Self        bool     `json:"self,omitempty"`
	Archived    bool     `json:"archived,omitempty"` // it has ended, and has only its history
	Offline     bool     `json:"offline,omitempty"`  // it is on a node that is away, and its mail waits
}

// A Workspace is a registered project folder.
type Workspace struct {
	ID    string `json:"id"`
	Title string `json:"title"`
	Path  string `json:"path"`
}

// CreateParams is a task for a new session, in exactly one of three places.
type CreateParams struct {
	Op
	Task            string           `json:"task"`
	WorkspaceID     string           `json:"workspaceId,omitempty"`
	NewProject      *NewProject      `json:"newProject,omitempty"`
	ExistingProject *ExistingProject `json:"existingProject,omitempty"`
	Title           string           `json:"title,omitempty"`
	Subject         string           `json:"subject,omitempty"`
}

// A NewProject is a folder to make and register.
type NewProject struct {
	ParentDir     string `json:"parentDir"`
	DirectoryName string `json:"directoryName"`
	Title         string `json:"title,omitempty"`
}

// An ExistingProject is a folder to register.
type ExistingProject struct {
	Path  string `json:"path"`
	Title string `json:"title,omitempty"`
}

// Created says how far a create has come.
type Created struct {
	OperationID  string      `json:"operationId"`
	Phase        string      `json:"phase"`
	SessionID    string      `json:"sessionId"`
	Title        string      `json:"title"`
	Workspace    Workspace   `json:"workspace"`
	FirstMessage *SendResult `json:"firstMessage,omitempty"`
}

// ProofPrefix begins every Proof. Text that senders write never has it once it is fenced.
const ProofPrefix = "berth-mail:"

// Proof is the marker in a message's fence. To find it in a transcript is evidence of receipt.
func Proof(id string) string { return ProofPrefix + id }
