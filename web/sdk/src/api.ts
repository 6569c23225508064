// `make docs` writes this file from package api. Do not edit it.

/** Each method as a function. O is the type of a call's options. */
export interface Methods<O = never> {
  agent: {
    /** Queues text to be submitted as the user, exactly once, as soon as the agent can take it. */
    prompt(params: PromptParams, options?: O): Promise<Prompt>;
    /** Waits until an agent is idle with no prompt left to answer, or until one prompt's turn is over, or until it is blocked. */
    wait(params: AgentWaitParams, options?: O): Promise<Turn>;
    /** Answers a headless or ACP agent's permission request. */
    answer(params: AnswerParams, options?: O): Promise<Empty>;
    /** Returns a page of a session's conversation: from its transcript, or else from its screen and scrollback. */
    history(params: HistoryParams, options?: O): Promise<History>;
    /** For a bridge: waits for prompts, mail or an answer to pass to the caller's agent. A retry with the same operation id gets the same work; a new fetch takes back earlier work that no report has named. */
    fetch(params: FetchParams, options?: O): Promise<Work>;
    /** For a bridge: tells of the caller's agent. Reports apply in order, and repeating one is safe. */
    report(params: Report, options?: O): Promise<Empty>;
    /** For a hook: tells of a step of the caller's agent, and returns mail to show it. A retry with the same operation id gets the same mail. */
    hook(params: HookParams, options?: O): Promise<HookResult>;
    /** For a hook: tells that it has passed its mail to the agent. */
    hookDone(params: HookDoneParams, options?: O): Promise<Empty>;
    /** Adds a named way to launch a session, to which issues can be assigned. */
    add(params: AgentParams, options?: O): Promise<Agent>;
    /** Lists a company's agents, oldest first. */
    list(params: AgentListParams, options?: O): Promise<Agent[]>;
    /** Returns an agent. */
    show(params: RowRef, options?: O): Promise<Agent>;
    /** Changes an agent, for its later runs. */
    edit(params: EditParams, options?: O): Promise<Agent>;
    /** Terminates an agent, cancels its queued runs and frees its name. Its history stays. */
    remove(params: RowChange, options?: O): Promise<Agent>;
    /** Keeps an agent's runs from starting. They wait in the queue. */
    pause(params: RowChange, options?: O): Promise<Agent>;
    /** Lets an agent's runs start again. */
    resume(params: RowChange, options?: O): Promise<Agent>;
    /** Queues a run of an agent at a prompt, in a new session. A paused agent is refused. */
    invoke(params: InvokeParams, options?: O): Promise<Run>;
  };
  approval: {
    /** Asks for a person's approval. */
    add(params: ApprovalParams, options?: O): Promise<Approval>;
    /** Lists a company's approvals, newest first. */
    list(params: ApprovalListParams, options?: O): Promise<Approval[]>;
    /** Returns an approval. */
    show(params: RowRef, options?: O): Promise<Approval>;
    /** Approves or rejects, which only a person can, and wakes the requester's issues. */
    decide(params: DecideParams, options?: O): Promise<Decided>;
    /** Withdraws a request for approval, and wakes nobody. An agent can withdraw only its own. */
    cancel(params: RowChange, options?: O): Promise<Decided>;
  };
  document: {
    /** Stores a new revision of an issue's document, which is added if its key is new. */
    put(params: DocumentParams, options?: O): Promise<Document>;
    /** Lists an issue's documents, in order of key. */
    list(params: ThreadParams, options?: O): Promise<DocumentSummary[]>;
    /** Returns a document, with the title and body of its latest revision or of an earlier one. */
    show(params: DocumentRef, options?: O): Promise<Document>;
    /** Lists a document's revisions without their bodies, newest first. */
    revisions(params: DocumentRef, options?: O): Promise<DocumentRevision[]>;
    /** Deletes a document and its revisions. */
    remove(params: DocumentRemoveParams, options?: O): Promise<DocumentSummary>;
  };
  attachment: {
    /** Attaches a file to an issue. */
    add(params: AttachmentParams, options?: O): Promise<IssueAttachment>;
    /** Lists an issue's attachments, oldest first. */
    list(params: ThreadParams, options?: O): Promise<IssueAttachment[]>;
    /** Returns an attachment's bytes. They and their content type are untrusted: save them, and never show them as markup. */
    read(params: AttachmentRef, options?: O): Promise<AttachmentContent>;
    /** Deletes an attachment. */
    remove(params: RowChange, options?: O): Promise<IssueAttachment>;
  };
  goal: {
    /** Adds a goal. */
    add(params: GoalParams, options?: O): Promise<Goal>;
    /** Lists a company's goals, oldest first. */
    list(params: GoalListParams, options?: O): Promise<Goal[]>;
    /** Returns a goal. */
    show(params: RowRef, options?: O): Promise<Goal>;
    /** Changes a goal. */
    edit(params: EditParams, options?: O): Promise<Goal>;
    /** Deletes a goal that nothing refers to. */
    remove(params: RowChange, options?: O): Promise<Goal>;
  };
  issue: {
    /** Asks a person one question, as an ask_user_questions interaction that takes any text as its answer. */
    ask(params: AskParams, options?: O): Promise<Interaction>;
    /** Adds an issue. One that has an assignee is todo by default, which queues a run. */
    add(params: IssueParams, options?: O): Promise<Issue>;
    /** Lists a company's issues, newest first. */
    list(params: IssueListParams, options?: O): Promise<Issue[]>;
    /** Returns an issue. */
    show(params: RowRef, options?: O): Promise<Issue>;
    /** Changes an issue. Assigning or reopening it queues a run, and finishing it queues those of the issues that it was the last to block. */
    edit(params: EditParams, options?: O): Promise<Issue>;
    /** Queues a run of each issue's assignee, or joins the one that is queued. */
    wake(params: WakeParams, options?: O): Promise<Wakeup[]>;
    /** Returns the issues that block one, and those that it blocks. */
    relations(params: RowRef, options?: O): Promise<Relations>;
    /** Adds and removes blockers of an issue. A cycle is refused. */
    block(params: BlockParams, options?: O): Promise<Relations>;
    /** Comments on an issue. A comment of a person or of another agent queues a run of its assignee. */
    comment(params: CommentParams, options?: O): Promise<Comment>;
    /** Lists an issue's comments, oldest first. */
    comments(params: ThreadParams, options?: O): Promise<Comment[]>;
    /** Lists the things in other services that plugins recognise in an issue's title, description and comments. */
    objects(params: RowRef, options?: O): Promise<ExternalObject[]>;
    /** Has plugins look at an issue's URLs again. It does not wait: external_object.updated tells of each change. */
    refresh(params: RowChange, options?: O): Promise<Empty>;
    /** Returns an issue with the newest 25 of its comments, interactions and approvals, and what else belongs to it. */
    overview(params: RowRef, options?: O): Promise<Overview>;
    /** Returns an issue and its descendants, each before its children. More than 1,000 are refused. */
    subtree(params: SubtreeParams, options?: O): Promise<Subtree>;
    /** Returns the runs, costs, approvals and blockers of an issue or its subtree, and what keeps its agents from running. */
    orchestration(params: OrchestrationParams, options?: O): Promise<Orchestration>;
    /** Fails with conflict unless a running run owns an issue. One that has no issue takes a free one that is assigned to its agent. */
    checkout(params: CheckoutParams, options?: O): Promise<Checkout>;
  };
  interaction: {
    /** Asks something of a person on an open issue. */
    add(params: InteractionParams, options?: O): Promise<Interaction>;
    /** Lists interactions, oldest first. */
    list(params: InteractionListParams, options?: O): Promise<Interaction[]>;
    /** Returns an interaction. */
    show(params: RowRef, options?: O): Promise<Interaction>;
    /** Answers an interaction, which only a person can, and wakes the issue's assignee if its policy says so. */
    respond(params: RespondParams, options?: O): Promise<Responded>;
    /** Withdraws an interaction, and wakes nobody. An agent can withdraw only its own. */
    cancel(params: RowChange, options?: O): Promise<Responded>;
  };
  label: {
    /** Adds a label. */
    add(params: LabelParams, options?: O): Promise<Label>;
    /** Lists a company's labels, in order of name. */
    list(params: PageParams, options?: O): Promise<Label[]>;
    /** Returns a label. */
    show(params: RowRef, options?: O): Promise<Label>;
    /** Renames or recolours a label. */
    edit(params: EditParams, options?: O): Promise<Label>;
    /** Deletes a label that no issue has. */
    remove(params: RowChange, options?: O): Promise<Label>;
  };
  managed: {
    /** Lists what a plugin declares, and the company's row for each. */
    list(params: ManagedListParams, options?: O): Promise<Managed[]>;
    /** Returns the row for one of a plugin's declarations, if there is one. */
    get(params: ManagedRef, options?: O): Promise<Managed>;
    /** Adds the row for one of a plugin's declarations, unless there is one. Only the owner and that plugin may, as with managed.reset. */
    reconcile(params: ManagedParams, options?: O): Promise<Managed>;
    /** Gives that row the manifest's values again. It changes no command, sandbox, secret or folder. */
    reset(params: ManagedParams, options?: O): Promise<Managed>;
    /** Says which local agent stands for a plugin's: whose command, sandbox and secrets its runs have. */
    bind(params: ManagedBindParams, options?: O): Promise<Managed>;
  };
  member: {
    /** Says who the caller is in a company, and which methods it may call. */
    me(params: In, options?: O): Promise<Standing>;
    /** Adds a person, who can sign in with an invite that names them. */
    add(params: MemberParams, options?: O): Promise<Member>;
    /** Lists all of a company's members: the home's owner, and then the others, oldest first. */
    list(params: MemberListParams, options?: O): Promise<Member[]>;
    /** Returns a member, by its id, name or principalId. */
    show(params: RowRef, options?: O): Promise<Member>;
    /** Changes a member's name, membershipRole or status. A new role or status closes its connections. */
    edit(params: EditParams, options?: O): Promise<Member>;
    /** Archives a member for good, and frees its name. What it has written stays. */
    remove(params: RowChange, options?: O): Promise<Member>;
  };
  invite: {
    /** Makes a link that lets one person or outside agent join. It has no operation id, because its result must not be stored. */
    add(params: InviteParams, options?: O): Promise<NewInvite>;
    /** Lists a company's invites, newest first. */
    list(params: InviteListParams, options?: O): Promise<Invite[]>;
    /** Revokes an invite that has not been accepted. */
    remove(params: RowChange, options?: O): Promise<Invite>;
  };
  board: {
    /** Lists the interactions and approvals that wait for a person, oldest first: up to 1,000 of each for a company. */
    pending(params: PendingParams, options?: O): Promise<Pending[]>;
  };
  grant: {
    /** Lists a company's grants, or one principal's, oldest first. */
    list(params: GrantListParams, options?: O): Promise<Grant[]>;
    /** Replaces all the grants of a member or an agent. */
    set(params: GrantSetParams, options?: O): Promise<Grant[]>;
  };
  policy: {
    /** Counts a company's members and grants. */
    summary(params: In, options?: O): Promise<AccessSummary>;
    /** Lists the policies that are set in a company, oldest first. */
    list(params: PageParams, options?: O): Promise<Policy[]>;
    /** Returns the policy of a company, an agent, a project or an issue. Where none is set, its policy field is null. */
    show(params: PolicyRef, options?: O): Promise<Policy>;
    /** Replaces a policy. null removes it. */
    set(params: PolicyParams, options?: O): Promise<Policy>;
    /** Says whether an assignment would be allowed, and why. It changes and records nothing. */
    preview(params: PreviewAssignmentParams, options?: O): Promise<Decision>;
  };
  audit: {
    /** Searches a company's decisions on access, newest first. */
    list(params: AuditListParams, options?: O): Promise<AuditEntry[]>;
  };
  routine: {
    /** Adds a routine, which opens an issue on a schedule or when it is run. */
    add(params: RoutineParams, options?: O): Promise<Routine>;
    /** Lists a company's routines, oldest first. */
    list(params: RoutineListParams, options?: O): Promise<Routine[]>;
    /** Returns a routine. */
    show(params: RowRef, options?: O): Promise<Routine>;
    /** Changes a routine. A new schedule counts from now. */
    edit(params: EditParams, options?: O): Promise<Routine>;
    /** Deletes a routine and the record of its runs. Its issues stay. */
    remove(params: RowChange, options?: O): Promise<Routine>;
    /** Runs a routine now, even a paused one, under its concurrency policy. */
    run(params: RoutineFireParams, options?: O): Promise<RoutineRun>;
    /** Lists routines' runs, newest first. */
    runs(params: RoutineRunsParams, options?: O): Promise<RoutineRun[]>;
  };
  run: {
    /** Lists a company's runs, newest first. */
    list(params: RunListParams, options?: O): Promise<Run[]>;
    /** Returns a run. */
    show(params: RowRef, options?: O): Promise<Run>;
    /** Cancels a run. One that is running keeps that status, and its issue, until its session has stopped. */
    cancel(params: RowChange, options?: O): Promise<Run>;
    /** Returns what a run has said from an offset on: an agent's messages, or any other program's stdout. */
    output(params: RunOutputParams, options?: O): Promise<RunText>;
  };
  workspace: {
    /** Lists the places in which a company's runs have worked, newest first. */
    list(params: WorkspaceListParams, options?: O): Promise<ExecutionWorkspace[]>;
    /** Returns an execution workspace. */
    show(params: RowRef, options?: O): Promise<ExecutionWorkspace>;
  };
  conversation: {
    /** Opens a conversation with an agent. Its session starts with its first message. */
    add(params: ConversationParams, options?: O): Promise<Conversation>;
    /** Lists a company's conversations, oldest first. A plugin reaches only its own. */
    list(params: ConversationListParams, options?: O): Promise<Conversation[]>;
    /** Returns a conversation. */
    show(params: RowRef, options?: O): Promise<Conversation>;
    /** Queues a message as a run. A conversation's runs go one at a time, in order, in one session. */
    send(params: InvokeParams, options?: O): Promise<Run>;
    /** Closes a conversation, and cancels its runs. */
    close(params: RowChange, options?: O): Promise<Conversation>;
  };
  skill: {
    /** Adds a skill. */
    add(params: SkillParams, options?: O): Promise<Skill>;
    /** Lists a company's skills, oldest first. */
    list(params: PageParams, options?: O): Promise<Skill[]>;
    /** Returns a skill. */
    show(params: RowRef, options?: O): Promise<Skill>;
    /** Changes a skill, for later runs. */
    edit(params: EditParams, options?: O): Promise<Skill>;
    /** Deletes a skill that no agent has. */
    remove(params: RowChange, options?: O): Promise<Skill>;
  };
  company: {
    /** Adds a company. No plugin is enabled for it yet. */
    add(params: CompanyAddParams, options?: O): Promise<Company>;
    /** Lists the companies, oldest first. The first is the default one, which always exists. */
    list(params: Empty, options?: O): Promise<Company[]>;
    /** Returns a company: the one that id names, or else the caller's. */
    show(params: RowRef, options?: O): Promise<Company>;
    /** Changes a company's name, description or status. No run starts in one that is paused or archived. */
    edit(params: EditParams, options?: O): Promise<Company>;
  };
  daemon: {
    /** Describes the daemon. */
    status(params: Empty, options?: O): Promise<Daemon>;
    /** Makes the daemon exit. Sessions keep running. */
    stop(params: Empty, options?: O): Promise<Empty>;
  };
  environment: {
    /** Names a plugin's driver with a config, once the plugin has accepted that. */
    add(params: EnvironmentAddParams, options?: O): Promise<Environment>;
    /** Lists the environments in order of name, with their leases. */
    list(params: Empty, options?: O): Promise<Environment[]>;
    /** Asks an environment's provider whether it works. */
    probe(params: EnvironmentRef, options?: O): Promise<EnvironmentHealth>;
    /** Deletes an environment, with the leases and templates that berth keeps for it. */
    remove(params: EnvironmentRemoveParams, options?: O): Promise<Environment>;
    /** Starts or finds a sandbox for a person to prepare, or captures it as the environment's template, or cancels it. */
    setup(params: EnvironmentSetupParams, options?: O): Promise<EnvironmentSetup>;
    /** Runs an agent's login on a terminal in a lease of its own, over streams. */
    login(params: EnvironmentLoginParams, options?: O): Promise<EnvironmentExit>;
    /** Returns an authenticated WebSocket address for a port in a running session's lease. */
    ingress(params: EnvironmentIngressParams, options?: O): Promise<EnvironmentEndpoint>;
    /** For a session's relay: runs the session's command in its environment, once, over streams. */
    run(params: EnvironmentStreams, options?: O): Promise<EnvironmentExit>;
    /** For a session's relay: passes a signal on to that command. */
    signal(params: EnvironmentSignalParams, options?: O): Promise<Empty>;
    /** For a session's relay: waits until its files are back and its lease is released, or fails with what is left undone. */
    await(params: Empty, options?: O): Promise<Empty>;
  };
  events: {
    /** Returns the events after a cursor, oldest first; 0 is the log's start. With wait, it returns once there is one. The returned cursor moves past events that the filter skips. */
    list(params: EventsParams, options?: O): Promise<EventPage>;
    /** Returns the newest events that pass a filter, oldest first, and the cursor of the log's end. With no limit it returns only that cursor. */
    recent(params: RecentParams, options?: O): Promise<EventPage>;
  };
  node: {
    /** Lists the other machines, and if asked their last known sessions. It never waits for one that is away. */
    list(params: NodeListParams, options?: O): Promise<Nodes>;
  };
  host: {
    /** Makes a machine that ssh reaches a node. One that cannot be reached now is added as offline. */
    add(params: HostParams, options?: O): Promise<Node>;
    /** Forgets a host. Its sessions keep running. */
    remove(params: HostTarget, options?: O): Promise<Node>;
  };
  fleet: {
    /** Makes this machine a node of the fleet on a NATS server. Joining again under the same name changes the settings. */
    join(params: JoinParams, options?: O): Promise<Membership>;
    /** Leaves the fleet and forgets its nodes. The name is freed if NATS can be reached. */
    leave(params: LeaveParams, options?: O): Promise<Membership>;
    /** Tells which fleet this machine has joined, and whether it reaches it. */
    status(params: Empty, options?: O): Promise<Membership>;
  };
  mail: {
    /** Sends one message to each target, all or none, in one chain. */
    send(params: SendParams, options?: O): Promise<Sent>;
    /** Answers a request that the caller received. */
    reply(params: ReplyParams, options?: O): Promise<Sent>;
    /** Returns the caller's unread messages, oldest first. They are unread until mail.ack. */
    inbox(params: InboxParams, options?: O): Promise<Inbox>;
    /** Marks messages from mail.inbox as received. Repeating it is safe. */
    ack(params: MailAckParams, options?: O): Promise<Empty>;
    /** Waits until a request of the caller's has a reply, or has been given up on. A reply is unread until mail.ack. */
    await(params: MessageRef, options?: O): Promise<Outcome>;
    /** Returns one message, whole. */
    show(params: MessageRef, options?: O): Promise<Letter>;
    /** Lists messages, newest first: the caller's own, or for the owner all. */
    list(params: MailListParams, options?: O): Promise<MessagePage>;
    /** Pauses, resumes or closes a chain, or cancels, rechecks or resolves a message. */
    control(params: ControlParams, options?: O): Promise<Controlled>;
    /** Returns the settings, and how full the store is. */
    settings(params: Empty, options?: O): Promise<MailSettings>;
    /** Changes settings, the global pause among them. */
    configure(params: ConfigureParams, options?: O): Promise<MailSettings>;
    /** Lists the sessions that can be written to, or the workspaces. */
    directory(params: DirectoryParams, options?: O): Promise<Directory>;
    /** Starts the caller's own command in a workspace, and sends it a task as a request. A retry continues the same session. */
    create(params: CreateParams, options?: O): Promise<Created>;
    /** Takes a packet of mail from a daemon that has this one as its host, and returns once that is committed. */
    carry(params: CarryParams, options?: O): Promise<Empty>;
    /** Waits for the next packet of mail for a daemon that has this one as its host. */
    collect(params: Guest, options?: O): Promise<Collected>;
    /** Lists chains, the one with the newest message first. A page may be short and still have a nextCursor. */
    chains(params: ChainsParams, options?: O): Promise<ChainPage>;
    /** Counts the owner's unread messages, and shows the newest of them. They stay unread. */
    unread(params: UnreadParams, options?: O): Promise<Unread>;
  };
  session: {
    /** Opens a stream of output bytes. It fails with output_dropped or output_gap where bytes are missing. Needs a handshake. */
    logs(params: LogsParams, options?: O): Promise<Output>;
    /** Returns the next output bytes in the reply. With follow, it waits for some; none means the end. */
    read(params: LogsParams, options?: O): Promise<Chunk>;
    /** Returns where a session's logs start and end, their gaps, and where the last input and acknowledgement stand. */
    offsets(params: Target, options?: O): Promise<Offsets>;
    /** Acknowledges a lossless session's output up to an offset. It never moves back, so repeating it is safe. */
    ack(params: AckParams, options?: O): Promise<Empty>;
    /** Waits for output that matches a regular expression once escape sequences are taken out. */
    expect(params: ExpectParams, options?: O): Promise<Match>;
    /** Returns the last non-blank lines of each session as plain text, leaving out sessions that do not exist. With wait, it returns only those whose offset differs from seen, once there is one, and at most four times a second. */
    previews(params: PreviewsParams, options?: O): Promise<Preview[]>;
    /** Starts a session. With no command it runs the user's shell. */
    run(params: RunParams, options?: O): Promise<Session>;
    /** Runs a session's command again, stopping it first if need be. Id, name and folder stay, and offsets go on. */
    restart(params: RestartParams, options?: O): Promise<Session>;
    /** Lists running and unknown sessions, or all, oldest first. */
    list(params: ListParams, options?: O): Promise<Session[]>;
    /** Describes one session. */
    show(params: Target, options?: O): Promise<Session>;
    /** Lists a session's live processes, parents first. */
    processes(params: Target, options?: O): Promise<Process[]>;
    /** Waits until a session has ended or is lost, and returns it as it was then. */
    wait(params: WaitParams, options?: O): Promise<Session>;
    /** Sends a signal to a session's program, or to its process group. */
    signal(params: SignalParams, options?: O): Promise<Empty>;
    /** Signals a session's whole tree, kills what outlasts the grace, and returns when all of it is gone. */
    stop(params: StopParams, options?: O): Promise<Session>;
    /** Deletes a session and its output. One that is running, or has unmerged work, needs force. */
    remove(params: RemoveParams, options?: O): Promise<Session>;
    /** Removes every ended session that has no unmerged work, and returns them. */
    prune(params: Op, options?: O): Promise<Session[]>;
    /** Sends text or bytes as one piece: a paste, where the program has bracketed paste on. */
    type(params: TypeParams, options?: O): Promise<Empty>;
    /** Presses named keys, encoded for the program's modes. */
    keys(params: KeysParams, options?: O): Promise<Empty>;
    /** Sets the size of a session's terminal. */
    resize(params: ResizeParams, options?: O): Promise<Empty>;
    /** Returns the screen as text, also after the session ended. */
    screen(params: ScreenParams, options?: O): Promise<Screen>;
    /** Opens a viewer: a repaint and then live output for a terminal, or both logs for a piped session. Needs a handshake. */
    attach(params: AttachParams, options?: O): Promise<Attachment>;
    /** Tells a session that a viewer's terminal has changed. */
    view(params: ViewParams, options?: O): Promise<Empty>;
    /** Ends a terminal viewer's stream, with the bytes that leave its terminal clean. */
    detach(params: DetachParams, options?: O): Promise<Empty>;
    /** Returns a session with the socket of its holder, which serves session.attach, view, detach and ack without the daemon. */
    locate(params: Target, options?: O): Promise<Location>;
  };
  plugin: {
    /** Lists the plugins in order of id. */
    list(params: Empty, options?: O): Promise<Plugin[]>;
    /** Returns one plugin. */
    show(params: PluginRef, options?: O): Promise<Plugin>;
    /** Enables a plugin, and with company, adds that to its companies. It returns once the worker is ready or has failed. */
    enable(params: PluginSwitchParams, options?: O): Promise<Plugin>;
    /** Stops a plugin, or with company, takes only that from its companies. Its data and config stay. */
    disable(params: PluginSwitchParams, options?: O): Promise<Plugin>;
    /** Starts a plugin's worker afresh, with a new budget of restarts. It returns once that is ready or has failed. */
    restart(params: PluginChangeParams, options?: O): Promise<Plugin>;
    /** Gives up the event that a plugin's last worker ended under without answering, and restarts the worker. */
    skip(params: PluginChangeParams, options?: O): Promise<Plugin>;
    /** Sets whether a plugin runs with no sandbox, and restarts its worker if that is a change. */
    trust(params: PluginTrustParams, options?: O): Promise<Plugin>;
    /** Stops a plugin, and deletes its package, config and data. */
    remove(params: PluginRemoveParams, options?: O): Promise<Plugin>;
    /** Grants a capability that the plugin's manifest asks for. */
    grant(params: PluginCapabilityParams, options?: O): Promise<Plugin>;
    /** Takes a capability away. Calls in flight that need it fail. */
    revoke(params: PluginCapabilityParams, options?: O): Promise<Plugin>;
    /** Returns a plugin's config for a company, by default the default one. */
    config(params: PluginCompanyRef, options?: O): Promise<PluginConfig>;
    /** Checks a company's config against the manifest's schema and with the worker, saves it, and tells the worker. */
    configure(params: PluginConfigureParams, options?: O): Promise<PluginConfig>;
    /** Returns the newest lines of a plugin's log that follow a cursor, oldest first. With wait, it returns once there is one. */
    logs(params: PluginLogsParams, options?: O): Promise<PluginLogPage>;
    /** Asks a plugin's worker how it is. */
    health(params: PluginRef, options?: O): Promise<PluginHealth>;
    /** Returns what one of a plugin's data handlers gives. */
    data(params: PluginDataParams, options?: O): Promise<unknown>;
    /** Performs one of a plugin's actions as the caller, and returns its result. */
    action(params: PluginCallParams, options?: O): Promise<unknown>;
    /** Lists the plugins' tools that the caller can use. With seen, it returns once the list has another version. */
    tools(params: PluginToolsParams, options?: O): Promise<PluginToolList>;
    /** Checks arguments against the schema of a plugin's tool, and runs it as the caller. A tool's own failure is the result's error. */
    tool(params: PluginToolParams, options?: O): Promise<PluginToolResult>;
    /** Lists a plugin's jobs, each with its newest runs. */
    jobs(params: PluginHistoryParams, options?: O): Promise<PluginJob[]>;
    /** Starts a job unless it is running, and returns the run; with wait, once that has ended. The run outlasts the call. */
    runJob(params: PluginRunJobParams, options?: O): Promise<PluginJobRun>;
    /** Hands a request to one of a plugin's webhook endpoints, and returns the record of that. */
    webhook(params: PluginWebhookParams, options?: O): Promise<PluginDelivery>;
    /** Lists the newest deliveries to a plugin's webhooks, newest first. */
    deliveries(params: PluginHistoryParams, options?: O): Promise<PluginDelivery[]>;
    /** Makes a request to one of a plugin's API routes as the caller. */
    request(params: PluginRequestParams, options?: O): Promise<PluginResponse>;
    /** Lets a plugin connect to more hosts, at once. The rules are those of sandbox.allow. */
    allow(params: PluginRulesParams, options?: O): Promise<Plugin>;
    /** Takes rules from a plugin, and closes the connections that needed them. */
    deny(params: PluginRulesParams, options?: O): Promise<Plugin>;
    /** Grants a folder of the host for one of the manifest's localFolders and one company, or with no path takes it back. A sandboxed worker starts again. */
    folder(params: PluginFolderParams, options?: O): Promise<Plugin>;
    /** Fetches and validates a package, and keeps that copy for plugin.install until the connection closes, or for an hour. */
    inspect(params: PluginInspectParams, options?: O): Promise<PluginOffer>;
    /** Installs a package with all that it asks for, and returns once its worker is ready or has failed. It replaces a plugin of the same id, unless the new worker fails. */
    install(params: PluginInstallParams, options?: O): Promise<Plugin>;
    /** Lists the granted slots and launchers of the plugins that are ready, or about to be, in order of id. */
    pages(params: Empty, options?: O): Promise<PluginUI[]>;
    /** Returns a file of the UI folder that a token of plugin.pages opens. */
    readPage(params: PluginReadPageParams, options?: O): Promise<PluginPageFile>;
    /** Returns what a plugin sent on a company's channel after a cursor, oldest first. With wait, it returns once there is something. With no cursor it returns at once, with the cursor to follow from. */
    stream(params: PluginStreamParams, options?: O): Promise<PluginStreamPage>;
    /** Returns the newest activity, metrics, telemetry, spans and undelivered events that are kept for a plugin, oldest first. */
    records(params: PluginRecordsParams, options?: O): Promise<PluginRecord[]>;
    /** Sums up the metrics that plugins have written since the daemon started. */
    metrics(params: Empty, options?: O): Promise<PluginSeries[]>;
  };
  sandbox: {
    /** Lets a sandbox's sessions use more of the plugins' tools, or fewer. */
    grantTools(params: SandboxToolsParams, options?: O): Promise<Sandbox>;
    /** Makes a sandbox, and starts it. */
    create(params: SandboxCreateParams, options?: O): Promise<Sandbox>;
    /** Lists the sandboxes, oldest first. */
    list(params: Empty, options?: O): Promise<Sandbox[]>;
    /** Describes a sandbox, and all that it was given. */
    show(params: SandboxTarget, options?: O): Promise<Sandbox>;
    /** Ends a sandbox's sessions and other processes, and keeps its files. */
    stop(params: SandboxStopParams, options?: O): Promise<Sandbox>;
    /** Stops a sandbox and deletes its files. One with a running session, or with work that is nowhere else, needs force. */
    remove(params: SandboxRemoveParams, options?: O): Promise<Sandbox>;
    /** Lets a sandbox's sessions write to more sessions, or to fewer. */
    grantMail(params: SandboxMailParams, options?: O): Promise<Sandbox>;
    /** Tries to make a sandbox on this machine, and says how its limits are enforced. */
    support(params: Empty, options?: O): Promise<Support>;
    /** Runs a command in a sandbox, and returns once it has exited. Cancelling the call kills it with all that it started; what outlives it goes on. A retry never runs it again, and gets the status without the output. */
    exec(params: ExecParams, options?: O): Promise<ExecResult>;
    /** Starts a sandbox, and returns what the berth command on its machine needs to run a command there without the daemon. */
    locate(params: SandboxTarget, options?: O): Promise<SandboxLocation>;
    /** Describes a file or folder in a sandbox. */
    stat(params: StatParams, options?: O): Promise<FileInfo>;
    /** Lists a folder in a sandbox by name, a page at a time. */
    listFiles(params: ListFilesParams, options?: O): Promise<FilePage>;
    /** Reads a regular file in a sandbox, into the reply or as a stream. */
    readFile(params: ReadFileParams, options?: O): Promise<Download>;
    /** Makes or replaces a file in a sandbox, all at once, and makes the folders above it. */
    writeFile(params: WriteFileParams, options?: O): Promise<FileInfo>;
    /** Makes a folder in a sandbox, and those above it. One that exists is no error. */
    mkdir(params: MkdirParams, options?: O): Promise<FileInfo>;
    /** Deletes a file, link or folder in a sandbox. */
    removeFile(params: RemoveFileParams, options?: O): Promise<Empty>;
    /** Packs a folder's content, or one file, as a tar archive, into the reply or as a stream. */
    tar(params: TarParams, options?: O): Promise<Download>;
    /** Extracts a tar archive, plain or gzip, into a folder of a sandbox: all of it, or nothing. */
    untar(params: UntarParams, options?: O): Promise<Extracted>;
    /** Compares a sandbox's copy of its working folder with what that was at its creation, or at the last apply. */
    diff(params: SandboxDiffParams, options?: O): Promise<SandboxChanges>;
    /** Makes the changes of sandbox.diff in the host's folder, or changes nothing and fails with apply_conflict. */
    apply(params: SandboxApplyParams, options?: O): Promise<Applied>;
    /** Makes a template of a sandbox's files. The sandbox is paused while they are copied. */
    snapshot(params: SandboxCopyParams, options?: O): Promise<Template>;
    /** Makes and starts a sandbox with the files and grants of another, but not its processes or ports. */
    fork(params: SandboxCopyParams, options?: O): Promise<Sandbox>;
    /** Lets a sandbox reach more hosts, at once. */
    allow(params: SandboxRulesParams, options?: O): Promise<Sandbox>;
    /** Removes the rules that the given ones cover, and closes the connections that relied on them. It fails if a wider rule would keep a host open. */
    deny(params: SandboxRulesParams, options?: O): Promise<Sandbox>;
    /** Lists what a sandbox was lately refused, oldest first, with each host and port once. */
    refusals(params: SandboxTarget, options?: O): Promise<Refusal[]>;
    /** Forwards a loopback port of the host to one in a sandbox, or stops doing so. */
    port(params: SandboxPortParams, options?: O): Promise<ForwardedPort>;
  };
  project: {
    /** Registers an existing folder as a project. */
    add(params: ProjectParams, options?: O): Promise<Project>;
    /** Lists a company's projects, in order of name. */
    list(params: PageParams, options?: O): Promise<Project[]>;
    /** Returns a project. */
    show(params: RowRef, options?: O): Promise<Project>;
    /** Changes a project. Changing its folder needs the admin permission. */
    edit(params: EditParams, options?: O): Promise<Project>;
    /** Forgets a project that nothing refers to, and leaves its folder as it is. */
    remove(params: RowChange, options?: O): Promise<Project>;
  };
  template: {
    /** Lists the templates, oldest first. */
    list(params: Empty, options?: O): Promise<Template[]>;
    /** Deletes a template. Sandboxes that were made from it keep their files. */
    remove(params: TemplateRemoveParams, options?: O): Promise<Template>;
  };
  secret: {
    /** Stores a secret, encrypted, in place of any with that name. */
    set(params: SecretSetParams, options?: O): Promise<Secret>;
    /** Lists the secrets in order of name, without their values. */
    list(params: Empty, options?: O): Promise<Secret[]>;
    /** Deletes a secret. */
    remove(params: SecretRemoveParams, options?: O): Promise<Secret>;
  };
  'native-session-supervisor': {
    /** Starts a terminal session in the user's login environment. */
    launch(params: LaunchParams, options?: O): Promise<Launched>;
    /** Reports whether the session that exactly one locator names can be attached to. */
    attach(params: Locator, options?: O): Promise<Attachable>;
    /** Lists every session, or the one that a locator names. */
    status(params: Locator, options?: O): Promise<Runtimes>;
    /** Stops a session as session.stop does. success is false if it was not running. */
    stop(params: SupervisorStopParams, options?: O): Promise<Success>;
  };
  web: {
    /** Has the daemon serve HTTP, and makes a sign-in link. With no settings, a listener that runs stays as it is. */
    start(params: WebStartParams, options?: O): Promise<WebLink>;
    /** Describes the HTTP listener, and lists who is signed in. */
    status(params: Empty, options?: O): Promise<Web>;
    /** Stops serving HTTP, and revokes every link, cookie and token. */
    stop(params: Op, options?: O): Promise<Web>;
    /** Revokes one credential or all of them, and closes their connections. */
    revoke(params: WebRevokeParams, options?: O): Promise<Credential[]>;
  };
  worktree: {
    /** Compares a session's worktree with its merge base: committed, uncommitted and untracked files. */
    diff(params: DiffParams, options?: O): Promise<Diff>;
    /** Merges the commits of a session's branch into its base, or changes nothing and fails with merge_conflict. */
    merge(params: MergeParams, options?: O): Promise<Merge>;
  };
}

