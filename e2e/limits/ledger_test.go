package limits

// The rows that have no probe here.

// inTypeScript has the rows whose probes are in TypeScript, by the file. They read the page too.
var inTypeScript = map[string][]string{
	"web/e2e/limits.test.ts": {
		"sessions in a section",
		"tiles in the grid",
		"suggested commands, and folders",
		"open forms in Needs you",
		"what waits for you in the sidebar",
		"cards in a column, and entries in a thread beside the pending ones",
		"rows in a tab of the company",
		"an agent's or a routine's runs",
		"a folder's entries at first",
		"a download",
		"a paste in the page",
		"a piped session's earlier output",
		"a session's events",
		"sessions of one Kernel at once, until their streams close",
	},
	"web/e2e/console-limits.test.ts": {
		"sessions with a live preview",
		"notifications at once",
		"a headless agent's conversation",
		"a session's processes",
		"unread messages in the Inbox at first",
		"an issue's runs, sub-issues, questions and approvals; entries in a menu",
	},
	"web/e2e/frame-limits.test.ts": {
		"a message from a frame",
		"a file that a view attaches to an issue",
		"calls and streams in progress, for each frame",
		"events that usePluginStream keeps",
		"a toast's text",
		"each round of close handlers",
		"a toast",
	},
	"web/e2e/terminal-limits.test.ts": {
		"output that waits for the page to parse it",
	},
	"web/sdk/test/limits.test.ts": {
		"a session's stored results of keyed calls",
		"keyed handlers in progress",
		"a Client's stream window",
		"a Client's wait for a handshake, or for a check of its connection",
	},
}

