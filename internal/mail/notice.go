package mail

import (
	"fmt"

	"github.com/berth/berth/api"
)

// explanations say why a request has no reply. Each takes the recipient's name.
var explanations = map[string]string{
	api.ReasonTimedOut:    "timed out: %s has not replied. A late reply would still reach you.",
	api.ReasonEnded:       "has no reply: %s ended without replying.",
	api.ReasonIdle:        "has no reply yet: %s went idle without replying. It may still do so.",
	api.ReasonFailed:      "failed: %s ended before it was delivered.",
	api.ReasonCancelled:   "was cancelled, so %s will not reply.",
	api.ReasonChainClosed: "has no reply: its chain was closed, so %s cannot reply.",
}

// tell records why a request has no reply, and sends its sender a notice, unless the sender is the cause.
func (c *change) tell(request *message, reason string) {
	c.touch(request)
	request.reason, request.notice = reason, 0
	if c.actor == request.from.id || request.from == taskmaster || request.origin != "" || c.ended(request.from.id) {
		return
	}
	explanation := explanations[reason]
	if reason == api.ReasonTimedOut && request.stage != received {
		explanation = "timed out: %s has not received it. It has not been withdrawn."
	} else if request.refusal != "" {
		explanation = "to %s was refused by its node: " + request.refusal + "."
	}
	request.notice = c.notify(request.from, request, "Your request %s "+explanation, request.id, request.to.name).seq
}

// notify sends a notice about a message. No limit refuses it, and its chain's state does not hold it back.
func (c *change) notify(to party, about *message, format string, args ...any) *message {
	m := &message{kind: api.Notification, from: postmaster, to: to}
	m.setBody(api.Content{Text: fmt.Sprintf(format, args...)})
	c.add(m, about)
	return m
}