/** What each method takes and returns. */
export interface Signatures {
  'agent.prompt': { params: PromptParams; result: Prompt };
  'agent.wait': { params: AgentWaitParams; result: Turn };
  'agent.answer': { params: AnswerParams; result: Empty };
  'agent.history': { params: HistoryParams; result: History };
  'agent.fetch': { params: FetchParams; result: Work };
  'agent.report': { params: Report; result: Empty };
  'agent.hook': { params: HookParams; result: HookResult };
  'agent.hookDone': { params: HookDoneParams; result: Empty };
  'agent.add': { params: AgentParams; result: Agent };
  'agent.list': { params: AgentListParams; result: Agent[] };
  'agent.show': { params: RowRef; result: Agent };
  'agent.edit': { params: EditParams; result: Agent };
  'agent.remove': { params: RowChange; result: Agent };
  'agent.pause': { params: RowChange; result: Agent };
  'agent.resume': { params: RowChange; result: Agent };
  'approval.add': { params: ApprovalParams; result: Approval };
  'approval.list': { params: ApprovalListParams; result: Approval[] };
  'approval.show': { params: RowRef; result: Approval };
  'approval.decide': { params: DecideParams; result: Decided };
  'approval.cancel': { params: RowChange; result: Decided };
  'document.put': { params: DocumentParams; result: Document };
  'document.list': { params: ThreadParams; result: DocumentSummary[] };
  'document.show': { params: DocumentRef; result: Document };
  'document.revisions': { params: DocumentRef; result: DocumentRevision[] };
  'document.remove': { params: DocumentRemoveParams; result: DocumentSummary };
  'attachment.add': { params: AttachmentParams; result: IssueAttachment };
  'attachment.list': { params: ThreadParams; result: IssueAttachment[] };
  'attachment.read': { params: AttachmentRef; result: AttachmentContent };
  'attachment.remove': { params: RowChange; result: IssueAttachment };
  'goal.add': { params: GoalParams; result: Goal };
  'goal.list': { params: GoalListParams; result: Goal[] };
  'goal.show': { params: RowRef; result: Goal };
  'goal.edit': { params: EditParams; result: Goal };
  'goal.remove': { params: RowChange; result: Goal };
  'issue.ask': { params: AskParams; result: Interaction };
  'interaction.add': { params: InteractionParams; result: Interaction };
  'interaction.list': { params: InteractionListParams; result: Interaction[] };
  'interaction.show': { params: RowRef; result: Interaction };
  'interaction.respond': { params: RespondParams; result: Responded };
  'interaction.cancel': { params: RowChange; result: Responded };
  'issue.add': { params: IssueParams; result: Issue };
  'issue.list': { params: IssueListParams; result: Issue[] };
  'issue.show': { params: RowRef; result: Issue };
  'issue.edit': { params: EditParams; result: Issue };
  'issue.wake': { params: WakeParams; result: Wakeup[] };
  'issue.relations': { params: RowRef; result: Relations };
  'issue.block': { params: BlockParams; result: Relations };
  'issue.comment': { params: CommentParams; result: Comment };
  'issue.comments': { params: ThreadParams; result: Comment[] };
  'label.add': { params: LabelParams; result: Label };
  'label.list': { params: PageParams; result: Label[] };
  'label.show': { params: RowRef; result: Label };
  'label.edit': { params: EditParams; result: Label };
  'label.remove': { params: RowChange; result: Label };
  'managed.list': { params: ManagedListParams; result: Managed[] };
  'managed.get': { params: ManagedRef; result: Managed };
  'managed.reconcile': { params: ManagedParams; result: Managed };
  'managed.reset': { params: ManagedParams; result: Managed };
  'managed.bind': { params: ManagedBindParams; result: Managed };
  'member.me': { params: In; result: Standing };
  'member.add': { params: MemberParams; result: Member };
  'member.list': { params: MemberListParams; result: Member[] };
  'member.show': { params: RowRef; result: Member };
  'member.edit': { params: EditParams; result: Member };
  'member.remove': { params: RowChange; result: Member };
  'invite.add': { params: InviteParams; result: NewInvite };
  'invite.list': { params: InviteListParams; result: Invite[] };
  'invite.remove': { params: RowChange; result: Invite };
  'issue.objects': { params: RowRef; result: ExternalObject[] };
  'issue.refresh': { params: RowChange; result: Empty };
  'issue.overview': { params: RowRef; result: Overview };
  'issue.subtree': { params: SubtreeParams; result: Subtree };
  'issue.orchestration': { params: OrchestrationParams; result: Orchestration };
  'board.pending': { params: PendingParams; result: Pending[] };
  'grant.list': { params: GrantListParams; result: Grant[] };
  'grant.set': { params: GrantSetParams; result: Grant[] };
  'policy.summary': { params: In; result: AccessSummary };
  'policy.list': { params: PageParams; result: Policy[] };
  'policy.show': { params: PolicyRef; result: Policy };
  'policy.set': { params: PolicyParams; result: Policy };
  'policy.preview': { params: PreviewAssignmentParams; result: Decision };
  'audit.list': { params: AuditListParams; result: AuditEntry[] };
  'routine.add': { params: RoutineParams; result: Routine };
  'routine.list': { params: RoutineListParams; result: Routine[] };
  'routine.show': { params: RowRef; result: Routine };
  'routine.edit': { params: EditParams; result: Routine };
  'routine.remove': { params: RowChange; result: Routine };
  'routine.run': { params: RoutineFireParams; result: RoutineRun };
  'routine.runs': { params: RoutineRunsParams; result: RoutineRun[] };
  'run.list': { params: RunListParams; result: Run[] };
  'run.show': { params: RowRef; result: Run };
  'run.cancel': { params: RowChange; result: Run };
  'run.output': { params: RunOutputParams; result: RunText };
  'agent.invoke': { params: InvokeParams; result: Run };
  'issue.checkout': { params: CheckoutParams; result: Checkout };
  'workspace.list': { params: WorkspaceListParams; result: ExecutionWorkspace[] };
  'workspace.show': { params: RowRef; result: ExecutionWorkspace };
  'conversation.add': { params: ConversationParams; result: Conversation };
  'conversation.list': { params: ConversationListParams; result: Conversation[] };
  'conversation.show': { params: RowRef; result: Conversation };
  'conversation.send': { params: InvokeParams; result: Run };
  'conversation.close': { params: RowChange; result: Conversation };
  'skill.add': { params: SkillParams; result: Skill };
  'skill.list': { params: PageParams; result: Skill[] };
  'skill.show': { params: RowRef; result: Skill };
  'skill.edit': { params: EditParams; result: Skill };
  'skill.remove': { params: RowChange; result: Skill };
  'company.add': { params: CompanyAddParams; result: Company };
  'company.list': { params: Empty; result: Company[] };
  'company.show': { params: RowRef; result: Company };
  'company.edit': { params: EditParams; result: Company };
  'daemon.status': { params: Empty; result: Daemon };
  'daemon.stop': { params: Empty; result: Empty };
  'environment.add': { params: EnvironmentAddParams; result: Environment };
  'environment.list': { params: Empty; result: Environment[] };
  'environment.probe': { params: EnvironmentRef; result: EnvironmentHealth };
  'environment.remove': { params: EnvironmentRemoveParams; result: Environment };
  'environment.setup': { params: EnvironmentSetupParams; result: EnvironmentSetup };
  'environment.login': { params: EnvironmentLoginParams; result: EnvironmentExit };
  'environment.ingress': { params: EnvironmentIngressParams; result: EnvironmentEndpoint };
  'environment.run': { params: EnvironmentStreams; result: EnvironmentExit };
  'environment.signal': { params: EnvironmentSignalParams; result: Empty };
  'environment.await': { params: Empty; result: Empty };
  'events.list': { params: EventsParams; result: EventPage };
  'events.recent': { params: RecentParams; result: EventPage };
  'node.list': { params: NodeListParams; result: Nodes };
  'host.add': { params: HostParams; result: Node };
  'host.remove': { params: HostTarget; result: Node };
  'fleet.join': { params: JoinParams; result: Membership };
  'fleet.leave': { params: LeaveParams; result: Membership };
  'fleet.status': { params: Empty; result: Membership };
  'mail.send': { params: SendParams; result: Sent };
  'mail.reply': { params: ReplyParams; result: Sent };
  'mail.inbox': { params: InboxParams; result: Inbox };
  'mail.ack': { params: MailAckParams; result: Empty };
  'mail.await': { params: MessageRef; result: Outcome };
  'mail.show': { params: MessageRef; result: Letter };
  'mail.list': { params: MailListParams; result: MessagePage };
  'mail.control': { params: ControlParams; result: Controlled };
  'mail.settings': { params: Empty; result: MailSettings };
  'mail.configure': { params: ConfigureParams; result: MailSettings };
  'mail.directory': { params: DirectoryParams; result: Directory };
  'mail.create': { params: CreateParams; result: Created };
  'mail.carry': { params: CarryParams; result: Empty };
  'mail.collect': { params: Guest; result: Collected };
  'mail.chains': { params: ChainsParams; result: ChainPage };
  'mail.unread': { params: UnreadParams; result: Unread };
  'session.logs': { params: LogsParams; result: Output };
  'session.read': { params: LogsParams; result: Chunk };
  'session.offsets': { params: Target; result: Offsets };
  'session.ack': { params: AckParams; result: Empty };
  'session.expect': { params: ExpectParams; result: Match };
  'plugin.list': { params: Empty; result: Plugin[] };
  'plugin.show': { params: PluginRef; result: Plugin };
  'plugin.enable': { params: PluginSwitchParams; result: Plugin };
  'plugin.disable': { params: PluginSwitchParams; result: Plugin };
  'plugin.restart': { params: PluginChangeParams; result: Plugin };
  'plugin.skip': { params: PluginChangeParams; result: Plugin };
  'plugin.trust': { params: PluginTrustParams; result: Plugin };
  'plugin.remove': { params: PluginRemoveParams; result: Plugin };
  'plugin.grant': { params: PluginCapabilityParams; result: Plugin };
  'plugin.revoke': { params: PluginCapabilityParams; result: Plugin };
  'plugin.config': { params: PluginCompanyRef; result: PluginConfig };
  'plugin.configure': { params: PluginConfigureParams; result: PluginConfig };
  'plugin.logs': { params: PluginLogsParams; result: PluginLogPage };
  'plugin.health': { params: PluginRef; result: PluginHealth };
  'plugin.data': { params: PluginDataParams; result: unknown };
  'plugin.action': { params: PluginCallParams; result: unknown };
  'plugin.tools': { params: PluginToolsParams; result: PluginToolList };
  'plugin.tool': { params: PluginToolParams; result: PluginToolResult };
  'plugin.jobs': { params: PluginHistoryParams; result: PluginJob[] };
  'plugin.runJob': { params: PluginRunJobParams; result: PluginJobRun };
  'plugin.webhook': { params: PluginWebhookParams; result: PluginDelivery };
  'plugin.deliveries': { params: PluginHistoryParams; result: PluginDelivery[] };
  'plugin.request': { params: PluginRequestParams; result: PluginResponse };
  'sandbox.grantTools': { params: SandboxToolsParams; result: Sandbox };
  'plugin.allow': { params: PluginRulesParams; result: Plugin };
  'plugin.deny': { params: PluginRulesParams; result: Plugin };
  'plugin.folder': { params: PluginFolderParams; result: Plugin };
  'plugin.inspect': { params: PluginInspectParams; result: PluginOffer };
  'plugin.install': { params: PluginInstallParams; result: Plugin };
  'plugin.pages': { params: Empty; result: PluginUI[] };
  'plugin.readPage': { params: PluginReadPageParams; result: PluginPageFile };
  'plugin.stream': { params: PluginStreamParams; result: PluginStreamPage };
  'plugin.records': { params: PluginRecordsParams; result: PluginRecord[] };
  'plugin.metrics': { params: Empty; result: PluginSeries[] };
  'session.previews': { params: PreviewsParams; result: Preview[] };
  'project.add': { params: ProjectParams; result: Project };
  'project.list': { params: PageParams; result: Project[] };
  'project.show': { params: RowRef; result: Project };
  'project.edit': { params: EditParams; result: Project };
  'project.remove': { params: RowChange; result: Project };
  'sandbox.create': { params: SandboxCreateParams; result: Sandbox };
  'sandbox.list': { params: Empty; result: Sandbox[] };
  'sandbox.show': { params: SandboxTarget; result: Sandbox };
  'sandbox.stop': { params: SandboxStopParams; result: Sandbox };
  'sandbox.remove': { params: SandboxRemoveParams; result: Sandbox };
  'sandbox.grantMail': { params: SandboxMailParams; result: Sandbox };
  'sandbox.support': { params: Empty; result: Support };
  'sandbox.exec': { params: ExecParams; result: ExecResult };
  'sandbox.locate': { params: SandboxTarget; result: SandboxLocation };
  'sandbox.stat': { params: StatParams; result: FileInfo };
  'sandbox.listFiles': { params: ListFilesParams; result: FilePage };
  'sandbox.readFile': { params: ReadFileParams; result: Download };
  'sandbox.writeFile': { params: WriteFileParams; result: FileInfo };
  'sandbox.mkdir': { params: MkdirParams; result: FileInfo };
  'sandbox.removeFile': { params: RemoveFileParams; result: Empty };
  'sandbox.tar': { params: TarParams; result: Download };
  'sandbox.untar': { params: UntarParams; result: Extracted };
  'sandbox.diff': { params: SandboxDiffParams; result: SandboxChanges };
  'sandbox.apply': { params: SandboxApplyParams; result: Applied };
  'sandbox.snapshot': { params: SandboxCopyParams; result: Template };
  'sandbox.fork': { params: SandboxCopyParams; result: Sandbox };
  'template.list': { params: Empty; result: Template[] };
  'template.remove': { params: TemplateRemoveParams; result: Template };
  'sandbox.allow': { params: SandboxRulesParams; result: Sandbox };
  'sandbox.deny': { params: SandboxRulesParams; result: Sandbox };
  'sandbox.refusals': { params: SandboxTarget; result: Refusal[] };
  'sandbox.port': { params: SandboxPortParams; result: ForwardedPort };
  'secret.set': { params: SecretSetParams; result: Secret };
  'secret.list': { params: Empty; result: Secret[] };
  'secret.remove': { params: SecretRemoveParams; result: Secret };
  'session.run': { params: RunParams; result: Session };
  'session.restart': { params: RestartParams; result: Session };
  'session.list': { params: ListParams; result: Session[] };
  'session.show': { params: Target; result: Session };
  'session.processes': { params: Target; result: Process[] };
  'session.wait': { params: WaitParams; result: Session };
  'session.signal': { params: SignalParams; result: Empty };
  'session.stop': { params: StopParams; result: Session };
  'session.remove': { params: RemoveParams; result: Session };
  'session.prune': { params: Op; result: Session[] };
  'native-session-supervisor.launch': { params: LaunchParams; result: Launched };
  'native-session-supervisor.attach': { params: Locator; result: Attachable };
  'native-session-supervisor.status': { params: Locator; result: Runtimes };
  'native-session-supervisor.stop': { params: SupervisorStopParams; result: Success };
  'session.type': { params: TypeParams; result: Empty };
  'session.keys': { params: KeysParams; result: Empty };
  'session.resize': { params: ResizeParams; result: Empty };
  'session.screen': { params: ScreenParams; result: Screen };
  'session.attach': { params: AttachParams; result: Attachment };
  'session.view': { params: ViewParams; result: Empty };
  'session.detach': { params: DetachParams; result: Empty };
  'session.locate': { params: Target; result: Location };
  'web.start': { params: WebStartParams; result: WebLink };
  'web.status': { params: Empty; result: Web };
  'web.stop': { params: Op; result: Web };
  'web.revoke': { params: WebRevokeParams; result: Credential[] };
  'worktree.diff': { params: DiffParams; result: Diff };
  'worktree.merge': { params: MergeParams; result: Merge };
}

