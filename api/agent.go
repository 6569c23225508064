package api

import (
	"strings"
	"time"
)

// Methods for agents.
var (
	AgentPrompt = declare[PromptParams, Prompt]("agent.prompt", PermControl,
		"Queues text to be submitted as the user, exactly once, as soon as the agent can take it.")
	AgentWait = declare[AgentWaitParams, Turn]("agent.wait", PermObserve,
		"Waits until an agent is idle with no prompt left to answer, or until one prompt's turn is over, or until it is blocked.")
	AgentAnswer = declare[AnswerParams, Empty]("agent.answer", PermControl,
		"Answers a headless or ACP agent's permission request.")
	AgentHistory = declare[HistoryParams, History]("agent.history", PermObserve,
		"Returns a page of a session's conversation: from its transcript, or else from its screen and scrollback.")
)

// Methods that berth's own hooks and bridges call from inside a session.
var (
	AgentFetch = declare[FetchParams, Work]("agent.fetch", PermSelf,
		"For a bridge: waits for prompts, mail or an answer to pass to the caller's agent. A retry with the same operation id gets the same work; a new fetch takes back earlier work that no report has named.")
	AgentReport = declare[Report, Empty]("agent.report", PermSelf,
		"For a bridge: tells of the caller's agent. Reports apply in order, and repeating one is safe.")
	AgentHook = declare[HookParams, HookResult]("agent.hook", PermSelf,
		"For a hook: tells of a step of the caller's agent, and returns mail to show it. A retry with the same operation id gets the same mail.")
	AgentHookDone = declare[HookDoneParams, Empty]("agent.hookDone", PermSelf,
		"For a hook: tells that it has passed its mail to the agent.")
)

// EventAgentActivity tells that an agent's activity changed. Its data is an ActivityChange.
const EventAgentActivity = "agent.activity"

// An ActivityChange is what an agent is doing now, and how berth knows.
type ActivityChange struct {
	Activity Activity  `json:"activity"`
	Reason   string    `json:"activityReason"`
	Source   string    `json:"activitySource"`
	Question *Question `json:"question,omitempty"`
	At       time.Time `json:"activityAt,omitzero"` // since when it has had this activity and question
}

// Error codes for agents.
const (
	CodeBlocked            = "blocked"             // the agent needs someone's answer
	CodeTurnFailed         = "turn_failed"         // the turn was interrupted, or ended in an error
	CodeHistoryUnavailable = "history_unavailable" // the session has neither a transcript nor a screen
)

// Limits on prompts and histories.
const (
	MaxPrompt      = 1 << 20 // bytes in a prompt
	MaxPrompts     = 1000    // prompts that wait for one agent
	MaxHistoryPage = 1000    // entries from one agent.history
)

// The kinds of agent. AgentNone asks for a program to be treated as no agent.
const (
	AgentClaude = "claude"
	AgentCodex  = "codex"
	AgentACP    = "acp"
	AgentNone   = "none"
)

// PromptParams is text for an agent, from its user.
type PromptParams struct {
	Op
	Session string `json:"session"`
	Text    string `json:"text"`
}

// Validate reports the first bad parameter.
func (p PromptParams) Validate() error {
	if strings.TrimSpace(p.Text) == "" {
		return invalid("the prompt is empty")
	} else if len(p.Text) > MaxPrompt {
		return invalid("the prompt has %d bytes; the limit is %d", len(p.Text), MaxPrompt)
	}
	return nil
}

// A Prompt is text on its way to an agent.
type Prompt struct {
	ID        string `json:"id"`
	SessionID string `json:"sessionId"`
	State     string `json:"state"`
}

// AgentWaitParams says what to wait for.
type AgentWaitParams struct {
	Session  string `json:"session"`
	PromptID string `json:"promptId,omitempty"`
	// Submitted waits only until the agent has the prompt.
	Submitted bool `json:"submitted,omitempty"`
}

// A Turn is where a wait ended. It is Done, unless the agent is blocked.
type Turn struct {
	Session Session `json:"session"`
	Done    bool    `json:"done"`
	Answer  string  `json:"answer"` // the turn's final text
	// Error says why a prompt's turn did not finish, such as that it was interrupted.
	Error string `json:"error,omitempty"`
}

// A Question is a permission request that blocks an agent.
type Question struct {
	ID      string   `json:"id"`
	Text    string   `json:"text"`
	Choices []Choice `json:"choices"`
}

// A Choice is one answer to a Question.
type Choice struct {
	ID    string `json:"id"`
	Label string `json:"label"`
	// Kind is allow_once, allow_always, reject_once or reject_always.
	Kind string `json:"kind"`
}

