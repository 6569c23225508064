// Package agent is the daemon's side of coding agents: what each is doing, what
// it has said, and getting prompts and mail into it exactly once.
//
// A headless or ACP agent runs under a bridge, which fetches work and reports.
// One in its terminal interface is followed through its hooks, its transcript
// and its screen; a driver knows those for one kind of agent. Nothing is ever
// typed into any other program.
//
// Intent is stored before each outside effect, and "received" needs evidence
// from the agent, so the daemon may be killed at any moment.
//
// # What is added to a command
//
// Claude Code gets a --settings file, which also holds the user's own, and one more
// --mcp-config. Codex gets -c hooks=…, -c mcp_servers.berth=…, and --no-daemon. A
// restart adds --resume ID or resume ID, unless no turn had begun: then the command
// runs as it was.
//
// Every hook runs berth hook, which starts the daemon if need be. It gives up on a
// call after 4 s, and then prints nothing and exits 0. The hooks of a subagent, or
// of an agent that this one starts, neither take mail nor change the activity.
//
// # Prompts
//
// A prompt is pasted, less its control characters, and Enter is pressed once the
// box shows it: up to four times in all, while the text stays there. If a person
// types meanwhile, the text is theirs. The prompt's turn is the one in whose
// transcript the text appears. A command such as /clear is done once it has left
// the box, and one that the agent does not have fails. Text that is given up on is
// cleared with Ctrl-C, unless someone else has typed.
//
// # Mail
//
// Messages travel through hooks, never through the keyboard: with a prompt, with a
// tool's result, or at the end of a turn. There Codex's Stop hook extends the turn,
// and Claude Code is woken after it.
//
// An idle agent is woken once, with a one-line notice to which the prompt hook adds
// the mail. For Claude Code a background hook (asyncRewake) does that, and for
// Codex, codex queue. A notice whose mail has been read meanwhile is dropped before
// the model sees it. The notice is typed, as a prompt is, only where those means
// are missing or have not worked in time.
//
// A message is dispatching once a hook has asked for it, queued once the hook has
// printed it, and received once its id is in the transcript, in text that was put
// before the model. It is doubted if the hook does not confirm, or if the
// transcript still lacks it after the turn or at the session's end.
//
// # In a sandbox
//
// An agent with no credential is refused, unless it has signed in inside or needs
// no key: --version, a local provider, Bedrock or Vertex. Claude Code with
// --settings is not refused either, since those may name a helper. The credential
// is written to no file inside. The agent skips its onboarding, and trusts its
// folder only if the user had trusted that, or the repository of its worktree, on
// the host.
//
// # Adding an agent
//
// One whose hooks have the same JSON shape is a file that implements driver, and an
// entry in drivers. With its kind in package agenttest, the tests in
// e2e/agent_test.go run against it. One that speaks ACP needs no driver.
package agent