export type MethodName = keyof Signatures;
export type Params<M extends MethodName> = Signatures[M]['params'];
export type Result<M extends MethodName> = Signatures[M]['result'];

/** Every method. One that changes something takes an operation id. */
export const methods: Readonly<Record<MethodName, { permission: string; changes: boolean; streamsOnRequest?: true }>> = {
  'agent.prompt': { permission: 'control', changes: true },
  'agent.wait': { permission: 'observe', changes: false },
  'agent.answer': { permission: 'control', changes: true },
  'agent.history': { permission: 'observe', changes: false },
  'agent.fetch': { permission: 'self', changes: true },
  'agent.report': { permission: 'self', changes: false },
  'agent.hook': { permission: 'self', changes: true },
  'agent.hookDone': { permission: 'self', changes: false },
  'agent.add': { permission: 'admin', changes: true },
  'agent.list': { permission: 'observe', changes: false },
  'agent.show': { permission: 'observe', changes: false },
  'agent.edit': { permission: 'admin', changes: true },
  'agent.remove': { permission: 'admin', changes: true },
  'agent.pause': { permission: 'manage', changes: true },
  'agent.resume': { permission: 'manage', changes: true },
  'approval.add': { permission: 'work', changes: true },
  'approval.list': { permission: 'observe', changes: false },
  'approval.show': { permission: 'observe', changes: false },
  'approval.decide': { permission: 'decide', changes: true },
  'approval.cancel': { permission: 'work', changes: true },
  'document.put': { permission: 'work', changes: true },
  'document.list': { permission: 'observe', changes: false },
  'document.show': { permission: 'observe', changes: false },
  'document.revisions': { permission: 'observe', changes: false },
  'document.remove': { permission: 'work', changes: true },
  'attachment.add': { permission: 'work', changes: true },
  'attachment.list': { permission: 'observe', changes: false },
  'attachment.read': { permission: 'observe', changes: false },
  'attachment.remove': { permission: 'work', changes: true },
  'goal.add': { permission: 'work', changes: true },
  'goal.list': { permission: 'observe', changes: false },
  'goal.show': { permission: 'observe', changes: false },
  'goal.edit': { permission: 'work', changes: true },
  'goal.remove': { permission: 'manage', changes: true },
  'issue.ask': { permission: 'work', changes: true },
  'interaction.add': { permission: 'work', changes: true },
  'interaction.list': { permission: 'observe', changes: false },
  'interaction.show': { permission: 'observe', changes: false },
  'interaction.respond': { permission: 'decide', changes: true },
  'interaction.cancel': { permission: 'work', changes: true },
  'issue.add': { permission: 'work', changes: true },
  'issue.list': { permission: 'observe', changes: false },
  'issue.show': { permission: 'observe', changes: false },
  'issue.edit': { permission: 'work', changes: true },
  'issue.wake': { permission: 'work', changes: true },
  'issue.relations': { permission: 'observe', changes: false },
  'issue.block': { permission: 'work', changes: true },
  'issue.comment': { permission: 'work', changes: true },
  'issue.comments': { permission: 'observe', changes: false },
  'label.add': { permission: 'work', changes: true },
  'label.list': { permission: 'observe', changes: false },
  'label.show': { permission: 'observe', changes: false },
  'label.edit': { permission: 'work', changes: true },
  'label.remove': { permission: 'manage', changes: true },
  'managed.list': { permission: 'observe', changes: false },
  'managed.get': { permission: 'observe', changes: false },
  'managed.reconcile': { permission: 'manage', changes: true },
  'managed.reset': { permission: 'manage', changes: true },
  'managed.bind': { permission: 'admin', changes: true },
  'member.me': { permission: 'observe', changes: false },
  'member.add': { permission: 'access', changes: true },
  'member.list': { permission: 'observe', changes: false },
  'member.show': { permission: 'observe', changes: false },
  'member.edit': { permission: 'access', changes: true },
  'member.remove': { permission: 'access', changes: true },
  'invite.add': { permission: 'access', changes: false },
  'invite.list': { permission: 'access', changes: false },
  'invite.remove': { permission: 'access', changes: true },
  'issue.objects': { permission: 'observe', changes: false },
  'issue.refresh': { permission: 'work', changes: true },
  'issue.overview': { permission: 'observe', changes: false },
  'issue.subtree': { permission: 'observe', changes: false },
  'issue.orchestration': { permission: 'observe', changes: false },
  'board.pending': { permission: 'observe', changes: false },
  'grant.list': { permission: 'observe', changes: false },
  'grant.set': { permission: 'access', changes: true },
  'policy.summary': { permission: 'observe', changes: false },
  'policy.list': { permission: 'observe', changes: false },
  'policy.show': { permission: 'observe', changes: false },
  'policy.set': { permission: 'access', changes: true },
  'policy.preview': { permission: 'observe', changes: false },
  'audit.list': { permission: 'access', changes: false },
  'routine.add': { permission: 'manage', changes: true },
  'routine.list': { permission: 'observe', changes: false },
  'routine.show': { permission: 'observe', changes: false },
  'routine.edit': { permission: 'manage', changes: true },
  'routine.remove': { permission: 'manage', changes: true },
  'routine.run': { permission: 'manage', changes: true },
  'routine.runs': { permission: 'observe', changes: false },
  'run.list': { permission: 'observe', changes: false },
  'run.show': { permission: 'observe', changes: false },
  'run.cancel': { permission: 'work', changes: true },
  'run.output': { permission: 'observe', changes: false },
  'agent.invoke': { permission: 'work', changes: true },
  'issue.checkout': { permission: 'work', changes: true },
  'workspace.list': { permission: 'observe', changes: false },
  'workspace.show': { permission: 'observe', changes: false },
  'conversation.add': { permission: 'work', changes: true },
  'conversation.list': { permission: 'observe', changes: false },
  'conversation.show': { permission: 'observe', changes: false },
  'conversation.send': { permission: 'work', changes: true },
  'conversation.close': { permission: 'work', changes: true },
  'skill.add': { permission: 'manage', changes: true },
  'skill.list': { permission: 'observe', changes: false },
  'skill.show': { permission: 'observe', changes: false },
  'skill.edit': { permission: 'manage', changes: true },
  'skill.remove': { permission: 'manage', changes: true },
  'company.add': { permission: 'admin', changes: true },
  'company.list': { permission: 'observe', changes: false },
  'company.show': { permission: 'observe', changes: false },
  'company.edit': { permission: 'manage', changes: true },
  'daemon.status': { permission: 'observe', changes: false },
  'daemon.stop': { permission: 'admin', changes: false },
  'environment.add': { permission: 'admin', changes: true },
  'environment.list': { permission: 'admin', changes: false },
  'environment.probe': { permission: 'admin', changes: false },
  'environment.remove': { permission: 'admin', changes: true },
  'environment.setup': { permission: 'admin', changes: false },
  'environment.login': { permission: 'admin', changes: false },
  'environment.ingress': { permission: 'admin', changes: false },
  'environment.run': { permission: 'control', changes: false },
  'environment.signal': { permission: 'control', changes: false },
  'environment.await': { permission: 'control', changes: false },
  'events.list': { permission: 'observe', changes: false },
  'events.recent': { permission: 'observe', changes: false },
  'node.list': { permission: 'admin', changes: false },
  'host.add': { permission: 'admin', changes: true },
  'host.remove': { permission: 'admin', changes: true },
  'fleet.join': { permission: 'admin', changes: true },
  'fleet.leave': { permission: 'admin', changes: true },
  'fleet.status': { permission: 'admin', changes: false },
  'mail.send': { permission: 'mail', changes: true },
  'mail.reply': { permission: 'mail', changes: true },
  'mail.inbox': { permission: 'mail', changes: false },
  'mail.ack': { permission: 'mail', changes: false },
  'mail.await': { permission: 'mail', changes: false },
  'mail.show': { permission: 'mail', changes: false },
  'mail.list': { permission: 'mail', changes: false },
  'mail.control': { permission: 'mail', changes: true },
  'mail.settings': { permission: 'mail', changes: false },
  'mail.configure': { permission: 'admin', changes: true },
  'mail.directory': { permission: 'mail', changes: false },
  'mail.create': { permission: 'mail', changes: true },
  'mail.carry': { permission: 'admin', changes: false },
  'mail.collect': { permission: 'admin', changes: false },
  'mail.chains': { permission: 'admin', changes: false },
  'mail.unread': { permission: 'admin', changes: false },
  'session.logs': { permission: 'observe', changes: false },
  'session.read': { permission: 'observe', changes: false },
  'session.offsets': { permission: 'observe', changes: false },
  'session.ack': { permission: 'control', changes: false },
  'session.expect': { permission: 'observe', changes: false },
  'plugin.list': { permission: 'observe', changes: false },
  'plugin.show': { permission: 'observe', changes: false },
  'plugin.enable': { permission: 'admin', changes: true },
  'plugin.disable': { permission: 'admin', changes: true },
  'plugin.restart': { permission: 'admin', changes: true },
  'plugin.skip': { permission: 'admin', changes: true },
  'plugin.trust': { permission: 'admin', changes: true },
  'plugin.remove': { permission: 'admin', changes: true },
  'plugin.grant': { permission: 'admin', changes: true },
  'plugin.revoke': { permission: 'admin', changes: true },
  'plugin.config': { permission: 'admin', changes: false },
  'plugin.configure': { permission: 'admin', changes: true },
  'plugin.logs': { permission: 'admin', changes: false },
  'plugin.health': { permission: 'admin', changes: false },
  'plugin.data': { permission: 'admin', changes: false },
  'plugin.action': { permission: 'admin', changes: true },
  'plugin.tools': { permission: 'observe', changes: false },
  'plugin.tool': { permission: 'control', changes: true },
  'plugin.jobs': { permission: 'admin', changes: false },
  'plugin.runJob': { permission: 'admin', changes: true },
  'plugin.webhook': { permission: 'webhook', changes: true },
  'plugin.deliveries': { permission: 'admin', changes: false },
  'plugin.request': { permission: 'admin', changes: true },
  'sandbox.grantTools': { permission: 'admin', changes: true },
  'plugin.allow': { permission: 'admin', changes: true },
  'plugin.deny': { permission: 'admin', changes: true },
  'plugin.folder': { permission: 'admin', changes: true },
  'plugin.inspect': { permission: 'admin', changes: false },
  'plugin.install': { permission: 'admin', changes: true },
  'plugin.pages': { permission: 'admin', changes: false },
  'plugin.readPage': { permission: 'admin', changes: false },
  'plugin.stream': { permission: 'admin', changes: false },
  'plugin.records': { permission: 'admin', changes: false },
  'plugin.metrics': { permission: 'observe', changes: false },
  'session.previews': { permission: 'observe', changes: false },
  'project.add': { permission: 'admin', changes: true },
  'project.list': { permission: 'observe', changes: false },
  'project.show': { permission: 'observe', changes: false },
  'project.edit': { permission: 'manage', changes: true },
  'project.remove': { permission: 'manage', changes: true },
  'sandbox.create': { permission: 'control', changes: true },
  'sandbox.list': { permission: 'observe', changes: false },
  'sandbox.show': { permission: 'observe', changes: false },
  'sandbox.stop': { permission: 'control', changes: true },
  'sandbox.remove': { permission: 'control', changes: true },
  'sandbox.grantMail': { permission: 'admin', changes: true },
  'sandbox.support': { permission: 'observe', changes: false },
  'sandbox.exec': { permission: 'control', changes: true },
  'sandbox.locate': { permission: 'control', changes: false },
  'sandbox.stat': { permission: 'control', changes: false },
  'sandbox.listFiles': { permission: 'control', changes: false },
  'sandbox.readFile': { permission: 'control', changes: false, streamsOnRequest: true },
  'sandbox.writeFile': { permission: 'control', changes: true },
  'sandbox.mkdir': { permission: 'control', changes: true },
  'sandbox.removeFile': { permission: 'control', changes: true },
  'sandbox.tar': { permission: 'control', changes: false, streamsOnRequest: true },
  'sandbox.untar': { permission: 'control', changes: true },
  'sandbox.diff': { permission: 'observe', changes: false, streamsOnRequest: true },
  'sandbox.apply': { permission: 'control', changes: true },
  'sandbox.snapshot': { permission: 'control', changes: true },
  'sandbox.fork': { permission: 'control', changes: true },
  'template.list': { permission: 'observe', changes: false },
  'template.remove': { permission: 'control', changes: true },
  'sandbox.allow': { permission: 'admin', changes: true },
  'sandbox.deny': { permission: 'admin', changes: true },
  'sandbox.refusals': { permission: 'observe', changes: false },
  'sandbox.port': { permission: 'admin', changes: true },
  'secret.set': { permission: 'admin', changes: true },
  'secret.list': { permission: 'admin', changes: false },
  'secret.remove': { permission: 'admin', changes: true },
  'session.run': { permission: 'control', changes: true },
  'session.restart': { permission: 'control', changes: true },
  'session.list': { permission: 'observe', changes: false },
  'session.show': { permission: 'observe', changes: false },
  'session.processes': { permission: 'observe', changes: false },
  'session.wait': { permission: 'observe', changes: false },
  'session.signal': { permission: 'control', changes: true },
  'session.stop': { permission: 'control', changes: true },
  'session.remove': { permission: 'control', changes: true },
  'session.prune': { permission: 'control', changes: true },
  'native-session-supervisor.launch': { permission: 'control', changes: true },
  'native-session-supervisor.attach': { permission: 'observe', changes: false },
  'native-session-supervisor.status': { permission: 'observe', changes: false },
  'native-session-supervisor.stop': { permission: 'control', changes: true },
  'session.type': { permission: 'control', changes: true },
  'session.keys': { permission: 'control', changes: true },
  'session.resize': { permission: 'control', changes: true },
  'session.screen': { permission: 'observe', changes: false },
  'session.attach': { permission: 'control', changes: false },
  'session.view': { permission: 'control', changes: false },
  'session.detach': { permission: 'control', changes: false },
  'session.locate': { permission: 'control', changes: false },
  'web.start': { permission: 'admin', changes: false },
  'web.status': { permission: 'admin', changes: false },
  'web.stop': { permission: 'admin', changes: true },
  'web.revoke': { permission: 'admin', changes: true },
  'worktree.diff': { permission: 'observe', changes: false, streamsOnRequest: true },
  'worktree.merge': { permission: 'control', changes: true },
};

