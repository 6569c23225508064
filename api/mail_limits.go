package api

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"
)

// Mail's error codes.
const (
	CodeSelfTarget           = "self_target"
	CodeIdentityRequired     = "identity_required"     // only a session can do this
	CodeIdentityUnregistered = "identity_unregistered" // the caller's session has been removed
	CodeIdentityArchived     = "identity_archived"     // the caller's session has ended
	CodeTargetUnregistered   = "target_unregistered"   // there is no such session
	CodeTargetArchived       = "target_archived"       // it has ended
	CodeParentNotFound       = "parent_not_found"
	CodeParentForbidden      = "parent_forbidden"      // it is somebody else's
	CodeParentNotAccepted    = "parent_not_accepted"   // it has not been handed over
	CodeParentNotRequest     = "parent_not_request"    // only a request has replies
	CodeParentUnacknowledged = "parent_unacknowledged" // nothing shows yet that it was handed over
	CodeChainMissing         = "chain_missing"
	CodeChainPaused          = "chain_paused"
	CodeChainClosed          = "chain_closed"
	CodeRevisionConflict     = "revision_conflict"
	CodeDisabled             = "disabled"
	CodePaused               = "paused"
	CodeQueueFull            = "queue_full"
)

// Limits on mail.
const (
	MaxContent       = 64 << 10 // bytes of text, subject, references and paths together
	MaxTargets       = 100
	MaxReferences    = 5
	MaxReferenceText = 2000 // characters
	MaxPaths         = 10
	MaxPath          = 1024 // characters
	MaxTitle         = 200  // characters
	MaxMailPage      = 1000 // messages from one mail.inbox or mail.list, or in one mail.ack
	MaxDirectoryPage = 50

	maxTimeoutMs = 365 * 24 * 60 * 60 * 1000
)

// Size is how many bytes of MaxContent c takes.
func (c Content) Size() (size int) {
	for _, text := range c.texts() {
		size += len(text)
	}
	return size
}

func (c Content) texts() []string {
	texts := append([]string{c.Text, c.Subject}, c.Paths...)
	for _, r := range c.References {
		texts = append(texts, r.SessionID, r.Text)
	}
	return texts
}

// Validate reports the first thing that a message cannot hold.
func (c Content) Validate() error {
	switch {
	case c.Size() > MaxContent:
		return invalid("the message has more than the limit of %d bytes; shorten it, or send a file's path", MaxContent)
	case slices.ContainsFunc(c.texts(), func(text string) bool { return !utf8.ValidString(text) }):
		return invalid("the message is not valid UTF-8; encode it, or send a file's path")
	case strings.TrimSpace(c.Text) == "":
		return invalid("the message has no text")
	case strings.ContainsAny(c.Subject, "\r\n"):
		return invalid("a subject is one line")
	}
	err := cmp.Or(within("the number of references", len(c.References), 0, MaxReferences), within("the number of paths", len(c.Paths), 0, MaxPaths))
	for _, r := range c.References {
		err = cmp.Or(err,
			within("the length of a reference's sessionId", len(r.SessionID), 1, MaxLocator),
			within("a reference's seq", r.Seq, 0, 1<<53),
			within("the length of a reference's text", utf8.RuneCountInString(r.Text), 0, MaxReferenceText))
	}
	for _, path := range c.Paths {
		err = cmp.Or(err, within("the length of a path", utf8.RuneCountInString(path), 1, MaxPath))
	}
	return err
}

// Validate reports the first bad parameter.
func (p SendParams) Validate() error {
	switch {
	case p.Kind != "" && p.Kind != Notification && p.Kind != Request:
		return invalid(`kind is "notification" or "request", not %.80q`, p.Kind)
	case p.ReplyTimeoutMs != 0 && p.Kind != Request:
		return invalid("only a request has a reply timeout")
	case slices.Contains(p.Targets, ""):
		return invalid("a target is empty")
	}
	return cmp.Or(within("the number of targets", len(p.Targets), 1, MaxTargets),
		within("replyTimeoutMs", p.ReplyTimeoutMs, 0, maxTimeoutMs), p.Content.Validate())
}

// Validate reports the first bad parameter.
func (p ReplyParams) Validate() error {
	return cmp.Or(MessageRef{p.MessageID}.Validate(), p.Content.Validate())
}

// Validate reports the first bad parameter.
func (p MessageRef) Validate() error {
	if p.MessageID == "" {
		return invalid("name a message; berth mail ls lists them")
	}
	return nil
}

// Validate reports the first bad parameter.
func (p InboxParams) Validate() error {
	return cmp.Or(within("limit", p.Limit, 0, MaxMailPage), within("maxBytes", p.MaxBytes, 0, 1<<30),
		within("the length of key", len(p.Key), 0, MaxOperationID))
}

// Validate reports the first bad parameter.
func (p MailAckParams) Validate() error {
	return within("the number of ids", len(p.IDs), 0, MaxMailPage)
}

// Validate reports the first bad parameter.
func (p MailListParams) Validate() error {
	return cmp.Or(within("limit", p.Limit, 0, MaxMailPage), oneOf("status", cmp.Or(p.Status, MailHeld),
		MailHeld, MailPending, MailDispatching, MailAccepted, MailFailed, MailUnknown, MailCancelled))
}

// Validate reports the first bad parameter.
func (p ControlParams) Validate() error {
	if p.ID == "" {
		return invalid("name a message or a chain; berth mail ls lists them")
	}
	return oneOf("action", p.Action, "pause", "resume", "close", "cancel", "release", "recheck", "resolve_accepted", "resolve_closed")
}

// Validate reports the first bad parameter.
func (p ConfigureParams) Validate() error {
	return cmp.Or(
		optional("maxConcurrent", p.MaxConcurrent, 1, 10),
		optional("requestTimeoutMs", p.RequestTimeoutMs, 1, maxTimeoutMs),
		optional("receiptTimeoutMs", p.ReceiptTimeoutMs, 1, maxTimeoutMs),
		optional("retentionDays", p.RetentionDays, 1, 3650),
		optional("maxHops", p.MaxHops, 0, 1_000_000),
		optional("maxQueuedBytes", p.MaxQueuedBytes, 1, 1<<40),
		optional("maxStoredBytes", p.MaxStoredBytes, 1, 1<<40))
}

// Validate reports the first bad parameter.
func (p DirectoryParams) Validate() error {
	return cmp.Or(within("limit", p.Limit, 0, MaxDirectoryPage), oneOf("scope", cmp.Or(p.Scope, "sessions"), "sessions", "workspaces"))
}

// Validate reports the first bad parameter.
func (p CreateParams) Validate() error {
	places, err := 0, cmp.Or(checkTitle(p.Title), Content{Text: p.Task, Subject: p.Subject}.Validate())
	if p.WorkspaceID != "" {
		places++
	}
	if e := p.ExistingProject; e != nil {
		places, err = places+1, cmp.Or(err, checkTitle(e.Title), checkFolder(e.Path))
	}
	if n := p.NewProject; n != nil {
		places, err = places+1, cmp.Or(err, checkTitle(n.Title), checkFolder(n.ParentDir))
		if name := n.DirectoryName; name == "" || name == "." || name == ".." || strings.ContainsAny(name, "/\x00") {
			return invalid("directoryName is the name of one folder, not %.80q", name)
		}
	}
	if places != 1 {
		return invalid("give exactly one of workspaceId, newProject and existingProject")
	}
	return err
}