// AnswerParams picks a choice by its id, label, kind or number from 1, or as allow or deny.
type AnswerParams struct {
	Op
	Session string `json:"session"`
	Choice  string `json:"choice"`
	// QuestionID makes the answer fail with conflict, if the agent has gone on to another question.
	QuestionID string `json:"questionId,omitempty"`
}

// HistoryParams selects the newest entries before BeforeSeq, or those that hold Search, whatever its case.
type HistoryParams struct {
	Session   string `json:"session"`
	Search    string `json:"search,omitempty"`
	Limit     int    `json:"limit,omitempty"`
	BeforeSeq int64  `json:"beforeSeq,omitempty"`
}

// Validate reports the first bad parameter.
func (p HistoryParams) Validate() error {
	if p.Limit < 0 || p.Limit > MaxHistoryPage {
		return invalid("limit is at most %d entries, not %d", MaxHistoryPage, p.Limit)
	} else if p.BeforeSeq < 0 {
		return invalid("beforeSeq is 1 or more, not %d", p.BeforeSeq)
	}
	return nil
}

// History is a page of a conversation, oldest first.
type History struct {
	Source  string  `json:"source"` // transcript or screen
	Entries []Entry `json:"entries"`
	// NextBeforeSeq leads to the page of older entries, if there is one.
	NextBeforeSeq int64 `json:"nextBeforeSeq,omitempty"`
}

// An Entry is one thing said. Seq rises from 1.
type Entry struct {
	Seq  int64     `json:"seq,omitempty"`
	Role string    `json:"role"` // user, assistant or, for a headless agent, mail; screen for a line of a screen
	Text string    `json:"text"`
	Time time.Time `json:"time,omitzero"`
}

// FetchParams says what the agent can take now. It always takes an answer.
type FetchParams struct {
	Op
	Prompts bool `json:"prompts,omitempty"`
	Mail    bool `json:"mail,omitempty"`
}

// Work is what a bridge must pass on: one prompt, or some mail in order, or an answer.
type Work struct {
	Prompt *Input  `json:"prompt,omitempty"`
	Mail   []Input `json:"mail,omitempty"`
	Answer *Answer `json:"answer,omitempty"`
}

// An Input is a prompt, or a fenced message.
type Input struct {
	ID   string `json:"id"`
	Text string `json:"text"`
}

// An Answer is the Choice that was made for a Question.
type Answer struct {
	QuestionID string `json:"questionId"`
	ChoiceID   string `json:"choiceId"`
}

// A Report is news of an agent. Its parts apply in the order of the fields.
type Report struct {
	// Seq rises from 1 within one run of the session.
	Seq int64 `json:"seq"`
	// Conversation is the agent's own id for the conversation, by which a restart resumes it.
	Conversation string `json:"conversation,omitempty"`
	// Accepted inputs have been written to the agent. For Received ones its
	// protocol has given a receipt. Returned ones certainly did not reach it.
	Accepted []string `json:"accepted,omitempty"`
	Received []string `json:"received,omitempty"`
	Returned []string `json:"returned,omitempty"`
	// Doubted mail was written to the agent, and will get no receipt.
	Doubted []string `json:"doubted,omitempty"`
	// Said is added to the session's history.
	Said []Entry `json:"said,omitempty"`
	// Usage is all that the agent has spent in this run of the session. Its cost may be the whole conversation's.
	Usage *Usage `json:"usage,omitempty"`
	// TurnEnd ends the turn of every prompt received so far.
	TurnEnd  *TurnEnd  `json:"turnEnd,omitempty"`
	Activity Activity  `json:"activity,omitempty"`
	Reason   string    `json:"reason,omitempty"`
	Question *Question `json:"question,omitempty"` // with blocked
}

// A TurnEnd is a turn's final text, or why it failed.
type TurnEnd struct {
	Answer string `json:"answer"`
	Error  string `json:"error,omitempty"`
}

// HookParams is what an agent told one of its hooks.
type HookParams struct {
	Op
	Event        string `json:"event"` // such as PostToolUse
	PID          int    `json:"pid"`   // the agent's
	Conversation string `json:"conversation,omitempty"`
	Transcript   string `json:"transcript,omitempty"` // a path
	Source       string `json:"source,omitempty"`     // why a conversation starts, such as clear
	Tool         string `json:"tool,omitempty"`
	// Prompt is the start of what was submitted.
	Prompt string `json:"prompt,omitempty"`
}

// A HookResult is what a hook should tell its agent.
type HookResult struct {
	Mail []Input `json:"mail,omitempty"`
	// Drop refuses the prompt: it is a notice of mail that has been read since.
	Drop bool `json:"drop,omitempty"`
}

// HookDoneParams names the mail that a hook has printed.
type HookDoneParams struct {
	IDs []string `json:"ids"`
}