/** PromptParams is text for an agent, from its user. */
export interface PromptParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  session: string;
  text: string;
}

/** A Prompt is text on its way to an agent. */
export interface Prompt {
  id: string;
  sessionId: string;
  state: string;
}

/** AgentWaitParams says what to wait for. */
export interface AgentWaitParams {
  session: string;
  promptId?: string;
  /** Submitted waits only until the agent has the prompt. */
  submitted?: boolean;
}

/** A Turn is where a wait ended. It is Done, unless the agent is blocked. */
export interface Turn {
  session: Session;
  done: boolean;
  /** the turn's final text */
  answer: string;
  /** Error says why a prompt's turn did not finish, such as that it was interrupted. */
  error?: string;
}

/** AnswerParams picks a choice by its id, label, kind or number from 1, or as allow or deny. */
export interface AnswerParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  session: string;
  choice: string;
  /** QuestionID makes the answer fail with conflict, if the agent has gone on to another question. */
  questionId?: string;
}

/** Empty stands for no parameters, or no result. */
export type Empty = Record<string, never>;

/** HistoryParams selects the newest entries before BeforeSeq, or those that hold Search, whatever its case. */
export interface HistoryParams {
  session: string;
  search?: string;
  limit?: number;
  beforeSeq?: number;
}

/** History is a page of a conversation, oldest first. */
export interface History {
  /** transcript or screen */
  source: string;
  entries: Entry[];
  /** NextBeforeSeq leads to the page of older entries, if there is one. */
  nextBeforeSeq?: number;
}

/** FetchParams says what the agent can take now. It always takes an answer. */
export interface FetchParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  prompts?: boolean;
  mail?: boolean;
}

/** Work is what a bridge must pass on: one prompt, or some mail in order, or an answer. */
export interface Work {
  prompt?: Input;
  mail?: Input[];
  answer?: Answer;
}

/** A Report is news of an agent. Its parts apply in the order of the fields. */
export interface Report {
  /** Seq rises from 1 within one run of the session. */
  seq: number;
  /** Conversation is the agent's own id for the conversation, by which a restart resumes it. */
  conversation?: string;
  /** Accepted inputs have been written to the agent. For Received ones its protocol has given a receipt. Returned ones certainly did not reach it. */
  accepted?: string[];
  received?: string[];
  returned?: string[];
  /** Doubted mail was written to the agent, and will get no receipt. */
  doubted?: string[];
  /** Said is added to the session's history. */
  said?: Entry[];
  /** Usage is all that the agent has spent in this run of the session. Its cost may be the whole conversation's. */
  usage?: Usage;
  /** TurnEnd ends the turn of every prompt received so far. */
  turnEnd?: TurnEnd;
  activity?: Activity;
  reason?: string;
  /** with blocked */
  question?: Question;
}

/** HookParams is what an agent told one of its hooks. */
export interface HookParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  /** such as PostToolUse */
  event: string;
  /** the agent's */
  pid: number;
  conversation?: string;
  /** a path */
  transcript?: string;
  /** why a conversation starts, such as clear */
  source?: string;
  tool?: string;
  /** Prompt is the start of what was submitted. */
  prompt?: string;
}

/** A HookResult is what a hook should tell its agent. */
export interface HookResult {
  mail?: Input[];
  /** Drop refuses the prompt: it is a notice of mail that has been read since. */
  drop?: boolean;
}

/** HookDoneParams names the mail that a hook has printed. */
export interface HookDoneParams {
  ids: string[];
}

/** AgentParams is an agent to add. */
export interface AgentParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  name: string;
  command: string[];
  role?: string;
  title?: string;
  icon?: string;
  capabilities?: string;
  reportsTo?: string;
  kind?: string;
  headless?: boolean;
  instructions?: string;
  skillIds?: string[];
  sandbox?: SandboxOptions;
  environment?: string;
  node?: string;
  nodeDir?: string;
  secrets?: string[];
  /** 1 by default */
  maxRuns?: number;
}

/** An Agent is a named way to launch a session. */
export interface Agent {
  id: string;
  companyId: string;
  createdAt: string;
  updatedAt: string;
  name: string;
  role: string;
  title: string | null;
  icon: string | null;
  /** what it is good at, in prose */
  capabilities: string | null;
  reportsTo: string | null;
  command: string[];
  /** claude, codex, acp or none; if "", it is guessed from the command */
  kind: string;
  headless: boolean;
  instructions: string;
  skillIds: string[];
  /** null for none */
  sandbox: SandboxOptions | null;
  /** the name of the one that it runs in, if any */
  environment: string;
  /** the names of those that it gets as variables */
  secrets: string[];
  /** at once */
  maxRuns: number;
  /** Node is the other machine that its runs are on, if any, and NodeDir their folder there; by default the home folder. */
  node: string;
  nodeDir: string;
  /** RunsAs is the local agent that stands for a plugin's: runs have its command, kind, sandbox and secrets. */
  runsAs: string | null;
  /** idle, running, paused, error or terminated */
  status: string;
  pauseReason: string | null;
  pausedAt: string | null;
  /** when a run last started or ended */
  lastHeartbeatAt: string | null;
}

/** AgentListParams selects agents. Terminated ones are listed only by their status. */
export interface AgentListParams {
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  /** 1,000 at most, and by default */
  limit?: number;
  offset?: number;
  status?: string;
}

/** RowRef names a row by its id, or by its name, title or identifier. */
export interface RowRef {
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  id: string;
}

/** EditParams sets some fields of a row: any of those that adding one takes. null clears a field. */
export interface EditParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  id: string;
  patch: Record<string, unknown>;
}

/** RowChange names a row to act on. */
export interface RowChange {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  id: string;
}

/** InvokeParams is a prompt for the agent, or the conversation, that ID names. */
export interface InvokeParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  id: string;
  prompt: string;
  reason?: string;
}

/** A Run is one turn of an agent, at an issue or at a prompt. */
export interface Run {
  id: string;
  companyId: string;
  createdAt: string;
  updatedAt: string;
  agentId: string;
  issueId: string | null;
  conversationId: string | null;
  prompt: string | null;
  /** queued, running, succeeded, failed or cancelled */
  status: string;
  /** assignment, automation or on_demand */
  invocationSource: string;
  /** why it was queued: the newest of the wake-ups that it stands for */
  reasons: string[];
  /** how many runs in a row led to it */
  hops: number;
  sessionId: string | null;
  /** which of that session's runs it is */
  sessionRun: number;
  executionWorkspaceId: string | null;
  /** the request in the session's inbox */
  taskId: string | null;
  /** its part of an agent's history, or else of the session's stdout; to is set at its end */
  output: Span;
  startedAt: string | null;
  /** the status that it takes once its session has stopped */
  ending: string | null;
  finishedAt: string | null;
  error: string | null;
  answer: string | null;
  usage: Usage;
}

/** ApprovalParams is a request for approval. */
export interface ApprovalParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  title: string;
  summary?: string;
  type?: string;
  /** more to keep beside those two */
  payload?: Record<string, unknown>;
  /** by default the issue of the caller's run */
  issueIds?: string[];
}

/** An Approval is a request that a person allow something. berth records the decision, and the requester acts on it. */
export interface Approval {
  id: string;
  companyId: string;
  createdAt: string;
  updatedAt: string;
  /** request_board_approval, hire_agent, approve_ceo_strategy or budget_override_required */
  type: string;
  /** pending, approved, rejected or cancelled */
  status: string;
  /** has the strings title and, optionally, summary */
  payload: Record<string, unknown>;
  issueIds: string[];
  requestedByAgentId: string | null;
  requestedByUserId: string | null;
  decisionNote: string | null;
  decidedByUserId: string | null;
  decidedAt: string | null;
}

/** ApprovalListParams selects approvals. */
export interface ApprovalListParams {
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  /** 1,000 at most, and by default */
  limit?: number;
  offset?: number;
  status?: string;
  issueId?: string;
}

/** DecideParams is a person's decision. */
export interface DecideParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  id: string;
  /** approve or reject */
  action: string;
  decisionNote?: string;
}

/** Decided is an approval after a decision. */
export interface Decided {
  approval: Approval;
  /** false if it was no longer pending, and so was left as it was */
  applied: boolean;
}

/** DocumentParams is a document's next revision. */
export interface DocumentParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  issueId: string;
  /** up to 64 small letters, digits, _ or - */
  key: string;
  body: string;
  /** by default the one that it has */
  title?: string;
  format?: string;
  changeSummary?: string;
  /** BaseRevisionID makes the call fail with conflict unless that revision is still the latest. */
  baseRevisionId?: string;
}

/** A Document is a text that belongs to an issue. */
export interface Document {
  id: string;
  companyId: string;
  createdAt: string;
  updatedAt: string;
  issueId: string;
  /** such as plan */
  key: string;
  title: string | null;
  /** markdown */
  format: string;
  latestRevisionId: string;
  latestRevisionNumber: number;
  createdByAgentId: string | null;
  createdByUserId: string | null;
  updatedByAgentId: string | null;
  updatedByUserId: string | null;
  body: string;
}

/** ThreadParams selects a page of what belongs to an issue. */
export interface ThreadParams {
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  /** 1,000 at most, and by default */
  limit?: number;
  offset?: number;
  issueId: string;
}

/** A DocumentSummary is a document without its body. */
export interface DocumentSummary {
  id: string;
  companyId: string;
  createdAt: string;
  updatedAt: string;
  issueId: string;
  /** such as plan */
  key: string;
  title: string | null;
  /** markdown */
  format: string;
  latestRevisionId: string;
  latestRevisionNumber: number;
  createdByAgentId: string | null;
  createdByUserId: string | null;
  updatedByAgentId: string | null;
  updatedByUserId: string | null;
}

/** DocumentRef names a document. */
export interface DocumentRef {
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  issueId: string;
  key: string;
  /** a revision's number; by default the latest */
  revision?: number;
}

/** A DocumentRevision is a document as one change left it. */
export interface DocumentRevision {
  id: string;
  companyId: string;
  createdAt: string;
  updatedAt: string;
  documentId: string;
  revisionNumber: number;
  title: string | null;
  body?: string;
  changeSummary: string | null;
  createdByAgentId: string | null;
  createdByUserId: string | null;
}

/** DocumentRemoveParams names a document to delete. */
export interface DocumentRemoveParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  issueId: string;
  key: string;
}

/** AttachmentParams is a file to attach. */
export interface AttachmentParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  issueId: string;
  /** with no folder */
  originalFilename: string;
  /** by default it is guessed from the content */
  contentType?: string;
  /** (base64) */
  contentBase64: string;
}

/** An IssueAttachment is a file that belongs to an issue. */
export interface IssueAttachment {
  id: string;
  companyId: string;
  createdAt: string;
  updatedAt: string;
  issueId: string;
  originalFilename: string;
  contentType: string;
  byteSize: number;
  sha256: string;
  createdByAgentId: string | null;
  createdByUserId: string | null;
  originatingRunId: string | null;
}

/** AttachmentRef names an attachment to read. */
export interface AttachmentRef {
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  id: string;
  /** a larger one is refused */
  maxBytes?: number;
}

/** AttachmentContent is an attachment with its bytes. */
export interface AttachmentContent {
  id: string;
  companyId: string;
  createdAt: string;
  updatedAt: string;
  issueId: string;
  originalFilename: string;
  contentType: string;
  byteSize: number;
  sha256: string;
  createdByAgentId: string | null;
  createdByUserId: string | null;
  originatingRunId: string | null;
  /** (base64) */
  contentBase64: string;
}

/** GoalParams is a goal to add. */
export interface GoalParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  title: string;
  description?: string;
  level?: string;
  status?: string;
  parentId?: string;
  ownerAgentId?: string;
}

/** A Goal is what projects and issues are for. */
export interface Goal {
  id: string;
  companyId: string;
  createdAt: string;
  updatedAt: string;
  title: string;
  description: string | null;
  /** company, team, agent or task */
  level: string;
  /** planned, active, achieved or cancelled */
  status: string;
  parentId: string | null;
  ownerAgentId: string | null;
}

/** GoalListParams selects goals. */
export interface GoalListParams {
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  /** 1,000 at most, and by default */
  limit?: number;
  offset?: number;
  level?: string;
  status?: string;
}

/** AskParams is one question. */
export interface AskParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  issueId: string;
  question: string;
  /** answers to offer */
  options?: string[];
  /** several may be chosen */
  multiple?: boolean;
  idempotencyKey?: string;
}

/** An Interaction is something that is asked of a person. */
export interface Interaction {
  id: string;
  companyId: string;
  createdAt: string;
  updatedAt: string;
  issueId: string;
  /** Kind is ask_user_questions, request_confirmation, request_checkbox_confirmation, request_item_verdicts or suggest_tasks. */
  kind: string;
  /** pending, answered, accepted, rejected, cancelled or expired */
  status: string;
  /** by default the start of its prompt */
  title: string | null;
  summary: string | null;
  payload: InteractionPayload;
  result: InteractionResult | null;
  /** none, wake_assignee or wake_assignee_on_accept */
  continuationPolicy: string;
  idempotencyKey: string | null;
  addresseeUserId: string | null;
  sourceCommentId: string | null;
  sourceRunId: string | null;
  createdByAgentId: string | null;
  createdByUserId: string | null;
  resolvedByUserId: string | null;
  resolvedAt: string | null;
}

/** IssueParams is an issue to add. A field that takes an id also takes a name, and a new label's name adds that label. */
export interface IssueParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  title: string;
  description?: string;
  status?: string;
  priority?: string;
  /** by default its parent's */
  projectId?: string;
  goalId?: string;
  parentId?: string;
  assigneeAgentId?: string;
  assigneeUserId?: string;
  labelIds?: string[];
  blockedByIssueIds?: string[];
  originKind?: string;
  originId?: string;
  originRunId?: string;
  surfaceVisibility?: string;
  requestDepth?: number;
  billingCode?: string;
  assigneeAdapterOverrides?: Record<string, unknown>;
  /** one that its runs join */
  executionWorkspaceId?: string;
  executionWorkspacePreference?: string;
  executionWorkspaceSettings?: Record<string, unknown>;
}

/** An Issue is a piece of work. */
export interface Issue {
  id: string;
  companyId: string;
  createdAt: string;
  updatedAt: string;
  issueNumber: number;
  /** such as BER-12 */
  identifier: string;
  title: string;
  description: string | null;
  /** backlog, todo, in_progress, in_review, blocked, done or cancelled */
  status: string;
  /** critical, high, medium or low */
  priority: string;
  projectId: string | null;
  goalId: string | null;
  parentId: string | null;
  assigneeAgentId: string | null;
  assigneeUserId: string | null;
  labelIds: string[];
  blockedByIssueIds: string[];
  /** Held is set when a sandboxed agent that may not wake its assignee changes it, until a person wakes it. */
  held: boolean;
  /** the run that owns it now */
  checkoutRunId: string | null;
  executionLockedAt: string | null;
  executionWorkspaceId: string | null;
  /** manual, routine_execution, or plugin:ID with an optional :SUFFIX */
  originKind: string;
  originId: string | null;
  originRunId: string | null;
  /** default or plugin_operation */
  surfaceVisibility: string;
  requestDepth: number;
  billingCode: string | null;
  /** These three are kept for plugins, and change no launch. */
  assigneeAdapterOverrides: Record<string, unknown>;
  executionWorkspacePreference: string | null;
  executionWorkspaceSettings: Record<string, unknown>;
  createdByAgentId: string | null;
  createdByUserId: string | null;
  startedAt: string | null;
  completedAt: string | null;
  cancelledAt: string | null;
}

/** IssueListParams selects the issues that have all that it gives. */
export interface IssueListParams {
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  /** 1,000 at most, and by default */
  limit?: number;
  offset?: number;
  status?: string;
  priority?: string;
  projectId?: string;
  goalId?: string;
  parentId?: string;
  assigneeAgentId?: string;
  assigneeUserId?: string;
  surfaceVisibility?: string;
  originKind?: string;
  originKindPrefix?: string;
  originId?: string;
  label?: string;
  /** text in its identifier or title */
  search?: string;
  /** neither done nor cancelled */
  open?: boolean;
}

/** WakeParams names issues whose assignees have work to do. */
export interface WakeParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  issues: string[];
  reason?: string;
  /** IdempotencyKey makes every later wake-up of an issue with the same key return the same run. */
  idempotencyKey?: string;
}

/** A Wakeup is what came of waking one issue's assignee. */
export interface Wakeup {
  issueId: string;
  queued: boolean;
  runId: string | null;
  /** that nothing was queued */
  why?: string;
}

/** Relations are the issues on either side of one. */
export interface Relations {
  blockedBy: IssueSummary[];
  blocks: IssueSummary[];
}

/** BlockParams changes an issue's blockers. */
export interface BlockParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  id: string;
  add?: string[];
  remove?: string[];
}

/** CommentParams is a comment to add. */
export interface CommentParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  issueId: string;
  body: string;
}

/** A Comment is a message in an issue's thread. */
export interface Comment {
  id: string;
  companyId: string;
  createdAt: string;
  updatedAt: string;
  issueId: string;
  body: string;
  /** user, agent or system */
  authorType: string;
  authorAgentId: string | null;
  authorUserId: string | null;
  /** the one that it came through */
  authorPlugin: string | null;
  createdByRunId: string | null;
}

/** An ExternalObject is a thing in another service, as a plugin last saw it. Its texts are that plugin's. */
export interface ExternalObject {
  id: string;
  companyId: string;
  createdAt: string;
  updatedAt: string;
  pluginKey: string;
  providerKey: string;
  objectType: string;
  externalId: string;
  /** http or https, with no query or fragment */
  url: string;
  displayKey: string | null;
  displayTitle: string | null;
  iconKey: string | null;
  statusKey: string | null;
  statusLabel: string | null;
  statusIconKey: string | null;
  /** unknown, open, waiting, running, succeeded, failed, blocked, closed, archived, auth_required or unreachable */
  statusCategory: string;
  /** neutral, info, success, warning, danger or muted */
  statusTone: string;
  /** it is then refreshed only on demand */
  isTerminal: boolean;
  data: Record<string, unknown>;
  remoteVersion: string | null;
  etag: string | null;
  /** unknown, fresh, stale, auth_required or unreachable */
  liveness: string;
  lastErrorCode: string | null;
  lastErrorMessage: string | null;
  lastResolvedAt: string | null;
  /** when fresh turns to stale, which no event tells */
  staleAt: string | null;
}

/** An Overview is what one needs to take up an issue. Its lists are oldest first. */
export interface Overview {
  issue: Issue;
  blockedBy: IssueSummary[];
  blocks: IssueSummary[];
  /** the newest 256 */
  children: IssueSummary[];
  comments: Comment[];
  interactions: Interaction[];
  approvals: Approval[];
  documents: DocumentSummary[];
  attachments: IssueAttachment[];
  /** Names has, by id, what people call the issue's project, goal, parent, labels and blockers, and the company's agents and members. */
  names: Record<string, string>;
}

