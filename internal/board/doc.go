// Package board is the work of companies: projects, agents, issues, and the
// runs that get issues done.
//
// Every row belongs to one company, and is reached only through a scope, which
// has one company and one actor. A row is stored as the JSON of its api type
// (table.go). What callers may set, and what follows from a change, is its
// kind (kind.go, rules.go). A change commits with its event, its operation's
// record and the runs that it queues, or not at all.
//
// Each other file is one concept. None starts a process.
//
// docs/board.md is the guide. The rules below are those that it leaves out.
//
// # Lists
//
// Filters use indexes, except that a search reads every issue that the others leave. An attachment
// is returned only as base64, never as a page.
//
// # Interactions and approvals
//
// An answer wakes the agent as the interaction's policy says: `wake_assignee`,
// `wake_assignee_on_accept`, or `none`. Asking again with the same key returns the first
// interaction. An interaction expires when the document that is its `target` changes or, with
// `supersedeOnUserComment`, when a person comments. Neither that nor closing the issue wakes
// anyone.
//
// An approval that a run asks for is linked to the run's issue. The decision wakes the linked
// issues (of an agent's request, those that it has), and the next run is told it.
//
// # Runs
//
// A run checks its issue out in the commit that starts it, and `checkoutRunId` then names it. All
// that its session does on the board is by its agent, and what it does to its own issue never stops
// it. In counting the runs in a row that were each queued by the one before, a blocker's first end
// counts for the run that last changed the blocked issue.
//
// `conversation.add`, `.send` and `.close` are what a plugin knows as `agents.sessions`. Each
// message is a run. They go in order in one session, which is stopped between them and resumed for
// the next.
//
// A plugin's operation is an issue with `surfaceVisibility: plugin_operation`. llm-wiki assigns
// each one, but also sends a query to the agent itself. So that the work is done once:
//
//   - The run of an operation that a plugin assigns while it answers calls waits until it has
//     answered them.
//   - That run is cancelled if the plugin meanwhile sets the issue's `originRunId` to a run of a
//     conversation with the assignee.
//
// # Routines
//
// A routine's issues have the `originKind` `routine_execution`, the routine as their `originId` and
// the firing as their `originRunId`. `issueTemplate` sets another `originId`, a `billingCode` and a
// `surfaceVisibility`. A variable can have a `type`: `text`, `textarea`, `number`, `boolean`,
// `select` or `date`. Whoever schedules a routine, changes a scheduled one or runs one must be
// allowed to assign its issue.
//
// An issue is under way while it has a queued or running run, or is open and has no agent. It holds
// back only firings with the same variables, assignee and project. For the gate, a person's change
// always counts, and what agents and plugins do at routines' issues never does.
//
// A firing is `issue_created`, then `completed` when its issue is done, or `failed` when that is
// blocked or cancelled. A scheduled one that cannot open its issue is `failed` too, and one in a
// paused company is `skipped`. `routine runs` gives the reason.
//
// # What a plugin declares
//
// A manifest can declare `agents`, `projects`, `routines` and `skills`. The plugin gets a row for
// each in a company with `KIND.managed.reconcile`, looks with `.get`, and restores the manifest's
// values with `.reset`. `berth plugin managed ID` lists them.
//
//	status                    meaning
//	------------------------  ------------------------------------------------------------------------
//	missing                   there is no row yet, or you removed it
//	missing_refs              the routine's agent or project must be reconciled first; nothing changed
//	created, resolved, reset  the row is new, was there, or has the manifest's values again
//	relinked                  the row is from before the plugin was removed and installed again
//
// `defaultDrift` tells the plugin when an agent's instructions or a skill differ from its own. If a
// name is taken, the plugin's row gets a number after it. A reset keeps a project's folder, a
// routine's schedules, and an agent's status and way to launch.
//
// Of a routine's triggers only schedules are kept. If its `issueTemplate` says `plugin_operation`,
// its issues have the origin `plugin:ID:operation`, by which the plugin knows its own work.
//
// A plugin's agent keeps its own id, name, status and number of runs at once. Its instructions are
// the manifest's `content` and `files`, joined; `assetPath` is not read. In them,
// `{{localFolders.KEY.path}}` and `.agentsPath` become the granted folder and its AGENTS.md. Its
// skills are those of the plugin's own that `adapterConfig.paperclipSkillSync.desiredSkills` names
// as `plugin/ID/KEY`, with dashes for the dots in ID, if the plugin has `skills.managed`. The rest
// of `adapterConfig` is ignored.
package board
