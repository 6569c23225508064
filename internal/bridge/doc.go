// Package bridge runs a headless agent as a session's program. It speaks the
// agent's protocol on one side and agent.fetch and agent.report on the other,
// and prints the conversation.
//
// It passes on each input at most once, and calls one received only on the
// protocol's own receipt. The agent never waits for the daemon, except for the
// answer to a permission request.
//
// Mail wakes an idle agent, waits while it is blocked, and goes only to the main
// conversation. A prompt waits until the agent is idle, so each has its own turn
// and final answer. Several permission requests are asked one after another, and
// only berth's own tools are approved unasked. An ACP agent that names no tools is
// therefore asked about those too.
//
// A restart uses --resume for Claude Code, thread/resume for Codex, and
// session/load for an ACP agent that offers it.
//
// The printed conversation has no control characters, and only berth's own labels
// start at the margin, so the agent cannot forge one. The agent's stderr passes
// through unchanged.
package bridge