/** SubtreeParams names the root of a subtree, and what to return with it. */
export interface SubtreeParams {
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  issueId: string;
  /** by default true */
  includeRoot?: boolean;
  includeRelations?: boolean;
  includeDocuments?: boolean;
  includeActiveRuns?: boolean;
  includeAssignees?: boolean;
}

/** A Subtree is an issue's descendants. Its maps are by an issue's id, except that assignees is by an agent's. */
export interface Subtree {
  rootIssueId: string;
  companyId: string;
  issueIds: string[];
  issues: Issue[];
  relations?: Record<string, Relations>;
  documents?: Record<string, DocumentSummary[]>;
  activeRuns?: Record<string, RunSummary[]>;
  assignees?: Record<string, AgentSummary>;
}

/** OrchestrationParams names the issues to sum up. */
export interface OrchestrationParams {
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  issueId: string;
  includeSubtree?: boolean;
  /** count the costs of only the issues that have it */
  billingCode?: string;
}

/** An Orchestration says how the work on some issues stands. */
export interface Orchestration {
  issueId: string;
  companyId: string;
  subtreeIssueIds: string[];
  relations: Record<string, Relations>;
  approvals: IssueApproval[];
  /** the newest 1,000, newest first */
  runs: RunSummary[];
  costs: Costs;
  invocationBlocks: InvocationBlock[];
}

/** CheckoutParams names an issue, and a run with its agent. Those are by default the caller's. */
export interface CheckoutParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  issueId: string;
  agentId?: string;
  runId?: string;
}

/** A Checkout says who owns an issue. */
export interface Checkout {
  issueId: string;
  status: string;
  assigneeAgentId: string | null;
  checkoutRunId: string | null;
}

/** InteractionParams is an interaction to add. */
export interface InteractionParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  issueId: string;
  kind: string;
  payload: InteractionPayload;
  title?: string;
  summary?: string;
  /** ContinuationPolicy is by default none for request_confirmation, and otherwise wake_assignee. */
  continuationPolicy?: string;
  /** IdempotencyKey makes the same request on the same issue return the first interaction. A different one is refused. */
  idempotencyKey?: string;
  /** the only person, besides the owner, who can answer */
  addresseeUserId?: string;
  sourceCommentId?: string;
  /** by default the caller's */
  sourceRunId?: string;
}

/** InteractionListParams selects interactions. */
export interface InteractionListParams {
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  /** 1,000 at most, and by default */
  limit?: number;
  offset?: number;
  issueId?: string;
  status?: string;
}

/** RespondParams is a person's answer. */
export interface RespondParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  id: string;
  /** which the interaction must then belong to */
  issueId?: string;
  /** accept, which also gives answers and verdicts, or reject */
  action: string;
  reason?: string;
  answers?: UserAnswer[];
  /** by default the payload's */
  selectedOptionIds?: string[];
  /** by default all */
  selectedClientKeys?: string[];
  /** Verdicts may come a few at a time. With none, all that are left are approved. */
  verdicts?: ItemVerdict[];
}

/** Responded is an interaction after an answer. */
export interface Responded {
  interaction: Interaction;
  /** false if it was no longer pending, and so was left as it was */
  applied: boolean;
}

/** LabelParams is a label to add. */
export interface LabelParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  name: string;
  /** such as #64748b */
  color?: string;
}

/** A Label marks issues. */
export interface Label {
  id: string;
  companyId: string;
  createdAt: string;
  updatedAt: string;
  name: string;
  color: string;
}

/** PageParams selects a part of a list. */
export interface PageParams {
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  /** 1,000 at most, and by default */
  limit?: number;
  offset?: number;
}

/** ManagedListParams names a plugin. */
export interface ManagedListParams {
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  pluginKey: string;
}

/** Managed is one declaration of a plugin, as a company has it. */
export interface Managed {
  pluginKey: string;
  /** agent, project, routine or skill */
  resourceKind: string;
  resourceKey: string;
  companyId: string;
  /** missing, missing_refs, resolved, created, relinked or reset */
  status: string;
  /** At most the one of its kind is set. */
  agent?: Agent;
  project?: Project;
  routine?: Routine;
  skill?: Skill;
  /** what a routine needs reconciled first */
  missingRefs?: ManagedKey[];
  /** of an agent's instructions or a skill, that differ from the manifest's */
  changedFiles?: string[];
}

/** ManagedRef names a declaration in a company. */
export interface ManagedRef {
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  pluginKey: string;
  resourceKind: string;
  resourceKey: string;
}

/** ManagedParams names a declaration. The last two take the place of a routine's references. */
export interface ManagedParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  pluginKey: string;
  resourceKind: string;
  resourceKey: string;
  assigneeAgentId?: string;
  projectId?: string;
}

/** ManagedBindParams names a plugin's agent, and a local one or "" for none. */
export interface ManagedBindParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  pluginKey: string;
  agentKey: string;
  agentId: string;
}

/** In is embedded in the parameters of each method of the board. */
export interface In {
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
}

/** A Standing is what a caller is in a company. */
export interface Standing {
  actor: Actor;
  /** null for a plugin, and for an agent in a session */
  member: Member | null;
  permissions: Permission[];
  methods: string[];
}

/** MemberParams is a person to add. */
export interface MemberParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  name: string;
  /** viewer by default */
  membershipRole?: string;
  /** active by default */
  status?: string;
}

/** A Member is a person or an outside agent in one company. */
export interface Member {
  id: string;
  companyId: string;
  createdAt: string;
  updatedAt: string;
  name: string;
  /** user or agent */
  principalType: string;
  /** its id as an actor or an assignee: "owner" for the home's owner, and else its own id */
  principalId: string;
  /** pending, active, suspended or archived */
  status: string;
  /** owner, admin, operator or viewer; an agent's is member or viewer */
  membershipRole: string;
  grants: Grant[];
}

/** MemberListParams selects members. */
export interface MemberListParams {
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  includeArchived?: boolean;
}

/** InviteParams is an invite to make. */
export interface InviteParams {
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  /** human by default */
  allowedJoinTypes?: string;
  /** viewer by default */
  humanRole?: string;
  name?: string;
  /** sign this member in, in place of adding one */
  memberId?: string;
  /** given to an agent that joins */
  agentMessage?: string;
  defaultsPayload?: Record<string, unknown>;
  /** 72 hours by default, and 30 days at most */
  expiresInSeconds?: number;
}

/** A NewInvite has its secret, which cannot be shown again. */
export interface NewInvite {
  id: string;
  companyId: string;
  createdAt: string;
  updatedAt: string;
  /** company_join */
  inviteType: string;
  /** human, agent or both */
  allowedJoinTypes: string;
  humanRole: string;
  /** the new member's; if null, whoever joins chooses */
  name: string | null;
  /** the member that it signs in again, or that it made */
  memberId: string | null;
  agentMessage: string | null;
  defaultsPayload: Record<string, unknown>;
  /** active, revoked, accepted or expired */
  state: string;
  invitedByUserId: string | null;
  expiresAt: string;
  revokedAt: string | null;
  acceptedAt: string | null;
  token: string;
  /** only a path, while the daemon serves no HTTP */
  url: string;
}

/** InviteListParams selects invites. */
export interface InviteListParams {
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  /** 1,000 at most, and by default */
  limit?: number;
  offset?: number;
  state?: string;
}

/** An Invite lets one person or outside agent join a company. Its id is a hash of its token. */
export interface Invite {
  id: string;
  companyId: string;
  createdAt: string;
  updatedAt: string;
  /** company_join */
  inviteType: string;
  /** human, agent or both */
  allowedJoinTypes: string;
  humanRole: string;
  /** the new member's; if null, whoever joins chooses */
  name: string | null;
  /** the member that it signs in again, or that it made */
  memberId: string | null;
  agentMessage: string | null;
  defaultsPayload: Record<string, unknown>;
  /** active, revoked, accepted or expired */
  state: string;
  invitedByUserId: string | null;
  expiresAt: string;
  revokedAt: string | null;
  acceptedAt: string | null;
}

/** PendingParams says where to look. */
export interface PendingParams {
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  /** every one that the caller reaches */
  allCompanies?: boolean;
}

/** A Pending is an interaction or an approval that waits for a person. The events issue.interaction.* and approval.* tell of each change to the list. */
export interface Pending {
  /** interaction or approval */
  type: string;
  id: string;
  companyId: string;
  title: string;
  /** of an approval, the first */
  issueId: string | null;
  identifier: string | null;
  /** an agent's name or a person's id, if it is known */
  askedBy: string;
  createdAt: string;
}

/** GrantListParams selects grants. PrincipalID may be a name. */
export interface GrantListParams {
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  /** 1,000 at most, and by default */
  limit?: number;
  offset?: number;
  principalType?: string;
  principalId?: string;
}

/** A Grant gives a member or an agent one of Paperclip's permission keys. */
export interface Grant {
  id: string;
  companyId: string;
  createdAt: string;
  updatedAt: string;
  /** user or agent */
  principalType: string;
  principalId: string;
  permissionKey: string;
  /** null for the whole company */
  scope: Record<string, unknown>;
  grantedByUserId: string | null;
}

/** GrantSetParams is all that a principal is to have. */
export interface GrantSetParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  /** by default a member is looked for, and then an agent */
  principalType?: string;
  principalId: string;
  grants: GrantParams[];
}

/** An AccessSummary counts the members that are not archived, the home's owner among them. */
export interface AccessSummary {
  companyId: string;
  memberCount: number;
  activeMemberCount: number;
  grantCount: number;
}

/** A Policy limits who may assign work in, or to, one resource. */
export interface Policy {
  companyId: string;
  resourceType: string;
  resourceId: string;
  policy: Record<string, unknown>;
  updatedAt: string | null;
}

/** PolicyRef names a resource. */
export interface PolicyRef {
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  /** company, agent, project or issue */
  resourceType: string;
  /** an id, name or identifier; a company needs none */
  resourceId?: string;
}

/** PolicyParams is a resource's new policy. */
export interface PolicyParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  /** company, agent, project or issue */
  resourceType: string;
  /** an id, name or identifier; a company needs none */
  resourceId?: string;
  policy: Record<string, unknown>;
}

/** PreviewAssignmentParams is who would assign what. With neither actor, that is the caller. */
export interface PreviewAssignmentParams {
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  actorUserId?: string;
  actorAgentId?: string;
  /** if none, a new issue */
  issueId?: string;
  projectId?: string;
  parentIssueId?: string;
  assigneeAgentId?: string;
  assigneeUserId?: string;
}

/** A Decision allows or denies an action. */
export interface Decision {
  allowed: boolean;
  action: string;
  /** a code, such as allow_explicit_grant or deny_scope */
  reason: string;
  explanation: string;
  /** the one that allows it */
  grant?: Grant;
}

/** AuditListParams selects entries. Each field that is given must be equal. */
export interface AuditListParams {
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  /** 1,000 at most, and by default */
  limit?: number;
  offset?: number;
  action?: string;
  actorType?: string;
  /** or the name of a member or an agent */
  actorId?: string;
  entityType?: string;
  entityId?: string;
  decision?: string;
  /** text anywhere in the entry, whatever its case */
  search?: string;
}

/** An AuditEntry records a decision. */
export interface AuditEntry {
  id: string;
  companyId: string;
  actorType: string;
  actorId: string;
  /** issue.assign, invite.accept, or a method's name */
  action: string;
  entityType: string;
  entityId: string;
  /** allow or deny */
  decision: string;
  /** has the decision too, and an explanation */
  details: Record<string, unknown>;
  createdAt: string;
}

/** RoutineParams is a routine to add. */
export interface RoutineParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  title: string;
  description?: string;
  status?: string;
  priority?: string;
  projectId?: string;
  goalId?: string;
  parentIssueId?: string;
  assigneeAgentId?: string;
  concurrencyPolicy?: string;
  catchUpPolicy?: string;
  activityGatePolicy?: string;
  activityGateScope?: string;
  triggers?: RoutineTrigger[];
  variables?: RoutineVariable[];
  issueTemplate?: IssueTemplate;
}

/** A Routine opens the same issue again and again. */
export interface Routine {
  id: string;
  companyId: string;
  createdAt: string;
  updatedAt: string;
  /** this and the description are its issues', with each {{variable}} filled in */
  title: string;
  description: string | null;
  /** active, paused or archived */
  status: string;
  priority: string;
  projectId: string | null;
  goalId: string | null;
  parentIssueId: string | null;
  assigneeAgentId: string | null;
  /** coalesce_if_active, skip_if_active or always_enqueue */
  concurrencyPolicy: string;
  /** skip_missed or enqueue_missed_with_cap */
  catchUpPolicy: string;
  /** always or require_external_activity */
  activityGatePolicy: string;
  /** company or project */
  activityGateScope: string;
  /** with none, it runs only by hand */
  triggers: RoutineTrigger[];
  /** one for each that its title or description has */
  variables: RoutineVariable[];
  issueTemplate: IssueTemplate | null;
  nextRunAt: string | null;
  lastTriggeredAt: string | null;
  /** when it last opened an issue */
  lastEnqueuedAt: string | null;
  createdByAgentId: string | null;
  createdByUserId: string | null;
}

/** RoutineListParams selects routines. */
export interface RoutineListParams {
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  /** 1,000 at most, and by default */
  limit?: number;
  offset?: number;
  status?: string;
}

/** RoutineFireParams names a routine, and what differs for this one run. */
export interface RoutineFireParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  id: string;
  variables?: Record<string, unknown>;
  assigneeAgentId?: string;
  projectId?: string;
}

/** A RoutineRun is one firing of a routine. */
export interface RoutineRun {
  id: string;
  companyId: string;
  createdAt: string;
  updatedAt: string;
  routineId: string;
  /** schedule or manual */
  source: string;
  /** issue_created, and then completed or failed; or coalesced, or skipped */
  status: string;
  /** the time that it stands for */
  triggeredAt: string;
  /** DispatchFingerprint is equal for runs with the same variables, assignee and project. Only those hold each other back. */
  dispatchFingerprint: string;
  variables: Record<string, string>;
  linkedIssueId: string | null;
  coalescedIntoRunId: string | null;
  /** also why it was skipped */
  failureReason: string | null;
  completedAt: string | null;
}

/** RoutineRunsParams selects routines' runs. */
export interface RoutineRunsParams {
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  /** 1,000 at most, and by default */
  limit?: number;
  offset?: number;
  routineId?: string;
}

/** RunListParams selects runs. */
export interface RunListParams {
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  /** 1,000 at most, and by default */
  limit?: number;
  offset?: number;
  status?: string;
  agentId?: string;
  issueId?: string;
  sessionId?: string;
  conversationId?: string;
}

/** RunOutputParams selects a run's output. */
export interface RunOutputParams {
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  id: string;
  /** 0, or an earlier answer's next */
  offset?: number;
  /** Wait returns only once there is text, the run is over, or it no longer has Status, if that is given. */
  wait?: boolean;
  status?: string;
}

/** RunText is a piece of a run's output. The pieces join with nothing between them. */
export interface RunText {
  text: string;
  next: number;
  /** the run is over, and this is the last piece */
  done: boolean;
  run: Run;
}

/** WorkspaceListParams selects execution workspaces. */
export interface WorkspaceListParams {
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  /** 1,000 at most, and by default */
  limit?: number;
  offset?: number;
  status?: string;
  projectId?: string;
  sourceIssueId?: string;
}

/** An ExecutionWorkspace is a worktree, a sandbox or a folder in which runs work. */
export interface ExecutionWorkspace {
  id: string;
  companyId: string;
  createdAt: string;
  updatedAt: string;
  /** its session's */
  name: string;
  /** active, or archived once its session is removed */
  status: string;
  /** the session that holds it, which worktree.diff and worktree.merge take */
  sessionId: string;
  projectId: string | null;
  sourceIssueId: string | null;
  /** git_worktree, local_fs or sandbox */
  providerType: string;
  /** the project's folder, or the agent's scratch folder */
  source: string;
  /** the worktree, or else that folder */
  path: string;
  cwd: string;
  branchName: string | null;
  baseRef: string | null;
  sandboxId: string | null;
}

/** ConversationParams is a conversation to open. */
export interface ConversationParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  agentId: string;
  taskKey?: string;
  reason?: string;
}

/** A Conversation is a series of prompts to one agent, which remembers the earlier ones. */
export interface Conversation {
  id: string;
  companyId: string;
  createdAt: string;
  updatedAt: string;
  agentId: string;
  /** active or closed */
  status: string;
  taskKey: string | null;
  reason: string | null;
  /** the one that opened it */
  plugin: string | null;
}

/** ConversationListParams selects conversations. */
export interface ConversationListParams {
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  /** 1,000 at most, and by default */
  limit?: number;
  offset?: number;
  agentId?: string;
  status?: string;
}

/** SkillParams is a skill to add. Its name is by default its slug. */
export interface SkillParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  slug: string;
  name?: string;
  description?: string;
  markdown: string;
  files?: Record<string, string>;
}

/** A Skill is know-how that an agent is handed at launch. */
export interface Skill {
  id: string;
  companyId: string;
  createdAt: string;
  updatedAt: string;
  /** its folder's name */
  slug: string;
  name: string;
  description: string | null;
  /** its SKILL.md */
  markdown: string;
  /** further files, by relative path */
  files: Record<string, string>;
}

/** CompanyAddParams is a company to add. */
export interface CompanyAddParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  name: string;
  description?: string;
}

/** A Company has Paperclip's field names. */
export interface Company {
  id: string;
  name: string;
  description: string | null;
  /** active, paused or archived */
  status: string;
  /** starts the identifiers of its issues */
  issuePrefix: string;
  default: boolean;
  createdAt: string;
  updatedAt: string;
}

/** Daemon describes a home's daemon. PID and Version are null when none runs. */
export interface Daemon {
  running: boolean;
  pid: number | null;
  socket: string;
  version: string | null;
}

/** EnvironmentAddParams is an environment to add. */
export interface EnvironmentAddParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  name: string;
  /** its key, or PLUGIN:KEY */
  driver: string;
  company?: string;
  config?: unknown;
}

/** An Environment is a plugin's driver with a config, for one company. */
export interface Environment {
  id: string;
  name: string;
  companyId: string;
  plugin: string;
  driver: string;
  /** with references to secrets, never their values */
  config?: unknown;
  /** the one that was captured last */
  template?: string;
  createdAt: string;
  leases?: EnvironmentLease[];
  /** of the call that returned it */
  warnings?: string[];
}

/** An EnvironmentRef names an environment. */
export interface EnvironmentRef {
  environment: string;
}

/** EnvironmentHealth is a provider's answer to a probe. */
export interface EnvironmentHealth {
  ok: boolean;
  summary: string;
  diagnostics: EnvironmentFinding[];
  /** those of its optional ones that berth uses */
  features: string[];
}

/** EnvironmentRemoveParams names an environment to delete. */
export interface EnvironmentRemoveParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  environment: string;
  /** Force gives up the files that have not come back, and whatever the provider fails to delete. */
  force?: boolean;
}

/** EnvironmentSetupParams is a step of a set-up. With neither switch, one is started unless there is one. */
export interface EnvironmentSetupParams {
  environment: string;
  capture?: boolean;
  cancel?: boolean;
}

/** An EnvironmentSetup is where a set-up stands. */
export interface EnvironmentSetup {
  status: string;
  /** the provider's, to connect with; berth neither runs nor stores it */
  command?: string;
  token?: string;
  expiresAt?: string;
  template?: string;
  warnings?: string[];
}

/** EnvironmentLoginParams is a login to run. */
export interface EnvironmentLoginParams {
  environment: string;
  /** claude, codex or grok */
  agent: string;
  stdin?: number;
  tag: string;
}

/** An EnvironmentExit is how a command in an environment ended. */
export interface EnvironmentExit {
  /** 128 plus its number after a signal */
  exitCode: number;
  streams: number[];
  /** the auth.json that a login wrote */
  credential?: string;
}

/** EnvironmentIngressParams names a port in a session's lease. */
export interface EnvironmentIngressParams {
  session: string;
  port: number;
  path: string;
}

/** An EnvironmentEndpoint is a way in to that port, for as long as the lease lasts. */
export interface EnvironmentEndpoint {
  url: string;
  /** secret */
  headers: Record<string, string>;
}

/** EnvironmentStreams are as in [ExecParams]. */
export interface EnvironmentStreams {
  stdin?: number;
  tag: string;
}

/** EnvironmentSignalParams names a signal. */
export interface EnvironmentSignalParams {
  signal: string;
}

/** EventsParams selects a page of events. */
export interface EventsParams {
  after?: number;
  limit?: number;
  wait?: boolean;
  /** a whole id */
  session?: string;
  /** prefixes, of which a type must have one */
  types?: string[];
  /** prefixes, of which it must have none */
  exclude?: string[];
}

/** An EventPage is a run of events. Cursor is where the next page starts. */
export interface EventPage {
  events: Event[];
  cursor: number;
}

/** RecentParams selects the newest events. */
export interface RecentParams {
  limit?: number;
  /** a whole id */
  session?: string;
  /** prefixes, of which a type must have one */
  types?: string[];
  /** prefixes, of which it must have none */
  exclude?: string[];
}

