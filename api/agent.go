package api

import "time"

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
		"For a bridge: waits for prompts, mail or an answer to pass to the caller's agent. A retry with the same operation id gets the same work.")
	AgentReport = declare[Report, Empty]("agent.report", PermSelf,
		"For a bridge: tells of the caller's agent. Reports apply in order, and repeating one is safe.")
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
}

// A Turn is where a wait ended. Session.Activity is blocked if that ended it.
type Turn struct {
	Session Session `json:"session"`
	Answer  string  `json:"answer"` // the turn's final text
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
}

// HistoryParams selects the newest entries before BeforeSeq, or those that hold Search, whatever its case.
type HistoryParams struct {
	Session   string `json:"session"`
	Search    string `json:"search,omitempty"`
	Limit     int    `json:"limit,omitempty"`
	BeforeSeq int64  `json:"beforeSeq,omitempty"`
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
	Role string    `json:"role"` // user or assistant; screen for a line of a screen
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
	// Said is added to the session's history.
	Said []Entry `json:"said,omitempty"`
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
