// Package paperclip gives plugins the board in Paperclip's terms. It holds no
// rule of the board: each method of the protocol becomes calls to berth's method
// table, by a caller that has one company and is a plugin, and each result is
// then given Paperclip's shape. The plugin host has checked the capability and
// the company by then.
//
// A call reaches one company: its invocation's, the plugin's only one, or else the one that
// `companyId` names. A name or an identifier does as well as an id.
//
// # Who acts
//
// A change is the plugin's own unless `actorAgentId`, `authorAgentId`, `actorRunId` or
// `actorUserId` names an agent, a run or an active member of the company. A comment in a person's
// name also needs `issue.comments.create_human_attributed`. `issues.respondInteraction` and
// `approvals.decide` fail without `actorUserId`.
//
// A plugin's issues have the origin `plugin:ID` or `plugin:ID:SUFFIX`. `issues.list` leaves out
// plugins' operations unless it has `includePluginOperations`, a project or an origin.
//
// # Results
//
// Results have every field that the SDK's types require. Times are ISO strings.
//
//	in the SDK                           in berth
//	-----------------------------------  ---------------------------------------------------------------
//	a project's workspaces               its one folder, which has the project's id; repoUrl and the
//	                                     refs are null
//	an agent's adapterConfig,            {}. Results, agent.updated and the core tables omit its
//	runtimeConfig                        command, instructions, sandbox and secrets. The error of a run
//	                                     that could not start may name its program
//	budgets                              there are none: budgetMonthlyCents is 0 and openBudgetIncidents
//	                                     is empty. spentMonthlyCents sums the runs that ended this
//	                                     month, in UTC
//	an interaction's resolver policy     always human_only; addresseeAgentId and the kind
//	                                     connection_intent are refused
//	an attachment's contentPath          ""; use issues.getAttachmentContent
//	a document's lock                    null
//	a wake-up of an issue that cannot    queued: false; contextSource is ignored
//	run
//
// A method that gets one row gives null if the company does not have it. A list with no `limit` is
// whole; one of more than 10,000 rows is refused.
//
// # Errors
//
// The message starts with the field at fault, and `data.code` is berth's own code. A refused call
// changes nothing.
//
//	code    when
//	------  --------------------------------------------------------------------------------------------
//	-32602  an unknown id, a wrong value, or a text over its limit
//	-32600  the row is in the wrong state: a cycle of blockers, a paused agent, a run that does not own
//	        the issue
//	-32001  a capability is missing, or a rule of access forbids it
//	-32005  companyId is not the call's company
//
// # Agent sessions
//
// `agents.sessions.*` are conversations, and a plugin reaches only its own. `sendMessage` returns a
// run's id at once. The worker then gets `agents.sessions.event`, with `seq` counting from 1 for
// each run:
//
//	eventType  message
//	---------  -----------------------------------------------------------------
//	status     says that the run has started
//	chunk      an agent's next message, or a piece of any other program's stdout
//	done       the answer, or else the first 32 KiB of the chunks
//	error      why the run failed or was cancelled
//
// The events stop if the worker does, or if the plugin loses the company or `agent.sessions.send`.
// The run goes on.
//
// # The check
//
// `go test ./e2e -run TestEveryHostMethodOfTheSDK` takes the list of methods from the installed
// SDK, and plays the scripts in e2e/testdata/host through a worker built on it. It fails for a
// method that got no answer, whose effect no line checks, or whose capability is not enforced. Then
// `tsc` compiles every answer against the SDK's types. The SDK has no function that sends
// `db.namespace` or `localFolders.declarations`, so the worker sends those two with its
// `createRequest`.
package paperclip