/** NodeListParams says how much to list. */
export interface NodeListParams {
  sessions?: boolean;
  /** ended sessions too */
  all?: boolean;
  /** Fresh asks each host first, and reports one that takes over 3 seconds as offline. */
  fresh?: boolean;
  /** SSHAuthSock is the SSH agent to reach hosts with from now on. */
  sshAuthSock?: string;
}

/** Nodes is the other machines, by name. */
export interface Nodes {
  /** this machine's name */
  self: string;
  nodes: Node[];
  sessions: Session[];
}

/** HostParams is a host to add. */
export interface HostParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  name: string;
  /** ssh://[USER@]HOST[:PORT][?berth=PATH&home=FOLDER] */
  url: string;
  sshAuthSock?: string;
}

/** A Node is another machine's daemon. */
export interface Node {
  name: string;
  /** ssh or nats */
  via: string;
  /** of a host */
  url?: string;
  /** online or offline */
  state: string;
  reason?: string;
  /** null if never */
  lastSeen: string | null;
  version?: string;
  /** its sessions can be read, typed into and started from here */
  control: boolean;
  /** how many sessions */
  running: number;
}

/** A HostTarget names a host. */
export interface HostTarget {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  name: string;
}

/** JoinParams is a fleet to join. */
export interface JoinParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  /** tls://HOST:PORT or nats://HOST:PORT; several are separated by commas */
  url: string;
  node: string;
  /** Credential is the text of this node's file from berth fleet init. Without it the server must be open to all, and a node's name proves nothing. */
  credential?: string;
  /** AllowControl lets every node read, type into and start sessions here. */
  allowControl?: boolean;
  /** Replace takes the name from the machine that has it. */
  replace?: boolean;
}

/** A Membership is this machine's place in a fleet. */
export interface Membership {
  joined: boolean;
  node?: string;
  url?: string;
  allowControl: boolean;
  /** it joined without a credential */
  open?: boolean;
  connected: boolean;
  /** why it is not connected or misses a node, or after leaving, why its name is still taken */
  reason?: string;
}

/** LeaveParams has only an operation. */
export interface LeaveParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
}

/** SendParams is a message for one or more targets: sessions, or "owner", each perhaps with @NODE. */
export interface SendParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  targets: string[];
  kind?: MessageKind;
  subject?: string;
  text: string;
  references?: Reference[];
  paths?: string[];
  parentMessageId?: string;
  replyTimeoutMs?: number;
}

/** Sent says what a send or a reply stored. A retry gives the present statuses. */
export interface Sent {
  operationId: string;
  idempotent: boolean;
  chainId: string;
  held: boolean;
  results: SendResult[];
}

/** ReplyParams is the answer to a request. */
export interface ReplyParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  messageId: string;
  subject?: string;
  text: string;
  references?: Reference[];
  paths?: string[];
}

/** InboxParams says how much to read, and whether to wait for the first message. */
export interface InboxParams {
  wait?: boolean;
  limit?: number;
  /** MaxBytes bounds the fenced text of all messages but the first. */
  maxBytes?: number;
  /** MessageID reads only that message, out of turn, if it is unread. */
  messageId?: string;
  /** Key, which the caller makes up for one read, lets a retry of that read have the same messages at once. */
  key?: string;
}

/** An Inbox is unread mail. */
export interface Inbox {
  messages: Letter[];
  more: boolean;
}

/** MailAckParams names messages that the caller has taken in. */
export interface MailAckParams {
  ids: string[];
}

/** A MessageRef names a message by its id, or at least the first 8 characters of that. */
export interface MessageRef {
  messageId: string;
}

/** An Outcome is what became of a request: a Reply, or the Reason for none. */
export interface Outcome {
  request: Message;
  reply?: Letter;
  /** Reason is timed_out, recipient_ended, recipient_idle, cancelled, failed or chain_closed. */
  reason?: string;
  /** Notice is the message in which berth said so. Like a reply, it is unread until mail.ack. */
  notice?: Letter;
}

/** A Letter is a message with the form in which it is shown to a model. */
export interface Letter {
  id: string;
  chainId: string;
  parentId: string | null;
  /** a name */
  from: string;
  to: string;
  kind: MessageKind;
  subject: string;
  text: string;
  references: Reference[];
  paths: string[];
  status: string;
  receipt: string;
  replyStatus: string;
  createdAt: string;
  fromId: string;
  toId: string;
  hop: number;
  revision: number;
  receivedAt?: string;
  /** why a request has no reply */
  reason?: string;
  /** a reply to a request that had timed out */
  late?: boolean;
  /** retention has removed its content */
  expired?: boolean;
  /** InTransit marks a pending message that its recipient's node has not yet acknowledged. */
  inTransit?: boolean;
  /** OriginID is the id that a message from another node has there. */
  originId?: string;
  /** Fenced names the sender, and holds the whole body so that it cannot pass for anything else. */
  fenced: string;
}

/** MailListParams selects messages. Cursors stay valid while mail comes and goes. */
export interface MailListParams {
  /** from it or to it */
  session?: string;
  /** only this one; not_found if the caller cannot see it */
  messageId?: string;
  chainId?: string;
  parentId?: string;
  status?: string;
  limit?: number;
  cursor?: string;
  /** Inbound keeps only the messages to Session, or without one to the caller. */
  inbound?: boolean;
  /** Count asks for the page's Total, which takes longer the more there are. */
  count?: boolean;
}

/** A MessagePage is some messages, and their chains. */
export interface MessagePage {
  messages: Message[];
  chains: Chain[];
  nextCursor?: string;
  total?: number;
}

/** ControlParams is an action on a chain (pause, resume, close) or on a message (cancel, release, recheck, resolve_accepted, resolve_closed). */
export interface ControlParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  action: string;
  id: string;
  expectedRevision?: number;
}

/** Controlled is the chain or the message afterwards. */
export interface Controlled {
  chain?: Chain;
  message?: Message;
  cancelled: number;
}

/** MailSettings apply to all mail. */
export interface MailSettings {
  revision: number;
  enabled: boolean;
  paused: boolean;
  maxConcurrent: number;
  requestTimeoutMs: number;
  retentionDays: number;
  /** 0 is no limit */
  maxHops: number;
  /** ReceiptTimeoutMs is how long a request may go unreceived before its sender is told. */
  receiptTimeoutMs: number;
  maxQueuedBytes: number;
  maxStoredBytes: number;
  /** of mail that has not been handed over */
  queuedBytes: number;
  storedBytes: number;
  /** one of them is at 90% of its limit */
  nearlyFull: boolean;
}

/** ConfigureParams has the settings to change. */
export interface ConfigureParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  expectedRevision?: number;
  enabled?: boolean;
  paused?: boolean;
  maxConcurrent?: number;
  requestTimeoutMs?: number;
  retentionDays?: number;
  maxHops?: number;
  receiptTimeoutMs?: number;
  maxQueuedBytes?: number;
  maxStoredBytes?: number;
}

/** DirectoryParams selects sessions or workspaces. */
export interface DirectoryParams {
  /** sessions, the default, or workspaces */
  scope?: string;
  workspace?: string;
  title?: string;
  query?: string;
  cursor?: string;
  limit?: number;
}

/** A Directory is one page, in order of title. */
export interface Directory {
  sessions?: Correspondent[];
  workspaces?: Workspace[];
  total: number;
  nextCursor?: string;
}

/** CreateParams is a task for a new session, in exactly one of three places. */
export interface CreateParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  task: string;
  workspaceId?: string;
  newProject?: NewProject;
  existingProject?: ExistingProject;
  title?: string;
  subject?: string;
}

/** Created says how far a create has come. */
export interface Created {
  operationId: string;
  phase: string;
  sessionId: string;
  title: string;
  workspace: Workspace;
  firstMessage?: SendResult;
}

/** CarryParams is a packet from a guest. */
export interface CarryParams {
  guest: Guest;
  packet: unknown;
}

/** A Guest is a daemon as it introduces itself to its host. */
export interface Guest {
  id: string;
  /** what it would like to be called */
  name: string;
}

/** Collected is a packet for a guest. */
export interface Collected {
  packet: unknown;
}

/** ChainsParams selects chains. */
export interface ChainsParams {
  /** only those with a message from it or to it, in the order of those messages */
  session?: string;
  limit?: number;
  cursor?: string;
}

/** A ChainPage is some chains. */
export interface ChainPage {
  chains: ChainSummary[];
  nextCursor?: string;
}

/** UnreadParams says how many messages to show. */
export interface UnreadParams {
  /** by default none */
  limit?: number;
}

/** Unread is what mail.inbox would give the owner. */
export interface Unread {
  /** up to MaxUnreadCount */
  count: number;
  /** newest first, in brief like a ChainSummary's last */
  messages: Message[];
}

/** LogsParams selects output. From is by default the oldest offset. */
export interface LogsParams {
  session: string;
  stderr?: boolean;
  from?: number;
  follow?: boolean;
}

/** An Output is a wire stream, and the log offset of its first byte. */
export interface Output {
  stream: number;
  from: number;
}

/** A Chunk is the output from From up to Next. */
export interface Chunk {
  /** (base64) */
  data: string;
  from: number;
  next: number;
}

/** A Target names a session by its name, its id or a unique prefix of its id. */
export interface Target {
  session: string;
}

/** Offsets describes a session's two logs. A terminal has only Stdout. */
export interface Offsets {
  stdout: Extent;
  stderr: Extent;
}

/** AckParams says that the reader has every byte before Offset. */
export interface AckParams {
  session: string;
  stderr?: boolean;
  offset: number;
}

/** ExpectParams describes text to wait for. Pattern is in Go's syntax, where ^ and $ match at each line. With neither offset, both logs are searched from the last input; otherwise only those that have one. */
export interface ExpectParams {
  session: string;
  pattern: string;
  from?: number;
  stderrFrom?: number;
  /** SkipDropped starts at the oldest offset, where the given one has been dropped. */
  skipDropped?: boolean;
}

/** A Match is text that was waited for. It ends at or before Offset. */
export interface Match {
  text: string;
  stderr?: boolean;
  offset: number;
}

/** PreviewsParams selects sessions, and how many lines to show of each. */
export interface PreviewsParams {
  sessions: PreviewTarget[];
  lines?: number;
  wait?: boolean;
}

/** A Preview is the end of a terminal's screen, or of a piped session's stdout and then its stderr. It holds no control characters. */
export interface Preview {
  /** as the caller named it */
  session: string;
  /** the length of both logs together */
  offset: number;
  title: string;
  lines: string[];
}

/** RunParams describes a session to start. */
export interface RunParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  name?: string;
  command?: string[];
  /** absolute; by default the home folder */
  cwd?: string;
  /** stored, and never shown */
  env?: Record<string, string>;
  mode?: Mode;
  cols?: number;
  rows?: number;
  /** Lossless makes the program wait for a reader that acknowledges its output. */
  lossless?: boolean;
  /** Trace reports every process, however short-lived. */
  trace?: boolean;
  /** Bare adds nothing of berth's: Env is the whole environment, and the terminal's queries are left to whoever reads the output. Such a session is never an agent. */
  bare?: boolean;
  /** Agent is the kind of agent; by default it is guessed from the command's name. */
  agent?: string;
  /** Headless runs the agent over its own protocol, without its terminal interface. */
  headless?: boolean;
  /** Prompt is submitted to the agent once it is ready. */
  prompt?: string;
  /** Worktree gives the session a git worktree of its own, on a new Branch that starts at Base. */
  worktree?: boolean;
  branch?: string;
  base?: string;
  /** Sandbox gives the session a sandbox of its own, around its folder. */
  sandbox?: SandboxOptions;
  /** In names a sandbox to run in. Cwd is then a path inside it, by default its working folder. */
  in?: string;
  /** Node is another machine to run on. Paths and the login environment are then that one's. */
  node?: string;
  /** Environment names one to run in, with a copy of Cwd whose changes come back. The session is piped. */
  environment?: string;
  /** AwaitAttach holds a terminal's output back, briefly, for its first viewer. */
  awaitAttach?: boolean;
  /** Terminal is what is known of that viewer's terminal beforehand. */
  terminal?: Terminal;
  /** Inherit replaces the user's login environment. */
  inherit?: Inherit;
  clientId?: string;
  sessionId?: string;
  adapterSessionId?: string;
  metadata?: unknown;
}

/** A Session is a program that berth hosts. */
export interface Session {
  id: string;
  name: string;
  status: Status;
  activity: Activity;
  activityReason: string;
  /** when it took up this activity or question, started, or ended */
  activityAt: string;
  mode: Mode;
  command: string[];
  cwd: string;
  /** null unless running */
  pid: number | null;
  /** null unless running */
  holderPid: number | null;
  /** 0 when piped */
  cols: number;
  rows: number;
  startedAt: string;
  stoppedAt: string | null;
  /** null after death by a signal */
  exitCode: number | null;
  signal: string | null;
  /** the offset at which stdout ends */
  outputBytes: number;
  stderrBytes: number;
  /** 1, and one more for each restart */
  run: number;
  lossless?: boolean;
  trace?: boolean;
  bare?: boolean;
  /** of the explicit variables */
  envNames?: string[];
  /** its kind, if it is a known agent */
  agent?: string;
  headless?: boolean;
  /** hook, protocol or screen */
  activitySource?: string;
  /** what agent.answer would answer */
  question?: Question;
  /** its path */
  worktree?: string;
  branch?: string;
  /** what the branch started from */
  base?: string;
  /** its name */
  sandbox?: string;
  sandboxId?: string;
  /** its program's pid in the sandbox, which stays after the end */
  innerPid?: number;
  /** the other machine that it is on */
  node?: string;
  /** that machine is away, and this is what was last known */
  offline?: boolean;
  /** its name */
  environment?: string;
  clientId?: string;
  sessionId?: string;
  adapterSessionId?: string;
  metadata?: unknown;
}

/** RestartParams names a session to run again. */
export interface RestartParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  session: string;
  inherit?: Inherit;
  /** IfLost leaves the session alone unless its status is unknown. */
  ifLost?: boolean;
}

/** ListParams selects sessions. */
export interface ListParams {
  all?: boolean;
}

/** A Process is one member of a session's tree. */
export interface Process {
  pid: number;
  parentPid: number;
  pgid: number;
  argv: string[];
  /** the letter that ps shows */
  state?: string;
  /** In a sandbox, the same three ids as its programs see them. */
  innerPid?: number;
  innerParentPid?: number;
  innerPgid?: number;
}

/** WaitParams names the run to wait for: by default, the present one. */
export interface WaitParams {
  session: string;
  run?: number;
}

/** SignalParams names a signal, like TERM, SIGTERM or 15, and where it goes. */
export interface SignalParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  session: string;
  signal: string;
  group?: boolean;
}

/** StopParams says how to stop a session. By default an interactive shell is hung up on, and anything else gets SIGTERM. */
export interface StopParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  session: string;
  signal?: string;
  hangup?: boolean;
  graceMs?: number;
}

/** RemoveParams names a session to delete. */
export interface RemoveParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  session: string;
  force?: boolean;
}

/** Op is embedded in the parameters of each method that changes something. */
export interface Op {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
}

/** TypeParams is input for a session: Text or Data, then Enter, then EOF. */
export interface TypeParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  session: string;
  text?: string;
  /** (base64) */
  data?: string;
  enter?: boolean;
  /** EOF closes a piped session's stdin, or presses a terminal's C-d. */
  eof?: boolean;
  /** IfInputs refuses the call, with conflict, unless the session has had exactly this many inputs. It is for typing only into a screen that was looked at. */
  ifInputs?: number;
}

/** KeysParams names keys, such as C-c, Up or Enter. */
export interface KeysParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  session: string;
  keys: string[];
}

/** ResizeParams is a session's new size. */
export interface ResizeParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  session: string;
  cols?: number;
  rows?: number;
}

/** ScreenParams says how to show a screen. */
export interface ScreenParams {
  session: string;
  scrollback?: boolean;
  /** keep colours and styles */
  ansi?: boolean;
  /** make one line of rows that wrapped */
  join?: boolean;
}

/** A Screen is what a session's terminal shows. The cursor counts from 0. */
export interface Screen {
  text: string;
  title: string;
  cursorCol: number;
  cursorRow: number;
  cols?: number;
  rows?: number;
  bracketedPaste: boolean;
  /** While the session runs: how many inputs it has had, each call and each piece of a viewer's typing being one; when the last was; and the offset that the screen shows at least up to. */
  inputs: number;
  lastInput?: string;
  offset: number;
}

/** AttachParams describes a viewer. */
export interface AttachParams {
  session: string;
  cols?: number;
  rows?: number;
  terminal?: Terminal;
  /** Input is a stream that the caller has opened; without one the viewer is read-only. Its clean end closes a piped session's stdin. */
  input?: number;
  /** Raw treats a terminal like a pipe: Stdout is its log, with no repaint, and the clean end of Input is an end of file for each later read. */
  raw?: boolean;
  /** From and StderrFrom are where a piped session's streams start: by default at the acknowledged offset if it is lossless, else at the oldest. */
  from?: number;
  stderrFrom?: number;
  /** SSHAuthSock is the socket of the viewer's SSH agent. */
  sshAuthSock?: string;
  /** MaxScrollback is the most rows of scrollback in the first repaint; by default it has all. */
  maxScrollback?: number;
  /** Resume lets the viewer carry on after its connection breaks. */
  resume?: Resume;
}

/** An Attachment is an open viewer. Its streams end when the session does. */
export interface Attachment {
  viewer: number;
  run: number;
  stdout: Output;
  stderr?: Output;
  /** Typed answers Resume while the session runs: how many bytes it has taken under that key. Input goes on from there. */
  typed?: number;
}

/** ViewParams is a viewer's changed terminal. */
export interface ViewParams {
  session: string;
  viewer: number;
  cols?: number;
  rows?: number;
  terminal?: Terminal;
}

/** DetachParams names a viewer. */
export interface DetachParams {
  session: string;
  viewer: number;
}

/** A Location is a session and, while it runs, its holder's socket. */
export interface Location {
  session: Session;
  socket?: string;
}

/** A Plugin is an installed plugin. */
export interface Plugin {
  /** the manifest's */
  id: string;
  /** this installation's */
  uuid: string;
  version: string;
  displayName: string;
  status: PluginStatus;
  error?: string;
  /** when a failed worker starts again; absent if it will not */
  retryAt?: string;
  /** the worker's, on the host */
  pid: number | null;
  health: PluginHealth | null;
  /** after failures, since the owner or the daemon last started it */
  restarts: number;
  /** it runs with no sandbox */
  trusted: boolean;
  /** what it was installed from */
  source: string;
  /** Capabilities are those that the manifest asks for, and Granted those of them that it has. */
  capabilities: string[];
  granted: string[];
  /** those that it is enabled for */
  companies: PluginCompany[];
  /** network rules, as for a sandbox */
  allow: string[];
  folders: PluginFolder[];
  /** as the running worker lists them */
  supportedMethods: string[];
  manifest: unknown;
  installedAt: string;
  updatedAt: string;
}

/** A PluginRef names a plugin. */
export interface PluginRef {
  plugin: string;
}

/** PluginSwitchParams names a plugin to enable or disable, as a whole unless there is a company. */
export interface PluginSwitchParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  plugin: string;
  company?: string;
}

/** PluginChangeParams names a plugin to change. */
export interface PluginChangeParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  plugin: string;
}

/** PluginTrustParams says whether to trust a plugin. */
export interface PluginTrustParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  plugin: string;
  trusted: boolean;
}

/** PluginRemoveParams names a plugin to remove. */
export interface PluginRemoveParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  plugin: string;
  /** even if some of its data cannot be deleted */
  force?: boolean;
}

/** PluginCapabilityParams names one capability of a plugin. */
export interface PluginCapabilityParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  plugin: string;
  capability: string;
}

/** A PluginCompanyRef names a plugin and a company, which is the default one if empty. */
export interface PluginCompanyRef {
  plugin: string;
  company?: string;
}

/** A PluginConfig is a plugin's config for one company. */
export interface PluginConfig {
  plugin: string;
  companyId: string;
  /** {} if none was saved */
  config: unknown;
  /** the worker's, when it is saved */
  warnings?: string[];
}

/** PluginConfigureParams is a config to save, in place of the last. */
export interface PluginConfigureParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  plugin: string;
  company?: string;
  config: unknown;
}

/** PluginLogsParams selects lines of a plugin's log. */
export interface PluginLogsParams {
  plugin: string;
  after?: number;
  limit?: number;
  wait?: boolean;
}

/** A PluginLogPage is a run of lines. Cursor is where the next page starts. */
export interface PluginLogPage {
  lines: PluginLogLine[];
  cursor: number;
}

/** PluginHealth is a worker's last answer about itself. */
export interface PluginHealth {
  /** ok, degraded or error */
  status: string;
  message?: string;
  details?: unknown;
  checkedAt: string;
}

/** PluginDataParams selects a data handler of a plugin, and gives it parameters. */
export interface PluginDataParams {
  plugin: string;
  company?: string;
  key: string;
  params?: Record<string, unknown>;
  renderEnvironment?: PluginContainer;
}

/** PluginCallParams selects an action of a plugin, and gives it parameters. */
export interface PluginCallParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  plugin: string;
  company?: string;
  key: string;
  params?: Record<string, unknown>;
  renderEnvironment?: PluginContainer;
}

