// Package pluginhost runs Paperclip plugins. It keeps each plugin's [Record],
// supervises its [Worker], and stands between that and the rest of berth.
//
// A worker is not trusted. What it calls goes through one table (see serve),
// which checks the capability and then the company against the host's own
// records. What calls it goes through reach and [Invoke]. A call in either
// direction ends as soon as the owner takes away what it needed.
//
// Everything else is a feature: a few files with their own tables and methods,
// listed in features.go.
//
// docs/plugins.md is the owner's guide. The rest of this comment is what a worker can rely on.
//
// # Life cycle
//
// A worker that exits, hangs or does not initialize in time starts again after 100 ms. The pause
// doubles up to 30 s. After 10 restarts the plugin stays in `error`. A successful start does not
// restore that budget; a run of 10 minutes does. A worker that answers `initialize` with an error
// is not retried. `restart`, `enable`, `grant`, a change of folders or network rules, a saved
// config and a new daemon each give a failed plugin a new budget. A call to a plugin that is about
// to be ready waits for it. Calls that were open in a crash fail, and are not repeated.
//
// berth calls `health` after each start, and then every 30 s. A bad answer is shown, and changes
// nothing else. Three calls in a row with no answer count as a hang.
//
// To stop a worker, berth calls `shutdown` (5 s), closes its input (0.5 s), and sends SIGTERM (2 s)
// and then SIGKILL. The signals go to every process that the worker started. All of them also end
// when the worker exits or the daemon dies.
//
// A trusted worker runs as you, in its package's folder. Its environment is Paperclip's: `PATH`,
// `NODE_PATH`, `NODE_ENV`, `TZ`, `PAPERCLIP_PLUGIN_ID`, `PAPERCLIP_DEPLOYMENT_MODE` and
// `PAPERCLIP_DEPLOYMENT_EXPOSURE`.
//
// The events `plugin.installed`, `plugin.changed`, `plugin.status` and `plugin.removed` tell of all
// this.
//
// The log's lines are saved when a worker fails and when the daemon stops, so a daemon that is
// killed loses those since then. Whatever a worker prints on its standard output that is not the
// protocol goes there too.
//
// # Installs
//
// An install uses the copy that was inspected, whatever becomes of the source meanwhile. If the
// worker does not start, the plugin stays installed in `error`. An upgrade asks again for a new
// capability, or for packages from another folder. To install an id that is installed is an upgrade
// that always asks, and keeps trust only with `--trusted`. A plugin that was disabled, or already
// in `error`, takes a new version with no trial.
//
// # Scope
//
// Each call to a worker for a company carries an invocation id, which the SDK repeats in the calls
// that it makes meanwhile. The id is live until the worker answers. berth's own record of it
// decides which company a worker's call reaches:
//
//	the call's id     the plugin has one company  it has several
//	----------------  --------------------------  ------------------------------------------------------
//	live              that invocation's           that invocation's
//	stale or unknown  that company                denied
//	none              that company                the one of them that it names; if it names none, only
//	                                              what belongs to no company
//
// A call names a company with `companyId`, `filter.companyId`, or `scopeKind: "company"` and
// `scopeId`. Naming any other than the one that it reaches is denied with `INVOCATION_SCOPE_DENIED`
// (-32005). `log` is always allowed.
//
// A call without its capability fails with `CAPABILITY_DENIED` (-32001). SDK 2026.318.0 repeats no
// ids, and its `config.get` names no company.
//
// # Config
//
// A config is checked against `instanceConfigSchema` and by a running worker's `validateConfig`,
// stored, and sent as `configChanged`. A worker that does not implement that is restarted. Of the
// schema's formats only `secret-ref` is checked. A `pattern` that Go's regular expressions cannot
// read is not checked, and a `$ref` must point into its own schema.
//
// Each new worker is sent all its configs, in the order in which the companies first saved one. A
// worker without `multiCompanyConfig` refuses a second, different one with `CROSS_TENANT_CONFIG`
// (-32006). That config stays saved, and `config.get` returns it. The command fails, `plugin show`
// has the refusal, and that worker is not asked again. Disabling a company that has a config
// restarts the worker, so that it forgets the config.
//
// # Folders and network
//
// A sandboxed worker has the system's folders, Node's installation and its granted folders at their
// real paths. Its HOME is /tmp.
//
// A grant is for one key and one company. It is writable unless the manifest says `"access":
// "read"` or you say `--read-only`; an upgrade does not widen it. What no sandbox may have is
// refused, such as your whole home or `BERTH_HOME`.
//
// A granted folder is configured at once, and a writable one gets the manifest's
// `requiredDirectories`. With `localFolders.configure` the worker may choose a folder inside that
// grant, ask for less access, or require more entries. Any other path is refused with
// `CAPABILITY_DENIED` (-32001), and the command that would grant it. The choice applies while the
// grant has the same path, and only to `localFolders.*`.
//
//	method                     notes
//	-------------------------  -------------------------------------------------------------------------
//	readText, writeTextAtomic  at most 16 MiB. A write makes missing directories, and replaces the file
//	                           in one step
//	deleteFile                 a missing file is no error, but a directory is
//	list                       sorted by name; 1,000 entries, or maxEntries up to 10,000, of the first
//	                           100,000 in each directory. It leaves out special files and links that
//	                           lead out, and does not descend through links
//
// Paths are relative, and links count only if they are relative and stay inside the folder.
//
// The rules govern both `http.fetch` and the worker's own connections, which go through the
// sandbox's proxy. A change takes effect at once, and closes the connections that it forbids. While
// `http.outbound` is revoked, no rule is in force. A loopback rule with no port reaches the
// worker's own clients only after `plugin restart`.
//
// A refusal by `http.fetch` or the proxy goes to the plugin's log, with the command that lifts it.
// A connection that ignores the proxy finds no route, and leaves no line.
//
// `http.fetch` takes `http` and `https` URLs, and follows no redirect. The body is UTF-8 text, so
// binary data is damaged; it is `null` for 204, 205 and 304. A trusted worker's `localFolders.*`
// and `http.fetch` need the same grants, though nothing stops its own access.
//
// # Tools
//
// The caller comes from the connection. A session is an `agent`, whose `agentId` is the session's
// id and whose `runId` changes when it restarts. You are the `user` with the id `owner`, which is
// also the `agentId` that a tool gets from you.
//
// If the daemon dies during a tool, an action or a request, the call fails with `outcome_unknown`
// and is not made again.
//
// An agent knows the tool `post` of `acme.chat` as `acme_chat__post`. A name that is over 52
// characters, or that an older plugin has, starts with a hash instead. The result is the tool's
// `error`, `content` and `data`, as texts.
//
// In a run of the board, `runContext` has the ids of its agent, run, company and project. Arguments
// are checked against `parametersSchema`. If a tool has a parameter `companyId`, its description
// tells the agent its company's id, and the id of another of the plugin's companies is refused
// there.
//
// Agents are sent `tools/list_changed` when tools come and go, except by a sandboxed `berth mcp`
// whose session is no known agent, once the daemon has restarted. Taking a sandbox's grant back
// does not end a call that is under way.
//
// # Jobs
//
// A `schedule` is five numeric cron fields in UTC, with `*`, ranges, steps and lists. As in
// Paperclip, a day must fit both the day of the month and the day of the week: `0 9 13 * 5` is each
// Friday the 13th.
//
//   - Jobs run side by side. One that is still running skips its next time, and cannot be started
//     by hand.
//   - Times that pass with no daemon, no worker or no capability are made up for by one run, as
//     soon as there is.
//   - A run ends `succeeded`, `failed`, or `interrupted` if the worker or the daemon stopped. None
//     is retried.
//   - A manual run reaches only its company. A scheduled run has no invocation id.
//   - The protocol cannot cancel a call. After a timeout or a revocation the run is `failed`, but
//     its handler may go on.
//
// The event `plugin.job` tells of each start and end.
//
// # Webhooks
//
// A path may name a plugin by its id or its UUID. Pages of other origins are refused.
//
//	the plugin gets  as
//	---------------  -----------------------------------------------------------------------------------
//	rawBody          the exact body, of any content type
//	rawBodyBase64    the same, only if it is not UTF-8, which rawBody cannot hold
//	parsedBody       the body, if it is JSON and says so
//	headers          in lower case, without cookie, sec-websocket-protocol, or an authorization that has
//	                 a token of berth's
//
// The sender gets `{deliveryId, status}` with 200, or with 502 if the worker failed; only `plugin
// deliveries` says why. A plugin that is missing, is disabled or lacks the capability gives the
// same 404. berth keeps no bodies, and does not retry. The event `plugin.delivery` tells of the end
// of a delivery. After a burst of 200 only one in 10 s gets it, so that senders cannot flush the
// event log.
//
// # API routes
//
// A manifest's `apiRoutes` are served under `/api/plugins/ID/api/` to callers who are signed in. A
// session outside a sandbox reaches them with `berth call plugin.request`. Bodies are JSON.
//
//	in the manifest                      in berth
//	-----------------------------------  ---------------------------------------------------------------
//	auth                                 board admits you, agent sessions, and board-or-agent both;
//	                                     webhook admits nobody
//	companyResolution from body or       a request that names no company gets 400; a route with none is
//	query                                for the default company
//	companyResolution from issue         the company of the issue with that id; an identifier is looked
//	                                     for in the caller's own
//	checkoutPolicy                       an agent's run must own that issue, or the one in :issueId:
//	                                     always, or while it is in progress and the agent's
//
// A route gets the headers `accept`, `content-type`, `user-agent`, `x-paperclip-run-id` and
// `x-request-id`. It can set `cache-control`, `etag`, `last-modified` and `x-request-id`. A denied
// capability or company gives 403, a worker with no handler for routes 501, and its other failures
// 502.
//
// # Data and actions
//
// These need no capability. `POST /api/plugins/ID/data/KEY` and `/actions/KEY` take `{companyId,
// params, renderEnvironment}`, all optional, from a caller who is signed in. They return `{data}`,
// or 502 and `{code, message, details}` if the worker fails. The handler's `params.companyId` is
// always the call's company.
//
// # Events
//
// A plugin with `events.subscribe` asks for a name, or for a prefix such as `issue.*`. A filter
// narrows that by `companyId`, `projectId` or `agentId`; the last two compare the entity's id if it
// is of that type, and otherwise the payload's field. A plugin gets only the events of the
// companies that it is enabled for.
//
//	event                  company                                payload
//	---------------------  -------------------------------------  --------------------------------------
//	Paperclip's, such as   the one in which it happened           the details
//	activity.logged
//	plugin.ID.NAME, from   the one that the emitter named         the emitter's
//	events.emit
//	session.started,       that of the session's run, or else     id, name, status, activity, mode,
//	.ended, .lost,         the default one                        agent, sandbox, run, startedAt,
//	.removed                                                      stoppedAt, exitCode, signal
//	session.activity (in   that of the session's run, or else     activity; entityId is the session
//	berth's log,           the default one
//	agent.activity)
//	mail.sent, .changed,   that of the session's run, or else     id, chainId, from, to, kind, status,
//	.removed               the default one                        receipt, replyStatus
//
// No event shows a session's command, folder, environment or output, or a message's subject or
// text. An emitted name cannot start with `plugin.`, nor make the event look like that of another
// installed plugin.
//
// Events come from the durable log, in order and one at a time. Each is one `onEvent` request,
// however many subscriptions match. berth stores the plugin's cursor after the answer and before
// the next event. So a crash of the worker or the daemon loses nothing, and repeats at most the
// event in flight, with the same `eventId`. Both SDKs answer once the handlers are done, also if
// one of them threw.
//
//	when                                 then
//	-----------------------------------  ---------------------------------------------------------------
//	the plugin is installed              its events start there
//	it is down or disabled               events wait for it
//	a worker starts                      it has no subscriptions, and makes them again, usually in its
//	                                     setup. Delivery waits up to 5 s for any that the last worker
//	                                     had
//	events.subscribe is revoked          the events until it is granted again are passed over. The grant
//	                                     restarts a worker that has no subscriptions
//	the worker answers with an error,    the event is sent again after 1 s. After 3 attempts it is
//	or not in 5 minutes                  undelivered
//	an event kills the worker each time  the restart budget runs out, and plugin show names the event.
//	                                     It waits for an upgrade, or for plugin skip ID, which makes it
//	                                     undelivered
//	the plugin is more than 1,000,000    those that the log has dropped are undelivered
//	events behind
//
// What is undelivered shows in the plugin's log, in `plugin records ID --kind undelivered`, and as
// the event `plugin.undelivered`.
//
// # Streams
//
// `streams.open`, `streams.emit` and `streams.close` feed a company's channel, which the plugin's
// pages follow. An emit opens a channel that is not open. berth closes a channel when its worker
// ends, or its company is disabled. Streams are in memory, and no reader can slow a worker. Read
// one with the method `plugin.stream`, or over HTTP as server-sent events:
//
//	GET /api/plugins/ID/bridge/stream/CHANNEL?companyId=COMPANY
//
// With no `companyId` it is the default company's. The stream starts now, or after `Last-Event-ID`.
//
//	event    means
//	-------  -------------------------------------------------------------
//	open     the worker opened the channel
//	message  data is what it emitted, as JSON
//	close    the channel is closed, and the response ends
//	missed   the reader fell behind what is kept, and may have lost events
//	error    the stream failed, and ends
//
// # State and entities
//
// `state.*` keeps a JSON value under a scope, a namespace and a key. `entities.upsert` replaces the
// entity that has the same type and `externalId`; with no `externalId` it adds one. `entities.list`
// gives the oldest first.
//
// What is in the scope `instance` is shared by all of the plugin's companies. Anything else belongs
// to the company of the call that stored it, and no other's call finds it, even with the same scope
// id. A call that has no company can use only `instance`.
//
// `secrets.resolve` takes such a reference, and never a plain name. It answers only if the saved
// config of the call's company has that reference, at `configPath` if the call gives one. berth
// keeps one version of a secret, so `version` can only be `latest`.
//
// # Records and spans
//
// `activity.log` also logs the event `activity.logged`. Metrics count from the daemon's start. In a
// tag's label, each character that is not an ASCII letter or digit becomes `_`.
//
// A span's trace and parent are those that berth gave the live invocation; with no such invocation
// it is dropped. Nothing free-form stays in it:
//
//	part                                 what is kept
//	-----------------------------------  ---------------------------------------------------------------
//	name                                 pack, transfer, ensureDirectory, checkSymlinkEscape, promote,
//	                                     extractTarball, postUploadCommand, session.open or
//	                                     session.close; any other becomes other
//	attributes, after                    the numbers pack.wall_ms, transfer.wall_ms and
//	paperclip.sandbox.startup.           transfer.guard.count; outcome (ok, skipped, failed);
//	                                     transfer.direction (inbound, outbound); provider, which becomes
//	                                     plugin unless it is one of the manifest's drivers
//	status                               the code
//	times                                both, if they are in order, at most an hour old and at most a
//	                                     minute ahead; otherwise the span is an instant
//
// berth adds `berth.invocation`, the method that it had called. Each plugin is a scope of the
// service `berth`. The parent span itself is not exported. A failed export is a line in the
// daemon's log, and is not retried.
//
// # Live links
//
// A plugin that declares `objectReferences` turns the URLs in an issue's title, description and
// comments into things with a status. `issue show` and the console list them, as does the method
// `issue.objects`.
//
//	capability                the worker is asked     when
//	------------------------  ----------------------  --------------------------------------------------
//	external.objects.detect   detectExternalObjects   for each text with URLs in its companies, also
//	                                                  those from before this version of it
//	external.objects.read     resolveExternalObject   for a new object, and whenever the next is not
//	                                                  available
//	external.objects.refresh  refreshExternalObjects  for known objects that are due, together
//
// It sees no query or fragment, and no URL that is in code or has a user's name. An object is due
// after the answer's `ttlSeconds`, or the provider's `defaultTtlSeconds`, or 5 minutes, while it is
// not terminal and an open issue mentions it. A delivery to one of the provider's
// `webhookEndpointKeys` makes those due at once. `berth issue refresh ISSUE` has all of an issue's
// detected and refreshed again.
//
// After a failure an object keeps its status, and its `liveness` is `auth_required` or
// `unreachable`. It is `stale` after `staleAfterSeconds`, by default twice its time to live.
// Events: `external_object.detected` and `external_object.updated`.
package pluginhost