// elsewhere has the rows that other tests try: on a simulated clock, in a browser, or with parts that only their own package can reach.
var elsewhere = map[string]otherTest{
	"a viewer's backlog": {"e2e/attach_viewers_test.go", "TestStalledViewer", "flood = 12 << 20"},

	"messages that one mail.chains looks through":    {"internal/mail/overview_test.go", "TestALongChainBoundsAPagesWorkAndHidesNoOther", "api.MaxChainScan/len(crowd) + 1"},
	"the messages that a chain's summary counts":     {"internal/mail/overview_test.go", "TestALongChainBoundsAPagesWorkAndHidesNoOther", "got.Messages != api.MaxChainDigest"},
	"a handover without evidence or acknowledgement": {"internal/mail/mail_test.go", "TestAStuckRecipientStarvesNobody", "pass(5 * time.Minute)"},
	"a complete message's content":                   {"internal/mail/mail_test.go", "TestRetentionBlanksContentAndThenRemovesWholeChains", "pass(29 * day)"},
	"a chain whose messages are all complete":        {"internal/mail/mail_test.go", "TestRetentionBlanksContentAndThenRemovesWholeChains", "pass(88 * day)"},

	"ephemeral sandboxes, and so Kernels":                  {"e2e/sandbox_ephemeral_test.go", "TestEphemeralSandboxesAreLimited", "range api.MaxEphemeral - 1"},
	"a template's layers, of which each snapshot adds one": {"e2e/sandbox_copies_test.go", "TestSandboxTemplatesOfTemplatesStayShallow", "range 17"},
	"refusals recorded":                                    {"internal/proxy/proxy_test.go", "TestJournal", "news(perWindow - 1)"},

	"a sign-in link, which works once": {"internal/access/access_test.go", "TestLinksAndCookiesExpire", "api.LinkLifetime - time.Second"},
	"a cookie":                         {"internal/access/access_test.go", "TestLinksAndCookiesExpire", "time.Sleep(api.CookieLifetime)"},

	"runs in a row that were each queued by the one before": {"internal/board/runs_test.go", "TestWorkLeftBehindABlockerCountsAsAWakeUp", "count != api.MaxRunHops+1"},
	"missed times that a routine makes up for":              {"internal/board/routines_test.go", "TestRoutineCatchesUpOnce", "2+api.MaxRoutineCatchUp"},
	"a company's audit": {"internal/board/audit_test.go", "TestDenialsPushOutOnlyDenials", "range api.MaxAudit + 2"},

	"a worker's calls, responses or files of over 256 KiB that are served at once": {"internal/pluginhost/events_test.go", "TestLargeCallsTakeTurns", "maxLargeCalls+2"},
	"a check against a plugin's schema, counted as if every branch were tried":     {"internal/conform/conform_test.go", "TestEffortIsBounded", "too many steps"},

	"restarts with no run of 10 minutes between them": {"internal/pluginhost/core_test.go", "TestACrashLoopSpendsItsBudgetThoughEachStartSucceeds", "after 10 restarts"},
	"the answer to initialize":                        {"internal/pluginhost/core_test.go", "TestASilentStartIsRetried", "within 30s"},
	"one plugin's webhooks":                           {"internal/pluginhost/calls_test.go", "TestWebhooksAreLimited", "range webhookBurst"},
	"the deliveries kept of a plugin":                 {"internal/pluginhost/calls_test.go", "TestWebhooksAreLimited", "len(kept), api.MaxPluginDeliveries"},
	"a plugin's events.emit and activity.log":         {"internal/pluginhost/events_test.go", "TestAFloodOfEventsIsPaced", "10*time.Second"},
	"what is kept of all a plugin's channels":         {"internal/pluginhost/events_test.go", "TestASlowReaderOfAStreamLearnsWhatItMissed", "len(slow.Events) != 3"},
	"a plugin's state and entities":                   {"internal/pluginhost/events_test.go", "TestStorageHasAQuota", "storageQuota-1500"},
	"secrets.resolve":                                 {"internal/pluginhost/events_test.go", "TestSecretsAreRationedByTheMinuteAndCompany", "allowed != 30"},
	"a plugin's records of each kind":                 {"internal/pluginhost/events_test.go", "TestOnlyTheNewestRecordsAreKept", "api.MaxPluginRecords + 5"},
	"a span's times":                                  {"internal/pluginhost/events_test.go", "TestASpanKeepsOnlyLikelyTimes", "-2 * time.Hour"},

	"sessions that are listed of a host": {"internal/fleet/fleet_test.go", "TestAReportIsVetted", "len(got) != api.MaxNodeSessions"},
	"a node's directory":                 {"internal/natslink/announce_test.go", "TestDirectoryFitsAndKeepsTheLiveSessions", "len(text) > maxValue"},
	"unread bytes of such a connection":  {"internal/natslink/pipe_test.go", "TestPipeHoldsAWriterBackAndBreaksOnlyOnSilence", "carried.Load() != window"},
	"the silence of a link":              {"e2e/ssh_test.go", "TestSSHSilentLinkIsGivenUp", "cable.Freeze()"},
	"a packet of mail":                   {"internal/mail/nodes_test.go", "TestNodesReportWhatBecomesOfARequest", "w.gets(b, huge, huge)"},

	"the share of mail's queue and store that nodes can fill": {"internal/mail/nodes_test.go", "TestNodesReportWhatBecomesOfARequest", `strings.Repeat("x", 95)`},

	"an install's wait for an answer":           {"internal/pluginhost/install_test.go", "TestAnOfferWaitsAnHour", "time.Hour + 1: false"},
	"opening a channel":                         {"internal/pluginhost/drivers_test.go", "TestAChannelHasThirtySecondsToOpen", "30*time.Second + 1: false"},
	"a sync or a capture":                       {"internal/pluginhost/environment_test.go", "TestASyncAndACaptureHaveHalfAnHour", "30 * time.Minute"},
	"output that waits for the host to read it": {"internal/provider/stall_test.go", "TestOutputWaitsAnHourForTheHost", "time.Hour + 1: false"},

	"the items in it":                         {"internal/courier/courier_test.go", "TestAPacketHasOnlySoManyItems", "limit = 512"},
	"items that a node leaves unacknowledged": {"internal/courier/courier_test.go", "TestANodeThatAcknowledgesNothingIsNotHeard", "1_000_000: 0"},

	"changes in a sandbox's diff or apply":              {"internal/layer/compare_test.go", "TestADiffHoldsOnlySoMuch", "1_000_000, 128 << 20"},
	"refusals kept while the daemon is down":            {"internal/proxy/journal_test.go", "TestAnUnreadJournalDropsItsOldest", "limit = 4 << 20"},
	"what berth's processes inside write to daemon.log": {"internal/warden/inside_linux_test.go", "TestComplaintsFromInsideAreBounded", "limit = 64 << 10"},
	"a bridge's reports that wait for the daemon":       {"internal/bridge/daemon_test.go", "TestReportsBeyondTheBacklogLoseOnlyTheirHistory", "limit = 4096"},
	"input on its way when its viewer leaves":           {"internal/session/attach_test.go", "TestInputOutlastsItsViewerByASecond", "time.Second + 1: false"},

	"conversations, messages or inbox rows at first":     {"web/e2e/mail.test.ts", "long lists come a page at a time", "toBe(50)"},
	"a file's text on the screen":                        {"web/e2e/sandboxes.test.ts", "files are browsed as text, and downloaded", "toHaveLength(256 << 10)"},
	"a diff in the page":                                 {"web/e2e/session.test.ts", "a huge diff is cut, and still lists every file", "over 4 MiB"},
	"each storage, for each plugin and company":          {"web/e2e/plugin-pages.test.ts", "each company has its own data, streams and storage", "a plugin may store"},
	"messages that wait behind a notification's handler": {"web/sdk/test/session.test.ts", "a backlog without end closes the connection", "sent < 20"},

	"output that a held program gets ahead, for each of stdout and stderr": {"web/e2e/kernel-streams.test.ts", "a promise holds $name back", "toBeLessThanOrEqual(128 << 10)"},
}

// untried has the rows that nothing tries, by the reason.
var untried = map[string][]string{
	"berth tells it to the provider, whose clock ends it after 30 minutes or more": {
		"a command that runs by execute",
		"a set-up, and a login",
	},
	"a run at the limit copies 16 GiB, or a million files, several times over": {
		"a workspace, of which the home holds three copies during a run",
	},
}