/** PluginToolsParams asks for the tools of one company's plugins. */
export interface PluginToolsParams {
  company?: string;
  /** the version of the list that the caller has */
  seen?: string;
}

/** A PluginToolList is the tools that one caller can use. */
export interface PluginToolList {
  version: string;
  companyId: string;
  tools: PluginTool[];
}

/** PluginToolParams selects a tool by its name in the manifest, and gives it arguments. */
export interface PluginToolParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  plugin: string;
  company?: string;
  name: string;
  /** an object */
  arguments?: unknown;
}

/** A PluginToolResult is a tool's answer. */
export interface PluginToolResult {
  content?: string;
  data?: unknown;
  error?: string;
}

/** PluginHistoryParams names a plugin, and says how much of its history is wanted. */
export interface PluginHistoryParams {
  plugin: string;
  /** of each job's runs, or of deliveries; 20 by default */
  limit?: number;
}

/** A PluginJob is one of a plugin's jobs. */
export interface PluginJob {
  key: string;
  displayName: string;
  description?: string;
  schedule?: string;
  /** null if it has no schedule, or may not run */
  nextRunAt: string | null;
  /** newest first */
  runs: PluginJobRun[];
}

/** PluginRunJobParams selects a job to run now. */
export interface PluginRunJobParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  plugin: string;
  company?: string;
  key: string;
  wait?: boolean;
}

/** A PluginJobRun is one run of a job. */
export interface PluginJobRun {
  id: string;
  plugin: string;
  key: string;
  /** a scheduled run has none */
  companyId?: string;
  /** schedule or manual */
  trigger: string;
  /** running, succeeded, failed or interrupted */
  status: string;
  error?: string;
  scheduledAt: string;
  startedAt: string;
  /** null while it runs, or if the daemon died under it */
  finishedAt: string | null;
}

/** PluginWebhookParams is a request to a webhook endpoint. */
export interface PluginWebhookParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  plugin: string;
  key: string;
  headers?: Record<string, string[]>;
  /** (base64) */
  body?: string;
}

/** A PluginDelivery is the record of one webhook. Its headers and body are not kept. */
export interface PluginDelivery {
  id: string;
  plugin: string;
  key: string;
  /** pending, success or failed */
  status: string;
  error?: string;
  bytes: number;
  startedAt: string;
  finishedAt: string | null;
}

/** PluginRequestParams is a request to an API route. */
export interface PluginRequestParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  plugin: string;
  method: string;
  /** what follows /api/plugins/ID/api, escaped as in a URL */
  path: string;
  query?: Record<string, string[]>;
  headers?: Record<string, string[]>;
  body?: unknown;
}

/** A PluginResponse is an API route's answer. */
export interface PluginResponse {
  status: number;
  headers: Record<string, string>;
  body?: unknown;
}

/** PluginRulesParams are network rules for a plugin. */
export interface PluginRulesParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  plugin: string;
  rules: string[];
}

/** PluginFolderParams grant a folder, or take it back. */
export interface PluginFolderParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  plugin: string;
  company?: string;
  key: string;
  path?: string;
  /** even if the manifest asks to write */
  readOnly?: boolean;
}

/** PluginInspectParams is a package to look at. */
export interface PluginInspectParams {
  /** the absolute path of a folder or a tarball, or npm:SPEC */
  source: string;
  /** npm's whole environment; by default the daemon's */
  env?: Record<string, string>;
}

/** A PluginOffer is a package that is ready to be installed. */
export interface PluginOffer {
  offer: string;
  id: string;
  version: string;
  displayName: string;
  capabilities: string[];
  manifest: unknown;
  /** the installed plugin of that id */
  replaces: Plugin | null;
  /** Added are the capabilities that the installed version does not ask for. */
  added: string[];
  /** Borrowed are the folders outside the source that dependencies were copied from, but for those of the installed version. */
  borrowed: string[];
}

/** PluginInstallParams is a package to install. */
export interface PluginInstallParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  /** as for plugin.inspect */
  source: string;
  env?: Record<string, string>;
  /** installs the copy that plugin.inspect made of the source, and fetches nothing */
  offer?: string;
  trusted?: boolean;
}

/** A PluginUI is what one plugin adds to the console. */
export interface PluginUI {
  id: string;
  uuid: string;
  displayName: string;
  /** Token opens its UI folder, until it is disabled, upgraded or removed. */
  token: string;
  granted: string[];
  /** those that it is enabled for, oldest first */
  companies: Company[];
  /** the caller, as its actions will know them */
  userId: string;
  slots: PluginSlot[];
  launchers: PluginLauncher[];
}

/** PluginReadPageParams names a file of a plugin's UI folder. */
export interface PluginReadPageParams {
  token: string;
  /** if empty, only the token is checked */
  path?: string;
}

/** A PluginPageFile is the content of a file. */
export interface PluginPageFile {
  /** (base64) */
  data: string;
}

/** PluginStreamParams selects what followed a cursor on a channel. */
export interface PluginStreamParams {
  plugin: string;
  company?: string;
  channel: string;
  after?: number;
  wait?: boolean;
}

/** A PluginStreamPage is a run of a channel's events. Cursor is where the next page starts. */
export interface PluginStreamPage {
  events: PluginStreamEvent[];
  cursor: number;
  /** as the channel is at Cursor */
  open: boolean;
  /** some events before these are no longer kept */
  missed?: boolean;
}

/** PluginRecordsParams selects records. With no kind or no company it selects all. */
export interface PluginRecordsParams {
  plugin: string;
  company?: string;
  kind?: string;
  limit?: number;
}

/** A PluginRecord is one thing that a plugin reported, or that could not be delivered to it. */
export interface PluginRecord {
  kind: string;
  time: string;
  companyId?: string;
  /** of an activity, its message */
  name: string;
  data: unknown;
}

/** A PluginSeries sums up the values that a plugin wrote with one name, company and set of tags. */
export interface PluginSeries {
  plugin: string;
  companyId?: string;
  name: string;
  /** a key has only ASCII letters, digits and _ */
  tags: Record<string, string>;
  count: number;
  sum: number;
  last: number;
}

/** SandboxToolsParams names the grants to add to a sandbox's Tools, and those to take from it. */
export interface SandboxToolsParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  sandbox: string;
  add?: string[];
  remove?: string[];
}

/** A Sandbox is a confined place for programs to run in. */
export interface Sandbox {
  id: string;
  name: string;
  /** running or stopped */
  status: Status;
  /** of its parent process on the host; null unless running */
  pid: number | null;
  createdAt: string;
  /** its working folder, inside */
  dir: string;
  /** its private HOME, inside */
  home: string;
  cow?: boolean;
  empty?: boolean;
  ephemeral?: boolean;
  template?: string;
  /** Session is the id of the session that it was made for. It goes with the last of its sessions. */
  session?: string;
  mounts: Mount[];
  net: string;
  allow: string[];
  ports: PortMap[];
  secrets: string[];
  /** the names of those taken from the host */
  variables: string[];
  /** the host's files that an agent's settings came from */
  settings?: string[];
  mailTo: string[];
  /** the plugins' tools that its sessions may use */
  tools?: string[];
  limits: SandboxLimit;
  /** ExpiresAt is when its processes are killed, with or without a daemon. It never starts again. */
  expiresAt?: string;
}

/** SandboxCreateParams describes a sandbox to make. */
export interface SandboxCreateParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  /** by default berth chooses one */
  name?: string;
  /** Dir is a folder of the host that becomes the working folder. Without one that is a private /workspace. */
  dir?: string;
  /** a template */
  from?: string;
  /** Empty leaves out all of the host's files. */
  empty?: boolean;
  /** Ephemeral has it removed, with its sessions and their output, when this connection closes. */
  ephemeral?: boolean;
  /** as in Sandbox */
  expiresAt?: string;
  /** Cow gives it a copy of the working folder; false overrides config.toml. */
  cow?: boolean;
  mounts?: Mount[];
  /** HOST, *.HOST or an address, each with an optional :PORT */
  allow?: string[];
  net?: string;
  secrets?: string[];
  /** sessions' names or ids */
  mailTo?: string[];
  /** PLUGIN or PLUGIN:NAME */
  tools?: string[];
  memoryBytes?: number;
  processes?: number;
  /** Inherit is where its PATH and the rest of its environment come from, in place of the user's login environment. */
  inherit?: Inherit;
}

/** A SandboxTarget names a sandbox by its name, its id or a unique prefix of its id. */
export interface SandboxTarget {
  sandbox: string;
}

/** SandboxStopParams names a sandbox to stop. */
export interface SandboxStopParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  sandbox: string;
  graceMs?: number;
}

/** SandboxRemoveParams names a sandbox to delete. */
export interface SandboxRemoveParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  sandbox: string;
  force?: boolean;
}

/** SandboxMailParams names the sessions to add to a sandbox's MailTo, and those to take from it. */
export interface SandboxMailParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  sandbox: string;
  add?: string[];
  remove?: string[];
}

/** Support says whether a machine can make sandboxes. */
export interface Support {
  /** why it cannot, and the way out */
  problem?: string;
  /** cgroup or rlimit */
  limits?: string;
}

/** ExecParams describes a command. */
export interface ExecParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  sandbox: string;
  command: string[];
  /** inside; a relative one starts at the working folder */
  cwd?: string;
  /** on top of the sandbox's */
  env?: Record<string, string>;
  /** TimeoutMs, if not zero, is when the command and all that it started are killed. */
  timeoutMs?: number;
  /** Input is all of its standard input, or else Stdin is a stream that the caller has opened. (base64) */
  input?: string;
  stdin?: number;
  /** Tag, if set, has the output sent as two streams, with an ExecStream as their meta, in place of in the result. Closing one kills the command. */
  tag?: string;
}

/** An ExecResult says how a command ended. */
export interface ExecResult {
  /** null after death by a signal */
  exitCode: number | null;
  signal: string | null;
  timedOut?: boolean;
  /** Stdout and Stderr are the start of its output, where that was not streamed. (base64) */
  stdout?: string;
  /** (base64) */
  stderr?: string;
  /** there was more */
  truncated?: boolean;
  /** Streams are the ids of the streams that took its stdout and stderr. They have ended. */
  streams?: number[];
}

/** A SandboxLocation is the way to a running sandbox. */
export interface SandboxLocation {
  socket: string;
  /** its working folder */
  dir: string;
  /** NAME=value, its secrets included */
  env: string[];
}

/** StatParams names a file to describe. */
export interface StatParams {
  sandbox: string;
  path: string;
  /** NoFollow describes a link itself. */
  noFollow?: boolean;
}

/** A FileInfo describes a file in a sandbox. The sandbox chose its text. */
export interface FileInfo {
  /** with U+FFFD for bytes that are not UTF-8 */
  name: string;
  type: FileType;
  size: number;
  /** as chmod takes it */
  mode: number;
  modTime: string;
  /** what a link says */
  link?: string;
}

/** ListFilesParams names a folder to list. */
export interface ListFilesParams {
  sandbox: string;
  path: string;
  /** the Next of the page before */
  after?: string;
}

/** A FilePage is part of a folder. It describes links, not what they lead to. */
export interface FilePage {
  entries: FileInfo[];
  /** set if there is more */
  next?: string;
}

/** ReadFileParams selects bytes of a file. */
export interface ReadFileParams {
  sandbox: string;
  path: string;
  offset?: number;
  /** at most this many; by default all */
  length?: number;
  /** needs a handshake */
  stream?: boolean;
}

/** A Download is content from a sandbox: Data, or the wire stream that was asked for. */
export interface Download {
  /** of what the path names */
  info: FileInfo;
  /** (base64) */
  data: string;
  stream?: number;
  /** Estimate is about how long an archive will be, if that was asked. */
  estimate?: number;
}

/** WriteFileParams describes a file to write. */
export interface WriteFileParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  sandbox: string;
  path: string;
  /** (base64) */
  data?: string;
  input?: number;
  /** by default that of the file it replaces, or 0644 */
  mode?: number;
  modTime?: string;
}

/** MkdirParams names a folder to make. */
export interface MkdirParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  sandbox: string;
  path: string;
}

/** RemoveFileParams names something to delete. A link goes itself. */
export interface RemoveFileParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  sandbox: string;
  path: string;
  /** Recursive is needed for a folder that is not empty. */
  recursive?: boolean;
}

/** TarParams names what to pack. */
export interface TarParams {
  sandbox: string;
  path: string;
  /** needs a handshake */
  stream?: boolean;
  /** look through the folder first, for a progress bar */
  estimate?: boolean;
  /** Exclude are patterns of what to leave out, as tar --exclude takes them. */
  exclude?: string[];
  /** FollowLinks packs what each link leads to, and leaves out those that lead nowhere or in a circle. */
  followLinks?: boolean;
}

/** UntarParams names the folder to extract into, which is made if it is missing. */
export interface UntarParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  sandbox: string;
  path: string;
  /** (base64) */
  data?: string;
  input?: number;
  /** after decompression, with sparse files at their full size */
  maxBytes?: number;
  maxEntries?: number;
}

/** Extracted counts what came of an archive. */
export interface Extracted {
  entries: number;
  /** in its files */
  bytes: number;
  /** devices, and entries where berth has mounts of its own */
  skipped: number;
}

/** SandboxDiffParams names a sandbox that has a copy of its working folder. The rest is as in DiffParams. */
export interface SandboxDiffParams {
  sandbox: string;
  stat?: boolean;
  noBinary?: boolean;
  stream?: boolean;
}

/** SandboxChanges are what sandbox.apply would bring out. */
export interface SandboxChanges {
  /** the host's folder */
  dir: string;
  /** Files has no renames. An empty folder is listed, with a slash at its end, but is not in the patch. */
  files: FileChange[];
  /** those beyond MaxDiffFiles */
  moreFiles?: number;
  /** Skipped are the changed .git entries, but for a checkout's own, which are never brought out; at most MaxMergeFiles. */
  skipped?: string[];
  patch?: string;
  /** in place of a Patch that is not UTF-8 (base64) */
  patchBase64?: string;
  stream?: number;
}

/** SandboxApplyParams names a sandbox that has a copy of its working folder. */
export interface SandboxApplyParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  sandbox: string;
}

/** Applied is what an apply changed on the host. */
export interface Applied {
  /** its id */
  sandbox: string;
  dir: string;
  /** written or deleted */
  files: string[];
  /** those beyond MaxMergeFiles */
  moreFiles?: number;
  /** as in SandboxChanges */
  skipped?: string[];
}

/** SandboxCopyParams names a sandbox, and the template or sandbox to make of it. */
export interface SandboxCopyParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  sandbox: string;
  name: string;
}

/** A Template is the files of a sandbox at one moment. It never changes. */
export interface Template {
  id: string;
  name: string;
  createdAt: string;
  /** the name of the one that it was taken from */
  sandbox: string;
  /** Dir, Home and Empty are that sandbox's, and pass to those made from the template. */
  dir: string;
  home: string;
  empty?: boolean;
  /** UsedBy names the sandboxes that were made from it, and their forks. Only template.list gives it. */
  usedBy?: string[];
}

/** SandboxRulesParams gives rules, as in SandboxOptions.Allow. */
export interface SandboxRulesParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  sandbox: string;
  rules: string[];
}

/** A Refusal is a connection that a sandbox was not let make. */
export interface Refusal {
  sandboxId: string;
  /** its name */
  sandbox: string;
  time: string;
  host: string;
  port: number;
  reason: string;
  /** Rule is what to give sandbox.allow to lift the refusal. It is empty where the name leads to no address that a rule can name. */
  rule: string;
  /** Missed counts the refusals before this one that came too fast to be recorded. */
  missed?: number;
  /** Allowed says, in a list, that the sandbox's rules now cover Rule. */
  allowed?: boolean;
}

/** SandboxPortParams names a port inside a sandbox. */
export interface SandboxPortParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  sandbox: string;
  port: number;
  /** HostPort is by default the same as Port if that is free, and else any. */
  hostPort?: number;
  /** Close ends the forwarding, and its connections. */
  close?: boolean;
}

/** A ForwardedPort says where on the host a sandbox's port is reached. */
export interface ForwardedPort {
  port: number;
  hostPort: number;
  /** like 127.0.0.1:3000 */
  address: string;
}

/** ProjectParams is a folder to register. Its name is by default the folder's. */
export interface ProjectParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  /** Company is an id or a name. By default it is the caller's own, or else the default one. */
  company?: string;
  name?: string;
  dir: string;
  description?: string;
  status?: string;
  goalId?: string;
  leadAgentId?: string;
  color?: string;
}

/** A Project is a registered folder. */
export interface Project {
  id: string;
  companyId: string;
  name: string;
  /** "" in a plugin's project, until the owner gives it one */
  dir: string;
  description: string | null;
  /** backlog, planned, in_progress, completed or cancelled */
  status: string;
  goalId: string | null;
  leadAgentId: string | null;
  color: string | null;
  createdAt: string;
  updatedAt: string;
}

/** TemplateRemoveParams names a template by its name or its id. */
export interface TemplateRemoveParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  template: string;
}

/** SecretSetParams is a secret to store. */
export interface SecretSetParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  name: string;
  value: string;
}

/** A Secret is a stored value, which reaches a sandbox as the variable of its name. */
export interface Secret {
  name: string;
  updatedAt: string;
  /** Lost says that the key it was stored under is gone, so it has to be set again. */
  lost?: boolean;
}

/** SecretRemoveParams names a secret to delete. */
export interface SecretRemoveParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  name: string;
}

/** LaunchParams describes a supervised session. */
export interface LaunchParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  clientId: string;
  cwd: string;
  command: string;
  args: string[];
  env?: Record<string, string>;
  sessionId?: string;
  adapterSessionId?: string;
  metadata?: unknown;
}

/** Launched identifies a new supervised session. */
export interface Launched {
  supervisorSessionId: string;
  pid: number;
}

/** A Locator finds a session by at most one of its three ids. */
export interface Locator {
  supervisorSessionId?: string;
  sessionId?: string;
  adapterSessionId?: string;
}

/** Attachable is the answer to an attach probe. */
export interface Attachable {
  success: boolean;
  supervisorSessionId?: string;
  pid?: number;
  terminalAttachment?: TerminalAttachment;
}

/** Runtimes is a list of sessions. */
export interface Runtimes {
  runtimes: Runtime[];
}

/** SupervisorStopParams names a session to stop. */
export interface SupervisorStopParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  supervisorSessionId: string;
  signal?: string;
}

/** Success says whether a call had anything to act on. */
export interface Success {
  success: boolean;
}

/** WebStartParams replaces all the settings, if it has any. It has no operation id, because its result must not be stored. */
export interface WebStartParams {
  /** Listen is HOST:PORT. By default it is 127.0.0.1, on the port of last time if that is free. */
  listen?: string;
  /** TLSCert and TLSKey are the absolute paths of PEM files. */
  tlsCert?: string;
  tlsKey?: string;
  /** Insecure allows plain HTTP on an address that is not loopback. */
  insecure?: boolean;
  /** Public lists the origins at which a proxy or tunnel shows the listener. Links use the first. */
  public?: string[];
  /** AllowOrigins lists the other origins whose pages may use the API. */
  allowOrigins?: string[];
  /** Token asks for a bearer token as well. */
  token?: boolean;
}

/** A WebLink is a way in. Its secrets cannot be shown again. */
export interface WebLink {
  /** URL signs one browser in, once, until ExpiresAt. */
  url: string;
  origin: string;
  token?: string;
  expiresAt: string;
  /** Console says whether this berth was built with the console's files. */
  console: boolean;
}

/** Web describes the HTTP listener. */
export interface Web {
  running: boolean;
  origin?: string;
  /** Error says why a listener that was asked for does not run. */
  error?: string;
  /** Listen is HOST:PORT. By default it is 127.0.0.1, on the port of last time if that is free. */
  listen?: string;
  /** TLSCert and TLSKey are the absolute paths of PEM files. */
  tlsCert?: string;
  tlsKey?: string;
  /** Insecure allows plain HTTP on an address that is not loopback. */
  insecure?: boolean;
  /** Public lists the origins at which a proxy or tunnel shows the listener. Links use the first. */
  public?: string[];
  /** AllowOrigins lists the other origins whose pages may use the API. */
  allowOrigins?: string[];
  console: boolean;
  credentials: Credential[];
}

/** WebRevokeParams names one credential, or all. */
export interface WebRevokeParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  id?: string;
  all?: boolean;
}

/** A Credential describes a secret that admits its holder over HTTP. */
export interface Credential {
  id: string;
  kind: string;
  /** Subject is the id of the caller that it stands for. */
  subject: string;
  createdAt: string;
  /** UsedAt is when it was last presented, to within an hour. */
  usedAt: string | null;
  expiresAt: string | null;
}

/** DiffParams says what to compare, and how the patch is to come. */
export interface DiffParams {
  session: string;
  /** Stat leaves the patch out. */
  stat?: boolean;
  /** NoBinary leaves the content of binary files out of the patch. */
  noBinary?: boolean;
  /** Stream sends the patch as a wire stream, which needs a handshake. */
  stream?: boolean;
  /** Inherit is the environment for git. By default it has the PATH and HOME of the session's launch. */
  inherit?: Inherit;
}

/** A Diff is how a worktree differs from MergeBase. */
export interface Diff {
  branch: string;
  base: string;
  mergeBase: string;
  files: FileChange[];
  /** those beyond MaxDiffFiles */
  moreFiles?: number;
  patch?: string;
  /** in place of a Patch that is not UTF-8 (base64) */
  patchBase64?: string;
  stream?: number;
}

/** MergeParams says how to merge a session's branch. */
export interface MergeParams {
  /** OperationID makes a retry safe: the same id with the same parameters returns the first result. With other parameters it is refused. */
  operationId?: string;
  /** OperationScope counts as one more parameter when a retry is compared. A call that is one step of several can name the whole with it. */
  operationScope?: string;
  session: string;
  squash?: boolean;
  /** a local branch; by default the base */
  into?: string;
  /** for the commit, if one is made */
  message?: string;
  /** Inherit is as in DiffParams. It decides who commits. */
  inherit?: Inherit;
}

/** A Merge is what became of merging Branch. */
export interface Merge {
  branch: string;
  into: string;
  how: MergeHow;
  /** where Into is afterwards */
  commit: string;
  /** how many it gained from Branch */
  commits: number;
  /** Uncommitted names the files whose changes were not merged. They stay in the worktree. */
  uncommitted?: string[];
}

/** A ProcessEvent tells of one process in a session's tree. ExitCode or Signal is set where the process has exited and berth saw how. */
export interface ProcessEvent {
  pid: number;
  parentPid: number;
  pgid: number;
  argv: string[];
  /** the letter that ps shows */
  state?: string;
  /** In a sandbox, the same three ids as its programs see them. */
  innerPid?: number;
  innerParentPid?: number;
  innerPgid?: number;
  exitCode?: number;
  signal?: string;
}

/** A MailEvent is a message's state after a change. */
export interface MailEvent {
  id: string;
  chainId: string;
  from: string;
  to: string;
  kind: MessageKind;
  status: string;
  receipt: string;
  replyStatus: string;
}

/** An ActivityChange is what an agent is doing now, and how berth knows. */
export interface ActivityChange {
  activity: Activity;
  activityReason: string;
  activitySource: string;
  question?: Question;
  /** since when it has had this activity and question */
  activityAt?: string;
}

/** A Size is a terminal's size in cells. */
export interface Size {
  cols?: number;
  rows?: number;
}

/** An ExecStream is the meta of a stream of a command's output. */
export interface ExecStream {
  tag: string;
  stderr?: boolean;
}

/** Conflicts names the files that stop a merge. */
export interface Conflicts {
  files: string[];
}

/** A PluginEvent tells of a change to a plugin. */
export interface PluginEvent {
  id: string;
  version: string;
  status: PluginStatus;
  error?: string;
}

/** A CompanyEvent is something that happened in a company, in the shape in which plugins get it. */
export interface CompanyEvent {
  companyId: string;
  entityType: string;
  entityId: string;
  /** user, agent, system or plugin */
  actorType: string;
  actorId: string;
  payload: Record<string, unknown>;
}

/** A PluginEmission is an event that a plugin published. */
export interface PluginEmission {
  plugin: string;
  name: string;
  companyId: string;
  payload: unknown;
}

/** PluginUndelivered says that a plugin will not get the events from one cursor to another, both included. */
export interface PluginUndelivered {
  plugin: string;
  from: number;
  to: number;
  reason: string;
}

/** An Entry is one thing said. Seq rises from 1. */
export interface Entry {
  seq?: number;
  /** user, assistant or, for a headless agent, mail; screen for a line of a screen */
  role: string;
  text: string;
  time?: string;
}

/** An Input is a prompt, or a fenced message. */
export interface Input {
  id: string;
  text: string;
}

/** An Answer is the Choice that was made for a Question. */
export interface Answer {
  questionId: string;
  choiceId: string;
}

/** Usage is what an agent says that it has spent. What it does not report is 0. */
export interface Usage {
  /** less the cached ones */
  inputTokens: number;
  cachedInputTokens: number;
  outputTokens: number;
  costUsd: number;
}

/** A TurnEnd is a turn's final text, or why it failed. */
export interface TurnEnd {
  answer: string;
  error?: string;
}

/** Activity says what a session's agent is doing. */
export type Activity = 'working' | 'idle' | 'blocked' | 'unknown';

/** A Question is a permission request that blocks an agent. */
export interface Question {
  id: string;
  text: string;
  choices: Choice[];
}

/** SandboxOptions say what a new sandbox is given, beside the defaults in config.toml. */
export interface SandboxOptions {
  /** Cow gives it a copy of the working folder; false overrides config.toml. */
  cow?: boolean;
  mounts?: Mount[];
  /** HOST, *.HOST or an address, each with an optional :PORT */
  allow?: string[];
  net?: string;
  secrets?: string[];
  /** sessions' names or ids */
  mailTo?: string[];
  /** PLUGIN or PLUGIN:NAME */
  tools?: string[];
  memoryBytes?: number;
  processes?: number;
}

/** A Span is the offsets from From up to, and without, To. */
export interface Span {
  from: number;
  to: number;
}

/** An InteractionPayload has the fields of every kind. */
export interface InteractionPayload {
  /** 1 */
  version?: number;
  /** of ask_user_questions */
  questions?: UserQuestion[];
  /** of suggest_tasks */
  tasks?: SuggestedTask[];
  /** by default the interaction's issue */
  defaultParentId?: string;
  /** of the three request kinds */
  prompt?: string;
  detailsMarkdown?: string;
  rejectRequiresReason?: boolean;
  target?: InteractionTarget;
  /** of request_checkbox_confirmation */
  options?: InteractionOption[];
  defaultSelectedOptionIds?: string[];
  minSelected?: number;
  maxSelected?: number;
  /** of request_item_verdicts */
  items?: InteractionOption[];
  /** approve and reject, and optionally defer */
  verdicts?: string[];
  /** by default reject */
  requireReasonOn?: string[];
  allowBulkApprove?: boolean;
  /** SupersedeOnUserComment makes it expire when a person comments on the issue. */
  supersedeOnUserComment?: boolean;
  /** The rest is kept for whoever shows it, and changes nothing. */
  title?: string;
  submitLabel?: string;
  acceptLabel?: string;
  rejectLabel?: string;
  reasonLabel?: string;
  rejectReasonLabel?: string;
  allowDeclineReason?: boolean;
  declineReasonPlaceholder?: string;
  runtimeRequestId?: string;
  questionSet?: Record<string, unknown>;
  toolAction?: Record<string, unknown>;
  secretProposal?: Record<string, unknown>;
}

/** An InteractionResult has the fields of every kind. */
export interface InteractionResult {
  version: number;
  /** Outcome is accepted, rejected, resolved, cancelled, withdrawn, issue_closed, superseded_by_comment or stale_target. */
  outcome?: string;
  reason?: string;
  answers?: UserAnswer[];
  cancelled?: boolean;
  cancellationReason?: string;
  expirationReason?: string;
  selectedOptionIds?: string[];
  items?: ItemVerdict[];
  complete?: boolean;
  createdTasks?: CreatedTask[];
  skippedClientKeys?: string[];
  rejectionReason?: string;
}

/** An IssueSummary is enough of an issue to link to it. */
export interface IssueSummary {
  id: string;
  identifier: string;
  title: string;
  status: string;
  priority: string;
  assigneeAgentId: string | null;
  assigneeUserId: string | null;
}

/** A RunSummary is a run without its texts. */
export interface RunSummary {
  id: string;
  issueId: string | null;
  agentId: string;
  status: string;
  invocationSource: string;
  startedAt: string | null;
  finishedAt: string | null;
  error: string | null;
  createdAt: string;
}

/** An AgentSummary is an agent without how it is launched. */
export interface AgentSummary {
  id: string;
  name: string;
  role: string;
  title: string | null;
  status: string;
}

/** An IssueApproval is an approval, with one of the issues that it is linked to. */
export interface IssueApproval {
  id: string;
  companyId: string;
  createdAt: string;
  updatedAt: string;
  /** request_board_approval, hire_agent, approve_ceo_strategy or budget_override_required */
  type: string;
  /** pending, approved, rejected or cancelled */
  status: string;
  /** has the strings title and, optionally, summary */
  payload: Record<string, unknown>;
  issueIds: string[];
  requestedByAgentId: string | null;
  requestedByUserId: string | null;
  decisionNote: string | null;
  decidedByUserId: string | null;
  decidedAt: string | null;
  issueId: string;
}

/** Costs are the sum of what all the runs of some issues have used. */
export interface Costs {
  /** less the cached ones */
  inputTokens: number;
  cachedInputTokens: number;
  outputTokens: number;
  costUsd: number;
  costCents: number;
  billingCode: string | null;
}

/** An InvocationBlock keeps the agent of an open issue from running. */
export interface InvocationBlock {
  issueId: string;
  agentId: string;
  /** company or agent */
  scopeType: string;
  scopeId: string;
  scopeName: string;
  reason: string;
}

/** A UserAnswer answers one question. */
export interface UserAnswer {
  questionId: string;
  optionIds: string[];
  otherText?: string;
}

/** An ItemVerdict is a person's word on one item. */
export interface ItemVerdict {
  id: string;
  verdict: string;
  reason?: string;
  /** berth sets these two */
  resolvedByUserId?: string;
  resolvedAt?: string;
}

/** A ManagedKey names a declaration. */
export interface ManagedKey {
  pluginKey: string;
  resourceKind: string;
  resourceKey: string;
}

/** An Actor is who makes a change on the board. A plugin may act for an agent, a run or a person. */
export interface Actor {
  type: string;
  id: string;
  agentId?: string;
  runId?: string;
  userId?: string;
}

/** A Permission is what a caller needs to call a method. */
export type Permission = 'observe' | 'control' | 'mail' | 'self' | 'admin' | 'work' | 'manage' | 'decide' | 'access' | 'webhook';

/** GrantParams is one grant. */
export interface GrantParams {
  permissionKey: string;
  scope?: Record<string, unknown>;
}

/** A RoutineTrigger is a schedule. */
export interface RoutineTrigger {
  /** five numeric fields */
  cronExpression: string;
  /** UTC by default */
  timezone?: string;
  label?: string;
  /** true by default */
  enabled?: boolean;
}

/** A RoutineVariable is an input of a routine. */
export interface RoutineVariable {
  name: string;
  label?: string;
  /** text (the default), textarea, number, boolean, select or date */
  type?: string;
  defaultValue?: unknown;
  /** true by default */
  required?: boolean;
  /** of a select */
  options?: string[];
}

/** An IssueTemplate is further fields of a routine's issues. */
export interface IssueTemplate {
  surfaceVisibility?: string;
  /** by default the routine's id */
  originId?: string;
  billingCode?: string;
}

/** An EnvironmentLease is berth's use of one of a provider's sandboxes. */
export interface EnvironmentLease {
  id: string;
  /** its name */
  environment: string;
  state: string;
  /** its id */
  session?: string;
  /** on the host */
  workspace?: string;
  /** why it could not be ended; berth tries again */
  error?: string;
}

/** An EnvironmentFinding is one diagnostic of a probe. */
export interface EnvironmentFinding {
  /** info, warning or error */
  severity: string;
  message: string;
}

/** An Event is one entry of the log. Cursors rise by one, and are never reused. */
export interface Event {
  cursor: number;
  type: string;
  time: string;
  sessionId?: string;
  data: unknown;
}

/** A MessageKind is notification, request or reply. */
export type MessageKind = 'notification' | 'request' | 'reply';

/** A Reference points at a place in a session's history. */
export interface Reference {
  sessionId: string;
  seq: number;
  text?: string;
}

/** A SendResult is one target's message. */
export interface SendResult {
  target: string;
  id: string;
  status: string;
  error?: string;
}

/** A Message is mail from one sender to one recipient. */
export interface Message {
  id: string;
  chainId: string;
  parentId: string | null;
  /** a name */
  from: string;
  to: string;
  kind: MessageKind;
  subject: string;
  text: string;
  references: Reference[];
  paths: string[];
  status: string;
  receipt: string;
  replyStatus: string;
  createdAt: string;
  fromId: string;
  toId: string;
  hop: number;
  revision: number;
  receivedAt?: string;
  /** why a request has no reply */
  reason?: string;
  /** a reply to a request that had timed out */
  late?: boolean;
  /** retention has removed its content */
  expired?: boolean;
  /** InTransit marks a pending message that its recipient's node has not yet acknowledged. */
  inTransit?: boolean;
  /** OriginID is the id that a message from another node has there. */
  originId?: string;
}

/** A Chain is a message and all that followed from it. */
export interface Chain {
  id: string;
  rootOwner: string;
  state: string;
  revision: number;
  /** who paused or closed it */
  stoppedBy?: string;
}

/** A Correspondent is a session as mail sees it. */
export interface Correspondent {
  sessionId: string;
  /** its name */
  title: string;
  status: Status;
  activity: Activity;
  agent?: string;
  cwd: string;
  workspaceId?: string;
  self?: boolean;
  /** it has ended, and has only its history */
  archived?: boolean;
  /** it is on a node that is away, and its mail waits */
  offline?: boolean;
}

/** A Workspace is a registered project folder. */
export interface Workspace {
  id: string;
  title: string;
  path: string;
}

/** A NewProject is a folder to make and register. */
export interface NewProject {
  parentDir: string;
  directoryName: string;
  title?: string;
}

/** An ExistingProject is a folder to register. */
export interface ExistingProject {
  path: string;
  title?: string;
}

/** A ChainSummary is a chain in brief. Its parties and counts cover its newest MaxChainDigest messages. */
export interface ChainSummary {
  id: string;
  rootOwner: string;
  state: string;
  revision: number;
  /** who paused or closed it */
  stoppedBy?: string;
  /** the start of its first message's */
  subject: string;
  /** with only the start of its text, and no references or paths */
  last: Message;
  /** names, in order of appearance, without berth's own */
  parties: string[];
  messages: number;
  /** it has older messages too */
  more?: boolean;
  /** by the owner */
  unread: number;
  /** with that status */
  unknown: number;
  /** requests with that reply status */
  waiting: number;
}

/** An Extent describes one log. */
export interface Extent {
  oldest: number;
  end: number;
  gaps?: Span[];
  /** where it ended at the last input, or at this run's start */
  input: number;
  acked: number;
}

/** A PreviewTarget is a session, and the Offset of the caller's last preview of it. */
export interface PreviewTarget {
  session: string;
  seen?: number;
}

/** Mode says how a session's program is connected. */
export type Mode = 'tty' | 'pipe';

/** A Terminal is what a viewer's terminal said about itself. */
export interface Terminal {
  /** Colors maps "10", "11", "12" and "4;N" to values like rgb:ffff/ffff/ffff. */
  colors?: Record<string, string>;
  /** it has the kitty keyboard protocol */
  kitty?: boolean;
  /** optional private modes that it knows */
  modes?: Record<string, boolean>;
  /** The size of a cell in pixels, where known. */
  cellWidth?: number;
  cellHeight?: number;
}

/** Inherit is what a local caller hands down to a program. It is never stored, and does not count when a retry is compared with the first attempt. */
export interface Inherit {
  /** NAME=value, which need not be UTF-8 */
  env: string[];
  umask: number;
}

/** Status says where a session is in its life. */
export type Status = 'running' | 'exited' | 'stopped' | 'unknown';

/** Resume names a viewer across connections. An attach with a key that the session knows takes the place of the earlier one. For a piped session or a raw viewer it carries only input: Stdout is empty, and ends once that is over. */
export interface Resume {
  /** the viewer's own choice */
  key: string;
  /** Again fails the call, as outcome_unknown, unless the session knows the key. */
  again?: boolean;
  /** Shown is how many bytes a terminal's viewer has had, over all its connections. */
  shown?: number;
}

/** A PluginStatus is where a plugin is in its life. */
export type PluginStatus = 'installed' | 'ready' | 'disabled' | 'error' | 'uninstalled';

/** A PluginCompany is a company that a plugin is enabled for. */
export interface PluginCompany {
  id: string;
  name: string;
  configured: boolean;
  /** why the running worker refused the config */
  configError?: string;
}

/** A PluginFolder is a folder of the host that the owner granted to a plugin. */
export interface PluginFolder {
  key: string;
  companyId: string;
  /** it had no link in it when it was granted */
  path: string;
  writable: boolean;
}

/** A PluginLogLine is one entry of a plugin's log. */
export interface PluginLogLine {
  cursor: number;
  time: string;
  /** log, stdout, stderr, or berth for the host's own words */
  source: string;
  /** debug, info, warn or error */
  level: string;
  message: string;
  meta?: unknown;
}

/** A PluginContainer is what the page that makes a call is shown in. */
export interface PluginContainer {
  environment: string | null;
  launcherId: string | null;
  bounds: string | null;
}

/** A PluginTool is one of a plugin's tools. */
export interface PluginTool {
  plugin: string;
  name: string;
  /** what agents know it as */
  mcpName: string;
  displayName: string;
  description: string;
  parametersSchema: unknown;
}

/** A PluginSlot is a place for one of a plugin's components. */
export interface PluginSlot {
  type: string;
  id: string;
  displayName: string;
  exportName: string;
  entityTypes?: string[];
  routePath?: string;
  order?: number;
}

/** A PluginLauncher is a button that the console draws for a plugin. */
export interface PluginLauncher {
  id: string;
  displayName: string;
  description?: string;
  placementZone: string;
  exportName?: string;
  entityTypes?: string[];
  order?: number;
  action: PluginLauncherAction;
  render?: PluginLauncherRender;
}

/** A PluginStreamEvent is one thing that happened on a channel. */
export interface PluginStreamEvent {
  cursor: number;
  /** open, message or close */
  type: string;
  /** of a message */
  event?: unknown;
}

/** A Mount is a file or folder of the host that a sandbox sees at the same path. */
export interface Mount {
  path: string;
  writable?: boolean;
  /** Why is set by berth: system, toolchain, command, git, working folder or mount. */
  why?: string;
}

/** A PortMap is a loopback port of the host that leads to one inside. */
export interface PortMap {
  port: number;
  hostPort: number;
}

/** A SandboxLimit bounds what a sandbox's processes use. Zero is no limit of berth's. */
export interface SandboxLimit {
  memoryBytes?: number;
  processes?: number;
}

/** A FileType is what kind of thing a path names. */
export type FileType = 'file' | 'folder' | 'link' | 'other';

/** A FileChange is one file of a Diff. */
export interface FileChange {
  path: string;
  /** its path before a rename */
  from?: string;
  /** added, modified, deleted or renamed */
  status: string;
  /** lines */
  added: number;
  deleted: number;
  binary?: boolean;
}

/** TerminalAttachment says whether a session has a terminal. */
export interface TerminalAttachment {
  canAttach: boolean;
}

/** A Runtime is a session, with its times in milliseconds since 1970. */
export interface Runtime {
  supervisorSessionId: string;
  clientId: string;
  pid: number | null;
  status: Status;
  cwd: string;
  startedAt: number;
  sessionId?: string;
  adapterSessionId?: string;
  stoppedAt?: number;
}

/** MergeHow says what a merge did. */
export type MergeHow = 'up-to-date' | 'fast-forward' | 'merge' | 'squash';

/** A Choice is one answer to a Question. */
export interface Choice {
  id: string;
  label: string;
  /** Kind is allow_once, allow_always, reject_once or reject_always. */
  kind: string;
}

/** A UserQuestion is one question of several. It takes text of the person's own unless allowOther is false and no option is freeText. */
export interface UserQuestion {
  id: string;
  prompt: string;
  helpText?: string;
  /** single or multi */
  selectionMode: string;
  required?: boolean;
  allowOther?: boolean;
  options: InteractionOption[];
}

/** A SuggestedTask becomes an issue if a person accepts it. */
export interface SuggestedTask {
  clientKey: string;
  parentClientKey?: string;
  parentId?: string;
  title: string;
  description?: string;
  priority?: string;
  assigneeAgentId?: string;
  assigneeUserId?: string;
  projectId?: string;
  goalId?: string;
  billingCode?: string;
  labels?: string[];
  /** changes nothing */
  workMode?: string;
  /** changes nothing: a person sees all that they accept */
  hiddenInPreview?: boolean;
}

/** An InteractionTarget is what a request is about. One about a document expires when that changes. */
export interface InteractionTarget {
  /** issue_document or custom */
  type: string;
  key: string;
  issueId?: string;
  documentId?: string;
  revisionId?: string;
  revisionNumber?: number;
  label?: string;
  href?: string;
}

/** An InteractionOption is something to choose, or to give a verdict on. */
export interface InteractionOption {
  id: string;
  label: string;
  description?: string;
  /** choosing it means writing otherText */
  freeText?: boolean;
  previewMarkdown?: string;
  href?: string;
  attachmentId?: string;
}

/** A CreatedTask is the issue that a suggestion became. */
export interface CreatedTask {
  clientKey: string;
  issueId: string;
  identifier: string;
  title: string;
  parentIssueId: string;
}

/** A PluginLauncherAction is what a launcher does. */
export interface PluginLauncherAction {
  /** navigate, openModal, openDrawer, openPopover, performAction or deepLink */
  type: string;
  target: string;
  params?: Record<string, unknown>;
}

/** A PluginLauncherRender is the container that a launcher opens. */
export interface PluginLauncherRender {
  environment: string;
  bounds?: string;
}
